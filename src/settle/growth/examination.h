/* Finds out whether the present grows linearly with nothing in its way, and with which code. That takes the
 * block through later generations, in small steps. The rule must be one that the census takes. Calls are
 * collective unless they say otherwise. */
#pragma once

#include "engine/subdomain.h"
#include "laws.h"
#include "ways.h"

typedef enum {
    EXAMINATION_GOES_ON,
    GROWTH_IS_NOT_LINEAR,
    GROWTH_IS_BLOCKED,   /* it is linear so far, but will meet something */
    GROWTH_IS_TOO_LARGE, /* there are too many objects to tell */
    GROWTH_HAS_CODE
} ExaminationVerdict;

/* Start it as {0}. */
typedef struct {
    ExaminationVerdict verdict;
    GrowthCode code;

    PopulationHistory populations; /* the history, and the generations ahead */
    int64_t lead;                  /* how far ahead it runs */
    Sightings present, ahead;
} Examination;

/* Not collective. It leaves {0}. */
void examination_free(Examination *examination);

/* One step, which takes the generations that it computes off `budget`. At the first, the block holds the
 * present, with which the history ends. */
bool examination_step(Examination *examination, Subdomain *own, PopulationHistory history, int64_t *budget,
                      Error *error);
