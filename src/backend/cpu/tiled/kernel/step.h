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
#include "table.h"

enum { TILE_VECTORS = TILE_ROWS / VEC_WORDS };

typedef enum { BY_CONWAY, BY_PROGRAM, BY_OFFSETS } TileMethod;

INLINE CellTrio trio_at(const uint64_t *cells, int64_t stride)
{
    return trio_in_words(vec_load(cells - stride), vec_load_once(cells), vec_load(cells + stride));
}

/* The row below a tile in the first word, and the row above it in the last. */
INLINE Vec rim_at(const uint64_t *cells)
{
    Vec is_first = {~UINT64_C(0)};
    return vec_select(is_first, vec_load(cells + TILE_ROWS), vec_load(cells - VEC_WORDS));
}

/* The compiler makes only those parts that the circuit uses. */
#define TRIO_BETWEEN(join, upper, lower)            \
    ((CellTrio){join((upper).left, (lower).left),   \
                join((upper).self, (lower).self),   \
                join((upper).right, (lower).right), \
                {join((upper).sum.low, (lower).sum.low), join((upper).sum.high, (lower).sum.high)}})

/* The vectors before the first and after the last. */
typedef struct {
    CellTrio before, after;
} TileEnds;

INLINE TileEnds tile_ends(const uint64_t *cells, int64_t stride, CellTrio first, CellTrio last)
{
    CellTrio rim = trio_in_words(rim_at(cells - stride), rim_at(cells), rim_at(cells + stride));
    return (TileEnds){TRIO_BETWEEN(vec_one_before, rim, last), TRIO_BETWEEN(vec_one_after, first, rim)};
}

/* Leaves the next generation in `west`, from index 1 on. */
INLINE void run_program(const RuleProgram *program, const uint64_t *cells, int64_t stride,
                        Vec west[TILE_VECTORS + 2])
{
    Vec self[TILE_VECTORS + 2], east[TILE_VECTORS + 2];
    TileEnds ends =
        tile_ends(cells, stride, trio_at(cells, stride), trio_at(cells + TILE_ROWS - VEC_WORDS, stride));
#pragma GCC unroll 18
    for (int64_t i = 0; i < TILE_VECTORS + 2; i++) {
        CellTrio trio = i == 0             ? ends.before
                        : i > TILE_VECTORS ? ends.after
                                           : trio_at(cells + (i - 1) * VEC_WORDS, stride);
        west[i] = trio.left;
        self[i] = trio.self;
        east[i] = trio.right;
    }
    uint64_t *result = (uint64_t *)&west[1];
    if (program->step) {
        program->step(result, (uint64_t *)&self[1], (uint64_t *)&east[1], TILE_VECTORS, (const char *)cells,
                      0);
        return;
    }
    uint64_t spare[TILE_ROWS];
    interpret(program, spare, result, (uint64_t *)&self[1], (uint64_t *)&east[1], TILE_VECTORS);
    memcpy(result, spare, sizeof spare);
}

typedef struct {
    const Offset *offsets;
    const uint64_t *cells;
    int64_t stride;
} TileNeighbours;

INLINE Vec tile_neighbour(const void *context, int index)
{
    const TileNeighbours *neighbours = context;
    Offset offset = neighbours->offsets[index];
    const uint64_t *row = neighbours->cells + offset.row;
    int64_t stride = neighbours->stride;
    if (offset.column > 0)
        return vec_load(row) >> offset.column | vec_load(row + stride) << (64 - offset.column);
    if (offset.column < 0)
        return vec_load(row) << -offset.column | vec_load(row - stride) >> (64 + offset.column);
    return vec_load(row);
}

/* The cells of a mask that lie in the tile's vector of this index. */
INLINE Vec mask_from(TileMethod method, TileMask mask, int64_t index)
{
    Vec rows = method == BY_OFFSETS ? vec_indices() + (uint64_t)(index * VEC_WORDS)
                                    : vec_indices() * TILE_VECTORS + (uint64_t)index;
    return (Vec)((vec_splat(mask.rows) & vec_splat(1) << rows) != 0) & mask.columns;
}

