/* The box around all cells that are not dead. */
#pragma once

#include "subdomain.h"

/* Collective. In the engine's rows and columns, and empty if all cells are dead. */
Region subdomain_bounds(Subdomain *own);

/* Collective. What a saved state covers: the universe, or on the plane the bounds, widened to whole bytes. It
 * is never empty. */
Region subdomain_saved_region(Subdomain *own);

/* For how many generations cells with these bounds are sure to stay inside the limits. It is below 0 if they
 * are not inside now. */
int64_t bounds_clearance(Region bounds, Region limits, Extent reach);

/* Collective. The same for the present cells. Far from the limits, it may say a little less than it could. */
int64_t subdomain_clearance(Subdomain *own, Region limits);
