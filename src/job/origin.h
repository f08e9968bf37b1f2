/* Where a job starts from, and what that means for the files already in its directory. Nothing here writes.
 */
#pragma once

#include "config/request.h"
#include "store/directory/directory.h"
#include "store/state/state.h"
#include "store/table/statistics.h"

typedef enum {
    CLEAR_NOTHING,
    CLEAR_LATER, /* the states past the first generation */
    CLEAR_ALL
} Clearing;

/* Start it as {0} with a log. */
typedef struct {
    const Log *log;

    /* On rank 0, from origin_survey. The directory is listed only this once in a job. */
    Listing listing;
    int64_t completed_at; /* the generation at which the summary says that the run was complete, or -1 */

    /* From origin_find. */
    int64_t passed_over; /* the newest checkpoints, which are damaged */
    bool has_state;      /* or else it starts at generation 0 */
    Path path;
    StateHeader header;

    /* From origin_decide. */
    Clearing clearing;
    StateList cleared[STATE_KINDS]; /* on rank 0: the states to remove, which the listing no longer has */
    StatisticsStart statistics;
    bool is_own_checkpoint;  /* the state is a checkpoint in the output directory */
    bool has_first_snapshot; /* the directory has one of the first generation already */
    bool is_finished;        /* there is nothing to do */
} Origin;

/* On rank 0: looks at what the directory holds. */
bool origin_survey(Origin *origin, const char *directory, RestartKind restart, Error *error);

/* Collective: finds the state that `run` asks for, and reads its header. Its cells are checked when they are
 * loaded. */
bool origin_find(Origin *origin, Team *team, const RunSettings *run, const char *directory, Error *error);

/* After the state has failed with this error: whether origin_find may go on to an older checkpoint. */
bool origin_pass_over(Origin *origin, const RunSettings *run, const Error *error);

/* On rank 0, before the pattern is read: the refusals that need no more than the survey. */
bool origin_check_directory(const Origin *origin, const Settings *preview, bool overwrite, Error *error);

/* On rank 0: refuses whatever else would lose work, and decides the rest. origin_share tells the other ranks.
 */
bool origin_decide(Origin *origin, const Settings *settings, bool overwrite, Error *error);
void origin_share(Origin *origin, Team *team);

/* On rank 0, once the state has proved sound: logs what was decided, where a user might expect otherwise. */
void origin_explain(const Origin *origin, const Settings *settings, bool overwrite);

/* Collective: the generation of a checkpoint in the listing, counted from the newest. -1 if there are no
 * more. */
int64_t origin_checkpoint_at(const Origin *origin, Team *team, int64_t index);

/* The repeat that the state records, if it is a reason for this job to stop. */
Settled origin_settled(const Origin *origin, const RunSettings *run);

static inline int64_t origin_generation(const Origin *origin)
{
    return origin->has_state ? origin->header.generation : 0;
}

void origin_free(Origin *origin);
