/* Strings of bits in 64-bit words: bit i is bit i % 64 of word i / 64. A row of cells in this form,
 * with the first column in bit 0, is called a plain row. */
#pragma once

#include "base/arithmetic.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "words are read as bytes, low byte first");

static inline int64_t words_for(int64_t bits)
{
    return divide_up(bits, 64);
}

/* The baseline x86-64 has no vector multiply or popcount to speak of, so hot loops get a second build.
 * The loader chooses among them before ThreadSanitizer has started, which would crash. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define FOR_EACH_CPU __attribute__((target_clones("avx2", "default")))
#else
#define FOR_EACH_CPU
#endif

/* For a count of 0 to 64. */
static inline uint64_t low_bits(int64_t count)
{
    return count >= 64 ? ~UINT64_C(0) : (UINT64_C(1) << count) - 1;
}

/* Those of the bits from `first` up to `end` that a word has. */
static inline uint64_t bit_range(int64_t first, int64_t end)
{
    return low_bits(clamp64(end, 0, 64)) & ~low_bits(clamp64(first, 0, 64));
}

/* For a count of 1 to 64. Neither touches a word that holds none of the bits. */
static inline uint64_t bits_get(const uint64_t *words, int64_t position, int64_t count)
{
    const uint64_t *word = words + (position >> 6);
    int64_t shift = position & 63;
    uint64_t value = word[0] >> shift;
    if (shift + count > 64)
        value |= word[1] << 1 << (63 - shift);
    return value & low_bits(count);
}

static inline void bits_put(uint64_t *words, int64_t position, int64_t count, uint64_t value)
{
    uint64_t *word = words + (position >> 6), mask = low_bits(count);
    int64_t shift = position & 63;
    value &= mask;
    word[0] = (word[0] & ~(mask << shift)) | value << shift;
    if (shift + count > 64)
        word[1] = (word[1] & ~(mask >> 1 >> (63 - shift))) | value >> 1 >> (63 - shift);
}

/* The two ranges must not overlap. Bits around the target are kept. */
void bits_copy(uint64_t *target, int64_t target_position, const uint64_t *source, int64_t source_position,
               int64_t count);

/* Reverses the bits within each byte: files have the first column in the top bit. */
void bits_mirror_bytes(uint64_t *words, int64_t count);

/* Swaps bit j of word i with bit i of word j, for all i and j. */
void bits_transpose(uint64_t square[64]);
