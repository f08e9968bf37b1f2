/* Turns a byte for each cell into bitplanes and back, 64 cells at a time. */
#include "model/bitplanes.h"

#include "base/bits.h"

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* These two turn the 64 bits of a word into bytes and back. Any byte but 0 is a set bit. */
#ifdef __SSE2__
static void unpack_word(uint8_t *cells, uint64_t word)
{
    __m128i twice = _mm_set1_epi64x((int64_t)word), bits = _mm_set1_epi64x((int64_t)0x8040201008040201U);
    twice = _mm_unpacklo_epi8(twice, twice);
    __m128i low = _mm_unpacklo_epi16(twice, twice), high = _mm_unpackhi_epi16(twice, twice);
    /* Each byte of the word now stands eight times in a row, and each copy keeps one of its bits. */
    __m128i copies[] = {_mm_unpacklo_epi32(low, low), _mm_unpackhi_epi32(low, low),
                        _mm_unpacklo_epi32(high, high), _mm_unpackhi_epi32(high, high)};
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        _mm_storeu_si128((__m128i *)cells + i,
                         _mm_min_epu8(_mm_and_si128(copies[i], bits), _mm_set1_epi8(1)));
}

static uint64_t pack_word(const uint8_t *cells)
{
    uint64_t dead = 0;
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)cells + i);
        dead |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_setzero_si128())) << 16 * i;
    }
    return ~dead;
}
#else
static const uint64_t LOW_BITS = 0x0101010101010101U;

/* Eight cells at a time: a multiplication copies each bit to its byte, or each byte's bit to its place. */
static void unpack_word(uint8_t *cells, uint64_t word)
{
    for (int i = 0; i < 64; i += 8) {
        uint64_t spread = (word >> i & 0xFF) * LOW_BITS & 0x8040201008040201U;
        spread = (spread + 0x7F * LOW_BITS) >> 7 & LOW_BITS;
        memcpy(cells + i, &spread, sizeof spread);
    }
}

static uint64_t pack_word(const uint8_t *cells)
{
    uint64_t word = 0, bytes;
    for (int i = 0; i < 64; i += 8) {
        memcpy(&bytes, cells + i, sizeof bytes);
        uint64_t alive = (((bytes & 0x7F * LOW_BITS) + 0x7F * LOW_BITS) | bytes) >> 7 & LOW_BITS;
        word |= alive * 0x0102040810204080U >> 56 << i;
    }
    return word;
}
#endif

static inline void pack_bitplanes(uint64_t *plain, int64_t pitch, int bitplanes, const uint8_t states[64])
{
    if (bitplanes == 1) {
        *plain = pack_word(states);
        return;
    }
    uint8_t bits[64];
    for (int i = 0; i < 64; i++)
        bits[i] = states[i] == 1;
    *plain = pack_word(bits);
    for (int bitplane = 1; bitplane < bitplanes; bitplane++) {
        uint8_t digit = (uint8_t)(1 << (bitplane - 1));
        for (int i = 0; i < 64; i++)
            bits[i] = (uint8_t)(states[i] - (states[i] != 0)) & digit;
        plain[bitplane * pitch] = pack_word(bits);
    }
}

static inline void unpack_bitplanes(uint8_t states[64], const uint64_t *plain, int64_t pitch, int bitplanes)
{
    unpack_word(states, *plain);
    if (bitplanes == 1)
        return;
    uint8_t ages[64] = {0}, bits[64];
    for (int bitplane = bitplanes - 1; bitplane > 0; bitplane--) {
        unpack_word(bits, plain[bitplane * pitch] & ~*plain);
        for (int i = 0; i < 64; i++)
            ages[i] = (uint8_t)(2 * ages[i] + bits[i]);
    }
    for (int i = 0; i < 64; i++)
        states[i] = (uint8_t)(states[i] + ages[i] + (ages[i] != 0));
}

void bitplanes_from_states(uint64_t *plain, int64_t pitch, int bitplanes, const uint8_t *states,
                           int64_t columns)
{
    int64_t whole = columns / 64;
    for (int64_t word = 0; word < whole; word++)
        pack_bitplanes(plain + word, pitch, bitplanes, states + 64 * word);
    if (columns % 64 == 0)
        return;
    uint8_t rest[64] = {0};
    memcpy(rest, states + 64 * whole, (size_t)(columns % 64));
    pack_bitplanes(plain + whole, pitch, bitplanes, rest);
}

void bitplanes_to_states(uint8_t *states, const uint64_t *plain, int64_t pitch, int bitplanes,
                         int64_t columns)
{
    int64_t whole = columns / 64;
    for (int64_t word = 0; word < whole; word++)
        unpack_bitplanes(states + 64 * word, plain + word, pitch, bitplanes);
    if (columns % 64 == 0)
        return;
    uint8_t rest[64];
    unpack_bitplanes(rest, plain + whole, pitch, bitplanes);
    memcpy(states + 64 * whole, rest, (size_t)(columns % 64));
}
