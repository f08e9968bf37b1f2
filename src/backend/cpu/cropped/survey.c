/* Takes the surveys that survey.h describes. */
#include "survey.h"

#include "backend/block.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum { SQUARE_SIDE = 32 };

/* After fewer generations, too many busy squares would still have the same count by chance. */
enum { LEAST_AGE_TO_COMPARE = 4 };

bool survey_create(Survey *survey, Extent size, Error *error)
{
    Extent squares = {divide_up(size.rows, SQUARE_SIDE), divide_up(size.columns, SQUARE_SIDE)};
    *survey = (Survey){.size = size, .squares = squares, .age = -1};
    TRY(survey->counts = memory_allocate(squares.rows * squares.columns, sizeof *survey->counts, error));
    survey->earlier = memory_allocate(squares.rows * squares.columns, sizeof *survey->earlier, error);
    return survey->earlier != NULL;
}

void survey_free(Survey *survey)
{
    free(survey->counts);
    free(survey->earlier);
}

static Region live_bounds(const Survey *survey)
{
    Region bounds = {0};
    for (int64_t row = 0; row < survey->squares.rows; row++) {
        const int64_t *counts = survey->counts + row * survey->squares.columns;
        int64_t first = 0, end = survey->squares.columns;
        while (first < end && !counts[first])
            first++;
        while (first < end && !counts[end - 1])
            end--;
        bounds = region_union(bounds, (Region){row * SQUARE_SIDE, first * SQUARE_SIDE, SQUARE_SIDE,
                                               (end - first) * SQUARE_SIDE});
    }
    return region_intersection(bounds, (Region){0, 0, survey->size.rows, survey->size.columns});
}

Findings survey_take(Survey *survey, const Block *block)
{
    Extent squares = survey->squares;
    int64_t count = squares.rows * squares.columns, changed = 0;
    memset(survey->counts, 0, (size_t)count * sizeof *survey->counts);
    block_count_map(block, &(MapPart){.counts = survey->counts,
                                      .pitch = squares.columns,
                                      .tile = SQUARE_SIDE,
                                      .rows = squares.rows});
    Findings findings = {.bounds = live_bounds(survey), .busy_cells = -1};
    if (survey->age >= 0 && survey->age < LEAST_AGE_TO_COMPARE)
        return findings;
    for (int64_t i = 0; i < count; i++) {
        changed += survey->counts[i] != survey->earlier[i];
        survey->earlier[i] = (uint16_t)survey->counts[i];
    }
    if (survey->age >= 0)
        findings.busy_cells = changed * SQUARE_SIDE * SQUARE_SIDE;
    survey->age = 0;
    return findings;
}
