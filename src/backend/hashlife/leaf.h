/* A leaf is the smallest square of a quadtree. This also declares the kernel's call that steps leaves. */
#pragma once

#include <stdint.h>

enum { LEAF_LEVEL = 5, LEAF_SIDE = 1 << LEAF_LEVEL };

/* Each word is a plain row of 32 cells. leaf_word() says which word holds a row. */
typedef struct {
    uint32_t words[LEAF_SIDE];
} Leaf;

/* Rows that are eight apart lie side by side, as kernel.h wants them in a vector. */
static inline int64_t leaf_word(int64_t row)
{
    return row % 8 * 4 + row / 8;
}

struct RuleProgram;

/* Takes four leaves, in reading order, through 0 to 16 generations, and gives the 32 x 32 cells in their
 * middle. The program is NULL for Conway's rule. */
typedef void LeafStep(const struct RuleProgram *program, const Leaf *const quarters[4], int64_t generations,
                      Leaf *middle);
