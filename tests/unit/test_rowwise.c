/* The work and the memory of the rowwise layout. test_families.c checks its cells. */
#include "backend/cpu/rowwise/rowwise.h"
#include "backend/neighbours.h"
#include "rule/rule_parse.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static const Backend *backend;

/* The first block of a universe, which gets its own edges as ghosts. */
typedef struct {
    Stencil stencil;
    BlockPlan plan;
    Edges edges;
    Rowwise *rowwise;
    int64_t generation;
} Sample;

typedef struct {
    const char *rule;
    double update_probability;
} Model;

static void sample_create(Sample *sample, Model model, Extent size, Extent grid)
{
    Error error;
    ParsedRule parsed;
    assert_true(rule_parse(model.rule, &parsed, &error));
    Universe universe = {.rows = size.rows,
                         .columns = size.columns,
                         .boundary = BOUNDARY_TORUS,
                         .rule = parsed.rule,
                         .neighbours = parsed.neighbours};
    chance_set_update_probability(&universe.chance, model.update_probability);
    *sample =
        (Sample){.plan = {.depth = 1, .may_skip = true, .stencil = &sample->stencil, .backend = backend}};
    stencil_compile(&sample->stencil, &universe);
    block_plan_place(&sample->plan, &(Decomposition){.universe = size, .grid = grid}, BOUNDARY_TORUS, 0);
    assert_true(edges_create(&sample->edges, &sample->plan, &error));
    assert_non_null(sample->rowwise = rowwise_layout.create(&sample->plan, &sample->edges, &error));
}

static void sample_free(Sample *sample)
{
    rowwise_layout.free(sample->rowwise);
    edges_free(&sample->edges);
}

/* A block of 2 x 2 cells, which may lie across the ends of the torus. */
static void add_block(Sample *sample, int64_t row, int64_t column)
{
    for (int i = 0; i < 4; i++)
        rowwise_layout.edit(sample->rowwise,
                            (CellWord){(row + i / 2) % sample->plan.size.rows,
                                       (column + i % 2) % sample->plan.size.columns, 1},
                            CELLS_ADD);
}

/* Returns the words that were stepped. */
static int64_t step(Sample *sample, int generations, int64_t population)
{
    int64_t before = sample->rowwise->stepped_words;
    for (int i = 0; i < generations; i++) {
        Pass pass = {.generation = sample->generation++, .generations = 1};
        for (Piece piece = 0; piece < PIECE_COUNT; piece++) {
            Span edge = frame_piece(&sample->edges.shape, &sample->edges.own, piece_opposite(piece));
            Span ghost = frame_piece(&sample->edges.shape, &sample->edges.ghost, piece);
            for (int64_t word = 0; word < edge.count; word++)
                ghost.words[word] = edge.words[word];
        }
        rowwise_pass(sample->rowwise, &pass);
        assert_true(population < 0 || pass.counts[0].population == population);
    }
    return sample->rowwise->stepped_words - before;
}

static void start(Sample *sample)
{
    layout_start(&rowwise_layout, sample->rowwise, &sample->plan);
}

static void a_narrow_block_costs_about_what_its_transpose_does(void **unused)
{
    (void)unused;
    static const struct {
        const char *rule;
        int64_t width;
    } cases[] = {{"345/2/4", 1}, {"345/2/4", 7}, {"345/2/4", 100}, {"R5,C0,M1,S34..58,B34..45,NM", 5}};
    for (int i = 0; i < 2 * COUNT_OF(cases); i++) {
        int64_t width = cases[i / 2].width, length = 400000 / width, bytes[2], work[2];
        for (int is_tall = 0; is_tall < 2; is_tall++) {
            Sample sample;
            sample_create(&sample, (Model){cases[i / 2].rule, 1},
                          is_tall ? (Extent){length, width} : (Extent){width, length},
                          is_tall ? (Extent){1 + i % 2, 1} : (Extent){1, 1 + i % 2});
            sample.plan.may_skip = false;
            start(&sample);
            bytes[is_tall] = rowwise_layout.bytes(&sample.plan);
            work[is_tall] = step(&sample, 1, 0);
            sample_free(&sample);
        }
        assert_in_range(bytes[1], 1, 3 * bytes[0]);
        /* The ghost columns are stepped along with a tall block's rows; a flat one only copies its ghost
         * rows. */
        assert_in_range(work[1], 1, 13 * work[0] / 4);
    }
}

/* A block of 2 x 2 cells is a still life under each of these. */
static const Model STILL_MODELS[] = {{"R100,C0,M1,S4..5,B10000..15000,NC", 1},
                                     {"R7,C200,M1,S4..5,B30..40,NN", 1},
                                     {"23/3/256", 1},
                                     {"Life", 0.9}};

static void an_empty_or_still_universe_costs_nothing(void **unused)
{
    (void)unused;
    for (int i = 0; i < 2 * COUNT_OF(STILL_MODELS); i++) {
        Sample sample;
        sample_create(&sample, STILL_MODELS[i / 2], (Extent){600, 1000}, (Extent){1 + i % 2, 1});
        start(&sample);
        assert_int_equal(step(&sample, 2, 0), 0);
        add_block(&sample, sample.plan.size.rows - 1, sample.plan.size.columns - 1);
        add_block(&sample, 150, 1);
        start(&sample);
        assert_true(step(&sample, 1, 8) > 0);
        assert_int_equal(step(&sample, 5, 8), 0);
        sample_free(&sample);
    }
}

static void a_change_wakes_only_what_is_near_it(void **unused)
{
    (void)unused;
    for (int i = 0; i < COUNT_OF(STILL_MODELS); i++) {
        Sample sample;
        sample_create(&sample, STILL_MODELS[i], (Extent){900, 8000}, (Extent){1, 1});
        rowwise_layout.edit(sample.rowwise, (CellWord){450, 4000, 1}, CELLS_ADD);
        start(&sample);
        assert_in_range(step(&sample, 2, -1), 1, words_for(8000) * 900 * 2 / 12);
        sample_free(&sample);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_narrow_block_costs_about_what_its_transpose_does),
        cmocka_unit_test(an_empty_or_still_universe_costs_nothing),
        cmocka_unit_test(a_change_wakes_only_what_is_near_it),
    };
    backend = &cpu_backends[0];
    while (!backend->runs_here(backend))
        backend++;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
