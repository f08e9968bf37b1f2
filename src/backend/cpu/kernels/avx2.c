/* The kernel's build for AVX2. build.h says what each definition means. */
#include "builds.h"

#ifdef __x86_64__
#include <immintrin.h>

#define KERNEL kernel_avx2
#define KERNEL_NAME "avx2"
#define KERNEL_MACHINE MACHINE_AVX2

enum { VEC_WORDS = 4 };
typedef uint64_t Vec __attribute__((vector_size(32)));

INLINE Vec vec_swap(Vec vector, int distance)
{
    return (Vec)(distance == 2 ? _mm256_permute2x128_si256((__m256i)vector, (__m256i)vector, 1)
                               : _mm256_shuffle_epi32((__m256i)vector, 0x4E));
}

INLINE Vec vec_one_before(Vec first, Vec second)
{
    return (Vec)_mm256_alignr_epi8((__m256i)second,
                                   _mm256_permute2x128_si256((__m256i)first, (__m256i)second, 0x21), 8);
}

INLINE Vec vec_one_after(Vec first, Vec second)
{
    return (Vec)_mm256_alignr_epi8(_mm256_permute2x128_si256((__m256i)first, (__m256i)second, 0x21),
                                   (__m256i)first, 8);
}

/* One vpermd would do, but on AMD's cores it takes twice as long as these two instructions. */
#define vec_half_before(vector) ((Vec)_mm256_alignr_epi8((__m256i)(vector), (__m256i)vec_swap(vector, 2), 12))
#define vec_half_after(vector) ((Vec)_mm256_alignr_epi8((__m256i)vec_swap(vector, 2), (__m256i)(vector), 4))

/* Stores all of a vector's 32-bit halves of words, except the first and the last. A masked store would be
 * very slow on AMD's cores. */
INLINE void store_inner_halves(uint32_t *halves, Vec vector)
{
    __m128i low = _mm256_castsi256_si128((__m256i)vector),
            high = _mm256_extracti128_si256((__m256i)vector, 1);
    _mm_storeu_si128((__m128i *)(halves + 1), _mm_alignr_epi8(high, low, 4));
    _mm_storeu_si128((__m128i *)(halves + 3), _mm_alignr_epi8(high, low, 12));
}
#define vec_store_inner_halves store_inner_halves

INLINE unsigned vec_nonzero_words(Vec vector)
{
    return (unsigned)_mm256_movemask_pd((__m256d)(vector == 0)) ^ 15;
}

/* For each set of words, a byte for each half of a word says where that comes from. */
INLINE Vec vec_compress(Vec vector, unsigned words)
{
    static const uint64_t sources[16] = {0x0,       0x100,         0x302,         0x3020100,
                                         0x504,     0x5040100,     0x5040302,     0x50403020100,
                                         0x706,     0x7060100,     0x7060302,     0x70603020100,
                                         0x7060504, 0x70605040100, 0x70605040302, 0x706050403020100};
    __m256i indices = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((long long)sources[words]));
    return (Vec)_mm256_permutevar8x32_epi32((__m256i)vector, indices);
}

/* A rotation by whole bytes is one shuffle, where others take three instructions. */
INLINE Vec rotate_by_shuffle(Vec vector, int bits)
{
    const Vec bytes = {0x0706050403020100U, 0x0F0E0D0C0B0A0908U, 0x0706050403020100U, 0x0F0E0D0C0B0A0908U};
    return bits % 8
               ? vector << bits | vector >> (64 - bits)
               : (Vec)_mm256_shuffle_epi8((__m256i)vector, (__m256i)(bytes << bits | bytes >> (64 - bits)));
}
#define vec_rotate_left rotate_by_shuffle

INLINE Vec look_up_nibbles(Vec bits)
{
    const __m128i set_bits = _mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4);
    return (Vec)_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(set_bits),
                                    (__m256i)(bits & 0x0F0F0F0F0F0F0F0FU));
}

enum { POPCOUNT_IS_CHEAP = 0 };

INLINE Vec popcount_add(Vec sum, Vec bits)
{
    return sum + look_up_nibbles(bits) + look_up_nibbles(bits >> 4);
}

INLINE Vec popcount_words(Vec sum)
{
    return (Vec)_mm256_sad_epu8((__m256i)sum, _mm256_setzero_si256());
}

#include "build.h"
#endif
