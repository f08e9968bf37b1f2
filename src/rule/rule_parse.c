/* A rule is read without its spaces, as a name or in one of the notations of notation.h, and then a size:
 *
 *     B2/S34H :T80,40
 */
#include "rule/rule_parse.h"

#include "base/arithmetic.h"
#include "model/spelling.h"
#include "rule/notation.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool take_number(const char **at, int64_t *number)
{
    return take_digits(at, MAX_SIDE + 1, number);
}

static bool parse_size(const char *at, ParsedRule *parsed, Error *error)
{
    int shape = lower_case(*at);
    const char *other = shape == 'k'                        ? "a Klein bottle"
                        : shape == 'c'                      ? "a cross-surface"
                        : shape == 's'                      ? "a sphere"
                        : shape == 't' && strpbrk(at, "+-") ? "a shifted torus"
                                                            : NULL;
    if (other)
        return refuse(error, "its grid is %s; only a torus (:T) and a box with dead edges (:P) are supported",
                      other);
    bool ok = take_one_of(&at, "tp") && take_number(&at, &parsed->columns);
    parsed->rows = parsed->columns;
    if (ok && *at == ',') {
        at++;
        ok = take_number(&at, &parsed->rows);
    }
    if (!ok || *at)
        return refuse(error,
                      "write the grid as :T80,40 for a torus or :P80,40 for dead edges, columns first");
    if (parsed->rows == 0 || parsed->columns == 0)
        return refuse(error, "a size of 0 makes its grid infinite, which is not supported; give both sizes");
    if (parsed->rows > MAX_SIDE || parsed->columns > MAX_SIDE)
        return refuse(error, "its grid is too large; a side is at most %" PRId64, MAX_SIDE);
    parsed->has_size = true;
    parsed->boundary = shape == 't' ? BOUNDARY_TORUS : BOUNDARY_DEAD;
    return true;
}

static bool is_made_of(const char *text, const char *characters)
{
    while (take_one_of(&text, characters))
        continue;
    return !*text;
}

static bool starts_with_number(const char *text, char letter)
{
    return lower_case(text[0]) == letter && is_digit(text[1]);
}

/* Whether the text looks like the name of a rule table, rather than like a mistyped rule. Golly takes any
 * text that is not a rule for the name of a file with such a table. */
static bool looks_like_name(const char *text)
{
    bool is_labelled = starts_with_number(text, 'b') || starts_with_number(text, 's');
    return is_letter(text[0]) && !strchr(text, '/') && !is_made_of(text, "0123456789bs_,-vh") &&
           !((is_labelled || starts_with_number(text, 'g')) &&
             is_made_of(text, "0123456789bs_-vhgaceijknqrtwyzomp"));
}

static bool read_notation(const char *text, ParsedRule *parsed, Error *error)
{
    if (same_word(text, LISTED_NEIGHBOURS))
        return refuse(error,
                      "this name stands for a comment line '#C RULE with neighbours LIST' in an RLE file, "
                      "and that line is missing");
    if (starts_with(text, "map"))
        return read_map(text, parsed, error);
    if (strchr(text, ',') && (starts_with_number(text, 'r') || is_made_of(text, "0123456789,")))
        return read_larger(text, parsed, error);
    if (starts_with_number(text, 'w') && is_made_of(text + 1, "0123456789"))
        return refuse(error, "it is a one-dimensional Wolfram rule, which is not supported");
    if (looks_like_name(text))
        return refuse(error, "it is not a known name, and is taken for a rule table, which is not supported; "
                             "write a rule such as B3/S23");
    return read_birth_survival(text, parsed, error);
}

static const char *notation_of(const char *text)
{
    static const char *const names[][2] = {{"life", "b3/s23"},
                                           {"conway", "b3/s23"},
                                           {"conway'slife", "b3/s23"},
                                           {"highlife", "b36/s23"},
                                           {"seeds", "b2/s"},
                                           {"day&night", "b3678/s34678"},
                                           {"dayandnight", "b3678/s34678"}};
    for (int i = 0; i < COUNT_OF(names); i++)
        if (same_word(text, names[i][0]))
            return names[i][1];
    return text;
}

