/* Seeded random rules of each family on every back end, checked against the naive stepper over grids, depths
 * and boundaries. LIFE_SEED picks other cases. */
#include "trial.h"

#include "backend/backend.h"
#include "model/shape.h"
#include "rule/rule_parse.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

static const Backend *backend;
static uint64_t next_seed;

static int up_to(int most)
{
    return 1 + (int)(mix64(next_seed++) % (uint64_t)most);
}

static Trial empty_trial(int64_t rows, int64_t columns, const char *rule)
{
    Trial trial = trial_create(next_seed++, backend, rows, columns);
    ParsedRule parsed;
    Error error;
    if (!rule_parse(rule, &parsed, &error))
        fail_msg("%s: %s", rule, error.message);
    trial.universe.rule = parsed.rule;
    trial.universe.neighbours = parsed.neighbours;
    trial.universe.chance.seed = mix64(next_seed);
    return trial;
}

/* Some are tiny, some have several bands of rows, and some several vectors of columns. */
static Trial sized_trial(int index, int least, const char *rule)
{
    static const int limits[][2] = {{4, 4}, {100, 90}, {12, 700}, {40, 150}};
    int rows = least - 1 + up_to(limits[index % 4][0]);
    return empty_trial(rows, least - 1 + up_to(limits[index % 4][1]), rule);
}

/* A third of the cells are dying, at any age, if the rule has such states. */
static void run_soup(Trial *trial, int64_t generations)
{
    const Universe *universe = &trial->universe;
    trial_sow(trial, (Region){0, 0, universe->rows, universe->columns}, 50);
    for (int64_t i = 0; universe->rule.dying_states && i < universe->rows * universe->columns; i++)
        if (up_to(3) == 1)
            trial->cells[i] = (uint8_t)(1 + up_to(universe->rule.dying_states));
    trial_run(trial, generations);
}

static void draw_map(Rule *rule)
{
    *rule = (Rule){.kind = RULE_MAP};
    for (int block = 0; block < BLOCKS_OF_NINE; block++)
        rule->map[block] = up_to(5) <= 2;
}

/* A MAP rule, or a totalistic one on one of four neighbourhoods. */
static void draw_small_rule(Trial *trial)
{
    static const char *const lists[] = {"moore", "von-neumann", "hexagonal",
                                        "[[0,-3],[0,-2],[0,0],[5,1],[-8,2],[1,2]]"};
    int choice = up_to(5) - 1;
    trial_set_rule(trial, "B/S", lists[choice % 4]);
    Rule *rule = &trial->universe.rule;
    for (int count = 0; count <= trial->universe.neighbours.count; count++) {
        rule->birth[count] = up_to(3) == 1;
        rule->survival[count] = up_to(2) == 1;
    }
    if (choice == 4)
        draw_map(rule);
}

static void draw_chance(Chance *chance)
{
    static const double probabilities[] = {1, 0.9, 0.5, 0.01, 0}, noises[] = {0, 0, 0.003, 0.3, 1};
    chance_set_update_probability(chance, probabilities[up_to(5) - 1]);
    chance->noise = noises[up_to(5) - 1];
}

static void map_rules(void **unused)
{
    (void)unused;
    for (int i = 0; i < 12; i++) {
        Trial trial = sized_trial(i, 1, "B2-a/S12");
        if (i % 3)
            draw_map(&trial.universe.rule);
        run_soup(&trial, 12);
    }
}

/* Such blocks are rowwise even under Life. Sparse ones go to tiles and back. */
static void long_and_thin_universes(void **unused)
{
    (void)unused;
    for (int i = 0; i < 8; i++) {
        int64_t width = up_to(24), length = 2048 * up_to(3) + up_to(200);
        Trial trial =
            empty_trial(i % 2 ? width : length, i % 2 ? length : width, i % 4 < 2 ? "Life" : "B2-a/S12");
        run_soup(&trial, i < 2 ? 150 : 20);
    }
}

