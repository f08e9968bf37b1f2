/* Finds out exactly whether the present state lies on a cycle, and when the universe entered it. That takes
 * other generations than the present one, and may take long, so it goes in small steps. Between any two, the
 * present can be brought back, and all progress can be saved. Calls are collective. */
#pragma once

#include "engine/copy.h"
#include "model/settled.h"

/* Checkpoints store these values. */
typedef enum {
    CYCLE_UNKNOWN,
    CYCLE_SEEKING_PERIOD, /* running ahead, to see whether the present recurs */
    CYCLE_SEEKING_ENTRY,  /* it does; computing earlier generations again, to find the first that does */
    CYCLE_FOUND
} CycleStage;

/* Plain numbers, which checkpoints store in this order. */
typedef struct {
    int64_t stage;
    int64_t period;           /* while it is sought: the longest to try */
    int64_t earliest, latest; /* the entry is within these */
    int64_t stride, probe;    /* how far past `earliest` to look next; the generation being looked at, */
    int64_t probe_sum;        /* and the sum of its cells */
    int64_t is_upper_bound;
} CycleProgress;

/* Fills the subdomain with generation 0. If that can no longer be made, it says so in `is_gone` and succeeds.
 */
typedef bool (*StartMaker)(void *context, Subdomain *own, bool *is_gone, Error *error);

typedef struct {
    Subdomain *own;
    Copy anchor;           /* no generation before this one is on a cycle, */
    bool anchor_is_proven; /* unless the search began there, in the middle of a run */
    Copy spare;            /* while seeking: the present, or else the generation that the work has reached */
    bool is_away;          /* the block does not hold the present */
    CycleProgress progress;
    StartMaker make_start; /* NULL if nothing before the anchor matters */
    void *context;
    int64_t differing_rank, differing_row; /* where the last comparison failed, as the next one likely will */
} Cycle;

/* Pass it to cycle_free after a failure too. Neither is collective. */
bool cycle_create(Cycle *cycle, Subdomain *own, Error *error);
void cycle_free(Cycle *cycle);

/* The spare copy becomes the anchor, once it is known that no cycle begins before it. */
void cycle_promote_spare(Cycle *cycle);

/* Begins to seek the period of the present state. This uses up the spare copy. */
void cycle_seek_period(Cycle *cycle, int64_t longest);

/* One step of that, which is taken off `budget`, in generations. Returns true at the last, with the period in
 * the progress. If that is 0, the present is back in the block, and in the spare copy too. */
bool cycle_step_period(Cycle *cycle, int64_t *budget);

/* Given the period, begins to seek the entry. No generation from the anchor up to `earliest` is on the cycle.
 */
void cycle_seek_entry(Cycle *cycle, int64_t earliest);

/* One step of that. After the last, the stage is CYCLE_FOUND, and the present is back in the block. */
bool cycle_step_entry(Cycle *cycle, int64_t *budget, Error *error);

/* Puts the present back in the block. The next step goes on where the last one ended. */
void cycle_return_to_present(Cycle *cycle);
