/* The finder watches the generations for an ending, such as a repeat. src/settle implements it, and this
 * table is all that the generation loop knows of it. The calls are collective unless they say otherwise. */
#pragma once

#include "backend/block.h"

typedef struct Finder Finder;

/* The memory that a plan reserves for a finder: copies of the block, and bytes for each generation of the
 * longest period that it looks for. */
enum { MOST_FINDER_COPIES = 2, FINDER_BYTES_PER_PERIOD = 176 };

/* What a checkpoint carries so that the next job's finder can continue: the cells of other generations, and
 * numbers that only the finder interprets. A `copy_count` of 0 means that there is no record. An idle rank's
 * copies are NULL. */
typedef struct {
    int64_t copy_count, number_count;
    Block *copies[MOST_FINDER_COPIES];
    int64_t *numbers;
} FinderRecord;

typedef struct {
    /* Not collective. Returns the generation of the next look, which no pass may go beyond. */
    int64_t (*next_look)(const Finder *finder);

    /* Takes the counts of a pass, in which every generation must have been counted. It is collective only if
     * the pass ends at a look. */
    void (*note)(Finder *finder, const Pass *pass);

    /* Not collective. Returns whether the finder has work to do before the run may go on. */
    bool (*is_busy)(const Finder *finder);

    /* Does some of that work, and subtracts the generations that it computes from `budget`, which must be
     * above 0. It may leave the block in another generation than the present one. */
    bool (*work)(Finder *finder, int64_t *budget, Error *error);

    /* Puts the present generation back in the block. */
    void (*return_to_present)(Finder *finder);

    /* Not collective: whether the run should end here. */
    bool (*is_finished)(const Finder *finder);

    /* Not collective. Returns the period of the cells, if it is known and they have gone through a whole
     * period since they entered the cycle. Otherwise it returns 0. */
    int64_t (*known_period)(const Finder *finder);

    /* Not collective. It is called in place of `note` when the loop has skipped whole periods. A skip never
     * goes beyond the next look. */
    void (*note_skip)(Finder *finder, int64_t generations);

    void (*free)(Finder *finder);
} FinderCalls;

/* Returns a finder's table of calls. A pointer to the table must be the first member of struct Finder. */
static inline const FinderCalls *finder_calls(const Finder *finder)
{
    return *(const FinderCalls *const *)finder;
}
