#include "base/text.h"
#include "inputs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const Settings *from_text(const char *text)
{
    write_input_text("run.ini", text);
    return accepted_settings(ARGUMENTS("run.ini"), NULL);
}

static void layouts_read_the_same(void **state)
{
    (void)state;
    const char *layouts[] = {
        "[universe]\nrows = 7\n[start]\nseed = 9\nflip = 1,2 3,4\n",
        "\xEF\xBB\xBF[universe]\r\nrows = 7\r\n[start]\r\nseed = 9\r\nflip = 1,2 3,4",
        "[universe]\rrows = 7\r[start]\rseed = 9\rflip = 1,2 3,4\r",
        "[ UNIVERSE ]\nRows: 7\n[Start]\nSEED\t=\t'9'\nflip:\"1,2 3,4\"\n",
        "  [universe]\n    rows = 7\n  [start]\n    flip = 1,2 3,4\n    seed = 9\n",
        "#a\n[universe] #b\n;c=1\nrows = 7 # d\n[start] ;e\nseed=\u201C9\u201D ; f\nflip=1,2 3,4\t#g\n",
        "My first run\n\n[universe]\nrows = 7\n[start]\nseed = 9\nflip = 1,2 3,4\n",
        "[start]\nflip =\n  1,2 # one\n\n  # two\n\t3,4\nseed = 9\n[universe]\nrows = 7\n[run]\n",
        "universe.rows = 7\n[start]\nseed = 9\nseed = 9.0\nflip = 1,2 3,4\n[start]\nflip = 3,4 1,2\n",
        "[universe]\nrows\u00A0=\u00A07\n\u00A0\n[start]\nseed = 9\nflip = 1,2 3,4\n",
    };
    for (int i = 0; i < COUNT_OF(layouts); i++) {
        const Settings *settings = from_text(layouts[i]);
        assert_true(settings->universe.rows == 7 && settings->start.seed == 9 &&
                    settings->start.flip_count == 2);
    }
    assert_int_equal(
        from_text("[universe]\nneighbours = [[0,1],\n  [1,0],\n  [2,2]]\n")->universe.neighbours.count, 3);
    assert_string_equal(from_text("[start]\npattern =\n  x = 1, y = 2\n  o$\n  o!\n")->start.pattern,
                        "x = 1, y = 2\no$\no!");
}

static void a_long_line_is_read_whole(void **state)
{
    (void)state;
    Text text = {0};
    text_printf(&text, "#%*s rows = 1\n[universe]\nrows%*s= 30000\n[start]\nflip =", 100000, "", 300, "");
    for (int row = 0; row < 30000; row++)
        text_printf(&text, " %d,7", row);
    const Settings *settings = from_text(text.characters);
    assert_int_equal(settings->start.flip_count, 30000);
    assert_int_equal(settings->start.flips[29999].row, 29999);
    text_discard(&text);
}

