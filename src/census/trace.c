/* Every live cell carries the label of its group. A cell that is alive in this generation or the next ties
 * all groups around it together. A dead one ties them if one of them alone would have given birth there.
 *
 * Only a cell next to one that differs from two generations ago can do something new. So still lifes and
 * blinkers cost two steps, and everything else costs in proportion to its moving parts. */
#include "trace.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum { CELLS_WORTH_A_POLL = 1 << 14 };

/* A junction has the labels around a cell that stayed dead between several groups. It joins them only if one
 * of them alone would have given birth there. A later merger can make that so, so junctions are kept. */
typedef struct {
    GroupId near[AROUND];
    bool joins;
} Junction;

typedef enum { NEVER_DUE, WAS_DUE, IS_DUE } CellStatus;

struct Tracer {
    const Sector *sector;
    CellGroups *groups;
    int generation;
    TraceMode mode;
    bool prevents_birth[NEIGHBOURHOODS]; /* whether a subset of a neighbourhood's cells would give birth */
    GroupId *labels[2];                  /* by the parity of the generation */
    CellList changed;                    /* since two generations ago */
    CellList due;                        /* for an update in this step */
    CellList visited;                    /* due in any step, and so to be cleared for the next run */
    uint8_t *statuses;                   /* for each cell, a CellStatus */
    Pages memory;                        /* of the labels and the statuses */
    Junction *junctions;
    int64_t junction_count, junction_room;
};

Tracer *tracer_create(const Sector *sector, Error *error)
{
    const Stencil *stencil = sector->stencil;
    int64_t most_cells = 64 * sector->most_words;
    Tracer *tracer = memory_allocate(1, sizeof *tracer, error);
    if (!tracer ||
        !sector_pages_allocate(&tracer->memory,
                               most_cells * (int64_t)(2 * sizeof(GroupId) + 1) + (int64_t)sizeof(GroupId),
                               sector_is_crowded(sector), error) ||
        !cell_list_create(&tracer->changed, most_cells, error) ||
        !cell_list_create(&tracer->due, most_cells, error) ||
        !cell_list_create(&tracer->visited, most_cells, error)) {
        tracer_free(tracer);
        return NULL;
    }
    tracer->labels[0] = (GroupId *)tracer->memory.words;
    tracer->labels[1] = tracer->labels[0] + most_cells;
    tracer->statuses = (uint8_t *)(tracer->labels[1] + most_cells);
    for (int cells = 0; cells < NEIGHBOURHOODS; cells++)
        for (int rest = cells; rest; rest &= rest - 1) {
            int fewer = cells ^ (rest & -rest);
            tracer->prevents_birth[cells] |= stencil->next[fewer] | tracer->prevents_birth[fewer];
        }
    return tracer;
}

void tracer_free(Tracer *tracer)
{
    if (!tracer)
        return;
    pages_free(&tracer->memory);
    free(tracer->changed.at);
    free(tracer->due.at);
    free(tracer->visited.at);
    free(tracer->junctions);
    free(tracer);
}

/* Merges all groups around a cell, and returns their root. */
static GroupId merge_all(Tracer *tracer, const GroupId near[AROUND])
{
    int generation = tracer->mode == TRACE_EVERY_STAGE ? tracer->generation : 0;
    GroupId root = 0;
    for (int i = 0; i < AROUND; i++) {
        GroupId other = near[i] == root ? root : groups_root(tracer->groups, near[i]);
        if (other && other != root)
            root = root ? groups_merge(tracer->groups, root, other, generation) : other;
    }
    return root;
}

/* Replaces each label by its root, and says whether there are several. */
static bool are_several(CellGroups *groups, GroupId near[AROUND])
{
    GroupId any = 0, all = -1;
    for (int i = 0; i < AROUND; i++) {
        near[i] = groups_root(groups, near[i]);
        any |= near[i];
        all &= near[i] ? near[i] : -1;
    }
    return any != all;
}

