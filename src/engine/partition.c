/* A rank's load is the cost of stepping its block. All blocks in a row of the grid have one height, and the
 * row is as slow as its slowest rank. So that rank's load is the row's. For the columns, each rank's load is
 * first divided by its row's, and a column gets the largest of these ratios. Otherwise one slow rank would
 * lose both rows and columns for the same excess. The load of a row or column is spread over its cells
 * according to its blocks' profiles (partition.h), and the new cuts divide the total into equal shares.
 *
 * No rank sees the others' profiles. All cuts of an axis are found together by bisection, with one sum over
 * the ranks for each halving, so the universe's size hardly matters. The sums are of integers, and so all
 * ranks come to the same cuts. */
#include "partition.h"

#include "base/bits.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_BINS = 1 << 16 }; /* in a Profile */

/* A "part" is one row or one column of the grid. A "group" is the parts between two chosen cuts. It is a
 * single part, unless the axis would need more than MOST_CUTS cuts. */
enum { MOST_GROUPS = MOST_CUTS + 1 };

/* Loads are summed as integers, in which the heaviest load is this many units. */
static const double LOAD_UNITS = 1e12;

/* Returns rough bounds of the block's cells, in its own coordinates. An empty block gets its last cell. */
static Region occupied_bounds(const Subdomain *own)
{
    Region bounds = block_rough_bounds(own->block);
    return region_is_empty(bounds) ? (Region){own->region.rows - 1, own->region.columns - 1, 1, 1} : bounds;
}

static bool profile_create(Profile *profile, int64_t first, int64_t cells, int64_t least_width, Error *error)
{
    int64_t width = round_up(divide_up(cells, MOST_BINS), least_width);
    *profile = (Profile){first, width, divide_up(cells, width), NULL};
    profile->sums = memory_allocate(profile->bins + 1, sizeof(double), error);
    return profile->sums != NULL;
}

static void profile_add(Profile *profile, int64_t cell, int64_t words)
{
    profile->sums[1 + (cell - profile->first) / profile->width] += (double)words;
}

static void add_band(Profiles *profiles, const Band *band, Region block)
{
    for (int64_t row = 0; row < band->region.rows; row++) {
        int64_t words = 0;
        for (int64_t i = 0; i < band->pitch; i++)
            words += band->words[row * band->stride + i] != 0;
        profile_add(&profiles->along[AXIS_ROWS], block.row + band->region.row + row, words);
        profiles->words += words;
    }
    for (int64_t i = 0; i < band->pitch; i++) {
        int64_t words = 0;
        for (int64_t row = 0; row < band->region.rows; row++)
            words += band->words[row * band->stride + i] != 0;
        profile_add(&profiles->along[AXIS_COLUMNS], block.column + band->region.column + 64 * i, words);
    }
}

static void add_block(Profiles *profiles, const Block *block, Region region)
{
    for (Band band = block_bands(block); band_next_occupied(&band, block);)
        add_band(profiles, &band, region);
}

bool profiles_take(Profiles *profiles, Subdomain *own, Subdomain *twin, Error *error)
{
    *profiles = (Profiles){0};
    const Block *block = subdomain_to_read(own), *twin_block = twin ? subdomain_to_read(twin) : NULL;
    if (!block)
        return true;
    /* If settled cells are skipped, the work lies where the live cells are. Otherwise it is even. */
    bool skips = own->plan->skips && backend_can_skip(own->plan->backend);
    Region region = own->region,
           bounds = skips ? occupied_bounds(own) : (Region){0, 0, region.rows, region.columns};
    if (skips && twin)
        bounds = region_union(bounds, occupied_bounds(twin));
    Profile *rows = &profiles->along[AXIS_ROWS], *columns = &profiles->along[AXIS_COLUMNS];
    TRY(profile_create(rows, region.row + bounds.row, bounds.rows, skips ? 1 : bounds.rows, error));
    TRY(profile_create(columns, region.column + bounds.column, bounds.columns, skips ? 64 : bounds.columns,
                       error));
    if (skips) {
        add_block(profiles, block, region);
        add_block(profiles, twin_block, region);
    } else {
        profiles->words = region.rows * words_for(region.columns);
        rows->sums[1] = columns->sums[1] = (double)profiles->words;
    }
    for (Profile *profile = rows; profile <= columns && profiles->words; profile++)
        for (int64_t i = 1; i <= profile->bins; i++)
            profile->sums[i] = profile->sums[i - 1] + profile->sums[i] / (double)profiles->words;
    return true;
}

void profiles_free(Profiles *profiles)
{
    for (Axis axis = 0; axis < AXES; axis++)
        free(profiles->along[axis].sums);
}

