#include "inputs.h"
#include "model/spelling.h"

#include <stdlib.h>
#include <string.h>

static void defaults(void **state)
{
    (void)state;
    const Settings *settings = accepted_settings(ARGUMENTS("--check"), NULL);
    assert_true(settings->universe.rows == 40 && settings->universe.columns == 80 &&
                settings->universe.neighbours.count == 8);
    assert_true(settings->start.density == 0.5 && settings->start.seed == 1 && !settings->start.pattern);
    assert_true(settings->run.generations == 500 && settings->run.halo_depth == 1 &&
                settings->run.skip_settled);
    assert_true(settings->output.checkpoint_every.seconds == 600 && settings->output.snapshot_every == NEVER);
    assert_true(accepted_settings(ARGUMENTS("start.pattern=glider"), NULL)->start.density == 0);
    assert_true(
        accepted_settings(ARGUMENTS("start.pattern=glider", "start.density=0.5"), NULL)->start.density ==
        0.5);
}

static void options(void **state)
{
    (void)state;
    Error error;
    Request *request = request_read(
        5, (char *[]){"life-mpi", "--check=2^6", "--quiet", "--overwrite", "--restart"}, NULL, &error);
    const Options *options = request_options(request);
    assert_true(options->check && options->check_ranks == 64 && options->quiet && options->overwrite &&
                !options->help);
    assert_int_equal(request_preview(request)->run.restart, RESTART_LATEST);
    request_free(request);
    request = request_read(3, (char *[]){"life-mpi", "gone.ini", "--help"}, NULL, &error);
    assert_true(request_options(request)->help);
    request_free(request);

    write_input_text("run.generations=3", "[run]\ngenerations = 4\n");
    assert_int_equal(accepted_settings(ARGUMENTS("run.generations=3"), NULL)->run.generations, 4);
    assert_arguments_refused((const char *const[]){NULL}, NULL, "config file|--help");
    assert_arguments_refused(ARGUMENTS("--overwite"), NULL, "--overwrite");
    assert_arguments_refused(ARGUMENTS("--rows=5"), NULL, "universe.rows=");
    assert_arguments_refused(ARGUMENTS("--check=0"), NULL, "--check=0");
    assert_arguments_refused(ARGUMENTS("universe.rows", "=", "5"), NULL, "no spaces");
    assert_arguments_refused(ARGUMENTS("a.ini", "b.ini"), NULL, "a.ini|b.ini");
    assert_arguments_refused(ARGUMENTS("--restart", "a.h5", "b.ini"), NULL, "a.h5|b.ini");
    assert_arguments_refused(ARGUMENTS("universe.rows=1", "universe.rows=2"), NULL, "earlier");
}

static Settings stored(const char *text)
{
    Settings settings;
    Error error;
    if (!settings_from_text(&settings, text, "state", &error))
        fail_msg("%s", error.message);
    return settings;
}

static void precedence_over_a_checkpoint(void **state)
{
    (void)state;
    Settings checkpoint = stored(
        "[universe]\nrows=900\nrule=B2/S34H\n[start]\nseed=77\npattern=/gone.rle\ndensity=0.25\nflip=800,1\n"
        "[run]\ngenerations=10\nhalo_depth=4\nwalltime=1h\ngrid=2x2\nkernel=neon\n[output]\ndirectory="
        "old\nmap_every=5\n");
    const Inheritance inherited = {.checkpoint = &checkpoint, .pattern = &(PatternInfo){.rule = "WireWorld"}};
    write_input_text("job.ini",
                     "[run]\ngenerations=20\nhalo_depth=8\n[start]\nseed=random\npattern=moved.rle\n");
    const Settings *settings =
        accepted_settings(ARGUMENTS("run.generations=30", "job.ini", "--restart"), &inherited);
    assert_null(settings_first_difference(settings, &checkpoint));
    assert_true(settings->start.seed == 77 && settings->start.density == 0.25 &&
                settings->universe.neighbours.count == 6);
    assert_true(settings->run.generations == 30 && settings->run.halo_depth == 8 &&
                settings->output.map_every == 5);
    assert_true(settings->run.walltime == NEVER && settings->run.grid_rows == AUTOMATIC);
    assert_string_equal(settings->run.kernel, "auto");
    assert_string_equal(settings->output.directory, "output");
    Error error;
    char *text = settings_text(settings, &error);
    assert_non_null(strstr(text, "\nrestart = no\n"));
    free(text);

    const char *contradictions[][2] = {{"universe.rows=901", "universe.rows = 901|900"},
                                       {"start.seed=78", "start.seed|77"},
                                       {"universe.rule=Life", "B2/S34"},
                                       {"universe.rule=B2/S34H:T80,901", "T80,901|universe.rows = 900"},
                                       {"start.pattern=none", "/gone.rle"},
                                       {"start.pattern=glider", "/gone.rle"},
                                       {"start.flip=none", "800,1"},
                                       {"output.map_size=32", "output.map_size|64"}};
    for (int i = 0; i < COUNT_OF(contradictions); i++)
        assert_arguments_refused(ARGUMENTS(contradictions[i][0]), &inherited, contradictions[i][1]);
    settings_free(&checkpoint);
}

