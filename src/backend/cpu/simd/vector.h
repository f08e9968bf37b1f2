/* The vector operations that every build of the kernel derives from the few that it defines
 * (kernels/build.h). */
#pragma once

#include "kernel.h"

#include <string.h>

/* The constraint by which inline assembly asks for a vector register. */
#if defined(__x86_64__)
#define VEC_REGISTER "v"
#elif defined(__aarch64__)
#define VEC_REGISTER "w"
#endif

/* Counts that are still spread over the words or bytes of a vector. */
typedef struct {
    Vec population, changes;
} VecCounts;

INLINE Vec vec_load(const uint64_t *words)
{
    Vec vector;
    memcpy(&vector, words, sizeof vector);
    return vector;
}

/* Returns the same vector in a register, and hides from the compiler how it was computed. That keeps a
 * circuit as it is written, where rearranging it would take more gates or more registers. */
INLINE Vec vec_pinned(Vec vector)
{
#ifdef VEC_REGISTER
    __asm__("" : "+" VEC_REGISTER(vector));
#endif
    return vector;
}

/* As vec_pinned(), and also makes the compiler compute the vector at this point. GCC would put that off, and
 * then copy the inputs to keep them. */
INLINE Vec vec_now(Vec vector)
{
#ifdef VEC_REGISTER
    __asm__ volatile("" : "+" VEC_REGISTER(vector));
#endif
    return vector;
}

/* Loads a vector into a register. With a plain load, GCC would load it again for each gate that uses it. */
INLINE Vec vec_load_once(const uint64_t *words)
{
    return vec_pinned(vec_load(words));
}

INLINE void vec_store(uint64_t *words, Vec vector)
{
    memcpy(words, &vector, sizeof vector);
}

INLINE Vec vec_splat(uint64_t word)
{
    return (Vec){0} + word;
}

INLINE Vec vec_indices(void)
{
    static const uint64_t indices[LINE_WORDS] = {0, 1, 2, 3, 4, 5, 6, 7};
    return vec_load(indices);
}

INLINE uint64_t vec_sum(Vec vector)
{
    for (int distance = VEC_WORDS / 2; distance > 0; distance /= 2)
        vector += vec_swap(vector, distance);
    return vector[0];
}

/* Returns the OR of a vector's words. */
INLINE uint64_t vec_any(Vec vector)
{
    for (int distance = VEC_WORDS / 2; distance > 0; distance /= 2)
        vector |= vec_swap(vector, distance);
    return vector[0];
}

#ifdef vec_ternary
#define GATE(a, b, c, truth_table, expression) vec_ternary(a, b, c, truth_table)
#else
#define GATE(a, b, c, truth_table, expression) (expression)
#endif

INLINE Vec vec_select(Vec condition, Vec if_set, Vec if_clear)
{
#ifdef vec_bit_select
    return vec_bit_select(condition, if_set, if_clear);
#else
    return GATE(condition, if_set, if_clear, 0xCA, if_clear ^ (condition & (if_set ^ if_clear)));
#endif
}

/* (a ^ b) & mask */
INLINE Vec vec_differences(Vec a, Vec b, Vec mask)
{
    return GATE(a, b, mask, 0x28, (a ^ b) & mask);
}

#ifndef vec_rotate_left
#define vec_rotate_left(words, bits) ((words) << (bits) | (words) >> (64 - (bits)))
#endif

#ifndef vec_rotate_right
#define vec_rotate_right(words) ((words) >> 1 | (words) << 63)
#endif
