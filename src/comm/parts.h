/* What a study needs of a team on MPI beyond team.h. Both calls are collective. */
#pragma once

#include "engine/team.h"

/* Makes a team of the ranks that pass the same `part`, in their present order. NULL on failure. */
Team *mpi_team_split(Team *team, int64_t part, Error *error);

/* The sum of the values that the ranks below this one pass. */
int64_t mpi_team_sum_before(Team *team, int64_t value);
