/* This file has four parts: estimates of the room that states need, the pending state, the beginning of a new
 * state, and the observer that decides when states are due. */
#include "states.h"

#include "base/clock.h"
#include "base/host.h"
#include "base/memory.h"
#include "engine/bounds.h"
#include "lineage.h"
#include "settle/finder.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A state that is being written in the background. One file may be both a snapshot and a checkpoint. */
typedef struct {
    StateWriter *writer; /* or NULL if there is none */
    bool is_snapshot, is_checkpoint;
    FileDraft snapshot, checkpoint;
    int64_t generation, population;
    Settled settled;
    double seconds; /* that the main thread has spent on it */
} Pending;

struct States {
    /* A job without a directory has NULL here. Each of its checkpoints replaces the last one at `only_path`,
     * as long as `claim` holds. */
    Directory *directory;
    const char *only_path;
    const ClaimMark *claim;
    bool has_first_snapshot; /* the directory has a snapshot of the job's first generation */
    Pending pending;
    Pages copy;      /* a copy of this rank's cells, from which the writer thread writes */
    bool keeps_copy; /* keep that memory for the next state, since fresh memory costs more than the copying */
    int64_t next_measure;        /* the generation from which a sparse state may have outgrown its estimate */
    int64_t measured_tile_bytes; /* of this rank's block, at the last measure */
    double last_checkpoint_time, slowest_write;
    int64_t timed_bytes; /* the estimated size of a checkpoint when a write was last timed */
    Error shortage;      /* a lack of room on disk, which ends the job at its next poll */
};

/* Until a write has been timed, the disk is assumed to be slow. It is taken to write 100 MB/s for every 32
 * ranks, and at most ten times that in all. */
static const double SLOW_BYTES_PER_SECOND = 100e6, RANKS_PER_WRITER = 32, MOST_WRITERS = 10;

/* A sparse state is taken to need twice its measured size and a little more. It is measured again once the
 * run is a quarter longer. In that time, a pattern that grows in all directions grows by just over half. A
 * late explosion grows faster, so the state is also measured when a rank's tiles have grown by half. */
enum { SPARE_BITPLANE_BYTES = 1 << 20, SPARE_GENERATIONS = 64 };

static int64_t whole_bitplane_bytes(const Job *job)
{
    return job->plan->cut.universe.rows * divide_up(job->plan->cut.universe.columns, 8);
}

/* The estimated size of one bitplane on disk. */
static int64_t bitplane_bytes(const Job *job)
{
    const Plan *plan = job->plan;
    if (plan->stencil.births_alone || plan->stencil.chance.noise > 0) /* empty space may fill up at once */
        return whole_bitplane_bytes(job);
    bool may_be_sparse = plan->is_sparse || (plan->starts_mostly_empty && job->settings->start.density == 0);
    if (!job->bitplane_bytes && !may_be_sparse)
        return whole_bitplane_bytes(job);
    return min64(whole_bitplane_bytes(job), 2 * job->bitplane_bytes + SPARE_BITPLANE_BYTES);
}

bool states_are_sparse(const Job *job)
{
    return bitplane_bytes(job) < whole_bitplane_bytes(job);
}

int64_t states_cell_bytes(const Job *job, NameKind kind)
{
    int64_t layers =
        kind == NAME_CHECKPOINT && job->plan->max_period ? 1 + MOST_FINDER_COPIES : 1 + job->plan->has_twin;
    return saturating_multiply(layers * job->plan->stencil.bitplanes, bitplane_bytes(job));
}

int64_t states_bytes(const Job *job, NameKind kind)
{
    if (kind == NAME_SNAPSHOT)
        return states_cell_bytes(job, kind) + provenance_bytes(&job->provenance);
    if (!settings_write_checkpoints(job->settings))
        return 0;
    /* The finder stores the populations of a few periods. */
    int64_t finder_bytes = 4 * job->plan->max_period * (int64_t)sizeof(int64_t);
    return states_cell_bytes(job, kind) + finder_bytes + job->added_bytes +
           provenance_bytes(&job->provenance);
}

