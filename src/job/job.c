/* Starts a job, holds its polls, advances it from pause to pause, and ends it. job.h has the overview. */
#include "job.h"

#include "base/clock.h"
#include "engine/start/stoppable.h"
#include "engine/trees.h"
#include "settle/finder.h"

#include <assert.h>
#include <math.h>

/* The most generations that are counted between two pauses. */
enum { COUNTS_AT_ONCE = 4096 };

static const double POLL_SECONDS = 0.1;

void job_observe(Job *job, const ObserverCalls *calls, void *self)
{
    assert(job->observer_count < MOST_OBSERVERS);
    job->observers[job->observer_count++] = (Observer){calls, self, false};
}

/* ---- Starting ---- */

static bool make_simulation(Job *job, const Plan *plan, int64_t generation, Error *error)
{
    job->outcome = (Outcome){.first_generation = generation};
    job->last_checkpoint = job->summed_generation = -1;
    job->simulation = simulation_create(job->team, job->settings, plan, error);
    return job->simulation != NULL;
}

static bool load_state(Job *job, const char *path, StateHeader *header, Error *error)
{
    /* On the plane, the pattern may have moved far from its first box. So the cuts go through the box that
     * the state has. */
    Plan plan = *job->plan;
    plan_cut_through(&plan, header->box);
    TRY(make_simulation(job, &plan, header->generation, error));
    TRY(state_spread_over_ranks(job->simulation, path, header, error));
    Block *block = simulation_cells_to_fill(job->simulation, header->generation);
    TRY(state_load(job->team, path, header, &job->simulation->plan.cut, block,
                   simulation_twin_cells(job->simulation), error));
    simulation_cells(job->simulation);
    TRY(job_start_finder(job, path, header, error));
    for (Observer *each = job->observers; each < job->observers + job->observer_count; each++)
        TRY(!each->calls->restore || each->calls->restore(each->self, job, path, header, error));
    return true;
}

bool job_resume(Job *job, const char *path, StateHeader *header, Error *error)
{
    if (load_state(job, path, header, error))
        return true;
    life_destroy(job->simulation);
    job->simulation = NULL;
    return false;
}

bool job_describe(Job *job, Error *error)
{
    job->provenance.universe = job->settings->universe;
    job->provenance.pattern_digest = job->pattern->digest;
    if (!team_is_root(job->team) || job->provenance.config)
        return true;
    job->provenance.config = settings_text(job->settings, error);
    return job->provenance.config != NULL;
}

/* ---- Polls: ranks see clocks, signals and files at different times, so they decide together ---- */

/* The process's exit gets 0.3 s, plus 2% of the wall time. That second part is at most 30 s. */
double walltime_margin(double walltime)
{
    return 0.3 + fmin(0.02 * walltime, 30);
}

/* Whether the job must stop now, because after the next poll too little of the wall time would be left for
 * its ending. */
static bool is_out_of_time(const Job *job, double ending_seconds)
{
    double walltime = job->settings->run.walltime, now = clock_seconds();
    double next_poll = now + fmax(POLL_SECONDS, now - job->last_poll);
    return walltime != NEVER &&
           next_poll + walltime_margin(walltime) + ending_seconds >= job->start_time + walltime;
}

/* Collective. Polls all observers, and combines the ranks' answers. It leaves any failure, reason to stop or
 * need for attention in the job. It returns true if there is a failure or a reason to stop. */
