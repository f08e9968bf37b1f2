/* The datasets of study.h5, for the files that read and write them. */
#pragma once

#include "store/hdf/hdf.h"
#include "study_file.h"

enum { RESULT_FIELDS = sizeof(MemberResult) / sizeof(int64_t) };

/* Of all tables but the census. */
static inline int64_t member_row_bytes(int64_t width, int64_t points)
{
    return 8 * (RESULT_FIELDS + width + 2 * points);
}

/* The first four have a row for each member, and are written in this order, so that a reader who finds a
 * member's check finds the rest too. */
typedef enum {
    TABLE_CHOICES,
    TABLE_POPULATION,
    TABLE_CHANGES,
    TABLE_MEMBERS,
    TABLE_CENSUS,
    TABLES
} StudyTable;

extern const char *const study_table_names[TABLES];

/* On this rank alone: the partial file of `path`, with room for all members and none in it. */
bool study_skeleton_create(const char *path, const StudyHeader *header);
