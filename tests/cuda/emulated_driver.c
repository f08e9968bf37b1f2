/* The driver's calls, made as awkward as CUDA's manual allows. Nothing that is queued runs until the host
 * waits for it, and by turns the other streams then run first or not at all. New memory holds rubbish, and
 * the device's ends at a page that cannot be touched. A call that breaks a rule aborts. */
#include "emulation.h"

#include "backend/cuda/driver.h"
#include "backend/cuda/kernels/arguments.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define DECLARE(name, ...) unsigned name(__VA_ARGS__);
DRIVER_CALLS(DECLARE)

enum { OUT_OF_MEMORY = 2, NO_DEVICE = 100, INVALID_PTX = 218, NOT_FOUND = 500, LAUNCH_FAILED = 719 };

Emulation emulation = {.devices = 1, .bytes = INT64_C(1) << 30};

typedef struct Work Work;
struct Work {
    enum { COPY, FILL, LAUNCH, WAIT } kind;
    void *to;
    const void *from;
    size_t bytes;
    int value;
    CUfunction function;
    unsigned groups_x, groups_y;
    uint64_t arguments[128];
    CUstream awaited; /* until it has done so much */
    int64_t awaited_count;
    Work *next;
};

struct CUstream_st {
    Work *first, *last;
    int64_t queued, done;
    CUstream next;
};

struct CUevent_st {
    CUstream stream;
    int64_t count;
};

struct CUfunc_st {
    const EmulatedKernel *kernel;
    CUmodule module;
};

struct CUmod_st {
    EmulatedCircuit circuit;
    struct CUfunc_st functions[16];
    int count;
    char *ptx;
};

typedef struct Allocation Allocation;
struct Allocation {
    char *start, *mapping;
    size_t bytes, mapped;
    bool is_pinned;
    Allocation *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local int contexts;
static CUstream streams;
static Allocation *allocations;
static int64_t used_bytes, turn;
static bool is_started;

void emulated_misuse(const char *condition)
{
    (void)fprintf(stderr, "the emulated GPU was misused: %s does not hold\n", condition);
    abort();
}

static void *zeroed(size_t bytes)
{
    void *memory = calloc(1, bytes);
    INSIST(memory);
    return memory;
}

static bool counts_down(int64_t *count)
{
    return *count > 0 && --*count == 0;
}

/* A call in a context lies between these two, which let in one thread at a time, and may make it fail. */
static bool begin(void)
{
    INSIST(contexts > 0 && pthread_mutex_lock(&lock) == 0);
    if (!counts_down(&emulation.failing_call))
        return true;
    INSIST(pthread_mutex_unlock(&lock) == 0);
    return false;
}

static unsigned end(unsigned result)
{
    INSIST(pthread_mutex_unlock(&lock) == 0);
    return result;
}

unsigned cuGetErrorString(unsigned error, const char **text)
{
    *text = error == OUT_OF_MEMORY ? "out of memory" : error == NO_DEVICE ? "no device" : "emulated failure";
    return 0;
}

static void take_setting(const char *name, int64_t *value)
{
    const char *text = getenv(name);
    *value = text ? strtoll(text, NULL, 10) : *value;
}

unsigned cuInit(unsigned flags)
{
    INSIST(flags == 0);
    take_setting("EMULATED_DEVICES", &emulation.devices);
    take_setting("EMULATED_BYTES", &emulation.bytes);
    take_setting("EMULATED_FAILING_CALL", &emulation.failing_call);
    take_setting("EMULATED_WRONG_STEP", &emulation.wrong_step);
    is_started = emulation.devices > 0;
    return is_started ? 0 : NO_DEVICE;
}

unsigned cuDeviceGetCount(int *count)
{
    INSIST(is_started);
    *count = (int)emulation.devices;
    return 0;
}

unsigned cuDeviceGet(CUdevice *device, int number)
{
    INSIST(is_started && number >= 0 && number < emulation.devices);
    *device = number;
    return 0;
}

unsigned cuDeviceGetName(char *name, int room, CUdevice device)
{
    (void)device;
    (void)snprintf(name, (size_t)room, "emulated");
    return 0;
}

/* With so few multiprocessors, the strips of small blocks come in several lengths. */
unsigned cuDeviceGetAttribute(int *value, unsigned attribute, CUdevice device)
{
    (void)device;
    INSIST(attribute == DRIVER_MULTIPROCESSOR_COUNT || attribute == DRIVER_CLOCK_RATE ||
           attribute == DRIVER_MEMORY_CLOCK_RATE || attribute == DRIVER_MEMORY_BUS_WIDTH);
    int64_t memory_kilohertz = 0;
    take_setting("EMULATED_MEMORY_KILOHERTZ", &memory_kilohertz);
    *value = attribute == DRIVER_CLOCK_RATE          ? 1000000
             : attribute == DRIVER_MEMORY_CLOCK_RATE ? (int)memory_kilohertz
             : attribute == DRIVER_MEMORY_BUS_WIDTH  ? 64
                                                     : 1;
    return 0;
}

/* With EMULATED_LOG, each process adds a line to that file, with the device that it takes. */
unsigned cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    const char *path = getenv("EMULATED_LOG");
    FILE *log = path ? fopen(path, "ae") : NULL;
    INSIST(!path || (log && fprintf(log, "%d\n", device) > 0 && fclose(log) == 0));
    *context = (CUcontext)&emulation;
    return 0;
}

