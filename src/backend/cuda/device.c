/* Opens this process's GPU, and compiles rules for it. Starting a GPU takes a good part of a second, and so
 * does compiling a rule. A study should not do either for each of its members, so both are kept for the life
 * of the process, as the driver's own state is. This is the engine's only data outside a simulation, and no
 * result depends on it. */
#include "device.h"

#include "backend/cuda/kernels/arguments.h"
#include "base/memory.h"
#include "ptx.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_KEPT_RULES = 256 };

static struct {
    pthread_mutex_t lock;
    bool has_looked, is_open;
    int count;     /* of the GPUs that the process can see */
    Error absence; /* why there is no GPU */
    Gpu gpu;
    RuleKernels life, *newest;
} process = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool succeeded(unsigned result, const char *call, Error *error)
{
    const char *cause = NULL;
    if (result != DRIVER_SUCCESS && process.gpu.driver.cuGetErrorString(result, &cause) != DRIVER_SUCCESS)
        cause = "unknown cause";
    return result == DRIVER_SUCCESS || fail(error, "%s failed with CUDA error %u, %s", call, result, cause);
}

/* Makes a call to the driver that needs no context. */
#define DRIVER_CALL(error, name, ...) succeeded(process.gpu.driver.name(__VA_ARGS__), #name, error)

static bool note_result(GpuCalls *calls, unsigned result, const char *name)
{
    Error error;
    if (calls->failure.status == STATUS_OK && !succeeded(result, name, &error))
        error_set(&calls->failure, STATUS_FAILED, "%s: %s", calls->gpu->name.text, error.message);
    return calls->failure.status == STATUS_OK;
}

/* The GPU's context is current only during a call, because the calling thread may have a context of its
 * own. */
bool gpu_enter(GpuCalls *calls)
{
    return calls->failure.status == STATUS_OK &&
           note_result(calls, calls->gpu->driver.cuCtxPushCurrent_v2(calls->gpu->context),
                       "cuCtxPushCurrent");
}

bool gpu_leave(GpuCalls *calls, unsigned result, const char *name)
{
    CUcontext context;
    note_result(calls, result, name);
    return note_result(calls, calls->gpu->driver.cuCtxPopCurrent_v2(&context), "cuCtxPopCurrent");
}

/* Returns this process's number among the job's processes on its node. Only the launcher knows that, as a
 * simulation's communicator may have any of them. The variables of the innermost launcher come first, because
 * mpirun may run inside a step of srun. */
static int64_t place_on_node(void)
{
    static const char *const names[] = {
        "OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
        "PALS_LOCAL_RANKID",          "FLUX_TASK_LOCAL_ID",        "SLURM_LOCALID"};
    int64_t place = 0;
    for (int i = 0; i < COUNT_OF(names); i++) {
        const char *text = getenv(names[i]);
        if (text && take_digits(&text, INT32_MAX, &place))
            return place;
    }
    return 0;
}

