/* Fills the margins of a dense block's slabs, and the edges that other blocks fill theirs from. */
#include "dense.h"

#include <string.h>

static void copy_rows(const Dense *dense, const PlacedSlab *to, int64_t to_row, const PlacedSlab *from,
                      int64_t from_row, int64_t first, int64_t end)
{
    int64_t to_pitch = to->slab.pitch, from_pitch = from->slab.pitch;
    for (int64_t i = 0; i < dense->shape.margin.rows; i++) {
        uint64_t *target = to->slab.cells + dense_row_word(dense, to, to_row + i);
        const uint64_t *source = from->slab.cells + dense_row_word(dense, from, from_row + i);
        for (int64_t column = first; column < end; column++)
            target[column * to_pitch] = source[column * from_pitch];
    }
}

void dense_join_slabs(const Dense *dense, const PlacedSlab *upper, const PlacedSlab *lower, int64_t first,
                      int64_t end)
{
    int64_t margin = dense->shape.margin.rows, upper_end = upper->first_row + upper->rows;
    copy_rows(dense, upper, upper_end, lower, lower->first_row, first, end);
    copy_rows(dense, lower, lower->first_row - margin, upper, upper_end - margin, first, end);
}

static Place next_place(Place place, int64_t width)
{
    return place.column + 1 < width ? (Place){place.column + 1, place.lane} : (Place){0, place.lane + 1};
}

/* In a narrow slab a margin has several lanes of one column, and they all move in one go. */
static void copy_margin(const Dense *dense, const Slab *slab, int64_t to_column, int64_t from_column)
{
    int64_t width = dense->ring.width, margin = dense->shape.margin.columns;
    Place to = dense_place(dense, to_column), from = dense_place(dense, from_column);
    for (int64_t i = 0; i < min64(margin, width); i++) {
        uint64_t lanes = 1;
        for (int64_t column = i + width; column < margin; column += width)
            lanes = 2 * lanes + 1;
        dense->kernel->copy_lanes(slab_column(slab, to.column), rotate_left(lanes, to.lane),
                                  slab_column(slab, from.column), to.lane - from.lane, slab->height);
        to = next_place(to, width);
        from = next_place(from, width);
    }
}

/* A slab's margins can reach into the ghost corners, so the strip is joined from up to three parts of the
 * frame. */
void dense_join_ghost_columns(const Dense *dense, const PlacedSlab *placed, const Frame *ghosts, Side side)
{
    Extent halo = dense->edges->shape.halo;
    int64_t rows = dense->plan->size.rows, east = side == SIDE_EAST;
    int64_t top = placed->first_row - dense->shape.margin.rows;
    int64_t bottom = placed->first_row + placed->rows + dense->shape.margin.rows;
    const uint64_t *parts[] = {ghosts->corners[CORNER_NORTH_WEST + east], ghosts->sides[side],
                               ghosts->corners[CORNER_SOUTH_WEST + east]};
    const int64_t starts[] = {-halo.rows, 0, rows, rows + halo.rows};
    for (int i = 0; i < COUNT_OF(parts); i++) {
        int64_t first = max64(top, starts[i]), end = min64(bottom, starts[i + 1]);
        if (first < end)
            bits_copy(dense->strip, (first - top) * halo.columns, parts[i],
                      (first - starts[i]) * halo.columns, (end - first) * halo.columns);
    }
}

void dense_fill_sides(const Dense *dense, const PlacedSlab *placed)
{
    int64_t columns = dense->plan->size.columns, margin = dense->shape.margin.columns;
    if (!margin)
        return;
    if (dense->plan->wraps_columns) {
        copy_margin(dense, &placed->slab, columns, 0);
        copy_margin(dense, &placed->slab, -margin, columns - margin);
        return;
    }
    Frame ghosts = rim_ghosts(dense, 0);
    for (Side side = SIDE_WEST; side <= SIDE_EAST; side++)
        if (!dense->plan->is_wall[side]) {
            dense_join_ghost_columns(dense, placed, &ghosts, side);
            Place first = dense_place(dense, side == SIDE_EAST ? columns : -margin);
            dense->kernel->scatter_strip(&placed->slab, dense->ring.width,
                                         (SlabStrip){dense->strip, first, margin});
        }
}

void dense_gather(const Dense *dense, const PlacedSlab *placed, int64_t column, int64_t columns)
{
    size_t words = (size_t)words_for(placed->slab.height * dense->shape.words * columns);
    memset(dense->strip, 0, words * sizeof *dense->strip);
    dense->kernel->gather_strip(&placed->slab, dense->ring.width,
                                (SlabStrip){dense->strip, dense_place(dense, column), columns});
}

void dense_publish_sides(const Dense *dense, const PlacedSlab *placed)
{
    const BlockPlan *plan = dense->plan;
    int64_t columns = dense->edges->shape.halo.columns;
    for (Side side = SIDE_WEST; side <= SIDE_EAST; side++) {
        if (plan->is_wall[side])
            continue;
        dense_gather(dense, placed, side == SIDE_WEST ? 0 : plan->size.columns - columns, columns);
        bits_copy(dense->edges->own.sides[side], placed->first_row * columns, dense->strip,
                  dense->shape.margin.rows * columns, placed->rows * columns);
    }
}

void dense_publish_rows(const Dense *dense)
{
    for (Side side = SIDE_NORTH; side <= SIDE_SOUTH; side++)
        if (!dense->plan->is_wall[side]) {
            FramePart edge = edges_part(dense->edges, &dense->edges->own, (int)side);
            dense_read_few_rows(dense, edge.cells, edge.bits, dense->edges->shape.row_words);
        }
    edges_fill_corners(dense->edges);
}

void dense_start(void *cells)
{
    const Dense *dense = cells;
    dense_fold(dense);
    int64_t count = dense->shape.slab_count;
    for (int64_t index = 0; index < count - !dense->plan->wraps_rows; index++) {
        PlacedSlab upper = dense_slab(dense, index), lower = dense_slab(dense, (index + 1) % count);
        dense_join_slabs(dense, &upper, &lower, 0, dense->ring.width);
    }
}

void dense_publish(void *cells)
{
    const Dense *dense = cells;
    dense_fold(dense);
    for (int64_t index = 0; index < dense->shape.slab_count; index++) {
        PlacedSlab placed = dense_slab(dense, index);
        dense_publish_sides(dense, &placed);
    }
    dense_publish_rows(dense);
}