unsigned cuCtxPushCurrent_v2(CUcontext context)
{
    INSIST(context == (CUcontext)&emulation && contexts == 0);
    contexts++;
    return 0;
}

unsigned cuCtxPopCurrent_v2(CUcontext *context)
{
    INSIST(contexts == 1);
    contexts--;
    *context = (CUcontext)&emulation;
    return 0;
}

/* Reads the name of the next register, from `at` on. */
static int take_signal(const char **at)
{
    *at += strspn(*at, ", ");
    INSIST(strncmp(*at, "cell", 4) == 0 || strncmp(*at, "gate", 4) == 0);
    int first = **at == 'c' ? 0 : 9;
    return first + (int)strtol(*at + 4, (char **)at, 10);
}

static bool take_word(const char **at, const char *word)
{
    *at += strspn(*at, ">;\n");
    bool is_there = strncmp(*at, word, strlen(word)) == 0;
    *at += is_there ? strlen(word) : 0;
    return is_there;
}

static void read_circuit(EmulatedCircuit *circuit, const char *ptx)
{
    const char *at = strstr(ptx, ".reg .b32 gate<");
    if (!at)
        return;
    long registers = strtol(strchr(at, '<') + 1, (char **)&at, 10);
    INSIST(registers <= (long)(sizeof circuit->gates / sizeof *circuit->gates));
    for (; take_word(&at, "lop3.b32"); circuit->count++) {
        circuit->gates[circuit->count].output = take_signal(&at);
        INSIST(circuit->gates[circuit->count].output < 9 + registers);
        for (int i = 0; i < 3; i++)
            circuit->gates[circuit->count].inputs[i] = take_signal(&at);
        circuit->gates[circuit->count].table = (int)strtol(at + 1, (char **)&at, 10);
    }
    INSIST(take_word(&at, "mov.b32 next"));
    circuit->result = take_signal(&at);
}

unsigned cuModuleLoadDataEx(CUmodule *module, const void *ptx, unsigned count, unsigned *options,
                            void **values)
{
    INSIST(count == 2 && options[0] == DRIVER_ERROR_LOG && options[1] == DRIVER_ERROR_LOG_SIZE);
    INSIST(!strstr(ptx, "GATES"));
    if (!begin()) {
        (void)snprintf(values[0], (size_t)values[1], "the emulated\ncompiler gave up");
        return INVALID_PTX;
    }
    *module = zeroed(sizeof **module);
    INSIST(((*module)->ptx = strdup(ptx)));
    read_circuit(&(*module)->circuit, ptx);
    emulation.compilations++;
    return end(0);
}

/* PTX from nvcc must have the kernel under this very name. */
unsigned cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    if (!begin())
        return LAUNCH_FAILED;
    char entry[80];
    (void)snprintf(entry, sizeof entry, ".entry %s(", name);
    *function = &module->functions[module->count++];
    **function = (struct CUfunc_st){emulated_kernel(name), module};
    return end((*function)->kernel && (strstr(module->ptx, entry) || !strstr(module->ptx, ".entry"))
                   ? 0
                   : NOT_FOUND);
}

