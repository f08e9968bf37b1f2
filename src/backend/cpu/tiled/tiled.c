/* The shape and the memory of the tiled layout. */
#include "tiled.h"

#include <stdlib.h>

/* The tiles that lie wholly within a region of cells. In a small block, the counts may be negative. */
static Region tiles_within(const Tiling *tiling, Region cells)
{
    int64_t row = tiling->margin.rows + cells.row, column = tiling->margin.columns + cells.column;
    Region tiles = {divide_up(max64(row, 0), TILE_ROWS), divide_up(max64(column, 0), TILE_COLUMNS), 0, 0};
    tiles.rows = (row + cells.rows) / TILE_ROWS - tiles.row;
    tiles.columns = (column + cells.columns) / TILE_COLUMNS - tiles.column;
    return tiles;
}

static Region widened(Region region, int64_t rows, int64_t columns)
{
    return (Region){region.row - rows, region.column - columns, region.rows + 2 * rows,
                    region.columns + 2 * columns};
}

/* A lone block renews its ghosts in every generation, so they need only go as far as the rule reaches. */
static Tiling tiling_for(const BlockPlan *plan)
{
    Extent size = plan->size, reach = plan->stencil->reach;
    Extent halo = block_is_lone(plan) ? reach : frame_shape(plan).halo;
    Tiling tiling = {.halo = halo,
                     .margin = {round_up(halo.rows, TILE_ROWS), round_up(halo.columns, TILE_COLUMNS)}};
    tiling.tiles = (Extent){divide_up(tiling.margin.rows + size.rows + halo.rows, TILE_ROWS),
                            divide_up(tiling.margin.columns + size.columns + halo.columns, TILE_COLUMNS)};
    /* The extra line keeps neighbouring columns out of each other's cache sets. */
    tiling.stride = tiling.tiles.rows * TILE_ROWS + LINE_WORDS;
    for (int64_t row = 0; row < TILE_ROWS; row++)
        tiling.word_of_row[row] = (uint8_t)tile_word_of_row(plan->stencil, cpu_kernel(plan)->words, row);

    int64_t beyond[SIDE_COUNT];
    for (Side side = 0; side < SIDE_COUNT; side++)
        beyond[side] = plan->is_wall[side] ? 0
                       : side < SIDE_WEST  ? halo.rows - reach.rows
                                           : halo.columns - reach.columns;
    tiling.updated =
        (Region){-beyond[SIDE_NORTH], -beyond[SIDE_WEST], size.rows + beyond[SIDE_NORTH] + beyond[SIDE_SOUTH],
                 size.columns + beyond[SIDE_WEST] + beyond[SIDE_EAST]};
    Region own = {0, 0, size.rows, size.columns};
    tiling.stepped = tiles_within(&tiling, widened(tiling.updated, TILE_ROWS - 1, TILE_COLUMNS - 1));
    tiling.interior = tiles_within(&tiling, widened(own, -halo.rows, -halo.columns));
    /* A tile that has other blocks' ghosts beside it may be stepped twice, and so it stays out of the
     * signatures, as all masked tiles do. */
    tiling.whole = block_is_lone(plan) ? tiles_within(&tiling, own) : tiling.interior;
    return tiling;
}

/* The kernel reads a column to each side of the tiles, and a few rows more. */
static int64_t cell_words(const Tiling *tiling)
{
    return (tiling->tiles.columns + 2) * tiling->stride + (int64_t)2 * LINE_WORDS;
}

/* A phase's pages hold its cells, its tiles' counts, its two frames, and their flags. */
static int64_t phase_words(const BlockPlan *plan, const Tiling *tiling)
{
    FrameShape frame = frame_shape(plan);
    return cell_words(tiling) + tiling->tiles.rows * tiling->tiles.columns + 2 * frame_words(&frame) +
           divide_up(4 * (tiling->tiles.rows + tiling->tiles.columns), 8);
}

static int64_t tiled_bytes(const BlockPlan *plan)
{
    Tiling tiling = tiling_for(plan);
    return 2 * phase_words(plan, &tiling) * (int64_t)sizeof(uint64_t) + 4 * tile_set_bytes(tiling.tiles);
}

