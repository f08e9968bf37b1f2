/* Decides whether life-mpi wrote a file that has one of its names. Only such files are removed or replaced.
 */
#pragma once

#include "names.h"

/* Finds out whether life-mpi wrote the file with this name. A missing or empty file counts as ours, since
 * removing it loses nothing. The call fails only if the system cannot tell. */
bool file_is_ours(const char *directory, Name name, bool *is_ours, Error *error);

/* Whether the directory has a study.h5 or its copy, and either that file or used.ini shows that it comes from
 * a study of life-mpi. */
bool directory_holds_study(const char *directory, bool *holds_study, Error *error);

/* Refuses a symbolic link in the place of a member's directory, since a study writes only inside its own
 * directory. */
bool directory_check_is_no_link(const char *path, Error *error);