/* As on an H100, where the deepest kernel's registers leave room for the fewest warps. */
unsigned cuOccupancyMaxActiveBlocksPerMultiprocessor(int *groups, CUfunction function, int threads,
                                                     size_t shared_bytes)
{
    INSIST(contexts > 0 && threads == (int)function->kernel->threads && shared_bytes == 0);
    *groups = strcmp(function->kernel->name, "life_8") == 0 ? 16 : 32;
    return 0;
}

unsigned cuModuleUnload(CUmodule module)
{
    if (!begin())
        return LAUNCH_FAILED;
    free(module->ptx);
    free(module);
    return end(0);
}

unsigned cuMemGetInfo_v2(size_t *free_bytes, size_t *all_bytes)
{
    if (!begin())
        return LAUNCH_FAILED;
    *free_bytes = (size_t)(emulation.bytes - used_bytes);
    *all_bytes = (size_t)emulation.bytes;
    return end(0);
}

/* By turns it begins or ends at one of the two pages that guard it. */
static char *allocate(size_t bytes, bool is_pinned)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), inner = (bytes + page - 1) / page * page;
    char *mapping = mmap(NULL, inner + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    INSIST(bytes > 0 && bytes % 8 == 0 && mapping != MAP_FAILED);
    INSIST(mprotect(mapping + page, inner, PROT_READ | PROT_WRITE) == 0);
    Allocation *made = zeroed(sizeof *made);
    char *start = mapping + page + (turn % 2 ? inner - bytes : 0);
    *made =
        (Allocation){memset(start, 0xA7, bytes), mapping, bytes, inner + 2 * page, is_pinned, allocations};
    allocations = made;
    used_bytes += is_pinned ? 0 : (int64_t)bytes;
    emulation.held++;
    return start;
}

static unsigned release(const void *start, bool is_pinned)
{
    if (!begin())
        return LAUNCH_FAILED;
    Allocation **link = &allocations;
    while (*link && (*link)->start != start)
        link = &(*link)->next;
    Allocation *found = *link;
    INSIST(found && found->is_pinned == is_pinned && munmap(found->mapping, found->mapped) == 0);
    used_bytes -= is_pinned ? 0 : (int64_t)found->bytes;
    emulation.held--;
    *link = found->next;
    free(found);
    return end(0);
}

/* The device's addresses are the host's here. */
static char *on_device(CUdeviceptr address)
{
    return (char *)address; /* NOLINT(performance-no-int-to-ptr) */
}

unsigned cuMemAlloc_v2(CUdeviceptr *memory, size_t bytes)
{
    if (!begin())
        return LAUNCH_FAILED;
    if (bytes > (size_t)(emulation.bytes - used_bytes))
        return end(OUT_OF_MEMORY);
    *memory = (CUdeviceptr)allocate(bytes, false);
    return end(0);
}

unsigned cuMemFree_v2(CUdeviceptr memory)
{
    return release(on_device(memory), false);
}

unsigned cuMemHostAlloc(void **memory, size_t bytes, unsigned flags)
{
    INSIST(flags == 0);
    if (!begin())
        return LAUNCH_FAILED;
    *memory = allocate(bytes, true);
    return end(0);
}

unsigned cuMemFreeHost(void *memory)
{
    return release(memory, true);
}

static bool is_allocated(const char *start, size_t bytes, bool is_pinned)
{
    for (const Allocation *at = allocations; at; at = at->next)
        if (start >= at->start && start + bytes <= at->start + at->bytes)
            return at->is_pinned == is_pinned && bytes > 0;
    return false;
}

static unsigned queue(CUstream stream, const Work *work)
{
    INSIST(stream);
    Work *queued = memcpy(zeroed(sizeof *work), work, sizeof *work);
    *(stream->first ? &stream->last->next : &stream->first) = queued;
    stream->last = queued;
    stream->queued++;
    return end(0);
}

static void run_until(CUstream stream, int64_t count)
{
    for (Work *work; stream->done < count && (work = stream->first); stream->done++) {
        if (work->kind == COPY)
            memcpy(work->to, work->from, work->bytes);
        else if (work->kind == FILL)
            memset(work->to, work->value, work->bytes);
        else if (work->kind == WAIT)
            run_until(work->awaited, work->awaited_count);
        else if (work->function->kernel->threads != LANES || !counts_down(&emulation.wrong_step))
            emulated_launch(work->function->kernel, &work->function->module->circuit, work->groups_x,
                            work->groups_y, work->arguments);
        stream->first = work->next;
        free(work);
    }
}

