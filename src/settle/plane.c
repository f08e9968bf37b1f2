/* On the plane, a state with a ship never recurs, so it is the population that settles. Each look finds out
 * since when that has seemed periodic. If it still is at the generation that plane_last_generation() gives, a
 * forecast has to prove that it will stay so: only ash is left, and ships that never meet anything. The run
 * ends there. Where a forecast fails, later ones follow at growing intervals.
 *
 * Growth cannot be proved that way; plane_growth.c looks for it. */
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

/* The least period of the last generations' populations, if they show it half as long again. Otherwise 0. */
static int64_t recent_period(Search *search, int64_t generations)
{
    PopulationHistory history = search->history;
    if (history.last - history.first < generations)
        return 0;
    periods_reset(&search->periods);
    periods_keep(&search->periods, history.values + history.last - generations - history.first,
                 generations + 1);
    int64_t period = periods_least(&search->periods);
    return period + period / 2 <= generations ? period : 0;
}

/* Since when a history, which may reach into the future, has had this period. */
static PopulationCycle cycle_of(const Search *search, PopulationHistory history, int64_t period)
{
    int64_t from = period ? history_periodic_from(history, period, history.first) : 0;
    bool fills_history = from == history.first && from > 0;
    return fills_history && search->steady.period == period ? search->steady
                                                            : (PopulationCycle){from, period, fills_history};
}

/* Where the run ends if its population stays as periodic as it seems, or 0. */
static int64_t due_look(const Search *search)
{
    PopulationCycle steady = search->steady;
    int64_t unseen = steady.is_upper_bound ? steady.generation : 0;
    return steady.period ? unseen + plane_last_generation((Settled){.generation = steady.generation - unseen,
                                                                    .period = steady.period})
                         : 0;
}

static bool is_full_look(const Search *search, int64_t generation)
{
    return generation % PLANE_WINDOW == 0 || generation == due_look(search);
}

/* Under a rule with a long range, an explosion would fill the memory between two full looks. So there are
 * more looks, only for that, between which a pattern spreads no further than Life's can. */
int64_t plane_next_look(const Search *search, int64_t generation)
{
    Extent reach = search->cycle.own->plan->stencil.reach;
    int64_t spacing = max64(1, PLANE_WINDOW / max64(reach.rows, reach.columns)), due = due_look(search);
    int64_t next = min64(round_up(generation + 1, PLANE_WINDOW), round_up(generation + 1, spacing));
    return due > generation ? min64(due, next) : next;
}

/* The forecast appends the coming populations to the history. The signatures are of no use on the plane, so
 * their room takes the coming changes. */
static void begin_forecast(Search *search)
{
    PopulationHistory history = search->history;
    cycle_seek_forecast(&search->cycle, NULL, 0);
    search->cycle.forecast.coming_populations = history.values + history.last + 1 - history.first;
    search->cycle.forecast.coming_changes = search->signatures;
}

void plane_look(Search *search)
{
    int64_t present = search->history.last, longest = max64(search->plan.max_period, AUTO_MAX_PERIOD);
    if (!is_full_look(search, present)) {
        plane_look_for_growth(search, false);
        return;
    }
    int64_t period = recent_period(search, longest + longest / 2);
    search->steady = cycle_of(search, search->history, period ? period : recent_period(search, PLANE_WINDOW));
    int64_t due = due_look(search);
    if (!due)
        plane_look_for_growth(search, true);
    else if (present >= max64(due, search->collision) && (present == due || is_time_to_retry(present)))
        begin_forecast(search);
}

/* The run ends here, maybe just one period after it has settled. A few more generations nearly always show
 * that it has not, and cost far less than a forecast. */
void plane_take_last_look(Search *search)
{
    enum { TRIAL_GENERATIONS = 16 };
    Cycle *cycle = &search->cycle;
    PopulationHistory ahead = search->history;
    int64_t present = ahead.last, budget = 0;
    begin_forecast(search);
    for (Counts counts; ahead.last < present + TRIAL_GENERATIONS;) {
        forecast_count_pass(cycle->own, 1, &counts, &budget);
        ahead.values[++ahead.last - ahead.first] = counts.population;
    }
    for (int64_t period = 1; period <= min64(search->plan.max_period, present - ahead.first); period++)
        if (history_periodic_from(ahead, period, present - period) == present - period)
            return;
    cycle_end_seeking(cycle, CYCLE_UNKNOWN);
}

/* Of a series that has the period `known`, and at least so many entries. */
static int64_t least_period(const int64_t *series, int64_t known)
{
    int64_t period = 1;
    while (known % period || memcmp(series, series + period, (size_t)(known - period) * sizeof *series) != 0)
        period++;
    return period;
}

