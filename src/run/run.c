/* Takes a run's output directory, watches it during the job, and writes the summary at the end. */
#include "run.h"

#include "base/clock.h"
#include "job/recorder.h"
#include "job/summary.h"
#include "job/timings.h"

#include <stdlib.h>

static const double SECONDS_BETWEEN_CLAIM_CHECKS = 1;

static bool has_directory(const Job *job)
{
    return *job->settings->output.directory;
}

static bool poll_directory(void *self, Job *job, Vote *vote, Error *error)
{
    Run *run = self;
    /* Until the job has a simulation, it could not record a stop. So the stop file is left for later. */
    if (!team_is_root(job->team) || !has_directory(job) || !job->simulation)
        return true;
    bool has_stop_file;
    TRY(directory_poll_stop(&run->directory, &has_stop_file, error));
    vote->stop.reason = has_stop_file ? STOP_FILE : STOP_NOT_YET;
    /* A directory that did not exist is claimed only after the set-up. */
    if (!run->directory.claim || clock_seconds() - run->last_claim_check < SECONDS_BETWEEN_CLAIM_CHECKS)
        return true;
    run->last_claim_check = clock_seconds();
    return directory_confirm(&run->directory, error);
}

static bool write_summary(void *self, Job *job, Error *error)
{
    Run *run = self;
    if (!has_directory(job))
        return true;
    job_take_outcome(job);
    timings_sum_up(job);
    return team_root_does(job->team, summary_write(&run->directory, &job->outcome, job->plan, error), error);
}

static void close_run(void *self)
{
    Run *run = self;
    directory_close(&run->directory);
    state_header_free(&run->origin.header);
    free(run);
}

Run *run_observe(Job *job, bool overwrite, Error *error)
{
    static const ObserverCalls calls = {.poll = poll_directory, .finish = write_summary, .close = close_run};
    Run *run = team_allocate(job->team, 1, sizeof *run, error);
    if (!run)
        return NULL;
    run->origin = (Origin){.job = job, .directory = &run->directory, .overwrite = overwrite};
    job_observe(job, &calls, run);
    return run;
}

StatisticsPlan run_statistics_plan(const Origin *origin)
{
    const Job *job = origin->job;
    const Settings *settings = job->settings;
    return (StatisticsPlan){
        .directory = settings->output.directory,
        .owner = origin->directory,
        .log = job->log,
        .provenance = &job->provenance,
        .map = map_shape(settings->universe.rows, settings->universe.columns, settings->output.map_size),
        .every =
            {[TRACK_SERIES] = settings->output.statistics_every, [TRACK_MAP] = settings->output.map_every},
        .first_generation = origin_generation(origin),
        .last_generation = max64(settings->run.generations, origin_generation(origin)),
        .may_end_early = settings->run.stop_when_settled != STOP_WHEN_NEVER,
        .checkpoint_bytes = team_is_root(job->team) ? states_bytes(job, NAME_CHECKPOINT) : 0,
    };
}

static bool draft_statistics(const Job *job, Statistics *statistics, bool *lacks_room, Error *error)
{
    TRY(!settings_write_checkpoints(job->settings) ||
        states_check_room(job, NAME_CHECKPOINT, lacks_room, error));
    return statistics_draft(statistics, lacks_room, error);
}

/* Drafting the new statistics is the last step that reads files and can fail. So the old run's files are
 * removed only after that step, unless the draft needs their room. */
static bool replace_files(Run *run, Statistics *statistics, Error *error)
{
    const Job *job = run->origin.job;
    bool lacks_room = false;
    if (!draft_statistics(job, statistics, &lacks_room, error)) {
        TRY(lacks_room);
        TRY(team_root_does(job->team, directory_clear(&run->directory, error), error));
        TRY(draft_statistics(job, statistics, &lacks_room, error));
    }
    TRY(team_root_does(job->team, directory_begin(&run->directory, job->provenance.config, error), error));
    return statistics_publish(statistics, error);
}

/* On rank 0, for a job that was stopped before generation 0 was made. The directory gets used.ini and a
 * summary, but no cells. */
static bool record_stopped_setup(Run *run, Error *error)
{
    Job *job = run->origin.job;
    Outcome *outcome = &job->outcome;
    outcome->population = -1;
    outcome->seconds.setup = outcome->seconds.total = clock_seconds() - job->start_time;
    TRY(directory_take(&run->directory, error));
    TRY(directory_begin(&run->directory, job->provenance.config, error));
    return summary_write(&run->directory, outcome, job->plan, error);
}

static bool start_from_nothing(Run *run, Error *error)
{
    Job *job = run->origin.job;
    if (job_start(job, error))
        return true;
    Error failure;
    if (error->status == LIFE_INTERRUPTED && has_directory(job) &&
        !team_root_does(job->team, record_stopped_setup(run, &failure), &failure))
        *error = failure;
    return false;
}

bool run_begin(Run *run, Error *error)
{
    Origin *origin = &run->origin;
    Job *job = origin->job;
    TRY(job->simulation || start_from_nothing(run, error));
    if (!has_directory(job))
        return true;
    if (origin->decided.is_own_checkpoint)
        job->last_checkpoint = origin->header.generation;
    TRY(states_measure(job, error));
    TRY(origin_spare_checkpoints(origin, error));
    TRY(team_root_does(job->team, directory_take(&run->directory, error), error));
    StatisticsPlan plan = run_statistics_plan(origin);
    Statistics *statistics = statistics_open(job->simulation->team, &plan, origin->decided.statistics, error);
    bool continues = origin->decided.statistics == STATISTICS_CONTINUED;
    if (!statistics || !replace_files(run, statistics, error) ||
        !timings_observe(job, &run->directory, continues, error)) {
        statistics_close(statistics);
        return false;
    }
    TRY(recorder_observe(job, statistics, &plan, error));
    run->last_claim_check = clock_seconds();
    run->states = states_observe(job, &run->directory, origin->decided.has_first_snapshot, error);
    return run->states != NULL;
}

static bool try_newest_state(Origin *origin, Error *error)
{
    Job *job = origin->job;
    TRY(origin_find(origin, error));
    TRY(team_root_does(job->team, origin_check_is_own(origin, error), error));
    TRY(origin_decide(origin, error));
    return !origin->has_state || job_resume(job, origin->path.text, &origin->header, error);
}

bool job_start_in_directory(Job *job, Error *error)
{
    Run *run = run_observe(job, true, error);
    TRY(run);
    TRY(team_root_does(job->team, directory_check_is_no_link(job->settings->output.directory, error), error));
    TRY(team_root_does(job->team, origin_open_directory(&run->origin, job->settings, true, error), error));
    while (!try_newest_state(&run->origin, error))
        TRY(origin_pass_over(&run->origin, error));
    return run_begin(run, error);
}
