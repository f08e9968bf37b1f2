/* The inside of a finder, which finder.c shares with plane.c and plane_growth.c. Those two take the looks on
 * the plane. */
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
    bool follows_ships;   /* a state's period may be any time that its ships take round the torus */
    int64_t collision;    /* the collision that the last forecast found; no new forecast is made before it */
    int64_t confirmed_at; /* the generation in which a forecast last found no collision */

    PopulationHistory history; /* it ends with the present generation */
    /* The history's entries before this generation are the whole universe's, and the others are this
     * rank's. */
    int64_t summed;
    int64_t *signatures; /* beside the history's entries, from the generation `signed_from` on */
    int64_t signed_from;
    Periods periods;
    PopulationCycle steady;
    Drift drift;
    int64_t *numbers; /* the memory for a checkpoint's record */
    Settled ending;   /* the result on the plane, once it is known */
    Examination examination;
    LifespanWatch lifespan;
    Copy shortcut; /* an earlier generation from which the lifespan may be sought; checkpoints leave it out */
};

/* The number of generations before the present that the history keeps on the plane. */
int64_t plane_history_span(int64_t max_period);

/* Not collective: the first generation after this one in which there is a look. */
int64_t plane_next_look(const Finder *finder, int64_t generation);

/* Take an ordinary look, or the look in the run's last generation. The history must have been summed over the
 * ranks. */
void plane_look(Finder *finder);
void plane_take_last_look(Finder *finder);

/* As FinderCalls.work, for the work that a look on the plane has begun. */
bool plane_work(Finder *finder, int64_t *budget, Error *error);

/* The part of a look that is about growth, in plane_growth.c. It may end the run, or begin an examination. */
void plane_look_for_growth(Finder *finder, bool is_full_look);
bool plane_examine_growth(Finder *finder, int64_t *budget, Error *error);

/* Whether a failed forecast or examination is tried again after this many generations. That is so at the end
 * of an epoch whose number has at most three significant bits, which happens four times while the generations
 * double. */
static inline bool is_time_to_retry(int64_t generations)
{
    int64_t epochs = generations / PLANE_EPOCH;
    return epochs && generations % PLANE_EPOCH == 0 && epochs / (epochs & -epochs) < 8;
}
