"""Averages the series of universes that differ only in their seeds, on one logarithmic time axis.

Dropping each run where it ends would leave the late averages to the runs that stay active longest. So a run that
ends in a cycle is continued with the mean of that cycle, and the axis ends with the shortest of the other runs.
Nothing is interpolated: the axis has only the generations at which every run's value is known. A study has done all
this already, and its members only need adding up.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ..errors import AnalysisError, warn
from ..files.run import Run
from ..files.study_file import Records
from ..progress import progress
from ..series import Counts, Reals, Series
from .averages import RunningMean, Table
from .cycle import cycle_means, repeat_of
from .groups import Group, group_label
from .outcome import OUTCOME, ending_of, last_known

BINS_PER_DECADE = 100
TAIL_SHARE = 0.1
MOST_BATCHES = 32
QUANTITIES = ("density", "activity", "excess_density", "excess_activity")

# Some members' outcomes, and their densities and activities by [member, point].
Curves = tuple[Records, Reals, Reals]


@dataclass(frozen=True)
class Ensemble:
    """`settings` are those that set it apart from others. `series` has the mean and the error of each of QUANTITIES.

    The members are dealt into batches, which a fit leaves out in turn to find its errors. `density` and `activity` are
    the batches' means by [batch, point], `limits` their final densities and `weights` their numbers of members.
    `outcomes` has a record for each member, and `runs` is empty if those are a study's. `notes` say where a final
    density rests on less than it should.
    """

    settings: dict[str, str]
    series: Table
    density: Reals
    activity: Reals
    limits: Reals
    weights: Reals
    outcomes: Records
    runs: list[Run] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def generation(self) -> Reals:
        return self.series["generation"].astype(float)

    @property
    def final_density(self) -> Reals:
        return self.outcomes["density"]

    @property
    def noun(self) -> str:
        return "run" if self.runs else "member"

    @property
    def label(self) -> str:
        return group_label(self.settings, len(self.outcomes), self.noun)


def average(settings: dict[str, str], generation: Counts | Reals, slabs: Iterable[Curves],
            runs: Iterable[Run] = (), notes: Iterable[str] = ()) -> Ensemble:
    means = {name: RunningMean(len(generation)) for name in QUANTITIES}
    sums = np.zeros((2, MOST_BATCHES, len(generation)))
    all_outcomes, count = [], 0
    for outcomes, density, activity in slabs:
        excesses = density - outcomes["density"][:, None], activity - outcomes["activity"][:, None]
        for name, values in zip(QUANTITIES, (density, activity, *excesses)):
            means[name].add(values)
        for first in range(min(MOST_BATCHES, len(outcomes))):
            for total, values in zip(sums, (density, activity)):
                total[(count + first) % MOST_BATCHES] += values[first::MOST_BATCHES].sum(axis=0)
        all_outcomes.append(outcomes)
        count += len(outcomes)
    outcomes, batch = np.concatenate(all_outcomes), np.arange(count) % MOST_BATCHES
    weights = np.bincount(batch).astype(float)
    series: Table = {"generation": generation}
    for name, running in means.items():
        series |= {name: running.mean, f"{name}_error": running.error}
    density, activity = sums[:, :len(weights)] / weights[:, None]
    return Ensemble(settings, series, density, activity, np.bincount(batch, outcomes["density"]) / weights, weights,
                    outcomes, list(runs), list(dict.fromkeys(notes)))


def load_ensemble(group: Group) -> Ensemble:
    grid = _common_generations(group.runs)
    starts = _bin_starts(grid)
    ends = {run.path: last_known(run) for run in group.runs if not repeat_of(run)}
    end = min((generation for generation, _ in ends.values()), default=0)
    notes = []

    def curves(run: Run) -> Curves:
        series, outcome = run.series(), np.zeros(1, OUTCOME)
        if repeat_of(run):
            cycle = cycle_means(run, series)
            density, activity, note = cycle.density, cycle.activity, cycle.caution
        else:
            density, activity, note = _tail_means(series, ends[run.path], end - TAIL_SHARE * (end - grid[0]), end)
        outcome[["density", "activity", "generation"]] = density, activity, grid[-1]
        outcome[["ending", "settled_generation", "settled_period"]] = ending_of(run)
        notes.extend([note] if note else [])
        rows = _rows_at(run, series.generation, grid)
        return (outcome, _bin_means(np.append(series.density, density)[rows], starts)[None],
                _bin_means(np.append(series.activity, activity)[rows], starts)[None])

    return average(group.settings, _bin_means(grid.astype(float), starts),
                   map(curves, progress(group.runs, len(group.runs), "runs")), group.runs, notes)


def _tail_means(series: Series, last: tuple[int, int], start: float, end: int) -> tuple[float, float, str]:
    """The mean density and activity from generation `start` to `end`, and a note if the rows are too few for that."""
    first = int(np.searchsorted(series.generation, start))
    generation, population = series.generation[first:], series.population[first:]
    if last[0] > series.generation[-1]:
        generation, population = np.append(generation, last[0]), np.append(population, last[1])
    # A longer run may have no row in that span, and its next one then has to do.
    rows = max(1, int(np.searchsorted(generation, end, side="right")))
    note = ""
    if rows == 1:
        note = (f"the statistics are too sparse for a mean over the end: the density at generation {generation[0]} "
                "stands for it")
    elif np.diff(generation[:rows]).max() > 1:
        note = "the statistics lack some generations of the end, and may miss phases of the oscillators"
    activity = series.activity[first:first + rows]
    return (float(population[:rows].mean()) / series.universe.cells,
            float(activity.mean()) if len(activity) else math.nan, note)


def _common_generations(runs: list[Run]) -> Counts:
    """The recorded generations of the longest run, where every run has a value."""
    spans = []
    for run in runs:
        generations = run.generations()
        if not len(generations):
            raise AnalysisError(f"{run.path}: no statistics have been recorded yet")
        spans.append((int(generations[0]), int(generations[-1]), run))
    start, _, latest = max(spans, key=lambda span: span[0])
    _, last, longest = max(spans, key=lambda span: span[1])
    _, end, shortest = min((span for span in spans if not repeat_of(span[2])), key=lambda span: span[1],
                           default=(start, last, longest))
    grid = longest.generations()
    grid = grid[(start <= grid) & (grid <= end)]
    if not len(grid):
        raise AnalysisError(f"{latest.path} and {shortest.path} have no generations in common to average")
    for run in runs:
        generations = run.generations()
        repeat = repeat_of(run)
        known = _rows_at(run, generations, grid) < len(generations)
        known |= grid >= repeat.generation if repeat else False
        if not known.any():
            raise AnalysisError(f"{run.path} and the rest of its group have no generations in common to average")
        if not known.all():
            warn(f"{run.path} has statistics for fewer generations, so the average over its group has only those")
        grid = grid[known]
    if end < last:
        warn(f"{shortest.path} ends unsettled at generation {end}, so the average over its group ends there")
    if start > min(span[0] for span in spans):
        warn(f"{latest.path} starts at generation {start}, so the average over its group starts there")
    return grid


def _rows_at(run: Run, generations: Counts, grid: Counts) -> NDArray[np.intp]:
    """For each generation of the grid, the row that has it, or else the index after the last row.

    Sampled rows from a run's cycle count as missing, because they may all show the same phase.
    """
    rows: NDArray[np.intp] = np.searchsorted(generations, grid)
    missing = generations.take(rows, mode="clip") != grid
    repeat = repeat_of(run)
    if repeat and generations[-1] - generations[0] >= len(generations):
        missing |= grid > repeat.generation
    rows[missing] = len(generations)
    return rows


def _bin_starts(grid: Counts) -> NDArray[np.intp]:
    """Bins widen with the time since the start, which is not generation 0 for a branch."""
    decades = math.log10(int(grid[-1] - grid[0]) + 1)
    edges = np.minimum(10 ** np.arange(0, decades, 1 / BINS_PER_DECADE), grid[-1] - grid[0])
    starts: NDArray[np.intp] = np.searchsorted(grid, grid[0] + np.append(0, edges.astype(np.int64)))
    return np.unique(starts)


def _bin_means(values: Reals, starts: NDArray[np.intp]) -> Reals:
    means: Reals = np.add.reduceat(values, starts) / np.diff(starts, append=len(values))
    return means
