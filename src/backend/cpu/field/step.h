/* Steps the field's tiles (table.h). The cells along a padded tile's sides lack some neighbours, and so come
 * out wrong. The error moves inwards by one cell in each generation, and after a pass it has just filled the
 * padding. */
#pragma once

#include "backend/cpu/simd/circuits.h"
#include "backend/cpu/simd/interpreter.h"
#include "table.h"

enum { PADDED_VECTORS = PADDED_WORDS / VEC_WORDS, SECTION_ROWS = STRIP_ROWS / PADDED_VECTORS };

typedef uint32_t Rows __attribute__((vector_size(sizeof(Vec))));

#ifndef vec_half_before
#define vec_half_before(vector) ((vector) << 32 | vec_one_before(vector, vector) >> 32)
#define vec_half_after(vector) ((vector) >> 32 | vec_one_after(vector, vector) << 32)
#endif

INLINE Vec rows_load(const uint32_t *rows)
{
    Vec vector;
    memcpy(&vector, rows, sizeof vector);
    return vector;
}

INLINE void rows_store(uint32_t *rows, Vec vector)
{
    memcpy(rows, &vector, sizeof vector);
}

/* Returns a mask of the tile's own cells, for the padded tile's vector with this index. */
INLINE Vec own_cells(int index)
{
    Vec even = (vec_indices() * 2 * PADDED_VECTORS) + (uint64_t)(index % PADDED_VECTORS);
    Rows rows = (Rows)(even | (even + PADDED_VECTORS) << 32);
    return (Vec)((Rows)(rows - FIELD_PASS < FIELD_TILE) & TILE_BITS);
}

/* Stores only the tile's own rows. Loading the other rows to store them back would wait for the tile above,
 * which has just written there. */
INLINE void store_own_cells(uint32_t *rows, Vec cells, int index)
{
    cells &= own_cells(index);
#if defined(vec_store_halves)
    vec_store_halves(rows, cells, own_cells(index));
#elif defined(vec_store_inner_halves)
    vec_store_inner_halves(rows, cells);
#else
    int first = (FIELD_PASS + PADDED_VECTORS - 1 - index % PADDED_VECTORS) / PADDED_VECTORS;
    memcpy(rows + first, (const uint32_t *)&cells + first, FIELD_TILE / PADDED_VECTORS * sizeof *rows);
#endif
}

INLINE CellTrio trio_in_rows(Vec cells)
{
    return trio_of(cells + cells, cells, cells >> 1);
}

#define TRIO_MOVED(move, trio)      \
    ((CellTrio){move((trio).left),  \
                move((trio).self),  \
                move((trio).right), \
                {move((trio).sum.low), move((trio).sum.high)}})

INLINE Sum sum_now(Sum sum)
{
    return (Sum){vec_now(sum.low), vec_now(sum.high)};
}

/* Computes a row's sum, and sends the rest of its trio to memory. Of the left and right cells, the circuit
 * needs only where both live. */
INLINE void sum_and_set_aside(CellTrio *trio, Sum *sum, Vec cells)
{
    CellTrio whole = trio_in_rows(cells);
    trio->left = whole.left & whole.right;
    trio->self = cells;
    __asm__ volatile("" : "+m"(trio->left), "+m"(trio->self));
    *sum = sum_now(whole.sum);
}

/* Steps Conway's rule in AVX2's 16 registers, which cannot hold the trios of a whole padded tile. GCC would
 * spill just what the next gate waits for, so this function says what goes to memory, and fixes the order. */
INLINE void step_in_few_registers(Vec *padded)
{
    CellTrio aside[4];
    Sum sums[4];
    sum_and_set_aside(&aside[1], &sums[1], padded[1]);
    sum_and_set_aside(&aside[0], &sums[0], padded[0]);
    sum_and_set_aside(&aside[3], &sums[3], padded[3]);
    Sum before = sum_now((Sum){vec_half_before(sums[3].low), vec_half_before(sums[3].high)});
    aside[3].sum = sums[3];
    __asm__ volatile("" : "+m"(aside[3].sum));
    sum_and_set_aside(&aside[2], &sums[2], padded[2]);
#define TRIO(i) ((CellTrio){aside[i].left, aside[i].self, aside[i].left, sums[i]})
    padded[1] = vec_now(next_in_life(TRIO(2), TRIO(1), TRIO(0)));
    Sum after = sum_now((Sum){vec_half_after(sums[0].low), vec_half_after(sums[0].high)});
    padded[0] = vec_now(next_in_life((CellTrio){.sum = before}, TRIO(0), TRIO(1)));
    __asm__ volatile("" : "+m"(aside[3].sum));
    sums[3] = aside[3].sum;
    padded[3] = vec_now(next_in_life((CellTrio){.sum = after}, TRIO(3), TRIO(2)));
    padded[2] = vec_now(next_in_life(TRIO(1), TRIO(2), TRIO(3)));
#undef TRIO
}

