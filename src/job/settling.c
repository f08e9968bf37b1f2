/* Connects a job with what detects its settling: the finder, or under chance the test for absorption and the
 * scout. They are started from the job's settings or its checkpoint, and their results go to the outcome. */
#include "job.h"

#include "model/chance.h"
#include "settle/finder.h"

static bool open_first_pattern(const Job *job, StartPattern *pattern, Error *error)
{
    const Settings *settings = job->settings;
    TRY(start_pattern_open(pattern, job->team, settings->start.pattern, &state_format, job->log, error));
    return team_root_does(job->team,
                          start_pattern_adopt_digest(pattern, job->pattern->digest)
                              ? start_pattern_place(pattern, settings, error)
                              : refuse(error, "start.pattern has changed"),
                          error);
}

/* The finder calls this to make generation 0 again. If the pattern is gone or has changed, it sets *is_gone,
 * and the first settled generation stays unknown. If the pattern only cannot be read just now, the job fails,
 * so that the next job can try again. */
static bool make_start(void *context, Subdomain *own, bool *is_gone, Error *error)
{
    const Job *job = context;
    StartPattern pattern;
    bool ok = open_first_pattern(job, &pattern, error);
    *is_gone = !ok && error->status == STATUS_BAD_INPUT;
    if (*is_gone)
        log_warning(job->log,
                    "the universe had settled before the run began to look for a repeat. The first settled "
                    "generation cannot be found "
                    "without the run's start: %s",
                    error->message);
    if (ok)
        log_note(job->log,
                 "The universe had settled before the run began to look for a repeat; computing again from "
                 "generation 0 to find when.");
    ok = ok && subdomain_clear(own, error) && start_fill(own, &job->settings->start, &pattern, error);
    start_pattern_close(&pattern);
    return ok || *is_gone;
}

/* Starts the test for absorption, and the scout if the plan has one. `known` is what the job's first state
 * records. A state that the library or an earlier release has saved does not record whether it was absorbed
 * already. */
static bool resume_under_chance(Job *job, Settled known, Error *error)
{
    LifeSimulation *simulation = job->simulation;
    Absorption *absorption = &simulation->absorption;
    /* Without a last generation, an absorbed universe ends the run too. It would otherwise only fill the disk
     * with statistics. */
    absorption->ends_advance =
        job->settings->run.stop_when_settled || job->settings->run.generations == FOREVER;
    absorption->is_reached = known.period == 1;
    if (known.period == 1)
        absorption->can_change_until = known.generation;
    if (known.period > 1 && job->plan->has_scout)
        simulation->chance_cycle = (LifeCycle){known.generation, known.period};
    job->outcome.settled = known;
    if (known.period || !job->plan->has_scout)
        return true;
    simulation->scout = scout_create(&simulation->own, simulation->twin,
                                     max_period_in_place(job->settings->run.max_period), error);
    return simulation->scout != NULL;
}

/* If the universe was settled in the job's first generation already, and nothing is known of the generations
 * before, then that generation is only an upper bound. */
static void note_settling_under_chance(Job *job)
{
    const LifeSimulation *simulation = job->simulation;
    Settled *settled = &job->outcome.settled;
    LifeCycle cycle = simulation->chance_cycle;
    int64_t first = job->outcome.first_generation, can_change_until = simulation->absorption.can_change_until;
    if (cycle.period) {
        *settled =
            (Settled){cycle.generation, cycle.period, .count_period = cycle.period,
                      .is_upper_bound = cycle.generation == first && first > 0 && !settled->follows_no_cycle};
    } else if (simulation->absorption.is_reached) {
        *settled = (Settled){can_change_until, 1, .count_period = 1,
                             .is_upper_bound = can_change_until == first && first > settled->generation};
    } else if (simulation->generation > first) {
        settled->generation = can_change_until > first ? can_change_until : settled->generation;
        settled->follows_no_cycle = simulation->scout != NULL;
    }
}

void job_note_settling(Job *job)
{
    if (job->simulation->finder)
        job->outcome.settled = finder_result(job->simulation->finder);
    else if (!job->outcome.settled.period && chance_can_absorb(&job->settings->universe.chance))
        note_settling_under_chance(job);
}

bool job_start_finder(Job *job, const char *path, StateHeader *header, Error *error)
{
    const RunSettings *run = &job->settings->run;
    if (chance_can_absorb(&job->settings->universe.chance))
        return resume_under_chance(job, header ? header->settled : (Settled){0}, error);
    if (!job->plan->max_period)
        return true;
    job->outcome.settled = header ? settled_to_stop_at(header->settled, run) : (Settled){0};
    if (job->outcome.settled.period)
        return true;
    FinderPlan plan = {.max_period = run->max_period,
                       .last_generation = run->generations,
                       .population_will_do = run->stop_when_settled == STOP_WHEN_POPULATION_REPEATS,
                       .make_start = make_start,
                       .context = job,
                       .log = job->log,
                       .seeks_lifespan = job->seeks_lifespan};
    Finder *finder = job->simulation->finder = finder_create(&job->simulation->own, &plan, error);
    if (!finder || !header)
        return finder != NULL;
    FinderRecord record = finder_record_to_load(finder, header->finder_copies, header->finder_numbers);
    if (!record.copy_count)
        return true;
    TRY(state_load_finder(job->team, path, header, &job->simulation->plan.cut, &record, error));
    finder_resume(finder, &record);
    return true;
}
