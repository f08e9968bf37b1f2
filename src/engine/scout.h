/* Under chances by count alone, a universe has settled once it is on a cycle in which no cell's fate depends
 * on a draw. The scout finds the first generation of such a cycle before the run has gone past it for good.
 *
 * A step "has a draw" if some cell's fate in it depends on a random number.
 *
 * No generation up to a step with a draw can be on such a cycle. So the run goes on in short stretches, and
 * keeps a copy of the cells from the start of each. In an active universe the last step of a stretch has a
 * draw, or one of the next few has, and that is all the work there is. Otherwise the run goes back to just
 * after the last draw, and waits while the scout looks ahead for a draw or a cycle.
 *
 * The draws depend only on the generation and the place, so generations that are computed twice come out the
 * same. A checkpoint needs nothing of the scout. Calls are collective unless they say otherwise. */
#pragma once

#include "copy.h"

typedef enum { SCOUT_WATCHING, SCOUT_SEEKING_PERIOD, SCOUT_SEEKING_ENTRY, SCOUT_FOUND } ScoutStage;

typedef struct {
    Subdomain *own, *twin; /* this rank's part of the universe, and of its twin or NULL */
    int64_t max_period;
    ScoutStage stage;

    /* No generation before this one is on a cycle. During a stretch, each rank knows only of its own draws.
     * Once the cycle is found, this is its first generation. */
    int64_t earliest;
    /* While seeking the entry (the cycle's first generation): a generation that is on the cycle. */
    int64_t latest;
    int64_t period;      /* the cycle's period; while that is sought, the longest to try from the mark */
    int64_t stretch_end; /* NO_GENERATION between stretches */

    /* The cells at the start of the stretch. While the scout is seeking, `start` holds the present
     * generation. */
    Copy start, twin_start;
    Copy mark; /* the generation that is expected to recur */
    /* Seeking was interrupted: the block holds the present, and `start` the generation that the seeking has
     * reached. */
    bool is_paused;
} Scout;

/* Makes a scout that looks for cycles of up to `max_period`, from the subdomain's generation on. Returns NULL
 * on failure. */
Scout *scout_create(Subdomain *own, Subdomain *twin, int64_t max_period, Error *error);

/* Not collective. It accepts NULL. */
void scout_free(Scout *scout);

static inline bool scout_is_seeking(const Scout *scout)
{
    return scout->stage == SCOUT_SEEKING_PERIOD || scout->stage == SCOUT_SEEKING_ENTRY;
}

/* Before each of the run's passes. It begins a stretch if need be, and returns the generation that the pass
 * must not go beyond. */
int64_t scout_begin_pass(Scout *scout);

/* Not collective: after each of the run's passes. */
void scout_note_pass(Scout *scout, const Pass *pass);

/* Ends any stretch. This may take the subdomains back to an earlier generation of it, and the scout is then
 * seeking. */
void scout_end_stretch(Scout *scout);

/* Does some of the seeking, and takes the generations that it computes off `budget`. It may leave the block
 * in another generation. */
void scout_seek(Scout *scout, int64_t *budget);

/* Puts the present back in the block. The seeking goes on later from where it was. */
void scout_pause(Scout *scout);
