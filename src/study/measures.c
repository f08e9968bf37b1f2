/* Counting slows the kernels, so a member counts only the generations of its series until its last tenth
 * begins. One that looks for a repeat counts them all, as its search does anyway. Where it will end is then
 * not known ahead, so it keeps the latest generations in a ring, which holds one period of its counts.
 *
 *     numbers:  the sums | the series | the ring | the sample at run.generations | run.generations */
#include "measures.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

/* With generations=forever, sample only up to 10^9. */
static const int64_t LAST_SAMPLED_GENERATION = 1000000000;

/* Checkpoints of release 1.1.0 end after the ring. */
enum { NUMBERS_PER_SAMPLE = 2, NUMBERS_AFTER_RING = NUMBERS_PER_SAMPLE + 1 };

static Sample *sums_of(const Measures *measures)
{
    return (Sample *)measures->numbers;
}

static Sample *series_of(const Measures *measures)
{
    return sums_of(measures) + 1;
}

static Sample *recent_at(const Measures *measures, int64_t generation)
{
    return series_of(measures) + measures->points + generation % measures->recent;
}

static Sample *last_of(const Measures *measures)
{
    return series_of(measures) + measures->points + measures->recent;
}

static int64_t number_count(int64_t points, int64_t recent)
{
    return NUMBERS_PER_SAMPLE * (1 + points + recent) + NUMBERS_AFTER_RING;
}

int64_t measures_points(int64_t every, int64_t generations)
{
    return schedule_count(every, generations == FOREVER ? LAST_SAMPLED_GENERATION : generations);
}

