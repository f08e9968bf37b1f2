/* Decides when to move the cuts between blocks. */
#pragma once

#include "subdomain.h"

/* Start it as {0}. All is the same on all ranks, but for the three numbers of seconds at the end. */
typedef struct {
    int64_t moves;
    bool has_seen_start;
    int64_t samples;   /* since the last look at the ranks' paces */
    double patience;   /* a sample takes 2 to this power times the shortest time */
    double unseen;     /* the seconds that polls have counted since balance_consider, */
    double sampled;    /* those of this sample so far, */
    double since_move; /* and those since the cuts last moved */
    int64_t stepped_before;
    double busy_before; /* Subdomain.stepped and busy_seconds, when this sample began */
    double best_pace;   /* the fewest seconds for a generation in any of the samples */
    double seconds;     /* spent on balancing */
} Balance;

/* Collective. To be called at the start, and between a poll and the next pass. A move that fails is simply
 * not made. */
void balance_consider(LifeSimulation *simulation);

/* Collective. False if a rank lacks the memory, and then nothing has changed. No search may be busy. */
bool balance_move(LifeSimulation *simulation, const Decomposition *cut);
