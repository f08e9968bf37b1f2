#include "groups.h"

#include "base/memory.h"

#include <assert.h>
#include <stdlib.h>

bool groups_create(CellGroups *groups, int64_t most_cells, Error *error)
{
    *groups = (CellGroups){0};
    TRY(cell_list_create(&groups->live, most_cells, error));
    return cell_list_create(&groups->arranged, most_cells, error);
}

static void free_trees(CellGroups *groups)
{
    free(groups->all);
    free(groups->towards_root);
}

void groups_free(CellGroups *groups)
{
    free_trees(groups);
    free(groups->live.at);
    free(groups->arranged.at);
}

void groups_set_live(CellGroups *groups, CellList cells)
{
    groups->live.count = cells.count;
    memcpy(groups->live.at, cells.at, (size_t)cells.count * sizeof(CellIndex));
    qsort(groups->live.at, (size_t)cells.count, sizeof(CellIndex), compare_cells);
}

/* A 2 x 2 square holds cells of one piece at most, and n pieces make fewer than 2n groups. */
static bool make_room(CellGroups *groups, const Sector *sector, Error *error)
{
    int64_t squares = divide_up(sector->down.size, 2) * divide_up(sector->across.size, 2);
    int64_t room = 2 * min64(groups->live.count, squares) + 1;
    free_trees(groups);
    groups->all = memory_allocate(room, sizeof(CellGroup), error);
    groups->towards_root = memory_allocate(2 * room + groups->live.count, sizeof(GroupId), error);
    if (!groups->all || !groups->towards_root)
        return false;
    groups->group_of_root = groups->towards_root + room;
    groups->piece_of = groups->group_of_root + room;
    return true;
}

static GroupId add_group(CellGroups *groups, CellGroup group)
{
    GroupId id = ++groups->last;
    group.until = TRACED_GENERATIONS;
    groups->all[id] = group;
    groups->towards_root[id] = groups->group_of_root[id] = id;
    return id;
}

enum { UNVISITED = -1 };

static void flood_piece(CellGroups *groups, const Sector *sector, GroupId *labels, CellIndex seed)
{
    CellList piece = {groups->arranged.at, 1};
    piece.at[0] = seed;
    labels[seed] = groups->last + 1;
    for (int64_t done = 0; done < piece.count; done++) {
        CellIndex around[AROUND];
        sector_around(sector, piece.at[done], around);
        for (int i = 0; i < AROUND; i++)
            if (labels[around[i]] == UNVISITED) {
                labels[around[i]] = labels[seed];
                piece.at[piece.count++] = around[i];
            }
    }
    add_group(groups, (CellGroup){.population = (int32_t)piece.count,
                                  .box = sector_box(sector, piece),
                                  .first_piece = labels[seed],
                                  .formed = -1});
}

bool groups_find_pieces(CellGroups *groups, const Sector *sector, GroupId *labels, Error *error)
{
    TRY(make_room(groups, sector, error));
    CellList live = groups->live;
    groups->last = 0;
    groups->visits = 0;
    for (int64_t i = 0; i < live.count; i++)
        labels[live.at[i]] = UNVISITED;
    for (int64_t i = 0; i < live.count; i++) {
        if (labels[live.at[i]] == UNVISITED)
            flood_piece(groups, sector, labels, live.at[i]);
        groups->piece_of[i] = labels[live.at[i]];
    }
    groups->pieces = groups->last;
    return true;
}

GroupId groups_merge(CellGroups *groups, GroupId a, GroupId b, int generation)
{
    assert(a != b);
    /* The larger part comes first, so that a group's first cell belongs to its core. */
    bool swaps = groups_of_root(groups, a)->population < groups_of_root(groups, b)->population;
    GroupId root = swaps ? b : a, branch = swaps ? a : b;
    GroupId first = groups->group_of_root[root], second = groups->group_of_root[branch];
    CellGroup *one = &groups->all[first], *other = &groups->all[second];
    one->until = other->until = (int8_t)generation;
    CellGroup both = {.parts = {first, second},
                      .population = one->population + other->population,
                      .first_piece = one->first_piece,
                      .box = box_union(one->box, other->box),
                      .formed = (int8_t)generation,
                      .may_be_several = one->may_be_several || other->may_be_several};
    GroupId id = add_group(groups, both);
    one->parent = other->parent = id;
    groups->group_of_root[root] = id;
    groups->towards_root[branch] = root;
    return root;
}

void groups_arrange(CellGroups *groups)
{
    int32_t taken = 0;
    for (GroupId id = groups->last; id > 0; id--) {
        CellGroup *group = &groups->all[id];
        if (group->until == TRACED_GENERATIONS) {
            group->first = taken;
            taken += group->population;
        }
        if (id > groups->pieces) {
            groups->all[group->parts[0]].first = group->first;
            groups->all[group->parts[1]].first = group->first + groups->all[group->parts[0]].population;
        } else {
            group->first += group->population; /* The loop below counts it down again. */
        }
    }
    for (int64_t i = 0; i < groups->live.count; i++)
        groups->arranged.at[--groups->all[groups->piece_of[i]].first] = groups->live.at[i];
}

CellGroup *groups_piece_at(const CellGroups *groups, CellIndex cell)
{
    const CellIndex *found =
        bsearch(&cell, groups->live.at, (size_t)groups->live.count, sizeof cell, compare_cells);
    return found ? &groups->all[groups->piece_of[found - groups->live.at]] : NULL;
}
