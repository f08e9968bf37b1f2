/* Ties the search for a repeat, or the look-out for an absorbing state, to a run: to its checkpoint, and to
 * its start. */
#include "job.h"

#include "model/chance.h"
#include "settle/search.h"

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

/* A pattern that is gone or has changed costs the exact answer for good. One that cannot be read just now
 * fails the job, so that the next can try again. */
static bool make_start(void *context, Subdomain *own, bool *is_gone, Error *error)
{
    const Job *job = context;
    StartPattern pattern;
    bool ok = open_first_pattern(job, &pattern, error);
    *is_gone = !ok && error->status == STATUS_BAD_INPUT;
    if (*is_gone)
        log_warning(
            job->log,
            "the universe had settled before the search began. The first such generation cannot be found "
            "without the run's start: %s",
            error->message);
    if (ok)
        log_note(job->log,
                 "The universe had settled before the search began; computing again from generation 0 "
                 "to find when.");
    ok = ok && subdomain_clear(own, error) && start_fill(own, &job->settings->start, &pattern, error);
    start_pattern_close(&pattern);
    return ok || *is_gone;
}

/* A state that the library or an earlier release has saved does not say whether it was absorbing already. */
static void resume_absorption(Job *job, Settled known)
{
    Absorption *absorption = &job->simulation->absorption;
    /* Without a limit, a frozen run would only fill the disk with statistics. */
    absorption->ends_advance =
        job->settings->run.stop_when_settled || job->settings->run.generations == FOREVER;
    absorption->is_reached = known.period;
    if (known.period)
        absorption->restless_until = known.generation;
    job->outcome.settled = known;
}

void job_note_settling(Job *job)
{
    const LifeSimulation *simulation = job->simulation;
    Absorption absorption = simulation->absorption;
    Settled *settled = &job->outcome.settled;
    int64_t generation = absorption.restless_until;
    if (simulation->search)
        *settled = search_result(simulation->search);
    else if (settled->period || !chance_can_absorb(&job->settings->universe.chance))
        return;
    else if (absorption.is_reached)
        *settled = (Settled){generation, 1, .count_period = 1,
                             .is_upper_bound = generation == job->outcome.first_generation &&
                                               generation > settled->generation};
    else if (generation > job->outcome.first_generation)
        settled->generation = generation;
}

bool job_start_search(Job *job, const char *path, StateHeader *header, Error *error)
{
    const RunSettings *run = &job->settings->run;
    if (chance_can_absorb(&job->settings->universe.chance))
        resume_absorption(job, header ? header->settled : (Settled){0});
    if (!job->plan->max_period)
        return true;
    job->outcome.settled = header ? settled_to_stop_at(header->settled, run) : (Settled){0};
    if (job->outcome.settled.period)
        return true;
    SearchPlan plan = {.max_period = run->max_period,
                       .last_generation = run->generations,
                       .population_will_do = run->stop_when_settled == STOP_WHEN_POPULATION_REPEATS,
                       .make_start = make_start,
                       .context = job,
                       .log = job->log};
    Search *search = job->simulation->search = search_create(&job->simulation->own, &plan, error);
    if (!search || !header)
        return search != NULL;
    SearchRecord record = search_room(search, header->search_copies, header->search_numbers);
    if (!record.copy_count)
        return true;
    TRY(state_load_search(job->team, path, header, &job->simulation->plan.cut, &record, error));
    search_resume(search, &record);
    return true;
}
