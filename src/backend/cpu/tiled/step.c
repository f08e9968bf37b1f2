/* The passes of the tiled layout.
 *
 * While few tiles are awake, each generation simply goes through the set of them. When they are too many for
 * the cache, several generations go through the block as one wave, each a column of tiles behind the one
 * before. The columns at the two ends depend on each other where the block wraps, so they are left until
 * afterwards:
 *
 *     generation 3    b b b a a a a a a b b b        a: in the wave, from west to east
 *     generation 2    b b a a a a a a a a b b        b: afterwards, a generation at a time
 *     generation 1    b a a a a a a a a a a b
 *
 * A column overwrites what it held two generations before. Its neighbours are done with that by then. */
#include "tiled.h"

#include <string.h>

enum { WAVE_GENERATIONS = 8, CACHED_TILES = 600 };

/* The tiles of a group that lie in a region of tiles. */
static uint64_t group_within(Cell first, Region tiles)
{
    bool has_column = first.column >= tiles.column && first.column < tiles.column + tiles.columns;
    return has_column ? bit_range(tiles.row - first.row, tiles.row + tiles.rows - first.row) : 0;
}

static TileMask tile_mask(const Tiling *tiling, Cell tile, Region region)
{
    Region cells = tile_region(tiling, tile);
    int64_t row = region.row - cells.row, column = region.column - cells.column;
    return (TileMask){bit_range(row, row + region.rows), bit_range(column, column + region.columns)};
}

/* Whether a tile's differences reach any tile that is not whole. Only then can a lone block's edge have
 * changed. */
static bool reaches_out(Region whole, Cell tile, int64_t bit, Reached reached)
{
    return (tile.column == whole.column && reached.west) ||
           (tile.column == whole.column + whole.columns - 1 && reached.east) ||
           (tile.row == whole.row && reached.middle >> bit & 1) ||
           (tile.row == whole.row + whole.rows - 1 && reached.middle >> bit & 4);
}

static uint64_t step_border(TileStep *step, int64_t group, uint64_t members)
{
    Tiled *tiled = step->cells;
    const Tiling *tiling = &tiled->tiling;
    const TileKernel *kernel = cpu_kernel(tiled->plan)->tiles;
    Region own = {0, 0, tiled->plan->size.rows, tiled->plan->size.columns};
    Cell first = tile_set_place(&step->awake, group);
    uint64_t interior = group_within(first, tiling->interior), whole = group_within(first, tiling->whole);
    for (uint64_t rest = members & ~interior & group_within(first, tiling->stepped); rest; rest &= rest - 1) {
        int64_t bit = __builtin_ctzll(rest);
        Cell tile = {first.row + bit, first.column};
        bool matters;
        if (whole >> bit & 1) {
            matters =
                reaches_out(tiling->whole, tile, bit, kernel->step_tiles(step, group, rest & -rest, NULL));
        } else {
            const TileMask masks[] = {tile_mask(tiling, tile, tiling->updated), tile_mask(tiling, tile, own)};
            matters = kernel->step_tiles(step, group, rest & -rest, masks).middle != 0;
        }
        if (matters)
            tiled_border_changed(tiled, step->phase, tile);
    }
    return members & interior;
}

/* Steps the tiles that are awake in some columns, which may include the set's rim. */
static void step_columns(Tiled *tiled, TileStep *step, int64_t first, int64_t end)
{
    cpu_kernel(tiled->plan)
        ->tiles->step_awake(step, tile_set_column_start(&step->awake, first),
                            tile_set_column_start(&step->awake, end));
}

