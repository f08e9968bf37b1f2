/* Where a block's crop lies, and for how long its margin lasts. */
#include "cropped.h"

#include <math.h>

/* A crop begins and ends on multiples of this, so that its words and tiles are the block's. */
enum { CROP_UNIT = 64 };

/* In generations. Surveys also notice when the cells have calmed down, so they must not be rarer. */
enum { LONGEST_SURVEY_GAP = 128 };

/* The passes of a block with neighbours cannot be cut short, because all ranks must take the same ones. */
static int64_t shortest_pass(const BlockPlan *plan)
{
    return block_is_lone(plan) ? 1 : plan->depth;
}

/* A wide margin costs time in every generation, and a narrow one soon needs another crop, which takes about
 * as long as 60 generations. The sum of the two is least if the margin goes with the square root of the side.
 */
static int64_t margin_for(const BlockPlan *plan, Region cells)
{
    enum { LEAST_MARGIN = 32, LEAST_PASSES = 8 };
    int64_t reach = max64(plan->stencil->reach.rows, plan->stencil->reach.columns);
    double side = (double)max64(min64(cells.rows, cells.columns), 0);
    return LEAST_MARGIN +
           max64((int64_t)(2.5 * sqrt(side * (double)reach)), LEAST_PASSES * shortest_pass(plan) * reach);
}

typedef struct {
    int64_t first, end;
} Stretch;

/* A crop that comes within a halo of a side goes up to it, because the cells there belong to the edge. A lone
 * block that wraps is its own neighbour, so its crop has both sides or neither. */
static Stretch crop_along(Stretch cells, int64_t margin, int64_t size, int64_t halo, bool is_ring)
{
    Stretch crop = {max64(cells.first - margin, 0) / CROP_UNIT * CROP_UNIT,
                    round_up(cells.end + margin, CROP_UNIT)};
    crop.first = crop.first < halo ? 0 : crop.first;
    crop.end = crop.end > size - halo ? size : crop.end;
    return is_ring && (crop.first == 0 || crop.end == size) ? (Stretch){0, size} : crop;
}

Region crop_around(const BlockPlan *plan, Region bounds)
{
    int64_t margin = margin_for(plan, bounds);
    Extent size = plan->size, halo = frame_shape(plan).halo;
    bool is_lone = block_is_lone(plan);
    Stretch rows = crop_along((Stretch){bounds.row, bounds.row + bounds.rows}, margin, size.rows, halo.rows,
                              is_lone && plan->wraps_rows);
    Stretch columns = crop_along((Stretch){bounds.column, bounds.column + bounds.columns}, margin,
                                 size.columns, halo.columns, is_lone && plan->wraps_columns);
    return (Region){rows.first, columns.first, rows.end - rows.first, columns.end - columns.first};
}

static bool reaches_side(const BlockPlan *plan, Region crop, Side side)
{
    const bool reaches[SIDE_COUNT] = {[SIDE_NORTH] = crop.row == 0,
                                      [SIDE_SOUTH] = crop.row + crop.rows == plan->size.rows,
                                      [SIDE_WEST] = crop.column == 0,
                                      [SIDE_EAST] = crop.column + crop.columns == plan->size.columns};
    return reaches[side];
}

/* A block with neighbours gets ghosts even from itself, so only a lone one passes its wrapping on. The planar
 * layout skips settled regions without tiles. */
BlockPlan crop_plan(const BlockPlan *plan, Region crop, bool is_planar)
{
    bool is_lone = block_is_lone(plan);
    BlockPlan inner = {.origin = {plan->origin.row + crop.row, plan->origin.column + crop.column},
                       .wraps_rows = is_lone && plan->wraps_rows && crop.rows == plan->size.rows,
                       .wraps_columns = is_lone && plan->wraps_columns && crop.columns == plan->size.columns,
                       .size = {crop.rows, crop.columns},
                       .depth = shortest_pass(plan),
                       .may_skip = is_planar,
                       .stencil = plan->stencil,
                       .rules = plan->rules,
                       .backend = plan->backend};
    for (Side side = 0; side < SIDE_COUNT; side++)
        inner.is_wall[side] = plan->is_wall[side] || !reaches_side(plan, crop, side);
    return inner;
}

bool cropped_allow_for(Cropped *cropped, Region bounds)
{
    const BlockPlan *plan = cropped->plan;
    Region crop = cropped->crop;
    const int64_t gaps[SIDE_COUNT] = {[SIDE_NORTH] = bounds.row - crop.row,
                                      [SIDE_SOUTH] = crop.row + crop.rows - bounds.row - bounds.rows,
                                      [SIDE_WEST] = bounds.column - crop.column,
                                      [SIDE_EAST] =
                                          crop.column + crop.columns - bounds.column - bounds.columns};
    bool has_room = true;
    for (Side side = 0; side < SIDE_COUNT && !region_is_empty(bounds); side++) {
        if (reaches_side(plan, crop, side))
            continue;
        int64_t reach = side < SIDE_WEST ? plan->stencil->reach.rows : plan->stencil->reach.columns;
        cropped->safe_generations = min64(cropped->safe_generations, gaps[side] / reach);
        has_room &= 4 * gaps[side] >= margin_for(plan, bounds);
    }
    return has_room;
}

bool cropped_needs_survey(const Cropped *cropped)
{
    return cropped->safe_generations < shortest_pass(cropped->plan);
}

Findings cropped_survey(Cropped *cropped)
{
    Findings findings = survey_take(&cropped->survey, cropped->inner);
    findings.bounds = region_moved(findings.bounds, cropped->crop.row, cropped->crop.column);
    cropped->safe_generations = max64(LONGEST_SURVEY_GAP, shortest_pass(cropped->plan));
    return findings;
}
