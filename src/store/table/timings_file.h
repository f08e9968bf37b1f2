/* timings.h5 has a row for each job, rank and interval. It is only ever replaced whole, so a kill leaves the
 * last version, and its rows need no check values. */
#pragma once

#include "engine/team.h"
#include "model/geometry.h"
#include "store/directory/directory.h"
#include "store/hdf/provenance.h"

enum { MOST_INTERVALS = 64 };

/* The kinds of work, in the order of the file's columns. */
enum {
    SECONDS_SETUP,
    SECONDS_COMPUTE,
    SECONDS_FINDER,
    SECONDS_HALO,
    SECONDS_STATISTICS,
    SECONDS_CHECKPOINT,
    SECONDS_BALANCE,
    SECONDS_OTHER,
    KINDS_OF_SECONDS
};

/* One rank's totals since its job began. An interval lies between two of these. */
typedef struct {
    int64_t generation, halo_bytes;
    Region block;
    double time;
    double seconds[KINDS_OF_SECONDS];
} TimeSample;

/* The caller sets the first three fields, and leaves the others 0. Only rank 0 uses the directory. */
typedef struct {
    Path path;
    Directory *directory;
    bool has_uncounted_jobs; /* the existing file is this run's, and its rows are to be kept */
    int64_t earlier_rows, earlier_jobs;
} TimingsFile;

/* Collective. Replaces the file with one that has the earlier jobs' rows and this job's intervals. `samples`
 * has `intervals` + 1 entries. It fails unless the disk also has room for another file of
 * `reserved_bytes`. */
bool timings_file_replace(TimingsFile *file, Team *team, const Provenance *provenance,
                          const TimeSample *samples, int64_t intervals, int64_t reserved_bytes, Error *error);
