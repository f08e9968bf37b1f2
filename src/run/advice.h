/* The notes that tell a user how to gain from HashLife. */
#pragma once

#include "origin.h"

/* Not collective. For the opening of the log: a note if the job's intervals keep HashLife from leaping, or if
 * a job with another kernel is sure to be long. */
void advice_give(const Origin *origin);

/* Start it as {0}. */
typedef struct {
    double began;
    bool is_given;
} Advice;

/* If the opening has not suggested HashLife, adds an observer that does so once the job proves to be long. */
void advice_observe(Advice *advice, const Origin *origin);
