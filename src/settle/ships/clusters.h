/* Proves that a pattern on the plane has settled, under any rule and for ships of any size and period. Either
 * the whole pattern gets its shape back, in place or shifted, or each cluster of cells does so alone and no
 * two clusters approach each other. Unlike the proof in trail.h, this one only succeeds once the ships have
 * passed everything that they miss.
 *
 * The caller steps the block. Calls are collective. */
#pragma once

#include "engine/copy.h"
#include "trail.h"

typedef struct {
    Region bounds; /* in the present */
    Region swept;  /* the box around all its phases */
    Motion motion;
} Cluster;

typedef enum { CLUSTERS_UNDECIDED, CLUSTERS_PROVED, CLUSTERS_UNPROVED } ClusterVerdict;

/* Initialise it as {0}, and free `at` at the end. The first try has one cluster, which is the whole
 * pattern. */
typedef struct {
    Cluster *at;
    int64_t count, room, done;
    Counts counts;  /* of the cluster that is being run, in the present */
    int64_t period; /* the common period of the clusters that are done */
    ClusterVerdict verdict;
} Clusters;

/* To be called whenever the block is at the present generation. It fills the block with the next cluster
 * alone. */
bool clusters_begin(Clusters *clusters, const Copy *present, Error *error);

/* To be called after each generation, with the counts of the whole universe. Once a cluster has recurred or
 * max_period has passed, it updates the verdict and sets the block's generation back to the present. */
bool clusters_note(Clusters *clusters, const Copy *present, Counts counts, int64_t max_period, Error *error);
