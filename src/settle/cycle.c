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
 * sums prove a difference, but equal sums prove nothing. So the answer is only accepted from a probe of
 * `earliest` itself, which is compared with the anchor cell by cell. So two copies of the block are enough.
 *
 * With ships, P may be far too long to run through. The forecast then builds the state of probe + P directly.
 */
#include "cycle.h"

#include "base/bits.h"

#include <assert.h>

/* The first stride from generation 0. A soup takes thousands of generations to settle. */
enum { FIRST_STRIDE_FROM_START = 1024 };

bool cycle_create(Cycle *cycle, Subdomain *own, int64_t max_period, Error *error)
{
    *cycle = (Cycle){.own = own, .max_period = max_period};
    TRY(copy_create(&cycle->anchor, own, error));
    TRY(copy_create(&cycle->spare, own, error));
    return early_look_create(&cycle->early_look, own, max_period, error);
}

void cycle_free(Cycle *cycle)
{
    copy_free(&cycle->anchor);
    copy_free(&cycle->spare);
    early_look_free(&cycle->early_look);
    forecast_free(&cycle->forecast);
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

void cycle_resume(Cycle *cycle)
{
    if (!cycle->is_away)
        swap_with_spare(cycle);
}

void cycle_end_seeking(Cycle *cycle, CycleStage stage)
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

/* Whether the block equals a copy on all ranks. A rank that finds no difference has to read its whole block.
 * So the rank that found the last difference is asked first, and the others only if it finds none. */
static bool equals(Cycle *cycle, const Copy *copy)
{
    Team *team = cycle->own->team;
    for (int round = 0; round < 2; round++) {
        bool is_asked = (team->rank == cycle->differing_rank) == (round == 0);
        bool differs = is_asked && copy->block && block_differs(cycle->own->block, copy->block);
        double differing = differs ? (double)team->rank : -1;
        team_max(team, &differing, 1);
        if (differing >= 0) {
            cycle->differing_rank = (int64_t)differing;
            return false;
        }
    }
    return true;
}

/* Steps the block towards a generation for as long as the budget lasts. Returns whether it has arrived. */
static bool run_towards(Cycle *cycle, int64_t generation, int64_t *budget)
{
    Subdomain *own = cycle->own;
    for (Pass pass = {0}; *budget > 0 && own->generation < generation; *budget -= pass.generations) {
        pass.generations = min64(subdomain_longest_pass(own), generation - own->generation);
        subdomain_pass(own, &pass);
    }
    return own->generation == generation;
}

void cycle_set_aside(Cycle *cycle, CycleStage stage)
{
    assert(!cycle->is_away);
    copy_take(&cycle->spare);
    cycle->is_away = true;
    cycle->progress = (CycleProgress){.stage = stage};
}

void cycle_seek_period(Cycle *cycle, int64_t longest)
{
    assert(longest >= 1);
    cycle_set_aside(cycle, CYCLE_SEEKING_PERIOD);
    cycle->progress.period = longest;
}

bool cycle_step_period(Cycle *cycle, int64_t *budget)
{
    cycle_resume(cycle);
    run_towards(cycle, cycle->own->generation + 1, budget);
    int64_t tried = cycle->own->generation - cycle->spare.generation;
    if (equals(cycle, &cycle->spare)) {
        cycle->progress.period = tried;
        return true;
    }
    if (tried < cycle->progress.period)
        return false;
    cycle->progress.period = 0;
    cycle_end_seeking(cycle, CYCLE_UNKNOWN);
    return true;
}

static void reset_forecast(Cycle *cycle)
{
    forecast_free(&cycle->forecast);
    cycle->forecast.present = &cycle->spare;
    cycle->forecast.max_period = max64(cycle->max_period, AUTO_MAX_PERIOD);
}

void cycle_seek_forecast(Cycle *cycle, const int64_t *populations, int64_t population_period)
{
    cycle_set_aside(cycle, CYCLE_FORECASTING);
    reset_forecast(cycle);
    cycle->forecast.populations = populations;
    cycle->forecast.population_period = population_period;
}

bool cycle_step_forecast(Cycle *cycle, int64_t *budget, Error *error)
{
    cycle_resume(cycle);
    TRY(forecast_step(&cycle->forecast, budget, error));
    if (forecast_is_done(&cycle->forecast))
        cycle_end_seeking(cycle, CYCLE_UNKNOWN);
    return true;
}

/* Chooses the next generation to test, and takes the block back to the anchor. */
static void begin_probe(Cycle *cycle)
{
    CycleProgress *progress = &cycle->progress;
    int64_t halfway = max64(0, progress->latest - progress->earliest) / 2;
    progress->probe = progress->earliest + min64(progress->stride - 1, halfway);
    copy_restore(&cycle->anchor);
}

void cycle_seek_entry(Cycle *cycle, CycleStage stage, int64_t period, int64_t earliest)
{
    assert(earliest >= cycle->anchor.generation);
    cycle->is_away = true;
    cycle->progress = (CycleProgress){.stage = stage,
                                      .period = period,
                                      .earliest = earliest,
                                      .latest = cycle->spare.generation,
                                      .stride = 1};
    early_look_lend_anchor(&cycle->early_look, &cycle->anchor, earliest);
    /* The anchor was only proved not to be on a short cycle, so a long cycle may have begun before it. */
    if (cycle_is_long(cycle) && cycle->make_start && cycle->anchor.generation > 0)
        cycle->anchor_is_proven = false;
    begin_probe(cycle);
}

static void accept_entry(Cycle *cycle)
{
    CycleProgress *progress = &cycle->progress;
    bool is_forecast = progress->stage == CYCLE_SEEKING_ENTRY_BY_FORECAST;
    progress->count_period = is_forecast ? cycle->forecast.count_period : progress->period;
    cycle_end_seeking(cycle, CYCLE_FOUND);
}

/* Goes back to generation 0. This is needed if the universe had already settled when the finder began, so
 * that the entry may lie before the anchor. */
static bool seek_from_the_start(Cycle *cycle, Error *error)
{
    CycleProgress *progress = &cycle->progress;
    bool is_gone = false;
    TRY(cycle->make_start(cycle->context, cycle->own, &is_gone, error));
    if (is_gone) {
        progress->is_upper_bound = true;
        accept_entry(cycle);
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

/* Once the block is one period past the probe, decides whether the probe is on the cycle, and narrows the
 * range for the entry or accepts it. */
static bool judge_probe(Cycle *cycle, Error *error)
{
    CycleProgress *progress = &cycle->progress;
    bool is_exact = progress->probe == progress->earliest;
    bool repeats = is_exact ? equals(cycle, &cycle->anchor)
                            : subdomain_sum(cycle->own).sum == (uint64_t)progress->probe_sum;
    if (repeats && is_exact && !cycle->anchor_is_proven)
        return seek_from_the_start(cycle, error);
    if (repeats && is_exact) {
        accept_entry(cycle);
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

/* Builds the state one period after the probe from the forecast, and judges the probe. A job that continues
 * from a checkpoint has to make the forecast again first. */
static bool jump_a_period(Cycle *cycle, int64_t *budget, Error *error)
{
    Forecast *forecast = &cycle->forecast;
    if (forecast->stage == FORECAST_UNSTARTED)
        reset_forecast(cycle);
    if (!forecast_is_done(forecast))
        return forecast_step(forecast, budget, error);
    if (forecast->stage != FORECAST_CLEAR || forecast->period != cycle->progress.period)
        return fail(error, "the checkpoint records a period that its cells do not have");
    forecast_jump(forecast, cycle->progress.probe, budget);
    return judge_probe(cycle, error);
}

bool cycle_step_entry(Cycle *cycle, int64_t *budget, Error *error)
{
    cycle_resume(cycle);
    CycleProgress *progress = &cycle->progress;
    if (cycle->anchor.generation < progress->earliest) {
        if (run_towards(cycle, progress->earliest, budget)) {
            copy_take(&cycle->anchor);
            cycle->anchor_is_proven = true;
        }
    } else if (cycle->own->generation < progress->probe) {
        if (run_towards(cycle, progress->probe, budget))
            progress->probe_sum = (int64_t)subdomain_sum(cycle->own).sum;
    } else if (progress->stage == CYCLE_SEEKING_ENTRY_BY_FORECAST) {
        return jump_a_period(cycle, budget, error);
    } else if (run_towards(cycle, progress->probe + progress->period, budget)) {
        return judge_probe(cycle, error);
    }
    return true;
}
