/* Arithmetic on a number for each cell of a row. A vector holds one binary digit of many cells, so an
 * addition is a ripple of full adders, and takes no more digits than its numbers have. */
#pragma once

#include "backend/cpu/simd/circuits.h"
#include "table.h"

/* A row, ready to be read with a shift. A load can begin at any byte, which does all of the shift but the
 * last 0 to 7 bits. A vector as wide as a cache line would then always straddle two lines. So such vectors
 * are loaded aligned, and their words are picked afterwards. */
typedef struct {
    const char *bytes;
    uint64_t bits;
} Shifter;

#ifdef vec_pick_words
enum { LOAD_STEP = 64 * VEC_WORDS }; /* in bits */
#else
enum { LOAD_STEP = 8 };
#endif

INLINE Shifter shifter_of(const uint64_t *row, int64_t shift)
{
    return (Shifter){(const char *)row + (shift & -LOAD_STEP) / 8, (uint64_t)shift % LOAD_STEP};
}

INLINE Vec load_shifted(Shifter shifter, int64_t word)
{
    Vec low, high;
    memcpy(&low, shifter.bytes + 8 * word, sizeof low);
    memcpy(&high, shifter.bytes + 8 * word + LOAD_STEP / 8, sizeof high);
#ifdef vec_pick_words
    Vec index = vec_indices() + shifter.bits / 64;
    low = vec_pinned(low);
    high = vec_pinned(high);
    return vec_funnel_right_by(vec_pick_words(low, high, index), vec_pick_words(low, high, index + 1),
                               vec_splat(shifter.bits % 64));
#else
    /* The wide units shift faster by a count for each word, and the narrow ones may not have that. */
    if (VEC_WORDS == 2)
        return low >> shifter.bits | high << (8 - shifter.bits);
    return low >> vec_pinned(vec_splat(shifter.bits)) | high << vec_pinned(vec_splat(8 - shifter.bits));
#endif
}

/* Adds up the differences. Each moves a cell's counter up or down by one. A carry passes through the digits
 * that are 1, and a borrow through those that are 0. */
INLINE void count_up_and_down(int digits, uint64_t *target, const Difference *differences, int count,
                              RowSize size)
{
    Shifter plus[MOST_DIFFERENCES], minus[MOST_DIFFERENCES];
    for (int i = 0; i < count; i++) {
        plus[i] = shifter_of(differences[i].plus.row, differences[i].plus.shift);
        minus[i] = shifter_of(differences[i].minus.row, differences[i].minus.shift);
    }
    for (int64_t at = 0; at < size.words; at += VEC_WORDS) {
        Vec sum[4] = {{0}};
        for (int i = 0; i < count; i++) {
            Vec down = load_shifted(minus[i], at), carry = load_shifted(plus[i], at) ^ down;
#pragma GCC unroll 4
            for (int digit = 0; digit < digits; digit++) {
                Vec passed = vec_differences(sum[digit], down, carry);
                sum[digit] ^= carry;
                carry = passed;
            }
        }
#pragma GCC unroll 4
        for (int digit = 0; digit < digits; digit++)
            vec_store(target + digit * size.pitch + at, sum[digit]);
    }
}

static Numbers sum_differences(uint64_t *target, const Difference *differences, int count, RowSize size)
{
    if (count == 1)
        count_up_and_down(2, target, differences, 1, size);
    else if (count <= 3)
        count_up_and_down(3, target, differences, count, size);
    else
        count_up_and_down(4, target, differences, count, size);
    return (Numbers){target, count == 1 ? 2 : count <= 3 ? 3 : 4};
}

/* Numbers have few digits, so a loop over the digits pays only if each turn takes several vectors. */
enum { ABREAST = 4, ABREAST_WORDS = ABREAST * VEC_WORDS };

/* Adds so many vectors of two rows of numbers. A number that has fewer digits than the target is extended
 * with its sign. */
