/* Finds out whether a state is sparse, and if so which chunks hold its cells. */
#include "chunks.h"

#include "census/number_set.h"
#include "tree.h"

#include <stdlib.h>
#include <string.h>

enum { SHORTEST_CHUNK_SIDE = 128, FEW_CHUNKS = 1024, SMALL_BITPLANE_BYTES = 1 << 20 };

static bool add_chunk_at(OwnChunks *set, int64_t row, int64_t column, Error *error)
{
    int64_t number = (row / set->side) << 32 | column / set->side;
    return (set->count > 0 && set->numbers[set->count - 1] == number) ||
           APPEND(error, set->numbers, set->count, set->room, number);
}

/* Adds the chunks in which a block has cells. A word of cells touches at most two chunks, which are those of
 * its first and its last live cell. */
static bool add_block(OwnChunks *set, const Block *block, Region own, Error *error)
{
    for (Band band = block_bands(block); band_next_occupied(&band, block);)
        for (int64_t done = 0, rows; done < band.region.rows; done += rows) {
            int64_t row = own.row + band.region.row + done;
            rows = min64(band.region.rows - done, set->side - wrap64(row, set->side));
            for (int64_t word = 0; word < band.pitch; word++) {
                uint64_t cells = 0;
                for (int64_t line = done * band.bitplanes; line < (done + rows) * band.bitplanes; line++)
                    cells |= band.words[line * band.pitch + word];
                int64_t column = own.column + band.region.column + 64 * word;
                TRY(!cells || (add_chunk_at(set, row, column + __builtin_ctzll(cells), error) &&
                               add_chunk_at(set, row, column + 63 - __builtin_clzll(cells), error)));
            }
        }
    return true;
}

/* Collective. Whether samples suggest that more than three quarters of the universe is occupied. That spares
 * a soup the scan of all its cells. */
static bool looks_full(const LiveState *state, Region own)
{
    enum { SAMPLES = 64, SAMPLE_ROWS = 8 };
    uint64_t full_area = 0;
    for (uint64_t i = 0; state->block && i < SAMPLES; i++) {
        uint64_t words[SAMPLE_ROWS * MAX_BITPLANES] = {0}, cells = 0;
        Region sample = {(int64_t)(mix64(2 * i) % (uint64_t)own.rows),
                         (int64_t)(mix64(2 * i + 1) % (uint64_t)own.columns), SAMPLE_ROWS, 64};
        block_read(state->block, region_intersection(sample, (Region){0, 0, own.rows, own.columns}), words,
                   1);
        for (size_t k = 0; k < COUNT_OF(words); k++)
            cells |= words[k];
        full_area += cells ? (uint64_t)(own.rows * own.columns / SAMPLES) : 0;
    }
    team_sum(state->team, &full_area, 1);
    return (int64_t)full_area > state->cut->universe.rows * state->cut->universe.columns / 4 * 3;
}

/* Collective. Sorts this rank's chunks, and counts those of all ranks. A chunk that straddles blocks counts
 * once for each of them. */
static int64_t count_over_ranks(Team *team, OwnChunks *set)
{
    set->count = set->numbers ? numbers_sort_uniquely(set->numbers, set->count) : 0;
    uint64_t count = (uint64_t)set->count;
    team_sum(team, &count, 1);
    return (int64_t)count;
}

/* Collective. Rank 0 has to index every chunk. So while there are many, their side is doubled, as long as
 * that takes at most half as much room again. */
static bool enlarge_chunks(Team *team, OwnChunks *set, Error *error)
{
    while (set->side < LONGEST_CHUNK_SIDE) {
        int64_t count = count_over_ranks(team, set);
        if (count <= FEW_CHUNKS)
            break;
        OwnChunks larger = {.box = set->box, .side = 2 * set->side};
        bool ok = true;
        for (int64_t i = 0; ok && i < set->count; i++) {
            Region chunk = chunk_region(set, set->numbers[i]);
            ok = add_chunk_at(&larger, chunk.row - set->box.row, chunk.column - set->box.column, error);
        }
        ok = team_agree(team, ok, error);
        if (!ok || 4 * count_over_ranks(team, &larger) > count + count / 2) {
            own_chunks_free(&larger);
            return ok;
        }
        free(set->numbers);
        set->numbers = larger.numbers;
        set->count = larger.count;
        set->room = larger.room;
        set->side = larger.side;
    }
    return true;
}

