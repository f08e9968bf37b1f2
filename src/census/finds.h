/* Where a census puts what it finds: always the species, and on request the ships' cells or the sightings. */
#pragma once

#include "apgcode.h"
#include "species.h"

typedef struct {
    SpeciesList species;
    ShipCells *ships;     /* or NULL */
    Sightings *sightings; /* or NULL */
} Finds;

static inline bool finds_need_cells(const Finds *finds, bool moves)
{
    return finds->sightings || (finds->ships && moves);
}

/* Adds an object to the ships or the sightings, if those are wanted, but does not count it. The isolation is
 * needed only for sightings. */
bool finds_place_object(Finds *finds, Isolation *isolation, const Sector *sector, const Object *object,
                        Error *error);

/* Counts an object under its code, and notes where it is. */
bool finds_add_object(Finds *finds, Isolation *isolation, const Sector *sector, const Object *object,
                      Error *error);

/* Counts a group of cells that is no object. */
bool finds_add_unsettled(Finds *finds, const Sector *sector, CellList cells, Error *error);
