/* Derives a stencil from a universe: its reach, its offsets, and the table or the thresholds of its rule. */
#include "rule/stencil.h"

#include "model/bitplanes.h"
#include "model/shape.h"

#include <stdlib.h>
#include <string.h>

static bool is_life(const Universe *universe)
{
    for (int count = 0; count <= 8; count++)
        if (universe->rule.birth[count] != (count == 3) ||
            universe->rule.survival[count] != (count == 2 || count == 3))
            return false;
    return true;
}

static StencilKind kind_of(const Universe *universe)
{
    if (universe->rule.kind != RULE_TOTALISTIC)
        return universe->rule.kind == RULE_MAP ? STENCIL_MAP : STENCIL_LARGER;
    switch (universe->neighbours.kind) {
    case NEIGHBOURS_MOORE:
        return is_life(universe) ? STENCIL_LIFE : STENCIL_MOORE;
    case NEIGHBOURS_VON_NEUMANN:
        return STENCIL_VON_NEUMANN;
    case NEIGHBOURS_HEXAGONAL:
        return STENCIL_HEXAGONAL;
    default:
        return STENCIL_OFFSETS;
    }
}

static void find_thresholds(Thresholds *thresholds, const bool *alive, int most)
{
    for (int count = 0; count <= most; count++)
        if (alive[count] != (count > 0 && alive[count - 1]))
            thresholds->at[thresholds->count++] = count;
}

/* In a universe smaller than the reach, an offset equals a shorter one on a torus, and in a box it never
 * finds a live cell. So a halo never has to be wider than the universe. */
static void shorten_offsets(Stencil *stencil, const Universe *universe)
{
    for (int i = 0; i < universe->neighbours.count; i++) {
        Offset offset = universe->neighbours.offsets[i];
        if (universe->boundary == BOUNDARY_TORUS)
            offset = (Offset){(int)(offset.column % universe->columns), (int)(offset.row % universe->rows)};
        else if (abs(offset.column) >= stencil->universe.columns || abs(offset.row) >= stencil->universe.rows)
            continue;
        stencil->offsets[stencil->offset_count++] = offset;
        stencil->reach.rows = max64(stencil->reach.rows, abs(offset.row));
        stencil->reach.columns = max64(stencil->reach.columns, abs(offset.column));
    }
}

/* Fills in `next` for a totalistic rule of reach 1. In a tiny universe, several offsets can fall on one
 * cell, which then counts several times. */
static void tabulate(Stencil *stencil)
{
    const Rule *rule = &stencil->rule;
    const Offset *offsets = stencil->offsets;
    int weights[9] = {0}, counts[NEIGHBOURHOODS] = {0};
    for (int i = 0; i < stencil->offset_count; i++)
        weights[3 * (offsets[i].row + 1) + offsets[i].column + 1]++;
    for (int cells = 1; cells < NEIGHBOURHOODS; cells++)
        counts[cells] = counts[cells & (cells - 1)] + weights[__builtin_ctz(cells)];
    for (int cells = 0; cells < NEIGHBOURHOODS; cells++)
        stencil->next[cells] = cells >> 4 & 1 ? rule->survival[counts[cells]] : rule->birth[counts[cells]];
}

void stencil_compile(Stencil *stencil, const Universe *universe)
{
    *stencil =
        (Stencil){.kind = kind_of(universe),
                  .reach = {1, 1},
                  .births_alone = rule_births_alone(&universe->rule) || universe->chance.drawn_cases & 1,
                  .bitplanes = rule_bitplanes(&universe->rule),
                  .rule = universe->rule,
                  .chance = universe->chance,
                  .universe = universe_extent(universe),
                  .shape = universe->rule.shape};
    for (int i = 0; universe->chance.drawn_cases && i < universe->neighbours.count; i++) {
        Offset offset = universe->neighbours.offsets[i];
        stencil->counted |= 1U << (3 * (offset.row + 1) + offset.column + 1);
    }
    if (stencil->kind == STENCIL_MAP) {
        memcpy(stencil->next, universe->rule.map, sizeof stencil->next);
        return;
    }
    if (stencil->kind == STENCIL_LARGER) {
        stencil->reach = (Extent){stencil->shape.range, stencil->shape.range};
        return;
    }
    if (stencil->kind != STENCIL_OFFSETS) {
        stencil->offset_count = universe->neighbours.count;
        memcpy(stencil->offsets, universe->neighbours.offsets, sizeof stencil->offsets);
        tabulate(stencil);
        return;
    }
    shorten_offsets(stencil, universe);
    Shape shape;
    if (shape_of_offsets(&universe->neighbours, &shape) && shape.range > 1 &&
        shape.range < min64(stencil->universe.rows, stencil->universe.columns))
        stencil->shape = shape;
    if (stencil->reach.rows == 1 && stencil->reach.columns == 1)
        tabulate(stencil);
    find_thresholds(&stencil->birth, universe->rule.birth, stencil->offset_count);
    find_thresholds(&stencil->survival, universe->rule.survival, stencil->offset_count);
    while (stencil->offset_count >> stencil->count_digits)
        stencil->count_digits++;
}
