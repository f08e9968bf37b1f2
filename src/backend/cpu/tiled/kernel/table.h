/* The inner loops of the tiled layout. A tile is 32 words, each holding 64 cells of one row. The tiles above
 * and below one adjoin it in memory, and those beside it are a stride away. */
#pragma once

#include "backend/cpu/simd/kernel.h"
#include "tile_set.h"

enum { TILE_ROWS = 32, TILE_COLUMNS = 64 };

/* Which of a tile's words holds a row, for vectors of so many words. step.h gives the reason. */
static inline int64_t tile_word_of_row(const Stencil *stencil, int64_t vector_words, int64_t row)
{
    int64_t vectors = TILE_ROWS / vector_words;
    bool is_dealt = stencil->reach.rows == 1 && stencil->reach.columns == 1;
    return is_dealt ? row % vectors * vector_words + row / vectors : row;
}

/* Which cells of a tile are in play: those in one of the rows and one of the columns. */
typedef struct {
    uint64_t rows, columns;
} TileMask;

/* A tile's live cells are the low half, and the cells that its step changed are the high half. */
typedef uint64_t TileCounts;

/* One generation's work, which may be done in several calls. */
typedef struct TileStep TileStep;
struct TileStep {
    const Stencil *stencil;
    const RuleProgram *program; /* for a rule of reach 1 other than Conway's */
    const uint64_t *source;
    uint64_t *target;        /* it holds the generation before the source's, until it is overwritten */
    TileCounts *tile_counts; /* the target's, in columns of `tile_rows` */
    int64_t stride, tile_rows;
    TileSet awake, woken; /* the tiles to step in this generation, and in the next */
    TileSet occupied;     /* those with live cells in either generation */

    /* Tiles outside `interior` need masks or touch an edge, so the layout steps them. This is called with the
     * members of each group that has any, and returns those that are left to step. */
    Region interior;
    uint64_t (*step_border)(TileStep *step, int64_t group, uint64_t members);
    void *cells;
    int phase; /* the target's */

    /* Sums over the tiles: their number, by how much their counts grew, and a hash of the differences. */
    int64_t stepped;
    Counts growth;
    uint64_t signature;
};

typedef struct TileKernel {
    /* Takes a range of groups out of the awake set, and steps them. */
    void (*step_awake)(TileStep *step, int64_t first_group, int64_t end_group);

    /* Steps the given tiles. Those partly outside the block have two masks: the cells to update, and those to
     * count. The other cells keep what the target had. For whole tiles, `masks` is NULL. */
    Reached (*step_tiles)(TileStep *step, int64_t group, uint64_t members, const TileMask masks[2]);

    /* The live cells in some columns of consecutive words. */
    int64_t (*count_columns)(const uint64_t *words, int64_t rows, uint64_t columns);
} TileKernel;
