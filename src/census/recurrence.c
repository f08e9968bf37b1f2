/* Most objects are one group, which comes back when it is run alone. But the parts of an object need not meet
 * while they are traced: a spark dies without touching anything, and a glider may be on its way between two
 * reflectors for longer than the trace. Which parts those are depends on the phase.
 *
 * What holds in every phase is that after one period, the descendants of each part stand exactly where the
 * state has cells of the object, shifted if it moves:
 *
 *     generation 0    [gun]    glider 1    glider 2    [glider 3 and eater]
 *                       | \           \            \           |
 *     one period on   [gun]    glider 1    glider 2    [glider 3 and eater]
 *
 * So whenever a group's descendants lie on live cells of the state, some of them in other groups, that
 * generation is tried as a period. The groups that they lie on are added, and theirs in turn. A cell that
 * none of them makes again leads to the group that does make it. If the whole comes back, it is the object.
 */
#include "recurrence.h"

#include <assert.h>

/* A guess at a period and a shift, and the groups that have been put together under it. */
typedef struct {
    Isolation *isolation;
    const Sector *sector;
    CellGroups *groups;
    int period;
    Offset shift;
    Object whole;
    uint32_t visit; /* marks the pieces in `whole` */
} Assembly;

/* Returns the cell that the assembly's shift takes to this one, or -1 if that is outside the sector. */
static CellIndex shifted_back(const Assembly *assembly, CellIndex cell)
{
    return sector_shift(assembly->sector, cell, (Offset){-assembly->shift.column, -assembly->shift.row});
}

/* Whether the state has all the isolation's cells, shifted back. */
static bool lies_on_state(const Assembly *assembly)
{
    const Isolation *isolation = assembly->isolation;
    /* A shift that a dead edge has caused, by preventing a birth, would not be repeated away from the
     * edge. */
    if ((assembly->shift.row && isolation->held_by_rows) ||
        (assembly->shift.column && isolation->held_by_columns))
        return false;
    for (int64_t i = 0; i < isolation->cells.count; i++) {
        CellIndex cell = shifted_back(assembly, isolation->cells.at[i]);
        if (cell < 0 || !bitmap_has(assembly->sector->state, cell))
            return false;
    }
    return true;
}

/* How many of these cells are alive in the isolation, after the assembly's shift. */
static int64_t count_returned(const Assembly *assembly, CellList cells)
{
    int64_t count = 0;
    for (int64_t i = 0; i < cells.count; i++)
        count += isolation_has(assembly->isolation, cells.at[i], assembly->shift);
    return count;
}

/* The smallest group with this piece that can be run alone for a period. NULL if it is too large. */
static CellGroup *group_for_a_period(const Assembly *assembly, CellGroup *group)
{
    while (group->population <= LARGEST_ASSEMBLY && (group->until < assembly->period || !group_lasted(group)))
        group = &assembly->groups->all[group->parent];
    return group->population <= LARGEST_ASSEMBLY ? group : NULL;
}

static bool add_group(Assembly *assembly, const CellGroup *group)
{
    CellList cells = groups_cells(assembly->groups, group), *whole = &assembly->whole.cells;
    assembly->whole.may_be_several |= group->may_be_several;
    for (int64_t i = 0; i < cells.count;) {
        CellGroup *piece = groups_piece_at(assembly->groups, cells.at[i]);
        if (piece->visit != assembly->visit) {
            if (whole->count + piece->population > LARGEST_ASSEMBLY)
                return false;
            memcpy(whole->at + whole->count, cells.at + i, (size_t)piece->population * sizeof(CellIndex));
            whole->count += piece->population;
            piece->visit = assembly->visit;
        }
        i += piece->population;
    }
    return true;
}

/* Adds the groups that the isolation's cells lie on. */
static bool add_successors(Assembly *assembly)
{
    CellList now = assembly->isolation->cells;
    if (!lies_on_state(assembly))
        return false;
    for (int64_t i = 0; i < now.count; i++) {
        CellGroup *piece = groups_piece_at(assembly->groups, shifted_back(assembly, now.at[i]));
        if (!piece) {
            assembly->groups->needs_left_out = true;
            return false;
        }
        const CellGroup *group =
            piece->visit == assembly->visit ? piece : group_for_a_period(assembly, piece);
        if (!group || (piece->visit != assembly->visit && !add_group(assembly, group)))
            return false;
    }
    return true;
}

/* Adds the group whose descendants make this cell of the state again. Nothing travels faster than one cell in
 * a generation, so only the groups within one period's distance are tried. */
static bool add_predecessor(Assembly *assembly, CellIndex cell)
{
    CellGroups *groups = assembly->groups;
    CellIndex target = sector_shift(assembly->sector, cell, assembly->shift);
    int reach = assembly->period, side = 2 * reach + 1;
    uint32_t tried = ++groups->visits;
    for (int i = 0; target >= 0 && i < side * side; i++) {
        CellIndex near = sector_shift(assembly->sector, target, (Offset){i % side - reach, i / side - reach});
        if (near < 0 || !bitmap_has(assembly->sector->state, near))
            continue;
        CellGroup *piece = groups_piece_at(groups, near);
        /* What was left out stays where it is, so it can only make its own cells. */
        groups->needs_left_out |= !piece && near == target;
        CellGroup *group =
            piece && piece->visit != assembly->visit ? group_for_a_period(assembly, piece) : NULL;
        if (!group || group->visit == tried)
            continue;
        group->visit = tried;
        isolation_run(assembly->isolation, assembly->sector, groups_cells(groups, group), assembly->period);
        if (isolation_has(assembly->isolation, cell, assembly->shift))
            return add_group(assembly, group);
    }
    return false;
}

