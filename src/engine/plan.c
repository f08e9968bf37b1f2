#include "plan.h"

#include "base/bits.h"
#include "base/host.h"
#include "base/text.h"
#include "depth.h"
#include "search_calls.h"

#include <inttypes.h>
#include <math.h>

/* What a rank needs besides its cells: room for slabs of a file, for statistics, and for the libraries. */
static const int64_t WORKING_BYTES = 24 << 20;

/* A halo comes from the next block alone. Short lists of offsets fit any universe, and leave ranks idle where
 * the grid is too fine; a long range that does not fit is more likely a mistake. */
static bool range_fits(const Plan *plan, const RunSettings *run, Extent finest, Error *error)
{
    Extent universe = plan->cut.universe, grid = plan->cut.grid;
    int range = plan->stencil.shape.range;
    if (plan->stencil.kind != STENCIL_LARGER)
        return true;
    if (min64(universe.rows, universe.columns) < range)
        return refuse(error,
                      "universe.rule has a range of %d, which a universe of %" PRId64 " x %" PRId64
                      " cannot hold. %" PRId64 " x %" PRId64 " would do, with run.grid = 1x1",
                      range, universe.rows, universe.columns, max64(universe.rows, range),
                      max64(universe.columns, range));
    return run->grid_rows == AUTOMATIC ||
           (run->grid_rows <= finest.rows && run->grid_columns <= finest.columns) ||
           refuse(error,
                  "universe.rule has a range of %d, which the blocks of run.grid = %" PRId64 "x%" PRId64
                  " cannot hold. run.grid = %" PRId64 "x%" PRId64 " would do, on %" PRId64
                  " rank%s, and so would auto",
                  range, run->grid_rows, run->grid_columns, grid.rows, grid.columns, grid.rows * grid.columns,
                  plural(grid.rows * grid.columns));
}

static bool choose_grid(Plan *plan, const RunSettings *run, const Log *log, Error *error)
{
    Extent universe = plan->cut.universe, finest = finest_grid(universe, plan->stencil.reach);
    Extent *grid = &plan->cut.grid;
    *grid = best_grid(universe, finest, plan->ranks);
    if (!range_fits(plan, run, finest, error))
        return false;
    if (run->grid_rows != AUTOMATIC) {
        int64_t needed = saturating_multiply(run->grid_rows, run->grid_columns);
        if (needed != plan->ranks)
            return refuse(error,
                          "run.grid = %" PRId64 "x%" PRId64 " needs %" PRId64
                          " ranks, but the job has %" PRId64 ". Change one of them, or use run.grid = auto",
                          run->grid_rows, run->grid_columns, needed, plan->ranks);
        *grid = (Extent){min64(run->grid_rows, finest.rows), min64(run->grid_columns, finest.columns)};
    }
    int64_t idle = plan->ranks - decomposition_blocks(&plan->cut);
    if (idle)
        log_note(log,
                 "Note: this universe is cut into only %" PRId64 " x %" PRId64 " blocks, so %" PRId64
                 " of the %" PRId64 " ranks %s idle.",
                 grid->rows, grid->columns, idle, plan->ranks, idle == 1 ? "stays" : "stay");
    return true;
}

static bool choose_depth(Plan *plan, Team *team, const Settings *settings, const Log *log, Error *error)
{
    int64_t wanted = settings->run.halo_depth;
    plan->depth = wanted == AUTOMATIC ? plan_automatic_depth(plan) : min64(wanted, depth_limit(plan));
    if (plan->depth < wanted)
        log_note(log,
                 "Note: run.halo_depth is lowered from %" PRId64 " to %" PRId64
                 " to suit the size of the blocks.",
                 wanted, plan->depth);
    int64_t every = settings->output.statistics_every;
    bool is_counted = plan->max_period || every == 1 || every == 2;
    return wanted != AUTOMATIC || plan->ranks != team->size || depth_measure(plan, team, is_counted, error);
}

