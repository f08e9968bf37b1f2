/* What the readers of the pattern formats share during one scan over a pattern's text. A reader's message
 * gives only the cause, and the caller adds the file and the line. */
#pragma once

#include "base/source.h"
#include "base/words.h"
#include "cells.h"

enum { LONGEST_HEADER = 4096 };

#define NPY_SIGNATURE "\x93NUMPY"

/* Life 1.05 and 1.06 count from their middle; this is added to keep their coordinates positive. */
#define LIFE_MIDDLE (INT64_C(1) << 61)

typedef enum {
    FORMAT_RLE,
    FORMAT_PLAINTEXT,
    FORMAT_LIFE,
    FORMAT_MATRIX,
    FORMAT_MACROCELL,
    FORMAT_NPY,
    FORMAT_MCELL,
    FORMAT_APGCODE
} Format;

typedef struct {
    Source *source;
    Error *error;
    Cells cells;
    int64_t fault_line; /* the line of a fault that the source has already moved past, or else 0 */

    /* A comment has named the format: Life 1.05 or 1.06, macrocell, or MCell. */
    bool says_life, says_macrocell, says_mcell;
    bool hash_picture;        /* a comment looked like a row of cells drawn with '#' */
    int64_t error_value_line; /* where a comment looked like a spreadsheet's error in a first field */
    bool has_counts;          /* rows of plaintext may have counts, as in dbLife */
    bool has_block;
    Cell block; /* where the next row goes, from the last #P */
    char rule[LONGEST_HEADER];
    char listed_rule[LONGEST_HEADER], listed_neighbours[LONGEST_HEADER]; /* from life-analysis's comment */
    Excerpt generation, mcell_game, mcell_board;
    bool mcell_wraps;
    int states;          /* how many the file's rule has; 0 until a cell needs to know */
    bool is_history;     /* the rule has two states, and the file's further states only mark cells */
    int array_states;    /* of the run's rule, if an array's items are states; 0 if they are alive or dead */
    uint64_t items_hash; /* of an array's items other than 0 and 1, or 0 if it has none */
    bool has_position;
    Cell position;

    int64_t rows, columns; /* of the box at (0, 0), as declared or written */
    bool cut_short;
} PatternScan;

/* Skips spaces and tabs, and returns the next character without taking it. */
int skip_blanks(Source *source);

/* Moves past spaces and a whole number with an optional sign. One beyond 2^60 reads as 2^60. */
bool take_integer(const char **at, int64_t *value);

/* Reads a line that is not a comment; one that is too long is refused. It sets fault_line. */
bool read_short_line(PatternScan *scan, char *line, size_t size);

/* Whether `text` starts with the likes of #N/A or #DIV/0!, which must not be taken for a comment. */
bool is_spreadsheet_error(const char *text);

/* Reads a line that starts with '#' or '!', and notes what it says. */
bool read_comment(PatternScan *scan);

/* Call this after the last line. If a comment gave a rule with a list of offsets, that rule replaces the
 * one in the header, which only stands in for it. */
void choose_rule(PatternScan *scan);

/* Reads the comments at the top, and tells the format from them and from what follows. */
bool recognise_format(PatternScan *scan, Format *format);

/* Reads a line that holds `x y`, and makes it a Life 1.05 or 1.06 coordinate. */
bool parse_life_cell(PatternScan *scan, const char *line, Cell *cell);

/* Turns a state above 1, as the file has it, into the cell's. It refuses one that the file's rule lacks. */
bool convert_state(PatternScan *scan, int64_t *state);

/* Whether the file names a rule with two states. */
bool names_two_states(PatternScan *scan);

/* A run of cells in any state, as the file has it. */
static inline bool add_states(PatternScan *scan, int64_t row, int64_t column, int64_t length, int64_t state)
{
    return (state < 2 || convert_state(scan, &state)) &&
           (!state ||
            (cells_use_state(&scan->cells, (int)state) && cells_add(&scan->cells, row, column, length)));
}

/* RLE and MCell write the states from 1 to 24 as A to X. Each further 24 have a small letter before that. */
enum { STATE_LETTERS = 24 };

static inline bool is_state_letter(int c)
{
    return c >= 'A' && c < 'A' + STATE_LETTERS;
}

/* Refuses a pattern that is larger than any universe. It always returns false. */
bool refuse_too_large(PatternScan *scan);

static inline bool is_mcell_row(const char *line)
{
    return line[0] == '#' && line[1] == 'L' && (!line[2] || is_space(line[2]));
}

/* The length of the apgcode that `text` starts with, or 0 if it starts with none. */
size_t apgcode_length(const char *text);

/* The readers, one for each format. read_life is for Life 1.05 and 1.06. */
bool read_apgcode(PatternScan *scan);
bool read_rle(PatternScan *scan);
bool read_plaintext(PatternScan *scan);
bool read_life(PatternScan *scan);
bool read_matrix(PatternScan *scan);
bool read_npy(PatternScan *scan);
bool read_mcell(PatternScan *scan);
