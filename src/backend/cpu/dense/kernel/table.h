/* How the dense layout keeps cells, as far as the kernels need to know.
 *
 * A slab is a run of whole rows. It is cut into as many equal patches as a vector has bits: 64 side by side,
 * which are the lanes of a word, and one under the other for each word of a vector. A vector holds the same
 * cell of every patch:
 *
 *                  lane 0    lane 1         lane 63
 *                +---------+---------+     +---------+
 *        word 0  |  x      |  x      | ... |  x      |  `height` rows
 *                +---------+---------+     +---------+
 *        word 1  |  x      |  x      | ... |  x      |
 *                +---------+---------+     +---------+
 *                 `width` columns
 *
 * So the neighbours of a vector's cells are simply the vectors around it, and a step needs no shift and no
 * unaligned load. Only past a patch's border does a vector have to be rotated, by a lane or by a word. That
 * also makes the slab a torus for free. Where that is not what is wanted, margins keep its ends apart.
 *
 * The vectors lie in memory column by column. A new column is stored over the westernmost of those that it
 * is made from, which is not needed again. Each generation thus moves the whole picture west by the reach,
 * around the torus, and the `origin` says where it has got to. */
#pragma once

#include "backend/cpu/simd/kernel.h"

/* A column of cells: one lane in one column of vectors. */
typedef struct {
    int64_t column, lane;
} Place;

/* For one column of vectors, the lanes that belong to the block, and those that are walls. */
typedef struct {
    uint64_t own, dead;
} Lanes;

/* The columns of vectors form a ring, around which the cells move. All slabs of a block share it. */
typedef struct {
    int64_t width;      /* in columns of vectors */
    Place origin;       /* of the block's first column */
    const Lanes *lanes; /* for each column of vectors, as they are when the origin is 0 */
} Ring;

/* Counting takes so many vectors at a time, and may read past a column's end. */
enum { COUNTED_ROWS = 8 };

typedef struct {
    uint64_t *cells; /* the first vector of the first column */

    /* The vectors in a column, which is an even number. Each end of a column has room for as many more as the
     * rule's reach. */
    int64_t height;
    int64_t pitch; /* words from one column to the next */

    /* own_rows is a mask in the form of a column: the words of the block's own rows are all ones. In the
     * vectors from whole_from to whole_end, every word is an own row. */
    const uint64_t *own_rows;
    int64_t whole_from, whole_end;

    /* If this is set, the slab does not wrap from top to bottom, although it has no margins there. The ghost
     * rows are then in the first word of the vectors before each column, and in the last word of the vectors
     * after it. */
    bool has_ghost_ends;

    int wall_count;
    int32_t walls[2 * MAX_REACH]; /* the words of a column that stay dead */
} Slab;

static inline uint64_t *slab_column(const Slab *slab, int64_t column)
{
    return slab->cells + column * slab->pitch;
}

/* Returns where a column of cells is now. `home` is where it is when the origin is 0. Only the low six bits
 * of a lane count. */
static inline Place ring_place(const Ring *ring, Place home)
{
    int64_t column = home.column + ring->origin.column, wraps = column >= ring->width;
    return (Place){column - (wraps ? ring->width : 0), (home.lane + ring->origin.lane + wraps) & 63};
}

static inline uint64_t rotate_left(uint64_t word, int64_t by)
{
    return word << (by & 63) | word >> (-by & 63);
}

/* These two read or add 64 bits at any position. They have no branch, and so always touch two words. */
static inline uint64_t bits_get_word(const uint64_t *words, int64_t position)
{
    return words[position >> 6] >> (position & 63) | words[(position >> 6) + 1] << 1 << (~position & 63);
}

static inline void bits_or_word(uint64_t *words, int64_t position, uint64_t bits)
{
    words[position >> 6] |= bits << (position & 63);
    words[(position >> 6) + 1] |= bits >> 1 >> (~position & 63);
}

/* Columns of cells that lie side by side, for all rows of a slab. In `bits` they are packed row by row
 * without gaps, with a word to spare at the end. */
typedef struct {
    uint64_t *bits;
    Place first;
    int64_t columns;
} SlabStrip;

/* A row of a slab that has at most 64 columns of vectors. */
typedef struct {
    uint64_t *cells; /* its word in the first column */
    int64_t pitch, columns;
} ShortRow;

/* Some vectors of some columns, to be counted into a population map. */
typedef struct {
    const uint64_t *cells;
    int64_t rows, columns, pitch;
    int digits;           /* enough for the count of any tile's part in one lane */
    const uint64_t *cuts; /* for each column, the lanes in which a tile ends there, before rotating */
    int64_t rotation;     /* of the lanes */

    /* Lane i of the first column is `lead + i * width` cells into the map, whose tiles are 2^shift wide. */
    int64_t lead, width, shift;
    int64_t first, end;   /* the map's columns of cells that are counted */
    int64_t *map_rows[8]; /* for each word of a vector; NULL leaves it out */
} DenseMapPart;

/* How prefetching moves on: by `pitch` bytes for each column, and within one by `stride` for every TURN_ROWS
 * vectors. Of each stride it fetches the first `bytes`. */
typedef struct {
    int32_t pitch, stride, bytes;
} Prefetch;

/* One generation of one slab, which may be done in several calls, from west to east. */
typedef struct {
    const Stencil *stencil;
    const RuleProgram *program; /* for a rule of reach 1 other than Conway's */
    const Slab *slab;
    Ring ring; /* of the new generation */

    /* Scratch columns with the slab's pitch. `wrapped` has twice as many as the reach, and keeps the first
     * columns of the old generation until the last ones need them. */
    uint64_t *wrapped, *spare;

    const char *upcoming; /* memory to prefetch on the way */
    Prefetch prefetch;
} Step;

typedef struct DenseKernel {
    /* Makes the new columns from `first` to `end`, and adds to `counts` unless that is NULL. */
    void (*step_columns)(const Step *step, int64_t first, int64_t end, Counts *counts);

    /* Transposes 64 x 64 bits. The two may be the same. */
    void (*transpose)(uint64_t *target, const uint64_t *source);

    /* These copy a short row of a slab to and from a plain row. */
    void (*read_row)(const Ring *ring, ShortRow row, uint64_t *plain);
    void (*write_row)(const Ring *ring, ShortRow row, const uint64_t *plain);

    /* These copy columns from a slab to a strip, and back. The strip must be zero before it is gathered. */
    void (*gather_strip)(const Slab *slab, int64_t width, SlabStrip strip);
    void (*scatter_strip)(const Slab *slab, int64_t width, SlabStrip strip);

    /* Copies the column `source`, rotated left, into the given lanes of the column `target`. */
    void (*copy_lanes)(uint64_t *target, uint64_t lanes, const uint64_t *source, int64_t rotation,
                       int64_t height);

    void (*count_map)(const DenseMapPart *part);
} DenseKernel;