INLINE void add_vectors(int vectors, Numbers target, Numbers a, Numbers b, Shifter shifter, int64_t pitch,
                        int64_t at)
{
    Vec x[ABREAST] = {{0}}, y[ABREAST] = {{0}}, carries[ABREAST] = {{0}};
    for (int digit = 0; digit < target.digits; digit++, at += pitch) {
        if (digit < a.digits)
#pragma GCC unroll 4
            for (int64_t i = 0; i < vectors; i++)
                x[i] = vec_load(a.first + at + i * VEC_WORDS);
        if (digit < b.digits) {
#pragma GCC unroll 4
            for (int64_t i = 0; i < vectors; i++)
                y[i] = load_shifted(shifter, at + i * VEC_WORDS);
        }
#pragma GCC unroll 4
        for (int64_t i = 0; i < vectors; i++) {
            Sum sum = add_three(y[i], x[i], carries[i]);
            vec_store(target.first + at + i * VEC_WORDS, sum.low);
            carries[i] = sum.high;
        }
    }
}

static void add_numbers(Numbers target, Numbers a, Numbers b, int64_t shift, RowSize size)
{
    Shifter shifter = shifter_of(b.first, shift);
    int64_t at = 0;
    for (; at + ABREAST_WORDS <= size.words; at += ABREAST_WORDS)
        add_vectors(ABREAST, target, a, b, shifter, size.pitch, at);
    for (; at < size.words; at += VEC_WORDS)
        add_vectors(1, target, a, b, shifter, size.pitch, at);
}

/* Finds the cells whose counts lie within any of the limits. It compares from the lowest digit up: where a
 * count's digit differs from a limit's, that digit alone says which is larger so far. */
INLINE void limit_vectors(int vectors, uint64_t *next, const uint64_t *cells, Numbers counts, int64_t pitch,
                          const Limits *limits, int64_t limit_count)
{
    /* For each value of a digit's flags, the cells whose limit has a 0 there. */
    Vec has_zero[4][ABREAST], within[ABREAST] = {{0}};
#pragma GCC unroll 4
    for (int64_t i = 0; i < vectors; i++) {
        has_zero[0][i] = (Vec){0};
        has_zero[ZERO_FOR_BIRTH][i] = ~vec_load(cells + i * VEC_WORDS);
        has_zero[ZERO_FOR_SURVIVAL][i] = vec_load(cells + i * VEC_WORDS);
        has_zero[ZERO_FOR_BIRTH | ZERO_FOR_SURVIVAL][i] = ~(Vec){0};
    }
    for (const Limits *end = limits + limit_count; limits < end; limits++) {
        Vec reaches[2][ABREAST];
#pragma GCC unroll 4
        for (int64_t i = 0; i < vectors; i++)
            reaches[0][i] = reaches[1][i] = ~(Vec){0};
        for (int digit = 0; digit < counts.digits; digit++) {
#pragma GCC unroll 4
            for (int64_t i = 0; i < vectors; i++) {
                Vec count = vec_load_once(counts.first + digit * pitch + i * VEC_WORDS);
#pragma GCC unroll 2
                for (int side = 0; side < 2; side++) {
                    Vec zero = has_zero[limits->zeros[digit][side]][i];
                    reaches[side][i] = GATE(reaches[side][i], count, zero, 0xE8,
                                            (count & zero) | (reaches[side][i] & (count | zero)));
                }
            }
        }
#pragma GCC unroll 4
        for (int64_t i = 0; i < vectors; i++)
            within[i] |= reaches[0][i] & ~reaches[1][i];
    }
#pragma GCC unroll 4
    for (int64_t i = 0; i < vectors; i++)
        vec_store(next + i * BAND_VECTORS * VEC_WORDS, within[i]);
}

static void apply_limits(const RowwiseBand *band, int64_t row, Numbers counts, RowSize size,
                         const Limits *limits, int64_t limit_count)
{
    const uint64_t *cells = band->cells + row * band->row_pitch;
    uint64_t *next = band->next + (1 + row) * VEC_WORDS;
    int64_t at = 0;
    for (; at + ABREAST_WORDS <= size.words; at += ABREAST_WORDS)
        limit_vectors(ABREAST, next + at * BAND_VECTORS, cells + at,
                      (Numbers){counts.first + at, counts.digits}, size.pitch, limits, limit_count);
    for (; at < size.words; at += VEC_WORDS)
        limit_vectors(1, next + at * BAND_VECTORS, cells + at, (Numbers){counts.first + at, counts.digits},
                      size.pitch, limits, limit_count);
}
