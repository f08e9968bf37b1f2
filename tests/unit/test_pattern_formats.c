#include "inputs.h"
#include "pattern/pattern.h"

#include <stdio.h>
#include <string.h>

/* Rows of '.' and 'O', each followed by '/'. */
typedef struct {
    PatternInfo info;
    char rule[64];
    char cells[2048];
} Picture;

static bool draw(void *context, const CellWord *words, int64_t count, int state, Error *error)
{
    (void)state;
    (void)error;
    Picture *picture = context;
    for (const CellWord *word = words; word < words + count; word++)
        for (int bit = 0; bit < 64; bit++)
            if (word->bits >> bit & 1) {
                assert_in_range(word->row, 0, picture->info.rows - 1);
                assert_in_range(word->column + bit, 0, picture->info.columns - 1);
                picture->cells[word->row * (picture->info.columns + 1) + word->column + bit] = 'O';
            }
    return true;
}

static Picture picture_of_value(const char *value, const char *shown)
{
    Error error;
    Pattern *pattern = pattern_open(value, NULL, &error);
    if (!pattern)
        fail_msg("%s: %s", shown, error.message);
    Picture picture = {.info = *pattern_info(pattern)};
    (void)snprintf(picture.rule, sizeof picture.rule, "%s", picture.info.rule ? picture.info.rule : "");
    int64_t stride = picture.info.columns + 1;
    assert_in_range(picture.info.rows * stride, 0, sizeof picture.cells - 1);
    for (int64_t i = 0; i < picture.info.rows * stride; i++)
        picture.cells[i] = (i + 1) % stride ? '.' : '/';
    assert_true(pattern_stream(pattern, draw, &picture, &error));
    pattern_close(pattern);
    return picture;
}

static Picture picture_of(const char *text)
{
    write_input_text("pattern", text);
    return picture_of_value("pattern", text);
}

static void every_format_gives_the_glider(void **state)
{
    (void)state;
    const char *texts[] = {
        "#N Glider\n#C caf\xE9\nx = 3, y = 3, rule = B3/S23\n2bo$obo$b2o!\n",
        "x=3,y=3,rule=b3/s23\r\n2bo$obo$\r\nb2o!Found in 1969: 3o$",
        "\xEF\xBB\xBF X = 3, Y = 3\r2 b o $ o\rb o $ b 2\ro",
        "2bo$obo$b2o$!",
        "2\nbo$o\n#C half\nbo$b2o\n!",
        "x = 1, y = 1\n2bo$obo$b2o!",
        "x = 0, y = 0\n2.A$x.y$.2A9b!",
        "#P 4 5\n#R -1 -1\nx = 3, y = 3\n2bo$obo$b2o!",
        "!Name: Glider\n!\n..O\nO.O\n.OO\n",
        "\n..*\r\n*.* \r\n.**\r\n\r\n",
        "  ..X\n  x.o\n! note\n  .XX",
        "..O\r\r\nO.O\r\r\n.OO\r\r\n",
        "#Life 1.05\n#D a\n#N\n#P -1 -1\n..*\n*.*\n#P 0 1\n**\n",
        "#life 1.05\n#P\n.....\n...*\n.*.*\n..**\n",
        "#P 7 7\n..*\n#P 7 8\n*.*\n.**\n",
        "#Life 1.06\n1 -1\n0 1\n-1 0\n+1\t0\n\n 1, 1\n",
        "[M2] (golly 4)\n#R B3/S23\n$...*$.*.*$..**$\n",
        "[M2]\n$$$$$$$*$\n$$$$$$$$\n......*$.......*$\n*$*$\n4 2 1 3 4\n5 0 0 0 5\n",
        "[M2]\n1 0 0 1 0\n1 1 0 1 0\n1 0 1 0 0\n1 1 0 0 0\n2 1 2 3 4\n",
        "! a glider\n1k1h@!\n2.O\nO.O\n.2O\n",
        "! no command\r\n2.O\r\n! note\r\nO.O\r\n.2O\r\n",
        "12j@\n..O\nO.O\n.OO\n",
        "#Life 1.05\r\n#P -1 -1\r\n..*\r\n*.*\r\n.**\r\n\x1A",
        "#Life 1.06\n2 0\n0 1\n2 1\n1 2\n2 2\x1A\x1A",
        "..O\r\nO.O\r\n.OO\r\n\x1A",
        "0,0,1\r\n1,0,1\r\n0,1,1\r\x1A",
        "#MCell 4.20\n#GAME Life\n#RULE 23/3\n#L ..A$C.B$.aBA\n",
        "#MCell 4.20\n#GAME Life\n#L ..A$C.B$.2X\n\x1A",
        "#MCell 4.20\n#GAME Larger than Life\n#RULE R2,C0,M1,S2..3,B3..3,NM\n#L ..A$C.B$.2D\n",
        "[[0,0,1],[1,0,1],[0,1,1]]",
        "[\n [0, 0,\n 1],\n [1, 0, 1],\n [0, 1, 1],\n]\n",
        "[[0. 0. 1.]\n [1. 0. 1.]\n [0. 1. 1.]]",
        "[0 0 1; 1 0 1; 0 1 1]",
        "0,0,1\n1,0,1\n0,1,1\n,,\n",
        "0;0;1;\n1;0;1;\n0;1;1;",
        "# a\n0 0 1\n1\t0\t1\n\n0  1  1\n",
        "001\n101\n011\n",
        "sep=;\n0;0;1 # top\n1;0;1\n0;1;1\n",
        "\"0\",\"0\",\"1\"\n1,0,1\n0,1,1",
        "0,0;0,0;1,0\n1,0;0,0;1,0\n0,0;1,0;1,0\n",
        "0.000e+00 0.0 1.000e+00\n1 0 1\n0 1 1\n"};
    Picture builtin = picture_of_value("Glider", "built-in");
    assert_string_equal(builtin.cells, "..O/O.O/.OO/");
    for (int i = 0; i < COUNT_OF(texts); i++) {
        Picture picture = picture_of(texts[i]);
        if (strcmp(picture.cells, builtin.cells) != 0 || picture.info.digest != builtin.info.digest)
            fail_msg("%s gives %s", texts[i], picture.cells);
    }
}

