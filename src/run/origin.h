/* Where a run starts from, and what that means for the files in its directory: they are continued, cut back
 * or replaced, or the job is refused because it would lose work. Nothing here writes. */
#pragma once

#include "job/job.h"
#include "store/directory/directory.h"
#include "store/table/statistics/statistics.h"

/* Start it as {0} with its first three fields. */
typedef struct {
    Job *job;
    Directory *directory; /* on rank 0; it is empty for a job without one */
    bool overwrite;

    int64_t completed_at; /* on rank 0: where the summary says that the run was complete, or -1 */

    int64_t passed_over; /* so many of the newest checkpoints are corrupt */
    bool has_state;      /* or else the run starts at generation 0 */
    Path path;
    StateHeader header;

    struct {
        StatisticsStart statistics;
        bool is_own_checkpoint;  /* the state is a checkpoint in the output directory */
        bool has_first_snapshot; /* the directory has one of the first generation already */
        bool is_finished;        /* there is nothing to do */
    } decided;
} Origin;

/* On rank 0, first: opens the directory, if the settings have one, and reads its summary. */
bool origin_open_directory(Origin *origin, const Settings *settings, bool claims, Error *error);

/* Collective: finds the state that run.restart asks for, and reads its header. The cells are checked only
 * when they are loaded. It makes the refusals that need no more than run.restart and output.directory. */
bool origin_find(Origin *origin, Error *error);

/* After the state has failed with this error: whether origin_find may go on to an older checkpoint. */
bool origin_pass_over(Origin *origin, const Error *error);

/* On rank 0. An older checkpoint may be from a job that was to end sooner. This gives its settings the end
 * that the last job had, if used.ini is from the same run. */
bool origin_take_last_goal(const Origin *origin, Settings *stored, Error *error);

/* On rank 0: refuses a directory that holds another run than the job's. */
bool origin_check_is_own(const Origin *origin, Error *error);

/* Collective, once the settings are final: refuses whatever else would lose work, fills in `decided`, and
 * marks the files that become obsolete. */
bool origin_decide(Origin *origin, Error *error);

/* On rank 0, once the state has proved sound: logs what was decided, where a user might expect otherwise. */
void origin_explain(const Origin *origin);

/* Collective: spares from pruning the checkpoints that are corrupt or another run's. */
bool origin_spare_checkpoints(Origin *origin, Error *error);

static inline int64_t origin_generation(const Origin *origin)
{
    return origin->has_state ? origin->header.generation : 0;
}
