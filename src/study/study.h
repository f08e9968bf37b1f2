/* One job of a study: many universes, its members, with their results in one file. Both calls are collective,
 * and only rank 0 has the request. */
#pragma once

#include "job/program.h"

/* Finds out whether the request is for a study. It is if it has anything in [study], or restarts in a
 * directory that holds a study. */
bool study_is_asked_for(const Program *program, const Request *request, bool *is_asked_for, Error *error);

/* Runs the study until it has all its members, or is stopped. */
bool study_run(Program *program, Request *request, Error *error);
