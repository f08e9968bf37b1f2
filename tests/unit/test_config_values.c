/* Every value is tried on the command line and in a file. */
#include "inputs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *in_file(const char *argument)
{
    char text[400];
    int dot = (int)strcspn(argument, ".");
    (void)snprintf(text, sizeof text, "[%.*s]\n%s\n", dot, argument, argument + dot + 1);
    write_input_text("value.ini", text);
    return "value.ini";
}

static const Settings *given(const char *name, const char *value)
{
    char argument[300];
    Error error;
    (void)snprintf(argument, sizeof argument, "%s=%s", name, value);
    char *from_file = settings_text(accepted_settings(ARGUMENTS(in_file(argument)), NULL), &error);
    const Settings *settings = accepted_settings(ARGUMENTS(argument), NULL);
    char *from_argument = settings_text(settings, &error);
    assert_string_equal(from_file, from_argument);
    free(from_file);
    free(from_argument);
    return settings;
}

static void whole_numbers(void **state)
{
    (void)state;
    const char *forms[] = {"4096",    "4,096",    "4_096",     "4 096",    "4\u00A0096", "4\u202F096",
                           "4'096",   "4096.0",   "4096,0",    "4,096.00", "4096.000",   "2^12",
                           "2 ** 12", "4.096e3",  "4,096E+03", "40960e-1", "+4096",      "004096",
                           "0x1000",  "\"4096\"", " 4096 "};
    for (int i = 0; i < COUNT_OF(forms); i++)
        assert_int_equal(given("universe.rows", forms[i])->universe.rows, 4096);
    assert_int_equal(given("run.generations", "1e6")->run.generations, 1000000);
    assert_int_equal(given("run.generations", "1.000.000")->run.generations, 1000000);
    assert_int_equal(given("run.generations", "1,000,000e3")->run.generations, 1000000000);
    assert_int_equal(given("start.seed", "1.8446744073709551615e19")->start.seed, UINT64_MAX);
    assert_int_equal(given("run.generations", "Forever")->run.generations, FOREVER);
    assert_int_equal(given("universe.columns", "2^31-1")->universe.columns, INT32_MAX);
    assert_int_equal(given("start.seed", "2^64-1")->start.seed, UINT64_MAX);
    assert_int_equal(given("start.seed", "18446744073709551615")->start.seed, UINT64_MAX);
    assert_int_equal(given("start.row", "-3")->start.row, -3);
    assert_int_equal(given("start.row", "centered")->start.row, CENTRED);
}

static void fractions(void **state)
{
    (void)state;
    const char *forms[][7] = {{"0.375", ".375", "0,375", "37.5%", "37,5 %", "3.75e-1", "3/8"},
                              {"0.007", ".0070", "0,007", "0.7%", ",7%", "7E-3", "7 / 1000"}};
    for (int i = 0; i < COUNT_OF(forms[0]); i++) {
        assert_true(given("start.density", forms[0][i])->start.density == 0.375);
        assert_true(given("start.density", forms[1][i])->start.density == 0.007);
    }
    assert_true(given("start.density", "100%")->start.density == 1);
    assert_true(given("start.density", "1/3")->start.density == 1.0 / 3);
}

static void durations(void **state)
{
    (void)state;
    const struct {
        const char *text;
        double seconds;
    } cases[] = {{"90s", 90},         {"10m", 600},           {"10M", 600},     {"23h30m", 84600},
                 {"1H 30 min", 5400}, {"1.5h", 5400},         {"0,5s", 0.5},    {"250ms", 0.25},
                 {"1:30:00", 5400},   {"2-12:00:00", 216000}, {"2-12", 216000}, {"1-0:30", 88200},
                 {"2 days", 172800},  {"none", NEVER}};
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_true(given("run.walltime", cases[i].text)->run.walltime == cases[i].seconds);
    Interval every = given("output.checkpoint_every", "1e3")->output.checkpoint_every;
    assert_true(every.generations == 1000 && every.seconds == NEVER);
    every = given("output.checkpoint_every", "0:10:00")->output.checkpoint_every;
    assert_true(every.generations == NEVER && every.seconds == 600);
    every = given("output.checkpoint_every", "NEVER")->output.checkpoint_every;
    assert_true(every.generations == NEVER && every.seconds == NEVER);
}

