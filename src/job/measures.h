/* What a study keeps of a member's counts: a series on a logarithmic grid, and the sums over its last
 * generations. Calls are not collective unless they say so. */
#pragma once

#include "engine/simulation.h"
#include "store/table/study_file.h"

/* One serves a group's members in turn. */
typedef struct {
    int64_t every, points; /* the grid, up to this member's last generation */
    int64_t tail_start;    /* the sums are of the generations after this one */
    int64_t recent;        /* so many of the latest generations are kept, as a cycle may end the run */
    LifeSeries series;     /* of one call of life_advance */
    /* All that has been measured, in one array, for a checkpoint to carry. */
    int64_t *numbers, count;
} Measures;

/* For members with at most so many points. Free it after a failure too. */
bool measures_create(Measures *measures, int64_t every, int64_t points, const RunSettings *run, Error *error);
void measures_free(Measures *measures);

/* The grid's length for a member that may run so far. */
int64_t measures_points(int64_t every, int64_t generations);

/* Forgets the last member. */
void measures_reset(Measures *measures, int64_t generations);

/* Collective, at generation 0. */
bool measures_begin(Measures *measures, LifeSimulation *simulation, Error *error);

/* Collective. As life_advance, but it may compute fewer generations. */
bool measures_advance(Measures *measures, LifeSimulation *simulation, int64_t generations, LifeSeries *series,
                      Error *error);

/* Fills in the sums and the series of a member that has ended. `period` is 0 without a cycle. */
void measures_take(const Measures *measures, int64_t generation, int64_t period, MemberResult *result,
                   int64_t *population, int64_t *changes);
