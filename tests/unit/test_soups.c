/* The soup search, against ordinary runs of the same soups in a box whose edges nothing reaches. */
#include "base/memory.h"
#include "model/soup.h"
#include "rule/rule_parse.h"
#include "soups/soups.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#undef fail
#include <cmocka.h>

static const char *const KERNELS[] = {"avx512", "avx2", "neon", "portable"};

static Error error;
static Settings settings;
static Plan plans[COUNT_OF(KERNELS)];
static Soups *finders[COUNT_OF(KERNELS)];
static int finder_count;

static void close_finders(void)
{
    while (finder_count > 0)
        soups_free(finders[--finder_count]);
}

/* One for each kernel that this CPU has. */
static void open_finders(const char *rule, Extent size, Symmetry symmetry)
{
    close_finders();
    ParsedRule parsed;
    assert_true(rule_parse(rule, &parsed, &error));
    settings = (Settings){.universe = {size.rows, size.columns, .boundary = BOUNDARY_OPEN,
                                       .rule = parsed.rule, .neighbours = parsed.neighbours},
                          .start = {.density = 0.5, .symmetry = symmetry},
                          .run = {.generations = 1000000,
                                  .stop_when_settled = STOP_WHEN_STATE_REPEATS,
                                  .halo_depth = 1,
                                  .skip_settled = true}};
    Team *alone = team_alone(&error);
    for (int i = 0; i < COUNT_OF(KERNELS); i++) {
        Plan *plan = &plans[finder_count];
        memcpy(settings.run.kernel, KERNELS[i], strlen(KERNELS[i]) + 1);
        if (!plan_make(plan, alone, &settings, 1, 0.5, NULL, &error))
            continue;
        assert_true(soups_can_run(&settings, plan));
        assert_non_null(finders[finder_count++] = soups_create(&settings, plan, &error));
    }
    team_free(alone);
}

/* No ship of these rules is faster than half a cell a generation. */
static LifeSimulation *start_in_box(const char *rule, uint64_t seed, int64_t generations)
{
    Extent size = {settings.universe.rows, settings.universe.columns};
    uint64_t rows[64];
    soup_region(&(Soup){seed, 0.5, settings.start.symmetry, size}, (Region){0, 0, size.rows, size.columns},
                rows, 1);
    int64_t side = generations + 400;
    char rule_setting[200] = "universe.rule=";
    memcpy(strchr(rule_setting, '\0'), rule, strlen(rule) + 1);
    ShortText size_setting = short_text("universe.size=%d", (int)side);
    const char *given[] = {size_setting.text, rule_setting, "universe.boundary=dead", "start.density=0",
                           NULL};
    LifeSimulation *run = life_create(given, NULL, &error);
    assert_non_null(run);
    uint8_t cells[64 * 64];
    for (int64_t i = 0; i < 64 * size.rows; i++)
        cells[i] = rows[i / 64] >> i % 64 & 1;
    assert_true(life_write(run, (Region){side / 2, side / 2, size.rows, size.columns}, cells, 64, &error));
    return run;
}

typedef struct {
    const LifeCensus *census;
    uint64_t seed;
    int64_t counts[100];
} Reported;

static bool note_species(void *context, LifeSpecies species, const LeastSeeds *seeds, Error *unused)
{
    (void)unused;
    Reported *reported = context;
    int64_t i = 0;
    for (; strcmp(reported->census->species[i].apgcode, species.apgcode) != 0; i++)
        assert_true(i + 1 < reported->census->count);
    assert_string_equal(species.name, reported->census->species[i].name);
    assert_int_equal(seeds->count, 1);
    assert_int_equal(seeds->at[0], reported->seed);
    reported->counts[i] += species.count;
    return true;
}

static void check_census(Soups *soups, uint64_t seed, const LifeCensus *census)
{
    Reported reported = {census, seed, {0}};
    soups_count(soups);
    assert_true(soups_report(soups, note_species, &reported, &error));
    for (int64_t i = 0; i < census->count; i++)
        assert_int_equal(reported.counts[i], census->species[i].count);
}

/* The first generation from which the populations up to the last have the period. */
static int64_t periodic_from(const LifeCounts *counts, int64_t last, int64_t period)
{
    int64_t first = last - period + 1;
    while (first > 0 && counts[first - 1].population == counts[first - 1 + period].population)
        first--;
    return first;
}

