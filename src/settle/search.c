/* Time is cut into windows of 1.5 max_period generations. At the end of each, the search looks whether the
 * state at the window's start can be on a cycle. If it is, then two series that are at hand have the cycle's
 * period all through the window: the populations, and the signatures of where each block changes. Nearly
 * always no period fits them, and the run goes on. Otherwise cycle.h settles the question.
 *
 * Ships keep the population periodic long before the state recurs. So where the population has a period and
 * the state has none up to max_period, a forecast (ships/forecast.h) says whether a ship will hit anything.
 *
 * The run ends with the first window that lies wholly on the cycle, or after the ships' first lap. That
 * depends on the cells alone, although the signatures, and with them the false alarms, depend on how the
 * blocks are kept.
 *
 * In a small universe, early_look.h mostly finds the cycle sooner. On the unbounded plane, plane.c takes the
 * looks. */
#include "search.h"

#include "base/bits.h"
#include "base/memory.h"
#include "parts.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* In generations. Short windows share a copy, as taking one costs many steps of a quiet block. */
enum { LEAST_COPY_SPACING = 1500 };

/* A checkpoint's numbers are a head, the populations, and then a tail unless that would say nothing. */
enum { HEAD_MAX_PERIOD, HEAD_FIRST_GENERATION, HEAD_ANCHOR_IS_PROVEN, HEAD_SPARE_GENERATION, HEAD_NUMBERS };
enum { TAIL_NUMBERS = 12 };

/* In generations. A run does not wait so long for its ships to come round. It has to wait for a collision,
 * and then says so, as it would seem stuck. */
enum { LONG_WAIT = 100000 };

static int64_t window_for(int64_t max_period)
{
    return max_period + max_period / 2;
}

/* The anchor is at most a spacing and two windows old. A periodic population is tracked over three windows.
 * On the plane, a forecast adds the generations ahead. */
static int64_t room_for(int64_t max_period, bool is_plane)
{
    int64_t window = window_for(max_period), ahead = max64(max_period, AUTO_MAX_PERIOD);
    return HEAD_NUMBERS + 1 + TAIL_NUMBERS +
           (is_plane ? plane_history_span(max_period) + PLANE_WINDOW + ahead
                     : max64(window, LEAST_COPY_SPACING) + 3 * window);
}

static bool is_on_plane(const Search *search)
{
    return search->cycle.own->plan->is_plane;
}

static void begin_at_present(Search *search)
{
    Cycle *cycle = &search->cycle;
    int64_t present = cycle->own->generation;
    cycle->progress = (CycleProgress){0};
    search->steady = (PopulationCycle){0};
    if (!is_on_plane(search))
        copy_take(&cycle->anchor);
    cycle->anchor_is_proven = present == 0 || !cycle->make_start;
    search->history.first = search->history.last = search->summed = search->drift.since = present;
    search->history.values[0] = subdomain_population(cycle->own);
    search->signed_from = present + 1;
}

static int64_t history_length(const Search *search)
{
    return search->history.last - search->history.first + 1;
}

static void sum_history(Search *search)
{
    PopulationHistory history = search->history;
    team_sum(search->cycle.own->team, (uint64_t *)history.values + (search->summed - history.first),
             history.last + 1 - search->summed);
    search->summed = history.last + 1;
}

static void forget_history_before(Search *search, int64_t generation)
{
    int64_t dropped = generation - search->history.first;
    if (dropped <= 0)
        return;
    search->history.first = generation;
    size_t bytes = (size_t)history_length(search) * sizeof(int64_t);
    memmove(search->history.values, search->history.values + dropped, bytes);
    memmove(search->signatures, search->signatures + dropped, bytes);
}

static int64_t search_next_look(const Search *search)
{
    if (is_on_plane(search))
        return plane_next_look(search, search->history.last);
    int64_t end = round_up(search->history.last + 1, search->window), due = search->cycle.early_look.due;
    return due > search->history.last ? min64(due, end) : end;
}

