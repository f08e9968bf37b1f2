/* Writes a state in five steps, of which only the first holds up the computing for long:
 *
 *   1. Rank 0 makes the file with HDF5, and reserves its disk space. Each rank hands its cells to its spool.
 *   2. Each rank's thread writes them as plain bytes, at the place that HDF5 has given them, and syncs them.
 *   3. Once all have done that, rank 0 records the checksums. HDF5 may rewrite whole pages, so this must not
 *      overlap the writing of cells.
 *   4. Each thread reads its cells back from the disk.
 *   5. Rank 0 checks what they found against what the file says. */
#include "cells.h"

#include "base/clock.h"
#include "tree.h"

#include <stdlib.h>
#include <string.h>

/* The attributes that are computed from the cells. They are written last, in step 3. */
typedef struct {
    int64_t population, finder_checksum;
    ShortText checksum, twin_checksum;
    bool has_twin, has_finder;
} Seal;

struct StateWriter {
    Team *team;
    Spool spool;
    Seal seal;       /* on rank 0 */
    bool is_reading; /* step 4 has begun */
    bool is_tree;    /* a tree is written at once, and needs no spool */
};

static Seal seal_of(const LiveState *state, const CellSum *sums)
{
    const Universe *universe = &state->provenance->universe;
    const FinderRecord *finder = &state->finder;
    return (Seal){.population = (int64_t)sums[0].population,
                  .finder_checksum =
                      finder_checksum(sums, finder->copy_count, finder->numbers, finder->number_count),
                  .checksum = checksum_text(sums[0], state->generation, universe),
                  .twin_checksum = checksum_text(sums[1], state->generation, universe),
                  .has_twin = universe->has_twin,
                  .has_finder = finder->copy_count || finder->number_count};
}

static void put_seal(HdfFile *file, Seal seal)
{
    hdf_put_number(file, "population", seal.population);
    hdf_put_text(file, "checksum", seal.checksum.text);
    if (seal.has_twin)
        hdf_put_text(file, "twin_checksum", seal.twin_checksum.text);
    if (seal.has_finder)
        hdf_put_number(file, "search_checksum", seal.finder_checksum);
}

/* On rank 0. Makes all of the file but the cells and any chunks. The checksums get their values later. */
static void create_skeleton(HdfFile *file, const FileDraft *draft, const LiveState *state, Extent chunk,
                            BitplaneOffsets offsets[MOST_LAYERS])
{
    const Universe *universe = &state->provenance->universe;
    const FinderRecord *finder = &state->finder;
    int64_t bitplanes = rule_bitplanes(&universe->rule);
    int64_t bitplane_bytes = chunk.rows ? 0 : region_bytes(state_box(state));
    hdf_create(file, draft, STATE_FORMAT, state->provenance,
               state_layers(state) * bitplanes * bitplane_bytes +
                   8 * (finder->number_count + state->measure_count));
    hdf_put_number(file, "generation", state->generation);
    if (universe->boundary == BOUNDARY_OPEN) {
        hdf_put_number(file, "origin_row", state->box.row - PLANE_ORIGIN);
        hdf_put_number(file, "origin_column", state->box.column - PLANE_ORIGIN);
    }
    put_seal(file, seal_of(state, (CellSum[MOST_LAYERS]){0}));
    settled_write(file, state->settled);
    if (finder->copy_count || finder->number_count) {
        hdf_put_number(file, "search_copies", finder->copy_count);
        hdf_put_array(file, FINDER_NUMBERS, HDF_INT64, 1, &finder->number_count, finder->numbers);
    }
    if (state->measures) {
        hdf_put_number(file, "measures_checksum", measures_checksum(state->measures, state->measure_count));
        hdf_put_array(file, "measures", HDF_INT64, 1, &state->measure_count, state->measures);
    }
    for (int64_t index = 0; index < state_layers(state); index++) {
        StoredLayer layer = layer_create(file, index, state, chunk);
        for (int bitplane = 0; !chunk.rows && bitplane < bitplanes; bitplane++)
            offsets[index][bitplane] = hdf_offset(file, &layer.datasets[bitplane]);
    }
}

