/* Cells written as row,column pairs. */
#pragma once

#include "base/text.h"
#include "model/universe.h"

/* The cells come out sorted, so that the order written makes no difference. `cells` and `count` start as NULL
 * and 0. Pass the cells to free(), after a failure too. */
bool cell_list_parse(const char *text, Cell **cells, int64_t *count, Error *error);

void cell_list_write(const Cell *cells, int64_t count, Text *text);