/* Counts the set bits of a tile's vectors as they come. Where counting a vector is dear and an adder is
 * cheap, three vectors are first added up into two. */
typedef struct {
    Vec count, waiting[2];
} TileCounter;

INLINE void counter_add(TileCounter *counter, int64_t index, Vec bits)
{
#ifdef vec_ternary
    if (!POPCOUNT_IS_CHEAP && index < 2) {
        counter->waiting[index] = bits;
        return;
    }
    if (!POPCOUNT_IS_CHEAP && index == 2) {
        Sum sum = add_three(bits, counter->waiting[0], counter->waiting[1]);
        counter->count = popcount_add((Vec){0}, sum.high);
        counter->count += counter->count;
        bits = sum.low;
    }
#endif
    (void)index;
    counter->count = popcount_add(counter->count, bits);
}

typedef struct {
    TileCounts counts;
    uint64_t differs, top_differs, bottom_differs; /* columns: in any row, the first, the last */
} TileResult;

/* The masks are the updated and the counted cells, or NULL for all. */
INLINE TileResult step_tile(TileMethod method, const TileStep *step, const uint64_t *source, uint64_t *target,
                            int64_t stride, const TileMask *masks)
{
    TileCounter population = {0}, changes = {0};
    TileResult result;
    Vec differs = {0}, programmed[TILE_VECTORS + 2];
    if (method == BY_PROGRAM)
        run_program(step->program, source, stride, programmed);
    CellTrio level = trio_at(source, stride), last = trio_at(source + TILE_ROWS - VEC_WORDS, stride);
    TileEnds ends = tile_ends(source, stride, level, last);
    CellTrio above = ends.before;
#pragma GCC unroll 16
    for (int64_t i = 0; i < TILE_VECTORS; i++) {
        const uint64_t *cells = source + i * VEC_WORDS;
        CellTrio below = i == TILE_VECTORS - 1   ? ends.after
                         : i == TILE_VECTORS - 2 ? last
                                                 : trio_at(cells + VEC_WORDS, stride);
        TileNeighbours neighbours = {step->stencil->offsets, cells, stride};
        Vec next = method == BY_OFFSETS
                       ? next_by_count(step->stencil, level.self, tile_neighbour, &neighbours)
                   : method == BY_PROGRAM ? programmed[i + 1]
                   : i % 2                ? next_in_life(below, level, above)
                                          : next_in_life(above, level, below);
        Vec earlier = vec_load(target + i * VEC_WORDS),
            counted = masks ? mask_from(method, masks[1], i) : ~(Vec){0};
        if (masks)
            next = vec_select(mask_from(method, masks[0], i), next, earlier);
        vec_store(target + i * VEC_WORDS, next);
        counter_add(&population, i, next & counted);
        counter_add(&changes, i, (next ^ level.self) & counted);
        if (i == 0)
            result.top_differs = (next ^ earlier)[0];
        if (i == TILE_VECTORS - 1)
            result.bottom_differs = (next ^ earlier)[VEC_WORDS - 1];
        differs = i == 0 ? next ^ earlier : GATE(differs, next, earlier, 0xF6, differs | (next ^ earlier));
        above = level;
        level = below;
    }
    result.counts = vec_sum(popcount_words(population.count) | popcount_words(changes.count) << 32);
    result.differs = vec_any(differs);
    return result;
}

/* Which of the tiles above, at and below this one see a difference in the given columns. */
INLINE uint64_t three_reached(TileResult result, uint64_t columns)
{
    return (uint64_t)((result.top_differs & columns) != 0) + 2 * (uint64_t)((result.differs & columns) != 0) +
           4 * (uint64_t)((result.bottom_differs & columns) != 0);
}

