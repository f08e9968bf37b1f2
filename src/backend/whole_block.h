#pragma once

#include "backend/backend.h"
#include "backend/band.h"

/* Work on all of a block's cells at once, with the meanings in block.h. A device has its own, so that the
 * cells need not cross to the host. */
struct WholeBlockCalls {
    const Layout *copy_layout; /* only creates, frees, writes rows and reads */
    void (*sow)(Block *block, uint64_t seed, double density);
    void (*assign)(Block *block, Block *source);
    void (*swap)(Block *block, Block *copy);
    bool (*differs)(Block *block, Block *copy);
    CellSum (*sum)(Block *block);
};

extern const WholeBlockCalls host_calls;

struct Block {
    BlockPlan plan;
    Edges edges;
    const Layout *layout;
    void *cells;
    Band band;             /* see block_bands() */
    int64_t differing_row; /* where host_calls last found a difference from a copy */
};
