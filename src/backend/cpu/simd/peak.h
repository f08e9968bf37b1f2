/* Measures how many gates a core can run in a second, with gates that do not wait for each other. */
#pragma once

#include "vector.h"

/* Enough to hide the latency of a gate on any CPU, and few enough to stay in 16 registers. */
enum { PEAK_CHAINS = 12 };

/* A turn has so many gates that the loop's own instructions, and where they happen to lie, do not matter. */
enum { TURN_GATES = 8 * PEAK_CHAINS };

static double run_gates(int64_t turns)
{
#ifdef VEC_REGISTER
    Vec chains[PEAK_CHAINS] = {0}, other = vec_indices();
    for (int64_t turn = 0; turn < turns; turn++)
#pragma GCC unroll 96
        for (int i = 0; i < TURN_GATES; i++) {
            chains[i % PEAK_CHAINS] ^= other;
            __asm__ volatile("" : "+" VEC_REGISTER(chains[i % PEAK_CHAINS]));
        }
    return 64.0 * VEC_WORDS * TURN_GATES * (double)turns;
#else
    (void)turns;
    return 0;
#endif
}
