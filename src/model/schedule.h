/* The generations at which something falls due. A schedule is one number, its "every":
 *
 *     every > 0   0 and each multiple of it
 *     NEVER       none
 *     every < 0   -every per decade: 0 and each round(10^(k / -every)), k = 0, 1, 2, ..., up to 10^18
 *
 * A generation counts once, however many k lead to it. So 10 per decade is 0 1 2 3 4 5 6 8 10 13 16 20 ... */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define NEVER 0 /* as the value of any "every", and of run.walltime */

/* Leaves room to add two counts of generations without overflow. */
#define MAX_GENERATION INT64_C(1000000000000000000)

enum { MAX_PER_DECADE = 1000 };

/* The other functions take only an "every" that passes this. */
static inline bool schedule_is_valid(int64_t every)
{
    return every >= -MAX_PER_DECADE && every <= MAX_GENERATION;
}

bool falls_due(int64_t generation, int64_t every);

/* The first generation after this one that is due, or INT64_MAX. */
int64_t schedule_next(int64_t every, int64_t generation);

/* How many are due from 0 through this generation, which may be anything from -1 to INT64_MAX. */
int64_t schedule_count(int64_t every, int64_t generation);

/* The generation that is due at this index, counted from 0, or INT64_MAX. */
int64_t schedule_at(int64_t every, int64_t index);
