/* The search for a repeat, cut off at random and resumed from its record, against a list of all states. */
#include "engine/simulation.h"
#include "settle/search.h"

#include "base/bits.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#undef fail
#include <cmocka.h>

enum { ROWS = 9, COLUMNS = 12, LONGEST_RUN = 4000 };

static uint64_t random_state;
static char seed_setting[40];
static Error error;

static int64_t draw(int64_t low, int64_t high)
{
    random_state = mix64(random_state);
    return low + (int64_t)(random_state % (uint64_t)(high - low + 1));
}

static LifeSimulation *create_soup(void)
{
    const char *skipping = draw(0, 1) ? "run.skip_settled=yes" : "run.skip_settled=no";
    const char *depth = draw(0, 1) ? "run.halo_depth=1" : "run.halo_depth=7";
    LifeSimulation *simulation = life_create(
        (const char *[]){"universe.rows=9", "universe.columns=12", seed_setting, skipping, depth, NULL}, NULL,
        &error);
    assert_non_null(simulation);
    return simulation;
}

static LifeCycle brute_force(void)
{
    static uint8_t states[LONGEST_RUN][ROWS * COLUMNS];
    LifeSimulation *simulation = create_soup();
    LifeCycle cycle = {0};
    for (int64_t now = 0; now < LONGEST_RUN && !cycle.period; now++) {
        assert_true(life_read(simulation, life_universe(simulation), states[now], COLUMNS, &error));
        assert_true(life_advance(simulation, 1, NULL, &error));
        for (int64_t then = 0; then < now; then++)
            if (memcmp(states[then], states[now], sizeof *states) == 0)
                cycle = (LifeCycle){then, now - then};
    }
    life_destroy(simulation);
    assert_true(cycle.period > 0);
    return cycle;
}

static bool make_start(void *context, Subdomain *own, bool *is_gone, Error *failure)
{
    (void)context;
    *is_gone = false;
    uint64_t rows[ROWS];
    LifeSimulation *start = create_soup();
    block_read(simulation_cells(start), life_block(start), rows, 1);
    life_destroy(start);
    bool ok = subdomain_clear(own, failure);
    if (ok)
        block_write_rows(subdomain_to_change(own), 0, ROWS, rows, 1);
    return ok;
}

static bool stop_at_random(void *context)
{
    (void)context;
    return draw(0, 2) == 0;
}

/* What a new job does with a checkpoint. */
static LifeSimulation *next_job(LifeSimulation *before, const SearchPlan *plan)
{
    LifeSimulation *simulation = life_copy(before, &error);
    assert_non_null(simulation);
    assert_non_null(simulation->search = search_create(&simulation->own, plan, &error));
    if (before->search) {
        SearchRecord saved = search_record(before->search);
        SearchRecord loaded = search_room(simulation->search, saved.copy_count, saved.number_count);
        assert_int_equal(loaded.copy_count, saved.copy_count);
        for (int64_t i = 0; i < saved.copy_count; i++) {
            uint64_t rows[ROWS];
            block_read(saved.copies[i]->block, life_block(before), rows, 1);
            block_write_rows(loaded.copies[i]->block, 0, ROWS, rows, 1);
        }
        memcpy(loaded.numbers, saved.numbers, (size_t)saved.number_count * sizeof(int64_t));
        search_resume(simulation->search, &loaded);
    }
    life_destroy(before);
    life_set_poll(simulation, stop_at_random, NULL);
    return simulation;
}

/* Returns the stages at which a job was stopped, as bits. */
static int run_jobs(LifeSimulation **simulation, const SearchPlan *plan)
{
    int stages = 0;
    for (bool is_done = false; !is_done;) {
        *simulation = next_job(*simulation, plan);
        is_done =
            life_advance(*simulation, plan->last_generation - life_generation(*simulation), NULL, &error);
        assert_true(is_done || error.status == LIFE_INTERRUPTED);
        if (search_is_busy((*simulation)->search))
            stages |= (*simulation)->own.generation > life_generation(*simulation) ? 1 : 2;
    }
    return stages;
}

static void stops_and_last_generations_change_nothing(void **unused)
{
    (void)unused;
    int stages = 0;
    for (int seed = 0; seed < 150; seed++) {
        random_state = (uint64_t)seed;
        (void)snprintf(seed_setting, sizeof seed_setting, "start.seed=%d", seed);
        LifeCycle expected = brute_force();
        int64_t repeat = expected.generation + expected.period, begin = draw(0, 2) ? 0 : draw(0, 2 * repeat);
        SearchPlan plan = {.max_period = expected.period + draw(0, 1) * draw(0, 60),
                           .make_start = make_start};
        int64_t window = plan.max_period + plan.max_period / 2;
        int64_t end = round_up(max64(expected.generation, begin) + window, window);
        LifeSimulation *simulation = create_soup();
        assert_true(life_advance(simulation, begin, NULL, &error));
        for (plan.last_generation = begin; !simulation->search || search_is_unfinished(simulation->search);) {
            plan.last_generation += draw(0, 1) ? draw(0, 5) : draw(0, repeat);
            stages |= run_jobs(&simulation, &plan);
            Settled found = search_result(simulation->search);
            bool has_repeated = life_generation(simulation) >= repeat;
            assert_int_equal(found.period, has_repeated ? expected.period : 0);
            assert_int_equal(found.generation, has_repeated ? expected.generation : 0);
        }
        assert_in_range(life_generation(simulation), round_up(expected.generation + window, window), end);
        LifeSimulation *plain = create_soup();
        assert_true(life_advance(plain, life_generation(simulation), NULL, &error));
        assert_int_equal(simulation_sum(plain).sum, simulation_sum(simulation).sum);
        life_destroy(plain);
        life_destroy(simulation);
    }
    assert_int_equal(stages, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(stops_and_last_generations_change_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
