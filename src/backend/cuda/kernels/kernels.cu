/* The kernels, under the names by which the host finds them. nvcc makes two modules of this file. With LIFE
 * it has all that Life needs, and with CIRCUIT the steps of any other rule. The tests compile both, as C. */
#ifndef DEVICE
#include "lanes.h"
#endif

#include "cells.h"
#include "step.h"

#define STEP_KERNEL(name, stages, is_life, is_counted)                          \
    KERNEL(LANES) name(const StepArguments step)                                \
    {                                                                           \
        step_strip(&step, step.areas[blockIdx.y], stages, is_life, is_counted); \
    }

#ifndef CIRCUIT
LIFE_STEPS(STEP_KERNEL)

KERNEL(GROUP_THREADS) copy_bits(const CopyArguments copy)
{
    copy_word(copy.copies[blockIdx.y]);
}

KERNEL(GROUP_THREADS) edit_words(const EditArguments edit)
{
    edit_word(edit);
}

KERNEL(GROUP_THREADS) fill_soup(const SoupArguments soup)
{
    fill_soup_group(soup);
}

KERNEL(GROUP_THREADS) count_map(const MapArguments map)
{
    count_run(map);
}

KERNEL(GROUP_THREADS) compare_cells(const ReductionArguments reduction)
{
    compare_run(reduction);
}

KERNEL(GROUP_THREADS) sum_cells(const ReductionArguments reduction)
{
    sum_run(reduction);
}
#endif

#ifndef LIFE
CIRCUIT_STEPS(STEP_KERNEL)
#endif
