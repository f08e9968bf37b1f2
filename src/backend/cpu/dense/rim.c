/* Lets a block with shallow halos take a whole round of generations for each trip to memory.
 *
 * Only the cells near the sides bear on the edges of the next few generations. So a copy of those, the rim,
 * goes ahead on its own, a halo's depth at a time: it takes each set of ghosts, and gives the edges that the
 * neighbours need next. The ghosts are kept. Then the whole block goes through the round while it is in
 * cache, and each set of ghosts is put back around it at the generation that it belongs to.
 *
 *                   generation   0     1     2    ...    7     8
 *     the rim                    |---->|---->|--- ... -->|            an exchange at each bar
 *     the block                  |---------------------------->|
 *
 * The rim is a thin dense block along each side, with a wall towards the interior. The cells by that wall
 * come out wrong, but the error does not reach the edge within a round. Nothing is copied back from the rim
 * or counted in it. */
#include "dense.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    BlockPlan plan;
    Cell place; /* in the whole block */
    Edges edges;
    Dense *dense; /* NULL if no rank needs the edge on this side */
} RimSide;

struct Rim {
    RimSide sides[SIDE_COUNT];
    int64_t lead; /* the generations by which the rim is ahead of the block */

    /* `ghosts` keeps a frame for each exchange of a round. ghost_rows keeps their northern and southern rows
     * again, as words of the slabs. */
    uint64_t *ghosts, *ghost_rows;
    uint64_t *plain; /* scratch: a word for each row of a slab, or the plain rows of one side */
};

static bool has_side(const BlockPlan *plan, const DenseShape *shape, Side side)
{
    return !plan->is_wall[side] && (side < SIDE_WEST || shape->margin.columns > 0);
}

static RimSide plan_side(const BlockPlan *whole, const DenseShape *shape, Side side)
{
    RimSide rim = {.plan = *whole};
    BlockPlan *plan = &rim.plan;
    plan->has_rim = plan->overlaps = plan->wraps_rows = false;
    plan->wraps_columns &= !shape->margin.columns;
    plan->is_wall[side ^ 1] = true;
    if (side < SIDE_WEST)
        plan->size.rows = shape->round * plan->stencil->reach.rows;
    else
        plan->size.columns = shape->round * plan->stencil->reach.columns;
    if (side == SIDE_SOUTH || side == SIDE_EAST)
        rim.place = (Cell){whole->size.rows - plan->size.rows, whole->size.columns - plan->size.columns};
    return rim;
}

/* Points the rim's arrays into this memory, which may be NULL. Returns the number of words that they take. */
static int64_t lay_out(Rim *rim, const BlockPlan *plan, const DenseShape *shape, uint64_t *memory)
{
    Arena arena = {memory, 0};
    FrameShape frame = frame_shape(plan);
    int64_t exchanges = shape->round / plan->depth, height = max64(shape->heights[0], shape->heights[1]);
    rim->ghosts = arena_take(&arena, exchanges * frame_words(&frame));
    rim->ghost_rows = arena_take(&arena, exchanges * 2 * frame.halo.rows * shape->width);
    rim->plain = arena_take(&arena, max64(height * shape->words, exchanges * frame.side_words[SIDE_NORTH]));
    return arena.used;
}

int64_t rim_bytes(const BlockPlan *plan, const DenseShape *shape)
{
    int64_t bytes = 8 * lay_out(&(Rim){0}, plan, shape, NULL);
    for (Side side = 0; side < SIDE_COUNT; side++) {
        BlockPlan thin = plan_side(plan, shape, side).plan;
        FrameShape frame = frame_shape(&thin);
        bytes += has_side(plan, shape, side) ? dense_layout.bytes(&thin) + 16 * frame_words(&frame) : 0;
    }
    return bytes;
}

