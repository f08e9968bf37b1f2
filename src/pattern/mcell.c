/* The files of Mirek's Cellebration. Every line has a tag, and those tagged #L hold the cells, much as RLE
 * does:
 *
 *     #MCell 4.20
 *     #GAME Generations
 *     #RULE /2/3
 *     #BOARD 80x60        columns first
 *     #WRAP 1             a torus
 *     #L 2A$2B            . is dead, A to X are states 1 to 24, aA is 25, bA is 49
 *
 * Under a rule with two states, the letters are the ages of live cells. As in Golly, the board is the
 * universe, and the cells go in its middle. */
#include "base/arithmetic.h"
#include "scan.h"

#include <inttypes.h>
#include <string.h>

static bool check_game(PatternScan *scan)
{
    const char *game = scan->mcell_game.text;
    if (!*game || same_word(game, "Life") || same_word(game, "Generations") ||
        same_word(game, "Larger than Life"))
        return true;
    scan->fault_line = 1;
    return refuse(scan->error,
                  "it is an MCell file of the rule family '%s'; only Life, Generations and "
                  "Larger than Life are supported",
                  game);
}

static bool add_board_to_rule(PatternScan *scan)
{
    const char *at = scan->mcell_board.text;
    int64_t columns, rows;
    if (!*at)
        return true;
    bool has_columns = take_integer(&at, &columns);
    at = skip_spaces(at);
    const char *after_cross = lower_case(*at) == 'x' ? at + 1 : "";
    if (!has_columns || !take_integer(&after_cross, &rows) || *after_cross)
        return refuse(scan->error, "cannot read '#BOARD %s'; write columns and rows, as in #BOARD 80x60",
                      scan->mcell_board.text);
    size_t length = strlen(scan->rule);
    (void)snprintf(scan->rule + length, sizeof scan->rule - length, "%s:%c%" PRId64 ",%" PRId64,
                   length ? "" : "B3/S23", scan->mcell_wraps ? 'T' : 'P', columns, rows);
    return true;
}

/* Reads the item that begins with the character `c`, and repeats it `length` times. `next` is the place of
 * the next cell. */
static bool read_item(PatternScan *scan, int c, int64_t length, Cell *next)
{
    int64_t state = 0;
    if (c >= 'a' && c <= 'j' && is_state_letter(source_peek(scan->source))) {
        state = (int64_t)STATE_LETTERS * (c - 'a' + 1);
        c = source_next(scan->source);
    }
    if (is_state_letter(c))
        state += c - 'A' + 1;
    else if (c != '.' && c != '$')
        return refuse(scan->error,
                      "%s has no meaning in an MCell file; write . for a dead cell, A to X for the "
                      "other states, and $ for the end of a row",
                      character_name(c).text);
    *next = c == '$' ? (Cell){next->row + length, 0} : (Cell){next->row, next->column + length};
    if (next->row >= MAX_SIDE || next->column > MAX_SIDE)
        return refuse_too_large(scan);
    if (state > 1 && (same_word(scan->mcell_game.text, "Life") || names_two_states(scan)))
        state = 1;
    return add_states(scan, next->row, next->column - length, length, state);
}

bool read_mcell(PatternScan *scan)
{
    Source *source = scan->source;
    Cell next = {0};
    int64_t count = 0;
    TRY(check_game(scan));
    for (int c; (c = source_peek(source)) != EOF;) {
        if (c == '#') {
            (void)source_look_ahead(source);
            if (is_mcell_row(source->at))
                source->at += strlen("#L");
            else if (!read_comment(scan))
                return false;
        } else if (is_digit(source_next(source))) {
            count = min64(10 * count + (c - '0'), MAX_SIDE + 1);
        } else if (!is_space(c)) {
            TRY(read_item(scan, c, max64(count, 1), &next));
            count = 0;
        }
    }
    return check_game(scan) && add_board_to_rule(scan);
}
