/* Where a run on the plane ends. The job and the soup search (src/soups) prove the end in different ways and
 * at different times, and these make their results the same. */
#pragma once

#include "base/arithmetic.h"
#include "model/settled.h"

/* The default of run.generations for a run that stops when settled, as it may never do so. */
enum { PLANE_GENERATIONS = 1000000 };

/* No run ends as growing before this generation. */
enum { EARLIEST_GROWTH = 12000 };

/* A job looks at its population once in so many generations. It sees a period of up to the second number in
 * time to end at the generation below. With a longer one, it may end at a later look. */
enum { PLANE_EPOCH = 500, PUNCTUAL_PERIOD = 2 * PLANE_EPOCH / 3 };

/* A whole number of periods after it settled, and late enough for its ships to stand clear of the ash. */
static inline int64_t plane_last_generation(Settled settled)
{
    return settled.generation + round_up(max64(1024, settled.generation / 2), settled.period);
}
