/* life_settle, which runs a simulation until it repeats. Without chance, the finder (src/settle) looks for
 * the repeat. With chance, the run ends in an absorbed state, or on a cycle that the scout has found. */
#include "checks.h"
#include "engine/simulation.h"
#include "model/chance.h"
#include "settle/finder.h"

#include <inttypes.h>

static bool settle_by_chance(LifeSimulation *simulation, int64_t max_period, int64_t limit, LifeCycle *cycle,
                             Error *error)
{
    const Chance *chance = &simulation->plan.stencil.chance;
    if (!chance_can_absorb(chance))
        return refuse(error, "cannot settle: with universe.noise, any cell can always change");
    if (chance_is_by_count_alone(chance)) {
        simulation->scout = scout_create(&simulation->own, NULL, max_period_in_place(max_period), error);
        TRY(simulation->scout);
    }
    simulation->absorption.ends_advance = true;
    bool ok = life_advance(simulation, limit, NULL, error);
    simulation->absorption.ends_advance = false;
    if (ok && limit && simulation->absorption.is_reached)
        *cycle = (LifeCycle){simulation->generation, 1};
    else if (ok)
        *cycle = simulation->chance_cycle;
    /* The caller may change the chances next. */
    simulation->chance_cycle = (LifeCycle){0};
    scout_free(simulation->scout);
    simulation->scout = NULL;
    return ok;
}

bool life_settle(LifeSimulation *simulation, int64_t max_period, int64_t limit, LifeCycle *cycle,
                 LifeError *error)
{
    *cycle = (LifeCycle){0};
    TRY(check_max_period(max_period, error));
    if (limit < 0)
        return refuse(error, "limit = %" PRId64 ": give a number of generations, 0 or more", limit);
    if (simulation->twin)
        return refuse(error, "cannot settle: the twin of start.damage need not settle with the universe");
    if (simulation->plan.leaps)
        return refuse(error,
                      "cannot settle: HashLife leaps over generations, and settling needs every one; use "
                      "another run.kernel");
    limit = min64(limit, MAX_GENERATION - simulation->generation);
    max_period = max_period == LIFE_AUTO_PERIOD ? AUTOMATIC : max_period;
    if (chance_matters(&simulation->settings.universe.chance))
        return settle_by_chance(simulation, max_period, limit, cycle, error);
    FinderPlan plan = {.max_period = max_period,
                       .last_generation = simulation->generation + limit,
                       .start_generation = simulation->generation,
                       .start_cells = simulation->plan.is_plane ? life_population(simulation, error) : 0};
    TRY(plan.start_cells >= 0);
    Finder *finder = simulation->finder = finder_create(&simulation->own, &plan, error);
    TRY(finder);
    bool ok = life_advance(simulation, limit, NULL, error);
    if (ok) {
        Settled settled = finder_result(finder);
        *cycle = (LifeCycle){settled.is_growing ? LIFE_GROWING : settled.generation, settled.period};
    }
    finder_return_to_present(finder);
    finder_free(finder);
    simulation->finder = NULL;
    return ok;
}
