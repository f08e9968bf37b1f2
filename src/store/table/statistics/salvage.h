/* Finds what a statistics file still holds, after a kill or after damage. It only reads the file. */
#pragma once

#include "statistics.h"
#include "store/table/table.h"

/* The first columns of both tracks. The counts follow. */
enum { COLUMN_GENERATION, COLUMN_CHECK, COLUMN_FIRST_COUNT };

/* From the weighted sum of a row's counts. It is never negative. */
static inline int64_t check_value(uint64_t sum, int64_t generation)
{
    return (int64_t)(mix64(sum ^ mix64((uint64_t)generation)) >> 1);
}

/* Collective. Sets the tables' `rows` to the valid ones up to the plan's first generation, and warns of those
 * that are missing. Rank 0 learns whether the file is damaged, and so should be set aside. */
bool salvage_rows(Team *team, const char *path, const StatisticsPlan *plan, TableFile *layout,
                  bool *is_damaged, Error *error);
