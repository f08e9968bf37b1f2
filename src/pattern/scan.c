/* What the readers share: numbers, lines and comments. */
#include "scan.h"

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

bool read_short_line(PatternScan *scan, char *line, size_t size)
{
    scan->fault_line = scan->source->line;
    return source_read_line(scan->source, line, size) ||
           refuse(scan->error, "the line is longer than the limit of %zu characters", size - 1);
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

bool parse_life_cell(PatternScan *scan, const char *line, Cell *cell)
{
    const char *at = line;
    if (!take_pair(&at, cell) || (*skip_spaces(at) && *skip_spaces(at) != '#'))
        return refuse(scan->error, "cannot read '%s'; write x and y as two whole numbers below 2^60",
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

static void note_generation(PatternScan *scan, const char *text)
{
    scan->generation = excerpt(text);
    scan->generation.text[strspn(scan->generation.text, "0123456789,")] = '\0';
}

static bool read_golly_extension(PatternScan *scan, const char *line)
{
    const char *position = find_field(line, "Pos"), *generation = find_field(line, "Gen");
    if (generation)
        note_generation(scan, generation);
    scan->has_position |= position != NULL;
    return !position || take_pair(&position, &scan->position) ||
           refuse(scan->error,
                  "cannot read the position in '%s'; write Pos=x,y with whole numbers below 2^60",
                  excerpt(line).text);
}

/* Returns the rest of the line if it starts with `tag` as a word of its own, or NULL. */
static const char *after_tag(const char *line, const char *tag)
{
    const char *rest = starts_with(line, tag) ? line + strlen(tag) : NULL;
    return rest && !is_letter(*rest) ? skip_spaces(rest) : NULL;
}

static void note_rule(PatternScan *scan, const char *rule)
{
    (void)snprintf(scan->rule, sizeof scan->rule, "%s", rule);
}

/* Whether the rest of a "#R" line is a rule. In RLE, that line may also hold a position, or a remark. */
static bool holds_rule(const PatternScan *scan, const char *line, const char *rest)
{
    ParsedRule parsed;
    Error not_a_rule;
    return *rest && (line[1] == 'r' || scan->says_life || scan->says_macrocell ||
                     rule_parse(rest, &parsed, &not_a_rule));
}

/* Golly has no notation for a list of offsets, so life-analysis writes "#C RULE with neighbours LIST". */
static void note_listed_neighbours(PatternScan *scan, const char *remark)
{
    const char *list = strstr(remark, " with neighbours [");
    if (!list || list == remark || remark + strspn(remark, "BS/0123456789,-") != list)
        return;
    (void)snprintf(scan->listed_rule, LONGEST_HEADER, "%.*s", (int)(list - remark), remark);
    (void)snprintf(scan->listed_neighbours, LONGEST_HEADER, "%s", strchr(list, '['));
}

/* Whether the comment with a list of offsets applies. Golly keeps comments when someone changes the rule,
 * so beside an ordinary rule the comment is out of date. */
static bool has_listed_rule(const PatternScan *scan)
{
    const char *rule = scan->rule;
    return *scan->listed_rule &&
           (!*rule || starts_with(rule, LISTED_NEIGHBOURS) || starts_with(rule, "MAP") ||
            (lower_case(*rule) == 'r' && is_digit(rule[1])));
}

void choose_rule(PatternScan *scan)
{
    char *rule = scan->rule;
    if (!has_listed_rule(scan)) {
        *scan->listed_neighbours = '\0';
        return;
    }
    size_t length = strlen(scan->listed_rule);
    (void)snprintf(scan->listed_rule + length, LONGEST_HEADER - length, "%s", rule + strcspn(rule, ":"));
    memcpy(rule, scan->listed_rule, LONGEST_HEADER);
}

bool is_spreadsheet_error(const char *text)
{
    size_t length = strcspn(text, " \t\n,;");
    return *text == '#' && (text[length - 1] == '!' || text[length - 1] == '?' || memchr(text, '/', length) ||
                            (text[1] == '#' && (text[length] == ',' || text[length] == ';')));
}

static bool parse_comment(PatternScan *scan, const char *line)
{
    const char *rest;
    int64_t number;
    if (starts_with(line, "#CXRLE"))
        return read_golly_extension(scan, line);
    if ((rest = after_tag(line, "#P")) && *rest) {
        const char *first = rest;
        if (!take_integer(&first, &number) && !scan->says_life)
            return true;
        Cell block;
        if (!parse_life_cell(scan, rest, &block))
            return !scan->says_life;
        scan->block = block;
        scan->has_block = true;
    } else if (rest) {
        scan->block = (Cell){LIFE_MIDDLE, LIFE_MIDDLE};
    } else if (((rest = after_tag(line, "#R")) && holds_rule(scan, line, rest)) ||
               (scan->says_mcell && (rest = after_tag(line, "#RULE")))) {
        note_rule(scan, rest);
    } else if (scan->says_life && same_word(line, "#N") && !*scan->rule) {
        note_rule(scan, "B3/S23");
    } else if (scan->says_macrocell && (rest = after_tag(line, "#G"))) {
        note_generation(scan, rest);
    } else if ((rest = after_tag(line, "#GAME"))) {
        scan->mcell_game = excerpt(rest);
    } else if ((rest = after_tag(line, "#BOARD"))) {
        scan->mcell_board = excerpt(rest);
    } else if ((rest = after_tag(line, "#WRAP"))) {
        scan->mcell_wraps = *rest == '1';
    } else if ((rest = after_tag(line, "#C"))) {
        note_listed_neighbours(scan, rest);
    }
    const char *version = after_tag(line, "#Life");
    scan->says_life |= version && starts_with(version, "1.0");
    scan->says_mcell |= after_tag(line, "#MCell") != NULL;
    if (is_spreadsheet_error(line))
        scan->error_value_line = scan->fault_line;
    scan->hash_picture |= line[0] == '#' && line[1] && !line[strspn(line, "#.")];
    return true;
}

bool read_comment(PatternScan *scan)
{
    char line[LONGEST_HEADER];
    scan->fault_line = scan->source->line;
    (void)source_read_line(scan->source, line, sizeof line); /* The rest of a longer one is only a remark. */
    TRY(parse_comment(scan, trim(line)));
    scan->fault_line = 0;
    return true;
}

/* Works out how many states the file's rule has. `state` is only for the message. A file without a rule
 * may have any state, and the run's rule is checked later, when the pattern is placed. */
static bool count_states(PatternScan *scan, int64_t state)
{
    const char *rule = has_listed_rule(scan) ? scan->listed_rule : scan->rule;
    ParsedRule parsed;
    Error cause;
    scan->is_history = rule_parse(scan->rule, &parsed, &cause) && parsed.has_marks;
    if (*rule && !rule_parse(rule, &parsed, &cause))
        return refuse(scan->error, "state %" PRId64 " is a third cell state, under the rule %s: %s", state,
                      excerpt(rule).text, cause.message);
    scan->states = *rule && !scan->is_history ? rule_states(&parsed.rule) : MAX_STATES;
    return true;
}

bool names_two_states(PatternScan *scan)
{
    return (scan->states || count_states(scan, 2)) && scan->states == 2;
}

bool convert_state(PatternScan *scan, int64_t *state)
{
    enum { BOUNDARY_CELL = 6 };
    if (!scan->states && !count_states(scan, *state))
        return false;
    if (*state >= scan->states)
        return refuse(scan->error, "state %" PRId64 " is %s; the rule %s has the states 0 to %d", *state,
                      scan->states == 2 ? "a third cell state" : "too high",
                      *scan->rule ? excerpt(scan->rule).text : "with the most", scan->states - 1);
    if (scan->is_history && *state == BOUNDARY_CELL)
        return refuse(scan->error, "it has boundary cells (state 6 of LifeHistory and LifeSuper), which kill "
                                   "their neighbours and are not supported; erase them in Golly");
    *state = scan->is_history ? *state % 2 : *state;
    return true;
}

bool refuse_too_large(PatternScan *scan)
{
    return refuse(scan->error,
                  "the pattern is too large; no universe has a side of more than %" PRId64 " cells",
                  MAX_SIDE);
}
