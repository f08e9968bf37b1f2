/* The box around all cells that are not dead. */
#pragma once

#include "subdomain.h"

/* Collective. In the engine's rows and columns, and empty if all cells are dead. */
Region subdomain_bounds(Subdomain *own);

/* Collective. What a saved state covers: the universe, or on the plane the bounds, widened to whole bytes. It
 * is never empty. */
Region subdomain_saved_region(Subdomain *own);
