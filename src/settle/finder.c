/* Time is cut into epochs of 1.5 max_period generations. At the end of each, the finder looks whether the
 * state at the epoch's start can be on a cycle. If it is, then two series that are at hand have the cycle's
 * period all through the epoch: the populations, and the signatures of where each block changes. Nearly
 * always no period fits them, and the run goes on. Otherwise cycle.h settles the question.
 *
 * Ships keep the population periodic long before the state recurs. So where the population has a period and
 * the state has none up to max_period, a forecast (ships/forecast.h) says whether a ship will hit anything.
 *
 * The run ends with the first epoch that lies wholly on the cycle, or after the ships' first lap. A lap is
 * the period of a state whose ships fly round the torus. The generation in which the run ends depends on the
 * cells alone. The signatures depend on how the blocks are kept, but they only decide how often a period is
 * tried in vain.
 *
 * In a small universe, early_look.h mostly finds the cycle sooner. On the plane, plane.c takes the looks. */
#include "finder.h"

#include "base/bits.h"
#include "base/memory.h"
#include "parts.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The least number of generations between two copies for the anchor. Short epochs share a copy, because
 * taking one costs as much as many steps of a quiet block. */
enum { LEAST_COPY_SPACING = 1500 };

/* The numbers in a checkpoint's record are this head, then the history of populations, and then the fields
 * that tail_field lists. The tail is left out while those fields have their first values. */
enum { HEAD_MAX_PERIOD, HEAD_FIRST_GENERATION, HEAD_ANCHOR_IS_PROVEN, HEAD_SPARE_GENERATION, HEAD_NUMBERS };
enum { TAIL_NUMBERS = 12 };

/* If ships need more than this many generations to come round, a run ends without waiting for that. A run
 * does have to wait for a collision. If that is so far off, the log says so, as the run would seem stuck. */
enum { LONG_WAIT = 100000 };

static int64_t epoch_for(int64_t max_period)
{
    return max_period + max_period / 2;
}

/* Returns the most numbers that a record can have, which also bounds the history. The anchor is at most
 * LEAST_COPY_SPACING generations and two epochs old, and a periodic population is tracked over three epochs.
 * On the plane, a forecast appends the generations ahead. */
static int64_t room_for(int64_t max_period, bool is_plane)
{
    int64_t epoch = epoch_for(max_period), ahead = max64(max_period, AUTO_MAX_PERIOD);
    return HEAD_NUMBERS + 1 + TAIL_NUMBERS +
           (is_plane ? plane_history_span(max_period) + PLANE_EPOCH + ahead
                     : max64(epoch, LEAST_COPY_SPACING) + 3 * epoch);
}

static bool is_on_plane(const Finder *finder)
{
    return finder->cycle.own->plan->is_plane;
}

static void begin_at_present(Finder *finder)
{
    Cycle *cycle = &finder->cycle;
    int64_t present = cycle->own->generation;
    cycle->progress = (CycleProgress){0};
    finder->steady = (PopulationCycle){0};
    if (!is_on_plane(finder))
        copy_take(&cycle->anchor);
    cycle->anchor_is_proven = present == 0 || !cycle->make_start;
    finder->history.first = finder->history.last = finder->summed = finder->drift.since = present;
    finder->history.values[0] = subdomain_population(cycle->own);
    finder->signed_from = present + 1;
}

static int64_t history_length(const Finder *finder)
{
    return finder->history.last - finder->history.first + 1;
}

/* Collective. Replaces this rank's populations in the history with the whole universe's. */
static void sum_history(Finder *finder)
{
    PopulationHistory history = finder->history;
    team_sum(finder->cycle.own->team, (uint64_t *)history.values + (finder->summed - history.first),
             history.last + 1 - finder->summed);
    finder->summed = history.last + 1;
}

