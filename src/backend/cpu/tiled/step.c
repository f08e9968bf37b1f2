/* The passes of the tiled layout. The kernel steps the inner and outer tiles by itself, and this file steps
 * the tiles of the general kind. */
#include "tiled.h"

#include "base/heartbeat.h"

/* Wakes the tiles that have any of these cells, and makes those that are missing. `near` is a tile close by,
 * whose links spare some look-ups in the hash table, or else 0. */
static void wake_cells(Tiled *tiled, int phase, Region cells, TileId near)
{
    cells = region_intersection(cells, tiled->updated);
    if (region_is_empty(cells))
        return;
    Extent group = tiled->groups.tiles;
    Cell first = tile_with(cells.row, cells.column);
    Cell last = tile_with(cells.row + cells.rows - 1, cells.column + cells.columns - 1);
    if (tiled->groups.sums)
        first = (Cell){first.row - wrap64(first.row, group.rows),
                       first.column - wrap64(first.column, group.columns)};
    TileArrays *arrays = &tiled->pool.arrays;
    Cell middle = tile_place(tiled, near);
    for (int64_t row = first.row; row <= last.row; row += group.rows)
        for (int64_t column = first.column; column <= last.column; column += group.columns) {
            uint64_t down = (uint64_t)(row - middle.row + 1), across = (uint64_t)(column - middle.column + 1);
            TileId id = down < 3 && across < 3 ? arrays->tiles[near].around[3 * across + down] : 0;
            id = id ? id : pool_make(tiled, (Cell){row, column});
            if (arrays->is_asleep[phase][id])
                arrays->awake[phase].ids[arrays->awake[phase].count++] = id;
            arrays->is_asleep[phase][id] = 0;
        }
}

void tiled_wake(Tiled *tiled, int phase, Region cells)
{
    wake_cells(tiled, phase, cells, 0);
}

void tiled_wake_around(Tiled *tiled, int phase, TileId id, TileMask differs)
{
    Extent reach = tiled->plan->stencil->reach;
    Cell place = tile_place(tiled, id);
    int64_t top = __builtin_ctzll(differs.rows) - reach.rows,
            west = __builtin_ctzll(differs.columns) - reach.columns;
    wake_cells(tiled, phase,
               (Region){place.row * TILE_ROWS + top, place.column * TILE_COLUMNS + west,
                        64 - __builtin_clzll(differs.rows) + reach.rows - top,
                        64 - __builtin_clzll(differs.columns) + reach.columns - west},
               id);
}

/* The kernel calls this when a tile's differences reach one of its `alerts`. The kernel has woken the
 * neighbours that exist. This makes the missing ones, passes changes on to the edges, and renews the tile's
 * `alerts`. With a halo of one cell, an edge changes exactly when a difference reaches out of the block. */
static void alert(TileStep *step, TileId id, unsigned reached)
{
    Tiled *tiled = step->cells;
    Cell place = tile_place(tiled, id);
    unsigned missing = 0, outward = 0;
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        Region beside = tile_region((Cell){place.row + direction % 3 - 1, place.column + direction / 3 - 1});
        outward |= (unsigned)region_is_empty(region_intersection(beside, tiled->own)) << direction;
        if (tiled->pool.arrays.tiles[id].around[direction] ||
            region_is_empty(region_intersection(beside, tiled->updated)))
            continue;
        if (reached >> direction & 1)
            tiled_wake(tiled, !step->source, beside);
        else
            missing |= 1U << direction;
    }
    if (tiled->plan->depth > 1 && tiled->pool.arrays.tiles[id].kind == TILE_OUTER)
        outward = 1U << HERE;
    tiled->pool.arrays.tiles[id].alerts = (uint16_t)(missing | outward);
    if (reached & outward)
        tiled_border_changed(tiled, !step->source, place);
}

static void commit(Tiled *tiled, TileId id, const uint64_t next[TILE_ROWS])
{
    Cell place = tile_place(tiled, id);
    TileMask differs = tiled->kernel->commit(&tiled->step, id, next, tile_mask(place, tiled->updated),
                                             tile_mask(place, tiled->own));
    if (!differs.rows)
        return;
    tiled_wake_around(tiled, !tiled->now, id, differs);
    tiled_border_changed(tiled, !tiled->now, place);
}

