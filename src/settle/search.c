/* Time is cut into windows of 1.5 max_period generations. At the end of each, the search looks whether the
 * state at the window's start can be on a cycle. If it is, then two series that are at hand have the cycle's
 * period all through the window: the populations, and the signatures of where each block changes. Nearly
 * always no period fits them, and the run goes on. Otherwise cycle.h settles the question.
 *
 * The run ends with the first window that lies wholly on the cycle. That depends on the cells alone, although
 * the signatures, and with them the false alarms, depend on how the blocks are kept. */
#include "search.h"

#include "base/bits.h"
#include "steadiness.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* In generations. Short windows share a copy, as taking one costs many steps of a quiet block. */
enum { LEAST_COPY_SPACING = 1500 };

/* A checkpoint's numbers are a Head, the populations, and then a Tail unless that would say nothing. */
typedef struct {
    int64_t max_period, first, anchor_is_proven, spare;
} Head;

typedef struct {
    int64_t anchor;
    CycleProgress progress;
    PopulationCycle steady;
} Tail;

enum { HEAD_NUMBERS = sizeof(Head) / sizeof(int64_t), TAIL_NUMBERS = sizeof(Tail) / sizeof(int64_t) };

struct Search {
    const SearchCalls *calls;
    SearchPlan plan;
    Cycle cycle;
    int64_t window;
    bool has_had_last_look;

    History history; /* it ends with the present generation */
    int64_t summed;  /* its entries before this generation are the universe's, and the others this rank's */
    int64_t *signatures; /* beside the history's entries, from the generation `signed_from` on */
    int64_t signed_from;
    Periods periods;
    PopulationCycle steady;
    Drift drift;
    int64_t *numbers; /* a checkpoint's */
};

static int64_t window_for(int64_t max_period)
{
    return max_period + max_period / 2;
}

/* The anchor is at most a spacing and two windows old. A periodic population is tracked over three windows.
 */
static int64_t room_for(int64_t window)
{
    return HEAD_NUMBERS + max64(window, LEAST_COPY_SPACING) + 3 * window + 1 + TAIL_NUMBERS;
}

static void begin_at_present(Search *search)
{
    Cycle *cycle = &search->cycle;
    int64_t present = cycle->own->generation;
    copy_take(&cycle->anchor);
    cycle->anchor_is_proven = present == 0 || !cycle->make_start;
    search->history.first = search->history.last = search->summed = search->drift.since = present;
    search->history.values[0] = subdomain_population(cycle->own);
    search->signed_from = present + 1;
}

static bool has_result(const Search *search)
{
    return search_result(search).period != 0;
}

static const SearchCalls calls = {search_next_look,         search_note, search_is_busy, search_work,
                                  search_return_to_present, has_result,  search_free};

Search *search_create(Subdomain *own, const SearchPlan *plan, Error *error)
{
    int64_t max_period = max_period_in_place(plan->max_period);
    int64_t window = window_for(max_period), room = room_for(window);
    Search *search = memory_allocate(1, sizeof *search, error);
    bool ok = search && cycle_create(&search->cycle, own, error) &&
              (search->history.values = memory_allocate(room, sizeof(int64_t), error)) &&
              (search->signatures = memory_allocate(room, sizeof(int64_t), error)) &&
              (search->numbers = memory_allocate(room, sizeof(int64_t), error)) &&
              periods_create(&search->periods, max_period, 2 * window + 1, error);
    if (!team_agree(own->team, ok, error)) {
        search_free(search);
        return NULL;
    }
    search->calls = &calls;
    search->plan = *plan;
    search->plan.max_period = max_period;
    search->window = window;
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
    free(search->history.values);
    free(search->signatures);
    free(search->numbers);
    periods_free(&search->periods);
    free(search);
}

static int64_t history_length(const Search *search)
{
    return search->history.last - search->history.first + 1;
}

