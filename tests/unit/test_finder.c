/* The search for a repeat, cut off at random and resumed from its record, against a list of all states,
 * and with ships against a stepper of its own. */
#include "engine/simulation.h"
#include "settle/finder.h"

#include "base/bits.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#undef fail
#include <cmocka.h>

enum { ROWS = 9, COLUMNS = 12, LONGEST_RUN = 4000, LONGEST_SIDE = 64 };

static uint64_t random_state;
static char seed_setting[40];
static int64_t polls_per_job;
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
    *is_gone = false;
    uint64_t rows[LONGEST_SIDE];
    block_read(simulation_cells(context), life_block(context), rows, 1);
    bool ok = subdomain_clear(own, failure);
    if (ok)
        block_write_rows(subdomain_to_change(own), 0, own->region.rows, rows, 1);
    return ok;
}

static bool stop_at_random(void *context)
{
    (void)context;
    return draw(1, polls_per_job) == 1;
}

/* What a new job does with a checkpoint. */
static LifeSimulation *next_job(LifeSimulation *before, const FinderPlan *plan)
{
    LifeSimulation *simulation = life_copy(before, &error);
    assert_non_null(simulation);
    assert_non_null(simulation->finder = finder_create(&simulation->own, plan, &error));
    if (before->finder) {
        FinderRecord saved = finder_record(before->finder);
        FinderRecord loaded = finder_record_to_load(simulation->finder, saved.copy_count, saved.number_count);
        assert_int_equal(loaded.copy_count, saved.copy_count);
        for (int64_t i = 0; i < saved.copy_count; i++) {
            uint64_t rows[LONGEST_SIDE];
            block_read(saved.copies[i], life_block(before), rows, 1);
            block_write_rows(loaded.copies[i], 0, life_block(before).rows, rows, 1);
        }
        memcpy(loaded.numbers, saved.numbers, (size_t)saved.number_count * sizeof(int64_t));
        finder_resume(simulation->finder, &loaded);
    }
    life_destroy(before);
    life_set_poll(simulation, stop_at_random, NULL);
    return simulation;
}

/* Returns the stages at which a job was stopped, as bits. */
static int run_jobs(LifeSimulation **simulation, const FinderPlan *plan)
{
    int stages = 0;
    for (bool is_done = false; !is_done;) {
        *simulation = next_job(*simulation, plan);
        is_done =
            life_advance(*simulation, plan->last_generation - life_generation(*simulation), NULL, &error);
        assert_true(is_done || error.status == LIFE_INTERRUPTED);
        if (finder_is_busy((*simulation)->finder))
            stages |= (*simulation)->own.generation > life_generation(*simulation) ? 1 : 2;
    }
    return stages;
}

static void stops_and_last_generations_change_nothing(void **unused)
{
    (void)unused;
    int stages = 0;
    polls_per_job = 3;
    for (int seed = 0; seed < 150; seed++) {
        random_state = (uint64_t)seed;
        (void)snprintf(seed_setting, sizeof seed_setting, "start.seed=%d", seed);
        LifeCycle expected = brute_force();
        int64_t repeat = expected.generation + expected.period, begin = draw(0, 2) ? 0 : draw(0, 2 * repeat);
        FinderPlan plan = {.max_period = expected.period + draw(0, 1) * draw(0, 60),
                           .make_start = make_start,
                           .context = create_soup()};
        int64_t map_part = plan.max_period + plan.max_period / 2;
        int64_t end = round_up(max64(expected.generation, begin) + map_part, map_part);
        LifeSimulation *simulation = create_soup();
        assert_true(life_advance(simulation, begin, NULL, &error));
        for (plan.last_generation = begin; !simulation->finder || finder_is_unfinished(simulation->finder);) {
            plan.last_generation += draw(0, 1) ? draw(0, 5) : draw(0, repeat);
            stages |= run_jobs(&simulation, &plan);
            Settled found = finder_result(simulation->finder);
            bool has_repeated = life_generation(simulation) >= repeat;
            assert_int_equal(found.period, has_repeated ? expected.period : 0);
            assert_int_equal(found.generation, has_repeated ? expected.generation : 0);
        }
        assert_in_range(life_generation(simulation), round_up(expected.generation + map_part, map_part), end);
        LifeSimulation *plain = create_soup();
        assert_true(life_advance(plain, life_generation(simulation), NULL, &error));
        assert_int_equal(simulation_sum(plain).sum, simulation_sum(simulation).sum);
        life_destroy(plan.context);
        life_destroy(plain);
        life_destroy(simulation);
    }
    assert_int_equal(stages, 3);
}

