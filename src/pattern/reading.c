/* What the readers share: numbers, lines and comments. */
#include "reading.h"

#include "base/arithmetic.h"
#include "rule/rule_parse.h"

#include <inttypes.h>
#include <string.h>

#define LARGEST_INTEGER (INT64_C(1) << 60)

int skip_blanks(Source *source)
{
    int c;
    while ((c = source_peek(source)) != '\n' && is_space(c))
        (void)source_next(source);
    return c;
}

bool take_integer(const char **at, int64_t *value)
{
    *at = skip_spaces(*at);
    return take_signed(at, LARGEST_INTEGER, value);
}

bool read_short_line(Reading *reading, char *line, size_t size)
{
    reading->fault_line = reading->source->line;
    return source_read_line(reading->source, line, size) ||
           refuse(reading->error, "the line is longer than the limit of %zu characters", size - 1);
}

static bool take_pair(const char **at, Cell *cell)
{
    if (!take_integer(at, &cell->column) || !(space_length(*at) || **at == ','))
        return false;
    *at = skip_spaces(*at);
    *at += **at == ',';
    return take_integer(at, &cell->row) && (!**at || space_length(*at)) &&
           max64(cell->row, cell->column) < LARGEST_INTEGER &&
           min64(cell->row, cell->column) > -LARGEST_INTEGER;
}

bool parse_life_cell(Reading *reading, const char *line, Cell *cell)
{
    const char *at = line;
    if (!take_pair(&at, cell) || (*skip_spaces(at) && *skip_spaces(at) != '#'))
        return refuse(reading->error, "cannot read '%s'; write x and y as two whole numbers below 2^60",
                      excerpt(skip_spaces(line)).text);
    *cell = (Cell){LIFE_MIDDLE + cell->row, LIFE_MIDDLE + cell->column};
    return true;
}

/* Returns what follows "name =", or NULL. */
static const char *find_field(const char *line, const char *name)
{
    for (; *line; line++)
        if (starts_with(line, name) && *skip_spaces(line + strlen(name)) == '=')
            return skip_spaces(skip_spaces(line + strlen(name)) + 1);
    return NULL;
}

static void note_generation(Reading *reading, const char *text)
{
    reading->generation = excerpt(text);
    reading->generation.text[strspn(reading->generation.text, "0123456789,")] = '\0';
}

static bool read_golly_extension(Reading *reading, const char *line)
{
    const char *position = find_field(line, "Pos"), *generation = find_field(line, "Gen");
    if (generation)
        note_generation(reading, generation);
    reading->has_position |= position != NULL;
    return !position || take_pair(&position, &reading->position) ||
           refuse(reading->error,
                  "cannot read the position in '%s'; write Pos=x,y with whole numbers below 2^60",
                  excerpt(line).text);
}

/* Returns the rest of the line if it starts with `tag` as a word of its own, or NULL. */
static const char *after_tag(const char *line, const char *tag)
{
    const char *rest = starts_with(line, tag) ? line + strlen(tag) : NULL;
    return rest && !is_letter(*rest) ? skip_spaces(rest) : NULL;
}

static void note_rule(Reading *reading, const char *rule)
{
    (void)snprintf(reading->rule, sizeof reading->rule, "%s", rule);
}

/* In RLE, "#R" may also hold a position, or a remark. */
static bool holds_rule(const Reading *reading, const char *line, const char *rest)
{
    ParsedRule parsed;
    Error not_a_rule;
    return *rest && (line[1] == 'r' || reading->says_life || reading->says_macrocell ||
                     rule_parse(rest, &parsed, &not_a_rule));
}

/* Golly has no notation for a list of offsets, so life-analysis writes "#C RULE with neighbours LIST". */
static void note_listed_neighbours(Reading *reading, const char *remark)
{
    const char *list = strstr(remark, " with neighbours [");
    if (!list || list == remark || remark + strspn(remark, "BS/0123456789,-") != list)
        return;
    (void)snprintf(reading->listed_rule, LONGEST_HEADER, "%.*s", (int)(list - remark), remark);
    (void)snprintf(reading->listed_neighbours, LONGEST_HEADER, "%s", strchr(list, '['));
}

/* Golly keeps comments when someone changes the rule, so beside an ordinary rule the comment is stale. */
static bool has_listed_rule(const Reading *reading)
{
    const char *rule = reading->rule;
    return *reading->listed_rule &&
           (!*rule || starts_with(rule, LISTED_NEIGHBOURS) || starts_with(rule, "MAP") ||
            (lower_case(*rule) == 'r' && is_digit(rule[1])));
}