static void forget_history_before(Finder *finder, int64_t generation)
{
    int64_t dropped = generation - finder->history.first;
    if (dropped <= 0)
        return;
    finder->history.first = generation;
    size_t bytes = (size_t)history_length(finder) * sizeof(int64_t);
    memmove(finder->history.values, finder->history.values + dropped, bytes);
    memmove(finder->signatures, finder->signatures + dropped, bytes);
}

static int64_t finder_next_look(const Finder *finder)
{
    if (is_on_plane(finder))
        return plane_next_look(finder, finder->history.last);
    int64_t end = round_up(finder->history.last + 1, finder->epoch), due = finder->cycle.early_look.due;
    return due > finder->history.last ? min64(due, end) : end;
}

static bool is_at_end_of_epoch(const Finder *finder)
{
    return finder->history.last % finder->epoch == 0;
}

/* Returns the population's least period through the epoch that ends here, or 0. All periods that fit are left
 * in `periods`. */
static int64_t epoch_period(Finder *finder)
{
    PopulationHistory history = finder->history;
    int64_t start = history.last - finder->epoch;
    if (start < finder->cycle.anchor.generation)
        return 0;
    periods_reset(&finder->periods);
    periods_keep(&finder->periods, history.values + start - history.first, finder->epoch + 1);
    return periods_least(&finder->periods);
}

/* Collective. Returns whether one of the population's periods also fits every rank's signatures. A moving
 * ship keeps the population periodic, but not the signatures. A signature depends on the state two
 * generations earlier, so the epoch's first two are left out. */
static bool signatures_fit_a_period(Finder *finder)
{
    PopulationHistory history = finder->history;
    int64_t from = max64(history.last - finder->epoch + 2, finder->signed_from);
    periods_keep(&finder->periods, finder->signatures + from - history.first, history.last - from + 1);
    periods_share(&finder->periods, finder->cycle.own->team);
    return periods_least(&finder->periods) != 0;
}

/* Whether the population has been periodic for long enough to end a run as steady. steadiness_track only
 * reports a period that has held for two epochs, which is 3 max_period generations. The period must also have
 * held for LEAST_COPY_SPACING generations, and for the time that a glider takes to cross the universe. */
static bool population_has_lasted(const Finder *finder)
{
    Extent universe = finder->cycle.own->plan->stencil.universe;
    int64_t crossing = 4 * max64(universe.rows, universe.columns);
    return finder->steady.period && is_at_end_of_epoch(finder) &&
           finder->history.last - finder->steady.generation >= max64(crossing, LEAST_COPY_SPACING);
}

/* Whether a cycle with ships could have been completed by now. Such a cycle spans more than max_period
 * generations, and at least two periods of the population, so the population must have been periodic for that
 * long. Generations before the history are taken to fit. */
static bool ships_may_have_come_round(const Finder *finder)
{
    PopulationHistory history = finder->history;
    int64_t max_period = finder->plan.max_period;
    for (int64_t period = 1; history.last > max_period && period <= min64(max_period, history.last / 2);
         period++) {
        int64_t from = max64(history.first, history.last - max64(2 * period, max_period));
        if (history_periodic_from(history, period, from) == from)
            return true;
    }
    return false;
}

/* Whether a forecast should be made now. None is made before a collision that an earlier one has found. */
static bool needs_forecast(Finder *finder)
{
    if (finder->history.last < finder->collision)
        return false;
    if (finder->follows_ships)
        return finder->has_had_last_look ? ships_may_have_come_round(finder) : epoch_period(finder) != 0;
    return !finder->has_had_last_look && population_has_lasted(finder) &&
           census_supports(&finder->cycle.own->plan->stencil);
}

/* Ends an epoch whose start is known not to be on a cycle. The spare copy is the finder's second copy of the
 * cells (cycle.h). It holds either a generation up to that start, or the present generation, which has just
 * been shown not to recur. So it is not on a cycle either, and becomes the anchor. */