/* Sets whether a junction joins its groups. Its labels must be roots. */
static void judge(Tracer *tracer, Junction *junction)
{
    int seen = 0, groups = 0;
    junction->joins = false;
    for (int i = 0; i < AROUND; i++) {
        if (!junction->near[i] || seen >> i & 1)
            continue;
        int alike = 0;
        for (int j = i; j < AROUND; j++)
            alike |= (junction->near[j] == junction->near[i]) << j;
        junction->joins |= tracer->sector->stencil->next[alike];
        seen |= alike;
        groups++;
    }
    if (junction->joins && groups > 2 && tracer->mode == TRACE_EVERY_STAGE)
        groups_of_root(tracer->groups, junction->near[__builtin_ctz(seen)])->may_be_several = true;
}

/* Each round judges all junctions before it merges at any, so that their order does not matter. */
static void merge_at_junctions(Tracer *tracer)
{
    for (bool merged = true; merged;) {
        int64_t kept = 0;
        for (int64_t i = 0; i < tracer->junction_count; i++) {
            Junction junction = tracer->junctions[i];
            if (!are_several(tracer->groups, junction.near))
                continue;
            judge(tracer, &junction);
            tracer->junctions[kept++] = junction;
        }
        tracer->junction_count = kept;
        merged = false;
        for (int64_t i = 0; i < kept; i++)
            if (tracer->junctions[i].joins) {
                merge_all(tracer, tracer->junctions[i].near);
                merged = true;
            }
    }
}

/* Three labels of a row, and one more that is ignored. */
typedef GroupId LabelRow
    __attribute__((vector_size(4 * sizeof(GroupId)), aligned(sizeof(GroupId)), may_alias));

static inline void set_next_label(Tracer *tracer, CellIndex cell, GroupId label)
{
    GroupId *next = &tracer->labels[!(tracer->generation & 1)][cell];
    tracer->changed.at[tracer->changed.count] = cell;
    tracer->changed.count += groups_root(tracer->groups, *next) != label;
    *next = label;
}

/* Updates a cell that is away from the edges and has only one label around it, which is the usual case. For
 * any other cell it does nothing, and returns false. */
static inline bool update_plain_cell(Tracer *tracer, CellIndex cell)
{
    const Sector *sector = tracer->sector;
    if (!sector_clearance(sector, sector_cell_box(sector, cell)))
        return false;
    const GroupId *west = tracer->labels[tracer->generation & 1] + cell - 1;
    const LabelRow three = {-1, -1, -1, 0};
    LabelRow above = three & *(const LabelRow *)(west - sector->across.size),
             level = three & *(const LabelRow *)west,
             below = three & *(const LabelRow *)(west + sector->across.size);
    LabelRow columns = above | level | below;
    GroupId label = columns[0] | columns[1] | columns[2];
    LabelRow is_other = ((above != 0) & (above != label)) | ((level != 0) & (level != label)) |
                        ((below != 0) & (below != label));
    LabelRow bits = ((above != 0) & (LabelRow){1, 2, 4}) | ((level != 0) & (LabelRow){8, 16, 32}) |
                    ((below != 0) & (LabelRow){64, 128, 256}) | (is_other & NEIGHBOURHOODS);
    GroupId neighbourhood = bits[0] | bits[1] | bits[2];
    if (neighbourhood >= NEIGHBOURHOODS)
        return false;
    set_next_label(tracer, cell, groups_root(tracer->groups, label) * sector->stencil->next[neighbourhood]);
    return true;
}

static bool update_cell(Tracer *tracer, CellIndex cell, Error *error)
{
    CellIndex around[AROUND];
    if (!sector_around(tracer->sector, cell, around))
        return true;
    int neighbourhood = 0;
    GroupId near[AROUND], root = 0;
    for (int i = 0; i < AROUND; i++) {
        near[i] = tracer->labels[tracer->generation & 1][around[i]];
        neighbourhood |= (near[i] != 0) << i;
    }
    bool will_live = tracer->sector->stencil->next[neighbourhood];
    if (will_live || near[CENTRE]) {
        root = merge_all(tracer, near);
    } else if (tracer->prevents_birth[neighbourhood] && are_several(tracer->groups, near)) {
        TRY(RESERVE(error, tracer->junctions, tracer->junction_room, tracer->junction_count + 1));
        memcpy(tracer->junctions[tracer->junction_count++].near, near, sizeof near);
    }
    set_next_label(tracer, cell, root * will_live);
    return true;
}

