/* Counting slows the kernels, so at first a member counts its cells only in the generations of its series. In
 * the last tenth of its generations, the tail, it counts them in every generation. A member that looks for a
 * repeat counts all generations, as its finder does anyway. The end of such a member is not known ahead. So
 * it keeps the samples of its latest generations in a ring, which is long enough for one period.
 *
 * A checkpoint stores the measures as /measures, one array of numbers with these parts. A sample takes two
 * numbers, its population and its changes.
 *
 *     sums | series | ring | at_limit | squares | damage | latest_damage
 *
 * The last two parts are there only with a twin. Release 1.1.0 ended the array after the ring. */
#include "measures.h"

#include "base/bits.h"
#include "base/memory.h"
#include "config/values/number.h"

#include <stdlib.h>
#include <string.h>

/* With generations=forever, sample only up to 10^9. */
static const int64_t LAST_SAMPLED_GENERATION = 1000000000;

enum { NUMBERS_PER_SAMPLE = 2, NUMBERS_AFTER_RING = NUMBERS_PER_SAMPLE + 2, SQUARES_SHIFT = 62 };

static Sample *ring_at(const Measures *measures, int64_t generation)
{
    return &measures->ring[generation % measures->ring_size];
}

/* The length of /measures. */
static int64_t stored_count(const Measures *measures)
{
    return NUMBERS_PER_SAMPLE * (1 + measures->points + measures->ring_size) + NUMBERS_AFTER_RING +
           (measures->has_twin ? measures->points + 1 : 0);
}

/* Allocates the arrays for the present `points`, `ring_size` and `has_twin`. */
static bool allocate_arrays(Measures *measures, Error *error)
{
    TRY(measures->series = memory_allocate(measures->points, sizeof(Sample), error));
    TRY(measures->ring = memory_allocate(measures->ring_size, sizeof(Sample), error));
    TRY(measures->damage = memory_allocate(measures->points, sizeof(int64_t), error));
    TRY(measures->stored = memory_allocate(stored_count(measures), sizeof(int64_t), error));
    return true;
}

int64_t measures_points(int64_t every, int64_t generations)
{
    return schedule_count(every, generations == FOREVER ? LAST_SAMPLED_GENERATION : generations);
}

bool measures_create(Measures *measures, int64_t every, int64_t points, const RunSettings *run, Error *error)
{
    int64_t ring_size = run->stop_when_settled ? max_period_in_place(run->max_period) : 0;
    *measures = (Measures){.every = every, .points = points, .ring_size = ring_size, .has_twin = true};
    TRY(allocate_arrays(measures, error));
    measures->has_twin = false; /* There is room for a twin, but each member says whether it has one. */
    return true;
}

void measures_free(Measures *measures)
{
    free(measures->series);
    free(measures->ring);
    free(measures->damage);
    free(measures->stored);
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
}

static void reset(Measures *measures)
{
    measures->sums = (Sample){0};
    measures->squares[0] = measures->squares[1] = 0;
    memset(measures->series, 0, (size_t)measures->points * sizeof(Sample));
    memset(measures->ring, 0, (size_t)measures->ring_size * sizeof(Sample));
    measures->at_limit = (Sample){-1, -1};
    if (measures->has_twin)
        memset(measures->damage, 0, (size_t)measures->points * sizeof(int64_t));
    measures->latest_damage = 0;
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
    return settled.period && !measures->ring_size ? settled.generation : FOREVER;
}

/* Puts the latest rows in the ring. A member with a ring counts every generation, so the rows fill
 * consecutive places. */
static void fill_ring(Measures *measures, const LifeCounts *rows, int64_t count)
{
    int64_t size = measures->ring_size, first = max64(0, count - size);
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
                measures->damage[point] = damage[row - rows];
            measures->series[point++] = sample;
            due = schedule_at(measures->every, point);
        }
        if (row->generation > measures->tail_start && row->generation <= last)
            add_to_sums(&measures->sums, measures->squares, sample);
        if (damage)
            measures->latest_damage = damage[row - rows];
        if (row->generation == measures->limit)
            measures->at_limit = sample;
    }
    fill_ring(measures, rows, count);
}

