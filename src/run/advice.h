/* The notes that tell a user how to gain from HashLife. */
#pragma once

#include "origin.h"

/* Not collective. Adds a note to the opening of the log in two cases: if the job's output intervals keep
 * HashLife from leaping, or if HashLife could run a job that is sure to be long with its present kernel. */
void advice_give(const Origin *origin);

/* The data of the observer below. Start it as {0}. */
typedef struct {
    double began;
    bool is_given;
} Advice;

/* If the opening has not suggested HashLife, adds an observer that does so once the job proves to be long. */
void advice_observe(Advice *advice, const Origin *origin);
