/* Chooses the cuts that share out the ranks' loads. */
#pragma once

#include "subdomain.h"

/* Where a block's work lies along one axis: sums[i] is the share of it before cell `first` + i * `width` of
 * the universe. */
typedef struct {
    int64_t first, width, bins;
    double *sums;
} Profile;

typedef struct {
    Profile along[AXES];
    int64_t words; /* of 64 cells that the block has to step; 0 if it is empty */
} Profiles;

/* Not collective. They cover the subdomain and its twin, which may be NULL. Pass them to profiles_free after
 * a failure too. */
bool profiles_take(Profiles *profiles, Subdomain *own, Subdomain *twin, Error *error);
void profiles_free(Profiles *profiles);

/* Collective. Changes the cuts in `cut`, which begins as the plan's. `load` is this rank's, in any unit.
 * `by_area`, from 0 to below 1, draws them towards even cuts: no block's side gets more than 1 / by_area
 * times its even length. Returns how many times lighter the heaviest load is expected to become. */
double partition(Decomposition *cut, const Subdomain *own, const Profiles *profiles, double load,
                 double by_area);

/* Not collective. Cuts that give the ranks about equal shares of some regions of one size, at least one. */
Decomposition partition_chunks(const Plan *plan, const Region *chunks, int64_t count);
