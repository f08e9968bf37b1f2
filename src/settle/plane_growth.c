/* Decides when a run on the plane ends as growing:
 *
 *   - An explosion ends as soon as a look sees it.
 *   - Where the history shows periodic gains, or has risen in some other way, the growth is examined. Linear
 *     growth with nothing in its way ends with its code. Other periodic growth ends without one.
 *   - Whatever else keeps rising, such as a replicator, ends once it has used up its work.
 *
 * All of this depends only on the cells and the generation, and so not on ranks or restarts. */
#include "parts.h"

/* Up to this generation, periodic gains are examined at every look. Later they are examined only when
 * is_time_to_retry says so, or a gun with something in its way would slow the run down too much. */
enum { LAST_EAGER_EXAMINATION = 2 * EARLIEST_GROWTH };

static GrowthScale scale_of(const Finder *finder)
{
    const Plan *plan = finder->cycle.own->plan;
    return (GrowthScale){.start_cells = max64(finder->plan.start_cells,
                                              saturating_multiply(plan->box.rows, plan->box.columns)),
                         .generations = finder->history.last - finder->plan.start_generation,
                         .is_life = plan->stencil.kind == STENCIL_LIFE};
}

static int64_t observed_period(const Finder *finder)
{
    return growth_observed_period(finder->history,
                                  plane_history_span(finder->plan.max_period) / GROWTH_PERIODS);
}

static void end_as_growing(Finder *finder, int64_t period, GrowthCode code)
{
    finder->ending = (Settled){.is_growing = true, .growth_period = period, .growth = code};
}

void plane_look_for_growth(Finder *finder, bool is_full_look)
{
    PopulationHistory history = finder->history;
    GrowthScale scale = scale_of(finder);
    if (growth_is_explosive(history, scale)) {
        end_as_growing(finder, 0, (GrowthCode){0});
        return;
    }
    if (!is_full_look || history.last - history.first < plane_history_span(finder->plan.max_period))
        return;
    int64_t period = observed_period(finder);
    bool is_overdue = growth_is_overdue(history, scale);
    bool is_retry = is_time_to_retry(scale.generations - scale.generations % PLANE_EPOCH);
    bool can_examine = census_supports(&finder->cycle.own->plan->stencil);
    bool is_linear =
        period && growth_linear_law(history, (history.last - history.first) / GROWTH_PERIODS).period;
    bool is_due = is_linear ? is_overdue || is_retry || scale.generations <= LAST_EAGER_EXAMINATION
                            /* Oscillators that the growth never touches may hide its period. */
                            : !period && !is_overdue && is_retry && growth_may_be_linear(history);
    if (can_examine && is_due)
        cycle_set_aside(&finder->cycle, CYCLE_EXAMINING_GROWTH);
    else if (is_overdue || (period && !(can_examine && is_linear)))
        end_as_growing(finder, period, (GrowthCode){0});
}

bool plane_examine_growth(Finder *finder, int64_t *budget, Error *error)
{
    Cycle *cycle = &finder->cycle;
    Examination *examination = &finder->examination;
    cycle_resume(cycle);
    TRY(examination_step(examination, cycle->own, finder->history, budget, error));
    if (examination->verdict == EXAMINATION_GOES_ON)
        return true;
    if (examination->verdict == GROWTH_HAS_CODE)
        end_as_growing(finder, examination->code.period, examination->code);
    else if (examination->verdict == GROWTH_IS_TOO_LARGE ||
             growth_is_overdue(finder->history, scale_of(finder)))
        end_as_growing(finder, observed_period(finder), (GrowthCode){0});
    examination_free(examination);
    cycle_end_seeking(cycle, CYCLE_UNKNOWN);
    return true;
}
