/* Runs the kernels' source as C. Each lane of a warp is a fibre, which runs until it comes to a shuffle, and
 * then hands over to the next lane. When its turn comes again, all have made their offers. */
#undef _FORTIFY_SOURCE /* it takes a jump to another stack for a mistake */
#include "emulation.h"

#include "backend/cuda/kernels/arguments.h"

#include <setjmp.h>
#include <string.h>
#include <ucontext.h>

/* swapcontext would make a system call each time, and the sanitizers take over the C library's longjmp. */
#if defined(__x86_64__) || !defined(__clang__)
#define SAVE(place) __builtin_setjmp((void **)(place))
#define RESUME(place) __builtin_longjmp((void **)(place), 1)
#else
#define SAVE(place) _setjmp(place)
#define RESUME(place) _longjmp(place, 1)
#endif

static struct {
    unsigned x, y;
} threadIdx, blockIdx;

static struct {
    const EmulatedKernel *kernel;
    const void *arguments;
    const EmulatedCircuit *circuit;
    uint32_t in_empty_space;   /* what the circuit gives there, where most lanes of a small test are */
    jmp_buf places[LANES + 1]; /* the last is the launcher's */
    uint32_t offers[2][LANES]; /* a lane may be one shuffle ahead of the others */
    unsigned shuffles[LANES], finished;
    uint64_t launches;
} warp;

__attribute__((noinline)) static void resume(unsigned lane)
{
    threadIdx.x = lane;
    RESUME(warp.places[lane]);
}

static void save_and_resume(unsigned from, unsigned to)
{
    if (!SAVE(warp.places[from]))
        resume(to);
}

/* A compiler that saw what is called would conclude that no register or variable changes meanwhile. */
static void (*volatile const hand_over)(unsigned from, unsigned to) = save_and_resume;

static uint32_t shuffle(uint32_t value, int distance)
{
    unsigned lane = threadIdx.x, other = lane + distance;
    INSIST(warp.kernel->threads == LANES && warp.finished == 0);
    uint32_t *offers = warp.offers[warp.shuffles[lane]++ % 2];
    offers[lane] = value;
    hand_over(lane, (lane + 1) % LANES);
    return other < LANES ? offers[other] : value;
}

static uint32_t run_circuit(const uint32_t cells[9]);

/* What kernels/lanes.h has for a GPU, and what CUDA itself offers. */
#define DEVICE static inline __attribute__((always_inline))
#define UNROLLED
#define KERNEL(threads) DEVICE void
#define from_lane_before(value) shuffle(value, -1)
#define from_later_lane(value, distance) shuffle(value, distance)
#define GATE(result, a, b, c, table) ((result) = gate_by_table(a, b, c, table))
#define CIRCUIT_GATES(result, cells) \
    ((result) = memcmp(cells, (uint32_t[9]){0}, sizeof(cells)) ? run_circuit(cells) : warp.in_empty_space)
#define atomicAdd(word, value) (*(uint64_t *)(word) += (value))
#define atomicAnd(word, value) (*(uint64_t *)(word) &= (value))
#define atomicOr(word, value) (*(uint64_t *)(word) |= (value))
#define atomicXor(word, value) (*(uint64_t *)(word) ^= (value))
/* NOLINTBEGIN(bugprone-reserved-identifier, bugprone-suspicious-include) */
#define __popc __builtin_popcount
#define __popcll __builtin_popcountll
#define __funnelshift_l(low, high, shift) (uint32_t)(((uint64_t)(high) << 32 | (low)) << (shift) >> 32)
#define __funnelshift_r(low, high, shift) (uint32_t)(((uint64_t)(high) << 32 | (low)) >> (shift))

#include "backend/cuda/kernels/kernels.cu"
/* NOLINTEND(bugprone-reserved-identifier, bugprone-suspicious-include) */