static bool is_at_end_of_window(const Search *search)
{
    return search->history.last % search->window == 0;
}

/* The population's least period through the window that ends here, or 0. The others stay in `periods`. */
static int64_t window_period(Search *search)
{
    PopulationHistory history = search->history;
    int64_t start = history.last - search->window;
    if (start < search->cycle.anchor.generation)
        return 0;
    periods_reset(&search->periods);
    periods_keep(&search->periods, history.values + start - history.first, search->window + 1);
    return periods_least(&search->periods);
}

/* Ships keep the population constant, but not the signatures. Those look two generations back. */
static bool signatures_fit_a_period(Search *search)
{
    PopulationHistory history = search->history;
    int64_t from = max64(history.last - search->window + 2, search->signed_from);
    periods_keep(&search->periods, search->signatures + from - history.first, history.last - from + 1);
    periods_share(&search->periods, search->cycle.own->team);
    return periods_least(&search->periods) != 0;
}

/* Whether the population has been periodic for as long as a glider takes to cross the universe. */
static bool population_has_lasted(const Search *search)
{
    Extent universe = search->cycle.own->plan->stencil.universe;
    int64_t crossing = 4 * max64(universe.rows, universe.columns);
    return search->steady.period && is_at_end_of_window(search) &&
           search->history.last - search->steady.generation >= max64(crossing, LEAST_COPY_SPACING);
}

/* A cycle with ships that has come round by now spans more than max_period generations, and at least two
 * periods of the population. Generations before the history cannot speak against one. */
static bool ships_may_have_come_round(const Search *search)
{
    PopulationHistory history = search->history;
    int64_t max_period = search->plan.max_period;
    for (int64_t period = 1; history.last > max_period && period <= min64(max_period, history.last / 2);
         period++) {
        int64_t from = max64(history.first, history.last - max64(2 * period, max_period));
        if (history_periodic_from(history, period, from) == from)
            return true;
    }
    return false;
}

static bool needs_forecast(Search *search)
{
    if (search->history.last < search->collision)
        return false;
    if (search->follows_ships)
        return search->has_had_last_look ? ships_may_have_come_round(search) : window_period(search) != 0;
    return !search->has_had_last_look && population_has_lasted(search) &&
           census_takes(&search->cycle.own->plan->stencil);
}

/* For a window whose start is known not to be on a cycle. The spare copy is either no newer than that start,
 * or a present that has just been ruled out. So it is not on a cycle either, and becomes the anchor. */
static void close_window(Search *search)
{
    Cycle *cycle = &search->cycle;
    int64_t present = search->history.last, window = search->window;
    if (present < search->collision)
        search->drift.since = present; /* A longer max_period would not help. */
    if (history_length(search) > window && !search->steady.period)
        steadiness_warn(&search->drift, search->history, window, search->plan.max_period,
                        search->plan.population_will_do, search->plan.log);
    if (cycle->spare.generation != NO_GENERATION)
        cycle_promote_spare(cycle);
    int64_t tracked_from = search->plan.population_will_do ? present - 2 * window : present;
    forget_history_before(search, min64(cycle->anchor.generation, tracked_from));
    if (present - cycle->anchor.generation >= max64(window, LEAST_COPY_SPACING))
        copy_take(&cycle->spare);
}

static void track_population(Search *search)
{
    if (search->plan.population_will_do && is_at_end_of_window(search))
        steadiness_track(&search->steady, search->history, search->window, &search->periods);
}

/* A ship may touch something on every lap and still fly on, or be turned back by it. No forecast is ever
 * clear then. So a run that has gone on for long tries longer periods by plain running: each time its windows
 * have doubled, those up to a sixteenth of its generations. Finding such a cycle's entry takes the run's
 * start. */
static int64_t long_period_to_try(const Search *search)
{
    const Plan *plan = search->cycle.own->plan;
    int64_t present = search->history.last, windows = present / search->window;
    bool is_due =
        (windows & (windows - 1)) == 0 && present > LONG_WAIT / 2 && present / 16 > search->plan.max_period;
    bool waits_for_ships =
        search->follows_ships ||
        (search->plan.population_will_do && plan->boundary == BOUNDARY_TORUS && census_takes(&plan->stencil));
    return is_due && waits_for_ships && search->plan.make_start ? present / 16 : 0;
}

