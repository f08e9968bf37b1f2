/* An examination finds out whether the present pattern grows linearly with nothing in its way, and which code
 * (model/growth.h) that growth has. It takes the block through later generations, in small steps. The rule
 * must be one that the census takes. Calls are collective unless they say otherwise. */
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

/* Initialise it as {0}. */
typedef struct {
    ExaminationVerdict verdict;
    GrowthCode code;

    PopulationHistory populations; /* the history, and the generations ahead */
    int64_t lead;                  /* the number of generations that it runs ahead */
    Sightings present, ahead;
} Examination;

/* Not collective. It resets the examination to {0}. */
void examination_free(Examination *examination);

/* Takes one step, and subtracts the generations that it computes from `budget`. At the first step, the block
 * must hold the present, and the history must end there. */
bool examination_step(Examination *examination, Subdomain *own, PopulationHistory history, int64_t *budget,
                      Error *error);