static bool hold_vote(void *context)
{
    /* The ranks vote on these topics, and the highest value of each wins. Each observer has an ATTENTION. */
    enum { FAILED, REASON, SIGNAL, ATTENTION, TOPICS = ATTENTION + MOST_OBSERVERS };
    Job *job = context;
    double topics[TOPICS] = {0}, ending_seconds = 0;
    Error error, later;
    bool ok = true;
    /* An observer's poll may be collective, so each is called even after one has failed on this rank. */
    for (int i = 0; i < job->observer_count; i++) {
        const Observer *each = &job->observers[i];
        Vote vote = {0};
        ok &= !each->calls->poll || each->calls->poll(each->self, job, &vote, ok ? &error : &later);
        topics[REASON] = fmax(topics[REASON], vote.stop.reason);
        topics[SIGNAL] = fmax(topics[SIGNAL], vote.stop.signal);
        topics[ATTENTION + i] = vote.needs_attention;
        ending_seconds += vote.ending_seconds;
    }
    int signal = atomic_load(job->stop_signal);
    StopReason own = signal                                ? STOP_SIGNAL
                     : is_out_of_time(job, ending_seconds) ? STOP_WALLTIME
                                                           : STOP_NOT_YET;
    topics[FAILED] = !ok;
    topics[REASON] = fmax(topics[REASON], own);
    topics[SIGNAL] = fmax(topics[SIGNAL], signal);
    team_max(job->team, topics, TOPICS);
    if (topics[FAILED] > 0 && !team_agree(job->team, ok, &error))
        job->poll_failure = error;
    if (topics[REASON] > 0)
        job->outcome.stop = (Stop){(StopReason)topics[REASON], (int)topics[SIGNAL]};
    for (int i = 0; i < job->observer_count; i++)
        job->observers[i].needs_attention |= topics[ATTENTION + i] > 0;
    job->last_poll = clock_seconds();
    job->polls_next = false;
    return topics[FAILED] > 0 || topics[REASON] > 0;
}

/* The simulation's poll function during job_evolve. It also interrupts the advance if an observer needs
 * attention. */
static bool must_pause(void *context)
{
    Job *job = context;
    bool pauses = hold_vote(job);
    for (int i = 0; i < job->observer_count; i++)
        pauses |= job->observers[i].needs_attention;
    return pauses;
}

/* Fails with the error of an earlier poll, if one has failed. */
static bool check_poll_failure(const Job *job, Error *error)
{
    if (job->poll_failure.status != STATUS_OK)
        *error = job->poll_failure;
    return job->poll_failure.status == STATUS_OK;
}

static bool act_on_poll(Job *job, Error *error)
{
    TRY(check_poll_failure(job, error));
    for (Observer *each = job->observers; each < job->observers + job->observer_count; each++) {
        bool attends = each->needs_attention;
        each->needs_attention = false;
        TRY(!attends || each->calls->attend(each->self, job, error));
    }
    return true;
}

bool job_poll(Job *job, Error *error)
{
    hold_vote(job);
    return act_on_poll(job, error);
}

/* ---- Making generation 0, with polls on the way ---- */

static void begin_setup_polls(Job *job)
{
    job->last_poll = clock_seconds();
    setup_set_poll(hold_vote, job);
}

/* A poll that has failed stops the set-up too, and then its error is the one to report. */
static bool end_setup_polls(Job *job, bool ok, Error *error)
{
    setup_set_poll(NULL, NULL);
    return check_poll_failure(job, error) && ok;
}

bool job_open_pattern(Job *job, const char *value, Error *error)
{
    begin_setup_polls(job);
    bool ok = start_pattern_open(job->pattern, job->team, value, &state_format, job->log, error);
    if (end_setup_polls(job, ok, error))
        return true;
    return error->status == LIFE_INTERRUPTED &&
           fail(error, "stopped by %s while reading start.pattern. Nothing was changed",
                stop_text(job->outcome.stop).text);
}

bool job_start(Job *job, Error *error)
{
    TRY(make_simulation(job, job->plan, 0, error));
    simulation_cells_to_fill(job->simulation, 0);
    begin_setup_polls(job);
    bool ok = start_fill(&job->simulation->own, &job->settings->start, job->pattern, error);
    TRY(end_setup_polls(job, ok, error));
    TRY(simulation_start_twin(job->simulation, error));
    simulation_cells(job->simulation);
    return job_start_finder(job, NULL, NULL, error);
}

/* ---- Evolving ---- */

/* Combines what the observers need into the next pause and the generations to count. If they ask for
 * different schedules, every generation is counted. The pause comes after at most COUNTS_AT_ONCE counted
 * generations. */
