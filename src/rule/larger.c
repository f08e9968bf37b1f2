/* Larger than Life has three notations:
 *
 *     R5,C0,M1,S34..58,B34..45,NM    MCell's: range, states, middle, survival, birth, shape
 *     R2,C2,S6-9,12,B7-8             the same with lists; M is 0 and N is M unless they are given
 *     5,34,45,34,58                  Kellie Evans's: range, birth, survival, in a square with its middle
 */
#include "base/arithmetic.h"
#include "base/text.h"
#include "model/shape.h"
#include "rule/notation.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    const char *at;
    Rule *rule;
    int64_t highest;           /* of all counts so far */
    const char *highest_place; /* where it stands */
    Error *error;
} Reader;

static bool refuse_here(const Reader *reader, const char *expected)
{
    return refuse_at(reader->at, reader->error,
                     "%s is expected; write a Larger than Life rule as R5,C0,M1,S34..58,B34..45,NM, as "
                     "R2,C2,S6-9,B7-8 or as 5,34,45,34,58",
                     expected);
}

static bool take_text(Reader *reader, const char *text)
{
    bool is_there = starts_with(reader->at, text);
    reader->at += is_there ? strlen(text) : 0;
    return is_there;
}

static bool expect(Reader *reader, const char *text)
{
    return take_text(reader, text) || refuse_here(reader, short_text("'%s'", text).text);
}

static bool take_within(Reader *reader, const char *name, int least, int most, int *value)
{
    const char *start = reader->at;
    int64_t number;
    if (!take_digits(&reader->at, MAX_SIDE, &number))
        return refuse_here(reader, "a number");
    *value = (int)number;
    return (number >= least && number <= most) ||
           refuse_at(start, reader->error, "%s of a Larger than Life rule is from %d to %d", name, least,
                     most);
}

static bool take_count(Reader *reader, int *count)
{
    const char *start = reader->at;
    TRY(take_within(reader, "a count", 0, (2 * MAX_RANGE + 1) * (2 * MAX_RANGE + 1), count));
    if (*count > reader->highest) {
        reader->highest = *count;
        reader->highest_place = start;
    }
    return true;
}

/* Adds an interval, and joins it with those that it touches. Returns false if the list has no room. */
static bool add_interval(Intervals *intervals, int first, int last)
{
    Intervals joined = {0};
    int i = 0;
    for (; i < intervals->count && intervals->at[i].last + 1 < first; i++)
        joined.at[joined.count++] = intervals->at[i];
    for (; i < intervals->count && intervals->at[i].first <= last + 1; i++) {
        first = (int)min64(first, intervals->at[i].first);
        last = (int)max64(last, intervals->at[i].last);
    }
    if (joined.count + 1 + intervals->count - i > MAX_INTERVALS)
        return false;
    joined.at[joined.count].first = first;
    joined.at[joined.count++].last = last;
    for (; i < intervals->count; i++)
        joined.at[joined.count++] = intervals->at[i];
    *intervals = joined;
    return true;
}

/* Reads one count or one interval of counts. In Evans's notation, which `has_comma` asks for, a comma
 * stands between the interval's two ends. */
static bool take_interval(Reader *reader, bool has_comma, Intervals *intervals)
{
    const char *start = reader->at;
    int first, last;
    if (!take_count(reader, &first) || (has_comma && !expect(reader, ",")))
        return false;
    last = first;
    if ((has_comma || take_text(reader, "..") || take_text(reader, "-")) && !take_count(reader, &last))
        return false;
    if (last < first)
        return refuse_at(start, reader->error, "the counts %d to %d run backwards; put the lower one first",
                         first, last);
    return add_interval(intervals, first, last) ||
           refuse_at(start, reader->error, "a list has at most %d separate intervals", MAX_INTERVALS);
}

static bool take_list(Reader *reader, Intervals *intervals)
{
    for (bool goes_on = is_digit(*reader->at); goes_on;) {
        TRY(take_interval(reader, false, intervals));
        goes_on = reader->at[0] == ',' && is_digit(reader->at[1]);
        reader->at += goes_on;
    }
    return true;
}

/* Refuses the letter after ",N". If that is one of the shapes that Golly 4 added, the message names the
 * shape. */
