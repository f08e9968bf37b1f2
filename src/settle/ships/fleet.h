/* A fleet is all the ships that have the same period and shift. They keep their distances, and so are one
 * pattern, with one trail. Nothing here is collective, and generations count from the present one. */
#pragma once

#include "trail.h"

/* The fleet comes in with its motion, and with its live cells as footprints of generation 0. It is stepped
 * through one period to get its whole trail, which is sorted. `recurs` says whether that brought it back to
 * its first shape, shifted. */
bool fleet_trace(Trail *fleet, const Stencil *stencil, Extent torus, bool *recurs, Error *error);

static inline bool footprint_is_alive(const Footprint *print)
{
    return print->neighbourhood & MIDDLE_OF_NINE;
}

/* The least number of generations after which the fleet has the same cells again. That is less than its lap
 * if equal ships take each other's places. The lap must not have overflowed. */
int64_t fleet_period(const Trail *fleet, Extent torus);

/* The least period of its population and of the number of cells that change. */
int64_t fleet_count_period(const Trail *fleet, const Stencil *stencil);