static void inline_patterns_are_compared_by_their_cells(void **state)
{
    (void)state;
    Settings checkpoint = stored("[start]\npattern=glider\n");
    assert_null(settings_first_difference(
        accepted_settings(ARGUMENTS("start.pattern=[[0,0,1],[1,0,1],[0,1,1]]"), NULL), &checkpoint));
    assert_string_equal(settings_first_difference(
                            accepted_settings(ARGUMENTS("start.pattern=bo$2bo$3o!"), NULL), &checkpoint),
                        "start.pattern");
    settings_free(&checkpoint);
}

static void a_pattern_fills_in_what_is_not_given(void **state)
{
    (void)state;
    Inheritance inherited = {.pattern = &(PatternInfo){.rule = "B2/S34H:P300,200"}};
    const Universe *universe = &accepted_settings(ARGUMENTS("start.flip=199,299"), &inherited)->universe;
    assert_true(universe->rows == 200 && universe->columns == 300 && universe->boundary == BOUNDARY_DEAD &&
                universe->neighbours.kind == NEIGHBOURS_HEXAGONAL);
    assert_string_equal(rule_spelling(&universe->rule).text, "B2/S34");
    Universe saved = *universe;

    universe = &accepted_settings(ARGUMENTS("universe.rows=40", "universe.rule=Life"), &inherited)->universe;
    assert_true(universe->rows == 40 && universe->columns == 300 &&
                universe->neighbours.kind == NEIGHBOURS_MOORE && universe->rule.birth[3]);
    universe =
        &accepted_settings(ARGUMENTS("universe.boundary=torus"), &(Inheritance){.pattern_state = &saved})
             ->universe;
    assert_true(universe->rows == 200 && universe->boundary == BOUNDARY_TORUS &&
                universe->neighbours.count == 6 && universe->rule.birth[2]);

    inherited.pattern = &(PatternInfo){.rule = "WireWorld"};
    assert_arguments_refused(ARGUMENTS("start.pattern=a.rle"), &inherited,
                             "a.rle|WireWorld|rule table|universe.rule");
    assert_true(accepted_settings(ARGUMENTS("universe.rule=B1/S"), &inherited)->universe.rule.birth[1]);
    inherited.pattern = &(PatternInfo){.rule = "B5/S2V"};
    assert_arguments_refused(ARGUMENTS("start.pattern=a.rle"), &inherited, "a.rle|count 5");
}

static void suffixes_have_the_precedence_of_their_rule(void **state)
{
    (void)state;
    write_input_text("suffix.ini", "[universe]\nrule = B3/S23:P30,20\n");
    const Universe *universe = &accepted_settings(ARGUMENTS("suffix.ini", "universe.rows=9"), NULL)->universe;
    assert_true(universe->rows == 9 && universe->columns == 30 && universe->boundary == BOUNDARY_DEAD);
    write_input_text("rows.ini", "[universe]\nrows = 9\n");
    assert_int_equal(
        accepted_settings(ARGUMENTS("rows.ini", "universe.rule=Life:T30,20"), NULL)->universe.rows, 20);
    write_input_text("both.ini", "[universe]\nrows = 9\nrule = Life:T30,20\n");
    assert_int_equal(accepted_settings(ARGUMENTS("both.ini", "universe.rows=7"), NULL)->universe.rows, 7);
    assert_arguments_refused(ARGUMENTS("universe.rule=Life:T30,20", "universe.rows=9"), NULL,
                             "suffix|universe.rows = 9");
    assert_arguments_refused(ARGUMENTS("universe.rule=B2/S3V", "universe.neighbours=moore"), NULL,
                             "suffix|moore");
}

