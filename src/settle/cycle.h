/* The part of the finder that decides exactly whether the present state lies on a cycle, and finds the
 * cycle's entry, which is its first generation. That work takes the block through other generations than the
 * present one. It may take long, so it goes in small steps. Between any two steps, the present can be brought
 * back and all progress can be saved. Calls are collective. */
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
    CYCLE_SEEKING_ENTRY,  /* it does recur; computing earlier generations again, to find the entry */
    CYCLE_FOUND,
    CYCLE_FORECASTING,               /* it does not recur soon; working out where its ships go */
    CYCLE_SEEKING_ENTRY_BY_FORECAST, /* as CYCLE_SEEKING_ENTRY, for a period that a forecast gave */
    /* The last two stages are only for the plane, where a restart begins all work again. */
    CYCLE_EXAMINING_GROWTH,
    CYCLE_SEEKING_LIFESPAN
} CycleStage;

typedef struct {
    int64_t stage;
    int64_t period;           /* the cycle's period; while that is sought, the longest to try */
    int64_t earliest, latest; /* the entry lies between these generations, inclusive */
    union {
        int64_t stride;       /* how far past `earliest` to look next */
        int64_t count_period; /* once a long cycle is found: as Settled.count_period */
    };
    int64_t probe, probe_sum; /* the generation being tested, and the checksum's sum of its cells */
    int64_t is_upper_bound;   /* the true entry may be earlier, but the run's start is gone */
} CycleProgress;

/* A function that fills the subdomain with generation 0. If that state can no longer be made, it sets
 * `is_gone` and still succeeds. */
typedef bool (*StartMaker)(void *context, Subdomain *own, bool *is_gone, Error *error);

/* What a finder is asked to do. */
typedef struct {
    int64_t max_period;      /* as run.max_period, so it may be AUTOMATIC */
    int64_t last_generation; /* where the run ends if nothing repeats before */
    bool population_will_do; /* stop too once the population is periodic */
    StartMaker make_start;   /* NULL to look only from the present generation on */
    void *context;
    const Log *log;

    /* The rest is for the plane. A growing pattern is allowed work in proportion to `start_cells`, or to the
     * area of the universe's box if that is more. The work is counted from `start_generation`. */
    bool seeks_lifespan; /* whether to find the lifespan, which needs `make_start` */
    int64_t start_generation, start_cells;
} FinderPlan;

typedef struct {
    Subdomain *own;
    int64_t max_period; /* a longer cycle is called long */
    Copy anchor;        /* the older copy from which generations are computed again */
    /* No generation before the anchor is on a cycle. This is false if the finder began at the anchor, in the
     * middle of a run. */
    bool anchor_is_proven;
    /* While seeking, it holds the present if `is_away`, and otherwise the generation that the work has
     * reached. */
    Copy spare;
    bool is_away; /* the block does not hold the present */
    CycleProgress progress;
    EarlyLook early_look;
    Forecast forecast;     /* checkpoints leave it out, so the next job makes it anew */
    StartMaker make_start; /* NULL if nothing before the anchor matters */
    void *context;
    int64_t differing_rank; /* the rank on which the last comparison found a difference */
} Cycle;

/* Neither of these is collective. Call cycle_free after a failure too. */
bool cycle_create(Cycle *cycle, Subdomain *own, int64_t max_period, Error *error);
void cycle_free(Cycle *cycle);

/* The spare copy becomes the anchor, once it is known that no cycle begins before it. */
void cycle_promote_spare(Cycle *cycle);

/* Saves the present in the spare copy, and begins a stage of work that may step the block. */
void cycle_set_aside(Cycle *cycle, CycleStage stage);

/* Begins to seek the period of the present state, up to `longest`. This overwrites the spare copy. */
void cycle_seek_period(Cycle *cycle, int64_t longest);

/* Tries one more period, and subtracts the generation that it computes from `budget`. Returns true once the
 * answer is in `progress.period`. If that is 0, the present does not recur, and it is back in the block and
 * in the spare copy. */
bool cycle_step_period(Cycle *cycle, int64_t *budget);

static inline bool cycle_is_long(const Cycle *cycle)
{
    return cycle->progress.period > cycle->max_period;
}

/* Begins a forecast for a present that has no period up to max_period. This overwrites the spare copy. The
 * last two arguments become the fields of Forecast, and the array must not move until the forecast ends. */
void cycle_seek_forecast(Cycle *cycle, const int64_t *populations, int64_t population_period);

/* Takes one step of the forecast. When the forecast is done, the stage is CYCLE_UNKNOWN, and the present is
 * back in the block and in the spare copy. */
bool cycle_step_forecast(Cycle *cycle, int64_t *budget, Error *error);

/* Begins to seek the entry of a cycle with this period. The spare copy must hold the present. `stage` is one
 * of the two stages that seek an entry. No generation from the anchor up to `earliest` may be on the
 * cycle. */
void cycle_seek_entry(Cycle *cycle, CycleStage stage, int64_t period, int64_t earliest);

/* Takes one step towards the entry. After the last step, the stage is CYCLE_FOUND, and the present is back in
 * the block. */
bool cycle_step_entry(Cycle *cycle, int64_t *budget, Error *error);

/* Puts the present back in the block. The next step goes on where the last one ended. */
void cycle_return_to_present(Cycle *cycle);

/* Puts the generation that the work has reached back in the block. Every step begins with this. */
void cycle_resume(Cycle *cycle);

/* Drops the generation that the work has reached, and leaves the present in both the block and the spare. */
void cycle_end_seeking(Cycle *cycle, CycleStage stage);
