/* Finds the lifespan of a pattern on the plane. That is the first generation from which the pattern is
 * nothing but its final objects, each run backwards in its own cycle. The lifespan is at least the generation
 * from which the population is periodic, and mostly no more than two later. So the run is computed again up
 * to there, and then watched generation by generation. Calls are collective unless they say otherwise. */
#pragma once

#include "ships/forecast.h"

typedef struct LifespanFilter LifespanFilter;

/* Initialise it as {0}. */
typedef struct {
    LifespanFilter *filters; /* one for each motion among the last objects */
    int64_t count, room;
    int64_t delay; /* the sum of their periods */
} LifespanWatch;

/* Prepares the watch with the motions of the final objects, from a forecast whose stage is FORECAST_CLEAR. */
bool lifespan_begin(LifespanWatch *watch, const Forecast *forecast, Error *error);

/* Not collective. It resets the watch to {0}. */
void lifespan_free(LifespanWatch *watch);

/* Takes the block's state, and must be called in consecutive generations. Returns true if the state of
 * `delay` generations ago had only the final objects. The first such generation is the lifespan. */
bool lifespan_note(LifespanWatch *watch, Subdomain *own);
