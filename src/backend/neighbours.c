/* Works out a block's neighbours and walls from the cuts. */
#include "backend/neighbours.h"

int64_t neighbour_for(const Decomposition *cut, Boundary boundary, int64_t rank, Piece piece)
{
    static const Cell steps[PIECE_COUNT] = {
        [PIECE_UPPER_WEST] = {0, -1},  [PIECE_UPPER_EAST] = {0, 1}, [PIECE_WEST] = {0, -1},
        [PIECE_EAST] = {0, 1},         [PIECE_NORTH] = {-1, 0},     [PIECE_SOUTH] = {1, 0},
        [PIECE_NORTH_WEST] = {-1, -1}, [PIECE_SOUTH_EAST] = {1, 1}, [PIECE_NORTH_EAST] = {-1, 1},
        [PIECE_SOUTH_WEST] = {1, -1},
    };
    Extent grid = cut->grid;
    int64_t row = rank / grid.columns + steps[piece].row, column = rank % grid.columns + steps[piece].column;
    if (boundary == BOUNDARY_DEAD && (row < 0 || row >= grid.rows || column < 0 || column >= grid.columns))
        return NO_RANK;
    return wrap64(row, grid.rows) * grid.columns + wrap64(column, grid.columns);
}

void block_plan_place(BlockPlan *plan, const Decomposition *cut, Boundary boundary, int64_t rank)
{
    static const Piece pieces[SIDE_COUNT] = {PIECE_NORTH, PIECE_SOUTH, PIECE_WEST, PIECE_EAST};
    Region region = decomposition_block(cut, rank);
    plan->origin = (Cell){region.row, region.column};
    plan->wraps_rows = neighbour_for(cut, boundary, rank, PIECE_NORTH) == rank;
    plan->wraps_columns = neighbour_for(cut, boundary, rank, PIECE_WEST) == rank;
    plan->size = (Extent){region.rows, region.columns};
    for (Side side = 0; side < SIDE_COUNT; side++)
        plan->is_wall[side] = neighbour_for(cut, boundary, rank, pieces[side]) == NO_RANK;
}