static void check_life(const SoupLife *life, const LifeCounts *counts, int64_t first, int64_t last)
{
    assert_int_equal(life->generation, last);
    assert_int_equal(life->last.population, counts[last].population);
    for (int64_t i = first; i <= last; i++) {
        assert_int_equal(life->counts[i].generation, i);
        assert_int_equal(life->counts[i].population, counts[i].population);
        assert_int_equal(life->counts[i].births, counts[i].births + counts[i].deaths);
    }
    int64_t period = 1;
    while (periodic_from(counts, last, period) > last - 1000)
        period++;
    assert_int_equal(life->settled.period, period);
    assert_int_equal(life->settled.generation, periodic_from(counts, last, period));
}

/* False if the search leaves the soup to a job. */
static bool check_soup(const char *rule, uint64_t seed)
{
    SoupLife life;
    assert_true(soups_settle(finders[0], seed, 0, &life, &error));
    if (!life.settled.period)
        return false;
    int64_t last = life.generation, lifespan = life.settled.generation;
    LifeSimulation *run = start_in_box(rule, seed, last);
    LifeSeries series = {memory_allocate(last + 1, sizeof(LifeCounts), &error), 1, last + 1, 1};
    assert_non_null(series.rows);
    series.rows[0].population = life_population(run, &error);
    assert_true(life_advance(run, last, &series, &error));
    LifeCensus *census = life_census(run, &error);
    assert_non_null(census);
    for (int i = 0; i < finder_count; i++) {
        const int64_t shortest[] = {0, lifespan / 2, lifespan, lifespan + 1, FOREVER};
        for (int j = 0; j < COUNT_OF(shortest); j++) {
            assert_true(soups_settle(finders[i], seed, shortest[j], &life, &error));
            assert_true(life.latest >= lifespan);
            if (shortest[j] <= lifespan)
                check_life(&life, series.rows, shortest[j], last);
            else
                assert_int_equal(life.settled.period, 0);
            check_census(finders[i], seed, census);
        }
    }
    life_census_free(census);
    life_destroy(run);
    free(series.rows);
    return true;
}

/* SOUPS in the environment asks for more. */
static void check_soups(const char *rule, Extent size, Symmetry symmetry, int64_t count)
{
    const char *asked = getenv("SOUPS");
    count = asked ? strtoll(asked, NULL, 10) : count;
    open_finders(rule, size, symmetry);
    int64_t settled = 0;
    for (int64_t seed = 1; seed <= count; seed++)
        settled += check_soup(rule, (uint64_t)seed);
    assert_true(settled > count * 3 / 4);
    close_finders();
}

static void soups_of_life_end_as_ordinary_runs_do(void **unused)
{
    (void)unused;
    check_soups("B3/S23", (Extent){16, 16}, SYMMETRY_NONE, 60);
    check_soups("B3/S23", (Extent){3, 64}, SYMMETRY_NONE, 10);
}

/* These leave pulsars, and ships that fly side by side or meet. */
static void so_do_symmetric_soups(void **unused)
{
    (void)unused;
    check_soups("B3/S23", (Extent){15, 15}, SYMMETRY_D8, 40);
    check_soups("B3/S23", (Extent){16, 15}, SYMMETRY_D2, 20);
}

static void so_do_other_rules(void **unused)
{
    (void)unused;
    check_soups("B36/S23", (Extent){16, 16}, SYMMETRY_NONE, 10);
    check_soups("B368/S245", (Extent){16, 16}, SYMMETRY_NONE, 20);
    check_soups("B2-a/S12", (Extent){8, 8}, SYMMETRY_NONE, 10);
    check_soups("B3/S2-i34q", (Extent){16, 16}, SYMMETRY_NONE, 20);
}

static void what_grows_or_outlasts_the_limit_is_left_to_a_job(void **unused)
{
    (void)unused;
    SoupLife life;
    open_finders("B2/S", (Extent){16, 16}, SYMMETRY_NONE);
    assert_true(soups_settle(finders[0], 1, FOREVER, &life, &error));
    assert_int_equal(life.latest, -1);
    open_finders("B3/S23", (Extent){16, 16}, SYMMETRY_NONE);
    assert_true(soups_settle(finders[0], 1, 0, &life, &error));
    settings.run.generations = life.settled.generation;
    soups_free(finders[0]);
    assert_non_null(finders[0] = soups_create(&settings, &plans[0], &error));
    assert_true(soups_settle(finders[0], 1, FOREVER, &life, &error));
    assert_int_equal(life.latest, -1);
    close_finders();
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(soups_of_life_end_as_ordinary_runs_do),
                                       cmocka_unit_test(so_do_symmetric_soups),
                                       cmocka_unit_test(so_do_other_rules),
                                       cmocka_unit_test(what_grows_or_outlasts_the_limit_is_left_to_a_job)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
