/* The fast path of a soup search. It settles small soups on the plane and counts their objects, far faster
 * than a job could. It gives just the results that the job would, and leaves to a job every soup whose end it
 * cannot prove. Nothing here is collective. */
#pragma once

#include "config/settings.h"
#include "engine/plan.h"
#include "haul.h"
#include "model/checksum.h"
#include "model/settled.h"

typedef struct Soups Soups;

/* Whether the fast path can run soups with these settings, whatever their seed. */
bool soups_can_run(const Settings *settings, const Plan *plan);

/* The settings and the plan must outlive it. NULL on failure. */
Soups *soups_create(const Settings *settings, const Plan *plan, Error *error);
void soups_free(Soups *soups);

/* What a soup's lifespan can be found from later: the first generation that it may be, and hashes of the
 * soup's last objects, run backwards to that generation and to the next ones. */
enum { CLUE_GENERATIONS = 3 };
typedef struct {
    uint64_t seed;
    int64_t first;
    uint64_t hashes[CLUE_GENERATIONS];
} LifespanClue;

/* What the fast path has found out about a soup. */
typedef struct {
    int64_t latest; /* a generation by which it has settled, or -1 if it is left to a job */
    /* The period is 0 if the soup settled before `shortest`, and then the fields below are not filled in. */
    Settled settled;
    int64_t generation; /* the generation at which its run ends */
    /* The counts up to that generation, valid until the next call. All changes are counted as births. */
    const LifeCounts *counts;
    CellSum last; /* of the cells in that generation */
    LifespanClue clue;
} SoupLife;

/* Runs the soup of a seed. `shortest` is the earliest generation of settling for which the caller wants all
 * of `life`. Counting the population and the changes halves the speed, so those counts begin only there. For
 * a soup that settles earlier, only its objects and `latest` are found. */
bool soups_settle(Soups *soups, uint64_t seed, int64_t shortest, SoupLife *life, Error *error);

/* Adds the lifespan (settle/lifespan.h) of any earlier soup to `settled`. That takes about as long as
 * settling it did, and afterwards the last soup's objects and counts are gone. */
bool soups_find_lifespan(Soups *soups, LifespanClue clue, Settled *settled, Error *error);

/* Adds the objects of the soup that has just settled to those that wait to be reported. */
void soups_count(Soups *soups);

/* Reports the objects that were counted since the last call. */
bool soups_report(Soups *soups, SpeciesReport report, void *context, Error *error);
