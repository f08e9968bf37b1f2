/* Parses and writes the cells of start.flip and start.damage. */
#include "cell_list.h"

#include "base/memory.h"
#include "base/words.h"
#include "number.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char *skip_separators(const char *at)
{
    for (at = skip_spaces(at); *at && strchr(";,()[]", *at);)
        at = skip_spaces(at + 1);
    return at;
}

static bool take_coordinate(const char **at, int64_t *coordinate, Error *error)
{
    char digits[40] = {0};
    size_t length = 0;
    for (; **at && !space_length(*at) && !strchr(";,()[]", **at) && length + 1 < sizeof digits; ++*at)
        digits[length++] = **at;
    Whole whole;
    if (length + 1 == sizeof digits || !whole_parse(digits, -MAX_SIDE, MAX_SIDE - 1, NULL, &whole, error))
        return false;
    *coordinate = (int64_t)whole;
    return true;
}

static bool take_cell(const char **at, Cell *cell, Error *error)
{
    if (!take_coordinate(at, &cell->row, error) || *(*at = skip_spaces(*at)) != ',')
        return false;
    *at = skip_spaces(*at + 1);
    /* In 1,000,2,000 the commas may mark thousands. */
    return take_coordinate(at, &cell->column, error) && !(**at == ',' && is_digit((*at)[1]));
}

static int compare_cells(const void *first, const void *second)
{
    const Cell *a = first, *b = second;
    if (a->row != b->row)
        return a->row < b->row ? -1 : 1;
    return (a->column > b->column) - (a->column < b->column);
}

bool cell_list_parse(const char *text, Cell **cells, int64_t *count, Error *error)
{
    const char *at = skip_separators(text);
    if (!*at || same_word(text, "none"))
        return true;
    int64_t commas = 0; /* Every cell has one, so there are no more cells than this. */
    for (const char *comma = at; (comma = strchr(comma, ',')); comma++)
        commas++;
    Cell *list = *cells = memory_allocate(commas, sizeof(Cell), error);
    TRY(list);
    for (; *at; at = skip_separators(at)) {
        const char *pair = at;
        Cell cell;
        if (!take_cell(&at, &cell, error))
            return refuse(error,
                          "cannot read a cell at '%.24s'; write row,column pairs of whole numbers, "
                          "separated by spaces, such as 3,4 10,12",
                          pair);
        list[(*count)++] = cell;
    }
    qsort(list, (size_t)*count, sizeof(Cell), compare_cells);
    for (int64_t i = 1; i < *count; i++)
        if (compare_cells(&list[i - 1], &list[i]) == 0)
            return refuse(error, "the cell %" PRId64 ",%" PRId64 " is listed twice; list each cell once",
                          list[i].row, list[i].column);
    return true;
}

void cell_list_write(const Cell *cells, int64_t count, Text *text)
{
    if (count == 0)
        text_printf(text, "none");
    for (int64_t i = 0; i < count; i++)
        text_printf(text, "%s%" PRId64 ",%" PRId64, i ? " " : "", cells[i].row, cells[i].column);
}
