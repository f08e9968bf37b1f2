/* A job is settings and a list of observers. It makes a simulation, and runs it from one generation that an
 * observer is due at to the next, until it ends or is stopped. Whatever is recorded, saved or shown is an
 * observer's work. A lone run, a study's member and the benchmark differ only in their observers:
 *
 *     Job job = {.team = ..., .settings = ..., .plan = ...};
 *     job_observe(&job, &calls, &mine);
 *     ok = job_start(&job, error) && job_evolve(&job, error) && job_finish(&job, error);
 *     job_close(&job);
 *
 * Calls are collective, with the same result on all ranks, unless they say otherwise. */
#pragma once

#include "engine/simulation.h"
#include "engine/start.h"
#include "outcome.h"
#include "store/state/state.h"

#include <stdatomic.h>

typedef struct Job Job;

/* What an observer needs of the generations to come. */
typedef struct {
    int64_t generation;  /* the job pauses there at the latest; FOREVER for no pause */
    int64_t count_every; /* the generations to count until then, as in model/schedule.h, or NEVER */
} Due;

/* What was computed since the last pause. */
typedef struct {
    LifeSeries counts; /* it has the generations that any observer asked for, so maybe more than this one's */
    int64_t *damage;   /* beside those, or NULL without a twin */
    CountForm form;    /* of both; they are shares only if no observer that counts needs totals */
    bool has_moved;    /* a search for a repeat can work without reaching a new generation */
} Advance;

/* One rank's answer to a poll. */
typedef struct {
    Stop stop;
    bool needs_attention;  /* if it is so on any rank, the job pauses and calls `attend` on all */
    double ending_seconds; /* the wall time that this observer needs once the job stops */
} Vote;

/* Any of these may be NULL. Observers are called in the order in which they were added, and finish and close
 * in the reverse order. */
typedef struct {
    /* Reads back what `save` added to the state that the job resumes. It sets header->verdict on failure. */
    bool (*restore)(void *self, Job *job, const char *path, StateHeader *header, Error *error);
    /* In the job's first generation. */
    bool (*begin)(void *self, Job *job, Error *error);
    /* Not collective, but the same on all ranks. */
    Due (*next_due)(void *self, const Job *job);
    /* At every pause, whoever asked for it. */
    bool (*note)(void *self, Job *job, const Advance *advance, Error *error);
    /* About ten times a second. It must not use the simulation, and may fail on one rank alone. */
    bool (*poll)(void *self, Job *job, Vote *vote, Error *error);
    bool (*attend)(void *self, Job *job, Error *error);
    /* Before a checkpoint or a snapshot is written: adds to it, or syncs what must not end before it. */
    bool (*save)(void *self, Job *job, LiveState *state, bool is_checkpoint, Error *error);
    /* After the evolving has ended, with the error that ended it or NULL. It may add to the message. */
    void (*end)(void *self, Job *job, Error *failure);
    bool (*finish)(void *self, Job *job, Error *error);
    /* After a failure too. */
    void (*close)(void *self);
    /* Whether `note` can do with the ranks' shares of the counts, which spares each pause a reduction. */
    bool takes_shares;
} ObserverCalls;

typedef struct {
    const ObserverCalls *calls;
    void *self;
    bool needs_attention;
} Observer;

enum { MOST_OBSERVERS = 8 };

struct Job {
    /* The caller sets these and leaves the rest 0. They must outlive the job, and may serve many jobs. */
    Team *team;
    const Log *log;
    double start_time;             /* from which run.walltime counts */
    const atomic_int *stop_signal; /* the first signal to stop that this process got, or 0 */
    const Settings *settings;      /* only rank 0 has the pattern and the flips */
    const Plan *plan;              /* with the first cuts; the simulation's has the present ones */
    StartPattern *pattern;         /* opened and placed */
    int64_t added_bytes;           /* the most that observers add to a checkpoint */
    int64_t other_jobs;            /* that may write a checkpoint at the same time as this one */
    bool seeks_lifespan;           /* on the plane, which takes computing the run again once it has settled */

