/* Keeps a block in whichever layout is faster for what is going on in it.
 *
 *              the probe finds that few tiles still change
 *     dense  ----------------------------------------------->  tiled
 *            <-----------------------------------------------
 *        many tiles start crowded, or stay awake for a while
 *
 * Rules that the dense layout cannot step use the planar one, which skips by itself and is never left. A vast
 * block begins with tiles under any rule, and keeps them unless another layout fits its memory. A change
 * copies the whole block, so each direction waits until it is likely to pay. */
#include "base/clock.h"
#include "base/heartbeat.h"
#include "dense/dense.h"
#include "kernels/builds.h"
#include "planar/planar.h"
#include "tiled/tiled.h"

#include <math.h>
#include <stdlib.h>

/* Stepping a tile costs nearly four times as much as its cells do when dense, so the layouts break even with
 * about a quarter of the tiles awake. The probe finds the tiles that were awake at any time between two
 * looks, which in a soup is half as many again. Without counting, the dense layout alone gets faster. */
static const double TILED_BELOW = 0.38, DENSE_ABOVE = 0.35, WHEN_UNCOUNTED = 0.7;

/* Tiles with several planes or a long range cost some twenty times as much as planar rows. */
static const double PLANAR_ABOVE = 0.05;

/* In generations: the gaps between the probe's looks, and how long tiles may be too busy before they go. */
enum { FIRST_GAP = 16, USUAL_GAP = 128, LONGEST_GAP = 8192, LONGEST_BUSY = 64 };

static bool only_planar_can_step(const Stencil *stencil)
{
    return stencil->planes > 1 || chance_matters(&stencil->chance) || stencil->kind == STENCIL_LARGER;
}

/* Tiles add up a shape's offsets one by one, which pays only while a pattern stays sparse. */
static bool may_use_tiles(const BlockPlan *plan)
{
    const Stencil *stencil = plan->stencil;
    return plan->is_vast || (plan->may_skip && !only_planar_can_step(stencil) &&
                             (!stencil->shape.range || plan->starts_sparse));
}

static const Layout *unskipped_layout(const BlockPlan *plan)
{
    return only_planar_can_step(plan->stencil) || plan->stencil->shape.range ? &planar_layout : &dense_layout;
}

/* The plain rows of one row of tiles. */
static int64_t scratch_words(const BlockPlan *plan)
{
    return plan->stencil->planes * min64(plan->size.rows, TILE_ROWS) * words_for(plan->size.columns);
}

/* The probe samples so many rows of tiles. */
static int64_t probed_bands(Extent size)
{
    enum { ROWS_PER_BAND = 512, MOST_BANDS = 16 };
    return clamp64(size.rows / ROWS_PER_BAND, 1, MOST_BANDS);
}

static int64_t probe_words(const BlockPlan *plan)
{
    return scratch_words(plan) + probed_bands(plan->size) * words_for(plan->size.columns);
}

/* While the layout changes, the other cells and all but one phase of the tiles are both in use. */
static int64_t bytes_to_change(BlockPlan plan)
{
    plan.is_vast = false;
    int64_t tiled = tiled_layout.bytes(&plan);
    int64_t phase = saturating_multiply(plan.stencil->planes * plan.size.rows, plan.size.columns / 8);
    int64_t both = saturating_add(unskipped_layout(&plan)->bytes(&plan), max64(0, tiled - phase));
    return saturating_add(max64(tiled, both), probe_words(&plan) * (int64_t)sizeof(uint64_t));
}

static int64_t cpu_bytes(const BlockPlan *plan)
{
    return plan->is_vast         ? tiled_layout.bytes(plan)
           : may_use_tiles(plan) ? bytes_to_change(*plan)
                                 : unskipped_layout(plan)->bytes(plan);
}

static const Layout *first_layout(Block *block)
{
    const BlockPlan *plan = &block->plan;
    block->activity = (Activity){.gap = FIRST_GAP, .widest_gap = USUAL_GAP};
    return plan->is_vast || (may_use_tiles(plan) && plan->starts_sparse) ? &tiled_layout
                                                                         : unskipped_layout(plan);
}