static Due next_due(const Job *job, CountForm *form)
{
    *form = COUNTS_AS_SHARES;
    Due all = {min64(job->settings->run.generations, MAX_GENERATION), NEVER};
    for (const Observer *each = job->observers; each < job->observers + job->observer_count; each++) {
        Due due = each->calls->next_due ? each->calls->next_due(each->self, job) : (Due){FOREVER, NEVER};
        all.generation = min64(all.generation, due.generation);
        if (due.count_every == NEVER)
            continue;
        all.count_every =
            all.count_every == NEVER || all.count_every == due.count_every ? due.count_every : 1;
        if (!each->calls->takes_shares)
            *form = COUNTS_AS_TOTALS;
    }
    int64_t present = life_generation(job->simulation);
    if (all.count_every != NEVER && all.generation - present > COUNTS_AT_ONCE) {
        int64_t counted = schedule_count(all.count_every, present);
        all.generation = min64(all.generation, schedule_at(all.count_every, counted - 1 + COUNTS_AT_ONCE));
    }
    return all;
}

static bool advance_to_next_pause(Job *job, Error *error)
{
    LifeSimulation *simulation = job->simulation;
    int64_t from = life_generation(simulation), finder_steps = simulation->finder_steps;
    CountForm form;
    Due due = next_due(job, &form);
    LifeCounts rows[COUNTS_AT_ONCE];
    int64_t damage[COUNTS_AT_ONCE];
    Advance advance = {.counts = {rows, 0, COUNTS_AT_ONCE, due.count_every},
                       .damage = simulation->twin && due.count_every != NEVER ? damage : NULL,
                       .form = form};
    bool has_advanced =
        simulation_advance(simulation, due.generation - from,
                           due.count_every == NEVER ? NULL : &advance.counts, advance.damage, form, error);
    /* The simulation is still usable if a poll has interrupted it, or the pattern has outgrown a limit. */
    TRY(has_advanced || error->status == LIFE_INTERRUPTED || simulation->limit_error.status != STATUS_OK);
    if (simulation->limit_error.status != STATUS_OK)
        job->outcome.stop = (Stop){STOP_OUTGROWN, 0};
    advance.has_moved = life_generation(simulation) > from;
    int64_t period = job->outcome.settled.period;
    job_note_settling(job);
    if (advance.has_moved || simulation->finder_steps != finder_steps ||
        job->outcome.settled.period != period)
        job->outcome.has_progressed = job->has_unsaved_work = true;
    for (Observer *each = job->observers; each < job->observers + job->observer_count; each++)
        TRY(!each->calls->note || each->calls->note(each->self, job, &advance, error));
    return act_on_poll(job, error);
}

/* The reason why the run is complete, or STOP_NOT_YET. At the last generation, a finder that is still at work
 * may finish first. */
static StopReason reason_to_finish(const Job *job)
{
    const LifeSimulation *simulation = job->simulation;
    Settled settled = job->outcome.settled;
    if (settled.period && job->settings->run.stop_when_settled)
        return settled.is_population_only ? STOP_STEADY : STOP_SETTLED;
    if (simulation->absorption.ends_advance && simulation_is_absorbed(simulation))
        return STOP_SETTLED;
    if (settled.is_growing)
        return STOP_GROWING;
    bool is_finding = simulation->finder && finder_is_busy(simulation->finder);
    bool has_arrived = life_generation(simulation) >= min64(job->settings->run.generations, MAX_GENERATION);
    return has_arrived && !is_finding ? STOP_GENERATIONS : STOP_NOT_YET;
}

static bool run_generations(Job *job, Error *error)
{
    for (Observer *each = job->observers; each < job->observers + job->observer_count; each++)
        TRY(!each->calls->begin || each->calls->begin(each->self, job, error));
    while (reason_to_finish(job) == STOP_NOT_YET) {
        while (job->polls_next && job_goes_on(job))
            TRY(job_poll(job, error));
        if (!job_goes_on(job))
            return true;
        TRY(advance_to_next_pause(job, error));
    }
    job->outcome.stop = (Stop){reason_to_finish(job), 0};
    return true;
}

