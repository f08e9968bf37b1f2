/* The series and the maps are the two tables of statistics.h5, and a row's generation is written last.
 * A row is valid once it has its generation, and a matching check value (c). Unwritten numbers are -1:
 *
 *     generation   0  100  200   -1   -1
 *     check        c    c    c   -1   -1
 *     population   #    #    #    #   -1      <- a map whose tiles are being written
 *
 * The file is replaced by a copy when it has to grow, when it is trimmed at the end, and at a restart. */
#include "statistics.h"

#include "base/text.h"
#include "salvage.h"

#include <assert.h>
#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STATISTICS_FORMAT "life-mpi statistics"

static bool has_dying_cells(const Universe *universe)
{
    return universe->rule.dying_states > 0;
}

static bool has_twin(const Universe *universe)
{
    return universe->has_twin;
}

/* The quantities that the series records. A quantity's position among those that apply decides its weight in
 * the check value, so a new quantity must go last. It must be optional if a release has written files to
 * which it applies, and which lack it. */
static const struct {
    const char *name;
    size_t offset;                     /* in a SeriesRow */
    bool (*applies)(const Universe *); /* NULL if it always does */
    bool is_optional;
} QUANTITIES[] = {
    {.name = "population", offsetof(SeriesRow, counts.population)},
    {.name = "births", offsetof(SeriesRow, counts.births)},
    {.name = "deaths", offsetof(SeriesRow, counts.deaths)},
    {.name = "dying", offsetof(SeriesRow, counts.dying), has_dying_cells},
    {.name = "damage", offsetof(SeriesRow, damage), has_twin},
};

static bool quantity_applies(int quantity, const StatisticsPlan *plan)
{
    return !QUANTITIES[quantity].applies || QUANTITIES[quantity].applies(&plan->provenance->universe);
}

/* FIRST_MAP_COUNTS is a number of tiles, summed over all maps. A job whose whole file is no larger than
 * SMALL_JOB_BYTES gets all its room at once, and never copies the file to enlarge it. Any other job starts
 * with room for the FIRST_ amounts. */
enum {
    SMALL_JOB_BYTES = 64 << 20,
    FIRST_SERIES_ROWS = 65536,
    FIRST_MAP_COUNTS = 1 << 20,
    MOST_FIRST_MAPS = 4096
};

/* The most rows of the series that are written together. */
enum { SERIES_AT_ONCE = 8192 };

struct Statistics {
    Team *team;
    StatisticsPlan plan;
    Path path;
    Path aside; /* on rank 0: the name that the old file gets when it is replaced, or empty */
    TableFile file, draft;
    FileDraft draft_name;
    bool has_draft, crosses_network;
    /* A checkpoint may rely on the rows, so a new file must be synced before it replaces this one. */
    bool has_synced_rows;
    /* From this generation on, each generation that falls due gets a row. */
    int64_t recorded_from[TRACK_COUNT];
    int64_t most_rows[TRACK_COUNT]; /* the rows that there will be at this job's last generation */
    int64_t values[SERIES_AT_ONCE], checks[SERIES_AT_ONCE];
};

/* Returns the columns of both tables, with no rows and no file. */
static TableFile empty_tables(const StatisticsPlan *plan)
{
    TableFile file = {0};
    Table *series = &file.tables[TRACK_SERIES], *maps = &file.tables[TRACK_MAP];
    table_add(series, (Column){"generation", 1, .blank = -1});
    table_add(series, (Column){"checks/series", 1, .blank = -1});
    for (int i = 0; i < COUNT_OF(QUANTITIES); i++)
        if (quantity_applies(i, plan))
            table_add(series,
                      (Column){QUANTITIES[i].name, 1, .blank = -1, .is_optional = QUANTITIES[i].is_optional});
    table_add(maps, (Column){"map/generation", 1, .blank = -1});
    table_add(maps, (Column){"checks/map", 1, .blank = -1});
    table_add(maps, (Column){"map/population", 3, {plan->map.rows, plan->map.columns}, .blank = -1});
    return file;
}

