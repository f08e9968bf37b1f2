/* Draws one group of 256 cells of a soup. This is in a header so that a GPU runs the same lines as a CPU. */
#pragma once

#include <Random123/philox.h>

enum { SOUP_GROUP_WORDS = 4, SOUP_GROUP_CELLS = 64 * SOUP_GROUP_WORDS };

/* For a density below 1. */
static inline uint64_t soup_threshold(double density)
{
    return (uint64_t)(density * 0x1p64);
}

/* A cell is alive if its random 64-bit number is below the threshold. One Philox call gives one binary
 * digit of 256 such numbers, so digits are drawn from the top only until every cell is decided. */
R123_CUDA_DEVICE static inline void soup_draw_group(uint64_t seed, uint64_t threshold, int64_t row,
                                                    int64_t group, uint64_t alive[SOUP_GROUP_WORDS])
{
    uint64_t tied[SOUP_GROUP_WORDS], any_tied = 1;
    for (int i = 0; i < SOUP_GROUP_WORDS; i++) {
        tied[i] = ~UINT64_C(0);
        alive[i] = 0;
    }
    philox4x64_key_t key = {{seed, 0}};
    for (uint64_t digit = 0; threshold && any_tied; digit++, threshold <<= 1) {
        philox4x64_ctr_t counter = {{(uint64_t)group, (uint64_t)row, digit, 0}};
        philox4x64_ctr_t drawn = philox4x64_R(10, counter, key);
        uint64_t limit = -(threshold >> 63);
        any_tied = 0;
        for (int i = 0; i < SOUP_GROUP_WORDS; i++) {
            alive[i] |= tied[i] & limit & ~drawn.v[i];
            tied[i] &= ~(limit ^ drawn.v[i]);
            any_tied |= tied[i];
        }
    }
}
