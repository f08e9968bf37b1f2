/* Picks the objects out of a window's forest of groups, and counts what is left over. */
#pragma once

#include "apgcode.h"
#include "species.h"
#include "trace.h"

typedef struct {
    CellGroups groups;
    Tracer *tracer;
    Isolation isolation;
    Object *found; /* one that a larger object has displaced has no cells */
    int64_t count, room;
} Objects;

/* Pass it to objects_free also after a failure. */
bool objects_create(Objects *objects, const Stencil *stencil, int64_t most_cells, Error *error);
void objects_free(Objects *objects);

/* Finds the objects among `groups.live`, which has the state's cells but for those in `left_out`. If that is
 * not NULL, it may give up and set `groups.needs_left_out`. */
bool objects_find(Objects *objects, const Window *window, const uint8_t *left_out, Error *error);

/* Adds the objects and the unsettled groups that the window owns to the species, and
 * the cells of its spaceships to `ships`, unless that is NULL. */
bool objects_count(Objects *objects, const Window *window, SpeciesList *species, ShipCells *ships,
                   Error *error);
