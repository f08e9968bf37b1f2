/* The observer has two sets of calls: one reports progress, and the other shows frames on a display. */
#include "watch.h"

#include "base/clock.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool has_mode(const Job *job, const char *mode)
{
    return strcmp(job->settings->display.mode, mode) == 0;
}

bool watch_open(Watch *watch, const Job *job, Printer *printer, bool is_quiet, Error *error)
{
    *watch =
        (Watch){.printer = printer, .is_quiet = is_quiet, .next_frame = FOREVER, .focused_generation = -1};
    if (has_mode(job, "none"))
        return true;
    if (team_is_root(job->team))
        watch->viewer = viewer_open(&job->settings->display, &job->settings->universe, printer, error);
    return team_root_does(job->team, watch->viewer != NULL, error);
}

void watch_close(Watch *watch)
{
    if (watch->viewer && !watch->is_quiet)
        watch->printer->verbosity = PRINT_NOTES;
    viewer_close(watch->viewer);
    progress_close(watch->progress);
    watch->viewer = NULL;
    watch->progress = NULL;
}

static void close_at_end(void *self, Job *job, Error *failure)
{
    (void)job, (void)failure;
    watch_close(self);
}

/* ---- Progress ---- */

static bool open_progress(void *self, Job *job, Error *error)
{
    Watch *watch = self;
    double cells = (double)job->settings->universe.rows * (double)job->settings->universe.columns;
    if (watch->is_quiet)
        return true;
    if (team_is_root(job->team))
        watch->progress = progress_open(watch->printer, life_generation(job->simulation),
                                        job->settings->run.generations, cells, error);
    return team_root_does(job->team, watch->progress != NULL, error);
}

static bool poll_watch(void *self, Job *job, Vote *vote, Error *error)
{
    (void)job, (void)error;
    const Watch *watch = self;
    vote->needs_attention = watch->viewer ? viewer_is_overdue(watch->viewer)
                                          : watch->progress && progress_is_due(watch->progress);
    return true;
}

static bool report_progress(void *self, Job *job, Error *error)
{
    Watch *watch = self;
    LifeSimulation *simulation = job->simulation;
    int64_t generation = life_generation(simulation), finder_steps = simulation->own.generation;
    double began = clock_seconds();
    int64_t population = life_population(simulation, error);
    if (watch->progress)
        progress_report(watch->progress, (Milestone){generation, population, job->last_checkpoint,
                                                     finder_steps == generation ? -1 : finder_steps,
                                                     .counting_seconds = clock_seconds() - began});
    return population >= 0;
}

/* ---- Frames ---- */

static bool save_snapshot(Watch *watch, Job *job, Error *error)
{
    TRY(!watch->states || states_save(watch->states, job, NAME_SNAPSHOT, error));
    if (watch->viewer && watch->states)
        viewer_announce(watch->viewer, "saved snapshot %" PRId64, life_generation(job->simulation));
    else if (watch->viewer)
        viewer_announce(watch->viewer, "not saved: output.directory is none");
    return true;
}

static bool draw(Watch *watch, Job *job, Viewport viewport, Error *error)
{
    int64_t generation = life_generation(job->simulation),
            population = life_population(job->simulation, error);
    TRY(population >= 0);
    Picture picture = {0};
    bool ok =
        picture_take(&picture, job->team, viewport, &job->simulation->plan.cut, &job->settings->universe.rule,
                     simulation_cells(job->simulation), error) &&
        team_root_does(job->team, viewer_draw(watch->viewer, &picture, generation, population, error), error);
    free(picture.live);
    return ok;
}

/* On the plane, tells the viewer where the live cells are, once for each generation that is shown. */
static bool follow_cells(Watch *watch, Job *job, Error *error)
{
    LifeSimulation *simulation = job->simulation;
    if (!job->plan->is_plane || watch->focused_generation == life_generation(simulation))
        return true;
    watch->focused_generation = life_generation(simulation);
    int64_t population = life_population(simulation, error);
    TRY(population >= 0);
    Focus focus = focus_find(&simulation->own, population);
    if (watch->viewer)
        viewer_follow(watch->viewer, focus);
    return true;
}

/* Asks the viewer what to do next, which is its cue, and does that on all ranks: draws, saves a snapshot,
 * waits a moment or quits. It moves `next_frame` on once the frame is over. */
static bool follow_cue(Watch *watch, Job *job, Error *error)
{
    int64_t generation = life_generation(job->simulation);
    Cue cue = {0};
    simulation_cells(job->simulation);
    TRY(follow_cells(watch, job, error));
    if (watch->viewer) {
        if (watch->known_checkpoint != job->last_checkpoint)
            viewer_announce(watch->viewer, "saved checkpoint %" PRId64, job->last_checkpoint);
        watch->known_checkpoint = job->last_checkpoint;
        cue = viewer_cue(watch->viewer, generation);
    }
    team_broadcast(job->team, &cue, sizeof cue);
    double until = clock_seconds() + cue.seconds;
    TRY(!cue.draws || draw(watch, job, cue.viewport, error));
    TRY(!cue.saves_snapshot || save_snapshot(watch, job, error));
    /* Every rank sleeps by itself, because a rank that waited in MPI would keep its core busy. */
    double rest = until - clock_seconds();
    if (rest > 0)
        clock_sleep(rest);
    watch->viewer_has_quit = cue.quits;
    if (cue.quits)
        job->outcome.stop = (Stop){STOP_VIEWER, 0};
    /* The last generation gets a frame at any speed. */
    if (cue.generations > 0)
        watch->next_frame =
            clamp64(job->settings->run.generations, generation + 1, generation + cue.generations);
    return true;
}

/* A frame lasts as long as the user likes, so the job's polls go on during it. */
static bool show_due_frame(void *self, Job *job, const Advance *advance, Error *error)
{
    (void)advance;
    Watch *watch = self;
    int64_t generation = life_generation(job->simulation);
    if (settled_to_stop_at(job->outcome.settled, &job->settings->run).period)
        watch->next_frame = generation;
    while (generation == watch->next_frame && job_goes_on(job)) {
        TRY(job_poll(job, error));
        TRY(!job_goes_on(job) || follow_cue(watch, job, error));
    }
    return true;
}

static bool show_first_frame(void *self, Job *job, Error *error)
{
    Watch *watch = self;
    watch->next_frame = life_generation(job->simulation);
    watch->known_checkpoint = job->last_checkpoint;
    /* Frames take over standard output, so notes are left out. */
    if (team_is_root(job->team) && has_mode(job, "terminal"))
        watch->printer->verbosity = PRINT_WARNINGS;
    return show_due_frame(watch, job, NULL, error);
}

static Due next_frame(void *self, const Job *job)
{
    (void)job;
    return (Due){((Watch *)self)->next_frame, NEVER};
}

static bool bring_frame_forward(void *self, Job *job, Error *error)
{
    (void)error;
    Watch *watch = self;
    watch->next_frame = min64(watch->next_frame, life_generation(job->simulation) + 1);
    return true;
}

void watch_observe(Watch *watch, Job *job, States *states)
{
    static const ObserverCalls progress = {
        .begin = open_progress, .poll = poll_watch, .attend = report_progress, .end = close_at_end};
    static const ObserverCalls frames = {.begin = show_first_frame,
                                         .next_due = next_frame,
                                         .note = show_due_frame,
                                         .poll = poll_watch,
                                         .attend = bring_frame_forward,
                                         .end = close_at_end};
    watch->states = states;
    job_observe(job, has_mode(job, "none") ? &progress : &frames, watch);
}