/* Writes samples at `next`, and returns the place after them. */
static int64_t *pack_samples(int64_t *next, const Sample *samples, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        *next++ = samples[i].population;
        *next++ = samples[i].changes;
    }
    return next;
}

/* Reads samples from `next`, and returns the place after them. */
static const int64_t *unpack_samples(const int64_t *next, Sample *samples, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        samples[i].population = *next++;
        samples[i].changes = *next++;
    }
    return next;
}

/* Fills `stored` from the measures. */
static void pack(Measures *measures)
{
    int64_t *next = pack_samples(measures->stored, &measures->sums, 1);
    next = pack_samples(next, measures->series, measures->points);
    next = pack_samples(next, measures->ring, measures->ring_size);
    next = pack_samples(next, &measures->at_limit, 1);
    *next++ = measures->squares[0];
    *next++ = measures->squares[1];
    if (!measures->has_twin)
        return;
    for (int64_t point = 0; point < measures->points; point++)
        *next++ = measures->damage[point];
    *next = measures->latest_damage;
}

/* Fills the measures from `stored`. */
static void unpack(Measures *measures)
{
    const int64_t *next = unpack_samples(measures->stored, &measures->sums, 1);
    next = unpack_samples(next, measures->series, measures->points);
    next = unpack_samples(next, measures->ring, measures->ring_size);
    next = unpack_samples(next, &measures->at_limit, 1);
    measures->squares[0] = *next++;
    measures->squares[1] = *next++;
    if (!measures->has_twin)
        return;
    for (int64_t point = 0; point < measures->points; point++)
        measures->damage[point] = *next++;
    measures->latest_damage = *next;
}

/* Reads a checkpoint's /measures into `stored`. If that fails, it tries the shorter array of release 1.1.0,
 * and sets the numbers that this array lacks to -1. */
static Verdict read_stored(Measures *measures, const char *path, Error *error)
{
    int64_t count = stored_count(measures), old_count = count - NUMBERS_AFTER_RING;
    Verdict verdict = state_read_measures(path, measures->stored, count, error);
    if (verdict == FILE_GOOD || verdict == FILE_UNREADABLE)
        return verdict;
    for (int64_t i = old_count; i < count; i++)
        measures->stored[i] = -1;
    return state_read_measures(path, measures->stored, old_count, error);
}

/* Copies a checkpoint's measures, which may have been taken under another run.generations. It returns false
 * if the checkpoint is of no use under the new limit. That is so if the new sums should have begun before the
 * checkpoint, or if the finder had found a repeat, because the member might have ended differently under the
 * new limit. */
static bool adopt_saved(Measures *measures, const Measures *saved, const StateHeader *header)
{
    size_t points = (size_t)min64(saved->points, measures->points);
    reset(measures);
    memcpy(measures->series, saved->series, points * sizeof(Sample));
    memcpy(measures->ring, saved->ring, (size_t)measures->ring_size * sizeof(Sample));
    if (measures->has_twin)
        memcpy(measures->damage, saved->damage, points * sizeof(int64_t));
    if (saved->limit == measures->limit) {
        measures->sums = saved->sums;
        memcpy(measures->squares, saved->squares, sizeof measures->squares);
        measures->at_limit = saved->at_limit;
        measures->latest_damage = saved->latest_damage;
        return true;
    }
    if (saved->squares[0] < 0)
        measures->squares[0] = measures->squares[1] = -1;
    return header->generation <= measures->tail_start && !(measures->ring_size && header->settled.period);
}

/* On rank 0. Reads the measures from a checkpoint, and sets header->verdict to say whether the checkpoint can
 * be used. */
