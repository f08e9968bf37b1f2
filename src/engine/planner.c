/* Chooses the back end, the grid and the halo depth, and refuses a job that does not fit in memory. */
#include "base/bits.h"
#include "base/host.h"
#include "base/text.h"
#include "finder_calls.h"
#include "model/chance.h"
#include "model/settled.h"
#include "plan.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Refuses a Larger than Life rule whose range exceeds the universe or the blocks of run.grid, since a halo
 * comes from the next block alone. Other rules are never refused here: where the grid is too fine for them,
 * ranks stay idle. A long range that does not fit is more likely a mistake. */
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
    TRY(range_fits(plan, run, finest, error));
    if (plan->leaps) {
        *grid = (Extent){1, 1};
        if (plan->ranks > 1)
            log_note(log,
                     "Note: HashLife runs on one rank, so the rest of the %" PRId64
                     " stay idle. Another run.kernel, such as %.*s, uses them all.",
                     plan->ranks, (int)strcspn(backend_names().text, " "), backend_names().text);
        return true;
    }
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

void plan_cut_through(Plan *plan, Region box)
{
    for (Axis axis = 0; plan->is_plane && axis < AXES; axis++) {
        Cuts *cuts = &plan->cut.cuts[axis];
        int64_t parts = extent_along(plan->cut.grid, axis),
                least = MAX_HALO_DEPTH * extent_along(plan->stencil.reach, axis);
        int64_t start = axis == AXIS_ROWS ? box.row : box.column,
                length = axis == AXIS_ROWS ? box.rows : box.columns;
        int64_t step = round_up(max64(divide_up(length, parts), least), COLUMN_UNIT);
        int64_t last_start = extent_along(plan->cut.universe, axis) - parts * step - COLUMN_UNIT;
        int64_t first = round_up(clamp64(start + (length - parts * step) / 2, 0, last_start), COLUMN_UNIT);
        cuts->count = min64(parts - 1, MOST_CUTS);
        for (int64_t i = 0; i < cuts->count; i++)
            cuts->at[i] = first + step * decomposition_group_part(&plan->cut, axis, i + 1);
    }
}

static bool choose_depth(Plan *plan, Team *team, const Settings *settings, const Log *log, Error *error)
{
    int64_t wanted = settings->run.halo_depth;
    plan->depth = wanted == AUTOMATIC ? plan_automatic_depth(plan) : min64(wanted, plan_depth_limit(plan));
    if (plan->depth < wanted)
        log_note(log,
                 "Note: run.halo_depth is lowered from %" PRId64 " to %" PRId64
                 " to suit the size of the blocks.",
                 wanted, plan->depth);
    int64_t every = settings->output.statistics_every;
    bool is_counted = plan->max_period || every == 1 || every == 2;
    return wanted != AUTOMATIC || plan->ranks != team->size || plan->is_sparse ||
           depth_measure(plan, team, is_counted, error);
}

/* Returns a size of about the universe's shape that fits in `bytes` per rank, for a refusal to suggest. The
 * size is found by bisection, because the memory is not in proportion to the area. It is empty if not even
 * one cell fits. */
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
        plan.depth = clamp64(plan_depth_limit(&plan), 1, depth);
        bool fits = plan_fits_in(&plan, 0.95 * bytes);
        if (fits) {
            best = *size;
            enough = halvings;
        } else {
            too_few = halvings;
        }
    }
    return best;
}

