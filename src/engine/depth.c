/* Chooses the halo depth for run.halo_depth = auto.
 *
 * A deeper halo needs fewer messages, but more cells are computed twice. For a small block, the best depth
 * depends on the network, the CPU and the rule. So a few depths are timed with the real kernel and the real
 * neighbours, on a universe without live cells. */

#include "base/clock.h"
#include "subdomain.h"

#include <math.h>

/* Depth 1 has a second turn, so that one disturbed moment cannot count against it. */
static const int64_t DEPTHS[] = {1, 8, 32, MAX_HALO_DEPTH, 1};

/* A deeper halo is chosen only if it is this many times faster than depth 1. A smaller gain could be the
 * noise of a short trial. */
static const double LEAST_GAIN = 1.1;

/* Each depth is timed ROUNDS times. A round has 1 / ROUNDS_IN_PACE of the generations that
 * plan_estimated_pace gives, and takes a few milliseconds at most. It has at least two passes, because the
 * messages of the first pass were under way before the round began. */
enum { ROUNDS = 3, ROUNDS_IN_PACE = 32, MOST_PASSES = 16 };

/* A block that does not fit in the cache is not timed. A halo of LARGE_BLOCK_HALO cells saves it nearly all
 * its trips to memory. The block's shorter side must be LEAST_HALOS_IN_LARGE_BLOCK times the halo, so that
 * the ghosts add little work. */
enum { LARGE_BLOCK_HALO = 16, LEAST_HALOS_IN_LARGE_BLOCK = 32 };

/* Collective. Sets `best` to the seconds for one generation under the trial plan. A round counts as its
 * slowest rank's time, and the fastest round is taken. */
static bool time_generation(const Plan *trial, Team *team, bool is_counted, double *best, Error *error)
{
    Subdomain own;
    bool ok = subdomain_create(&own, team, trial, error);
    int64_t passes = clamp64(plan_estimated_pace(trial) / ROUNDS_IN_PACE / trial->depth, 2, MOST_PASSES);
    Pass pass = {.generations = trial->depth, .counted = is_counted ? ~UINT64_C(0) : 0};
    *best = INFINITY;
    for (int round = 0; ok && round < ROUNDS; round++) {
        double began = clock_seconds();
        for (int64_t i = 0; i < passes; i++)
            subdomain_pass(&own, &pass);
        double seconds = clock_seconds() - began;
        team_max(team, &seconds, 1);
        *best = fmin(*best, seconds / (double)(passes * trial->depth));
    }
    subdomain_free(&own);
    return ok;
}

bool depth_measure(Plan *plan, Team *team, bool is_counted, Error *error)
{
    Extent block = decomposition_largest(&plan->cut), reach = plan->stencil.reach;
    plan->depth = plan_automatic_depth(plan);
    if (decomposition_blocks(&plan->cut) == 1 || plan->devices)
        return true;
    if (block.rows * block.columns > MOST_CACHED_CELLS) {
        int64_t halo = min64(LARGE_BLOCK_HALO, min64(block.rows, block.columns) / LEAST_HALOS_IN_LARGE_BLOCK);
        plan->depth = clamp64(halo / max64(reach.rows, reach.columns), 1, plan->depth);
        return true;
    }
    Plan trial = *plan;
    trial.skips = false;
    trial.depth = 0;
    plan->depth = 1;
    /* Messages cost little beside a pass that is longer than a round. */
    int64_t limit = min64(plan_depth_limit(plan), plan_estimated_pace(plan) / ROUNDS_IN_PACE);
    double best = INFINITY;
    for (int i = 0; limit > 1 && i < COUNT_OF(DEPTHS); i++) {
        if (trial.depth == min64(DEPTHS[i], limit))
            continue;
        trial.depth = min64(DEPTHS[i], limit);
        double seconds;
        TRY(time_generation(&trial, team, is_counted, &seconds, error));
        seconds *= trial.depth > 1 ? LEAST_GAIN : 1;
        if (seconds < best) {
            best = seconds;
            plan->depth = trial.depth;
        }
    }
    return true;
}
