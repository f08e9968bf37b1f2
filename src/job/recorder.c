/* Rows of counts and maps wait in memory, and are written in batches. As soon as the waiting records would
 * fill the file, the file is made larger, before the next generation is computed. So whatever has been
 * computed always has its place in the file, and a job that runs out of room can still sync the file for a
 * checkpoint.
 *
 * The waiting rows are this rank's shares, and are added up when they are written. Otherwise all ranks would
 * have to meet at every map, which on thousands of ranks takes as long as ten generations of a small
 * block. */
#include "recorder.h"

#include "base/clock.h"
#include "states.h"
#include "store/table/statistics/map_writer.h"

#include <math.h>
#include <stdlib.h>

enum { BATCH_ROWS = 8192 };

/* Waiting records are written about once a second. The time for the last copy of the file is estimated for a
 * slow disk. */
static const double FLUSH_SECONDS = 1, SLOW_BYTES_PER_SECOND = 100e6;

typedef struct {
    Team *team;
    StatisticsPlan plan;
    Statistics *statistics;
    MapWriter *maps;
    int64_t moves; /* how often the cuts had moved when `maps` was made */
    Error failure; /* a failure to enlarge the file, which all ranks have */
    double last_flush;
    int64_t waiting; /* the number of rows in `rows` */
    SeriesRow rows[BATCH_ROWS];
} Recorder;

static void write_series(Recorder *recorder)
{
    team_sum_at_root(recorder->team, (int64_t *)recorder->rows,
                     recorder->waiting * (int64_t)(sizeof(SeriesRow) / sizeof(int64_t)));
    statistics_add_series(recorder->statistics, recorder->rows, recorder->waiting);
    recorder->waiting = 0;
}

/* The rows are summed over the ranks later. So if a row is a total already, rank 0 keeps it, and the other
 * ranks keep zeros. */
static void add_row(Recorder *recorder, SeriesRow row, CountForm form)
{
    bool is_own = form == COUNTS_AS_SHARES || team_is_root(recorder->team);
    recorder->rows[recorder->waiting++] = is_own ? row : (SeriesRow){0};
    if (recorder->waiting == BATCH_ROWS)
        write_series(recorder);
}

/* Makes a new map writer if the cuts have moved, because a map writer serves only one set of cuts. */
static bool follow_cuts(Recorder *recorder, const LifeSimulation *simulation, Error *error)
{
    if (recorder->maps && recorder->moves == simulation->balance.moves)
        return true;
    MapShape map = recorder->plan.map;
    map.box = simulation->plan.box;
    MapWriter *maps =
        map_writer_create(simulation->team, &simulation->plan.cut, map, recorder->statistics, error);
    if (!team_agree(simulation->team, maps != NULL, error)) {
        map_writer_free(maps);
        return false;
    }
    if (recorder->maps)
        map_writer_flush(recorder->maps);
    map_writer_free(recorder->maps);
    recorder->maps = maps;
    recorder->moves = simulation->balance.moves;
    return true;
}

static bool add_map_if_due(Recorder *recorder, LifeSimulation *simulation, Error *error)
{
    if (!falls_due(life_generation(simulation), recorder->plan.every[TRACK_MAP]))
        return true;
    TRY(follow_cuts(recorder, simulation, error));
    map_writer_add(recorder->maps, simulation_cells(simulation), life_generation(simulation));
    return true;
}

static void write_batches(Recorder *recorder)
{
    write_series(recorder);
    map_writer_flush(recorder->maps);
}

/* Enlarges the file if the waiting records would fill it. A failure is reported at the next poll, which the
 * job holds before it computes anything more. */
static void keep_room(Recorder *recorder, Job *job)
{
    Statistics *statistics = recorder->statistics;
    if (statistics_room(statistics, TRACK_SERIES) > recorder->waiting &&
        statistics_room(statistics, TRACK_MAP) > map_writer_waiting(recorder->maps))
        return;
    write_batches(recorder);
    Error error;
    /* Until a checkpoint is published, the oldest one takes room that may be needed here. */
    Seconds *seconds = &job->outcome.seconds;
    double before = seconds->checkpoint;
    bool ok = states_await(job, &error);
    seconds->statistics -= seconds->checkpoint - before;
    int64_t kept_free = team_is_root(job->team) ? states_bytes(job, NAME_CHECKPOINT) : 0;
    if (ok && statistics_grow(statistics, kept_free, &job->lacks_room, &error))
        return;
    recorder->failure = error;
    job->polls_next = true;
}

