/* The suite that every back end passes: seeded random cases, checked against a naive stepper. LIFE_SEED picks
 * other cases, and an argument picks one back end by its name. */
#include "trial.h"

#include "backend/cpu/kernels/builds.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static const Backend *backend;
static uint64_t next_seed;

static int64_t up_to(int64_t most)
{
    return 1 + (int64_t)(mix64(next_seed++) % (uint64_t)most);
}

static Trial soup_trial(int64_t rows, int64_t columns)
{
    Trial trial = trial_create(next_seed++, backend, rows, columns);
    trial_sow(&trial, (Region){0, 0, rows, columns}, (int)trial_draw(&trial, 5, 60));
    return trial;
}

static void soups_of_any_size(void **unused)
{
    (void)unused;
    static const Extent limits[] = {{4, 4}, {12, 40}, {100, 200}, {40, 1200}};
    for (int i = 0; i < 120; i++) {
        int64_t rows = up_to(limits[i % 4].rows);
        Trial trial = soup_trial(rows, up_to(limits[i % 4].columns));
        trial_run(&trial, 70);
    }
}

static void widths_of_whole_words_and_vectors(void **unused)
{
    (void)unused;
    for (int i = 0; i < 24; i++) {
        int64_t rows = up_to(60);
        Trial trial = soup_trial(rows, (i % 2 ? 512 : 64) * up_to(3) - (i % 6 == 0) * up_to(2));
        trial.grid.columns = 1;
        trial.depth = 1 + (i % 4 == 0);
        trial.starts_mostly_empty = false;
        trial_run(&trial, 20);
    }
}

static void blocks_of_several_sheets(void **unused)
{
    (void)unused;
    for (int i = 0; i < 6; i++) {
        int64_t rows = up_to(i < 2 ? 70 : 20);
        Trial trial = soup_trial(rows, 12000 + up_to(20000));
        trial.grid = (Extent){1, 1 + i % 2};
        trial.depth = i % 3 ? trial.depth : 1;
        trial.starts_mostly_empty = false;
        trial_run(&trial, 24);
    }
}

static void blocks_tall_enough_to_overlap_messages(void **unused)
{
    (void)unused;
    for (int i = 0; i < 12; i++) {
        int64_t rows = 520 + up_to(100);
        Trial trial = soup_trial(rows, i == 0 ? 12500 : 16 + up_to(150));
        trial.grid = (Extent){i ? 1 + i % 2 : 2, i ? 2 : 1};
        trial.depth = 1 + (i + 2) % 8;
        trial.starts_mostly_empty = false;
        trial_run(&trial, i ? 90 : 5);
    }
}

/* Such a block has no margins above and below, and takes its ghost rows at the ends of its columns. */
static void rows_that_fill_the_vectors_exactly(void **unused)
{
    (void)unused;
    for (int i = 0; backend->is_automatic && i < 36; i++) {
        Extent grid = {1 + i % 3, 1 + i / 3 % 3};
        int64_t rows = 16 * up_to(3) * grid.rows;
        Trial trial = soup_trial(rows, grid.columns * (i % 4 ? 8 + up_to(300) : 64 * up_to(4)));
        trial.grid = grid;
        trial.depth = grid.rows == 1 ? trial.depth : 1;
        trial.has_rim = trial.starts_mostly_empty = false;
        if (i % 5 == 4)
            trial_set_rule(&trial, "B2/S1", "[[2,1],[-1,2],[-2,-2],[1,-1]]");
        trial_run(&trial, 30);
    }
}

