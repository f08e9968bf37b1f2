/* What the suite's small cases do not reach on a GPU. `make test` runs this on the emulated one, and `make
 * gpu-check` on a real one. LIFE_SEED picks other cases. */
#include "trial.h"

#include "backend/backend.h"
#include "model/soup.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

static const Backend *cuda;
static Stencil life;
static uint64_t next_seed;

static int64_t up_to(int64_t most)
{
    return 1 + (int64_t)(mix64(next_seed++) % (uint64_t)most);
}

/* It runs to its end, however slow the device is. */
static Trial soup_trial(int64_t rows, int64_t columns, Extent grid, int64_t depth)
{
    Trial trial = trial_create(next_seed++, cuda, rows, columns);
    trial.grid = grid;
    trial.depth = depth;
    trial.most_updates = INT64_MAX;
    trial_sow(&trial, (Region){0, 0, rows, columns}, 40);
    return trial;
}

/* The blocks are just about large enough for an interior at that depth, and a pass may be shorter. */
static void interiors_run_ahead_of_their_rims(void **unused)
{
    (void)unused;
    static const int64_t depths[] = {1, 2, 3, 7, 9, 16, 8, 15, 17, 24, 40, 64};
    for (int i = 0; i < (GPU_IS_REAL ? 2 * COUNT_OF(depths) : 12); i++) {
        int64_t depth = depths[i / 2], launches = depth / 4 + 1;
        Extent block = {2 * depth + 16 * launches + up_to(20), 384 + 128 * launches + up_to(200)};
        Extent grid = depth > 8 ? (Extent){1 + i % 2, 2 - i % 2} : (Extent){2, up_to(2)};
        Trial trial = soup_trial(grid.rows * block.rows, grid.columns * block.columns, grid, depth);
        trial.is_uncounted =
            i % 2 == 0 && depth > 8; /* only then do the longest launches follow each other */
        if (i % 2 && depth < 10)
            trial_set_rule(&trial, "B36/S125", "moore");
        trial_run(&trial, (GPU_IS_REAL ? 6 : 2) * depth + 4);
    }
}

/* A small universe takes a long pass in parts, and ghosts at their deepest fill the margin. */
static void passes_of_any_length(void **unused)
{
    (void)unused;
    for (int i = 0; i < 12; i++) {
        Trial trial = i < 2 ? soup_trial(64, 128 + i, (Extent){1, 2}, 64)
                            : soup_trial(up_to(i % 2 ? 9 : 80), up_to(i % 3 ? 130 : 9), (Extent){1, 1}, 1);
        trial_run(&trial, 70);
    }
}

/* A warp writes 28 or 30 words of a row. */
static void rows_of_several_warps_and_strips(void **unused)
{
    (void)unused;
    static const int64_t widths[] = {1791, 1792, 1793, 1856, 1857, 1919, 1920, 1921, 1984, 2050, 3840, 4100};
    for (int i = 0; i < COUNT_OF(widths); i++) {
        Trial trial = soup_trial(20 + up_to(50), widths[i], (Extent){1 + i % 2, 1}, up_to(16));
        trial_run(&trial, GPU_IS_REAL ? 100 : 12);
    }
    Trial tall = soup_trial(GPU_IS_REAL ? 100000 : 2500, GPU_IS_REAL ? 2000 : 70, (Extent){1, 1}, 1);
    trial_run(&tall, 11);
}

static void any_table_of_nine_cells(void **unused)
{
    (void)unused;
    for (int i = 0; i < 12; i++) {
        Trial trial = soup_trial(up_to(30), up_to(150), (Extent){up_to(2), up_to(2)}, up_to(4));
        trial.universe.rule = (Rule){.kind = RULE_MAP};
        /* Some copy one cell or its opposite, or are constant, so that their circuits have next to no gates.
         */
        for (int block = 0, cell = (int)up_to(9) - 1; block < BLOCKS_OF_NINE; block++)
            trial.universe.rule.map[block] = i < 6 ? up_to(2) == 1 : ((i < 10 ? block >> cell : 0) ^ i) & 1;
        trial_run(&trial, 7);
    }
}

static void gpu_blocks_beside_cpu_blocks(void **unused)
{
    (void)unused;
    for (int i = 0; i < 8; i++) {
        Trial trial = soup_trial(i < 2 ? 600 : 20 + up_to(100), 24 + up_to(500), (Extent){2, 3}, up_to(8));
        trial.odd_backend = backend_at(0);
        trial_run(&trial, GPU_IS_REAL ? 200 : 9);
    }
}

