/* The census of a simulation, whose cells are in memory and not in a file. */
#include "census/census.h"
#include "checks.h"
#include "engine/gather.h"
#include "engine/simulation.h"
#include "engine/trees.h"
#include "model/settled.h"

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

LifeCensus *life_census_up_to(LifeSimulation *simulation, int64_t max_period, LifeError *error)
{
    const Universe *universe = &simulation->settings.universe;
    if (!census_check(universe, "the simulation", error) || !check_max_period(max_period, error) ||
        !subdomain_check_cells_fit(&simulation->own, "a census", error))
        return NULL;
    PolledCells source = {.simulation = simulation};
    CensusSubject subject = {universe,
                             &simulation->plan.stencil,
                             {read_region, &source, next_occupied},
                             max_period == LIFE_AUTO_PERIOD ? AUTO_MAX_PERIOD : max_period};
    return census_take(simulation->team, &subject, error);
}

LifeCensus *life_census(LifeSimulation *simulation, LifeError *error)
{
    return life_census_up_to(simulation, LIFE_AUTO_PERIOD, error);
}
