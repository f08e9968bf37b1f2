/* The census of a simulation, whose cells are in memory and not in a file. */
#include "census/census.h"
#include "engine/gather.h"
#include "engine/simulation.h"

typedef struct {
    LifeSimulation *simulation;
    Error interruption;
} PolledCells;

/* After an interruption, which all ranks learn of together, the remaining reads fail at once. */
static bool read_region(void *context, Region region, uint64_t *cells, int64_t pitch, Error *error)
{
    PolledCells *source = context;
    if (source->interruption.status == STATUS_OK &&
        simulation_poll(source->simulation, &source->interruption))
        return subdomain_gather(&source->simulation->own, region, cells, pitch, error);
    *error = source->interruption;
    return false;
}

static bool next_occupied(void *context, int64_t *cursor, Region *region)
{
    const PolledCells *source = context;
    RegionReader own = subdomain_reader(&source->simulation->own);
    return own.next_occupied(own.context, cursor, region);
}

LifeCensus *life_census(LifeSimulation *simulation, LifeError *error)
{
    const Universe *universe = &simulation->settings.universe;
    PolledCells source = {.simulation = simulation};
    return census_check(universe, "the simulation", error)
               ? census_take(simulation->team, universe, &simulation->plan.stencil,
                             (RegionReader){read_region, &source, next_occupied}, error)
               : NULL;
}
