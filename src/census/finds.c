#include "finds.h"

static bool add_ship(ShipCells *ships, const Sector *sector, const Object *ship, Error *error)
{
    Cell shift = {ship->shift.row, ship->shift.column};
    if (sector->universe->boundary == BOUNDARY_TORUS)
        shift = (Cell){wrap64(shift.row, sector->universe->rows),
                       wrap64(shift.column, sector->universe->columns)};
    for (int64_t i = 0; i < ship->cells.count; i++)
        TRY(APPEND(
            error, ships->cells, ships->count, ships->room,
            (ShipCell){sector_locate(sector, ship->cells.at[i]), shift, ship->period, ship->cells.count}));
    return true;
}

static Region region_of(const Sector *sector, BoundingBox box)
{
    return (Region){sector->down.origin + box.top, sector->across.origin + box.left, box.bottom - box.top + 1,
                    box.right - box.left + 1};
}

/* Returns a sighting of these cells in their present phase alone, with a period of 0. */
static Sighting sighting_of(const Sector *sector, CellList cells)
{
    BoundingBox box = sector_box(sector, cells);
    Sighting sighting = {.bounds = region_of(sector, box)};
    for (int64_t i = 0; i < cells.count; i++) {
        Offset at = sector_place(sector, cells.at[i]);
        sighting.shape += mix64((uint64_t)(at.row - box.top) << 32 | (uint64_t)(at.column - box.left));
    }
    return sighting;
}

static bool add_sighting(Sightings *sightings, Sighting sighting, Error *error)
{
    /* One more than the most is kept, which shows that there were too many. */
    return sightings->count > sightings->most ||
           APPEND(error, sightings->at, sightings->count, sightings->room, sighting);
}

/* Runs the object through its phases, to find what it sweeps and how its population swings. */
static bool sight_object(Sightings *sightings, Isolation *isolation, const Sector *sector,
                         const Object *object, Error *error)
{
    Sighting sighting = sighting_of(sector, object->cells);
    sighting.period = object->period;
    sighting.shift = (Cell){object->shift.row, object->shift.column};
    if (object->period > 1)
        isolation_run(isolation, sector, object->cells, 0);
    for (int64_t phase = 1; phase < object->period; phase++) {
        isolation_step(isolation);
        Sighting later = sighting_of(sector, isolation->cells);
        sighting.bounds = region_union(sighting.bounds, later.bounds);
        sighting.shape += object_moves(object) ? 0 : later.shape;
        int64_t swing = isolation->cells.count - object->cells.count;
        for (int64_t i = sightings->generations - 1 - (object->period - phase); swing && i >= 0;
             i -= object->period)
            sightings->swings[i] += swing;
    }
    return add_sighting(sightings, sighting, error);
}

bool finds_place_object(Finds *finds, Isolation *isolation, const Sector *sector, const Object *object,
                        Error *error)
{
    if (finds->ships && object_moves(object))
        TRY(add_ship(finds->ships, sector, object, error));
    return !finds->sightings || sight_object(finds->sightings, isolation, sector, object, error);
}

bool finds_add_object(Finds *finds, Isolation *isolation, const Sector *sector, const Object *object,
                      Error *error)
{
    char code[APGCODE_SIZE];
    TRY(apgcode_of(isolation, sector, object, code, error));
    TRY(species_add(&finds->species, code, object->period, 1, error));
    return finds_place_object(finds, isolation, sector, object, error);
}

bool finds_add_unsettled(Finds *finds, const Sector *sector, CellList cells, Error *error)
{
    finds->species.unsettled++;
    return !finds->sightings || add_sighting(finds->sightings, sighting_of(sector, cells), error);
}
