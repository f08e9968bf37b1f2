/* Busy soups in a part of a universe, whose blocks are cropped, checked against the naive stepper. LIFE_SEED
 * picks other cases. */
#include "trial.h"

#include "backend/backend.h"
#include "rule/rule_parse.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static uint64_t next_seed;

/* The soup lies anywhere, so it may cross cuts, walls and the place where the torus closes. */
static Trial soup_in_long_universe(int index, const char *rule, int percent)
{
    static const Extent sizes[] = {{200, 1700}, {1600, 220}, {640, 650}};
    static const Extent soups[] = {{200, 420}, {420, 220}, {240, 250}};
    Extent size = sizes[index % 3], soup = soups[index % 3];
    const Backend *backend = backend_at(index % 2);
    Trial trial =
        trial_create(next_seed++, backend->is_automatic ? backend : backend_at(0), size.rows, size.columns);
    ParsedRule parsed;
    assert_true(rule_parse(rule, &parsed, &(Error){0}));
    trial.universe.rule = parsed.rule;
    trial.universe.neighbours = parsed.neighbours;
    trial.may_skip = true;
    trial.is_sparse = index % 3 == 2 || parsed.rule.dying_states || rule[0] == 'R';
    trial.depth = min64(trial.depth, 8);
    trial.edit_percent /= 4;
    trial.grid = (Extent){min64(trial.grid.rows, 2), min64(trial.grid.columns, 2)};
    /* Some blocks must be long, for their crops to grow along a neighbour. */
    if (index % 3 < 2 && trial_draw(&trial, 0, 2))
        trial.grid = index % 3 ? (Extent){1, 2} : (Extent){2, 1};
    trial_sow(&trial,
              (Region){trial_draw(&trial, 0, size.rows - soup.rows + 20),
                       trial_draw(&trial, 0, size.columns - soup.columns + 20), soup.rows, soup.columns},
              percent);
    return trial;
}

/* All but Life spread at the speed of light, so their crops have to grow. */
static void growing_soups_of_every_family(void **unused)
{
    (void)unused;
    static const char *const rules[] = {"B2/S", "345/2/4", "B3/S23", "R2,C0,M0,S4..7,B3..4,NM"};
    int64_t cropped_passes = 0, crop_changes = 0;
    for (int i = 0; i < 8; i++) {
        Trial trial = soup_in_long_universe(i, rules[i % COUNT_OF(rules)], 35);
        trial_run(&trial, i % 4 == 3 ? 80 : 180);
        cropped_passes += trial.cropped_passes;
        crop_changes += trial.crop_changes;
    }
    assert_true(cropped_passes > 0 && crop_changes > 0);
}

/* A smaller soup lies far from the large one, or beyond the place where the torus closes. The two grow
 * together. */
static void cells_outside_the_crop(void **unused)
{
    (void)unused;
    int64_t cropped_passes = 0;
    for (int i = 0; i < 4; i++) {
        Trial trial = trial_create(next_seed++, backend_at(0), i % 2 ? 1500 : 200, i % 2 ? 200 : 1500);
        trial_set_rule(&trial, i < 2 ? "B2/S" : "B3/S23", "moore");
        trial.may_skip = trial.starts_mostly_empty = true;
        trial.depth = min64(trial.depth, 3);
        trial.edit_percent /= 4;
        int64_t blocks = trial_draw(&trial, 1, 2);
        trial.grid = i % 2 ? (Extent){1, blocks} : (Extent){blocks, 1};
        int64_t large = trial_draw(&trial, 0, 200), small = trial_draw(&trial, 1150, 1500);
        trial_sow(&trial, i % 2 ? (Region){large, 0, 450, 200} : (Region){0, large, 200, 450}, 35);
        trial_sow(&trial, i % 2 ? (Region){small, 80, 20, 40} : (Region){80, small, 40, 20}, 35);
        trial_run(&trial, i < 2 ? 330 : 60);
        cropped_passes += trial.cropped_passes;
    }
    assert_true(cropped_passes > 0);
}

/* A glider comes from the block below. Near the crop it gets a larger one, and far away it stays outside. */
static void a_glider_arrives_beside_the_crop(void **unused)
{
    (void)unused;
    for (int i = 0; i < 4; i++) {
        bool is_near = i % 2;
        Trial trial = trial_create(next_seed++, backend_at(0), 400, 2200);
        trial.universe.boundary = BOUNDARY_DEAD;
        trial.grid = (Extent){2, 1};
        trial.depth = min64(trial.depth, 2);
        trial.may_skip = trial.starts_mostly_empty = true;
        trial.is_sparse = i / 2;
        trial.edit_percent = 0;
        trial_sow(&trial, (Region){0, 0, 180, 448}, 35);
        trial_plant(&trial, "ooo/o../.o.", 204, is_near ? 580 : 2100, 0);
        trial_run(&trial, 30);
        assert_true(trial.cropped_passes > 0);
        assert_int_equal(trial.crop_changes > 0, is_near);
        assert_int_equal(trial.layout_changes, 0);
    }
}

int main(void)
{
    next_seed = trial_first_seed();
    const struct CMUnitTest tests[] = {cmocka_unit_test(growing_soups_of_every_family),
                                       cmocka_unit_test(cells_outside_the_crop),
                                       cmocka_unit_test(a_glider_arrives_beside_the_crop)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