static double share_before(const Profile *profile, int64_t cell)
{
    if (cell <= profile->first || !profile->sums)
        return 0;
    int64_t bin = (cell - profile->first) / profile->width;
    if (bin >= profile->bins)
        return profile->sums[profile->bins];
    double within = (double)((cell - profile->first) % profile->width) / (double)profile->width;
    return profile->sums[bin] + within * (profile->sums[bin + 1] - profile->sums[bin]);
}

/* What the bisection for the cuts along one axis works with. */
typedef struct {
    Team *team;
    Axis axis;
    const Profile *profile;
    double weight;                /* this rank's share of the axis's total load, in LOAD_UNITS */
    int64_t groups, parts, cells; /* how many there are along the axis */
} Bisection;

/* Collective. Sets weights[i] to the weight of all ranks that lies before cells[i] along the axis. The last
 * entry gets the weight of the whole universe. */
static void weigh(const Bisection *bisection, const int64_t *cells, uint64_t *weights)
{
    for (int64_t i = 0; i < bisection->groups; i++)
        weights[i] =
            (uint64_t)(bisection->weight *
                       share_before(bisection->profile, i + 1 < bisection->groups ? cells[i] : INT64_MAX));
    team_sum(bisection->team, weights, bisection->groups);
}

static int64_t parts_in(const Decomposition *cut, Axis axis, int64_t group)
{
    return decomposition_group_part(cut, axis, group + 1) - decomposition_group_part(cut, axis, group);
}

/* The weight of the heaviest row or column of the grid. */
static double heaviest(const Bisection *bisection, const Decomposition *cut)
{
    uint64_t weights[MOST_GROUPS];
    weigh(bisection, cut->cuts[bisection->axis].at, weights);
    double most = 1;
    for (int64_t i = 0; i < bisection->groups; i++)
        most = fmax(most, ((double)weights[i] - (double)(i ? weights[i - 1] : 0)) /
                              (double)parts_in(cut, bisection->axis, i));
    return most;
}

/* Moves the cuts so that every block is at least as large as the halo. Returns false if the axis is too short
 * for that. */
static bool keep_cuts_apart(Decomposition *cut, const Plan *plan, Axis axis)
{
    int64_t *at = cut->cuts[axis].at, unit = axis == AXIS_COLUMNS ? COLUMN_UNIT : 1;
    int64_t parts = extent_along(cut->grid, axis), cells = extent_along(cut->universe, axis);
    int64_t least = round_up(plan->depth * extent_along(plan->stencil.reach, axis), unit);
    TRY(parts * least + unit <= cells);
    for (int64_t i = 0; i < cut->cuts[axis].count; i++)
        at[i] = clamp64(at[i], (i ? at[i - 1] : 0) + least * parts_in(cut, axis, i),
                        cells / unit * unit - least * (parts - decomposition_group_part(cut, axis, i + 1)));
    return true;
}

/* Collective. Finds all cuts of the axis at once, one bit of their positions at a time. Each cut gets the
 * last position before which the weight does not exceed the share of the parts before it. */
static void place_cuts(const Bisection *bisection, Decomposition *cut, double by_area)
{
    int64_t *at = cut->cuts[bisection->axis].at, count = bisection->groups - 1;
    int64_t unit = bisection->axis == AXIS_COLUMNS ? COLUMN_UNIT : 1, step = unit, tried[MOST_GROUPS] = {0};
    uint64_t weights[MOST_GROUPS];
    while (2 * step < bisection->cells)
        step *= 2;
    for (int64_t i = 0; i < count; i++)
        at[i] = 0;
    for (; step >= unit; step /= 2) {
        for (int64_t i = 0; i < count; i++)
            tried[i] = at[i] + step;
        weigh(bisection, tried, weights);
        for (int64_t i = 0; i < count; i++) {
            double share = (1 - by_area) * (double)weights[i] / (double)weights[count] +
                           by_area * (double)tried[i] / (double)bisection->cells;
            if (share * (double)bisection->parts <=
                (double)decomposition_group_part(cut, bisection->axis, i + 1))
                at[i] = tried[i];
        }
    }
}

/* Puts a cut between every two groups, where their blocks meet now. */
static void cut_everywhere(Decomposition *cut, const Decomposition *now, Axis axis)
{
    Cuts *cuts = &cut->cuts[axis];
    cuts->count = min64(extent_along(cut->grid, axis) - 1, MOST_CUTS);
    for (int64_t i = 0; i < cuts->count; i++) {
        int64_t part = decomposition_group_part(cut, axis, i + 1);
        cuts->at[i] = axis == AXIS_ROWS ? decomposition_block(now, part * now->grid.columns).row
                                        : decomposition_block(now, part).column;
    }
}

