/* The tiled layout. It keeps an even and an odd generation, its two phases, in tiles of 64 x 32 cells. A step
 * reads one phase and overwrites the other, and so it sees where a tile differs from two generations before.
 *
 * If nothing within reach of a tile differs, its next step would give what the other phase already holds, so
 * the tile can sleep. That covers empty space, still lifes and period 2, and costs nothing while it lasts.
 * Each phase has the set of tiles that are awake, and every difference adds the tiles that it can reach.
 *
 *     phase 0:   t - 2 ........ t            A tile is stepped from t to t + 1 only if
 *                     \       /   \          t differs from t - 2 within its reach.
 *     phase 1:          t - 1 ..... t + 1
 *
 * step.c has the steps, cells.c reads and writes cells, and border.c fills the ghosts. */
#pragma once

#include "backend/cpu/tiled/kernel/table.h"

extern const Layout tiled_layout;

/* The share of its tiles that a tiled layout stepped in the last pass. After a start, it is the share that
 * was written with so many live cells that it is likely to stay awake. */
double tiled_activity(const void *cells);

/* Gives back the memory of a tiled layout's earlier generation. After that it can only be read and freed. */
void tiled_drop_past(void *cells);

/* The edges and ghosts as one phase last exchanged them. A side has a part for each row or column of tiles
 * along it. */
typedef struct {
    Frame own, ghost;
    uint8_t *own_is_stale[SIDE_COUNT];   /* the tiles have changed since, */
    uint8_t *ghost_is_stale[SIDE_COUNT]; /* so they may differ from the copy here */
} Exchanged;

typedef struct {
    Pages pages;
    uint64_t *cells;    /* the first word of the first tile */
    TileCounts *counts; /* column by column; a sleeping tile's stay true */
    Counts total;
    TileSet awake; /* tiles to step when this phase is the source */
    Exchanged exchanged;
} Phase;

/* Rings of tiles around the own cells hold the ghosts. Tiles count from the first of those. */
typedef struct {
    Extent tiles;
    Extent halo;   /* in cells: how far the ghosts go */
    Extent margin; /* in cells: where the own ones begin */
    int64_t stride;
    uint8_t word_of_row[TILE_ROWS];
    Region updated; /* the own cells, and the ghosts that have all their neighbours */

    /* In tiles. Each of these lies within the one before. */
    Region stepped;  /* those with cells that are updated */
    Region whole;    /* those that need no masks */
    Region interior; /* those with neither ghosts nor cells of an edge */
} Tiling;

typedef struct {
    const BlockPlan *plan;
    Edges *edges;
    RuleProgram *program;
    bool is_lone;
    Tiling tiling;
    Phase phases[2];
    int now;
    TileSet occupied, written; /* tiles with live cells in either phase, and those written since a start */
    int64_t stepped, steps;    /* tiles and generations in this pass; a start is one step of crowded tiles */
    double last_stepped;       /* tiles for each generation in the pass before */
    bool has_started;
    bool has_past; /* the other phase holds the generation before */
} Tiled;

/* The parts that a side of the frame is exchanged in. */
static inline int64_t side_parts(const Tiling *tiling, Side side)
{
    return side < SIDE_WEST ? tiling->tiles.columns : tiling->tiles.rows;
}

/* A tile's cells, in the block's coordinates. */
static inline Region tile_region(const Tiling *tiling, Cell tile)
{
    return (Region){tile.row * TILE_ROWS - tiling->margin.rows,
                    tile.column * TILE_COLUMNS - tiling->margin.columns, TILE_ROWS, TILE_COLUMNS};
}

/* The rows of a region, from this one on, that lie in the same tile. */
static inline int64_t rows_in_tile(Region region, int64_t row)
{
    return min64(region.row + region.rows - row, TILE_ROWS - (row & (TILE_ROWS - 1)));
}

/* A value for each row of a region at most 64 columns wide, within one row of tiles. Writing wakes what it
 * changes. */
void tiled_get(const Tiled *tiled, int phase, Region region, uint64_t *values);
void tiled_put(Tiled *tiled, int phase, Region region, const uint64_t *values);

/* Brings the counts and the edges of the written tiles up to date. Returns how many of them are crowded. */
int64_t tiled_note_written(Tiled *tiled);

/* Notes that a tile which is not interior may have changed in this phase. */
void tiled_border_changed(Tiled *tiled, int phase, Cell tile);

/* For a block that is not lone. */
void tiled_import_ghosts(Tiled *tiled);
void tiled_publish(void *cells);

void tiled_write_rows(void *cells, int64_t first_row, int64_t rows, const uint64_t *plain, int64_t pitch);
void tiled_edit(void *cells, CellWord word, CellEdit edit);
void tiled_read(const void *cells, Region region, uint64_t *plain, int64_t pitch);
void tiled_count_map(const void *cells, const MapWindow *window, int64_t first_row, int64_t end_row);
void tiled_pass_begin(void *cells, Pass *pass);
void tiled_pass_continue(void *cells, Pass *pass);
