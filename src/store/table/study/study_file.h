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
    /* `growth` has the lists' lengths at first and after each of them grew, in `steps` rows. */
    int64_t steps, *growth;
    uint64_t *pattern_digests; /* for each value in the list of patterns, or for the one that all share */
    /* For each pattern and each rule, the text of the settings that those two bring with them. A file of
     * release 1.1.0 has no models. */
    List models;
    int64_t members;
    int64_t every, points; /* the schedule of the series, and their length */
    int64_t census_room;   /* in bytes */
    bool has_damage;       /* some member has a twin */
    bool has_plane;        /* some member runs on the plane until it settles or grows */
    bool needs_copy; /* its file is cut short, repacked or lacks a column, and cannot be written in place */
    /* `has_old_definitions` says that the file is from release 1.2.0 or earlier, which defined growth,
     * unsettled objects and settling under chance differently. Members that have any of those count as
     * missing. With `doubts_unsettled`, so do members that did not settle. A new file always has the present
     * definitions. */
    bool has_old_definitions, doubts_unsettled;
} StudyHeader;

/* How many numbers there are in a row of `growth`, and in a member's choices. */
static inline int64_t study_width(const StudyHeader *header)
{
    return header->lists.count ? header->lists.count : 1;
}

int64_t study_file_bytes(const StudyHeader *header);

/* Not collective. Call study_header_free after a failure too. */
bool study_header_read(const char *path, StudyHeader *header, Error *error);

/* Not collective. With keep_members = no, the results are one text. study_tally_write writes a draft with
 * that text. study_tally_read reads and checks the text, which the caller frees, after a failure too. */
bool study_tally_write(const FileDraft *draft, const StudyHeader *header, const char *tally, Error *error);
bool study_tally_read(const char *path, char **tally, Error *error);

/* Collective. Gives rank 0's header to the others, whose own is {0}. */
bool study_header_share(Team *team, StudyHeader *header, Error *error);
void study_header_free(StudyHeader *header);

/* The columns of a member's row. A new quantity goes last, both here and in study_layout in header.c, and is
 * then stored, checked and copied. It is -1 in members that were computed without it. */
typedef enum {
    MEMBER_RESULT,
    MEMBER_CHOICES,
    MEMBER_POPULATION,
    MEMBER_CHANGES,
    MEMBER_EXTRA_CHECK, /* checks the columns after it; the result's `check` covers those before it */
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

/* A row of /members. No field can be added, as the format is fixed. study_file_save fills in `check`, and
 * turns `census_start` into a position in the file. */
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
    int64_t *numbers;      /* of the members */
    MemberResult *results; /* the column MEMBER_RESULT has them only while the file is read or written */
    int64_t *values[MEMBER_COLUMNS], widths[MEMBER_COLUMNS];
    char *census;
    int64_t census_bytes, census_room;
} MemberRows;

/* Allocates as many rows as fit in a few MiB. Call member_rows_free after a failure too. */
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
    return &rows->results[index];
}

/* What a reading of the whole file found. Only members that match their checks count. */
typedef struct {
    Spans members; /* sorted; only rank 0 needs them */
    int64_t done, corrupt, outdated, census_end;
    int64_t last_generation; /* the latest generation at which any member has ended */
} StudyContents;

/* The calls below are collective, with the same result on all ranks. */

/* Reads and checks every member. The header may have grown since the file was written. Free the contents
 * after a failure too. */
bool study_file_scan(Team *team, const char *path, const StudyHeader *header, StudyContents *contents,
                     Error *error);

typedef struct TableFile StudyFile;

/* Both open the file for writing, and give NULL on failure. study_file_draft makes a draft, which rank 0
 * publishes while it is open. The draft takes over the first `members` rows and `census_bytes` of census from
 * the existing file. */
StudyFile *study_file_open(Team *team, const char *path, const StudyHeader *header, Error *error);
StudyFile *study_file_draft(Team *team, const FileDraft *draft, const StudyHeader *header, int64_t members,
                            int64_t census_bytes, Error *error);

/* Marks all members below `end` as missing, except those in `kept`. Only one rank passes `kept`, and the
 * others pass NULL. */
bool study_file_keep_only(StudyFile *store, const Spans *kept, int64_t end, Error *error);

/* Each rank writes its own rows, which may be none, and puts their censuses at `census_start`. All of that is
 * on the disk when the call returns. */
bool study_file_save(StudyFile *store, MemberRows *rows, int64_t census_start, Error *error);

/* It accepts NULL. */
bool study_file_close(StudyFile *file, Error *error);
