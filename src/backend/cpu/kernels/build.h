/* Compiles the kernel for one instruction set. The file that includes this one must define:
 *
 *   KERNEL, KERNEL_NAME   the variable to define, and the name that users know
 *   KERNEL_MACHINE        the instructions that a rule's own code is made of
 *   Vec, VEC_WORDS        a vector of 64-bit words, with C's operators
 *   vec_swap(v, distance) each word changes places with the one whose index differs by that bit
 *   vec_one_before(a, b)  of a and b joined, the vector that starts one word before b
 *   vec_one_after(a, b)   and the one that starts one word into a
 *   vec_nonzero_words(v)  a bit for each word that is not 0
 *   vec_compress(v, set)  moves the words of such a set to the front, in order
 *   popcount_add(sum, v)  adds the set bits of v to a running count, up to 31 times
 *   POPCOUNT_IS_CHEAP     1 if that is two instructions, with no such limit
 *   popcount_words(sum)   that count, as one sum in each word
 *
 * It may also define these, where the instruction set has a faster way than C's operators:
 *
 *   vec_ternary(a, b, c, table)     any function of three bits, by its truth table
 *   vec_bit_select(where, a, b)     the bits of a where `where` is set, and elsewhere those of b
 *   vec_rotate_left(v, bits)        rotates each word
 *   vec_rotate_right(v)             rotates each word by one bit
 *   vec_funnel_left(v, lower)       shifts each word by one bit, and fills in from the other vector;
 *   vec_funnel_right(v, higher)     with these two, define VEC_HAS_FUNNEL
 *   vec_pick_words(a, b, indices)   picks words from a and b joined; it needs the next one too
 *   vec_funnel_right_by(a, b, n)    a funnel shift with a count for each word
 *   vec_half_before(v)              rotates the whole vector by half a word,
 *   vec_half_after(v)               one way or the other
 *   vec_store_halves(p, v, where)   stores the half words in which `where` is not 0
 *   vec_store_inner_halves(p, v)    stores all half words but the first and the last
 */
#pragma once

#include "backend/cpu/dense/kernel/step.h"
#include "backend/cpu/field/step.h"
#include "backend/cpu/rowwise/kernel/band.h"
#include "backend/cpu/simd/differences.h"
#include "backend/cpu/simd/peak.h"
#include "backend/cpu/tiled/kernel/step.h"
#include "backend/hashlife/kernel.h"

const Kernel KERNEL = {
    .name = KERNEL_NAME,
    .words = VEC_WORDS,
    .machine = KERNEL_MACHINE,
    .dense = &dense_kernel,
    .tiles = &tile_kernel,
    .rowwise = &rowwise_kernel,
    .field = &field_kernel,
    .step_leaves = step_leaves,
    .count_differences = count_differences,
    .run_gates = run_gates,
    .life_gates = LIFE_GATES,
};
