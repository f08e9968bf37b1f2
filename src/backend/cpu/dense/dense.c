/* Lays a dense block out in memory. */
#include "dense.h"

#include <stdlib.h>

static int64_t pitch_for(const Dense *dense, int64_t height)
{
    return (height + 2 * dense->plan->stencil->reach.rows) * dense->shape.words;
}

/* Takes so many words for columns, with room for the kernel to read past both ends. Returns the first vector
 * of the first column. */
static uint64_t *take_columns(Arena *arena, const Dense *dense, int64_t words)
{
    int64_t vector = dense->shape.words;
    uint64_t *start = arena_take(arena, words + COUNTED_ROWS * vector);
    return start ? start + dense->plan->stencil->reach.rows * vector : NULL;
}

static PlacedSlab lay_out_slab(Arena *arena, const Dense *dense, int64_t index)
{
    const DenseShape *shape = &dense->shape;
    bool is_last = index == shape->slab_count - 1;
    int64_t height = shape->heights[is_last], first_row = index * shape->slab_rows;
    int64_t rows = is_last ? dense->plan->size.rows - first_row : shape->slab_rows;
    uint64_t *own_rows = arena_take(arena, round_up(height, COUNTED_ROWS) * shape->words);
    PlacedSlab placed = {{.height = height,
                          .pitch = pitch_for(dense, height),
                          .own_rows = own_rows,
                          .has_ghost_ends = !shape->margin.rows && !dense->plan->wraps_rows,
                          .whole_from = shape->margin.rows,
                          .whole_end = shape->margin.rows + rows - (shape->words - 1) * height},
                         first_row,
                         rows};
    for (int64_t row = first_row; own_rows && row < first_row + rows; row++)
        own_rows[dense_row_word(dense, &placed, row)] = ~UINT64_C(0);
    Slab *slab = &placed.slab;
    for (int64_t step = 0; step < dense->plan->stencil->reach.rows; step++) {
        if (index == 0 && dense->plan->is_wall[SIDE_NORTH])
            slab->walls[slab->wall_count++] = (int32_t)dense_row_word(dense, &placed, -1 - step);
        if (is_last && dense->plan->is_wall[SIDE_SOUTH])
            slab->walls[slab->wall_count++] =
                (int32_t)dense_row_word(dense, &placed, first_row + rows + step);
    }
    return placed;
}

static void mark_lanes(Lanes *lanes, const BlockPlan *plan, int64_t width)
{
    int64_t columns = plan->size.columns;
    for (int64_t column = 0; column < width; column++)
        lanes[column].own = low_bits(columns / width + (column < columns % width));
    for (int64_t step = 0; step < plan->stencil->reach.columns; step++) {
        int64_t west = 64 * width - 1 - step, east = columns + step;
        if (plan->is_wall[SIDE_WEST])
            lanes[west % width].dead |= rotate_left(1, west / width);
        if (plan->is_wall[SIDE_EAST])
            lanes[east % width].dead |= rotate_left(1, east / width);
    }
}

/* Points the block's arrays into this memory, and returns the number of words that they take. If `memory` is
 * NULL, only that number is of use. */
static int64_t lay_out(Dense *dense, uint64_t *memory)
{
    Arena arena = {memory, 0};
    const DenseShape *shape = &dense->shape;
    int64_t width = shape->width, height = max64(shape->heights[0], shape->heights[1]);
    int64_t pitch = pitch_for(dense, height), wrapped = 2 * dense->plan->stencil->reach.columns;
    Lanes *lanes = (Lanes *)arena_take(&arena, width * (int64_t)(sizeof(Lanes) / sizeof(uint64_t)));
    if (lanes)
        mark_lanes(lanes, dense->plan, width);
    dense->ring = (Ring){.width = width, .lanes = lanes};
    dense->first = lay_out_slab(&arena, dense, 0);
    dense->last = shape->slab_count > 1 ? lay_out_slab(&arena, dense, shape->slab_count - 1) : dense->first;
    int64_t strip_columns =
        block_is_lone(dense->plan) ? 0 : shape->round * dense->plan->stencil->reach.columns;
    dense->strip = arena_take(&arena, words_for(height * shape->words * strip_columns) + 1);
    dense->unfolded = (int64_t *)arena_take(&arena, 1);
    dense->spare = take_columns(&arena, dense, pitch);
    /* When a slab takes several batches, all generations of a round are under way at once. */
    dense->wrapped = take_columns(&arena, dense, (shape->batch < width ? shape->round : 1) * wrapped * pitch);

    int64_t before_last = (shape->slab_count - 1) * width * dense->first.slab.pitch;
    uint64_t *cells = take_columns(&arena, dense, before_last + width * dense->last.slab.pitch);
    dense->first.slab.cells = cells;
    dense->last.slab.cells = cells ? cells + before_last : NULL;
    return arena.used;
}

PlacedSlab dense_slab(const Dense *dense, int64_t index)
{
    if (index == dense->shape.slab_count - 1)
        return dense->last;
    PlacedSlab placed = dense->first;
    placed.first_row = index * placed.rows;
    placed.slab.cells = slab_column(&placed.slab, index * dense->ring.width);
    placed.slab.wall_count = index ? 0 : placed.slab.wall_count;
    return placed;
}

static int64_t dense_bytes(const BlockPlan *plan)
{
    Dense dense = {.plan = plan, .shape = dense_shape(plan)};
    return saturating_add(saturating_multiply(lay_out(&dense, NULL), sizeof(uint64_t)),
                          (int64_t)sizeof dense + (dense.shape.has_rim ? rim_bytes(plan, &dense.shape) : 0));
}

static void dense_free(void *cells)
{
    Dense *dense = cells;
    rim_free(dense->rim);
    program_free(dense->program);
    pages_free(&dense->pages);
    free(dense);
}

static void *dense_create(const BlockPlan *plan, Edges *edges, Error *error)
{
    Dense *dense = memory_allocate(1, sizeof *dense, error);
    if (!dense)
        return NULL;
    const Kernel *kernel = cpu_kernel(plan);
    *dense = (Dense){.plan = plan, .kernel = kernel->dense, .edges = edges, .shape = dense_shape(plan)};
    if (!pages_allocate(&dense->pages, lay_out(dense, NULL), PAGES_FULLY_USED, error) ||
        (needs_program(plan->stencil) && !(dense->program = program_for(plan, error))) ||
        (dense->shape.has_rim && !rim_create(dense, error))) {
        dense_free(dense);
        return NULL;
    }
    lay_out(dense, dense->pages.words);
    *dense->unfolded = NO_SLAB;
    return dense;
}

static int64_t dense_longest_pass(const void *cells)
{
    const Dense *dense = cells;
    return block_is_lone(dense->plan) ? MAX_PASS_GENERATIONS : dense->shape.round;
}

const Layout dense_layout = {
    .bytes = dense_bytes,
    .create = dense_create,
    .free = dense_free,
    .write_rows = dense_write_rows,
    .edit = dense_edit,
    .start = dense_start,
    .publish = dense_publish,
    .read = dense_read,
    .count_part = dense_count_part,
    .differences = dense_differences,
    .longest_pass = dense_longest_pass,
    .step_rim = dense_step_rim,
    .pass_begin = dense_pass_begin,
    .pass_continue = dense_pass_continue,
    .pass_finish = dense_pass_finish,
};
