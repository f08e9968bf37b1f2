/* Keeps statistics.h5 safe against a kill at any moment.
 *
 * A dataset that grows does not survive SIGKILL. So the file has a fixed capacity, its metadata never
 * changes, and a row's generation is written last, which is what makes the row valid:
 *
 *     generation   0  100  200   -1   -1
 *     check        c    c    c   -1   -1
 *     population   #    #    #    #   -1      <- a map whose tiles are being written
 *
 * To grow, to trim or to resume, the ranks copy the valid rows to a partial file, which replaces the old one.
 */
#include "statistics_file.h"

#include "base/memory.h"
#include "base/text.h"
#include "store/directory/directory.h"

#include <assert.h>
#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* A job that needs no more than the first of these gets all its room at once, and never copies. Any other
 * starts with the rest. */
enum {
    SMALL_JOB_BYTES = 64 << 20,
    FIRST_SERIES_ROWS = 65536,
    FIRST_MAP_COUNTS = 1 << 20,
    MOST_FIRST_MAPS = 4096
};

enum { SERIES_AT_ONCE = 16384 };

struct Statistics {
    Team *team;
    StatisticsPlan plan;
    Path path;
    Path aside; /* on rank 0: the name that the old file gets when it is replaced, or empty */
    StatisticsFile file, draft;
    int64_t most_rows[TRACK_COUNT]; /* by the end of this job */
    bool has_synced_rows;           /* which a lost node must not cost */
    bool is_stuck; /* a write to the file has failed on some rank, so closing it could hang */
    Error failure; /* of a write on this rank */
    int64_t values[SERIES_AT_ONCE];
};

static StatisticsLayout empty_layout(const StatisticsPlan *plan)
{
    return (StatisticsLayout){.map = plan->map,
                              .has_dying = plan->provenance->universe.rule.dying_states > 0};
}

int64_t statistics_track_bytes(const StatisticsPlan *plan, Track track)
{
    StatisticsLayout layout = empty_layout(plan);
    return saturating_multiply(schedule_count(plan->every[track], plan->last_generation),
                               track_row_bytes(&layout, track));
}

int64_t statistics_bytes(const StatisticsPlan *plan)
{
    return saturating_add(saturating_add(16384, statistics_track_bytes(plan, TRACK_SERIES)),
                          statistics_track_bytes(plan, TRACK_MAP));
}

static bool find_rows(Statistics *statistics, StatisticsStart start, Error *error)
{
    const StatisticsPlan *plan = &statistics->plan;
    const char *path = statistics->path.text;
    Team *team = statistics->team;
    StatisticsLayout *layout = &statistics->file.layout;
    bool goes_aside = start == STATISTICS_FOREIGN;
    if (start == STATISTICS_CONTINUED && !statistics_salvage(team, path, plan, layout, &goes_aside, error))
        return false;
    for (Track track = 0; track < TRACK_COUNT; track++) {
        TrackSize *size = &layout->tracks[track];
        size->capacity = size->rows;
        size->every = plan->every[track];
        size->recorded_from = plan->first_generation + (size->rows > 0);
        int64_t to_come = schedule_count(size->every, plan->last_generation) -
                          schedule_count(size->every, size->recorded_from - 1);
        statistics->most_rows[track] = saturating_add(size->rows, to_come);
        statistics->has_synced_rows |= size->rows > 0;
    }
    return team_agree(
        team, !team_is_root(team) || !goes_aside || statistics_name_aside(path, &statistics->aside, error),
        error);
}

Statistics *statistics_open(Team *team, const StatisticsPlan *plan, StatisticsStart start, Error *error)
{
    Statistics *statistics = memory_allocate(1, sizeof *statistics, error);
    if (!team_agree(team, statistics != NULL, error)) {
        free(statistics);
        return NULL;
    }
    statistics->team = team;
    statistics->plan = *plan;
    statistics->path = path_join(plan->directory, STATISTICS_NAME);
    statistics->file = statistics->draft = statistics_file_closed(empty_layout(plan));
    HdfGuard guard;
    hdf_enter(&guard);
    if (hdf_leave(&guard, find_rows(statistics, start, error)))
        return statistics;
    free(statistics);
    return NULL;
}