INLINE void step_padded_tile(const RuleProgram *program, Vec padded[PADDED_VECTORS])
{
    if (PADDED_VECTORS == 4 && !program) {
        step_in_few_registers(padded);
        return;
    }
    CellTrio trios[PADDED_VECTORS + 2];
    trios[PADDED_VECTORS] = trio_in_rows(padded[PADDED_VECTORS - 1]);
    trios[0] = TRIO_MOVED(vec_half_before, trios[PADDED_VECTORS]);
    trios[1] = trio_in_rows(padded[0]);
    trios[PADDED_VECTORS + 1] = TRIO_MOVED(vec_half_after, trios[1]);
#pragma GCC unroll 8
    for (int i = 1; i < PADDED_VECTORS - 1; i++)
        trios[i + 1] = trio_in_rows(padded[i]);
    if (!program) {
#pragma GCC unroll 4
        for (int i = 0; i < PADDED_VECTORS; i += 2) {
            padded[i] = next_in_life(trios[i], trios[i + 1], trios[i + 2]);
            padded[i + 1] = next_in_life(trios[i + 3], trios[i + 2], trios[i + 1]);
        }
        return;
    }
    Vec west[PADDED_VECTORS + 2], self[PADDED_VECTORS + 2], east[PADDED_VECTORS + 2];
    for (int i = 0; i < PADDED_VECTORS + 2; i++) {
        west[i] = trios[i].left;
        self[i] = trios[i].self;
        east[i] = trios[i].right;
    }
    uint64_t *result = (uint64_t *)&west[1];
    if (program->step) {
        program->step(result, (uint64_t *)&self[1], (uint64_t *)&east[1], PADDED_VECTORS, (char *)west, 0);
        memcpy(padded, result, PADDED_VECTORS * sizeof(Vec));
    } else {
        interpret(program, (uint64_t *)padded, result, (uint64_t *)&self[1], (uint64_t *)&east[1],
                  PADDED_VECTORS);
    }
}

typedef struct {
    int64_t strip, row;
} FieldTile;

/* Wakes the tiles that a tile's changes can reach in the next pass. `differences` is the OR of the changes in
 * all the padded tile's vectors. With wide vectors, one word of it has just the tile's first four rows. With
 * narrow vectors that word has more rows, which only wakes more tiles than are needed. */
INLINE void wake_around(FieldTiles *woken, FieldTile tile, Vec differences)
{
    enum { FIRST = FIELD_PASS / (2 * PADDED_VECTORS), LAST = FIELD_TILE / (2 * PADDED_VECTORS) };
    const uint64_t west = 0xF0000000F0U, east = west << (FIELD_TILE - FIELD_PASS), ones = 0x40201;
    /* Nine bits apart, for the strips to the west, here and to the east: first the words that differ, and
     * then whether that reaches the row of tiles above, this one, and the one below. */
    uint64_t words = vec_nonzero_words(differences & west) | vec_nonzero_words(differences) << 9 |
                     vec_nonzero_words(differences & east) << 18;
    uint64_t any = (words + 0xFF * ones) >> 8 & ones;
    uint64_t reached = (words >> FIRST & ones) + 2 * any + 4 * (words >> LAST & ones);
    int64_t strip = tile.strip, above = tile.row - 1;
    for (int64_t i = 0; i < 3; i++)
        woken->in_strip[strip - 1 + i] |= (reached >> 9 * i & 7) << above;
    woken->rows |= (reached >> 9 & 7) << above;
    woken->strips |= (any * 0x10101 >> 16 & 7) << (strip - 1);
}

/* One tile's chain of gates leaves most of a wide CPU idle, so where registers suffice, two go together. */
enum { TILES_AT_ONCE = PADDED_VECTORS == 2 ? 2 : 1, GROUP_VECTORS = TILES_AT_ONCE * PADDED_VECTORS };

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is declared. */
#define FOR_GROUP(i) _Pragma("GCC unroll 8") for (int i = 0; (i) < count * PADDED_VECTORS; (i)++)

INLINE int64_t place_in_field(const FieldTile *tiles, int index)
{
    FieldTile tile = tiles[index / PADDED_VECTORS];
    return tile.strip * STRIP_ROWS + tile.row * (FIELD_TILE / PADDED_VECTORS) +
           index % PADDED_VECTORS * (int64_t)SECTION_ROWS;
}

