/* Copies a simulation, compares two, and gives one other settings. */
#include "base/memory.h"
#include "config/request.h"
#include "engine/move.h"
#include "engine/simulation.h"
#include "engine/start.h"
#include "engine/trees.h"

#include <string.h>

static LifeSimulation *copy_into_plan(LifeSimulation *source, const Settings *settings, const Plan *plan,
                                      Error *error)
{
    LifeSimulation *copy = simulation_create(source->team, settings, plan, error);
    if (copy && simulation_assign(copy, source, error))
        return copy;
    life_destroy(copy);
    return NULL;
}

LifeSimulation *life_copy(LifeSimulation *simulation, LifeError *error)
{
    const Block *block = simulation_cells(simulation);
    Plan plan = simulation->plan;
    plan.starts_mostly_empty = block && block_is_skipping(block);
    LifeSimulation *copy = copy_into_plan(simulation, &simulation->settings, &plan, error);
    if (!copy)
        return NULL;
    const char *config = simulation->config; /* a job's simulation has none */
    copy->config = config ? memory_copy_text(config, error) : NULL;
    if (!team_agree(copy->team, !config || copy->config, error)) {
        life_destroy(copy);
        return NULL;
    }
    copy->pattern_digest = simulation->pattern_digest;
    copy->is_edited = simulation->is_edited;
    return copy;
}

LifeSimulation *life_copy_with(LifeSimulation *simulation, const char *const *settings, const LifeLog *log,
                               LifeError *error)
{
    LifeSimulation *copy = life_copy(simulation, error);
    if (copy && life_set(copy, settings, log, error))
        return copy;
    life_destroy(copy);
    return NULL;
}

static bool check_comparable(const LifeSimulation *a, const LifeSimulation *b, Error *error)
{
    Extent first = a->plan.cut.universe, second = b->plan.cut.universe;
    if (first.rows != second.rows || first.columns != second.columns)
        return refuse(error, "a distance needs two universes of the same size");
    return (a->team->size == b->team->size && a->team->rank == b->team->rank) ||
           refuse(error, "a distance needs two simulations on the same ranks");
}

/* The two simulations are compared block by block. If their blocks are not alike, the simulation with
 * fewer bitplanes is first copied into blocks like the other's. */
int64_t life_distance(LifeSimulation *a, LifeSimulation *b, LifeError *error)
{
    if (a->plan.stencil.bitplanes < b->plan.stencil.bitplanes) {
        LifeSimulation *richer = b;
        b = a;
        a = richer;
    }
    if (!check_comparable(a, b, error) || !subdomain_check_cells_fit(&a->own, "a distance", error) ||
        !subdomain_check_cells_fit(&b->own, "a distance", error))
        return -1;
    if (!team_any(a->team, memcmp(&a->own.region, &b->own.region, sizeof(Region)) != 0 ||
                               a->plan.stencil.bitplanes != b->plan.stencil.bitplanes ||
                               a->plan.is_sparse != b->plan.is_sparse))
        return subdomain_distance(&a->own, &b->own, error);
    Plan plan = a->plan;
    plan.has_twin = false;
    LifeSimulation *copy = copy_into_plan(b, &a->settings, &plan, error);
    int64_t distance = copy ? subdomain_distance(&a->own, &copy->own, error) : -1;
    life_destroy(copy);
    return distance;
}

static bool resolve_changes(const Settings *present, const char *const *changes, const Log *log,
                            Settings *settings, Error *error)
{
    Request *request = request_from_settings(changes, log, error);
    bool ok =
        request && request_resolve(request, &(Inheritance){.checkpoint = present, .may_change_rule = true},
                                   settings, error);
    request_free(request);
    return ok;
}

/* Whether the blocks can stay as they are when the universe changes. A block's layout and its compiled
 * rule depend on which kinds of chance there are, but not on how large the chances are. */
static bool keeps_blocks(const Universe *before, const Universe *after)
{
    return memcmp(&before->rule, &after->rule, sizeof before->rule) == 0 &&
           memcmp(&before->neighbours, &after->neighbours, sizeof before->neighbours) == 0 &&
           chance_matters(&before->chance) == chance_matters(&after->chance) &&
           !before->chance.drawn_cases == !after->chance.drawn_cases;
}

static bool check_states_remain(LifeSimulation *simulation, const Rule *rule, Error *error)
{
    return rule->dying_states >= simulation->settings.universe.rule.dying_states ||
           !team_any(simulation->team, subdomain_dying(&simulation->own) +
                                               (simulation->twin ? subdomain_dying(simulation->twin) : 0) >
                                           0) ||
           refuse(
               error,
               "universe.rule cannot lose states while there are dying cells; first overwrite those cells");
}

/* Gives the simulation new blocks under the plan of `holder`, which is a copy of the simulation, and fills
 * them from that copy. The copy's own blocks cannot be taken over, because blocks point to their
 * simulation's plan. After a failure, the simulation has its old plan and blocks. */
static bool replace_blocks(LifeSimulation *simulation, LifeSimulation *holder, Error *error)
{
    Subdomain *present[] = {&simulation->own, simulation->twin}, *sources[] = {&holder->own, holder->twin},
              others[2] = {0};
    int count = simulation->twin ? 2 : 1;
    Plan old = simulation->plan;
    simulation->plan = holder->plan;
    bool ok = true;
    for (int i = 0; ok && i < count; i++)
        ok = subdomain_create(&others[i], present[i]->team, &simulation->plan, error) &&
             subdomain_assign(&others[i], sources[i], error);
    for (int i = 0; i < count; i++) {
        subdomain_free(ok ? present[i] : &others[i]);
        if (ok)
            *present[i] = others[i];
    }
    if (!ok)
        simulation->plan = old;
    simulation->balance = (Balance){0};
    return ok;
}

static bool change_plan(LifeSimulation *simulation, const Settings *settings, const Log *log, Error *error)
{
    Team *team = simulation->team;
    Plan plan;
    TRY(check_states_remain(simulation, &settings->universe.rule, error));
    int64_t population = life_population(simulation, error);
    double density =
        (double)population / (double)settings->universe.rows / (double)settings->universe.columns;
    TRY(population >= 0 &&
        plan_make(&plan, team, settings, team->size, density, team_is_root(team) ? log : NULL, error));
    LifeSimulation *holder = copy_into_plan(simulation, settings, &plan, error);
    simulation_cells_to_fill(simulation, simulation->generation);
    bool ok = holder && replace_blocks(simulation, holder, error);
    life_destroy(holder);
    return ok;
}

static bool apply_settings(LifeSimulation *simulation, Settings *settings, const Log *log, Error *error)
{
    start_share_settings(simulation->team, settings);
    if (keeps_blocks(&simulation->settings.universe, &settings->universe))
        stencil_compile(&simulation->plan.stencil, &settings->universe);
    else
        TRY(change_plan(simulation, settings, log, error));
    simulation_cells_to_fill(simulation, simulation->generation);
    simulation->is_edited = true;
    simulation->next_limit_check = 0;
    Settings old = simulation->settings;
    simulation->settings = *settings;
    *settings = old;
    return true;
}

bool life_set(LifeSimulation *simulation, const char *const *settings, const LifeLog *log, LifeError *error)
{
    if (!team_any(simulation->team, team_is_root(simulation->team) && settings && *settings))
        return true;
    Settings resolved = {0};
    bool ok =
        team_root_does(simulation->team,
                       resolve_changes(&simulation->settings, settings, log, &resolved, error), error) &&
        apply_settings(simulation, &resolved, log, error);
    settings_free(&resolved);
    return ok;
}