static uint32_t run_circuit(const uint32_t cells[9])
{
    uint32_t signals[9 + sizeof warp.circuit->gates / sizeof *warp.circuit->gates];
    memcpy(signals, cells, 9 * sizeof *cells);
    for (int i = 0; i < warp.circuit->count; i++) {
        const int *inputs = warp.circuit->gates[i].inputs;
        signals[warp.circuit->gates[i].output] =
            gate_by_table(signals[inputs[0]], signals[inputs[1]], signals[inputs[2]],
                          (unsigned)warp.circuit->gates[i].table);
    }
    return signals[warp.circuit->result];
}

#define STEP(name, stages, is_life, is_counted) X(name, StepArguments, LANES)
#define ALL_KERNELS                                     \
    LIFE_STEPS(STEP)                                    \
    CIRCUIT_STEPS(STEP)                                 \
    X(copy_bits, CopyArguments, GROUP_THREADS)          \
    X(edit_words, EditArguments, GROUP_THREADS)         \
    X(fill_soup, SoupArguments, GROUP_THREADS)          \
    X(count_map, MapArguments, GROUP_THREADS)           \
    X(compare_cells, ReductionArguments, GROUP_THREADS) \
    X(sum_cells, ReductionArguments, GROUP_THREADS)

#define X(name, Arguments, threads)               \
    static void run_##name(const void *arguments) \
    {                                             \
        name(*(const Arguments *)arguments);      \
    }
ALL_KERNELS
#undef X

const EmulatedKernel *emulated_kernel(const char *name)
{
#define X(name, Arguments, threads) {#name, run_##name, sizeof(Arguments), threads},
    static const EmulatedKernel kernels[] = {ALL_KERNELS{0}};
    const EmulatedKernel *kernel = kernels;
    while (kernel->name && strcmp(kernel->name, name) != 0)
        kernel++;
    return kernel->name ? kernel : NULL;
}

/* All lanes must come to the same shuffles, and so they end in their order. */
static void be_a_lane(void)
{
    unsigned lane = threadIdx.x;
    for (hand_over(lane, LANES);; hand_over(lane, lane + 1)) {
        warp.kernel->run(warp.arguments);
        INSIST(warp.finished == lane);
        warp.finished++;
    }
}

static void save_and_enter(const ucontext_t *fibre)
{
    if (!SAVE(warp.places[LANES]))
        INSIST(setcontext(fibre) == 0);
}

static void start_fibre(unsigned lane)
{
    static char stacks[LANES]
                      [(1 << 16) + 448]; /* a power of two would put them all in the same cache lines */
    static void (*volatile const enter)(const ucontext_t *fibre) = save_and_enter;
    ucontext_t fibre;
    INSIST(getcontext(&fibre) == 0);
    fibre.uc_stack = (stack_t){.ss_sp = stacks[lane], .ss_size = sizeof stacks[lane]};
    fibre.uc_link = NULL;
    makecontext(&fibre, be_a_lane, 0);
    threadIdx.x = lane;
    enter(&fibre);
}

void emulated_launch(const EmulatedKernel *kernel, const EmulatedCircuit *circuit, unsigned groups_x,
                     unsigned groups_y, const void *arguments)
{
    for (unsigned lane = 0; !warp.kernel && lane < LANES; lane++)
        start_fibre(lane);
    warp.kernel = kernel;
    warp.arguments = arguments;
    warp.circuit = circuit;
    warp.in_empty_space = run_circuit((uint32_t[9]){0});
    /* A GPU takes the groups in any order, so some launches run them backwards. */
    uint64_t groups = (uint64_t)groups_x * groups_y;
    bool is_backwards = __builtin_parityll(warp.launches++);
    for (uint64_t i = 0; i < groups; i++) {
        uint64_t group = is_backwards ? groups - 1 - i : i;
        blockIdx.x = (unsigned)(group % groups_x);
        blockIdx.y = (unsigned)(group / groups_x);
        warp.finished = 0;
        if (kernel->threads == LANES)
            hand_over(LANES, 0);
        else
            for (threadIdx.x = 0; threadIdx.x < kernel->threads; threadIdx.x++)
                kernel->run(arguments);
    }
}
