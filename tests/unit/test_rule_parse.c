#include "inputs.h"
#include "model/spelling.h"
#include "rule/rule_parse.h"

#include <string.h>

static ParsedRule parsed(const char *text)
{
    ParsedRule rule;
    Error error;
    if (!rule_parse(text, &rule, &error))
        fail_msg("%s: %s", text, error.message);
    return rule;
}

static void life_has_many_spellings(void **state)
{
    (void)state;
    const Rule life = {.birth = {[3] = true}, .survival = {[2] = true, [3] = true}};
    const char *spellings[] = {
        "1,3,3,3,4",
        "R1,C0,M0,S2..3,B3..3,NM",
        "R1,C2,S2-3,B3,NC",
        "23/3/2",
        "B3aceijknqry/S2-3a3-a",
        "MAPARYXfhZofugWaH7oaIDogBZofuhogOiAaIDogIAAgAAWaH7oaIDogGiA6ICAAIAAaIDogIAAgACAAIAAAAAAAA==",
        "B3/S23",
        "b3s23",
        "S23/B3",
        "s23b3",
        "23/3",
        "Life",
        "LIFE",
        "B3/S32",
        "B3 / S23",
        "B3_S23",
        "B3/S2-3",
        "B3/S2,3",
        "2, 3/3"};
    for (int i = 0; i < COUNT_OF(spellings); i++) {
        ParsedRule rule = parsed(spellings[i]);
        assert_memory_equal(&rule.rule, &life, sizeof life);
        assert_true(rule.neighbours.kind == NEIGHBOURS_MOORE && !rule.has_size);
    }
}

static void spellings_are_canonical(void **state)
{
    (void)state;
    const char *cases[][2] = {{"B0/S", "B0/S"},
                              {"/2", "B2/S"},
                              {"b3s23-a4ei6", "B3/S23-a4ei6"},
                              {"B2nic_S", "B2cin/S"},
                              {"B2ceikn/S12", "B2-a/S12"},
                              {"B4-qjrtwz/S", "B4aceikny/S"},
                              {"B2-aceikn3/S", "B3/S"},
                              {"B2/S345/C4", "345/2/4"},
                              {"g3b2s", "/2/3"},
                              {"B2-a/S1e/256", "1e/2-a/256"},
                              {"B2/S34/C3H", "34/2/3"},
                              {"B3,12/S/C3", "/3,12/3"},
                              {"MAPmyYT/A/5", "MAPmyYT/A/5"},
                              {"10,123,170,123,212", "R10,C0,M1,S123..212,B123..170,NM"},
                              {"r2,c3,s6-9,b7-8,nn", "R2,C3,M0,S6..9,B7..8,NN"},
                              {"R9,C1,M1,S12,0-3,4,B,NC", "R9,C2,S0-3,11,B,NC"},
                              {"R2,C2,S6-9,B7-8", "B78/S6789"},
                              {"5,34,45,34,58", "B34-45/S34-58"},
                              {"B234", "B234/S"},
                              {"/", "B/S"},
                              {"HighLife", "B36/S23"},
                              {"B34-45/S33-57", "B34-45/S33-57"},
                              {"B3,10/S2-3", "B3,10/S2-3"},
                              {"B12-12/S3", "B12-12/S3"},
                              {"B10,11,12/S", "B10-12/S"},
                              {"B1-9/S", "B123456789/S"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        ParsedRule rule = parsed(cases[i][0]);
        assert_string_equal(rule_spelling(&rule.rule).text, cases[i][1]);
    }
}

static void random_rules_read_back(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 3000; seed++) {
        Rule rule = {0};
        uint64_t most = seed % 2 ? MAX_NEIGHBOURS : 12, random = seed;
        for (uint64_t count = seed % 3 ? seed % 5 : seed % 400; count > 0; count--) {
            random = mix64(random);
            (random >> 63 ? rule.birth : rule.survival)[random % (most + 1)] = true;
        }
        ParsedRule again = parsed(rule_spelling(&rule).text);
        assert_memory_equal(&again.rule, &rule, sizeof rule);
    }
}

