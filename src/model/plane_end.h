/* The generation at which a run on the plane ends. A job and the soup search (src/soups) prove that a run
 * has settled in different ways and at different times. Both use these definitions, so their results are
 * the same. */
#pragma once

#include "base/arithmetic.h"
#include "model/settled.h"

/* The default of run.generations for a run that stops when settled, as it may never do so. */
enum { PLANE_GENERATIONS = 1000000 };

/* No run ends as growing before this generation. */
enum { EARLIEST_GROWTH = 12000 };

/* A job tests its population for a period once in every PLANE_EPOCH generations. It finds a period of up
 * to PUNCTUAL_PERIOD in time to end at plane_last_generation. With a longer period, it may end at a later
 * test. */
enum { PLANE_EPOCH = 500, PUNCTUAL_PERIOD = 2 * PLANE_EPOCH / 3 };

/* Returns the generation at which a settled run ends. That is a whole number of periods after it settled,
 * and late enough for its ships to stand clear of the ash. */
static inline int64_t plane_last_generation(Settled settled)
{
    return settled.generation + round_up(max64(1024, settled.generation / 2), settled.period);
}
