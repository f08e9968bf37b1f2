/* Finds out exactly whether the present state lies on a cycle, and when the universe entered it. That takes
 * other generations than the present one, and may take long, so it goes in small steps. Between any two, the
 * present can be brought back, and all progress can be saved. Calls are collective. */
#pragma once

#include "base/log.h"
#include "early_look.h"
#include "engine/copy.h"
#include "model/settled.h"
#include "ships/forecast.h"

/* Checkpoints store these values. */
typedef enum {
    CYCLE_UNKNOWN,
    CYCLE_SEEKING_PERIOD, /* running ahead, to see whether the present recurs */
    CYCLE_SEEKING_ENTRY,  /* it does; computing earlier generations again, to find the first that does */
    CYCLE_FOUND,
    CYCLE_FORECASTING, /* it does not recur soon; working out where its ships go */
    CYCLE_SEEKING_ENTRY_BY_FORECAST,
    CYCLE_EXAMINING_GROWTH, /* these two are only for the plane, where a restart begins all work again */
    CYCLE_SEEKING_LIFESPAN
} CycleStage;

typedef struct {
    int64_t stage;
    int64_t period;           /* while it is sought: the longest to try */
    int64_t earliest, latest; /* the entry is within these */
    union {
        int64_t stride;       /* how far past `earliest` to look next */
        int64_t count_period; /* once a long cycle is found; see Settled */
    };
    int64_t probe, probe_sum; /* the generation being looked at, and the sum of its cells */
    int64_t is_upper_bound;
} CycleProgress;

/* Fills the subdomain with generation 0. If that can no longer be made, it says so in `is_gone` and succeeds.
 */
typedef bool (*StartMaker)(void *context, Subdomain *own, bool *is_gone, Error *error);

/* What a search for a repeat is asked for. */
typedef struct {
    int64_t max_period;      /* as run.max_period, so it may be AUTOMATIC */
    int64_t last_generation; /* where the run ends if nothing repeats before */
    bool population_will_do; /* stop too once the population is periodic */
    StartMaker make_start;   /* NULL to look only from the present generation on */
    void *context;
    const Log *log;

    /* On the plane. Explosions are allowed work by the size of the start, counted from its generation. */
    bool seeks_lifespan;                   /* it needs `make_start` */
    int64_t start_generation, start_cells; /* the cells of the universe's box count if they are more */
} FinderPlan;

typedef struct {
    Subdomain *own;
    int64_t max_period;    /* a longer cycle is called long */
    Copy anchor;           /* no generation before this one is on a cycle, */
    bool anchor_is_proven; /* unless the search began there, in the middle of a run */
    Copy spare;            /* while seeking: the present, or else the generation that the work has reached */
    bool is_away;          /* the block does not hold the present */
    CycleProgress progress;
    EarlyLook early_look;
    Forecast forecast;     /* checkpoints leave it out, so the next job makes it anew */
    StartMaker make_start; /* NULL if nothing before the anchor matters */
    void *context;
    int64_t differing_rank; /* where the last comparison failed, as the next one likely will */
} Cycle;

/* Pass it to cycle_free after a failure too. Neither is collective. */
bool cycle_create(Cycle *cycle, Subdomain *own, int64_t max_period, Error *error);
void cycle_free(Cycle *cycle);

/* The spare copy becomes the anchor, once it is known that no cycle begins before it. */
void cycle_promote_spare(Cycle *cycle);

/* Begins work of another kind, for which the present is set aside. This uses up the spare copy. */
void cycle_set_aside(Cycle *cycle, CycleStage stage);

/* Begins to seek the period of the present state. This uses up the spare copy. */
void cycle_seek_period(Cycle *cycle, int64_t longest);

/* One step of that, which is taken off `budget`, in generations. Returns true at the last, with the period in
 * the progress. If that is 0, the present is back in the block, and in the spare copy too. */
bool cycle_step_period(Cycle *cycle, int64_t *budget);

static inline bool cycle_is_long(const Cycle *cycle)
{
    return cycle->progress.period > cycle->max_period;
}

/* Begins a forecast for a present that has no period up to max_period. This uses up the spare copy. The
 * populations are as in Forecast, and must stay where they are until it ends. */
void cycle_seek_forecast(Cycle *cycle, const int64_t *populations, int64_t population_period);

/* One step of that. When the forecast is done, the stage is CYCLE_UNKNOWN, and the present is back in the
 * block, and in the spare copy too. */
bool cycle_step_forecast(Cycle *cycle, int64_t *budget, Error *error);

/* Given the period of the present, which the spare copy holds, begins to seek the entry, at one of the two
 * stages for that. No generation from the anchor up to `earliest` is on the cycle. */
void cycle_seek_entry(Cycle *cycle, CycleStage stage, int64_t period, int64_t earliest);

/* One step of that. After the last, the stage is CYCLE_FOUND, and the present is back in the block. */
bool cycle_step_entry(Cycle *cycle, int64_t *budget, Error *error);

/* Puts the present back in the block. The next step goes on where the last one ended. */
void cycle_return_to_present(Cycle *cycle);

/* The reverse, with which each step begins. */
void cycle_resume(Cycle *cycle);

/* Drops the generation that the work has reached, and leaves the present in both the block and the spare. */
void cycle_end_seeking(Cycle *cycle, CycleStage stage);
