/* Makes, finds and gives back the tiles of the tiled layout. The tiles are numbered without gaps, and each
 * knows the numbers of its neighbours, so a step needs no look-up in the hash table. */
#include "tiled.h"

#include "base/heartbeat.h"
#include "base/text.h"

#include <string.h>

enum { CELLS_0, CELLS_1, TILES, AWAKE_0, AWAKE_1, WRITTEN, BORDER, ASLEEP_0, ASLEEP_1 };
_Static_assert(ASLEEP_1 + 1 == POOL_ARRAYS && sizeof(Tile) == 64 &&
                   TILE_ROWS * TILE_COLUMNS == CELLS_PER_TILE,
               "the arrays and a tile are as described");

/* A sweep waits until there have been so many steps for each tile, which makes its cost negligible, or until
 * the tiles have doubled. A pool with fewer than LEAST_SWEPT tiles is never swept. */
enum { WORK_BETWEEN_SWEEPS = 32, LEAST_SWEPT = 64 };

/* A copy has only one phase. */
static int phases_of(const BlockPlan *plan)
{
    return plan->is_copy ? 1 : 2;
}

static int64_t item_bytes(const BlockPlan *plan, int array)
{
    if (array <= CELLS_1)
        return array < phases_of(plan) ? (int64_t)sizeof(uint64_t) * TILE_ROWS * plan->stencil->bitplanes : 0;
    return array == TILES ? (int64_t)sizeof(Tile) : array < ASLEEP_0 ? (int64_t)sizeof(TileId) : 1;
}

/* The hash table has between two and four slots for each tile. */
int64_t tiled_bytes_per_tile(const BlockPlan *plan)
{
    int64_t bytes = 4 * sizeof(TileId);
    for (int array = 0; array < POOL_ARRAYS; array++)
        bytes += item_bytes(plan, array);
    return bytes;
}

/* Returns the hash table's slot that has the tile at this place, or the free slot where that tile belongs. */
static TileId *slot_for(const TilePool *pool, Cell place)
{
    TileId *slots = (TileId *)pool->table.words;
    uint64_t key = (uint64_t)place.row * 0xD6E8FEB86659FD93U + (uint64_t)place.column * 0x9E3779B97F4A7C15U;
    for (uint64_t at = key >> (64 - pool->table_bits);; at = (at + 1) & low_bits(pool->table_bits)) {
        const Tile *tile = &pool->arrays.tiles[slots[at]];
        if (!slots[at] || (tile->row == place.row && tile->column == place.column))
            return &slots[at];
    }
}

TileId pool_find(const TilePool *pool, Cell place)
{
    return *slot_for(pool, place);
}

static bool resize_arrays(Tiled *tiled, int64_t room, Error *error)
{
    TilePool *pool = &tiled->pool;
    bool ok = true;
    PageUse use =
        tiled->plan->starts_mostly_empty && !tiled->plan->is_sparse ? PAGES_SPARSELY_USED : PAGES_FULLY_USED;
    for (int array = 0; ok && array < POOL_ARRAYS; array++)
        ok = pages_resize(&pool->pages[array], 1 + room * item_bytes(tiled->plan, array) / 8, use, error);
    TileArrays *arrays = &pool->arrays;
    arrays->tiles = (Tile *)pool->pages[TILES].words;
    pool->written.ids = (TileId *)pool->pages[WRITTEN].words;
    pool->border.ids = (TileId *)pool->pages[BORDER].words;
    for (int phase = 0; phase < 2; phase++) {
        arrays->cells[phase] = pool->pages[CELLS_0 + phase].words;
        arrays->awake[phase].ids = (TileId *)pool->pages[AWAKE_0 + phase].words;
        arrays->is_asleep[phase] = (uint8_t *)pool->pages[ASLEEP_0 + phase].words;
    }
    pool->room = ok ? room : min64(room, pool->room);
    return ok;
}

static void fill_table(TilePool *pool)
{
    for (TileId id = 1; id < pool->count; id++)
        *slot_for(pool, (Cell){pool->arrays.tiles[id].row, pool->arrays.tiles[id].column}) = id;
}

bool pool_resize(Tiled *tiled, int64_t room, Error *error)
{
    TilePool *pool = &tiled->pool;
    if (room > UINT32_MAX)
        return fail(error, "the cells of one rank need more than 2^32 tiles; use more ranks");
    int bits = 65 - __builtin_clzll((uint64_t)room - 1);
    if (bits != pool->table_bits) {
        Pages table;
        TRY(pages_allocate(&table, (INT64_C(1) << bits) / 2, PAGES_FULLY_USED, error));
        pages_free(&pool->table);
        pool->table = table;
        pool->table_bits = bits;
        fill_table(pool);
    }
    return resize_arrays(tiled, room, error);
}

void pool_free(TilePool *pool)
{
    for (int array = 0; array < POOL_ARRAYS; array++)
        pages_free(&pool->pages[array]);
    pages_free(&pool->table);
}

void tiled_drop_past(void *cells)
{
    Tiled *tiled = cells;
    pages_free(&tiled->pool.pages[CELLS_0 + !tiled->now]);
}

static TileKind kind_of(const Tiled *tiled, Cell place)
{
    const Stencil *stencil = tiled->plan->stencil;
    Region group = tile_region(place);
    group.rows *= tiled->groups.tiles.rows;
    group.columns *= tiled->groups.tiles.columns;
    if (region_is_empty(region_intersection(group, tiled->updated)))
        return TILE_GHOST;
    if (stencil->bitplanes > 1 || sums_are_needed(stencil) || !tile_lies_in(place, tiled->own))
        return TILE_GENERAL;
    return tiled->is_lone || tile_lies_in(place, tiled->interior) ? TILE_INNER : TILE_OUTER;
}

