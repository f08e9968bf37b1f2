/* <life.h> against a naive model. An argument, such as '*threads*', chooses among the tests. */
#include "model.h"

#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define SETTINGS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define COUNT(array) ((int64_t)(sizeof(array) / sizeof *(array)))

/* ---- Random use. These functions return false and do not assert, so that threads can run them. ---- */

typedef struct {
    Model model;
    LifeSimulation *simulation;
    uint64_t seed;
    LifeError error;
} Trial;

static bool has_row(int64_t every, int64_t generation)
{
    int64_t power = 0;
    for (int k = 0; every < 0 && power < generation; k++)
        power = llround(pow(10, k / (double)-every));
    return every < 0 ? power == generation : generation % every == 0;
}

static bool advance_both(Trial *trial)
{
    enum { MOST = 300 };
    static const int64_t intervals[] = {0, 1, 1, 2, 3, 7, LIFE_PER_DECADE(3), LIFE_PER_DECADE(50)};
    LifeCounts rows[MOST];
    LifeSeries series = {rows, 0, MOST, intervals[draw(&trial->seed, COUNT(intervals))]};
    /* Now and then it is long enough for the back end to change its layout. */
    int64_t generations = draw(&trial->seed, draw(&trial->seed, 16) ? 24 : MOST), count = 0;
    bool ok = life_advance(trial->simulation, generations, series.every ? &series : NULL, &trial->error);
    while (ok && generations--) {
        LifeCounts counts = model_step(&trial->model);
        if (series.every && has_row(series.every, counts.generation))
            ok = count < series.count && memcmp(&counts, &rows[count++], sizeof counts) == 0;
    }
    return ok && count == series.count;
}

static bool flip_both(Trial *trial)
{
    /* Half of the flips are at an edge, where a halo has to follow. */
    Model *model = &trial->model;
    int64_t row = draw(&trial->seed, model->rows), column = draw(&trial->seed, model->columns);
    row = draw(&trial->seed, 4) ? row : row % 2 * (model->rows - 1);
    column = draw(&trial->seed, 4) ? column : column % 2 * (model->columns - 1);
    model->cells[row * model->columns + column] ^= 1;
    return life_flip(trial->simulation, row, column, &trial->error);
}

enum { SIDE = 24, PITCH = 150, PADDING = 0xEE };

static LifeRegion draw_region(Trial *trial)
{
    LifeRegion region = {draw(&trial->seed, trial->model.rows), draw(&trial->seed, trial->model.columns), 0,
                         0};
    region.rows = draw(&trial->seed, trial->model.rows - region.row + 1) % SIDE;
    region.columns = draw(&trial->seed, trial->model.columns - region.column + 1) % PITCH;
    return region;
}

static uint8_t *cell_of(const Model *model, LifeRegion region, int64_t row, int64_t column)
{
    return &model->cells[(region.row + row) * model->columns + region.column + column];
}

static bool write_both(Trial *trial)
{
    uint8_t cells[SIDE][PITCH];
    LifeRegion region = draw_region(trial);
    memset(cells, PADDING, sizeof cells);
    for (int64_t row = 0; row < region.rows; row++)
        for (int64_t column = 0; column < region.columns; column++) {
            cells[row][column] = draw(&trial->seed, 3) ? 0 : (uint8_t)draw(&trial->seed, 256);
            *cell_of(&trial->model, region, row, column) = cells[row][column] != 0;
        }
    return life_write(trial->simulation, region, cells[0], PITCH, &trial->error);
}

static bool read_part(Trial *trial)
{
    uint8_t cells[SIDE][PITCH];
    LifeRegion region = draw_region(trial);
    memset(cells, PADDING, sizeof cells);
    bool ok = life_read(trial->simulation, region, cells[0], PITCH, &trial->error);
    for (int64_t row = 0; row < SIDE; row++)
        for (int64_t column = 0; column < PITCH; column++)
            ok &= cells[row][column] == (row < region.rows && column < region.columns
                                             ? *cell_of(&trial->model, region, row, column)
                                             : PADDING);
    return ok;
}

