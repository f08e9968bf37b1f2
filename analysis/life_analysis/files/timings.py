"""Reads timings.h5, which says where each rank's time went. A job only ever replaces the file whole."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import AnalysisError
from ..series import Counts, Reals
from . import hdf5

# The kinds into which a rank's seconds are sorted. "search" is the stored name for the finder's time.
KINDS = ("setup", "compute", "search", "halo", "statistics", "checkpoint", "balance", "other")


@dataclass(frozen=True)
class JobTimings:
    """The timings of one job. Each array is indexed by [rank, interval]. `seconds` has a third index for the KINDS, and
    `block` has one for the fields of a Region."""

    job: int
    first_generation: Counts
    generation: Counts
    halo_bytes: Counts
    begin: Reals
    end: Reals
    seconds: Reals
    block: Counts


def read_timings(path: Path) -> list[JobTimings]:
    if not path.exists():
        raise AnalysisError(f"{path.parent}: has no {path.name}. A job writes it after a second, and release 1.1.0 "
                            "wrote none")
    with hdf5.reading(path) as file:
        hdf5.read_header(file, hdf5.TIMINGS_FORMAT)
        job = hdf5.dataset(file, "job", np.int64, (None,))[:]
        rank, interval, *counts = (hdf5.dataset(file, name, np.int64, job.shape)[:] for name in (
            "rank", "interval", "first_generation", "generation", "halo_bytes"))
        times = np.array([hdf5.dataset(file, name, np.float64, job.shape)[:]
                          for name in ("begin", "end", *(f"seconds/{kind}" for kind in KINDS))])
        (begin, end), seconds = times[:2], times[2:].T
        block = hdf5.dataset(file, "block", np.int64, (len(job), 4))[:]
        if not (np.abs(times) < 1e12).all() or not np.allclose(seconds.sum(axis=1), end - begin, 1e-3, 1e-3):
            raise hdf5.corrupt(file, "the seconds of an interval do not add up to its length")
        jobs = []
        for rows in np.split(np.arange(len(job)), np.flatnonzero(np.diff(job)) + 1):
            intervals = int((rank[rows] == 0).sum())
            if not intervals or len(rows) % intervals or not np.array_equal(
                    (rank[rows], interval[rows]), np.divmod(rows - rows[0], intervals)):
                raise hdf5.corrupt(file, "its rows are not one for each job, rank and interval")
            jobs.append(JobTimings(int(job[rows[0]]), *(
                column[rows.reshape(-1, intervals)] for column in (*counts, begin, end, seconds, block))))
        return jobs