/* Enters a tile in the hash table, and links it with the neighbours that the table has so far. */
static void enter(Tiled *tiled, TileId id)
{
    TilePool *pool = &tiled->pool;
    Tile *tiles = pool->arrays.tiles, *tile = &tiles[id];
    Cell place = tile_place(tiled, id);
    *slot_for(pool, place) = id;
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        TileId other =
            pool_find(pool, (Cell){place.row + direction % 3 - 1, place.column + direction / 3 - 1});
        tile->around[direction] = other;
        if (other)
            tiles[other].around[DIRECTIONS - 1 - direction] = id;
    }
    tile->alerts = UINT16_MAX; /* the first alert finds out which are needed */
    if (!tiled->is_lone && !tile_lies_in(place, tiled->interior)) {
        tile->border_index = (uint32_t)pool->border.count;
        pool->border.ids[pool->border.count++] = id;
    }
}

/* Makes room for more tiles. It fails if the block may take no more memory, or gets none. Room counts against
 * `ulimit` even while it is unused, so a large pool grows in small steps. */
static bool grow(Tiled *tiled, Error *error)
{
    enum { LEAST_GROWTH = 1024 };
    const BlockPlan *plan = tiled->plan;
    int64_t room = tiled->pool.room + min64(tiled->pool.room, LEAST_GROWTH + tiled->pool.room / 8);
    if (plan->most_bytes)
        room = min64(room, plan->most_bytes / tiled_bytes_per_tile(plan));
    if (room > tiled->pool.room)
        return pool_resize(tiled, room, error);
    return fail(error, "not enough memory: the cells of one rank need more than %s; use more nodes or memory",
                bytes_text(plan->most_bytes).text);
}

TileId pool_make(Tiled *tiled, Cell place)
{
    TilePool *pool = &tiled->pool;
    TileId id = pool_find(pool, place);
    if (id || tiled->edges->is_lost)
        return id;
    Error error;
    if (pool->count == pool->room && !grow(tiled, &error)) {
        edges_note_loss(tiled->edges, tiled->plan, &error);
        return 0;
    }
    id = (TileId)pool->count++;
    TileKind kind = kind_of(tiled, place);
    pool->arrays.tiles[id] =
        (Tile){.row = (int32_t)place.row, .column = (int32_t)place.column, .kind = (uint8_t)kind};
    for (int phase = 0; phase < 2; phase++)
        pool->arrays.is_asleep[phase][id] = kind != TILE_GHOST;
    enter(tiled, id);
    return id;
}

static bool is_needed(const Tiled *tiled, TileId id)
{
    const TileArrays *arrays = &tiled->pool.arrays;
    const Tile *tile = &arrays->tiles[id];
    if (tile->counts[0].population || tile->counts[1].population ||
        (tile->kind != TILE_GHOST && !(arrays->is_asleep[0][id] && arrays->is_asleep[1][id])))
        return true;
    uint64_t any = 0;
    for (int phase = 0; phase < phases_of(tiled->plan); phase++)
        for (int64_t word = 0; word < arrays->tile_words; word++)
            any |= tile_cells(tiled, phase, id)[word];
    return any != 0;
}

/* Gives a tile a lower number, and enters it in the table and the lists. It clears the old place: the cells
 * beyond the pool's count are always dead, so that making a tile need not touch them. */
static void move_tile(Tiled *tiled, TileId from, TileId to)
{
    TileArrays *arrays = &tiled->pool.arrays;
    size_t bytes = (size_t)arrays->tile_words * sizeof(uint64_t);
    arrays->tiles[to] = arrays->tiles[from];
    for (int phase = 0; from != to && phase < phases_of(tiled->plan); phase++) {
        memcpy(tile_cells(tiled, phase, to), tile_cells(tiled, phase, from), bytes);
        memset(tile_cells(tiled, phase, from), 0, bytes);
    }
    for (int phase = 0; phase < 2; phase++) {
        arrays->is_asleep[phase][to] = arrays->is_asleep[phase][from];
        if (!arrays->is_asleep[phase][to] && arrays->tiles[to].kind != TILE_GHOST)
            arrays->awake[phase].ids[arrays->awake[phase].count++] = to;
    }
    enter(tiled, to);
}

/* Only a sparse block's pool shrinks. Any other pool has room for all of its block's tiles from the start. */
void pool_sweep(Tiled *tiled)
{
    TilePool *pool = &tiled->pool;
    if (pool->count < LEAST_SWEPT ||
        (tiled->work < WORK_BETWEEN_SWEEPS * pool->count && pool->count < 2 * pool->kept))
        return;
    int64_t count = pool->count, needed = 0;
    pool->kept = count;
    tiled->work = 0;
    for (TileId id = 1; id < count; id++)
        needed += is_needed(tiled, id);
    if (3 * needed > 2 * count)
        return;
    memset(pool->table.words, 0, (size_t)pool->table.bytes);
    pool->arrays.awake[0].count = pool->arrays.awake[1].count = pool->border.count = 0;
    pool->count = 1;
    for (TileId id = 1; id < count; id++)
        if (is_needed(tiled, id)) {
            heartbeat();
            move_tile(tiled, id, (TileId)pool->count++);
        }
    pool->kept = pool->count;
    Error ignored;
    if (tiled->plan->is_sparse && pool->room > 4 * pool->count + LEAST_SWEPT)
        (void)pool_resize(tiled, 2 * pool->count + LEAST_SWEPT, &ignored);
}
