/* The observer that takes a job's counts and maps to statistics.h5. */
#pragma once

#include "job.h"
#include "store/table/statistics/statistics.h"

/* Collective, once the job has its simulation. The statistics must have been published. The job owns them
 * from now on, also if this fails. */
bool recorder_observe(Job *job, Statistics *statistics, const StatisticsPlan *plan, Error *error);
