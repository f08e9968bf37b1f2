/* The start and the end of a lone run's log. */
#pragma once

#include "config/request.h"
#include "origin.h"

/* On rank 0: logs what will run. With --check, it also prints the need for disk space and all the settings.
 * It fails if the disk has no room for the job. */
bool report_opening(const Origin *origin, const Options *options, const char *binding, Error *error);

/* Collective: the result, the rate, and where the ranks' time went. */
void report_closing(Job *job);
