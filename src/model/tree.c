/* Finds a rank's parent and children from its place in the grid. Along a line of the grid, the parent of a
 * place is that place with its lowest set bit cleared. */
#include "model/tree.h"

static int64_t lowest_bit(int64_t value)
{
    return value & -value;
}

/* How many places, from this one on, a binomial tree over a line of `length` has under it. */
static int64_t span_on_line(int64_t place, int64_t length)
{
    return place == 0 ? length : min64(lowest_bit(place), length - place);
}

/* Returns how many blocks, down and across, a rank has under it in the tree. */
static Extent span_of(const Decomposition *cut, int64_t rank)
{
    int64_t row = rank / cut->grid.columns, column = rank % cut->grid.columns;
    return (Extent){column == 0 ? span_on_line(row, cut->grid.rows) : 1,
                    span_on_line(column, cut->grid.columns)};
}

int64_t tree_parent(const Decomposition *cut, int64_t rank)
{
    if (rank == 0 || rank >= decomposition_blocks(cut))
        return NO_RANK;
    int64_t across = cut->grid.columns;
    return rank - (rank % across ? lowest_bit(rank % across) : lowest_bit(rank / across) * across);
}

int64_t tree_child(const Decomposition *cut, int64_t rank, int index)
{
    if (rank >= decomposition_blocks(cut))
        return NO_RANK;
    Extent span = span_of(cut, rank);
    for (int64_t step = 1; step < span.columns; step *= 2)
        if (index-- == 0)
            return rank + step;
    for (int64_t step = 1; step < span.rows; step *= 2)
        if (index-- == 0)
            return rank + step * cut->grid.columns;
    return NO_RANK;
}

Region tree_region(const Decomposition *cut, int64_t rank)
{
    if (rank >= decomposition_blocks(cut))
        return (Region){0};
    Extent span = span_of(cut, rank);
    Region first = decomposition_block(cut, rank),
           last = decomposition_block(cut, rank + (span.rows - 1) * cut->grid.columns + span.columns - 1);
    return (Region){first.row, first.column, last.row + last.rows - first.row,
                    last.column + last.columns - first.column};
}
