/* How far a run has come: a bar on a screen, plain lines anywhere else. Only rank 0 has one. */
#pragma once

#include "view/printer.h"

#include <stdint.h>

typedef struct Progress Progress;

typedef struct {
    int64_t generation, population;
    int64_t checkpoint;      /* the generation of the last one, or -1 */
    int64_t finder_steps;    /* the generation that the finder has reached, or -1 */
    double counting_seconds; /* how long it took to count the population */
    /* A study reports these two in place of the fields above. Its `generation` is a measure of the work
     * that its members have done. */
    int64_t members, members_done;
} Milestone;

/* `last_generation` may be FOREVER. NULL on failure. */
Progress *progress_open(Printer *printer, int64_t first_generation, int64_t last_generation, double cells,
                        Error *error);

bool progress_is_due(const Progress *progress);
void progress_report(Progress *progress, Milestone milestone);

/* Erases the bar. */
void progress_close(Progress *progress);
