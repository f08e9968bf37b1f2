/* The distance between two blocks, in every layout, checked against their cells one by one. */
#include "trial.h"

#include "backend/block.h"
#include "base/bits.h"
#include "rule/rule_parse.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { MOST_WORDS = 64, MOST_BITPLANES = 3 };

static uint64_t state;

static int64_t below(int64_t end)
{
    return (int64_t)((state = mix64(state)) % (uint64_t)end);
}

/* Blocks of different ages have turned their rings differently, and made their tiles in another order. */
static Block *aged_block(const BlockPlan *plan, Region soup, int64_t generations)
{
    Block *block = block_create(plan, &(Error){0});
    assert_non_null(block);
    for (int64_t row = soup.row; row < soup.row + soup.rows; row++)
        for (int64_t column = 0; column < soup.columns; column += 64) {
            uint64_t bits = (state = mix64(state)) & low_bits(soup.columns - column);
            block_edit(block, (CellWord){row, soup.column + column, bits}, CELLS_ADD);
        }
    block_start(block);
    for (Pass pass = {0}; generations > 0; generations -= pass.generations) {
        pass.generations = min64(generations, block_longest_pass(block));
        block_pass_begin(block, &pass);
        block_pass_continue(block, &pass);
        block_pass_finish(block, &pass);
    }
    return block;
}

static int64_t distance_by_cells(Block *const blocks[2], Extent size, int bitplanes)
{
    int64_t distance = 0;
    for (int64_t row = 0; row < size.rows; row++) {
        uint64_t lines[2][MOST_BITPLANES][MOST_WORDS];
        for (int i = 0; i < 2; i++)
            block_read(blocks[i], (Region){row, 0, 1, size.columns}, lines[i][0], MOST_WORDS);
        for (int64_t column = 0; column < size.columns; column++) {
            bool differs = false;
            for (int bitplane = 0; bitplane < bitplanes; bitplane++)
                differs |= bits_get(lines[0][bitplane], column, 1) != bits_get(lines[1][bitplane], column, 1);
            distance += differs;
        }
    }
    return distance;
}

static void check_pair(const Backend *backend, const char *rule, Extent size)
{
    ParsedRule parsed;
    Stencil stencil;
    assert_true(rule_parse(rule, &parsed, &(Error){0}));
    stencil_compile(&stencil, &(Universe){.rows = size.rows,
                                          .columns = size.columns,
                                          .rule = parsed.rule,
                                          .neighbours = parsed.neighbours});
    bool wraps = below(2), is_sparse = below(2);
    BlockPlan plan = {.size = size,
                      .wraps_rows = wraps,
                      .wraps_columns = wraps,
                      .is_wall = {!wraps, !wraps, !wraps, !wraps},
                      .depth = 1,
                      .may_skip = true,
                      .starts_mostly_empty = is_sparse,
                      .is_sparse = is_sparse && below(2),
                      .stencil = &stencil,
                      .backend = backend};
    Block *blocks[2];
    for (int i = 0; i < 2; i++) {
        int64_t share = is_sparse ? 2 + below(4) : 1;
        Region soup = {0, 0, divide_up(size.rows, share), divide_up(size.columns, share)};
        blocks[i] = aged_block(&plan, region_moved(soup, size.rows - soup.rows, size.columns - soup.columns),
                               below(80));
    }
    int64_t expected = distance_by_cells(blocks, size, stencil.bitplanes);
    assert_int_equal(block_differences(blocks[0], blocks[1]), expected);
    assert_int_equal(block_differences(blocks[1], blocks[0]), expected);
    block_free(blocks[0]);
    block_free(blocks[1]);
}

static void random_pairs_of_blocks(void **unused)
{
    (void)unused;
    static const char *const rules[] = {"B3/S23", "B3/S23", "345/2/5", "R2,C0,M0,S4..7,B5..6,NM"};
    static const Extent limits[] = {{60, 60}, {2500, 100}, {100, 2500}, {300, 300}, {900, 900}};
    const Backend *backend;
    for (int kernel = 0; (backend = backend_at(kernel)) && backend_can_skip(backend); kernel++)
        for (int i = 0; i < 60; i++) {
            Extent most = limits[i % COUNT_OF(limits)];
            check_pair(backend, rules[i % COUNT_OF(rules)],
                       (Extent){3 + below(most.rows), 3 + below(most.columns)});
        }
}

int main(void)
{
    state = trial_first_seed();
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_pairs_of_blocks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