static void tiled_free(void *cells)
{
    Tiled *tiled = cells;
    for (Phase *phase = tiled->phases; phase < tiled->phases + 2; phase++) {
        pages_free(&phase->pages);
        tile_set_free(&phase->awake);
    }
    program_free(tiled->program);
    tile_set_free(&tiled->occupied);
    tile_set_free(&tiled->written);
    free(tiled);
}

static bool create_phase(const Tiled *tiled, Phase *phase, Error *error)
{
    const Tiling *tiling = &tiled->tiling;
    const FrameShape *shape = &tiled->edges->shape;
    PageUse use = tiled->plan->starts_sparse ? PAGES_SPARSELY_USED : PAGES_FULLY_USED;
    if (!tile_set_create(&phase->awake, tiling->tiles, error) ||
        !pages_allocate(&phase->pages, phase_words(tiled->plan, tiling), use, error))
        return false;
    phase->cells = phase->pages.words + LINE_WORDS + tiling->stride;
    phase->counts = phase->pages.words + cell_words(tiling);
    uint64_t *frames = phase->counts + tiling->tiles.rows * tiling->tiles.columns;
    phase->exchanged.own = frame_at(shape, frames);
    phase->exchanged.ghost = frame_at(shape, frames + frame_words(shape));
    uint8_t *flags = (uint8_t *)(frames + 2 * frame_words(shape));
    for (Side side = 0; side < SIDE_COUNT; flags += 2 * side_parts(tiling, side++)) {
        phase->exchanged.own_is_stale[side] = flags;
        phase->exchanged.ghost_is_stale[side] = flags + side_parts(tiling, side);
    }
    return true;
}

static void *tiled_create(const BlockPlan *plan, Edges *edges, Error *error)
{
    Tiled *tiled = memory_allocate(1, sizeof *tiled, error);
    if (!tiled)
        return NULL;
    *tiled =
        (Tiled){.plan = plan, .edges = edges, .is_lone = block_is_lone(plan), .tiling = tiling_for(plan)};
    Extent tiles = tiled->tiling.tiles;
    bool has_rule = !needs_program(plan->stencil) || (tiled->program = program_for(plan, error));
    if (!has_rule || !tile_set_create(&tiled->occupied, tiles, error) ||
        !tile_set_create(&tiled->written, tiles, error) || !create_phase(tiled, &tiled->phases[0], error) ||
        !create_phase(tiled, &tiled->phases[1], error)) {
        tiled_free(tiled);
        return NULL;
    }
    return tiled;
}

static void tiled_start(void *cells)
{
    Tiled *tiled = cells;
    const Tiling *tiling = &tiled->tiling;
    tiled->stepped = tiled_note_written(tiled);
    tiled->steps = 1;
    tiled->has_past = false;
    /* Under B0, the empty phases of a new block do not follow from each other. */
    bool wakes_all = tiled->plan->stencil->births_alone && !tiled->has_started;
    for (int64_t column = 0; wakes_all && column < tiling->tiles.columns; column++)
        for (int64_t row = 0; row < tiling->tiles.rows; row++)
            for (int phase = 0; phase < 2; phase++)
                tile_set_add_three(&tiled->phases[phase].awake, (Cell){row, column}, 2);
    tiled->has_started = true;
}

double tiled_activity(const void *cells)
{
    const Tiled *tiled = cells;
    Extent size = tiled->plan->size;
    return (double)tiled->stepped / (double)tiled->steps /
           (double)(divide_up(size.rows, TILE_ROWS) * divide_up(size.columns, TILE_COLUMNS));
}

void tiled_drop_past(void *cells)
{
    Tiled *tiled = cells;
    pages_free(&tiled->phases[!tiled->now].pages);
}

const Layout tiled_layout = {
    .bytes = tiled_bytes,
    .create = tiled_create,
    .free = tiled_free,
    .write_rows = tiled_write_rows,
    .edit = tiled_edit,
    .start = tiled_start,
    .publish = tiled_publish,
    .read = tiled_read,
    .count_map = tiled_count_map,
    .pass_begin = tiled_pass_begin,
    .pass_continue = tiled_pass_continue,
};
