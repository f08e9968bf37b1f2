/* Rectangles of cells, a way to read the cells of one, and the shape of the population map. */
#pragma once

#include "base/arithmetic.h"
#include "base/error.h"

#include <stdbool.h>

typedef LifeRegion Region;

typedef struct {
    int64_t rows, columns;
} Extent;

static inline bool region_is_empty(Region region)
{
    return region.rows <= 0 || region.columns <= 0;
}

static inline Region region_intersection(Region a, Region b)
{
    int64_t row = max64(a.row, b.row), column = max64(a.column, b.column);
    return (Region){row, column, max64(0, min64(a.row + a.rows, b.row + b.rows) - row),
                    max64(0, min64(a.column + a.columns, b.column + b.columns) - column)};
}

static inline Region region_moved(Region region, int64_t down, int64_t across)
{
    return (Region){region.row + down, region.column + across, region.rows, region.columns};
}

static inline Region region_widened(Region region, Extent by)
{
    return (Region){region.row - by.rows, region.column - by.columns, region.rows + 2 * by.rows,
                    region.columns + 2 * by.columns};
}

/* Whether `part` lies within `whole`. The part may have any numbers without causing an overflow, so this
 * can check a user's input. An empty part may pass, but one with a negative side does not. */
static inline bool region_holds(Region whole, Region part)
{
    return part.row >= whole.row && part.column >= whole.column && part.rows >= 0 && part.columns >= 0 &&
           part.row <= whole.row + whole.rows - part.rows &&
           part.column <= whole.column + whole.columns - part.columns;
}

/* The least region that holds both. */
static inline Region region_union(Region a, Region b)
{
    if (region_is_empty(a) || region_is_empty(b))
        return region_is_empty(a) ? b : a;
    int64_t row = min64(a.row, b.row), column = min64(a.column, b.column);
    return (Region){row, column, max64(a.row + a.rows, b.row + b.rows) - row,
                    max64(a.column + a.columns, b.column + b.columns) - column};
}

/* Reads a region of a universe as plain rows (base/bits.h), which are `pitch` words apart. Each row of
 * cells gives one plain row for each bitplane of the universe's rule (model/bitplanes.h). */
typedef struct {
    bool (*read)(void *context, Region region, uint64_t *cells, int64_t pitch, Error *error);
    void *context;
    bool (*next_occupied)(void *context, int64_t *cursor, Region *region); /* may be NULL */
} RegionReader;

/* The shape of the population map. It has rows x columns square tiles, laid over a box from the box's
 * top-left corner. `tile` is the side of a tile in cells, and is a power of two. */
typedef struct {
    int64_t tile, rows, columns;
    Region box; /* the universe, or on the plane a part of it */
} MapShape;

/* The finest map with at most `most_tiles` along each side. */
static inline MapShape map_shape(int64_t rows, int64_t columns, int64_t most_tiles)
{
    int64_t tile = 1;
    while (divide_up(max64(rows, columns), tile) > most_tiles)
        tile *= 2;
    return (MapShape){tile, divide_up(rows, tile), divide_up(columns, tile), {0, 0, rows, columns}};
}