/* Steps some tiles of a group, and wakes what they reach. */
INLINE Reached step_members(TileMethod method, TileStep *step, int64_t group, uint64_t members,
                            const TileMask *masks)
{
    Extent reach = method == BY_OFFSETS ? step->stencil->reach : (Extent){1, 1};
    uint64_t west = low_bits(reach.columns), east = ~low_bits(TILE_COLUMNS - reach.columns);
    Cell first = tile_set_place(&step->woken, group);
    int64_t stride = step->stride, offset = first.column * stride + first.row * TILE_ROWS;
    const uint64_t *source = step->source + offset;
    uint64_t *target = step->target + offset, empty = 0, signature = 0;
    TileCounts *counts = step->tile_counts + first.column * step->tile_rows + first.row, growth = 0;
    Reached reached = {0};
    for (uint64_t rest = members; rest; rest &= rest - 1) {
        int64_t tile = __builtin_ctzll(rest);
        TileResult result =
            step_tile(method, step, source + tile * TILE_ROWS, target + tile * TILE_ROWS, stride, masks);
        if (reach.rows > 1)
            result.top_differs = result.bottom_differs = result.differs;
        reached.middle |= three_reached(result, ~UINT64_C(0)) << tile;
        /* A difference is seldom in a corner. */
        if (__builtin_expect(((result.top_differs | result.bottom_differs) & (west | east)) != 0, false)) {
            reached.west |= three_reached(result, west) << tile;
            reached.east |= three_reached(result, east) << tile;
        }
        reached.west |= (uint64_t)((result.differs & west) != 0) << 1 << tile;
        reached.east |= (uint64_t)((result.differs & east) != 0) << 1 << tile;
        signature += result.differs;
        growth += result.counts - counts[tile];
        counts[tile] = result.counts;
        /* If it has no live cells and none changed, then the other phase has none either. */
        if (!result.counts)
            empty |= rest & -rest;
    }
    tile_set_add_reached(&step->woken, group, reached);
    uint64_t occupied = step->occupied.levels[0][group];
    if ((occupied & members) != (members & ~empty)) {
        tile_set_take(&step->occupied, group);
        tile_set_add(&step->occupied, group, (occupied | members) & ~empty);
    }
    step->stepped += __builtin_popcountll(members);
    step->growth.population += (int32_t)growth;
    step->growth.changes += (int64_t)(growth - (uint64_t)(int32_t)growth) >> 32;
    if (!masks)
        step->signature += (signature + reached.middle) * (uint64_t)(2 * group + 1);
    return reached;
}

INLINE void step_groups(TileMethod method, TileStep *step, int64_t group, int64_t end)
{
    for (; (group = tile_set_next(&step->awake, group)) < end; group++) {
        uint64_t members = tile_set_take(&step->awake, group);
        Cell first = tile_set_place(&step->awake, group);
        Region interior = step->interior;
        int64_t top = first.row + __builtin_ctzll(members),
                bottom = first.row + 63 - __builtin_clzll(members);
        if (__builtin_expect(first.column < interior.column ||
                                 first.column >= interior.column + interior.columns || top < interior.row ||
                                 bottom >= interior.row + interior.rows,
                             false) &&
            !(members = step->step_border(step, group, members)))
            continue;
        step_members(method, step, group, members, NULL);
    }
}

static void step_awake_tiles(TileStep *step, int64_t first_group, int64_t end_group)
{
    if (step->stencil->kind == STENCIL_LIFE)
        step_groups(BY_CONWAY, step, first_group, end_group);
    else if (step->program)
        step_groups(BY_PROGRAM, step, first_group, end_group);
    else
        step_groups(BY_OFFSETS, step, first_group, end_group);
}

static Reached step_border_tiles(TileStep *step, int64_t group, uint64_t members, const TileMask masks[2])
{
    if (step->stencil->kind == STENCIL_LIFE)
        return masks ? step_members(BY_CONWAY, step, group, members, masks)
                     : step_members(BY_CONWAY, step, group, members, NULL);
    return step->program ? step_members(BY_PROGRAM, step, group, members, masks)
                         : step_members(BY_OFFSETS, step, group, members, masks);
}

static int64_t count_columns(const uint64_t *words, int64_t rows, uint64_t columns)
{
    int64_t count = 0;
    for (int64_t row = 0; row < rows; row++)
        count += __builtin_popcountll(words[row] & columns);
    return count;
}

static const TileKernel tile_kernel = {step_awake_tiles, step_border_tiles, count_columns};
