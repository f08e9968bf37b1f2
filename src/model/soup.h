/* Random starts. The formula is in docs/reference/file-format.md, and never changes. */
#pragma once

#include "model/universe.h"

/* Writes the plain row of `columns` cells that begins at (row, first_column). */
void soup_row(uint64_t seed, double density, int64_t row, int64_t first_column, int64_t columns,
              uint64_t *cells);

/* Each is a set of maps of the box onto itself. Map number m mirrors left and right if it has the bit 1, top
 * and bottom if it has the bit 2, and then swaps rows and columns if it has the bit 4. A set has bit m for
 * map m, and leaves out the identity. */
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
