/* Steps tiles, counts their cells, and finds where they differ from two generations back.
 *
 * A cell's neighbours to the sides come from shifting the words, with one bit from the tile next door. The
 * rows are dealt out among the vectors so that those above and below are the same word of the vectors before
 * and after. With four words in a vector, these are the rows:
 *
 *     before    -1   7  15  23       the last vector, moved by a word, with a row of the tile above
 *     first      0   8  16  24
 *     ...
 *     last       7  15  23  31
 *     after      8  16  24  32       the first vector likewise, with a row of the tile below
 *
 * Rules that reach further keep their rows in plain order, and load each neighbour from where it is. */
#pragma once

#include "backend/cpu/simd/interpreter.h"
#include "backend/cpu/simd/offsets.h"
#include "model/bitplanes.h"
#include "table.h"

enum { TILE_VECTORS = TILE_ROWS / VEC_WORDS };

/* Bitplane 0 of the tiles around one, in the source phase. */
typedef struct {
    const uint64_t *cells;
    const TileId *ids;
    int64_t tile_words;
} Around;

INLINE const uint64_t *cells_toward(Around around, int direction)
{
    return around.cells + around.ids[direction] * around.tile_words;
}

INLINE CellTrio trio_at(Around around, int64_t vector)
{
    int64_t word = vector * VEC_WORDS;
    return trio_in_words(vec_load(cells_toward(around, WEST) + word),
                         vec_load_once(cells_toward(around, HERE) + word),
                         vec_load(cells_toward(around, EAST) + word));
}

/* Returns the row below a tile in the first word, and the row above it in the last word. */
INLINE Vec outer_rows_at(Around around, int direction)
{
    Vec is_first = {~UINT64_C(0)};
    return vec_select(is_first, vec_load(cells_toward(around, direction + 1)),
                      vec_load(cells_toward(around, direction - 1) + TILE_ROWS - VEC_WORDS));
}

/* Joins two trios, vector by vector. The compiler computes only the parts that the circuit uses. */
#define TRIO_BETWEEN(join, upper, lower)            \
    ((CellTrio){join((upper).left, (lower).left),   \
                join((upper).self, (lower).self),   \
                join((upper).right, (lower).right), \
                {join((upper).sum.low, (lower).sum.low), join((upper).sum.high, (lower).sum.high)}})

/* The vectors before the first and after the last. */
typedef struct {
    CellTrio before, after;
} TileEnds;

INLINE TileEnds tile_ends(Around around, CellTrio first, CellTrio last)
{
    CellTrio outer =
        trio_in_words(outer_rows_at(around, WEST), outer_rows_at(around, HERE), outer_rows_at(around, EAST));
    return (TileEnds){TRIO_BETWEEN(vec_one_before, outer, last), TRIO_BETWEEN(vec_one_after, first, outer)};
}

INLINE void apply_conway(Around around, Vec next[TILE_VECTORS])
{
    CellTrio level = trio_at(around, 0), last = trio_at(around, TILE_VECTORS - 1);
    TileEnds ends = tile_ends(around, level, last);
    CellTrio above = ends.before;
#pragma GCC unroll 16
    for (int64_t i = 0; i < TILE_VECTORS; i++) {
        CellTrio below = i == TILE_VECTORS - 1   ? ends.after
                         : i == TILE_VECTORS - 2 ? last
                                                 : trio_at(around, i + 1);
        next[i] = i % 2 ? next_in_life(below, level, above) : next_in_life(above, level, below);
        above = level;
        level = below;
    }
}

INLINE void apply_circuit(const RuleProgram *program, Around around, Vec next[TILE_VECTORS])
{
    Vec west[TILE_VECTORS + 2], self[TILE_VECTORS + 2], east[TILE_VECTORS + 2];
    TileEnds ends = tile_ends(around, trio_at(around, 0), trio_at(around, TILE_VECTORS - 1));
#pragma GCC unroll 18
    for (int64_t i = 0; i < TILE_VECTORS + 2; i++) {
        CellTrio trio = i == 0 ? ends.before : i > TILE_VECTORS ? ends.after : trio_at(around, i - 1);
        west[i] = trio.left;
        self[i] = trio.self;
        east[i] = trio.right;
    }
    uint64_t *result = (uint64_t *)&west[1];
    if (!program->step) {
        interpret(program, (uint64_t *)next, result, (uint64_t *)&self[1], (uint64_t *)&east[1],
                  TILE_VECTORS);
        return;
    }
    program->step(result, (uint64_t *)&self[1], (uint64_t *)&east[1], TILE_VECTORS, (const char *)self, 0);
    memcpy(next, result, TILE_VECTORS * sizeof *next);
}