static void schedules(void **state)
{
    (void)state;
    const char *forms[] = {"10 per decade", "10/decade",   "10 / Decade", "10-per-decade",
                           "10_PER_DECADE", "10 a decade", "10perdecade", "1e1\u00A0per\u00A0decade"};
    for (int i = 0; i < COUNT_OF(forms); i++)
        assert_true(given("output.statistics_every", forms[i])->output.statistics_every == -10);
    assert_true(given("output.map_every", "1,000 per decade")->output.map_every == -1000);
    assert_true(given("output.snapshot_every", "1/decade")->output.snapshot_every == -1);
    assert_true(given("output.map_every", "off")->output.map_every == NEVER);
}

static void slurms_words_lift_any_limit(void **state)
{
    (void)state;
    const char *words[] = {"UNLIMITED", "infinite", "Infinity", "inf", "forever"};
    for (int i = 0; i < COUNT_OF(words); i++) {
        assert_true(given("run.walltime", words[i])->run.walltime == NEVER);
        assert_true(given("run.stall_limit", words[i])->run.stall_limit == NEVER);
        assert_int_equal(given("run.generations", words[i])->run.generations, FOREVER);
        assert_int_equal(given("output.checkpoint_keep", words[i])->output.checkpoint_keep, FOREVER);
    }
}

static void words_and_lists(void **state)
{
    (void)state;
    const char *switches[] = {"no", "yes", "False", "TRUE", "off", "on", "0", "1"};
    for (int i = 0; i < COUNT_OF(switches); i++)
        assert_int_equal(given("run.Skip-Settled", switches[i])->run.skip_settled, i % 2);
    const char *grids[] = {"2x8", "2 X 8", "2\u00D78", "2*8"};
    for (int i = 0; i < COUNT_OF(grids); i++) {
        const RunSettings *run = &given("run.grid", grids[i])->run;
        assert_true(run->grid_rows == 2 && run->grid_columns == 8);
    }
    const char *flips[] = {"1,2 30,4", "30,4  1,2", "1, 2; 30, 4", "(1,2), (30,4)", "[[1,2],[30,4]]"};
    for (int i = 0; i < COUNT_OF(flips); i++) {
        const StartSettings *start = &given("start.flip", flips[i])->start;
        const Cell expected[] = {{1, 2}, {30, 4}};
        assert_int_equal(start->flip_count, 2);
        assert_memory_equal(start->flips, expected, sizeof expected);
    }
    assert_string_equal(given("RUN.Kernel", "AVX2")->run.kernel, "avx2");
    assert_string_equal(given("output.directory", "None")->output.directory, "");
    assert_string_equal(given("output.directory", "caf\u00E9 %s#1;\\n")->output.directory,
                        "caf\u00E9 %s#1;\\n");
    assert_int_equal(given("universe.neighbors", "hexagonal")->universe.neighbours.count, 6);
}