bool rim_create(Dense *dense, Error *error)
{
    TRY(dense->rim = memory_allocate(1, sizeof(Rim), error));
    Rim *rim = dense->rim;
    TRY(rim->ghosts =
            memory_allocate(lay_out(rim, dense->plan, &dense->shape, NULL), sizeof(uint64_t), error));
    lay_out(rim, dense->plan, &dense->shape, rim->ghosts);
    for (Side side = 0; side < SIDE_COUNT; side++)
        if (has_side(dense->plan, &dense->shape, side)) {
            RimSide *thin = &rim->sides[side];
            *thin = plan_side(dense->plan, &dense->shape, side);
            TRY(edges_create(&thin->edges, &thin->plan, error));
            TRY(thin->dense = dense_layout.create(&thin->plan, &thin->edges, error));
        }
    return true;
}

void rim_free(Rim *rim)
{
    if (!rim)
        return;
    for (Side side = 0; side < SIDE_COUNT; side++) {
        if (rim->sides[side].dense)
            dense_layout.free(rim->sides[side].dense);
        edges_free(&rim->sides[side].edges);
    }
    free(rim->ghosts);
    free(rim);
}

static void copy_cells(const Dense *dense, const RimSide *thin, Side side)
{
    Extent size = thin->plan.size;
    uint64_t *plain = dense->rim->plain;
    if (side < SIDE_WEST) {
        int64_t pitch = words_for(size.columns);
        dense_read_few_rows(dense, (Region){thin->place.row, 0, size.rows, size.columns}, plain, pitch);
        dense_write_rows(thin->dense, 0, size.rows, plain, pitch);
    }
    for (int64_t index = 0; side >= SIDE_WEST && index < dense->shape.slab_count; index++) {
        PlacedSlab placed = dense_slab(dense, index);
        dense_gather(dense, &placed, thin->place.column, size.columns);
        strip_read(dense->strip,
                   (StripPart){size.columns, dense->shape.margin.rows, placed.rows, 0, size.columns}, plain);
        dense_write_rows(thin->dense, placed.first_row, placed.rows, plain, 1);
    }
    dense_start(thin->dense);
}

/* Gives one side of the rim its ghosts. Each part of those lies in the same part of the whole block's ghosts,
 * unless it is beyond the inner wall. */
static void copy_ghosts(const Edges *whole, const RimSide *thin)
{
    for (int part = 0; part < FRAME_PARTS; part++) {
        FramePart to = edges_part(&thin->edges, &thin->edges.ghost, part);
        FramePart from = edges_part(whole, &whole->ghost, part);
        int64_t row = thin->place.row + to.cells.row - from.cells.row;
        int64_t column = thin->place.column + to.cells.column - from.cells.column;
        if (row < 0 || row >= from.cells.rows || column < 0 || column >= from.cells.columns)
            continue;
        if (part >= SIDE_WEST)
            bits_copy(to.bits, 0, from.bits, row * from.width, to.cells.rows * to.width);
        for (int64_t i = 0; part < SIDE_WEST && i < to.cells.rows; i++)
            bits_copy(to.bits, i * to.width, from.bits, i * from.width + column, to.cells.columns);
    }
}

static uint64_t *kept_frame(const Dense *dense, int64_t generation)
{
    return dense->rim->ghosts + generation / dense->plan->depth * frame_words(&dense->edges->shape);
}

void dense_step_rim(void *cells)
{
    Dense *dense = cells;
    Rim *rim = dense->rim;
    Edges *edges = dense->edges;
    dense_fold(dense);
    memcpy(kept_frame(dense, rim->lead), edges->ghost.sides[0],
           (size_t)frame_words(&edges->shape) * sizeof(uint64_t));
    Pass pass = {.generations = dense->plan->depth};
    for (Side side = 0; side < SIDE_COUNT; side++) {
        const RimSide *thin = &rim->sides[side];
        if (!thin->dense)
            continue;
        if (!rim->lead)
            copy_cells(dense, thin, side);
        copy_ghosts(edges, thin);
        dense_pass_begin(thin->dense, &pass);
        dense_pass_continue(thin->dense, &pass);
        dense_pass_finish(thin->dense, &pass);
        memcpy(edges->own.sides[side], thin->edges.own.sides[side],
               (size_t)edges->shape.side_words[side] * sizeof(uint64_t));
    }
    edges_fill_corners(edges);
    rim->lead += pass.generations;
}