static void close_epoch(Finder *finder)
{
    Cycle *cycle = &finder->cycle;
    int64_t present = finder->history.last, epoch = finder->epoch;
    if (present < finder->collision)
        finder->drift.since = present; /* no warning now, as a longer max_period would not help */
    if (history_length(finder) > epoch && !finder->steady.period)
        steadiness_warn(&finder->drift, finder->history, epoch, finder->plan.max_period,
                        finder->plan.population_will_do, finder->plan.log);
    if (cycle->spare.generation != NO_GENERATION)
        cycle_promote_spare(cycle);
    int64_t tracked_from = finder->plan.population_will_do ? present - 2 * epoch : present;
    forget_history_before(finder, min64(cycle->anchor.generation, tracked_from));
    if (present - cycle->anchor.generation >= max64(epoch, LEAST_COPY_SPACING))
        copy_take(&cycle->spare);
}

static void track_population(Finder *finder)
{
    if (finder->plan.population_will_do && is_at_end_of_epoch(finder))
        steadiness_track(&finder->steady, finder->history, finder->epoch, &finder->periods);
}

/* Returns the longest period to try now by plain running, or 0 if no such try is due.
 *
 * A ship may touch something on every lap and still fly on, or be turned back by it. No forecast is ever
 * clear then. So each time the number of epochs has doubled, a long run tries the periods up to a sixteenth
 * of its generations. Finding the entry of such a cycle needs the run's start. */
static int64_t long_period_to_try(const Finder *finder)
{
    const Plan *plan = finder->cycle.own->plan;
    int64_t present = finder->history.last, epochs = present / finder->epoch;
    bool is_due =
        (epochs & (epochs - 1)) == 0 && present > LONG_WAIT / 2 && present / 16 > finder->plan.max_period;
    bool waits_for_ships =
        finder->follows_ships || (finder->plan.population_will_do && plan->boundary == BOUNDARY_TORUS &&
                                  census_supports(&plan->stencil));
    return is_due && waits_for_ships && finder->plan.make_start ? present / 16 : 0;
}

static bool is_at_look(const Finder *finder)
{
    int64_t present = finder->history.last;
    return is_at_end_of_epoch(finder) ||
           (is_on_plane(finder) && plane_next_look(finder, present - 1) == present);
}

/* Takes a look at the present generation. It either begins the work of seeking a period, or closes the epoch.
 */
static void look(Finder *finder)
{
    sum_history(finder);
    if (is_on_plane(finder)) {
        forget_history_before(finder, finder->history.last - plane_history_span(finder->plan.max_period));
        plane_look(finder);
        return;
    }
    track_population(finder);
    int64_t longest = long_period_to_try(finder);
    /* A short cycle is ruled out before any forecast. */
    if (longest || (epoch_period(finder) && signatures_fit_a_period(finder)) || needs_forecast(finder))
        cycle_seek_period(&finder->cycle, max64(longest, finder->plan.max_period));
    else
        close_epoch(finder);
}

/* Looks for a repeat in the run's last generation. That lies within an epoch or just after a look, so the
 * only question is whether the present state has occurred before. */
static void take_last_look(Finder *finder)
{
    Cycle *cycle = &finder->cycle;
    finder->has_had_last_look = true;
    sum_history(finder);
    if (is_on_plane(finder)) {
        plane_take_last_look(finder);
        return;
    }
    PopulationHistory history = finder->history;
    int64_t known = history.last - cycle->anchor.generation;
    int64_t longest = min64(finder->plan.max_period, cycle->anchor_is_proven ? known : history.last);
    const int64_t *now = history.values + history.last - history.first;
    bool may_recur = needs_forecast(finder);
    for (int64_t period = 1; period <= longest && !may_recur; period++)
        may_recur = period > known || now[-period] == *now;
    if (may_recur)
        cycle_seek_period(cycle, min64(finder->plan.max_period, history.last));
}

