/* Each rank finds the sides of its own cells, and one maximum over the ranks joins them. */
#include "bounds.h"

#include "backend/hashlife/quadtree.h"
#include "model/schedule.h"

/* The four sides as numbers that grow outwards, so that a maximum joins two boxes. */
enum { MINUS_TOP, MINUS_LEFT, BOTTOM, RIGHT, SIDES };

static bool is_empty_row(const Band *band, int64_t row)
{
    for (int64_t i = 0; i < band->stride; i++)
        if (band->words[row * band->stride + i])
            return false;
    return true;
}

static uint64_t cells_in_word_column(const Band *band, int64_t word)
{
    uint64_t any = 0;
    for (int64_t line = 0; line < band->region.rows * band->bitplanes; line++)
        any |= band->words[line * band->pitch + word];
    return any;
}

/* Widens `sides` to hold the cells of a band, which must not be empty. `first` is the band's top-left cell in
 * the universe. The scan goes inwards from each side, and so mostly stops at once. */
static void widen(int64_t sides[SIDES], const Band *band, Cell first)
{
    int64_t top = 0, bottom = band->region.rows - 1, west = 0, east = band->pitch - 1;
    while (is_empty_row(band, top))
        top++;
    while (is_empty_row(band, bottom))
        bottom--;
    while (!cells_in_word_column(band, west))
        west++;
    while (!cells_in_word_column(band, east))
        east--;
    int64_t left = 64 * west + __builtin_ctzll(cells_in_word_column(band, west));
    int64_t right = 64 * east + 64 - __builtin_clzll(cells_in_word_column(band, east));
    sides[MINUS_TOP] = max64(sides[MINUS_TOP], -(first.row + top));
    sides[MINUS_LEFT] = max64(sides[MINUS_LEFT], -(first.column + left));
    sides[BOTTOM] = max64(sides[BOTTOM], first.row + bottom + 1);
    sides[RIGHT] = max64(sides[RIGHT], first.column + right);
}

static void set_sides(int64_t sides[SIDES], Region bounds)
{
    sides[MINUS_TOP] = -bounds.row;
    sides[MINUS_LEFT] = -bounds.column;
    sides[BOTTOM] = bounds.row + bounds.rows;
    sides[RIGHT] = bounds.column + bounds.columns;
}

static void find_sides(int64_t sides[SIDES], const Block *block, Region own)
{
    if (block_quadtree(block)) {
        set_sides(sides, quadtree_bounds(block_quadtree(block)));
        return;
    }
    for (Band band = block_bands(block); band_next_occupied(&band, block);)
        widen(sides, &band, (Cell){own.row + band.region.row, own.column + band.region.column});
}

static void find_rough_sides(int64_t sides[SIDES], const Block *block, Region own)
{
    Region bounds = block ? region_moved(block_rough_bounds(block), own.row, own.column) : (Region){0};
    if (!region_is_empty(bounds))
        set_sides(sides, bounds);
}

static Region bounds_by(void (*find)(int64_t *, const Block *, Region), Subdomain *own)
{
    int64_t sides[SIDES] = {-2 * PLANE_ORIGIN, -2 * PLANE_ORIGIN, 0, 0};
    find(sides, subdomain_to_read(own), own->region);
    double all[SIDES];
    for (int i = 0; i < SIDES; i++)
        all[i] = (double)sides[i];
    team_max(own->team, all, SIDES);
    return all[BOTTOM] == 0
               ? (Region){own->plan->box.row, own->plan->box.column, 0, 0}
               : (Region){(int64_t)-all[MINUS_TOP], (int64_t)-all[MINUS_LEFT],
                          (int64_t)(all[BOTTOM] + all[MINUS_TOP]), (int64_t)(all[RIGHT] + all[MINUS_LEFT])};
}

Region subdomain_bounds(Subdomain *own)
{
    return bounds_by(find_sides, own);
}

/* Rough bounds are found without reading a cell, and are good enough while the limits are far away. A
 * quadtree finds its exact bounds quickly, so it always uses those. */
int64_t subdomain_clearance(Subdomain *own, Region limits)
{
    enum { AMPLE_GENERATIONS = 1 << 16 };
    Extent reach = own->plan->stencil.reach;
    int64_t rough = own->plan->leaps ? 0 : bounds_clearance(bounds_by(find_rough_sides, own), limits, reach);
    return rough >= AMPLE_GENERATIONS ? rough : bounds_clearance(subdomain_bounds(own), limits, reach);
}

Region subdomain_saved_region(Subdomain *own)
{
    if (!own->plan->is_plane)
        return own->plan->box;
    Region bounds = subdomain_bounds(own);
    int64_t lead = bounds.column % 8;
    return (Region){bounds.row, bounds.column - lead, max64(bounds.rows, 1),
                    round_up(lead + max64(bounds.columns, 1), 8)};
}

int64_t bounds_clearance(Region bounds, Region limits, Extent reach)
{
    if (region_is_empty(bounds))
        return MAX_GENERATION;
    int64_t rows = min64(bounds.row - limits.row, limits.row + limits.rows - bounds.row - bounds.rows);
    int64_t columns =
        min64(bounds.column - limits.column, limits.column + limits.columns - bounds.column - bounds.columns);
    return min64(rows, columns) < 0 ? -1 : min64(rows / reach.rows, columns / reach.columns);
}
