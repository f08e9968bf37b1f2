/* Counts the cells that differ between two blocks with the same layout. */
#pragma once

#include "vector.h"

INLINE Vec load_rotated(const uint64_t *words, int64_t rotation)
{
    Vec cells = vec_load(words);
    return cells << rotation | cells >> (-rotation & 63);
}

INLINE int64_t count_with(const Comparison *runs, int bitplanes, int64_t rotation)
{
    Vec total = {0}, lanes = vec_splat(runs->lanes);
    for (int64_t at = 0; at < runs->words; at += VEC_WORDS) {
        Vec differs = {0};
        for (int64_t bitplane = 0, word = at; bitplane < bitplanes; bitplane++, word += runs->bitplane_pitch)
            differs |= vec_load(runs->first + word) ^ load_rotated(runs->second + word, rotation);
        total += popcount_words(popcount_add((Vec){0}, differs & lanes & vec_load(runs->mask + at)));
    }
    return (int64_t)vec_sum(total);
}

static int64_t count_differences(const Comparison *runs)
{
    return runs->bitplanes == 1 && !runs->rotation ? count_with(runs, 1, 0)
                                                   : count_with(runs, runs->bitplanes, runs->rotation);
}