unsigned cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream)
{
    if (!begin())
        return LAUNCH_FAILED;
    INSIST(is_allocated(on_device(to), bytes, false));
    return queue(stream, &(Work){FILL, on_device(to), .bytes = bytes, .value = value});
}

unsigned cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t bytes, CUstream stream)
{
    if (!begin())
        return LAUNCH_FAILED;
    INSIST(is_allocated(on_device(to), bytes, false) && is_allocated(from, bytes, true));
    emulation.crossed_bytes += (int64_t)bytes;
    return queue(stream, &(Work){COPY, on_device(to), from, .bytes = bytes});
}

unsigned cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    if (!begin())
        return LAUNCH_FAILED;
    INSIST(is_allocated(to, bytes, true) && is_allocated(on_device(from), bytes, false));
    emulation.crossed_bytes += (int64_t)bytes;
    return queue(stream, &(Work){COPY, to, on_device(from), .bytes = bytes});
}

unsigned cuLaunchKernel(CUfunction function, unsigned groups_x, unsigned groups_y, unsigned groups_z,
                        unsigned threads_x, unsigned threads_y, unsigned threads_z, unsigned shared_bytes,
                        CUstream stream, void **arguments, void **extra)
{
    INSIST(groups_x >= 1 && groups_x <= INT32_MAX && groups_y >= 1 && groups_y <= 65535 && groups_z == 1);
    INSIST(threads_x == function->kernel->threads && threads_y == 1 && threads_z == 1 && !shared_bytes &&
           !extra);
    if (!begin())
        return LAUNCH_FAILED;
    Work work = {LAUNCH, .function = function, .groups_x = groups_x, .groups_y = groups_y};
    INSIST(function->kernel->argument_bytes <= sizeof work.arguments);
    memcpy(work.arguments, arguments[0], function->kernel->argument_bytes);
    emulation.launches++;
    return queue(stream, &work);
}

unsigned cuStreamCreateWithPriority(CUstream *stream, unsigned flags, int priority)
{
    INSIST(flags == DRIVER_STREAM_NON_BLOCKING && priority <= 0);
    if (!begin())
        return LAUNCH_FAILED;
    *stream = zeroed(sizeof **stream);
    (*stream)->next = streams;
    streams = *stream;
    emulation.held++;
    return end(0);
}

unsigned cuStreamDestroy_v2(CUstream stream)
{
    if (!begin())
        return LAUNCH_FAILED;
    run_until(stream, stream->queued);
    CUstream *link = &streams;
    while (*link != stream)
        link = &(*link)->next;
    *link = stream->next;
    free(stream);
    emulation.held--;
    return end(0);
}

unsigned cuStreamSynchronize(CUstream stream)
{
    if (!begin())
        return LAUNCH_FAILED;
    turn = (turn * 1103515245 + 12345) % 1000003;
    for (CUstream other = streams; other && turn % 2; other = other->next)
        if (other != stream)
            run_until(other, other->queued);
    run_until(stream, stream->queued);
    return end(0);
}

unsigned cuEventCreate(CUevent *event, unsigned flags)
{
    INSIST(flags == DRIVER_EVENT_DISABLE_TIMING);
    if (!begin())
        return LAUNCH_FAILED;
    *event = zeroed(sizeof **event);
    emulation.held++;
    return end(0);
}

unsigned cuEventRecord(CUevent event, CUstream stream)
{
    if (!begin())
        return LAUNCH_FAILED;
    *event = (struct CUevent_st){stream, stream->queued};
    return end(0);
}

unsigned cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags)
{
    INSIST(flags == 0 && event->stream);
    if (!begin())
        return LAUNCH_FAILED;
    return queue(stream, &(Work){WAIT, .awaited = event->stream, .awaited_count = event->count});
}

unsigned cuEventDestroy_v2(CUevent event)
{
    if (!begin())
        return LAUNCH_FAILED;
    free(event);
    emulation.held--;
    return end(0);
}
