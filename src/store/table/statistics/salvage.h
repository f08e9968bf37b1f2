/* Finds what a statistics file still holds, after a kill or after damage. It only reads the file. */
#pragma once

#include "base/log.h"
#include "store/table/table.h"
#include "tracks.h"

/* Collective. Sets the tables' `rows` to the valid ones up to generation `limit`, and warns of those
 * that are missing. Rank 0 learns whether the file is corrupt, and so should be set aside. */
bool salvage_rows(Team *team, const char *path, int64_t limit, const Log *log, TableFile *layout,
                  bool *is_corrupt, Error *error);
