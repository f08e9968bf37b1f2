/* The observer that saves checkpoints and snapshots. Calls are collective unless they say otherwise.
 *
 * A job with an output directory writes its states in the background while it computes on, one state at a
 * time. Such a state is pending, and counts only once it has been published.
 *
 * Such a job also leaves room on the disk for its next checkpoint. Statistics and snapshots are written only
 * if that room stays free. The room is checked again after each checkpoint that has not replaced an old one.
 * So a job that runs out of room can still save its work. */
#pragma once

#include "job.h"
#include "store/directory/directory.h"

typedef struct States States;

/* Adds the observer, which the job owns. The directory must outlive it. NULL on failure. */
States *states_observe(Job *job, Directory *directory, bool has_first_snapshot, Error *error);

/* Starts a job that has no directory, which is a study's member. The job keeps one checkpoint in `path`, and
 * writes it only while the claim holds. The path and the claim must outlive the job. With `may_resume`, the
 * job goes on from that file, unless the file is missing or corrupt. */
bool job_start_with_checkpoint(Job *job, const char *path, const ClaimMark *claim, bool may_resume,
                               Error *error);

/* Saves the present generation, and waits until that is published. */
bool states_save(States *states, Job *job, NameKind kind, Error *error);

/* Waits until the pending state, if there is one, is published. */
bool states_await(Job *job, Error *error);

/* Measures how much room the job's cells would take on disk. The estimates below use the last measurement, or
 * the settings if there is none. */
bool states_measure(Job *job, Error *error);

/* Not collective. These say whether states are expected to be sparse, and how many bytes a state's cells may
 * need. */
bool states_are_sparse(const Job *job);
int64_t states_cell_bytes(const Job *job, NameKind kind);

/* On rank 0, after job_describe: the most that a state of this kind takes on disk. It is 0 for a checkpoint
 * if the job writes none. */
int64_t states_bytes(const Job *job, NameKind kind);

/* Tests whether the job's directory has room for a state, and after a snapshot for a checkpoint too. If it
 * fails because the disk is full or the quota is used up, it sets *lacks_room. */
bool states_check_room(const Job *job, NameKind kind, bool *lacks_room, Error *error);