static bool replace_by(Trial *trial, LifeSimulation *other)
{
    life_destroy(trial->simulation);
    trial->simulation = other;
    return other != NULL;
}

static bool go_on_in_a_copy(Trial *trial)
{
    return replace_by(trial, life_copy(trial->simulation, &trial->error));
}

static bool go_on_in_an_import(Trial *trial)
{
    LifeState *state = life_export(trial->simulation, &trial->error);
    bool ok = state && replace_by(trial, life_import(state, NULL, NULL, &trial->error));
    life_state_free(state);
    return ok;
}

static bool catch_up(Trial *trial)
{
    while (trial->model.generation < life_generation(trial->simulation))
        model_step(&trial->model);
    return true;
}

static bool settle_briefly(Trial *trial)
{
    LifeCycle cycle;
    return life_settle(trial->simulation, 4, 12, &cycle, &trial->error) && catch_up(trial);
}

static bool compare(Trial *trial)
{
    return model_matches(&trial->model, trial->simulation);
}

static bool is_right_under_random_use(uint64_t seed)
{
    static const int64_t sizes[][2] = {{1, 1},   {2, 130},  {131, 3},  {17, 63},
                                       {64, 64}, {40, 200}, {70, 577}, {260, 270}};
    static const char *const rules[][2] = {
        {"3", "23"}, {"3", "23"}, {"36", "23"}, {"0123", "048"}, {"3678", "34678"}};
    static const char *const depths[] = {"run.halo_depth=1", "run.halo_depth=2", "run.halo_depth=7",
                                         "run.halo_depth=64", "run.halo_depth=auto"};
    static const char *const kernels[] = {"run.kernel=auto", "run.kernel=auto", "run.kernel=portable",
                                          "run.kernel=reference"};
    static const int percents[] = {0, 2, 35};
    bool (*const uses[])(Trial *) = {advance_both,    advance_both,       advance_both,  flip_both,
                                     flip_both,       write_both,         read_part,     compare,
                                     go_on_in_a_copy, go_on_in_an_import, settle_briefly};
    Trial trial = {.seed = seed};
    const int64_t *size = sizes[seed % COUNT(sizes)];
    int percent = percents[draw(&trial.seed, COUNT(percents))];
    trial.model = model_create(size[0], size[1], seed / COUNT(sizes) % 2, percent, &trial.seed);
    const char *const *rule = rules[draw(&trial.seed, COUNT(rules))];
    trial.model.birth = rule[0];
    trial.model.survival = rule[1];
    const char *settings[4] = {seed / COUNT(sizes) % 3 ? "run.skip_settled=yes" : "run.skip_settled=no"};
    settings[1] = depths[draw(&trial.seed, COUNT(depths))];
    settings[2] = kernels[draw(&trial.seed, COUNT(kernels))];
    bool ok = (trial.simulation = model_simulation(&trial.model, settings, &trial.error)) != NULL;
    for (int i = 0; ok && i < 40; i++)
        ok = uses[draw(&trial.seed, COUNT(uses))](&trial);
    ok = ok && compare(&trial);
    if (!ok)
        (void)fprintf(stderr, "seed %d went wrong by generation %d. %s\n", (int)seed,
                      (int)trial.model.generation, trial.error.message);
    life_destroy(trial.simulation);
    free(trial.model.cells);
    return ok;
}

/* LIFE_TRIALS asks for a longer search. */
static void any_sequence_of_calls_follows_the_model(void **state)
{
    (void)state;
    const char *wanted = getenv("LIFE_TRIALS");
    for (uint64_t seed = 0; seed < (wanted ? strtoull(wanted, NULL, 10) : 48); seed++)
        assert_true(is_right_under_random_use(seed));
}

typedef struct {
    pthread_t thread;
    uint64_t first_seed;
    bool ok;
} Worker;

