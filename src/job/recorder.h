/* Takes a simulation's counts and maps to statistics.h5. Calls are collective unless they say otherwise. A
 * rank keeps a failure to itself until someone asks with recorder_is_sound. */
#pragma once

#include "engine/simulation.h"
#include "store/table/statistics.h"

typedef struct Recorder Recorder;

/* It owns the statistics from now on, also if it fails and returns NULL. They must have been published. It
 * records the first generation too, where the file starts there. */
Recorder *recorder_open(Statistics *statistics, const StatisticsPlan *plan, LifeSimulation *simulation,
                        Error *error);

/* Not collective: the series for life_advance to fill, and the generation at which it has to end, because the
 * series is full or a map is due. */
LifeSeries *recorder_series(Recorder *recorder);
int64_t recorder_next_due(const Recorder *recorder);

/* Once for each generation at which life_advance has ended. */
void recorder_note(Recorder *recorder);

/* Writes what waits in memory; the second also makes it last, and the third leaves the file as a finished job
 * does. */
void recorder_flush(Recorder *recorder);
bool recorder_sync(Recorder *recorder, Error *error);
bool recorder_finish(Recorder *recorder, Error *error);

/* Not collective. A recorder that lacks room is not sound, on any rank, and the run must not go on. But the
 * file holds every row up to the present generation, and can be synced for a checkpoint. */
bool recorder_is_sound(const Recorder *recorder, Error *error);
bool recorder_lacks_room(const Recorder *recorder);
double recorder_seconds(const Recorder *recorder);

void recorder_free(Recorder *recorder);
