/* Fills a new statistics file. The ranks share the work, as a long run's file may have many gigabytes. */
#include "statistics_file.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const StatisticsFile *fresh;
    StatisticsFile old;
    const char *path;
    const Team *team;
    int64_t workers;
    bool write_failed;
    int64_t *values;
} Filling;

static bool write_piece(Filling *filling, Track track, Column column, HdfBox box, Error *error)
{
    filling->write_failed =
        !column_transfer(HDF_WRITE, filling->fresh->columns[track][column], box, filling->values);
    return !filling->write_failed || hdf_fail(error, "cannot write", filling->path);
}

static bool copy_column(Filling *filling, Track track, Column column, Error *error)
{
    const StatisticsLayout *layout = &filling->fresh->layout;
    StatisticsFile *old = &filling->old;
    Stretch own = stretch_of(filling->team, filling->workers, 0, layout->tracks[track].rows);
    for (Pieces pieces = pieces_of(layout->map, track, column, own.first, own.end); pieces_next(&pieces);) {
        if ((old->file.id < 0 && !statistics_file_open(old, filling->path, HDF_SALVAGE, NULL)) ||
            !column_transfer(HDF_READ, old->columns[track][column], pieces.box, filling->values))
            return hdf_fail(error, "cannot read", filling->path);
        if (!write_piece(filling, track, column, pieces.box, error))
            return false;
    }
    return true;
}

static bool blank_column(Filling *filling, Track track, Column column, Error *error)
{
    const StatisticsLayout *layout = &filling->fresh->layout;
    const TrackSize *size = &layout->tracks[track];
    Stretch own = stretch_of(filling->team, filling->workers, size->rows, size->capacity);
    for (Pieces pieces = pieces_of(layout->map, track, column, own.first, own.end); pieces_next(&pieces);) {
        memset(filling->values, 0xFF, (size_t)pieces.values * sizeof *filling->values);
        if (!write_piece(filling, track, column, pieces.box, error))
            return false;
    }
    return true;
}

bool statistics_file_fill(const StatisticsFile *fresh, const char *path, const Team *team, bool *write_failed,
                          Error *error)
{
    Filling filling = {.fresh = fresh,
                       .old = statistics_file_closed(fresh->layout),
                       .path = path,
                       .team = team,
                       .workers = layout_workers(&fresh->layout, team),
                       .values = memory_allocate(PIECE_VALUES, sizeof(int64_t), error)};
    bool ok = filling.values != NULL;
    for (Track track = 0; track < TRACK_COUNT; track++)
        for (Column column = 0; ok && column < track_columns(&fresh->layout, track); column++)
            ok = copy_column(&filling, track, column, error) && blank_column(&filling, track, column, error);
    statistics_file_close(&filling.old);
    free(filling.values);
    *write_failed = filling.write_failed;
    return ok;
}
