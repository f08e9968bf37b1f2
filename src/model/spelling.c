/* Writes each kind of rule in its canonical form. The readers of rules are in src/rule. */
#include "model/spelling.h"

#include "base/text.h"
#include "base/words.h"
#include "model/nine_cells.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

PRINTF_LIKE(2) static void add(Spelling *spelling, const char *format, ...)
{
    size_t used = strlen(spelling->text);
    va_list arguments;
    va_start(arguments, format);
    format_into(spelling->text + used, sizeof spelling->text - used, format, arguments);
    va_end(arguments);
}

bool universe_check_cell(const Universe *universe, Cell cell, Error *error)
{
    Region all =
        region_moved(universe_limits(universe), -universe_origin(universe), -universe_origin(universe));
    return region_holds(all, (Region){cell.row, cell.column, 1, 1}) ||
           refuse(error,
                  "the cell %" PRId64 ",%" PRId64 " is outside the universe; rows go from %" PRId64
                  " to %" PRId64 " and columns from %" PRId64 " to %" PRId64,
                  cell.row, cell.column, all.row, all.row + all.rows - 1, all.column,
                  all.column + all.columns - 1);
}

const char *boundary_name(Boundary boundary)
{
    return boundary == BOUNDARY_TORUS ? "torus" : boundary == BOUNDARY_DEAD ? "dead" : "open";
}

bool boundary_parse(const char *text, Boundary *boundary, Error *error)
{
    *boundary = BOUNDARY_TORUS;
    if (same_word(text, "dead"))
        *boundary = BOUNDARY_DEAD;
    if (same_word(text, "open"))
        *boundary = BOUNDARY_OPEN;
    return same_word(text, boundary_name(*boundary)) ||
           refuse(error, "write torus or dead, or open for the unbounded plane");
}

/* The ways of writing a set of counts. */
typedef enum { AS_DIGITS, AS_NUMBERS, AS_RANGES, AS_LETTERS } Style;

static void add_counts(Spelling *spelling, const bool *counts, Style style)
{
    const char *comma = "";
    for (int count = 0; count <= MAX_NEIGHBOURS; count++) {
        if (!counts[count])
            continue;
        int first = count;
        while (style != AS_DIGITS && count < MAX_NEIGHBOURS && counts[count + 1])
            count++;
        add(spelling, "%s%d", comma, first);
        if (count > first || (style == AS_RANGES && count > 9))
            add(spelling, "-%d", count);
        comma = style == AS_DIGITS ? "" : ",";
    }
}

/* As in Golly, the letters are in alphabetical order, and the missing ones are listed if that is shorter. */
static void add_letters(Spelling *spelling, const bool *map, int middle)
{
    for (int count = 0; count <= 8; count++) {
        char listed[2][MOST_LETTERS + 1] = {"", ""};
        size_t lengths[2] = {0, 0};
        const char *letters = hensel_letters(count);
        for (const char *letter = letters; *letter; letter++) {
            bool lives = map[hensel_example(count, *letter) | middle];
            listed[lives][lengths[lives]++] = *letter;
        }
        if (*letters ? !lengths[true] : !map[hensel_example(count, 0) | middle])
            continue;
        add(spelling, "%d", count);
        if (lengths[false] && lengths[false] + 1 < lengths[true])
            add(spelling, "-%s", listed[false]);
        else if (lengths[false])
            add(spelling, "%s", listed[true]);
    }
}

static void add_half(Spelling *spelling, const Rule *rule, bool is_survival, Style style)
{
    if (style == AS_LETTERS)
        add_letters(spelling, rule->map, is_survival ? MIDDLE_OF_NINE : 0);
    else
        add_counts(spelling, is_survival ? rule->survival : rule->birth, style);
}

