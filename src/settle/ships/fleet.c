#include "fleet.h"

#include "census/census.h"

#include <stdlib.h>

/* Adds a footprint for each of the nine neighbourhoods that contain a live cell. Seen from a neighbour, the
 * cell lies in the opposite direction, which is why the bit is 8 - place. */
static bool add_around(Trail *fleet, int64_t generation, Cell cell, Extent torus, Error *error)
{
    for (int place = 0; place < 9; place++) {
        Cell near = {wrap64(cell.row + place / 3 - 1, torus.rows),
                     wrap64(cell.column + place % 3 - 1, torus.columns)};
        TRY(trail_add(fleet, (Footprint){generation, near, 1 << (8 - place)}, error));
    }
    return true;
}

/* Sorts the footprints from `first` on, and joins those of the same cell. */
static void join_from(Trail *fleet, int64_t first)
{
    Footprint *prints = fleet->prints;
    qsort(prints + first, (size_t)(fleet->count - first), sizeof *prints, footprint_compare);
    int64_t end = first;
    for (int64_t i = first; i < fleet->count; i++)
        if (end > first && footprint_compare(&prints[end - 1], &prints[i]) == 0)
            prints[end - 1].neighbourhood |= prints[i].neighbourhood;
        else
            prints[end++] = prints[i];
    fleet->count = end;
}

/* Whether the trail's live cells in `generation`, carried on by `periods` periods, are those of generation
 * 0. */
static bool has_first_cells(const Trail *fleet, int64_t generation, int64_t periods, Extent torus)
{
    int64_t surplus = 0;
    for (const Footprint *print = fleet->prints; print < fleet->prints + fleet->count; print++) {
        surplus -= footprint_is_alive(print) && print->generation == 0;
        if (!footprint_is_alive(print) || print->generation != generation)
            continue;
        Footprint carried = {.cell = motion_carry(fleet->motion, print->cell, periods, torus)};
        const Footprint *found =
            bsearch(&carried, fleet->prints, (size_t)fleet->count, sizeof carried, footprint_compare);
        if (!found || !footprint_is_alive(found))
            return false;
        surplus++;
    }
    return surplus == 0;
}

bool fleet_trace(Trail *fleet, const Stencil *stencil, Extent torus, bool *recurs, Error *error)
{
    Trail cells = *fleet;
    *fleet = (Trail){.motion = cells.motion};
    bool ok = true;
    for (int64_t i = 0; ok && i < cells.count; i++)
        ok = add_around(fleet, 0, cells.prints[i].cell, torus, error);
    free(cells.prints);
    TRY(ok);
    join_from(fleet, 0);

    int64_t first = 0; /* of the newest generation's footprints */
    for (int64_t generation = 1; generation <= fleet->motion.period; generation++) {
        int64_t end = fleet->count;
        for (; first < end; first++)
            if (stencil->next[fleet->prints[first].neighbourhood])
                TRY(add_around(fleet, generation, fleet->prints[first].cell, torus, error));
        join_from(fleet, end);
    }
    *recurs = has_first_cells(fleet, fleet->motion.period, -1, torus);
    fleet->count = first;
    return true;
}

/* The least period divides the lap. So the lap is divided by each of its prime factors for as long as the
 * result is still a period. */
int64_t fleet_period(const Trail *fleet, Extent torus)
{
    int64_t period = motion_lap(fleet->motion, torus), own = fleet->motion.period;
    for (int64_t rest = period, prime = 2; rest > 1; prime++) {
        if (prime * prime > rest)
            prime = rest;
        for (; rest % prime == 0; rest /= prime)
            if (has_first_cells(fleet, period / prime % own, period / prime / own, torus))
                period /= prime;
    }
    return period;
}

int64_t fleet_count_period(const Trail *fleet, const Stencil *stencil)
{
    int64_t populations[TRACED_GENERATIONS] = {0}, changes[TRACED_GENERATIONS] = {0},
            own = fleet->motion.period;
    for (const Footprint *print = fleet->prints; print < fleet->prints + fleet->count; print++) {
        populations[print->generation] += footprint_is_alive(print);
        changes[print->generation] += footprint_is_alive(print) != stencil->next[print->neighbourhood];
    }
    for (int64_t period = 1;; period++) {
        bool repeats = true;
        for (int64_t i = 0; i < own; i++)
            repeats &= populations[i] == populations[(i + period) % own] &&
                       changes[i] == changes[(i + period) % own];
        if (repeats)
            return period;
    }
}
