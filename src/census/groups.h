/* The groups of a sector's cells, as binary trees. The leaves are the connected pieces of the
 * state, and each other group is the union of two earlier ones. A group without a parent is called a last
 * group. */
#pragma once

#include "sector.h"

/* Counted from 1, so that 0 can stand for a dead cell. A group's parts have lower numbers than it has. */
typedef int32_t GroupId;

typedef struct {
    GroupId parts[2], parent; /* 0 where there is none */
    GroupId first_piece;
    int32_t first, population; /* its cells in the state, as a range of CellGroups.arranged */
    BoundingBox box;
    int32_t object; /* for a piece: the number, from 1, of the object that has claimed it */
    uint32_t visit; /* the last walk over the groups that came by; see recurrence.c */
    int8_t formed;  /* the generation whose step formed it; -1 for a piece */
    int8_t until;   /* up to this generation, it evolves alone as it does in the universe */
    /* A birth was prevented between three or more groups, so all were merged. Two of them may be parts of one
     * oscillator that had not met yet, and that do not need the third. */
    bool may_be_several;
    bool has_unclaimed; /* some of its cells belong to no object */
    bool is_active;     /* for a last group: when the trace ended, it was not yet repeating every two steps */
    bool is_counted;    /* as unsettled, itself or within a larger group */
    bool was_back;      /* for returns.c: its first cells have all been alive again */
    int32_t next_try;   /* for returns.c: it is not tried before this generation; INT32_MAX for never */
} CellGroup;

typedef struct {
    CellGroup *all;
    /* While groups merge, each is identified by one of its pieces, its root, as in any union-find structure.
     * The larger group keeps its root in a merger, so most cells keep their labels. */
    GroupId *towards_root, *group_of_root;
    GroupId pieces, last;
    CellList live;       /* the cells to be grouped, in rising order; known objects are left out */
    GroupId *piece_of;   /* the piece of each of those cells */
    CellList arranged;   /* the same cells, with those of every group side by side */
    bool needs_left_out; /* cells that were left out turn out to matter, so the groups are of no use */
    uint32_t visits;     /* the last number given out for CellGroup.visit */
} CellGroups;

bool groups_create(CellGroups *groups, int64_t most_cells, Error *error);
void groups_free(CellGroups *groups);

/* Makes these cells, in any order, the live ones. */
void groups_set_live(CellGroups *groups, CellList cells);

/* Starts new trees from the connected pieces of `groups->live`. `labels` has an entry for each cell of the
 * sector. It must be all zeros, and gets the piece of each live cell. */
bool groups_find_pieces(CellGroups *groups, const Sector *sector, GroupId *labels, Error *error);

/* The root of 0 is 0. */
static inline GroupId groups_root(CellGroups *groups, GroupId id)
{
    GroupId *towards = groups->towards_root;
    while (towards[id] != id)
        id = towards[id] = towards[towards[id]];
    return id;
}

static inline CellGroup *groups_of_root(const CellGroups *groups, GroupId root)
{
    return &groups->all[groups->group_of_root[root]];
}

/* Takes two different roots, and returns the root of the union. */
GroupId groups_merge(CellGroups *groups, GroupId a, GroupId b, int generation);

/* Fills `arranged`. Call it after the last merger, and before groups_cells. */
void groups_arrange(CellGroups *groups);

/* Returns a group's cells, in which the cells of each piece follow each other. */
static inline CellList groups_cells(const CellGroups *groups, const CellGroup *group)
{
    return (CellList){groups->arranged.at + group->first, group->population};
}

/* Returns the piece that has this cell, or NULL if the cell is not in `groups->live`. */
CellGroup *groups_piece_at(const CellGroups *groups, CellIndex cell);

/* Whether a group outlasted the step that formed it. The others depend on the order of the mergers within a
 * step, so no result may depend on them. */
static inline bool group_lasted(const CellGroup *group)
{
    return group->until > group->formed;
}