int64_t statistics_track_bytes(const StatisticsPlan *plan, Track track)
{
    TableFile file = empty_tables(plan);
    return saturating_multiply(schedule_count(plan->every[track], plan->last_generation),
                               table_row_bytes(&file.tables[track]));
}

int64_t statistics_bytes(const StatisticsPlan *plan)
{
    enum { STRUCTURE_BYTES = 16384 }; /* an allowance for all but the rows */
    return saturating_add(saturating_add(STRUCTURE_BYTES, statistics_track_bytes(plan, TRACK_SERIES)),
                          statistics_track_bytes(plan, TRACK_MAP));
}

/* Chooses the first free name for the old file. A name that already leads to that file will do too. It comes
 * from a job that was killed just after setting the file aside. */
static bool choose_name_aside(const char *path, Path *aside, Error *error)
{
    FileStatus original, taken;
    TRY(file_status(path, &original, error));
    for (int number = 1;; number++) {
        *aside = path_with_suffix(path, number > 1 ? short_text(".damaged-%d", number).text : ".damaged");
        TRY(file_status(aside->text, &taken, error));
        if (!taken.exists || file_status_is_same(taken, original))
            return true;
    }
}

/* Collective. Finds the rows of the old file that this job keeps, and works out how many rows it will add. It
 * also decides whether the old file will be set aside. */
static bool find_rows(Statistics *statistics, StatisticsStart start, Error *error)
{
    const StatisticsPlan *plan = &statistics->plan;
    const char *path = statistics->path.text;
    bool goes_aside = start == STATISTICS_FOREIGN;
    if (start == STATISTICS_CONTINUED)
        TRY(salvage_rows(statistics->team, path, plan->first_generation, plan->log, &statistics->file,
                         &goes_aside, error));
    for (Track track = 0; track < TRACK_COUNT; track++) {
        Table *table = &statistics->file.tables[track];
        table->capacity = table->rows;
        statistics->recorded_from[track] = plan->first_generation + (table->rows > 0);
        int64_t to_come = schedule_count(plan->every[track], plan->last_generation) -
                          schedule_count(plan->every[track], statistics->recorded_from[track] - 1);
        statistics->most_rows[track] = saturating_add(table->rows, to_come);
        statistics->has_synced_rows |= table->rows > 0;
    }
    return team_root_does(statistics->team, !goes_aside || choose_name_aside(path, &statistics->aside, error),
                          error);
}

Statistics *statistics_open(Team *team, const StatisticsPlan *plan, StatisticsStart start, Error *error)
{
    Statistics *statistics = team_allocate(team, 1, sizeof *statistics, error);
    if (!statistics)
        return NULL;
    statistics->team = team;
    statistics->plan = *plan;
    statistics->path = path_join(plan->directory, STATISTICS_NAME);
    statistics->file = empty_tables(plan);
    double on_node = 1;
    team_sum_on_node(team, &on_node, 1);
    statistics->crosses_network =
        team->size > 1 &&
        team_any(team, on_node < (double)team->size || !path_is_coherent(statistics->path.text));
    if (find_rows(statistics, start, error))
        return statistics;
    free(statistics);
    return NULL;
}

/* Gives the draft the file's columns and rows, and no room for more. */
static void begin_draft(Statistics *statistics)
{
    statistics->draft = empty_tables(&statistics->plan);
    for (Track track = 0; track < TRACK_COUNT; track++) {
        Table *table = &statistics->draft.tables[track];
        table->capacity = table->rows = statistics->file.tables[track].rows;
    }
}

static int64_t draft_data_bytes(const Statistics *statistics)
{
    MapShape map = statistics->plan.map;
    return saturating_add(table_file_bytes(&statistics->draft), 8 * (map.rows + map.columns));
}

/* Chooses the draft's capacities. With a `divisor` of 1, each table doubles, or gets its first
 * room if that is more. A larger divisor gives less room, for a disk that is nearly full. */
