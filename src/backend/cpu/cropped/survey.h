/* A survey counts the live cells in small squares of a block. That costs about one generation, and tells both
 * where the cells are and how much of the block is still busy. */
#pragma once

#include "backend/types.h"

typedef struct {
    Extent size, squares;
    int64_t *counts;
    uint16_t *earlier; /* the counts at the last comparison */

    /* The generations since the last comparison, or -1 before the first survey. The owner adds to this as it
     * steps. */
    int64_t age;
} Survey;

typedef struct {
    Region bounds;      /* it holds all live cells, and may be a little larger */
    int64_t busy_cells; /* the area of the squares whose count has changed, or -1 if it is too soon to tell */
} Findings;

/* Prepares the surveys of a block of this size. It fails if memory is short. Pass the survey to survey_free
 * after a failure too. */
bool survey_create(Survey *survey, Extent size, Error *error);
void survey_free(Survey *survey);

Findings survey_take(Survey *survey, const Block *block);
