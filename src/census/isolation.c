#include "isolation.h"

#include "base/memory.h"

#include <stdlib.h>

/* Between steps, a cell's mark is ALIVE or 0. During one, it is the cell's 3 x 3 neighbourhood. */
enum { ALIVE = 1 << CENTRE, REACHED = NEIGHBOURHOODS };

bool isolation_create(Isolation *isolation, const Sector *sector, Error *error)
{
    int64_t most_cells = 64 * sector->most_words;
    *isolation = (Isolation){0};
    TRY(cell_list_create(&isolation->cells, most_cells, error));
    TRY(cell_list_create(&isolation->reached, most_cells, error));
    TRY(sector_pages_allocate(&isolation->memory, most_cells * (int64_t)sizeof *isolation->marks,
                              sector_is_crowded(sector), error));
    isolation->marks = (uint16_t *)isolation->memory.words;
    return true;
}

void isolation_free(Isolation *isolation)
{
    free(isolation->cells.at);
    free(isolation->reached.at);
    pages_free(&isolation->memory);
}

static void add_cell(Isolation *isolation, CellIndex cell)
{
    isolation->marks[cell] = ALIVE;
    isolation->cells.at[isolation->cells.count++] = cell;
}

/* Each live cell enters itself in the neighbourhoods around it. Seen from there, it lies the opposite way. */
static inline void mark_neighbourhoods(Isolation *isolation, bool is_inside)
{
    CellList reached = {isolation->reached.at, 0};
    uint16_t *marks = isolation->marks;
    CellIndex width = isolation->sector->across.size;
    for (int64_t i = 0; i < isolation->cells.count; i++) {
        CellIndex around[AROUND];
        if (is_inside)
            cells_around(isolation->cells.at[i], width, around);
        else
            sector_around(isolation->sector, isolation->cells.at[i], around);
#pragma GCC unroll 9
        for (int j = 0; j < AROUND; j++) {
            uint16_t mark = marks[around[j]];
            reached.at[reached.count] = around[j];
            reached.count += !(mark & REACHED);
            marks[around[j]] = (uint16_t)(mark | REACHED | 1 << (AROUND - 1 - j));
        }
    }
    isolation->reached = reached;
}

/* Takes a step while all cells are away from the sector's edges. For speed, it has no branch that depends on
 * the cells. */
static void step_inside(Isolation *isolation)
{
    mark_neighbourhoods(isolation, true);
    const bool *next = isolation->sector->stencil->next;
    CellList cells = {isolation->cells.at, 0}, reached = isolation->reached;
    for (int64_t i = 0; i < reached.count; i++) {
        bool lives = next[isolation->marks[reached.at[i]] - REACHED];
        isolation->marks[reached.at[i]] = (uint16_t)(lives * ALIVE);
        cells.at[cells.count] = reached.at[i];
        cells.count += lives;
    }
    isolation->cells = cells;
}

void isolation_step(Isolation *isolation)
{
    const Sector *sector = isolation->sector;
    if (isolation->steps_inside > 0) {
        isolation->steps_inside--;
        step_inside(isolation);
        return;
    }
    mark_neighbourhoods(isolation, false);
    isolation->cells.count = 0;
    for (int64_t i = 0; i < isolation->reached.count; i++) {
        CellIndex cell = isolation->reached.at[i];
        uint16_t mark = isolation->marks[cell];
        isolation->marks[cell] = 0;
        if (!sector->stencil->next[mark - REACHED])
            continue;
        Offset at = sector_place(sector, cell);
        if (axis_is_frame(&sector->down, at.row))
            isolation->held_by_rows = true;
        else if (axis_is_frame(&sector->across, at.column))
            isolation->held_by_columns = true;
        else
            add_cell(isolation, cell);
    }
}

void isolation_run(Isolation *isolation, const Sector *sector, CellList cells, int generations)
{
    while (isolation->cells.count > 0)
        isolation->marks[isolation->cells.at[--isolation->cells.count]] = 0;
    isolation->sector = sector;
    isolation->held_by_rows = isolation->held_by_columns = false;
    isolation->steps_inside = cells.count ? sector_clearance(sector, sector_box(sector, cells)) - 1 : 0;
    for (int64_t i = 0; i < cells.count; i++)
        add_cell(isolation, cells.at[i]);
    for (int i = 0; i < generations; i++)
        isolation_step(isolation);
}

bool isolation_has(const Isolation *isolation, CellIndex cell, Offset shift)
{
    cell = sector_shift(isolation->sector, cell, shift);
    return cell >= 0 && isolation->marks[cell];
}
