/* Watches a population that has stopped changing, or changes periodically, while the state does not repeat.
 * A glider that flies for ever does that. */
#pragma once

#include "base/log.h"
#include "periods.h"

/* The period is 0 if the population has none. */
typedef struct {
    int64_t generation, period, is_upper_bound;
} PopulationCycle;

/* The populations of consecutive generations. */
typedef struct {
    int64_t *values;
    int64_t first, last;
} PopulationHistory;

/* Called at the end of each window. It brings up to date since when the population has been periodic, which
 * takes the history of the last three windows. */
void steadiness_track(PopulationCycle *cycle, PopulationHistory history, int64_t epoch, Periods *periods);

/* Start it as {.since = the first generation}. */
typedef struct {
    int64_t since;
    double mean;
    bool has_warned;
} Drift;

/* Called at the end of each window. It warns once where the population has long kept to the same mean. */
void steadiness_warn(Drift *drift, PopulationHistory history, int64_t epoch, int64_t max_period,
                     bool population_will_do, const Log *log);

/* The first generation, no earlier than `floor`, from which the history has this period. */
int64_t history_periodic_from(PopulationHistory history, int64_t period, int64_t floor);
