/* Finds a block's place in the grid, and its neighbours. */
#pragma once

#include "backend/block.h"
#include "model/decomposition.h"

/* Returns the rank that gets this piece of a rank's edge, and that sends the ghost of the same name. Returns
 * NO_RANK beyond a dead edge of the universe. */
int64_t neighbour_for(const Decomposition *cut, Boundary boundary, int64_t rank, Piece piece);

/* Fills in a plan's origin, size, walls and wrapping for the block of this rank. */
void block_plan_place(BlockPlan *plan, const Decomposition *cut, Boundary boundary, int64_t rank);