static void size_draft(Statistics *statistics, int64_t divisor)
{
    Table *tables = statistics->draft.tables;
    for (Track track = 0; track < TRACK_COUNT; track++)
        tables[track].capacity = statistics->most_rows[track];
    if (divisor == 1 && !statistics->plan.may_end_early && draft_data_bytes(statistics) <= SMALL_JOB_BYTES)
        return;
    MapShape map = statistics->plan.map;
    const int64_t first_room[TRACK_COUNT] = {
        FIRST_SERIES_ROWS, clamp64(FIRST_MAP_COUNTS / (map.rows * map.columns), 1, MOST_FIRST_MAPS)};
    for (Track track = 0; track < TRACK_COUNT; track++) {
        int64_t more = max64(1, max64(tables[track].rows, first_room[track] / divisor) / divisor);
        tables[track].capacity = min64(tables[track].rows + more, statistics->most_rows[track]);
    }
}

/* On rank 0. Chooses the draft's capacities, and lowers them if the disk would otherwise have no room left
 * for a checkpoint. */
static bool fit_draft_to_disk(Statistics *statistics, Error *error)
{
    enum { MOST_DIVISOR = 16 };
    const StatisticsPlan *plan = &statistics->plan;
    int64_t bytes = 0;
    for (int64_t divisor = 1; divisor <= MOST_DIVISOR; divisor *= 4) {
        size_draft(statistics, divisor);
        bytes = saturating_add(draft_data_bytes(statistics), provenance_bytes(plan->provenance));
        if (directory_has_room(plan->directory, bytes, plan->checkpoint_bytes))
            return true;
        if (!errno_means_full(errno))
            break;
    }
    int fault = errno;
    statistics->draft.hdf.fault = fault;
    return fail(error, "cannot write %s: %s. It needs %s%s", statistics->path.text, strerror(fault),
                bytes_text(bytes).text, plan->checkpoint_bytes ? ", besides the room for a checkpoint" : "");
}

/* Labels the maps' rows (axis 1) or columns (axis 2) with the first cell of each tile, so that xarray needs
 * no help. */
static void create_map_axis(HdfFile *hdf, const HdfDataset *maps, int axis, int64_t count, int64_t tile)
{
    const char *name = axis == 1 ? "map/row" : "map/column";
    int64_t *cells = hdf_allocate(hdf, count, sizeof *cells);
    for (int64_t i = 0; cells && i < count; i++)
        cells[i] = i * tile;
    HdfDataset scale = hdf_create_dataset(hdf, name, HDF_INT64, 1, &count, true);
    hdf_write(hdf, &scale, (HdfBox){{0}, {count}}, cells);
    hdf_make_scale(hdf, &scale, name + sizeof "map");
    hdf_attach_scale(hdf, maps, axis, &scale);
    free(cells);
}

/* On rank 0. */
static bool create_draft(Statistics *statistics, Error *error)
{
    const StatisticsPlan *plan = &statistics->plan;
    TableFile *draft = &statistics->draft;
    HdfFile *hdf = &draft->hdf;
    hdf_create(hdf, &statistics->draft_name, STATISTICS_FORMAT, plan->provenance,
               draft_data_bytes(statistics));
    table_file_create(draft);
    for (Track track = 0; track < TRACK_COUNT; track++) {
        const Column *columns = draft->tables[track].columns;
        hdf_make_scale(hdf, &columns[COLUMN_GENERATION].data, "generation");
        for (int i = COLUMN_CHECK; i < draft->tables[track].count; i++)
            if (columns[i].name)
                hdf_attach_scale(hdf, &columns[i].data, 0, &columns[COLUMN_GENERATION].data);
        hdf_put_number_on(hdf, columns[COLUMN_CHECK].data.id, "every", plan->every[track]);
        hdf_put_number_on(hdf, columns[COLUMN_CHECK].data.id, "recorded_from",
                          statistics->recorded_from[track]);
    }
    const HdfDataset *maps = &draft->tables[TRACK_MAP].columns[COLUMN_FIRST_COUNT].data;
    hdf_put_number_on(hdf, maps->id, "tile", plan->map.tile);
    create_map_axis(hdf, maps, 1, plan->map.rows, plan->map.tile);
    create_map_axis(hdf, maps, 2, plan->map.columns, plan->map.tile);
    return hdf_close_draft(hdf, error);
}