/* A group is summed in bands of so many rows. */
enum { SUMMED_ROWS = TILE_ROWS / 2 };

/* The plain rows of a group have a margin on each side. It holds the cells within reach, and the columns that
 * the sums take as dead. */
bool tiled_create_groups(Tiled *tiled, Error *error)
{
    const Stencil *stencil = tiled->plan->stencil;
    if (stencil->kind != STENCIL_LARGER || !sums_are_needed(stencil))
        return true;
    TileGroups *groups = &tiled->groups;
    int64_t reach = stencil->reach.rows;
    groups->margin_words = words_for(reach + sums_dead_margin(stencil));
    groups->row_words = round_up(4 * groups->margin_words, LINE_WORDS);
    groups->tiles = (Extent){divide_up(2 * reach, TILE_ROWS), groups->row_words - 2 * groups->margin_words};
    int64_t lines = (groups->tiles.rows * TILE_ROWS + 2 * reach) * stencil->bitplanes;
    TRY(pages_allocate(&groups->pages, (lines + BAND_VECTORS + TILE_ROWS) * groups->row_words,
                       PAGES_FULLY_USED, error));
    groups->rows = groups->pages.words;
    groups->next = groups->rows + lines * groups->row_words;
    groups->born = groups->next + BAND_VECTORS * groups->row_words;
    groups->sums = sums_create(stencil, cpu_kernel(tiled->plan)->rowwise, groups->row_words, error);
    return groups->sums != NULL;
}

/* Fills `born` for the row of tiles that begins so many rows down in the group. */
static void sum_tile_row(Tiled *tiled, int64_t first_row)
{
    const TileGroups *groups = &tiled->groups;
    const Stencil *stencil = tiled->plan->stencil;
    int64_t vector = cpu_kernel(tiled->plan)->words;
    RowwiseBand band = {
        .row_pitch = stencil->bitplanes * groups->row_words, .rows = SUMMED_ROWS, .next = groups->next};
    for (int64_t done = 0; done < TILE_ROWS; done += SUMMED_ROWS) {
        band.cells = groups->rows + (stencil->reach.rows + first_row + done) * band.row_pitch;
        sums_apply(groups->sums, &band, first_row + done);
        for (int64_t tile = 0; tile < groups->tiles.columns; tile++) {
            int64_t word = groups->margin_words + tile, lane = word & (vector - 1);
            for (int64_t row = 0; row < SUMMED_ROWS; row++)
                groups->born[tile * TILE_ROWS + done + row] =
                    band.next[(word - lane) * BAND_VECTORS + (1 + row) * vector + lane];
        }
    }
}

/* Steps the group with this top-left tile. It reads the group into plain rows, and uses the running sums of
 * the rowwise layout. */
static void step_group(Tiled *tiled, Cell first)
{
    const TileGroups *groups = &tiled->groups;
    int64_t reach = tiled->plan->stencil->reach.rows;
    Region read = {first.row * TILE_ROWS - reach, (first.column - groups->margin_words) * TILE_COLUMNS,
                   groups->tiles.rows * TILE_ROWS + 2 * reach, groups->row_words * TILE_COLUMNS};
    tiled_read(tiled, read, groups->rows, groups->row_words);
    sums_begin(groups->sums, 0, read.columns);
    for (int64_t row = 0; row < groups->tiles.rows; row++) {
        sum_tile_row(tiled, row * TILE_ROWS);
        for (int64_t column = 0; column < groups->tiles.columns; column++) {
            Cell place = {first.row + row, first.column + column};
            const uint64_t *born = groups->born + column * TILE_ROWS;
            uint64_t any = 0;
            for (int word = 0; word < TILE_ROWS; word++)
                any |= born[word];
            TileId id = any ? pool_make(tiled, place) : pool_find(&tiled->pool, place);
            if (id)
                commit(tiled, id, born);
        }
    }
    heartbeat();
}

/* Makes the list of awake tiles from their flags. Tiles wake each other in no useful order. When they are too
 * many for the cache, they are better stepped in the order of their memory, which is mostly the order of
 * their places too. */
