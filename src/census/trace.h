/* Runs a window for LONGEST_PERIOD generations, and merges groups as they touch or change each other's
 * course. */
#pragma once

#include "groups.h"

typedef struct Tracer Tracer;

typedef enum {
    /* Groups merge as soon as they interact, so each stage of a group is fit to be run alone. */
    TRACE_EVERY_STAGE,
    /* Prevented births are judged only at the end, when all parts that ever touch are together. The result
     * does not depend on the phase in which the run began, but only the last groups are fit to be run. */
    TRACE_LAST_STAGE
} TraceMode;

Tracer *tracer_create(const Stencil *stencil, int64_t most_cells, Error *error);
void tracer_free(Tracer *tracer);

/* Builds the whole forest from `groups->live`. If these cells come near any in `left_out`, which may be NULL,
 * it gives up and sets `groups->needs_left_out`. */
bool tracer_run(Tracer *tracer, const Window *window, const uint8_t *left_out, TraceMode mode,
                CellGroups *groups, Error *error);
