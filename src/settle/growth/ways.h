/* Whether anything lies in the way of what a growing pattern sends out. Nothing here is collective. */
#pragma once

#include "census/species.h"

typedef enum { WAYS_ARE_CLEAR, WAYS_ARE_BLOCKED, WAYS_ARE_UNKNOWN } WaysVerdict;

/* Takes the sightings of two generations that lie `lead` apart, which is a multiple of the growth's period,
 * and sorts them. The verdict is unknown if there is too much to compare. */
bool ways_judge(Sightings *earlier, Sightings *later, int64_t lead, WaysVerdict *verdict, Error *error);
