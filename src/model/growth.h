/* The kind of growth with which a run on the plane has ended. docs/reference/plane.md defines its code. */
#pragma once

#include "base/text.h"

#include <inttypes.h>

/* The numbers p, q and m of the code "ylp_q_m". All are 0 for growth that is only observed, which is "zz". */
typedef struct {
    int64_t period, gain_period, gain;
} GrowthCode;

static inline ShortText growth_text(GrowthCode code)
{
    return code.period
               ? short_text("yl%" PRId64 "_%" PRId64 "_%" PRId64, code.period, code.gain_period, code.gain)
               : short_text("zz");
}
