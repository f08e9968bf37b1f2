/* Formats that draw a character a cell: plaintext, and Life 1.05 with its relative, Life 1.06. David Bell's
 * dbLife is plaintext in which a count may stand before a character, as in "2.3O". */
#include "base/arithmetic.h"
#include "scan.h"

/* Skips the spaces that start a line, and counts them. */
static int64_t take_indentation(Source *source)
{
    int64_t count = 0;
    for (int c; (c = source_peek(source)) != '\n' && is_space(c); count++)
        (void)source_next(source);
    return count;
}

/* Some people draw dead cells as spaces, so rows that are indented unequally have two meanings. */
static bool check_indentation(PatternScan *scan, int64_t indentation, int64_t *usual)
{
    if (*usual < 0)
        *usual = indentation;
    return indentation == *usual ||
           refuse(scan->error,
                  "this row is indented unlike the first; write a dead cell as '.', not as a space");
}

static bool is_cell(int c)
{
    return c == '.' || c == '*' || lower_case(c) == 'o' || lower_case(c) == 'x';
}

static bool read_row(PatternScan *scan, Cell start, int64_t *width)
{
    Source *source = scan->source;
    int c;
    for (*width = 0;; source->at++) {
        int64_t count = 0;
        bool is_counted = false;
        for (; is_digit(c = source_peek(source)) && scan->has_counts; source->at++, is_counted = true)
            count = min64(10 * count + (c - '0'), MAX_SIDE + 1);
        if (is_counted && (count == 0 || !is_cell(c)))
            return refuse(scan->error, "a count in a row of cells is 1 or more, and stands before '.' or O");
        if (!is_cell(c))
            break;
        count = max64(count, 1);
        if (*width + count > MAX_SIDE)
            return refuse_too_large(scan);
        TRY(c == '.' || cells_add(&scan->cells, start.row, start.column + *width, count));
        *width += count;
    }
    int after = skip_blanks(source);
    if (after != '\n' && after != EOF)
        return refuse(
            scan->error,
            "%s has no meaning in a row of cells; write '.' for a dead cell and O or * for a live one",
            character_name(c).text);
    (void)source_next(source);
    return true;
}

bool read_plaintext(PatternScan *scan)
{
    Source *source = scan->source;
    int64_t usual_indentation = -1;
    for (int64_t row = 0; source_peek(source) != EOF;) {
        int64_t indentation = take_indentation(source), width = 0;
        int c = source_peek(source);
        if (c == '!' || c == '#') {
            TRY(read_comment(scan));
            continue;
        }
        if (c != '\n' && c != EOF && !check_indentation(scan, indentation, &usual_indentation))
            return false;
        if (scan->has_block)
            return refuse(scan->error,
                          "a #P block follows rows that have none; start the file with #Life 1.05");
        if (!read_row(scan, (Cell){row++, 0}, &width))
            return false;
        scan->rows = width > 0 ? row : scan->rows;
        scan->columns = max64(scan->columns, width);
    }
    return !scan->hash_picture ||
           refuse(scan->error, "a line of only '#' and '.' may be a comment or cells; write O for a live "
                               "cell, and ! before a comment");
}

static bool read_life_cell(PatternScan *scan)
{
    char line[256];
    Cell cell;
    TRY(read_short_line(scan, line, sizeof line));
    TRY(parse_life_cell(scan, line, &cell));
    scan->fault_line = 0;
    return cells_add(&scan->cells, cell.row, cell.column, 1);
}

/* As in Golly, one file may mix blocks and coordinates, and an empty line is no row. */
bool read_life(PatternScan *scan)
{
    Source *source = scan->source;
    int64_t usual_indentation = -1;
    bool ok = true;
    scan->has_counts = false; /* A number starts a pair of coordinates here. */
    while (ok && source_peek(source) != EOF) {
        int64_t indentation = take_indentation(source), width;
        int c = source_peek(source);
        if (c == '\n' || c == EOF) {
            (void)source_next(source);
        } else if (c == '#' || c == '!') {
            scan->says_life = true;
            ok = read_comment(scan);
        } else if (is_digit(c) || c == '-' || c == '+') {
            ok = read_life_cell(scan);
        } else {
            ok = check_indentation(scan, indentation, &usual_indentation) &&
                 read_row(scan, scan->block, &width);
            scan->block.row++;
        }
    }
    return ok;
}
