/* Counts the neighbours of the planar layout's cells, where they reach further than one cell. */
#pragma once

#include "backend/cpu/planar/kernel/table.h"

typedef struct Sums Sums;

static inline bool sums_are_needed(const Stencil *stencil)
{
    return stencil->reach.rows > 1 || stencil->reach.columns > 1;
}

/* The columns that must always be dead at each end of a row. */
int64_t sums_dead_margin(const Stencil *stencil);

/* The memory that they take for rows of so many words. */
int64_t sums_words(const Stencil *stencil, int64_t row_words);

/* NULL on failure. */
Sums *sums_create(const Stencil *stencil, const PlanarKernel *kernel, int64_t row_words, Error *error);
void sums_free(Sums *sums);

/* Before each generation. */
void sums_forget(Sums *sums);

/* Fills `next` for the band that begins at `row`. Bands must come from north to south, and each may be
 * overwritten afterwards. The outermost columns, as many as the reach, come out wrong. */
void sums_apply(Sums *sums, const PlanarBand *band, int64_t row);