/* The generation of the next checkpoint that does not depend on the clock, or FOREVER. */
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

/* As states_check_room. After any failure, and not only on a full disk, the job tries to save a checkpoint
 * before it ends. */
static bool has_room_for(Job *job, NameKind kind, Error *error)
{
    bool is_full, ok = states_check_room(job, kind, &is_full, error);
    job->lacks_room |= !ok;
    return ok;
}

/* Describes the present generation for the writer. The result of an unfinished finder is left out, and a
 * checkpoint gets the finder's own data. */
static LiveState live_state(const Job *job, NameKind kind)
{
    LifeSimulation *simulation = job->simulation;
    LiveState state = {.team = job->team,
                       .provenance = &job->provenance,
                       .cut = &simulation->plan.cut,
                       .block = simulation_cells(simulation),
                       .twin = simulation_twin_cells(simulation),
                       .generation = life_generation(simulation),
                       .settled = job->outcome.settled};
    state.box = subdomain_saved_region(&simulation->own);
    if (simulation->finder && finder_is_unfinished(simulation->finder)) {
        state.settled = (Settled){0};
        if (kind == NAME_CHECKPOINT)
            state.finder = finder_record(simulation->finder);
    }
    return state;
}

bool states_measure(Job *job, Error *error)
{
    if (!settings_write_checkpoints(job->settings) && job->settings->output.snapshot_every == NEVER)
        return true;
    LiveState state = live_state(job, NAME_SNAPSHOT);
    return state_measure(&state, &job->bitplane_bytes, error);
}

/* ---- The pending state ---- */

static Path path_of(const States *states, const Job *job, NameKind kind)
{
    return states->directory ? state_path(job->settings->output.directory, kind, states->pending.generation)
                             : path_with_suffix(states->only_path, "");
}

/* On rank 0. Publishes the pending state, and removes old checkpoints. The snapshot is published before the
 * checkpoint, so that a restart from that checkpoint cannot miss the snapshot. */
static bool publish(States *states, const Job *job, bool *has_pruned, Error *error)
{
    const Pending *pending = &states->pending;
    int64_t keep = job->settings->output.checkpoint_keep;
    if (!states->directory)
        return claim_mark_confirm(states->claim, error) && draft_publish(&pending->checkpoint, error);
    TRY(!pending->is_snapshot || directory_publish(states->directory, &pending->snapshot, error));
    if (!pending->is_checkpoint)
        return true;
    TRY(directory_publish(states->directory, &pending->checkpoint, error));
    return keep == FOREVER ||
           directory_prune(states->directory, pending->generation, keep, has_pruned, error);
}

/* Notes a published checkpoint, and checks that there is room for the next. Without that room, nothing that
 * the job computes from here on could be saved. The check is left out if an old checkpoint was just removed,
 * which frees that room. That does not hold for sparse states, where the old file may have been smaller, or
 * with snapshots, where a hard link may keep the old file on disk. */
static void note_checkpoint(States *states, Job *job, bool has_pruned)
{
    job->last_checkpoint = states->pending.generation;
    states->last_checkpoint_time = clock_seconds();
    log_note(job->log, "Checkpoint at generation %" PRId64 ", population %" PRId64 ".", job->last_checkpoint,
             states->pending.population);
    bool has_made_room =
        has_pruned && !states_are_sparse(job) && job->settings->output.snapshot_every == NEVER;
    Error shortage;
    if (states->directory && job_goes_on(job) && !team_any(job->team, has_made_room) &&
        !has_room_for(job, NAME_CHECKPOINT, &shortage))
        states->shortage = shortage;
}

static void discard_pending(States *states, Job *job)
{
    Pending *pending = &states->pending;
    if (pending->is_snapshot && pending->is_checkpoint && team_is_root(job->team))
        draft_discard(&pending->checkpoint);
    state_writer_free(pending->writer, true);
    job->has_unsaved_work |= pending->is_checkpoint;
    pending->writer = NULL;
}

