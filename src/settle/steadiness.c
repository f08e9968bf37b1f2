#include "steadiness.h"

#include "base/arithmetic.h"

#include <inttypes.h>
#include <math.h>

/* The warning comes once the mean has been steady for this many generations and also this many epochs. */
enum { STEADY_GENERATIONS = 6000, STEADY_EPOCHS = 4 };

int64_t history_periodic_from(PopulationHistory history, int64_t period, int64_t floor)
{
    int64_t index = history.last - period - history.first;
    while (index >= floor - history.first && history.values[index] == history.values[index + period])
        index--;
    return max64(history.first + index + 1, floor);
}

/* Two epochs hold three of the longest periods, so their least period is the population's own. If that period
 * is new, it cannot have held through the two epochs of the last call, and so it began within the history. */
void steadiness_track(PopulationCycle *cycle, PopulationHistory history, int64_t epoch, Periods *periods)
{
    if (history.last - history.first < 2 * epoch)
        return;
    periods_reset(periods);
    periods_keep(periods, history.values + history.last - 2 * epoch - history.first, 2 * epoch + 1);
    int64_t period = periods_least(periods);
    if (period == cycle->period)
        return;
    int64_t from = period ? history_periodic_from(history, period, history.first) : 0;
    *cycle = (PopulationCycle){from, period, from == history.first && from > 0};
}

/* Steady means that the population's mean drifts by much less than the population swings. */
void steadiness_warn(Drift *drift, PopulationHistory history, int64_t epoch, int64_t max_period,
                     bool population_will_do, const Log *log)
{
    double mean = 0, least = INFINITY, most = 0;
    for (int64_t generation = history.last - epoch; generation <= history.last; generation++) {
        double population = (double)history.values[generation - history.first];
        mean += population / (double)(epoch + 1);
        least = fmin(least, population);
        most = fmax(most, population);
    }
    if (fabs(mean - drift->mean) > (most - least) / 4 + 0.01) {
        drift->mean = mean;
        drift->since = history.last;
    }
    if (drift->has_warned || history.last - drift->since < max64(STEADY_GENERATIONS, STEADY_EPOCHS * epoch))
        return;
    drift->has_warned = true;
    log_warning(log,
                "the population has been steady since generation %" PRId64
                ", but nothing repeats within run.max_period = %" PRId64
                ", which may be too small. The universe's period is the least common multiple of its "
                "oscillators', and of the time that any ship takes to go round%s",
                drift->since, max_period,
                population_will_do
                    ? ""
                    : ". With run.stop_when_settled=population, it is enough that the population repeats");
}
