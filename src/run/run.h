/* A run is a job that keeps its statistics, its states and its summary in an output directory. Calls are
 * collective. */
#pragma once

#include "job/states.h"
#include "origin.h"

/* Starts a job whose settings are final, such as a study's member, in their output.directory. It goes on from
 * the newest good checkpoint if run.restart says so, and else starts again. It refuses another run's files.
 */
bool job_start_in_directory(Job *job, Error *error);

/* For a caller that finds the settings on the way, these are the steps of that. */
typedef struct {
    Directory directory;
    Origin origin;
    States *states;          /* NULL without a directory */
    double last_claim_check; /* on rank 0 */
} Run;

/* Adds the observer that heeds the stop file and writes the summary. The job owns it. NULL on failure. */
Run *run_observe(Job *job, bool overwrite, Error *error);

/* After origin_decide, and job_resume if there is a state. This is the first step that changes anything. If
 * the job is stopped while it makes generation 0, this records the stop, and fails with LIFE_INTERRUPTED. */
bool run_begin(Run *run, Error *error);

/* Not collective. */
StatisticsPlan run_statistics_plan(const Origin *origin);
