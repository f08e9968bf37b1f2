/* Steps the 64 x 64 cells of four leaves. cpu/kernels/build.h compiles it for each instruction set.
 *
 * A word is a row, and a vector holds rows that are eight apart. A stack of eight vectors thus has the rows
 * above and below in the vectors before and after, and only its two ends need a shuffle. With AVX-512 one
 * stack holds all the rows, and stays in registers. The cells at the square's edge go wrong, one more ring in
 * each generation, which after 16 generations leaves exactly the middle right. */
#pragma once

#include "backend/cpu/simd/circuits.h"
#include "backend/cpu/simd/interpreter.h"
#include "leaf.h"

enum { STACK_HEIGHT = 8, STACKS = 8 / VEC_WORDS, STACK_WITH_ENDS = STACK_HEIGHT + 2 };

INLINE CellTrio trio_in_row(Vec self)
{
    return trio_of(self + self, self, self >> 1);
}

INLINE void step_stack_by_conway(const Vec stack[STACK_WITH_ENDS], Vec next[STACK_HEIGHT])
{
    CellTrio above = trio_in_row(stack[0]), level = trio_in_row(stack[1]);
#pragma GCC unroll 8
    for (int64_t i = 0; i < STACK_HEIGHT; i++) {
        CellTrio below = trio_in_row(stack[i + 2]);
        next[i] = i % 2 ? next_in_life(below, level, above) : next_in_life(above, level, below);
        above = level;
        level = below;
    }
}

INLINE void step_stack_by_circuit(const RuleProgram *program, const Vec stack[STACK_WITH_ENDS],
                                  Vec next[STACK_HEIGHT])
{
    Vec west[STACK_WITH_ENDS], east[STACK_WITH_ENDS];
#pragma GCC unroll 10
    for (int i = 0; i < STACK_WITH_ENDS; i++) {
        west[i] = stack[i] + stack[i];
        east[i] = stack[i] >> 1;
    }
    uint64_t *result = (uint64_t *)&west[1];
    const uint64_t *self = (const uint64_t *)&stack[1];
    if (!program->step) {
        interpret(program, (uint64_t *)next, result, self, (uint64_t *)&east[1], STACK_HEIGHT);
        return;
    }
    program->step(result, self, (uint64_t *)&east[1], STACK_HEIGHT, (const char *)self, 0);
#pragma GCC unroll 8
    for (int64_t i = 0; i < STACK_HEIGHT; i++)
        next[i] = west[i + 1];
}

INLINE void step_stacks(const RuleProgram *program, Vec rows[STACKS][STACK_HEIGHT])
{
    Vec earlier_last = rows[0][STACK_HEIGHT - 1];
#pragma GCC unroll 4
    for (int index = 0; index < STACKS; index++) {
        Vec stack[STACK_WITH_ENDS], *own = rows[index];
        stack[0] = vec_one_before(earlier_last, own[STACK_HEIGHT - 1]);
#pragma GCC unroll 8
        for (int64_t i = 0; i < STACK_HEIGHT; i++)
            stack[i + 1] = own[i];
        stack[STACK_HEIGHT + 1] = vec_one_after(own[0], rows[(index + 1) % STACKS][0]);
        earlier_last = own[STACK_HEIGHT - 1];
        if (program)
            step_stack_by_circuit(program, stack, own);
        else
            step_stack_by_conway(stack, own);
    }
}

/* Joins the rows of two leaves that lie side by side. Row 8 * k + i goes to word `first` + k of
 * `words[i]`. */
INLINE void join_leaves(const Leaf *west, const Leaf *east, int first, uint64_t words[STACK_HEIGHT][8])
{
    uint64_t joined[LEAF_SIDE];
    for (int word = 0; word < LEAF_SIDE; word++)
        joined[word] = west->words[word] | (uint64_t)east->words[word] << 32;
#pragma GCC unroll 8
    for (int64_t i = 0; i < STACK_HEIGHT; i++)
        memcpy(&words[i][first], &joined[4 * i], 4 * sizeof *joined);
}

INLINE void step_quarters(const RuleProgram *program, const Leaf *const quarters[4], int64_t generations,
                          Leaf *middle)
{
    _Alignas(64) uint64_t words[STACK_HEIGHT][8];
    join_leaves(quarters[0], quarters[1], 0, words);
    join_leaves(quarters[2], quarters[3], 4, words);
    __asm__("" : "+m"(words)); /* GCC would otherwise move the words one by one */
    Vec rows[STACKS][STACK_HEIGHT];
#pragma GCC unroll 32
    for (int64_t k = 0; k < (int64_t)STACKS * STACK_HEIGHT; k++)
        rows[k % STACKS][k / STACKS] = vec_load(&words[k / STACKS][k % STACKS * VEC_WORDS]);
    for (; generations > 0; generations--)
        step_stacks(program, rows);
#pragma GCC unroll 8
    for (int64_t i = 0; i < STACK_HEIGHT; i++)
#pragma GCC unroll 4
        for (int k = 2; k < 6; k++)
            middle->words[4 * i + k - 2] = (uint32_t)(rows[k / VEC_WORDS][i] >> 16)[k % VEC_WORDS];
}

INNER_LOOP void step_leaves(const RuleProgram *program, const Leaf *const quarters[4], int64_t generations,
                            Leaf *middle)
{
    if (program)
        step_quarters(program, quarters, generations, middle);
    else
        step_quarters(NULL, quarters, generations, middle);
}
