/* timings.h5 has a row for each job, rank and interval. It is only ever replaced whole, so a kill leaves the
 * last version, and its rows need no check values. */
#pragma once

#include "engine/team.h"
#include "model/geometry.h"
#include "store/directory/directory.h"
#include "store/hdf/provenance.h"

enum { MOST_INTERVALS = 64, KINDS_OF_SECONDS = 8 };

/* One rank's totals since its job began. An interval lies between two of these. */
typedef struct {
    int64_t generation, halo_bytes;
    Region block;
    double time;
    double
        seconds[KINDS_OF_SECONDS]; /* setup, compute, search, halo, statistics, checkpoint, balance, other */
} TimeSample;

/* The caller sets the first three, and leaves the rest 0. Only rank 0 uses the directory. */
typedef struct {
    Path path;
    Directory *directory;
    bool has_uncounted_jobs; /* the file that is there is this run's, and its rows are to stay */
    int64_t earlier_rows, earlier_jobs;
} TimingsFile;

/* Collective. Writes the earlier jobs' rows and this job's `intervals` + 1 samples, but only if that leaves
 * room on the disk for another file of `reserved_bytes`. */
bool timings_file_replace(TimingsFile *file, Team *team, const Provenance *provenance,
                          const TimeSample *samples, int64_t intervals, int64_t reserved_bytes, Error *error);
