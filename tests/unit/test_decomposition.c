#include "model/tree.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static Extent automatic(int64_t rows, int64_t columns, int64_t ranks)
{
    Extent universe = {rows, columns};
    return best_grid(universe, finest_grid(universe, (Extent){1, 1}), ranks);
}

static void the_grid_suits_the_shape(void **unused)
{
    (void)unused;
    static const int64_t cases[][5] = {
        {4096, 4096, 64, 8, 8}, {64, 65536, 16, 1, 16},
        {65536, 64, 16, 16, 1}, {1000, 4000, 16, 2, 8},
        {512, 512, 7, 7, 1},    {1, 1, 64, 1, 1},
        {40, 80, 67, 11, 6},    {10000000, 10000000, 100000, 400, 250},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Extent grid = automatic(cases[i][0], cases[i][1], cases[i][2]);
        assert_int_equal(grid.rows, cases[i][3]);
        assert_int_equal(grid.columns, cases[i][4]);
    }
}

/* Any number of cuts, anywhere that leaves each row and column of the grid some cells. */
static void move_cuts(Decomposition *cut, uint64_t seed)
{
    for (Axis axis = 0; axis < AXES; axis++) {
        int64_t parts = extent_along(cut->grid, axis), unit = axis == AXIS_COLUMNS ? 8 : 1;
        int64_t spare = divide_up(extent_along(cut->universe, axis), unit) - parts, used = 0;
        Cuts *cuts = &cut->cuts[axis];
        cuts->count = min64(MOST_CUTS, (int64_t)((seed = mix64(seed)) % (uint64_t)parts));
        for (int64_t i = 0; i < cuts->count; i++) {
            used += (int64_t)((seed = mix64(seed)) % (uint64_t)(spare - used + 1)) / 2;
            cuts->at[i] = unit * (used + decomposition_group_part(cut, axis, i + 1));
        }
    }
}

static void blocks_tile_the_universe(void **unused)
{
    (void)unused;
    for (uint64_t seed = 0; seed < 6000; seed += 6) {
        uint64_t most = seed % 4 ? 100 : 2147483647;
        Extent universe = {1 + (int64_t)(mix64(seed) % most), 1 + (int64_t)(mix64(seed + 1) % most)};
        Extent reach = {min64(universe.rows, 1 + (int64_t)(mix64(seed + 2) % 8)),
                        min64(universe.columns, 1 + (int64_t)(mix64(seed + 3) % 8))};
        Decomposition cut = {
            .universe = universe,
            .grid = best_grid(universe, finest_grid(universe, reach), 1 + (int64_t)(mix64(seed + 4) % 200))};
        Extent smallest = decomposition_smallest(&cut), largest = decomposition_largest(&cut);
        assert_true(smallest.rows >= reach.rows && smallest.columns >= reach.columns);
        if (seed % 5 < 3) {
            move_cuts(&cut, seed);
            smallest = decomposition_smallest(&cut);
            largest = decomposition_largest(&cut);
            assert_true(smallest.rows >= 1 && smallest.columns >= 1);
        }
        int64_t cells = 0;
        for (int64_t rank = 0; rank < decomposition_blocks(&cut); rank++) {
            Region block = decomposition_block(&cut, rank);
            assert_in_range(block.rows, smallest.rows, largest.rows);
            assert_in_range(block.columns, smallest.columns, largest.columns);
            assert_int_equal(block.column % 8, 0);
            assert_int_equal(decomposition_owner(&cut, block.row, block.column), rank);
            assert_int_equal(
                decomposition_owner(&cut, block.row + block.rows - 1, block.column + block.columns - 1),
                rank);
            cells += block.rows * block.columns;
        }
        assert_int_equal(cells, universe.rows * universe.columns);
    }
}

static int64_t cells_in(Region region)
{
    return region.rows * region.columns;
}

/* Returns the depth. */
static int64_t check_subtree(const Decomposition *cut, int64_t rank, int64_t most_children)
{
    Region whole = tree_region(cut, rank);
    int64_t cells = cells_in(decomposition_block(cut, rank)), depth = 0, child;
    for (int i = 0; (child = tree_child(cut, rank, i)) != NO_RANK; i++) {
        Region part = tree_region(cut, child);
        assert_true(i < most_children);
        assert_int_equal(tree_parent(cut, child), rank);
        assert_int_equal(cells_in(region_intersection(part, whole)), cells_in(part));
        cells += cells_in(part);
        depth = max64(depth, 1 + check_subtree(cut, child, most_children));
    }
    assert_int_equal(cells, cells_in(whole));
    return depth;
}

static void the_tree_reaches_every_block_in_few_steps(void **unused)
{
    (void)unused;
    static const int64_t cases[][3] = {{1, 1, 0}, {1, 7, 3},  {9, 1, 4},
                                       {8, 8, 6}, {5, 33, 9}, {400, 250, 17}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Decomposition cut = {.universe = {10000000, 9999999}, .grid = {cases[i][0], cases[i][1]}};
        assert_int_equal(cells_in(tree_region(&cut, 0)), INT64_C(99999990000000));
        assert_true(check_subtree(&cut, 0, cases[i][2]) <= cases[i][2]);
        int64_t idle = decomposition_blocks(&cut);
        assert_true(tree_parent(&cut, 0) == NO_RANK && tree_parent(&cut, idle) == NO_RANK &&
                    tree_child(&cut, idle, 0) == NO_RANK && region_is_empty(tree_region(&cut, idle)));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_grid_suits_the_shape),
                                       cmocka_unit_test(blocks_tile_the_universe),
                                       cmocka_unit_test(the_tree_reaches_every_block_in_few_steps)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
