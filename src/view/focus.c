/* Along each axis, the middle half of the cells lies between two quartiles. A cell is far away if it lies
 * beyond those by more than twice their distance, as an outlier does in a box plot. The quartiles come from
 * histograms, which are coarse while far cells stretch them, so the trimming is repeated on what is left. */
#include "view/focus.h"

#include "base/bits.h"
#include "engine/bounds.h"

enum { BINS = 512, MOST_ROUNDS = 5 };

/* Each round reads every cell, which would slow down the frames of a pattern with more cells than this. */
enum { MOST_CELLS = 1 << 22 };

/* A word's 64 cells are all counted at one column. So a cell within this margin of the quartiles is never
 * taken as far away. */
enum { LEAST_MARGIN = 64 };

/* The cells of `region`, counted in bins along each axis. `bounds` is the least region around those cells. */
typedef struct {
    Region region, bounds;
    uint64_t counts[AXES][BINS];
} Histogram;

static int64_t first_along(Region region, Axis axis)
{
    return axis == AXIS_ROWS ? region.row : region.column;
}

static int64_t bin_width(Region region, Axis axis)
{
    return divide_up(axis == AXIS_ROWS ? region.rows : region.columns, BINS);
}

/* `first` is the place of the word's bit 0, and `bits` is not 0. */
static void add_word(Histogram *histogram, Cell first, uint64_t bits)
{
    int64_t left = __builtin_ctzll(bits), right = 64 - __builtin_clzll(bits);
    int64_t places[AXES] = {[AXIS_ROWS] = first.row, [AXIS_COLUMNS] = first.column + (left + right) / 2};
    for (Axis axis = 0; axis < AXES; axis++) {
        int64_t bin =
            (places[axis] - first_along(histogram->region, axis)) / bin_width(histogram->region, axis);
        histogram->counts[axis][bin] += (uint64_t)__builtin_popcountll(bits);
    }
    histogram->bounds =
        region_union(histogram->bounds, (Region){first.row, first.column + left, 1, right - left});
}

/* The least region around those of all ranks. */
static Region union_over_ranks(Team *team, Region own)
{
    bool is_empty = region_is_empty(own);
    double sides[] = {-(double)own.row, -(double)own.column, (double)(own.row + own.rows),
                      (double)(own.column + own.columns)};
    for (int side = 0; is_empty && side < COUNT_OF(sides); side++)
        sides[side] = -2 * (double)PLANE_ORIGIN;
    team_max(team, sides, COUNT_OF(sides));
    return (Region){(int64_t)-sides[0], (int64_t)-sides[1], (int64_t)(sides[2] + sides[0]),
                    (int64_t)(sides[3] + sides[1])};
}

static void take_histogram(Histogram *histogram, Subdomain *own, Region region)
{
    *histogram = (Histogram){.region = region};
    const Block *block = subdomain_to_read(own);
    Region area = region_moved(region, -own->region.row, -own->region.column);
    for (Band band = block_bands_in(block, area); band_next_occupied(&band, block);) {
        Region placed = region_moved(band.region, own->region.row, own->region.column);
        for (int64_t row = 0; row < placed.rows; row++)
            for (int64_t word = 0; word < band.pitch; word++) {
                uint64_t bits = 0;
                for (int bitplane = 0; bitplane < band.bitplanes; bitplane++)
                    bits |= band.words[row * band.stride + bitplane * band.pitch + word];
                if (bits)
                    add_word(histogram, (Cell){placed.row + row, placed.column + 64 * word}, bits);
            }
    }
    team_sum(own->team, &histogram->counts[0][0], (int64_t)AXES * BINS);
    histogram->bounds = union_over_ranks(own->team, histogram->bounds);
}

/* The first cell of the bin in which so many quarters of the cells are reached. */
static int64_t quartile(const Histogram *histogram, Axis axis, uint64_t quarters)
{
    const uint64_t *counts = histogram->counts[axis];
    uint64_t total = 0, before = 0;
    for (int bin = 0; bin < BINS; bin++)
        total += counts[bin];
    int64_t bin = 0;
    while (4 * (before + counts[bin]) < quarters * total)
        before += counts[bin++];
    return first_along(histogram->region, axis) + bin * bin_width(histogram->region, axis);
}

/* The region beyond which cells are far away. */
static Region fences_of(const Histogram *histogram)
{
    int64_t first[AXES], length[AXES];
    for (Axis axis = 0; axis < AXES; axis++) {
        int64_t low = quartile(histogram, axis, 1);
        int64_t spread = quartile(histogram, axis, 3) + bin_width(histogram->region, axis) - low;
        int64_t margin = 2 * spread + LEAST_MARGIN;
        first[axis] = low - margin;
        length[axis] = spread + 2 * margin;
    }
    return (Region){first[AXIS_ROWS], first[AXIS_COLUMNS], length[AXIS_ROWS], length[AXIS_COLUMNS]};
}

Focus focus_find(Subdomain *own, int64_t population)
{
    Region bounds = subdomain_bounds(own), region = bounds;
    Focus focus = {bounds, bounds, {bounds.row + bounds.rows / 2, bounds.column + bounds.columns / 2}};
    if (region_is_empty(bounds) || population > MOST_CELLS)
        return focus;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        Histogram histogram;
        take_histogram(&histogram, own, region);
        focus.bulk = histogram.bounds;
        focus.median = (Cell){quartile(&histogram, AXIS_ROWS, 2), quartile(&histogram, AXIS_COLUMNS, 2)};
        Region near = region_intersection(fences_of(&histogram), focus.bulk);
        if (region_is_empty(near) || region_holds(near, region))
            break;
        region = near;
    }
    return focus;
}