static bool load_driver(Driver *driver, Error *error)
{
    if (!life_ptx[0])
        return fail(error, "this build has no GPU code, as it was made without nvcc");
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return fail(error, "this machine has no CUDA driver (%s)", dlerror());
#define FIND_CALL(name, ...)                                \
    if (!(*(void **)&driver->name = dlsym(library, #name))) \
        return fail(error, "the CUDA driver is too old: it lacks " #name);
    DRIVER_CALLS(FIND_CALL)
#undef FIND_CALL
    return true;
}

static bool count_devices(Error *error)
{
    if (DRIVER_CALL(error, cuInit, 0) && DRIVER_CALL(error, cuDeviceGetCount, &process.count))
        return process.count > 0 || fail(error, "no GPU was found");
    error_prefix(error, "no GPU was found: ");
    return false;
}

/* Whether the process can see any GPU. The first call loads the driver, and later calls repeat its answer. */
static bool has_any(Error *error)
{
    if (!process.has_looked &&
        !(load_driver(&process.gpu.driver, &process.absence) && count_devices(&process.absence)))
        process.count = 0;
    process.has_looked = true;
    if (!process.count)
        *error = process.absence;
    return process.count > 0;
}

static void unload(RuleKernels *kernels)
{
    (void)GPU_CALL(&(GpuCalls){.gpu = &process.gpu}, cuModuleUnload, kernels->module);
}

static bool load(GpuCalls *calls, RuleKernels *kernels, const char *ptx)
{
    char log[400] = "";
    unsigned options[] = {DRIVER_ERROR_LOG, DRIVER_ERROR_LOG_SIZE};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes a number in place of the pointer. */
    void *values[] = {log, (void *)(sizeof log - 1)};
    if (!GPU_CALL(calls, cuModuleLoadDataEx, &kernels->module, ptx, COUNT_OF(options), options, values))
        return log[0] && fail(&calls->failure, "%s: %s", calls->failure.message, excerpt(log).text);
    for (StepKernel *step = kernels->steps; step->name; step++)
        if (!GPU_CALL(calls, cuModuleGetFunction, &step->function, kernels->module, step->name) ||
            !GPU_CALL(calls, cuOccupancyMaxActiveBlocksPerMultiprocessor, &step->resident_warps,
                      step->function, LANES, 0)) {
            unload(kernels);
            return false;
        }
    return true;
}

#define STEP_ENTRY(name, generations, is_life, is_counted) {#name, generations, is_counted, NULL, 0},

static bool describe_device(Gpu *gpu, CUdevice device, Error *error)
{
    TRY(DRIVER_CALL(error, cuDeviceGetAttribute, &gpu->multiprocessors, DRIVER_MULTIPROCESSOR_COUNT, device));
    TRY(DRIVER_CALL(error, cuDeviceGetAttribute, &gpu->kilohertz, DRIVER_CLOCK_RATE, device));
    TRY(DRIVER_CALL(error, cuDeviceGetAttribute, &gpu->memory_kilohertz, DRIVER_MEMORY_CLOCK_RATE, device));
    TRY(DRIVER_CALL(error, cuDeviceGetAttribute, &gpu->bus_bits, DRIVER_MEMORY_BUS_WIDTH, device));
    return gpu->context || DRIVER_CALL(error, cuDevicePrimaryCtxRetain, &gpu->context, device);
}

/* Life's module also has the kernels that all rules share. */
static bool load_life(Gpu *gpu, Error *error)
{
    GpuCalls calls = {.gpu = gpu};
    RuleKernels *life = &process.life;
    *life = (RuleKernels){.steps = {LIFE_STEPS(STEP_ENTRY)}};
    (void)load(&calls, life, life_ptx);
#define FIND_KERNEL(name) (void)GPU_CALL(&calls, cuModuleGetFunction, &gpu->name, life->module, #name)
    FIND_KERNEL(copy_bits);
    FIND_KERNEL(edit_words);
    FIND_KERNEL(fill_soup);
    FIND_KERNEL(count_map);
    FIND_KERNEL(compare_cells);
    FIND_KERNEL(sum_cells);
#undef FIND_KERNEL
    return error_check(&calls.failure, error);
}

/* Opens the GPU whose number matches this process's place on the node. Where each rank is shown only one GPU,
 * as with srun --gpus-per-task, all ranks take their first. */
static bool open_device(Gpu *gpu, Error *error)
{
    int number = (int)(place_on_node() % process.count);
    char model[128] = "";
    CUdevice device;
    TRY(DRIVER_CALL(error, cuDeviceGet, &device, number));
    TRY(DRIVER_CALL(error, cuDeviceGetName, model, sizeof model - 1, device));
    (void)snprintf(gpu->name.text, sizeof gpu->name.text, "GPU %d (%s)", number, model);
    if (describe_device(gpu, device, error))
        return load_life(gpu, error);
    error_prefix(error, "%s: ", gpu->name.text);
    return false;
}

const Gpu *gpu_open(Error *error)
{
    (void)pthread_mutex_lock(&process.lock);
    if (!process.is_open)
        process.is_open = has_any(error) && open_device(&process.gpu, error);
    bool ok = process.is_open;
    (void)pthread_mutex_unlock(&process.lock);
    return ok ? &process.gpu : NULL;
}

bool gpu_is_left(void)
{
    Error ignored;
    (void)pthread_mutex_lock(&process.lock);
    bool is_left = has_any(&ignored) && place_on_node() < process.count;
    (void)pthread_mutex_unlock(&process.lock);
    return is_left;
}

static RuleKernels *compile(const bool next[NEIGHBOURHOODS], Error *error)
{
    RuleKernels *kernels = memory_allocate(1, sizeof *kernels, error);
    char *ptx = kernels ? ptx_for_table(next, error) : NULL;
    GpuCalls calls = {.gpu = &process.gpu};
    bool ok = ptx != NULL;
    if (ok) {
        *kernels = (RuleKernels){.steps = {CIRCUIT_STEPS(STEP_ENTRY)}};
        memcpy(kernels->next, next, sizeof kernels->next);
        ok = load(&calls, kernels, ptx);
        if (!ok)
            *error = calls.failure;
    }
    free(ptx);
    if (ok)
        return kernels;
    free(kernels);
    return NULL;
}

/* Takes a rule's kernels out of the list and returns them, or returns NULL if the list lacks them. On the way
 * it unloads the unused kernels beyond the newest MOST_KEPT_RULES. */
static RuleKernels *unlist(const bool next[NEIGHBOURHOODS])
{
    int64_t passed = 0;
    for (RuleKernels **link = &process.newest, *kernels; (kernels = *link);) {
        if (memcmp(kernels->next, next, sizeof kernels->next) == 0) {
            *link = kernels->older;
            return kernels;
        }
        if (++passed >= MOST_KEPT_RULES && !kernels->users) {
            *link = kernels->older;
            unload(kernels);
            free(kernels);
        } else {
            link = &kernels->older;
        }
    }
    return NULL;
}

RuleKernels *gpu_take_kernels(const Stencil *stencil, Error *error)
{
    (void)pthread_mutex_lock(&process.lock);
    RuleKernels *kernels = stencil->kind == STENCIL_LIFE ? &process.life : unlist(stencil->next);
    if (!kernels)
        kernels = compile(stencil->next, error);
    if (kernels)
        kernels->users++;
    if (kernels && kernels != &process.life) {
        kernels->older = process.newest;
        process.newest = kernels;
    }
    (void)pthread_mutex_unlock(&process.lock);
    return kernels;
}

void gpu_return_kernels(RuleKernels *kernels)
{
    (void)pthread_mutex_lock(&process.lock);
    kernels->users--;
    (void)pthread_mutex_unlock(&process.lock);
}
