/* Writes a state in three steps. Rank 0 makes a skeleton of the file, with its disk space. All ranks then
 * open that, write their cells, and add the checksum. Last, they read it back, since MPI-IO does not report
 * every failure. */
#include "cells.h"

static void put_sums(HdfFile *file, const LiveState *state, CellSum sum, int64_t search_sum)
{
    hdf_put_number(file, "population", (int64_t)sum.population);
    hdf_put_text(file, "checksum", checksum_text(sum, state->generation, &state->provenance->universe).text);
    if (state->search.copy_count)
        hdf_put_number(file, "search_checksum", search_sum);
}

/* On rank 0: all of the file but the cells. The checksums get their values later. */
static bool create_skeleton(const char *path, const LiveState *state, Error *error)
{
    const Universe *universe = &state->provenance->universe;
    const SearchRecord *search = &state->search;
    int64_t layer_bytes = rule_planes(&universe->rule) * universe->rows * divide_up(universe->columns, 8);
    HdfFile file;
    hdf_create(&file, path, STATE_FORMAT, state->provenance,
               (1 + search->copy_count) * layer_bytes + 8 * (search->number_count + state->measure_count));
    hdf_put_number(&file, "generation", state->generation);
    put_sums(&file, state, (CellSum){0}, 0);
    settled_write(&file, state->settled);
    if (search->copy_count) {
        hdf_put_number(&file, "search_copies", search->copy_count);
        hdf_put_array(&file, SEARCH_NUMBERS, HDF_INT64, 1, &search->number_count, search->numbers);
    }
    if (state->measures) {
        hdf_put_number(&file, "measures_checksum", measures_checksum(state->measures, state->measure_count));
        hdf_put_array(&file, "measures", HDF_INT64, 1, &state->measure_count, state->measures);
    }
    for (int64_t index = 0; index <= search->copy_count; index++)
        layer_create(&file, index, universe);
    return hdf_close(&file, error);
}

static bool fill_skeleton(const char *path, const LiveState *state, CellSum *sum, Error *error)
{
    const SearchRecord *search = &state->search;
    HdfFile file;
    hdf_open(&file, path, HDF_WRITE_PARTIAL, state->team);
    CellSum sums[MOST_LAYERS] = {0};
    for (int64_t index = 0; index <= search->copy_count; index++) {
        Layer layer = layer_open(&file, index, &state->provenance->universe);
        sums[index] =
            cells_write(&file, &layer, state->cut, index ? search->copies[index - 1] : state->block);
    }
    *sum = sums[0];
    int64_t search_sum = 0;
    if (team_is_root(state->team))
        search_sum = search_checksum(sums, search->copy_count, search->numbers, search->number_count);
    team_broadcast(state->team, &search_sum, sizeof search_sum);
    put_sums(&file, state, *sum, search_sum);
    hdf_sync(&file); /* rank 0 alone cannot sync what other hosts have cached */
    return hdf_close(&file, error);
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
    return ok ||
           fail(error,
                "cannot write %s: it did not read back as written; the disk may be full or failing (%s)",
                path, error->message);
}

static bool write_and_check(const char *path, const LiveState *state, CellSum *sum, Error *error)
{
    TRY(team_root_does(state->team, create_skeleton(path, state, error), error));
    TRY(fill_skeleton(path, state, sum, error));
    return read_back(state->team, path, *sum, error);
}

bool state_write_partial(const char *path, const LiveState *state, CellSum *sum, Error *error)
{
    bool ok = write_and_check(path, state, sum, error);
    if (!ok && team_is_root(state->team))
        partial_discard(path);
    return ok;
}