/* Collective. Takes the pending state through as many steps as are ready, or with `waits` through all of
 * them. It publishes the state once it is whole, and discards it after a failure. It does not use the
 * simulation, so a poll may call it. */
static bool continue_pending(States *states, Job *job, bool waits, Error *error)
{
    Pending *pending = &states->pending;
    if (!pending->writer)
        return true;
    double began = clock_seconds();
    bool is_whole, has_pruned = false, ok = state_write_continue(pending->writer, waits, &is_whole, error);
    double whole_since = clock_seconds();
    ok = ok && (!is_whole || team_root_does(job->team, publish(states, job, &has_pruned, error), error));
    if (!ok) {
        discard_pending(states, job);
    } else if (is_whole) {
        double seconds =
            pending->seconds + state_writer_busy_seconds(pending->writer) + clock_seconds() - whole_since;
        states->slowest_write = fmax(states->slowest_write, seconds);
        states->timed_bytes = states_cell_bytes(job, NAME_CHECKPOINT);
        state_writer_free(pending->writer, false);
        pending->writer = NULL;
        if (!states->keeps_copy)
            pages_free(&states->copy);
        if (pending->is_checkpoint)
            note_checkpoint(states, job, has_pruned);
    }
    job->outcome.seconds.checkpoint += clock_seconds() - began;
    /* A signal may have come or the wall time run out during a wait, so the job polls next. */
    job->polls_next |= waits;
    return ok;
}

bool states_await(Job *job, Error *error)
{
    return !job->states || continue_pending(job->states, job, true, error);
}

/* ---- Beginning a state ---- */

/* The memory that this rank may use for a copy of its cells, which is half of what is left of its share. A
 * copy of up to 4 MiB is always allowed. */
static int64_t spare_memory(const Job *job)
{
    enum { SMALL_COPY_BYTES = 4 << 20 };
    if (job->other_jobs || states_cell_bytes(job, NAME_CHECKPOINT) <= SMALL_COPY_BYTES)
        return SMALL_COPY_BYTES;
    double sharing = 1;
    team_sum_on_node(job->team, &sharing, 1);
    /* The plan counts on memory that may not have been touched yet. The system still reports that memory as
     * free. */
    int64_t untouched = max64(0, plan_bytes_per_rank(&job->simulation->plan) - process_resident_bytes());
    int64_t left = min64(host_memory_limit().bytes / (int64_t)sharing, process_memory_limit().bytes);
    return max64((left - untouched) / 2, SMALL_COPY_BYTES);
}

/* Allocates the copy of this rank's cells, as far as memory allows. Ranks trade rows before they write, so a
 * rank may need an eighth more than its own block. Pages that are never touched cost nothing. */
static void enlarge_copy(States *states, const Job *job)
{
    Extent block = decomposition_largest(&job->simulation->plan.cut);
    int64_t bytes = states_cell_bytes(job, NAME_CHECKPOINT), own = block.rows * divide_up(block.columns, 8);
    bytes = min64(bytes, saturating_multiply(bytes / bitplane_bytes(job), own + own / 8));
    int64_t spare = spare_memory(job);
    /* A copy above a quarter of the spare memory is freed after the write, as a growing block may need it. */
    states->keeps_copy = bytes <= spare / 4;
    bytes = min64(bytes, spare);
    if (bytes <= states->copy.bytes)
        return;
    pages_free(&states->copy);
    /* If this fails, there is no copy, and the cells are written before the job goes on. */
    (void)pages_allocate(&states->copy, divide_up(bytes, 8), PAGES_FULLY_USED, &(Error){0});
}

/* If a checkpoint would hold exactly what the pending snapshot holds, this makes it a hard link to that
 * snapshot, and returns true. */
