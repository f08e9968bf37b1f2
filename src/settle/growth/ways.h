/* Decides whether anything lies in the way of what a growing pattern sends out. Nothing here is
 * collective. */
#pragma once

#include "census/species.h"

typedef enum { WAYS_ARE_CLEAR, WAYS_ARE_BLOCKED, WAYS_ARE_UNKNOWN } WaysVerdict;

/* Sets `verdict` from the sightings (the places of all objects and unsettled groups) of two generations, and
 * sorts the sightings. The two generations must lie `lead` generations apart, and `lead` must be a multiple
 * of the growth's period. The verdict is unknown if there is too much to compare. It fails only for lack of
 * memory. */
bool ways_judge(Sightings *earlier, Sightings *later, int64_t lead, WaysVerdict *verdict, Error *error);
