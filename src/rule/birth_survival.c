/* Rules that are written as two halves, for birth and for survival. A half has one of three styles, which is
 * the same for both:
 *
 *     digits     B36/S23         each digit is a count
 *     numbers    B3,10/S2-3      there is a comma or a dash, and no letter after a digit
 *     letters    B2-a/S12        Hensel's letters choose among the arrangements of a count
 *
 * A third part, or a prefix such as g4, gives the number of states. */
#include "base/arithmetic.h"
#include "model/nine_cells.h"
#include "rule/notation.h"

#include <inttypes.h>
#include <string.h>

#define LETTERS "aceijknqrtwyz"

typedef enum { DIGITS, NUMBERS, WITH_LETTERS } HalfStyle;

static HalfStyle style_of(const char *text)
{
    for (const char *at = text; *at; at++) {
        const char *next = at + 1 + (at[1] == '-');
        if (is_digit(*at) && take_one_of(&next, LETTERS))
            return WITH_LETTERS;
    }
    return strpbrk(text, ",-") ? NUMBERS : DIGITS;
}

static bool take_numbers(const char **at, bool *counts, Error *error)
{
    const char *start = *at;
    for (int64_t first, last; take_digits(at, MAX_SIDE, &first); start = *at) {
        last = first;
        if (**at == '-' && is_digit((*at)[1])) {
            ++*at;
            (void)take_digits(at, MAX_SIDE, &last);
        }
        if (max64(first, last) > MAX_NEIGHBOURS)
            return refuse_at(start, error,
                             "a count is above %d, the most neighbours that a cell can have; with a comma "
                             "or a dash anywhere, both halves hold whole numbers, as in B3,10/S2-3",
                             MAX_NEIGHBOURS);
        if (last < first)
            return refuse_at(start, error,
                             "the range %" PRId64 "-%" PRId64 " runs backwards; put the lower count first",
                             first, last);
        while (first <= last)
            counts[first++] = true;
        if (**at == ',' && is_digit((*at)[1]))
            ++*at;
    }
    return true;
}

/* Reads one count with its letters, and marks the blocks that they describe. */
static bool take_arrangements(const char **at, bool *map, int middle, Error *error)
{
    if (**at == '9')
        return refuse_at(*at, error, "a rule with letters has only 8 neighbours");
    int count = *(*at)++ - '0';
    const char *allowed = hensel_letters(count);
    bool is_excluding = take_one_of(at, "-") || !strchr(LETTERS, lower_case(**at)) || !**at;
    bool is_listed['z' + 1] = {false};
    for (const char *letter = *at; take_one_of(at, LETTERS); letter = *at) {
        if (!strchr(allowed, lower_case(*letter)))
            return refuse_at(letter, error, "in Hensel's notation the count %d has %s%s", count,
                             *allowed ? "only the letters " : "no letters", allowed);
        is_listed[lower_case(*letter)] = true;
    }
    for (int block = 0; block < BLOCKS_OF_NINE; block++)
        if (!(block & MIDDLE_OF_NINE) && __builtin_popcount((unsigned)block) == count &&
            is_listed[(int)hensel_letter(block)] != is_excluding)
            map[block | middle] = true;
    return true;
}

/* Leaves `at` on the first character that is no part of the half. */
static bool take_half(const char **at, HalfStyle style, bool is_birth, Rule *rule, Error *error)
{
    bool *counts = is_birth ? rule->birth : rule->survival;
    if (style == NUMBERS)
        return take_numbers(at, counts, error);
    while (is_digit(**at))
        if (style == DIGITS)
            counts[*(*at)++ - '0'] = true;
        else if (!take_arrangements(at, rule->map, is_birth ? 0 : MIDDLE_OF_NINE, error))
            return false;
    return true;
}

static bool take_neighbours(const char **at, HalfStyle style, ParsedRule *parsed, Error *error)
{
    const char *suffix = *at;
    if (parsed->neighbours.kind != NEIGHBOURS_MOORE || !take_one_of(at, "vh"))
        return true;
    parsed->neighbours =
        neighbourhood_named(lower_case(*suffix) == 'v' ? NEIGHBOURS_VON_NEUMANN : NEIGHBOURS_HEXAGONAL);
    return style != WITH_LETTERS ||
           refuse_at(suffix, error, "Hensel's letters are for Moore's neighbours; write this as a MAP rule");
}

static bool refuse_rest(const char *at, const char *text, Error *error)
{
    if (at > text && strchr("omp", lower_case(*at)) && *at && strpbrk(at, "hH"))
        return refuse_at(
            at, error,
            "Hensel's letters for hexagonal neighbours are not supported; write this as a MAP rule");
    return refuse_at(at, error,
                     "write a rule as births and survivals, such as B3/S23, B34-45/S33-57, B2-a/S12 or "
                     "B2/S345/C4");
}

bool read_birth_survival(const char *text, ParsedRule *parsed, Error *error)
{
    const char *at = text;
    Rule *rule = &parsed->rule;
    HalfStyle style = style_of(text);
    bool has_states = take_one_of(&at, "g");
    if (has_states && !take_states(&at, rule, error))
        return false;

    /* Without B and S, survival comes first. */
    bool birth_first = lower_case(*at) == 'b', is_labelled = take_one_of(&at, "bs");
    TRY(take_half(&at, style, birth_first, rule, error));
    bool is_divided = take_one_of(&at, "/_"), has_second_label = take_one_of(&at, birth_first ? "s" : "b");
    bool has_second = has_second_label || (is_divided && (!is_labelled || style == WITH_LETTERS));
    if ((has_second && !take_half(&at, style, !birth_first, rule, error)) ||
        !take_neighbours(&at, style, parsed, error))
        return false;
    if (!has_states && is_divided && take_one_of(&at, "/_")) {
        (void)take_one_of(&at, "cg");
        TRY(take_states(&at, rule, error));
        TRY(take_neighbours(&at, style, parsed, error));
    }
    if (*at || !(is_labelled || is_divided))
        return refuse_rest(at, text, error);
    if (style == WITH_LETTERS)
        simplify_map(parsed);
    return true;
}
