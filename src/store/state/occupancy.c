/* Finds out whether a state is mostly empty, and if so which chunks hold its cells. */
#include "chunks.h"

#include "census/number_set.h"

#include <stdlib.h>

enum { SHORTEST_CHUNK_SIDE = 128, FEW_CHUNKS = 1024, SMALL_PLANE_BYTES = 1 << 20 };

/* Chunks are numbered by their place in the state's box: so many down times 2^32, plus so many across. */
typedef struct {
    NumberSet numbers;
    int64_t side;
} ChunkSet;

static bool add_chunk_at(ChunkSet *set, int64_t row, int64_t column, Error *error)
{
    return number_set_add(&set->numbers, (row / set->side) << 32 | column / set->side, error);
}

static Region chunk_in(const ChunkSet *set, int64_t index)
{
    int64_t number = set->numbers.numbers[index];
    return (Region){(number >> 32) * set->side, (number & UINT32_MAX) * set->side, set->side, set->side};
}

/* A word of cells touches two chunks at most: those of its first and its last live cell. */
static bool add_block(ChunkSet *set, const Block *block, Region own, Error *error)
{
    for (Band band = block_bands(block); band_next_occupied(&band, block);)
        for (int64_t done = 0, rows; done < band.region.rows; done += rows) {
            int64_t row = own.row + band.region.row + done;
            rows = min64(band.region.rows - done, set->side - wrap64(row, set->side));
            for (int64_t word = 0; word < band.pitch; word++) {
                uint64_t cells = 0;
                for (int64_t line = done * band.planes; line < (done + rows) * band.planes; line++)
                    cells |= band.words[line * band.pitch + word];
                int64_t column = own.column + band.region.column + 64 * word;
                TRY(!cells || (add_chunk_at(set, row, column + __builtin_ctzll(cells), error) &&
                               add_chunk_at(set, row, column + 63 - __builtin_clzll(cells), error)));
            }
        }
    return true;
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

static int64_t count_over_ranks(Team *team, ChunkSet *set)
{
    number_set_sort(&set->numbers);
    uint64_t count = (uint64_t)set->numbers.count;
    team_sum(team, &count, 1);
    return (int64_t)count;
}

/* Rank 0 indexes every chunk, so many small ones give way to larger ones if those take little more room. */
static bool enlarge_chunks(Team *team, ChunkSet *set, Error *error)
{
    for (int64_t count;
         set->side < LONGEST_CHUNK_SIDE && (count = count_over_ranks(team, set)) > FEW_CHUNKS;) {
        ChunkSet larger = {.side = 2 * set->side};
        bool ok = true;
        for (int64_t i = 0; ok && i < set->numbers.count; i++)
            ok = add_chunk_at(&larger, chunk_in(set, i).row, chunk_in(set, i).column, error);
        ok = team_agree(team, ok, error);
        if (!ok || 4 * count_over_ranks(team, &larger) > count + count / 2) {
            free(larger.numbers.numbers);
            return ok;
        }
        free(set->numbers.numbers);
        *set = larger;
    }
    return true;
}

/* This rank's chunks, and the number of all ranks', in which one that straddles blocks counts for each. The
 * shape stays 0 for a state that is better stored whole. Free the set's numbers after a failure too. */
static bool survey(const LiveState *state, ChunkSet *set, Chunks *chunks, Error *error)
{
    Extent universe = state->cut->universe;
    Region box = state_box(state), own = decomposition_block(state->cut, state->team->rank);
    bool may_be_whole = box.rows == universe.rows && box.columns == universe.columns;
    *set = (ChunkSet){.side = SHORTEST_CHUNK_SIDE};
    *chunks = (Chunks){0};
    if (may_be_whole && (region_bytes(box) <= SMALL_PLANE_BYTES || looks_full(state, own)))
        return true;
    bool ok = true;
    for (int layer = 0; ok && layer < state_layers(state); layer++)
        ok = add_block(set, state_layer(state, layer), region_moved(own, -box.row, -box.column), error);
    TRY(team_agree(state->team, ok, error));
    TRY(enlarge_chunks(state->team, set, error));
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
    free(set.numbers.numbers);
    *plane_bytes =
        chunks.shape.rows ? chunks_bytes(chunks.count, chunks.shape) : region_bytes(state_box(state));
    return ok;
}

static bool list_chunks(const LiveState *state, ChunkSet *set, Chunks *chunks, Error *error)
{
    TRY(number_set_unite(state->team, &set->numbers, error));
    chunks->count = set->numbers.count;
    chunks->at = team_allocate(state->team, chunks->count, sizeof *chunks->at, error);
    TRY(chunks->at);
    Region box = state_box(state);
    for (int64_t i = 0; i < chunks->count; i++)
        chunks->at[i] = region_intersection(region_moved(chunk_in(set, i), box.row, box.column), box);
    return true;
}

bool chunks_find(Chunks *chunks, const LiveState *state, Error *error)
{
    ChunkSet own;
    bool ok = survey(state, &own, chunks, error) &&
              (!chunks->shape.rows || list_chunks(state, &own, chunks, error));
    free(own.numbers.numbers);
    return ok;
}
