/* What search.c shares with plane.c, which takes the looks on the unbounded plane. */
#pragma once

#include "cycle.h"
#include "engine/finder_calls.h"
#include "growth/examination.h"
#include "lifespan.h"
#include "model/plane_end.h"
#include "steadiness.h"

struct Finder {
    const FinderCalls *calls;
    FinderPlan plan;
    Cycle cycle;
    int64_t epoch, room; /* the generations between two looks, and the most numbers in a record */
    bool has_had_last_look;
    bool follows_ships; /* a state's period may be any time that its ships take round the torus */
    int64_t collision;  /* before this generation, a new forecast would only find the last one's collision */
    int64_t confirmed_at; /* where a forecast found no collision to end a steady population */

    PopulationHistory history; /* it ends with the present generation */
    int64_t summed; /* its entries before this generation are the universe's, and the others this rank's */
    int64_t *signatures; /* beside the history's entries, from the generation `signed_from` on */
    int64_t signed_from;
    Periods periods;
    PopulationCycle steady;
    Drift drift;
    int64_t *numbers; /* a checkpoint's */
    Settled ending;   /* on the plane, once it is known */
    Examination examination;
    LifespanWatch lifespan;
    Copy shortcut; /* an earlier generation from which the lifespan may be sought; checkpoints leave it out */
};

/* How many generations before the present the history keeps there. */
int64_t plane_history_span(int64_t max_period);

/* Not collective: the first generation after this one in which there is a look. */
int64_t plane_next_look(const Finder *finder, int64_t generation);

/* Both need the history to be summed. */
void plane_look(Finder *finder);
void plane_take_last_look(Finder *finder);

/* As FinderCalls.work, after a look that has left some. */
bool plane_work(Finder *finder, int64_t *budget, Error *error);

/* The part of a look that is about growth, in plane_growth.c. It may end the run, or begin an examination. */
void plane_look_for_growth(Finder *finder, bool is_full_look);
bool plane_examine_growth(Finder *finder, int64_t *budget, Error *error);

/* Four times while the generations double. */
static inline bool is_time_to_retry(int64_t generations)
{
    int64_t epochs = generations / PLANE_EPOCH;
    return epochs && generations % PLANE_EPOCH == 0 && epochs / (epochs & -epochs) < 8;
}
