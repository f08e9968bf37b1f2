/* The back end for a GPU. device.h has the device, layout.h the cells on it, and kernels/ what runs there.
 * This file says what it can run, and makes and frees its blocks. */
#include "layout.h"

#include "base/text.h"
#include "model/spelling.h"
#include "rule/circuit.h"
#include "self_check.h"

#include <inttypes.h>
#include <stdlib.h>

enum { LEAST_BUFFER_WORDS = 64, MOST_BUFFER_WORDS = 1 << 17 };

/* The margin is one word wide on each side, and the own words of each row begin a sector. */
_Static_assert(MAX_PASS_GENERATIONS <= 64, "ghosts must fit in the margin");

static GpuShape gpu_shape(const BlockPlan *plan)
{
    Extent size = plan->size;
    FrameShape frame = frame_shape(plan);
    int64_t frame_size = block_is_lone(plan) ? 0 : frame_words(&frame);
    GpuShape shape = {
        .margin_rows =
            block_is_lone(plan) ? min64(min64(size.rows, size.columns), MAX_PASS_GENERATIONS) : plan->depth,
        .pitch = round_up(words_for(size.columns) + 2, SECTOR_WORDS),
        .own_frame = 2 * (int64_t)MAX_PASS_GENERATIONS,
    };
    if (plan->is_copy)
        shape.margin_rows = 0;
    shape.generation_words = (size.rows + 2 * shape.margin_rows) * shape.pitch + SECTOR_WORDS;
    shape.ghost_frame = shape.own_frame + frame_size;
    shape.buffer = shape.ghost_frame + frame_size;
    shape.staging_words =
        shape.buffer + clamp64(size.rows * size.columns, LEAST_BUFFER_WORDS, MOST_BUFFER_WORDS);
    return shape;
}

static int64_t pinned_bytes(const BlockPlan *plan)
{
    return 8 * gpu_shape(plan).staging_words;
}

static int64_t device_bytes(const BlockPlan *plan, int64_t generations)
{
    return pinned_bytes(plan) + 8 * generations * gpu_shape(plan).generation_words;
}

/* Returns the device memory for a block and so many copies. A copy has no margin or frames, so it takes a
 * little less than is reckoned here. */
static int64_t bytes_with_copies(const BlockPlan *plan, int copies)
{
    return saturating_add(device_bytes(plan, 2), saturating_multiply(copies, device_bytes(plan, 1)));
}

static bool cuda_has_room(const BlockPlan *plan, int copies, Error *error)
{
    int64_t bytes = bytes_with_copies(plan, copies);
    GpuCalls calls = {.gpu = gpu_open(error)};
    size_t free_bytes = 0, all_bytes = 0;
    TRY(calls.gpu);
    TRY(GPU_CALL(&calls, cuMemGetInfo_v2, &free_bytes, &all_bytes) || error_check(&calls.failure, error));
    return (uint64_t)bytes <= free_bytes ||
           refuse(error,
                  "not enough device memory for run.kernel = cuda: a block of %" PRId64 " x %" PRId64
                  " needs %s%s, and %s has %s free of %s. Use more GPUs, with a rank for each",
                  plan->size.rows, plan->size.columns, bytes_text(bytes).text,
                  copies ? " with the copies for run.stop_when_settled" : "", calls.gpu->name.text,
                  bytes_text((int64_t)free_bytes).text, bytes_text((int64_t)all_bytes).text);
}

/* Releases one resource, if the block has it. Each release is tried even if another has failed. */
#define RELEASE(block, name, what) \
    (void)((what) && GPU_CALL(&(GpuCalls){.gpu = (block)->calls.gpu}, name, what))

static void cuda_free(void *cells)
{
    GpuBlock *block = cells;
    RELEASE(block, cuStreamSynchronize, block->stream);
    RELEASE(block, cuStreamSynchronize, block->border_stream);
    RELEASE(block, cuEventDestroy_v2, block->border_may_start);
    RELEASE(block, cuStreamDestroy_v2, block->stream);
    RELEASE(block, cuStreamDestroy_v2, block->border_stream);
    RELEASE(block, cuMemFree_v2, (CUdeviceptr)block->memory);
    RELEASE(block, cuMemFreeHost, block->host_staging);
    if (block->kernels)
        gpu_return_kernels(block->kernels);
    free(block);
}

/* Makes the block's streams. A stream with a lower number is more urgent. Neither stream waits for the
 * default stream, which the library's caller may be using. */
static bool make_streams(GpuBlock *block)
{
    GpuCalls *calls = &block->calls;
    return GPU_CALL(calls, cuStreamCreateWithPriority, &block->stream, DRIVER_STREAM_NON_BLOCKING, 0) &&
           (block_is_lone(block->plan) ||
            (GPU_CALL(calls, cuStreamCreateWithPriority, &block->border_stream, DRIVER_STREAM_NON_BLOCKING,
                      -1) &&
             GPU_CALL(calls, cuEventCreate, &block->border_may_start, DRIVER_EVENT_DISABLE_TIMING)));
}

