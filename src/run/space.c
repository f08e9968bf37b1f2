/* Estimates a run's need for disk space, and compares it with the free space. */
#include "space.h"

#include "run.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The side of the smallest chunks in which a sparse state is stored. */
enum { CHUNK_SIDE = 128 };

/* The most that the run has on disk at a time, counted from generation 0. INT64_MAX means that there is no
 * bound. */
typedef struct {
    int64_t checkpoints, snapshots, statistics_bytes, bytes;
} Need;

/* About how many chunks of a box hold a live cell, if `population` cells lie in the box at random. */
static double occupied_chunks(Extent box, double population)
{
    double chunks = (double)divide_up(box.rows, CHUNK_SIDE) * (double)divide_up(box.columns, CHUNK_SIDE);
    return chunks > 0 ? chunks * -expm1(-population / chunks) : 0;
}

/* About how many bytes the cells of a sparse state take in the job's first generation. */
static int64_t first_sparse_bytes(const Origin *origin)
{
    const Job *job = origin->job;
    const Plan *plan = job->plan;
    FileStatus state;
    if (origin->has_state && file_status(origin->path.text, &state, &(Error){0}) && state.disk_bytes)
        return state.disk_bytes;
    const StartSettings *start = &job->settings->start;
    /* A tree's size depends on its distinct squares. The size of the pattern's file is a better guide to that
     * than the population. */
    bool starts_as_tree =
        plan->leaps && !origin->has_state && job->pattern->population > MOST_CELLS_WITHOUT_TREE;
    if (starts_as_tree && file_status(start->pattern, &state, &(Error){0}) && state.disk_bytes)
        return state.disk_bytes;
    Extent box = {plan->box.rows, plan->box.columns};
    double in_soup = start->density * (double)box.rows * (double)box.columns;
    double chunks = occupied_chunks(box, in_soup + (double)start->flip_count) +
                    occupied_chunks(job->pattern->size, (double)job->pattern->population);
    int64_t chunk_bytes = CHUNK_SIDE * CHUNK_SIDE / 8;
    return saturating_multiply((int64_t)ceil(chunks),
                               chunk_bytes * plan->stencil.bitplanes * (1 + plan->has_twin));
}

/* The room that so many states take. The growth of a sparse state cannot be foreseen, so it is taken to keep
 * its first size. */
static int64_t bytes_of_states(const Origin *origin, int64_t checkpoints, int64_t snapshots)
{
    const Job *job = origin->job;
    if (states_are_sparse(job))
        return saturating_multiply(saturating_add(checkpoints, snapshots), first_sparse_bytes(origin));
    return saturating_add(saturating_multiply(checkpoints, states_cell_bytes(job, NAME_CHECKPOINT)),
                          saturating_multiply(snapshots, states_cell_bytes(job, NAME_SNAPSHOT)));
}

static Need need_of(const Origin *origin)
{
    const Job *job = origin->job;
    const OutputSettings *output = &job->settings->output;
    StatisticsPlan statistics = run_statistics_plan(origin);
    int64_t last = statistics.last_generation;
    /* While a checkpoint is written, there is one more than output.checkpoint_keep. */
    Need need = {settings_write_checkpoints(job->settings) ? saturating_add(output->checkpoint_keep, 1) : 0,
                 schedule_count(output->snapshot_every, last), statistics_bytes(&statistics), 0};
    if (output->checkpoint_every.generations != NEVER)
        need.checkpoints =
            min64(need.checkpoints, max64(1, divide_up(last, output->checkpoint_every.generations)));
    need.bytes = last == FOREVER ? INT64_MAX
                                 : saturating_add(bytes_of_states(origin, need.checkpoints, need.snapshots),
                                                  saturating_multiply(2, need.statistics_bytes));
    return need;
}

/* Roughly how much of the need lies before the job's first generation. Earlier jobs have written that part
 * already, or a branch never has it. */
static int64_t bytes_behind(const Origin *origin)
{
    const Job *job = origin->job;
    StatisticsPlan statistics = run_statistics_plan(origin);
    int64_t first = statistics.first_generation, every = job->settings->output.snapshot_every;
    statistics.last_generation = first;
    int64_t copies = origin->decided.statistics == STATISTICS_CONTINUED ? 1 : 2;
    int64_t checkpoints = 0;
    for (const Entry *entry = origin->directory->entries; entry != directory_entries_end(origin->directory);
         entry++)
        checkpoints += entry->name.kind == NAME_CHECKPOINT && !entry->is_obsolete;
    return saturating_add(
        bytes_of_states(origin, checkpoints, schedule_count(every, first) - schedule_count(every, 0)),
        saturating_multiply(copies, statistics_bytes(&statistics)));
}

