/* A pass over the dense layout.
 *
 * Each slab goes through a whole round of generations before the next is touched. A wide one does so as a
 * wavefront from west to east: a batch of columns takes all the generations while it is in cache, and each
 * generation trails the one before it by twice the reach.
 *
 *     generation 3   ======####
 *     generation 2   ========####            = done    # this batch    . being prefetched
 *     generation 1   ==========####....
 *
 * Neighbouring slabs exchange rows as soon as both have finished, so their margins are ready for the next
 * round. A lone block takes as many rounds as its pass needs. Any other block takes one round, and orders its
 * slabs so that messages can travel meanwhile. The upper slabs come first, except for the top one, which has
 * to wait for the northern ghosts. Then comes the top slab, and then the rest. */
#include "dense.h"

/* The generations of a pass that run on one filling of the margins. */
typedef struct {
    int64_t generations;
    uint64_t counted;
    Counts *counts;
} Round;

static Place moved_west(Place place, int64_t columns, int64_t width)
{
    for (place.column -= columns; place.column < 0; place.column += width)
        place.lane--;
    return (Place){place.column, place.lane & 63};
}

/* The slabs that have been stepped already and wait for this one's rows. A slab may be its own neighbour. */
typedef struct {
    const PlacedSlab *above, *below;
} Waiting;

/* Plans the prefetching for a round. Each generation fetches its share of the next batch. A round of one
 * generation fetches the columns just ahead. If the block is in the last-level cache, fetching every line
 * costs more than it saves. A few lines are enough there, to lead the hardware's own prefetcher from one page
 * to the next. */
static Prefetch prefetch_for(const DenseShape *shape, const Slab *slab, int64_t generations)
{
    enum { FEW_BYTES = 128 };
    if (shape->is_cached)
        return (Prefetch){0};
    int64_t pitch = slab->pitch * (int64_t)sizeof(uint64_t) / generations;
    int64_t stride = TURN_ROWS * shape->words * (int64_t)sizeof(uint64_t) / generations;
    return (Prefetch){(int32_t)pitch, (int32_t)stride,
                      (int32_t)(shape->is_streamed ? stride : min64(stride, FEW_BYTES))};
}

static void sweep_slab(const Dense *dense, const PlacedSlab *placed, Round round, Waiting waiting)
{
    const Stencil *stencil = dense->plan->stencil;
    const Slab *slab = &placed->slab;
    int64_t width = dense->ring.width, lag = 2 * stencil->reach.columns;
    int64_t batch = round.generations > 1 ? dense->shape.batch : width;
    Step step = {.stencil = stencil,
                 .program = dense->program,
                 .slab = slab,
                 .ring = dense->ring,
                 .spare = dense->spare};
    step.prefetch = prefetch_for(&dense->shape, slab, round.generations);
    for (int64_t fed = 0; fed < width; fed += batch) {
        int64_t first = fed, end = min64(fed + batch, width);
        step.ring.origin = dense->ring.origin;
        step.wrapped = dense->wrapped;
        step.upcoming = (const char *)slab_column(slab, round.generations > 1 ? end : first + 4);
        for (int64_t generation = 0; generation < round.generations && end > 0; generation++) {
            first = max64(first - lag, 0);
            end = end == width ? end : max64(end - lag, 0);
            step.ring.origin = moved_west(step.ring.origin, stencil->reach.columns, width);
            if (first < end)
                dense->kernel->step_columns(
                    &step, first, end, round.counted >> generation & 1 ? &round.counts[generation] : NULL);
            if (dense->rim)
                rim_put_ghosts(dense, &step, placed, generation + 1, first, end);
            step.upcoming += (end - first) * step.prefetch.pitch;
            step.wrapped += batch < width ? lag * slab->pitch : 0;
        }
        if (waiting.above)
            dense_join_slabs(dense, waiting.above, placed, first, end);
        if (waiting.below)
            dense_join_slabs(dense, placed, waiting.below, first, end);
    }
}

Ring dense_ring_after(const Dense *dense, int64_t generations)
{
    Ring ring = dense->ring;
    ring.origin = moved_west(ring.origin, generations * dense->plan->stencil->reach.columns, ring.width);
    return ring;
}

static void run_lone_round(Dense *dense, Round round)
{
    int64_t last = dense->shape.slab_count - 1;
    PlacedSlab slabs[2];
    for (int64_t index = 0; index <= last; index++) {
        PlacedSlab *placed = &slabs[index % 2];
        *placed = dense_slab(dense, index);
        dense_fill_sides(dense, placed);
        sweep_slab(dense, placed, round,
                   (Waiting){index > 0 ? &slabs[(index - 1) % 2] : NULL,
                             index == last && dense->plan->wraps_rows ? &dense->first : NULL});
    }
    dense->ring = dense_ring_after(dense, round.generations);
}

