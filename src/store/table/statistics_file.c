/* The datasets of a statistics file. */
#include "statistics_file.h"

#include <errno.h>
#include <hdf5_hl.h>
#include <stdlib.h>

static const char *const NAMES[TRACK_COUNT][COLUMN_COUNT] = {
    {"generation", "checks/series", "population", "births", "deaths", "dying"},
    {"map/generation", "checks/map", "map/population"},
};

static bool holds_maps(Track track, Column column)
{
    return track == TRACK_MAP && column == COLUMN_POPULATION;
}

int64_t track_row_bytes(const StatisticsLayout *layout, Track track)
{
    return 8 * (track == TRACK_SERIES ? track_columns(layout, track)
                                      : layout->map.rows * layout->map.columns + 2);
}

int64_t layout_bytes(const StatisticsLayout *layout)
{
    int64_t bytes = 8 * (layout->map.rows + layout->map.columns);
    for (Track track = 0; track < TRACK_COUNT; track++)
        bytes = saturating_add(
            bytes, saturating_multiply(layout->tracks[track].capacity, track_row_bytes(layout, track)));
    return bytes;
}

StatisticsFile statistics_file_closed(StatisticsLayout layout)
{
    StatisticsFile file = {.layout = layout, .file = HDF_NO_FILE};
    for (Track track = 0; track < TRACK_COUNT; track++)
        for (Column column = 0; column < COLUMN_COUNT; column++)
            file.columns[track][column] = H5I_INVALID_HID;
    return file;
}

/* Names one of the map's two other axes by the first cell of each tile, so that xarray needs no help. */
static bool create_map_axis(const StatisticsFile *file, unsigned axis)
{
    MapShape map = file->layout.map;
    const char *name = axis == 1 ? "map/row" : "map/column";
    hsize_t count = axis == 1 ? map.rows : map.columns;
    int64_t *cells = calloc(count, sizeof *cells);
    if (!cells) {
        hdf_note_fault(ENOMEM);
        return false;
    }
    for (hsize_t i = 0; i < count; i++)
        cells[i] = (int64_t)i * map.tile;
    hid_t scale = hdf_create_dataset(file->file.id, name, H5T_STD_I64LE, 1, &count, true);
    bool ok = scale >= 0 && column_transfer(HDF_WRITE, scale, (HdfBox){{0}, {count}}, cells) &&
              H5DSset_scale(scale, name + sizeof "map") >= 0 &&
              H5DSattach_scale(file->columns[TRACK_MAP][COLUMN_POPULATION], scale, axis) >= 0;
    free(cells);
    return hdf_close(scale) && ok;
}

static bool create_track(StatisticsFile *file, Track track)
{
    const TrackSize *size = &file->layout.tracks[track];
    hid_t *columns = file->columns[track];
    hsize_t shape[3] = {size->capacity, file->layout.map.rows, file->layout.map.columns};
    for (Column column = 0; column < track_columns(&file->layout, track); column++) {
        hid_t dataset = columns[column] =
            hdf_create_dataset(file->file.id, NAMES[track][column], H5T_STD_I64LE,
                               holds_maps(track, column) ? 3 : 1, shape, true);
        if (dataset < 0 ||
            (column == COLUMN_GENERATION ? H5DSset_scale(dataset, "generation")
                                         : H5DSattach_scale(dataset, columns[COLUMN_GENERATION], 0)) < 0)
            return false;
    }
    return hdf_put_number(columns[COLUMN_CHECK], "every", size->every) &&
           hdf_put_number(columns[COLUMN_CHECK], "recorded_from", size->recorded_from);
}

bool statistics_file_create(const char *path, const StatisticsLayout *layout, const Provenance *provenance)
{
    StatisticsFile file = statistics_file_closed(*layout);
    file.file = hdf_create(path, STATISTICS_FORMAT, provenance, layout_bytes(layout));
    bool ok = file.file.id >= 0 && hdf_create_group(file.file.id, "map") &&
              hdf_create_group(file.file.id, "checks") && create_track(&file, TRACK_SERIES) &&
              create_track(&file, TRACK_MAP) &&
              hdf_put_number(file.columns[TRACK_MAP][COLUMN_POPULATION], "tile", layout->map.tile) &&
              create_map_axis(&file, 1) && create_map_axis(&file, 2);
    return statistics_file_close(&file) && ok;
}

