/* Gives the blocks other sizes, and takes the cells to their new ranks. */
#pragma once

#include "copy.h"

/* Collective. The subdomains share the plan, which takes the new cuts. Their copies follow. If a rank lacks
 * the memory, all stays as it was, and the result is false. */
bool move_cuts(Plan *plan, const Decomposition *cut, Subdomain *const *subdomains, int count);

/* Collective. Gives a subdomain whose cells are all dead those of another, of the same size and on the same
 * ranks. Their plans may differ: planes that the target lacks are left out. */
bool subdomain_assign(Subdomain *target, Subdomain *source, Error *error);