static bool read_measures(Measures *measures, const char *path, StateHeader *header, Error *error)
{
    Settings settings;
    Measures saved = {
        .every = measures->every, .ring_size = measures->ring_size, .has_twin = measures->has_twin};
    header->verdict = FILE_UNREADABLE;
    TRY(settings_from_text(&settings, header->provenance.config, path, error));
    set_limit(&saved, settings.run.generations);
    settings_free(&settings);
    if (allocate_arrays(&saved, error))
        header->verdict = read_stored(&saved, path, error);
    if (header->verdict == FILE_GOOD)
        unpack(&saved);
    if (header->verdict == FILE_GOOD && !adopt_saved(measures, &saved, header)) {
        error_set(error, STATUS_FAILED, "%s is too late for the new run.generations", path);
        header->verdict = FILE_CORRUPT;
    }
    measures_free(&saved);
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
    bool counts_all = measures->ring_size || life_generation(job->simulation) >= all_from;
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
    Measures *measures = self;
    if (is_checkpoint) {
        pack(measures);
        state->measures = measures->stored;
        state->measure_count = stored_count(measures);
    }
    return true;
}

void measures_replay(Measures *measures, const Settings *settings, const Plan *plan, const LifeCounts *rows,
                     int64_t count)
{
    measures->ring_size = plan->max_period;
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
    measures->ring_size = job->plan->max_period;
    measures->has_twin = job->plan->has_twin;
    set_limit(measures, job->settings->run.generations);
    job->added_bytes += stored_count(measures) * (int64_t)sizeof(int64_t);
    job_observe(job, &calls, measures);
}

/* The period with which a settled member's samples repeat. A ship's way round the torus may be longer than
 * the ring, but the counts mostly repeat much sooner. On the plane, settled.period is the period of the
 * population, and the changes may have a longer one. */
static int64_t period_of_counts(const Measures *measures, Settled settled)
{
    return settled.period <= measures->ring_size ? max64(settled.period, settled.count_period)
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
    if (period <= max64(1, measures->ring_size))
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
    return period > measures->ring_size ? measures->long_cycle[generation % period]
                                        : *ring_at(measures, end - wrap64(end - generation, period));
}

/* Fills in the sums. They cover the last tenth of a member that ran to its limit without a cycle, one period
 * of a member on a cycle, and the latest generations of a member that grows. */
static void take_sums(const Measures *measures, const Outcome *outcome, MemberResult *result,
                      int64_t *squares)
{
    int64_t end = outcome->generation;
    Sample sums = measures->sums;
    memcpy(squares, measures->squares, sizeof measures->squares);
    if (outcome->stop.reason == STOP_GENERATIONS && outcome->settled.period <= 1) {
        int64_t measured = clamp64(last_to_measure(measures, outcome->settled), measures->tail_start, end);
        result->samples = tail_length(end);
        add_to_sums(&sums, squares, (Sample){saturating_multiply(outcome->population, end - measured), 0});
    } else {
        /* Of a member that grows, only the latest generations are known. */
        bool grows = outcome->stop.reason == STOP_GROWING;
        result->samples = grows ? min64(tail_length(end), measures->ring_size)
                                : period_of_counts(measures, outcome->settled);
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
        Sample sample = sample_at(measures, generation, measures->series[point], outcome);
        member_values(rows, index, MEMBER_POPULATION)[point] = sample.population;
        member_values(rows, index, MEMBER_CHANGES)[point] = sample.changes;
    }
    if (measures->has_twin) {
        memcpy(member_values(rows, index, MEMBER_DAMAGE), measures->damage,
               (size_t)measures->points * sizeof(int64_t));
        *member_values(rows, index, MEMBER_LAST_DAMAGE) = measures->latest_damage;
    }
    if (measures->limit == FOREVER)
        return;
    Sample last = sample_at(measures, measures->limit, measures->at_limit, outcome);
    *member_values(rows, index, MEMBER_LAST_POPULATION) = last.population;
    *member_values(rows, index, MEMBER_LAST_CHANGES) = last.changes;
}