/* Once the cycle is found, only the count of generations matters. */
static void finder_note_skip(Finder *finder, int64_t generations)
{
    finder->history.last += generations;
    finder->history.first = finder->summed = finder->history.last;
}

static void finder_note(Finder *finder, const Pass *pass)
{
    PopulationHistory *history = &finder->history;
    if (finder->cycle.progress.stage == CYCLE_FOUND) {
        finder_note_skip(finder, pass->generations);
        history->values[0] = pass->counts[pass->generations - 1].population;
        return;
    }
    if (pass->signed_from > 0)
        finder->signed_from = history->last + 1 + pass->signed_from;
    for (int64_t i = 0; i < pass->generations; i++) {
        int64_t index = ++history->last - history->first;
        history->values[index] = pass->counts[i].population;
        finder->signatures[index] = i < pass->signed_from ? 0 : (int64_t)pass->signatures[i];
    }
    assert(history_length(finder) <= finder->room - HEAD_NUMBERS - TAIL_NUMBERS);
    if (is_at_look(finder))
        look(finder);
    else if (finder->cycle.anchor_is_proven && early_look_take(&finder->cycle.early_look, *history))
        cycle_seek_period(&finder->cycle, finder->plan.max_period);
}

static int64_t finder_known_period(const Finder *finder)
{
    CycleProgress found = finder->cycle.progress;
    bool is_known = !is_on_plane(finder) && found.stage == CYCLE_FOUND &&
                    finder->history.last >= found.earliest + found.period;
    return is_known ? found.period : 0;
}

bool finder_is_busy(const Finder *finder)
{
    int64_t stage = finder->cycle.progress.stage;
    if (stage == CYCLE_UNKNOWN)
        return finder->history.last == finder->plan.last_generation && !finder->has_had_last_look &&
               !finder->ending.period && !finder->ending.is_growing;
    return stage != CYCLE_FOUND;
}

static void seek_entry(Finder *finder, CycleStage stage, int64_t period, int64_t count_period)
{
    Cycle *cycle = &finder->cycle;
    cycle_seek_entry(cycle, stage, period,
                     history_periodic_from(finder->history, count_period, cycle->anchor.generation));
}

static void end_look(Finder *finder)
{
    finder->signed_from = finder->history.last + 1;
    if (is_at_end_of_epoch(finder))
        close_epoch(finder);
}

/* Goes on after the present was found not to recur within max_period. */
static void forecast_or_end_look(Finder *finder)
{
    track_population(finder);
    if (!needs_forecast(finder)) {
        end_look(finder);
        return;
    }
    /* The forecast checks that the population keeps this period. With 0 it does not check. */
    int64_t period = finder->steady.period;
    if (finder->follows_ships)
        period = finder->has_had_last_look ? 0 : epoch_period(finder);
    cycle_seek_forecast(&finder->cycle, finder->history.values + history_length(finder) - period, period);
}

/* This function and the next ones each do one piece of a stage's work. `budget` is the number of generations
 * that may be computed before the next poll, and the work is subtracted from it. */
static void step_period(Finder *finder, int64_t *budget)
{
    Cycle *cycle = &finder->cycle;
    bool tries_all = cycle->progress.period >= finder->plan.max_period;
    if (!cycle_step_period(cycle, budget))
        return;
    if (cycle->progress.period) {
        seek_entry(finder, CYCLE_SEEKING_ENTRY, cycle->progress.period, cycle->progress.period);
    } else if (tries_all) {
        forecast_or_end_look(finder);
    } else {
        /* The present may be on a longer cycle, so it must not become the anchor. */
        cycle->spare.generation = NO_GENERATION;
        end_look(finder);
    }
}

