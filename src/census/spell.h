/* The apgcode of a whole pattern on the plane, whatever objects it consists of. */
#pragma once

#include "census.h"

enum { WHOLE_CODE_SIZE = 8192 };

/* Collective, with a reader as for census_take. The pattern has these bounds, and comes back after `period`
 * generations. Rank 0 gets the code, which is empty for a pattern that is too large to have one. */
bool census_spell(Team *team, const Stencil *stencil, RegionReader reader, Region bounds, int period,
                  bool moves, char code[WHOLE_CODE_SIZE], Error *error);
