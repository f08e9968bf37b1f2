/* Chooses where a block's crop lies, and works out for how many generations no cell can reach the crop's
 * walls. */
#include "cropped.h"

#include "backend/cpu/tiled/tiled.h"

#include <math.h>

/* A crop begins and ends on multiples of this, so that its words and tiles line up with the block's. */
enum { CROP_UNIT = 64 };

/* The most generations between two surveys. Surveys also notice when the cells have calmed down, so they are
 * needed even while the margin is safe. */
enum { LONGEST_SURVEY_GAP = 128 };

/* The passes of a block with neighbours cannot be cut short, because all ranks must take the same ones. */
static int64_t shortest_pass(const BlockPlan *plan)
{
    return block_is_lone(plan) ? 1 : plan->depth;
}

/* Returns the width of the empty margin around these cells. A wide margin costs time in every generation. A
 * narrow margin soon needs another crop, and making one takes about as long as 60 generations. The sum of the
 * two costs is least if the margin grows with the square root of the side. */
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

static Stretch rows_of(Region region)
{
    return (Stretch){region.row, region.row + region.rows};
}

static Stretch columns_of(Region region)
{
    return (Stretch){region.column, region.column + region.columns};
}

/* Returns a crop's extent along one axis. A crop that comes within a halo of a side goes up to that side,
 * because the cells there belong to the edge. A lone block that wraps (`is_ring`) is its own neighbour, so
 * its crop has both sides or neither. */
static Stretch crop_along(Stretch cells, int64_t margin, int64_t size, int64_t halo, bool is_ring)
{
    Stretch crop = {max64(cells.first - margin, 0) / CROP_UNIT * CROP_UNIT,
                    round_up(cells.end + margin, CROP_UNIT)};
    crop.first = crop.first < halo ? 0 : crop.first;
    crop.end = crop.end > size - halo ? size : crop.end;
    return is_ring && (crop.first == 0 || crop.end == size) ? (Stretch){0, size} : crop;
}

static Region crop_with_margin(const BlockPlan *plan, Region bounds, int64_t margin)
{
    Extent size = plan->size, halo = frame_shape(plan).halo;
    bool is_lone = block_is_lone(plan);
    Stretch rows = crop_along(rows_of(bounds), margin, size.rows, halo.rows, is_lone && plan->wraps_rows);
    Stretch columns =
        crop_along(columns_of(bounds), margin, size.columns, halo.columns, is_lone && plan->wraps_columns);
    return (Region){rows.first, columns.first, rows.end - rows.first, columns.end - columns.first};
}

Region crop_around(const BlockPlan *plan, Region bounds)
{
    return crop_with_margin(plan, bounds, margin_for(plan, bounds));
}

Region cropped_larger_crop(const Cropped *cropped, Region misfits)
{
    int64_t margin = margin_for(cropped->plan, region_union(cropped->crop, misfits));
    return region_union(cropped->crop, crop_with_margin(cropped->plan, misfits, margin));
}

int64_t crop_least_gap(const BlockPlan *plan, Region crop)
{
    return margin_for(plan, crop) / 4;
}

/* The occupied tiles whose top-left cells lie in some region: their bounds, and how many of them are
 * awake. */
typedef struct {
    Region bounds;
    int64_t awake;
} Group;

static Group group_in(const void *tiles, Region region)
{
    Group group = {0};
    Region tile;
    for (int64_t cursor = 0; tiled_next_occupied(tiles, &cursor, &tile);)
        if (region_holds(region, (Region){tile.row, tile.column, 1, 1})) {
            group.bounds = region_union(group.bounds, tile);
            group.awake += tiled_is_awake(tiles, cursor);
        }
    return group;
}

/* Cuts a group into two halves along one axis. If a crop for the busier half stays clear of the other, the
 * group becomes that half, and this returns true. */
static bool split_group(Group *group, const BlockPlan *plan, const void *tiles, bool cuts_rows)
{
    Region whole = group->bounds, first = whole;
    *(cuts_rows ? &first.rows : &first.columns) /= 2;
    Region second = region_moved(whole, cuts_rows ? first.rows : 0, cuts_rows ? 0 : first.columns);
    Group halves[] = {group_in(tiles, first), group_in(tiles, region_intersection(second, whole))};
    int busier = halves[1].awake > halves[0].awake;
    Region kept = halves[busier].bounds, other = halves[!busier].bounds;
    TRY(!region_is_empty(kept) && !region_is_empty(other));
    TRY(region_is_empty(
        region_intersection(crop_with_margin(plan, kept, 2 * margin_for(plan, kept)), other)));
    *group = halves[busier];
    return true;
}

/* Halves the tiles for as long as the halves are well apart. That finds groups which are further apart than
 * they are wide, because the middle of their bounds lies between them. A block on a torus often has two
 * groups, since cells that leave the universe at one side come in at the other. */
Region crop_for_tiles(const BlockPlan *plan, const void *tiles, double *share)
{
    Group all = group_in(tiles, (Region){0, 0, plan->size.rows, plan->size.columns}), busiest = all;
    while (split_group(&busiest, plan, tiles, true) || split_group(&busiest, plan, tiles, false)) {
    }
    *share = all.awake ? (double)busiest.awake / (double)all.awake : 1;
    return crop_around(plan, busiest.bounds);
}

