#include "laws.h"

#include "base/arithmetic.h"
#include "model/settled.h"

#include <math.h>

/* The limits for explosions and replicators are counted in cells and generations, so that they do not depend
 * on the machine. They are set so that a soup of 16 x 16 ends within about a second. */
enum {
    /* A pattern is an explosion once its population exceeds FREE_CELLS plus CELLS_PER_START_CELL for each
     * cell of the start. That gives a puffer which gains 16 cells in a generation the time to get its
     * code. */
    FREE_CELLS = 1 << 18,
    CELLS_PER_START_CELL = 4,
    /* From generation FIRST_OVERDUE on, the work is limited. The work is the peak population times the
     * generations. The limit is WORK_PER_START_SIDE for each cell of the start's side, which counts as at
     * least LEAST_START_SIDE, plus WORK_PER_START_CELL for each cell of its area. HighLife's replicator is
     * beyond that limit at once. */
    FIRST_OVERDUE = 16000,
    WORK_PER_START_SIDE = 1 << 23,
    WORK_PER_START_CELL = 1 << 17,
    LEAST_START_SIDE = 16,
    /* Life's soups make no replicators, and the longest-lived ones that are known come near the limit's first
     * term. So that term is multiplied by this for Life. */
    LIFE_FACTOR = 64,
    /* Under other rules it is multiplied by this, unless the population leaps as a replicator's does. One
     * that rises steadily may be a puffer that has only just got going, and one that hardly rises may only be
     * boiling in one place. */
    PATIENT_FACTOR = 8
};

static int64_t population_at(PopulationHistory history, int64_t generation)
{
    return history.values[generation - history.first];
}

/* The rise in population over the `period` generations that end in this one. */
static int64_t gain_at(PopulationHistory history, int64_t generation, int64_t period)
{
    return population_at(history, generation) - population_at(history, generation - period);
}

static bool grows_by_period(PopulationHistory history, int64_t period)
{
    for (int64_t last = history.last; last - 3 * period >= history.first; last--) {
        int64_t gains[3];
        for (int i = 0; i < 3; i++)
            gains[i] = gain_at(history, last - i * period, period);
        if (gains[0] <= 0 || gains[0] < gains[1] || gains[0] - gains[1] != gains[1] - gains[2])
            return false;
    }
    return true;
}

int64_t growth_observed_period(PopulationHistory history, int64_t longest)
{
    for (int64_t period = 1; period <= longest; period++)
        if (grows_by_period(history, period))
            return period;
    return 0;
}

/* Whether the gain over `period` generations repeats after `repeat`. */
static bool gain_repeats(PopulationHistory history, int64_t period, int64_t repeat)
{
    for (int64_t last = history.last; last - repeat - period >= history.first; last--)
        if (gain_at(history, last, period) != gain_at(history, last - repeat, period))
            return false;
    return true;
}

GrowthCode growth_linear_law(PopulationHistory history, int64_t longest)
{
    GrowthCode code = {.period = 1, .gain_period = 1};
    while (code.period <= longest && !gain_repeats(history, code.period, code.period))
        code.period++;
    if (code.period > longest)
        return (GrowthCode){0};
    while (!gain_repeats(history, code.period, code.gain_period))
        code.gain_period++;
    for (int64_t i = 0; i < code.period; i++)
        code.gain += gain_at(history, history.last - i, code.gain_period);
    return code.gain > 0 ? code : (GrowthCode){0};
}

typedef struct {
    int64_t trough, peak;
} Extremes;

static Extremes extremes_of(PopulationHistory history, int64_t first, int64_t last)
{
    Extremes extremes = {INT64_MAX, 0};
    for (int64_t generation = first; generation <= last; generation++) {
        extremes.trough = min64(extremes.trough, population_at(history, generation));
        extremes.peak = max64(extremes.peak, population_at(history, generation));
    }
    return extremes;
}

static int64_t sixth_of(PopulationHistory history)
{
    return (history.last - history.first) / GROWTH_PERIODS;
}

/* Whether the least population rises by about the same amount from each third of the history to the next, and
 * the present population is over half the recent peak. */
static bool rises_steadily(PopulationHistory history)
{
    Extremes thirds[3];
    int64_t third = 2 * sixth_of(history);
    for (int64_t i = 0; i < 3; i++)
        thirds[i] = extremes_of(history, history.first + i * third, history.first + (i + 1) * third);
    int64_t earlier = thirds[1].trough - thirds[0].trough, later = thirds[2].trough - thirds[1].trough;
    return earlier > 0 && later > 0 && earlier <= 2 * later && later <= 2 * earlier &&
           2 * population_at(history, history.last) > thirds[2].peak;
}

/* The bend is how much more is gained in the period that ends in this generation than in the one before. */
static int64_t bend_at(PopulationHistory history, int64_t generation, int64_t period)
{
    return gain_at(history, generation, period) - gain_at(history, generation - period, period);
}

/* Whether the bends are periodic. Linear growth of this period adds nothing to the bends, so they then repeat
 * with the oscillators' period. */
static bool bends_repeat(PopulationHistory history, int64_t period)
{
    for (int64_t repeat = 1; repeat <= AUTO_MAX_PERIOD; repeat++) {
        int64_t last = history.last, first = history.first + 2 * period + repeat;
        while (last >= first && bend_at(history, last, period) == bend_at(history, last - repeat, period))
            last--;
        if (last < first)
            return true;
    }
    return false;
}

bool growth_may_be_linear(PopulationHistory history)
{
    /* Every period has a multiple in the upper half of those that are sought. */
    int64_t longest = rises_steadily(history) ? sixth_of(history) : 0;
    for (int64_t period = longest; period > longest / 2; period--)
        if (bends_repeat(history, period))
            return true;
    return false;
}

bool growth_is_explosive(PopulationHistory history, GrowthScale scale)
{
    int64_t allowed =
        saturating_add(FREE_CELLS, saturating_multiply(CELLS_PER_START_CELL, scale.start_cells));
    return population_at(history, history.last) > max64(allowed, 2 * history.values[0]);
}

bool growth_is_overdue(PopulationHistory history, GrowthScale scale)
{
    if (scale.generations < FIRST_OVERDUE)
        return false;
    int64_t early_end = history.first + sixth_of(history);
    int64_t early_peak = extremes_of(history, history.first, early_end).peak;
    int64_t peak = extremes_of(history, early_end, history.last).peak;
    bool leaps = 2 * peak > 3 * early_peak && !rises_steadily(history);
    int64_t factor = LIFE_FACTOR;
    if (!scale.is_life)
        factor = leaps ? 1 : PATIENT_FACTOR;
    int64_t side = max64(LEAST_START_SIDE, (int64_t)sqrt((double)scale.start_cells));
    int64_t allowed = saturating_add(saturating_multiply(side * factor, WORK_PER_START_SIDE),
                                     saturating_multiply(scale.start_cells, WORK_PER_START_CELL));
    return peak > early_peak && saturating_multiply(peak, scale.generations) > allowed;
}
