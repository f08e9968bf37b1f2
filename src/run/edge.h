#pragma once

#include "job/job.h"

/* Start it as {0}. */
typedef struct {
    int64_t next_look, last_look;
    Region bounds; /* at the last look */
} EdgeWatch;

/* A pattern is mostly made for the unbounded plane. So where one runs alone on a torus or in a box, the log
 * says when it has reached the edge. The watch must outlive the job. */
void edge_observe(EdgeWatch *watch, Job *job);
