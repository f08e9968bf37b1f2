/* Finds out whether a file comes from a job's own run. Files with the same [universe] and [start] belong to
 * the same run, wherever they were computed. Only rank 0 calls these functions, and they fail only for lack
 * of memory. */
#pragma once

#include "job.h"

typedef enum { LINEAGE_UNKNOWN, LINEAGE_SAME_RUN, LINEAGE_OTHER_RUN } Lineage;

/* Reads the settings from the `config` text of a file. *is_known is false if the text is NULL or cannot be
 * understood. Otherwise the caller frees the settings. */
bool lineage_read_settings(const char *config, Settings *settings, bool *is_known, Error *error);

/* Compares a file's settings, map size and pattern digest with the job's. */
bool lineage_of(const Provenance *recorded, const Job *job, Lineage *lineage, Error *error);