/* Collective. Makes and fills the draft, with the capacities that rank 0 has chosen. */
static bool write_draft(Statistics *statistics, Error *error)
{
    Team *team = statistics->team;
    for (Track track = 0; track < TRACK_COUNT; track++)
        team_broadcast(team, &statistics->draft.tables[track].capacity, sizeof(int64_t));
    statistics->draft_name = draft_begin_together(team, statistics->path.text);
    TRY(team_root_does(team, create_draft(statistics, error), error));
    TRY(table_file_fill(&statistics->draft, &statistics->draft_name, team, statistics->has_synced_rows,
                        error));
    statistics->has_draft = true;
    return true;
}

bool statistics_draft(Statistics *statistics, bool *lacks_room, Error *error)
{
    Team *team = statistics->team;
    begin_draft(statistics);
    bool ok =
        team_root_does(team, fit_draft_to_disk(statistics, error), error) && write_draft(statistics, error);
    int fault = statistics->draft.hdf.fault;
    *lacks_room = !ok && !team_agree(team, !errno_means_full(fault) && fault != EFBIG, &(Error){0});
    return ok;
}

/* On rank 0. Puts the draft in the old file's place. An old file that is set aside gets a second name by a
 * hard link where that is possible, so that a kill never leaves the run without statistics. A draft that no
 * checkpoint relies on is not synced. */
static bool replace_file(Statistics *statistics, Error *error)
{
    const char *path = statistics->path.text;
    char *aside = statistics->aside.text;
    TRY(directory_confirm(statistics->plan.owner, error));
    if (*aside) {
        if (link(path, aside) != 0 && rename(path, aside) != 0)
            return fail_errno(error, "cannot set %s aside", path);
        log_note(statistics->plan.log, "The old statistics are in %s.", aside);
        *aside = '\0';
    }
    if (statistics->has_synced_rows)
        return draft_publish(&statistics->draft_name, error);
    return draft_rename(&statistics->draft_name, error);
}

/* The draft stays open while it changes its name. */
bool statistics_publish(Statistics *statistics, Error *error)
{
    TRY(table_file_close(&statistics->file, error));
    TRY(team_root_does(statistics->team, replace_file(statistics, error), error));
    statistics->file = statistics->draft;
    statistics->has_draft = false;
    return true;
}

bool statistics_is_empty(const Statistics *statistics, Track track)
{
    return statistics->file.tables[track].rows == 0;
}

bool statistics_cross_network(const Statistics *statistics)
{
    return statistics->crosses_network;
}

int64_t statistics_room(const Statistics *statistics, Track track)
{
    const Table *table = &statistics->file.tables[track];
    return table->capacity == statistics->most_rows[track] ? INT64_MAX : table->capacity - table->rows;
}

bool statistics_is_sound(const Statistics *statistics, Error *error)
{
    return error_check(&statistics->file.hdf.error, error);
}

/* The ranks that copy the file must see what other hosts have written. So with several ranks, the file is
 * synced first. */
bool statistics_grow(Statistics *statistics, int64_t checkpoint_bytes, bool *lacks_room, Error *error)
{
    *lacks_room = false;
    statistics->plan.checkpoint_bytes = checkpoint_bytes;
    TRY(table_file_confirm(&statistics->file, statistics->team->size > 1, error));
    TRY(statistics_draft(statistics, lacks_room, error));
    return statistics_publish(statistics, error);
}

/* Writes values to a column. The box counts its rows from the first row that is not in use. */
static void append(Statistics *statistics, Track track, int column, HdfBox box, const int64_t *values)
{
    const Table *table = &statistics->file.tables[track];
    box.start[0] += table->rows;
    assert(box.start[0] + box.count[0] <= table->capacity);
    column_write(&statistics->file, &table->columns[column], box, values);
}

/* On rank 0. Makes the next rows valid by writing their check values, and then their generations.
 * statistics->checks must hold the rows' weighted sums. */
static void validate_rows(Statistics *statistics, Track track, const int64_t *generations, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        statistics->checks[i] = check_value((uint64_t)statistics->checks[i], generations[i]);
    append(statistics, track, COLUMN_CHECK, (HdfBox){{0}, {count}}, statistics->checks);
    append(statistics, track, COLUMN_GENERATION, (HdfBox){{0}, {count}}, generations);
}

