/* Whether a whole pattern on the plane has its first shape again, there or elsewhere. Unlike the census, this
 * works under any rule, and for any size and period. Calls are collective. */
#pragma once

#include "engine/copy.h"

typedef struct {
    const Copy *copy;
    Region bounds;
    Counts counts; /* without the changes */
} FirstShape;

/* Of the block, which holds the copy's cells. */
FirstShape first_shape_of(const Copy *copy);

/* For the block, whose counts over all ranks are given. If it has that shape, `shift` says how far on. */
bool first_shape_recurs(const FirstShape *first, Counts counts, bool *recurs, Cell *shift, Error *error);
