/* Works out whether the present state is only ash and ships that never hit anything, and if so its exact
 * period. The forecast uses the simulation's block for other states, while a copy holds the present state.
 * The work comes in small steps, so that the caller can poll between them. Calls are
 * collective unless they say otherwise. */
#pragma once

#include "census/census.h"
#include "clusters.h"
#include "engine/copy.h"
#include "trail.h"

typedef enum {
    FORECAST_UNSTARTED,
    FORECAST_LOOKING_AHEAD,
    FORECAST_TIMING_ASH,      /* to "time" something is to find its period */
    FORECAST_MEETING_ASH,     /* the ships are tested for meetings with the ash */
    FORECAST_TIMING_CLUSTERS, /* a caller may begin here, to learn only whether the whole pattern recurs */
    /* The rest are results. */
    FORECAST_UNKNOWN,   /* there are no ships, or something else is left that is not ash */
    FORECAST_COLLISION, /* a ship will hit something */
    FORECAST_CLEAR      /* none ever will */
} ForecastStage;

/* Initialise it as {0}, and fill in the fields before `stage`. */
typedef struct {
    const Copy *present;
    int64_t max_period;         /* the longest period of the ash to try */
    const int64_t *populations; /* the last cycle of populations up to the present, which must go on */
    int64_t population_period;  /* the length of that cycle, or 0 if there is none to check */
    /* NULL, or room for the counts of max_period generations after the present. */
    int64_t *coming_populations, *coming_changes;

    ForecastStage stage;
    int64_t collision; /* the collision's generation, or the present one if that is not known */
    /* If all is clear, these are as in Settled. On the plane only `count_period` is valid. */
    int64_t period, count_period;

    ShipCells ships;
    Trail *trails; /* the fleets, and then the places where several of them pass close by each other */
    int64_t fleet_count, trail_count, trail_room;
    Timetable *timetables; /* for each trail, to look up its meetings with the ash (trail.h) */
    int64_t ash_population, ash_period;
    Clusters clusters;
} Forecast;

/* Not collective. */
void forecast_free(Forecast *forecast);

static inline bool forecast_is_done(const Forecast *forecast)
{
    return forecast->stage >= FORECAST_UNKNOWN;
}

/* Takes one step, and subtracts the generations that it computes from `budget`. The rule must be one that the
 * census takes, except on the plane. */
bool forecast_step(Forecast *forecast, int64_t *budget, Error *error);

/* Not collective. Returns a Universe with only its size and boundary, which is all that the census needs to
 * cut it into sectors. */
Universe forecast_outline(const Subdomain *own);

/* Computes one pass of at most `generations`, subtracts its length from `budget`, and returns that length.
 * `counts` gets the whole universe's counts for each generation. */
int64_t forecast_count_pass(Subdomain *own, int64_t generations, Counts *counts, int64_t *budget);

/* After a clear forecast, fills the block with any generation of the cycle, even one before the present. */
void forecast_jump(const Forecast *forecast, int64_t generation, int64_t *budget);
