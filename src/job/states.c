#include "states.h"

#include "base/clock.h"
#include "base/memory.h"
#include "lineage.h"
#include "settle/search.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct States {
    Directory *directory;    /* or NULL, and then */
    const char *only_path;   /* each checkpoint replaces the last under this name */
    bool has_first_snapshot; /* the directory has one of the job's first generation already */
    double last_checkpoint_time, slowest_write;
    Error shortage; /* of room on disk, which ends the job at its next poll */
};

/* Until a write has been timed, assume a slow disk. */
static const double SLOW_BYTES_PER_SECOND = 100e6, RANKS_PER_WRITER = 32, MOST_WRITERS = 10;

int64_t snapshot_cell_bytes(const Job *job)
{
    const Universe *universe = &job->settings->universe;
    return job->plan->stencil.planes * universe->rows * divide_up(universe->columns, 8);
}

int64_t states_bytes(const Job *job, NameKind kind)
{
    if (kind == NAME_SNAPSHOT)
        return snapshot_cell_bytes(job) + provenance_bytes(&job->provenance);
    if (!settings_write_checkpoints(job->settings))
        return 0;
    /* A search keeps the populations of a few periods. */
    int64_t search_bytes = 4 * job->plan->max_period * (int64_t)sizeof(int64_t);
    return plan_checkpoint_bytes(job->plan) + search_bytes + job->added_bytes +
           provenance_bytes(&job->provenance);
}

/* The next that is due by its generation and not by the clock, or FOREVER. */
static int64_t next_checkpoint(const Job *job)
{
    int64_t every = job->settings->output.checkpoint_every.generations;
    int64_t generation = life_generation(job->simulation);
    return min64(max64(job->settings->run.generations, generation), schedule_next(every, generation));
}

static bool try_room(const Job *job, NameKind kind, bool *lacks_room, Error *error)
{
    const char *directory = job->settings->output.directory;
    int64_t bytes = states_bytes(job, kind);
    int64_t after = kind == NAME_SNAPSHOT ? states_bytes(job, NAME_CHECKPOINT) : 0;
    if (directory_has_room(directory, bytes, after))
        return true;
    int cause = errno;
    *lacks_room = errno_means_full(cause);
    int64_t generation = kind == NAME_SNAPSHOT ? life_generation(job->simulation) : next_checkpoint(job);
    Path path = generation == FOREVER ? path_join(directory, "checkpoint-*.h5")
                                      : state_path(directory, kind, generation);
    return fail(error, "cannot write %s: %s. It needs %s%s", path.text, strerror(cause),
                bytes_text(bytes).text, after ? ", besides the room for a checkpoint" : "");
}

bool states_check_room(const Job *job, NameKind kind, bool *lacks_room, Error *error)
{
    *lacks_room = false;
    if (team_root_does(job->team, try_room(job, kind, lacks_room, error), error))
        return true;
    team_broadcast(job->team, lacks_room, sizeof *lacks_room);
    return false;
}

/* Whatever kept the trial from working, the job tries to save itself before it fails. */
static bool has_room_for(Job *job, NameKind kind, Error *error)
{
    bool is_full, ok = states_check_room(job, kind, &is_full, error);
    job->lacks_room |= !ok;
    return ok;
}

static LiveState live_state(const Job *job, NameKind kind)
{
    LifeSimulation *simulation = job->simulation;
    LiveState state = {.team = job->team,
                       .provenance = &job->provenance,
                       .cut = &job->plan->cut,
                       .block = simulation_cells(simulation),
                       .generation = life_generation(simulation),
                       .settled = job->outcome.settled};
    if (simulation->search && search_is_unfinished(simulation->search)) {
        state.settled = (Settled){0};
        if (kind == NAME_CHECKPOINT)
            state.search = search_record(simulation->search);
    }
    return state;
}

