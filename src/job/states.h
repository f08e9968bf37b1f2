/* The observer that saves checkpoints and snapshots. Calls are collective unless they say otherwise.
 *
 * In a directory, a job always leaves room on the disk for its next checkpoint. Statistics and snapshots are
 * written only if that room stays free, and it is looked for again after each checkpoint that has freed none.
 * So a job that runs out of room can still save its work. */
#pragma once

#include "job.h"
#include "store/directory/directory.h"

typedef struct States States;

/* Adds the observer, which the job owns. The directory must outlive it. NULL on failure. */
States *states_observe(Job *job, Directory *directory, bool has_first_snapshot, Error *error);

/* Starts a job that has no directory. It keeps one checkpoint in `path`, which must outlive it, and only so
 * that it can go on. With `may_resume` it goes on from that file, unless that is missing or damaged. */
bool job_start_with_checkpoint(Job *job, const char *path, bool may_resume, Error *error);

/* Saves the present generation. */
bool states_save(States *states, Job *job, NameKind kind, Error *error);

/* Not collective: the bytes of the cells in a snapshot. */
int64_t snapshot_cell_bytes(const Job *job);

/* On rank 0, after job_describe: the most that a state takes on disk, or 0 if the job writes none such. */
int64_t states_bytes(const Job *job, NameKind kind);

/* Tries out the room in the job's directory for a state, and for a checkpoint after a snapshot. It fails with
 * `lacks_room` on a full disk or an exhausted quota. */
bool states_check_room(const Job *job, NameKind kind, bool *lacks_room, Error *error);
