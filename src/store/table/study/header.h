/* The structure of study.h5, for the code that reads and writes its members. */
#pragma once

#include "store/table/table.h"
#include "study_file.h"

#include <stddef.h>

/* The numbers in a row of /members, in the file's order. The check value comes first. */
typedef struct {
    const char *name;
    size_t offset; /* in a MemberResult */
} ResultField;

enum { RESULT_FIELD_COUNT = 15 };
extern const ResultField RESULT_FIELDS[RESULT_FIELD_COUNT];

/* The two tables. The members' censuses differ in length, so they lie one after another in a table of bytes.
 * A member's row says where its census is. */
enum { TABLE_MEMBERS, TABLE_CENSUS };

TableFile study_layout(const StudyHeader *header);

/* On this rank alone: writes a draft with room for all members and none in it. */
bool study_header_write(const FileDraft *draft, const StudyHeader *header, Error *error);
