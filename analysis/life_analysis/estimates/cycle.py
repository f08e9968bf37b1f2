"""The mean density and activity over the cycle in which a run ends.

The statistics give them if they hold every phase of the cycle. Often they do not: with a row every 10 generations, a
blinker is always seen in the same phase. The run's last state is then stepped through one period. That is
done in NumPy, so that an analysis needs nothing but the files. The rules of format version 2 are left to the engine.
"""

from dataclasses import dataclass

import numpy as np

from ..engine.simulation import Simulation
from ..errors import AnalysisError
from ..exports.golly_rule import birth_and_survival, offsets_of
from ..files.run import Run
from ..files.summary import Settled, Steady
from ..series import Reals, Series

# These keep the stepping to a few hundred MB and some seconds. An addition is that of one neighbour to one cell's
# count, and NumPy's overhead makes a small universe as slow as one of FEWEST_CELLS.
MOST_CELLS = 1 << 26
MOST_ADDITIONS = 1 << 34
FEWEST_CELLS = 1 << 15


@dataclass(frozen=True)
class Cycle:
    """`caution` says why the means are not over the whole cycle, and is empty if they are."""

    density: float
    activity: float
    caution: str = ""


def repeat_of(run: Run) -> Settled | Steady | None:
    """When and how the population repeats, whether or not the cells do too."""
    return run.settled or run.steady


def cycle_means(run: Run, series: Series) -> Cycle:
    repeat = repeat_of(run)
    assert repeat and run.summary
    # The step that led to the first generation of the cycle is not part of it, and a file's first row has no step.
    rows = slice(max(1, int(np.searchsorted(series.generation, repeat.generation, side="right"))), None)
    _, phase, repeats = np.unique(series.generation[rows] % repeat.period, return_inverse=True, return_counts=True)

    def mean_over_phases(values: Reals) -> float:
        return float((np.bincount(phase, values[rows]) / repeats).mean())

    if len(repeats):
        density, activity = mean_over_phases(series.density), mean_over_phases(series.activity)
    else:
        density, activity = run.summary["population"] / run.universe.cells, np.nan
    if len(repeats) == repeat.period:
        return Cycle(density, activity)
    if run.settled and repeat.period == 1:
        return Cycle(density, 0.0)
    try:
        return _stepped_cycle(run, repeat)
    except AnalysisError as reason:
        seen = max(1, len(repeats))
        return Cycle(density, activity, "" if seen == repeat.period else
                     f"the final density of {run.path} is that of only {seen} of its cycle's {repeat.period} phases, "
                     f"since the statistics miss the others and they cannot be computed: {reason}")


def _stepped_cycle(run: Run, repeat: Settled | Steady) -> Cycle:
    state, universe = run.state(), run.universe
    if state.generation < repeat.generation:
        raise AnalysisError("its newest state is from before the cycle")
    offsets = offsets_of(universe.neighbours)
    additions = max(universe.cells, FEWEST_CELLS) * len(offsets) * repeat.period
    if universe.cells > MOST_CELLS or additions > MOST_ADDITIONS:
        raise AnalysisError("that would take too long")
    if universe.format_version > 1:
        series = Simulation.load(state.path).advance(repeat.period)
        return Cycle(float(series.density.mean()), float(series.activity.mean()))
    # The next state of a cell is outcomes[its state, its live neighbours].
    outcomes = np.array([[count in counts for count in range(len(offsets) + 1)]
                         for counts in birth_and_survival(universe.rule)], np.uint8)
    reach = max((abs(step) for offset in offsets for step in offset), default=0)
    cells = state.read()
    alive = changed = 0
    for _ in range(repeat.period):
        padded = np.pad(cells, reach, "wrap") if universe.is_torus else np.pad(cells, reach)
        neighbours = np.zeros(cells.shape, np.min_scalar_type(len(offsets)))
        for column, row in offsets:
            neighbours += padded[reach + row:, reach + column:][:universe.rows, :universe.columns]
        before, cells = cells, outcomes[cells, neighbours]
        alive += np.count_nonzero(cells)
        changed += np.count_nonzero(cells != before)
    return Cycle(alive / (repeat.period * universe.cells), changed / (repeat.period * universe.cells))
