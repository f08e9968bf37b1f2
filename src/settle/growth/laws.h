/* What the populations of a pattern on the plane say about its growth. Nothing here is collective. */
#pragma once

#include "model/growth.h"
#include "settle/steadiness.h"

/* A law of growth is accepted only if the history covers this many of its periods. */
enum { GROWTH_PERIODS = 6 };

/* Returns the least period, up to `longest`, over which the population always gains. The gain must stay the
 * same, as a gun's does, or rise evenly, as a breeder's does. Returns 0 if there is no such period. */
int64_t growth_observed_period(PopulationHistory history, int64_t longest);

/* Returns the growth code of a history that grows linearly throughout. The code's period is 0 if no period up
 * to `longest` fits. */
GrowthCode growth_linear_law(PopulationHistory history, int64_t longest);

/* Whether the history could be linear growth beside oscillators whose common period is up to
 * AUTO_MAX_PERIOD. */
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