INLINE void step_field_tiles(const FieldCells *field, const RuleProgram *program, bool records,
                             const FieldTile *tiles, int count, FieldTiles *woken)
{
    Vec first[GROUP_VECTORS], cells[GROUP_VECTORS], last[GROUP_VECTORS];
    Vec differences[TILES_AT_ONCE] = {0};
    VecCounts counts[TILES_AT_ONCE] = {0};
    FOR_GROUP(i)
    {
        const uint32_t *rows = field->now + place_in_field(tiles, i);
        first[i] = cells[i] = rows_load(rows) | (Vec)((Rows)rows_load(rows - STRIP_ROWS) >> FIELD_TILE) |
                              (Vec)((Rows)rows_load(rows + STRIP_ROWS) << FIELD_TILE);
    }
#pragma GCC unroll 4
    for (int generation = 0; generation < FIELD_PASS; generation++) {
        FOR_GROUP(i)
        {
            last[i] = cells[i];
            if ((i + 1) % PADDED_VECTORS == 0)
                step_padded_tile(program, cells + i + 1 - PADDED_VECTORS);
        }
        FOR_GROUP(i)
        {
            if (records && field->seen) {
                uint32_t *seen = field->seen + place_in_field(tiles, i);
                rows_store(seen, rows_load(seen) | (cells[i] & own_cells(i)));
            }
        }
        if (!records || !field->counts)
            continue;
#pragma GCC unroll 2
        for (int tile = 0; tile < count; tile++) {
            VecCounts bytes = {0};
#pragma GCC unroll 8
            for (int i = tile * PADDED_VECTORS; i < (tile + 1) * PADDED_VECTORS; i++) {
                bytes.population = popcount_add(bytes.population, cells[i] & own_cells(i));
                bytes.changes = popcount_add(bytes.changes, vec_differences(cells[i], last[i], own_cells(i)));
            }
            counts[tile].population += popcount_words(bytes.population) << 16 * generation;
            counts[tile].changes += popcount_words(bytes.changes) << 16 * generation;
        }
    }
    FOR_GROUP(i)
    {
        store_own_cells(field->before + place_in_field(tiles, i), cells[i], i);
        differences[i / PADDED_VECTORS] |= vec_differences(cells[i], first[i], own_cells(i));
    }
    for (int i = 0; i < count; i++) {
        if (records && field->counts)
            field->counts[tiles[i].strip * FIELD_SIDE + tiles[i].row] =
                (PassCounts){vec_sum(counts[i].population), vec_sum(counts[i].changes)};
        wake_around(woken, tiles[i], differences[i]);
    }
}

/* Takes the first tile out of a set. It has no branch, since the CPU could not predict one. */
INLINE FieldTile take_tile(FieldTiles *set)
{
    int64_t strip = __builtin_ctzll(set->strips);
    uint64_t rows = set->in_strip[strip];
    set->in_strip[strip] = rows & (rows - 1);
    set->strips &= set->strips - !set->in_strip[strip];
    return (FieldTile){strip, __builtin_ctzll(rows)};
}

INLINE int64_t step_field_passes(FieldCells *shared, const RuleProgram *program, bool records, int64_t passes,
                                 uint64_t strips, uint64_t rows)
{
    FieldCells field = *shared; /* a copy, which no store of cells can change */
    int64_t done = 0;
    do {
        FieldTiles woken = {.in_strip = field.spare};
        do {
            FieldTile tiles[2] = {take_tile(&field.awake)};
            if (TILES_AT_ONCE == 2 && field.awake.strips) {
                tiles[1] = take_tile(&field.awake);
                step_field_tiles(&field, program, records, tiles, TILES_AT_ONCE, &woken);
            } else {
                step_field_tiles(&field, program, records, tiles, 1, &woken);
            }
        } while (field.awake.strips);
        uint32_t *stepped = field.before;
        field.before = field.now;
        field.now = stepped;
        field.spare = field.awake.in_strip;
        field.awake = woken;
    } while (++done < passes && field.awake.strips &&
             !((field.awake.strips & ~strips) | (field.awake.rows & ~rows)));
    *shared = field;
    return done;
}

INNER_LOOP int64_t step_field(FieldCells *field, int64_t passes, uint64_t strips, uint64_t rows)
{
    if (field->program)
        return step_field_passes(field, field->program, true, passes, strips, rows);
    return field->seen || field->counts ? step_field_passes(field, NULL, true, passes, strips, rows)
                                        : step_field_passes(field, NULL, false, passes, strips, rows);
}

static const FieldKernel field_kernel = {step_field};