Frame rim_ghosts(const Dense *dense, int64_t generation)
{
    return dense->rim && generation < dense->rim->lead
               ? frame_at(&dense->edges->shape, kept_frame(dense, generation))
               : dense->edges->ghost;
}

void rim_end_round(Rim *rim)
{
    if (rim)
        rim->lead = 0;
}

/* Copies one generation's ghost rows in the columns from `first` to `end`. If is_kept, they go from the
 * slab's margin to the rim's `ghost_rows`, and otherwise the other way. */
static void move_ghost_rows(const Dense *dense, const PlacedSlab *placed, Side side, int64_t generation,
                            int64_t first, int64_t end, bool is_kept)
{
    int64_t rows = dense->edges->shape.halo.rows, width = dense->ring.width, pitch = placed->slab.pitch;
    uint64_t *kept = dense->rim->ghost_rows + (generation / dense->plan->depth * 2 + side) * rows * width;
    for (int64_t i = 0; i < rows; i++, kept += width) {
        int64_t row = side == SIDE_NORTH ? i - rows : dense->plan->size.rows + i;
        uint64_t *cells = placed->slab.cells + dense_row_word(dense, placed, row);
        if (is_kept)
            for (int64_t column = first; column < end; column++)
                kept[column] = cells[column * pitch];
        else
            for (int64_t column = first; column < end; column++)
                cells[column * pitch] = kept[column];
    }
}

static bool has_ghost_rows(const Dense *dense, const PlacedSlab *placed, Side side)
{
    return !dense->plan->is_wall[side] &&
           (side == SIDE_NORTH ? placed->first_row == 0 : placed->first_row == dense->last.first_row);
}

void rim_prepare_rows(const Dense *dense, const PlacedSlab *placed, Side side)
{
    if (!dense->rim)
        return;
    Dense later = *dense;
    for (int64_t generation = dense->rim->lead; generation > 0; generation -= dense->plan->depth) {
        later.ring = dense_ring_after(dense, generation);
        Frame ghosts = rim_ghosts(dense, generation);
        dense_write_ghost(&later, &ghosts, side);
        move_ghost_rows(dense, placed, side, generation, 0, dense->ring.width, true);
    }
}

/* The spare column takes the ghost columns as its first lanes, and they are copied from there. */
static void put_ghost_columns(const Dense *dense, const Step *step, const PlacedSlab *placed, Side side,
                              int64_t generation, int64_t first, int64_t end)
{
    int64_t columns = dense->edges->shape.halo.columns, width = step->ring.width;
    int64_t start = side == SIDE_EAST ? dense->plan->size.columns : 64 * width - columns;
    bool is_loaded = false;
    for (int64_t i = 0; i < columns; i++) {
        Place place = ring_place(&step->ring, (Place){(start + i) % width, (start + i) / width});
        if (place.column < first || place.column >= end)
            continue;
        if (!is_loaded) {
            Frame ghosts = rim_ghosts(dense, generation);
            dense_join_ghost_columns(dense, placed, &ghosts, side);
            dense->kernel->scatter_strip(&(Slab){.cells = dense->spare, .height = placed->slab.height}, 1,
                                         (SlabStrip){dense->strip, {0, 0}, columns});
        }
        is_loaded = true;
        dense->kernel->copy_lanes(slab_column(&placed->slab, place.column), rotate_left(1, place.lane),
                                  dense->spare, place.lane - i, placed->slab.height);
    }
}

void rim_put_ghosts(const Dense *dense, const Step *step, const PlacedSlab *placed, int64_t generation,
                    int64_t first, int64_t end)
{
    if (generation > dense->rim->lead || generation % dense->plan->depth)
        return;
    /* The columns come last, as they have the corners. */
    for (Side side = SIDE_NORTH; side <= SIDE_SOUTH; side++)
        if (has_ghost_rows(dense, placed, side))
            move_ghost_rows(dense, placed, side, generation, first, end, false);
    for (Side side = SIDE_WEST; side <= SIDE_EAST; side++)
        if (dense->rim->sides[side].dense)
            put_ghost_columns(dense, step, placed, side, generation, first, end);
}