static Block *lone_block(const Backend *backend, Region region)
{
    Error error;
    BlockPlan plan = {.origin = {region.row, region.column},
                      .size = {region.rows, region.columns},
                      .wraps_rows = true,
                      .wraps_columns = true,
                      .depth = 1,
                      .stencil = &life,
                      .backend = backend};
    Block *block = block_create(&plan, &error);
    assert_non_null(block);
    return block;
}

static uint64_t *zeroed(int64_t words)
{
    uint64_t *memory = calloc((size_t)words, sizeof *memory);
    if (!memory)
        abort();
    return memory;
}

static void assert_same_cells(const Block *found, const Block *expected, Region region)
{
    int64_t pitch = words_for(region.columns) + 1, words = region.rows * pitch;
    uint64_t *both = zeroed(2 * words);
    block_read(found, region, both, pitch);
    block_read(expected, region, both + words, pitch);
    assert_memory_equal(both, both + words, (size_t)words * sizeof *both);
    free(both);
}

static void soups_are_those_of_the_host(void **unused)
{
    (void)unused;
    static const double densities[] = {0.5, 0.375, 0.3, 1e-3, 1, 0.999999};
    for (int i = 0; i < 4 * COUNT_OF(densities); i++) {
        Region region = {up_to(MAX_SIDE - 50), 8 * (up_to(i % 2 ? 40 : MAX_SIDE / 8 - 200) - 1), up_to(40),
                         up_to(900)};
        uint64_t seed = mix64(next_seed), row[15], found[15];
        Block *block = lone_block(cuda, region);
        block_fill_soup(block, seed, densities[i / 4]);
        for (int64_t at = 0; at < region.rows; at++) {
            soup_row(seed, densities[i / 4], region.row + at, region.column, region.columns, row);
            block_read(block, (Region){at, 0, 1, region.columns}, found, 0);
            assert_memory_equal(found, row, (size_t)words_for(region.columns) * sizeof *row);
        }
        block_free(block);
    }
}

static void assert_same_map(const Block *found, const Block *expected, Extent size, int64_t tile,
                            int64_t rows)
{
    MapPart map_part = {.tile = tile, .origin = {up_to(tile) - 2, up_to(tile) - 1}, .rows = rows};
    map_part.pitch = divide_up(map_part.origin.column + size.columns, tile);
    int64_t *both = map_part.counts = (int64_t *)zeroed(2 * rows * map_part.pitch);
    block_count_map(found, &map_part);
    map_part.counts += rows * map_part.pitch;
    block_count_map(expected, &map_part);
    assert_memory_equal(both, map_part.counts, (size_t)(rows * map_part.pitch) * sizeof *both);
    free(both);
}

/* The slab has 2^17 words, which is less than the first block has, and less than a row of the second. */
static void rows_edits_and_maps_larger_than_the_slab(void **unused)
{
    (void)unused;
    static const Extent sizes[] = {{2100, 4099}, {2, (1 << 23) + 777}};
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        Region all = {0, 0, sizes[i].rows, sizes[i].columns};
        Block *blocks[] = {lone_block(cuda, all), lone_block(backend_at(0), all)};
        int64_t pitch = words_for(all.columns);
        uint64_t *cells = zeroed(all.rows * pitch);
        for (int64_t row = 0; row < all.rows; row++)
            soup_row(next_seed, 0.5, row, 0, all.columns, cells + row * pitch);
        for (int which = 0; which < 2; which++) {
            block_write_rows(blocks[which], 0, all.rows, cells, pitch);
            for (int64_t edit = 0; edit < 50000; edit++)
                block_edit(blocks[which],
                           (CellWord){edit % 2, edit * 61 % (all.columns - 64), mix64((uint64_t)edit)},
                           edit < 40000 ? CELLS_FLIP : CELLS_ADD);
            block_start(blocks[which]);
        }
        assert_same_cells(blocks[0], blocks[1], all);
        assert_same_cells(blocks[0], blocks[1], (Region){1, 13, all.rows - 1, all.columns - 20});
        assert_same_map(blocks[0], blocks[1], sizes[i], i ? 32 : 4, i ? 2 : 200);
        assert_same_map(blocks[0], blocks[1], sizes[i], 512, 5);
        assert_int_equal(block_population(blocks[0]), block_population(blocks[1]));
        block_free(blocks[0]);
        block_free(blocks[1]);
        free(cells);
    }
}

static void step_once(Block *block)
{
    Pass pass = {.generations = 1};
    block_start(block);
    block_pass_begin(block, &pass);
    block_pass_continue(block, &pass);
    block_pass_finish(block, &pass);
}