/* Cuts `ending` off a text that has more than that. */
static bool cut_ending(char *text, const char *ending)
{
    size_t length = strlen(text), size = strlen(ending);
    if (length <= size || !starts_with(text + length - size, ending))
        return false;
    text[length - size] = '\0';
    return true;
}

/* In Golly, any rule with two states may end in History, Super or Investigator. Those letters may also be the
 * last digits of a MAP rule, so they are an ending only if what stands before them is a rule. */
static bool read_with_ending(const char *text, ParsedRule *parsed, Error *error)
{
    const ParsedRule blank = {.neighbours = neighbourhood_named(NEIGHBOURS_MOORE)};
    Spelling base;
    (void)snprintf(base.text, sizeof base.text, "%s", text);
    *parsed = blank;
    parsed->has_marks = cut_ending(base.text, "History") || cut_ending(base.text, "Super");
    if ((parsed->has_marks || cut_ending(base.text, "Investigator")) &&
        read_notation(notation_of(base.text), parsed, error) && !parsed->rule.dying_states)
        return parsed->has_marks ||
               refuse(error,
                      "it is an Investigator rule, whose further states act on their neighbours, which "
                      "is not supported; without those states it is %s",
                      excerpt(base.text).text);
    *parsed = blank;
    return read_notation(notation_of(text), parsed, error);
}

bool rule_parse(const char *text, ParsedRule *parsed, Error *error)
{
    char compact[sizeof(Spelling)] = {0};
    size_t length = 0;
    const char *split_number = NULL;
    for (const char *at = skip_spaces(text); *at; at = skip_spaces(at + 1)) {
        if (length + 1 == sizeof compact)
            return refuse(error, "it is too long for a rule");
        if (!split_number && is_digit(*at) && !is_digit(at[1]) && is_digit(*skip_spaces(at + 1)))
            split_number = at;
        compact[length++] = *at;
    }
    if (split_number)
        return refuse_at(split_number, error,
                         "a space between digits is ambiguous; leave it out, or use a comma");
    char *colon = strchr(compact, ':');
    if (colon)
        *colon = '\0';
    return read_with_ending(compact, parsed, error) && (!colon || parse_size(colon + 1, parsed, error));
}

bool rule_check(const Rule *rule, const Neighbourhood *neighbours, Error *error)
{
    if (rule->kind != RULE_TOTALISTIC && neighbours->kind != NEIGHBOURS_MOORE)
        return refuse(error, "the rule has neighbours of its own; leave out universe.neighbours");
    for (int count = MAX_NEIGHBOURS; count > neighbours->count; count--)
        if (rule->birth[count] || rule->survival[count])
            return refuse(
                error, "the count %d is above the number of neighbours, %d; %s", count, neighbours->count,
                count > 9 ? "with a comma or a dash anywhere, both halves hold whole numbers, as in "
                            "B3/S2-3, and more neighbours need universe.neighbours"
                          : "lower it, or change universe.neighbours");
    return true;
}

static bool blame(const char *name, const char *text, Error *error)
{
    error_prefix(error, "%s '%s': ", name, excerpt(text).text);
    return false;
}

bool universe_from_spellings(Universe *universe, const char *boundary, const char *rule,
                             const char *neighbours, Error *error)
{
    ParsedRule parsed;
    if (!boundary_parse(boundary, &universe->boundary, error))
        return blame("boundary", boundary, error);
    if (!neighbourhood_parse(neighbours, &universe->neighbours, error))
        return blame("neighbours", neighbours, error);
    if (!rule_parse(rule, &parsed, error) || !rule_check(&parsed.rule, &universe->neighbours, error))
        return blame("rule", rule, error);
    if (parsed.has_size || parsed.neighbours.kind != NEIGHBOURS_MOORE)
        return refuse(error, "rule '%s': a stored rule has no suffix", excerpt(rule).text);
    universe->rule = parsed.rule;
    return true;
}
