/* The shape and the memory of the tiled layout. */
#include "tiled.h"

#include <stdlib.h>

enum { FIRST_SPARSE_ROOM = 64 };

/* A lone block renews its ghosts in every generation, so they need only go as far as the rule reaches. */
static Extent halo_for(const BlockPlan *plan)
{
    return block_is_lone(plan) ? plan->stencil->reach : frame_shape(plan).halo;
}

/* Returns the tiles that a new pool has room for, including tile 0. Unless the block is sparse, that is all
 * it can ever need. */
static int64_t first_room(const BlockPlan *plan)
{
    Extent size = plan->size, halo = halo_for(plan);
    return plan->is_sparse
               ? FIRST_SPARSE_ROOM
               : 1 + (divide_up(halo.rows, TILE_ROWS) + divide_up(size.rows + halo.rows, TILE_ROWS)) *
                         (divide_up(halo.columns, TILE_COLUMNS) +
                          divide_up(size.columns + halo.columns, TILE_COLUMNS));
}

static int64_t tiled_bytes(const BlockPlan *plan)
{
    return saturating_add(saturating_multiply(tiled_bytes_per_tile(plan), first_room(plan)),
                          8 * tiled_border_words(plan));
}

static int64_t tiled_bytes_in_use(const void *cells)
{
    const Tiled *tiled = cells;
    return tiled_bytes_per_tile(tiled->plan) * tiled->pool.count;
}

static void tiled_free(void *cells)
{
    Tiled *tiled = cells;
    pool_free(&tiled->pool);
    pages_free(&tiled->border_pages);
    pages_free(&tiled->groups.pages);
    sums_free(tiled->groups.sums);
    program_free(tiled->program);
    free(tiled);
}

static void find_regions(Tiled *tiled)
{
    const BlockPlan *plan = tiled->plan;
    Extent size = plan->size, reach = plan->stencil->reach, halo = tiled->halo = halo_for(plan);
    int64_t beyond[SIDE_COUNT];
    for (Side side = 0; side < SIDE_COUNT; side++)
        beyond[side] = plan->is_wall[side] ? 0
                       : side < SIDE_WEST  ? halo.rows - reach.rows
                                           : halo.columns - reach.columns;
    tiled->own = (Region){0, 0, size.rows, size.columns};
    tiled->framed = region_widened(tiled->own, halo);
    tiled->interior = region_widened(tiled->own, (Extent){-halo.rows, -halo.columns});
    tiled->updated =
        (Region){-beyond[SIDE_NORTH], -beyond[SIDE_WEST], size.rows + beyond[SIDE_NORTH] + beyond[SIDE_SOUTH],
                 size.columns + beyond[SIDE_WEST] + beyond[SIDE_EAST]};
}

static bool create_parts(Tiled *tiled, Error *error)
{
    const BlockPlan *plan = tiled->plan;
    find_regions(tiled);
    for (int64_t row = 0; row < TILE_ROWS; row++)
        tiled->word_of_row[row] = (uint8_t)tile_word_of_row(plan->stencil, cpu_kernel(plan)->words, row);
    TRY(pool_resize(tiled, first_room(plan), error));
    if (plan->is_copy)
        return true;
    if (needs_program(plan->stencil))
        TRY(tiled->program = program_for(plan, error));
    TRY(tiled_create_groups(tiled, error));
    return tiled_create_border(tiled, error);
}

static void *tiled_create(const BlockPlan *plan, Edges *edges, Error *error)
{
    Tiled *tiled = memory_allocate(1, sizeof *tiled, error);
    if (!tiled)
        return NULL;
    *tiled =
        (Tiled){.plan = plan,
                .edges = edges,
                .kernel = cpu_kernel(plan)->tiles,
                .groups.tiles = {1, 1},
                .is_lone = block_is_lone(plan),
                .pool = {.arrays.tile_words = (int64_t)plan->stencil->bitplanes * TILE_ROWS, .count = 1}};
    if (create_parts(tiled, error))
        return tiled;
    tiled_free(tiled);
    return NULL;
}

static void tiled_start(void *cells)
{
    Tiled *tiled = cells;
    tiled->stepped = tiled_note_written(tiled);
    tiled->steps = 1;
    tiled->has_past = false;
    /* Under B0, the two empty phases of a new block do not follow from each other, so all tiles must be
     * stepped. */
    for (int phase = 0; tiled->plan->stencil->births_alone && !tiled->has_started && phase < 2; phase++)
        tiled_wake(tiled, phase, tiled->updated);
    tiled->has_started = true;
    pool_sweep(tiled);
}

double tiled_awake_tiles(const void *cells)
{
    const Tiled *tiled = cells;
    return (double)tiled->stepped / (double)tiled->steps;
}

int64_t tiled_made_tiles(const void *cells)
{
    const Tiled *tiled = cells;
    return tiled->pool.count - 1;
}

/* With few tiles, going through them is faster than reading whole rows. */
static bool tiled_lists_occupied(const void *cells)
{
    const Tiled *tiled = cells;
    return tiled->plan->is_sparse || 4 * tiled->pool.count < tiles_in(tiled->own);
}

const Layout tiled_layout = {
    .bytes = tiled_bytes,
    .bytes_per_tile = tiled_bytes_per_tile,
    .tile_bytes = tiled_bytes_in_use,
    .create = tiled_create,
    .free = tiled_free,
    .write_part = tiled_write,
    .edit = tiled_edit,
    .start = tiled_start,
    .publish = tiled_publish,
    .read = tiled_read,
    .lists_occupied = tiled_lists_occupied,
    .next_occupied = tiled_next_occupied,
    .count_part = tiled_count_part,
    .differences = tiled_differences,
    .pass_begin = tiled_pass_begin,
    .pass_continue = tiled_pass_continue,
};
