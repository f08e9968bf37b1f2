/* All that a study with keep_members = no keeps of its members. The sum of two tallies does not depend on how
 * the members were divided between them. As text, it travels between ranks and is stored in study.h5;
 * docs/reference/file-format.md has the lines. */
#pragma once

#include "base/spans.h"
#include "model/seeds.h"
#include "model/settled.h"
#include "store/table/study/study_file.h"

/* So many of the longest lives are kept for each combination, and so many seeds of each other ending. */
enum { TALLY_EXAMPLES = 100 };

typedef struct TallyLine TallyLine;

/* Start it as {0}. New lines are appended, and whenever they have doubled, they are sorted and added up. */
typedef struct {
    Spans done; /* the members' numbers */
    /* Members that are not done, although they and their objects are counted: after a higher limit, their
     * ends have to be found again. */
    Spans counted;
    TallyLine *lines;
    int64_t count, room, merged;
} Tally;

void tally_free(Tally *tally);

/* A combination is the text of its indices into the lists. */
bool tally_add_members(Tally *tally, const char *combination, int64_t count, Error *error);
bool tally_add_objects(Tally *tally, const char *combination, LifeSpecies species, const LeastSeeds *seeds,
                       Error *error);

/* For a member whose ending was entered without it. It does nothing unless the lifespan is known. */
bool tally_add_lifespan(Tally *tally, const char *combination, uint64_t seed, Settled settled, Error *error);

/* Enters a member among the longest lives, or among those that grew or reached the limit. */
bool tally_add_ending(Tally *tally, const char *combination, int64_t member, uint64_t seed,
                      const MemberResult *result, Settled settled, Error *error);

/* A limit above this generation would have changed no ending that was entered. */
int64_t tally_latest(const Tally *tally);

/* Sorts `done` and `counted`, and takes from the second what is in the first. */
bool tally_sort_members(Tally *tally, Error *error);

typedef struct {
    int64_t before, after; /* run.generations */
    bool counts_unsettled; /* the census has the objects of members that had not settled at the limit */
    bool may_discard;      /* --overwrite was given */
} NewLimit;

/* Takes out the members that a new run.generations could end differently. If that cannot be done, it refuses,
 * and the error gives only the cause. */
bool tally_change_limit(Tally *tally, const StudyHeader *header, NewLimit limit, Error *error);

/* Whether it has something that the format of release 1.2.0 cannot describe. */
bool tally_needs_version_4(const Tally *tally);

/* To be passed to free(). It leaves `done` sorted. NULL on failure. */
char *tally_text(Tally *tally, Error *error);

/* It changes the text, and leaves `done` sorted. */
bool tally_add_text(Tally *tally, char *text, Error *error);
