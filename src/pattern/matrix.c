/* Matrices of 0 and 1: nested lists, CSV, or numbers between spaces. One state machine reads them all, a
 * character at a time. What ends a row depends on the form: a bracket in nested lists, and otherwise the end
 * of the line. */
#include "scan.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    PatternScan *scan;
    int64_t column;
    int depth;          /* how many brackets are open */
    bool nested;        /* rows have brackets of their own, so a line end means nothing */
    bool closed;        /* the outer bracket has been closed */
    int separator;      /* ',' or ';', once one is seen */
    int64_t separators; /* since the last value of this row */
    bool packed;        /* this row is digits with nothing between them */
    bool gap;           /* a row of only separators has followed the last row */
} Matrix;

static bool add_cell(Matrix *matrix, bool live)
{
    PatternScan *scan = matrix->scan;
    if (matrix->column == MAX_SIDE || scan->rows == MAX_SIDE)
        return refuse_too_large(scan);
    matrix->column++;
    return !live || cells_add(&scan->cells, scan->rows, matrix->column - 1, 1);
}

/* Accepts what spreadsheets and NumPy make of 0 and 1, such as 1.0, 1,0 or 1.000e+00. */
static bool skip_zero_decimals(Matrix *matrix)
{
    Source *source = matrix->scan->source;
    int c = source_peek(source);
    if (c == '.' || (c == ',' && matrix->separator == ';'))
        for ((void)source_next(source); (c = source_peek(source)) == '0';)
            (void)source_next(source);
    if (lower_case(c) == 'e')
        for ((void)source_next(source); (c = source_peek(source)) == '0' || c == '+' || c == '-';)
            (void)source_next(source);
    return !is_digit(c);
}

static bool refuse_value(Matrix *matrix, int c)
{
    return refuse(matrix->scan->error,
                  "a matrix holds only the numbers 0 and 1, but there is %s in row %" PRId64
                  "; if these are x y pairs, start the file with #Life 1.06",
                  is_digit(c) ? "another number" : character_name(c).text, matrix->scan->rows + 1);
}

static bool read_value(Matrix *matrix, int digit)
{
    PatternScan *scan = matrix->scan;
    Source *source = scan->source;
    if (matrix->closed || (matrix->nested && matrix->depth < 2))
        return refuse(scan->error, "a number stands outside the brackets of a row");
    if (matrix->gap || matrix->separators > (matrix->column > 0))
        return refuse(scan->error, "a field is empty; write 0 for a dead cell");
    if (matrix->packed)
        return refuse_value(matrix, digit);
    matrix->separators = 0;
    matrix->packed = matrix->column == 0 && matrix->depth == 0 && is_digit(source_peek(source));
    bool ok = add_cell(matrix, digit == '1');
    for (int c; ok && matrix->packed && ((c = source_peek(source)) == '0' || c == '1'); source->at++)
        ok = add_cell(matrix, c == '1');
    return ok && (skip_zero_decimals(matrix) || refuse_value(matrix, digit));
}

static bool end_row(Matrix *matrix)
{
    PatternScan *scan = matrix->scan;
    int64_t width = matrix->column;
    matrix->gap |= width == 0 && matrix->separators > 0 && scan->rows > 0;
    matrix->column = matrix->separators = 0;
    matrix->packed = false;
    if (width == 0)
        return true;
    if (scan->rows > 0 && width != scan->columns)
        return refuse(scan->error,
                      "row %" PRId64 " has %" PRId64 " numbers, but the rows above have %" PRId64
                      "; give every row of a matrix the same length",
                      scan->rows + 1, width, scan->columns);
    scan->columns = width;
    scan->rows++;
    return true;
}

static bool read_bracket(Matrix *matrix, int c)
{
    bool begun = matrix->scan->rows > 0;
    if (c == '[' ? matrix->depth == 2 || matrix->column > 0 || (begun && !matrix->nested) || matrix->closed
                 : matrix->depth == 0)
        return refuse(matrix->scan->error, "a '%c' is out of place; write a matrix as [[0,1],[1,0]]", c);
    if (c == ']' && matrix->depth == 2 && matrix->column == 0)
        return refuse(matrix->scan->error, "a row is empty; write 0 for each dead cell");
    matrix->depth += c == '[' ? 1 : -1;
    matrix->nested |= matrix->depth == 2;
    matrix->closed = matrix->depth == 0;
    return end_row(matrix);
}

static bool read_separator(Matrix *matrix, int c)
{
    if (matrix->nested && matrix->depth < 2)
        return true;
    if (c == ';' && matrix->depth == 1) /* MATLAB's [0 1; 1 0] */
        return end_row(matrix);
    if (matrix->separator && matrix->separator != c)
        return refuse(matrix->scan->error,
                      "both ',' and ';' separate numbers here; use one of them, and a line for each row");
    matrix->separator = c;
    matrix->separators++;
    return true;
}

static bool refuse_error_value(PatternScan *scan)
{
    return refuse(scan->error,
                  "a spreadsheet's error value, such as #N/A, stands in place of a number; write 0 or 1");
}

static bool skip_comment(PatternScan *scan)
{
    Source *source = scan->source;
    (void)source_look_ahead(source);
    if (is_spreadsheet_error(source->at))
        return refuse_error_value(scan);
    while (source_peek(source) != '\n' && source_peek(source) != EOF)
        (void)source_next(source);
    return true;
}

static bool read_item(Matrix *matrix)
{
    Source *source = matrix->scan->source;
    if (source_peek(source) == '#')
        return skip_comment(matrix->scan);
    if (source_peek(source) == '\n' && !matrix->nested && !end_row(matrix))
        return false;
    int c = source_next(source);
    if (c == '0' || c == '1')
        return read_value(matrix, c);
    if (c == '[' || c == ']')
        return read_bracket(matrix, c);
    if (c == ',' || c == ';')
        return read_separator(matrix, c);
    return c == '"' || is_space(c) || refuse_value(matrix, c);
}

/* Whether the text is CSV with ';' between its numbers, in which a comma starts decimals. One line such as
 * 0,1,0;1,0,1 may look like that too, so the text must have a second line. */
static bool has_decimal_commas(const char *text)
{
    size_t first_line = strcspn(text, "\n");
    return *text != '[' && memchr(text, ';', first_line) && *skip_spaces(text + first_line);
}

bool read_matrix(PatternScan *scan)
{
    Matrix matrix = {.scan = scan, .separator = has_decimal_commas(skip_spaces(scan->source->at)) ? ';' : 0};
    if (scan->error_value_line) {
        scan->fault_line = scan->error_value_line;
        return refuse_error_value(scan);
    }
    while (source_peek(scan->source) != EOF)
        TRY(read_item(&matrix));
    if (matrix.depth > 0)
        return refuse(scan->error, "a ']' is missing at the end; the text may be cut short");
    return end_row(&matrix) && (scan->rows > 0 || refuse(scan->error, "the matrix is empty"));
}
