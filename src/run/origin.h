/* A job's origin is the state that it starts from, or generation 0. The origin decides what happens to the
 * files in the output directory. They are continued, cut back or replaced, or the job is refused because it
 * would lose work. No call here changes those files. */
#pragma once

#include "job/job.h"
#include "store/directory/directory.h"
#include "store/table/statistics/statistics.h"

/* Set the first three fields, and leave the others 0. */
typedef struct {
    Job *job;
    Directory *directory; /* on rank 0; it is empty for a job without one */
    bool overwrite;

    /* On rank 0: the generation at which summary.json says that the run was completed, or -1. */
    int64_t completed_at;

    int64_t passed_over; /* how many of the newest checkpoints have proved unusable */
    bool has_state;      /* if false, the run starts at generation 0 */
    Path path;           /* of the state */
    StateHeader header;

    struct {
        StatisticsStart statistics;
        bool is_own_checkpoint;  /* the state is a checkpoint in the output directory */
        bool has_first_snapshot; /* the directory has a snapshot of the job's first generation already */
        bool is_finished;        /* there is nothing to do */
    } decided;
} Origin;

/* On rank 0, before the other calls. Opens the directory if the settings have one, and for a restart reads
 * its summary. With `claims`, it also claims the directory. */
bool origin_open_directory(Origin *origin, const Settings *settings, bool claims, Error *error);

/* Collective. Finds the state that run.restart asks for, and reads its header. The cells are checked only
 * when they are loaded. It refuses a job that would lose work, as far as run.restart and output.directory
 * show that. */
bool origin_find(Origin *origin, Error *error);

/* Call this after the state has failed with `error`. If origin_find may go on to an older checkpoint, this
 * logs a warning and returns true. */
bool origin_pass_over(Origin *origin, const Error *error);

/* On rank 0. An older checkpoint may come from a job that was meant to end sooner than the last job. If
 * used.ini is from the same run, this copies its run.generations, run.stop_when_settled and run.max_period to
 * the checkpoint's settings, `stored`. */
bool origin_take_last_goal(const Origin *origin, Settings *stored, Error *error);

/* On rank 0: refuses a directory that holds a different run from the job's. */
bool origin_check_is_own(const Origin *origin, Error *error);

/* Collective, once the settings are final: refuses whatever else would lose work, fills in `decided`, and
 * marks the files that become obsolete. */
bool origin_decide(Origin *origin, Error *error);

/* On rank 0, once the state has proved sound: logs those decisions that a user might not expect. */
void origin_explain(const Origin *origin);

/* Collective. Marks the checkpoints that are corrupt or belong to another run. Those are never removed, and
 * do not count towards output.checkpoint_keep. */
bool origin_spare_checkpoints(Origin *origin, Error *error);

static inline int64_t origin_generation(const Origin *origin)
{
    return origin->has_state ? origin->header.generation : 0;
}
