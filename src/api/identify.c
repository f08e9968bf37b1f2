/* Says what a pattern on the plane is: a still life, an oscillator or a spaceship, or what becomes of it. */
#include "census/census.h"
#include "checks.h"
#include "engine/gather.h"
#include "engine/simulation.h"
#include "model/plane_end.h"
#include "settle/finder.h"

#include <stdio.h>

_Static_assert((int)WHOLE_CODE_SIZE <= (int)LIFE_APGCODE_SIZE, "room for any code");

/* Fills in the identity if the whole pattern gets its first shape back, in any place. Otherwise it leaves
 * the kind NULL. Afterwards, the block holds generation 0 again. */
static bool find_recurrence(LifeSimulation *simulation, const Copy *start, int64_t max_period,
                            LifeIdentity *identity, Error *error)
{
    enum { STEPS_BETWEEN_POLLS = 64 };
    Subdomain *own = start->own;
    Forecast forecast = {.present = start, .max_period = max_period, .stage = FORECAST_TIMING_CLUSTERS};
    bool ok = true;
    for (int64_t budget = 0; ok && !forecast_is_done(&forecast) && forecast.clusters.count <= 1;)
        ok = forecast_step(&forecast, &budget, error) &&
             (budget % STEPS_BETWEEN_POLLS || simulation_poll(simulation, error));
    Cluster whole = ok && forecast.stage == FORECAST_CLEAR ? forecast.clusters.at[0] : (Cluster){0};
    forecast_free(&forecast);
    TRY(ok);
    copy_restore(start);
    if (region_is_empty(whole.bounds))
        return true;
    bool moves = whole.motion.shift.row || whole.motion.shift.column;
    identity->kind = moves ? "spaceship" : whole.motion.period > 1 ? "oscillator" : "still life";
    identity->period = whole.motion.period;
    identity->rows_moved = whole.motion.shift.row;
    identity->columns_moved = whole.motion.shift.column;
    return !census_supports(&own->plan->stencil) ||
           census_spell(own->team, &own->plan->stencil, subdomain_reader(own), whole.bounds,
                        (int)identity->period, moves, identity->apgcode, error);
}

/* Runs until the finder sees the pattern settle or grow, or until a limit is reached. The finder lets a
 * large start grow so far that it could run for days, or fill the memory. So there are limits on the
 * population, and on the sum of all births and deaths, which is a measure of the time taken. */
static bool run_to_end(LifeSimulation *simulation, Settled *end, Error *error)
{
    enum { STRIDE = 250 };
    _Static_assert(PLANE_GENERATIONS % STRIDE == 0, "the last stride ends at the limit");
    static const int64_t MOST_CELLS = 100000000, MOST_CHANGES = 10000000000;
    LifeCounts rows[STRIDE];
    for (int64_t changes = 0, cells = 0; !end->period && !end->is_growing && changes < MOST_CHANGES &&
                                         cells < MOST_CELLS && simulation->generation < PLANE_GENERATIONS;) {
        LifeSeries series = {rows, 0, STRIDE, 1};
        TRY(life_advance(simulation, STRIDE, &series, error));
        *end = finder_result(simulation->finder);
        for (const LifeCounts *row = rows; row < rows + series.count; row++) {
            changes += row->births + row->deaths;
            cells = row->population;
        }
    }
    return true;
}

static bool restore_start(void *start, Subdomain *own, bool *is_gone, Error *error)
{
    (void)own, (void)error;
    copy_restore(start);
    *is_gone = false;
    return true;
}

/* Fills in the identity of a pattern that does not come back: it settles, dies or grows, or is given up. */
static bool find_fate(LifeSimulation *simulation, Copy *start, int64_t max_period, LifeIdentity *identity,
                      Error *error)
{
    FinderPlan plan = {.max_period = max_period,
                       .last_generation = PLANE_GENERATIONS,
                       .make_start = restore_start,
                       .context = start,
                       .seeks_lifespan = true,
                       .start_cells = life_population(simulation, error)};
    Settled end = {0};
    Region bounds;
    TRY(plan.start_cells >= 0);
    simulation->finder = finder_create(&simulation->own, &plan, error);
    TRY(simulation->finder);
    TRY(run_to_end(simulation, &end, error));
    TRY(life_bounds(simulation, &bounds, error));
    bool dies = region_is_empty(bounds);
    if (end.is_growing)
        identity->kind = "growing";
    else if (end.period)
        identity->kind = dies ? "dies" : "settles";
    identity->period = dies ? 0 : end.period + end.growth_period;
    identity->lifespan = end.has_lifespan ? end.lifespan : -1;
    identity->generations = simulation->generation;
    if (end.is_growing)
        (void)snprintf(identity->apgcode, sizeof identity->apgcode, "%s", growth_text(end.growth).text);
    return true;
}

static bool identify(LifeSimulation *simulation, int64_t max_period, LifeIdentity *identity, Error *error)
{
    Copy start;
    simulation_cells_to_fill(simulation, 0);
    bool ok = team_agree(simulation->team, copy_create(&start, &simulation->own, error), error);
    if (ok)
        copy_take(&start);
    ok = ok && find_recurrence(simulation, &start, max_period, identity, error) &&
         (identity->kind || find_fate(simulation, &start, max_period, identity, error));
    copy_free(&start);
    return ok;
}

bool life_identify(LifeSimulation *simulation, int64_t max_period, LifeIdentity *identity, LifeError *error)
{
    *identity = (LifeIdentity){.lifespan = -1};
    TRY(check_max_period(max_period, error));
    if (!simulation->plan.is_plane)
        return refuse(error, "a pattern is identified on the plane; give universe.boundary=open");
    if (simulation->plan.leaps)
        return refuse(
            error,
            "HashLife leaps over generations, and identifying needs every one; use another run.kernel");
    LifeSimulation *copy = life_copy(simulation, error);
    TRY(copy);
    life_set_poll(copy, simulation->polling.poll, simulation->polling.context);
    bool ok = identify(copy, max_period == LIFE_AUTO_PERIOD ? AUTO_MAX_PERIOD : max_period, identity, error);
    life_destroy(copy);
    if (ok)
        team_broadcast(simulation->team, identity->apgcode, sizeof identity->apgcode);
    return ok;
}
