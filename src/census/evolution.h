/* Steps the cells of a window, 256 at a time. Such a run of cells is computed only if something near it
 * differs from two generations ago, so empty space, still lifes and blinkers cost nothing after the first two
 * steps.
 */
#pragma once

#include "window.h"

/* What the rule does with the cells that have one number of live cells among their 3 x 3. Each field is all
 * ones or all zeros, and each pair is indexed by whether the cell itself is alive. */
typedef struct {
    uint64_t digits[4];  /* of the number, lowest first */
    uint64_t always[2];  /* the cell lives in the next generation */
    uint64_t depends[2]; /* it depends on where the neighbours are, so the rule's table decides */
} RuleTerm;

typedef struct {
    const Window *window;
    int64_t generation;
    Bitmap cells[2]; /* by the parity of the generation */
    Bitmap seen;     /* the cells that have been alive */
    Bitmap stirred;  /* those that have differed from two generations before */

    Bitmap used; /* a bit for each word in which any of those may have a cell */

    Bitmap due, woken; /* a bit for each run that is due for an update in this step, and in the next */
    int64_t first_due, last_due; /* no run outside these is due */

    bool counts;            /* the populations are kept only after evolution_start_with */
    int64_t populations[2]; /* by the parity of the generation */

    RuleTerm terms[AROUND];
    int term_count;
    Pages memory;
} Evolution;

/* It serves every window of the same universe. Pass it to evolution_free after a failure too. */
bool evolution_create(Evolution *evolution, const Window *window, Error *error);
void evolution_free(Evolution *evolution);

/* Both begin afresh at generation 0: with the window's whole state, or with only these cells. */
void evolution_start(Evolution *evolution, const Window *window);
void evolution_start_with(Evolution *evolution, const Window *window, CellList cells);

/* Fails only if the window's reader interrupts it. */
bool evolution_step(Evolution *evolution, Error *error);

/* Takes out cells that share no neighbour with any other, as if they had never been there. */
void evolution_remove(Evolution *evolution, CellList cells);

static inline const uint8_t *evolution_present(const Evolution *evolution)
{
    return evolution->cells[evolution->generation & 1];
}

/* Whether only still lifes and oscillators of period 2 are left. */
static inline bool evolution_sleeps(const Evolution *evolution)
{
    return evolution->first_due > evolution->last_due;
}