static bool fits_limit(const Plan *plan, MemoryLimit limit, double sharing_ranks, Error *error)
{
    double allowed = (double)limit.bytes / sharing_ranks;
    if (plan_fits_in(plan, allowed))
        return true;
    if (plan->is_plane)
        return refuse(error,
                      "not enough memory: the start, in a box of %" PRId64 " x %" PRId64
                      ", needs %s per rank, and %s %s per rank",
                      plan->box.rows, plan->box.columns, bytes_text(plan_bytes_per_rank(plan)).text,
                      limit.source, bytes_text((int64_t)allowed).text);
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

/* Returns the number of copies of its block that a GPU must have room for. A twin is counted as if it were
 * the finder's copies, since it takes about as much memory. */
static int finder_copies(const Plan *plan)
{
    return plan->max_period || plan->has_twin ? MOST_FINDER_COPIES : 0;
}

/* Refuses a plan whose largest block does not fit a rank's share of the node's memory, its own limits, or its
 * device. It also sets `most_bytes`, the size to which a sparse block may grow within those limits. */
static bool fits_memory(Plan *plan, Team *team, Error *error)
{
    bool has_block = team->rank < decomposition_blocks(&plan->cut);
    double sharing = has_block;
    team_sum_on_node(team, &sharing, 1);
    sharing = plan->ranks == team->size ? fmax(sharing, 1) : 1;
    plan->node_ranks = sharing;
    /* Only the tighter of the two limits is checked, so the size that a refusal suggests fits both. */
    MemoryLimit node = host_memory_limit(), own = process_memory_limit();
    bool node_is_tighter = (double)node.bytes / sharing <= (double)own.bytes;
    double allowed = fmin((double)node.bytes / sharing, (double)own.bytes);
    plan->most_bytes =
        (int64_t)(TILES_SHARE * fmax(allowed - WORKING_BYTES, allowed / 5) / plan_copies_factor(plan));
    BlockPlan largest = plan_largest_block(plan);
    TRY(team_agree(
        team, !has_block || plan->lacks_device || block_fits_device(&largest, finder_copies(plan), error),
        error));
    return team_agree(
        team,
        !has_block || fits_limit(plan, node_is_tighter ? node : own, node_is_tighter ? sharing : 1, error),
        error);
}

/* Whether a block takes less memory than the program itself. Its memory is then not checked, because reading
 * the system's limits would take longer than the run. The sides are rounded up, as layouts pad a narrow
 * block. */
static bool is_tiny(const Plan *plan)
{
    enum { PADDED_SIDE = 256, MOST_BITS = 1 << 20, LONGEST_PERIOD = 10000 };
    Extent block = decomposition_largest(&plan->cut);
    return !plan->devices && plan->max_period <= LONGEST_PERIOD &&
           round_up(block.rows, PADDED_SIDE) * round_up(block.columns, PADDED_SIDE) <=
               MOST_BITS / plan->stencil.bitplanes;
}

/* Collective. Whether there is memory for skipping settled cells. Skipping keeps a second generation, and is
 * allowed 2.5 times the memory of stepping every cell. A very narrow block would take far more, as its tiles
 * are mostly margin. */
static bool skipping_is_affordable(Plan *plan, Team *team)
{
    BlockPlan largest = plan_largest_block(plan), unskipped = largest;
    unskipped.may_skip = false;
    Error ignored;
    double most = 2.5 * (double)block_bytes(&unskipped) + WORKING_BYTES;
    return !team_any(team, (double)block_bytes(&largest) > most) && fits_memory(plan, team, &ignored);
}

/* Under B0 or noise, empty space does not stay empty. Other kinds of chance cannot use the tiled layout. */
static bool may_be_sparse(const Plan *plan)
{
    return plan->skips && !plan->stencil.births_alone && !chance_matters(&plan->stencil.chance);
}

/* Sets `tiled_share`, the estimated share of the area that has tiles at the start, and `is_sparse`. If its
 * rule and back end allow it, the plane is sparse, and so is a large universe in which that share is small.
 * `density` is that of the first state, and `soup_density` is start.density. A soup needs a tile wherever a
 * cell falls in the tile or next to it. The cells of a pattern or a checkpoint may be packed into few tiles,
 * so only as many cells as the soup has are taken to be scattered. */
static void decide_if_sparse(Plan *plan, double density, double soup_density)
{
    enum { LARGEST_PLAIN_AREA = 1 << 28 };
    plan->tiled_share = fmax(density, -expm1(-1.1 * CELLS_PER_TILE * fmin(density, soup_density)));
    bool is_large =
        saturating_multiply(plan->cut.universe.rows, plan->cut.universe.columns) > LARGEST_PLAIN_AREA;
    plan->is_sparse =
        may_be_sparse(plan) && (plan->is_plane || (is_large && plan->tiled_share < 0.25 && density < 0.01));
}

/* Collective. Makes the plan fit the memory, or refuses it. It first gives up skipping. If the job still does
 * not fit and its cells are few, it makes the universe sparse. */
static bool fit_into_memory(Plan *plan, Team *team, const Log *log, Error *error)
{
    if (plan->is_sparse)
        return fits_memory(plan, team, error);
    if (is_tiny(plan) || (plan->skips && skipping_is_affordable(plan, team)))
        return true;
    Plan sparse = *plan;
    sparse.is_sparse = may_be_sparse(plan) && plan->tiled_share < 0.25;
    bool would_skip = plan->skips;
    plan->skips = false;
    if (!fits_memory(plan, team, error)) {
        Error ignored;
        TRY(sparse.is_sparse && fits_memory(&sparse, team, &ignored));
        *plan = sparse;
    } else if (would_skip) {
        log_note(log, "Note: run.skip_settled would take too much memory, so every cell is stepped.");
    }
    return true;
}

/* Refuses a sparse soup with too many cells for each rank. However low a soup's density is, each of its cells
 * needs a random number. In a sparse universe the memory puts no bound on the number of cells, so that could
 * take days. */
static bool soup_can_be_drawn(const Plan *plan, Error *error)
{
    int64_t cells = plan->box.rows * plan->box.columns / plan->ranks, most = INT64_C(1) << 36;
    if (cells > most)
        most = max64(most, saturating_multiply(8, host_memory_limit().bytes));
    return cells <= most ||
           refuse(error,
                  "a soup draws every cell, however low start.density is, and one rank draws at most %.2g. "
                  "Use more ranks, a smaller universe, or a start.pattern without a soup",
                  (double)most);
}

/* Collective. Each rank chooses its own back end. The ranks then compare their choices, so that all get the
 * same plan. */
static bool choose_backend(Plan *plan, Team *team, const char *kernel, bool is_check, Error *error)
{
    plan->backend = backend_choose(kernel, &plan->stencil, error);
    bool is_absent = !plan->backend && is_check;
    if (is_absent)
        plan->backend = backend_of_absent_device(kernel, &plan->stencil);
    TRY(team_agree(team, plan->backend != NULL, error));
    enum { DEVICES, ABSENT, SKIPPING };
    uint64_t ranks[] = {[DEVICES] = backend_device(plan->backend) != NULL,
                        [ABSENT] = is_absent,
                        [SKIPPING] = backend_can_skip(plan->backend)};
    team_sum(team, ranks, COUNT_OF(ranks));
    plan->leaps = backend_leaps(plan->backend);
    plan->devices = (int64_t)ranks[DEVICES];
    plan->lacks_device = ranks[ABSENT] > 0;
    plan->skips &= ranks[SKIPPING] > 0;
    return true;
}

/* Collective. Does the work of plan_make, or of plan_check if `is_check`. */
static bool make_plan(Plan *plan, Team *team, const Settings *settings, int64_t ranks, double density,
                      bool is_check, const Log *log, Error *error)
{
    const Universe *universe = &settings->universe;
    bool has_finder = settings->run.stop_when_settled && !chance_matters(&universe->chance);
    bool is_plane = universe->boundary == BOUNDARY_OPEN;
    *plan =
        (Plan){.ranks = ranks,
               .cut.universe = universe_extent(universe),
               .boundary = is_plane ? BOUNDARY_DEAD : universe->boundary,
               .is_plane = is_plane,
               .box = universe_box(universe),
               .skips = settings->run.skip_settled || is_plane,
               .starts_mostly_empty = density < 1e-3,
               .has_twin = universe->has_twin,
               .has_scout = chance_is_by_count_alone(&universe->chance) && settings->run.stop_when_settled,
               .max_period = has_finder ? max_period_in_place(settings->run.max_period) : 0};
    stencil_compile(&plan->stencil, universe);
    TRY(choose_backend(plan, team, settings->run.kernel, is_check, error));
    if (is_plane && (!plan->skips || plan->devices))
        return refuse(error,
                      "run.kernel = %s steps every cell, so it cannot run universe.boundary = open; use "
                      "run.kernel = auto",
                      settings->run.kernel);
    /* HashLife stores equal squares once, so a pattern's density says nothing about its memory. Only the
     * density of the soup counts there. */
    decide_if_sparse(plan, plan->leaps ? fmin(density, settings->start.density) : density,
                     settings->start.density);
    TRY(choose_grid(plan, &settings->run, log, error));
    plan_cut_through(plan, plan->box);
    TRY(choose_depth(plan, team, settings, log, error));
    plan->balances = settings->run.balance && decomposition_blocks(&plan->cut) > 1;
    TRY(fit_into_memory(plan, team, log, error));
    bool draws_soup = density > 0 && density == settings->start.density;
    return !draws_soup || !plan->is_sparse || team_agree(team, soup_can_be_drawn(plan, error), error);
}

bool plan_make(Plan *plan, Team *team, const Settings *settings, int64_t ranks, double density,
               const Log *log, Error *error)
{
    return make_plan(plan, team, settings, ranks, density, false, log, error);
}

bool plan_check(Plan *plan, Team *team, const Settings *settings, int64_t ranks, double density,
                const Log *log, Error *error)
{
    TRY(make_plan(plan, team, settings, ranks, density, true, log, error));
    BlockPlan largest = plan_largest_block(plan);
    if (plan->lacks_device)
        log_note(
            log,
            "Note: no GPU can be used here, so its memory is not checked. Each rank's GPU needs %s free.",
            bytes_text(block_device_bytes(&largest, finder_copies(plan))).text);
    return true;
}