static bool is_at_look(const Search *search)
{
    int64_t present = search->history.last;
    return is_at_end_of_window(search) ||
           (is_on_plane(search) && plane_next_look(search, present - 1) == present);
}

static void look(Search *search)
{
    sum_history(search);
    if (is_on_plane(search)) {
        forget_history_before(search, search->history.last - plane_history_span(search->plan.max_period));
        plane_look(search);
        return;
    }
    track_population(search);
    int64_t longest = long_period_to_try(search);
    /* A short cycle is ruled out before any forecast. */
    if (longest || (window_period(search) && signatures_fit_a_period(search)) || needs_forecast(search))
        cycle_seek_period(&search->cycle, max64(longest, search->plan.max_period));
    else
        close_window(search);
}

/* The run ends within a window, or just after a look, so only the present may have been seen before. */
static void take_last_look(Search *search)
{
    Cycle *cycle = &search->cycle;
    search->has_had_last_look = true;
    sum_history(search);
    if (is_on_plane(search)) {
        plane_take_last_look(search);
        return;
    }
    PopulationHistory history = search->history;
    int64_t known = history.last - cycle->anchor.generation;
    int64_t longest = min64(search->plan.max_period, cycle->anchor_is_proven ? known : history.last);
    const int64_t *now = history.values + history.last - history.first;
    bool may_recur = needs_forecast(search);
    for (int64_t period = 1; period <= longest && !may_recur; period++)
        may_recur = period > known || now[-period] == *now;
    if (may_recur)
        cycle_seek_period(cycle, min64(search->plan.max_period, history.last));
}

/* Once the cycle is found, only the count of generations matters. */
static void search_note_skip(Search *search, int64_t generations)
{
    search->history.last += generations;
    search->history.first = search->summed = search->history.last;
}

static void search_note(Search *search, const Pass *pass)
{
    PopulationHistory *history = &search->history;
    if (search->cycle.progress.stage == CYCLE_FOUND) {
        search_note_skip(search, pass->generations);
        history->values[0] = pass->counts[pass->generations - 1].population;
        return;
    }
    if (pass->signed_from > 0)
        search->signed_from = history->last + 1 + pass->signed_from;
    for (int64_t i = 0; i < pass->generations; i++) {
        int64_t index = ++history->last - history->first;
        history->values[index] = pass->counts[i].population;
        search->signatures[index] = i < pass->signed_from ? 0 : (int64_t)pass->signatures[i];
    }
    assert(history_length(search) <= search->room - HEAD_NUMBERS - TAIL_NUMBERS);
    if (is_at_look(search))
        look(search);
    else if (search->cycle.anchor_is_proven && early_look_take(&search->cycle.early_look, *history))
        cycle_seek_period(&search->cycle, search->plan.max_period);
}

static int64_t search_known_period(const Search *search)
{
    CycleProgress found = search->cycle.progress;
    bool is_known = !is_on_plane(search) && found.stage == CYCLE_FOUND &&
                    search->history.last >= found.earliest + found.period;
    return is_known ? found.period : 0;
}

bool search_is_busy(const Search *search)
{
    int64_t stage = search->cycle.progress.stage;
    if (stage == CYCLE_UNKNOWN)
        return search->history.last == search->plan.last_generation && !search->has_had_last_look &&
               !search->ending.period && !search->ending.is_growing;
    return stage != CYCLE_FOUND;
}

static void seek_entry(Search *search, CycleStage stage, int64_t period, int64_t count_period)
{
    Cycle *cycle = &search->cycle;
    cycle_seek_entry(cycle, stage, period,
                     history_periodic_from(search->history, count_period, cycle->anchor.generation));
}

static void end_look(Search *search)
{
    search->signed_from = search->history.last + 1;
    if (is_at_end_of_window(search))
        close_window(search);
}

