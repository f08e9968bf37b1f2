/* The geometry of squares, diamonds and discs of cells. */
#include "model/shape.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

int shape_half_width(Shape shape, int row)
{
    int range = shape.range, width = range;
    assert(abs(row) <= range);
    if (shape.kind == SHAPE_DIAMOND)
        return range - abs(row);
    /* A disc has the cells that are nearer than range + 1/2. */
    while (shape.kind == SHAPE_DISC && width * width + row * row > range * range + range)
        width--;
    return width;
}

int shape_area(Shape shape)
{
    int area = 0;
    for (int row = -shape.range; row <= shape.range; row++)
        area += 2 * shape_half_width(shape, row) + 1;
    return area;
}

Neighbourhood shape_offsets(Shape shape)
{
    assert(shape.range <= MAX_REACH);
    Neighbourhood neighbours = {.kind = NEIGHBOURS_OFFSETS};
    if (shape.range == 1 && !shape.middle)
        neighbours.kind = shape.kind == SHAPE_DIAMOND ? NEIGHBOURS_VON_NEUMANN : NEIGHBOURS_MOORE;
    for (int row = -shape.range; row <= shape.range; row++)
        for (int width = shape_half_width(shape, row), column = -width; column <= width; column++)
            if (row || column || shape.middle)
                neighbours.offsets[neighbours.count++] = (Offset){.column = column, .row = row};
    return neighbours;
}

/* The offsets are sorted, so the first has the range. Every shape has an even number of them besides its
 * middle. */
bool shape_of_offsets(const Neighbourhood *neighbours, Shape *shape)
{
    int range = -neighbours->offsets[0].row;
    for (ShapeKind kind = SHAPE_SQUARE; range > 0 && kind <= SHAPE_DISC; kind++) {
        *shape = (Shape){kind, range, neighbours->count % 2};
        Neighbourhood whole = shape_offsets(*shape);
        if (whole.count == neighbours->count &&
            !memcmp(whole.offsets, neighbours->offsets, (size_t)whole.count * sizeof(Offset)))
            return true;
    }
    return false;
}