/* Wide slabs go through a round in several batches of columns, and tall blocks have several slabs. */
static void the_rim_goes_ahead_of_the_block(void **unused)
{
    (void)unused;
    static const Extent grids[] = {{2, 1}, {1, 2}, {2, 2}, {3, 3}};
    for (int i = 0; backend->is_automatic && i < 24; i++) {
        Extent grid = grids[i % 4], block = {16 + up_to(i % 3 ? 60 : 700), i % 8 ? 16 + up_to(150) : 128};
        if (i < 3)
            block = (Extent){250 + up_to(20), 17000 + 8 * up_to(8)};
        Trial trial = soup_trial(grid.rows * block.rows, grid.columns * block.columns);
        trial.grid = grid;
        trial.has_rim = true;
        trial.may_skip = false;
        trial.depth = i % 5 ? 1 : 2 + i / 5 % 3;
        if (i % 7 == 6 && trial.depth == 1)
            trial_set_rule(&trial, "B2/S1", "[[2,1],[-1,0],[0,-2],[1,1]]");
        trial.most_updates = INT64_MAX;
        trial_run(&trial, i < 3 ? 9 : 40);
        assert_true(trial.rim_steps > 0);
    }
}

/* Counters that are a byte wide must not overflow. */
static void every_cell_changes(void **unused)
{
    (void)unused;
    static const char *const neighbours[] = {"moore", "[[2,2]]"};
    for (int i = 0; i < 8; i++) {
        Trial trial = trial_create(next_seed++, backend, 400, 512);
        trial.starts_mostly_empty = i >= 6;
        trial_set_rule(&trial, "B0/S", neighbours[i % 2]);
        trial_run(&trial, 3);
    }
}

static void draw_rule(Trial *trial, int percent)
{
    Universe *universe = &trial->universe;
    for (int count = 0; count <= universe->neighbours.count; count++) {
        universe->rule.birth[count] = trial_draw(trial, 0, 99) < percent;
        universe->rule.survival[count] = trial_draw(trial, 0, 99) < 50;
    }
}

static void random_rules(void **unused)
{
    (void)unused;
    static const char *const names[] = {"moore", "von-neumann", "hexagonal"};
    for (int i = 0; i < 150; i++) {
        int64_t rows = up_to(i % 5 ? 90 : 3);
        Trial trial = soup_trial(rows, up_to(i % 7 ? 200 : 3));
        trial_set_rule(&trial, "B/S", names[i % 3]);
        draw_rule(&trial, i % 2 ? 50 : 15);
        trial_run(&trial, 50);
    }
}

static void random_offsets(void **unused)
{
    (void)unused;
    for (int i = 0; i < 80; i++) {
        int64_t rows = i % 20 == 1 ? 300 : up_to(i % 3 ? 100 : 10);
        Trial trial = soup_trial(rows, i == 2 ? 12500 : up_to(i % 4 ? 150 : 10));
        Neighbourhood *neighbours = &trial.universe.neighbours;
        *neighbours = (Neighbourhood){.kind = NEIGHBOURS_OFFSETS};
        int down = (int)trial_draw(&trial, 0, MAX_REACH), across = (int)trial_draw(&trial, 0, MAX_REACH);
        int percent = i == 0 ? 100 : i % 10 == 3 ? 80 : 6;
        for (int row = -MAX_REACH; row <= MAX_REACH; row++)
            for (int column = -MAX_REACH; column <= MAX_REACH; column++)
                if ((i == 0 || (abs(row) <= down && abs(column) <= across)) &&
                    (trial_draw(&trial, 0, 99) < percent || (row == -down && column == across)))
                    neighbours->offsets[neighbours->count++] = (Offset){column, row};
        trial.universe.rule = (Rule){0};
        draw_rule(&trial, i % 2 ? 50 : 10);
        if (rows == 300)
            trial.grid = (Extent){1, 2}, trial.depth = 1;
        trial_run(&trial, i == 2 ? 3 : 20);
    }
}

