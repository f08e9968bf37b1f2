/* Queues a block's work on its streams. The host never follows its pointers into the device's memory; it only
 * adds to them. */
#include "layout.h"

static size_t bytes_of(int64_t words)
{
    return (size_t)words * sizeof(uint64_t);
}

void gpu_upload(GpuBlock *block, CUstream stream, int64_t offset, int64_t words)
{
    (void)GPU_CALL(&block->calls, cuMemcpyHtoDAsync_v2, (CUdeviceptr)(block->staging + offset),
                   block->host_staging + offset, bytes_of(words), stream);
}

void gpu_download(GpuBlock *block, CUstream stream, int64_t offset, int64_t words)
{
    (void)GPU_CALL(&block->calls, cuMemcpyDtoHAsync_v2, block->host_staging + offset,
                   (CUdeviceptr)(block->staging + offset), bytes_of(words), stream);
}

void gpu_clear(GpuBlock *block, CUstream stream, uint64_t *memory, int64_t words)
{
    (void)GPU_CALL(&block->calls, cuMemsetD8Async, (CUdeviceptr)memory, 0, bytes_of(words), stream);
}

/* A row of groups may have 2^31 - 1 of them. That would be more threads than any device has words of memory,
 * so the counts cannot overflow. */
void gpu_launch(GpuBlock *block, CUstream stream, CUfunction kernel, Extent groups, int threads,
                void *arguments)
{
    (void)GPU_CALL(&block->calls, cuLaunchKernel, kernel, (unsigned)groups.columns, (unsigned)groups.rows, 1,
                   (unsigned)threads, 1, 1, 0, stream, &arguments, NULL);
}

void gpu_launch_threads(GpuBlock *block, CUfunction kernel, int64_t threads, void *arguments)
{
    gpu_launch(block, block->stream, kernel, (Extent){1, divide_up(threads, GROUP_THREADS)}, GROUP_THREADS,
               arguments);
}

void gpu_copy(GpuBlock *block, CUstream stream, CopyArguments *copies, int count)
{
    int64_t threads = 0;
    for (int i = 0; i < count; i++)
        threads = max64(threads, copies->copies[i].rows * words_for(copies->copies[i].columns + 63));
    if (threads)
        gpu_launch(block, stream, block->calls.gpu->copy_bits,
                   (Extent){count, divide_up(threads, GROUP_THREADS)}, GROUP_THREADS, copies);
}

BitRows gpu_rows_at(const GpuBlock *block, int64_t row, int64_t column)
{
    return (BitRows){block->cells[0] + row * block->shape.pitch, column, 64 * block->shape.pitch};
}

bool gpu_await(GpuBlock *block, CUstream stream)
{
    if (GPU_CALL(&block->calls, cuStreamSynchronize, stream))
        return true;
    /* Work that was queued before the failure may still use a copy, which its owner is free to release next.
     * So this waits in spite of the failure. */
    (void)GPU_CALL(&(GpuCalls){.gpu = block->calls.gpu}, cuStreamSynchronize, stream);
    if (block->plan->on_loss)
        block->plan->on_loss(block->plan->owner, &block->calls.failure);
    return false;
}
