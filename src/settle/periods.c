#include "periods.h"

#include "base/arithmetic.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

int64_t periods_bytes(int64_t max_period, int64_t longest_series)
{
    return 8 * (max_period + 1 + longest_series);
}

bool periods_create(Periods *periods, int64_t max_period, int64_t longest_series, Error *error)
{
    *periods = (Periods){max_period, memory_allocate(max_period + 1, sizeof *periods->objections, error),
                         memory_allocate(longest_series, sizeof *periods->borders, error)};
    return periods->objections && periods->borders;
}

void periods_free(Periods *periods)
{
    free(periods->objections);
    free(periods->borders);
}

void periods_reset(Periods *periods)
{
    memset(periods->objections, 0, (size_t)(periods->max_period + 1) * sizeof *periods->objections);
}

/* A series has period p where its first and last count - p entries are the same, which is the prefix function
 * of Knuth, Morris and Pratt. */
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
            periods->objections[period]++;
}

void periods_share(Periods *periods, Team *team)
{
    team_sum(team, periods->objections, periods->max_period + 1);
}

int64_t periods_least(const Periods *periods)
{
    for (int64_t period = 1; period <= periods->max_period; period++)
        if (!periods->objections[period])
            return period;
    return 0;
}
