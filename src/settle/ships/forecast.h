/* Works out whether the present is only ash and ships that never hit anything, and if so its exact period.
 * That takes the block through other states, in small steps, while a copy holds the present. Calls are
 * collective unless they say otherwise. */
#pragma once

#include "census/census.h"
#include "clusters.h"
#include "engine/copy.h"
#include "trail.h"

typedef enum {
    FORECAST_UNSTARTED,
    FORECAST_LOOKING_AHEAD,
    FORECAST_TIMING_ASH,
    FORECAST_MEETING_ASH,
    FORECAST_TIMING_CLUSTERS, /* a caller may begin here, to learn only whether the whole pattern recurs */
    /* The rest are results. */
    FORECAST_UNKNOWN,   /* there are no ships, or something else is left that is not ash */
    FORECAST_COLLISION, /* a ship will hit something */
    FORECAST_CLEAR      /* none ever will */
} ForecastStage;

/* Start it as {0}, with the fields before `stage` filled in. */
typedef struct {
    const Copy *present;
    int64_t max_period;         /* of the ash */
    const int64_t *populations; /* of the last generations, up to the present, if they seem to be a cycle */
    int64_t population_period;  /* how many they are, or 0 */
    int64_t *coming_populations, *coming_changes; /* NULL, or room for those of max_period generations */

    ForecastStage stage;
    int64_t collision;            /* its generation, or the present one if that is not known */
    int64_t period, count_period; /* if all is clear: as in Settled, but on the plane only the second holds */

    ShipCells ships;
    Trail *trails; /* the fleets, and then the places where several of them pass close by each other */
    int64_t fleet_count, trail_count, trail_room;
    Timetable *timetables; /* of each trail against the ash */
    int64_t ash_population, ash_period;
    Clusters clusters;
} Forecast;

/* Not collective. */
void forecast_free(Forecast *forecast);

static inline bool forecast_is_done(const Forecast *forecast)
{
    return forecast->stage >= FORECAST_UNKNOWN;
}

/* One step, which takes the generations that it computes off `budget`. The rule must be one that the census
 * takes, except on the plane. */
bool forecast_step(Forecast *forecast, int64_t *budget, Error *error);

/* Not collective: as much of the universe as the census needs to cut it into windows. */
Universe forecast_outline(const Subdomain *own);

/* Computes up to so many generations, takes them off `budget`, and returns how many they were. The counts are
 * those of the whole universe. */
int64_t forecast_count_pass(Subdomain *own, int64_t generations, Counts *counts, int64_t *budget);

/* If all is clear: fills the block with that generation of the cycle, which may lie before the present. */
void forecast_jump(const Forecast *forecast, int64_t generation, int64_t *budget);
