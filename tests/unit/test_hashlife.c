/* HashLife against the tiled kernels, in seeded random cases: long leaps, leaps that are interrupted at every
 * chance, and so little memory that garbage is collected all the time. trial.c checks it against the naive
 * stepper. */
#include "backend/block.h"
#include "backend/hashlife/quadtree.h"
#include "base/bits.h"
#include "rule/rule_parse.h"
#include "trial.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

static const Backend *hashlife;
static Stencil stencil;
static uint64_t next_seed;

static int64_t draw(int64_t low, int64_t high)
{
    return low + (int64_t)(mix64(next_seed++) % (uint64_t)(high - low + 1));
}

static void use_rule(const char *rule)
{
    ParsedRule parsed;
    assert_true(rule_parse(rule, &parsed, &(Error){0}));
    stencil_compile(&stencil,
                    &(Universe){1, 1, BOUNDARY_OPEN, parsed.rule, parsed.neighbours, .chance = {0}});
}

static Block *plane_block(const Backend *backend, int64_t most_bytes)
{
    BlockPlan plan = {.size = {2 * PLANE_ORIGIN, 2 * PLANE_ORIGIN},
                      .is_wall = {true, true, true, true},
                      .depth = 1,
                      .may_skip = true,
                      .is_sparse = true,
                      .most_bytes = most_bytes,
                      .stencil = &stencil,
                      .backend = backend};
    Block *block = block_create(&plan, &(Error){0});
    assert_non_null(block);
    return block;
}

/* The same cells in HashLife and in the kernel that it is checked against. */
typedef struct {
    Block *leaping, *stepping;
} Pair;

static Pair pair_create(int64_t most_bytes)
{
    return (Pair){plane_block(hashlife, most_bytes), plane_block(backend_at(0), 0)};
}

static void pair_free(Pair pair)
{
    block_free(pair.leaping);
    block_free(pair.stepping);
}

static void sow(Pair pair, int64_t farthest, int64_t side)
{
    Cell corner = {PLANE_ORIGIN + draw(-farthest, farthest), PLANE_ORIGIN + draw(-farthest, farthest)};
    for (int64_t row = 0; row < side; row++)
        for (int64_t column = 0; column < side; column += 64) {
            CellWord word = {corner.row + row, corner.column + column,
                             mix64(next_seed++) & low_bits(side - column)};
            block_edit(pair.leaping, word, CELLS_FLIP);
            block_edit(pair.stepping, word, CELLS_FLIP);
        }
    block_start(pair.leaping);
    block_start(pair.stepping);
}

/* Returns the counts of the last generation. */
static Counts step(Block *block, int64_t generations)
{
    Pass pass = {.counted = ~UINT64_C(0)};
    for (; generations > 0; generations -= pass.generations) {
        pass.generations = min64(generations, block_longest_pass(block));
        block_pass_begin(block, &pass);
        block_pass_continue(block, &pass);
        block_pass_finish(block, &pass);
    }
    return pass.counts[pass.generations - 1];
}

static int64_t interruptions;

static Counts leap(Block *block, int64_t generations, double deadline)
{
    Leap leap = {0};
    for (; generations > 0; generations -= leap.generations) {
        leap = (Leap){max64(generations - 1, 1), INT32_MAX, deadline, .is_counted = generations == 1};
        block_leap(block, &leap);
        assert_false(leap.is_out_of_memory);
        interruptions += leap.generations == 0;
    }
    return leap.counts;
}

static void assert_same_cells(Pair pair)
{
    CellSum found = block_sum(pair.leaping), expected = block_sum(pair.stepping);
    assert_memory_equal(&found, &expected, sizeof found);
    assert_int_equal(block_population(pair.leaping), expected.population);
    enum { TILES = 12 };
    int64_t tile = INT64_C(1) << draw(0, 12), maps[2][TILES * TILES] = {0};
    Region area = {PLANE_ORIGIN - draw(0, 6 * tile), PLANE_ORIGIN - draw(0, 6 * tile), draw(1, TILES * tile),
                   draw(1, TILES * tile)};
    for (int i = 0; i < 2; i++)
        block_count_map_in(i ? pair.stepping : pair.leaping, area,
                           &(MapPart){maps[i], TILES, tile, {-area.row, -area.column}, TILES});
    assert_memory_equal(maps[0], maps[1], sizeof maps[0]);
}

static void advance_both(Pair pair, int64_t generations, double deadline)
{
    Counts found = leap(pair.leaping, generations, deadline), expected = step(pair.stepping, generations);
    assert_int_equal(found.population, expected.population);
    assert_int_equal(found.changes, expected.changes);
    assert_same_cells(pair);
}