static bool step_forecast(Finder *finder, int64_t *budget, Error *error)
{
    const Forecast *forecast = &finder->cycle.forecast;
    int64_t present = finder->history.last;
    TRY(cycle_step_forecast(&finder->cycle, budget, error));
    if (!forecast_is_done(forecast))
        return true;
    if (forecast->stage == FORECAST_CLEAR && finder->follows_ships) {
        seek_entry(finder, CYCLE_SEEKING_ENTRY_BY_FORECAST, forecast->period, forecast->count_period);
        return true;
    }
    if (forecast->stage != FORECAST_COLLISION)
        finder->confirmed_at = present;
    else
        finder->collision = forecast->collision;
    if (finder->collision - present >= LONG_WAIT)
        log_note(finder->plan.log,
                 "Only ash and ships are left, but a ship will hit something at generation %" PRId64
                 ". The run cannot settle before then.",
                 finder->collision);
    end_look(finder);
    return true;
}

/* Whether the cycle that was found comes round within the run. */
static bool repeats_in_time(const Finder *finder)
{
    CycleProgress found = finder->cycle.progress;
    return found.earliest + found.period <= finder->plan.last_generation;
}

static bool step_entry(Finder *finder, int64_t *budget, Error *error)
{
    const CycleProgress *found = &finder->cycle.progress;
    TRY(cycle_step_entry(&finder->cycle, budget, error));
    if (found->stage == CYCLE_FOUND && !repeats_in_time(finder) &&
        finder->history.last < finder->plan.last_generation)
        log_warning(finder->plan.log,
                    "only ash and ships are left from generation %" PRId64 ", but their period of %" PRId64
                    " does not end within run.generations, so the run goes on and reports no repeat. With "
                    "run.generations=forever or run.stop_when_settled=population, it stops sooner",
                    found->earliest, found->period);
    return true;
}

static bool finder_work(Finder *finder, int64_t *budget, Error *error)
{
    assert(finder_is_busy(finder) && *budget > 0);
    if (is_on_plane(finder) && finder->cycle.progress.stage != CYCLE_UNKNOWN)
        return plane_work(finder, budget, error);
    switch (finder->cycle.progress.stage) {
    case CYCLE_SEEKING_ENTRY:
    case CYCLE_SEEKING_ENTRY_BY_FORECAST:
        return step_entry(finder, budget, error);
    case CYCLE_FORECASTING:
        return step_forecast(finder, budget, error);
    case CYCLE_SEEKING_PERIOD:
        step_period(finder, budget);
        return true;
    default:
        take_last_look(finder);
        return true;
    }
}

void finder_return_to_present(Finder *finder)
{
    cycle_return_to_present(&finder->cycle);
}

/* Whether the population has been periodic for long enough, and a forecast has found no collision. Under a
 * rule that the census does not support there is no forecast, and the first condition is enough. */
static bool population_is_steady(const Finder *finder)
{
    return population_has_lasted(finder) && (finder->confirmed_at == finder->history.last ||
                                             !census_supports(&finder->cycle.own->plan->stencil));
}

bool finder_is_unfinished(const Finder *finder)
{
    if (finder->cycle.progress.stage != CYCLE_FOUND)
        return !finder_result(finder).period || (is_on_plane(finder) && finder->has_had_last_look);
    /* Unless their lap is very long, the ships go round once, so that the statistics cover the whole
     * cycle. */
    CycleProgress found = finder->cycle.progress;
    int64_t lap = cycle_is_long(&finder->cycle) && found.period <= LONG_WAIT ? found.period : 0;
    return !is_at_end_of_epoch(finder) || !repeats_in_time(finder) ||
           finder->history.last < found.earliest + lap + finder->epoch;
}