static void report_sparse_need(const Origin *origin, Need need)
{
    const Log *log = origin->job->log;
    log_note(log, "disk      what the live cells take for each state, which is about %s at the start",
             bytes_text(first_sparse_bytes(origin)).text);
    if (need.bytes < INT64_MAX)
        log_note(log, "          and %s of statistics, twice while they are copied",
                 bytes_text(need.statistics_bytes).text);
}

static void report_need(const Origin *origin, Need need, int64_t free_bytes)
{
    const Job *job = origin->job;
    ShortText state = bytes_text(states_cell_bytes(job, NAME_CHECKPOINT));
    if (states_are_sparse(job))
        report_sparse_need(origin, need);
    else if (need.bytes == INT64_MAX)
        log_note(job->log, "disk      %s for each state; the total grows as long as the run lasts",
                 state.text);
    else
        log_note(job->log,
                 "disk      up to %s: %" PRId64
                 " states of %s at a time, and %s of statistics, twice while they are copied",
                 bytes_text(need.bytes).text, need.checkpoints + need.snapshots, state.text,
                 bytes_text(need.statistics_bytes).text);
    if (free_bytes < INT64_MAX)
        log_note(job->log, "free      %s", bytes_text(free_bytes).text);
}

/* Notes in the log if the statistics will be far larger than a state. The default intervals suit a large
 * universe, and give that result in a long run of a small one. */
static void note_large_statistics(const Origin *origin)
{
    const Job *job = origin->job;
    static const int64_t LARGE_BYTES = 100 << 20, TIMES_A_STATE = 100, SAMPLE_GENERATIONS = 1000000;
    StatisticsPlan plan = run_statistics_plan(origin);
    bool is_endless = plan.last_generation == FOREVER;
    if (is_endless)
        plan.last_generation = SAMPLE_GENERATIONS;
    int64_t bytes = statistics_bytes(&plan), maps = statistics_track_bytes(&plan, TRACK_MAP);
    int64_t state_bytes = bytes_of_states(origin, 0, 1);
    if (bytes < LARGE_BYTES || bytes / TIMES_A_STATE < state_bytes)
        return;
    bool is_logarithmic = maps > bytes / 2 && plan.every[TRACK_MAP] < 0;
    const char *span =
        is_logarithmic ? " for the first million generations" : " for each million generations";
    log_note(
        job->log,
        "Note: statistics.h5 will take %s%s, of which %s are maps, where a state takes %s. For less, %s.",
        bytes_text(bytes).text, is_endless ? span : "", bytes_text(maps).text, bytes_text(state_bytes).text,
        is_logarithmic     ? "ask output.map_every for fewer per decade, or lower output.map_size"
        : maps > bytes / 2 ? "raise output.map_every or lower output.map_size"
                           : "raise output.statistics_every");
}

bool space_check(const Origin *origin, bool is_check, Error *error)
{
    const Job *job = origin->job;
    const char *directory = job->settings->output.directory;
    int64_t free_bytes, obsolete_bytes;
    TRY(directory_room(origin->directory, &free_bytes, &obsolete_bytes, error));
    /* Files that will be removed count as free, so that --overwrite works on a disk that the old run has
     * filled. */
    free_bytes = saturating_add(free_bytes, obsolete_bytes);
    Need need = need_of(origin);
    if (is_check)
        report_need(origin, need, free_bytes);
    note_large_statistics(origin);
    if (origin->decided.is_finished)
        return true;
    StatisticsPlan first = run_statistics_plan(origin);
    first.last_generation = 0;
    int64_t least = first.checkpoint_bytes + statistics_bytes(&first) + provenance_bytes(&job->provenance);
    if (free_bytes < least) {
        error_set(error, STATUS_FAILED,
                  "%s has %s free, and the job needs %s for %sits first statistics: %s. Make room, or choose "
                  "another output.directory",
                  directory, bytes_text(free_bytes).text, bytes_text(least).text,
                  first.checkpoint_bytes ? "one checkpoint and " : "", strerror(ENOSPC));
        if (is_check)
            log_warning(job->log, "%s", error->message);
        return is_check;
    }
    int64_t more = need.bytes - bytes_behind(origin);
    if (need.bytes < INT64_MAX && more > free_bytes && !first.may_end_early)
        log_warning(job->log,
                    "the run may need %s more on disk, and %s has %s free. It will stop when room runs out",
                    bytes_text(more).text, directory, bytes_text(free_bytes).text);
    return true;
}