static Spelling spell_halves(const Rule *rule, Style style)
{
    Spelling spelling = {""};
    bool is_generations = rule->dying_states > 0;
    add(&spelling, "%s", is_generations ? "" : "B");
    add_half(&spelling, rule, is_generations, style);
    add(&spelling, "%s", is_generations ? "/" : "/S");
    add_half(&spelling, rule, !is_generations, style);
    if (is_generations)
        add(&spelling, "/%d", rule_states(rule));
    return spelling;
}

static Spelling spell_totalistic(const Rule *rule)
{
    for (int count = 10; count <= MAX_NEIGHBOURS; count++)
        if (rule->birth[count] || rule->survival[count]) {
            /* "B12/S3" would read back as the counts 1 and 2, so it is written "B12-12/S3". */
            Spelling spelling = spell_halves(rule, AS_NUMBERS);
            return strpbrk(spelling.text, ",-") ? spelling : spell_halves(rule, AS_RANGES);
        }
    return spell_halves(rule, AS_DIGITS);
}

/* Golly's algorithms disagree about the hexagonal form, so that is never written. */
static Spelling spell_map(const Rule *rule)
{
    int cells = map_cells_used(rule->map) & ~CELLS_VON_NEUMANN ? CELLS_MOORE : CELLS_VON_NEUMANN;
    int entries = 1 << __builtin_popcount((unsigned)cells);
    Spelling spelling = {"MAP"};
    for (int first = 0; first < entries; first += 6) {
        int digit = 0;
        for (int entry = first; entry < first + 6; entry++)
            digit = 2 * digit + (entry < entries && rule->map[map_block(cells, entry)]);
        add(&spelling, "%c", BASE64_DIGITS[digit]);
    }
    if (rule->dying_states)
        add(&spelling, "/%d", rule_states(rule));
    return spelling;
}

static void add_intervals(Spelling *spelling, const Intervals *intervals)
{
    for (int i = 0; i < intervals->count; i++) {
        add(spelling, "%s%d", i ? "," : "", intervals->at[i].first);
        if (intervals->at[i].last > intervals->at[i].first)
            add(spelling, "-%d", intervals->at[i].last);
    }
}

/* MCell's notation, which every Golly reads, has exactly one interval on each side. */
static Spelling spell_larger(const Rule *rule)
{
    Spelling spelling = {""};
    const Intervals *births = &rule->births, *survivals = &rule->survivals;
    if (births->count == 1 && survivals->count == 1) {
        add(&spelling, "R%d,C%d,M%d,S%d..%d,B%d..%d", rule->shape.range,
            rule->dying_states ? rule_states(rule) : 0, rule->shape.middle, survivals->at[0].first,
            survivals->at[0].last, births->at[0].first, births->at[0].last);
    } else {
        assert(!rule->shape.middle);
        add(&spelling, "R%d,C%d,S", rule->shape.range, rule_states(rule));
        add_intervals(&spelling, survivals);
        add(&spelling, ",B");
        add_intervals(&spelling, births);
    }
    add(&spelling, ",N%c", "MNC"[rule->shape.kind]);
    return spelling;
}

Spelling rule_spelling(const Rule *rule)
{
    if (rule->kind == RULE_MAP)
        return map_is_isotropic(rule->map) ? spell_halves(rule, AS_LETTERS) : spell_map(rule);
    return rule->kind == RULE_LARGER ? spell_larger(rule) : spell_totalistic(rule);
}

Spelling neighbourhood_spelling(const Neighbourhood *neighbours)
{
    static const char *const names[] = {[NEIGHBOURS_MOORE] = "moore",
                                        [NEIGHBOURS_VON_NEUMANN] = "von-neumann",
                                        [NEIGHBOURS_HEXAGONAL] = "hexagonal"};
    Spelling spelling = {""};
    if (neighbours->kind != NEIGHBOURS_OFFSETS) {
        add(&spelling, "%s", names[neighbours->kind]);
        return spelling;
    }
    for (int i = 0; i < neighbours->count; i++)
        add(&spelling, "%c[%d,%d]", i ? ',' : '[', neighbours->offsets[i].column, neighbours->offsets[i].row);
    add(&spelling, "]");
    return spelling;
}
