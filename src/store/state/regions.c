/* Keeps a state's file open, so that any rank may read any region of it. That serves a state that is used as
 * a pattern, and the census. No checksum covers those reads, so each rank makes them through HDF5's serial
 * driver, which reports every error. */
#include "chunks.h"

#include "base/bits.h"
#include "base/memory.h"
#include "engine/partition.h"
#include "engine/simulation.h"
#include "engine/trees.h"
#include "store/shared_file.h"
#include "tree.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Team *team;
    HdfFile file;
    StoredLayer layer;
    ChunkList *chunks;
} OpenState;

/* The file is read from the byte in which the region begins, and each row is then shifted into place. */
static bool read_region(void *context, Region region, uint64_t *cells, int64_t pitch, Error *error)
{
    OpenState *state = context;
    int64_t bitplanes = state->layer.bitplanes;
    for (int64_t line = 0; !region_is_empty(region) && line < region.rows * bitplanes; line++)
        memset(cells + line * pitch, 0, (size_t)words_for(region.columns) * sizeof *cells);
    Region part = region_intersection(region, state->layer.box);
    if (region_is_empty(part))
        return true;
    int64_t lead = part.column % 8;
    Region aligned = {part.row, part.column - lead, part.rows, part.columns + lead};
    int64_t words = words_for(aligned.columns);
    uint64_t *rows = hdf_allocate(&state->file, part.rows * words, sizeof *rows);
    for (int bitplane = 0; rows && bitplane < bitplanes; bitplane++) {
        layer_read(&state->file, &state->layer, bitplane, aligned, rows);
        rows_from_bytes(rows, aligned);
        for (int64_t row = 0; row < part.rows; row++)
            bits_copy(cells + ((part.row - region.row + row) * bitplanes + bitplane) * pitch,
                      part.column - region.column, rows + row * words, lead, part.columns);
    }
    free(rows);
    return hdf_agree(&state->file, error);
}

/* Gives the next chunk of the list, through all of which every rank goes. The caller would mistake a failed
 * read for the end of the list, and lose the remaining cells. So a failure is also noted in the team. */
static bool next_chunk(void *context, int64_t *cursor, Region *region)
{
    OpenState *state = context;
    if (*cursor == state->chunks->count)
        return false;
    *region = chunk_list_at(state->chunks, (*cursor)++);
    if (!hdf_ok(&state->file))
        team_note_loss(state->team, &state->file.error);
    return hdf_ok(&state->file);
}

static void close_saved(SavedState *saved)
{
    OpenState *state = saved->tree ? NULL : saved->reader.context;
    quadtree_free(saved->tree);
    saved->tree = NULL;
    if (state) {
        hdf_close(&state->file, &(Error){0}); /* nothing was written, so nothing can be lost */
        free(state->chunks);
    }
    free(state);
    saved->reader.context = NULL;
}

static bool open_state(Team *team, const char *path, bool verifies, SavedState *saved, Error *error)
{
    StateHeader header;
    *saved = (SavedState){0};
    TRY(state_share_header(team, path, &header, error));
    state_header_free(&header);
    saved->universe = header.provenance.universe;
    saved->box = header.box;
    saved->generation = header.generation;
    if (header.is_tree) {
        bool ok = tree_state_open(team, path, &header, saved, error);
        if (!ok)
            close_saved(saved);
        return ok;
    }
    if (verifies)
        TRY(state_verify(team, path, &header, &saved->sum, error));
    else
        TRY(path_await_agreement(team, path, error));
    OpenState *state = memory_allocate(1, sizeof *state, error);
    saved->reader = (RegionReader){read_region, state, NULL};
    if (state) {
        state->team = team;
        hdf_open(&state->file, path, HDF_READ_APART, NULL);
        state->layer = layer_open(&state->file, 0, &saved->universe, header.box);
        state->chunks = chunk_list_open(&state->file, header.box);
        saved->reader.next_occupied = state->chunks ? next_chunk : NULL;
    }
    if (team_agree(team, state && hdf_agree(&state->file, error), error))
        return true;
    close_saved(saved);
    return false;
}

bool state_open_unverified(Team *team, const char *path, SavedState *state, Error *error)
{
    return open_state(team, path, false, state, error);
}

bool state_spread_over_ranks(LifeSimulation *simulation, const char *path, const StateHeader *header,
                             Error *error)
{
    enum { FEW_CHUNKS = 256, SAMPLES = 4096 };
    const Plan *plan = &simulation->plan;
    if (!plan->is_sparse || !plan->balances || plan->devices || !header->is_chunked)
        return true;
    SavedState saved;
    TRY(open_state(simulation->team, path, false, &saved, error));
    OpenState *state = saved.reader.context;
    Region samples[SAMPLES];
    int64_t count = state->chunks ? state->chunks->count : 0, taken = min64(count, SAMPLES);
    /* The new cuts are chosen from a sample of the chunks, which is spread evenly over the list. */
    for (int64_t i = 0; team_is_root(simulation->team) && i < taken; i++)
        samples[i] = chunk_list_at(
            state->chunks,
            (i * count + (int64_t)(mix64((uint64_t)i) % (uint64_t)(count - taken + 1))) / taken);
    bool ok = team_agree(simulation->team, hdf_agree(&state->file, error), error);
    close_saved(&saved);
    if (ok && count > FEW_CHUNKS) {
        team_broadcast(simulation->team, samples, taken * (int64_t)sizeof *samples);
        Decomposition cut = partition_chunks(plan, samples, taken);
        (void)balance_move(simulation, &cut); /* if the move fails, the old cuts may still do */
    }
    return ok;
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
