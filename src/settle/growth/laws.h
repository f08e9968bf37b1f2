/* What the populations of a pattern on the plane say about its growth. Nothing here is collective. */
#pragma once

#include "model/growth.h"
#include "settle/steadiness.h"

/* A series must show a law through so many of its periods. */
enum { GROWTH_PERIODS = 6 };

/* The least period up to `longest` over which the gain is always above 0, and stays the same, as a gun's, or
 * rises evenly, as a breeder's. It is 0 if there is none. */
int64_t growth_observed_period(PopulationHistory history, int64_t longest);

/* The code of a series that grows linearly throughout. Its period is 0 if none up to `longest` fits. */
GrowthCode growth_linear_law(PopulationHistory history, int64_t longest);

/* Whether the history may be linear growth with oscillators beside it, whose period is up to 1000. */
bool growth_may_be_linear(PopulationHistory history);

/* How large a run's start was, and how long it has gone on. */
typedef struct {
    int64_t start_cells, generations;
    bool is_life;
} GrowthScale;

/* Whether the population has multiplied beyond what a start of that size is allowed. */
bool growth_is_explosive(PopulationHistory history, GrowthScale scale);

/* Whether a population that still rises has used up the work that a start of that size is allowed. */
bool growth_is_overdue(PopulationHistory history, GrowthScale scale);