/* Computes the run again from its start, for one of two stages. If the start is gone, nothing happens. */
static bool begin_replay(Search *search, CycleStage stage, Error *error)
{
    Cycle *cycle = &search->cycle;
    bool is_gone = false;
    TRY(cycle->make_start(cycle->context, cycle->own, &is_gone, error));
    if (is_gone)
        return true;
    cycle->is_away = true;
    cycle->progress = (CycleProgress){.stage = stage};
    return true;
}

static bool seek_lifespan(Search *search, Error *error)
{
    if (!search->plan.seeks_lifespan || search->ending.is_upper_bound)
        return true;
    TRY(lifespan_begin(&search->lifespan, &search->cycle.forecast, error));
    return begin_replay(search, CYCLE_SEEKING_LIFESPAN, error);
}

static void step_to_lifespan(Search *search, int64_t *budget)
{
    Cycle *cycle = &search->cycle;
    Subdomain *own = cycle->own;
    Settled *ending = &search->ending;
    cycle_resume(cycle);
    int64_t generation = own->generation - search->lifespan.delay;
    ending->has_lifespan = own->generation >= ending->generation && lifespan_note(&search->lifespan, own);
    ending->lifespan = ending->has_lifespan ? generation : 0;
    if (ending->has_lifespan || generation >= search->history.last) {
        cycle_end_seeking(cycle, CYCLE_UNKNOWN);
        return;
    }
    Pass pass = {.generations =
                     clamp64(ending->generation - own->generation, 1, subdomain_longest_pass(own))};
    subdomain_pass(own, &pass);
    *budget -= pass.generations;
}

static void compare_with_cycle(Search *search, int64_t generation, int64_t population)
{
    int64_t present = search->history.last;
    if (population !=
        population_at(search->history, present - wrap64(present - generation, search->ending.period)))
        search->cycle.progress.earliest = generation + 1;
}

/* The population was periodic before the history begins, so its first such generation is still to be found.
 */
static bool replay(Search *search, int64_t *budget, Error *error)
{
    Cycle *cycle = &search->cycle;
    Subdomain *own = cycle->own;
    Counts counts[MAX_PASS_GENERATIONS];
    cycle_resume(cycle);
    int64_t from = own->generation;
    if (from == 0) {
        uint64_t population = (uint64_t)subdomain_population(own);
        team_sum(own->team, &population, 1);
        compare_with_cycle(search, 0, (int64_t)population);
    }
    int64_t done = forecast_count_pass(own, search->ending.generation - from, counts, budget);
    for (int64_t i = 0; i < done; i++)
        compare_with_cycle(search, from + i + 1, counts[i].population);
    if (own->generation < search->ending.generation)
        return true;
    search->ending.generation = cycle->progress.earliest;
    search->ending.is_upper_bound = false;
    cycle_end_seeking(cycle, CYCLE_UNKNOWN);
    return seek_lifespan(search, error);
}

static bool conclude(Search *search, Error *error)
{
    const Forecast *forecast = &search->cycle.forecast;
    PopulationHistory ahead = search->history;
    int64_t present = ahead.last, period = least_period(forecast->coming_populations, forecast->count_period);
    int64_t count_period =
        saturating_lcm(period, least_period(forecast->coming_changes, forecast->count_period));
    ahead.last += period;
    PopulationCycle found = cycle_of(search, ahead, period);
    if (period > search->plan.max_period || found.generation + count_period > present)
        return true;
    search->ending = (Settled){.generation = found.generation,
                               .period = period,
                               .is_upper_bound = found.is_upper_bound,
                               .count_period = count_period};
    return found.is_upper_bound && search->plan.make_start ? begin_replay(search, CYCLE_SEEKING_ENTRY, error)
                                                           : seek_lifespan(search, error);
}

bool plane_work(Search *search, int64_t *budget, Error *error)
{
    const Forecast *forecast = &search->cycle.forecast;
    PopulationCycle steady = search->steady;
    int64_t stage = search->cycle.progress.stage;
    if (stage == CYCLE_SEEKING_ENTRY)
        return replay(search, budget, error);
    if (stage == CYCLE_EXAMINING_GROWTH)
        return plane_examine_growth(search, budget, error);
    if (stage == CYCLE_SEEKING_LIFESPAN) {
        step_to_lifespan(search, budget);
        return true;
    }
    TRY(cycle_step_forecast(&search->cycle, budget, error));
    if (forecast->stage == FORECAST_COLLISION)
        search->collision = forecast->collision;
    if (forecast->stage == FORECAST_UNKNOWN && search->plan.population_will_do &&
        !search->has_had_last_look && search->history.last - steady.generation >= EARLIEST_GROWTH)
        search->ending = (Settled){.generation = steady.generation,
                                   .period = steady.period,
                                   .is_population_only = true,
                                   .is_upper_bound = steady.is_upper_bound,
                                   .count_period = steady.period};
    return forecast->stage != FORECAST_CLEAR || conclude(search, error);
}
