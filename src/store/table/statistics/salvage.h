/* Finds the rows that a statistics file still holds, after a kill or if it is corrupt. It only reads the
 * file. */
#pragma once

#include "base/log.h"
#include "store/table/table.h"
#include "tracks.h"

/* Collective. Sets the `rows` of the layout's tables to the number of valid rows up to generation `limit`,
 * and warns of rows that are missing. On rank 0, *is_corrupt says whether the file should be set aside. */
bool salvage_rows(Team *team, const char *path, int64_t limit, const Log *log, TableFile *layout,
                  bool *is_corrupt, Error *error);