static void sum_history(Search *search)
{
    History history = search->history;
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

int64_t search_next_look(const Search *search)
{
    return round_up(search->history.last + 1, search->window);
}

static bool window_may_be_on_cycle(Search *search, int64_t start)
{
    History history = search->history;
    Periods *periods = &search->periods;
    periods_reset(periods);
    periods_keep(periods, history.values + start - history.first, search->window + 1);
    if (!periods_least(periods))
        return false;
    /* Ships keep the population constant, but not the signatures. Those look two generations back. */
    int64_t from = max64(start + 2, search->signed_from);
    periods_keep(periods, search->signatures + from - history.first, history.last - from + 1);
    periods_share(periods, search->cycle.own->team);
    return periods_least(periods) != 0;
}

/* For a window whose start is known not to be on a cycle. Neither is the spare copy then, which is no later.
 */
static void close_window(Search *search)
{
    Cycle *cycle = &search->cycle;
    int64_t present = search->history.last, window = search->window;
    if (search->plan.population_will_do)
        steadiness_track(&search->steady, search->history, window, &search->periods);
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

static void look(Search *search)
{
    int64_t start = search->history.last - search->window;
    sum_history(search);
    if (start >= search->cycle.anchor.generation && window_may_be_on_cycle(search, start))
        cycle_seek_period(&search->cycle, search->plan.max_period);
    else
        close_window(search);
}

/* The run ends within a window, or just after a look, so only the present may have been seen before. */
static void take_last_look(Search *search)
{
    Cycle *cycle = &search->cycle;
    search->has_had_last_look = true;
    sum_history(search);
    History history = search->history;
    int64_t known = history.last - cycle->anchor.generation;
    int64_t longest = min64(search->plan.max_period, cycle->anchor_is_proven ? known : history.last);
    const int64_t *now = history.values + history.last - history.first;
    for (int64_t period = 1; period <= longest; period++)
        if (period > known || now[-period] == *now) {
            cycle_seek_period(cycle, min64(search->plan.max_period, history.last));
            return;
        }
}

void search_note(Search *search, const Pass *pass)
{
    History *history = &search->history;
    /* Once the cycle is found, only the count of generations matters. */
    if (search->cycle.progress.stage == CYCLE_FOUND) {
        history->first = search->summed = history->last += pass->generations;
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
    assert(history_length(search) <= room_for(search->window) - HEAD_NUMBERS - TAIL_NUMBERS);
    if (history->last % search->window == 0)
        look(search);
}

bool search_is_busy(const Search *search)
{
    int64_t stage = search->cycle.progress.stage;
    if (stage == CYCLE_UNKNOWN)
        return search->history.last == search->plan.last_generation && !search->has_had_last_look;
    return stage != CYCLE_FOUND;
}

static void step_period(Search *search, int64_t *budget)
{
    Cycle *cycle = &search->cycle;
    bool tries_all = cycle->progress.period == search->plan.max_period;
    if (!cycle_step_period(cycle, budget))
        return;
    int64_t period = cycle->progress.period;
    if (period) {
        cycle_seek_entry(cycle, history_periodic_from(search->history, period, cycle->anchor.generation));
        return;
    }
    /* Only if every period was tried is the present known not to be on a cycle. */
    search->signed_from = search->history.last + 1;
    if (!tries_all)
        cycle->spare.generation = NO_GENERATION;
    if (search->history.last % search->window == 0)
        close_window(search);
}

bool search_work(Search *search, int64_t *budget, Error *error)
{
    assert(search_is_busy(search) && *budget > 0);
    if (search->cycle.progress.stage == CYCLE_SEEKING_ENTRY)
        return cycle_step_entry(&search->cycle, budget, error);
    if (search->cycle.progress.stage == CYCLE_SEEKING_PERIOD)
        step_period(search, budget);
    else
        take_last_look(search);
    return true;
}

void search_return_to_present(Search *search)
{
    cycle_return_to_present(&search->cycle);
}

/* A population cannot be proved to stay periodic. It has to last while a glider crosses the universe. */
static bool population_is_steady(const Search *search)
{
    Extent universe = search->cycle.own->plan->cut.universe;
    int64_t crossing = 4 * max64(universe.rows, universe.columns), present = search->history.last;
    return search->steady.period && present % search->window == 0 &&
           present - search->steady.generation >= max64(crossing, LEAST_COPY_SPACING);
}

bool search_is_unfinished(const Search *search)
{
    int64_t present = search->history.last;
    if (search->cycle.progress.stage != CYCLE_FOUND)
        return !search_result(search).period;
    return present % search->window != 0 || present < search->cycle.progress.earliest + search->window;
}

Settled search_result(const Search *search)
{
    CycleProgress found = search->cycle.progress;
    int64_t present = search->history.last;
    bool is_due = found.stage == CYCLE_FOUND &&
                  (present == search->plan.last_generation ? present >= found.earliest + found.period
                                                           : !search_is_unfinished(search));
    if (is_due)
        return (Settled){found.earliest, found.period, false, found.is_upper_bound, found.period};
    if (found.stage == CYCLE_UNKNOWN && !search_is_busy(search) && population_is_steady(search))
        return (Settled){search->steady.generation, search->steady.period, true,
                         search->steady.is_upper_bound, search->steady.period};
    return (Settled){0};
}

SearchRecord search_room(Search *search, int64_t copy_count, int64_t number_count)
{
    if (number_count <= HEAD_NUMBERS || number_count > room_for(search->window))
        return (SearchRecord){0};
    return (SearchRecord){
        copy_count, number_count, {&search->cycle.anchor, &search->cycle.spare}, search->numbers};
}

SearchRecord search_record(Search *search)
{
    const Cycle *cycle = &search->cycle;
    search_return_to_present(search);
    sum_history(search);
    Head head = {search->plan.max_period, search->history.first, cycle->anchor_is_proven,
                 cycle->spare.generation};
    Tail tail = {cycle->anchor.generation, cycle->progress, search->steady};
    int64_t length = history_length(search);
    memcpy(search->numbers, &head, sizeof head);
    memcpy(search->numbers + HEAD_NUMBERS, search->history.values, (size_t)length * sizeof(int64_t));
    memcpy(search->numbers + HEAD_NUMBERS + length, &tail, sizeof tail);
    bool has_tail = tail.anchor != head.first || tail.progress.stage != CYCLE_UNKNOWN || tail.steady.period;
    return search_room(search, 1 + (head.spare != NO_GENERATION),
                       HEAD_NUMBERS + length + (has_tail ? TAIL_NUMBERS : 0));
}

void search_resume(Search *search, const SearchRecord *record)
{
    Cycle *cycle = &search->cycle;
    team_broadcast(cycle->own->team, search->numbers, record->number_count * (int64_t)sizeof(int64_t));
    Head head;
    memcpy(&head, search->numbers, sizeof head);
    int64_t present = search->history.last, length = present + 1 - clamp64(head.first, 0, present);
    int64_t rest = record->number_count - HEAD_NUMBERS - length;
    /* What was ruled out for one max_period may hold for another. */
    if (head.max_period != search->plan.max_period || (rest != 0 && rest != TAIL_NUMBERS)) {
        begin_at_present(search);
        return;
    }
    Tail tail = {.anchor = head.first};
    memcpy(&tail, search->numbers + HEAD_NUMBERS + length, (size_t)rest * sizeof(int64_t));
    memcpy(search->history.values, search->numbers + HEAD_NUMBERS, (size_t)length * sizeof(int64_t));
    search->history.first = head.first;
    search->summed = present + 1;
    search->steady = search->plan.population_will_do ? tail.steady : (PopulationCycle){0};
    cycle->anchor.generation = tail.anchor;
    cycle->anchor_is_proven = head.anchor_is_proven;
    cycle->spare.generation = head.spare;
    cycle->progress = tail.progress;
}
