#include "periods.h"

#include "base/arithmetic.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

bool periods_create(Periods *periods, int64_t max_period, int64_t longest_series, Error *error)
{
    *periods = (Periods){max_period, memory_allocate(max_period + 1, sizeof *periods->misfits, error),
                         memory_allocate(longest_series, sizeof *periods->borders, error)};
    return periods->misfits && periods->borders;
}

void periods_free(Periods *periods)
{
    free(periods->misfits);
    free(periods->borders);
}

void periods_reset(Periods *periods)
{
    memset(periods->misfits, 0, (size_t)(periods->max_period + 1) * sizeof *periods->misfits);
}

/* A series has period p if its first count - p entries equal its last count - p. Such a stretch is called a
 * border, and the prefix function of Knuth, Morris and Pratt finds all borders in linear time. */
void periods_keep(Periods *periods, const int64_t *series, int64_t count)
{
    if (count < 2)
        return;
    int64_t *borders = periods->borders;
    borders[0] = 0;
    for (int64_t i = 1, border = 0; i < count; borders[i++] = border) {
        while (border > 0 && series[i] != series[border])
            border = borders[border - 1];
        border += series[i] == series[border];
    }
    for (int64_t period = 1, border = borders[count - 1]; period <= min64(periods->max_period, count - 1);
         period++)
        if (period == count - border)
            border = borders[border - 1];
        else
            periods->misfits[period]++;
}

void periods_share(Periods *periods, Team *team)
{
    team_sum(team, periods->misfits, periods->max_period + 1);
}

int64_t periods_least(const Periods *periods)
{
    for (int64_t period = 1; period <= periods->max_period; period++)
        if (!periods->misfits[period])
            return period;
    return 0;
}
