/* The search looks for a repeat at the end of each window, but a small universe mostly repeats long before
 * that. Early looks notice the commonest repeats soon after they begin, so that the generations up to the
 * run's end need not be computed. They change no result: a run still ends where its windows say.
 *
 * Once the population looks periodic, the cells are copied. The copy is compared with the cells a little
 * later, and again when a glider would have gone round the torus. */
#pragma once

#include "engine/copy.h"
#include "steadiness.h"

typedef struct {
    Copy compared;      /* a generation that may be on a cycle, */
    int64_t due;        /* and the one that it is to be compared with; 0 if there is none */
    bool has_given_up;  /* until the population changes again */
    Copy before;        /* a recent generation that is most likely not on a cycle */
    int64_t max_period; /* 0 if no early looks are taken */
} EarlyLook;

/* Takes none unless the universe is small and on one rank. Pass it to early_look_free after a failure too. */
bool early_look_create(EarlyLook *look, Subdomain *own, int64_t max_period, Error *error);
void early_look_free(EarlyLook *look);

/* After a pass. Returns whether the present is certain to be on a cycle, of at most max_period generations.
 */
bool early_look_take(EarlyLook *look, PopulationHistory history);

/* If it has a copy that is newer than `anchor` and older than the generation `earliest`, it exchanges the
 * two.
 */
void early_look_lend_anchor(EarlyLook *look, Copy *anchor, int64_t earliest);