Settled finder_result(const Finder *finder)
{
    CycleProgress found = finder->cycle.progress;
    PopulationCycle steady = finder->steady;
    if (is_on_plane(finder))
        return finder_is_busy(finder) ? (Settled){0} : finder->ending;
    if (found.stage == CYCLE_FOUND && repeats_in_time(finder) &&
        (finder->history.last == finder->plan.last_generation || !finder_is_unfinished(finder)))
        return (Settled){.generation = found.earliest,
                         .period = found.period,
                         .is_upper_bound = found.is_upper_bound,
                         .count_period = cycle_is_long(&finder->cycle) ? found.count_period : found.period};
    if (found.stage == CYCLE_UNKNOWN && !finder_is_busy(finder) && population_is_steady(finder))
        return (Settled){.generation = steady.generation,
                         .period = steady.period,
                         .is_population_only = true,
                         .is_upper_bound = steady.is_upper_bound,
                         .count_period = steady.period};
    return (Settled){0};
}

static bool has_result(const Finder *finder)
{
    Settled result = finder_result(finder);
    return result.period || result.is_growing;
}

static const FinderCalls calls = {.next_look = finder_next_look,
                                  .note = finder_note,
                                  .is_busy = finder_is_busy,
                                  .work = finder_work,
                                  .return_to_present = finder_return_to_present,
                                  .is_finished = has_result,
                                  .known_period = finder_known_period,
                                  .note_skip = finder_note_skip,
                                  .free = finder_free};

static bool allocate_series(Finder *finder, int64_t max_period, int64_t room, Error *error)
{
    finder->history.values = memory_allocate(room, sizeof(int64_t), error);
    finder->signatures = memory_allocate(room, sizeof(int64_t), error);
    finder->numbers = memory_allocate(room, sizeof(int64_t), error);
    return finder->history.values && finder->signatures && finder->numbers &&
           periods_create(&finder->periods, max_period, room, error);
}

Finder *finder_create(Subdomain *own, const FinderPlan *plan, Error *error)
{
    int64_t max_period = max_period_in_place(plan->max_period);
    int64_t room = room_for(max_period, own->plan->is_plane);
    Finder *finder = memory_allocate(1, sizeof *finder, error);
    bool ok = finder && cycle_create(&finder->cycle, own, max_period, error) &&
              (!plan->seeks_lifespan || !own->plan->is_plane || copy_create(&finder->shortcut, own, error)) &&
              allocate_series(finder, max_period, room, error);
    if (!team_agree(own->team, ok, error)) {
        finder_free(finder);
        return NULL;
    }
    finder->calls = &calls;
    finder->plan = *plan;
    finder->plan.max_period = max_period;
    finder->epoch = own->plan->is_plane ? PLANE_EPOCH : epoch_for(max_period);
    finder->room = room;
    finder->follows_ships = plan->max_period == AUTOMATIC && !plan->population_will_do &&
                            own->plan->boundary == BOUNDARY_TORUS && census_supports(&own->plan->stencil);
    finder->confirmed_at = NO_GENERATION;
    finder->cycle.make_start = plan->make_start;
    finder->cycle.context = plan->context;
    begin_at_present(finder);
    return finder;
}

void finder_free(Finder *finder)
{
    if (!finder)
        return;
    cycle_free(&finder->cycle);
    examination_free(&finder->examination);
    lifespan_free(&finder->lifespan);
    copy_free(&finder->shortcut);
    free(finder->history.values);
    free(finder->signatures);
    free(finder->numbers);
    periods_free(&finder->periods);
    free(finder);
}

FinderRecord finder_record_to_load(Finder *finder, int64_t copy_count, int64_t number_count)
{
    if (number_count <= HEAD_NUMBERS || number_count > finder->room)
        return (FinderRecord){0};
    return (FinderRecord){
        copy_count, number_count, {finder->cycle.anchor.block, finder->cycle.spare.block}, finder->numbers};
}

/* The fields that the tail stores, in the order of the file format. */
static int64_t *tail_field(Finder *finder, int index)
{
    CycleProgress *progress = &finder->cycle.progress;
    int64_t *fields[TAIL_NUMBERS] = {&finder->cycle.anchor.generation,
                                     &progress->stage,
                                     &progress->period,
                                     &progress->earliest,
                                     &progress->latest,
                                     &progress->stride,
                                     &progress->probe,
                                     &progress->probe_sum,
                                     &progress->is_upper_bound,
                                     &finder->steady.generation,
                                     &finder->steady.period,
                                     &finder->steady.is_upper_bound};
    return fields[index];
}

