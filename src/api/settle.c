#include "engine/simulation.h"
#include "model/chance.h"
#include "settle/search.h"

#include <inttypes.h>

bool life_settle(LifeSimulation *simulation, int64_t max_period, int64_t limit, LifeCycle *cycle,
                 LifeError *error)
{
    *cycle = (LifeCycle){0};
    if (max_period != LIFE_AUTO_PERIOD && (max_period < 1 || max_period > MAX_PERIOD))
        return refuse(error, "max_period = %" PRId64 ": give a whole number from 1 to %d", max_period,
                      MAX_PERIOD);
    if (limit < 0)
        return refuse(error, "limit = %" PRId64 ": give a number of generations, 0 or more", limit);
    if (chance_matters(&simulation->settings.universe.chance))
        return refuse(error, "cannot settle: with universe.update_probability or universe.noise, a state "
                             "that recurs is no cycle");
    limit = min64(limit, MAX_GENERATION - simulation->generation);
    SearchPlan plan = {.max_period = max_period == LIFE_AUTO_PERIOD ? AUTOMATIC : max_period,
                       .last_generation = simulation->generation + limit};
    Search *search = simulation->search = search_create(&simulation->own, &plan, error);
    TRY(search);
    bool ok = life_advance(simulation, limit, NULL, error);
    if (ok) {
        Settled settled = search_result(search);
        *cycle = (LifeCycle){settled.generation, settled.period};
    }
    search_return_to_present(search);
    search_free(search);
    simulation->search = NULL;
    return ok;
}
