/* The lifespan of a pattern on the plane is the first generation from which it is nothing but its last
 * objects, each run backwards in its own cycle. That is at least the generation from which its population is
 * periodic, and mostly no more than two later. So the run is computed again up to there, and then watched
 * generation by generation. Calls are collective unless they say otherwise. */
#pragma once

#include "ships/forecast.h"

typedef struct LifespanFilter LifespanFilter;

/* Start it as {0}. */
typedef struct {
    LifespanFilter *filters; /* one for each motion among the last objects */
    int64_t count, room;
    int64_t delay; /* the sum of their periods */
} LifespanWatch;

/* Takes the motions from a forecast that has found all clear. */
bool lifespan_begin(LifespanWatch *watch, const Forecast *forecast, Error *error);

/* Not collective. It leaves {0}. */
void lifespan_free(LifespanWatch *watch);

/* Looks at the block, in one generation after another. True if the lifespan is `delay` generations back, or
 * earlier. */
bool lifespan_note(LifespanWatch *watch, Subdomain *own);