/* Collective. Makes the draft, and gives all ranks the offsets of the bitplanes. */
static bool create_file(const FileDraft *draft, const LiveState *state, OwnChunks *chunks,
                        BitplaneOffsets offsets[MOST_LAYERS], Error *error)
{
    Team *team = state->team;
    HdfFile file = {0};
    if (team_is_root(team))
        create_skeleton(&file, draft, state, chunks->shape, offsets);
    if (chunks->shape.rows) {
        int64_t bitplanes = rule_bitplanes(&state->provenance->universe.rule);
        int64_t first = chunks_create(&file, chunks, state);
        for (int64_t i = 0; i < state_layers(state) * bitplanes; i++)
            offsets[i / bitplanes][i % bitplanes] =
                first + i * chunks->total * chunks->shape.rows * chunks->shape.columns;
    }
    TRY(team_root_does(team, hdf_close(&file, error), error));
    team_broadcast(team, offsets, MOST_LAYERS * sizeof *offsets);
    return true;
}

static void add_up(const StateWriter *writer, CellSum sums[MOST_LAYERS])
{
    memcpy(sums, writer->spool.sums, sizeof writer->spool.sums);
    team_sum(writer->team, (uint64_t *)sums, MOST_LAYERS * (sizeof *sums / sizeof(uint64_t)));
}

static bool take_cells(StateWriter *writer, const LiveState *state, OwnChunks *chunks, CellSum *sum,
                       Error *error)
{
    BitplaneOffsets offsets[MOST_LAYERS] = {0};
    TRY(create_file(&writer->spool.draft, state, chunks, offsets, error));
    for (int layer = 0; layer < state_layers(state); layer++)
        TRY(cells_write(&writer->spool, state, layer, chunks, offsets[layer], error));
    CellSum sums[MOST_LAYERS];
    add_up(writer, sums);
    *sum = sums[0];
    if (team_is_root(state->team))
        writer->seal = seal_of(state, sums);
    return team_agree(state->team, spool_wait(&writer->spool, error), error);
}

StateWriter *state_write_begin(const FileDraft *draft, const LiveState *state, Pages copy, CellSum *sum,
                               Error *error)
{
    StateWriter *writer = team_allocate(state->team, 1, sizeof *writer, error);
    if (!writer)
        return NULL;
    *writer = (StateWriter){state->team, .spool = spool_create(draft, state->team->size > 1, copy)};
    writer->is_tree = tree_state_is_wanted(state);
    OwnChunks chunks = {0};
    bool ok = writer->is_tree
                  ? tree_state_write(draft, state, sum, error)
                  : own_chunks_find(&chunks, state, error) && take_cells(writer, state, &chunks, sum, error);
    own_chunks_free(&chunks);
    if (!ok) {
        state_writer_free(writer, true);
        return NULL;
    }
    if (!writer->is_tree)
        spool_start_writing(&writer->spool);
    return writer;
}

/* On rank 0. */
static bool seal_file(const StateWriter *writer, Error *error)
{
    HdfFile file;
    hdf_reopen(&file, &writer->spool.draft);
    put_seal(&file, writer->seal);
    return hdf_close(&file, error);
}

static bool check_what_was_read(const StateWriter *writer, Error *error)
{
    const FileDraft *draft = &writer->spool.draft;
    CellSum sums[MOST_LAYERS];
    add_up(writer, sums);
    return team_root_does(writer->team, state_check_sums(draft_path(draft).text, sums, error), error) ||
           explain_wrong_read_back(draft, error);
}

bool state_write_continue(StateWriter *writer, bool waits, bool *is_whole, Error *error)
{
    *is_whole = writer->is_tree;
    while (!writer->is_tree && (waits || !team_any(writer->team, writer->spool.is_busy))) {
        TRY(team_agree(writer->team, spool_wait(&writer->spool, error), error));
        *is_whole = writer->is_reading;
        if (*is_whole)
            return check_what_was_read(writer, error);
        TRY(team_root_does(writer->team, seal_file(writer, error), error));
        writer->is_reading = true;
        spool_start_reading(&writer->spool);
    }
    return true;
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
        draft_discard(&writer->spool.draft);
    free(writer);
}

bool state_save(const char *path, const LiveState *state, Error *error)
{
    FileDraft draft = draft_begin_together(state->team, path);
    StateWriter *writer = state_write_begin(&draft, state, (Pages){0}, &(CellSum){0}, error);
    TRY(writer);
    bool ok = state_write_continue(writer, true, &(bool){0}, error) &&
              team_root_does(state->team, draft_publish(&draft, error), error);
    state_writer_free(writer, !ok);
    return ok;
}
