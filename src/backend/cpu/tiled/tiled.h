/* The tiled layout. It keeps an even and an odd generation, its two phases, in tiles of 64 x 32 cells. A step
 * reads one phase and overwrites the other, and so it sees where a tile differs from two generations before.
 *
 * If nothing within reach of a tile differs, its next step would give what the other phase already holds, so
 * the tile can sleep. That covers still lifes and period 2, and costs nothing while it lasts. Each phase has
 * a list of the tiles that are awake, and every difference adds the tiles that it can reach.
 *
 *     phase 0:   t - 2 ........ t            A tile is stepped from t to t + 1 only if
 *                     \       /   \          t differs from t - 2 within its reach.
 *     phase 1:          t - 1 ..... t + 1
 *
 * A tile is made when it is first written or woken, and given back some time after it has fallen asleep
 * empty. So empty space takes no memory either. Ghosts are cells like any other, in tiles around the block's
 * own.
 *
 * pool.c makes and finds tiles, step.c has the steps, cells.c reads and writes cells, and border.c fills the
 * ghosts. */
#pragma once

#include "backend/cpu/rowwise/sums.h"
#include "backend/cpu/tiled/kernel/table.h"

extern const Layout tiled_layout;

/* Returns the mean number of tiles stepped in each generation of the last pass. After a start, it returns the
 * number of crowded tiles, which were written with so many live cells that they are likely to stay awake. */
double tiled_awake_tiles(const void *cells);

/* Returns the number of tiles that exist, some of which may be empty. */
int64_t tiled_made_tiles(const void *cells);

int64_t tiled_bytes_per_tile(const BlockPlan *plan);

/* Gives back the memory of the earlier generation. After that, the layout can only be read and freed. */
void tiled_drop_past(void *cells);

/* The frames as one phase last exchanged them. A side has a part for each row or column of tiles along it. */
typedef struct {
    Frame own, ghost;

    /* Flags for the parts in which the tiles may differ from these two frames. */
    uint8_t *own_is_stale[SIDE_COUNT];
    uint8_t *ghost_is_stale[SIDE_COUNT];
} Exchanged;

enum { POOL_ARRAYS = 9 };

typedef struct {
    TileArrays arrays;
    int64_t count, room; /* of tiles, including tile 0 */
    int64_t kept;        /* their count after the last sweep */
    TileList written;    /* the tiles that were written since the last start */
    TileList border;     /* the tiles with ghosts or edge cells, unless the block is lone */
    Pages pages[POOL_ARRAYS];
    Pages table; /* a hash table of the tiles by their places */
    int table_bits;
} TilePool;

/* Under a long range, tiles are woken and stepped in groups, so that the cells within reach around a group
 * are a small share of the work. The top-left tile stands for its group. Under any other rule, a group is one
 * tile. */
typedef struct {
    Extent tiles;
    int64_t margin_words, row_words; /* of the plain rows into which a group is read */
    Sums *sums;
    Pages pages;
    uint64_t *rows, *next, *born; /* `born` has what `next` gets for a row of tiles, tile by tile */
} TileGroups;

typedef struct {
    const BlockPlan *plan;
    Edges *edges;
    const TileKernel *kernel;
    RuleProgram *program;
    TileGroups groups;
    bool is_lone;
    uint8_t word_of_row[TILE_ROWS];

    /* These are in cells. Each region lies within the one before it. */
    Extent halo;
    Region framed;  /* with all the ghosts */
    Region updated; /* with the ghosts that have all their neighbours */
    Region own;
    Region interior; /* without the edges */

    TilePool pool;
    int now; /* the phase that has the present generation */
    Counts totals[2];
    TileStep step; /* the one that is under way */

    /* A block that exchanges frames keeps them in `exchanged`, whose memory is border_pages. A sparse block
     * uses border_pages to put its ghosts together. */
    Exchanged exchanged[2];
    Pages border_pages;

    /* The tiles stepped in this pass, and its generations. A start counts as one step of the crowded
     * tiles. */
    int64_t stepped, steps;
    int64_t work; /* tiles stepped or written since the last sweep */
    bool has_started;
    bool has_past; /* the other phase holds the generation before */
} Tiled;

static inline Cell tile_with(int64_t row, int64_t column)
{
    return (Cell){(row & -TILE_ROWS) / TILE_ROWS, (column & -TILE_COLUMNS) / TILE_COLUMNS};
}

static inline Region tile_region(Cell place)
{
    return (Region){place.row * TILE_ROWS, place.column * TILE_COLUMNS, TILE_ROWS, TILE_COLUMNS};
}

