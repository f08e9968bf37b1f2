/* Writes a state in four steps, of which only the first holds up the computing:
 *
 *   1. Rank 0 makes the file with HDF5, and its disk space. Each rank hands its cells to its spool,
 *      and rank 0 records their checksum.
 *   2. Each rank's thread writes them as plain bytes, at the place that HDF5 has given them, and syncs them.
 *   3. Once all have done that, each thread reads its cells back.
 *   4. Rank 0 checks what they found against what the file says. */
#include "cells.h"

#include "base/clock.h"

#include <stdlib.h>
#include <string.h>

struct StateWriter {
    Team *team;
    Spool spool;
    bool is_reading;
};

static void put_sums(HdfFile *file, const LiveState *state, const CellSum *sums)
{
    const SearchRecord *search = &state->search;
    hdf_put_number(file, "population", (int64_t)sums[0].population);
    hdf_put_text(file, "checksum",
                 checksum_text(sums[0], state->generation, &state->provenance->universe).text);
    if (state->provenance->universe.has_twin)
        hdf_put_text(file, "twin_checksum",
                     checksum_text(sums[1], state->generation, &state->provenance->universe).text);
    if (search->copy_count || search->number_count)
        hdf_put_number(file, "search_checksum",
                       search_checksum(sums, search->copy_count, search->numbers, search->number_count));
}

/* On rank 0: all of the file but the cells. The checksums get their values later. */
static bool create_skeleton(HdfFile *file, const char *path, const LiveState *state, Chunks *chunks,
                            PlaneOffsets offsets[MOST_LAYERS], Error *error)
{
    const Universe *universe = &state->provenance->universe;
    const SearchRecord *search = &state->search;
    int64_t planes = rule_planes(&universe->rule);
    int64_t plane_bytes = chunks->at ? 0 : region_bytes(state_box(state));
    hdf_create(file, path, STATE_FORMAT, state->provenance,
               state_layers(state) * planes * plane_bytes +
                   8 * (search->number_count + state->measure_count));
    hdf_put_number(file, "generation", state->generation);
    if (universe->boundary == BOUNDARY_OPEN) {
        hdf_put_number(file, "origin_row", state->box.row - PLANE_ORIGIN);
        hdf_put_number(file, "origin_column", state->box.column - PLANE_ORIGIN);
    }
    put_sums(file, state, (CellSum[MOST_LAYERS]){0});
    settled_write(file, state->settled);
    if (search->copy_count || search->number_count) {
        hdf_put_number(file, "search_copies", search->copy_count);
        hdf_put_array(file, SEARCH_NUMBERS, HDF_INT64, 1, &search->number_count, search->numbers);
    }
    if (state->measures) {
        hdf_put_number(file, "measures_checksum", measures_checksum(state->measures, state->measure_count));
        hdf_put_array(file, "measures", HDF_INT64, 1, &state->measure_count, state->measures);
    }
    for (int64_t index = 0; index < state_layers(state); index++) {
        StoredLayer layer = layer_create(file, index, state, chunks->shape);
        for (int plane = 0; !chunks->at && plane < planes; plane++)
            offsets[index][plane] = hdf_offset(file, &layer.datasets[plane]);
    }
    int64_t first = chunks->at ? chunks_create(file, chunks, state) : 0;
    for (int64_t i = 0; chunks->at && i < state_layers(state) * planes; i++)
        offsets[i / planes][i % planes] =
            first + i * chunks->count * chunks->shape.rows * chunks->shape.columns;
    return hdf_agree(file, error);
}

static void add_up(const StateWriter *writer, CellSum sums[MOST_LAYERS])
{
    memcpy(sums, writer->spool.sums, sizeof writer->spool.sums);
    team_sum(writer->team, (uint64_t *)sums, MOST_LAYERS * (sizeof *sums / sizeof(uint64_t)));
}

static bool take_cells(StateWriter *writer, HdfFile *file, const LiveState *state, Chunks *chunks,
                       CellSum *sum, Error *error)
{
    Team *team = state->team;
    PlaneOffsets offsets[MOST_LAYERS] = {0};
    TRY(team_root_does(team, create_skeleton(file, writer->spool.path.text, state, chunks, offsets, error),
                       error));
    team_broadcast(team, offsets, sizeof offsets);
    for (int layer = 0; layer < state_layers(state); layer++)
        TRY(cells_write(&writer->spool, state, layer, chunks, offsets[layer], error));
    CellSum sums[MOST_LAYERS];
    add_up(writer, sums);
    *sum = sums[0];
    if (team_is_root(team))
        put_sums(file, state, sums);
    return team_agree(team, hdf_close(file, error) && spool_wait(&writer->spool, error), error);
}

StateWriter *state_write_begin(const char *path, const LiveState *state, Pages copy, CellSum *sum,
                               Error *error)
{
    StateWriter *writer = team_allocate(state->team, 1, sizeof *writer, error);
    if (!writer)
        return NULL;
    *writer = (StateWriter){state->team, spool_create(path, copy), false};
    Chunks chunks;
    HdfFile file = {0};
    bool ok = chunks_find(&chunks, state, error) && take_cells(writer, &file, state, &chunks, sum, error);
    hdf_close(&file, &(Error){0});
    free(chunks.at);
    if (!ok) {
        state_writer_free(writer, true);
        return NULL;
    }
    spool_start_writing(&writer->spool);
    return writer;
}

static bool check_what_was_read(const StateWriter *writer, Error *error)
{
    const char *path = writer->spool.path.text;
    CellSum sums[MOST_LAYERS];
    add_up(writer, sums);
    return team_root_does(writer->team, state_check_sums(path_partial(path).text, sums, error), error) ||
           fail(error,
                "cannot write %s: it did not read back as written; the disk may be full or failing (%s)",
                path, error->message);
}

bool state_write_continue(StateWriter *writer, bool waits, bool *is_whole, Error *error)
{
    *is_whole = false;
    while (!*is_whole && (waits || !team_any(writer->team, writer->spool.is_busy))) {
        TRY(team_agree(writer->team, spool_wait(&writer->spool, error), error));
        *is_whole = writer->is_reading;
        writer->is_reading = true;
        if (!*is_whole)
            spool_start_reading(&writer->spool);
    }
    return !*is_whole || check_what_was_read(writer, error);
}

double state_writer_idle_seconds(const StateWriter *writer)
{
    return writer->spool.is_busy ? clock_seconds() - writer->spool.last_progress : 0;
}

double state_writer_busy_seconds(const StateWriter *writer)
{
    return writer->spool.seconds;
}

void state_writer_free(StateWriter *writer, bool discards)
{
    spool_close(&writer->spool);
    if (discards && team_is_root(writer->team))
        partial_discard(writer->spool.path.text);
    free(writer);
}

bool state_save(const char *path, const LiveState *state, Error *error)
{
    StateWriter *writer = state_write_begin(path, state, (Pages){0}, &(CellSum){0}, error);
    TRY(writer);
    bool ok = state_write_continue(writer, true, &(bool){0}, error) &&
              team_root_does(state->team, partial_publish(path, error), error);
    state_writer_free(writer, !ok);
    return ok;
}