/* ---- Ships ---- */

typedef struct {
    int rows, columns, birth, survival; /* the last two have a bit for each count */
    bool is_box;
    uint64_t cells[LONGEST_SIDE];
} Naive;

static void naive_step(Naive *naive)
{
    uint64_t next[LONGEST_SIDE], all = low_bits(naive->columns), wrap = naive->is_box ? 0 : all;
    for (int row = 0; row < naive->rows; row++) {
        uint64_t at_least[10] = {all};
        for (int near = row - 1; near <= row + 1; near++) {
            uint64_t line = naive->cells[(near + naive->rows) % naive->rows];
            line &= near < 0 || near == naive->rows ? wrap : all;
            uint64_t neighbours[] = {line << 1 | (line >> (naive->columns - 1) & wrap),
                                     line >> 1 | (line << (naive->columns - 1) & wrap),
                                     near == row ? 0 : line};
            for (int i = 0; line && i < 3; i++)
                for (int count = 8; count > 0; count--)
                    at_least[count] |= at_least[count - 1] & neighbours[i];
        }
        next[row] = 0;
        for (int count = 1; at_least[count]; count++)
            next[row] |= at_least[count] & ~at_least[count + 1] &
                         ((naive->birth >> count & 1 ? ~naive->cells[row] : 0) |
                          (naive->survival >> count & 1 ? naive->cells[row] : 0));
    }
    memcpy(naive->cells, next, (size_t)naive->rows * sizeof *next);
}

static bool naive_equal(const Naive *a, const Naive *b)
{
    return memcmp(a->cells, b->cells, sizeof a->cells) == 0;
}

/* Brent's algorithm. */
static LifeCycle naive_cycle(const Naive *start)
{
    Naive kept = *start, runner = *start;
    LifeCycle cycle = {0};
    for (int64_t power = 1; naive_step(&runner), cycle.period++, !naive_equal(&kept, &runner);)
        if (cycle.period == power) {
            kept = runner;
            power *= 2;
            cycle.period = 0;
        }
    kept = runner = *start;
    for (int64_t i = 0; i < cycle.period; i++)
        naive_step(&runner);
    for (; !naive_equal(&kept, &runner); cycle.generation++) {
        naive_step(&kept);
        naive_step(&runner);
    }
    return cycle;
}

/* A few ships and a little ash, turned at random. On a square torus the ships keep to narrow lanes, and often
 * pass close by something. On an oblong one they go everywhere, and hit things late. */
static Naive scatter(void)
{
    static const char *const things[] = {".o./..o/ooo",
                                         ".o./..o/ooo",
                                         "o.o/.oo/.o.",
                                         ".o..o/o..../o...o/oooo.",
                                         "...o../.o...o/o...../o....o/ooooo.",
                                         "oo/oo",
                                         "ooo",
                                         "oo../oo../..oo/..oo",
                                         "..o....o../oo.oooo.oo/..o....o.."};
    static const int sizes[][2] = {{64, 48}, {60, 40}, {63, 42}, {64, 64},
                                   {56, 64}, {45, 60}, {62, 62}, {23, 29}};
    const int *size = sizes[draw(0, COUNT_OF(sizes) - 1)];
    Naive naive = {size[0],          size[1], draw(0, 3) ? 0x08 : 0x48, draw(0, 3) ? 0x0c : 0x10c,
                   draw(0, 15) == 0, {0}};
    for (int64_t left = draw(1, 4); left > 0; left--) {
        int64_t top = draw(0, naive.rows), first = draw(0, naive.columns), turn = draw(0, 7), down = 0,
                across = 0;
        for (const char *mark = things[draw(0, left == 1 ? 2 : COUNT_OF(things) - 1)]; *mark;
             mark++, across++) {
            int64_t row = (turn & 4 ? across : down) * (turn & 1 ? -1 : 1);
            int64_t column = (turn & 4 ? down : across) * (turn & 2 ? -1 : 1);
            naive.cells[wrap64(top + row, naive.rows)] |= (uint64_t)(*mark == 'o')
                                                          << wrap64(first + column, naive.columns);
            down += *mark == '/';
            across = *mark == '/' ? -1 : across;
        }
    }
    return naive;
}

