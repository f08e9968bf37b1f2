/* The finder's looks on the plane. There a state with a ship never recurs, so it is the population that
 * settles.
 *
 * Each look finds out since when the population has seemed periodic. If it still is at the generation that
 * plane_last_generation() gives, a forecast has to prove that it will stay so: only ash is left, and ships
 * that never meet anything. The run ends there. If a forecast fails, later ones follow at growing intervals.
 *
 * Growth cannot be proved that way, and plane_growth.c looks for it. */
#include "parts.h"

#include "model/plane_end.h"

#include <string.h>

int64_t plane_history_span(int64_t max_period)
{
    return max64(EARLIEST_GROWTH, GROWTH_PERIODS * max_period);
}

static int64_t population_at(PopulationHistory history, int64_t generation)
{
    return history.values[generation - history.first];
}

/* Returns the least period of the populations over the last `generations`, if those span at least one and a
 * half periods. Otherwise it returns 0. */
static int64_t recent_period(Finder *finder, int64_t generations)
{
    PopulationHistory history = finder->history;
    if (history.last - history.first < generations)
        return 0;
    periods_reset(&finder->periods);
    periods_keep(&finder->periods, history.values + history.last - generations - history.first,
                 generations + 1);
    int64_t period = periods_least(&finder->periods);
    return period + period / 2 <= generations ? period : 0;
}

/* Returns the period together with the generation from which `history` has had it. The history may reach past
 * the present. If the period holds back to the oldest entry, and that is not generation 0, the true start may
 * be older. It is then taken from the previous look if that found the same period. Otherwise the oldest
 * entry's generation is marked as an upper bound. */
static PopulationCycle cycle_of(const Finder *finder, PopulationHistory history, int64_t period)
{
    int64_t from = period ? history_periodic_from(history, period, history.first) : 0;
    bool fills_history = from == history.first && from > 0;
    return fills_history && finder->steady.period == period ? finder->steady
                                                            : (PopulationCycle){from, period, fills_history};
}

/* Returns the generation in which the run ends if its population stays as periodic as it seems, or 0 if it
 * has no period. If only an upper bound is known for the start of the period, the wait is counted as if the
 * run had begun there. */
static int64_t expected_end(const Finder *finder)
{
    PopulationCycle steady = finder->steady;
    if (!steady.period)
        return 0;
    int64_t origin = steady.is_upper_bound ? steady.generation : 0;
    return origin + plane_last_generation(
                        (Settled){.generation = steady.generation - origin, .period = steady.period});
}

/* Whether the look in this generation tests the population for a period. The other looks only test for an
 * explosion. */
static bool is_full_look(const Finder *finder, int64_t generation)
{
    return generation % PLANE_EPOCH == 0 || generation == expected_end(finder);
}

/* Under a rule with a long range, an explosion could fill the memory between two full looks. So such a rule
 * gets extra looks, which only test for an explosion. Between two of them a pattern spreads no further than
 * Life can in an epoch. */
int64_t plane_next_look(const Finder *finder, int64_t generation)
{
    Extent reach = finder->cycle.own->plan->stencil.reach;
    int64_t spacing = max64(1, PLANE_EPOCH / max64(reach.rows, reach.columns)), due = expected_end(finder);
    int64_t next = min64(round_up(generation + 1, PLANE_EPOCH), round_up(generation + 1, spacing));
    return due > generation ? min64(due, next) : next;
}

/* Begins a forecast, and lends it memory for the counts of the generations that it runs ahead. It writes
 * their populations after the end of the history. It writes their changes into the array of signatures, which
 * is not used on the plane. */
static void begin_forecast(Finder *finder)
{
    PopulationHistory history = finder->history;
    cycle_seek_forecast(&finder->cycle, NULL, 0);
    finder->cycle.forecast.coming_populations = history.values + history.last + 1 - history.first;
    finder->cycle.forecast.coming_changes = finder->signatures;
}

