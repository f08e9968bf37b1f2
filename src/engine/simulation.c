/* Makes and destroys a simulation, and answers the questions of <life.h> about it. advance.c advances it. */
#include "simulation.h"

#include "base/memory.h"
#include "move.h"
#include "start.h"
#include "trees.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* The simulation keeps start.damage, since a config needs that even after the cells were changed. */
static bool create_twin(LifeSimulation *simulation, const StartSettings *start, Error *error)
{
    Settings borrowed = simulation->settings;
    borrowed.start.damage = start->damage;
    borrowed.start.damage_count = start->damage_count;
    bool ok = settings_copy(&simulation->settings, &borrowed, error);
    if (ok) {
        simulation->twin = memory_allocate(1, sizeof(Subdomain), error);
        ok = simulation->twin != NULL;
    }
    TRY(team_agree(simulation->team, ok, error));
    Team *team = team_duplicate(simulation->team, error);
    return team && subdomain_create(simulation->twin, team, &simulation->plan, error);
}

LifeSimulation *simulation_create(Team *team, const Settings *settings, const Plan *plan, Error *error)
{
    LifeSimulation *simulation = team_allocate(team, 1, sizeof *simulation, error);
    if (simulation)
        simulation->team = team_duplicate(team, error);
    if (simulation && simulation->team) {
        simulation->plan = *plan;
        simulation->settings = *settings;
        simulation->settings.start = (StartSettings){.seed = settings->start.seed,
                                                     .chance_seed = settings->start.chance_seed,
                                                     .row = CENTRED,
                                                     .column = CENTRED};
        if (subdomain_create(&simulation->own, simulation->team, &simulation->plan, error) &&
            (!plan->has_twin || create_twin(simulation, &settings->start, error)))
            return simulation;
    }
    life_destroy(simulation);
    return NULL;
}

void life_destroy(LifeSimulation *simulation)
{
    if (!simulation)
        return;
    if (simulation->finder)
        finder_calls(simulation->finder)->free(simulation->finder);
    scout_free(simulation->scout);
    if (simulation->twin) {
        subdomain_free(simulation->twin);
        team_free(simulation->twin->team);
    }
    free(simulation->twin);
    settings_free(&simulation->settings);
    subdomain_free(&simulation->own);
    team_free(simulation->team);
    free(simulation->config);
    free(simulation);
}

Block *simulation_cells(LifeSimulation *simulation)
{
    if (simulation->finder)
        finder_calls(simulation->finder)->return_to_present(simulation->finder);
    assert(simulation->own.generation == simulation->generation);
    if (simulation->twin)
        subdomain_to_read(simulation->twin);
    return subdomain_to_read(&simulation->own);
}

Block *simulation_cells_to_fill(LifeSimulation *simulation, int64_t generation)
{
    assert(!simulation->finder && !simulation->scout);
    simulation->chance_cycle = (LifeCycle){0};
    simulation->generation = simulation->own.generation = generation;
    simulation->population = -1;
    simulation->absorption = simulation->twin_absorption = (Absorption){.can_change_until = generation};
    simulation->polling.left = 0; /* the new cells may take far longer to step */
    if (simulation->twin) {
        simulation->twin->generation = generation;
        subdomain_to_change(simulation->twin);
    }
    return subdomain_to_change(&simulation->own);
}

bool simulation_start_twin(LifeSimulation *simulation, Error *error)
{
    const StartSettings *start = &simulation->settings.start;
    StartSettings flips = {.flips = start->damage, .flip_count = start->damage_count};
    return !simulation->twin || (subdomain_assign(simulation->twin, &simulation->own, error) &&
                                 start_fill(simulation->twin, &flips, &(StartPattern){0}, error));
}

bool simulation_assign(LifeSimulation *target, LifeSimulation *source, Error *error)
{
    simulation_cells(source);
    simulation_cells_to_fill(target, source->generation);
    TRY(subdomain_assign(&target->own, &source->own, error));
    return !target->twin || subdomain_assign(target->twin, source->twin, error);
}

bool life_has_twin(const LifeSimulation *simulation)
{
    return simulation->twin != NULL;
}

int64_t life_damage(LifeSimulation *simulation, LifeError *error)
{
    if (!simulation->twin) {
        error_set(error, STATUS_BAD_INPUT, "the simulation has no twin; start.damage gives it one");
        return -1;
    }
    return subdomain_distance(&simulation->own, simulation->twin, error);
}

CellSum simulation_sum(LifeSimulation *simulation)
{
    simulation_cells(simulation);
    return subdomain_sum(&simulation->own);
}

LifeRegion life_universe(const LifeSimulation *simulation)
{
    return (Region){0, 0, simulation->plan.box.rows, simulation->plan.box.columns};
}

LifeRegion life_block(const LifeSimulation *simulation)
{
    Region box = simulation->plan.box, own = simulation->own.region;
    return region_is_empty(own)
               ? own
               : region_moved(region_intersection(own, universe_limits(&simulation->settings.universe)),
                              -box.row, -box.column);
}

int64_t life_generation(const LifeSimulation *simulation)
{
    return simulation->generation;
}

int64_t life_population(LifeSimulation *simulation, LifeError *error)
{
    if (simulation->population < 0) {
        simulation_cells(simulation);
        simulation->population = subdomain_population(&simulation->own);
    }
    uint64_t population = (uint64_t)simulation->population;
    team_sum(simulation->team, &population, 1);
    return subdomain_is_sound(&simulation->own, error) ? (int64_t)population : -1;
}

bool life_checksum(LifeSimulation *simulation, char checksum[17], LifeError *error)
{
    TRY(subdomain_check_cells_fit(&simulation->own, "the checksum", error));
    ShortText text =
        checksum_text(simulation_sum(simulation), simulation->generation, &simulation->settings.universe);
    memcpy(checksum, text.text, 17);
    return subdomain_is_sound(&simulation->own, error);
}
