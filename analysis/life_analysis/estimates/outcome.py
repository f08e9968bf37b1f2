"""How a universe ended, as one record that is the same for a member of a study and for an ordinary run.

The density and the activity are means over the last `samples` generations: the cycle, or else the last tenth. A study
stores the sums over those, and a run's are added up from its statistics. Both then go through the same division, so
the two agree to the last bit.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..errors import warn
from ..files.run import Run
from ..files.state import state_paths
from ..files.study_file import Records
from ..series import Reals
from .cycle import cycle_means, repeat_of

UNSETTLED, SETTLED, STEADY = range(3)
UNKNOWN = -1
# `source` and `number` say where the member is: which of the given studies and runs, and which row of its study.h5.
OUTCOME = np.dtype([("source", "i4"), ("number", "i8"), ("generation", "i8"), ("population", "i8"), ("checksum", "u8"),
                    ("has_checksum", "?"), ("density", "f8"), ("activity", "f8"), ("ending", "i1"),
                    ("settled_generation", "i8"), ("settled_period", "i8"), ("points", "i4")])


def _per_cell(total: ArrayLike, samples: ArrayLike, cells: ArrayLike) -> Reals:
    mean: Reals = np.asarray(total, float) / (np.asarray(samples, float) * np.asarray(cells, float))
    return mean


def member_outcomes(fields: Records) -> Records:
    """From rows of a study's /members."""
    outcomes = np.zeros(len(fields), OUTCOME)
    for name in ("generation", "population", "checksum", "ending", "settled_generation", "settled_period", "points"):
        outcomes[name] = fields[name]
    cells = fields["rows"] * fields["columns"]
    outcomes["has_checksum"] = True
    outcomes["density"] = _per_cell(fields["population_sum"], fields["samples"], cells)
    outcomes["activity"] = np.where(fields["generation"], _per_cell(fields["changes_sum"], fields["samples"], cells),
                                    np.nan)
    return outcomes


def run_outcome(run: Run) -> Records:
    """One record. For a run that is still going or was killed, it is of the latest generation on record."""
    generation, population = last_known(run)
    checksum = run.summary["checksum"] if run.summary else ""
    density, activity = _final_means(run, generation, population) if generation != UNKNOWN else (math.nan, math.nan)
    return np.array([(0, 0, generation, population, int(checksum or "0", 16), bool(checksum), density, activity,
                      *ending_of(run), 0)], OUTCOME)


def ending_of(run: Run) -> tuple[int, int, int]:
    """The record's `ending`, `settled_generation` and `settled_period`."""
    repeat = repeat_of(run)
    return (SETTLED if run.settled else STEADY, repeat.generation, repeat.period) if repeat else (UNSETTLED, UNKNOWN, 0)


def last_known(run: Run) -> tuple[int, int]:
    """The latest generation whose population any file of the run gives, and that population."""
    known = [(int(part.generation[-1]), int(part.population[-1]))
             for part in (run.series_batches() if run.has_statistics else ())]
    if run.summary:
        known.append((run.summary["generation"], run.summary["population"]))
    else:
        if run.has_statistics:
            tiles = run.map(slice(-1, None))
            known += [(int(generation), int(tiles.population.sum())) for generation in tiles.generation]
        if state_paths(run.path):
            newest = run.state()
            known.append((newest.generation, newest.population))
    return max(known, key=lambda pair: pair[0], default=(UNKNOWN, UNKNOWN))


def _final_means(run: Run, generation: int, last_population: int) -> tuple[float, float]:
    if not run.has_statistics:
        return math.nan, math.nan
    repeat = repeat_of(run)
    samples = repeat.period if repeat else max(1, generation // 10)
    # The last population is known even where it has no row, so it is counted here and not among the rows.
    population, rows, changes, steps = last_population, 1, 0, 0
    for part in run.series_batches():
        inside = (generation - samples < part.generation) & (part.generation <= generation)
        earlier = inside & (part.generation < generation)
        inside[0] &= part.follows_a_step
        population, rows = population + int(part.population[earlier].sum()), rows + int(earlier.sum())
        changes, steps = changes + int((part.births + part.deaths)[inside].sum()), steps + int(inside.sum())
    if repeat and generation and steps < samples:
        cycle = cycle_means(run, run.series())
        if cycle.caution:
            warn(cycle.caution)
        return cycle.density, cycle.activity
    if rows < samples:
        warn(f"{run.path} has statistics for only {rows} of its last {samples} generations, and its density and "
             "activity are the means over those")
    return (float(_per_cell(population, rows, run.universe.cells)),
            float(_per_cell(changes, steps, run.universe.cells)) if steps else math.nan)