/* Fills a slab's northern or southern margin from the ghosts. A block that is its own neighbour has these
 * rows already, unless the rim has used their place. */
static void load_ghost_rows(Dense *dense, const PlacedSlab *placed, Side side)
{
    if (dense->plan->is_wall[side] || (dense->plan->wraps_rows && !dense->rim))
        return;
    rim_prepare_rows(dense, placed, side);
    Frame ghosts = rim_ghosts(dense, 0);
    dense_write_ghost(dense, &ghosts, side);
    /* The side margins bring the corners only to rows that are inside the slab. */
    for (int east = 0; east < 2 && placed->slab.has_ghost_ends && dense->shape.margin.columns; east++) {
        FramePart corner = edges_part(dense->edges, &dense->edges->ghost, SIDE_COUNT + 2 * (int)side + east);
        for (int64_t row = 0; row < corner.cells.rows; row++)
            dense_edit(dense,
                       (CellWord){corner.cells.row + row, corner.cells.column,
                                  bits_get(corner.bits, row * corner.width, corner.width)},
                       CELLS_ADD);
    }
}

/* Takes one slab of a block that is not lone through the pass, and fills the slab's part of the side edges.
 * The flags say which of its neighbours have been stepped already. */
static void step_among_others(Dense *dense, Pass *pass, int64_t index, bool joins_above, bool joins_below)
{
    PlacedSlab placed = dense_slab(dense, index), above = dense_slab(dense, index - joins_above);
    PlacedSlab below = dense_slab(dense, index + joins_below);
    if (index == 0)
        load_ghost_rows(dense, &placed, SIDE_NORTH);
    if (index == dense->shape.slab_count - 1)
        load_ghost_rows(dense, &placed, SIDE_SOUTH);
    dense_fill_sides(dense, &placed);
    sweep_slab(dense, &placed, (Round){pass->generations, pass->counted, pass->counts},
               (Waiting){joins_above ? &above : NULL, joins_below ? &below : NULL});
    /* A block that wraps fills its side margins from its own columns, and only a rim needs them as ghosts. */
    if (dense->edges->shape.wraps_columns && !(dense->rim && dense->shape.margin.columns))
        return;
    Ring before = dense->ring;
    dense->ring = dense_ring_after(dense, pass->generations);
    dense_publish_sides(dense, &placed);
    dense->ring = before;
}

/* Returns the end of the slabs that need only the early pieces of the western and eastern ghosts. */
static int64_t early_slabs_end(const Dense *dense)
{
    const DenseShape *shape = &dense->shape;
    int64_t early_rows = dense->edges->shape.split_row - shape->margin.rows;
    return max64(1, min64(early_rows / shape->slab_rows, shape->slab_count - 1));
}

/* Returns the first slab that neither needs the early ghosts nor has rows of the early edges. */
static int64_t late_slabs_start(const Dense *dense)
{
    const DenseShape *shape = &dense->shape;
    int64_t split_row = dense->edges->shape.split_row;
    return split_row ? min64(divide_up(split_row + shape->margin.rows, shape->slab_rows), shape->slab_count)
                     : 1;
}

void dense_pass_begin(void *cells, Pass *pass)
{
    Dense *dense = cells;
    dense_fold(dense);
    for (int64_t index = 1; !block_is_lone(dense->plan) && index < early_slabs_end(dense); index++)
        step_among_others(dense, pass, index, index > 1, false);
}

void dense_pass_continue(void *cells, Pass *pass)
{
    Dense *dense = cells;
    if (block_is_lone(dense->plan)) {
        for (int64_t done = 0, most = dense->shape.round; done < pass->generations; done += most)
            run_lone_round(dense, (Round){min64(most, pass->generations - done), pass->counted >> done,
                                          pass->counts + done});
        return;
    }
    int64_t early_end = early_slabs_end(dense);
    step_among_others(dense, pass, 0, false, early_end > 1);
    for (int64_t index = early_end; index < late_slabs_start(dense); index++)
        step_among_others(dense, pass, index, true, false);
}

void dense_pass_finish(void *cells, Pass *pass)
{
    Dense *dense = cells;
    if (block_is_lone(dense->plan))
        return;
    for (int64_t index = late_slabs_start(dense); index < dense->shape.slab_count; index++)
        step_among_others(dense, pass, index, true, false);
    if (dense->plan->wraps_rows)
        dense_join_slabs(dense, &dense->last, &dense->first, 0, dense->ring.width);
    dense->ring = dense_ring_after(dense, pass->generations);
    dense_publish_rows(dense);
    rim_end_round(dense->rim);
}