static bool refuse_shape(const Reader *reader)
{
    static const char *const others[] = {
        "2 Euclidean", "3 tripod",    "A asterisk",   "B checkerboard", "D aligned checkerboard",
        "G Gaussian",  "H hexagonal", "L triangular", "W weighted",     "X saltire",
        "+ cross",     "* star",      "# hash",       "@ custom"};
    error_set(reader->error, STATUS_BAD_INPUT,
              "the neighbourhoods of Larger than Life are NM (square), NN (diamond) and NC (circle)");
    for (int i = 0; i < COUNT_OF(others); i++)
        if (lower_case(*reader->at) == lower_case(*others[i]))
            error_prefix(reader->error, "the %s neighbourhood, N%c, is not supported; ", others[i] + 2,
                         *others[i]);
    point_at(reader->at, reader->error);
    return false;
}

static bool take_fields(Reader *reader)
{
    Rule *rule = reader->rule;
    int states;
    if (!expect(reader, ",C") || !take_within(reader, "the number of states", 0, MAX_STATES, &states) ||
        (take_text(reader, ",M") && !take_within(reader, "M", 0, 1, &rule->shape.middle)) ||
        !expect(reader, ",S") || !take_list(reader, &rule->survivals) || !expect(reader, ",B") ||
        !take_list(reader, &rule->births))
        return false;
    rule->dying_states = (int)max64(0, states - 2);
    if (!take_text(reader, ",N") || take_text(reader, "M"))
        return true;
    rule->shape.kind = lower_case(*reader->at) == 'n' ? SHAPE_DIAMOND : SHAPE_DISC;
    return take_one_of(&reader->at, "nc") || refuse_shape(reader);
}

static bool take_evans(Reader *reader)
{
    reader->rule->shape.middle = 1;
    return expect(reader, ",") && take_interval(reader, true, &reader->rule->births) && expect(reader, ",") &&
           take_interval(reader, true, &reader->rule->survivals);
}

/* Rewrites the rule as the equal rule in which a cell does not count itself. */
static void leave_out_middle(Rule *rule)
{
    Intervals counted = rule->survivals;
    rule->survivals = (Intervals){0};
    for (int i = 0; i < counted.count; i++)
        if (counted.at[i].last >= rule->shape.middle)
            (void)add_interval(&rule->survivals, (int)max64(0, counted.at[i].first - rule->shape.middle),
                               counted.at[i].last - rule->shape.middle);
    rule->shape.middle = 0;
}

/* Makes the rule totalistic where that is possible. Range 1 is always an ordinary rule. With two states, a
 * range of up to MAX_REACH becomes a list of offsets, which format version 1 can describe. That list has
 * [0,0] if the rule has M1. */
static void simplify(ParsedRule *parsed)
{
    Rule *rule = &parsed->rule;
    int range = rule->shape.range;
    bool is_listed = range == 1 || (range <= MAX_REACH && !rule->dying_states);
    if (range == 1 || (!is_listed && (rule->births.count != 1 || rule->survivals.count != 1)))
        leave_out_middle(rule);
    if (!is_listed)
        return;
    parsed->neighbours = shape_offsets(rule->shape);
    Rule simpler = {.dying_states = rule->dying_states};
    for (int count = 0; count <= parsed->neighbours.count; count++) {
        simpler.birth[count] = intervals_hold(&rule->births, count);
        simpler.survival[count] = intervals_hold(&rule->survivals, count);
    }
    *rule = simpler;
}

bool read_larger(const char *text, ParsedRule *parsed, Error *error)
{
    Rule *rule = &parsed->rule;
    Reader reader = {.at = text, .rule = rule, .error = error};
    bool has_fields = take_text(&reader, "R");
    TRY(take_within(&reader, "the range", 1, MAX_RANGE, &rule->shape.range));
    TRY(has_fields ? take_fields(&reader) : take_evans(&reader));
    if (*reader.at)
        return refuse_here(&reader, "the end of the rule");
    if (reader.highest > shape_area(rule->shape))
        return refuse_at(reader.highest_place, error,
                         "the count %" PRId64 " is above the %d cells of the neighbourhood", reader.highest,
                         shape_area(rule->shape));
    rule->kind = RULE_LARGER;
    parsed->has_own_neighbours = true;
    simplify(parsed);
    return true;
}
