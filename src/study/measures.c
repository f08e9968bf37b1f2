/* Counting slows the kernels, so at first a member counts its cells only in the generations of its series. In
 * the last tenth of its generations, the tail, it counts them in every generation. A member that looks for a
 * repeat counts all generations, as its finder does anyway. The end of such a member is not known ahead. So
 * it keeps the samples of its latest generations in a ring, which is long enough for one period.
 *
 * The array `numbers` has these parts. The last is there only with a twin.
 *
 *     the sums | the series | the ring | Extras | the damage at each point, and the latest damage */
#include "measures.h"

#include "base/bits.h"
#include "base/memory.h"
#include "config/values/number.h"

#include <stdlib.h>
#include <string.h>

/* With generations=forever, sample only up to 10^9. */
static const int64_t LAST_SAMPLED_GENERATION = 1000000000;

/* The numbers that follow the ring. Checkpoints of release 1.1.0 lack them, and they are then -1. */
typedef struct {
    Sample last; /* at run.generations */
    /* The sum of the squared changes, which is squares[0] * 2^SQUARES_SHIFT + squares[1].
     * /extra/changes_squares stores it in the same way. */
    int64_t squares[2];
} Extras;

enum { NUMBERS_PER_SAMPLE = 2, NUMBERS_AFTER_RING = sizeof(Extras) / sizeof(int64_t), SQUARES_SHIFT = 62 };

static Sample *sums_of(const Measures *measures)
{
    return (Sample *)measures->numbers;
}

static Sample *series_of(const Measures *measures)
{
    return sums_of(measures) + 1;
}

static Sample *ring_at(const Measures *measures, int64_t generation)
{
    return series_of(measures) + measures->points + generation % measures->recent;
}

static Extras *extras_of(const Measures *measures)
{
    return (Extras *)(series_of(measures) + measures->points + measures->recent);
}

static int64_t *damage_of(const Measures *measures)
{
    return (int64_t *)(extras_of(measures) + 1);
}

static int64_t number_count(int64_t points, int64_t recent, bool has_twin)
{
    return NUMBERS_PER_SAMPLE * (1 + points + recent) + NUMBERS_AFTER_RING + (has_twin ? points + 1 : 0);
}

int64_t measures_points(int64_t every, int64_t generations)
{
    return schedule_count(every, generations == FOREVER ? LAST_SAMPLED_GENERATION : generations);
}

bool measures_create(Measures *measures, int64_t every, int64_t points, const RunSettings *run, Error *error)
{
    int64_t recent = run->stop_when_settled ? max_period_in_place(run->max_period) : 0;
    *measures = (Measures){.every = every};
    measures->numbers = memory_allocate(number_count(points, recent, true), sizeof(int64_t), error);
    return measures->numbers != NULL;
}

void measures_free(Measures *measures)
{
    free(measures->numbers);
    free(measures->long_cycle);
}

static Sample sample_of(const LifeCounts *row)
{
    return (Sample){row->population, row->births + row->deaths};
}

/* The number of generations at a member's end that the sums cover. */
static int64_t tail_length(int64_t generations)
{
    return max64(1, generations / 10);
}

static void set_limit(Measures *measures, int64_t limit)
{
    measures->limit = limit;
    measures->points = measures_points(measures->every, limit);
    measures->tail_start = limit == FOREVER ? FOREVER : limit - tail_length(limit);
    measures->count = number_count(measures->points, measures->recent, measures->has_twin);
}

static void reset(Measures *measures)
{
    memset(measures->numbers, 0, (size_t)measures->count * sizeof(int64_t));
    extras_of(measures)->last = (Sample){-1, -1};
}

/* Adds a sample to the sums, and the square of its changes to `squares`. Release 1.1.0 did not store the sum
 * of squares. If that sum is unknown (-1), it stays unknown. */
static void add_to_sums(Sample *sums, int64_t squares[2], Sample sample)
{
    sums->population = saturating_add(sums->population, sample.population);
    sums->changes = saturating_add(sums->changes, sample.changes);
    if (squares[0] < 0)
        return;
    Whole sum = squares[1] + (Whole)sample.changes * sample.changes;
    squares[0] = saturating_add(squares[0], (int64_t)(sum >> SQUARES_SHIFT));
    squares[1] = (int64_t)(sum & low_bits(SQUARES_SHIFT));
}

/* The last generation that has to be measured. Once a member with chance has settled, its later generations
 * are filled in from its cycle at the end. Only its damage may still change. */
