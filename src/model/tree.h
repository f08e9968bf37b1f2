/* A binomial tree over the blocks, with rank 0 at its root. It runs along each row of the grid, then up the
 * first column, so the blocks under any rank make a rectangle. Its depth and a rank's children are both about
 * log2(ranks). */
#pragma once

#include "model/decomposition.h"

/* Returns the rank's parent. That is NO_RANK for the root, and for a rank with no block. */
int64_t tree_parent(const Decomposition *cut, int64_t rank);

/* Returns the child with this index, counted from 0, or NO_RANK past the last child. The children with the
 * fewest blocks under them come first. */
int64_t tree_child(const Decomposition *cut, int64_t rank, int index);

/* The rank's block, and all those under it. */
Region tree_region(const Decomposition *cut, int64_t rank);
