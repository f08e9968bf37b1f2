/* Run-length encoding, with Golly's extensions. After an optional header, each item is a count and a letter:
 *
 *     x = 3, y = 3, rule = B3/S23        ..O
 *     2bo$obo$b2o!                       O.O      b is dead, o is alive, $ ends a row, ! ends the pattern
 *                                        .OO
 *
 * With more states, . is dead, A to X are 1 to 24, pA is 25, qA is 49, and so on.
 *
 * Files reach gigabytes, so read_runs works straight on the source's buffer, and leaves all that is rare to
 * read_body. */
#include "base/arithmetic.h"
#include "scan.h"

#include <string.h>

static bool take_key(const char **at, const char *key)
{
    const char *name = skip_spaces(*at);
    name = skip_spaces(name + (*name == ',' || *name == ';'));
    if (!starts_with(name, key) || *skip_spaces(name + strlen(key)) != '=')
        return false;
    *at = skip_spaces(skip_spaces(name + strlen(key)) + 1);
    return true;
}

static bool read_header(PatternScan *scan)
{
    char line[LONGEST_HEADER];
    TRY(read_short_line(scan, line, sizeof line));
    char *comment = strchr(line, '#');
    if (comment && !starts_with(comment - 2, ",N")) /* N# is a neighbourhood of Larger than Life. */
        *comment = '\0';
    const char *at = trim(line);
    bool ok = take_key(&at, "x") && take_integer(&at, &scan->columns) && take_key(&at, "y") &&
              take_integer(&at, &scan->rows) && min64(scan->rows, scan->columns) >= 0;
    if (ok && take_key(&at, "rule") && !strpbrk(at, "$!")) {
        if (*at)
            memcpy(scan->rule, at, strlen(at) + 1);
    } else if (!ok || at[strspn(at, ", \t")]) {
        return refuse(scan->error,
                      "cannot read the header '%s'; write it as x = 3, y = 3, rule = B3/S23 on a "
                      "line of its own",
                      excerpt(line).text);
    }
    if (max64(scan->rows, scan->columns) > MAX_SIDE)
        return refuse_too_large(scan);
    scan->fault_line = 0;
    return true;
}

static bool refuse_character(PatternScan *scan, int c)
{
    return refuse(scan->error,
                  "%s has no meaning in RLE; write b for a dead cell, o for a live one, $ for the "
                  "end of a row and ! for the end",
                  character_name(c).text);
}

typedef enum { OTHER, DEAD, LIVE, DIGIT, ROW_END, SPACE } Meaning;

static const unsigned char meanings[256] = {
    ['b'] = DEAD,    ['.'] = DEAD,   ['o'] = LIVE,   ['A'] = LIVE,  ['0'] = DIGIT,
    ['1'] = DIGIT,   ['2'] = DIGIT,  ['3'] = DIGIT,  ['4'] = DIGIT, ['5'] = DIGIT,
    ['6'] = DIGIT,   ['7'] = DIGIT,  ['8'] = DIGIT,  ['9'] = DIGIT, [' '] = SPACE,
    ['$'] = ROW_END, ['\t'] = SPACE, ['\n'] = SPACE, ['\f'] = SPACE};

typedef struct {
    int64_t row, column;
    int64_t count;         /* NO_COUNT until a digit comes */
    int64_t rows, columns; /* around the cells written, dead ones too */
} Cursor;

enum { NO_COUNT = -1 };

static void note_written(Cursor *cursor)
{
    if (cursor->column > 0) {
        cursor->rows = cursor->row + 1;
        cursor->columns = max64(cursor->columns, cursor->column);
    }
}

/* Reads as far as the end of the source's buffer or the first character that is not part of a run. */
static bool read_runs(PatternScan *scan, Cursor *shared)
{
    Cursor cursor = *shared; /* a local copy stays in registers */
    const char *at = scan->source->at;
    for (Meaning meaning; (meaning = meanings[(unsigned char)*at]) != OTHER; at++) {
        if (meaning == DIGIT) {
            cursor.count = min64(max64(cursor.count, 0) * 10 + (*at - '0'), MAX_SIDE + 1);
            continue;
        }
        if (meaning == SPACE) {
            scan->source->line += *at == '\n';
            continue;
        }
        int64_t length = cursor.count == NO_COUNT ? 1 : cursor.count;
        cursor.count = NO_COUNT;
        if (length == 0)
            return refuse(scan->error, "a count of 0 stands before '%c'; a count is 1 or more", *at);
        if (meaning == ROW_END) {
            note_written(&cursor);
            cursor.row += length;
            cursor.column = 0;
        } else {
            cursor.column += length;
        }
        if (cursor.column > MAX_SIDE || cursor.row + (meaning != ROW_END) > MAX_SIDE)
            return refuse_too_large(scan);
        if (meaning == LIVE && !add_states(scan, cursor.row, cursor.column - length, length, 1))
            return false;
    }
    scan->source->at = at;
    *shared = cursor;
    return true;
}

/* Reads a state of one or two letters, and adds its run. Old files have x and y for live cells, so under a
 * rule with two states those letters are never the first of two. */
static bool read_state(PatternScan *scan, Cursor *cursor)
{
    int c = source_next(scan->source);
    bool is_old_mark = c == 'x' || c == 'y';
    bool is_prefix = c >= 'p' && c <= 'y' && is_state_letter(source_peek(scan->source)) &&
                     !(is_old_mark && names_two_states(scan));
    if (!is_prefix && !is_old_mark && !is_state_letter(c))
        return refuse_character(scan, c);
    int64_t state = is_prefix     ? STATE_LETTERS * (c - 'p' + 1) + source_next(scan->source) - 'A' + 1
                    : is_old_mark ? 1
                                  : c - 'A' + 1;
    int64_t length = cursor->count == NO_COUNT ? 1 : cursor->count;
    if (length == 0)
        return refuse(scan->error, "a count of 0 stands before '%c'; a count is 1 or more", c);
    cursor->count = NO_COUNT;
    cursor->column += length;
    if (cursor->column > MAX_SIDE || cursor->row >= MAX_SIDE)
        return refuse_too_large(scan);
    return add_states(scan, cursor->row, cursor->column - length, length, state);
}

static bool read_body(PatternScan *scan, Cursor *cursor)
{
    Source *source = scan->source;
    while (source_peek(source) != EOF) {
        TRY(read_runs(scan, cursor));
        if (source->at == source->end)
            continue;
        (void)source_look_ahead(source);
        int c = source_peek(source);
        size_t wide_space = space_length(source->at);
        if (c == '!')
            return cursor->count == NO_COUNT ||
                   refuse(scan->error, "a count stands before the '!'; a b, o or $ is missing");
        if (wide_space)
            source->at += wide_space;
        else if (!(c == '#' ? read_comment(scan) : read_state(scan, cursor)))
            return false;
    }
    scan->cut_short = true;
    return true;
}

bool read_rle(PatternScan *scan)
{
    bool has_header = is_rle_header(skip_spaces(scan->source->at));
    Cursor cursor = {.count = NO_COUNT};
    if ((has_header && !read_header(scan)) || !read_body(scan, &cursor))
        return false;
    note_written(&cursor);
    if (!has_header) {
        scan->rows = cursor.rows;
        scan->columns = cursor.columns;
    }
    return true;
}
