/* The vector type and operations that the two AVX-512 builds share. */
#pragma once

#include <immintrin.h>

#define KERNEL_NAME "avx512"
#define KERNEL_MACHINE MACHINE_AVX512

enum { VEC_WORDS = 8 };
typedef uint64_t Vec __attribute__((vector_size(64)));

#define vec_ternary(a, b, c, truth_table) \
    ((Vec)_mm512_ternarylogic_epi64((__m512i)(a), (__m512i)(b), (__m512i)(c), truth_table))

#define vec_rotate_right(words) ((Vec)_mm512_ror_epi64((__m512i)(words), 1))

#define vec_pick_words(first, second, indices) \
    ((Vec)_mm512_permutex2var_epi64((__m512i)(first), (__m512i)(indices), (__m512i)(second)))

INLINE Vec vec_swap(Vec vector, int distance)
{
    __m512i words = (__m512i)vector;
    return (Vec)(distance == 4   ? _mm512_shuffle_i64x2(words, words, 0x4E)
                 : distance == 2 ? _mm512_shuffle_i64x2(words, words, 0xB1)
                                 : _mm512_shuffle_epi32(words, _MM_PERM_BADC));
}

INLINE Vec vec_one_before(Vec first, Vec second)
{
    return (Vec)_mm512_alignr_epi64((__m512i)second, (__m512i)first, 7);
}

INLINE Vec vec_one_after(Vec first, Vec second)
{
    return (Vec)_mm512_alignr_epi64((__m512i)second, (__m512i)first, 1);
}

#define vec_half_before(vector) ((Vec)_mm512_alignr_epi32((__m512i)(vector), (__m512i)(vector), 15))
#define vec_half_after(vector) ((Vec)_mm512_alignr_epi32((__m512i)(vector), (__m512i)(vector), 1))
#define vec_store_halves(place, vector, where)                                                  \
    _mm512_mask_storeu_epi32(place, _mm512_test_epi32_mask((__m512i)(where), (__m512i)(where)), \
                             (__m512i)(vector))

INLINE unsigned vec_nonzero_words(Vec vector)
{
    return _mm512_test_epi64_mask((__m512i)vector, (__m512i)vector);
}

INLINE Vec vec_compress(Vec vector, unsigned words)
{
    return (Vec)_mm512_mask_compress_epi64((__m512i)vector, (__mmask8)words, (__m512i)vector);
}
