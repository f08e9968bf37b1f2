/* The vector of two words that the NEON and the portable builds share. */
#pragma once

enum { VEC_WORDS = 2 };
typedef uint64_t Vec __attribute__((vector_size(16)));

INLINE Vec vec_swap(Vec vector, int distance)
{
    (void)distance;
    return (Vec){vector[1], vector[0]};
}

INLINE Vec vec_one_before(Vec first, Vec second)
{
    return (Vec){first[1], second[0]};
}

INLINE Vec vec_one_after(Vec first, Vec second)
{
    return vec_one_before(first, second);
}

INLINE unsigned vec_nonzero_words(Vec vector)
{
    return (vector[0] != 0) + 2U * (vector[1] != 0);
}

INLINE Vec vec_compress(Vec vector, unsigned words)
{
    uint64_t has_first = -(uint64_t)(words & 1);
    return (vector & has_first) | ((Vec){vector[1], vector[1]} & ~has_first);
}