/* A rule with offsets reads a copy of the 3 x 3 tiles, column by column. `cells` points to one vector of the
 * middle tile in that copy. */
enum { COLUMN_WORDS = 3 * TILE_ROWS };
typedef struct {
    const Offset *offsets;
    const uint64_t *cells;
} TileNeighbours;

INLINE Vec tile_neighbour(const void *context, int index)
{
    const TileNeighbours *neighbours = context;
    Offset offset = neighbours->offsets[index];
    const uint64_t *row = neighbours->cells + offset.row;
    if (offset.column > 0)
        return vec_load(row) >> offset.column | vec_load(row + COLUMN_WORDS) << (64 - offset.column);
    if (offset.column < 0)
        return vec_load(row) << -offset.column | vec_load(row - COLUMN_WORDS) >> (64 + offset.column);
    return vec_load(row);
}

INLINE void apply_offsets(const Stencil *stencil, Around around, Vec next[TILE_VECTORS])
{
    uint64_t cells[DIRECTIONS * TILE_ROWS];
    for (int64_t direction = 0; direction < DIRECTIONS; direction++)
        memcpy(cells + direction * TILE_ROWS, cells_toward(around, (int)direction),
               TILE_ROWS * sizeof *cells);
    for (int64_t i = 0; i < TILE_VECTORS; i++) {
        TileNeighbours neighbours = {stencil->offsets, cells + (int64_t)HERE * TILE_ROWS + i * VEC_WORDS};
        next[i] = next_by_count(stencil, vec_load(neighbours.cells), tile_neighbour, &neighbours);
    }
}

/* Counts the set bits of a tile, as one sum in each word. Where counting a vector is slow, adders first
 * reduce three vectors to two, or seven to three. */
INLINE Vec count_in_words(const Vec *bits)
{
    Vec count = {0};
    int first = POPCOUNT_IS_CHEAP ? 0 : TILE_VECTORS < 7 ? 3 : 7;
    if (first) {
        Vec ones = bits[0], twos = add_two_to(&ones, two_of(bits[1], bits[2]));
        if (first == 7) {
            Two carries = add_four_to(&ones, two_of(bits[3], bits[4]), two_of(bits[5], bits[6]));
            count = popcount_add(count, add_two_to(&twos, carries));
        }
        count = popcount_add(2 * popcount_add(2 * count, twos), ones);
    }
#pragma GCC unroll 16
    for (int i = first; i < TILE_VECTORS; i++)
        count = popcount_add(count, bits[i]);
    return popcount_words(count);
}

INLINE uint64_t signature_of(const Tile *tile, uint64_t differs)
{
    return differs * ((uint64_t)(uint32_t)tile->row << 21 ^ (uint64_t)(uint32_t)tile->column << 1 ^ 1);
}

/* The columns in which a tile differs from two generations before: in any row, in the top row, and in the
 * bottom row. */
typedef struct {
    uint64_t any, top, bottom;
} Differences;

/* Returns three bits, which say whether a difference in the given columns reaches the row of tiles above,
 * this row, and the row below. */
INLINE unsigned three_reached(Differences differs, uint64_t columns)
{
    return (unsigned)((differs.top & columns) != 0) + 2 * (unsigned)((differs.any & columns) != 0) +
           4 * (unsigned)((differs.bottom & columns) != 0);
}

/* Wakes a tile if `wanted` is 1. The CPU could not predict that, so there is no branch. If `woken` is NULL,
 * only the tile's flag is set, and the list is made later. Tile 0 never counts as asleep. */
INLINE void wake_if(TileList *woken, uint8_t *is_asleep, TileId id, unsigned wanted)
{
    if (!woken) {
        is_asleep[id & -wanted] = 0;
        return;
    }
    unsigned wakes = is_asleep[id] & wanted;
    woken->ids[woken->count] = id;
    woken->count += wakes;
    is_asleep[id] ^= (uint8_t)wakes;
}

