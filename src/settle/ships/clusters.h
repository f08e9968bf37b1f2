/* A proof that a pattern on the plane has settled, under any rule and for ships of any size and period.
 * Either the whole pattern gets its shape back, there or elsewhere, or each cluster of cells does so alone,
 * and no two clusters approach each other. So unlike a trail, it has to wait until ships have passed what
 * they miss.
 *
 * The caller steps the block. Calls are collective. */
#pragma once

#include "engine/copy.h"
#include "trail.h"

typedef struct {
    Region bounds; /* in the present */
    Region swept;  /* by all its phases */
    Motion motion;
} Cluster;

typedef enum { CLUSTERS_UNDECIDED, CLUSTERS_PROVED, CLUSTERS_UNPROVED } ClusterVerdict;

/* Start it as {0}, and pass `at` to free(). The first try has one cluster, which is the whole pattern. */
typedef struct {
    Cluster *at;
    int64_t count, room, done;
    Counts counts;  /* of the cluster that is being run, in the present */
    int64_t period; /* of all that are done */
    ClusterVerdict verdict;
} Clusters;

/* Whenever the block is in the present generation: leaves only the next cluster in it. */
bool clusters_begin(Clusters *clusters, const Copy *present, Error *error);

/* After each generation, with the counts of all ranks. It may put the block back to the present. */
bool clusters_note(Clusters *clusters, const Copy *present, Counts counts, int64_t max_period, Error *error);
