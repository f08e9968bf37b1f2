/* Checks of the arguments that several calls of the library take. */
#pragma once

#include "config/settings.h"

#include <inttypes.h>

static inline bool check_max_period(int64_t max_period, Error *error)
{
    return max_period == LIFE_AUTO_PERIOD || (max_period >= 1 && max_period <= MAX_PERIOD) ||
           refuse(error, "max_period = %" PRId64 ": give a whole number from 1 to %d", max_period,
                  MAX_PERIOD);
}