static void generations_rules(void **unused)
{
    (void)unused;
    static const int states[] = {3, 4, 5, 6, 9, 10, 25, 129, 256};
    for (int i = 0; i < 27; i++) {
        Trial trial = sized_trial(i, 1, "Life");
        draw_small_rule(&trial);
        trial.universe.rule.dying_states = states[i % COUNT_OF(states)] - 2;
        run_soup(&trial, 20);
    }
}

static void asynchronous_and_noisy_rules(void **unused)
{
    (void)unused;
    for (int i = 0; i < 32; i++) {
        Trial trial = sized_trial(i, 1, "Life");
        if (i % 3)
            draw_small_rule(&trial);
        draw_chance(&trial.universe.chance);
        run_soup(&trial, 10);
    }
}

/* Few chances leave space empty, which is skipped. Those that share their first digits tie for long. */
static void chances_by_count(void **unused)
{
    (void)unused;
    static const char *const lists[] = {"moore", "moore", "von-neumann", "hexagonal",
                                        "[[0,0],[1,1],[-1,0],[0,-1]]"};
    static const double chances[] = {0.5, 0.95, 0.01, 0.3, 0.3001, 1e-7};
    for (int i = 0; i < 30; i++) {
        Trial trial =
            i % 6 == 5 ? empty_trial(up_to(70), (int64_t)64 * up_to(20), "Life") : sized_trial(i, 1, "Life");
        trial_set_rule(&trial, "B3/S23", lists[i % 5]);
        Chance *chance = &trial.universe.chance;
        if (i % 3 == 0)
            draw_chance(chance);
        for (int left = up_to(i % 2 ? 3 : 30); left > 0; left--) {
            int which = (up_to(2) - 1) * CASE_ALIVE + up_to(trial.universe.neighbours.count + 1) - 1;
            chance->drawn_cases |= 1U << which;
            chance->of_case[which] = chances[up_to(COUNT_OF(chances)) - 1];
        }
        trial_sow(&trial,
                  (Region){0, -5, i % 7 ? trial.universe.rows : 9, i % 7 ? trial.universe.columns : 9},
                  20 + up_to(60));
        trial_run(&trial, 10);
    }
}

/* Where the width is a multiple of 64, the ghosts draw along with their row. */
static void chance_on_whole_words(void **unused)
{
    (void)unused;
    for (int i = 0; i < 12; i++) {
        Trial trial = empty_trial(up_to(40), (int64_t)64 * up_to(i % 2 ? 2 : 10), "Life");
        chance_set_update_probability(&trial.universe.chance, 0.7);
        trial.universe.chance.noise = i % 3 ? 0 : 0.1;
        run_soup(&trial, 6);
    }
}

/* The limits lie around the mean count of the soup, so that most cells are close calls. */
static Trial larger_trial(int index, Shape shape, int states)
{
    int mean = shape_area(shape) / (states > 2 ? 3 : 2), spread = 1 + shape.range / 2;
    char rule[160];
    (void)snprintf(rule, sizeof rule, "R%d,C%d,M%d,S%s%d..%d,B%d..%d,N%c", shape.range, states, shape.middle,
                   up_to(3) == 1 ? "0-1," : "", mean - up_to(spread), mean + up_to(spread),
                   up_to(4) == 1 ? 0 : mean - 1, mean + up_to(spread) - 1, "MNC"[shape.kind]);
    return sized_trial(index, shape.range * (shape.range < 20 ? up_to(4) : up_to(2)), rule);
}

static void larger_than_life(void **unused)
{
    (void)unused;
    static const int ranges[] = {2, 3, 5, 7, 8, 9, 13, 16, 31, 65};
    for (int i = 0; i < (backend->is_automatic ? 30 : 21); i++) {
        Shape shape = {(ShapeKind)(i % 3), ranges[i / 3], up_to(2) - 1};
        Trial trial = larger_trial(i, shape, up_to(2) == 1 ? 2 : 2 + up_to(6));
        if (!trial.universe.rule.dying_states && up_to(3) == 1)
            draw_chance(&trial.universe.chance);
        run_soup(&trial, shape.range < 20 ? 6 : 2);
    }
}

