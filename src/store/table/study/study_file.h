/* study.h5: a row for each member of a study, which any rank may write when it has the results.
 * docs/reference/file-format.md has the layout. */
#pragma once

#include "config/list.h"
#include "engine/team.h"
#include "store/draft.h"
#include "store/hdf/provenance.h"

/* All of the file but the results. */
typedef struct {
    Provenance provenance; /* its universe is empty */
    Lists lists;
    int64_t steps, *growth;    /* the lists' lengths at first, and after each time that one grew */
    uint64_t *pattern_digests; /* for each value in the list of patterns, or for the one that all share */
    /* For each pattern and each rule: the settings that those can bring with them, as used. A file of release
     * 1.1.0 has none. */
    List models;
    int64_t members;
    int64_t every, points; /* the schedule of the series, and their length */
    int64_t census_room;   /* in bytes */
    bool has_damage;       /* some member has a twin */
    bool has_plane;        /* some member runs on the plane until it settles or grows */
    bool needs_copy; /* its file is cut short, repacked or lacks a column, and cannot be written in place */
    /* Its file is of release 1.2.0 or earlier, whose growth, unsettled objects and settling under chance were
     * defined otherwise. Members that have any of those count as missing, and so do those that did not settle
     * if `doubts_unsettled`. A new file always has the present definitions. */
    bool has_old_definitions, doubts_unsettled;
} StudyHeader;

/* The numbers in a row of `growth`, and in a member's choices. */
static inline int64_t study_width(const StudyHeader *header)
{
    return header->lists.count ? header->lists.count : 1;
}

int64_t study_file_bytes(const StudyHeader *header);

/* Not collective. Free it after a failure too. */
bool study_header_read(const char *path, StudyHeader *header, Error *error);

/* Not collective. With keep_members = no, the results are one text. The first writes a draft. The second
 * checks the text, which is to be passed to free(). */
bool study_tally_write(const FileDraft *draft, const StudyHeader *header, const char *tally, Error *error);
bool study_tally_read(const char *path, char **tally, Error *error);

/* Collective. Gives rank 0's header to the others, whose own is {0}. */
bool study_header_share(Team *team, StudyHeader *header, Error *error);
void study_header_free(StudyHeader *header);

/* What is kept of a member. A new quantity goes last, here and in header.c, and is then stored, checked
 * and copied. In members that were computed without it, it is -1. */
typedef enum {
    MEMBER_RESULT,
    MEMBER_CHOICES,
    MEMBER_POPULATION,
    MEMBER_CHANGES,
    MEMBER_EXTRA_CHECK, /* of the columns after it; the check in the result covers those before it */
    MEMBER_LAST_POPULATION,
    MEMBER_LAST_CHANGES,
    MEMBER_CHANGES_SQUARES,
    MEMBER_DAMAGE, /* this and the next are in the file only if it `has_damage` */
    MEMBER_LAST_DAMAGE,
    MEMBER_LIFESPAN, /* this and the next only if it `has_plane` */
    MEMBER_GROWTH,   /* the three numbers of a GrowthCode */
    MEMBER_COLUMNS
} MemberColumn;

typedef enum { ENDED_AT_LAST_GENERATION, ENDED_SETTLED, ENDED_STEADY, ENDED_GROWING } MemberEnding;

/* A row of /members, whose fields are fixed. The file fills in `check`, and moves `census_start`. */
typedef struct {
    int64_t check;
    int64_t rows, columns, generation, population;
    uint64_t checksum;
    int64_t ending, settled_generation, settled_period;
    int64_t samples, population_sum, changes_sum;
    int64_t points, census_start, census_bytes;
} MemberResult;

/* The results of some members, laid out as in the file. Start it as {0}. */
typedef struct {
    int64_t count, room;
    int64_t *numbers;
    int64_t *values[MEMBER_COLUMNS], widths[MEMBER_COLUMNS];
    char *census;
    int64_t census_bytes, census_room;
} MemberRows;

/* With room for a few MiB. Free them after a failure too. */
bool member_rows_create(MemberRows *rows, const StudyHeader *header, Error *error);
void member_rows_free(MemberRows *rows);

/* Appends a blank row, for which there must be room, with its census. */
bool member_rows_add(MemberRows *rows, int64_t member, const char *census, Error *error);

static inline int64_t *member_values(const MemberRows *rows, int64_t index, MemberColumn column)
{
    return rows->values[column] + index * rows->widths[column];
}

static inline MemberResult *member_result(const MemberRows *rows, int64_t index)
{
    return (MemberResult *)member_values(rows, index, MEMBER_RESULT);
}

/* What a reading of the whole file found. Only members that match their checks count. */
typedef struct {
    Spans members; /* sorted; only rank 0 needs them */
    int64_t done, corrupt, outdated, census_end;
    int64_t last_generation; /* the latest at which any has ended */
} StudyContents;

/* The calls below are collective, with the same result on all ranks. */

/* Reads and checks every member. The header may have grown since the file was written. Free the contents
 * after a failure too. */
bool study_file_scan(Team *team, const char *path, const StudyHeader *header, StudyContents *contents,
                     Error *error);

typedef struct TableFile StudyFile;

/* Both give NULL on failure. The second writes a draft, for rank 0 to publish while it is
 * open. That takes over so many members and bytes of census from the file that is there. */
StudyFile *study_file_open(Team *team, const char *path, const StudyHeader *header, Error *error);
StudyFile *study_file_draft(Team *team, const FileDraft *draft, const StudyHeader *header, int64_t members,
                            int64_t census_bytes, Error *error);

/* Marks the members below `end` as missing, but for those in `kept`, which is NULL on all ranks but one. */
bool study_file_keep_only(StudyFile *store, const Spans *kept, int64_t end, Error *error);

/* Each rank writes its own rows, which may be none, with their census from `census_start` on. They are on the
 * disk afterwards. */
bool study_file_save(StudyFile *store, MemberRows *rows, int64_t census_start, Error *error);

/* It accepts NULL. */
bool study_file_close(StudyFile *file, Error *error);
