/* Watches a population that has stopped changing, or changes periodically, while the state does not repeat.
 * A glider that flies for ever does that. */
#pragma once

#include "base/log.h"
#include "periods.h"

/* The population has had this period since `generation`, or since earlier if `is_upper_bound`. The period is
 * 0 if it has none. */
typedef struct {
    int64_t generation, period, is_upper_bound;
} PopulationCycle;

/* The populations of consecutive generations. */
typedef struct {
    int64_t *values;
    int64_t first, last;
} PopulationHistory;

/* To be called at the end of each epoch. It updates the population's period and the generation since which it
 * has held. That needs the history of the last three epochs. */
void steadiness_track(PopulationCycle *cycle, PopulationHistory history, int64_t epoch, Periods *periods);

/* The mean around which the population has stayed since a generation. Initialise `since` to the first
 * generation, and the rest to 0. */
typedef struct {
    int64_t since;
    double mean;
    bool has_warned;
} Drift;

/* To be called at the end of each epoch. It warns once if the population has long kept the same mean. */
void steadiness_warn(Drift *drift, PopulationHistory history, int64_t epoch, int64_t max_period,
                     bool population_will_do, const Log *log);

/* The first generation, no earlier than `floor`, from which the history has this period. */
int64_t history_periodic_from(PopulationHistory history, int64_t period, int64_t floor);
