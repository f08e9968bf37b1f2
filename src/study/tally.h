/* A tally is all that a study with keep_members = no keeps of its members. The sum of two tallies does not
 * depend on how the members were divided between them. A tally travels between ranks as text, and is stored
 * in study.h5 as text. docs/reference/file-format.md describes the lines. */
#pragma once

#include "base/spans.h"
#include "model/seeds.h"
#include "model/settled.h"
#include "store/table/study/study_file.h"

/* For each combination, a tally keeps this many of the longest lives, and this many seeds of each other
 * ending. */
enum { TALLY_EXAMPLES = 100 };

typedef struct TallyLine TallyLine;

/* Start a tally as {0}. New lines are appended. Whenever the number of lines has doubled, they are sorted,
 * and lines with the same key are merged. */
typedef struct {
    Spans done; /* the numbers of the finished members */
    /* Members that are not done, although they and their objects are in the totals. run.generations has been
     * raised, so their ends have to be found again. */
    Spans counted;
    TallyLine *lines;
    /* of the lines; `merged` is their number after the last merge */
    int64_t count, room, merged;
} Tally;

void tally_free(Tally *tally);

/* Here and below, `combination` is the text that roster_combination gives. The calls that add something fail
 * only for lack of memory. */
bool tally_add_members(Tally *tally, const char *combination, int64_t count, Error *error);
bool tally_add_objects(Tally *tally, const char *combination, LifeSpecies species, const LeastSeeds *seeds,
                       Error *error);

/* Adds the lifespan of a member whose ending was entered before the lifespan was known. It does nothing
 * unless `settled` has a lifespan. */
bool tally_add_lifespan(Tally *tally, const char *combination, uint64_t seed, Settled settled, Error *error);

/* Enters a member among the longest lives, or among those that grew or reached the limit. */
bool tally_add_ending(Tally *tally, const char *combination, int64_t member, uint64_t seed,
                      const MemberResult *result, Settled settled, Error *error);

/* The latest generation that any entered ending has needed. A run.generations above it would have changed no
 * ending. */
int64_t tally_latest(const Tally *tally);

/* Sorts `done` and `counted`, and removes the members of `done` from `counted`. It fails if either has a
 * member twice. */
bool tally_sort_members(Tally *tally, Error *error);

typedef struct {
    int64_t before, after; /* the old and the new run.generations */
    bool counts_unsettled; /* the census has the objects of members that had not settled at the limit */
    bool may_discard;      /* --overwrite was given */
} NewLimit;

/* Takes out the members that a new run.generations could end differently. If that cannot be done, it refuses.
 * The message then gives only the cause, and the caller adds the advice. */
bool tally_change_limit(Tally *tally, const StudyHeader *header, NewLimit limit, Error *error);

/* Whether the tally has a line that only version 4 of the file format can hold. */
bool tally_needs_version_4(const Tally *tally);

/* Returns the tally as text, which the caller frees, or NULL on failure. It leaves `done` sorted. */
char *tally_text(Tally *tally, Error *error);

/* Adds a text from tally_text to the tally, and fails if a line is malformed. It overwrites the text, and
 * leaves `done` sorted. */
bool tally_add_text(Tally *tally, char *text, Error *error);