static void step_wave(Tiled *tiled, TileStep *steps, int64_t generations)
{
    /* A last column of only a few cells lets the one before it reach around the block too. */
    int64_t west = tiled->tiling.interior.column + 1, east = west + tiled->tiling.interior.columns - 2;
    for (int64_t front = west; front < east; front++)
        for (int64_t i = 0; i < generations && front - i >= west + i; i++)
            step_columns(tiled, &steps[i], front - i, front - i + 1);
    for (int64_t i = 0; i < generations; i++) {
        step_columns(tiled, &steps[i], -RIM_COLUMNS, west + i);
        step_columns(tiled, &steps[i], east - i, tiled->tiling.tiles.columns + RIM_COLUMNS);
    }
}

static TileStep step_from(Tiled *tiled, int phase)
{
    return (TileStep){.stencil = tiled->plan->stencil,
                      .program = tiled->program,
                      .source = tiled->phases[phase].cells,
                      .target = tiled->phases[!phase].cells,
                      .stride = tiled->tiling.stride,
                      .tile_rows = tiled->tiling.tiles.rows,
                      .awake = tiled->phases[phase].awake,
                      .woken = tiled->phases[!phase].awake,
                      .occupied = tiled->occupied,
                      .interior = tiled->tiling.interior,
                      .step_border = step_border,
                      .cells = tiled,
                      .phase = !phase,
                      .tile_counts = tiled->phases[!phase].counts};
}

static void step_all(Tiled *tiled, TileStep *step)
{
    step_columns(tiled, step, -RIM_COLUMNS, tiled->tiling.tiles.columns + RIM_COLUMNS);
}

/* Moves a step's sums to the block, which leaves the step ready for another generation. */
static void add_growth(Tiled *tiled, TileStep *step)
{
    tiled->stepped += step->stepped;
    tiled->phases[step->phase].total.population += step->growth.population;
    tiled->phases[step->phase].total.changes += step->growth.changes;
    step->stepped = step->growth.population = step->growth.changes = 0;
    step->signature = 0;
}

/* While the ghosts travel, the first generation is stepped with old ones. Tiles that the new ones make a
 * difference to wake up, and are stepped again. */
void tiled_pass_begin(void *cells, Pass *pass)
{
    Tiled *tiled = cells;
    tiled->last_stepped = (double)tiled->stepped / (double)tiled->steps;
    tiled->stepped = 0;
    tiled->steps = pass->generations;
    TileStep step = step_from(tiled, tiled->now);
    if (!tiled->is_lone && tiled->plan->overlaps)
        step_all(tiled, &step);
    pass->signatures[0] = step.signature;
    add_growth(tiled, &step);
}

void tiled_pass_continue(void *cells, Pass *pass)
{
    Tiled *tiled = cells;
    if (!tiled->is_lone)
        tiled_import_ghosts(tiled);
    pass->signed_from = !tiled->has_past;
    tiled->has_past = true;
    /* A wave looks at every column, so it is only for blocks with more tiles awake than that. */
    bool is_busy = tiled->last_stepped > (double)max64(CACHED_TILES, tiled->tiling.tiles.columns);
    int64_t most = is_busy ? clamp64(tiled->tiling.interior.columns / 2 - 1, 1, WAVE_GENERATIONS) : 1;
    /* A wave has an even number of generations, so the same steps serve again and again. */
    TileStep steps[WAVE_GENERATIONS];
    int64_t count = max64(2, most & ~1);
    for (int i = 0; i < min64(count, pass->generations); i++)
        steps[i] = step_from(tiled, tiled->now ^ i % 2);
    for (int64_t done = 0; done < pass->generations;) {
        int64_t generations = min64(count, pass->generations - done);
        if (most > 1 && generations > 1)
            step_wave(tiled, steps, generations);
        else
            for (int i = 0; i < generations; i++)
                step_all(tiled, &steps[i]);
        for (int i = 0; i < generations; i++, done++) {
            pass->signatures[done] = steps[i].signature + (done ? 0 : pass->signatures[0]);
            add_growth(tiled, &steps[i]);
            tiled->now = steps[i].phase;
            pass->counts[done] = tiled->phases[tiled->now].total;
        }
    }
    if (!tiled->is_lone)
        tiled_publish(tiled);
}