static bool link_to_snapshot(States *states, Job *job, const LiveState *state)
{
    Pending *pending = &states->pending;
    bool is_same = pending->writer && !pending->is_checkpoint && pending->generation == state->generation &&
                   pending->settled.generation == state->settled.generation &&
                   pending->settled.period == state->settled.period && !state->finder.numbers &&
                   !state->measures;
    if (!is_same)
        return false;
    pending->checkpoint = draft_begin(path_of(states, job, NAME_CHECKPOINT).text);
    pending->is_checkpoint =
        team_any(job->team, team_is_root(job->team) && draft_link(&pending->snapshot, &pending->checkpoint));
    return pending->is_checkpoint;
}

/* Makes the present generation the pending state, after any earlier pending state has been published. */
static bool take_state(States *states, Job *job, NameKind kind, bool is_last, Error *error)
{
    Team *team = job->team;
    TRY(team_agree(team, job_describe(job, error), error));
    TRY(!states->directory || team_root_does(team, directory_confirm(states->directory, error), error));
    LiveState state = live_state(job, kind);
    if (kind == NAME_SNAPSHOT || states->pending.generation != state.generation)
        TRY(states_await(job, error));
    TRY(states_measure(job, error));
    TRY(kind == NAME_CHECKPOINT || has_room_for(job, NAME_SNAPSHOT, error));
    TRY(job_prepare_state(job, &state, kind == NAME_CHECKPOINT, error));
    if (link_to_snapshot(states, job, &state))
        return true;
    TRY(states_await(job, error));
    double began = clock_seconds();
    if (!is_last)
        enlarge_copy(states, job);
    Pending *pending = &states->pending;
    *pending = (Pending){.is_snapshot = kind == NAME_SNAPSHOT,
                         .is_checkpoint = kind == NAME_CHECKPOINT,
                         .generation = state.generation,
                         .settled = state.settled};
    FileDraft *draft = pending->is_snapshot ? &pending->snapshot : &pending->checkpoint;
    *draft = draft_begin_together(team, path_of(states, job, kind).text);
    CellSum sum;
    TRY(pending->writer = state_write_begin(draft, &state, states->copy, &sum, error));
    pending->population = (int64_t)sum.population;
    pending->seconds = clock_seconds() - began;
    job_note_sum(job, sum);
    return true;
}

/* Begins a state, and adds the time that this takes to the outcome. With `is_last` the job will wait for the
 * state, so no memory is taken for a copy. */
static bool begin_state(States *states, Job *job, NameKind kind, bool is_last, Error *error)
{
    Seconds *seconds = &job->outcome.seconds;
    /* The rows that the recorder writes on this occasion count as statistics. */
    double began = clock_seconds() - seconds->statistics - seconds->checkpoint;
    is_last |= !states->directory || life_generation(job->simulation) >= job->settings->run.generations;
    TRY(take_state(states, job, kind, is_last, error));
    job->polls_next = true;
    job->has_unsaved_work &= kind != NAME_CHECKPOINT;
    /* The job computes during the write only if the disk has room for a further checkpoint. */
    bool must_wait = kind == NAME_CHECKPOINT &&
                     (is_last || !states_check_room(job, NAME_CHECKPOINT, &(bool){0}, &(Error){0}));
    seconds->checkpoint = clock_seconds() - seconds->statistics - began;
    return !must_wait || states_await(job, error);
}

bool states_save(States *states, Job *job, NameKind kind, Error *error)
{
    TRY(begin_state(states, job, kind, true, error));
    return states_await(job, error);
}

static bool save_unless_saved(States *states, Job *job, Error *error)
{
    TRY(!states->pending.is_checkpoint || states_await(job, error));
    return job_is_saved(job) || states_save(states, job, NAME_CHECKPOINT, error);
}

/* ---- The observer ---- */

static bool checkpoint_is_pending(const States *states)
{
    return states->pending.writer && states->pending.is_checkpoint;
}

/* Whether a sparse state's size is due to be measured again. It never is while the finder has taken the block
 * back to an earlier generation. */