/* The ships cross tiles, blocks and the torus seam by sides and corners, and run into the sleepers. */
static void ships_and_oscillators_among_sleepers(void **unused)
{
    (void)unused;
    static const char *const glider = "..o/o.o/.oo";
    static const char pulsar[] = "..ooo...ooo//o....o.o....o/o....o.o....o/o....o.o....o/..ooo...ooo//"
                                 "..ooo...ooo/o....o.o....o/o....o.o....o/o....o.o....o//..ooo...ooo";
    static const char *const objects[] = {
        "oo/oo",
        "ooo",
        ".oo./o..o/.oo.",
        "oo../oo../..oo/..oo",
        "..o/o.o/.oo",
        ".o..o/o..../o...o/oooo.",
        "..o....o../oo.oooo.oo/..o....o..",    /* period 15 */
        "..ooo/....o/...../.o.../.o.../.o...", /* debris */
        pulsar,                                /* period 3 */
    };
    for (int i = 0; i < 10; i++) {
        int64_t rows = 64 * (2 + up_to(3)) + i % 2 * up_to(63),
                columns = 192 * up_to(2) + 192 + i % 2 * up_to(63);
        Trial trial = trial_create(next_seed++, backend, rows, columns);
        trial.may_skip = true;
        for (int planted = 0; planted < 14; planted++) {
            int64_t row = trial_draw(&trial, 0, rows), column = trial_draw(&trial, 0, columns);
            trial_plant(&trial, objects[planted % COUNT_OF(objects)], row, column,
                        (int)trial_draw(&trial, 0, 7));
        }
        trial_plant(&trial, glider, rows - 9, columns - 9, 0);
        trial_plant(&trial, glider, 70, 70, 3);
        trial_run(&trial, 400);
        assert_int_equal(trial.skipping_passes > 0, backend->is_automatic);
    }
}

static void layouts_change_with_the_activity(void **unused)
{
    (void)unused;
    for (int i = 0; i < 4; i++) {
        /* Under Seeds a speck explodes; where nothing dies, a soup freezes. */
        Trial trial = trial_create(next_seed++, backend, 130, 200);
        trial.may_skip = true;
        trial.starts_mostly_empty = i % 2;
        trial.depth = min64(trial.depth, 8);
        trial.edit_percent = 0;
        trial_set_rule(&trial, i % 2 ? "B2/S" : "B3/S012345678", "moore");
        trial_sow(&trial, i % 2 ? (Region){60, 90, 12, 12} : (Region){0, 0, 130, 200}, 30);
        trial_run(&trial, 330);
        assert_int_equal(trial.layout_changes > 0, backend->is_automatic);
    }
}

/* With hundreds of tiles awake, several generations go through a block together. The soups lie across all
 * four sides, and the odd widths end in a column of tiles that is narrower than the reach. */
static void many_tiles_awake_among_more_asleep(void **unused)
{
    (void)unused;
    for (int i = 0; backend->is_automatic && i < 4; i++) {
        int64_t rows = i == 0 ? 2048 : 700 + up_to(40), columns = i == 0 ? 1024 : 3072 + i % 2;
        Trial trial = trial_create(next_seed++, backend, rows, columns);
        trial.universe.boundary = BOUNDARY_TORUS;
        trial.may_skip = trial.starts_mostly_empty = true;
        trial.grid = (Extent){1, 1};
        trial.edit_percent = 0;
        if (i == 1)
            trial_set_rule(&trial, "B2/S1", "[[3,1],[-2,0],[0,-2],[1,1]]");
        if (i == 2)
            trial.grid.columns = 2, trial.depth = 6;
        for (int64_t row = -4; row < rows - 8; row += 48)
            for (int64_t column = -4; column < columns - 8; column += 96)
                trial_sow(&trial, (Region){row, column, 10, 10}, 40);
        trial.longest_pass = 12;
        trial_run(&trial, 24);
        assert_true(trial.skipping_passes > 1);
    }
}

static void a_crowded_start_is_dense_at_once(void **unused)
{
    (void)unused;
    for (int i = 0; backend->is_automatic && i < 8; i++) {
        Trial trial = trial_create(next_seed++, backend, 200, 400);
        trial.may_skip = trial.starts_mostly_empty = true;
        trial.edit_percent = 0;
        trial_sow(&trial, (Region){0, 0, 200, 400}, i % 2 ? 35 : 2);
        trial_run(&trial, 1);
        assert_int_equal(trial.skipping_passes > 0, i % 2 == 0);
    }
}