void plane_look(Finder *finder)
{
    int64_t present = finder->history.last, longest = max64(finder->plan.max_period, AUTO_MAX_PERIOD);
    if (!is_full_look(finder, present)) {
        plane_look_for_growth(finder, false);
        return;
    }
    int64_t period = recent_period(finder, longest + longest / 2);
    finder->steady = cycle_of(finder, finder->history, period ? period : recent_period(finder, PLANE_EPOCH));
    int64_t due = expected_end(finder);
    /* The population is not periodic yet, so the lifespan (lifespan.h) most likely lies after this
     * generation. The lifespan is found by a replay, which computes the run again. The copy `shortcut` lets
     * that replay start here, and leave out the first generations, where most of a soup's work lies. The copy
     * is renewed each time the generation has doubled. */
    if (!due && finder->plan.seeks_lifespan && present >= 2 * finder->shortcut.generation)
        copy_take(&finder->shortcut);
    if (!due)
        plane_look_for_growth(finder, true);
    else if (present >= max64(due, finder->collision) && (present == due || is_time_to_retry(present)))
        begin_forecast(finder);
}

/* The look in the run's last generation. The pattern may have settled only one period ago, too late for an
 * ordinary look to notice, so a forecast is begun. But a forecast is costly, so TRIAL_GENERATIONS more are
 * computed first. Nearly always their populations fit no period, and the forecast is dropped. */
void plane_take_last_look(Finder *finder)
{
    enum { TRIAL_GENERATIONS = 16 };
    Cycle *cycle = &finder->cycle;
    PopulationHistory ahead = finder->history;
    int64_t present = ahead.last, budget = 0;
    begin_forecast(finder);
    for (Counts counts; ahead.last < present + TRIAL_GENERATIONS;) {
        forecast_count_pass(cycle->own, 1, &counts, &budget);
        ahead.values[++ahead.last - ahead.first] = counts.population;
    }
    for (int64_t period = 1; period <= min64(finder->plan.max_period, present - ahead.first); period++)
        if (history_periodic_from(ahead, period, present - period) == present - period)
            return;
    cycle_end_seeking(cycle, CYCLE_UNKNOWN);
}

/* Returns the least period of a series that is known to have the period `known`, and has at least that many
 * entries. */
static int64_t least_period(const int64_t *series, int64_t known)
{
    int64_t period = 1;
    while (known % period || memcmp(series, series + period, (size_t)(known - period) * sizeof *series) != 0)
        period++;
    return period;
}

/* Puts generation 0 in the block, and begins a stage that computes the run again. If generation 0 can no
 * longer be made, nothing happens. */
static bool begin_replay(Finder *finder, CycleStage stage, Error *error)
{
    Cycle *cycle = &finder->cycle;
    bool is_gone = false;
    TRY(cycle->make_start(cycle->context, cycle->own, &is_gone, error));
    if (is_gone)
        return true;
    cycle->is_away = true;
    cycle->progress = (CycleProgress){.stage = stage};
    return true;
}

static bool seek_lifespan(Finder *finder, Error *error)
{
    if (!finder->plan.seeks_lifespan || finder->ending.is_upper_bound)
        return true;
    TRY(lifespan_begin(&finder->lifespan, &finder->cycle.forecast, error));
    if (finder->shortcut.generation == NO_GENERATION ||
        finder->shortcut.generation > finder->ending.generation)
        return begin_replay(finder, CYCLE_SEEKING_LIFESPAN, error);
    cycle_set_aside(&finder->cycle, CYCLE_SEEKING_LIFESPAN);
    copy_restore(&finder->shortcut);
    return true;
}

/* One step of the replay for the lifespan. It takes whole passes up to the generation where the population
 * became periodic, and single generations from there. */
static void step_to_lifespan(Finder *finder, int64_t *budget)
{
    Cycle *cycle = &finder->cycle;
    Subdomain *own = cycle->own;
    Settled *ending = &finder->ending;
    cycle_resume(cycle);
    int64_t generation = own->generation - finder->lifespan.delay;
    ending->has_lifespan = own->generation >= ending->generation && lifespan_note(&finder->lifespan, own);
    ending->lifespan = ending->has_lifespan ? generation : 0;
    if (ending->has_lifespan || generation >= finder->history.last) {
        cycle_end_seeking(cycle, CYCLE_UNKNOWN);
        return;
    }
    Pass pass = {.generations =
                     clamp64(ending->generation - own->generation, 1, subdomain_longest_pass(own))};
    subdomain_pass(own, &pass);
    *budget -= pass.generations;
}