static bool make_memory(GpuBlock *block)
{
    GpuShape shape = block->shape;
    int64_t generations = block->plan->is_copy ? 1 : 2, bytes = device_bytes(block->plan, generations);
    CUdeviceptr memory = 0;
    void *pinned = NULL;
    if (!GPU_CALL(&block->calls, cuMemAlloc_v2, &memory, (size_t)bytes)) {
        error_prefix(&block->calls.failure, "cannot get %s of device memory: ", bytes_text(bytes).text);
        return false;
    }
    block->memory = (uint64_t *)memory; /* NOLINT(performance-no-int-to-ptr): the kernels take pointers. */
    for (int i = 0; i < generations; i++)
        block->cells[i] =
            block->memory + i * shape.generation_words + shape.margin_rows * shape.pitch + SECTOR_WORDS;
    block->staging = block->memory + generations * shape.generation_words;
    (void)GPU_CALL(&block->calls, cuMemHostAlloc, &pinned, (size_t)pinned_bytes(block->plan), 0);
    block->host_staging = pinned;
    gpu_clear(block, block->stream, block->memory, bytes / 8);
    return GPU_CALL(&block->calls, cuStreamSynchronize, block->stream);
}

static void *cuda_create(const BlockPlan *plan, Edges *edges, Error *error)
{
    const Gpu *gpu = gpu_open(error);
    GpuBlock *block = gpu ? memory_allocate(1, sizeof *block, error) : NULL;
    if (!block)
        return NULL;
    *block = (GpuBlock){.plan = plan, .edges = edges, .shape = gpu_shape(plan), .calls = {.gpu = gpu}};
    block->kernels = gpu_take_kernels(plan->stencil, error);
    if (block->kernels && make_streams(block) && make_memory(block))
        return block;
    if (block->kernels)
        *error = block->calls.failure;
    cuda_free(block);
    return NULL;
}

static bool cuda_can_step(const Stencil *stencil, Error *error)
{
    if (chance_matters(&stencil->chance))
        return refuse(error, "run.kernel = cuda cannot run universe.update_probability, universe.noise or "
                             "chances by count. Use run.kernel = auto");
    bool is_near = stencil->kind != STENCIL_LARGER && stencil->reach.rows == 1 && stencil->reach.columns == 1;
    if (is_near && stencil->bitplanes == 1)
        return true;
    return refuse(error, "run.kernel = cuda cannot run the rule %s, which %s. Use run.kernel = auto",
                  excerpt(rule_spelling(&stencil->rule).text).text,
                  stencil->bitplanes > 1 ? "has more than two states" : "has neighbours outside 3 x 3 cells");
}

static bool cuda_open(Error *error)
{
    return gpu_open(error) || refuse(error, "run.kernel = cuda: %s. Use run.kernel = auto", error->message);
}

static bool cuda_check(const Backend *backend, const Stencil *stencil, Error *error)
{
    RuleKernels *kernels = gpu_take_kernels(stencil, error);
    bool ok = kernels && (kernels->is_checked || self_check(backend, stencil, error));
    if (kernels) {
        kernels->is_checked = ok;
        gpu_return_kernels(kernels);
    }
    if (!ok)
        error_prefix(error, "run.kernel = cuda: ");
    return ok;
}

bool cuda_is_left_for(const Stencil *stencil)
{
    Error ignored;
    return cuda_can_step(stencil, &ignored) && gpu_is_left();
}

static const char *cuda_device(void)
{
    Error ignored;
    const Gpu *gpu = gpu_open(&ignored);
    return gpu ? gpu->name.text : "no GPU";
}

/* A GPU's peak is computed and not measured. From Volta to Hopper, a multiprocessor takes 64 lanes through a
 * gate in each clock. */
static double cuda_logic_peak(const Backend *backend, const Stencil *stencil)
{
    (void)backend;
    enum { LANES_A_CLOCK = 64, LANE_CELLS = 32, LIFE_GATES = 8 };
    Error ignored;
    const Gpu *gpu = gpu_open(&ignored);
    Circuit circuit = {.gate_count = LIFE_GATES};
    if (stencil->kind != STENCIL_LIFE)
        circuit_compile(&circuit, stencil->next, GATES_TERNARY);
    return gpu ? 1e3 * gpu->kilohertz * gpu->multiprocessors * LANES_A_CLOCK * LANE_CELLS /
                     (double)max64(1, circuit.gate_count)
               : 0;
}

static const Layout gpu_layout = {
    .bytes = pinned_bytes,
    .device_bytes = bytes_with_copies,
    .has_room = cuda_has_room,
    .create = cuda_create,
    .free = cuda_free,
    .write_rows = gpu_write_rows,
    .edit = gpu_edit,
    .start = gpu_apply_edits,
    .publish = gpu_publish,
    .read = gpu_read,
    .count_map = gpu_count_map,
    .pass_begin = gpu_pass_begin,
    .pass_continue = gpu_pass_continue,
    .pass_finish = gpu_pass_finish,
};

static const WholeBlockCalls whole_block_calls = {&gpu_layout, gpu_fill_soup, gpu_assign,
                                                  gpu_swap,    gpu_differs,   gpu_sum};

const Backend cuda_backends[] = {
    {.name = "cuda",
     .layout = &gpu_layout,
     .whole_block = &whole_block_calls,
     .can_step = cuda_can_step,
     .open = cuda_open,
     .check = cuda_check,
     .logic_peak = cuda_logic_peak,
     .device = cuda_device},
    {0},
};