/* On rank 0. */
static bool publish(States *states, const Job *job, NameKind kind, bool *has_pruned, Error *error)
{
    int64_t generation = life_generation(job->simulation), keep = job->settings->output.checkpoint_keep;
    if (!states->directory) {
        bool ok = partial_publish(states->only_path, error);
        if (!ok)
            partial_discard(states->only_path);
        return ok;
    }
    TRY(directory_publish(states->directory, kind, generation, error));
    return kind != NAME_CHECKPOINT || keep == FOREVER ||
           directory_prune(states->directory, generation, keep, has_pruned, error);
}

static bool write_state(States *states, Job *job, NameKind kind, bool *has_pruned, Error *error)
{
    Team *team = job->team;
    TRY(team_agree(team, job_describe(job, error), error));
    TRY(!states->directory || team_root_does(team, directory_confirm(states->directory, error), error));
    TRY(kind == NAME_CHECKPOINT || has_room_for(job, NAME_SNAPSHOT, error));
    LiveState state = live_state(job, kind);
    TRY(job_prepare_state(job, &state, kind == NAME_CHECKPOINT, error));
    double began = clock_seconds();
    Path path = states->directory ? state_path(job->settings->output.directory, kind, state.generation)
                                  : path_with_suffix(states->only_path, "");
    CellSum sum;
    TRY(state_write_partial(path.text, &state, &sum, error));
    TRY(team_root_does(team, publish(states, job, kind, has_pruned, error), error));
    states->slowest_write = fmax(states->slowest_write, clock_seconds() - began);
    job_note_sum(job, sum);
    return true;
}

bool states_save(States *states, Job *job, NameKind kind, Error *error)
{
    Seconds *seconds = &job->outcome.seconds;
    /* The rows that the recorder writes on this occasion count as statistics. */
    double began = clock_seconds() - seconds->statistics;
    bool has_pruned = false;
    TRY(write_state(states, job, kind, &has_pruned, error));
    seconds->checkpoint += clock_seconds() - seconds->statistics - began;
    /* A write takes long enough for a reason to stop to come up. */
    job->polls_next = true;
    if (kind != NAME_CHECKPOINT)
        return true;
    job->last_checkpoint = life_generation(job->simulation);
    job->has_unsaved_work = false;
    states->last_checkpoint_time = clock_seconds();
    log_note(job->log, "Checkpoint at generation %" PRId64 ", population %" PRId64 ".", job->last_checkpoint,
             job->outcome.population);
    /* Without room for another checkpoint, nothing that the job computes from here on could be saved. */
    Error shortage;
    if (states->directory && job_goes_on(job) && !team_any(job->team, has_pruned) &&
        !has_room_for(job, NAME_CHECKPOINT, &shortage))
        states->shortage = shortage;
    return true;
}

static bool save_unless_saved(void *self, Job *job, Error *error)
{
    States *states = self;
    states->last_checkpoint_time = clock_seconds();
    return job_is_saved(job) || states_save(states, job, NAME_CHECKPOINT, error);
}

static bool snapshot_is_due(const States *states, const Job *job)
{
    return states->directory &&
           falls_due(life_generation(job->simulation), job->settings->output.snapshot_every);
}

static bool begin_states(void *self, Job *job, Error *error)
{
    States *states = self;
    states->last_checkpoint_time = clock_seconds();
    return states->has_first_snapshot || !snapshot_is_due(states, job) ||
           states_save(states, job, NAME_SNAPSHOT, error);
}

static Due next_state(void *self, const Job *job)
{
    const OutputSettings *output = &job->settings->output;
    int64_t generation = life_generation(job->simulation);
    int64_t snapshot =
        ((States *)self)->directory ? schedule_next(output->snapshot_every, generation) : FOREVER;
    return (Due){min64(snapshot, schedule_next(output->checkpoint_every.generations, generation)), NEVER};
}

/* The snapshot goes before the checkpoint, so that no restart passes over one. */
static bool save_due_states(void *self, Job *job, const Advance *advance, Error *error)
{
    if (!advance->has_moved)
        return true;
    TRY(!snapshot_is_due(self, job) || states_save(self, job, NAME_SNAPSHOT, error));
    return !falls_due(life_generation(job->simulation), job->settings->output.checkpoint_every.generations) ||
           states_save(self, job, NAME_CHECKPOINT, error);
}