/* With room for as many rows again as it has. Each step of `thrift` at least halves what is added. */
static StatisticsLayout larger_layout(const Statistics *statistics, int thrift)
{
    StatisticsLayout layout = statistics->file.layout, whole = layout;
    for (Track track = 0; track < TRACK_COUNT; track++)
        whole.tracks[track].capacity = statistics->most_rows[track];
    if (thrift == 0 && !statistics->plan.may_end_early && layout_bytes(&whole) <= SMALL_JOB_BYTES)
        return whole;
    const int64_t first_room[TRACK_COUNT] = {
        FIRST_SERIES_ROWS,
        clamp64(FIRST_MAP_COUNTS / (layout.map.rows * layout.map.columns), 1, MOST_FIRST_MAPS)};
    for (Track track = 0; track < TRACK_COUNT; track++) {
        TrackSize *size = &layout.tracks[track];
        int64_t more = max64(1, max64(size->rows >> thrift, first_room[track] >> 2 * thrift));
        size->capacity = min64(size->rows + more, statistics->most_rows[track]);
    }
    return layout;
}

/* On rank 0: the largest layout that leaves a checkpoint its room. */
static bool choose_layout(const Statistics *statistics, StatisticsLayout *layout, Error *error)
{
    enum { MOST_THRIFT = 4 };
    const StatisticsPlan *plan = &statistics->plan;
    int64_t bytes = 0;
    for (int thrift = 0; thrift <= MOST_THRIFT; thrift += 2) {
        *layout = larger_layout(statistics, thrift);
        bytes = saturating_add(layout_bytes(layout), provenance_bytes(plan->provenance));
        if (directory_has_room(plan->directory, bytes, plan->checkpoint_bytes))
            return true;
        if (!errno_means_full(errno))
            break;
    }
    hdf_note_fault(errno);
    hdf_report(error, "cannot write", statistics->path.text);
    error_set(error, STATUS_FAILED, "%s. It needs %s%s", error->message, bytes_text(bytes).text,
              plan->checkpoint_bytes ? ", besides the room for a checkpoint" : "");
    return false;
}

static bool all_wrote(Statistics *statistics, bool ok, Error *error)
{
    return team_agree_or_abort(statistics->team, ok || hdf_fail(error, "cannot write", statistics->path.text),
                               error);
}

/* After a failed write, a shared file is left open, since closing it can hang. */
static void discard_draft(Statistics *statistics, bool write_failed)
{
    StatisticsFile *draft = &statistics->draft;
    if (!write_failed || !draft->file.is_shared)
        statistics_file_close(draft);
    *draft = statistics_file_closed(draft->layout);
    if (team_is_root(statistics->team))
        partial_discard(statistics->path.text);
}

/* Takes rank 0's layout. The sync also keeps one host's cached -1 from landing on another host's later tiles.
 */
static bool write_draft(Statistics *statistics, StatisticsLayout layout, Error *error)
{
    Team *team = statistics->team;
    const char *path = statistics->path.text;
    StatisticsFile *draft = &statistics->draft;
    team_broadcast(team, &layout, sizeof layout);
    *draft = statistics_file_closed(layout);
    bool write_failed = true;
    bool ok = team_agree(team,
                         !team_is_root(team) ||
                             statistics_file_create(path, &layout, statistics->plan.provenance) ||
                             hdf_fail(error, "cannot write", path),
                         error) &&
              all_wrote(statistics, statistics_file_open(draft, path_partial(path).text, HDF_CHANGE, team),
                        error) &&
              team_agree(team, statistics_file_fill(draft, path, team, &write_failed, error), error);
    if (ok && (team->size > 1 || statistics->has_synced_rows)) {
        ok = all_wrote(statistics, hdf_sync(&draft->file), error);
        write_failed = !ok;
    }
    if (!ok)
        discard_draft(statistics, !team_agree(team, !write_failed, &(Error){0}));
    return ok;
}