/* A device has all its edges ready at once, and overlaps their journey with its work by itself. */
BlockPlan plan_block(const Plan *plan, int64_t rank)
{
    BlockPlan block = {.depth = plan->depth,
                       .overlaps = decomposition_blocks(&plan->cut) > 1 && !plan->devices,
                       .may_skip = plan->skips,
                       .starts_sparse = plan->starts_sparse,
                       .stencil = &plan->stencil,
                       .backend = plan->backend};
    block_plan_place(&block, &plan->cut, plan->boundary, rank);
    return block;
}

/* The cheapest rules would wait for memory in shorter passes. They can afford a whole trip's generations in
 * any block, since those take less time than writing its checkpoint does. */
int64_t plan_estimated_pace(const Plan *plan)
{
    const int64_t updates = INT64_C(1) << 33;
    Extent block = decomposition_largest(&plan->cut);
    int64_t cost = backend_update_cost(plan->backend, &plan->stencil);
    return max64(updates / (block.rows * block.columns) / cost, cost == 1 ? GENERATIONS_IN_CACHE : 1);
}

static BlockPlan largest_block(const Plan *plan)
{
    BlockPlan largest = plan_block(plan, 0);
    largest.size = decomposition_largest(&plan->cut);
    return largest;
}

static int64_t largest_block_bytes(const Plan *plan)
{
    BlockPlan largest = largest_block(plan);
    return block_bytes(&largest);
}

int64_t plan_bytes_per_rank(const Plan *plan)
{
    Extent block = decomposition_largest(&plan->cut);
    int64_t copies = backend_device(plan->backend) ? 0 : MOST_SEARCH_COPIES; /* a device keeps its own */
    int64_t copy = saturating_multiply(plan->stencil.planes * block.rows, 8 * words_for(block.columns));
    int64_t search = plan->max_period ? saturating_add(saturating_multiply(copies, copy),
                                                       SEARCH_BYTES_PER_PERIOD * plan->max_period)
                                      : 0;
    return saturating_add(saturating_add(largest_block_bytes(plan), search), WORKING_BYTES);
}

int64_t plan_checkpoint_bytes(const Plan *plan)
{
    int64_t layers = plan->max_period ? 1 + MOST_SEARCH_COPIES : 1;
    return saturating_multiply(layers * plan->stencil.planes * plan->cut.universe.rows,
                               divide_up(plan->cut.universe.columns, 8));
}

/* Small jobs use little of their working memory, so it must not turn away many ranks on one laptop. */
bool plan_fits_in(const Plan *plan, double bytes)
{
    double cells = (double)(plan_bytes_per_rank(plan) - WORKING_BYTES);
    return cells + fmin((double)WORKING_BYTES, 4 * cells) <= bytes;
}

/* A universe of about the same shape that fits, found by trial, as the need is not in proportion to the area.
 * It is empty if not even one cell does. */
static Extent size_that_fits(Plan plan, double bytes)
{
    Extent whole = plan.cut.universe, best = {0}, *size = &plan.cut.universe;
    int64_t depth = plan.depth;
    /* The sides shrink by a factor of 2^halvings. */
    for (double too_few = 0, enough = 32; enough - too_few > 0.01;) {
        double halvings = (too_few + enough) / 2;
        *size = (Extent){max64(1, (int64_t)((double)whole.rows / exp2(halvings))),
                         max64(1, (int64_t)((double)whole.columns / exp2(halvings)))};
        plan.cut.grid = best_grid(*size, finest_grid(*size, plan.stencil.reach), plan.ranks);
        plan.depth = clamp64(depth_limit(&plan), 1, depth);
        bool fits = plan_fits_in(&plan, 0.95 * bytes);
        best = fits ? *size : best;
        *(fits ? &enough : &too_few) = halvings;
    }
    return best;
}

