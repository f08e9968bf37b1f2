/* An isolation steps some cells of a sector as if all the others were dead. The cost of a step is
 * proportional to the number of its live cells. */
#pragma once

#include "sector.h"

typedef struct {
    const Sector *sector;
    CellList cells;   /* those that are alive now */
    CellList reached; /* during a step, those with a live cell around them */
    uint16_t *marks;  /* for each cell of the sector */
    Pages memory;
    int64_t steps_inside; /* for this many more steps, no cell can be born in the first or last lines */
    /* Whether the sector's frame has prevented a birth in its top or bottom row, or in a side column. */
    bool held_by_rows, held_by_columns;
} Isolation;

bool isolation_create(Isolation *isolation, const Sector *sector, Error *error);
void isolation_free(Isolation *isolation);

/* Starts afresh with these cells, and computes `generations` generations. */
void isolation_run(Isolation *isolation, const Sector *sector, CellList cells, int generations);
void isolation_step(Isolation *isolation);

/* Whether the cell at that offset from another is alive now. */
bool isolation_has(const Isolation *isolation, CellIndex cell, Offset shift);