bool statistics_draft(Statistics *statistics, bool *lacks_room, Error *error)
{
    Team *team = statistics->team;
    HdfGuard guard;
    hdf_enter(&guard);
    StatisticsLayout layout = {0};
    if (team_is_root(team))
        partial_discard(statistics->path.text);
    bool ok = team_agree(team, !team_is_root(team) || choose_layout(statistics, &layout, error), error) &&
              write_draft(statistics, layout, error);
    *lacks_room =
        !ok && !team_agree(team, !errno_means_full(guard.fault) && guard.fault != EFBIG, &(Error){0});
    return hdf_leave(&guard, ok);
}

/* On rank 0. A file that no checkpoint relies on yet is spared the wait for the disk. */
static bool replace_file(Statistics *statistics, Error *error)
{
    const char *path = statistics->path.text;
    char *aside = statistics->aside.text;
    if (*aside && !statistics_set_aside(path, aside, statistics->plan.log, error))
        return false;
    *aside = '\0';
    return statistics->has_synced_rows ? partial_publish(path, error) : partial_rename(path, error);
}

/* The draft stays open while it changes its name. */
bool statistics_publish(Statistics *statistics, Error *error)
{
    Team *team = statistics->team;
    HdfGuard guard;
    hdf_enter(&guard);
    if (!all_wrote(statistics, statistics_file_close(&statistics->file), error) ||
        !team_agree(team, !team_is_root(team) || replace_file(statistics, error), error))
        return hdf_leave(&guard, false);
    statistics->file = statistics->draft;
    statistics->draft = statistics_file_closed(statistics->file.layout);
    return hdf_leave(&guard, true);
}

bool statistics_is_empty(const Statistics *statistics, Track track)
{
    return statistics->file.layout.tracks[track].rows == 0;
}

int64_t statistics_room(const Statistics *statistics, Track track)
{
    const TrackSize *size = &statistics->file.layout.tracks[track];
    return size->capacity == statistics->most_rows[track] ? INT64_MAX : size->capacity - size->rows;
}

bool statistics_is_sound(const Statistics *statistics, Error *error)
{
    if (statistics->failure.status != STATUS_OK)
        *error = statistics->failure;
    return statistics->failure.status == STATUS_OK;
}

/* Agrees that every write has worked, and with `syncs` takes them to the disk. */
static bool settle_writes(Statistics *statistics, bool syncs, Error *error)
{
    HdfGuard guard;
    hdf_enter(&guard);
    statistics->is_stuck = !team_agree(statistics->team, statistics_is_sound(statistics, error), error) ||
                           (syncs && !all_wrote(statistics, hdf_sync(&statistics->file.file), error));
    return hdf_leave(&guard, !statistics->is_stuck);
}

/* The ranks that copy the file must see what other hosts have written, so a shared one is synced first. */
bool statistics_grow(Statistics *statistics, bool *lacks_room, Error *error)
{
    *lacks_room = false;
    return settle_writes(statistics, statistics->file.file.is_shared, error) &&
           statistics_draft(statistics, lacks_room, error) && statistics_publish(statistics, error);
}

static void write_values(Statistics *statistics, Track track, Column column, HdfBox box,
                         const int64_t *values)
{
    if (statistics->failure.status != STATUS_OK)
        return;
    const TrackSize *size = &statistics->file.layout.tracks[track];
    box.start[0] += (hsize_t)size->rows;
    assert(box.start[0] + box.count[0] <= (hsize_t)size->capacity);
    HdfGuard guard;
    hdf_enter(&guard);
    if (!column_transfer(HDF_WRITE, statistics->file.columns[track][column], box, (int64_t *)values))
        hdf_report(&statistics->failure, "cannot write", statistics->path.text);
    hdf_leave(&guard, true);
}

