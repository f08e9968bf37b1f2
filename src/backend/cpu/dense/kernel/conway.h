/* Steps one column of a slab under Conway's rule. Two rows are made at a time, because they share gates. */
#pragma once

#include "backend/cpu/simd/circuits.h"
#include "table.h"

typedef struct {
    uint64_t *west; /* which the result replaces */
    const uint64_t *self, *east;
} Columns;

#ifdef vec_ternary
/* One row of a pair, with the values that its next generation takes from itself and from the other row of the
 * pair. */
typedef struct {
    Sum sum;
    Vec self, lows_differ, few_near, near_high;
} Half;

/* A ternary gate overwrites an operand. This order needs only one copy of a register for each row. */
INLINE void load_pair(Columns columns, int64_t row, Half pair[2])
{
    Vec left[2], right[2];
    for (int i = 0; i < 2; i++) {
        int64_t at = (row + i) * VEC_WORDS;
        left[i] = vec_load_once(columns.west + at);
        right[i] = vec_load_once(columns.east + at);
        pair[i].self = vec_load_once(columns.self + at);
        pair[i].sum.low = vec_now(vec_ternary(left[i], pair[i].self, right[i], 0x96));
    }
    pair[0].lows_differ = pair[1].lows_differ = vec_now(pair[0].sum.low ^ pair[1].sum.low);
    for (int i = 0; i < 2; i++) {
        pair[i].few_near = vec_now(life_few_near(left[i], right[i], pair[!i].sum.low));
        pair[i].sum.high = vec_now(vec_ternary(right[i], pair[i].sum.low, pair[i].self, 0xB2));
        pair[!i].near_high = pair[i].sum.high;
    }
}

typedef Half Carried;

INLINE Carried start_column(Columns columns)
{
    Half pair[2];
    load_pair(columns, -1, pair);
    return pair[1];
}

INLINE Vec next_of_half(Half half, Sum far)
{
    return life_from_parts(far, half.self, half.lows_differ, half.few_near, half.near_high);
}

INLINE void step_two_rows(Columns columns, int64_t row, Carried *upper)
{
    Half pair[2];
    load_pair(columns, row + 1, pair);
    vec_store(columns.west + row * VEC_WORDS, next_of_half(*upper, pair[0].sum));
    vec_store(columns.west + (row + 1) * VEC_WORDS, next_of_half(pair[0], upper->sum));
    *upper = pair[1];
}
#else
typedef struct {
    CellTrio above, upper;
} Carried;

INLINE CellTrio load_trio(Columns columns, int64_t row)
{
    int64_t at = row * VEC_WORDS;
    return trio_of(vec_load_once(columns.west + at), vec_load_once(columns.self + at),
                   vec_load(columns.east + at));
}

INLINE Carried start_column(Columns columns)
{
    return (Carried){load_trio(columns, -1), load_trio(columns, 0)};
}

INLINE void step_two_rows(Columns columns, int64_t row, Carried *carried)
{
    CellTrio lower = load_trio(columns, row + 1);
    Vec next = next_in_life(carried->above, carried->upper, lower);
    vec_store(columns.west + row * VEC_WORDS, next);
    CellTrio below = load_trio(columns, row + 2);
    vec_store(columns.west + (row + 1) * VEC_WORDS, next_in_life(below, lower, carried->upper));
    *carried = (Carried){lower, below};
}
#endif

INLINE Columns rows_down(Columns columns, int64_t rows)
{
    int64_t words = rows * VEC_WORDS;
    return (Columns){columns.west + words, columns.self + words, columns.east + words};
}

INLINE Columns step_rows(Columns columns, int rows, Carried *carried)
{
#pragma GCC unroll 8
    for (int row = 0; row < rows; row += 2)
        step_two_rows(columns, row, carried);
    return rows_down(columns, rows);
}

/* Prefetches two cache lines at a time, and does so at least once. Most calls need no more than that. */
INLINE void prefetch_bytes(const char *first, int64_t count)
{
    int64_t done = 0;
    do {
        __builtin_prefetch(first + done, 0, 2);
        __builtin_prefetch(first + done + 64, 0, 2);
        done += 128;
    } while (done < count);
}

INNER_LOOP void step_life(uint64_t *west, const uint64_t *self, const uint64_t *east, int64_t height,
                          const char *upcoming, const Prefetch *plan)
{
    Prefetch prefetch = *plan;
    Columns columns = {west, self, east};
    Carried carried = start_column(columns);
    for (; height >= TURN_ROWS; height -= TURN_ROWS, upcoming += prefetch.stride) {
        prefetch_bytes(upcoming, prefetch.bytes);
        columns = step_rows(columns, TURN_ROWS, &carried);
    }
#pragma GCC unroll 1
    for (; height >= 4; height -= 4)
        columns = step_rows(columns, 4, &carried);
    if (height)
        step_rows(columns, 2, &carried);
}
