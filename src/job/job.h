/* A job consists of settings and a list of observers. It makes a simulation, advances it to the next
 * generation at which an observer is due, and pauses there to call the observers. It repeats this until the
 * run ends or is stopped. Whatever is recorded, saved or shown is an observer's work. A lone run, a study's
 * member and the benchmark differ only in their observers:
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
    int64_t count_every; /* which generations to count until then: a schedule of model/schedule.h, or NEVER */
} Due;

/* What was computed since the last pause. */
typedef struct {
    /* The generations that any observer asked to have counted. So an observer may get more than it asked for.
     */
    LifeSeries counts;
    int64_t *damage; /* for each row of `counts`, or NULL without a twin */
    /* Whether the counts and the damage are totals, or only this rank's shares. They are shares if every
     * observer that counts has `takes_shares`. */
    CountForm form;
    /* Whether a new generation was reached. That is not so while the finder computes old ones again. */
    bool has_moved;
} Advance;

/* One observer's answer to a poll, on one rank. */
typedef struct {
    Stop stop;
    bool needs_attention;  /* if this is set on any rank, the job pauses and calls `attend` on all ranks */
    double ending_seconds; /* the wall time that this observer needs once the job stops */
} Vote;

/* The calls of an observer, any of which may be NULL. Observers are called in the order in which they were
 * added, except that `end`, `finish` and `close` go in the reverse order. */
typedef struct {
    /* Reads back what `save` added to the state that the job resumes. It sets header->verdict on failure. */
    bool (*restore)(void *self, Job *job, const char *path, StateHeader *header, Error *error);
    /* Called once, in the job's first generation. */
    bool (*begin)(void *self, Job *job, Error *error);
    /* Says when the observer next needs a pause. It is not collective, but must give the same answer on all
     * ranks. */
    Due (*next_due)(void *self, const Job *job);
    /* Called at every pause, whichever observer asked for that pause. */
    bool (*note)(void *self, Job *job, const Advance *advance, Error *error);
    /* Called about ten times a second, in the middle of the computing. It must not use the simulation's
     * cells, and may fail on one rank alone. */
    bool (*poll)(void *self, Job *job, Vote *vote, Error *error);
    /* Called at the next pause after a poll in which this observer has set `needs_attention`. */
    bool (*attend)(void *self, Job *job, Error *error);
    /* Called before a checkpoint or a snapshot is written. It may add data to the state, or sync a file that
     * must not lag behind the state. */
    bool (*save)(void *self, Job *job, LiveState *state, bool is_checkpoint, Error *error);
    /* Called when job_evolve ends, with the error that ended it, or with NULL. It may add to the error's
     * message. */
    void (*end)(void *self, Job *job, Error *failure);
    /* Called by job_finish, to write whatever the observer leaves behind. */
    bool (*finish)(void *self, Job *job, Error *error);
    /* Frees the observer. job_close calls it after a failure too. */
    void (*close)(void *self);
    /* Whether `note` can work with each rank's own share of the counts. That spares every pause a sum over
     * the ranks. */
    bool takes_shares;
} ObserverCalls;

typedef struct {
    const ObserverCalls *calls;
    void *self;
    bool needs_attention;
} Observer;

enum { MOST_OBSERVERS = 8 };

struct Job {
    /* The caller sets the fields up to `seeks_lifespan`, and leaves the others 0. What they point to must
     * outlive the job, and may serve many jobs. */
    Team *team;
    const Log *log;
    double start_time;             /* the moment from which run.walltime counts */
    const atomic_int *stop_signal; /* the first signal to stop that this process got, or 0 */
    const Settings *settings;      /* only rank 0 has the pattern and the list of cells to invert */
    const Plan *plan;              /* has the first cuts; the simulation's own plan has the present cuts */
    StartPattern *pattern;         /* opened and placed */
    int64_t added_bytes;           /* the most that observers add to a checkpoint */
    int64_t other_jobs;            /* how many other jobs may write a checkpoint at the same time */
    /* On the plane, find the lifespan too. The run is computed again for that, once it has settled. */
    bool seeks_lifespan;

    Observer observers[MOST_OBSERVERS];
    int observer_count;
    LifeSimulation *simulation;
    Provenance provenance; /* see job_describe */
    Outcome outcome;
    struct States *states;     /* the observer that saves checkpoints and snapshots, or NULL */
    int64_t bitplane_bytes;    /* one bitplane's size on disk at the last states_measure, or 0 */
    int64_t last_checkpoint;   /* the generation of the last published checkpoint, or -1 */
    bool has_unsaved_work;     /* something was computed after the last checkpoint was begun */
    bool lacks_room;           /* an observer has failed, or is about to, because the disk is full */
    int64_t summed_generation; /* the generation of the outcome's population and checksum, or -1 */
    bool polls_next;           /* the job must poll before it computes anything more */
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

/* Makes the simulation from the state in `path`, whose header all ranks have. After a failure,
 * header->verdict says whether the state is to blame, and the job can still be started in another way. */
bool job_resume(Job *job, const char *path, StateHeader *header, Error *error);

/* Runs until the last generation, a repeat, or a reason to stop, which it leaves in the outcome. */
bool job_evolve(Job *job, Error *error);

/* Counts the objects of a job that has evolved. A stop leaves the census NULL, and the job incomplete. */
bool job_take_census(Job *job, LifeCensus **census, Error *error);

/* Lets the observers finish, and completes the outcome. */
bool job_finish(Job *job, Error *error);

/* Frees the observers and the simulation. Call it after a failure too. The outcome stays valid. */
void job_close(Job *job);

/* ---- For observers ---- */

/* Holds a poll now, and calls `attend` for the observers that need attention. */
bool job_poll(Job *job, Error *error);

/* Not collective. Fills in job->provenance, whose text of the settings only rank 0 gets. Printing the
 * settings would be most of a small member's work, so this is called only when a file needs them. */
bool job_describe(Job *job, Error *error);

/* Lets every observer prepare for a state that is about to be written. */
bool job_prepare_state(Job *job, LiveState *state, bool is_checkpoint, Error *error);

/* Not collective: puts the population and the checksum of the present cells, which `sum` gives, in the
 * outcome. */
void job_note_sum(Job *job, CellSum sum);

/* Not collective, and not during a poll: where this rank's time has gone so far. */
Seconds job_seconds(const Job *job);

/* Brings the outcome up to the present. */
void job_take_outcome(Job *job);

/* For job.c. Starts the finder or the scout if the settings ask for one, or resumes the finder that is stored
 * in the state at `path`. The header is NULL if the job starts at generation 0. */
bool job_start_finder(Job *job, const char *path, StateHeader *header, Error *error);

/* For job.c, and not collective. Copies any repeat that the last advance has found to the outcome. */
void job_note_settling(Job *job);

static inline bool job_goes_on(const Job *job)
{
    return job->outcome.stop.reason == STOP_NOT_YET;
}

static inline bool job_is_saved(const Job *job)
{
    return job->last_checkpoint == life_generation(job->simulation) && !job->has_unsaved_work;
}

/* `settled` is the repeat that a saved state records. Returns that repeat if run.stop_when_settled makes it a
 * reason to stop, and otherwise a Settled of zeros. */
static inline Settled settled_to_stop_at(Settled settled, const RunSettings *run)
{
    StopWhen needed = settled.is_population_only ? STOP_WHEN_POPULATION_REPEATS : STOP_WHEN_STATE_REPEATS;
    return run->stop_when_settled >= needed ? settled : (Settled){0};
}

/* Not collective. The seconds of the wall time that every job keeps free for its exit, besides the time for
 * writing its files. */
double walltime_margin(double walltime);
