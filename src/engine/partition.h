/* Chooses the cuts that share out the ranks' loads. */
#pragma once

#include "subdomain.h"

/* Where a block's work lies along one axis. The axis is divided into bins of `width` cells, and sums[i] is
 * the share of the work that lies before cell `first` + i * `width` of the universe. */
typedef struct {
    int64_t first, width, bins;
    double *sums;
} Profile;

typedef struct {
    Profile along[AXES];
    int64_t words; /* the words of 64 cells that the block has to step; 0 if it is empty */
} Profiles;

/* Not collective. Measures where the work lies in the subdomain and in its twin, which may be NULL. Call
 * profiles_free after a failure too. */
bool profiles_take(Profiles *profiles, Subdomain *own, Subdomain *twin, Error *error);
void profiles_free(Profiles *profiles);

/* Collective. Replaces the cuts in `cut`, which must begin as the plan's, with balanced ones. `load` is this
 * rank's load, in any unit. `by_area`, from 0 to below 1, draws the cuts towards even ones: no block's side
 * gets more than 1 / by_area times its even length. Returns how many times lighter the heaviest load is
 * expected to become. */
double partition(Decomposition *cut, const Subdomain *own, const Profiles *profiles, double load,
                 double by_area);

/* Not collective. Returns cuts that give the ranks about equal shares of the chunks of a sparse state. There
 * must be at least one chunk, and all must have the same size. */
Decomposition partition_chunks(const Plan *plan, const Region *chunks, int64_t count);