bool job_evolve(Job *job, Error *error)
{
    Seconds *seconds = &job->outcome.seconds;
    balance_consider(job->simulation);
    job->simulation->balance.seconds = 0; /* the first balancing counts as set-up */
    double began = job->last_poll = clock_seconds();
    seconds->setup = began - job->start_time;
    life_set_poll(job->simulation, must_pause, job);
    bool ok = run_generations(job, error);
    for (int i = job->observer_count - 1; i >= 0; i--)
        if (job->observers[i].calls->end)
            job->observers[i].calls->end(job->observers[i].self, job, ok ? NULL : error);
    TRY(ok);
    double own = clock_seconds() - began - seconds->checkpoint;
    seconds->evolve = team_spread(job->team, own, job->simulation->own.block != NULL).most;
    return true;
}

bool job_prepare_state(Job *job, LiveState *state, bool is_checkpoint, Error *error)
{
    for (Observer *each = job->observers; each < job->observers + job->observer_count; each++)
        TRY(!each->calls->save || each->calls->save(each->self, job, state, is_checkpoint, error));
    return true;
}

/* ---- Ending ---- */

bool job_take_census(Job *job, LifeCensus **census, Error *error)
{
    life_set_poll(job->simulation, hold_vote, job);
    *census =
        life_census_up_to(job->simulation, max64(AUTO_MAX_PERIOD, job->settings->run.max_period), error);
    return *census || (error->status == LIFE_INTERRUPTED && check_poll_failure(job, error));
}

void job_note_sum(Job *job, CellSum sum)
{
    job->summed_generation = life_generation(job->simulation);
    job->outcome.population = (int64_t)sum.population;
    /* HashLife saves so many cells as a tree, and the outcome then has no checksum of the cells. */
    bool is_large_tree = job->plan->leaps && sum.population > MOST_CELLS_WITHOUT_TREE;
    job->outcome.checksum = is_large_tree
                                ? (ShortText){""}
                                : checksum_text(sum, job->summed_generation, &job->settings->universe);
}

Seconds job_seconds(const Job *job)
{
    const LifeSimulation *simulation = job->simulation;
    Seconds s = job->outcome.seconds;
    s.finder = simulation->finder_seconds;
    s.halo = simulation->own.halo_seconds + (simulation->twin ? simulation->twin->halo_seconds : 0);
    s.balance = simulation->balance.seconds;
    s.compute = simulation->advance_seconds - s.finder - s.halo - s.balance;
    s.total = clock_seconds() - job->start_time;
    s.other = s.total - s.setup - simulation->advance_seconds - s.statistics - s.checkpoint;
    return s;
}

void job_take_outcome(Job *job)
{
    LifeSimulation *simulation = job->simulation;
    Outcome *outcome = &job->outcome;
    outcome->generation = life_generation(simulation);
    /* If counting the population fails, the team keeps the failure, and the next team_agree reports it. */
    if (job->summed_generation != outcome->generation)
        job_note_sum(job, subdomain_is_large_tree(&simulation->own)
                              ? (CellSum){.population = (uint64_t)life_population(simulation, &(Error){0})}
                              : simulation_sum(simulation));
    outcome->has_checkpoint = job_is_saved(job);
    outcome->halo_exchanges = simulation->own.exchanges;
    outcome->rebalances = simulation->balance.moves;
    outcome->seconds = job_seconds(job);
}

bool job_finish(Job *job, Error *error)
{
    for (int i = job->observer_count - 1; i >= 0; i--)
        TRY(!job->observers[i].calls->finish ||
            job->observers[i].calls->finish(job->observers[i].self, job, error));
    job_take_outcome(job);
    TRY(team_agree(job->team, true, error));
    return job->outcome.stop.reason != STOP_OUTGROWN ||
           fail(error, "%s%s", job->simulation->limit_error.message,
                job->outcome.has_checkpoint ? ". A checkpoint of that generation was written" : "");
}

void job_close(Job *job)
{
    while (job->observer_count > 0) {
        const Observer *last = &job->observers[--job->observer_count];
        if (last->calls->close)
            last->calls->close(last->self);
    }
    life_destroy(job->simulation);
    job->simulation = NULL;
    provenance_free(&job->provenance);
}
