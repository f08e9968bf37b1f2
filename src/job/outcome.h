/* The outcome of a job: why it ended, in which generation, and how long it took. */
#pragma once

#include "base/text.h"
#include "engine/plan.h"
#include "model/settled.h"

/* If several reasons apply at once, the one that comes last here is reported. The reasons after STOP_FILE
 * mean that the run is complete. */
typedef enum {
    STOP_NOT_YET,
    STOP_WALLTIME,
    STOP_SIGNAL,
    STOP_OUTGROWN, /* the pattern has outgrown a limit; see the simulation's limit_error */
    STOP_FILE,
    STOP_VIEWER,
    STOP_GENERATIONS,
    STOP_GROWING,
    STOP_STEADY,
    STOP_SETTLED,
    STOP_MEMBERS /* a study has the results of all */
} StopReason;

typedef struct {
    StopReason reason;
    int signal;
} Stop;

/* Whether the run has reached its end, so that a restart would have nothing to do. */
bool stop_is_complete(Stop stop);

/* The names of the reason and of the signal, as summary.json has them. */
const char *stop_name(Stop stop);
const char *stop_signal_name(Stop stop);

/* For the log, such as "walltime" or "signal USR1". */
ShortText stop_text(Stop stop);

/* Where this rank's time went. */
typedef struct {
    double setup, compute, finder, halo, statistics, checkpoint, balance, total;
    double other;  /* the rest: waiting for other ranks in polls, frames for a viewer, the last checksum */
    double evolve; /* the time of job_evolve without the writing of states, on the slowest rank */
} Seconds;

typedef struct {
    Stop stop;
    Settled settled;
    bool has_progressed; /* the job computed a generation, or its finder got further */
    bool has_checkpoint; /* of the state in which it ended */
    int64_t first_generation, generation, population, halo_exchanges, rebalances;
    ShortText checksum; /* empty for a HashLife tree with too many cells to go through */
    Seconds seconds;

    /* Over the ranks that have blocks; see timings_sum_up. */
    Spread computing; /* the time for computing, with the finder's time */
    struct {
        double compute, halo, statistics;
    } mean;
} Outcome;

/* The busiest rank's computing time, divided by the mean over the ranks. */
static inline double outcome_imbalance(const Outcome *outcome)
{
    return outcome->computing.mean > 0 ? outcome->computing.most / outcome->computing.mean : 1;
}

/* In cell updates per second. */
double outcome_rate(const Outcome *outcome, const Plan *plan);
