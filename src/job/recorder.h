/* The observer that takes a job's counts and maps to statistics.h5. */
#pragma once

#include "job.h"
#include "store/table/statistics/statistics.h"

/* Collective. Call it once the job has its simulation, and the statistics have been published. The job owns
 * the statistics from now on, even if this fails. */
bool recorder_observe(Job *job, Statistics *statistics, const StatisticsPlan *plan, Error *error);
