/* The field on which a soup search runs its soups (src/soups), and the loop that steps it.
 *
 * It is a square of small tiles. With a rim of four cells, a tile is a window of 32 x 32, which stays in
 * registers for a pass of four generations. A tile sleeps while its window is the same as one pass before.
 *
 * A column of tiles is a strip, with one 32-bit number for each row. The rows are dealt out in turn to as
 * many planes as a window has vectors. So a vector is one load, and the rows above and below it are the
 * vectors before and after. */
#pragma once

#include "backend/cpu/simd/kernel.h"

enum {
    FIELD_PASS = 4,  /* generations, and the cells in a window's rim */
    FIELD_TILE = 24, /* cells along a side */
    FIELD_SIDE = 64, /* tiles along a side */
    WINDOW_WORDS = 16,
    STRIP_ROWS = FIELD_SIDE * FIELD_TILE + 16
};

/* The tile's own columns in a row of its window. No others are stored. */
#define TILE_BITS (((UINT32_C(1) << FIELD_TILE) - 1) << FIELD_PASS)

/* A set of tiles: a word for each strip, and a bit for each strip and each row of tiles that has any. */
typedef struct {
    uint64_t *in_strip, strips, rows;
} FieldTiles;

/* Sixteen bits for each generation of the tile's last pass. */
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
    /* Takes from 1 to so many passes, and returns how many. It stops when all tiles sleep, or when one wakes
     * outside these strips and rows. Some tile must be awake, and none on the field's edge. */
    int64_t (*step)(FieldCells *field, int64_t passes, uint64_t strips, uint64_t rows);
} FieldKernel;
