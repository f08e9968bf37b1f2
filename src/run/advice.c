/* Decides when the log speaks of HashLife. */
#include "advice.h"

#include "base/clock.h"

#include <inttypes.h>

/* A job is long if it has LONG_SECONDS left at its pace so far. The pace is trusted once it has been timed
 * for LEAST_TIMED_SECONDS. */
static const double LONG_SECONDS = 60, LEAST_TIMED_SECONDS = 0.25;

/* About what the other kernels take for a generation of the plane, and for each live cell in it. */
static const double GENERATION_SECONDS = 1e-7, LIVE_CELL_SECONDS = 1e-9;

/* With rows or maps closer together than this, leaps are too short to gain much. */
enum { SHORTEST_USEFUL_LEAP = 1000 };

static bool could_use_hashlife(const Job *job)
{
    return job->plan->is_plane && !job->plan->leaps && !job->settings->run.stop_when_settled &&
           backend_choose("hashlife", &job->plan->stencil, &(Error){0});
}

static void suggest_hashlife(const Job *job)
{
    log_note(job->log,
             "Note: this run will take long. If its pattern is regular, as machines and breeders are, "
             "run.kernel=hashlife gives the same result far sooner.");
}

static bool is_sure_to_be_long(const Origin *origin)
{
    const Job *job = origin->job;
    int64_t population = origin->has_state ? origin->header.population : job->pattern->population;
    double generations = (double)(job->settings->run.generations - origin_generation(origin));
    return generations * (GENERATION_SECONDS + LIVE_CELL_SECONDS * (double)population) > LONG_SECONDS;
}

static bool prevents_leaping(int64_t every)
{
    return every > 0 && every < SHORTEST_USEFUL_LEAP;
}

void advice_give(const Origin *origin)
{
    const Job *job = origin->job;
    const OutputSettings *output = &job->settings->output;
    if (could_use_hashlife(job) && is_sure_to_be_long(origin))
        suggest_hashlife(job);
    bool by_rows = prevents_leaping(output->statistics_every);
    if (job->plan->leaps && origin->has_state && (by_rows || prevents_leaping(output->map_every)))
        log_note(job->log,
                 "Note: this run has output.%s_every = %" PRId64
                 ", which keeps HashLife from leaping far. Add "
                 "output.statistics_every='1 per decade' output.map_every=never to let it.",
                 by_rows ? "statistics" : "map", by_rows ? output->statistics_every : output->map_every);
}

static bool start_clock(void *self, Job *job, Error *error)
{
    (void)job, (void)error;
    ((Advice *)self)->began = clock_seconds();
    return true;
}

static bool look_at_pace(void *self, Job *job, Vote *vote, Error *error)
{
    (void)vote, (void)error;
    Advice *advice = self;
    int64_t generation = life_generation(job->simulation);
    double seconds = clock_seconds() - advice->began,
           done = (double)(generation - job->outcome.first_generation);
    double left = (double)(job->settings->run.generations - generation);
    if (!advice->is_given && done > 0 && seconds > LEAST_TIMED_SECONDS &&
        seconds * left / done > LONG_SECONDS) {
        suggest_hashlife(job);
        advice->is_given = true;
    }
    return true;
}

void advice_observe(Advice *advice, const Origin *origin)
{
    static const ObserverCalls calls = {.begin = start_clock, .poll = look_at_pace};
    /* With a display, the user sets the pace, so the job's length says nothing about the kernel. */
    if (could_use_hashlife(origin->job) && !is_sure_to_be_long(origin) &&
        strcmp(origin->job->settings->display.mode, "none") == 0)
        job_observe(origin->job, &calls, advice);
}