static void take_column(const LifeCounts *rows, int64_t count, Column column, int64_t *values)
{
    static const size_t offsets[COLUMN_COUNT] = {[COLUMN_GENERATION] = offsetof(LifeCounts, generation),
                                                 [COLUMN_POPULATION] = offsetof(LifeCounts, population),
                                                 [COLUMN_BIRTHS] = offsetof(LifeCounts, births),
                                                 [COLUMN_DEATHS] = offsetof(LifeCounts, deaths),
                                                 [COLUMN_DYING] = offsetof(LifeCounts, dying)};
    for (int64_t i = 0; i < count && column != COLUMN_CHECK; i++)
        memcpy(&values[i], (const char *)&rows[i] + offsets[column], sizeof *values);
    for (int64_t i = 0; i < count && column == COLUMN_CHECK; i++)
        values[i] = check_value((uint64_t)rows[i].population * statistics_weight(0) +
                                    (uint64_t)rows[i].births * statistics_weight(1) +
                                    (uint64_t)rows[i].deaths * statistics_weight(2) +
                                    (uint64_t)rows[i].dying * statistics_weight(3),
                                rows[i].generation);
}

void statistics_add_series(Statistics *statistics, const LifeCounts *rows, int64_t count)
{
    for (int64_t done = 0, part; done < count; done += part) {
        part = min64(count - done, SERIES_AT_ONCE);
        /* Backwards, so that the generation goes last. */
        for (int column = (int)track_columns(&statistics->file.layout, TRACK_SERIES) - 1;
             column >= 0 && team_is_root(statistics->team); column--) {
            take_column(rows + done, part, (Column)column, statistics->values);
            write_values(statistics, TRACK_SERIES, (Column)column, (HdfBox){{0}, {part}}, statistics->values);
        }
        statistics->file.layout.tracks[TRACK_SERIES].rows += part;
    }
}

void statistics_write_tiles(Statistics *statistics, Region tiles, int64_t maps, const int64_t *counts)
{
    write_values(statistics, TRACK_MAP, COLUMN_POPULATION,
                 (HdfBox){{0, tiles.row, tiles.column}, {maps, tiles.rows, tiles.columns}}, counts);
}

/* Once rank 0 has the sums, every rank has written its tiles, or has said that it could not. */
void statistics_add_maps(Statistics *statistics, const int64_t *generations, const uint64_t *sums,
                         int64_t maps)
{
    assert(maps <= MOST_MAPS_AT_ONCE);
    int64_t *checks = statistics->values, *failures = &checks[maps];
    for (int64_t i = 0; i < maps; i++)
        checks[i] = (int64_t)sums[i];
    *failures = statistics->failure.status != STATUS_OK;
    team_sum_at_root(statistics->team, checks, maps + 1);
    if (team_is_root(statistics->team) && *failures == 0) {
        for (int64_t i = 0; i < maps; i++)
            checks[i] = check_value((uint64_t)checks[i], generations[i]);
        write_values(statistics, TRACK_MAP, COLUMN_CHECK, (HdfBox){{0}, {maps}}, checks);
        write_values(statistics, TRACK_MAP, COLUMN_GENERATION, (HdfBox){{0}, {maps}}, generations);
    }
    statistics->file.layout.tracks[TRACK_MAP].rows += maps;
}

bool statistics_sync(Statistics *statistics, Error *error)
{
    statistics->has_synced_rows = true;
    return settle_writes(statistics, true, error);
}

bool statistics_trim(Statistics *statistics, Error *error)
{
    StatisticsLayout layout = statistics->file.layout;
    bool is_exact = true;
    for (TrackSize *size = layout.tracks; size < layout.tracks + TRACK_COUNT; size++) {
        is_exact &= size->capacity == size->rows;
        size->capacity = size->rows;
    }
    if (is_exact)
        return statistics_sync(statistics, error);
    statistics->has_synced_rows = true;
    HdfGuard guard;
    hdf_enter(&guard);
    return hdf_leave(&guard, settle_writes(statistics, statistics->file.file.is_shared, error) &&
                                 write_draft(statistics, layout, error) &&
                                 statistics_publish(statistics, error));
}

/* All that matters was synced before, so a failure here loses nothing. */
void statistics_close(Statistics *statistics)
{
    if (!statistics)
        return;
    HdfGuard guard;
    hdf_enter(&guard);
    Error ignored;
    if (statistics->draft.file.id >= 0)
        discard_draft(statistics, false);
    if ((!statistics->is_stuck && settle_writes(statistics, false, &ignored)) ||
        !statistics->file.file.is_shared)
        statistics_file_close(&statistics->file);
    hdf_leave(&guard, true);
    free(statistics);
}