    Observer observers[MOST_OBSERVERS];
    int observer_count;
    LifeSimulation *simulation;
    Provenance provenance; /* see job_describe */
    Outcome outcome;
    struct States *states;     /* the observer that saves them, or NULL */
    int64_t bitplane_bytes;    /* of a state on disk when that was last measured, or 0 */
    int64_t last_checkpoint;   /* its generation, or -1 */
    bool has_unsaved_work;     /* since that checkpoint, or the one on its way */
    bool lacks_room;           /* on disk, which is why an observer has failed or is about to */
    int64_t summed_generation; /* which the outcome's population and checksum are of, or -1 */
    bool polls_next;           /* before it computes anything more */
    double last_poll;
    Error poll_failure;
};

/* Not collective, but all ranks add the same observers. */
void job_observe(Job *job, const ObserverCalls *calls, void *self);

/* Opens the job's pattern, as start_pattern_open does. A stop on the way is a failure, since the job has no
 * settings yet that it could record. */
bool job_open_pattern(Job *job, const char *value, Error *error);

/* Makes the simulation at generation 0. If the job is stopped before that is done, it fails with
 * LIFE_INTERRUPTED. The outcome then says why, and the job can only be closed. */
bool job_start(Job *job, Error *error);

/* Makes it from a state, whose header has been shared. After a failure, header->verdict says whether the
 * state is to blame, and the job can be started in another way. */
bool job_resume(Job *job, const char *path, StateHeader *header, Error *error);

/* Runs until the last generation, a repeat, or a reason to stop, which it leaves in the outcome. */
bool job_evolve(Job *job, Error *error);

/* Counts the objects of a job that has evolved. A stop leaves the census NULL, and the job incomplete. */
bool job_take_census(Job *job, LifeCensus **census, Error *error);

/* Lets the observers finish, and completes the outcome. */
bool job_finish(Job *job, Error *error);

/* After a failure too. The outcome stays valid. */
void job_close(Job *job);

/* ---- For observers ---- */

/* Polls at once, and attends to what that finds. */
bool job_poll(Job *job, Error *error);

/* Not collective. Gives rank 0's provenance its config. Printing the settings would be most of a small
 * member's work, so that waits until a file needs them. */
bool job_describe(Job *job, Error *error);

/* Lets every observer prepare for a state that is about to be written. */
bool job_prepare_state(Job *job, LiveState *state, bool is_checkpoint, Error *error);

/* Not collective: puts the sum of the present cells in the outcome. */
void job_note_sum(Job *job, CellSum sum);

/* Not collective, and not during a poll: where this rank's time has gone so far. */
Seconds job_seconds(const Job *job);

/* Brings the outcome up to the present. */
void job_take_outcome(Job *job);

/* For job.c. Begins any search for a repeat, or goes on with the one in the state that the job resumes. The
 * header is NULL at generation 0. */
bool job_start_finder(Job *job, const char *path, StateHeader *header, Error *error);

/* Not collective. Puts in the outcome what the last advance has found. */
void job_note_settling(Job *job);

static inline bool job_goes_on(const Job *job)
{
    return job->outcome.stop.reason == STOP_NOT_YET;
}

static inline bool job_is_saved(const Job *job)
{
    return job->last_checkpoint == life_generation(job->simulation) && !job->has_unsaved_work;
}

/* The repeat that a state records, if it is a reason to stop under these settings. */
static inline Settled settled_to_stop_at(Settled settled, const RunSettings *run)
{
    StopWhen needed = settled.is_population_only ? STOP_WHEN_POPULATION_REPEATS : STOP_WHEN_STATE_REPEATS;
    return run->stop_when_settled >= needed ? settled : (Settled){0};
}

/* Not collective: the seconds that any job leaves of its wall time, besides those for its files. */
double walltime_margin(double walltime);