static void boxes(void **state)
{
    (void)state;
    const char *cases[][2] = {{"o3$o!", "O/././O/"},
                              {"bob$bob$bob!", ".O./.O./.O./"},
                              {"x = 3, y = 2\no!", "O../.../"},
                              {"$o$2b!", "../O./../"},
                              {"1\n2o!", "OOOOOOOOOOOO/"},
                              {"O\n\n.O\n...\n", "O../.../.O./.../"},
                              {"!\n@!\n12O\n.\n10.O\n", "OOOOOOOOOOOO/............/..........O./"},
                              {"oo\noo\n", "OO/OO/"},
                              {"oo\noo\n!", "OOOO/"},
                              {"0 0\n0 1\n", "../.O/"},
                              {"x = 0, y = 0\n!", ""},
                              {"#Life 1.06\n", ""},
                              {"#Life 1.06\n5 5\n5 5\n", "O/"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(picture_of(cases[i][0]).cells, cases[i][1]);
        for (int other = 0; other < i && *cases[i][1]; other++)
            assert_int_not_equal(picture_of(cases[i][0]).info.digest,
                                 picture_of(cases[other][0]).info.digest);
    }
}

static void rules_and_positions(void **state)
{
    (void)state;
    const char *cases[][2] = {{"#r 23/36\nx=1,y=1\no!", "23/36"},
                              {"#r 23/36\nx=1,y=1, Rule = B3/S23:T9,8 \no!", "B3/S23:T9,8"},
                              {"#R 1 2\no!", ""},
                              {"#Rabbits\no!", ""},
                              {"#Life 1.05\n#R 125/36\n*\n", "125/36"},
                              {"#Life 1.05\n#N\n*\n", "B3/S23"},
                              {"[M2]\n#R WireWorld\n*$\n", "WireWorld"},
                              {"!a\nO\n", ""}};
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(picture_of(cases[i][0]).rule, cases[i][1]);
    PatternInfo info = picture_of("#CXRLE Pos=-5,7 Gen=40\nx=1,y=1\no!").info;
    assert_true(info.has_position && info.position.column == -5 && info.position.row == 7);
    assert_int_not_equal(info.digest, picture_of("#CXRLE Pos=-5,8\nx=1,y=1\no!").info.digest);
    assert_false(picture_of("#CXRLE Gen=40\no!").info.has_position);
}

static void faults_are_refused_with_their_line(void **state)
{
    (void)state;
    const char *cases[][2] = {{"99999999999999999999o!", "line 1|too large"},
                              {"#C\n2147483647$\no!", "line 3|too large"},
                              {"x = 99999999999999999999, y = 1\no!", "line 1|too large"},
                              {"x = 3\no!", "line 1|header"},
                              {"x = 3, y = 3 bo$2bo$3o!", "header"},
                              {"x=1,y=1,rule=Life o!", "header"},
                              {"x=1,y=1\no\nz!", "line 3|'z'"},
                              {"b0o!", "count of 0"},
                              {"o3!", "count"},
                              {"x=2,y=1,rule=345/2/4\nAD!", "line 2|state 4|0 to 3"},
                              {"x=2,y=1,rule=LifeHistory\nAF!", "line 2|boundary cells"},
                              {"[M2]\n#R LifeSuper\n1 0 6 0 0\n", "line 3|boundary cells"},
                              {"[M2]\n1 0 256 0 0\n", "line 2|0 to 255"},
                              {"#MCell 4\n#BOARD 3\n#L A\n", "#BOARD"},
                              {"#MCell 4\n#L Az\n", "line 2|'z'"},
                              {"x=1,y=1,rule=Codd\npA!", "Codd|table"},
                              {"x=1,y=1,rule=B3/S23\nC!", "third cell state"},
                              {"#CXRLE Pos=a\no!", "line 1|Pos=x,y"},
                              {"O.O\n O\n", "line 2|indented"},
                              {"O O\n", "line 1|' '"},
                              {".O\n.0\n", "line 2|'0'"},
                              {"!\n2O3\nO\n", "line 2|count"},
                              {"!\nO\n.0O\n", "line 3|count"},
                              {"!\nO\n3l@!\nO\n", "line 3|count"},
                              {"!\nO9999999999O\n", "too large"},
                              {"#MCell 4\n#GAME Generations\n#RULE /2/3\n#L AC\n", "state 3"},
                              {"x=1,y=1,rule=LifeInvestigator\nAC!", "Investigator rule"},
                              {"x=1,y=1,rule=R2,C3,S2,B3,N#\nB!", "hash"},
                              {"#.#\n...\n", "'#'"},
                              {"*\n#P 3 3\n*\n", "#P"},
                              {"#Life 1.06\n1 2\n3\n", "line 3"},
                              {"#Life 1.06\n1 2 3\n", "line 2"},
                              {"#Life 1.06\n0 0\n3000000000 0\n", "too large"},
                              {"#Life 1.06\n99999999999999999999 0\n", "line 2"},
                              {"#Life 1.05\n#P 1\n*\n", "line 2"},
                              {"0 -1\n1 0\n", "#Life 1.06"},
                              {"[M2]\n*$\n4 1 2 0 0\n", "line 3|forward"},
                              {"[M2]\n*$\n5 1 0 0 0\n", "line 3|level"},
                              {"[M2]\n65 0 0 0 0\n", "line 2|64"},
                              {"[M2]\n.........*$\n", "8 x 8"},
                              {"[M2]\n#R JvN29\n1 0 2 0 0\n", "JvN29|table"},
                              {"[M2]\n*$\n4 1 0 0\n", "line 3|four"},
                              {"0,1\n1\n", "line 2|same length"},
                              {"#DIV/0!,1\n0,1\n", "line 1|#N/A"},
                              {"0,1\n#N/A,1\n", "line 2|#N/A"},
                              {"0,#REF!\n", "#N/A"},
                              {"0,2\n", "0 and 1"},
                              {"0 10\n", "0 and 1"},
                              {"0.5 1\n", "0 and 1"},
                              {"1,,1\n", "empty"},
                              {"1,1\n,\n1,1\n", "empty"},
                              {"0,1;1,0", "';'"},
                              {"[[0,1],[1,0]", "']'"},
                              {"[[0,1]],[[1,0]]", "out of place"},
                              {"[[0,1],1]", "outside"},
                              {"[]", "empty"},
                              {"", "no cells"},
                              {"#C only\n", "no cells"},
                              {"Glider\nbo$2bo$3o!", "'Glider'|#"},
                              {"[universe]\nrows = 4\n", "does not start a pattern"},
                              {"PK\x03\x04", "zip"},
                              {"#MCell 4\n#GAME Margolus\n#L A\n", "MCell|Margolus"}};
    Error error;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        write_input_text("bad", cases[i][0]);
        assert_refusal(pattern_open("bad", NULL, &error), &error, cases[i][1], cases[i][0]);
    }
    assert_refusal(pattern_open("/none/glidr", NULL, &error), &error, "no such file|glider", "glidr");
    assert_refusal(pattern_open(".", NULL, &error), &error, "directory", ".");
}

static void values_are_told_from_paths(void **state)
{
    (void)state;
    const char *patterns[] = {"R_Pentomino", "3o!", "[[1]]", "1 0\n0 1"},
               *paths[] = {"glider.rle", "./glider", "/a/wow!", "[1].rle", "3o"};
    for (int i = 0; i < COUNT_OF(patterns); i++)
        assert_true(pattern_is_inline(patterns[i]));
    for (int i = 0; i < COUNT_OF(paths); i++)
        assert_false(pattern_is_inline(paths[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_gives_the_glider), cmocka_unit_test(boxes),
        cmocka_unit_test(rules_and_positions),           cmocka_unit_test(faults_are_refused_with_their_line),
        cmocka_unit_test(values_are_told_from_paths),
    };
    return cmocka_run_group_tests(tests, enter_input_folder, leave_input_folder);
}
