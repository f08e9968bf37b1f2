/* Checks the bounds of the live cells now and then, until they reach the edge. */
#include "edge.h"

#include "engine/bounds.h"

#include <inttypes.h>

/* The next check comes in the first generation in which the edge could be reached. But checks are at least a
 * 64th of the run's length apart, so that a pattern which stays close to the edge is not slowed down. Cells
 * may cross a torus's edge between two checks. They are then further from the old bounds than they could have
 * travelled, which gives them away. */
static bool look(void *self, Job *job, const Advance *advance, Error *error)
{
    (void)advance, (void)error;
    EdgeWatch *watch = self;
    int64_t generation = life_generation(job->simulation);
    if (generation < watch->next_look)
        return true;
    simulation_cells(job->simulation);
    Extent reach = job->plan->stencil.reach;
    Region bounds = subdomain_bounds(&job->simulation->own);
    int64_t elapsed = min64(generation - watch->last_look, MAX_SIDE);
    int64_t clearance = bounds_clearance(bounds, region_widened(job->plan->box, (Extent){-1, -1}), reach);
    bool has_jumped =
        !region_is_empty(watch->bounds) && !region_is_empty(bounds) &&
        !region_holds(region_widened(watch->bounds, (Extent){elapsed * reach.rows, elapsed * reach.columns}),
                      bounds);
    *watch = (EdgeWatch){generation + 1 + max64(clearance, generation / 64), generation, bounds};
    if (clearance >= 0 && !has_jumped)
        return true;
    watch->next_look = FOREVER;
    log_note(job->log,
             "Note: live cells had reached the edge by generation %" PRId64
             ". With universe.boundary=open, the pattern runs on the unbounded plane.",
             generation);
    return true;
}

static bool look_first(void *self, Job *job, Error *error)
{
    return look(self, job, NULL, error);
}

static Due next_look(void *self, const Job *job)
{
    (void)job;
    return (Due){((EdgeWatch *)self)->next_look, NEVER};
}

void edge_observe(EdgeWatch *watch, Job *job)
{
    static const ObserverCalls calls = {.begin = look_first, .next_due = next_look, .note = look};
    const Settings *settings = job->settings;
    const Stencil *stencil = &job->plan->stencil;
    if (team_any(job->team, settings->start.pattern) && settings->start.density == 0 &&
        !job->plan->is_plane && !stencil->births_alone && !chance_matters(&stencil->chance))
        job_observe(job, &calls, watch);
}