static int64_t last_to_measure(const Measures *measures, Settled settled)
{
    return settled.period && !measures->recent ? settled.generation : FOREVER;
}

/* Puts the latest rows in the ring. A member with a ring counts every generation, so the rows fill
 * consecutive places. */
static void keep_recent(Measures *measures, const LifeCounts *rows, int64_t count)
{
    int64_t size = measures->recent, first = max64(0, count - size);
    if (first == count)
        return;
    Sample *ring = ring_at(measures, 0);
    for (int64_t i = first, place = rows[first].generation % size; i < count; i++) {
        ring[place] = sample_of(&rows[i]);
        place = place + 1 < size ? place + 1 : 0;
    }
}

/* Enters counted generations in the series, the sums and the ring. `damage` has a value for each row, or is
 * NULL. Generations after `last` stay out of the sums. */
static void take_counts(Measures *measures, const LifeCounts *rows, const int64_t *damage, int64_t count,
                        int64_t last)
{
    int64_t point = count ? schedule_count(measures->every, rows->generation - 1) : 0;
    int64_t due = schedule_at(measures->every, point);
    int64_t all_from = damage ? 0 : measures->tail_start;
    for (const LifeCounts *row = rows; row < rows + count; row++) {
        if (row->generation < due && row->generation < all_from)
            continue;
        Sample sample = sample_of(row);
        if (row->generation == due && point < measures->points) {
            if (damage)
                damage_of(measures)[point] = damage[row - rows];
            series_of(measures)[point++] = sample;
            due = schedule_at(measures->every, point);
        }
        if (row->generation > measures->tail_start && row->generation <= last)
            add_to_sums(sums_of(measures), extras_of(measures)->squares, sample);
        if (damage)
            damage_of(measures)[measures->points] = damage[row - rows];
        if (row->generation == measures->limit)
            extras_of(measures)->last = sample;
    }
    keep_recent(measures, rows, count);
}

/* Reads the numbers from a checkpoint. If that fails, it tries the shorter array of release 1.1.0. */
static Verdict read_numbers(Measures *measures, const char *path, Error *error)
{
    Verdict verdict = state_read_measures(path, measures->numbers, measures->count, error);
    if (verdict == FILE_GOOD || verdict == FILE_UNREADABLE)
        return verdict;
    memset(extras_of(measures), -1, sizeof(Extras));
    return state_read_measures(path, measures->numbers, measures->count - NUMBERS_AFTER_RING, error);
}

/* Copies a checkpoint's measures, which may have been taken under another run.generations. It returns false
 * if the checkpoint is of no use under the new limit. That is so if the new sums should have begun before the
 * checkpoint, or if the finder had found a repeat, because the member might have ended differently under the
 * new limit. */
static bool adopt_saved(Measures *measures, const Measures *saved, const StateHeader *header)
{
    if (saved->limit == measures->limit) {
        memcpy(measures->numbers, saved->numbers, (size_t)saved->count * sizeof(int64_t));
        return true;
    }
    reset(measures);
    memcpy(series_of(measures), series_of(saved),
           (size_t)min64(saved->points, measures->points) * sizeof(Sample));
    memcpy(series_of(measures) + measures->points, series_of(saved) + saved->points,
           (size_t)measures->recent * sizeof(Sample));
    if (measures->has_twin)
        memcpy(damage_of(measures), damage_of(saved),
               (size_t)min64(saved->points, measures->points) * sizeof(int64_t));
    if (extras_of(saved)->squares[0] < 0)
        memset(extras_of(measures)->squares, -1, sizeof extras_of(measures)->squares);
    return header->generation <= measures->tail_start && !(measures->recent && header->settled.period);
}

/* On rank 0. Reads the measures from a checkpoint, and sets header->verdict to say whether the checkpoint can
 * be used. */
static bool read_measures(Measures *measures, const char *path, StateHeader *header, Error *error)
{
    Settings settings;
    Measures saved = *measures;
    header->verdict = FILE_UNREADABLE;
    TRY(settings_from_text(&settings, header->provenance.config, path, error));
    set_limit(&saved, settings.run.generations);
    settings_free(&settings);
    TRY(saved.numbers = memory_allocate(saved.count, sizeof(int64_t), error));
    header->verdict = read_numbers(&saved, path, error);
    if (header->verdict == FILE_GOOD && !adopt_saved(measures, &saved, header)) {
        error_set(error, STATUS_FAILED, "%s is too late for the new run.generations", path);
        header->verdict = FILE_CORRUPT;
    }
    free(saved.numbers);
    return header->verdict == FILE_GOOD;
}

