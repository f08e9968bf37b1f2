/* The inner loops of the tiled layout, and the tiles as they see them. A plane of a tile is 32 words, each
 * holding 64 cells of one row. */
#pragma once

#include "backend/cpu/simd/kernel.h"

enum { TILE_ROWS = 32, TILE_COLUMNS = 64 };

/* Which of a tile's words holds a row, for vectors of so many words. step.h gives the reason. */
static inline int64_t tile_word_of_row(const Stencil *stencil, int64_t vector_words, int64_t row)
{
    int64_t vectors = TILE_ROWS / vector_words;
    bool is_dealt = stencil->reach.rows == 1 && stencil->reach.columns == 1;
    return is_dealt ? row % vectors * vector_words + row / vectors : row;
}

/* Some cells of a tile: those in one of the rows and one of the columns. */
typedef struct {
    uint64_t rows, columns;
} TileMask;

/* A tile's place in the arrays of a pool. Number 0 stands for every tile that has not been made, and is
 * always empty. */
typedef uint32_t TileId;

/* From a tile to the 3 x 3 tiles around it, column by column. A set of directions has a bit for each. */
enum { NORTH_WEST, WEST, SOUTH_WEST, NORTH, HERE, SOUTH, NORTH_EAST, EAST, SOUTH_EAST, DIRECTIONS };

typedef enum {
    TILE_INNER,   /* all its cells are the block's own, and it needs no ghosts from another block */
    TILE_OUTER,   /* the same, but it does need those */
    TILE_GENERAL, /* it needs masks, or the rule has more than two states or 3 x 3 cells */
    TILE_GHOST    /* it is never stepped */
} TileKind;

/* Of the own cells. `changes` were made by the step that led to this phase. */
typedef struct {
    uint16_t population, changes, dying;
} TileCounts;

/* What a tile has besides its cells. It fills one cache line. */
typedef struct {
    TileId around[DIRECTIONS];
    int32_t row, column;  /* in tiles, from the block's top-left one */
    TileCounts counts[2]; /* for each phase; a sleeping tile's stay true */
    uint32_t border_index;
    uint16_t alerts; /* if a difference reaches in one of these directions, the layout has work to do */
    uint8_t kind;
    bool is_written;
} Tile;

typedef struct {
    TileId *ids;
    int64_t count;
} TileList;

/* Making a tile may move all of these arrays. */
typedef struct {
    Tile *tiles;
    uint64_t *cells[2]; /* for each phase, `tile_words` for each tile */
    int64_t tile_words;
    TileList awake[2];     /* to be stepped when that phase is the source */
    uint8_t *is_asleep[2]; /* 1 for a tile that can be stepped, and is not in that list */
} TileArrays;

/* One generation's work, which may be done in several calls. */
typedef struct TileStep TileStep;
struct TileStep {
    const Stencil *stencil;
    const RuleProgram *program; /* for a rule of reach 1 other than Conway's */
    TileArrays *arrays;
    int source;      /* the other phase holds the generation before, until it is overwritten */
    bool is_crowded; /* the woken tiles need only their flags, as their list will be made from those */
    void (*alert)(TileStep *step, TileId id, unsigned reached);
    void *cells;

    /* Sums over the tiles: by how much their counts grew, and a hash of the differences. */
    Counts growth;
    uint64_t signature;
};

typedef struct TileKernel {
    /* Steps the awake tiles up to this kind, and wakes what they reach. The others stay in the list. */
    void (*step_awake)(TileStep *step, TileKind last_kind);

    /* A tile of the general kind takes two calls. The first finds which cells are born or survive, under a
     * rule with offsets or of 3 x 3 cells. */
    void (*apply_rule)(const TileStep *step, TileId id, uint64_t next[TILE_ROWS]);

    /* The second stores that, and ages the dying cells. Those outside `updated` keep what the target had.
     * It returns where the tile differs from two generations before. */
    TileMask (*commit)(TileStep *step, TileId id, const uint64_t next[TILE_ROWS], TileMask updated,
                       TileMask own);

    /* The live cells in some columns of consecutive words. */
    int64_t (*count_columns)(const uint64_t *words, int64_t rows, uint64_t columns);
} TileKernel;
