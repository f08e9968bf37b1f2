/* The two tables of statistics.h5. */
#pragma once

#include "base/arithmetic.h"

typedef enum { TRACK_SERIES, TRACK_MAP, TRACK_COUNT } Track;

/* The first columns of both tracks. The counts follow. */
enum { COLUMN_GENERATION, COLUMN_CHECK, COLUMN_FIRST_COUNT };

/* From the weighted sum of a row's counts. It is never negative. */
static inline int64_t check_value(uint64_t sum, int64_t generation)
{
    return (int64_t)(mix64(sum ^ mix64((uint64_t)generation)) >> 1);
}
