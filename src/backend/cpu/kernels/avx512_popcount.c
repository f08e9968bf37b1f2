/* The kernel's build for Ice Lake, Zen 4 and later, whose AVX-512 has a population count and funnel shifts.
 * build.h says what each definition means. */
#include "builds.h"

#ifdef __x86_64__
#include "avx512.h"

#define KERNEL kernel_avx512_popcount

#define VEC_HAS_FUNNEL
#define vec_funnel_left(words, lower) ((Vec)_mm512_shldi_epi64((__m512i)(words), (__m512i)(lower), 1))
#define vec_funnel_right(words, higher) ((Vec)_mm512_shrdi_epi64((__m512i)(words), (__m512i)(higher), 1))
#define vec_funnel_right_by(words, higher, counts) \
    ((Vec)_mm512_shrdv_epi64((__m512i)(words), (__m512i)(higher), (__m512i)(counts)))

enum { POPCOUNT_IS_CHEAP = 1 };

INLINE Vec popcount_add(Vec sum, Vec bits)
{
    return sum + (Vec)_mm512_popcnt_epi64((__m512i)bits);
}

INLINE Vec popcount_words(Vec sum)
{
    return sum;
}

#include "build.h"
#endif
