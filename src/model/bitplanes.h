/* How a cell's state is spread over bitplanes, each of which has one bit of every cell. Bitplane 0 says that
 * the cell is alive, so whatever deals only with live cells needs nothing else. The bitplanes above it hold,
 * in binary, for how many generations the cell has been dying:
 *
 *     state        0  1  2  3  4  5
 *     bitplane 0   0  1  0  0  0  0
 *     bitplane 1   0  0  1  0  1  0
 *     bitplane 2   0  0  0  1  1  0
 *     bitplane 3   0  0  0  0  0  1
 *
 * Checksums cover the bitplanes, so this never changes. */
#pragma once

#include "model/universe.h"

enum { MAX_BITPLANES = 9 };

static inline int bitplanes_for(int dying_states)
{
    int bitplanes = 1;
    while (dying_states >> (bitplanes - 1))
        bitplanes++;
    return bitplanes;
}

static inline int rule_bitplanes(const Rule *rule)
{
    return bitplanes_for(rule->dying_states);
}

/* Bit p of the result belongs in bitplane p. */
static inline unsigned state_to_bits(unsigned state)
{
    return state < 2 ? state : 2 * (state - 1);
}

/* A cell that claims to be both alive and dying is taken as alive. */
static inline unsigned state_from_bits(unsigned bits)
{
    return bits % 2 ? 1 : bits ? bits / 2 + 1 : 0;
}

/* These two convert one row between a byte for each cell and plain rows (base/bits.h), one for each bitplane
 * and `pitch` words apart. Bits past the last column come out as 0. With one bitplane, any byte but 0 is
 * alive. */
void bitplanes_from_states(uint64_t *plain, int64_t pitch, int bitplanes, const uint8_t *states,
                           int64_t columns);
void bitplanes_to_states(uint8_t *states, const uint64_t *plain, int64_t pitch, int bitplanes,
                         int64_t columns);
