/* Strings of bits in 64-bit words: bit i is bit i % 64 of word i / 64. A row of cells in this form,
 * with the first column in bit 0, is called a plain row. */
#pragma once

#include "base/arithmetic.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "words are read as bytes, low byte first");

static inline int64_t words_for(int64_t bits)
{
    return divide_up(bits, 64);
}

/* Put this before a hot function to have it compiled twice: for AVX2, and for the baseline x86-64, which
 * has neither a good vector multiplication nor a popcount. The loader picks one build. It does so before
 * ThreadSanitizer has started, which would crash, so that sanitizer gets only the baseline. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define FOR_EACH_CPU __attribute__((target_clones("avx2", "default")))
#else
#define FOR_EACH_CPU
#endif

/* Returns a word whose lowest `count` bits are set. The count may be 0 to 64. */
static inline uint64_t low_bits(int64_t count)
{
    return count >= 64 ? ~UINT64_C(0) : (UINT64_C(1) << count) - 1;
}

/* Returns a word whose bits from `first` up to, but not including, `end` are set. Bits outside 0 to 63 are
 * ignored. */
static inline uint64_t bit_range(int64_t first, int64_t end)
{
    return low_bits(clamp64(end, 0, 64)) & ~low_bits(clamp64(first, 0, 64));
}

/* bits_get reads, and bits_put replaces, the `count` bits from `position` on. The count may be 1 to 64.
 * Neither function touches a word that holds none of those bits. */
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

/* Copies `count` bits, and leaves the target's other bits as they are. The two ranges must not overlap. */
void bits_copy(uint64_t *target, int64_t target_position, const uint64_t *source, int64_t source_position,
               int64_t count);

/* Reverses the bits within each byte: files have the first column in the top bit. */
void bits_mirror_bytes(uint64_t *words, int64_t count);

/* Swaps bit j of word i with bit i of word j, for all i and j. */
void bits_transpose(uint64_t square[64]);
