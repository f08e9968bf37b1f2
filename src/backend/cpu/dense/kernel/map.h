/* Counts a slab's cells into a population map.
 *
 * Every patch has a binary counter, with a vector for each digit. The columns are added to it one by one, and
 * where a tile ends in some lane, that lane's counters are read out and cleared. */
#pragma once

#include "backend/cpu/simd/circuits.h"
#include "table.h"

enum { MAX_MAP_DIGITS = 32, MAP_ROWS_AT_ONCE = 16 };

/* Adds a carry to the digits from `from` to `end`. */
INLINE void ripple(Vec *digits, int from, int end, Vec carry)
{
    for (int digit = from; digit < end; digit++) {
        Sum sum = add_two(digits[digit], carry);
        digits[digit] = sum.low;
        carry = sum.high;
    }
}

/* Adds four vectors to the two lowest digits, and returns the carry. */
INLINE Vec add_four_vectors(Vec *digits, const uint64_t *cells, int64_t pitch)
{
    Vec in[4];
    for (int64_t i = 0; i < 4; i++) {
        in[i] = vec_load(cells + i * VEC_WORDS);
        __builtin_prefetch(cells + i * VEC_WORDS + pitch, 0, 2);
    }
    Vec first = carry_of(&digits[0], in[0], in[1]);
    return carry_of(&digits[1], first, carry_of(&digits[0], in[2], in[3]));
}

INLINE void add_column(Vec *digits, const DenseMapPart *part, const uint64_t *cells)
{
    const int64_t four = (int64_t)4 * VEC_WORDS;
    int64_t rows = part->rows;
    for (; rows >= MAP_ROWS_AT_ONCE; rows -= MAP_ROWS_AT_ONCE) {
        Vec low[4] = {digits[0], digits[1], digits[2], digits[3]}, eights[2];
        for (int half = 0; half < 2; half++, cells += 2 * four) {
            Vec first = add_four_vectors(low, cells, part->pitch);
            eights[half] = carry_of(&low[2], first, add_four_vectors(low, cells + four, part->pitch));
        }
        ripple(digits, 4, part->digits, carry_of(&low[3], eights[0], eights[1]));
        for (int digit = 0; digit < 4; digit++)
            digits[digit] = low[digit];
    }
    for (; rows >= 4; rows -= 4, cells += four)
        ripple(digits, 2, part->digits, add_four_vectors(digits, cells, part->pitch));
    for (; rows > 0; rows--, cells += VEC_WORDS)
        ripple(digits, 0, part->digits, vec_load(cells));
}

static void count_map(const DenseMapPart *part)
{
    Vec digits[MAX_MAP_DIGITS];
    for (int digit = 0; digit < part->digits; digit++)
        digits[digit] = (Vec){0};
    for (int64_t column = 0; column < part->columns; column++) {
        add_column(digits, part, part->cells + column * part->pitch);
        uint64_t cuts = part->cuts[column];
        for (uint64_t left = cuts; left; left &= left - 1) {
            int64_t lane = __builtin_ctzll(left), rotated = (lane + part->rotation) & 63;
            int64_t in_map = part->lead + lane * part->width + column, tile = in_map >> part->shift;
            if (in_map < part->first || in_map >= part->end)
                continue;
            Vec counts = {0};
            for (int digit = part->digits - 1; digit >= 0; digit--)
                counts = 2 * counts + (digits[digit] >> rotated & 1);
#pragma GCC unroll 8
            for (int word = 0; word < VEC_WORDS; word++)
                if (part->map_rows[word])
                    part->map_rows[word][tile] += (int64_t)counts[word];
        }
        for (int digit = 0; cuts && digit < part->digits; digit++)
            digits[digit] &= ~rotate_left(cuts, part->rotation);
    }
}
