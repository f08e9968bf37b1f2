#include "bounds.h"

#include "backend/hashlife/quadtree.h"
#include "model/schedule.h"

/* The four sides as numbers that grow outwards, so that a maximum joins two boxes. */
enum { MINUS_TOP, MINUS_LEFT, BOTTOM, RIGHT, SIDES };

static void widen(int64_t sides[SIDES], const Band *band, Cell first)
{
    for (int64_t line = 0; line < band->region.rows * band->planes; line++)
        for (int64_t word = 0; word < band->pitch; word++) {
            uint64_t bits = band->words[line * band->pitch + word];
            if (!bits)
                continue;
            int64_t row = first.row + line / band->planes, column = first.column + 64 * word;
            sides[MINUS_TOP] = max64(sides[MINUS_TOP], -row);
            sides[MINUS_LEFT] = max64(sides[MINUS_LEFT], -column - __builtin_ctzll(bits));
            sides[BOTTOM] = max64(sides[BOTTOM], row + 1);
            sides[RIGHT] = max64(sides[RIGHT], column + 64 - __builtin_clzll(bits));
        }
}

static void find_sides(int64_t sides[SIDES], const Block *block, Region own)
{
    if (!block_quadtree(block)) {
        for (Band band = block_bands(block); band_next_occupied(&band, block);)
            widen(sides, &band, (Cell){own.row + band.region.row, own.column + band.region.column});
        return;
    }
    Region bounds = quadtree_bounds(block_quadtree(block));
    sides[MINUS_TOP] = -bounds.row;
    sides[MINUS_LEFT] = -bounds.column;
    sides[BOTTOM] = bounds.row + bounds.rows;
    sides[RIGHT] = bounds.column + bounds.columns;
}

Region subdomain_bounds(Subdomain *own)
{
    const Block *block = subdomain_to_read(own);
    int64_t sides[SIDES] = {-2 * PLANE_ORIGIN, -2 * PLANE_ORIGIN, 0, 0};
    find_sides(sides, block, own->region);
    double all[SIDES];
    for (int i = 0; i < SIDES; i++)
        all[i] = (double)sides[i];
    team_max(own->team, all, SIDES);
    return all[BOTTOM] == 0
               ? (Region){own->plan->box.row, own->plan->box.column, 0, 0}
               : (Region){(int64_t)-all[MINUS_TOP], (int64_t)-all[MINUS_LEFT],
                          (int64_t)(all[BOTTOM] + all[MINUS_TOP]), (int64_t)(all[RIGHT] + all[MINUS_LEFT])};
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