static bool needs_measure(const States *states, const Job *job)
{
    const Subdomain *own = &job->simulation->own;
    return states_are_sparse(job) && settings_write_checkpoints(job->settings) &&
           own->generation == life_generation(job->simulation) &&
           (own->generation >= states->next_measure ||
            block_tile_bytes(own->block) > states->measured_tile_bytes / 2 * 3 + SPARE_BITPLANE_BYTES / 4);
}

/* Measures a sparse state again, and checks that the disk still has room for a checkpoint. */
static bool follow_growth(States *states, Job *job, Error *error)
{
    int64_t generation = life_generation(job->simulation);
    states->next_measure = generation + generation / 4 + SPARE_GENERATIONS;
    TRY(states_measure(job, error));
    states->measured_tile_bytes = block_tile_bytes(job->simulation->own.block);
    return !states->directory || checkpoint_is_pending(states) || has_room_for(job, NAME_CHECKPOINT, error);
}

static bool is_due_by_clock(const States *states, const Job *job)
{
    double interval = job->settings->output.checkpoint_every.seconds;
    return interval != NEVER && !checkpoint_is_pending(states) &&
           clock_seconds() - states->last_checkpoint_time >= interval;
}

static bool attend_to_states(void *self, Job *job, Error *error)
{
    States *states = self;
    TRY(!job_goes_on(job) || !team_any(job->team, needs_measure(states, job)) ||
        follow_growth(states, job, error));
    if (!team_any(job->team, is_due_by_clock(states, job)))
        return true;
    states->last_checkpoint_time = clock_seconds();
    return job_is_saved(job) || checkpoint_is_pending(states) ||
           begin_state(states, job, NAME_CHECKPOINT, !job_goes_on(job), error);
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
           begin_state(states, job, NAME_SNAPSHOT, false, error);
}

static Due next_state(void *self, const Job *job)
{
    const OutputSettings *output = &job->settings->output;
    int64_t generation = life_generation(job->simulation);
    int64_t snapshot =
        ((States *)self)->directory ? schedule_next(output->snapshot_every, generation) : FOREVER;
    return (Due){min64(snapshot, schedule_next(output->checkpoint_every.generations, generation)), NEVER};
}

static bool save_due_states(void *self, Job *job, const Advance *advance, Error *error)
{
    if (!advance->has_moved)
        return true;
    TRY(!snapshot_is_due(self, job) || begin_state(self, job, NAME_SNAPSHOT, false, error));
    return !falls_due(life_generation(job->simulation), job->settings->output.checkpoint_every.generations) ||
           begin_state(self, job, NAME_CHECKPOINT, false, error);
}

/* Estimates how long the checkpoint at the job's end will take. That is twice the slowest write so far, plus
 * the time for any growth since. Before the first write, it is a guess for a slow disk. */
static double last_checkpoint_seconds(const States *states, const Job *job)
{
    double jobs = (double)(1 + job->other_jobs), ranks = (double)job->plan->ranks;
    double speed = fmin(MOST_WRITERS, ceil(jobs * ranks / RANKS_PER_WRITER)) * SLOW_BYTES_PER_SECOND / jobs;
    int64_t bytes = states_cell_bytes(job, NAME_CHECKPOINT);
    double guess = (double)bytes / speed + 0.01 * sqrt(ranks);
    if (!settings_write_checkpoints(job->settings))
        guess /= 10; /* only the checksum is taken */
    guess = fmin(guess, job->settings->run.walltime / 2);
    double timed = 2 * states->slowest_write + (double)max64(bytes - states->timed_bytes, 0) / speed;
    /* A write that this job made alone says little about the time when all of a study's members write at
     * once. */
    return states->slowest_write > 0 ? fmax(timed, job->other_jobs ? guess : 0) : guess;
}

/* The watchdog monitors only the main thread. If the writer thread has been stuck for a quarter of
 * run.stall_limit, the main thread waits for it, so that the watchdog notices the stall. */
static bool must_wait_for_disk(const States *states, const Job *job)
{
    double limit = job->settings->run.stall_limit;
    return states->pending.writer && limit != NEVER &&
           team_any(job->team, state_writer_idle_seconds(states->pending.writer) > limit / 4);
}

