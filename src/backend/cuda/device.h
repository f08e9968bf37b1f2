/* This process's GPU, and the kernels that are loaded on it. Any thread may make these calls. */
#pragma once

#include "base/words.h"
#include "driver.h"
#include "rule/stencil.h"

#include <stdatomic.h>

typedef struct {
    Driver driver;
    CUcontext context;
    Excerpt name; /* such as "GPU 1 (NVIDIA A40)" */
    int multiprocessors, kilohertz, memory_kilohertz, bus_bits;
    CUfunction copy_bits, edit_words, fill_soup, count_map, compare_cells, sum_cells;
} Gpu;

/* Opens this process's GPU, which stays the same for the life of the process. Returns NULL if there is no
 * GPU, or if it cannot be used. */
const Gpu *gpu_open(Error *error);

/* Whether the node has a GPU left for this process, once each process before it on the node has taken one. */
bool gpu_is_left(void);

/* A series of calls to the driver. After one call has failed, GPU_CALL makes no more. So a caller may make
 * many calls, and then look at the failure once. */
typedef struct {
    const Gpu *gpu;
    Error failure;
} GpuCalls;

#define GPU_CALL(calls, name, ...) \
    (gpu_enter(calls) && gpu_leave(calls, (calls)->gpu->driver.name(__VA_ARGS__), #name))

bool gpu_enter(GpuCalls *calls);
bool gpu_leave(GpuCalls *calls, unsigned result, const char *name);

typedef struct {
    const char *name;
    int generations;
    bool is_counted;
    CUfunction function;
    int resident_warps; /* that fit on a multiprocessor at once, given its registers */
} StepKernel;

typedef struct RuleKernels RuleKernels;
struct RuleKernels {
    StepKernel steps[8];    /* with the most generations first; the last has no name */
    atomic_bool is_checked; /* they have passed self_check() */

    /* Only device.c uses the remaining fields. */
    bool next[NEIGHBOURHOODS];
    CUmodule module;
    int64_t users;
    RuleKernels *older;
};

/* Returns the kernels for a rule, which must be handed back with gpu_return_kernels. The first call for a
 * rule compiles them, which may take seconds. The GPU must be open. Returns NULL on failure. */
RuleKernels *gpu_take_kernels(const Stencil *stencil, Error *error);
void gpu_return_kernels(RuleKernels *kernels);
