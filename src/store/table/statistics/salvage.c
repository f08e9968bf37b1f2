/* A row is valid if its generation is later than that of the row before, and its check value fits. Each
 * worker looks for the first row of its range that is not valid, or lies beyond the wanted generation. The
 * earliest of those rows ends the track. */
#include "salvage.h"

#include "model/schedule.h"
#include "store/lookup.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS_AT_ONCE = 4096 };

typedef enum { ENDS_UNWRITTEN, ENDS_CORRUPT, ENDS_LATER, TRACK_ENDINGS } TrackEnding;

typedef struct {
    int64_t rows; /* the number of valid rows before the end */
    TrackEnding ending;
} TrackEnd;

typedef struct {
    TableFile file;
    int64_t limit; /* the last generation that is wanted */
    /* On rank 0: the file's schedules. From `recorded_from` on, the file should have each generation that
     * falls due. */
    int64_t every[TRACK_COUNT], recorded_from[TRACK_COUNT];
    int64_t generations[ROWS_AT_ONCE], checks[ROWS_AT_ONCE];
    uint64_t sums[ROWS_AT_ONCE];
    int64_t values[PIECE_VALUES];
} Salvage;

static void read_numbers(Salvage *salvage, const Column *column, int64_t first, int64_t count,
                         int64_t *values)
{
    column_read(&salvage->file, column, column_rows(column, first, count), values);
}

static int64_t generation_before(Salvage *salvage, const Table *table, int64_t row)
{
    int64_t generation = -1;
    if (row > 0)
        read_numbers(salvage, &table->columns[COLUMN_GENERATION], row - 1, 1, &generation);
    return generation;
}

static void sum_rows(Salvage *salvage, const Table *table, RowRange range)
{
    memset(salvage->sums, 0, sizeof salvage->sums);
    for (int index = COLUMN_FIRST_COUNT; index < table->count; index++) {
        const Column *column = &table->columns[index];
        for (Pieces pieces = pieces_of(column, range); column->name && pieces_next(&pieces);) {
            column_read(&salvage->file, column, pieces.box, salvage->values);
            int64_t rows = pieces.box.count[0], length = pieces.values / rows;
            int64_t position = index - COLUMN_FIRST_COUNT + pieces.box.start[1] * pieces.row.columns;
            uint64_t *sums = salvage->sums + (pieces.box.start[0] - range.first);
            for (int64_t i = 0; i < length; i++) {
                uint64_t weight = check_weight((uint64_t)(position + i));
                for (int64_t row = 0; row < rows; row++)
                    sums[row] += check_term(column, weight, salvage->values[row * length + i]);
            }
        }
    }
}

/* Finds the first row of the range that ends the track. If there is none, the end is the track's capacity. */
static TrackEnd scan_range(Salvage *salvage, const Table *table, RowRange range)
{
    int64_t *generations = salvage->generations;
    int64_t last = range.first < range.end ? generation_before(salvage, table, range.first) : -1;
    for (int64_t first = range.first; first < range.end; first += ROWS_AT_ONCE) {
        int64_t count = min64(ROWS_AT_ONCE, range.end - first), wanted = 0;
        read_numbers(salvage, &table->columns[COLUMN_GENERATION], first, count, generations);
        read_numbers(salvage, &table->columns[COLUMN_CHECK], first, count, salvage->checks);
        while (wanted < count && generations[wanted] >= 0 && generations[wanted] <= salvage->limit)
            wanted++;
        /* The row after the wanted ones is checked too, since it may only seem unwanted because its
         * generation is corrupt. */
        sum_rows(salvage, table, (RowRange){first, first + min64(wanted + 1, count)});
        if (hdf_forgive_corruption(&salvage->file.hdf) || !hdf_ok(&salvage->file.hdf))
            return (TrackEnd){first, ENDS_CORRUPT};
        for (int64_t i = 0; i < count; last = generations[i++]) {
            if (generations[i] == -1)
                return (TrackEnd){first + i, ENDS_UNWRITTEN};
            if (generations[i] < 0 || generations[i] <= last ||
                check_value(salvage->sums[i], generations[i]) != salvage->checks[i])
                return (TrackEnd){first + i, ENDS_CORRUPT};
            if (generations[i] > salvage->limit)
                return (TrackEnd){first + i, ENDS_LATER};
        }
    }
    return (TrackEnd){table->capacity, ENDS_UNWRITTEN};
}

static TrackEnd earliest_end(Team *team, TrackEnd own)
{
    double key = -(double)(own.rows * TRACK_ENDINGS + own.ending);
    team_max(team, &key, 1);
    return (TrackEnd){(int64_t)-key / TRACK_ENDINGS, (TrackEnding)((int64_t)-key % TRACK_ENDINGS)};
}

/* Whether rows are missing that the file should have had. `last` is the generation of its last valid row. */
static bool is_short(const Salvage *salvage, Track track, TrackEnding ending, int64_t last)
{
    int64_t every = salvage->every[track];
    int64_t due = every == NEVER ? -1 : schedule_at(every, schedule_count(every, salvage->limit) - 1);
    if (ending == ENDS_LATER)
        return false;
    return due >= salvage->recorded_from[track] ? last < due
                                                : ending == ENDS_CORRUPT && last < salvage->limit;
}

