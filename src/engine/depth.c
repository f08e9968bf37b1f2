/* A deeper halo spreads the messages and the memory traffic of a pass over more generations, and adds cells
 * that are computed twice. Where those balance depends on the network, the CPU, the rule and the shape of the
 * blocks, so each power of two is timed, with the real kernel and the real neighbours, on a universe without
 * cells. */
#include "depth.h"

#include "base/clock.h"
#include "subdomain.h"

#include <math.h>

/* Larger blocks are tried in part. That part stays in the cache while the whole would not, which flatters the
 * shallow halos, so those are left out. */
enum { MOST_TRIAL_COLUMNS = 8192, LEAST_DEPTH_OUT_OF_CACHE = 16 };

enum { ROUNDS = 3, MOST_PASSES = 1024 };
static const double ROUND_SECONDS = 2e-3;

/* Nothing can interrupt the trials, so none has passes that take longer. Messages cost little beside those.
 */
static const double MOST_PASS_SECONDS = 0.05;

/* On the slowest rank. */
static double time_passes(Subdomain *own, int64_t passes, bool is_counted)
{
    double began = clock_seconds();
    for (Pass pass = {.generations = own->plan->depth, .counted = is_counted ? ~UINT64_C(0) : 0};
         passes-- > 0;)
        subdomain_pass(own, &pass);
    double seconds = clock_seconds() - began;
    team_max(own->team, &seconds, 1);
    return seconds;
}

/* The first pass touches the memory and makes the connections. A round has at least two, since the messages
 * of the first were under way before it began. */
static bool time_generation(const Plan *trial, Team *team, bool is_counted, double *best, Error *error)
{
    Subdomain own;
    bool ok = subdomain_create(&own, team, trial, error);
    if (ok)
        time_passes(&own, 1, is_counted);
    *best = INFINITY;
    for (int64_t round = 0, passes = 2; ok && round < ROUNDS;) {
        double seconds = time_passes(&own, passes, is_counted);
        *best = fmin(*best, seconds / (double)(passes * trial->depth));
        if (seconds < ROUND_SECONDS && passes < MOST_PASSES) {
            passes *= 4;
            *best = INFINITY;
            round = 0;
        } else {
            /* A long round has averaged out the noise by itself. */
            round += seconds > 10 * ROUND_SECONDS ? ROUNDS : 1;
        }
    }
    subdomain_free(&own);
    return ok;
}

bool depth_measure(Plan *plan, Team *team, bool is_counted, Error *error)
{
    Extent block = decomposition_largest(&plan->cut), grid = plan->cut.grid;
    plan->depth = plan_automatic_depth(plan);
    if (decomposition_blocks(&plan->cut) == 1 || plan->stencil.reach.rows > MAX_REACH || plan->devices)
        return true;
    Plan trial = *plan;
    trial.skips = false;
    int64_t depth = 1;
    if (block.rows * block.columns > MOST_CACHED_CELLS) {
        int64_t columns = min64(block.columns, MOST_TRIAL_COLUMNS);
        trial.cut.universe = (Extent){grid.rows * min64(block.rows, MOST_CACHED_CELLS / columns),
                                      min64(grid.columns * columns, plan->cut.universe.columns)};
        depth = min64(LEAST_DEPTH_OUT_OF_CACHE, plan->depth);
    }
    int64_t limit = min64(min64(plan_depth_limit(plan), plan_depth_limit(&trial)), MAX_HALO_DEPTH);
    if (min64(depth, limit) > plan_estimated_pace(&trial) / 4)
        return true;
    double best = INFINITY, seconds = 0;
    /* Once a depth is clearly slower than a shallower one, deeper ones are slower still. */
    for (trial.depth = 0;
         trial.depth < limit && seconds <= 2 * best && seconds * (double)depth <= MOST_PASS_SECONDS;
         depth *= 2) {
        trial.depth = min64(depth, limit);
        if (!time_generation(&trial, team, is_counted, &seconds, error))
            return false;
        if (seconds < best) {
            best = seconds;
            plan->depth = trial.depth;
        }
    }
    return true;
}