/* A checkpoint without its measures is of no use to a member, and so counts as corrupt. */
static bool restore_measures(void *self, Job *job, const char *path, StateHeader *header, Error *error)
{
    if (job->plan->has_scout && header->generation > 0 && !header->settled.period &&
        !header->settled.follows_no_cycle) {
        header->verdict = FILE_CORRUPT;
        return fail(error, "%s is from a job that did not look for cycles under chance", path);
    }
    bool ok = team_root_does(job->team, read_measures(self, path, header, error), error);
    team_broadcast(job->team, &header->verdict, sizeof header->verdict);
    return ok;
}

static bool begin_measures(void *self, Job *job, Error *error)
{
    if (life_generation(job->simulation) > 0)
        return true;
    LifeCounts first = {.population = life_population(job->simulation, error)};
    TRY(first.population >= 0);
    int64_t damage = job->plan->has_twin ? life_damage(job->simulation, error) : 0;
    TRY(damage >= 0);
    reset(self);
    take_counts(self, &first, job->plan->has_twin ? &damage : NULL, 1, FOREVER);
    return true;
}

/* Says which generations the job must count. A member that has settled under chance needs more counts only
 * for its twin. */
static Due next_measure(void *self, const Job *job)
{
    const Measures *measures = self;
    bool has_settled_under_chance = last_to_measure(measures, job->outcome.settled) != FOREVER;
    if (has_settled_under_chance && !measures->has_twin)
        return (Due){FOREVER, NEVER};
    int64_t all_from = has_settled_under_chance ? measures->limit - 1 : measures->tail_start;
    bool counts_all = measures->recent || life_generation(job->simulation) >= all_from;
    return counts_all ? (Due){FOREVER, 1} : (Due){all_from, measures->every};
}

static bool note_measures(void *self, Job *job, const Advance *advance, Error *error)
{
    (void)error;
    take_counts(self, advance->counts.rows, advance->damage, advance->counts.count,
                last_to_measure(self, job->outcome.settled));
    return true;
}

static bool save_measures(void *self, Job *job, LiveState *state, bool is_checkpoint, Error *error)
{
    (void)job, (void)error;
    const Measures *measures = self;
    if (is_checkpoint) {
        state->measures = measures->numbers;
        state->measure_count = measures->count;
    }
    return true;
}

void measures_replay(Measures *measures, const Settings *settings, const Plan *plan, const LifeCounts *rows,
                     int64_t count)
{
    measures->recent = plan->max_period;
    set_limit(measures, settings->run.generations);
    reset(measures);
    take_counts(measures, rows, NULL, count, FOREVER);
}

void measures_observe(Measures *measures, Job *job)
{
    static const ObserverCalls calls = {.restore = restore_measures,
                                        .begin = begin_measures,
                                        .next_due = next_measure,
                                        .note = note_measures,
                                        .save = save_measures};
    measures->recent = job->plan->max_period;
    measures->has_twin = job->plan->has_twin;
    set_limit(measures, job->settings->run.generations);
    job->added_bytes += measures->count * (int64_t)sizeof(int64_t);
    job_observe(job, &calls, measures);
}

/* The period with which a settled member's samples repeat. A ship's way round the torus may be longer than
 * the ring, but the counts mostly repeat much sooner. On the plane, settled.period is the period of the
 * population, and the changes may have a longer one. */
static int64_t period_of_counts(const Measures *measures, Settled settled)
{
    return settled.period <= measures->recent ? max64(settled.period, settled.count_period)
                                              : settled.count_period;
}

static bool must_stop(void *context)
{
    Job *job = context;
    return !job_poll(job, &job->poll_failure) || !stop_is_complete(job->outcome.stop);
}

static bool count_cycle(Sample *cycle, int64_t period, LifeSimulation *copy, Error *error)
{
    LifeCounts rows[1024];
    for (int64_t done = 0; done < period; done += COUNT_OF(rows)) {
        LifeSeries series = {rows, 0, COUNT_OF(rows), 1};
        TRY(life_advance(copy, min64(period - done, series.room), &series, error));
        for (int64_t i = 0; i < series.count; i++)
            cycle[rows[i].generation % period] = sample_of(&rows[i]);
    }
    return true;
}

/* If a ship brushes an oscillator, the counts repeat only after the ship's whole lap of the torus.
 * If the ring is too short for that period, a copy of the member is run for one more period. That takes
 * little time beside the finder's work. A member with chance has no ring, and so needs the copy for any
 * period above 1. */
