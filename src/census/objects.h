/* Picks the objects out of a sector's trees of groups, and counts what is left over. */
#pragma once

#include "finds.h"
#include "trace.h"

typedef struct {
    CellGroups groups;
    Tracer *tracer;
    Isolation isolation;
    Object *found; /* one that a larger object has displaced has no cells */
    int64_t count, room;
} Objects;

/* It serves every sector of the same universe. Call objects_free after a failure too. */
bool objects_create(Objects *objects, const Sector *sector, Error *error);
void objects_free(Objects *objects);

/* Finds the objects among `groups.live`, and marks the groups that have unclaimed cells. If some
 * of the state's cells are left out of that list, it may give up and set `groups.needs_left_out`. */
bool objects_find(Objects *objects, const Sector *sector, bool some_are_left_out, Error *error);

/* The population of the object that has claimed a piece, or 0 if there is none. */
static inline int64_t objects_claim_on(const Objects *objects, const CellGroup *piece)
{
    return piece->object ? objects->found[piece->object - 1].cells.count : 0;
}

/* Adds the objects and the unsettled groups that the sector owns to the finds. */
bool objects_count(Objects *objects, const Sector *sector, Finds *finds, Error *error);
