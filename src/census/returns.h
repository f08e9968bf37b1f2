/* Finds the objects that a trace is too short for, or that it cannot put together: oscillators and spaceships
 * of any period up to the sector's max_period. They are recognised by their return to the shape that they had
 * in generation 0, which here means the state whose census is taken. */
#pragma once

#include "evolution.h"
#include "objects.h"

typedef struct Returns Returns;

/* It serves every sector of the same universe. NULL on failure. */
Returns *returns_create(const Sector *sector, Error *error);
void returns_free(Returns *returns);

/* Whether the trace has left anything that may be part of such an object. */
bool returns_are_possible(const Sector *sector, Objects *traced);

/* Steps the evolution (the sector as a bitmap, see evolution.h) on from the end of the trace, and adds the
 * objects that the sector owns to the finds. The cells of all objects found, owned or not, are taken out of
 * the sector's state. `has_found` says whether there were any, and if so the trace is out of date. */
bool returns_find(Returns *returns, Evolution *evolution, Objects *traced, Finds *finds, bool *has_found,
                  Error *error);
