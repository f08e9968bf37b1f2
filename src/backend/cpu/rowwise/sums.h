/* Counts neighbours, and applies the rule to the counts, where the neighbourhood reaches further than one
 * cell. The rowwise layout uses this, and so do the tiled layout's groups. */
#pragma once

#include "backend/cpu/rowwise/kernel/table.h"

typedef struct Sums Sums;

static inline bool sums_are_needed(const Stencil *stencil)
{
    return stencil->reach.rows > 1 || stencil->reach.columns > 1;
}

/* Returns how many columns must always be dead at each end of a row. */
int64_t sums_dead_margin(const Stencil *stencil);

/* Returns the words of memory that the sums take for rows of so many words. */
int64_t sums_words(const Stencil *stencil, int64_t row_words);

/* Returns NULL if memory is short. */
Sums *sums_create(const Stencil *stencil, const RowwiseKernel *kernel, int64_t row_words, Error *error);
void sums_free(Sums *sums);

/* Begins afresh, for the columns from `first` to `end` of the rows. `end` may lie past their end. */
void sums_begin(Sums *sums, int64_t first, int64_t end);

/* Fills `next` for the band that begins at `row`. The bands must come from north to south, and the cells of
 * each may be overwritten afterwards. The outermost columns of a row, as many as the reach, come out
 * wrong. */
void sums_apply(Sums *sums, const RowwiseBand *whole, int64_t row);
