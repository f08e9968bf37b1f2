/* Writes a state. Rank 0 makes a skeleton of the file, with its disk space. All ranks then open that, write
 * their cells, and add the checksum. Last, they read it back, since MPI-IO does not report every failure. */
#include "slab.h"

#include "engine/team.h"

#include <string.h>

static bool put_sums(hid_t file, const LiveState *state, CellSum sum, int64_t search)
{
    return hdf_put_number(file, "population", (int64_t)sum.population) &&
           hdf_put_text(file, "checksum",
                        checksum_text(sum, state->generation, &state->provenance->universe).text) &&
           (!state->search.copy_count || hdf_put_number(file, "search_checksum", search));
}

static bool put_settling(hid_t file, const LiveState *state)
{
    Settled settled = state->settled;
    const char *const *names = settled_attributes(settled.is_population_only);
    if (settled.period && !(hdf_put_number(file, names[0], settled.generation) &&
                            hdf_put_number(file, names[1], settled.period) &&
                            hdf_put_number(file, names[2], settled.is_upper_bound)))
        return false;
    return !state->search.copy_count ||
           (hdf_put_number(file, "search_copies", state->search.copy_count) &&
            hdf_create_group(file, "search") &&
            hdf_put_array(file, NUMBERS_NAME, H5T_STD_I64LE, 1, &(hsize_t){state->search.number_count},
                          state->search.numbers));
}

static bool put_measures(hid_t file, const LiveState *state)
{
    return !state->measures || (hdf_put_number(file, "measures_checksum",
                                               measures_checksum(state->measures, state->measure_count)) &&
                                hdf_put_array(file, "measures", H5T_STD_I64LE, 1,
                                              &(hsize_t){state->measure_count}, state->measures));
}

/* On rank 0: all of the file but the cells, with room for them. */
static bool create_skeleton(const char *path, const LiveState *state, Error *error)
{
    const Universe *universe = &state->provenance->universe;
    hsize_t shape[2] = {universe->rows, divide_up(universe->columns, 8)};
    int planes = rule_planes(&universe->rule);
    int64_t datasets = (1 + state->search.copy_count) * planes;
    int64_t bytes =
        datasets * (int64_t)(shape[0] * shape[1]) + 8 * (state->search.number_count + state->measure_count);
    HdfFile file = hdf_create(path, STATE_FORMAT, state->provenance, bytes);
    bool ok = file.id >= 0 && hdf_put_number(file.id, "generation", state->generation) &&
              put_sums(file.id, state, (CellSum){0}, 0) && put_settling(file.id, state) &&
              put_measures(file.id, state);
    for (int64_t i = 0; ok && i < datasets; i++) {
        hid_t cells = hdf_create_dataset(file.id, layer_name(i / planes, (int)(i % planes)).text,
                                         H5T_STD_U8LE, 2, shape, false);
        ok = cells >= 0 && hdf_close(cells);
    }
    return (hdf_close_file(&file) && ok) || hdf_fail(error, "cannot write", path);
}

static void take_rows(const LiveState *state, int64_t layer, const Slabs *slabs, Region region)
{
    int64_t row = region.row - slabs->block.row;
    if (layer == 0)
        block_read(state->block, (Region){row, 0, region.rows, region.columns}, slabs->rows, slabs->pitch);
    else
        copy_read_rows(state->search.copies[layer - 1], row, region.rows, slabs->rows);
}

/* Leaves the bytes of one plane of those rows in the slab. */
static void pack_plane(const Slabs *slabs, Region region, int plane, CellSum *sum)
{
    if (slabs->rows != slabs->words)
        rows_copy(slabs->words, slabs->pitch, slabs->rows + plane * slabs->pitch, slabs->stride, region);
    rows_to_bytes(slabs->words, region);
    checksum_add_plane(sum, (const uint8_t *)slabs->words, region, plane);
}

static bool write_slabs(const LayerCells *cells, const LiveState *state, int64_t layer, const Slabs *slabs,
                        CellSum *sum)
{
    bool ok = true;
    for (int64_t round = 0; round < slabs->rounds && (ok || slabs->merging != MERGED_BY_NONE); round++) {
        Region region = slabs_region(slabs, round);
        if (!region_is_empty(region))
            take_rows(state, layer, slabs, region);
        for (int plane = 0; plane < cells->planes; plane++) {
            if (!region_is_empty(region))
                pack_plane(slabs, region, plane, sum);
            ok &= slabs_transfer(slabs, HDF_WRITE, cells->datasets[plane], round);
        }
    }
    return ok;
}

static bool all_wrote(const LiveState *state, bool ok, const char *path, Error *error)
{
    return team_agree_or_abort(state->team, ok || hdf_fail(error, "cannot write", path), error);
}

static bool write_layer(const HdfFile *file, const char *path, const LiveState *state, int64_t layer,
                        const Slabs *slabs, CellSum *sum, Error *error)
{
    LayerCells cells;
    bool ok =
        all_wrote(state, layer_open(&cells, file->id, layer, &state->provenance->universe), path, error) &&
        all_wrote(state, write_slabs(&cells, state, layer, slabs, sum), path, error);
    /* Closing a dataset writes nothing, as its cells are not cached. */
    if (ok || !file->is_shared)
        layer_close(&cells);
    sum_over_ranks(state->team, sum);
    return ok;
}

static bool fill_skeleton(const char *path, const LiveState *state, const Slabs *slabs, CellSum *sum,
                          Error *error)
{
    CellSum sums[MOST_LAYERS] = {0};
    HdfFile file = hdf_open(path_partial(path).text, HDF_CHANGE, state->team);
    bool ok = true;
    for (int64_t layer = 0; ok && layer <= state->search.copy_count; layer++)
        ok = write_layer(&file, path, state, layer, slabs, &sums[layer], error);
    *sum = sums[0];
    int64_t search = team_is_root(state->team) ? search_checksum(sums, &state->search) : 0;
    team_broadcast(state->team, &search, sizeof search);
    /* Rank 0 alone cannot sync what other hosts have cached. */
    ok = ok && all_wrote(state, put_sums(file.id, state, *sum, search) && hdf_sync(&file), path, error) &&
         all_wrote(state, hdf_close_file(&file), path, error);
    if (!file.is_shared)
        hdf_close_file(&file);
    return ok;
}

static bool read_back(Team *team, const char *path, CellSum written, Error *error)
{
    StateHeader header;
    CellSum found;
    Path partial = path_partial(path);
    bool ok = state_share_header(team, partial.text, &header, error) &&
              state_verify(team, partial.text, &header, &found, error) &&
              (found.sum == written.sum || fail(error, "it holds other cells"));
    state_header_free(&header);
    if (!ok) {
        error_prefix(error,
                     "cannot write %s: it did not read back as written; the disk may be full or failing (",
                     path);
        error_set(error, STATUS_FAILED, "%s)", error->message);
    }
    return ok;
}

bool state_write_partial(const char *path, const LiveState *state, CellSum *sum, Error *error)
{
    HdfGuard guard;
    hdf_enter(&guard);
    Slabs slabs;
    *sum = (CellSum){0};
    bool ok = slabs_create(&slabs, state->team, state->cut, rule_planes(&state->provenance->universe.rule),
                           error) &&
              (!team_is_root(state->team) || create_skeleton(path, state, error));
    ok = team_agree(state->team, ok, error) && fill_skeleton(path, state, &slabs, sum, error);
    slabs_free(&slabs);
    ok = ok && read_back(state->team, path, *sum, error);
    if (!ok && team_is_root(state->team))
        partial_discard(path);
    return hdf_leave(&guard, ok);
}