static double last_checkpoint_seconds(const States *states, const Job *job)
{
    double jobs = (double)(1 + job->other_jobs), ranks = (double)job->plan->ranks;
    double writers = fmin(MOST_WRITERS, ceil(jobs * ranks / RANKS_PER_WRITER));
    double guess = jobs * (double)plan_checkpoint_bytes(job->plan) / (writers * SLOW_BYTES_PER_SECOND) +
                   0.01 * sqrt(ranks);
    if (!settings_write_checkpoints(job->settings))
        guess /= 10; /* only the checksum is taken */
    guess = fmin(guess, job->settings->run.walltime / 2);
    /* A write of this job alone says little about one that all jobs make at once. */
    return states->slowest_write > 0 ? fmax(2 * states->slowest_write, job->other_jobs ? guess : 0) : guess;
}

static bool poll_states(void *self, Job *job, Vote *vote, Error *error)
{
    const States *states = self;
    double interval = job->settings->output.checkpoint_every.seconds;
    vote->needs_attention = interval != NEVER && clock_seconds() - states->last_checkpoint_time >= interval;
    vote->ending_seconds = last_checkpoint_seconds(states, job);
    if (states->shortage.status != STATUS_OK)
        *error = states->shortage;
    return states->shortage.status == STATUS_OK;
}

/* If the job has only run out of room, the room for a checkpoint is still there. */
static void save_if_out_of_room(void *self, Job *job, Error *failure)
{
    if (!failure || !job->lacks_room || !settings_write_checkpoints(job->settings))
        return;
    Error other;
    if (save_unless_saved(self, job, &other))
        error_set(failure, STATUS_FAILED,
                  "%s. The run is saved at generation %" PRId64 "; make room, and continue with --restart",
                  failure->message, life_generation(job->simulation));
    else
        error_set(failure, STATUS_FAILED, "%s. Saving the run failed too: %s", failure->message,
                  other.message);
}

static bool save_last_checkpoint(void *self, Job *job, Error *error)
{
    bool must_go_on = job->has_unsaved_work && !stop_is_complete(job->outcome.stop);
    bool is_wanted = ((States *)self)->directory || must_go_on;
    return !is_wanted || !settings_write_checkpoints(job->settings) || save_unless_saved(self, job, error);
}

static const ObserverCalls STATES_CALLS = {.begin = begin_states,
                                           .next_due = next_state,
                                           .note = save_due_states,
                                           .poll = poll_states,
                                           .attend = save_unless_saved,
                                           .end = save_if_out_of_room,
                                           .finish = save_last_checkpoint,
                                           .close = free};

States *states_observe(Job *job, Directory *directory, bool has_first_snapshot, Error *error)
{
    States *states = memory_allocate(1, sizeof *states, error);
    if (!team_agree(job->team, states != NULL, error)) {
        free(states);
        return NULL;
    }
    states->directory = directory;
    states->has_first_snapshot = has_first_snapshot;
    job_observe(job, &STATES_CALLS, states);
    return states;
}

static bool check_is_own(const Job *job, const char *path, const StateHeader *header, Error *error)
{
    Lineage lineage;
    TRY(lineage_of(&header->provenance, job, &lineage, error));
    return lineage == LINEAGE_SAME_RUN || refuse(error, "%s belongs to another run. Move it away", path);
}

bool job_start_with_checkpoint(Job *job, const char *path, bool may_resume, Error *error)
{
    Team *team = job->team;
    States *states = states_observe(job, NULL, false, error);
    TRY(states);
    states->only_path = path;
    FileStatus status = {0};
    TRY(!may_resume || team_root_does(team, file_status(path, &status, error), error));
    if (!may_resume || !team_any(team, status.exists))
        return job_start(job, error);
    StateHeader header;
    bool ok = state_share_header(team, path, &header, error) &&
              team_root_does(team, check_is_own(job, path, &header, error), error) &&
              job_resume(job, path, &header, error);
    state_header_free(&header);
    if (ok || (header.verdict != FILE_DAMAGED && header.verdict != FILE_FOREIGN))
        return ok;
    log_warning(job->log, "%s. The member starts again", error->message);
    return job_start(job, error);
}
