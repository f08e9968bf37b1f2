/* The kernel's build for Skylake and Cascade Lake, whose AVX-512 has no population count. build.h says what
 * each definition means. */
#include "builds.h"

#ifdef __x86_64__
#include "avx512.h"

#define KERNEL kernel_avx512

/* Unlike C's, this shift by 64 gives 0. */
#define vec_funnel_right_by(words, higher, counts) \
    ((words) >> (counts) | (Vec)_mm512_sllv_epi64((__m512i)(higher), (__m512i)(64 - (counts))))

INLINE Vec look_up_nibbles(Vec bits)
{
    const __m512i set_bits = _mm512_set4_epi32(0x04030302, 0x03020201, 0x03020201, 0x02010100);
    return (Vec)_mm512_shuffle_epi8(set_bits, (__m512i)(bits & 0x0F0F0F0F0F0F0F0FU));
}

enum { POPCOUNT_IS_CHEAP = 0 };

INLINE Vec popcount_add(Vec sum, Vec bits)
{
    return sum + look_up_nibbles(bits) + look_up_nibbles(bits >> 4);
}

INLINE Vec popcount_words(Vec sum)
{
    return (Vec)_mm512_sad_epu8((__m512i)sum, _mm512_setzero_si512());
}

#include "build.h"
#endif
