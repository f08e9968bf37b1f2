/* What is known about whether, when and how a universe has settled. */
#pragma once

#include "model/growth.h"

#include <stdbool.h>
#include <stdint.h>

/* `generation` is the one in which the whole universe began to repeat itself, with `period`. The period is
 * 0 as long as no repeat is known. The generation is then 0 too, unless it is certain that no earlier
 * generation was an absorbing state. */
typedef struct {
    int64_t generation, period;
    bool is_population_only; /* only the population is known to repeat */
    bool is_upper_bound;     /* it may have begun earlier, but the start of the run can no longer be made */
    int64_t count_period;    /* of the population, births and deaths: the period, or less where ships fly */
    bool is_growing;         /* on the plane; the fields above are then 0 */
    int64_t growth_period;   /* of the gains in population, or 0 for an explosion or a replicator */
    GrowthCode growth;
    bool has_lifespan;
    int64_t lifespan;      /* see settle/lifespan.h */
    bool follows_no_cycle; /* without a period: no earlier generation was on a cycle that needs no draws */
} Settled;

enum { AUTO_MAX_PERIOD = 1000 };

/* Returns the longest period that is looked for in cells that stay in place. The argument is
 * run.max_period, in which 0 stands for auto. */
static inline int64_t max_period_in_place(int64_t max_period)
{
    return max_period ? max_period : AUTO_MAX_PERIOD;
}
