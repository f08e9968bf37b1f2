"""Averages the series of universes that differ only in their seeds, on one logarithmic time axis.

Dropping each run where it ends would leave the late averages to the runs that stay active longest. So a run that
ends in a cycle is continued with the mean of that cycle, and the axis ends with the shortest of the other runs.
Nothing is interpolated: the axis has only the generations at which every run's value is known. A study has done all
this already, and its members only need adding up.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..errors import AnalysisError, warn
from ..files.run import Run
from ..files.study_file import Records
from ..series import QUANTITIES, Counts, Reals
from ..settings import settings_label
from ..text import counted, progress
from .averages import MOST_BATCHES, RunningMean, Table, jackknife
from .outcome import UNSETTLED, knows_survival
from .patches import patch_offsets
from .shared_seeds import SharedSeeds
from .trend import trend_of

BINS_PER_DECADE = 100
# Members' curves are averaged about this many values at a time, which bounds the memory.
VALUES_AT_ONCE = 1 << 19
# A local slope is taken between two generations with about this ratio.
SLOPE_RATIO = 4
# A mean below this counts as 0, because rounding errors can leave that much.
ROUNDING = 1e-13

# The columns of an ensemble's series. Those in BATCHED are also kept for each batch, to give fits and slopes their
# errors.
SERIES = (*QUANTITIES, *(f"excess_{name}" for name in QUANTITIES), "surviving", "survivor_activity", "damage")
BATCHED = (*QUANTITIES, "surviving")

# For each quantity, some members' values by [member, point].
Curves = dict[str, Reals]


@dataclass(frozen=True)
class Ensemble:
    """The averaged series of the members of one combination, from which fits and figures are made.

    `settings` are those that set the combination apart from others. `followers` names the settings that vary together
    with another one, and which a label therefore leaves out. `outcomes` has a record for each member, and `series` is
    the table that Study.series gives.

    The members are dealt into batches, which a fit leaves out in turn to find its errors. For each batch, `batches` has
    the mean curves, `limits` has the final density, and `weights` has the number of members.

    `runs` is empty if the members are a study's. `notes` say which final densities rest on incomplete data. `cells` is
    the number of cells that a density refers to. `shared` says which members have seeds in common, and is None if they
    are independent.
    """

    settings: dict[str, str]
    series: Table
    batches: Curves
    limits: Reals
    weights: Reals
    outcomes: Records
    runs: Sequence[Run]
    notes: Sequence[str]
    cells: float
    shared: SharedSeeds | None = None
    followers: Collection[str] = ()

    @cached_property
    def samples(self) -> tuple[Reals, Reals, Reals]:
        """The density curves, final densities and weights of the batches. A single run has only one batch, so patches
        of its maps take the batches' place where the maps allow it."""
        curves = self.batches["density"]
        if len(self.runs) == 1 and (patches := patch_offsets(self.runs[0], self.generation)):
            offsets, cells = patches
            return curves + offsets, self.limits + offsets[:, -1], cells
        return curves, self.limits, self.weights

    @property
    def not_sought(self) -> int:
        """The number of members that did not look for a repeat, so that it is unknown whether they settled."""
        return int((~self.outcomes["looked"]).sum())

    @property
    def has_settled(self) -> bool:
        return not (self.outcomes["ending"] == UNSETTLED).any()

    @cached_property
    def trend(self) -> str:
        """"falls" or "rises" if the density is still changing at the end, so that it has no final value. Otherwise the
        text is empty."""
        if self.has_settled:
            return ""
        if self.outcomes["grows"].any():
            return "rises"
        curves, _, weights = self.samples
        return trend_of(self.generation, curves, weights, int(self.outcomes["population"].sum()))

    @property
    def generation(self) -> Reals:
        return self.series["generation"].astype(float)

    @property
    def noun(self) -> str:
        return "run" if self.runs else "member"

    @property
    def label(self) -> str:
        return ", ".join([*settings_label(self.named_settings), counted(len(self.outcomes), self.noun)])

    @property
    def named_settings(self) -> dict[str, str]:
        return {name: value for name, value in self.settings.items() if name not in self.followers}

    def slope(self, name: str) -> tuple[Reals, Reals, Reals]:
        """The local exponent of the mean activity or of `surviving`: its slope on logarithmic axes, from about a
        quarter of each generation up to that one. This gives the generations, the slopes and their errors."""
        time = self.generation
        earlier = np.searchsorted(time, time / SLOPE_RATIO, side="right") - 1
        later = np.flatnonzero((earlier >= 0) & (time[earlier] > 0))
        earlier = earlier[later]

        def slopes(weights: Reals) -> Reals:
            mean = weights @ self.batches[name]
            logarithm = np.log(np.where(mean > ROUNDING * weights.sum(), mean, np.nan))
            found: Reals = (logarithm[later] - logarithm[earlier]) / np.log(time[later] / time[earlier])
            return found

        errors = jackknife(slopes, self.weights) if len(self.weights) > 1 else np.full(len(later), np.nan)
        return time[later], slopes(self.weights), errors