static void write_series(Statistics *statistics, const SeriesRow *rows, int64_t count)
{
    int64_t *values = statistics->values;
    uint64_t *sums = (uint64_t *)statistics->checks;
    memset(sums, 0, (size_t)count * sizeof *sums);
    for (int quantity = 0, place = 0; quantity < COUNT_OF(QUANTITIES); quantity++) {
        if (!quantity_applies(quantity, &statistics->plan))
            continue;
        const Column *column = &statistics->file.tables[TRACK_SERIES].columns[COLUMN_FIRST_COUNT + place];
        uint64_t weight = check_weight((uint64_t)place);
        for (int64_t i = 0; i < count; i++) {
            memcpy(&values[i], (const char *)&rows[i] + QUANTITIES[quantity].offset, sizeof *values);
            sums[i] += check_term(column, weight, values[i]);
        }
        append(statistics, TRACK_SERIES, COLUMN_FIRST_COUNT + place++, (HdfBox){{0}, {count}}, values);
    }
    for (int64_t i = 0; i < count; i++)
        values[i] = rows[i].counts.generation;
    validate_rows(statistics, TRACK_SERIES, values, count);
}

void statistics_add_series(Statistics *statistics, const SeriesRow *rows, int64_t count)
{
    for (int64_t done = 0, part; done < count; done += part) {
        part = min64(count - done, SERIES_AT_ONCE);
        if (team_is_root(statistics->team))
            write_series(statistics, rows + done, part);
        statistics->file.tables[TRACK_SERIES].rows += part;
    }
}

void statistics_write_tiles(Statistics *statistics, Region tiles, int64_t maps, const int64_t *counts)
{
    append(statistics, TRACK_MAP, COLUMN_FIRST_COUNT,
           (HdfBox){{0, tiles.row, tiles.column}, {maps, tiles.rows, tiles.columns}}, counts);
}

/* Once rank 0 has the sums, every rank has written its tiles, or has said that it could not. */
void statistics_add_maps(Statistics *statistics, const int64_t *generations, const uint64_t *sums,
                         int64_t maps)
{
    assert(maps <= MOST_MAPS_AT_ONCE);
    memcpy(statistics->checks, sums, (size_t)maps * sizeof *sums);
    int64_t *failures = statistics->checks + maps; /* counted in the same reduction */
    *failures = !hdf_ok(&statistics->file.hdf);
    team_sum_at_root(statistics->team, statistics->checks, maps + 1);
    if (team_is_root(statistics->team) && *failures == 0)
        validate_rows(statistics, TRACK_MAP, generations, maps);
    statistics->file.tables[TRACK_MAP].rows += maps;
}

bool statistics_sync(Statistics *statistics, Error *error)
{
    statistics->has_synced_rows = true;
    return table_file_confirm(&statistics->file, true, error);
}

bool statistics_trim(Statistics *statistics, Error *error)
{
    begin_draft(statistics);
    if (table_file_bytes(&statistics->draft) == table_file_bytes(&statistics->file))
        return statistics_sync(statistics, error);
    statistics->has_synced_rows = true;
    TRY(table_file_confirm(&statistics->file, statistics->team->size > 1, error));
    TRY(write_draft(statistics, error));
    return statistics_publish(statistics, error);
}

/* All that matters was synced before, so a failure here loses nothing. */
void statistics_close(Statistics *statistics)
{
    if (!statistics)
        return;
    if (statistics->has_draft)
        table_file_discard(&statistics->draft, &statistics->draft_name, statistics->team);
    table_file_close(&statistics->file, &(Error){0});
    free(statistics);
}

Verdict statistics_read_provenance(const char *directory, Provenance *provenance, Error *error)
{
    HdfFile file;
    *provenance = (Provenance){0};
    hdf_open(&file, path_join(directory, STATISTICS_NAME).text, HDF_READ_CUT, NULL);
    hdf_get_provenance(&file, STATISTICS_FORMAT, provenance);
    if (hdf_close(&file, error))
        return FILE_GOOD;
    return file.fault && errno_means_absent(file.fault) ? FILE_FOREIGN : file.verdict;
}
