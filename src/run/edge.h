/* The observer that notes in the log when a pattern has reached the edge of a torus or a box. */
#pragma once

#include "job/job.h"

/* Start it as {0}. */
typedef struct {
    int64_t next_look, last_look; /* the generations of the next and the last check */
    Region bounds;                /* of the live cells, at the last check */
} EdgeWatch;

/* Collective. Most patterns are made for the unbounded plane, and go wrong at an edge. So this adds the
 * observer if a pattern runs on a torus or in a box, without a soup, chance or B0. The watch must outlive the
 * job. */
void edge_observe(EdgeWatch *watch, Job *job);