static void suffixes_choose_neighbours_and_grid(void **state)
{
    (void)state;
    ParsedRule rule = parsed("B2/S34H:T80,40");
    assert_true(rule.neighbours.kind == NEIGHBOURS_HEXAGONAL && rule.columns == 80 && rule.rows == 40 &&
                rule.boundary == BOUNDARY_TORUS);
    rule = parsed("013/2v:p7");
    assert_true(rule.neighbours.kind == NEIGHBOURS_VON_NEUMANN && rule.columns == 7 && rule.rows == 7 &&
                rule.boundary == BOUNDARY_DEAD);
    rule = parsed("B3/S23:T10,20"); /* the grid's comma is not the rule's */
    assert_true(rule.has_size && rule.rule.survival[2] && !rule.rule.survival[23]);
}

static void other_notations_give_the_neighbours_that_format_1_has(void **state)
{
    (void)state;
    const char *cases[][3] = {
        {"R1,C0,M1,S1..1,B1..1,NN", "B1/S0", "von-neumann"},
        {"B2/S34/3H", "34/2/3", "hexagonal"},
        {"R2,C0,M1,S2..3,B3..13,NN", "B3-13/S2-3",
         "[[0,-2],[-1,-1],[0,-1],[1,-1],[-2,0],[-1,0],[0,0],[1,0],[2,0],[-1,1],[0,1],[1,1],[0,2]]"},
        {"MAPAAD//w", "B1/S1", "[[0,-1]]"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        ParsedRule rule = parsed(cases[i][0]);
        assert_string_equal(rule_spelling(&rule.rule).text, cases[i][1]);
        assert_string_equal(neighbourhood_spelling(&rule.neighbours).text, cases[i][2]);
    }
}

static void refusals_name_the_family_or_the_place(void **state)
{
    (void)state;
    const char *cases[][2] = {{"B2o/S2m34H", "Hensel"},
                              {"MAPARYXfhZofugWaH7oaIDogBZofuho", "MAP"},
                              {"B2-a/S1a2", "at 'a2'|count 1|only the letters ce"},
                              {"B0c/S", "at 'c/S'|no letters"},
                              {"B2a/S9", "at '9'|8 neighbours"},
                              {"B2a/S1V", "at 'V'|Moore"},
                              {"MAPAAAAAA!", "at '!'|states"},
                              {"345/2/257", "at '257'|2 to 256"},
                              {"345/2/1", "at '1'|2 to 256"},
                              {"345/2/", "at its end|states"},
                              {"345/2/4x", "at 'x'"},
                              {"R501,C0,M1,S1..2,B3..4,NM", "at '501,|1 to 500"},
                              {"R5,C257,M1,S1..2,B3..4,NM", "at '257,|states"},
                              {"R5,C0,M2,S1..2,B3..4,NM", "at '2,S1|0 to 1"},
                              {"R5,C0,M1,S58..34,B3..4,NM", "at '58..34|backwards"},
                              {"R5,C0,M1,S1..122,B3..4,NM", "at '122,|121 cells"},
                              {"R5,C0,M1,S1..2,B3..4,NX", "at 'X'|NC"},
                              {"R5,C0,M1,S1..2", "at its end|',B'"},
                              {"5,34,45,34", "at its end|Larger than Life"},
                              {"R2,C2,S2,B3,NH", "hexagonal|NH|not supported"},
                              {"R2,C2,S2,B3,NB", "checkerboard|NB"},
                              {"R2,C2,S2,B3,N+", "cross|N+"},
                              {"R2,C2,S2,B3,N2:T9", "Euclidean|N2"},
                              {"r2,c2,s2,b3,nl", "triangular|NL"},
                              {"R1,C2,S2,B3,NW111101111", "weighted"},
                              {"B3/S23Investigator", "Investigator rule|B3/S23"},
                              {"B2-a/S12Investigator:T9", "Investigator rule"},
                              {"WireWorld", "table"},
                              {"Banks-I", "table"},
                              {"W110", "Wolfram"},
                              {"B3/S23:K40*,20", "Klein bottle"},
                              {"B3/S23:S30", "sphere"},
                              {"B3/S23:C4,4", "cross-surface"},
                              {"B3/S23:T30+7,20", "shifted torus"},
                              {"B3/S23:T0,68", "infinite"},
                              {"B3/S23:T9999999999,1", "too large"},
                              {"B3/S23:", ":T80,40"},
                              {"B3/23", "B3/S23"},
                              {"23", "B3/S23"},
                              {"", "B3/S23"},
                              {"B3/B3", "B3/S23"},
                              {"B3/S2,", "B3/S23"},
                              {"B5-3/S", "backwards"},
                              {"B290,/S", "289"},
                              {"B3 10/S2", "ambiguous"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        ParsedRule rule;
        Error error;
        assert_refusal(rule_parse(cases[i][0], &rule, &error), &error, cases[i][1], cases[i][0]);
    }
}

static void neighbourhoods_have_one_spelling(void **state)
{
    (void)state;
    const char *cases[][2] = {{"Moore", "moore"},
                              {"von Neumann", "von-neumann"},
                              {"[[-1,-1],[0,-1],[1,-1],[-1,0],[1,0],[-1,1],[0,1],[1,1]]", "moore"},
                              {"[[0,1],[1,0],[0,-1],[-1,0]]", "von-neumann"},
                              {"[[-1,-1],[0,-1],[-1,0],[1,0],[0,1],[1,1]]", "hexagonal"},
                              {"[ [1, 0],\n [0, -1], ]", "[[0,-1],[1,0]]"},
                              {"(+8,-8) (0,0)", "[[8,-8],[0,0]]"},
                              {"[-2,1]", "[[-2,1]]"}};
    Neighbourhood neighbours;
    Error error;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        assert_true(neighbourhood_parse(cases[i][0], &neighbours, &error));
        assert_string_equal(neighbourhood_spelling(&neighbours).text, cases[i][1]);
    }
    assert_true(neighbours.offsets[0].column == -2 && neighbours.offsets[0].row == 1);
    const char *refused[][2] = {{"[[9,0]]", "too far"}, {"[[1,0],[1,0]]", "twice"}, {"[]", "pairs"},
                                {"[[1,0]", "pairs"},    {"[[1,0,2]]", "pair 1"},    {"[[1,0]] x", "pairs"},
                                {"more", "moore"}};
    for (int i = 0; i < COUNT_OF(refused); i++)
        assert_refusal(neighbourhood_parse(refused[i][0], &neighbours, &error), &error, refused[i][1],
                       refused[i][0]);
}

static void the_largest_neighbourhood_reads_back(void **state)
{
    (void)state;
    Neighbourhood all = {.kind = NEIGHBOURS_OFFSETS, .count = MAX_NEIGHBOURS};
    for (int i = 0; i < MAX_NEIGHBOURS; i++)
        all.offsets[i] = (Offset){.column = i % 17 - 8, .row = i / 17 - 8};
    Universe universe;
    Error error;
    assert_true(
        universe_from_spellings(&universe, "dead", "B289-289/S", neighbourhood_spelling(&all).text, &error));
    assert_memory_equal(&universe.neighbours, &all, sizeof all);
    assert_true(universe.boundary == BOUNDARY_DEAD && universe.rule.birth[289]);
    assert_refusal(universe_from_spellings(&universe, "dead", "B5/S", "von-neumann", &error), &error, "5|4",
                   "B5/S");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(life_has_many_spellings),
        cmocka_unit_test(spellings_are_canonical),
        cmocka_unit_test(random_rules_read_back),
        cmocka_unit_test(suffixes_choose_neighbours_and_grid),
        cmocka_unit_test(other_notations_give_the_neighbours_that_format_1_has),
        cmocka_unit_test(refusals_name_the_family_or_the_place),
        cmocka_unit_test(neighbourhoods_have_one_spelling),
        cmocka_unit_test(the_largest_neighbourhood_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