static void wrong_files_are_refused(void **state)
{
    (void)state;
    const char *cases[][2] = {{"[univers]\n", "line 1|[univers]|[universe]"},
                              {"[universe]\nrows = 1\n\nrows = 2\n", "line 4|line 2|universe.rows = 2"},
                              {"[universe]\nneighbours = moore\nneighbors = hex\n", "line 3|line 2"},
                              {"[universe]\nrule = Life\nrule = Life:T9\n", "line 3|line 2"},
                              {"[start]\nseed = 0\nseed = random\n", "line 3|line 2"},
                              {"rows = 5\n", "line 1|[universe]"},
                              {"[universe]\nrows 5\n", "line 2|rows 5"},
                              {"[universe] rows = 5\n", "line 1|own"},
                              {"[universe\nrows = 5\n", "line 1"},
                              {"[universe]\nrows = 4\n  096\n", "line 3"},
                              {"[output]\ndirectory = a\n  b\n", "line 3"},
                              {"[output]\ndirectory = \"a\n", "line 2|quote"},
                              {"[universe]\nrows = # none\n", "missing"},
                              {"[universe]\n= 5\n", "line 2"},
                              {"[universe]\nrows ; a = 5\n", "line 2"},
                              {"#N Glider\nx = 3, y = 3\nbo$2bo$3o!\n", "RLE|start.pattern"},
                              {"bo$2bo$3o!\n", "RLE"},
                              {"!Name: Glider\n.O\n..O\nOOO\n", "pattern"},
                              {"[M2] (golly)\n", "macrocell"},
                              {"[[0,1],[1,1]]\n", "pattern"},
                              {"Dear reader\n", "not a config"},
                              {"\x89HDF\r\n\x1a\n", "HDF5|--restart"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        write_input_text("bad.ini", cases[i][0]);
        assert_arguments_refused(ARGUMENTS("bad.ini"), NULL, cases[i][1]);
    }
    write_input("bad.ini", "[run]\n\0\n", 8);
    assert_arguments_refused(ARGUMENTS("bad.ini"), NULL, "bad.ini|binary");
    assert_int_equal(truncate("bad.ini", (16 << 20) + 1), 0);
    assert_arguments_refused(ARGUMENTS("bad.ini"), NULL, "16.0 MiB");
    assert_arguments_refused(ARGUMENTS("."), NULL, "directory");
    assert_arguments_refused(ARGUMENTS("--restart", "."), NULL, "output.directory=.");
    assert_arguments_refused(ARGUMENTS("gone.ini"), NULL, "gone.ini|no such file");
}

static void inputs_are_relative_to_the_config(void **state)
{
    (void)state;
    assert_int_equal(mkdir("sub", 0700), 0);
    write_input_text("sub/a=b.ini",
                     "[start]\npattern = gone.rle\n[run]\nrestart = old.h5\n[output]\ndirectory = out\n");
    const Settings *settings = accepted_settings(ARGUMENTS("sub/a=b.ini"), NULL);
    char here[PATH_MAX];
    assert_non_null(getcwd(here, sizeof here));
    assert_memory_equal(settings->start.pattern, here, strlen(here));
    assert_string_equal(settings->start.pattern + strlen(here), "/sub/gone.rle");
    assert_string_equal(settings->run.restart_file, "sub/old.h5");
    assert_string_equal(settings->output.directory, "out");
    settings =
        accepted_settings(ARGUMENTS("sub/a=b.ini", "start.pattern=./glider", "--restart=new.h5"), NULL);
    assert_string_equal(settings->start.pattern + strlen(here), "/glider");
    assert_string_equal(settings->run.restart_file, "new.h5");
    assert_int_equal(setenv("HOME", "/home/me", 1), 0);
    assert_string_equal(accepted_settings(ARGUMENTS("output.directory=~/out"), NULL)->output.directory,
                        "/home/me/out");
}

static void the_record_holds_any_characters(void **state)
{
    (void)state;
    static const char *const pieces[] = {" ",    "#",      ";",      "\"",     "'",      "\\",   "\n",
                                         "\r",   "\t",     "$",      "\\x41",  "=",      "%s",   "[a]",
                                         "\xE9", "\u00E9", "\u00A0", "\u201C", "\u201D", "\x01", "a"};
    Settings settings = *accepted_settings(ARGUMENTS("--check"), NULL), again;
    Error error;
    for (uint64_t seed = 0, random = 0; seed < 3000; seed++) {
        char *end = settings.output.directory;
        for (uint64_t count = 0; count <= seed % 6; count++)
            end = stpcpy(end, pieces[(random = mix64(random)) % COUNT_OF(pieces)]);
        settings.start.density = (double)(random >> 11) / 0x1p53;
        settings.run.walltime =
            seed % 2 ? (double)(random % 9000000 + 1) : (double)(random % 9000000 + 1) / 1000;
        char *text = settings_text(&settings, &error);
        if (!settings_from_text(&again, text, "used.ini", &error))
            fail_msg("%s", error.message);
        assert_string_equal(again.output.directory, settings.output.directory);
        assert_true(again.start.density == settings.start.density &&
                    again.run.walltime == settings.run.walltime);
        settings_free(&again);
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layouts_read_the_same),
        cmocka_unit_test(a_long_line_is_read_whole),
        cmocka_unit_test(wrong_files_are_refused),
        cmocka_unit_test(inputs_are_relative_to_the_config),
        cmocka_unit_test(the_record_holds_any_characters),
    };
    return cmocka_run_group_tests(tests, enter_input_folder, leave_input_folder);
}
