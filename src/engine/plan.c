/* Derives sizes, memory and speeds from a plan. planner.c makes the plan. */
#include "plan.h"

#include "base/bits.h"
#include "finder_calls.h"

#include <limits.h>
#include <math.h>

/* There are two limits. A halo comes from the next block alone, so it cannot be deeper than the smallest
 * block. And MPI counts the words of an edge in an int. */
int64_t plan_depth_limit(const Plan *plan)
{
    Extent smallest = decomposition_smallest(&plan->cut), largest = decomposition_largest(&plan->cut);
    Extent reach = plan->stencil.reach;
    int64_t words = plan->stencil.bitplanes *
                    max64(reach.rows * words_for(largest.columns), reach.columns * words_for(largest.rows));
    return min64(min64(smallest.rows / reach.rows, smallest.columns / reach.columns),
                 INT_MAX / (plan->is_sparse ? 1 : words));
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

/* The two waves of halo.c are not used with a GPU. A GPU has all its edges ready at once, and overlaps their
 * journey with its work by itself. */
BlockPlan plan_block(const Plan *plan, int64_t rank)
{
    BlockPlan block = {.depth = plan->depth,
                       .overlaps = decomposition_blocks(&plan->cut) > 1 && !plan->devices,
                       .may_skip = plan->skips,
                       .starts_mostly_empty = plan->starts_mostly_empty,
                       .is_sparse = plan->is_sparse,
                       .most_bytes = plan->most_bytes,
                       .stencil = &plan->stencil,
                       .rules = plan->rules,
                       .backend = plan->backend};
    block_plan_place(&block, &plan->cut, plan->boundary, rank);
    /* The rim's cells are computed twice, and slowly, so only a block with long sides gets a rim. */
    enum { LEAST_SIDE_WITH_RIM = 512 };
    Extent size = decomposition_largest(&plan->cut);
    block.has_rim = block.overlaps && !plan->is_sparse && size.rows * size.columns > MOST_CACHED_CELLS &&
                    min64(size.rows, size.columns) >= LEAST_SIDE_WITH_RIM;
    return block;
}

/* It assumes 2^33 updates of the cheapest kind in a tenth of a second. The cheapest rules get at least
 * GENERATIONS_IN_CACHE generations in a block of any size, because shorter passes would wait for memory.
 * Those generations take less time than writing the block's checkpoint does. */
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

/* The tiles that a rank has at the start. The cuts go through the box on the plane, and a restart moves them
 * to where the cells are, so each block gets an equal share. */
static double first_tiles(const Plan *plan)
{
    double cells = (double)plan->box.rows * (double)plan->box.columns;
    return plan->tiled_share * cells / CELLS_PER_TILE / (double)decomposition_blocks(&plan->cut);
}

/* A copy counts as 0.6 of a block, because its tiles hold one generation where the block's hold two. */
double plan_copies_factor(const Plan *plan)
{
    return 1 + plan->has_twin + (plan->max_period ? 0.6 * MOST_FINDER_COPIES : 0);
}

int64_t plan_bytes_per_rank(const Plan *plan)
{
    BlockPlan largest = plan_largest_block(plan);
    Extent size = largest.size;
    int64_t per_tile = block_bytes_per_tile(&largest), cells = block_bytes(&largest);
    if (per_tile) {
        double tiles = first_tiles(plan) * (double)per_tile * plan_copies_factor(plan);
        cells += (int64_t)(tiles / FULL_SHARE / TILES_SHARE);
    } else {
        /* A GPU keeps the finder's copies in its own memory. A scout has as many copies as a finder, and one
         * more for any twin. */
        bool has_copies = plan->has_scout || (plan->max_period && !backend_device(plan->backend));
        int64_t copies = has_copies ? MOST_FINDER_COPIES + plan->has_twin : 0;
        int64_t copy = saturating_multiply(plan->stencil.bitplanes * size.rows, 8 * words_for(size.columns));
        cells =
            saturating_add(saturating_multiply(1 + plan->has_twin, cells), saturating_multiply(copies, copy));
    }
    return saturating_add(cells, FINDER_BYTES_PER_PERIOD * plan->max_period + WORKING_BYTES);
}

int64_t plan_checkpoint_bytes(const Plan *plan)
{
    enum { ROOM_TO_GROW = 1 << 20 };
    Extent size = plan->cut.universe;
    int64_t layers = plan->max_period ? 1 + MOST_FINDER_COPIES : 1 + plan->has_twin;
    double tiles = first_tiles(plan) * (double)decomposition_blocks(&plan->cut);
    int64_t bitplane = plan->is_sparse ? (int64_t)tiles * (CELLS_PER_TILE / 8) + ROOM_TO_GROW
                                       : saturating_multiply(size.rows, divide_up(size.columns, 8));
    return saturating_multiply(layers * plan->stencil.bitplanes, bitplane);
}

/* A small job uses little of WORKING_BYTES, so it is asked for less. Otherwise many ranks on one laptop would
 * be refused. */
bool plan_fits_in(const Plan *plan, double bytes)
{
    double cells = (double)(plan_bytes_per_rank(plan) - WORKING_BYTES);
    return cells + fmin((double)WORKING_BYTES, 4 * cells) <= bytes;
}