/* Collective. Chooses the cuts along one axis, and returns how many times lighter the heaviest row or column
 * becomes. `load` must be at most 1. It is divided by the heaviest load in this rank's group, for use with
 * the next axis. */
static double partition_axis(Decomposition *cut, const Subdomain *own, const Profiles *profiles, Axis axis,
                             double *load, double by_area)
{
    const Plan *plan = own->plan;
    int64_t rank = own->block ? own->team->rank : 0, across = cut->grid.columns;
    cut_everywhere(cut, &plan->cut, axis);
    int64_t groups = cut->cuts[axis].count + 1;
    int64_t group = decomposition_group_of(cut, axis, axis == AXIS_ROWS ? rank / across : rank % across);
    double most[MOST_GROUPS] = {0}, mean = 0;
    uint64_t sums[MOST_GROUPS] = {0};
    most[group] = *load;
    sums[group] = (uint64_t)(*load * LOAD_UNITS) + 1;
    team_max(own->team, most, groups);
    team_sum(own->team, sums, groups);
    for (int64_t i = 0; i < groups; i++)
        mean += most[i] / (double)groups;
    double of_group = *load * LOAD_UNITS / (double)sums[group];
    Bisection bisection = {own->team,
                           axis,
                           &profiles->along[axis],
                           of_group * most[group] * LOAD_UNITS * (double)parts_in(cut, axis, group),
                           groups,
                           extent_along(cut->grid, axis),
                           extent_along(cut->universe, axis)};
    /* A very light row will take over cells from heavier rows, so its present cells say little about where
     * the columns should be cut. Dividing by at least half the mean keeps its weight low. */
    *load /= fmax(most[group], mean / 2);
    if (groups > 1) {
        double before = heaviest(&bisection, cut);
        place_cuts(&bisection, cut, by_area);
        if (keep_cuts_apart(cut, plan, axis))
            return before / heaviest(&bisection, cut);
    }
    cut->cuts[axis] = plan->cut.cuts[axis];
    return 1;
}

double partition(Decomposition *cut, const Subdomain *own, const Profiles *profiles, double load,
                 double by_area)
{
    double most = load = profiles->words ? load : 0;
    team_max(own->team, &most, 1);
    if (most <= 0)
        return 1;
    load /= most;
    double gain = partition_axis(cut, own, profiles, AXIS_ROWS, &load, by_area);
    return gain * partition_axis(cut, own, profiles, AXIS_COLUMNS, &load, by_area);
}

/* Returns the last position along the axis, a multiple of COLUMN_UNIT, before which at most `wanted` of the
 * places lie. */
static int64_t cut_after(const Cell *places, int64_t count, Axis axis, int64_t wanted)
{
    int64_t at = 0;
    for (int64_t step = INT64_C(1) << 32; step >= COLUMN_UNIT; step /= 2) {
        int64_t before = 0;
        for (int64_t i = 0; i < count; i++)
            before += (axis == AXIS_ROWS ? places[i].row : places[i].column) < at + step;
        at += before <= wanted ? step : 0;
    }
    return at;
}

Decomposition partition_chunks(const Plan *plan, const Region *chunks, int64_t count)
{
    /* The cuts divide a fixed pseudo-random sample of the chunks' cells, so all ranks get the same ones. */
    enum { SAMPLES = 4096 };
    Decomposition result = plan->cut, *cut = &result;
    Cell places[SAMPLES];
    for (uint64_t i = 0; i < SAMPLES; i++) {
        Region chunk = chunks[(i * (uint64_t)count + mix64(3 * i) % (uint64_t)count) / SAMPLES];
        places[i] = (Cell){chunk.row + (int64_t)(mix64(3 * i + 1) % (uint64_t)chunk.rows),
                           chunk.column + (int64_t)(mix64(3 * i + 2) % (uint64_t)chunk.columns)};
    }
    for (Axis axis = 0; axis < AXES; axis++) {
        cut_everywhere(cut, &plan->cut, axis);
        for (int64_t i = 0; i < cut->cuts[axis].count; i++)
            cut->cuts[axis].at[i] = cut_after(places, SAMPLES, axis,
                                              SAMPLES * decomposition_group_part(cut, axis, i + 1) /
                                                  extent_along(cut->grid, axis));
        if (!keep_cuts_apart(cut, plan, axis))
            cut->cuts[axis] = plan->cut.cuts[axis];
    }
    return result;
}