/* Patterns, the census and failures have code of their own, which the threads should run too. */
static bool counts_a_pulsar(void)
{
    LifeError error;
    LifeSimulation *simulation = life_create(SETTINGS("start.pattern=pulsar"), NULL, &error);
    LifeCensus *census = simulation ? life_census(simulation, &error) : NULL;
    bool ok = census && census->count == 1 && strcmp(census->species->name, "pulsar") == 0 &&
              census->species->period == 3 && census->species->count == 1;
    life_census_free(census);
    life_destroy(simulation);
    return ok && !life_create(SETTINGS("start.pattern=/no/such/file"), NULL, &error) &&
           strstr(error.message, "/no/such/file");
}

static void *work(void *context)
{
    Worker *worker = context;
    worker->ok = counts_a_pulsar();
    for (uint64_t i = 0; i < 4; i++)
        worker->ok &= is_right_under_random_use(worker->first_seed + i);
    return NULL;
}

static void simulations_in_threads_share_nothing(void **state)
{
    (void)state;
    Worker workers[8];
    for (int i = 0; i < COUNT(workers); i++) {
        workers[i].first_seed = 1000 + 4 * i;
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (int i = 0; i < COUNT(workers); i++)
        assert_int_equal(pthread_join(workers[i].thread, NULL), 0);
    for (int i = 0; i < COUNT(workers); i++)
        assert_true(workers[i].ok);
}

/* ---- Settling and interruption ---- */

static void check_settling(Trial *trial, int64_t max_period, int64_t limit)
{
    LifeCycle cycle, wanted = model_cycle(&trial->model, limit);
    int64_t last = trial->model.generation + limit;
    assert_true(life_settle(trial->simulation, max_period, limit, &cycle, &trial->error));
    assert_int_equal(cycle.period, wanted.period <= max_period ? wanted.period : 0);
    if (cycle.period)
        assert_int_equal(cycle.generation, wanted.generation);
    assert_in_range(life_generation(trial->simulation), cycle.period ? cycle.generation : last, last);
    assert_true(catch_up(trial) && compare(trial));
}

static void settling_agrees_with_brute_force(void **state)
{
    (void)state;
    static const int64_t periods[] = {1, 2, 5, 40, 1000}, limits[] = {0, 1, 2, 30, 400, 400};
    for (uint64_t seed = 0; seed < 120; seed++) {
        Trial trial = {.seed = seed};
        int64_t rows = 1 + draw(&trial.seed, 14), columns = 1 + draw(&trial.seed, 14);
        trial.model = model_create(rows, columns, seed % 4, 35, &trial.seed);
        trial.simulation = model_simulation(
            &trial.model, SETTINGS(seed % 3 ? "run.halo_depth=1" : "run.halo_depth=5"), &trial.error);
        assert_non_null(trial.simulation);
        for (int avalanche = 0; avalanche < 4; avalanche++) {
            int64_t max_period = periods[draw(&trial.seed, COUNT(periods))];
            check_settling(&trial, max_period, limits[draw(&trial.seed, COUNT(limits))]);
            assert_true(avalanche == 1 || flip_both(&trial));
        }
        life_destroy(trial.simulation);
        free(trial.model.cells);
    }
}

static bool count_down(void *polls)
{
    return --*(int *)polls < 0;
}

static void an_interrupted_call_leaves_it_whole(void **state)
{
    (void)state;
    enum { ADVANCE, SETTLE, CENSUS, CALLS, ROOM = 4000 };
    LifeCounts rows[ROOM];
    int interrupted[CALLS] = {0};
    for (int i = 0; i < CALLS * 10; i++) {
        Trial trial = {.seed = 5};
        trial.model = model_create(20, 30, true, 35, &trial.seed);
        trial.simulation = model_simulation(&trial.model, SETTINGS("run.halo_depth=3"), &trial.error);
        int polls = i / CALLS, call = i % CALLS;
        life_set_poll(trial.simulation, count_down, &polls);
        LifeSeries series = {rows, 0, ROOM, 1};
        LifeCycle cycle;
        LifeCensus *census = NULL;
        bool ok = call == ADVANCE  ? life_advance(trial.simulation, ROOM, &series, &trial.error)
                  : call == SETTLE ? life_settle(trial.simulation, 300, ROOM, &cycle, &trial.error)
                                   : (census = life_census(trial.simulation, &trial.error)) != NULL;
        life_census_free(census);
        assert_int_equal(ok, polls >= 0);
        assert_true(ok || trial.error.status == LIFE_INTERRUPTED);
        interrupted[call] += !ok;
        assert_int_equal(series.count, call == ADVANCE ? life_generation(trial.simulation) : 0);
        for (int64_t row = 0; row < series.count; row++) {
            LifeCounts counts = model_step(&trial.model);
            assert_memory_equal(&rows[row], &counts, sizeof counts);
        }
        life_set_poll(trial.simulation, NULL, NULL);
        assert_true(catch_up(&trial) && compare(&trial) && advance_both(&trial) && compare(&trial));
        life_destroy(trial.simulation);
        free(trial.model.cells);
    }
    assert_true(interrupted[ADVANCE] > 1 && interrupted[SETTLE] > 1 && interrupted[CENSUS] > 0);
}

/* The first poll comes before any pass, and lets the call go on. */
static void a_slow_rule_is_polled_after_a_few_generations(void **state)
{
    (void)state;
    LifeError error;
    LifeSimulation *simulation =
        life_create(SETTINGS("universe.size=4096", "universe.rule=R100,C0,M1,S10000..20000,B10000..15000,NC"),
                    NULL, &error);
    assert_non_null(simulation);
    for (int settles = 0; settles < 2; settles++) {
        int polls = 1;
        int64_t from = life_generation(simulation);
        assert_true(life_flip(simulation, 0, 0, &error));
        life_set_poll(simulation, count_down, &polls);
        assert_false(settles ? life_settle(simulation, 100, 1000, &(LifeCycle){0}, &error)
                             : life_advance(simulation, 1000, NULL, &error));
        assert_int_equal(error.status, LIFE_INTERRUPTED);
        assert_in_range(life_generation(simulation) - from, 1, 4);
    }
    life_destroy(simulation);
}

/* ---- Failures and messages ---- */

static void check_failure(bool ok, LifeError *error, LifeStatus status, const char *words)
{
    assert_false(ok);
    if (!strstr(error->message, words))
        fail_msg("'%s' lacks '%s'", error->message, words);
    assert_int_equal(error->status, status);
    *error = (LifeError){0};
}

#define assert_refused(result, words) check_failure(result, &error, LIFE_BAD_INPUT, words)

static void bad_settings_are_refused(void **state)
{
    (void)state;
    LifeError error;
    const uint8_t cells[6] = {1};
    assert_refused(life_create(SETTINGS("rows"), NULL, &error), "section.key=value");
    assert_refused(life_create(SETTINGS("start.densty=1"), NULL, &error), "start.density?");
    assert_refused(life_create(SETTINGS("universe.rows=0"), NULL, &error), "universe.rows = 0");
    assert_refused(life_create(SETTINGS("start.flip=40,0"), NULL, &error), "outside the universe");
    assert_refused(life_create(SETTINGS("start.pattern=pulsar", "universe.size=5"), NULL, &error),
                   "more than");
    assert_refused(life_create(SETTINGS("universe.size=2^25"), NULL, &error), "memory");
    assert_refused(life_create(SETTINGS("run.grid=2x2"), NULL, &error), "grid");
    assert_refused(life_create_from_cells(cells, 0, 3, 3, NULL, NULL, &error), "0 x 3");
    assert_refused(life_create_from_cells(cells, 2, 3, 3, SETTINGS("universe.rows=4"), NULL, &error),
                   "the array");
    assert_refused(life_create_from_cells(cells, 2, 3, 3, SETTINGS("start.density=1"), NULL, &error),
                   "the array");
    assert_refused(life_create_from_cells(cells, 2, 3, 3, SETTINGS("universe.size=2"), NULL, &error), "size");
    life_destroy(NULL);
    life_census_free(NULL);
    life_state_free(NULL);
}

static void bad_calls_are_refused_and_change_nothing(void **state)
{
    (void)state;
    LifeError error;
    Model model = model_create(9, 12, false, 40, &(uint64_t){1});
    LifeSimulation *simulation = model_simulation(&model, NULL, &error);
    const LifeRegion regions[] = {{-1, 0, 1, 1},
                                  {0, 12, 1, 1},
                                  {8, 0, 2, 1},
                                  {0, 0, 1, -1},
                                  {1, 1, INT64_MAX, INT64_MAX},
                                  {INT64_MAX, INT64_MIN, 1, 1}};
    uint8_t cell = 1;
    for (int i = 0; i < COUNT(regions); i++) {
        assert_refused(life_read(simulation, regions[i], &cell, 1, &error), "not inside");
        assert_refused(life_write(simulation, regions[i], &cell, 1, &error), "not inside");
    }
    assert_refused(life_flip(simulation, 9, 0, &error), "outside");
    assert_refused(life_flip(simulation, 0, -1, &error), "outside");
    assert_refused(life_advance(simulation, -1, NULL, &error), "cannot advance");
    assert_refused(life_advance(simulation, INT64_MAX, NULL, &error), "cannot advance");
    LifeCounts row;
    assert_refused(life_advance(simulation, 2, &(LifeSeries){&row, 0, 1, 1}, &error), "room");
    assert_refused(life_advance(simulation, 1, &(LifeSeries){&row, 0, 1, 0}, &error), "every");
    LifeCycle cycle;
    assert_refused(life_settle(simulation, 0, 10, &cycle, &error), "max_period");
    assert_refused(life_settle(simulation, 10, -1, &cycle, &error), "limit");
    assert_true(model_matches(&model, simulation));
    life_destroy(simulation);
    free(model.cells);
}

static void assert_bounds(LifeSimulation *simulation, LifeRegion expected)
{
    LifeError error;
    LifeRegion bounds;
    assert_true(life_bounds(simulation, &bounds, &error));
    assert_memory_equal(&bounds, &expected, sizeof bounds);
}

static void a_glider_flies_over_the_plane(void **state)
{
    (void)state;
    const uint8_t glider[9] = {1, 1, 1, 1, 0, 0, 0, 1, 0}; /* It goes up and to the left. */
    const int64_t limit = INT64_C(1) << 30;
    uint8_t cells[9];
    LifeError error;
    LifeCycle cycle;
    LifeSimulation *first = life_create(SETTINGS("universe.boundary=open", "start.density=0"), NULL, &error);
    assert_bounds(first, (LifeRegion){0});
    assert_true(life_write(first, (LifeRegion){5, -7, 3, 3}, glider, 3, &error));
    assert_true(life_advance(first, 4000, NULL, &error));
    LifeState *saved = life_export(first, &error);
    LifeSimulation *second = life_import(saved, NULL, NULL, &error);
    assert_bounds(second, (LifeRegion){-995, -1007, 3, 3});
    assert_true(life_read(second, (LifeRegion){-995, -1007, 3, 3}, cells, 3, &error));
    assert_memory_equal(cells, glider, sizeof cells);
    assert_true(life_settle(second, LIFE_AUTO_PERIOD, 5000, &cycle, &error));
    assert_true(cycle.generation == 4000 && cycle.period == 1);

    assert_refused(life_flip(first, limit + 1, 0, &error), "outside the universe");
    assert_true(life_write(first, (LifeRegion){-limit, limit - 2, 3, 3}, glider, 3, &error));
    check_failure(life_advance(first, 100, NULL, &error), &error, LIFE_FAILED, "2^30");
    assert_int_equal(life_generation(first), 4001);
    LifeSimulation *gun =
        life_create(SETTINGS("universe.boundary=open", "start.pattern=gosper-gun"), NULL, &error);
    assert_true(life_settle(gun, LIFE_AUTO_PERIOD, 100000, &cycle, &error));
    assert_true(cycle.generation == LIFE_GROWING && cycle.period == 0);
    life_state_free(saved);
    life_destroy(first);
    life_destroy(second);
    life_destroy(gun);
}

static void a_corrupt_state_is_not_imported(void **state)
{
    (void)state;
    LifeError error;
    LifeSimulation *simulation = life_create(SETTINGS("universe.size=8"), NULL, &error);
    LifeState *good = life_export(simulation, &error), bad[6] = {*good, *good, *good, *good, *good, *good};
    uint8_t cells[8];
    memcpy(cells, good->cells, sizeof cells);
    cells[3] ^= 4;
    bad[0].cells = cells;
    bad[1].generation = 1;
    bad[2].generation = -1;
    bad[3].rows = 1 << 30;
    bad[4].population++;
    bad[5].checksum = "";
    for (int i = 0; i < COUNT(bad); i++) {
        check_failure(life_import(&bad[i], NULL, NULL, &error), &error, LIFE_FAILED, "corrupt");
        check_failure(life_create_with_pattern(&bad[i], SETTINGS("start.pattern=a.h5"), NULL, &error), &error,
                      LIFE_FAILED, "corrupt");
    }
    assert_refused(life_import(&(LifeState){0}, NULL, NULL, &error), "lacks");
    assert_refused(life_import(good, SETTINGS("universe.rule=B36/S23"), NULL, &error), "cannot change");
    assert_refused(life_create_with_pattern(good, NULL, NULL, &error), "start.pattern");
    life_state_free(good);
    life_destroy(simulation);
}

static void keep_message(void *messages, LifeMessageKind kind, const char *message)
{
    (void)snprintf(((LifeError *)messages)[kind].message, sizeof(LifeError){0}.message, "%s", message);
}

static void notes_and_warnings_go_to_the_log(void **state)
{
    (void)state;
    LifeError error, messages[2] = {0};
    const char *const *settings = SETTINGS("start.seed=random", "universe.rule=B3/S23",
                                           "start.pattern=x = 3, y = 1, rule = B36/S23\n3o!");
    LifeSimulation *simulation = life_create(settings, &(LifeLog){keep_message, messages}, &error);
    assert_non_null(strstr(messages[LIFE_WARNING].message, "the settings win"));
    const char *drawn = strstr(messages[LIFE_NOTE].message, "start.seed=");
    const char *recorded = strstr(life_settings(simulation, &error), "seed = ");
    assert_true(drawn && recorded &&
                strtoull(strchr(drawn, '=') + 1, NULL, 10) == strtoull(strchr(recorded, '=') + 1, NULL, 10));
    life_destroy(simulation);
}

/* ---- Steering ---- */

enum { STEERED_ROWS = 37, STEERED_COLUMNS = 90 };

static LifeSimulation *steered(const char *const *settings, const char *start)
{
    const char *all[12] = {"universe.rows=37", "universe.columns=90", start};
    for (int i = 0; settings[i]; i++)
        all[3 + i] = settings[i];
    LifeError error;
    LifeSimulation *simulation = life_create(all, NULL, &error);
    assert_non_null(simulation);
    return simulation;
}

static int64_t distance_by_arrays(LifeSimulation *a, LifeSimulation *b)
{
    static uint8_t cells[2][STEERED_ROWS * STEERED_COLUMNS];
    LifeError error;
    assert_true(life_read(a, life_universe(a), cells[0], STEERED_COLUMNS, &error));
    assert_true(life_read(b, life_universe(b), cells[1], STEERED_COLUMNS, &error));
    int64_t count = 0;
    for (int64_t i = 0; i < COUNT(cells[0]); i++)
        count += cells[0][i] != cells[1][i];
    assert_int_equal(life_distance(a, b, &error), count);
    return count;
}

/* A new simulation with those settings, at the other's generation and with its cells. */
static LifeSimulation *rebuilt(LifeSimulation *simulation, const char *const *settings)
{
    static uint8_t cells[STEERED_ROWS * STEERED_COLUMNS];
    LifeSimulation *fresh = steered(settings, "start.density=0");
    LifeError error;
    assert_true(life_read(simulation, life_universe(simulation), cells, STEERED_COLUMNS, &error));
    assert_true(life_advance(fresh, life_generation(simulation), NULL, &error));
    assert_true(life_write(fresh, life_universe(fresh), cells, STEERED_COLUMNS, &error));
    return fresh;
}

#define STAGE(rule, birth_0, birth_6, update, noise, seed)                                    \
    SETTINGS("universe.rule=" rule, "universe.birth_0=" birth_0, "universe.birth_6=" birth_6, \
             "universe.update_probability=" update, "universe.noise=" noise, "start.chance_seed=" seed)

static void a_simulation_and_its_twin_follow_new_settings(void **unused)
{
    (void)unused;
    const char *const *stages[] = {STAGE("B3/S23", "rule", "rule", "0", "0", "1"),
                                   STAGE("B3/S23", "rule", "rule", "0.5", "0", "1"),
                                   STAGE("B3/S23", "rule", "rule", "0.9", "0.01", "2"),
                                   STAGE("B3/S23", "rule", "1", "1", "0", "2"),
                                   STAGE("B3/S23", "rule", "0.5", "1", "0", "3"),
                                   STAGE("B3/S23", "0.1", "0.2", "1", "0", "3"),
                                   STAGE("R2,C0,M1,S6..11,B7..9,NM", "rule", "rule", "1", "0", "3"),
                                   STAGE("345/2/4", "rule", "rule", "1", "0", "3")};
    LifeSimulation *simulation = steered(SETTINGS("start.damage=3,4 20,80"), "start.seed=1"),
                   *twin = steered(SETTINGS("start.flip=3,4 20,80"), "start.seed=1");
    LifeError error;
    for (int64_t i = 0; i < COUNT(stages); i++) {
        LifeSimulation *fresh = rebuilt(simulation, stages[i]),
                       *copy = life_copy_with(simulation, stages[i], NULL, &error);
        assert_int_equal(distance_by_arrays(copy, simulation), 0);
        assert_true(life_set(simulation, stages[i], NULL, &error) && life_set(twin, stages[i], NULL, &error));
        assert_true(life_flip(simulation, i, 7, &error) && life_flip(twin, i, 7, &error) &&
                    life_flip(fresh, i, 7, &error));
        LifeCounts row;
        int64_t damage = -1;
        assert_true(life_advance_with_damage(simulation, 6, &(LifeSeries){&row, 0, 1, 6}, &damage, &error));
        assert_true(life_advance(fresh, 6, NULL, &error) && life_advance(twin, 6, NULL, &error));
        assert_int_equal(distance_by_arrays(simulation, fresh), 0);
        assert_int_equal(distance_by_arrays(simulation, twin), damage);
        assert_true(damage > 0 && distance_by_arrays(copy, simulation) > 0);
        LifeState *state = life_export(simulation, &error);
        LifeSimulation *imported = life_import(state, NULL, NULL, &error);
        assert_int_equal(life_damage(imported, &error), damage);
        life_state_free(state);
        life_destroy(imported);
        life_destroy(copy);
        life_destroy(fresh);
    }
    const char *refused[] = {"universe.rule=B3/S23", "universe.size=37", "start.seed=2", "universe.noise=0.1",
                             "universe.rule=345/2/4:T8,8"};
    for (int64_t i = 0; i < COUNT(refused); i++)
        assert_true(!life_set(twin, SETTINGS(refused[i]), NULL, &error) && error.status == LIFE_BAD_INPUT);
    assert_int_equal(life_damage(twin, &error), -1);
    assert_int_equal(life_damage(simulation, &error), distance_by_arrays(simulation, twin));
    life_destroy(simulation);
    life_destroy(twin);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_sequence_of_calls_follows_the_model),
        cmocka_unit_test(simulations_in_threads_share_nothing),
        cmocka_unit_test(settling_agrees_with_brute_force),
        cmocka_unit_test(a_simulation_and_its_twin_follow_new_settings),
        cmocka_unit_test(an_interrupted_call_leaves_it_whole),
        cmocka_unit_test(a_slow_rule_is_polled_after_a_few_generations),
        cmocka_unit_test(bad_settings_are_refused),
        cmocka_unit_test(bad_calls_are_refused_and_change_nothing),
        cmocka_unit_test(a_glider_flies_over_the_plane),
        cmocka_unit_test(a_corrupt_state_is_not_imported),
        cmocka_unit_test(notes_and_warnings_go_to_the_log),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests_name("api", tests, NULL, NULL);
}