/* For a present that does not recur within max_period. */
static void forecast_or_end_look(Search *search)
{
    track_population(search);
    if (!needs_forecast(search)) {
        end_look(search);
        return;
    }
    int64_t period = !search->follows_ships      ? search->steady.period
                     : search->has_had_last_look ? 0
                                                 : window_period(search);
    cycle_seek_forecast(&search->cycle, search->history.values + history_length(search) - period, period);
}

static void step_period(Search *search, int64_t *budget)
{
    Cycle *cycle = &search->cycle;
    bool tries_all = cycle->progress.period >= search->plan.max_period;
    if (!cycle_step_period(cycle, budget))
        return;
    if (cycle->progress.period) {
        seek_entry(search, CYCLE_SEEKING_ENTRY, cycle->progress.period, cycle->progress.period);
    } else if (tries_all) {
        forecast_or_end_look(search);
    } else {
        cycle->spare.generation =
            NO_GENERATION; /* It may be on a longer cycle, so it must not become the anchor. */
        end_look(search);
    }
}

static bool step_forecast(Search *search, int64_t *budget, Error *error)
{
    const Forecast *forecast = &search->cycle.forecast;
    int64_t present = search->history.last;
    TRY(cycle_step_forecast(&search->cycle, budget, error));
    if (!forecast_is_done(forecast))
        return true;
    if (forecast->stage == FORECAST_CLEAR && search->follows_ships) {
        seek_entry(search, CYCLE_SEEKING_ENTRY_BY_FORECAST, forecast->period, forecast->count_period);
        return true;
    }
    if (forecast->stage != FORECAST_COLLISION)
        search->confirmed_at = present;
    else
        search->collision = forecast->collision;
    if (search->collision - present >= LONG_WAIT)
        log_note(search->plan.log,
                 "Only ash and ships are left, but a ship will hit something at generation %" PRId64
                 ". The run cannot settle before then.",
                 search->collision);
    end_look(search);
    return true;
}

/* Whether the cycle that was found comes round within the run. */
static bool repeats_in_time(const Search *search)
{
    CycleProgress found = search->cycle.progress;
    return found.earliest + found.period <= search->plan.last_generation;
}

static bool step_entry(Search *search, int64_t *budget, Error *error)
{
    const CycleProgress *found = &search->cycle.progress;
    TRY(cycle_step_entry(&search->cycle, budget, error));
    if (found->stage == CYCLE_FOUND && !repeats_in_time(search) &&
        search->history.last < search->plan.last_generation)
        log_warning(search->plan.log,
                    "only ash and ships are left from generation %" PRId64 ", but their period of %" PRId64
                    " does not end within run.generations, so the run goes on and reports no repeat. With "
                    "run.generations=forever or run.stop_when_settled=population, it stops sooner",
                    found->earliest, found->period);
    return true;
}

static bool search_work(Search *search, int64_t *budget, Error *error)
{
    assert(search_is_busy(search) && *budget > 0);
    if (is_on_plane(search) && search->cycle.progress.stage != CYCLE_UNKNOWN)
        return plane_work(search, budget, error);
    switch (search->cycle.progress.stage) {
    case CYCLE_SEEKING_ENTRY:
    case CYCLE_SEEKING_ENTRY_BY_FORECAST:
        return step_entry(search, budget, error);
    case CYCLE_FORECASTING:
        return step_forecast(search, budget, error);
    case CYCLE_SEEKING_PERIOD:
        step_period(search, budget);
        return true;
    default:
        take_last_look(search);
        return true;
    }
}

void search_return_to_present(Search *search)
{
    cycle_return_to_present(&search->cycle);
}

/* Under a rule that the census does not take, there is no forecast, and the observation has to do. */
static bool population_is_steady(const Search *search)
{
    return population_has_lasted(search) &&
           (search->confirmed_at == search->history.last || !census_takes(&search->cycle.own->plan->stencil));
}

