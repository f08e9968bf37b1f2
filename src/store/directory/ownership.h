/* Decides whether life-mpi wrote a file that has one of its names. Only such files are removed or replaced.
 */
#pragma once

#include "names.h"

/* It fails only if the system cannot tell. What is missing, or an empty file, counts as ours, since removing
 * it loses nothing. */
bool file_is_ours(const char *directory, Name name, bool *is_ours, Error *error);

/* Whether the directory has a study.h5 that says that it is ours, or that is corrupt and has a study's
 * used.ini beside it. */
bool directory_holds_study(const char *directory, bool *holds_study, Error *error);

/* For the directory of a member that is about to run. */
bool directory_check_is_no_link(const char *path, Error *error);