void settle_rule(Reading *reading)
{
    char *rule = reading->rule;
    if (!has_listed_rule(reading)) {
        *reading->listed_neighbours = '\0';
        return;
    }
    size_t length = strlen(reading->listed_rule);
    (void)snprintf(reading->listed_rule + length, LONGEST_HEADER - length, "%s", rule + strcspn(rule, ":"));
    memcpy(rule, reading->listed_rule, LONGEST_HEADER);
}

bool is_spreadsheet_error(const char *text)
{
    size_t length = strcspn(text, " \t\n,;");
    return *text == '#' && (text[length - 1] == '!' || text[length - 1] == '?' || memchr(text, '/', length) ||
                            (text[1] == '#' && (text[length] == ',' || text[length] == ';')));
}

static bool understand_comment(Reading *reading, const char *line)
{
    const char *rest;
    int64_t number;
    if (starts_with(line, "#CXRLE"))
        return read_golly_extension(reading, line);
    if ((rest = after_tag(line, "#P")) && *rest) {
        const char *first = rest;
        if (!take_integer(&first, &number) && !reading->says_life)
            return true;
        Cell block;
        if (!parse_life_cell(reading, rest, &block))
            return !reading->says_life;
        reading->block = block;
        reading->has_block = true;
    } else if (rest) {
        reading->block = (Cell){LIFE_MIDDLE, LIFE_MIDDLE};
    } else if (((rest = after_tag(line, "#R")) && holds_rule(reading, line, rest)) ||
               (reading->says_mcell && (rest = after_tag(line, "#RULE")))) {
        note_rule(reading, rest);
    } else if (reading->says_life && same_word(line, "#N") && !*reading->rule) {
        note_rule(reading, "B3/S23");
    } else if (reading->says_macrocell && (rest = after_tag(line, "#G"))) {
        note_generation(reading, rest);
    } else if ((rest = after_tag(line, "#GAME"))) {
        reading->mcell_game = excerpt(rest);
    } else if ((rest = after_tag(line, "#BOARD"))) {
        reading->mcell_board = excerpt(rest);
    } else if ((rest = after_tag(line, "#WRAP"))) {
        reading->mcell_wraps = *rest == '1';
    } else if ((rest = after_tag(line, "#C"))) {
        note_listed_neighbours(reading, rest);
    }
    reading->says_life |= (rest = after_tag(line, "#Life")) && starts_with(rest, "1.0");
    reading->says_mcell |= after_tag(line, "#MCell") != NULL;
    if (is_spreadsheet_error(line))
        reading->error_value_line = reading->fault_line;
    reading->hash_picture |= line[0] == '#' && line[1] && !line[strspn(line, "#.")];
    return true;
}

bool read_comment(Reading *reading)
{
    char line[LONGEST_HEADER];
    reading->fault_line = reading->source->line;
    (void)source_read_line(reading->source, line,
                           sizeof line); /* The rest of a longer one is only a remark. */
    if (!understand_comment(reading, trim(line)))
        return false;
    reading->fault_line = 0;
    return true;
}

/* A file without a rule may have any state. Whether the run's rule has it shows when the pattern is placed.
 */
static bool count_states(Reading *reading, int64_t state)
{
    const char *rule = has_listed_rule(reading) ? reading->listed_rule : reading->rule;
    ParsedRule parsed;
    Error cause;
    reading->is_history = rule_parse(reading->rule, &parsed, &cause) && parsed.has_marks;
    if (*rule && !rule_parse(rule, &parsed, &cause))
        return refuse(reading->error, "state %" PRId64 " is a third cell state, under the rule %s: %s", state,
                      excerpt(rule).text, cause.message);
    reading->states = *rule && !reading->is_history ? rule_states(&parsed.rule) : MAX_STATES;
    return true;
}

bool names_two_states(Reading *reading)
{
    return (reading->states || count_states(reading, 2)) && reading->states == 2;
}

bool understand_state(Reading *reading, int64_t *state)
{
    enum { BOUNDARY_CELL = 6 };
    if (!reading->states && !count_states(reading, *state))
        return false;
    if (*state >= reading->states)
        return refuse(reading->error, "state %" PRId64 " is %s; the rule %s has the states 0 to %d", *state,
                      reading->states == 2 ? "a third cell state" : "too high",
                      *reading->rule ? excerpt(reading->rule).text : "with the most", reading->states - 1);
    if (reading->is_history && *state == BOUNDARY_CELL)
        return refuse(reading->error,
                      "it has boundary cells (state 6 of LifeHistory and LifeSuper), which kill "
                      "their neighbours and are not supported; erase them in Golly");
    *state = reading->is_history ? *state % 2 : *state;
    return true;
}

bool refuse_too_large(Reading *reading)
{
    return refuse(reading->error,
                  "the pattern is too large; no universe has a side of more than %" PRId64 " cells",
                  MAX_SIDE);
}