FinderRecord finder_record(Finder *finder)
{
    const Cycle *cycle = &finder->cycle;
    finder_return_to_present(finder);
    sum_history(finder);
    int64_t *numbers = finder->numbers, length = history_length(finder);
    numbers[HEAD_MAX_PERIOD] = finder->plan.max_period;
    numbers[HEAD_FIRST_GENERATION] = finder->history.first;
    numbers[HEAD_ANCHOR_IS_PROVEN] = cycle->anchor_is_proven;
    numbers[HEAD_SPARE_GENERATION] = cycle->spare.generation;
    memcpy(numbers + HEAD_NUMBERS, finder->history.values, (size_t)length * sizeof *numbers);
    for (int i = 0; i < TAIL_NUMBERS; i++)
        numbers[HEAD_NUMBERS + length + i] = *tail_field(finder, i);
    bool has_tail = cycle->anchor.generation != finder->history.first ||
                    cycle->progress.stage != CYCLE_UNKNOWN || finder->steady.period;
    return finder_record_to_load(finder,
                                 1 + (cycle->spare.generation != NO_GENERATION && !is_on_plane(finder)),
                                 HEAD_NUMBERS + length + (has_tail ? TAIL_NUMBERS : 0));
}

static bool comes_from_forecast(const Cycle *cycle)
{
    CycleProgress progress = cycle->progress;
    return progress.stage == CYCLE_SEEKING_ENTRY_BY_FORECAST ||
           (progress.stage == CYCLE_FOUND && cycle_is_long(cycle) &&
            progress.count_period != progress.period);
}

void finder_resume(Finder *finder, const FinderRecord *record)
{
    Cycle *cycle = &finder->cycle;
    int64_t *numbers = finder->numbers;
    team_broadcast(cycle->own->team, numbers, record->number_count * (int64_t)sizeof *numbers);
    int64_t present = finder->history.last, first = numbers[HEAD_FIRST_GENERATION];
    int64_t length = present + 1 - clamp64(first, 0, present),
            rest = record->number_count - HEAD_NUMBERS - length;
    cycle->anchor.generation = first;
    for (int i = 0; rest == TAIL_NUMBERS && i < TAIL_NUMBERS; i++)
        *tail_field(finder, i) = numbers[HEAD_NUMBERS + length + i];
    if (!finder->plan.population_will_do && !is_on_plane(finder))
        finder->steady = (PopulationCycle){0};
    /* The record is of no use if it was made with another max_period, if its length is wrong, or if its cycle
     * needs ships to be followed and this job does not follow them. */
    if (numbers[HEAD_MAX_PERIOD] != finder->plan.max_period || (rest != 0 && rest != TAIL_NUMBERS) ||
        (comes_from_forecast(cycle) && !finder->follows_ships)) {
        begin_at_present(finder);
        return;
    }
    memcpy(finder->history.values, numbers + HEAD_NUMBERS, (size_t)length * sizeof *numbers);
    finder->history.first = first;
    finder->summed = present + 1;
    cycle->anchor_is_proven = numbers[HEAD_ANCHOR_IS_PROVEN];
    cycle->spare.generation = numbers[HEAD_SPARE_GENERATION];
    /* A forecast is not saved, so it begins again. */
    if (is_on_plane(finder)) {
        cycle->progress.stage = CYCLE_UNKNOWN;
        if (is_at_look(finder))
            look(finder);
    } else if (cycle->progress.stage == CYCLE_FORECASTING) {
        cycle->progress.stage = CYCLE_UNKNOWN;
        copy_take(&cycle->spare);
        forecast_or_end_look(finder);
    }
}
