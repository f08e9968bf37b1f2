/* statistics.h5, which all ranks have open. It has two tables, which are called tracks: the series of counts,
 * and the population maps. Calls are collective unless they say otherwise.
 *
 * A rank whose write fails writes no more, and reports that only when it is asked with statistics_is_sound.
 * So recording needs no agreement, and all ranks still make the same calls. */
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
    int64_t every[TRACK_COUNT];                /* each track's schedule (model/schedule.h) */
    int64_t first_generation, last_generation; /* of this job */
    bool may_end_early; /* the run may settle, so the last generation says little about the file's size */
    int64_t checkpoint_bytes; /* the file always leaves this much of the disk free */
} StatisticsPlan;

typedef enum {
    STATISTICS_NEW,
    STATISTICS_CONTINUED, /* keep the valid rows up to the first generation, and warn of any that are lost */
    STATISTICS_FOREIGN    /* set aside the file that is there */
} StatisticsStart;

typedef struct Statistics Statistics;

/* A job begins in three steps, so that nothing changes before the last read that can fail. statistics_open
 * finds the valid rows of the existing file, and gives NULL on failure. statistics_draft copies those rows to
 * a draft. statistics_publish puts the draft in the old file's place. What the plan points to must outlive
 * the statistics. */
Statistics *statistics_open(Team *team, const StatisticsPlan *plan, StatisticsStart start, Error *error);
bool statistics_draft(Statistics *statistics, bool *lacks_room, Error *error);
bool statistics_publish(Statistics *statistics, Error *error);

/* Neither call is collective. The room is the number of rows that may be added, or INT64_MAX if all of this
 * job's fit. */
bool statistics_is_empty(const Statistics *statistics, Track track);
int64_t statistics_room(const Statistics *statistics, Track track);

/* Not collective, but the same on all ranks: whether several ranks reach the file over a network. */
bool statistics_cross_network(const Statistics *statistics);

/* Enlarges the file, but leaves `checkpoint_bytes` of the disk free. If it fails and sets *lacks_room, the
 * file is as it was, and can still be synced. */
bool statistics_grow(Statistics *statistics, int64_t checkpoint_bytes, bool *lacks_room, Error *error);

typedef struct {
    LifeCounts counts;
    int64_t damage;
} SeriesRow;

/* Appends rows to the series. All ranks pass the same count, and rank 0 writes its own rows. */
void statistics_add_series(Statistics *statistics, const SeriesRow *rows, int64_t count);

/* Not collective. Writes the same tiles of each of the next `maps` maps. `counts` has one map after another,
 * without gaps. */
void statistics_write_tiles(Statistics *statistics, Region tiles, int64_t maps, const int64_t *counts);

/* Makes the next maps valid, once all their tiles are written. A map's entry in `sums` is the sum of this
 * rank's counts, each times the check_weight of its position in the map. */
enum { MOST_MAPS_AT_ONCE = 256 };
void statistics_add_maps(Statistics *statistics, const int64_t *generations, const uint64_t *sums,
                         int64_t maps);

/* Not collective. Fails if one of this rank's writes has failed. */
bool statistics_is_sound(const Statistics *statistics, Error *error);

/* Both calls sync the file to the disk. statistics_trim also removes the unused rows, by making a copy. */
bool statistics_sync(Statistics *statistics, Error *error);
bool statistics_trim(Statistics *statistics, Error *error);

void statistics_close(Statistics *statistics);

/* Not collective. Roughly the bytes that the rows from generation 0 to the last take, or INT64_MAX if that is
 * too many to count. */
int64_t statistics_track_bytes(const StatisticsPlan *plan, Track track);
int64_t statistics_bytes(const StatisticsPlan *plan);

/* Not collective. A missing file counts as foreign. The caller frees provenance->config. */
Verdict statistics_read_provenance(const char *directory, Provenance *provenance, Error *error);