static void wrong_values_are_refused(void **state)
{
    (void)state;
    const char *cases[][2] = {{"universe.rows=1.024", "universe.rows = 1.024|ambiguous|1024"},
                              {"universe.rows=10.000", "ambiguous|10000| 10 "},
                              {"universe.rows=1,000e3", "ambiguous|1000e3|1.000e3"},
                              {"start.row=-12,500E+03", "ambiguous|-12500E+03"},
                              {"universe.rows=1,000,00", "not a whole"},
                              {"universe.rows=unlimited", "not a whole"},
                              {"start.density=1,000/4000", "ambiguous|1000/4000"},
                              {"start.density=1,000e-3", "ambiguous"},
                              {"display.fps=1,000", "ambiguous|1000|1.000"},
                              {"universe.rows=-5", "-5|from 1 to 2147483647"},
                              {"universe.rows=12abc", "12abc|not a whole"},
                              {"universe.rows=", "missing"},
                              {"universe.rows=0", "range"},
                              {"universe.rows=2^31", "range"},
                              {"universe.rows=1e999999999999999999999", "range"},
                              {"universe.rows=1,5", "not a whole"},
                              {"universe.rows=40 80", "not a whole"},
                              {"universe.rows=0,375", "not a whole"},
                              {"universe.rows=1,000 000", "not a whole"},
                              {"universe.rows=15e-1", "not a whole"},
                              {"universe.rows=4k", "not a whole"},
                              {"start.seed=2^64", "range|random"},
                              {"start.seed=-1", "range"},
                              {"start.seed=340282366920938463463374607431768211457", "range"},
                              {"start.density=37.5", "37.5%"},
                              {"start.density=101%", "0 to 1"},
                              {"start.density=nan", "0 to 1"},
                              {"start.density=1/0", "0 to 1"},
                              {"start.density=-0.1", "0 to 1"},
                              {"start.density=1/1,000", "ambiguous"},
                              {"run.walltime=90", "ambiguous|90s|90m"},
                              {"run.walltime=1:30", "ambiguous|1h30m|1m30s"},
                              {"run.walltime=1h30", "23h30m"},
                              {"run.walltime=0s", "above 0"},
                              {"run.walltime=1,000s", "ambiguous|1000s"},
                              {"run.walltime=1m1,000s", "ambiguous|1000s"},
                              {"output.checkpoint_every=10M", "ambiguous|10m|10e6"},
                              {"output.map_every=0", "never"},
                              {"output.map_every=-10", "range|N per decade"},
                              {"output.map_every=0 per decade", "1 to 1000"},
                              {"output.map_every=1001/decade", "1 to 1000"},
                              {"output.map_every=2.5/decade", "whole"},
                              {"output.map_every=10 decade", "N per decade"},
                              {"output.map_every=decade", "N per decade"},
                              {"output.snapshot_every=10 per octave", "N per decade"},
                              {"output.statistics_every=never", "N per decade"},
                              {"run.halo_depth=65", "1 to 64|auto"},
                              {"run.kernel=sse", "avx512|portable"},
                              {"run.grid=8", "8x8"},
                              {"run.grid=0x4", "8x8"},
                              {"run.grid=2x2x2", "8x8"},
                              {"run.grid=2x0x2", "8x8"},
                              {"run.skip_settled=maybe", "yes or no"},
                              {"start.flip=1,2 3", "'3'"},
                              {"start.flip=1,002,3,004", "row,column"},
                              {"start.flip=1,2 1,2", "twice"},
                              {"start.flip=40,0", "40,0|outside|39"},
                              {"universe.rule=B9/S", "count 9|8"},
                              {"universe.rule=B3/S23,4", "count 23"},
                              {"universe.neighbours=[[0,1]]", "B3/S23|count 3"},
                              {"universe.boundary=klein", "torus or dead"},
                              {"universe.colums=80", "universe.columns"},
                              {"run.seed=1", "start.seed"},
                              {"univers.rows=1", "universe"},
                              {"run.zzz=1", "unknown|--help"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        assert_arguments_refused(ARGUMENTS(cases[i][0]), NULL, cases[i][1]);
        assert_arguments_refused(ARGUMENTS(cases[i][0]), NULL, "command line");
        assert_arguments_refused(ARGUMENTS(in_file(cases[i][0])), NULL, cases[i][1]);
        assert_arguments_refused(ARGUMENTS("value.ini"), NULL, "value.ini, line ");
    }
    assert_arguments_refused(ARGUMENTS("start.seed=1..100"), NULL, "study.start.seed=LIST");
    assert_arguments_refused(ARGUMENTS(in_file("start.seed=1|2")), NULL, "start.seed = LIST in [study]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_numbers),   cmocka_unit_test(fractions),
        cmocka_unit_test(durations),       cmocka_unit_test(slurms_words_lift_any_limit),
        cmocka_unit_test(words_and_lists), cmocka_unit_test(wrong_values_are_refused),
        cmocka_unit_test(schedules),
    };
    return cmocka_run_group_tests(tests, enter_input_folder, leave_input_folder);
}
