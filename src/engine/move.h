/* Gives the blocks other sizes, and takes the cells to their new ranks. */
#pragma once

#include "copy.h"

/* Collective. Changes the plan's cuts to `cut`, and moves the cells of the subdomains and of their copies to
 * match. The subdomains, of which there are at most two, must share the plan. If a rank lacks the memory,
 * nothing changes and the result is false. */
bool move_cuts(Plan *plan, const Decomposition *cut, Subdomain *const *subdomains, int count);

/* Collective. Copies the source's cells into a target whose cells are all dead. The two must have the same
 * size and ranks, but their plans may differ. Bitplanes that the target lacks are left out. */
bool subdomain_assign(Subdomain *target, Subdomain *source, Error *error);
