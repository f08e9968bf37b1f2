/* How a cell's state is spread over planes of one bit each. Plane 0 says that the cell is alive, so whatever
 * deals only with live cells needs nothing else. The planes above it hold, in binary, for how many
 * generations the cell has been dying:
 *
 *     state     0  1  2  3  4  5
 *     plane 0   0  1  0  0  0  0
 *     plane 1   0  0  1  0  1  0
 *     plane 2   0  0  0  1  1  0
 *     plane 3   0  0  0  0  0  1
 *
 * Checksums cover the planes, so this never changes. */
#pragma once

#include "model/universe.h"

enum { MAX_PLANES = 9 };

static inline int planes_for(int dying_states)
{
    int planes = 1;
    while (dying_states >> (planes - 1))
        planes++;
    return planes;
}

static inline int rule_planes(const Rule *rule)
{
    return planes_for(rule->dying_states);
}

/* Bit p of the result belongs in plane p. */
static inline unsigned state_to_bits(unsigned state)
{
    return state < 2 ? state : 2 * (state - 1);
}

/* A cell that claims to be both alive and dying is taken as alive. */
static inline unsigned state_from_bits(unsigned bits)
{
    return bits % 2 ? 1 : bits ? bits / 2 + 1 : 0;
}

/* These two convert one row between a byte for each cell and plain rows (base/bits.h), one for each plane and
 * `pitch` words apart. Bits past the last column come out as 0. With one plane, any byte but 0 is alive. */
void planes_from_states(uint64_t *plain, int64_t pitch, int planes, const uint8_t *states, int64_t columns);
void planes_to_states(uint8_t *states, const uint64_t *plain, int64_t pitch, int planes, int64_t columns);
