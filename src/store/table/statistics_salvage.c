/* Finds what a statistics file still holds, after a kill or after damage. It only reads the file.
 *
 * A row is valid if its generation is later than that of the row before, and its check value fits. Each
 * worker looks for the first row of its stretch that is not valid or not wanted, and the earliest of those
 * ends the track. */
#include "statistics_file.h"

#include "base/memory.h"
#include "base/text.h"
#include "store/directory/directory.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROWS_AT_ONCE = 4096 };

typedef enum { ENDS_UNWRITTEN, ENDS_DAMAGED, ENDS_LATER, ENDINGS } Ending;

typedef struct {
    int64_t rows; /* before it */
    Ending ending;
} TrackEnd;

typedef struct {
    StatisticsFile file;
    int64_t limit; /* the last generation that is wanted */
    int64_t generations[ROWS_AT_ONCE], checks[ROWS_AT_ONCE];
    uint64_t sums[ROWS_AT_ONCE];
    int64_t values[PIECE_VALUES];
} Scan;

static bool read_flat(const Scan *scan, Track track, Column column, int64_t first, int64_t count,
                      int64_t *values)
{
    return column_transfer(HDF_READ, scan->file.columns[track][column], (HdfBox){{first}, {count}}, values);
}

/* -1 before the first row. */
static bool read_generation(const Scan *scan, Track track, int64_t row, int64_t *generation)
{
    *generation = -1;
    return row < 0 || read_flat(scan, track, COLUMN_GENERATION, row, 1, generation);
}

static bool sum_rows(Scan *scan, Track track, int64_t first, int64_t count)
{
    memset(scan->sums, 0, sizeof scan->sums);
    for (Column column = COLUMN_POPULATION; column < track_columns(&scan->file.layout, track); column++)
        for (Pieces pieces = pieces_of(scan->file.layout.map, track, column, first, first + count);
             pieces_next(&pieces);) {
            if (!column_transfer(HDF_READ, scan->file.columns[track][column], pieces.box, scan->values))
                return false;
            int64_t rows = (int64_t)pieces.box.count[0], length = pieces.values / rows;
            int64_t position = column - COLUMN_POPULATION + (int64_t)pieces.box.start[1] * pieces.row.columns;
            uint64_t *sums = scan->sums + ((int64_t)pieces.box.start[0] - first);
            for (int64_t i = 0; i < length; i++) {
                uint64_t weight = statistics_weight(position + i);
                for (int64_t row = 0; row < rows; row++)
                    sums[row] += weight * (uint64_t)scan->values[row * length + i];
            }
        }
    return true;
}

/* The track's capacity if the whole stretch is valid. A read that fails ends it too, but then the caller
 * looks for a fault. */
static TrackEnd scan_stretch(Scan *scan, Track track, Stretch stretch)
{
    int64_t last = -1;
    if (stretch.first < stretch.end && !read_generation(scan, track, stretch.first - 1, &last))
        return (TrackEnd){stretch.first, ENDS_DAMAGED};
    for (int64_t first = stretch.first; first < stretch.end; first += ROWS_AT_ONCE) {
        int64_t count = min64(ROWS_AT_ONCE, stretch.end - first), wanted = 0;
        if (!read_flat(scan, track, COLUMN_GENERATION, first, count, scan->generations) ||
            !read_flat(scan, track, COLUMN_CHECK, first, count, scan->checks))
            return (TrackEnd){first, ENDS_DAMAGED};
        while (wanted < count && scan->generations[wanted] >= 0 && scan->generations[wanted] <= scan->limit)
            wanted++;
        /* The row after those is checked too, since its generation may be what is damaged. */
        if (!sum_rows(scan, track, first, min64(wanted + 1, count)))
            return (TrackEnd){first, ENDS_DAMAGED};
        for (int64_t i = 0; i < count; last = scan->generations[i++]) {
            int64_t generation = scan->generations[i];
            if (generation == -1)
                return (TrackEnd){first + i, ENDS_UNWRITTEN};
            if (generation < 0 || generation <= last ||
                check_value(scan->sums[i], generation) != scan->checks[i])
                return (TrackEnd){first + i, ENDS_DAMAGED};
            if (generation > scan->limit)
                return (TrackEnd){first + i, ENDS_LATER};
        }
    }
    return (TrackEnd){scan->file.layout.tracks[track].capacity, ENDS_UNWRITTEN};
}

static TrackEnd earliest_end(Team *team, TrackEnd own)
{
    double key = -(double)(own.rows * ENDINGS + own.ending);
    team_max(team, &key, 1);
    return (TrackEnd){(int64_t)-key / ENDINGS, (Ending)((int64_t)-key % ENDINGS)};
}

/* Whether rows are missing that the file should have had. `last` is the generation of its last valid one. */
static bool is_short(const TrackSize *size, Ending ending, int64_t last, int64_t limit)
{
    int64_t due =
        size->every == NEVER ? -1 : schedule_at(size->every, schedule_count(size->every, limit) - 1);
    if (ending == ENDS_LATER)
        return false;
    return due >= size->recorded_from ? last < due : ending == ENDS_DAMAGED && last < limit;
}