/* Wakes the tiles that a tile's differences reach, and returns the set of their directions. */
INLINE unsigned wake_reached(TileList *woken, uint8_t *is_asleep, const TileId *around, Differences differs)
{
    const uint64_t west = 1, east = UINT64_C(1) << 63;
    unsigned reached = three_reached(differs, ~UINT64_C(0)) << NORTH |
                       (unsigned)(differs.any & west) << WEST | (unsigned)(differs.any >> 63) << EAST;
    wake_if(woken, is_asleep, around[HERE], differs.any != 0);
    wake_if(woken, is_asleep, around[NORTH], differs.top != 0);
    wake_if(woken, is_asleep, around[SOUTH], differs.bottom != 0);
    wake_if(woken, is_asleep, around[WEST], differs.any & west);
    wake_if(woken, is_asleep, around[EAST], (unsigned)(differs.any >> 63));
    /* A difference is seldom in a corner. */
    if (__builtin_expect(((differs.top | differs.bottom) & (west | east)) != 0, false)) {
        reached |= three_reached(differs, west) << NORTH_WEST | three_reached(differs, east) << NORTH_EAST;
        for (int corner = NORTH_WEST; corner <= SOUTH_EAST; corner += 2)
            wake_if(woken, is_asleep, around[corner], reached >> corner & 1);
    }
    return reached;
}

/* `counts` has the population in its low half, and the changes in its high half. */
typedef struct {
    Differences differs;
    uint64_t counts;
} TileResult;

INLINE TileResult store_tile(const Vec next[TILE_VECTORS], const uint64_t *source, uint64_t *target)
{
    TileResult result;
    Vec differs = {0}, changes[TILE_VECTORS];
#pragma GCC unroll 16
    for (int64_t i = 0; i < TILE_VECTORS; i++) {
        Vec earlier = vec_load(target + i * VEC_WORDS);
        changes[i] = next[i] ^ vec_load(source + i * VEC_WORDS);
        vec_store(target + i * VEC_WORDS, next[i]);
        if (i == 0)
            result.differs.top = (next[i] ^ earlier)[0];
        if (i == TILE_VECTORS - 1)
            result.differs.bottom = (next[i] ^ earlier)[VEC_WORDS - 1];
        differs =
            i == 0 ? next[i] ^ earlier : GATE(differs, next[i], earlier, 0xF6, differs | (next[i] ^ earlier));
    }
    result.counts = vec_sum(count_in_words(next) | count_in_words(changes) << 32);
    result.differs.any = vec_any(differs);
    return result;
}

/* A tile's results come at the end of a long chain of vector instructions. So they are only stored at first,
 * and are looked at after a whole batch of tiles. That lets the processor work on several tiles at once. */
enum { BATCH_TILES = 128, PREFETCHED_TILES = 4 };
typedef struct {
    TileId ids[BATCH_TILES];
    TileResult results[BATCH_TILES];
    int64_t count;
} TileBatch;

/* The tiles come row by row, so of a tile's neighbours only the one below has not been read lately. */
INLINE void prefetch_tile(const Tile *tiles, const uint64_t *from, const uint64_t *to, size_t id)
{
    for (int64_t word = 0; word < TILE_ROWS; word += LINE_WORDS) {
        __builtin_prefetch(from + id * TILE_ROWS + word);
        __builtin_prefetch(to + id * TILE_ROWS + word);
    }
    __builtin_prefetch(from + (size_t)tiles[id].around[SOUTH] * TILE_ROWS);
}

/* Steps a batch of the awake tiles, from index `first` on. Tiles of a kind after last_kind are not stepped,
 * but appended to `kept`. */
INLINE void step_batch(bool is_conway, const TileStep *step, TileKind last_kind, int64_t first,
                       TileList *kept, TileBatch *batch)
{
    const Tile *tiles = step->arrays->tiles;
    const uint64_t *from = step->arrays->cells[step->source];
    uint64_t *to = step->arrays->cells[!step->source];
    const TileList awake = step->arrays->awake[step->source];
    int64_t count = 0;
    for (int64_t at = first, end = min64(first + BATCH_TILES, awake.count); at < end; at++) {
        size_t id = awake.ids[at];
        if (__builtin_expect(tiles[id].kind > last_kind, false)) {
            kept->ids[kept->count++] = (TileId)id;
            continue;
        }
        if (at + (int64_t)2 * PREFETCHED_TILES < awake.count) {
            __builtin_prefetch(tiles + awake.ids[at + (int64_t)2 * PREFETCHED_TILES]);
            prefetch_tile(tiles, from, to, awake.ids[at + PREFETCHED_TILES]);
        }
        Vec next[TILE_VECTORS];
        Around around = {from, tiles[id].around, TILE_ROWS};
        if (is_conway)
            apply_conway(around, next);
        else
            apply_circuit(step->program, around, next);
        batch->ids[count] = (TileId)id;
        batch->results[count++] = store_tile(next, from + id * TILE_ROWS, to + id * TILE_ROWS);
    }
    batch->count = count;
}

