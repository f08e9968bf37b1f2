/* On the plane, a state with a ship never recurs, so it is the population that settles. Each look finds out
 * since when that has seemed periodic. If it still is at the generation that plane_last_generation() gives, a
 * forecast has to prove that it will stay so: only ash is left, and ships that never meet anything. The run
 * ends there. Where a forecast fails, later ones follow at growing intervals.
 *
 * Growth cannot be proved that way. It is only observed, in the populations. */
#include "parts.h"

#include "model/plane_end.h"

#include <string.h>

/* The history holds so many periods of any growth that is recognised. */
enum { GROWTH_PERIODS = 6 };

int64_t plane_history_span(int64_t max_period)
{
    return max64(EARLIEST_GROWTH, GROWTH_PERIODS * max_period);
}

static int64_t population_at(PopulationHistory history, int64_t generation)
{
    return history.values[generation - history.first];
}

/* Whether the gain in one period is above 0, and stays the same, as a gun's, or rises evenly, as a breeder's.
 */
static bool grows_by_period(PopulationHistory history, int64_t period)
{
    for (int64_t last = history.last; last - 3 * period >= history.first; last--) {
        int64_t gains[3];
        for (int i = 0; i < 3; i++)
            gains[i] =
                population_at(history, last - i * period) - population_at(history, last - (i + 1) * period);
        if (gains[0] <= 0 || gains[0] < gains[1] || gains[0] - gains[1] != gains[1] - gains[2])
            return false;
    }
    return true;
}

static int64_t growth_period(const Search *search)
{
    PopulationHistory history = search->history;
    int64_t span = plane_history_span(search->plan.max_period);
    for (int64_t period = 1; history.last - history.first == span && period <= span / GROWTH_PERIODS;
         period++)
        if (grows_by_period(history, period))
            return period;
    return 0;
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

int64_t plane_due_look(const Search *search)
{
    PopulationCycle steady = search->steady;
    int64_t unseen = steady.is_upper_bound ? steady.generation : 0;
    return steady.period ? unseen + plane_last_generation((Settled){.generation = steady.generation - unseen,
                                                                    .period = steady.period})
                         : 0;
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

/* Four times while the generation doubles. */
static bool is_time_to_retry(int64_t generation)
{
    int64_t windows = generation / PLANE_WINDOW;
    return windows && generation % PLANE_WINDOW == 0 && windows / (windows & -windows) < 8;
}

void plane_look(Search *search)
{
    int64_t present = search->history.last, longest = max64(search->plan.max_period, AUTO_MAX_PERIOD);
    int64_t period = recent_period(search, longest + longest / 2);
    search->steady = cycle_of(search, search->history, period ? period : recent_period(search, PLANE_WINDOW));
    int64_t due = plane_due_look(search);
    search->ending = (Settled){.growth_period = due ? 0 : growth_period(search)};
    if (due && present >= max64(due, search->collision) && (present == due || is_time_to_retry(present)))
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

/* The population was periodic before the history begins, so the run is computed again from its start. */
static bool begin_replay(Search *search, Error *error)
{
    Cycle *cycle = &search->cycle;
    bool is_gone = false;
    TRY(cycle->make_start(cycle->context, cycle->own, &is_gone, error));
    if (is_gone)
        return true;
    cycle->is_away = true;
    cycle->progress = (CycleProgress){.stage = CYCLE_SEEKING_ENTRY};
    return true;
}

static void compare_with_cycle(Search *search, int64_t generation, int64_t population)
{
    int64_t present = search->history.last;
    if (population !=
        population_at(search->history, present - wrap64(present - generation, search->ending.period)))
        search->cycle.progress.earliest = generation + 1;
}

static void replay(Search *search, int64_t *budget)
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
        return;
    search->ending.generation = cycle->progress.earliest;
    search->ending.is_upper_bound = false;
    cycle_end_seeking(cycle, CYCLE_UNKNOWN);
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
    return !found.is_upper_bound || !search->plan.make_start || begin_replay(search, error);
}

bool plane_work(Search *search, int64_t *budget, Error *error)
{
    const Forecast *forecast = &search->cycle.forecast;
    PopulationCycle steady = search->steady;
    if (search->cycle.progress.stage == CYCLE_SEEKING_ENTRY) {
        replay(search, budget);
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
