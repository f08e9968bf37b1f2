/* Chooses the halo depth for run.halo_depth = auto. */
#pragma once

#include "plan.h"

/* Collective: chooses the depth, for small blocks by trying a few, which takes some milliseconds. The plan
 * has its grid and its back end. `is_counted` says whether every generation will be counted. */
bool depth_measure(Plan *plan, Team *team, bool is_counted, Error *error);
