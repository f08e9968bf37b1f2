/* Paths as users write them. The files need not exist. */
#pragma once

#include "base/error.h"

#include <limits.h>

/* Expands a leading ~/, and starts a relative name from `folder` unless that is NULL. */
bool path_parse(char path[PATH_MAX], const char *folder, const char *name, Error *error);

/* The same, and what is still relative then starts from the working directory. */
bool path_parse_absolute(char path[PATH_MAX], const char *folder, const char *name, Error *error);
