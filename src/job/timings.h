/* The observer that keeps timings.h5: where each rank's time went, in each job of a run. */
#pragma once

#include "job.h"
#include "store/directory/directory.h"

/* Collective. Adds the observer, which the job owns. With `continues`, the earlier jobs in the directory's
 * timings.h5 are kept. */
bool timings_observe(Job *job, Directory *directory, bool continues, Error *error);

/* Collective, and needs no observer. After job_take_outcome, it adds all ranks' times to the outcome. */
void timings_sum_up(Job *job);
