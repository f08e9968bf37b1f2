/* What follows from a plan. planner.c makes one. */
#include "plan.h"

#include "base/bits.h"
#include "search_calls.h"

#include <limits.h>
#include <math.h>

/* A halo comes from the next block alone, in messages whose word count is an int. */
int64_t plan_depth_limit(const Plan *plan)
{
    Extent smallest = decomposition_smallest(&plan->cut), largest = decomposition_largest(&plan->cut);
    Extent reach = plan->stencil.reach;
    int64_t words = plan->stencil.planes *
                    max64(reach.rows * words_for(largest.columns), reach.columns * words_for(largest.rows));
    return min64(min64(smallest.rows / reach.rows, smallest.columns / reach.columns), INT_MAX / words);
}

int64_t plan_automatic_depth(const Plan *plan)
{
    enum { USUAL_HALO = 32 };
    Extent reach = plan->stencil.reach;
    /* A GPU steps a whole word of ghosts to each side in any case, and every exchange stalls it. */
    if (plan->devices)
        return decomposition_blocks(&plan->cut) == 1 ? 1 : min64(MAX_HALO_DEPTH, plan_depth_limit(plan));
    /* With no messages and no memory traffic to save, ghost cells are only extra work. */
    if (decomposition_blocks(&plan->cut) == 1 &&
        plan->cut.universe.rows * plan->cut.universe.columns <= MOST_CACHED_CELLS)
        return 1;
    return clamp64(USUAL_HALO / max64(reach.rows, reach.columns), 1, plan_depth_limit(plan));
}

/* A device has all its edges ready at once, and overlaps their journey with its work by itself. */
BlockPlan plan_block(const Plan *plan, int64_t rank)
{
    BlockPlan block = {.depth = plan->depth,
                       .overlaps = decomposition_blocks(&plan->cut) > 1 && !plan->devices,
                       .may_skip = plan->skips,
                       .starts_sparse = plan->starts_sparse,
                       .stencil = &plan->stencil,
                       .rules = plan->rules,
                       .backend = plan->backend};
    block_plan_place(&block, &plan->cut, plan->boundary, rank);
    /* The rim is computed twice, and slowly, so it must be a small share. */
    enum { LEAST_SIDE_WITH_RIM = 512 };
    Extent size = decomposition_largest(&plan->cut);
    block.has_rim = block.overlaps && size.rows * size.columns > MOST_CACHED_CELLS &&
                    min64(size.rows, size.columns) >= LEAST_SIDE_WITH_RIM;
    return block;
}

/* The cheapest rules would wait for memory in shorter passes. They can afford a whole trip's generations in
 * any block, since those take less time than writing its checkpoint does. */
int64_t plan_estimated_pace(const Plan *plan)
{
    const int64_t updates = INT64_C(1) << 33;
    Extent block = decomposition_largest(&plan->cut);
    int64_t cost = backend_update_cost(plan->backend, &plan->stencil);
    return max64(updates / (block.rows * block.columns) / cost, cost == 1 ? GENERATIONS_IN_CACHE : 1);
}

BlockPlan plan_largest_block(const Plan *plan)
{
    BlockPlan largest = plan_block(plan, 0);
    largest.size = decomposition_largest(&plan->cut);
    return largest;
}

int64_t plan_bytes_per_rank(const Plan *plan)
{
    Extent block = decomposition_largest(&plan->cut);
    int64_t copies = backend_device(plan->backend) ? 0 : MOST_SEARCH_COPIES; /* a device keeps its own */
    int64_t copy = saturating_multiply(plan->stencil.planes * block.rows, 8 * words_for(block.columns));
    int64_t search = plan->max_period ? saturating_add(saturating_multiply(copies, copy),
                                                       SEARCH_BYTES_PER_PERIOD * plan->max_period)
                                      : 0;
    BlockPlan largest = plan_largest_block(plan);
    return saturating_add(saturating_add(block_bytes(&largest), search), WORKING_BYTES);
}

int64_t plan_checkpoint_bytes(const Plan *plan)
{
    int64_t layers = plan->max_period ? 1 + MOST_SEARCH_COPIES : 1;
    return saturating_multiply(layers * plan->stencil.planes * plan->cut.universe.rows,
                               divide_up(plan->cut.universe.columns, 8));
}

/* Small jobs use little of their working memory, so it must not turn away many ranks on one laptop. */
bool plan_fits_in(const Plan *plan, double bytes)
{
    double cells = (double)(plan_bytes_per_rank(plan) - WORKING_BYTES);
    return cells + fmin((double)WORKING_BYTES, 4 * cells) <= bytes;
}