/* Records the job's first generation, unless the file is continued and has that generation already. */
static bool record_first_generation(void *self, Job *job, Error *error)
{
    Recorder *recorder = self;
    LifeSimulation *simulation = job->simulation;
    double began = recorder->last_flush = clock_seconds();
    int64_t generation = life_generation(simulation);
    if (statistics_is_empty(recorder->statistics, TRACK_SERIES) &&
        falls_due(generation, recorder->plan.every[TRACK_SERIES])) {
        int64_t population = life_population(simulation, error);
        TRY(population >= 0);
        int64_t damage = simulation->twin ? life_damage(simulation, error) : 0;
        TRY(damage >= 0);
        uint64_t dying = (uint64_t)subdomain_dying(&simulation->own);
        if (simulation->plan.stencil.bitplanes > 1)
            team_sum(simulation->team, &dying, 1);
        LifeCounts counts = {.generation = generation, .population = population, .dying = (int64_t)dying};
        add_row(recorder, (SeriesRow){counts, damage}, COUNTS_AS_TOTALS);
    }
    if (statistics_is_empty(recorder->statistics, TRACK_MAP))
        TRY(add_map_if_due(recorder, simulation, error));
    keep_room(recorder, job);
    job->outcome.seconds.statistics += clock_seconds() - began;
    return true;
}

/* The job pauses for the next map, or for the row that fills the file. */
static Due next_record(void *self, const Job *job)
{
    const Recorder *recorder = self;
    int64_t generation = life_generation(job->simulation), every = recorder->plan.every[TRACK_SERIES];
    int64_t room = statistics_room(recorder->statistics, TRACK_SERIES) - recorder->waiting;
    int64_t last_row = schedule_count(every, generation) - 1 + min64(room, BATCH_ROWS);
    return (Due){
        min64(schedule_at(every, last_row), schedule_next(recorder->plan.every[TRACK_MAP], generation)),
        every};
}

static bool record(void *self, Job *job, const Advance *advance, Error *error)
{
    if (!advance->has_moved)
        return true;
    Recorder *recorder = self;
    double began = clock_seconds();
    int64_t every = recorder->plan.every[TRACK_SERIES];
    const LifeSeries *counts = &advance->counts;
    for (int64_t i = 0; i < counts->count; i++)
        if (counts->every == every || falls_due(counts->rows[i].generation, every))
            add_row(recorder, (SeriesRow){counts->rows[i], advance->damage ? advance->damage[i] : 0},
                    advance->form);
    TRY(add_map_if_due(recorder, job->simulation, error));
    keep_room(recorder, job);
    job->outcome.seconds.statistics += clock_seconds() - began;
    return true;
}

/* Asks for a flush once a second. The job's ending needs time to trim the file, which is done by copying
 * it. */
static bool poll_recorder(void *self, Job *job, Vote *vote, Error *error)
{
    const Recorder *recorder = self;
    StatisticsPlan so_far = recorder->plan;
    so_far.last_generation = life_generation(job->simulation);
    vote->needs_attention = clock_seconds() - recorder->last_flush >= FLUSH_SECONDS;
    vote->ending_seconds =
        fmin((double)statistics_bytes(&so_far) / SLOW_BYTES_PER_SECOND, job->settings->run.walltime / 4);
    return error_check(&recorder->failure, error) && statistics_is_sound(recorder->statistics, error);
}

/* Writes the waiting records. A file that only could not grow for lack of room is still whole, so that is no
 * failure here. */
static bool flush(void *self, Job *job, Error *error)
{
    Recorder *recorder = self;
    double began = recorder->last_flush = clock_seconds();
    write_batches(recorder);
    job->outcome.seconds.statistics += clock_seconds() - began;
    return job->lacks_room || error_check(&recorder->failure, error);
}

/* The statistics go to the disk before a state does, so that they always reach at least that state's
 * generation. */
static bool sync_for_state(void *self, Job *job, LiveState *state, bool is_checkpoint, Error *error)
{
    (void)state, (void)is_checkpoint;
    TRY(flush(self, job, error));
    return statistics_sync(((Recorder *)self)->statistics, error);
}

/* The last rows are written here so that their time counts as evolving. Any failure is reported by
 * trim_file. */
static void flush_last_rows(void *self, Job *job, Error *failure)
{
    if (!failure)
        flush(self, job, &(Error){0});
}

static bool trim_file(void *self, Job *job, Error *error)
{
    TRY(flush(self, job, error));
    double began = clock_seconds();
    TRY(statistics_trim(((Recorder *)self)->statistics, error));
    job->outcome.seconds.statistics += clock_seconds() - began;
    return true;
}

static void close_recorder(void *self)
{
    Recorder *recorder = self;
    statistics_close(recorder->statistics);
    map_writer_free(recorder->maps);
    free(recorder);
}

bool recorder_observe(Job *job, Statistics *statistics, const StatisticsPlan *plan, Error *error)
{
    static const ObserverCalls calls = {.begin = record_first_generation,
                                        .next_due = next_record,
                                        .note = record,
                                        .poll = poll_recorder,
                                        .attend = flush,
                                        .save = sync_for_state,
                                        .end = flush_last_rows,
                                        .finish = trim_file,
                                        .close = close_recorder,
                                        .takes_shares = true};
    Recorder *recorder = team_allocate(job->simulation->team, 1, sizeof *recorder, error);
    if (!recorder) {
        statistics_close(statistics);
        return false;
    }
    recorder->team = job->simulation->team;
    recorder->plan = *plan;
    recorder->statistics = statistics;
    job_observe(job, &calls, recorder);
    return follow_cuts(recorder, job->simulation, error);
}
