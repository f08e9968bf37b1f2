/* A search watches the generations for an ending, such as a repeat. src/settle implements it, and this table
 * is all that the generation loop knows of it. The calls are collective unless they say otherwise. */
#pragma once

#include "backend/block.h"

typedef struct Finder Finder;

/* What a plan leaves room for: copies of the block, and series that grow with the longest period sought. */
enum { MOST_FINDER_COPIES = 2, FINDER_BYTES_PER_PERIOD = 176 };

/* What a checkpoint carries so that the next job can go on with a search: other generations' cells, and
 * numbers that only the search interprets. Without copies there is no record. An idle rank's copies are NULL.
 */
typedef struct {
    int64_t copy_count, number_count;
    Block *copies[MOST_FINDER_COPIES];
    int64_t *numbers;
} FinderRecord;

typedef struct {
    /* Not collective: the generation at which the next pass has to end. */
    int64_t (*next_look)(const Finder *finder);

    /* After each pass, in which every generation was counted. It is collective only at a look. */
    void (*note)(Finder *finder, const Pass *pass);

    /* Not collective: whether it has work to do before the run may go on. */
    bool (*is_busy)(const Finder *finder);

    /* Does some of that work, and takes the generations that it computes off `budget`, which is above 0. It
     * may leave the block in another generation. */
    bool (*work)(Finder *finder, int64_t *budget, Error *error);

    /* Puts the present generation back in the block. */
    void (*return_to_present)(Finder *finder);

    /* Not collective: whether the run should end here. */
    bool (*is_finished)(const Finder *finder);

    /* Not collective: the period of the cells, if that is known and they have gone through a whole one since
     * they entered the cycle. Otherwise 0. */
    int64_t (*known_period)(const Finder *finder);

    /* Not collective. In place of `note`, for whole periods that were skipped, up to the next look at most.
     */
    void (*note_skip)(Finder *finder, int64_t generations);

    void (*free)(Finder *finder);
} FinderCalls;

/* The first member of a Search is a pointer to its table. */
static inline const FinderCalls *finder_calls(const Finder *finder)
{
    return *(const FinderCalls *const *)finder;
}
