/* The readers of the notations for rules. Each gets a whole rule, without its size and without spaces, and
 * fills in a result that starts as Moore's neighbours and zeros. */
#pragma once

#include "base/words.h"
#include "rule/neighbourhood.h"
#include "rule/parsed_rule.h"

#include <string.h>

/* "B3/S23", "23/3", "B34-45/S33-57", "B2-a/S12", "345/2/4", "B2/S345/C4", "g4b2s345", with V or H. */
bool read_birth_survival(const char *text, ParsedRule *parsed, Error *error);

/* "MAP" and its digits, and perhaps a number of states. */
bool read_map(const char *text, ParsedRule *parsed, Error *error);

/* "R5,C0,M1,S34..58,B34..45,NM", "R2,C2,S6-9,B7-8", "5,34,45,34,58". */
bool read_larger(const char *text, ParsedRule *parsed, Error *error);

/* Finishes a rule whose `map` is filled in. If it only counts some of its neighbours, it becomes totalistic.
 */
void simplify_map(ParsedRule *parsed);

/* Puts the text at `at` in front of the error's message, to show where the rule goes wrong. */
static inline void point_at(const char *at, Error *error)
{
    if (*at)
        error_prefix(error, "at '%.16s%s': ", excerpt(at).text, strlen(at) > 16 ? "..." : "");
    else
        error_prefix(error, "at its end: ");
}

#define refuse_at(at, error, ...) \
    (error_set(error, STATUS_BAD_INPUT, __VA_ARGS__), point_at(at, error), false)

/* Reads the number of states of a Generations rule. */
static inline bool take_states(const char **at, Rule *rule, Error *error)
{
    const char *start = *at;
    int64_t states;
    if (!take_digits(at, MAX_STATES + 1, &states) || states < 2 || states > MAX_STATES)
        return refuse_at(start, error, "the number of states of a Generations rule is from 2 to %d",
                         MAX_STATES);
    rule->dying_states = (int)states - 2;
    return true;
}

/* Moves past the next character if it is one of these, in either case. */
static inline bool take_one_of(const char **at, const char *characters)
{
    for (; *characters; characters++)
        if (lower_case(**at) == *characters) {
            ++*at;
            return true;
        }
    return false;
}
