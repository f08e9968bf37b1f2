/* statistics.h5, which all ranks have open. Calls are collective unless they say otherwise.
 *
 * A rank whose write fails keeps that to itself, and writes no more, until someone asks with
 * statistics_is_sound. So recording needs no agreement, and the ranks still make the same calls. */
#pragma once

#include "base/log.h"
#include "engine/team.h"
#include "model/geometry.h"
#include "model/schedule.h"
#include "store/directory/directory.h"
#include "store/hdf/provenance.h"
#include "tracks.h"

typedef struct {
    const char *directory;
    Directory *owner; /* of that directory; only rank 0 uses it */
    const Log *log;
    const Provenance *provenance;
    MapShape map;
    int64_t every[TRACK_COUNT];                /* as in model/schedule.h */
    int64_t first_generation, last_generation; /* of this job */
    bool may_end_early;                        /* so the last generation says little about the size */
    int64_t checkpoint_bytes;                  /* the file never grows into this much of the free space */
} StatisticsPlan;

typedef enum {
    STATISTICS_NEW,
    STATISTICS_CONTINUED, /* keep the valid rows up to the first generation, and warn of any that are lost */
    STATISTICS_FOREIGN    /* set aside the file that is there */
} StatisticsStart;

typedef struct Statistics Statistics;

/* A job begins in three steps, so that nothing changes before the last read that can fail. The first finds
 * the valid rows of the file that is there, the second copies them to a partial file, and the third puts that
 * in its place. What the plan points to must outlive the result, which is NULL on failure. */
Statistics *statistics_open(Team *team, const StatisticsPlan *plan, StatisticsStart start, Error *error);
bool statistics_draft(Statistics *statistics, bool *lacks_room, Error *error);
bool statistics_publish(Statistics *statistics, Error *error);

/* Not collective. The room is the number of rows that may be added, or INT64_MAX if all of this job's fit. */
bool statistics_is_empty(const Statistics *statistics, Track track);
int64_t statistics_room(const Statistics *statistics, Track track);

/* Not collective, but the same on all ranks: whether several ranks reach the file over a network. */
bool statistics_cross_network(const Statistics *statistics);

/* Makes more room, and leaves that for a checkpoint, which may have grown. If it fails and `lacks_room`, the
 * file is as it was, and can still be synced. */
bool statistics_grow(Statistics *statistics, int64_t checkpoint_bytes, bool *lacks_room, Error *error);

typedef struct {
    LifeCounts counts;
    int64_t damage;
} SeriesRow;

/* All ranks pass the same rows, and rank 0 writes them. */
void statistics_add_series(Statistics *statistics, const SeriesRow *rows, int64_t count);

/* Not collective: the same tiles of each of the next maps, one map after another without gaps. */
void statistics_write_tiles(Statistics *statistics, Region tiles, int64_t maps, const int64_t *counts);

/* Makes those maps valid, once all their tiles are written. A map's sum is that of this rank's counts, each
 * times the check_weight of its place in the map. */
enum { MOST_MAPS_AT_ONCE = 256 };
void statistics_add_maps(Statistics *statistics, const int64_t *generations, const uint64_t *sums,
                         int64_t maps);

/* Not collective. */
bool statistics_is_sound(const Statistics *statistics, Error *error);

/* The second also leaves exactly the recorded rows. */
bool statistics_sync(Statistics *statistics, Error *error);
bool statistics_trim(Statistics *statistics, Error *error);

void statistics_close(Statistics *statistics);

/* Not collective: the size of the rows from generation 0 to the last, roughly. INT64_MAX is beyond counting.
 */
int64_t statistics_track_bytes(const StatisticsPlan *plan, Track track);
int64_t statistics_bytes(const StatisticsPlan *plan);

/* Not collective. A missing file counts as foreign. The caller frees provenance->config. */
Verdict statistics_read_provenance(const char *directory, Provenance *provenance, Error *error);