/* Returns the number of tiles in a region that begins at a tile's corner. */
static inline int64_t tiles_in(Region region)
{
    return divide_up(region.rows, TILE_ROWS) * divide_up(region.columns, TILE_COLUMNS);
}

static inline Cell tile_place(const Tiled *tiled, TileId id)
{
    return (Cell){tiled->pool.arrays.tiles[id].row, tiled->pool.arrays.tiles[id].column};
}

static inline uint64_t *tile_cells(const Tiled *tiled, int phase, TileId id)
{
    return tiled->pool.arrays.cells[phase] + id * tiled->pool.arrays.tile_words;
}

/* The cells of a tile that lie in a region. */
static inline TileMask tile_mask(Cell place, Region region)
{
    int64_t row = region.row - place.row * TILE_ROWS, column = region.column - place.column * TILE_COLUMNS;
    return (TileMask){bit_range(row, min64(row + region.rows, TILE_ROWS)),
                      bit_range(column, column + region.columns)};
}

static inline bool tile_lies_in(Cell place, Region region)
{
    Region part = region_intersection(tile_region(place), region);
    return part.rows == TILE_ROWS && part.columns == TILE_COLUMNS;
}

/* Returns how many rows of a region, from this row on, lie in the same tile. */
static inline int64_t rows_in_tile(Region region, int64_t row)
{
    return min64(region.row + region.rows - row, TILE_ROWS - (row & (TILE_ROWS - 1)));
}

/* pool.c */

/* Gives the pool room for so many tiles, which may move its arrays. It fails if memory is short. */
bool pool_resize(Tiled *tiled, int64_t room, Error *error);
void pool_free(TilePool *pool);

/* Returns the tile at this place, or 0 if there is none. */
TileId pool_find(const TilePool *pool, Cell place);

/* Returns the tile at this place, and makes it if there is none. If there is no memory for that, it marks the
 * block's cells as lost and returns 0. */
TileId pool_make(Tiled *tiled, Cell place);

/* Gives back the tiles that are empty and asleep, if enough work has been done since the last sweep to pay
 * for looking. That changes the numbers of the other tiles. No tile may have been written since the last
 * start. */
void pool_sweep(Tiled *tiled);

/* step.c */

/* Sets up the groups, if the rule needs them. It fails if memory is short. */
bool tiled_create_groups(Tiled *tiled, Error *error);

/* Wakes the tiles that have any of these cells. */
void tiled_wake(Tiled *tiled, int phase, Region cells);

/* Wakes the tiles that are within reach of these differences in a tile. */
void tiled_wake_around(Tiled *tiled, int phase, TileId id, TileMask differs);

void tiled_pass_begin(void *cells, Pass *pass);
void tiled_pass_continue(void *cells, Pass *pass);

/* cells.c */

/* These read or write one bitplane of a region, with a value for each row. The region is at most 64 columns
 * wide, and lies within one row of tiles. Writing wakes the tiles around each change. */
void tiled_get(const Tiled *tiled, int phase, int bitplane, Region region, uint64_t *values);
void tiled_put(Tiled *tiled, int phase, int bitplane, Region region, const uint64_t *values);

/* Brings the counts and the edges of the written tiles up to date. Returns how many of them are crowded. */
int64_t tiled_note_written(Tiled *tiled);

void tiled_write(void *cells, Region region, const uint64_t *plain, int64_t pitch);
void tiled_edit(void *cells, CellWord word, CellEdit edit);
void tiled_read(const void *cells, Region region, uint64_t *plain, int64_t pitch);
bool tiled_next_occupied(const void *cells, int64_t *cursor, Region *region);

/* Whether the tile that tiled_next_occupied() has just given is awake. */
bool tiled_is_awake(const void *cells, int64_t cursor);
void tiled_count_part(const void *cells, const MapPart *map_part, Region wanted);

/* differences.c */

int64_t tiled_differences(const void *cells, const void *other);

/* border.c */

int64_t tiled_border_words(const BlockPlan *plan);
bool tiled_create_border(Tiled *tiled, Error *error);

/* Notes that a tile may have changed in this phase, so that the edges or the wrapped ghosts follow. For a
 * tile in the interior it does nothing. */
void tiled_border_changed(Tiled *tiled, int phase, Cell place);

/* Copies the ghosts that have arrived into the tiles. The block must not be lone. */
void tiled_import_ghosts(Tiled *tiled);
void tiled_publish(void *cells);
