/* Copies, compares and sums whole blocks on a GPU, as the finder needs. All the work is queued on the first
 * block's stream, since the other block's is idle. */
#include "layout.h"

static void queue_copy(GpuBlock *block, BitRows to, BitRows from)
{
    Extent size = block->plan->size;
    gpu_copy(block, block->stream, &(CopyArguments){{{to, from, size.rows, size.columns}}}, 1);
}

void gpu_assign(Block *whole, Block *source)
{
    GpuBlock *block = whole->cells;
    gpu_apply_edits(block);
    gpu_apply_edits(source->cells);
    queue_copy(block, gpu_rows_at(block, 0, 0), gpu_rows_at(source->cells, 0, 0));
    gpu_await(block, block->stream);
}

/* The block's other generation is free between passes. */
void gpu_swap(Block *whole, Block *copy)
{
    GpuBlock *block = whole->cells;
    gpu_apply_edits(block);
    gpu_apply_edits(copy->cells);
    BitRows present = gpu_rows_at(block, 0, 0);
    block->cells[0] = block->cells[1];
    block->cells[1] = present.words;
    queue_copy(block, gpu_rows_at(block, 0, 0), gpu_rows_at(copy->cells, 0, 0));
    queue_copy(block, gpu_rows_at(copy->cells, 0, 0), present);
    gpu_await(block, block->stream);
}

/* Runs a kernel that reduces the block to a few numbers. Returns the results, which are in the pinned
 * buffer. */
static const uint64_t *reduction(GpuBlock *block, CUfunction kernel, const uint64_t *other)
{
    const BlockPlan *plan = block->plan;
    ReductionArguments arguments = {.cells = block->cells[0],
                                    .other = other,
                                    .pitch = block->shape.pitch,
                                    .rows = plan->size.rows,
                                    .columns = plan->size.columns,
                                    .origin_row = plan->origin.row,
                                    .origin_column = plan->origin.column,
                                    .results = block->staging + block->shape.buffer};
    gpu_apply_edits(block);
    gpu_clear(block, block->stream, arguments.results, REDUCTION_RESULTS);
    gpu_launch_threads(block, kernel, divide_up(arguments.rows, MAP_RUN) * words_for(arguments.columns),
                       &arguments);
    gpu_download(block, block->stream, block->shape.buffer, REDUCTION_RESULTS);
    gpu_await(block, block->stream);
    return block->host_staging + block->shape.buffer;
}

bool gpu_differs(Block *whole, Block *copy)
{
    GpuBlock *block = whole->cells, *other = copy->cells;
    gpu_apply_edits(other);
    return reduction(block, block->calls.gpu->compare_cells, other->cells[0])[0] != 0;
}

CellSum gpu_sum(Block *whole)
{
    GpuBlock *block = whole->cells;
    const uint64_t *results = reduction(block, block->calls.gpu->sum_cells, NULL);
    return (CellSum){results[0], results[1]};
}