bool search_is_unfinished(const Search *search)
{
    if (search->cycle.progress.stage != CYCLE_FOUND)
        return !search_result(search).period || (is_on_plane(search) && search->has_had_last_look);
    /* Where it is quickly done, the ships go round once, so that the statistics have the whole cycle. */
    CycleProgress found = search->cycle.progress;
    int64_t lap = cycle_is_long(&search->cycle) && found.period <= LONG_WAIT ? found.period : 0;
    return !is_at_end_of_window(search) || !repeats_in_time(search) ||
           search->history.last < found.earliest + lap + search->window;
}

Settled search_result(const Search *search)
{
    CycleProgress found = search->cycle.progress;
    PopulationCycle steady = search->steady;
    if (is_on_plane(search))
        return search_is_busy(search) ? (Settled){0} : search->ending;
    if (found.stage == CYCLE_FOUND && repeats_in_time(search) &&
        (search->history.last == search->plan.last_generation || !search_is_unfinished(search)))
        return (Settled){.generation = found.earliest,
                         .period = found.period,
                         .is_upper_bound = found.is_upper_bound,
                         .count_period = cycle_is_long(&search->cycle) ? found.count_period : found.period};
    if (found.stage == CYCLE_UNKNOWN && !search_is_busy(search) && population_is_steady(search))
        return (Settled){.generation = steady.generation,
                         .period = steady.period,
                         .is_population_only = true,
                         .is_upper_bound = steady.is_upper_bound,
                         .count_period = steady.period};
    return (Settled){0};
}

static bool has_result(const Search *search)
{
    Settled result = search_result(search);
    return result.period || result.is_growing;
}

static const SearchCalls calls = {.next_look = search_next_look,
                                  .note = search_note,
                                  .is_busy = search_is_busy,
                                  .work = search_work,
                                  .return_to_present = search_return_to_present,
                                  .is_finished = has_result,
                                  .known_period = search_known_period,
                                  .note_skip = search_note_skip,
                                  .free = search_free};

Search *search_create(Subdomain *own, const SearchPlan *plan, Error *error)
{
    int64_t max_period = max_period_in_place(plan->max_period);
    int64_t room = room_for(max_period, own->plan->is_plane);
    Search *search = memory_allocate(1, sizeof *search, error);
    bool ok = search && cycle_create(&search->cycle, own, max_period, error) &&
              (search->history.values = memory_allocate(room, sizeof(int64_t), error)) &&
              (search->signatures = memory_allocate(room, sizeof(int64_t), error)) &&
              (search->numbers = memory_allocate(room, sizeof(int64_t), error)) &&
              periods_create(&search->periods, max_period, room, error);
    if (!team_agree(own->team, ok, error)) {
        search_free(search);
        return NULL;
    }
    search->calls = &calls;
    search->plan = *plan;
    search->plan.max_period = max_period;
    search->window = own->plan->is_plane ? PLANE_WINDOW : window_for(max_period);
    search->room = room;
    search->follows_ships = plan->max_period == AUTOMATIC && !plan->population_will_do &&
                            own->plan->boundary == BOUNDARY_TORUS && census_takes(&own->plan->stencil);
    search->confirmed_at = NO_GENERATION;
    search->cycle.make_start = plan->make_start;
    search->cycle.context = plan->context;
    begin_at_present(search);
    return search;
}

void search_free(Search *search)
{
    if (!search)
        return;
    cycle_free(&search->cycle);
    examination_free(&search->examination);
    lifespan_free(&search->lifespan);
    free(search->history.values);
    free(search->signatures);
    free(search->numbers);
    periods_free(&search->periods);
    free(search);
}

SearchRecord search_room(Search *search, int64_t copy_count, int64_t number_count)
{
    if (number_count <= HEAD_NUMBERS || number_count > search->room)
        return (SearchRecord){0};
    return (SearchRecord){
        copy_count, number_count, {search->cycle.anchor.block, search->cycle.spare.block}, search->numbers};
}

