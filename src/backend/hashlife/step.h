/* HashLife's recursion, which takes a whole quadtree through many generations at once. */
#pragma once

#include "forest.h"

typedef struct {
    Forest *forest;
    LeafStep *step_leaves;
    const struct RuleProgram *program;
    double deadline;
    int64_t until_clock; /* the nodes to compute before the clock is read again */
    WorkEnd end;
} Stepper;

enum { LONGEST_STEP = 1 << 30 };

/* The kernel takes leaves through any number of generations up to this one. A longer step must be a power of
 * two. */
enum { LEAF_STEP = LEAF_SIDE / 2 };

/* Gives the root's cells before and after so many generations, as two squares at the same place. The root
 * itself stays as it is. If the time or the memory runs out, the results so far stay pinned in the forest, so
 * that repeating the call goes on where it stopped. */
WorkEnd step_root(Stepper *stepper, int64_t generations, Square *before, Square *after);

/* Unpins the results of an unfinished step. */
void step_abandon(Stepper *stepper);
