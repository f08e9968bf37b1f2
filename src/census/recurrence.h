/* Finds out whether a group comes back to its first shape, by itself or together with other groups. */
#pragma once

#include "apgcode.h"
#include "groups.h"

/* The most cells in a spaceship, or in an object of several groups. Trying every shift can cost the square of
 * the population. */
enum { LARGEST_ASSEMBLY = 4096 };

/* Returns the object that the group belongs to, or one of period 0 if there is none. The object's cells are
 * listed piece by piece, either in the groups' own memory or in `room`. */
Object recurrence_find(Isolation *isolation, const Sector *sector, CellGroups *groups, const CellGroup *group,
                       CellIndex room[LARGEST_ASSEMBLY]);

/* Returns these cells of the state as an object, if they come back by themselves within `generations`.
 * Otherwise the object's period is 0. */
Object recurrence_alone(Isolation *isolation, const Sector *sector, CellList cells, int generations);
