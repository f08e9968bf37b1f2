/* The neighbourhoods of Larger than Life, and the lists of offsets that are the same. */
#pragma once

#include "model/universe.h"

/* How far the shape reaches to each side, so many rows from its middle. It is the same with rows and columns
 * exchanged. */
int shape_half_width(Shape shape, int row);

/* The number of cells in the shape, including the middle one. */
int shape_area(Shape shape);

/* Lists the shape's cells as offsets. Its range must be at most MAX_REACH. */
Neighbourhood shape_offsets(Shape shape);

/* Finds the shape that the offsets form, if there is one. */
bool shape_of_offsets(const Neighbourhood *neighbours, Shape *shape);
