#pragma once

#include "job.h"

/* Collective. Begins any search for a repeat, or goes on with the one in the state that the job resumes. The
 * header is NULL at generation 0. */
bool job_start_search(Job *job, const char *path, StateHeader *header, Error *error);

/* Not collective. Puts in the outcome what the last advance has found. */
void job_note_settling(Job *job);
