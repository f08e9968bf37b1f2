/* Whether a file comes from a job's own run. The same [universe] and [start] are the same run, wherever it
 * was computed. Only rank 0 calls these, and they fail only for lack of memory. */
#pragma once

#include "job.h"

typedef enum { LINEAGE_UNKNOWN, LINEAGE_SAME_RUN, LINEAGE_OTHER_RUN } Lineage;

/* The settings that a file records. They are known unless the config is NULL or cannot be understood. */
bool lineage_read_settings(const char *config, Settings *settings, bool *is_known, Error *error);

bool lineage_of(const Provenance *recorded, const Job *job, Lineage *lineage, Error *error);
