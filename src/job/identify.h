#pragma once

#include "engine/simulation.h"

/* Collective. Finds out what a pattern on the plane is, as life_identify does. Rank 0 gets the
 * answer as JSON, to be passed to free(). */
bool identify(LifeSimulation *simulation, int64_t max_period, const Log *log, char **answer, Error *error);
