/* A universe cut into blocks in one process, checked against the naive stepper after every pass. */
#pragma once

#include "backend/neighbours.h"
#include "naive_life.h"

/* `make gpu-check` sets it, and so gets more and longer trials. */
#ifndef GPU_IS_REAL
#define GPU_IS_REAL 0
#endif

enum { MOST_TRIAL_BLOCKS = 9 };

typedef struct {
    uint64_t random; /* the state of its generator */
    Universe universe;
    uint8_t *cells; /* the naive stepper's */
    Extent grid;    /* wished for; like the depth, it is lowered to fit */
    int64_t depth, longest_pass;
    bool has_rim, may_skip, starts_mostly_empty, is_sparse, is_uncounted;
    int edit_percent; /* the chance that cells are changed after a pass */
    int64_t margin;   /* at each side, in which none are changed */
    const Backend *backend;
    const Backend *odd_backend; /* for every other block, or NULL */
    int64_t most_updates;       /* of cells, after which it ends early */

    /* Results, over all blocks. */
    int64_t rim_steps, skipping_passes, layout_changes, cropped_passes, crop_changes;
    int64_t repeated_signatures, distinct_signatures; /* pairs of generations */
} Trial;

/* Where the seeds of a suite begin. LIFE_SEED in the environment picks other cases. */
uint64_t trial_first_seed(void);

/* From `low` to `high`, both included. */
int64_t trial_draw(Trial *trial, int64_t low, int64_t high);

/* An empty B3/S23 universe, with the boundary, grid, depth, layout and edits drawn from the seed. */
Trial trial_create(uint64_t seed, const Backend *backend, int64_t rows, int64_t columns);

void trial_set_rule(Trial *trial, const char *rule, const char *neighbours);
void trial_sow(Trial *trial, Region region, int percent);

/* A picture such as "..o/o.o/.oo", wrapped onto the universe, in one of eight orientations. */
void trial_plant(Trial *trial, const char *picture, int64_t row, int64_t column, int orientation);

/* Frees the trial's cells. */
void trial_run(Trial *trial, int64_t generations);