static bool fits_limit(const Plan *plan, MemoryLimit limit, double sharing_ranks, Error *error)
{
    double allowed = (double)limit.bytes / sharing_ranks;
    if (plan_fits_in(plan, allowed))
        return true;
    Extent universe = plan->cut.universe, smaller = size_that_fits(*plan, allowed);
    error_set(error, STATUS_BAD_INPUT,
              "not enough memory: universe.rows x columns = %" PRId64 " x %" PRId64
              " needs %s per rank, and %s %s per rank",
              universe.rows, universe.columns, bytes_text(plan_bytes_per_rank(plan)).text, limit.source,
              bytes_text((int64_t)allowed).text);
    if (!smaller.rows)
        return refuse(error, "%s. No size would fit", error->message);
    return refuse(error,
                  "%s. About %" PRId64 " x %" PRId64 " would fit; for this size, use more nodes or memory",
                  error->message, smaller.rows, smaller.columns);
}

static bool fits_memory(const Plan *plan, Team *team, Error *error)
{
    bool is_this_job = plan->ranks == team->size;
    double sharing = team->rank < decomposition_blocks(&plan->cut);
    team_sum_on_node(team, &sharing, 1);
    sharing = is_this_job ? fmax(sharing, 1) : 1;
    /* The size that a refusal suggests must fit both limits. */
    MemoryLimit node = host_memory_limit(), own = process_memory_limit();
    bool node_is_tighter = (double)node.bytes / sharing <= (double)own.bytes;
    BlockPlan largest = largest_block(plan);
    return team_agree(
        team,
        team->rank >= decomposition_blocks(&plan->cut) ||
            (block_fits_device(&largest, plan->max_period ? MOST_SEARCH_COPIES : 0, error) &&
             fits_limit(plan, node_is_tighter ? node : own, node_is_tighter ? sharing : 1, error)),
        error);
}

/* Skipping keeps a second generation, and in a very thin block its tiles are mostly margin. */
static bool skipping_is_affordable(const Plan *plan, Team *team)
{
    Extent block = decomposition_largest(&plan->cut);
    Error ignored;
    bool is_lean = (double)largest_block_bytes(plan) <=
                   2.5 * (double)block.rows * (double)block.columns / 8 + (double)WORKING_BYTES;
    return team_agree(team, is_lean || refuse(&ignored, "too thin"), &ignored) &&
           fits_memory(plan, team, &ignored);
}

/* Each rank chooses for itself, but all must come to the same plan. */
static bool choose_backend(Plan *plan, Team *team, const char *kernel, Error *error)
{
    plan->backend = backend_choose(kernel, &plan->stencil, error);
    if (!team_agree(team, plan->backend != NULL, error))
        return false;
    uint64_t ranks[] = {backend_device(plan->backend) != NULL, backend_can_skip(plan->backend)};
    team_sum(team, ranks, COUNT_OF(ranks));
    plan->devices = (int64_t)ranks[0];
    plan->skips &= ranks[1] > 0;
    return true;
}

bool plan_make(Plan *plan, Team *team, const Settings *settings, int64_t ranks, double density,
               const Log *log, Error *error)
{
    const Universe *universe = &settings->universe;
    *plan = (Plan){.ranks = ranks,
                   .cut.universe = {universe->rows, universe->columns},
                   .boundary = universe->boundary,
                   .skips = settings->run.skip_settled,
                   .starts_sparse = density < 1e-3,
                   .max_period = settings->run.stop_when_settled ? settings->run.max_period : 0};
    stencil_compile(&plan->stencil, universe);
    if (!choose_backend(plan, team, settings->run.kernel, error) ||
        !choose_grid(plan, &settings->run, log, error) || !choose_depth(plan, team, settings, log, error))
        return false;
    if (!plan->skips || skipping_is_affordable(plan, team))
        return plan->skips || fits_memory(plan, team, error);
    plan->skips = false;
    if (!fits_memory(plan, team, error))
        return false;
    log_note(log, "Note: run.skip_settled would take too much memory, so every cell is stepped.");
    return true;
}
