/* Lets a job stop during a long set-up, such as drawing a large soup or reading a large pattern.
 *
 * In such work the ranks go at their own pace, and some have nothing to do. But a stop must be agreed by all.
 * So a rank that works meets the others whenever base/cancel.h asks it to, and a rank that has finished keeps
 * coming to those meetings until all have finished:
 *
 *     Stoppable work;
 *     stoppable_begin(&work, team);
 *     bool ok = work with no collective call, whose loops ask work_is_cancelled();
 *     TRY(stoppable_end(&work, ok, error));
 */
#pragma once

#include "base/cancel.h"
#include "engine/team.h"

/* Sets the function that all ranks call at a meeting, for the calling thread. It may be collective, and
 * returns whether to stop. With NULL, as in the libraries, nothing stops a set-up. */
void setup_set_poll(bool (*poll)(void *context), void *context);

/* Collective: calls that function, and returns whether it said to stop on any rank. */
bool setup_poll(Team *team);

typedef struct {
    Team *team;
    Cancellation cancellation;
} Stoppable;

void stoppable_begin(Stoppable *work, Team *team);

/* Collective. It agrees on `ok` as team_agree does, and fails with LIFE_INTERRUPTED after a stop. */
bool stoppable_end(Stoppable *work, bool ok, Error *error);

/* Sets LIFE_INTERRUPTED, and returns false. */
bool setup_was_stopped(Error *error);
