/* Gives the blocks other sizes, and takes the cells to their new ranks. */
#pragma once

#include "copy.h"

/* Collective. The subdomains share the plan, which takes the new cuts. Their copies follow. If a rank lacks
 * the memory, all stays as it was, and the result is false. */
bool move_cuts(Plan *plan, const Decomposition *cut, Subdomain *const *subdomains, int count);
