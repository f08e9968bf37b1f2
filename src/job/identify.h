#pragma once

#include "engine/simulation.h"

/* Collective. Finds out what a pattern on the plane is, by running it from generation 0. Rank 0 gets the
 * answer as JSON, to be passed to free(). */
bool identify(LifeSimulation *simulation, const Log *log, char **answer, Error *error);
