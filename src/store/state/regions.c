/* A state that stays open, so that any rank may read any region of it: a pattern, or the subject of a census.
 * No checksum covers those reads, so each rank makes them through HDF5's serial driver, which reports every
 * error. */
#include "slab.h"

#include "base/memory.h"

#include <stdlib.h>

typedef struct {
    Path path;
    HdfFile file;
    LayerCells cells;
} StateFile;

static bool read_bytes(const StateFile *file, int plane, Region region, uint64_t *bytes, Error *error)
{
    HdfGuard guard;
    hdf_enter(&guard);
    return hdf_leave(&guard, hdf_transfer(HDF_READ, file->cells.datasets[plane], H5T_NATIVE_UINT8,
                                          cells_box(region), bytes, false) ||
                                 hdf_fail(error, "cannot read", file->path.text));
}

static bool read_plane(const StateFile *file, int plane, Region region, uint64_t *cells, int64_t pitch,
                       Error *error)
{
    int64_t lead = region.column % 8;
    Region aligned = {region.row, region.column - lead, region.rows, region.columns + lead};
    int64_t words = words_for(aligned.columns);
    uint64_t *slab = memory_allocate(region.rows * words, sizeof *slab, error);
    bool ok = slab && read_bytes(file, plane, aligned, slab, error);
    if (ok)
        rows_from_bytes(slab, aligned);
    for (int64_t row = 0; ok && row < region.rows; row++) {
        cells[row * pitch + words_for(region.columns) - 1] = 0;
        bits_copy(cells + row * pitch, 0, slab + row * words, lead, region.columns);
    }
    free(slab);
    return ok;
}

static bool read_region(void *context, Region region, uint64_t *cells, int64_t pitch, Error *error)
{
    const StateFile *file = context;
    for (int plane = 0; plane < file->cells.planes && !region_is_empty(region); plane++)
        if (!read_plane(file, plane, region, cells + plane * pitch, file->cells.planes * pitch, error))
            return false;
    return true;
}

static bool open_file(StateFile *file, const char *path, const Universe *universe, Error *error)
{
    HdfGuard guard;
    hdf_enter(&guard);
    file->path = path_with_suffix(path, "");
    file->file = hdf_open(path, HDF_INSPECT, NULL);
    return hdf_leave(&guard, layer_open(&file->cells, file->file.id, 0, universe) ||
                                 hdf_fail(error, "cannot read", path));
}

static void close_saved(SavedState *state)
{
    StateFile *file = state->reader.context;
    if (!file)
        return;
    HdfGuard guard;
    hdf_enter(&guard);
    layer_close(&file->cells);
    hdf_leave(&guard, hdf_close_file(&file->file));
    free(file);
    state->reader.context = NULL;
}

static bool open_state(Team *team, const char *path, bool verifies, SavedState *state, Error *error)
{
    StateHeader header;
    *state = (SavedState){0};
    bool ok = state_share_header(team, path, &header, error) &&
              (!verifies || state_verify(team, path, &header, &state->sum, error));
    state_header_free(&header);
    if (!ok)
        return false;
    StateFile *file = memory_allocate(1, sizeof *file, error);
    state->universe = header.provenance.universe;
    state->generation = header.generation;
    state->reader = (RegionReader){read_region, file};
    if (team_agree(team, file && open_file(file, path, &state->universe, error), error))
        return true;
    close_saved(state);
    return false;
}

bool state_open_unverified(Team *team, const char *path, SavedState *state, Error *error)
{
    return open_state(team, path, false, state, error);
}

static bool open_saved(Team *team, const char *path, SavedState *state, Error *error)
{
    if (open_state(team, path, true, state, error))
        return true;
    /* A text pattern gets here only if an error kept state_has_signature from telling what it is. */
    bool is_state = !team_is_root(team) || error->status != STATUS_BAD_INPUT || state_has_signature(path) ||
                    fail(error, "cannot read %s: the first reading of it failed", path);
    (void)team_agree(team, is_state, error);
    return false;
}

const StateFormat state_format = {state_has_signature, open_saved, close_saved};