bool measures_follow_cycle(Measures *measures, Job *job, Error *error)
{
    int64_t period = period_of_counts(measures, job->outcome.settled);
    if (period <= max64(1, measures->recent))
        return true;
    free(measures->long_cycle);
    measures->long_cycle = memory_allocate(period, sizeof(Sample), error);
    TRY(team_agree(job->team, measures->long_cycle != NULL, error));
    LifeSimulation *copy = life_copy(job->simulation, error);
    TRY(copy);
    life_set_poll(copy, must_stop, job);
    bool ok = count_cycle(measures->long_cycle, period, copy, error) || error->status == LIFE_INTERRUPTED;
    life_destroy(copy);
    if (job->poll_failure.status != STATUS_OK)
        *error = job->poll_failure;
    return ok && job->poll_failure.status == STATUS_OK;
}

/* The sample of a generation. It is `measured` if the member has measured that generation, and otherwise
 * comes from the member's cycle. */
static Sample sample_at(const Measures *measures, int64_t generation, Sample measured, const Outcome *outcome)
{
    int64_t period = period_of_counts(measures, outcome->settled), end = outcome->generation;
    if (generation > last_to_measure(measures, outcome->settled))
        return period > 1 ? measures->long_cycle[generation % period] : (Sample){outcome->population, 0};
    if (!period || generation <= end)
        return measured;
    return period > measures->recent ? measures->long_cycle[generation % period]
                                     : *ring_at(measures, end - wrap64(end - generation, period));
}

/* Fills in the sums. They cover the last tenth of a member that ran to its limit without a cycle, one period
 * of a member on a cycle, and the latest generations of a member that grows. */
static void take_sums(const Measures *measures, const Outcome *outcome, MemberResult *result,
                      int64_t *squares)
{
    int64_t end = outcome->generation;
    Sample sums = *sums_of(measures);
    memcpy(squares, extras_of(measures)->squares, sizeof extras_of(measures)->squares);
    if (outcome->stop.reason == STOP_GENERATIONS && outcome->settled.period <= 1) {
        int64_t measured = clamp64(last_to_measure(measures, outcome->settled), measures->tail_start, end);
        result->samples = tail_length(end);
        add_to_sums(&sums, squares, (Sample){saturating_multiply(outcome->population, end - measured), 0});
    } else {
        /* Of a member that grows, only the latest generations are known. */
        bool grows = outcome->stop.reason == STOP_GROWING;
        result->samples =
            grows ? min64(tail_length(end), measures->recent) : period_of_counts(measures, outcome->settled);
        sums = (Sample){0};
        squares[0] = squares[1] = min64(0, squares[0]);
        for (int64_t ahead = 1; ahead <= result->samples; ahead++)
            add_to_sums(&sums, squares,
                        grows ? *ring_at(measures, end + 1 - ahead)
                              : sample_at(measures, end + ahead, sums, outcome));
    }
    result->population_sum = sums.population;
    result->changes_sum = sums.changes;
}

void measures_take(const Measures *measures, const Outcome *outcome, MemberRows *rows)
{
    int64_t index = rows->count - 1;
    MemberResult *result = member_result(rows, index);
    take_sums(measures, outcome, result, member_values(rows, index, MEMBER_CHANGES_SQUARES));
    result->points = outcome->stop.reason == STOP_GROWING
                         ? schedule_count(measures->every, outcome->generation)
                         : measures->points;
    for (int64_t point = 0; point < result->points; point++) {
        int64_t generation = outcome->settled.period ? schedule_at(measures->every, point) : 0;
        Sample sample = sample_at(measures, generation, series_of(measures)[point], outcome);
        member_values(rows, index, MEMBER_POPULATION)[point] = sample.population;
        member_values(rows, index, MEMBER_CHANGES)[point] = sample.changes;
    }
    if (measures->has_twin) {
        memcpy(member_values(rows, index, MEMBER_DAMAGE), damage_of(measures),
               (size_t)measures->points * sizeof(int64_t));
        *member_values(rows, index, MEMBER_LAST_DAMAGE) = damage_of(measures)[measures->points];
    }
    if (measures->limit == FOREVER)
        return;
    Sample last = sample_at(measures, measures->limit, extras_of(measures)->last, outcome);
    *member_values(rows, index, MEMBER_LAST_POPULATION) = last.population;
    *member_values(rows, index, MEMBER_LAST_CHANGES) = last.changes;
}
