/* The example seeds that a soup search keeps, so that a user can make an object again. */
#pragma once

#include <stdint.h>

/* A soup search keeps this many seeds for each kind of object. */
enum { EXAMPLE_SEEDS = 10 };

/* The least of the seeds that made something, in rising order. */
typedef struct {
    int64_t count;
    uint64_t at[EXAMPLE_SEEDS];
} LeastSeeds;