/* Life, a rule under which empty space blinks, and one under which it fills up and stays full. */
static void cells_change_between_passes(void **unused)
{
    (void)unused;
    static const char *const rules[] = {"B3/S23", "B0123478/S0123467", "B0123478/S01234678"};
    for (int i = 0; i < 24; i++) {
        int64_t rows = 40 + up_to(200);
        Trial trial = trial_create(next_seed++, backend, rows, 64 + up_to(300));
        trial.may_skip = i % 4 > 0;
        trial.starts_mostly_empty = i % 4 > 1;
        trial.edit_percent = i < 12 ? 40 : 8;
        trial.depth = min64(trial.depth, 8);
        trial_set_rule(&trial, rules[i % 3], "moore");
        trial_sow(&trial, (Region){-8, -8, 16, 16}, 40);
        trial_run(&trial, 100);
    }
}

/* A ship must change the signatures, and an oscillator must bring them back. */
static void signatures_tell_ships_from_oscillators(void **unused)
{
    (void)unused;
    for (int i = 0; backend->is_automatic && i < 4; i++) {
        Trial trial = trial_create(next_seed++, backend, 320, 512);
        trial.may_skip = trial.starts_mostly_empty = true;
        trial.grid = (Extent){1, 1 + i / 2};
        trial.depth = 1 + i;
        trial.edit_percent = 0;
        trial_plant(&trial, i % 2 ? "..o/o.o/.oo" : "..o....o../oo.oooo.oo/..o....o..", 125, 125, 0);
        trial_run(&trial, 40);
        assert_true(trial.distinct_signatures > 0);
        assert_int_equal(trial.repeated_signatures > 0, i % 2 == 0);
    }
}

static void every_kernel_is_a_back_end_and_auto_takes_the_fastest(void **unused)
{
    (void)unused;
    Error error;
    Stencil stencil = {.bitplanes = 1};
    const Kernel *kernels[MAX_KERNELS];
    for (int i = kernels_available(kernels); i-- > 0;) {
        assert_ptr_equal(backend_at(i)->variant, kernels[i]);
        assert_string_equal(backend_name(backend_at(i)), kernels[i]->name);
        assert_non_null(strstr(backend_names().text, kernels[i]->name));
    }
    assert_ptr_equal(backend_choose("auto", &stencil, &error), backend_at(0));
    assert_string_equal(backend_name(backend_choose("reference", &stencil, &error)), "reference");
    assert_null(strstr(backend_names().text, "reference"));
    assert_null(backend_choose("abacus", &stencil, &error));
    assert_non_null(strstr(error.message, "portable"));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(soups_of_any_size),
        cmocka_unit_test(widths_of_whole_words_and_vectors),
        cmocka_unit_test(blocks_of_several_sheets),
        cmocka_unit_test(blocks_tall_enough_to_overlap_messages),
        cmocka_unit_test(the_rim_goes_ahead_of_the_block),
        cmocka_unit_test(rows_that_fill_the_vectors_exactly),
        cmocka_unit_test(every_cell_changes),
        cmocka_unit_test(random_rules),
        cmocka_unit_test(random_offsets),
        cmocka_unit_test(ships_and_oscillators_among_sleepers),
        cmocka_unit_test(layouts_change_with_the_activity),
        cmocka_unit_test(many_tiles_awake_among_more_asleep),
        cmocka_unit_test(a_crowded_start_is_dense_at_once),
        cmocka_unit_test(cells_change_between_passes),
        cmocka_unit_test(signatures_tell_ships_from_oscillators),
    };
    const struct CMUnitTest choices[] = {
        cmocka_unit_test(every_kernel_is_a_back_end_and_auto_takes_the_fastest),
    };
    next_seed = trial_first_seed();
    int failures = cmocka_run_group_tests_name("choice", choices, NULL, NULL);
    for (int i = 0; (backend = backend_at(i)); i++) {
        if (argc > 1 && strcmp(argv[1], backend->name) != 0)
            continue;
        print_message("back end %s\n", backend->name);
        failures += cmocka_run_group_tests_name(backend->name, tests, NULL, NULL);
    }
    return failures != 0;
}
