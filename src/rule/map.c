/* MAP rules list the outcome for every block of 3 x 3 cells, six to a base64 digit. */
#include "base/arithmetic.h"
#include "model/nine_cells.h"
#include "rule/notation.h"

#include <string.h>

/* Fills in the counts of `rule` if the map depends only on the middle and on how many of these cells live. */
static bool counts_only(const bool *map, int cells, Rule *rule)
{
    bool seen[2][9] = {{false}};
    for (int block = 0; block < BLOCKS_OF_NINE; block++) {
        bool is_alive = block & MIDDLE_OF_NINE;
        int count = __builtin_popcount((unsigned)(block & cells & ~MIDDLE_OF_NINE));
        bool *outcome = (is_alive ? rule->survival : rule->birth) + count;
        if (seen[is_alive][count] && *outcome != map[block])
            return false;
        seen[is_alive][count] = true;
        *outcome = map[block];
    }
    return true;
}

/* With two states, the counted neighbours may be any of the eight, because format version 1 can describe
 * such a list. With more states, they must be a neighbourhood for which Golly has a name. */
void simplify_map(ParsedRule *parsed)
{
    Rule *rule = &parsed->rule;
    const int choices[] = {[NEIGHBOURS_MOORE] = CELLS_MOORE,
                           [NEIGHBOURS_VON_NEUMANN] = CELLS_VON_NEUMANN,
                           [NEIGHBOURS_HEXAGONAL] = CELLS_HEXAGONAL,
                           [NEIGHBOURS_OFFSETS] = map_cells_used(rule->map)};
    parsed->has_own_neighbours = true;
    rule->kind = RULE_MAP;
    for (int kind = 0; kind < COUNT_OF(choices) - (rule->dying_states > 0); kind++) {
        Rule simpler = {.dying_states = rule->dying_states};
        if (!counts_only(rule->map, choices[kind], &simpler))
            continue;
        *rule = simpler;
        Neighbourhood *neighbours = &parsed->neighbours;
        *neighbours = (Neighbourhood){.kind = (NeighbourhoodKind)kind};
        for (int place = 0; place < 9; place++)
            if ((choices[kind] & ~MIDDLE_OF_NINE) >> place & 1)
                neighbours->offsets[neighbours->count++] = (Offset){place % 3 - 1, place / 3 - 1};
        return;
    }
}

static size_t digits_for(int cells)
{
    return (size_t)divide_up(1 << __builtin_popcount((unsigned)cells), 6);
}

/* Tells from the number of digits which places the rule covers, and returns those, or 0 for a wrong
 * number. A slash is a base64 digit too, so only its position tells whether a number of states follows. */
static int cells_of_form(const char *digits)
{
    const int forms[] = {CELLS_MOORE, CELLS_HEXAGONAL, CELLS_VON_NEUMANN};
    size_t length = strspn(digits, BASE64_DIGITS);
    for (int i = 0; i < COUNT_OF(forms); i++) {
        size_t needed = digits_for(forms[i]);
        if (length == needed || (length > needed && length <= needed + 5 && digits[needed] == '/'))
            return forms[i];
    }
    return 0;
}

static void fill_map(bool *map, const char *digits, int cells, bool is_bottom_up)
{
    const char *all = BASE64_DIGITS;
    for (int entry = 0; entry < 1 << __builtin_popcount((unsigned)cells); entry++) {
        int block =
            is_bottom_up ? upside_down(map_block(upside_down(cells), entry)) : map_block(cells, entry);
        map[block] = (strchr(all, digits[entry / 6]) - all) >> (5 - entry % 6) & 1;
    }
    for (int block = 0; block < BLOCKS_OF_NINE; block++)
        map[block] = map[block & cells];
}

bool read_map(const char *text, ParsedRule *parsed, Error *error)
{
    const char *digits = text + strlen("MAP");
    int cells = cells_of_form(digits);
    if (!cells) {
        size_t length = strspn(digits, BASE64_DIGITS);
        return refuse_at(digits + length, error,
                         "a MAP rule has 86 base64 digits, or 22 for hexagonal and 6 for von Neumann "
                         "neighbours, but this one has %zu",
                         length);
    }
    const char *at = digits + digits_for(cells);
    at += starts_with(at, "==") ? 2 : 0;
    bool has_states = take_one_of(&at, "/");
    if (has_states && !take_states(&at, &parsed->rule, error))
        return false;
    /* In the hexagonal form, Golly's QuickLife and HashLife take the rows from the bottom up. Its
     * Generations, which reads a number of states, and its Super, which reads the endings, do not. */
    fill_map(parsed->rule.map, digits, cells, cells == CELLS_HEXAGONAL && !has_states && !parsed->has_marks);
    if (*at)
        return refuse_at(at, error,
                         "after the digits of a MAP rule, only a number of states such as /4 may follow");
    simplify_map(parsed);
    return true;
}
