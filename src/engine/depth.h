/* Chooses the halo depth for run.halo_depth = auto. */
#pragma once

#include "plan.h"

/* Collective: finds the fastest depth by trying them, which takes a fraction of a second. The plan has its
 * grid and its back end. `is_counted` says whether every generation will be counted. */
bool depth_measure(Plan *plan, Team *team, bool is_counted, Error *error);
