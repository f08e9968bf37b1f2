#include "objects.h"

#include "recurrence.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

/* Where a soup is still active, everything soon belongs to one group. A group with more cells than this is
 * counted by its parts, and the many stages of its growth are not each run alone. */
enum { LARGEST_CROWD = 128 };

enum { GROUPS_BETWEEN_POLLS = 1024 };

bool objects_create(Objects *objects, const Sector *sector, Error *error)
{
    *objects = (Objects){0};
    objects->tracer = tracer_create(sector, error);
    return objects->tracer && groups_create(&objects->groups, 64 * sector->most_words, error) &&
           isolation_create(&objects->isolation, sector, error);
}

static void forget_found(Objects *objects)
{
    while (objects->count > 0)
        free(objects->found[--objects->count].cells.at);
}

void objects_free(Objects *objects)
{
    forget_found(objects);
    free(objects->found);
    tracer_free(objects->tracer);
    groups_free(&objects->groups);
    isolation_free(&objects->isolation);
}

static bool is_piece(const CellGroup *group)
{
    return group->parts[0] == 0;
}

static bool is_worth_running(const Sector *sector, const CellGroup *group)
{
    return group_lasted(group) && group->until > 0 && sector_is_near(sector, group->box, WIDEST_OBJECT) &&
           !sector_box_is_too_wide(sector, group->box) &&
           (group->population <= LARGEST_CROWD || group->until == TRACED_GENERATIONS || is_piece(group));
}

/* Records an object, unless it overlaps one that is at least as large. Smaller objects that it overlaps lose
 * their cells. In this way a loop takes the gliders in it. */
static bool claim(Objects *objects, Object object, Error *error)
{
    const CellGroups *groups = &objects->groups;
    CellList cells = object.cells;
    for (int64_t i = 0; i < cells.count; i += groups_piece_at(groups, cells.at[i])->population)
        if (objects_claim_on(objects, groups_piece_at(groups, cells.at[i])) >= cells.count)
            return true;
    TRY(RESERVE(error, objects->found, objects->room, objects->count + 1));
    object.cells.at = memory_allocate(cells.count, sizeof(CellIndex), error);
    TRY(object.cells.at);
    memcpy(object.cells.at, cells.at, (size_t)cells.count * sizeof(CellIndex));
    objects->found[objects->count++] = object;
    for (int64_t i = 0; i < cells.count;) {
        CellGroup *piece = groups_piece_at(groups, cells.at[i]);
        if (piece->object)
            objects->found[piece->object - 1].cells.count = 0;
        piece->object = (int32_t)objects->count;
        i += piece->population;
    }
    return true;
}

static void mark_unclaimed(Objects *objects)
{
    CellGroup *all = objects->groups.all;
    for (CellGroup *group = all + 1; group <= all + objects->groups.last; group++)
        group->has_unclaimed = is_piece(group)
                                   ? !objects_claim_on(objects, group)
                                   : all[group->parts[0]].has_unclaimed || all[group->parts[1]].has_unclaimed;
}

/* Traces the live cells, and runs each group alone to see whether it belongs to an object. Unions are run
 * before their parts, so that the blocks of a queen bee shuttle need not be run at all. */
static bool find_more(Objects *objects, const Sector *sector, bool some_are_left_out, TraceMode mode,
                      Error *error)
{
    CellGroups *groups = &objects->groups;
    TRY(tracer_run(objects->tracer, sector, mode, groups, error));
    for (GroupId id = groups->last; id > 0 && !(some_are_left_out && groups->needs_left_out); id--) {
        CellGroup *group = &groups->all[id];
        if (id % GROUPS_BETWEEN_POLLS == 0 && !sector_poll(sector, error))
            return false;
        if (objects_claim_on(objects, &groups->all[group->first_piece]) >= group->population ||
            !is_worth_running(sector, group))
            continue;
        CellIndex room[LARGEST_ASSEMBLY];
        Object object = recurrence_find(&objects->isolation, sector, groups, group, room);
        if (object.period && !claim(objects, object, error))
            return false;
    }
    mark_unclaimed(objects);
    return true;
}

bool objects_find(Objects *objects, const Sector *sector, bool some_are_left_out, Error *error)
{
    forget_found(objects);
    return find_more(objects, sector, some_are_left_out, TRACE_EVERY_STAGE, error);
}

/* Whether this sector counts an unsettled group. No sector sees all of a piece that is too wide, so every
 * sector that answers for one of its cells counts it. */
static bool counts_here(const Sector *sector, const CellGroups *groups, const CellGroup *group)
{
    if (!sector_box_is_too_wide(sector, group->box))
        return sector_owns(sector, group->box);
    CellList cells = groups_cells(groups, group);
    for (int64_t i = 0; i < cells.count; i++)
        if (sector_owns(sector, sector_cell_box(sector, cells.at[i])))
            return true;
    return false;
}

/* Counts as unsettled the largest groups, of up to LARGEST_CROWD cells, that have cells which belong to no
 * object. A single piece counts whatever its size. */
static bool count_unsettled(Objects *objects, const Sector *sector, Finds *finds, Error *error)
{
    CellGroups *groups = &objects->groups;
    CellGroup *all = groups->all;
    for (CellGroup *group = all + groups->last; group > all; group--) {
        bool is_unit = is_piece(group) || (group_lasted(group) && group->population <= LARGEST_CROWD &&
                                           !sector_box_is_too_wide(sector, group->box));
        if (is_unit && group->has_unclaimed && !group->is_counted) {
            group->is_counted = true;
            if (counts_here(sector, groups, group))
                TRY(finds_add_unsettled(finds, sector, groups_cells(groups, group), error));
        }
        if (group->is_counted && !is_piece(group))
            all[group->parts[0]].is_counted = all[group->parts[1]].is_counted = true;
    }
    return true;
}

/* Traces an object that may be several, and adds the objects that it consists of to those found. */
static bool take_apart(Objects *objects, const Sector *sector, CellList cells, Finds *finds, Error *error)
{
    groups_set_live(&objects->groups, cells);
    TRY(find_more(objects, sector, false, TRACE_LAST_STAGE, error));
    return count_unsettled(objects, sector, finds, error);
}

bool objects_count(Objects *objects, const Sector *sector, Finds *finds, Error *error)
{
    TRY(count_unsettled(objects, sector, finds, error));
    /* Taking an object apart adds its parts to the end of the list. */
    for (int64_t i = 0; i < objects->count; i++) {
        Object object = objects->found[i];
        if (object.cells.count == 0)
            continue;
        if (object.may_be_several && (object.period > 1 || object_moves(&object))) {
            TRY(take_apart(objects, sector, object.cells, finds, error));
        } else if (sector_owns(sector, sector_box(sector, object.cells))) {
            TRY(finds_add_object(finds, &objects->isolation, sector, &object, error));
        }
    }
    return true;
}
