/* Vast blocks: their cost goes by their cells, and their copies are exact. trial.c checks their steps. */
#include "backend/block.h"
#include "rule/rule_parse.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

static const int64_t SIDE = INT64_C(1) << 31;
static const uint64_t GLIDER[] = {2, 4, 7}; /* it flies to the south-east */

static Stencil stencil;
static int losses;

static void count_loss(void *owner, const Error *error)
{
    (void)owner;
    assert_non_null(strstr(error->message, "not enough memory"));
    losses++;
}

static Block *sparse_block(const char *rule, Extent size, int64_t most_bytes)
{
    Error error;
    ParsedRule parsed;
    assert_true(rule_parse(rule, &parsed, &error));
    stencil_compile(&stencil, &(Universe){.rows = size.rows,
                                          .columns = size.columns,
                                          .rule = parsed.rule,
                                          .neighbours = parsed.neighbours});
    BlockPlan plan = {.size = size,
                      .wraps_rows = true,
                      .wraps_columns = true,
                      .depth = 1,
                      .may_skip = true,
                      .is_sparse = true,
                      .most_bytes = most_bytes,
                      .stencil = &stencil,
                      .backend = backend_choose("auto", &stencil, &error),
                      .on_loss = count_loss};
    Block *block = block_create(&plan, &error);
    assert_non_null(block);
    return block;
}

static Counts advance(Block *block, int64_t passes)
{
    Pass pass = {.generations = MAX_PASS_GENERATIONS, .counted = ~UINT64_C(0)};
    for (block_start(block); passes > 0; passes--) {
        block_pass_begin(block, &pass);
        block_pass_continue(block, &pass);
        block_pass_finish(block, &pass);
    }
    return pass.counts[MAX_PASS_GENERATIONS - 1];
}

static void a_glider_crosses_the_corner_and_leaves_no_tiles_behind(void **unused)
{
    (void)unused;
    enum { PASSES = 4000, WAY = PASSES * MAX_PASS_GENERATIONS / 4 };
    Block *block = sparse_block("B3/S23", (Extent){SIDE - 3, SIDE - 5}, 1 << 17);
    block_write(block, (Region){SIDE - 1003, SIDE - 1005, 3, 3}, GLIDER, 1);
    assert_int_equal(advance(block, PASSES).population, 5);
    uint64_t found[3];
    block_read(block, (Region){WAY - 1000, WAY - 1000, 3, 3}, found, 1);
    assert_memory_equal(found, GLIDER, sizeof found);
    assert_int_equal(losses, 0);
    block_free(block);
}

/* A lone cell dies under each of these rules. */
static void tiles_of_every_family_are_given_back(void **unused)
{
    (void)unused;
    static const char *const rules[] = {"B3/S23", "23/3/9", "R5,C0,M1,S34..58,B34..45,NM",
                                        "R40,C3,M0,S9..9,B9..9,NN"};
    for (int i = 0; i < COUNT_OF(rules); i++) {
        Block *block = sparse_block(rules[i], (Extent){SIDE, SIDE}, 0);
        for (int64_t cell = 0; cell < 200; cell++)
            block_edit(block, (CellWord){cell * 1000003, cell * 7000001, 1}, CELLS_ADD);
        int64_t bytes = block_tile_bytes(block);
        Counts counts = advance(block, 1000);
        assert_int_equal(counts.population + counts.dying, 0);
        assert_true(block_tile_bytes(block) < bytes / 100);
        block_free(block);
    }
}

static void running_out_of_memory_is_reported_once(void **unused)
{
    (void)unused;
    Block *block = sparse_block("B1/S", (Extent){SIDE, SIDE}, 1 << 17);
    block_edit(block, (CellWord){5, 5, 1}, CELLS_ADD);
    advance(block, 10);
    assert_int_equal(losses, 1);
    assert_true(block_tile_bytes(block) <= 1 << 17);
    losses = 0;
    block_free(block);
}

static void sow(Block *block, Extent size, uint64_t seed, int64_t words)
{
    for (; words > 0; words--) {
        uint64_t row = (seed = mix64(seed)) % (uint64_t)size.rows,
                 column = (seed = mix64(seed)) % (uint64_t)(size.columns - 63);
        block_edit(block, (CellWord){(int64_t)row, (int64_t)column, seed = mix64(seed)}, CELLS_FLIP);
    }
}

/* With many cells the block leaves its tiles, while the copy keeps them. */
static void copies_are_assigned_swapped_and_compared(void **unused)
{
    (void)unused;
    for (uint64_t i = 0; i < 8; i++) {
        Error error;
        bool is_crowded = i % 4 > 1;
        Extent size = is_crowded ? (Extent){70, 9001} : (Extent){3001, 9001};
        Block *block = sparse_block(i % 2 ? "B3/S23" : "345/2/4", size, 0),
              *copy = block_create_copy(block, &error);
        sow(block, size, i, is_crowded ? 20000 : 100);
        advance(block, 1);
        assert_int_equal(block_is_cropped(block), is_crowded);
        assert_true(block_differs(block, copy));
        uint64_t first = block_sum(block).sum;
        block_assign(copy, block);
        assert_false(block_differs(block, copy));
        sow(block, size, ~i, 50);
        advance(block, 1);
        uint64_t second = block_sum(block).sum;
        assert_true(first != second && block_differs(block, copy));
        block_swap(block, copy);
        assert_true(block_sum(block).sum == first && block_sum(copy).sum == second);
        block_assign(block, copy);
        block_start(block);
        assert_true(block_sum(block).sum == second && !block_differs(block, copy));
        assert_int_equal(block_population(block), block_sum(copy).population);
        block_edit(block, (CellWord){size.rows - 1, size.columns - 1, 1}, CELLS_FLIP);
        assert_true(block_differs(block, copy));
        block_free(block);
        block_free(copy);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_glider_crosses_the_corner_and_leaves_no_tiles_behind),
        cmocka_unit_test(tiles_of_every_family_are_given_back),
        cmocka_unit_test(running_out_of_memory_is_reported_once),
        cmocka_unit_test(copies_are_assigned_swapped_and_compared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
