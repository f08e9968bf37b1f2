/* The finder looks for a repeat at the end of each epoch, but a small universe mostly repeats long before
 * that. Early looks notice the commonest repeats soon after they begin, so that the generations up to the
 * run's end need not be computed. They change no result: a run still ends at the end of the same epoch.
 *
 * Once the population looks periodic, the cells are copied. The copy is compared with the cells a little
 * later, and again when a glider would have gone round the torus. */
#pragma once

#include "engine/copy.h"
#include "steadiness.h"

typedef struct {
    Copy compared;      /* a generation that may be on a cycle */
    int64_t due;        /* the generation to compare it with; 0 if there is none */
    bool has_given_up;  /* no more comparisons until the population changes again */
    Copy before;        /* a recent generation that is most likely not on a cycle */
    int64_t max_period; /* 0 if no early looks are taken */
} EarlyLook;

/* Early looks are only taken if the universe is small and on one rank. Otherwise the calls below do nothing.
 * Call early_look_free after a failure too. */
bool early_look_create(EarlyLook *look, Subdomain *own, int64_t max_period, Error *error);
void early_look_free(EarlyLook *look);

/* To be called after each pass. Returns whether the present is certain to be on a cycle of at most max_period
 * generations. */
bool early_look_take(EarlyLook *look, PopulationHistory history);

/* Gives the finder a later anchor, which saves computing generations again. If the copy `before` is newer
 * than `anchor` and older than the generation `earliest`, the two are exchanged. */
void early_look_lend_anchor(EarlyLook *look, Copy *anchor, int64_t earliest);