/* On rank 0. */
static void warn_of_losses(const Scan *scan, const Ending *endings, const char *path, const Log *log,
                           bool *is_damaged)
{
    char lost[TRACK_COUNT][100] = {""};
    for (Track track = 0; track < TRACK_COUNT; track++) {
        const TrackSize *size = &scan->file.layout.tracks[track];
        int64_t last;
        if (!read_generation(scan, track, size->rows - 1, &last) && !hdf_fault())
            hdf_note_fault(EIO);
        if (is_short(size, endings[track], last, scan->limit))
            (void)snprintf(lost[track], sizeof lost[track], "the %s from generation %" PRId64 " to %" PRId64,
                           track == TRACK_SERIES ? "series" : "map", last + 1, scan->limit);
    }
    *is_damaged = *lost[TRACK_SERIES] || *lost[TRACK_MAP];
    if (*is_damaged && !hdf_fault())
        log_warning(
            log,
            "%s is damaged or incomplete. Gone: %s%s%s. The rows before that are kept, and the old file "
            "is set aside",
            path, lost[TRACK_SERIES], *lost[TRACK_SERIES] && *lost[TRACK_MAP] ? " and " : "",
            lost[TRACK_MAP]);
}

static bool all_could_read(Team *team, bool ok, const char *path, Error *error)
{
    return team_agree(team, (ok && !hdf_fault()) || hdf_fail(error, "cannot read", path), error);
}

static bool scan_tracks(Scan *scan, Team *team, const char *path, const Log *log, bool *is_damaged,
                        Error *error)
{
    StatisticsLayout *layout = &scan->file.layout;
    team_broadcast(team, layout, sizeof *layout);
    int64_t workers = layout_workers(layout, team);
    bool opens = !team_is_root(team) && team->rank < workers;
    if (!all_could_read(team, !opens || statistics_file_open(&scan->file, path, HDF_SALVAGE, NULL), path,
                        error))
        return false;
    Ending endings[TRACK_COUNT];
    for (Track track = 0; track < TRACK_COUNT; track++) {
        Stretch own = stretch_of(team, workers, 0, layout->tracks[track].capacity);
        TrackEnd end = earliest_end(team, scan_stretch(scan, track, own));
        layout->tracks[track].rows = end.rows;
        endings[track] = end.ending;
    }
    if (!all_could_read(team, true, path, error))
        return false;
    if (team_is_root(team))
        warn_of_losses(scan, endings, path, log, is_damaged);
    return all_could_read(team, true, path, error);
}

/* On rank 0. It succeeds with the file closed if that is missing or damaged as a whole. */
static bool open_first(Scan *scan, const char *path, const Log *log, bool *is_damaged, Error *error)
{
    FileStatus status;
    if (!file_status(path, &status, error))
        return false;
    if (!status.exists) {
        log_warning(log,
                    "%s is missing, so the statistics before generation %" PRId64
                    " are gone. A new file starts there",
                    path, scan->limit);
        return true;
    }
    if (statistics_file_open(&scan->file, path, HDF_SALVAGE, NULL))
        return true;
    hdf_report(error, hdf_fault() ? "cannot read" : "cannot open", path);
    statistics_file_close(&scan->file);
    *is_damaged = !hdf_fault();
    if (*is_damaged)
        log_warning(log, "%s. It is set aside, and the statistics before generation %" PRId64 " are gone",
                    error->message, scan->limit);
    return *is_damaged;
}

bool statistics_salvage(Team *team, const char *path, const StatisticsPlan *plan, StatisticsLayout *layout,
                        bool *is_damaged, Error *error)
{
    Scan *scan = memory_allocate(1, sizeof *scan, error);
    if (scan) {
        scan->file = statistics_file_closed(*layout);
        scan->limit = plan->first_generation;
    }
    bool ok = team_agree(
        team, scan && (!team_is_root(team) || open_first(scan, path, plan->log, is_damaged, error)), error);
    bool is_open = ok && scan->file.file.id >= 0;
    team_broadcast(team, &is_open, sizeof is_open);
    if (ok && is_open) {
        ok = scan_tracks(scan, team, path, plan->log, is_damaged, error);
        *layout = scan->file.layout;
    }
    if (scan)
        statistics_file_close(&scan->file);
    free(scan);
    return ok;
}

/* A name that the same file has already is from a job that was killed after setting it aside. */
bool statistics_name_aside(const char *path, Path *aside, Error *error)
{
    FileStatus original, taken;
    if (!file_status(path, &original, error))
        return false;
    for (int number = 1;; number++) {
        ShortText suffix = {".damaged"};
        if (number > 1)
            (void)snprintf(suffix.text, sizeof suffix.text, ".damaged-%d", number);
        *aside = path_with_suffix(path, suffix.text);
        if (!file_status(aside->text, &taken, error))
            return false;
        if (!taken.exists || file_status_is_same(taken, original))
            return true;
    }
}

/* Renaming one name of a file to another of its names does nothing. */
bool statistics_set_aside(const char *path, const char *aside, const Log *log, Error *error)
{
    if (link(path, aside) != 0 && rename(path, aside) != 0)
        return fail_errno(error, "cannot set %s aside", path);
    log_note(log, "The old statistics are in %s.", aside);
    return true;
}

Verdict statistics_read_provenance(const char *directory, Provenance *provenance, Error *error)
{
    Path path = path_join(directory, STATISTICS_NAME);
    *provenance = (Provenance){0};
    HdfGuard guard;
    hdf_enter(&guard);
    HdfFile file = hdf_open(path.text, HDF_SALVAGE, NULL);
    Verdict verdict =
        file.id < 0 ? FILE_DAMAGED : hdf_get_provenance(file.id, STATISTICS_FORMAT, provenance, error);
    if (file.id < 0 || guard.fault)
        hdf_report(error, "cannot read", path.text);
    else if (verdict != FILE_GOOD)
        error_prefix(error, "cannot use %s: ", path.text);
    if (guard.fault)
        verdict = errno_means_absent(guard.fault) ? FILE_FOREIGN : FILE_UNREADABLE;
    hdf_leave(&guard, hdf_close_file(&file));
    return verdict;
}