/* If a past generation's population does not fit the final cycle, the cycle can only begin after it. */
static void compare_with_cycle(Finder *finder, int64_t generation, int64_t population)
{
    int64_t present = finder->history.last;
    if (population !=
        population_at(finder->history, present - wrap64(present - generation, finder->ending.period)))
        finder->cycle.progress.earliest = generation + 1;
}

/* One pass of a replay that finds the first generation from which the population is periodic. It is needed
 * when that generation lies before the history. */
static bool step_to_entry(Finder *finder, int64_t *budget, Error *error)
{
    Cycle *cycle = &finder->cycle;
    Subdomain *own = cycle->own;
    Counts counts[MAX_PASS_GENERATIONS];
    cycle_resume(cycle);
    int64_t from = own->generation;
    if (from == 0) {
        uint64_t population = (uint64_t)subdomain_population(own);
        team_sum(own->team, &population, 1);
        compare_with_cycle(finder, 0, (int64_t)population);
    }
    int64_t done = forecast_count_pass(own, finder->ending.generation - from, counts, budget);
    for (int64_t i = 0; i < done; i++)
        compare_with_cycle(finder, from + i + 1, counts[i].population);
    if (own->generation < finder->ending.generation)
        return true;
    finder->ending.generation = cycle->progress.earliest;
    finder->ending.is_upper_bound = false;
    cycle_end_seeking(cycle, CYCLE_UNKNOWN);
    return seek_lifespan(finder, error);
}

/* Sets the run's ending, after a forecast has proved that no ship will hit anything. It does nothing if the
 * period is above max_period, or if the run has not yet gone through a whole `count_period`, which is the
 * common period of the population and the changes. */
static bool conclude(Finder *finder, Error *error)
{
    const Forecast *forecast = &finder->cycle.forecast;
    PopulationHistory ahead = finder->history;
    int64_t present = ahead.last, period = least_period(forecast->coming_populations, forecast->count_period);
    int64_t count_period =
        saturating_lcm(period, least_period(forecast->coming_changes, forecast->count_period));
    ahead.last += period;
    PopulationCycle found = cycle_of(finder, ahead, period);
    if (period > finder->plan.max_period || found.generation + count_period > present)
        return true;
    finder->ending = (Settled){.generation = found.generation,
                               .period = period,
                               .is_upper_bound = found.is_upper_bound,
                               .count_period = count_period};
    return found.is_upper_bound && finder->plan.make_start ? begin_replay(finder, CYCLE_SEEKING_ENTRY, error)
                                                           : seek_lifespan(finder, error);
}

bool plane_work(Finder *finder, int64_t *budget, Error *error)
{
    const Forecast *forecast = &finder->cycle.forecast;
    PopulationCycle steady = finder->steady;
    int64_t stage = finder->cycle.progress.stage;
    if (stage == CYCLE_SEEKING_ENTRY)
        return step_to_entry(finder, budget, error);
    if (stage == CYCLE_EXAMINING_GROWTH)
        return plane_examine_growth(finder, budget, error);
    if (stage == CYCLE_SEEKING_LIFESPAN) {
        step_to_lifespan(finder, budget);
        return true;
    }
    TRY(cycle_step_forecast(&finder->cycle, budget, error));
    if (forecast->stage == FORECAST_COLLISION)
        finder->collision = forecast->collision;
    if (forecast->stage == FORECAST_UNKNOWN && finder->plan.population_will_do &&
        !finder->has_had_last_look && finder->history.last - steady.generation >= EARLIEST_GROWTH)
        finder->ending = (Settled){.generation = steady.generation,
                                   .period = steady.period,
                                   .is_population_only = true,
                                   .is_upper_bound = steady.is_upper_bound,
                                   .count_period = steady.period};
    return forecast->stage != FORECAST_CLEAR || conclude(finder, error);
}