def average(settings: dict[str, str], cells: float, outcomes: Records, generation: Counts | Reals,
            parts: Iterable[Curves], runs: Sequence[Run] = (), notes: Sequence[str] = (), *,
            shared: SharedSeeds | None = None, followers: Collection[str] = ()) -> Ensemble:
    """Averages the members' curves into an Ensemble. `parts` yields the curves of a few members at a time, in the order
    of `outcomes`."""
    # The columns lie side by side in one long row, since each call of NumPy costs more than a short row does.
    points = len(generation)
    places = {name: slice(number * points, (number + 1) * points) for number, name in enumerate(SERIES)}
    running, limit = RunningMean(len(SERIES) * points, shared), RunningMean(1, shared)
    ends = np.where(outcomes["ending"] == UNSETTLED, np.inf, outcomes["settled_generation"])
    survival_is_known = knows_survival(outcomes).all()
    batch = np.arange(len(outcomes)) % MOST_BATCHES
    weights = np.bincount(batch).astype(float)
    sums, done = np.zeros((len(weights), len(SERIES) * points)), 0
    for curves in _in_pieces(parts, max(1, VALUES_AT_ONCE // (len(SERIES) * points))):
        members = slice(done, done + len(curves["density"]))
        values = np.full((len(curves["density"]), len(SERIES) * points), np.nan)
        counts = np.ones(values.shape, bool)
        for name in curves:
            values[:, places[name]] = curves[name]
        for name in QUANTITIES:
            values[:, places[f"excess_{name}"]] = curves[name] - outcomes[name][members, None]
        if survival_is_known:
            survives = generation < ends[members, None]
            values[:, places["surviving"]] = counts[:, places["survivor_activity"]] = survives
            values[:, places["survivor_activity"]] = curves["activity"]
        running.add(values, counts)
        for first, number in enumerate(batch[members][:MOST_BATCHES]):
            sums[number] += values[first::MOST_BATCHES].sum(axis=0)
        done = members.stop
    series: Table = {"generation": generation}
    mean, error = running.mean, running.error
    for name, place in places.items():
        series |= {name: mean[place], f"{name}_error": error[place]}
    if shared:
        limit.add(outcomes["density"][:, None])
        batches = {name: running.stand_ins(places[name]) for name in BATCHED}
        limits = limit.stand_ins(slice(1), running.overlap(places["density"]))[:, 0]
        weights = np.full(len(limits), len(outcomes) / len(limits))
    else:
        batches = {name: sums[:, places[name]] / weights[:, None] for name in BATCHED}
        limits = np.bincount(batch, outcomes["density"]) / weights
    ensemble = Ensemble(settings, series, batches, limits, weights, outcomes, runs, notes, cells, shared, followers)
    if ensemble.trend:
        series.update({name: np.full(points, np.nan) for name in series if name.startswith("excess_")})
    return ensemble


def _in_pieces(parts: Iterable[Curves], most: int) -> Iterator[Curves]:
    """Cuts the parts so that none has more than `most` members."""
    for curves in parts:
        for first in range(0, len(curves["density"]), most):
            yield {name: values[first:first + most] for name, values in curves.items()}


def run_curves(runs: list[Run], outcomes: Records) -> tuple[Reals, Iterable[Curves]]:
    """A time axis for ordinary runs, and their curves on it. Each point is the mean over a bin of generations."""
    grid = _common_generations(runs)
    starts = _bin_starts(grid)

    def curves(run: Run, outcome: np.void) -> Curves:
        series = run.series()
        rows = _rows_at(run, series.generation, grid)
        return {name: _bin_means(np.append(series[name], outcome[name])[rows], starts)[None]
                for name in (*QUANTITIES, "damage") if name in series}

    return _bin_means(grid.astype(float), starts), map(curves, progress(runs, len(runs), "runs"), outcomes)


def _common_generations(runs: list[Run]) -> Counts:
    """The recorded generations of the longest run, where every run has a value."""
    spans = [(int(generations[0]), int(generations[-1]), run) for run in runs for generations in [run.generations()]]
    start, _, latest = max(spans, key=lambda span: span[0])
    _, last, longest = max(spans, key=lambda span: span[1])
    _, end, shortest = min((span for span in spans if not span[2].repeat), key=lambda span: span[1],
                           default=(start, last, longest))
    grid = longest.generations()
    grid = grid[(start <= grid) & (grid <= end)]
    if not len(grid):
        raise AnalysisError(f"{latest.path} and {shortest.path} have no generations in common to average")
    for run in runs:
        generations = run.generations()
        known = _rows_at(run, generations, grid) < len(generations)
        known |= grid >= run.repeat.generation if run.repeat else False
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
    if run.repeat and generations[-1] - generations[0] >= len(generations):
        missing |= grid > run.repeat.generation
    rows[missing] = len(generations)
    return rows


def _bin_starts(grid: Counts) -> NDArray[np.intp]:
    """The index in the grid at which each logarithmic bin starts. Bins widen with the time since the grid's first
    generation. That is not generation 0 if the runs began from a saved state."""
    decades = math.log10(int(grid[-1] - grid[0]) + 1)
    edges = np.minimum(10 ** np.arange(0, decades, 1 / BINS_PER_DECADE), grid[-1] - grid[0])
    starts: NDArray[np.intp] = np.searchsorted(grid, grid[0] + np.append(0, edges.astype(np.int64)))
    return np.unique(starts)


def _bin_means(values: Reals, starts: NDArray[np.intp]) -> Reals:
    means: Reals = np.add.reduceat(values, starts) / np.diff(starts, append=len(values))
    return means
