/* Linked into life-mpi in place of the decision to balance: at every poll, it moves the cuts to places that
 * the seed and the generation decide. Polls then come every few generations. */
#include "engine/simulation.h"

#include <stdlib.h>

void move_at_random(LifeSimulation *simulation) __asm__("__wrap_balance_consider");

static int64_t draw(uint64_t *seed, int64_t most)
{
    return (int64_t)((*seed = mix64(*seed)) % (uint64_t)(most + 1));
}

static void draw_cuts(Decomposition *cut, Axis axis, int64_t least, uint64_t *seed)
{
    int64_t parts = extent_along(cut->grid, axis), unit = axis == AXIS_COLUMNS ? COLUMN_UNIT : 1;
    least = round_up(least, unit);
    int64_t spare = (extent_along(cut->universe, axis) - parts * least) / unit, used = 0;
    Cuts *cuts = &cut->cuts[axis];
    cuts->count = extent_along(cut->universe, axis) < parts * least ? 0
                  : draw(seed, 3)                                   ? parts - 1
                                                                    : parts / 2;
    for (int64_t i = 0; i < cuts->count; i++) {
        int64_t kind = draw(seed, 7);
        used += kind == 0 ? 0 : kind == 1 ? spare - used : draw(seed, spare - used);
        cuts->at[i] = unit * used + least * decomposition_group_part(cut, axis, i + 1);
    }
}

void move_at_random(LifeSimulation *simulation)
{
    const Plan *plan = &simulation->plan;
    const Finder *finder = simulation->finder;
    simulation->balance.new_seconds = 0;
    if (!plan->balances || (finder && finder_calls(finder)->is_busy(finder)))
        return;
    uint64_t seed = mix64(simulation->settings.start.seed) + (uint64_t)simulation->generation;
    Decomposition cut = plan->cut;
    for (Axis axis = 0; axis < AXES; axis++)
        draw_cuts(&cut, axis, plan->depth * extent_along(plan->stencil.reach, axis), &seed);
    if (!balance_move(simulation, &cut))
        abort();
    simulation->polling.left = simulation->own.estimated_pace =
        1 + draw(&seed, 20 + simulation->generation / 4);
}
