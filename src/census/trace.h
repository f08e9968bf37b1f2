/* The trace runs a sector for TRACED_GENERATIONS generations, and merges groups as they touch or change each
 * other's course. */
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

Tracer *tracer_create(const Sector *sector, Error *error);
void tracer_free(Tracer *tracer);

/* Builds all the trees of groups from `groups->live`. The state's other cells must never come near these. */
bool tracer_run(Tracer *tracer, const Sector *sector, TraceMode mode, CellGroups *groups, Error *error);

/* As TRACE_LAST_STAGE, for cells that may come back, shifted, after a period of any length. A group also
 * merges with those in whose place its descendants then stand, so each object is one of the last groups. */
bool tracer_run_cycle(Tracer *tracer, const Sector *sector, int period, Offset shift, CellGroups *groups,
                      Error *error);
