/* Rows and maps wait in memory, and are written in batches. The file is made larger as soon as those would
 * fill it, before the next generation is computed. So whatever has been computed always has its place in the
 * file. */
#include "recorder.h"

#include "base/clock.h"
#include "base/memory.h"
#include "store/table/map_writer.h"

#include <stdlib.h>

enum { BATCH_ROWS = 8192 };

struct Recorder {
    StatisticsPlan plan;
    LifeSimulation *simulation;
    Statistics *statistics;
    MapWriter *maps;
    Error failure; /* to grow, which all ranks know of */
    bool lacks_room;
    double seconds;
    LifeSeries series;
    LifeCounts rows[BATCH_ROWS];
};

static bool is_due(const Recorder *recorder, Track track, int64_t generation)
{
    return falls_due(generation, recorder->plan.every[track]);
}

static void record_map(Recorder *recorder)
{
    map_writer_add(recorder->maps, simulation_cells(recorder->simulation),
                   life_generation(recorder->simulation));
}

static void write_series(Recorder *recorder)
{
    statistics_add_series(recorder->statistics, recorder->rows, recorder->series.count);
    recorder->series.count = 0;
}

static void keep_room(Recorder *recorder)
{
    Statistics *statistics = recorder->statistics;
    LifeSeries *series = &recorder->series;
    if (series->count == series->room)
        write_series(recorder);
    if (statistics_room(statistics, TRACK_SERIES) == series->count ||
        statistics_room(statistics, TRACK_MAP) == map_writer_waiting(recorder->maps)) {
        write_series(recorder);
        map_writer_flush(recorder->maps);
        Error error;
        if (!statistics_grow(statistics, &recorder->lacks_room, &error)) {
            recorder->failure = error;
            /* The job must hear of it before the next generation. */
            recorder->simulation->polling.left = 0;
        }
    }
    series->room = clamp64(statistics_room(statistics, TRACK_SERIES), 1, BATCH_ROWS);
}

static bool record_first_generation(Recorder *recorder, Error *error)
{
    double began = clock_seconds();
    int64_t generation = life_generation(recorder->simulation);
    if (statistics_is_empty(recorder->statistics, TRACK_SERIES) &&
        is_due(recorder, TRACK_SERIES, generation)) {
        int64_t population = life_population(recorder->simulation, error);
        if (population < 0)
            return false;
        uint64_t dying = (uint64_t)subdomain_dying(&recorder->simulation->own);
        if (recorder->simulation->plan.stencil.planes > 1)
            team_sum(recorder->simulation->team, &dying, 1);
        recorder->rows[recorder->series.count++] = (LifeCounts){generation, population, 0, 0, (int64_t)dying};
    }
    if (statistics_is_empty(recorder->statistics, TRACK_MAP) && is_due(recorder, TRACK_MAP, generation))
        record_map(recorder);
    keep_room(recorder);
    recorder->seconds += clock_seconds() - began;
    return true;
}

Recorder *recorder_open(Statistics *statistics, const StatisticsPlan *plan, LifeSimulation *simulation,
                        Error *error)
{
    Team *team = simulation->team;
    Recorder *recorder = memory_allocate(1, sizeof *recorder, error);
    MapWriter *maps =
        recorder ? map_writer_create(team, &simulation->plan.cut, plan->map, statistics, error) : NULL;
    if (team_agree(team, maps != NULL, error)) {
        recorder->plan = *plan;
        recorder->simulation = simulation;
        recorder->statistics = statistics;
        recorder->maps = maps;
        recorder->series = (LifeSeries){recorder->rows, 0, BATCH_ROWS, plan->every[TRACK_SERIES]};
        if (record_first_generation(recorder, error))
            return recorder;
    }
    statistics_close(statistics);
    map_writer_free(maps);
    free(recorder);
    return NULL;
}

LifeSeries *recorder_series(Recorder *recorder)
{
    return &recorder->series;
}

int64_t recorder_next_due(const Recorder *recorder)
{
    int64_t generation = life_generation(recorder->simulation), map_every = recorder->plan.every[TRACK_MAP];
    LifeSeries series = recorder->series;
    int64_t last_row = schedule_count(series.every, generation) - 1 + series.room - series.count;
    return min64(schedule_at(series.every, last_row), schedule_next(map_every, generation));
}

void recorder_note(Recorder *recorder)
{
    double began = clock_seconds();
    if (is_due(recorder, TRACK_MAP, life_generation(recorder->simulation)))
        record_map(recorder);
    keep_room(recorder);
    recorder->seconds += clock_seconds() - began;
}

void recorder_flush(Recorder *recorder)
{
    double began = clock_seconds();
    recorder->series.room =
        clamp64(statistics_room(recorder->statistics, TRACK_SERIES) - recorder->series.count, 1, BATCH_ROWS);
    write_series(recorder);
    map_writer_flush(recorder->maps);
    recorder->seconds += clock_seconds() - began;
}

static bool can_go_to_disk(Recorder *recorder, Error *error)
{
    recorder_flush(recorder);
    if (recorder->failure.status == STATUS_OK || recorder->lacks_room)
        return true;
    *error = recorder->failure;
    return false;
}

bool recorder_sync(Recorder *recorder, Error *error)
{
    return can_go_to_disk(recorder, error) && statistics_sync(recorder->statistics, error);
}

bool recorder_finish(Recorder *recorder, Error *error)
{
    double began = clock_seconds() - recorder->seconds;
    bool ok = can_go_to_disk(recorder, error) && statistics_trim(recorder->statistics, error);
    recorder->seconds = clock_seconds() - began;
    return ok;
}

bool recorder_is_sound(const Recorder *recorder, Error *error)
{
    if (recorder->failure.status == STATUS_OK)
        return statistics_is_sound(recorder->statistics, error);
    *error = recorder->failure;
    return false;
}

bool recorder_lacks_room(const Recorder *recorder)
{
    return recorder->lacks_room;
}

double recorder_seconds(const Recorder *recorder)
{
    return recorder->seconds;
}

void recorder_free(Recorder *recorder)
{
    if (!recorder)
        return;
    statistics_close(recorder->statistics);
    map_writer_free(recorder->maps);
    free(recorder);
}
