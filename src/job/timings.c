/* Each rank takes a sample of its running totals now and then, and an interval lies between two samples. When
 * there are too many samples, every other one is dropped, so a long job has between 32 and 64 intervals.
 *
 * The file is first written before the first state, or after a second. It is written again whenever the job
 * has grown an eighth older, and at the job's end. If the file cannot be written, the job warns and goes on,
 * because timings are not worth losing a run. */
#include "timings.h"

#include "base/clock.h"
#include "states.h"
#include "store/table/timings_file.h"

#include <math.h>
#include <stdlib.h>

enum { SUMMARY_BYTES = 1 << 16 };
static const double FIRST_INTERVAL_SECONDS = 0.01, LEAST_SECONDS_BETWEEN_WRITES = 1;

typedef struct {
    TimingsFile file;
    bool has_written, has_failed;
    double interval, next_write, write_seconds;
    int64_t count; /* of intervals; sample 0 is the job's start */
    TimeSample samples[MOST_INTERVALS + 1];
} Timings;

void timings_sum_up(Job *job)
{
    Outcome *outcome = &job->outcome;
    Seconds own = outcome->seconds;
    bool has_block = job->simulation->own.block != NULL;
    outcome->computing = team_spread(job->team, own.compute + own.finder, has_block);
    outcome->mean.compute = team_spread(job->team, own.compute, has_block).mean;
    outcome->mean.halo = team_spread(job->team, own.halo, has_block).mean;
    outcome->mean.statistics = team_spread(job->team, own.statistics, has_block).mean;
}

static double age_of(const Job *job)
{
    return clock_seconds() - job->start_time;
}

/* Ends an interval. If all places are used, it first merges the intervals in pairs, except for the first one,
 * which is the set-up. */
static void take_sample(Timings *timings, Job *job)
{
    if (timings->count == MOST_INTERVALS) {
        for (timings->count = 1; 2 * timings->count < MOST_INTERVALS; timings->count++)
            timings->samples[timings->count + 1] = timings->samples[2 * timings->count + 1];
        timings->interval = (age_of(job) - timings->samples[1].time) / (double)timings->count;
    }
    const LifeSimulation *simulation = job->simulation;
    Seconds s = job_seconds(job);
    int64_t origin = simulation->plan.is_plane && simulation->own.block ? PLANE_ORIGIN : 0;
    timings->samples[++timings->count] =
        (TimeSample){.generation = simulation->generation,
                     .halo_bytes = simulation->own.halo_bytes,
                     .block = region_moved(simulation->own.region, -origin, -origin),
                     .time = s.total,
                     .seconds = {[SECONDS_SETUP] = s.setup,
                                 [SECONDS_COMPUTE] = s.compute,
                                 [SECONDS_FINDER] = s.finder,
                                 [SECONDS_HALO] = s.halo,
                                 [SECONDS_STATISTICS] = s.statistics,
                                 [SECONDS_CHECKPOINT] = s.checkpoint,
                                 [SECONDS_BALANCE] = s.balance,
                                 [SECONDS_OTHER] = s.other}};
}

static void write_file(Timings *timings, const Job *job, bool is_last)
{
    double began = age_of(job);
    int64_t reserve =
        is_last || !team_is_root(job->team) ? SUMMARY_BYTES : states_bytes(job, NAME_CHECKPOINT);
    Error error;
    if (!timings->has_failed && !timings_file_replace(&timings->file, job->team, &job->provenance,
                                                      timings->samples, timings->count, reserve, &error)) {
        timings->has_failed = true;
        log_warning(job->log, "%s. The job goes on without timings", error.message);
    }
    timings->has_written = true;
    /* On a slow file system the file is written less often, so that it takes at most a hundredth of the
     * time. */
    timings->write_seconds = age_of(job) - began;
    timings->next_write =
        began + fmax(LEAST_SECONDS_BETWEEN_WRITES, fmax(began / 8, 100 * timings->write_seconds));
}

static bool end_setup(void *self, Job *job, Error *error)
{
    (void)error;
    Timings *timings = self;
    timings->samples[0].generation = job->outcome.first_generation;
    take_sample(timings, job);
    return true;
}

static bool poll_timings(void *self, Job *job, Vote *vote, Error *error)
{
    (void)error;
    const Timings *timings = self;
    vote->needs_attention = age_of(job) >= timings->samples[timings->count].time + timings->interval;
    vote->ending_seconds = 2 * timings->write_seconds;
    return true;
}

static bool end_interval(void *self, Job *job, Error *error)
{
    (void)error;
    Timings *timings = self;
    take_sample(timings, job);
    if (team_any(job->team, age_of(job) >= timings->next_write))
        write_file(timings, job, false);
    return true;
}

/* Writes the file before the job's first state. So any job that leaves a state for the next job is in the
 * file, even if it is killed. */
static bool write_before_first_state(void *self, Job *job, LiveState *state, bool is_checkpoint, Error *error)
{
    (void)state, (void)is_checkpoint, (void)error;
    Timings *timings = self;
    if (!timings->has_written && job_goes_on(job) &&
        life_generation(job->simulation) < job->settings->run.generations)
        write_file(timings, job, false);
    return true;
}

static bool write_ending(void *self, Job *job, Error *error)
{
    (void)error;
    take_sample(self, job);
    write_file(self, job, true);
    return true;
}

static void end_evolving(void *self, Job *job, Error *failure)
{
    if (!failure)
        take_sample(self, job);
}

bool timings_observe(Job *job, Directory *directory, bool continues, Error *error)
{
    static const ObserverCalls calls = {.begin = end_setup,
                                        .poll = poll_timings,
                                        .attend = end_interval,
                                        .save = write_before_first_state,
                                        .end = end_evolving,
                                        .finish = write_ending,
                                        .close = free};
    Timings *timings = team_allocate(job->team, 1, sizeof *timings, error);
    TRY(timings);
    timings->file = (TimingsFile){.path = path_join(job->settings->output.directory, TIMINGS_NAME),
                                  .directory = directory,
                                  .has_uncounted_jobs = continues};
    timings->interval = FIRST_INTERVAL_SECONDS;
    timings->next_write = age_of(job) + LEAST_SECONDS_BETWEEN_WRITES;
    job_observe(job, &calls, timings);
    return true;
}
