/* Makes a kernel of the including file's definitions:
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
 * and, if it has them: vec_ternary(a, b, c, truth_table), vec_bit_select(condition, if_set, if_clear),
 * vec_rotate_left(v, bits), vec_rotate_right, and with VEC_HAS_FUNNEL vec_funnel_left and vec_funnel_right,
 * of which the last three move by one bit. With vec_pick_words(a, b, indices), which picks from a and b
 * joined, comes vec_funnel_right_by(a, b, counts). vec_half_before(v) and vec_half_after(v) turn a vector by
 * half a word, and vec_store_halves(place, v, where) stores the half words in which `where` is not 0.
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
