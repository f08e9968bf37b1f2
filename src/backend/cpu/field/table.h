/* The field on which a soup search runs its soups (src/soups), and the loop that steps it.
 *
 * The field is a square of small tiles. A tile together with the four cells around it is a padded tile of
 * 32 x 32 cells, which stays in registers for a pass of four generations. A tile sleeps while its padded
 * tile is the same as one pass before.
 *
 * A column of tiles is a strip, with one 32-bit number for each row. A strip is stored in as many sections as
 * a padded tile has vectors, and its rows are dealt out to the sections in turn. So a vector is one load, and
 * the rows above and below it are the vectors before and after. */
#pragma once

#include "backend/cpu/simd/kernel.h"

enum {
    FIELD_PASS = 4,    /* generations in a pass, and so the width of the padding */
    FIELD_TILE = 24,   /* cells along a side */
    FIELD_SIDE = 64,   /* tiles along a side */
    PADDED_WORDS = 16, /* in a padded tile */
    STRIP_ROWS = FIELD_SIDE * FIELD_TILE + 16
};

/* The tile's own columns in a row of its padded tile. No other columns are stored. */
#define TILE_BITS (((UINT32_C(1) << FIELD_TILE) - 1) << FIELD_PASS)

/* A set of tiles: a word for each strip, and a bit for each strip and each row of tiles that has any. */
typedef struct {
    uint64_t *in_strip, strips, rows;
} FieldTiles;

/* A tile's counts in its last pass, with sixteen bits for each generation. */
typedef struct {
    uint64_t populations, changes;
} PassCounts;

typedef struct {
    uint32_t *now, *before; /* the cells; a sleeping tile has the same in both */
    FieldTiles awake;
    uint64_t *spare;            /* an empty word for each strip, where a pass notes the tiles that it wakes */
    const RuleProgram *program; /* NULL for Conway's rule */

    /* What a pass also records, unless it is NULL. */
    uint32_t *seen;     /* every cell that is alive in one of its generations */
    PassCounts *counts; /* of each tile, strip by strip */
} FieldCells;

typedef struct FieldKernel {
    /* Takes at least one pass and at most `passes`, and returns how many it took. It stops early when all
     * tiles sleep, or when a tile wakes outside the given sets of strips and rows. At the start some tile
     * must be awake, and no awake tile may lie on the field's edge. */
    int64_t (*step)(FieldCells *field, int64_t passes, uint64_t strips, uint64_t rows);
} FieldKernel;
