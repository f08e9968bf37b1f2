/* Finds a universe's bounds, which are the smallest rectangle around all cells that are not dead. */
#pragma once

#include "subdomain.h"

/* Collective. Returns the bounds in the engine's rows and columns. They are empty if all cells are dead. */
Region subdomain_bounds(Subdomain *own);

/* Collective. Returns the region that a saved state covers, which is never empty. That is the whole universe,
 * or on the plane the bounds widened to whole bytes. */
Region subdomain_saved_region(Subdomain *own);

/* Returns the number of generations for which cells with these bounds are sure to stay inside `limits`, if
 * they spread by `reach` in each. The result is negative if they are not inside now. */
int64_t bounds_clearance(Region bounds, Region limits, Extent reach);

/* Collective. Returns bounds_clearance for the present cells. Far from the limits, the result may be a little
 * lower than the exact one. */
int64_t subdomain_clearance(Subdomain *own, Region limits);