static void random_soups_rules_and_generations(void **unused)
{
    (void)unused;
    static const char *const tame[] = {"B3/S23", "B3/S23", "B36/S125", "B3/S2-i34q", "B2/S34H", "B3/S013V"};
    static const char *const wild[] = {"B1/S", "B2-a/S12", "B1e/S012", "B35678/S5678"};
    for (int i = 0; i < 20; i++) {
        use_rule(i % 5 == 4 ? wild[i / 5] : tame[i % COUNT_OF(tame)]);
        Pair pair = pair_create(0);
        for (int round = 0; round < 3; round++) {
            sow(pair, round == 1 && i % 2 ? PLANE_LIMIT - 10000 : 100, draw(1, 70));
            advance_both(pair, draw(1, i % 5 == 4 ? 70 : 700), INFINITY);
        }
        pair_free(pair);
    }
}

static void interrupted_leaps_go_on_through_collections(void **unused)
{
    (void)unused;
    use_rule("B3/S23");
    for (int i = 0; i < 2; i++) {
        Pair pair = pair_create((1 + i) << 20);
        sow(pair, 100, 400);
        interruptions = 0;
        advance_both(pair, draw(1500, 2500), 0);
        assert_true(interruptions > 0);
        assert_true(block_quadtree(pair.leaping)->forest.collections > 2);
        pair_free(pair);
    }
}

static void a_leap_that_lacks_memory_leaves_the_cells_whole(void **unused)
{
    (void)unused;
    use_rule("B2/S");
    Pair pair = pair_create(1 << 20);
    sow(pair, 100, 500);
    int64_t done = 0;
    for (Leap leap = {0}; !leap.is_out_of_memory; done += leap.generations) {
        leap = (Leap){100000, INT32_MAX, INFINITY, .is_counted = false};
        block_leap(pair.leaping, &leap);
    }
    assert_in_range(done, 1, 2000);
    step(pair.stepping, done);
    assert_same_cells(pair);
    pair_free(pair);
}

static void a_packed_tree_gives_the_same_cells_at_any_place(void **unused)
{
    (void)unused;
    use_rule("B3/S23");
    for (int i = 0; i < 10; i++) {
        Pair source = pair_create(0), moved = pair_create(0);
        sow(source, 1000, draw(1, 200));
        Quadtree *tree = block_quadtree(source.leaping);
        Region bounds = quadtree_bounds(tree);
        Cell shift = {draw(-100, 100), draw(-100, 100)};
        uint64_t rows[200 * 4];
        block_read(source.stepping, bounds, rows, 4);
        block_write(moved.stepping, region_moved(bounds, shift.row, shift.column), rows, 4);
        block_start(moved.stepping);
        PackedTree packed;
        assert_true(quadtree_pack(tree, &packed, &(Error){0}) && packed_tree_check(&packed, &(Error){0}));
        packed.row += shift.row;
        packed.column += shift.column;
        assert_true(quadtree_unpack(block_quadtree(moved.leaping), &packed, &(Error){0}));
        block_start(moved.leaping);
        assert_int_equal(block_population(moved.leaping), block_population(source.stepping));
        sow(moved, 1000, 40);
        advance_both(moved, 50, INFINITY);
        packed_tree_free(&packed);
        pair_free(source);
        pair_free(moved);
    }
}

/* Counting each of its 4^20 copies would never end. */
static void a_soup_that_repeats_is_counted_even_if_it_overflows_the_memo(void **unused)
{
    (void)unused;
    use_rule("B3/S23");
    Pair pair = pair_create(0);
    sow(pair, 100, 900);
    Quadtree *tree = block_quadtree(pair.leaping);
    Square *root = &tree->forest.root;
    assert_true(quadtree_make_room(tree, 0, 0, &(Error){0}));
    for (int i = 0; i < 20; i++)
        root->id =
            forest_join(&tree->forest, ++root->level, (SquareId[]){root->id, root->id, root->id, root->id});
    tree->memo->most_bytes = 256 * sizeof(MemoEntry);
    assert_int_equal(quadtree_population(tree), block_population(pair.stepping) << 40);
    assert_true(tree->memo->lowest_level > 0);
    pair_free(pair);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_soups_rules_and_generations),
        cmocka_unit_test(interrupted_leaps_go_on_through_collections),
        cmocka_unit_test(a_leap_that_lacks_memory_leaves_the_cells_whole),
        cmocka_unit_test(a_packed_tree_gives_the_same_cells_at_any_place),
        cmocka_unit_test(a_soup_that_repeats_is_counted_even_if_it_overflows_the_memo),
    };
    next_seed = trial_first_seed();
    int failures = 0;
    for (int i = 0; (hashlife = backend_at(i)); i++)
        failures += backend_leaps(hashlife) ? cmocka_run_group_tests(tests, NULL, NULL) : 0;
    return failures != 0;
}