/* A step leaves ghosts in the word that has the last own cells, and those must not count. */
static void copies_and_sums_stay_on_the_device(void **unused)
{
    (void)unused;
    for (int i = 0; i < 16; i++) {
        Region region = {up_to(MAX_SIDE - 200), 8 * (i + 16 * up_to(MAX_SIDE / 128 - 20)),
                         up_to(i % 3 ? 150 : 3), i % 5 ? up_to(300) : 64 * up_to(3)};
        Region all = {0, 0, region.rows, region.columns};
        Error error;
        uint64_t cells[150 * 5];
        Block *block = lone_block(cuda, region), *host = lone_block(backend_at(0), region);
        Block *copy = block_create_copy(block, &error);
        assert_non_null(copy);
        for (int which = 0; which < 2; which++) {
            block_fill_soup(which ? host : block, next_seed, 0.4);
            step_once(which ? host : block);
        }
        block_assign(copy, block);
        assert_true(!block_differs(block, copy));
        Cell cell = {i % 2 ? all.rows - 1 : up_to(all.rows) - 1,
                     i % 4 ? up_to(all.columns) - 1 : all.columns - 1};
        block_edit(block, (CellWord){cell.row, cell.column, 1}, CELLS_FLIP);
        assert_true(block_differs(block, copy));
        block_swap(block, copy);
        assert_same_cells(block, host, all);
        block_edit(copy, (CellWord){cell.row, cell.column, 1}, CELLS_FLIP);
        assert_same_cells(copy, host, all);
        step_once(block);
        step_once(host);

        CellSum found = block_sum(block), expected = {0};
        block_read(host, all, cells, words_for(all.columns));
        rows_to_bytes(cells, region);
        checksum_add_bitplane(&expected, (const uint8_t *)cells, region, 0);
        assert_memory_equal(&found, &expected, sizeof found);
        block_free(block);
        block_free(host);
        block_free(copy);
    }
}

/* On a real GPU, a generation takes more than 4 GiB. The host steps only the last rows. */
static void offsets_beyond_32_bits(void **unused)
{
    (void)unused;
    enum { SIDE = GPU_IS_REAL ? 190000 : 200, LAST_ROWS = 10 };
    Error error;
    BlockPlan plan = {.size = {SIDE, SIDE}, .depth = 1, .stencil = &life, .backend = cuda};
    if (!block_fits_device(&plan, 0, &error)) {
        print_message("(left out: this GPU is too small) ");
        return;
    }
    Block *blocks[] = {lone_block(cuda, (Region){0, 0, SIDE, SIDE}),
                       lone_block(backend_at(0), (Region){SIDE - LAST_ROWS, 0, LAST_ROWS, SIDE})};
    int64_t pitch = words_for(SIDE), words = (LAST_ROWS - 2) * pitch;
    uint64_t *both = zeroed(2 * words);
    for (int which = 0; which < 2; which++) {
        block_fill_soup(blocks[which], 1, 0.5);
        step_once(blocks[which]);
        block_read(blocks[which], (Region){which ? 1 : SIDE - LAST_ROWS + 1, 0, LAST_ROWS - 2, SIDE},
                   both + which * words, pitch);
    }
    assert_memory_equal(both, both + words, (size_t)words * sizeof *both);
    block_fill_soup(blocks[0], 1, 1);
    block_start(blocks[0]);
    assert_int_equal(block_population(blocks[0]), (int64_t)SIDE * SIDE);
    assert_int_equal(block_sum(blocks[0]).population, (int64_t)SIDE * SIDE);
    block_free(blocks[0]);
    block_free(blocks[1]);
    free(both);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(interiors_run_ahead_of_their_rims),
        cmocka_unit_test(rows_of_several_warps_and_strips),
        cmocka_unit_test(passes_of_any_length),
        cmocka_unit_test(any_table_of_nine_cells),
        cmocka_unit_test(gpu_blocks_beside_cpu_blocks),
        cmocka_unit_test(soups_are_those_of_the_host),
        cmocka_unit_test(rows_edits_and_maps_larger_than_the_slab),
        cmocka_unit_test(copies_and_sums_stay_on_the_device),
        cmocka_unit_test(offsets_beyond_32_bits),
    };
    next_seed = trial_first_seed();
    Trial any = trial_create(0, backend_at(0), 100, 100);
    stencil_compile(&life, &any.universe);
    free(any.cells);
    Error error;
    if (!(cuda = backend_choose("cuda", &life, &error)) || !backend_check(cuda, &life, &error)) {
        (void)fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    print_message("%s passed its self-check\n", backend_device(cuda));
    return cmocka_run_group_tests_name("gpu", tests, NULL, NULL) != 0;
}
