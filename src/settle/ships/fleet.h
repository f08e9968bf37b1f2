/* A fleet is all the ships that have the same period and shift. They keep their distances, and so are one
 * pattern, with one trail. Nothing here is collective, and generations count from the present one. */
#pragma once

#include "trail.h"

/* Makes a fleet's whole trail, sorted, by stepping it through one period. On entry the trail must have its
 * motion, and the fleet's live cells as footprints of generation 0. `recurs` is set to whether the period
 * brought back the first shape, shifted. */
bool fleet_trace(Trail *fleet, const Stencil *stencil, Extent torus, bool *recurs, Error *error);

static inline bool footprint_is_alive(const Footprint *print)
{
    return print->neighbourhood & MIDDLE_OF_NINE;
}

/* Returns the least number of generations after which the fleet has the same cells again. That is less than
 * its lap (motion_lap) if equal ships take each other's places. The lap must be below INT64_MAX. */
int64_t fleet_period(const Trail *fleet, Extent torus);

/* Returns the least common period of the fleet's population and of its number of changing cells. */
int64_t fleet_count_period(const Trail *fleet, const Stencil *stencil);
