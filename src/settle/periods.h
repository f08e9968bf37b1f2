/* Rules out the periods that a series of numbers does not have. */
#pragma once

#include "engine/team.h"

typedef struct {
    int64_t max_period;
    uint64_t *misfits; /* for each period, how many series do not have it */
    int64_t *borders;  /* working memory for periods_keep */
} Periods;

bool periods_create(Periods *periods, int64_t max_period, int64_t longest_series, Error *error);
void periods_free(Periods *periods);

/* Allows every period again. */
void periods_reset(Periods *periods);

/* Rules out every period that this series does not have. A period that is as long as the series is kept. */
void periods_keep(Periods *periods, const int64_t *series, int64_t count);

/* Collective: what one rank has ruled out is ruled out on all. */
void periods_share(Periods *periods, Team *team);

/* The least period that is left, or 0. */
int64_t periods_least(const Periods *periods);
