/* The observer that saves checkpoints and snapshots. Calls are collective unless they say otherwise.
 *
 * In a directory, states are written behind the computing, one at a time, and count only once they are
 * published.
 *
 * There a job always leaves room on the disk for its next checkpoint. Statistics and snapshots are
 * written only if that room stays free, and it is looked for again after each checkpoint that has freed none.
 * So a job that runs out of room can still save its work. */
#pragma once

#include "job.h"
#include "store/directory/directory.h"

typedef struct States States;

/* Adds the observer, which the job owns. The directory must outlive it. NULL on failure. */
States *states_observe(Job *job, Directory *directory, bool has_first_snapshot, Error *error);

/* Starts a job that has no directory. It keeps one checkpoint in `path`, only so that it can go on, and only
 * while the claim holds. Both must outlive it. With `may_resume` it goes on from that file, unless that is
 * missing or corrupt. */
bool job_start_with_checkpoint(Job *job, const char *path, const ClaimMark *claim, bool may_resume,
                               Error *error);

/* Saves the present generation, and waits until that is published. */
bool states_save(States *states, Job *job, NameKind kind, Error *error);

/* Waits until the state on its way, if there is one, is published. */
bool states_await(Job *job, Error *error);

/* Looks at the job's cells, on which the sizes below depend. Until then those go by its settings. */
bool states_measure(Job *job, Error *error);

/* Not collective: whether states are taken to be mostly empty, and the room that their cells may need. */
bool states_are_sparse(const Job *job);
int64_t states_cell_bytes(const Job *job, NameKind kind);

/* On rank 0, after job_describe: the most that a state takes on disk, or 0 if the job writes none such. */
int64_t states_bytes(const Job *job, NameKind kind);

/* Tries out the room in the job's directory for a state, and for a checkpoint after a snapshot. It fails with
 * `lacks_room` on a full disk or an exhausted quota. */
bool states_check_room(const Job *job, NameKind kind, bool *lacks_room, Error *error);
