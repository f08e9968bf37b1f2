/* The answer of life-census --identify. */
#pragma once

#include "engine/simulation.h"

/* Collective. Finds out what a pattern on the plane is, as life_identify does, and warns if it cannot tell.
 * Rank 0 gets the answer as a line of JSON, which the caller frees. */
bool identify(LifeSimulation *simulation, int64_t max_period, const Log *log, char **answer, Error *error);
