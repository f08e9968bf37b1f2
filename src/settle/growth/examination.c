/* The steps of an examination:
 *
 *   1. The census lists the present objects as sightings (census/species.h). The swings in the population of
 *      its oscillators and ships are subtracted from the history, so that those which the growth never
 *      touches do not lengthen its period. What is left must grow linearly.
 *   2. The universe runs ahead for some of those periods, and the census sights it again. The law must have
 *      held all the while.
 *   3. The two sightings show what moves where (ways.h). */
#include "examination.h"

#include "base/memory.h"
#include "engine/gather.h"
#include "settle/ships/forecast.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Every rank holds two lists of up to this many sightings, which take 16 MiB each. */
    MOST_SIGHTINGS = 1 << 18,
    /* An engine that is mirrored or turned after each period of its population is the same after four. */
    PERIODS_IN_LEAD = 4,
    LEAST_LEAD = 1000
};

void examination_free(Examination *examination)
{
    free(examination->populations.values);
    free(examination->present.at);
    free(examination->ahead.at);
    *examination = (Examination){0};
}

/* Lists the block's objects in `sightings`, and sets `examination->code` to the linear law of the
 * populations, which must end in the block's generation. The law is sought both with and without the
 * oscillators' swings. Some oscillators are the growth's own products, and subtracting those can lengthen the
 * period, so the shorter period wins. */
static bool find_law(Examination *examination, Subdomain *own, PopulationHistory populations, int64_t longest,
                     Sightings *sightings, Error *error)
{
    int64_t count = populations.last - populations.first + 1;
    int64_t *series = team_allocate(own->team, count, sizeof *series, error);
    TRY(series);
    *sightings = (Sightings){.most = MOST_SIGHTINGS, .swings = series, .generations = count};
    Universe universe = forecast_outline(own);
    CensusSubject subject = {&universe, &own->plan->stencil, subdomain_reader(own), longest / 2};
    bool ok = census_sight(own->team, &subject, sightings, error);
    for (int64_t i = 0; i < count; i++)
        series[i] = populations.values[i] - series[i];
    GrowthCode plain = growth_linear_law(populations, longest);
    GrowthCode smoothed =
        growth_linear_law((PopulationHistory){series, populations.first, populations.last}, longest);
    bool is_shorter = smoothed.period && (!plain.period || smoothed.period <= plain.period);
    examination->code = is_shorter ? smoothed : plain;
    free(series);
    return ok;
}

static bool begin(Examination *examination, Subdomain *own, PopulationHistory history, int64_t longest,
                  Error *error)
{
    TRY(find_law(examination, own, history, longest, &examination->present, error));
    if (!examination->code.period || examination->present.are_too_many) {
        examination->verdict = examination->code.period ? GROWTH_IS_TOO_LARGE : GROWTH_IS_NOT_LINEAR;
        return true;
    }
    examination->lead = round_up(LEAST_LEAD, PERIODS_IN_LEAD * examination->code.period);
    int64_t count = history.last - history.first + 1;
    int64_t *values = team_allocate(own->team, count + examination->lead, sizeof *values, error);
    TRY(values);
    memcpy(values, history.values, (size_t)count * sizeof *values);
    examination->populations = (PopulationHistory){values, history.first, history.last};
    return true;
}

static bool conclude(Examination *examination, Subdomain *own, int64_t longest, Error *error)
{
    TRY(find_law(examination, own, examination->populations, longest, &examination->ahead, error));
    WaysVerdict ways = WAYS_ARE_BLOCKED;
    bool ok = !examination->code.period ||
              ways_judge(&examination->present, &examination->ahead, examination->lead, &ways, error);
    if (ways == WAYS_ARE_CLEAR)
        examination->verdict = GROWTH_HAS_CODE;
    else if (ways == WAYS_ARE_BLOCKED)
        examination->verdict = GROWTH_IS_BLOCKED;
    else
        examination->verdict = GROWTH_IS_TOO_LARGE;
    return team_agree(own->team, ok, error);
}

bool examination_step(Examination *examination, Subdomain *own, PopulationHistory history, int64_t *budget,
                      Error *error)
{
    int64_t longest = (history.last - history.first) / GROWTH_PERIODS;
    PopulationHistory *ahead = &examination->populations;
    if (!ahead->values)
        return begin(examination, own, history, longest, error);
    if (ahead->last == history.last + examination->lead)
        return conclude(examination, own, longest, error);
    Counts counts[MAX_PASS_GENERATIONS];
    int64_t done = forecast_count_pass(own, history.last + examination->lead - ahead->last, counts, budget);
    for (int64_t i = 0; i < done; i++)
        ahead->values[++ahead->last - ahead->first] = counts[i].population;
    return true;
}