static bool is_tiled(const Block *block)
{
    return block->layout == &tiled_layout;
}

static bool has_scratch(Block *block)
{
    Error ignored;
    return block->activity.scratch ||
           (block->activity.scratch = memory_allocate(probe_words(&block->plan), sizeof(uint64_t), &ignored));
}

/* A vast block needs frames for any layout but its tiles. */
static bool may_leave_tiles(Block *block)
{
    const BlockPlan *plan = &block->plan;
    Error ignored;
    return !plan->is_vast ||
           (!plan->is_copy && (!plan->most_bytes || bytes_to_change(*plan) <= plan->most_bytes) &&
            (block_is_lone(plan) || edges_create(&block->edges, plan, &ignored)));
}

static void move_cells(Block *block, const Layout *layout, void *cells)
{
    Extent size = block->plan.size;
    if (is_tiled(block))
        tiled_drop_past(block->cells);
    for (int64_t row = 0, pitch = words_for(size.columns); row < size.rows; row += TILE_ROWS) {
        Region rows = {row, 0, min64(TILE_ROWS, size.rows - row), size.columns};
        block->layout->read(block->cells, rows, block->activity.scratch, pitch);
        if (layout->write_part)
            layout->write_part(cells, rows, block->activity.scratch, pitch);
        else
            layout->write_rows(cells, row, rows.rows, block->activity.scratch, pitch);
        heartbeat();
    }
    block->layout->free(block->cells);
    block->layout = layout;
    block->cells = cells;
}

/* If there is no memory for the other layout, the block keeps its own, which is only slower. */
static void change_layout(Block *block)
{
    const Layout *layout = is_tiled(block) ? unskipped_layout(&block->plan) : &tiled_layout;
    Error ignored;
    block->plan.starts_sparse = false;
    block->activity.age = 0;
    block->activity.has_looked = false;
    bool may_change = (!is_tiled(block) || may_leave_tiles(block)) && has_scratch(block);
    void *cells = may_change ? layout->create(&block->plan, &block->edges, &ignored) : NULL;
    if (cells)
        move_cells(block, layout, cells);
    if (block->plan.is_vast && is_tiled(block))
        edges_free(&block->edges);
    /* Frames are not published again: they are right already, and some may be on their way. But if the
     * columns wrap, none is on its way just now, and the dense layout has not kept up the sides. */
    if (cells && (block->plan.is_vast || block->edges.shape.wraps_columns))
        layout_start(layout, cells, &block->plan);
    else if (cells)
        layout->start(cells);
}

static double threshold_for(const Pass *pass, double when_counted)
{
    int64_t counted = __builtin_popcountll(pass->counted & low_bits(pass->generations));
    return 2 * counted > pass->generations ? when_counted : WHEN_UNCOUNTED * when_counted;
}

/* The share of the sampled tiles that changed since the last look, or 1 at the first. A tile that is the same
 * after an even number of generations would most likely sleep in the tiled layout. */
static double probe(Block *block)
{
    Extent size = block->plan.size;
    int64_t rows = min64(size.rows, TILE_ROWS), bands = probed_bands(size), words = words_for(size.columns);
    uint64_t *known = block->activity.scratch + scratch_words(&block->plan);
    int64_t changed = 0;
    for (int64_t band = 0; band < bands; band++) {
        int64_t first_row = (size.rows - rows) * (2 * band + 1) / (2 * bands);
        block->layout->read(block->cells, (Region){first_row, 0, rows, size.columns}, block->activity.scratch,
                            words);
        for (int64_t word = 0; word < words; word++, known++) {
            uint64_t digest = 0;
            for (int64_t row = 0; row < rows; row++)
                digest = rotate_left(digest, 5) + block->activity.scratch[row * words + word];
            changed += digest != *known;
            *known = digest;
        }
    }
    double share = block->activity.has_looked ? (double)changed / (double)(bands * words) : 1;
    block->activity.has_looked = true;
    return share;
}