bool measures_create(Measures *measures, int64_t every, int64_t points, const RunSettings *run, Error *error)
{
    *measures = (Measures){.every = every,
                           .recent = run->stop_when_settled ? max_period_in_place(run->max_period) : 0};
    return (measures->numbers =
                memory_allocate(number_count(points, measures->recent), sizeof(int64_t), error));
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

static int64_t tail_length(int64_t generations)
{
    return max64(1, generations / 10);
}

static void reset(Measures *measures)
{
    memset(measures->numbers, 0, (size_t)measures->count * sizeof(int64_t));
    *last_of(measures) = (Sample){-1, -1};
    measures->numbers[measures->count - 1] = measures->limit;
}

static void add(Sample *sums, Sample sample)
{
    sums->population = saturating_add(sums->population, sample.population);
    sums->changes = saturating_add(sums->changes, sample.changes);
}

static void take_counts(Measures *measures, const LifeCounts *rows, int64_t count)
{
    int64_t point = count ? schedule_count(measures->every, rows->generation - 1) : 0;
    int64_t due = schedule_at(measures->every, point);
    for (const LifeCounts *row = rows; row < rows + count; row++) {
        Sample sample = sample_of(row);
        if (row->generation == due && point < measures->points) {
            series_of(measures)[point++] = sample;
            due = schedule_at(measures->every, point);
        }
        if (row->generation > measures->tail_start)
            add(sums_of(measures), sample);
        if (row->generation == measures->limit)
            *last_of(measures) = sample;
        if (measures->recent)
            *recent_at(measures, row->generation) = sample;
    }
}

/* On rank 0. Measures for another run.generations have summed the wrong generations. */
static bool read_measures(Measures *measures, const char *path, Verdict *verdict, Error *error)
{
    *verdict = state_read_measures(path, measures->numbers, measures->count, error);
    if (*verdict == FILE_GOOD && measures->numbers[measures->count - 1] == measures->limit)
        return true;
    if (*verdict != FILE_UNREADABLE) {
        reset(measures);
        *verdict = state_read_measures(path, measures->numbers, measures->count - NUMBERS_AFTER_RING, error);
    }
    return *verdict == FILE_GOOD;
}

/* A checkpoint without its measures is of no use to a member, and so counts as damaged. */
static bool restore_measures(void *self, Job *job, const char *path, StateHeader *header, Error *error)
{
    bool ok = team_root_does(job->team, read_measures(self, path, &header->verdict, error), error);
    team_broadcast(job->team, &header->verdict, sizeof header->verdict);
    return ok;
}

static bool begin_measures(void *self, Job *job, Error *error)
{
    if (life_generation(job->simulation) > 0)
        return true;
    LifeCounts first = {.population = life_population(job->simulation, error)};
    TRY(first.population >= 0);
    reset(self);
    take_counts(self, &first, 1);
    return true;
}

static Due next_measure(void *self, const Job *job)
{
    const Measures *measures = self;
    bool counts_all = measures->recent || life_generation(job->simulation) >= measures->tail_start;
    return counts_all ? (Due){FOREVER, 1} : (Due){measures->tail_start, measures->every};
}

static bool note_measures(void *self, Job *job, const Advance *advance, Error *error)
{
    (void)job, (void)error;
    take_counts(self, advance->counts.rows, advance->counts.count);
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

void measures_observe(Measures *measures, Job *job)
{
    static const ObserverCalls calls = {.restore = restore_measures,
                                        .begin = begin_measures,
                                        .next_due = next_measure,
                                        .note = note_measures,
                                        .save = save_measures};
    int64_t limit = measures->limit = job->settings->run.generations;
    measures->points = measures_points(measures->every, limit);
    measures->tail_start = limit == FOREVER ? FOREVER : limit - tail_length(limit);
    measures->count = number_count(measures->points, measures->recent);
    job->added_bytes += measures->count * (int64_t)sizeof(int64_t);
    job_observe(job, &calls, measures);
}

/* A ship's way round the torus may be longer than the ring, but its counts mostly repeat much sooner. */
static int64_t period_of_counts(const Measures *measures, Settled settled)
{
    return settled.period <= measures->recent ? settled.period : settled.count_period;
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

/* The counts take a ship's whole way round to repeat if it brushes an oscillator on the way. A copy of the
 * member then goes round once more, which is short beside the search that found the cycle. */
bool measures_follow_cycle(Measures *measures, Job *job, Error *error)
{
    int64_t period = period_of_counts(measures, job->outcome.settled);
    if (period <= measures->recent)
        return true;
    free(measures->long_cycle);
    measures->long_cycle = memory_allocate(period, sizeof(Sample), error);
    TRY(team_agree(job->team, measures->long_cycle != NULL, error));
    /* life_copy needs a text of the settings, which a job keeps elsewhere. This copy is never saved. */
    TRY(team_agree(job->team, (job->simulation->config = memory_copy_text("", error)) != NULL, error));
    LifeSimulation *copy = life_copy(job->simulation, error);
    TRY(copy);
    life_set_poll(copy, must_stop, job);
    bool ok = count_cycle(measures->long_cycle, period, copy, error) || error->status == LIFE_INTERRUPTED;
    life_destroy(copy);
    if (job->poll_failure.status != STATUS_OK)
        *error = job->poll_failure;
    return ok && job->poll_failure.status == STATUS_OK;
}

/* A generation beyond the member's end is taken from its cycle. */
static Sample sample_at(const Measures *measures, int64_t generation, Sample measured, int64_t end,
                        int64_t period)
{
    if (!period || generation <= end)
        return measured;
    return period > measures->recent ? measures->long_cycle[generation % period]
                                     : *recent_at(measures, end - wrap64(end - generation, period));
}

void measures_take(const Measures *measures, const Outcome *outcome, MemberRows *rows)
{
    int64_t period = period_of_counts(measures, outcome->settled), end = outcome->generation,
            index = rows->count - 1;
    Sample sums = period ? (Sample){0} : *sums_of(measures);
    for (int64_t ahead = 1; ahead <= period; ahead++)
        add(&sums, sample_at(measures, end + ahead, sums, end, period));
    MemberResult *result = member_result(rows, index);
    result->samples = period ? period : tail_length(end);
    result->population_sum = sums.population;
    result->changes_sum = sums.changes;
    result->points = measures->points;
    for (int64_t point = 0; point < measures->points; point++) {
        int64_t generation = period ? schedule_at(measures->every, point) : 0;
        Sample sample = sample_at(measures, generation, series_of(measures)[point], end, period);
        member_values(rows, index, MEMBER_POPULATION)[point] = sample.population;
        member_values(rows, index, MEMBER_CHANGES)[point] = sample.changes;
    }
    if (measures->limit == FOREVER)
        return;
    Sample last = sample_at(measures, measures->limit, *last_of(measures), end, period);
    *member_values(rows, index, MEMBER_LAST_POPULATION) = last.population;
    *member_values(rows, index, MEMBER_LAST_CHANGES) = last.changes;
}
