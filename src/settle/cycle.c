/* The period. The present is set aside, and the block runs on from it, one generation at a time, until the
 * two are equal or the longest period has been tried.
 *
 * The entry. With the period P known, a generation t is on the cycle if its state equals that of t + P. To
 * probe t, the block is computed again from the anchor:
 *
 *     anchor ------> earliest ------> probe ------> probe + P
 *                    the anchor       note the      compare
 *                    moves here       cells' sum
 *
 * Probes go out from `earliest` in strides that double; once one overshoots, that is bisection. Different
 * sums prove a difference, but equal ones only guide the search. The answer is accepted from a probe of
 * `earliest` itself, which is compared with the anchor cell by cell. So two copies of the block are enough.
 */
#include "cycle.h"

#include "base/bits.h"

#include <assert.h>

/* The first stride from generation 0. A soup takes thousands of generations to settle. */
enum { FIRST_STRIDE_FROM_START = 1024 };

bool cycle_create(Cycle *cycle, Subdomain *own, Error *error)
{
    *cycle = (Cycle){.own = own};
    return copy_create(&cycle->anchor, own, error) && copy_create(&cycle->spare, own, error);
}

void cycle_free(Cycle *cycle)
{
    copy_free(&cycle->anchor);
    copy_free(&cycle->spare);
}

static void swap_with_spare(Cycle *cycle)
{
    copy_swap(&cycle->spare);
    cycle->is_away = !cycle->is_away;
}

void cycle_return_to_present(Cycle *cycle)
{
    if (cycle->is_away)
        swap_with_spare(cycle);
}

static void resume(Cycle *cycle)
{
    if (!cycle->is_away)
        swap_with_spare(cycle);
}

static void end_seeking(Cycle *cycle, CycleStage stage)
{
    copy_restore(&cycle->spare);
    cycle->is_away = false;
    cycle->progress.stage = stage;
}

void cycle_promote_spare(Cycle *cycle)
{
    assert(!cycle->is_away && cycle->spare.generation >= cycle->anchor.generation);
    Copy unused = cycle->anchor;
    cycle->anchor = cycle->spare;
    cycle->anchor_is_proven = true;
    cycle->spare = unused;
    cycle->spare.generation = NO_GENERATION;
}

/* A rank that finds no difference has to read its whole block, so the likeliest one is asked first. */
static bool equals(Cycle *cycle, const Copy *copy)
{
    Team *team = cycle->own->team;
    for (int round = 0; round < 2; round++) {
        bool is_asked = (team->rank == cycle->differing_rank) == (round == 0);
        double differing = is_asked && copy_differs(copy, &cycle->differing_row) ? (double)team->rank : -1;
        team_max(team, &differing, 1);
        if (differing >= 0) {
            cycle->differing_rank = (int64_t)differing;
            return false;
        }
    }
    return true;
}

/* Returns whether it has arrived. */
static bool run_towards(Cycle *cycle, int64_t generation, int64_t *budget)
{
    Subdomain *own = cycle->own;
    for (Pass pass = {0}; own->generation<generation && * budget> 0; *budget -= pass.generations) {
        pass.generations = min64(subdomain_longest_pass(own), generation - own->generation);
        subdomain_pass(own, &pass);
    }
    return own->generation == generation;
}

void cycle_seek_period(Cycle *cycle, int64_t longest)
{
    assert(!cycle->is_away && longest >= 1);
    copy_take(&cycle->spare);
    cycle->is_away = true;
    cycle->progress = (CycleProgress){.stage = CYCLE_SEEKING_PERIOD, .period = longest};
}

bool cycle_step_period(Cycle *cycle, int64_t *budget)
{
    resume(cycle);
    run_towards(cycle, cycle->own->generation + 1, budget);
    int64_t tried = cycle->own->generation - cycle->spare.generation;
    if (equals(cycle, &cycle->spare)) {
        cycle->progress.period = tried;
        return true;
    }
    if (tried < cycle->progress.period)
        return false;
    cycle->progress.period = 0;
    end_seeking(cycle, CYCLE_UNKNOWN);
    return true;
}

static void begin_probe(Cycle *cycle)
{
    CycleProgress *progress = &cycle->progress;
    int64_t halfway = max64(0, progress->latest - progress->earliest) / 2;
    progress->probe = progress->earliest + min64(progress->stride - 1, halfway);
    copy_restore(&cycle->anchor);
}

void cycle_seek_entry(Cycle *cycle, int64_t earliest)
{
    assert(cycle->is_away && earliest >= cycle->anchor.generation);
    cycle->progress = (CycleProgress){.stage = CYCLE_SEEKING_ENTRY,
                                      .period = cycle->progress.period,
                                      .earliest = earliest,
                                      .latest = cycle->spare.generation,
                                      .stride = 1};
    begin_probe(cycle);
}

/* The search began when the universe had settled already, so the entry lies before the anchor. */
static bool seek_from_the_start(Cycle *cycle, Error *error)
{
    CycleProgress *progress = &cycle->progress;
    bool is_gone = false;
    if (!cycle->make_start(cycle->context, cycle->own, &is_gone, error))
        return false;
    if (is_gone) {
        progress->is_upper_bound = true;
        end_seeking(cycle, CYCLE_FOUND);
        return true;
    }
    copy_take(&cycle->anchor);
    cycle->anchor_is_proven = true;
    progress->latest = progress->earliest;
    progress->earliest = 0;
    progress->stride = FIRST_STRIDE_FROM_START;
    begin_probe(cycle);
    return true;
}

static bool judge_probe(Cycle *cycle, Error *error)
{
    CycleProgress *progress = &cycle->progress;
    bool is_exact = progress->probe == progress->earliest;
    bool repeats = is_exact ? equals(cycle, &cycle->anchor)
                            : subdomain_sum(cycle->own).sum == (uint64_t)progress->probe_sum;
    if (repeats && is_exact && !cycle->anchor_is_proven)
        return seek_from_the_start(cycle, error);
    if (repeats && is_exact) {
        end_seeking(cycle, CYCLE_FOUND);
        return true;
    }
    if (repeats) {
        progress->latest = progress->probe;
    } else {
        progress->earliest = progress->probe + 1;
        progress->stride = saturating_add(progress->stride, progress->stride);
    }
    if (progress->earliest > cycle->spare.generation)
        return fail(error, "the run's [start] does not lead to its present state");
    begin_probe(cycle);
    return true;
}

bool cycle_step_entry(Cycle *cycle, int64_t *budget, Error *error)
{
    resume(cycle);
    CycleProgress *progress = &cycle->progress;
    if (cycle->anchor.generation < progress->earliest) {
        if (run_towards(cycle, progress->earliest, budget)) {
            copy_take(&cycle->anchor);
            cycle->anchor_is_proven = true;
        }
    } else if (cycle->own->generation < progress->probe) {
        if (run_towards(cycle, progress->probe, budget))
            progress->probe_sum = (int64_t)subdomain_sum(cycle->own).sum;
    } else if (run_towards(cycle, progress->probe + progress->period, budget)) {
        return judge_probe(cycle, error);
    }
    return true;
}
