/* Chooses the slabs and margins of a dense block. */
#include "dense.h"

enum {
    /* Three columns of a slab with SLAB_ROWS take 24 KiB, which fits in any first-level cache. A slab with
     * deep margins is made higher all the same, because the margins would otherwise add too much work. */
    SLAB_ROWS = 1024,
    LEAST_MARGINS_IN_SLAB = 32,

    /* A block of this size fits in the smallest second-level caches. A batch of columns takes a quarter. */
    CACHED_BYTES = 512 << 10,
    BATCH_BYTES = 128 << 10,

    /* A core's share of the last cache. */
    SHARED_CACHE_BYTES = 4 << 20,

    /* To overlap messages with work, each of a pass's three calls needs a slab to step. The first call can
     * take neither the top nor the bottom slab. */
    LEAST_OVERLAPPED_SLABS = 3,
    OVERLAPPED_SLABS = 5,
    LEAST_OVERLAPPED_ROWS = 256,

    /* The width of a lone block's margins, in cells. Wider margins save trips to memory, but their cells are
     * computed twice. */
    CACHED_MARGIN = 4,
    UNCACHED_MARGIN = 8
};

/* Returns the most generations that a slab takes on one filling of its margins. */
static int64_t round_for(const BlockPlan *plan, bool is_cached)
{
    Extent size = plan->size, reach = plan->stencil->reach;
    if (!block_is_lone(plan) && !plan->has_rim)
        return plan->depth;
    int64_t wanted = (is_cached ? CACHED_MARGIN : UNCACHED_MARGIN) / max64(reach.rows, reach.columns);
    int64_t round = clamp64(wanted, 1, min64(size.rows / reach.rows, size.columns / reach.columns));
    return block_is_lone(plan) ? round : max64(round - round % plan->depth, plan->depth);
}

static void choose_width(DenseShape *shape, const BlockPlan *plan)
{
    int64_t columns = plan->size.columns, reach = plan->stencil->reach.columns;
    int walls = plan->is_wall[SIDE_WEST] + plan->is_wall[SIDE_EAST];
    bool needs_none = walls == 2 || (plan->wraps_columns && columns % 64 == 0);
    shape->margin.columns = needs_none ? 0 : (shape->has_rim ? plan->depth : shape->round) * reach;
    /* A wall is as thick as the reach, and in a ring one can serve both sides. */
    shape->width = words_for(columns + (2 - walls) * shape->margin.columns + (walls ? reach : 0));
}

static int64_t height_for(const DenseShape *shape, int64_t rows, int64_t reach)
{
    return round_up(max64(divide_up(rows + 2 * shape->margin.rows, shape->words), reach), 2);
}

static void choose_slabs(DenseShape *shape, const BlockPlan *plan)
{
    int64_t rows = plan->size.rows, reach = plan->stencil->reach.rows, margin = shape->round * reach;
    int64_t usual = SLAB_ROWS;
    if (frame_shape(plan).split_row && rows >= (int64_t)LEAST_OVERLAPPED_SLABS * LEAST_OVERLAPPED_ROWS)
        while (usual > LEAST_OVERLAPPED_ROWS && (OVERLAPPED_SLABS - 1) * usual > rows)
            usual /= 2;
    while (usual < LEAST_MARGINS_IN_SLAB * margin)
        usual *= 2;
    /* The last slab takes what is left: from a quarter of the others' rows to a quarter more than theirs. */
    shape->slab_rows = usual - 2 * margin;
    shape->slab_count = max64(1, (rows + shape->slab_rows * 3 / 4) / shape->slab_rows);
    shape->margin.rows = margin;
    if (shape->slab_count == 1) {
        shape->slab_rows = rows;
        if (plan->is_wall[SIDE_NORTH] && plan->is_wall[SIDE_SOUTH])
            shape->margin.rows = reach;
        bool needs_none = plan->wraps_rows ? !shape->has_rim : !block_is_lone(plan) && shape->round == 1;
        if (needs_none && rows % (2 * shape->words) == 0 && rows / shape->words >= reach)
            shape->margin.rows = 0;
    }
    shape->heights[0] = height_for(shape, shape->slab_rows, reach);
    shape->heights[1] = height_for(shape, rows - (shape->slab_count - 1) * shape->slab_rows, reach);
}

DenseShape dense_shape(const BlockPlan *plan)
{
    int64_t bytes = plan->size.rows * plan->size.columns / 8;
    DenseShape shape = {.words = cpu_kernel(plan)->words,
                        .is_cached = bytes <= CACHED_BYTES,
                        .is_streamed = bytes > SHARED_CACHE_BYTES};
    shape.round = round_for(plan, shape.is_cached && !plan->has_rim);
    shape.has_rim = !block_is_lone(plan) && shape.round > plan->depth;
    choose_width(&shape, plan);
    choose_slabs(&shape, plan);
    int64_t column_bytes = (shape.heights[0] + 2) * shape.words * (int64_t)sizeof(uint64_t);
    shape.batch = shape.is_cached ? shape.width : clamp64(BATCH_BYTES / column_bytes, 1, shape.width);
    /* Lanes that a narrow torus leaves unused make wider margins for free. */
    if (block_is_lone(plan) && shape.width == 1 && shape.margin.columns && !shape.margin.rows) {
        int64_t columns = plan->size.columns, reach = plan->stencil->reach.columns;
        shape.round = min64((64 - columns) / 2, columns) / reach;
        shape.margin.columns = shape.round * reach;
    }
    bool has_copies = shape.margin.columns || shape.slab_count > 1 || (plan->wraps_rows && shape.margin.rows);
    if (block_is_lone(plan) && !has_copies && shape.batch == shape.width)
        shape.round = MAX_PASS_GENERATIONS;
    return shape;
}
