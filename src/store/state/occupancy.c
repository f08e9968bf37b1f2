/* Finds out whether a state is mostly empty, and if so which chunks hold its cells. */
#include "chunks.h"

#include "backend/band.h"
#include "base/memory.h"

#include <stdlib.h>

enum { SHORTEST_CHUNK_SIDE = 128, FEW_CHUNKS = 1024, SMALL_PLANE_BYTES = 1 << 20 };

/* Some chunks, each as its first row in the state's box times 2^32 plus its first column. */
typedef struct {
    uint64_t *keys;
    int64_t count, room, side;
    bool lacks_memory;
} ChunkSet;

static int compare_keys(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

static uint64_t key_in(uint64_t cell, int64_t side)
{
    return cell & ~((uint64_t)(side - 1) * 0x100000001U);
}

/* Goes over to chunks of this side, which is no shorter, and leaves each once and in order. */
static void tidy(ChunkSet *set, int64_t side)
{
    int64_t count = set->count;
    for (int64_t i = 0; i < count; i++)
        set->keys[i] = key_in(set->keys[i], side);
    if (count)
        qsort(set->keys, (size_t)count, sizeof *set->keys, compare_keys);
    set->side = side;
    set->count = 0;
    for (int64_t i = 0; i < count; i++)
        if (i == 0 || set->keys[i] != set->keys[i - 1])
            set->keys[set->count++] = set->keys[i];
}

static void add_key(ChunkSet *set, uint64_t key)
{
    if (set->count && set->keys[set->count - 1] == key)
        return;
    uint64_t *keys = memory_make_room(set->keys, set->count, &set->room, sizeof key);
    set->lacks_memory |= !keys;
    if (keys)
        (set->keys = keys)[set->count++] = key;
}

/* A word of cells touches two chunks at most: those of its first and its last live cell. */
static void add_block(ChunkSet *set, const Block *block, Region own)
{
    for (Band band = block_bands(block); band_next_occupied(&band, block);)
        for (int64_t done = 0, rows; done < band.region.rows; done += rows) {
            int64_t row = own.row + band.region.row + done;
            rows = min64(band.region.rows - done, set->side - wrap64(row, set->side));
            for (int64_t word = 0; word < band.pitch; word++) {
                uint64_t cells = 0;
                for (int64_t line = done * band.planes; line < (done + rows) * band.planes; line++)
                    cells |= band.words[line * band.pitch + word];
                if (!cells)
                    continue;
                uint64_t first =
                    ((uint64_t)row << 32) + (uint64_t)(own.column + band.region.column + 64 * word);
                add_key(set, key_in(first + (uint64_t)__builtin_ctzll(cells), set->side));
                add_key(set, key_in(first + 63 - (uint64_t)__builtin_clzll(cells), set->side));
            }
        }
}

/* A few samples spare a soup the search through all its cells. */
static bool looks_full(const LiveState *state, Region own)
{
    enum { SAMPLES = 64, SAMPLE_ROWS = 8 };
    uint64_t full_area = 0;
    for (uint64_t i = 0; state->block && i < SAMPLES; i++) {
        uint64_t words[SAMPLE_ROWS * MAX_PLANES] = {0}, cells = 0;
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

static int64_t count_over_ranks(Team *team, const ChunkSet *set)
{
    uint64_t count = (uint64_t)set->count;
    team_sum(team, &count, 1);
    return (int64_t)count;
}

/* Rank 0 indexes every chunk, so many small ones give way to larger ones if those take little more room. */
static void enlarge_chunks(Team *team, ChunkSet *set)
{
    for (int64_t count;
         set->side < LONGEST_CHUNK_SIDE && (count = count_over_ranks(team, set)) > FEW_CHUNKS;) {
        ChunkSet larger = {.lacks_memory = set->lacks_memory};
        for (int64_t i = 0; i < set->count; i++)
            add_key(&larger, set->keys[i]);
        tidy(&larger, 2 * set->side);
        if (4 * count_over_ranks(team, &larger) > count + count / 2) {
            free(larger.keys);
            return;
        }
        free(set->keys);
        *set = larger;
    }
}

/* This rank's chunks, and the number of all ranks', in which one that straddles blocks counts for each. The
 * shape stays 0 for a state that is better stored whole. Free the set's keys after a failure too. */
static bool survey(const LiveState *state, ChunkSet *set, Chunks *chunks, Error *error)
{
    Extent universe = state->cut->universe;
    Region box = state_box(state), own = decomposition_block(state->cut, state->team->rank);
    bool may_be_whole = box.rows == universe.rows && box.columns == universe.columns;
    *set = (ChunkSet){.side = SHORTEST_CHUNK_SIDE};
    *chunks = (Chunks){0};
    if (may_be_whole && (region_bytes(box) <= SMALL_PLANE_BYTES || looks_full(state, own)))
        return true;
    for (int layer = 0; layer < state_layers(state); layer++) {
        add_block(set, state_layer(state, layer), region_moved(own, -box.row, -box.column));
        tidy(set, set->side);
    }
    enlarge_chunks(state->team, set);
    TRY(team_agree(state->team,
                   !set->lacks_memory || fail(error, "out of memory while listing a state's chunks"), error));
    Extent shape = {min64(set->side, box.rows), min64(set->side / 8, divide_up(box.columns, 8))};
    int64_t count = count_over_ranks(state->team, set);
    if (!may_be_whole || chunks_bytes(count, shape) < region_bytes(box) / 2)
        *chunks = (Chunks){.count = count, .shape = shape};
    return true;
}

bool state_measure(const LiveState *state, int64_t *plane_bytes, Error *error)
{
    ChunkSet set;
    Chunks chunks;
    bool ok = survey(state, &set, &chunks, error);
    free(set.keys);
    *plane_bytes =
        chunks.shape.rows ? chunks_bytes(chunks.count, chunks.shape) : region_bytes(state_box(state));
    return ok;
}

/* The keys go up a binary tree to rank 0, and back to all. Every set has room for them. */
static void join_sets(Team *team, ChunkSet *set)
{
    int64_t step = 1;
    for (; step < team->size && team->rank % (2 * step) == 0; step *= 2) {
        int64_t count = 0;
        if (team->rank + step < team->size) {
            team_receive(team, &count, sizeof count, team->rank + step);
            team_receive(team, set->keys + set->count, 8 * count, team->rank + step);
        }
        set->count += count;
    }
    tidy(set, set->side);
    if (!team_is_root(team)) {
        team_send(team, &set->count, sizeof set->count, team->rank - step);
        team_send(team, set->keys, 8 * set->count, team->rank - step);
    }
    team_broadcast(team, &set->count, sizeof set->count);
    team_broadcast(team, set->keys, 8 * set->count);
}

static bool list_chunks(const LiveState *state, const ChunkSet *own, Chunks *chunks, Error *error)
{
    ChunkSet all = {memory_allocate(chunks->count, sizeof *all.keys, error), own->count, .side = own->side};
    chunks->at = memory_allocate(chunks->count, sizeof *chunks->at, error);
    bool ok = team_agree(state->team, all.keys && chunks->at, error);
    for (int64_t i = 0; ok && i < own->count; i++)
        all.keys[i] = own->keys[i];
    if (ok)
        join_sets(state->team, &all);
    Region box = state_box(state);
    for (chunks->count = 0; ok && chunks->count < all.count; chunks->count++) {
        uint64_t key = all.keys[chunks->count];
        chunks->at[chunks->count] =
            region_intersection((Region){box.row + (int64_t)(key >> 32),
                                         box.column + (int64_t)(key & UINT32_MAX), all.side, all.side},
                                box);
    }
    free(all.keys);
    return ok;
}

bool chunks_find(Chunks *chunks, const LiveState *state, Error *error)
{
    ChunkSet own;
    bool ok = survey(state, &own, chunks, error) &&
              (!chunks->shape.rows || list_chunks(state, &own, chunks, error));
    free(own.keys);
    return ok;
}
