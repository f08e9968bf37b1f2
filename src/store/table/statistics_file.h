/* One statistics file of fixed capacity, and the ways from one such file to the next. All need an HdfGuard.
 */
#pragma once

#include "statistics.h"
#include "store/hdf/hdf.h"

#define STATISTICS_FORMAT "life-mpi statistics"

/* The maps have the first three, and their population has three dimensions. */
typedef enum {
    COLUMN_GENERATION,
    COLUMN_CHECK,
    COLUMN_POPULATION,
    COLUMN_BIRTHS,
    COLUMN_DEATHS,
    COLUMN_DYING, /* only under a rule with more than two states */
    COLUMN_COUNT
} Column;

typedef struct {
    int64_t capacity, rows;
    int64_t every, recorded_from; /* from that generation on, each that falls due gets a row */
} TrackSize;

/* All that the ranks must agree on about a file. */
typedef struct {
    MapShape map;
    bool has_dying;
    TrackSize tracks[TRACK_COUNT];
} StatisticsLayout;

static inline Column track_columns(const StatisticsLayout *layout, Track track)
{
    return track == TRACK_MAP ? COLUMN_BIRTHS : layout->has_dying ? COLUMN_COUNT : COLUMN_DYING;
}

typedef struct {
    StatisticsLayout layout;
    HdfFile file;
    hid_t columns[TRACK_COUNT][COLUMN_COUNT];
} StatisticsFile;

int64_t track_row_bytes(const StatisticsLayout *layout, Track track);
int64_t layout_bytes(const StatisticsLayout *layout);

StatisticsFile statistics_file_closed(StatisticsLayout layout);

/* On one rank: makes the partial file for `path` and closes it. Its rows are undefined. */
bool statistics_file_create(const char *path, const StatisticsLayout *layout, const Provenance *provenance);

/* As hdf_open. It takes the map from the layout, and fills in the rest but for the number of rows. Close the
 * file after a failure too. */
bool statistics_file_open(StatisticsFile *file, const char *path, HdfAccess access, Team *team);
bool statistics_file_close(StatisticsFile *file);

static inline bool column_transfer(HdfDirection direction, hid_t column, HdfBox box, void *values)
{
    return hdf_transfer(direction, column, H5T_NATIVE_INT64, box, values, false);
}

/* Goes through some rows of a column in pieces of up to PIECE_VALUES. A piece is several whole rows, or a
 * strip of one large map. */
enum { PIECE_VALUES = 1 << 16 };

typedef struct {
    HdfBox box;
    int64_t values; /* in the box */
    Extent row;     /* the shape of one row: that of the map, or 1 x 1 */
    int64_t end;
} Pieces;

Pieces pieces_of(MapShape map, Track track, Column column, int64_t first, int64_t end);
bool pieces_next(Pieces *pieces);

/* A large file is read and copied by many ranks, each of which takes a stretch of its rows. */
typedef struct {
    int64_t first, end;
} Stretch;

int64_t layout_workers(const StatisticsLayout *layout, const Team *team);
Stretch stretch_of(const Team *team, int64_t workers, int64_t first, int64_t end);

/* From the weighted sum of a row's numbers. It is never negative. The formula is in docs/file-format.md. */
static inline int64_t check_value(uint64_t sum, int64_t generation)
{
    return (int64_t)(mix64(sum ^ mix64((uint64_t)generation)) >> 1);
}

/* Not collective: this rank's part in giving a new file the rows of the one at `path`, and -1 in the rest. */
bool statistics_file_fill(const StatisticsFile *fresh, const char *path, const Team *team, bool *write_failed,
                          Error *error);

/* Collective. Counts the valid rows up to the plan's first generation into `layout`, and warns of those that
 * are missing. If the file is damaged, it should be set aside. */
bool statistics_salvage(Team *team, const char *path, const StatisticsPlan *plan, StatisticsLayout *layout,
                        bool *is_damaged, Error *error);

/* On rank 0: the name under which the file at `path` can be set aside, and doing so. The file keeps its own
 * name too, where the file system allows that, so that a kill never leaves the run without statistics. */
bool statistics_name_aside(const char *path, Path *aside, Error *error);
bool statistics_set_aside(const char *path, const char *aside, const Log *log, Error *error);
