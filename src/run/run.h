/* The part of a job that looks after an output directory, where a run keeps its statistics, its states and
 * its summary. Calls are collective unless they say otherwise. */
#pragma once

#include "job/states.h"
#include "origin.h"

/* Starts a job whose settings are final, such as a study's member, in its output.directory. The job goes on
 * from the newest good checkpoint if run.restart says so, and otherwise starts at generation 0. It refuses a
 * directory with another run's files. */
bool job_start_in_directory(Job *job, Error *error);

/* A caller that takes its settings from the checkpoint cannot use job_start_in_directory. It calls
 * run_observe, the functions of origin.h, and run_begin itself. */
typedef struct {
    Directory directory;
    Origin origin;
    States *states;          /* NULL without a directory */
    double last_claim_check; /* on rank 0 */
} Run;

/* Adds the observer that heeds the stop file and writes the summary. The job owns it. NULL on failure. */
Run *run_observe(Job *job, bool overwrite, Error *error);

/* Takes the directory, and adds the observers that write to it. Call it after origin_decide, and after
 * job_resume if there is a state. This is the first step that changes any files. If the job is stopped while
 * it makes generation 0, this records the stop, and fails with LIFE_INTERRUPTED. */
bool run_begin(Run *run, Error *error);

/* Not collective. Describes the statistics that the job will write. */
StatisticsPlan run_statistics_plan(const Origin *origin);