static void reconsider_dense(Block *block, const Pass *pass)
{
    block->activity.age += pass->generations;
    if (block->activity.age < block->activity.gap ||
        (block->activity.age % 2 && block->activity.age < 2 * block->activity.gap) || !has_scratch(block))
        return;
    double activity = probe(block);
    block->activity.age = 0;
    block->activity.gap = min64(2 * block->activity.gap, block->activity.widest_gap);
    if (activity < threshold_for(pass, TILED_BELOW))
        change_layout(block);
}

static void reconsider_tiled(Block *block, const Pass *pass)
{
    double most = only_planar_can_step(block->plan.stencil) ? PLANAR_ABOVE : threshold_for(pass, DENSE_ABOVE);
    bool is_busy = tiled_activity(block->cells) > most;
    block->activity.age = max64(0, block->activity.age + (is_busy ? pass->generations : -pass->generations));
    if (block->activity.age < LONGEST_BUSY)
        return;
    /* An oscillator of period 4 looks still to the probe but keeps its tiles awake. To avoid going back and
     * forth, the probe looks half as often after each return. */
    block->activity.gap = block->activity.widest_gap = min64(2 * block->activity.widest_gap, LONGEST_GAP);
    change_layout(block);
}

static void reconsider(Block *block, const Pass *pass)
{
    if (!pass) {
        if (is_tiled(block) && tiled_activity(block->cells) > DENSE_ABOVE)
            change_layout(block);
    } else if (is_tiled(block)) {
        reconsider_tiled(block, pass);
    } else if (may_use_tiles(&block->plan) && !(block->plan.is_vast && block->layout == &planar_layout)) {
        reconsider_dense(block, pass);
    }
}

static bool cpu_runs_here(const Backend *backend)
{
    const Kernel *kernels[MAX_KERNELS];
    for (int i = kernels_available(kernels); i-- > 0;)
        if (kernels[i] == backend->variant)
            return true;
    return false;
}

static double gates_for(const Kernel *kernel, const Stencil *stencil)
{
    if (!needs_program(stencil))
        return stencil->kind == STENCIL_LIFE ? kernel->life_gates : 0;
    Circuit circuit;
    circuit_compile(&circuit, stencil->next, machine_gates(kernel->machine));
    return circuit.gate_count;
}

/* The cell updates a second that this core's logic units allow for the rule's circuit, or 0 if that is not
 * known. It takes the best of many short rounds, since anything else that the core does can only lower the
 * figure. */
static double cpu_logic_peak(const Backend *backend, const Stencil *stencil)
{
    enum { ROUNDS = 40, TURNS = 1 << 17 };
    const Kernel *kernel = backend->variant;
    double gates = only_planar_can_step(stencil) ? 0 : gates_for(kernel, stencil);
    if (gates == 0)
        return 0;
    double best = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double began = clock_seconds(), bits = kernel->run_gates(TURNS);
        best = fmax(best, bits / fmax(clock_seconds() - began, 1e-9));
    }
    return best / gates;
}

#define CPU_BACKEND(known_as, kernel)                                                            \
    {                                                                                            \
        .name = (known_as), .layout = &tiled_layout, .variant = &(kernel), .is_automatic = true, \
        .runs_here = cpu_runs_here, .logic_peak = cpu_logic_peak, .bytes = cpu_bytes,            \
        .first_layout = first_layout, .reconsider = reconsider                                   \
    }

const Backend cpu_backends[] = {
#if defined(__x86_64__)
    CPU_BACKEND("avx512", kernel_avx512_popcount),
    CPU_BACKEND("avx512", kernel_avx512),
    CPU_BACKEND("avx2", kernel_avx2),
#elif defined(__aarch64__)
    CPU_BACKEND("neon", kernel_neon),
#endif
    CPU_BACKEND("portable", kernel_portable),
    {0},
};