/* Takes in a batch's results: it updates the counts and the signature, and wakes tiles. Afterwards the batch
 * has only the tiles that raise an alert, with the reached directions in place of their counts. */
INLINE void note_batch(bool lists_woken, TileStep *step, TileBatch *batch)
{
    const int source = step->source;
    TileArrays *arrays = step->arrays;
    Tile *tiles = arrays->tiles;
    uint8_t *sleeps_now = arrays->is_asleep[source], *sleeps_next = arrays->is_asleep[!source];
    TileList woken = arrays->awake[!source];
    uint64_t growth = 0, signature = 0;
    int64_t alerts = 0;
    for (int64_t i = 0, count = batch->count; i < count; i++) {
        TileId id = batch->ids[i];
        TileResult result = batch->results[i];
        Tile *tile = &tiles[id];
        TileCounts *counts = &tile->counts[!source];
        growth += result.counts - (counts->population | (uint64_t)counts->changes << 32);
        counts->population = (uint16_t)result.counts;
        counts->changes = (uint16_t)(result.counts >> 32);
        sleeps_now[id] = 1;
        unsigned reached =
            wake_reached(lists_woken ? &woken : NULL, sleeps_next, tile->around, result.differs);
        signature += signature_of(tile, result.differs.any + reached);
        if (__builtin_expect((reached & tile->alerts) != 0, false)) {
            batch->ids[alerts] = id;
            batch->results[alerts++].counts = reached;
        }
    }
    batch->count = alerts;
    arrays->awake[!source].count = woken.count;
    step->growth.population += (int32_t)growth;
    step->growth.changes += (int64_t)(growth - (uint64_t)(int32_t)growth) >> 32;
    step->signature += signature;
}

static void step_awake_tiles(TileStep *step, TileKind last_kind)
{
    TileList *awake = &step->arrays->awake[step->source];
    TileList kept = {0};
    for (int64_t first = 0; first < awake->count; first += BATCH_TILES) {
        TileBatch batch;
        kept.ids = awake->ids; /* An alert may have moved the list. */
        if (step->program)
            step_batch(false, step, last_kind, first, &kept, &batch);
        else
            step_batch(true, step, last_kind, first, &kept, &batch);
        if (step->is_crowded)
            note_batch(false, step, &batch);
        else
            note_batch(true, step, &batch);
        for (int64_t i = 0; i < batch.count; i++)
            step->alert(step, batch.ids[i], (unsigned)batch.results[i].counts);
    }
    awake->count = kept.count;
}

static void apply_rule_to_tile(const TileStep *step, TileId id, uint64_t words[TILE_ROWS])
{
    const TileArrays *arrays = step->arrays;
    Around around = {arrays->cells[step->source], arrays->tiles[id].around, arrays->tile_words};
    Vec next[TILE_VECTORS];
    if (step->program)
        apply_circuit(step->program, around, next);
    else if (step->stencil->kind == STENCIL_LIFE)
        apply_conway(around, next);
    else
        apply_offsets(step->stencil, around, next);
    memcpy(words, next, sizeof next);
}

/* Ages a vector of cells. The bitplanes above the first hold the age of a dying cell, which goes up by one,
 * and from the last age back to 0. Cells that are dying cannot be born. */
INLINE void age_cells(int bitplane_count, const Stencil *stencil, const uint64_t *source,
                      Vec bitplanes[MAX_BITPLANES])
{
    Vec dying = {0}, expired = ~(Vec){0};
    for (int64_t bitplane = 1; bitplane < bitplane_count; bitplane++) {
        bitplanes[bitplane] = vec_load(source + bitplane * TILE_ROWS);
        dying |= bitplanes[bitplane];
        expired &=
            stencil->rule.dying_states >> (bitplane - 1) & 1 ? bitplanes[bitplane] : ~bitplanes[bitplane];
    }
    bitplanes[0] &= ~dying;
    Vec carry = dying | (vec_load(source) & ~bitplanes[0]);
    for (int bitplane = 1; bitplane < bitplane_count; bitplane++) {
        Vec age = bitplanes[bitplane];
        bitplanes[bitplane] = (age ^ carry) & ~expired;
        carry &= age;
    }
}