/* The fields that the tail stores, in the order of the file format. */
static int64_t *tail_field(Search *search, int index)
{
    CycleProgress *progress = &search->cycle.progress;
    int64_t *fields[TAIL_NUMBERS] = {&search->cycle.anchor.generation,
                                     &progress->stage,
                                     &progress->period,
                                     &progress->earliest,
                                     &progress->latest,
                                     &progress->stride,
                                     &progress->probe,
                                     &progress->probe_sum,
                                     &progress->is_upper_bound,
                                     &search->steady.generation,
                                     &search->steady.period,
                                     &search->steady.is_upper_bound};
    return fields[index];
}

SearchRecord search_record(Search *search)
{
    const Cycle *cycle = &search->cycle;
    search_return_to_present(search);
    sum_history(search);
    int64_t *numbers = search->numbers, length = history_length(search);
    numbers[HEAD_MAX_PERIOD] = search->plan.max_period;
    numbers[HEAD_FIRST_GENERATION] = search->history.first;
    numbers[HEAD_ANCHOR_IS_PROVEN] = cycle->anchor_is_proven;
    numbers[HEAD_SPARE_GENERATION] = cycle->spare.generation;
    memcpy(numbers + HEAD_NUMBERS, search->history.values, (size_t)length * sizeof *numbers);
    for (int i = 0; i < TAIL_NUMBERS; i++)
        numbers[HEAD_NUMBERS + length + i] = *tail_field(search, i);
    bool has_tail = cycle->anchor.generation != search->history.first ||
                    cycle->progress.stage != CYCLE_UNKNOWN || search->steady.period;
    return search_room(search, 1 + (cycle->spare.generation != NO_GENERATION && !is_on_plane(search)),
                       HEAD_NUMBERS + length + (has_tail ? TAIL_NUMBERS : 0));
}

static bool comes_from_forecast(const Cycle *cycle)
{
    CycleProgress progress = cycle->progress;
    return progress.stage == CYCLE_SEEKING_ENTRY_BY_FORECAST ||
           (progress.stage == CYCLE_FOUND && cycle_is_long(cycle) &&
            progress.count_period != progress.period);
}

void search_resume(Search *search, const SearchRecord *record)
{
    Cycle *cycle = &search->cycle;
    int64_t *numbers = search->numbers;
    team_broadcast(cycle->own->team, numbers, record->number_count * (int64_t)sizeof *numbers);
    int64_t present = search->history.last, first = numbers[HEAD_FIRST_GENERATION];
    int64_t length = present + 1 - clamp64(first, 0, present),
            rest = record->number_count - HEAD_NUMBERS - length;
    cycle->anchor.generation = first;
    for (int i = 0; rest == TAIL_NUMBERS && i < TAIL_NUMBERS; i++)
        *tail_field(search, i) = numbers[HEAD_NUMBERS + length + i];
    if (!search->plan.population_will_do && !is_on_plane(search))
        search->steady = (PopulationCycle){0};
    /* What was ruled out for one max_period may hold for another, and a cycle with ships may not be wanted.
     */
    if (numbers[HEAD_MAX_PERIOD] != search->plan.max_period || (rest != 0 && rest != TAIL_NUMBERS) ||
        (comes_from_forecast(cycle) && !search->follows_ships)) {
        begin_at_present(search);
        return;
    }
    memcpy(search->history.values, numbers + HEAD_NUMBERS, (size_t)length * sizeof *numbers);
    search->history.first = first;
    search->summed = present + 1;
    cycle->anchor_is_proven = numbers[HEAD_ANCHOR_IS_PROVEN];
    cycle->spare.generation = numbers[HEAD_SPARE_GENERATION];
    /* A forecast is not saved, so it begins again. */
    if (is_on_plane(search)) {
        cycle->progress.stage = CYCLE_UNKNOWN;
        if (is_at_look(search))
            look(search);
    } else if (cycle->progress.stage == CYCLE_FORECASTING) {
        cycle->progress.stage = CYCLE_UNKNOWN;
        copy_take(&cycle->spare);
        forecast_or_end_look(search);
    }
}
