/* Random starts. The formula is in docs/reference/file-format.md, and never changes. */
#pragma once

#include "model/universe.h"

/* Writes the plain row of `columns` cells that begins at (row, first_column). */
void soup_row(uint64_t seed, double density, int64_t row, int64_t first_column, int64_t columns,
              uint64_t *cells);

/* A symmetry is a set of maps of the box onto itself. The maps are numbered from 0 to 7. If a map's number
 * has the bit of value 1, the map mirrors left and right. With the bit of value 2, it mirrors top and
 * bottom. With the bit of value 4, it then swaps rows and columns. A symmetry has bit m set for each of
 * its maps m, except for map 0, which changes nothing. */
typedef enum {
    SYMMETRY_NONE = 0,
    SYMMETRY_C2 = 1 << 3,
    SYMMETRY_C4 = 1 << 3 | 1 << 5 | 1 << 6,
    SYMMETRY_D2 = 1 << 1,
    SYMMETRY_D4 = 1 << 1 | 1 << 2 | 1 << 3,
    SYMMETRY_D2_X = 1 << 4,
    SYMMETRY_D4_X = 1 << 3 | 1 << 4 | 1 << 7,
    SYMMETRY_D8 = 0xFE
} Symmetry;

static inline bool symmetry_needs_square(Symmetry symmetry)
{
    return symmetry >> 4 != 0;
}

typedef struct {
    uint64_t seed;
    double density;
    Symmetry symmetry;
    Extent box;
} Soup;

/* Writes a region of the box as plain rows, `pitch` words apart. In a symmetric soup, each cell is the plain
 * soup's at the first place of its orbit, in reading order. */
void soup_region(const Soup *soup, Region region, uint64_t *cells, int64_t pitch);