static bool reaches_side(const BlockPlan *plan, Region crop, Side side)
{
    const bool reaches[SIDE_COUNT] = {[SIDE_NORTH] = crop.row == 0,
                                      [SIDE_SOUTH] = crop.row + crop.rows == plan->size.rows,
                                      [SIDE_WEST] = crop.column == 0,
                                      [SIDE_EAST] = crop.column + crop.columns == plan->size.columns};
    return reaches[side];
}

/* A block with neighbours gets ghosts even from itself, so the inner block wraps only if the outer block is
 * lone. Only a rowwise inner block may skip settled regions, because it does so without tiles. */
BlockPlan crop_plan(const BlockPlan *plan, Region crop, bool is_rowwise)
{
    bool is_lone = block_is_lone(plan);
    BlockPlan inner = {.origin = {plan->origin.row + crop.row, plan->origin.column + crop.column},
                       .wraps_rows = is_lone && plan->wraps_rows && crop.rows == plan->size.rows,
                       .wraps_columns = is_lone && plan->wraps_columns && crop.columns == plan->size.columns,
                       .size = {crop.rows, crop.columns},
                       .depth = shortest_pass(plan),
                       .may_skip = is_rowwise,
                       .stencil = plan->stencil,
                       .rules = plan->rules,
                       .backend = plan->backend};
    for (Side side = 0; side < SIDE_COUNT; side++)
        inner.is_wall[side] = plan->is_wall[side] || !reaches_side(plan, crop, side);
    return inner;
}

/* Returns the number of cells between two stretches of an axis, or at most 0 if there are none. On a ring, it
 * measures the shorter way round. */
static int64_t gap_between(Stretch a, Stretch b, int64_t size, bool is_ring)
{
    int64_t gap = max64(a.first - b.end, b.first - a.end);
    return is_ring ? min64(gap, size - (max64(a.end, b.end) - min64(a.first, b.first))) : gap;
}

static Extent gaps_outside(const Cropped *cropped, Region bounds)
{
    const BlockPlan *plan = cropped->plan;
    Region crop = cropped->crop;
    bool is_lone = block_is_lone(plan);
    return (Extent){gap_between(rows_of(crop), rows_of(bounds), plan->size.rows, is_lone && plan->wraps_rows),
                    gap_between(columns_of(crop), columns_of(bounds), plan->size.columns,
                                is_lone && plan->wraps_columns)};
}

bool cropped_leaves_outside(const Cropped *cropped, Region bounds)
{
    Extent gaps = gaps_outside(cropped, bounds);
    return max64(gaps.rows, gaps.columns) >= cropped->least_gap;
}

/* As cropped_allow_for(), for cells that are inside the crop or near it. */
static bool allow_for_inside(Cropped *cropped, Region bounds)
{
    const BlockPlan *plan = cropped->plan;
    Region crop = cropped->crop;
    const int64_t gaps[SIDE_COUNT] = {[SIDE_NORTH] = bounds.row - crop.row,
                                      [SIDE_SOUTH] = crop.row + crop.rows - bounds.row - bounds.rows,
                                      [SIDE_WEST] = bounds.column - crop.column,
                                      [SIDE_EAST] =
                                          crop.column + crop.columns - bounds.column - bounds.columns};
    bool has_room = true;
    for (Side side = 0; side < SIDE_COUNT; side++) {
        if (reaches_side(plan, crop, side))
            continue;
        int64_t reach = side < SIDE_WEST ? plan->stencil->reach.rows : plan->stencil->reach.columns;
        cropped->safe_generations = min64(cropped->safe_generations, gaps[side] / reach);
        has_room &= gaps[side] >= cropped->least_gap;
    }
    return has_room;
}

bool cropped_allow_for(Cropped *cropped, Region bounds)
{
    if (!cropped_leaves_outside(cropped, bounds))
        return allow_for_inside(cropped, bounds);
    Extent gaps = gaps_outside(cropped, bounds), reach = cropped->plan->stencil->reach;
    int64_t generations = max64(gaps.rows / reach.rows, gaps.columns / reach.columns);
    cropped->safe_generations = min64(cropped->safe_generations, generations);
    return true;
}

bool cropped_needs_survey(const Cropped *cropped)
{
    return cropped->safe_generations < shortest_pass(cropped->plan);
}

Region cropped_survey(Cropped *cropped, double *busy_tiles)
{
    Findings findings = survey_take(&cropped->survey, cropped->inner);
    if (findings.busy_cells >= 0)
        *busy_tiles = (double)findings.busy_cells / CELLS_PER_TILE;
    cropped->safe_generations = max64(LONGEST_SURVEY_GAP, shortest_pass(cropped->plan));
    Region misfits = region_moved(findings.bounds, cropped->crop.row, cropped->crop.column), tile;
    if (region_is_empty(misfits) || cropped_allow_for(cropped, misfits))
        misfits = (Region){0};
    for (int64_t cursor = 0; tiled_next_occupied(cropped->outside, &cursor, &tile);)
        if (!cropped_allow_for(cropped, tile))
            misfits = region_union(misfits, tile);
    return misfits;
}