static LifeSimulation *create_like(const Naive *naive)
{
    static uint8_t cells[LONGEST_SIDE][LONGEST_SIDE];
    for (int row = 0; row < naive->rows; row++)
        for (int column = 0; column < naive->columns; column++)
            cells[row][column] = naive->cells[row] >> column & 1;
    char rule[40];
    (void)snprintf(rule, sizeof rule, "universe.rule=B3%s/S23%s", naive->birth & 0x40 ? "6" : "",
                   naive->survival & 0x100 ? "8" : "");
    const char *settings[] = {rule, naive->is_box ? "universe.boundary=dead" : "universe.boundary=torus",
                              NULL};
    LifeSimulation *simulation =
        life_create_from_cells(*cells, naive->rows, naive->columns, LONGEST_SIDE, settings, NULL, &error);
    assert_non_null(simulation);
    return simulation;
}

/* Runs a copy of the plan's start to the end, in many jobs. `end` gets the generation of that. */
static Settled settle_in_jobs(const FinderPlan *plan, int64_t *end)
{
    LifeSimulation *simulation = life_copy(plan->context, &error);
    assert_non_null(simulation);
    run_jobs(&simulation, plan);
    Settled found = finder_result(simulation->finder);
    *end = life_generation(simulation);
    life_destroy(simulation);
    return found;
}

static int64_t naive_population(const Naive *naive)
{
    int64_t population = 0;
    for (int row = 0; row < naive->rows; row++)
        population += __builtin_popcountll(naive->cells[row]);
    return population;
}

/* The population must repeat for ever from the generation that was found, and from no earlier one. */
static void assert_steady(Naive early, Settled found, LifeCycle cycle)
{
    Naive late = early;
    for (int64_t i = 0; i < found.period; i++)
        naive_step(&late);
    for (int64_t now = 0; now <= cycle.generation + cycle.period;
         now++, naive_step(&early), naive_step(&late))
        if (now >= found.generation - 1)
            assert_int_equal(naive_population(&early) == naive_population(&late), now >= found.generation);
}

static void ships_are_followed_round_the_torus(void **unused)
{
    (void)unused;
    int long_cycles = 0, late_collisions = 0;
    polls_per_job = 40;
    for (int seed = 0; seed < 400; seed++) {
        random_state = (uint64_t)seed;
        Naive start = scatter();
        LifeCycle expected = naive_cycle(&start);
        int64_t repeat = expected.generation + expected.period, end;
        long_cycles += expected.period > 1000;
        late_collisions += expected.generation > 1500;
        FinderPlan plan = {AUTOMATIC, 1000000, .make_start = make_start, .context = create_like(&start)};
        Settled found = settle_in_jobs(&plan, &end);
        assert_int_equal(found.generation, expected.generation);
        assert_int_equal(found.period, expected.period);
        assert_int_equal(end, round_up((expected.period > 1000 ? repeat : expected.generation) + 1500, 1500));

        plan.last_generation = repeat - draw(0, 1);
        found = settle_in_jobs(&plan, &end);
        assert_int_equal(found.period, plan.last_generation == repeat ? expected.period : 0);
        assert_true(found.period || end == plan.last_generation);

        plan.last_generation = 1000000;
        plan.population_will_do = true;
        found = settle_in_jobs(&plan, &end);
        assert_int_equal(found.is_population_only, expected.period > 1000);
        if (found.is_population_only)
            assert_steady(start, found, expected);
        life_destroy(plan.context);
    }
    assert_true(long_cycles >= 10 && late_collisions >= 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(stops_and_last_generations_change_nothing),
                                       cmocka_unit_test(ships_are_followed_round_the_torus)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