static void list_in_order(TileArrays *arrays, int phase, int64_t tiles)
{
    TileList *awake = &arrays->awake[phase];
    const uint64_t *flags = (const uint64_t *)arrays->is_asleep[phase];
    int64_t count = 0;
    for (int64_t first = 0; first < tiles; first += 64) {
        uint64_t asleep = 0;
        for (int64_t word = 0; word < 8 && first + 8 * word < tiles; word++)
            asleep |= flags[first / 8 + word] * 0x0102040810204080U >> 56 << 8 * word;
        for (uint64_t rest = ~asleep & bit_range(1 - first, tiles - first); rest; rest &= rest - 1)
            awake->ids[count++] = (TileId)(first + __builtin_ctzll(rest));
    }
    awake->count = count;
}

static void begin_step(Tiled *tiled)
{
    /* A step is crowded if its tiles overflow the cache, and are enough to pay for reading all flags. */
    enum { CACHED_TILES = 1024, MOST_TILES_PER_AWAKE = 256 };
    int64_t awake = tiled->pool.arrays.awake[tiled->now].count;
    tiled->step =
        (TileStep){.stencil = tiled->plan->stencil,
                   .program = tiled->program,
                   .arrays = &tiled->pool.arrays,
                   .source = tiled->now,
                   .is_crowded = awake >= max64(CACHED_TILES, tiled->pool.count / MOST_TILES_PER_AWAKE),
                   .alert = alert,
                   .cells = tiled};
}

/* Has the kernel step the awake tiles of the kinds up to last_kind. Returns how many it stepped. */
static int64_t step_plain_tiles(Tiled *tiled, TileKind last_kind)
{
    const TileList *awake = &tiled->pool.arrays.awake[tiled->now];
    int64_t count = awake->count;
    tiled->kernel->step_awake(&tiled->step, last_kind);
    return count - awake->count;
}

static void finish_step(Tiled *tiled, Pass *pass, int64_t index)
{
    TileArrays *arrays = &tiled->pool.arrays;
    TileList *awake = &arrays->awake[tiled->now];
    tiled->stepped += step_plain_tiles(tiled, TILE_OUTER);
    tiled->stepped += awake->count * tiled->groups.tiles.rows * tiled->groups.tiles.columns;
    for (int64_t i = 0; i < awake->count; i++) {
        TileId id = awake->ids[i];
        if (arrays->tiles[id].kind == TILE_GHOST) /* list_in_order takes it for awake */
            continue;
        arrays->is_asleep[tiled->now][id] = 1;
        if (tiled->groups.sums) {
            step_group(tiled, tile_place(tiled, id));
        } else {
            uint64_t next[TILE_ROWS];
            tiled->kernel->apply_rule(&tiled->step, id, next);
            commit(tiled, id, next);
        }
    }
    awake->count = 0;
    if (tiled->step.is_crowded)
        list_in_order(arrays, !tiled->now, tiled->pool.count);
    tiled->now = !tiled->now;
    Counts *total = &tiled->totals[tiled->now];
    total->population += tiled->step.growth.population;
    total->changes += tiled->step.growth.changes;
    total->dying += tiled->step.growth.dying;
    pass->counts[index] = *total;
    pass->signatures[index] = tiled->step.signature;
}

/* The inner tiles take their first step while the ghosts travel. */
void tiled_pass_begin(void *cells, Pass *pass)
{
    Tiled *tiled = cells;
    begin_step(tiled);
    tiled->steps = pass->generations;
    tiled->stepped = step_plain_tiles(tiled, TILE_INNER);
}

void tiled_pass_continue(void *cells, Pass *pass)
{
    Tiled *tiled = cells;
    if (!tiled->is_lone)
        tiled_import_ghosts(tiled);
    pass->signed_from = !tiled->has_past;
    tiled->has_past = true;
    for (int64_t done = 0; done < pass->generations; done++) {
        if (done)
            begin_step(tiled);
        finish_step(tiled, pass, done);
    }
    tiled->work += tiled->stepped + pass->generations;
    pool_sweep(tiled);
    if (!tiled->is_lone)
        tiled_publish(tiled);
}