/* On rank 0. Warns of any lost rows, and returns whether there are any. */
static bool warn_of_losses(Salvage *salvage, const TrackEnd *ends, const Log *log)
{
    char lost[TRACK_COUNT][100] = {""};
    for (Track track = 0; track < TRACK_COUNT; track++) {
        int64_t last = generation_before(salvage, &salvage->file.tables[track], ends[track].rows);
        if (is_short(salvage, track, ends[track].ending, last))
            (void)snprintf(lost[track], sizeof lost[track], "the %s from generation %" PRId64 " to %" PRId64,
                           track == TRACK_SERIES ? "series" : "map", last + 1, salvage->limit);
    }
    if (!hdf_ok(&salvage->file.hdf) || !(*lost[TRACK_SERIES] || *lost[TRACK_MAP]))
        return false;
    log_warning(log,
                "%s is corrupt or incomplete. Gone: %s%s%s. The rows before that are kept, and the old file "
                "is set aside",
                salvage->file.hdf.path.text, lost[TRACK_SERIES],
                *lost[TRACK_SERIES] && *lost[TRACK_MAP] ? " and " : "", lost[TRACK_MAP]);
    return true;
}

/* On rank 0. Opens the file, and reads its schedules. If the file is missing or corrupt as a whole, that
 * gives a warning and no failure, and *is_usable stays false. */
static bool open_first(Salvage *salvage, const char *path, const Log *log, bool *is_usable, bool *is_corrupt,
                       Error *error)
{
    FileStatus status;
    TRY(file_status(path, &status, error));
    if (!status.exists) {
        log_warning(log,
                    "%s is missing, so the statistics before generation %" PRId64
                    " are gone. A new file starts there",
                    path, salvage->limit);
        return true;
    }
    HdfFile *hdf = &salvage->file.hdf;
    table_file_open(&salvage->file, path, HDF_READ_CUT, NULL);
    for (Track track = 0; track < TRACK_COUNT; track++) {
        hid_t checks = salvage->file.tables[track].columns[COLUMN_CHECK].data.id;
        salvage->every[track] = hdf_get_number_on(hdf, checks, "every");
        salvage->recorded_from[track] = hdf_get_number_on(hdf, checks, "recorded_from");
        if (!schedule_is_valid(salvage->every[track]))
            hdf_reject(hdf, "its schedule makes no sense");
    }
    *is_usable = hdf_agree(hdf, error);
    *is_corrupt = !*is_usable && hdf->verdict != FILE_UNREADABLE;
    if (*is_corrupt)
        log_warning(log, "%s. It is set aside, and the statistics before generation %" PRId64 " are gone",
                    error->message, salvage->limit);
    return *is_usable || *is_corrupt;
}

static bool find_ends(Salvage *salvage, Team *team, const char *path, const Log *log, TrackEnd *ends,
                      bool *is_corrupt, Error *error)
{
    TableFile *file = &salvage->file;
    bool is_usable = false;
    TRY(team_root_does(team, open_first(salvage, path, log, &is_usable, is_corrupt, error), error));
    team_broadcast(team, &is_usable, sizeof is_usable);
    if (!is_usable)
        return true;
    for (Track track = 0; track < TRACK_COUNT; track++)
        team_broadcast(team, &file->tables[track].capacity, sizeof(int64_t));
    TRY(path_await_agreement(team, path, error));
    int64_t workers = table_file_workers(file, team);
    if (!team_is_root(team) && team->rank < workers)
        table_file_open(file, path, HDF_READ_CUT, NULL);
    TRY(team_agree(team, hdf_agree(&file->hdf, error), error));
    for (Track track = 0; track < TRACK_COUNT; track++) {
        const Table *table = &file->tables[track];
        ends[track] =
            earliest_end(team, scan_range(salvage, table, row_range_of(team, workers, table->capacity)));
    }
    TRY(team_agree(team, hdf_agree(&file->hdf, error), error));
    *is_corrupt = team_is_root(team) && warn_of_losses(salvage, ends, log);
    return team_agree(team, hdf_agree(&file->hdf, error), error);
}

bool salvage_rows(Team *team, const char *path, int64_t limit, const Log *log, TableFile *layout,
                  bool *is_corrupt, Error *error)
{
    Salvage *salvage = team_allocate(team, 1, sizeof *salvage, error);
    TRY(salvage);
    TrackEnd ends[TRACK_COUNT] = {0};
    salvage->file = *layout;
    salvage->limit = limit;
    bool ok = find_ends(salvage, team, path, log, ends, is_corrupt, error);
    hdf_close(&salvage->file.hdf, &(Error){0});
    for (Track track = 0; track < TRACK_COUNT; track++)
        layout->tables[track].rows = ends[track].rows;
    free(salvage);
    return ok;
}
