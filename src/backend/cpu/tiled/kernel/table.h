/* The inner loops of the tiled layout, and the tiles as they see them. A bitplane of a tile is 32 words, each
 * holding 64 cells of one row. */
#pragma once

#include "backend/cpu/simd/kernel.h"

enum { TILE_ROWS = 32, TILE_COLUMNS = 64 };

/* Returns which of a tile's words holds a row, for vectors of so many words. step.h gives the reason for this
 * order. */
static inline int64_t tile_word_of_row(const Stencil *stencil, int64_t vector_words, int64_t row)
{
    int64_t vectors = TILE_ROWS / vector_words;
    bool is_dealt = stencil->reach.rows == 1 && stencil->reach.columns == 1;
    return is_dealt ? row % vectors * vector_words + row / vectors : row;
}

/* Marks the cells of a tile that lie in one of the marked rows and in one of the marked columns. */
typedef struct {
    uint64_t rows, columns;
} TileMask;

/* A tile's place in the arrays of a pool. Number 0 stands for every tile that has not been made, and is
 * always empty. */
typedef uint32_t TileId;

/* The directions from a tile to the 3 x 3 tiles around it, column by column. A set of directions has a bit
 * for each. */
enum { NORTH_WEST, WEST, SOUTH_WEST, NORTH, HERE, SOUTH, NORTH_EAST, EAST, SOUTH_EAST, DIRECTIONS };

typedef enum {
    TILE_INNER,   /* all its cells are the block's own, and it needs no ghosts from another block */
    TILE_OUTER,   /* all its cells are the block's own, but it needs ghosts */
    TILE_GENERAL, /* it needs masks, or the rule has more than two states or 3 x 3 cells */
    TILE_GHOST    /* it is never stepped */
} TileKind;

/* The counts of a tile's own cells in one phase. `changes` were made by the step that led to that phase. */
typedef struct {
    uint16_t population, changes, dying;
} TileCounts;

/* What a tile has besides its cells. It fills one cache line. */
typedef struct {
    TileId around[DIRECTIONS];
    int32_t row, column;  /* in tiles, from the block's top-left one */
    TileCounts counts[2]; /* for each phase; a sleeping tile's stay true */
    uint32_t border_index;

    /* A set of directions. If a difference reaches in one of them, the kernel calls the step's `alert`,
     * because the tile there has to be made or an edge has changed. */
    uint16_t alerts;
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

/* The work of one generation, which may be done in several calls. */
typedef struct TileStep TileStep;
struct TileStep {
    const Stencil *stencil;
    const RuleProgram *program; /* for a rule of reach 1 other than Conway's */
    TileArrays *arrays;

    /* The phase that is read. The other phase holds the generation before, until it is overwritten. */
    int source;

    /* So many tiles are awake that waking one only sets its flag. The list is made from the flags
     * afterwards. */
    bool is_crowded;
    void (*alert)(TileStep *step, TileId id, unsigned reached);
    void *cells;

    /* Sums over the stepped tiles: by how much their counts grew, and a hash of their differences. */
    Counts growth;
    uint64_t signature;
};

typedef struct TileKernel {
    /* Steps the awake tiles of the kinds up to last_kind, and wakes the tiles that their differences reach.
     * The other tiles stay in the list. */
    void (*step_awake)(TileStep *step, TileKind last_kind);

    /* A tile of the general kind takes this call and then `commit`. This call finds which cells are born or
     * survive, under a rule with offsets or of 3 x 3 cells. */
    void (*apply_rule)(const TileStep *step, TileId id, uint64_t next[TILE_ROWS]);

    /* Stores `next` in the other phase, and ages the dying cells. Cells outside `updated` keep what that
     * phase had, and only the cells in `own` are counted. Returns where the tile differs from two generations
     * before. */
    TileMask (*commit)(TileStep *step, TileId id, const uint64_t next[TILE_ROWS], TileMask updated,
                       TileMask own);

    /* Counts the live cells in the marked columns of so many consecutive words. */
    int64_t (*count_columns)(const uint64_t *words, int64_t rows, uint64_t columns);
} TileKernel;