static bool poll_states(void *self, Job *job, Vote *vote, Error *error)
{
    States *states = self;
    TRY(continue_pending(states, job, must_wait_for_disk(states, job), error));
    vote->needs_attention = is_due_by_clock(states, job) || needs_measure(states, job);
    vote->ending_seconds = (states->pending.writer ? 2 : 1) * last_checkpoint_seconds(states, job);
    return error_check(&states->shortage, error);
}

/* After a failure, this still publishes the pending state, which was taken before the failure. If the job has
 * only run out of room, the room that was kept for a checkpoint is still free, so the present generation is
 * saved too. */
static void save_after_failure(void *self, Job *job, Error *failure)
{
    Error other;
    if (failure)
        (void)states_await(job, &other); /* the first failure is the one to report */
    if (!failure || !job->lacks_room || !settings_write_checkpoints(job->settings))
        return;
    if (save_unless_saved(self, job, &other))
        error_set(failure, STATUS_FAILED,
                  "%s. The run is saved at generation %" PRId64 "; make room, and continue with --restart",
                  failure->message, life_generation(job->simulation));
    else
        error_set(failure, STATUS_FAILED, "%s. Saving the run failed too: %s", failure->message,
                  other.message);
}

/* A job with a directory always ends with a checkpoint, if it writes any. A study's member needs one only if
 * it is unfinished. */
static bool save_last_checkpoint(void *self, Job *job, Error *error)
{
    bool is_unfinished = job->has_unsaved_work && !stop_is_complete(job->outcome.stop);
    bool is_wanted = ((States *)self)->directory || is_unfinished;
    TRY(!is_wanted || !settings_write_checkpoints(job->settings) || save_unless_saved(self, job, error));
    return states_await(job, error);
}

static void close_states(void *self)
{
    States *states = self;
    if (states->pending.writer)
        state_writer_free(states->pending.writer, true);
    pages_free(&states->copy);
    free(states);
}

static const ObserverCalls STATES_CALLS = {.begin = begin_states,
                                           .next_due = next_state,
                                           .note = save_due_states,
                                           .poll = poll_states,
                                           .attend = attend_to_states,
                                           .end = save_after_failure,
                                           .finish = save_last_checkpoint,
                                           .close = close_states};

States *states_observe(Job *job, Directory *directory, bool has_first_snapshot, Error *error)
{
    States *states = team_allocate(job->team, 1, sizeof *states, error);
    if (!states)
        return NULL;
    states->directory = directory;
    states->has_first_snapshot = has_first_snapshot;
    job_observe(job, &STATES_CALLS, states);
    job->states = states;
    return states;
}

static bool check_is_own(const Job *job, const char *path, const StateHeader *header, Error *error)
{
    Lineage lineage;
    TRY(lineage_of(&header->provenance, job, &lineage, error));
    return lineage == LINEAGE_SAME_RUN || refuse(error, "%s belongs to another run. Move it away", path);
}

bool job_start_with_checkpoint(Job *job, const char *path, const ClaimMark *claim, bool may_resume,
                               Error *error)
{
    Team *team = job->team;
    States *states = states_observe(job, NULL, false, error);
    TRY(states);
    states->only_path = path;
    states->claim = claim;
    FileStatus status = {0};
    TRY(!may_resume || team_root_does(team, file_status(path, &status, error), error));
    if (!may_resume || !team_any(team, status.exists))
        return job_start(job, error);
    StateHeader header;
    bool ok = state_share_header(team, path, &header, error) &&
              team_root_does(team, check_is_own(job, path, &header, error), error) &&
              job_resume(job, path, &header, error);
    state_header_free(&header);
    if (ok || (header.verdict != FILE_CORRUPT && header.verdict != FILE_FOREIGN))
        return ok;
    log_warning(job->log, "%s. The member starts again", error->message);
    return job_start(job, error);
}
