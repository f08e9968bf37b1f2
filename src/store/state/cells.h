/* Moves the cells of one layer between a file and the ranks of the file's team. Each call is collective, and
 * returns the sum of the whole layer. A rank with no part of the cut passes NULL as its block. */
#pragma once

#include "layout.h"

CellSum cells_write(HdfFile *file, const Layer *layer, const Decomposition *cut, const Block *block);
CellSum cells_read(HdfFile *file, const Layer *layer, const Decomposition *cut, Block *block);

/* Reads the cells without keeping them. */
CellSum cells_sum(HdfFile *file, const Layer *layer, const Universe *universe);
