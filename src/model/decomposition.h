/* How a universe is cut into blocks, one for each rank in row-major order. Pure arithmetic. */
#pragma once

#include "model/geometry.h"

enum { NO_RANK = -1, COLUMN_UNIT = 8, MOST_CUTS = 127 };

typedef enum { AXIS_ROWS, AXIS_COLUMNS, AXES } Axis;

static inline int64_t extent_along(Extent extent, Axis axis)
{
    return axis == AXIS_ROWS ? extent.rows : extent.columns;
}

/* The stored cuts along one axis. They divide the grid's rows, or its columns, into `count` + 1 groups,
 * and each group shares its cells evenly. With no stored cuts, all blocks are equal. With a cut between
 * every two rows, each row has its own height. Only a grid with more than MOST_CUTS + 1 rows needs groups
 * of several rows. That limit bounds what a rank must know about the other ranks. */
typedef struct {
    int64_t count;
    int64_t at[MOST_CUTS]; /* the first row or column of cells after each cut, in rising order */
} Cuts;

/* A plain value, which may be copied. */
typedef struct {
    Extent universe, grid;
    Cuts cuts[AXES];
} Decomposition;

/* The first row or column of the grid in a group, and the group's first cell. One past the last group gives
 * the grid's size and the universe's. */
int64_t decomposition_group_part(const Decomposition *cut, Axis axis, int64_t group);
int64_t decomposition_group_cell(const Decomposition *cut, Axis axis, int64_t group);

/* The group that has this row or column of the grid. */
int64_t decomposition_group_of(const Decomposition *cut, Axis axis, int64_t part);

/* The finest grid whose blocks are all at least `reach` each way. */
Extent finest_grid(Extent universe, Extent reach);

/* Of the grids within `finest` that use the most ranks, the one with the least halo. */
Extent best_grid(Extent universe, Extent finest, int64_t ranks);

static inline int64_t decomposition_blocks(const Decomposition *cut)
{
    return cut->grid.rows * cut->grid.columns;
}

/* Empty for a rank with no block. Columns are cut on multiples of 8, so no two ranks share a byte of a file.
 */
Region decomposition_block(const Decomposition *cut, int64_t rank);

/* Returns the rank whose block has this cell. */
int64_t decomposition_owner(const Decomposition *cut, int64_t row, int64_t column);

/* The least, or the greatest, number of rows and number of columns that any block has. */
Extent decomposition_smallest(const Decomposition *cut);
Extent decomposition_largest(const Decomposition *cut);