/* Collective. Finds this rank's chunks, and gives them a shape unless the state is better stored whole. Their
 * `total` is only an upper bound so far. */
static bool survey(const LiveState *state, OwnChunks *set, Error *error)
{
    Extent universe = state->cut->universe;
    Region box = state_box(state), own = decomposition_block(state->cut, state->team->rank);
    bool may_be_whole = box.rows == universe.rows && box.columns == universe.columns;
    *set = (OwnChunks){.box = box, .side = SHORTEST_CHUNK_SIDE};
    if (may_be_whole && (region_bytes(box) <= SMALL_BITPLANE_BYTES || looks_full(state, own)))
        return true;
    bool ok = true;
    for (int layer = 0; ok && layer < state_layers(state); layer++)
        ok = add_block(set, state_layer(state, layer), region_moved(own, -box.row, -box.column), error);
    TRY(team_agree(state->team, ok, error));
    TRY(enlarge_chunks(state->team, set, error));
    Extent shape = {min64(set->side, box.rows), min64(set->side / 8, divide_up(box.columns, 8))};
    set->total = count_over_ranks(state->team, set);
    if (!may_be_whole || chunks_bytes(set->total, shape) < region_bytes(box) / 2)
        set->shape = shape;
    return true;
}

bool state_measure(const LiveState *state, int64_t *bitplane_bytes, Error *error)
{
    if (tree_state_is_wanted(state))
        return tree_state_measure(state, bitplane_bytes, error);
    OwnChunks chunks;
    bool ok = survey(state, &chunks, error);
    *bitplane_bytes = chunks.shape.rows ? chunks_bytes(chunks.total, chunks.shape) : region_bytes(chunks.box);
    own_chunks_free(&chunks);
    return ok;
}

bool own_chunks_find(OwnChunks *chunks, const LiveState *state, Error *error)
{
    TRY(survey(state, chunks, error));
    if (!chunks->shape.rows)
        return true;
    /* A dead universe gets one empty chunk, because h5repack fails on a dataset that has no rows. */
    if (chunks->total == 0)
        TRY(team_root_does(state->team, add_chunk_at(chunks, 0, 0, error), error));
    chunks->total = 0;
    for (ChunkWalk walk = {state->team, .own = chunks}; chunk_walk_next(&walk);)
        chunks->total += walk.count;
    chunks->places = team_allocate(state->team, chunks->count, sizeof *chunks->places, error);
    return chunks->places != NULL;
}

void own_chunks_free(OwnChunks *chunks)
{
    free(chunks->numbers);
    free(chunks->places);
}

/* Each rank offers the numbers of its next batch. The offers go up a binomial tree, and each step keeps only
 * the smallest numbers. So rank 0 ends with the smallest of all, and broadcasts them. */
bool chunk_walk_next(ChunkWalk *walk)
{
    Team *team = walk->team;
    const OwnChunks *own = walk->own;
    if (walk->count > 0 && walk->count < CHUNK_BATCH)
        return false;
    int64_t offers[2 * CHUNK_BATCH], count = min64(own->count - walk->own_done, CHUNK_BATCH);
    for (int64_t i = 0; i < count; i++)
        offers[i] = own->numbers[walk->own_done + i];
    int64_t step = 1;
    for (; step < team->size && !(team->rank & step); step *= 2)
        if (team->rank + step < team->size) {
            int64_t more = 0;
            team_receive(team, &more, sizeof more, team->rank + step);
            team_receive(team, offers + count, 8 * more, team->rank + step);
            count = min64(numbers_sort_uniquely(offers, count + more), CHUNK_BATCH);
        }
    if (!team_is_root(team)) {
        team_send(team, &count, sizeof count, team->rank - step);
        team_send(team, offers, 8 * count, team->rank - step);
    }
    team_broadcast(team, &count, sizeof count);
    team_broadcast(team, offers, 8 * count);
    memcpy(walk->numbers, offers, 8 * (size_t)count);
    walk->first += walk->count;
    walk->count = count;
    while (count > 0 && walk->own_done < own->count && own->numbers[walk->own_done] <= offers[count - 1])
        walk->own_done++;
    return count > 0;
}