static void assert_sides(const Settings *settings, int64_t rows, int64_t columns)
{
    assert_int_equal(settings->universe.rows, rows);
    assert_int_equal(settings->universe.columns, columns);
}

static void size_stands_for_rows_and_columns(void **state)
{
    (void)state;
    write_input_text("size.ini", "[universe]\nsize = 2^6\n");
    write_input_text("rows.ini", "[universe]\nrows = 9\nrule = Life:T30,9\n");
    assert_sides(accepted_settings(ARGUMENTS("size.ini", "universe.rows=9"), NULL), 9, 64);
    assert_sides(accepted_settings(ARGUMENTS("rows.ini", "universe.size=64"), NULL), 64, 64);
    assert_sides(accepted_settings(ARGUMENTS("size.ini", "universe.rule=Life:T30,20"), NULL), 20, 30);
    assert_sides(accepted_settings(ARGUMENTS("universe.size=64", "universe.rows=0x40"), NULL), 64, 64);
    assert_sides(accepted_settings(ARGUMENTS("size.ini"),
                                   &(Inheritance){.pattern = &(PatternInfo){.rule = "Life:T9"}}),
                 64, 64);
    assert_arguments_refused(ARGUMENTS("universe.size=64", "universe.rows=9"), NULL, "rows = 9|size to 64");
    assert_arguments_refused(ARGUMENTS("universe.columns=9", "universe.size=64"), NULL,
                             "size = 64|columns to 9");
    assert_arguments_refused(ARGUMENTS("universe.size=64", "universe.rule=Life:T64,9"), NULL,
                             "suffix|size = 64");
    assert_arguments_refused(ARGUMENTS("universe.size=0"), NULL, "universe.size = 0|range");

    Error error;
    char *text = settings_text(accepted_settings(ARGUMENTS("size.ini"), NULL), &error);
    assert_non_null(strstr(text, "[universe]\nrows = 64\ncolumns = 64\nboundary"));
    Settings checkpoint = stored(text);
    const Inheritance restart = {.checkpoint = &checkpoint};
    assert_sides(accepted_settings(ARGUMENTS("size.ini"), &restart), 64, 64);
    assert_arguments_refused(ARGUMENTS("universe.size=65"), &restart, "universe.size = 65|rows = 64");
    settings_free(&checkpoint);
    free(text);
}

static void a_program_may_replace_defaults(void **state)
{
    (void)state;
    Error error;
    Request *request = request_read(2, (char *[]){"life-mpi", "--benchmark"}, NULL, &error);
    assert_true(request_options(request)->benchmark);
    request_free(request);
    request = request_from_settings(ARGUMENTS("universe.rows=9"), NULL, &error);
    assert_true(request_set_default(request, "universe.size=64", &error) &&
                request_set_default(request, "universe.size=128", &error));
    assert_false(request_set_default(request, "universe.size=0", &error));
    assert_true(request_gives(request, "universe", "rows") && !request_gives(request, "universe", "columns"));
    assert_sides(request_preview(request), 9, 128);
    request_free(request);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults),
        cmocka_unit_test(options),
        cmocka_unit_test(precedence_over_a_checkpoint),
        cmocka_unit_test(inline_patterns_are_compared_by_their_cells),
        cmocka_unit_test(a_pattern_fills_in_what_is_not_given),
        cmocka_unit_test(suffixes_have_the_precedence_of_their_rule),
        cmocka_unit_test(size_stands_for_rows_and_columns),
        cmocka_unit_test(a_program_may_replace_defaults),
    };
    return cmocka_run_group_tests(tests, enter_input_folder, leave_input_folder);
}