/* Sums take four vectors of a row at a time, and then the rest one by one. */
static void larger_than_life_in_wide_rows(void **unused)
{
    (void)unused;
    static const char *const rules[] = {"R5,C0,M1,S56..63,B59..61,NM", "R3,C3,M0,S0-1,7..9,B7..8,NN",
                                        "R4,C0,M1,S32..37,B33..35,NC"};
    for (int i = 0; i < COUNT_OF(rules); i++) {
        Trial trial = empty_trial(10, 5000 + up_to(1000), rules[i]);
        run_soup(&trial, 2);
    }
}

/* Small soups in an empty universe: most of it is skipped, and their edges must wake it. */
static void growth_into_skipped_space(void **unused)
{
    (void)unused;
    static const char *const rules[] = {"/2/3", "B2-a/S12", "Life", "R2,C4,M0,S3..5,B3..4,NN",
                                        "R9,C0,M1,S9..20,B9..12,NM"};
    for (int i = 0; i < COUNT_OF(rules); i++) {
        Trial trial = empty_trial(130, 1100, rules[i]);
        trial.may_skip = trial.starts_mostly_empty = true;
        chance_set_update_probability(&trial.universe.chance, i == 2 ? 0.3 : 1);
        for (int soup = 0; soup < 4; soup++)
            trial_sow(&trial, (Region){up_to(130), 64 * (up_to(3) - 1) * (6 + up_to(2)) - up_to(12), 6, 6},
                      50);
        trial_run(&trial, 16);
    }
}

/* Such blocks are cut into panels, which lie side by side. */
static void tall_and_narrow_universes(void **unused)
{
    (void)unused;
    static const char *const rules[] = {"345/2/4", "Life", "R2,C3,M0,S3..5,B3..4,NN", "Life",
                                        "R3,C0,M1,S14..26,B14..19,NC"};
    static const int widths[] = {3, 30, 140};
    for (int i = 0; i < 30; i++) {
        int least = i % 5 == 2 || i % 5 == 4 ? 3 : 1, columns = least - 1 + up_to(widths[i % 3]);
        Trial trial = empty_trial(least + up_to(i % 3 ? 150 : 2000), columns, rules[i % 5]);
        if (i % 5 == 1 || i % 5 == 3)
            draw_chance(&trial.universe.chance);
        run_soup(&trial, 8);
    }
}

/* Soups that come to rest at different times, so that blocks sleep and are woken through their ghosts. */
static void regions_that_fall_still(void **unused)
{
    (void)unused;
    static const char *const rules[] = {"B5678/S45678", "R2,C0,M1,S13..25,B13..25,NM", "B1/S012345678",
                                        "R2,C0,M1,S1..13,B1..2,NN", "45678/5678/3"};
    for (int i = 0; i < 15; i++) {
        Trial trial = i % 3 ? empty_trial(40 + up_to(150), 1 + up_to(40), rules[i % 5])
                            : empty_trial(8 + up_to(70), 1100 + up_to(700), rules[i % 5]);
        trial.may_skip = true;
        chance_set_update_probability(&trial.universe.chance, i % 5 == 0 || i % 5 == 2 ? 0.3 : 1);
        for (int soup = 0; soup < 3; soup++)
            trial_sow(&trial, (Region){up_to(200), 512 * up_to(3) - up_to(20), 9, 9}, 80);
        trial_run(&trial, i % 3 ? 60 : 10);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(map_rules),
        cmocka_unit_test(long_and_thin_universes),
        cmocka_unit_test(generations_rules),
        cmocka_unit_test(asynchronous_and_noisy_rules),
        cmocka_unit_test(chances_by_count),
        cmocka_unit_test(chance_on_whole_words),
        cmocka_unit_test(larger_than_life),
        cmocka_unit_test(larger_than_life_in_wide_rows),
        cmocka_unit_test(growth_into_skipped_space),
        cmocka_unit_test(tall_and_narrow_universes),
        cmocka_unit_test(regions_that_fall_still),
    };
    next_seed = trial_first_seed();
    int failures = 0;
    for (int i = 0; (backend = backend_at(i)); i++) {
        print_message("back end %s\n", backend->name);
        failures += cmocka_run_group_tests_name(backend->name, tests, NULL, NULL);
    }
    return failures != 0;
}
