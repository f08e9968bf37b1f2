/* Why a job has ended, where, and what it took. */
#pragma once

#include "base/text.h"
#include "engine/plan.h"
#include "model/settled.h"

/* Where several apply at once, the last one here is reported. */
typedef enum {
    STOP_NOT_YET,
    STOP_WALLTIME,
    STOP_SIGNAL,
    STOP_OUTGROWN,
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

bool stop_is_complete(Stop stop);

/* As summary.json has them. */
const char *stop_name(Stop stop);
const char *stop_signal_name(Stop stop);

/* For the log, such as "walltime" or "signal USR1". */
ShortText stop_text(Stop stop);

/* Where this rank's time went. */
typedef struct {
    double setup, compute, finder, halo, statistics, checkpoint, balance, total;
    double other;  /* the rest: waiting for other ranks in polls, frames for a viewer, the last checksum */
    double evolve; /* from the first generation to the last but for the states, on the slowest rank */
} Seconds;

typedef struct {
    Stop stop;
    Settled settled;
    bool has_progressed; /* it computed a generation, or got further with the search for a repeat */
    bool has_checkpoint; /* of the state in which it ended */
    int64_t first_generation, generation, population, halo_exchanges, rebalances;
    ShortText checksum; /* empty for a large tree */
    Seconds seconds;

    /* Over the ranks that have blocks; see timings_sum_up. */
    Spread computing; /* with the search */
    struct {
        double compute, halo, statistics;
    } mean;
} Outcome;

/* The busiest rank's computing over the mean. */
static inline double outcome_imbalance(const Outcome *outcome)
{
    return outcome->computing.mean > 0 ? outcome->computing.most / outcome->computing.mean : 1;
}

/* In cell updates per second. */
double outcome_rate(const Outcome *outcome, const Plan *plan);
