/* An island is a few cells that the table of shapes looks up as one. This file also has the rectangles around
 * them. Axis 0 is down, and axis 1 is across. */
#pragma once

#include "model/decomposition.h"

enum { ISLAND_ROWS = 40, ISLAND_COLUMNS = 58, ISLAND_CELLS = ISLAND_ROWS * ISLAND_COLUMNS };

/* The first and the last line along each axis. */
typedef struct {
    int64_t low[AXES], high[AXES];
} Bounds;

/* Its cells are plain rows, with the first column of the bounds in bit 0. */
typedef struct {
    Bounds bounds;
    uint64_t rows[ISLAND_ROWS];
} Island;

static inline int64_t bounds_length(Bounds bounds, int axis)
{
    return bounds.high[axis] - bounds.low[axis] + 1;
}

static inline Bounds bounds_moved(Bounds bounds, const int64_t step[AXES], int64_t times)
{
    for (int axis = 0; axis < AXES; axis++) {
        bounds.low[axis] += times * step[axis];
        bounds.high[axis] += times * step[axis];
    }
    return bounds;
}

/* Makes an island of the live cells in `count` plain rows, whose first cell is at `top` and `left`. Returns
 * false if there are none, or if they do not fit in an island. */
static inline bool island_from_rows(Island *island, const uint64_t *rows, int64_t count, int64_t top,
                                    int64_t left)
{
    while (count > 0 && !rows[count - 1])
        count--;
    for (; count > 0 && !*rows; count--, top++)
        rows++;
    uint64_t columns = 0;
    for (int64_t i = 0; i < count; i++)
        columns |= rows[i];
    if (!columns || count > ISLAND_ROWS)
        return false;
    int first = __builtin_ctzll(columns), last = 63 - __builtin_clzll(columns);
    island->bounds = (Bounds){{top, left + first}, {top + count - 1, left + last}};
    for (int64_t i = 0; i < count; i++)
        island->rows[i] = rows[i] >> first;
    return last - first < ISLAND_COLUMNS;
}