static void add_due_around(Tracer *tracer, CellList cells)
{
    uint8_t *statuses = tracer->statuses;
    CellList due = tracer->due, visited = tracer->visited;
    for (int64_t i = 0; i < cells.count; i++) {
        CellIndex around[AROUND];
        sector_around(tracer->sector, cells.at[i], around);
        for (int j = 0; j < AROUND; j++) {
            uint8_t status = statuses[around[j]];
            due.at[due.count] = around[j];
            due.count += status != IS_DUE;
            if (status == NEVER_DUE)
                visited.at[visited.count++] = around[j];
            statuses[around[j]] = IS_DUE;
        }
    }
    tracer->due = due;
    tracer->visited = visited;
}

static bool step(Tracer *tracer, Error *error)
{
    tracer->due.count = 0;
    /* The state has no past, so in the first two steps all of it is new. */
    if (tracer->generation < 2)
        add_due_around(tracer, tracer->groups->live);
    add_due_around(tracer, tracer->changed);
    tracer->changed.count = 0;
    for (int64_t i = 0; i < tracer->due.count; i++) {
        tracer->statuses[tracer->due.at[i]] = WAS_DUE;
        TRY(update_plain_cell(tracer, tracer->due.at[i]) || update_cell(tracer, tracer->due.at[i], error));
    }
    if (tracer->mode == TRACE_EVERY_STAGE)
        merge_at_junctions(tracer);
    return tracer->due.count < CELLS_WORTH_A_POLL || sector_poll(tracer->sector, error);
}

static bool trace(Tracer *tracer, const Sector *sector, TraceMode mode, int generations, CellGroups *groups,
                  Error *error)
{
    while (tracer->visited.count > 0) {
        CellIndex cell = tracer->visited.at[--tracer->visited.count];
        tracer->labels[0][cell] = tracer->labels[1][cell] = 0;
        tracer->statuses[cell] = NEVER_DUE;
    }
    tracer->sector = sector;
    tracer->groups = groups;
    tracer->mode = mode;
    tracer->junction_count = tracer->changed.count = 0;
    groups->needs_left_out = false;
    TRY(groups_find_pieces(groups, sector, tracer->labels[0], error));
    for (tracer->generation = 0; tracer->generation < generations; tracer->generation++)
        TRY(step(tracer, error));
    return true;
}

bool tracer_run(Tracer *tracer, const Sector *sector, TraceMode mode, CellGroups *groups, Error *error)
{
    TRY(trace(tracer, sector, mode, TRACED_GENERATIONS, groups, error));
    if (mode == TRACE_LAST_STAGE)
        merge_at_junctions(tracer);
    for (int64_t i = 0; i < tracer->changed.count; i++) {
        CellIndex around[AROUND];
        sector_around(sector, tracer->changed.at[i], around);
        for (int j = 0; j < AROUND; j++)
            for (int parity = 0; parity < 2; parity++)
                groups_of_root(groups, groups_root(groups, tracer->labels[parity][around[j]]))->is_active =
                    true;
    }
    groups_arrange(groups);
    return true;
}

bool tracer_run_cycle(Tracer *tracer, const Sector *sector, int period, Offset shift, CellGroups *groups,
                      Error *error)
{
    TRY(trace(tracer, sector, TRACE_LAST_STAGE, period, groups, error));
    for (int64_t i = 0; i < groups->live.count; i++) {
        GroupId heir = tracer->labels[period & 1][sector_shift(sector, groups->live.at[i], shift)];
        merge_all(tracer, (GroupId[AROUND]){groups->piece_of[i], heir});
    }
    merge_at_junctions(tracer);
    groups_arrange(groups);
    return true;
}