/* Adds groups to this one until the whole comes back, and returns whether it does. On entry the isolation
 * must hold the group's descendants after one period. It is left with other cells. */
static bool assemble(Assembly *assembly, const CellGroup *group)
{
    Isolation *isolation = assembly->isolation;
    const Sector *sector = assembly->sector;
    CellList *whole = &assembly->whole.cells;
    assembly->visit = ++assembly->groups->visits;
    assembly->whole = (Object){.cells = {whole->at, 0}};
    if (!add_group(assembly, group) || !add_successors(assembly))
        return false;
    for (int64_t done = group->population; done < whole->count;) {
        CellList added = {whole->at + done, whole->count - done};
        done = whole->count;
        if (sector_box_is_too_wide(sector, sector_box(sector, *whole)))
            return false;
        isolation_run(isolation, sector, added, assembly->period);
        if (!add_successors(assembly))
            return false;
        if (done < whole->count)
            continue;
        isolation_run(isolation, sector, *whole, assembly->period);
        int64_t back = 0;
        while (back < whole->count && isolation_has(isolation, whole->at[back], assembly->shift))
            back++;
        if (back == whole->count)
            return isolation->cells.count == back && lies_on_state(assembly);
        if (!add_predecessor(assembly, whole->at[back]))
            return false;
    }
    return false;
}

/* Tries the assembly's period and shift on these cells, and sets `object` if they come back. The isolation
 * must hold their descendants, and still does after a failed try. Other groups are added only if `group` is
 * not NULL. */
static bool comes_back(Assembly *assembly, CellList cells, const CellGroup *group, Object *object)
{
    if (!lies_on_state(assembly))
        return false;
    int64_t returned = count_returned(assembly, cells);
    bool moves = assembly->shift.row || assembly->shift.column;
    if (returned == assembly->isolation->cells.count) {
        *object = (Object){cells, assembly->period, assembly->shift, group && group->may_be_several};
        return returned == cells.count;
    }
    /* A few cells fit onto the state in many places by chance, so a shift needs more evidence than that. */
    if (!group || (moves && 2 * returned <= cells.count))
        return false;
    if (assemble(assembly, group)) {
        *object = assembly->whole;
        object->period = assembly->period;
        object->shift = assembly->shift;
        return true;
    }
    isolation_run(assembly->isolation, assembly->sector, cells, assembly->period);
    return false;
}

/* A quick test that nearly every wrong shift fails. The shift is given as a difference of cell indices. That
 * does not work across the seam of a torus, so in a sector that wraps every shift passes. */
static inline bool may_lie_on_state(const Assembly *assembly, CellIndex shift)
{
    const Sector *sector = assembly->sector;
    CellList now = assembly->isolation->cells;
    for (int64_t i = 0; i < now.count && !sector->down.wraps && !sector->across.wraps; i++) {
        CellIndex cell = now.at[i] - shift;
        if (cell < 0 || cell >= sector_area(sector) || !bitmap_has(sector->state, cell))
            return false;
    }
    return true;
}

/* Returns the object that these cells first come back as, or one of period 0. In each generation it tries no
 * shift, and then every shift that takes the first cell to a live one. */
static Object first_return(Assembly *assembly, CellList cells, const CellGroup *group, int generations)
{
    const CellList *now = &assembly->isolation->cells;
    Offset from = sector_place(assembly->sector, cells.at[0]);
    Object object;
    generations = (int)min64(generations, assembly->sector->max_period);
    isolation_run(assembly->isolation, assembly->sector, cells, 0);
    for (assembly->period = 1; assembly->period <= generations && now->count > 0; assembly->period++) {
        isolation_step(assembly->isolation);
        assembly->shift = (Offset){0, 0};
        if (comes_back(assembly, cells, group, &object))
            return object;
        bool may_move = (!group || now->count <= LARGEST_ASSEMBLY) && 2 * now->count > cells.count;
        for (int64_t i = 0; may_move && i < now->count; i++) {
            if (!may_lie_on_state(assembly, now->at[i] - cells.at[0]))
                continue;
            Offset to = sector_place(assembly->sector, now->at[i]);
            assembly->shift = (Offset){to.column - from.column, to.row - from.row};
            if (now->at[i] != cells.at[0] && comes_back(assembly, cells, group, &object))
                return object;
        }
    }
    return (Object){0};
}

Object recurrence_find(Isolation *isolation, const Sector *sector, CellGroups *groups, const CellGroup *group,
                       CellIndex room[LARGEST_ASSEMBLY])
{
    Assembly assembly = {isolation, sector, groups, .whole.cells.at = room};
    Object found = first_return(&assembly, groups_cells(groups, group), group, group->until);
    if (!found.period || found.cells.at != room)
        return found;
    /* The whole may come back sooner than the group that led to it could tell. */
    Object soonest = first_return(&assembly, found.cells, NULL, found.period);
    assert(soonest.period > 0);
    soonest.may_be_several = found.may_be_several;
    return soonest;
}

Object recurrence_alone(Isolation *isolation, const Sector *sector, CellList cells, int generations)
{
    return first_return(&(Assembly){.isolation = isolation, .sector = sector}, cells, NULL, generations);
}