/* Returns a mask's cells in one vector of a tile. Each word of `rows` has the bit of the row that the
 * vector's word holds. */
INLINE Vec cells_in(TileMask mask, Vec rows)
{
    return (Vec)((rows & mask.rows) != 0) & mask.columns;
}

INLINE TileMask commit_with_bitplanes(int bitplane_count, TileStep *step, TileId id,
                                      const uint64_t next[TILE_ROWS], TileMask updated, TileMask own)
{
    const Stencil *stencil = step->stencil;
    const TileArrays *arrays = step->arrays;
    const uint64_t *source = arrays->cells[step->source] + id * arrays->tile_words;
    uint64_t *target = arrays->cells[!step->source] + id * arrays->tile_words;
    bool is_dealt = stencil->reach.rows == 1 && stencil->reach.columns == 1;
    Vec rows = vec_splat(1) << vec_indices() * (uint64_t)(is_dealt ? TILE_VECTORS : 1);
    Vec population = {0}, changes = {0}, dying = {0}, differing_rows = {0}, differing = {0},
        own_differing = {0};
    for (int64_t word = 0; word < TILE_ROWS; word += VEC_WORDS, rows <<= is_dealt ? 1 : VEC_WORDS) {
        Vec bitplanes[MAX_BITPLANES], stored = cells_in(updated, rows), counted = cells_in(own, rows);
        Vec differs = {0}, aged = {0};
        bitplanes[0] = vec_load(next + word);
        age_cells(bitplane_count, stencil, source + word, bitplanes);
        population = popcount_add(population, bitplanes[0] & counted);
        changes = popcount_add(changes, vec_differences(bitplanes[0], vec_load(source + word), counted));
        for (int64_t bitplane = 0; bitplane < bitplane_count; bitplane++) {
            uint64_t *cells = target + bitplane * TILE_ROWS + word;
            Vec flips = vec_differences(bitplanes[bitplane], vec_load(cells), stored);
            vec_store(cells, vec_load(cells) ^ flips);
            differs |= flips;
            aged |= bitplane ? bitplanes[bitplane] : (Vec){0};
        }
        dying = popcount_add(dying, aged & counted);
        differing |= differs;
        own_differing |= differs & counted;
        differing_rows |= (Vec)(differs != 0) & rows;
    }
    uint64_t sums =
        vec_sum(popcount_words(population) | popcount_words(changes) << 16 | popcount_words(dying) << 32);
    Tile *tile = &arrays->tiles[id];
    TileCounts before = tile->counts[!step->source],
               after = {(uint16_t)sums, (uint16_t)(sums >> 16), (uint16_t)(sums >> 32)};
    tile->counts[!step->source] = after;
    step->growth.population += after.population - before.population;
    step->growth.changes += after.changes - before.changes;
    step->growth.dying += after.dying - before.dying;
    step->signature += signature_of(tile, vec_any(own_differing));
    return (TileMask){vec_any(differing_rows), vec_any(differing)};
}

/* A few bitplanes fit in registers if the compiler knows their number, so the common numbers get code of
 * their own. */
static TileMask commit_tile(TileStep *step, TileId id, const uint64_t next[TILE_ROWS], TileMask updated,
                            TileMask own)
{
    int bitplanes = step->stencil->bitplanes;
    return bitplanes == 1   ? commit_with_bitplanes(1, step, id, next, updated, own)
           : bitplanes == 2 ? commit_with_bitplanes(2, step, id, next, updated, own)
           : bitplanes == 3 ? commit_with_bitplanes(3, step, id, next, updated, own)
                            : commit_with_bitplanes(bitplanes, step, id, next, updated, own);
}

static int64_t count_columns(const uint64_t *words, int64_t rows, uint64_t columns)
{
    int64_t count = 0;
    for (int64_t row = 0; row < rows; row++)
        count += __builtin_popcountll(words[row] & columns);
    return count;
}

static const TileKernel tile_kernel = {step_awake_tiles, apply_rule_to_tile, commit_tile, count_columns};
