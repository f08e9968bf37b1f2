/* Works out the blocks from the cuts. Along one axis, a part is one row or one column of the grid. A unit
 * is the least that a part can get: one row of cells, or eight columns. */
#include "model/decomposition.h"

#include <assert.h>

/* Returns the unit at which part i begins, when `units` are divided into `parts`. The last part is never
 * smaller than another. */
static int64_t part_start(int64_t units, int64_t parts, int64_t i)
{
    return i * units / parts;
}

/* The inverse of part_start: returns the part that has this unit. */
static int64_t part_with(int64_t units, int64_t parts, int64_t unit)
{
    return ((unit + 1) * parts - 1) / units;
}

static int64_t column_units(Extent universe)
{
    return divide_up(universe.columns, COLUMN_UNIT);
}

Extent finest_grid(Extent universe, Extent reach)
{
    /* The last unit of 8 columns may be narrow. That matters only if the last block has no unit to spare, and
     * with one part fewer it has one. */
    int64_t units = column_units(universe), needed = divide_up(reach.columns, COLUMN_UNIT);
    int64_t parts = units / needed, rest = universe.columns - COLUMN_UNIT * needed * (parts - 1);
    return (Extent){max64(1, universe.rows / reach.rows), max64(1, parts - (rest < reach.columns))};
}

static Extent largest_block(Extent universe, Extent grid)
{
    return (Extent){divide_up(universe.rows, grid.rows),
                    min64(universe.columns, COLUMN_UNIT * divide_up(column_units(universe), grid.columns))};
}

/* Compares two grids: more blocks are better, and then a shorter perimeter of the largest block. Long rows
 * are stepped and written faster, so a tie goes to the grid with fewer columns. */
static bool is_better(Extent universe, Extent grid, Extent than)
{
    if (grid.rows * grid.columns != than.rows * than.columns)
        return grid.rows * grid.columns > than.rows * than.columns;
    Extent a = largest_block(universe, grid), b = largest_block(universe, than);
    if (a.rows + a.columns != b.rows + b.columns)
        return a.rows + a.columns < b.rows + b.columns;
    return grid.columns < than.columns;
}

Extent best_grid(Extent universe, Extent finest, int64_t ranks)
{
    Extent best = {1, 1};
    for (int64_t fewer = 1; fewer * fewer <= ranks; fewer++) {
        Extent choices[] = {{fewer, ranks / fewer}, {ranks / fewer, fewer}};
        for (int i = 0; i < COUNT_OF(choices); i++) {
            Extent grid = {min64(choices[i].rows, finest.rows), min64(choices[i].columns, finest.columns)};
            if (is_better(universe, grid, best))
                best = grid;
        }
    }
    return best;
}

int64_t decomposition_group_part(const Decomposition *cut, Axis axis, int64_t group)
{
    return part_start(extent_along(cut->grid, axis), cut->cuts[axis].count + 1, group);
}

int64_t decomposition_group_cell(const Decomposition *cut, Axis axis, int64_t group)
{
    const Cuts *cuts = &cut->cuts[axis];
    return group == 0 ? 0 : group > cuts->count ? extent_along(cut->universe, axis) : cuts->at[group - 1];
}

int64_t decomposition_group_of(const Decomposition *cut, Axis axis, int64_t part)
{
    return part_with(extent_along(cut->grid, axis), cut->cuts[axis].count + 1, part);
}

/* Some rows or columns of the grid, and the cells that they divide evenly, in units of `unit` cells. */
typedef struct {
    int64_t first_part, parts, first_cell, cells, unit, units;
} CutGroup;

static CutGroup group_at(const Decomposition *cut, Axis axis, int64_t group)
{
    int64_t part = decomposition_group_part(cut, axis, group),
            cell = decomposition_group_cell(cut, axis, group);
    int64_t cells = decomposition_group_cell(cut, axis, group + 1) - cell;
    int64_t unit = axis == AXIS_COLUMNS ? COLUMN_UNIT : 1;
    return (CutGroup){part, decomposition_group_part(cut, axis, group + 1) - part,
                      cell, cells,
                      unit, divide_up(cells, unit)};
}

static int64_t first_cell_of(CutGroup group, int64_t part)
{
    return group.first_cell +
           min64(group.cells, group.unit * part_start(group.units, group.parts, part - group.first_part));
}

static int64_t cells_of(CutGroup group, int64_t part)
{
    return first_cell_of(group, part + 1) - first_cell_of(group, part);
}

Region decomposition_block(const Decomposition *cut, int64_t rank)
{
    if (rank >= decomposition_blocks(cut))
        return (Region){0};
    int64_t i = rank / cut->grid.columns, j = rank % cut->grid.columns;
    CutGroup rows = group_at(cut, AXIS_ROWS, decomposition_group_of(cut, AXIS_ROWS, i));
    CutGroup columns = group_at(cut, AXIS_COLUMNS, decomposition_group_of(cut, AXIS_COLUMNS, j));
    return (Region){first_cell_of(rows, i), first_cell_of(columns, j), cells_of(rows, i),
                    cells_of(columns, j)};
}

static int64_t part_with_cell(const Decomposition *cut, Axis axis, int64_t cell)
{
    int64_t low = 0;
    for (int64_t high = cut->cuts[axis].count; low < high;) {
        int64_t middle = (low + high) / 2;
        if (cell < cut->cuts[axis].at[middle])
            high = middle;
        else
            low = middle + 1;
    }
    CutGroup group = group_at(cut, axis, low);
    assert(group.units > 0);
    return group.first_part + part_with(group.units, group.parts, (cell - group.first_cell) / group.unit);
}

int64_t decomposition_owner(const Decomposition *cut, int64_t row, int64_t column)
{
    return part_with_cell(cut, AXIS_ROWS, row) * cut->grid.columns +
           part_with_cell(cut, AXIS_COLUMNS, column);
}

/* A group's first part has the fewest units, but the universe's last unit may be narrow. */
static int64_t smallest_along(const Decomposition *cut, Axis axis)
{
    int64_t least = INT64_MAX;
    for (int64_t i = 0; i <= cut->cuts[axis].count; i++) {
        CutGroup group = group_at(cut, axis, i);
        least = min64(least, min64(cells_of(group, group.first_part),
                                   cells_of(group, group.first_part + group.parts - 1)));
    }
    return least;
}

static int64_t largest_along(const Decomposition *cut, Axis axis)
{
    int64_t most = 0;
    for (int64_t i = 0; i <= cut->cuts[axis].count; i++) {
        CutGroup group = group_at(cut, axis, i);
        most = max64(most, min64(group.cells, group.unit * divide_up(group.units, group.parts)));
    }
    return most;
}

Extent decomposition_smallest(const Decomposition *cut)
{
    return (Extent){smallest_along(cut, AXIS_ROWS), smallest_along(cut, AXIS_COLUMNS)};
}

Extent decomposition_largest(const Decomposition *cut)
{
    return (Extent){largest_along(cut, AXIS_ROWS), largest_along(cut, AXIS_COLUMNS)};
}