static bool open_track(StatisticsFile *file, Track track)
{
    TrackSize *size = &file->layout.tracks[track];
    MapShape map = file->layout.map;
    hid_t *columns = file->columns[track];
    for (Column column = 0; column < track_columns(&file->layout, track); column++) {
        hsize_t shape[3] = {0, map.rows, map.columns};
        columns[column] = hdf_open_dataset(file->file.id, NAMES[track][column], 8,
                                           holds_maps(track, column) ? 3 : 1, shape);
        if (columns[column] < 0 || shape[1] != (hsize_t)map.rows || shape[2] != (hsize_t)map.columns)
            return false;
        size->capacity = column == 0 ? (int64_t)shape[0] : min64(size->capacity, (int64_t)shape[0]);
    }
    return hdf_get_number(columns[COLUMN_CHECK], "every", &size->every) && schedule_is_valid(size->every) &&
           hdf_get_number(columns[COLUMN_CHECK], "recorded_from", &size->recorded_from);
}

bool statistics_file_open(StatisticsFile *file, const char *path, HdfAccess access, Team *team)
{
    file->file = hdf_open(path, access, team);
    bool ok = file->file.id >= 0;
    /* HDF5 1.10.6 cannot open an empty dataset for writing through MPI-IO. */
    for (Track track = 0; ok && track < TRACK_COUNT; track++)
        ok = (access == HDF_CHANGE && file->layout.tracks[track].capacity == 0) || open_track(file, track);
    return ok;
}

bool statistics_file_close(StatisticsFile *file)
{
    bool ok = true;
    for (Track track = 0; track < TRACK_COUNT; track++)
        for (Column column = 0; column < COLUMN_COUNT; column++)
            ok &= hdf_close(file->columns[track][column]);
    ok &= hdf_close_file(&file->file);
    *file = statistics_file_closed(file->layout);
    return ok;
}

Pieces pieces_of(MapShape map, Track track, Column column, int64_t first, int64_t end)
{
    Extent row = holds_maps(track, column) ? (Extent){map.rows, map.columns} : (Extent){1, 1};
    return (Pieces){{{first}, {0}}, 0, row, end};
}

bool pieces_next(Pieces *pieces)
{
    Extent row = pieces->row;
    int64_t index = (int64_t)pieces->box.start[0],
            strip = (int64_t)(pieces->box.start[1] + pieces->box.count[1]);
    if (strip == row.rows) {
        index += (int64_t)pieces->box.count[0];
        strip = 0;
    }
    if (index >= pieces->end)
        return false;
    int64_t rows = clamp64(PIECE_VALUES / (row.rows * row.columns), 1, pieces->end - index);
    int64_t strip_rows = clamp64(PIECE_VALUES / row.columns, 1, row.rows - strip);
    pieces->box = (HdfBox){{index, strip, 0}, {rows, strip_rows, row.columns}};
    pieces->values = rows * strip_rows * row.columns;
    return true;
}

/* Each worker opens the file for itself, which pays only for some megabytes. A test's build lowers this. */
#ifndef LEAST_STRETCH_BYTES
#define LEAST_STRETCH_BYTES (8 << 20)
#endif

int64_t layout_workers(const StatisticsLayout *layout, const Team *team)
{
    return clamp64(layout_bytes(layout) / LEAST_STRETCH_BYTES, 1, team->size);
}

Stretch stretch_of(const Team *team, int64_t workers, int64_t first, int64_t end)
{
    int64_t share = divide_up(end - first, workers);
    return (Stretch){min64(first + share * team->rank, end), min64(first + share * (team->rank + 1), end)};
}
