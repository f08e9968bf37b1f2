"""How a universe ended, as one record that is the same for a member of a study and for an ordinary run.

The quantities are means over the last `samples` generations: the cycle, or else the last tenth. A study
stores the sums over those, and a run's are added up from its statistics. Both then go through the same division, so
the two agree to the last bit.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ..engine.simulation import Simulation
from ..errors import AnalysisError
from ..files.growth import growth_numbers
from ..files.run import Run
from ..files.study_file import Records
from ..series import QUANTITIES, Counts, Reals

UNSETTLED, SETTLED, STEADY, GROWING = range(4)
UNKNOWN = -1
# `source` and `number` say where the member is: which of the given studies and runs, and which row of its study.h5.
# `points` is the length of its series. `looked` says whether it would have noticed that it settled. `activity_square`
# is the mean of the squared activity, and NaN in release 1.1.0, which did not notice a universe with chance freeze.
# One that ended as GROWING has not settled, so its `ending` is UNSETTLED, and it `grows`. `growth` has the numbers
# of its code.
OUTCOME = np.dtype([("source", "i4"), ("number", "i8"), ("generation", "i8"), ("population", "i8"), ("checksum", "u8"),
                    ("has_checksum", "?"), *((name, "f8") for name in QUANTITIES), ("ending", "i1"),
                    ("settled_generation", "i8"), ("settled_period", "i8"), ("points", "i8"), ("looked", "?"),
                    ("activity_square", "f8"), ("damage", "i8"), ("grows", "?"), ("lifespan", "i8"),
                    ("growth", "i8", 3)])
# Stepping through a cycle is kept to a few hundred MB and some seconds by these.
MOST_CELLS, MOST_UPDATES, LONGEST_PERIOD = 1 << 26, 1 << 34, 1 << 20


def member_outcomes(fields: Records, squares: Reals, damage: Counts) -> Records:
    """From rows of a study's /members, and its extras."""
    outcomes = np.zeros(len(fields), OUTCOME)
    for name in ("generation", "population", "checksum", "ending", "settled_generation", "settled_period", "points"):
        outcomes[name] = fields[name]
    outcomes["has_checksum"] = True
    cells = (fields["rows"] * fields["columns"]).astype(float)
    for name, quantity in QUANTITIES.items():
        outcomes[name] = fields[f"{quantity.stored}_sum"] / (fields["samples"] * cells)
        if quantity.is_change:
            outcomes[name][fields["generation"] == 0] = np.nan
    outcomes["activity_square"], outcomes["damage"] = squares / (fields["samples"] * cells ** 2), damage
    outcomes["grows"] = fields["ending"] == GROWING
    outcomes["ending"][outcomes["grows"]] = UNSETTLED
    # With chance, a member notes that it has frozen even if it then runs on to its last generation.
    outcomes["ending"][(fields["ending"] == UNSETTLED) & (fields["settled_generation"] >= 0)] = SETTLED
    # Its sums are then not those of the cycle, nor are they if it stopped at once. On the plane, a period of 1 is only
    # the population's, but there a member always runs on through the cycle.
    is_still = (outcomes["ending"] == SETTLED) & (fields["settled_period"] == 1) & (
        (fields["ending"] == UNSETTLED) | (fields["generation"] == fields["settled_generation"]))
    outcomes["density"][is_still], outcomes["activity"][is_still] = (fields["population"] / cells)[is_still], 0
    return outcomes


def knows_survival(outcomes: Records) -> NDArray[np.bool_]:
    known: NDArray[np.bool_] = outcomes["looked"] & ~np.isnan(outcomes["activity_square"])
    return known


def run_outcome(run: Run) -> tuple[Records, list[str]]:
    """One record, and notes on what its means lack. For an unfinished run it is of the latest generation on record."""
    generation, population = run.latest() or (UNKNOWN, UNKNOWN)
    checksum, repeat = run.summary["checksum"] if run.summary else "", run.repeat
    ending = SETTLED if run.settled else STEADY if repeat else UNSETTLED
    cycle = (repeat.generation, repeat.period) if repeat else (UNKNOWN, 0)
    points, notes = len(run.generations()) if run.has_statistics else 0, list[str]()
    means = _last_means(run, generation, population, notes) if points else dict.fromkeys(QUANTITIES, math.nan)
    if _is_still(run):
        means = {"density": population / run.universe.cells, "activity": 0}
    if points and not (repeat or run.summary and run.summary["complete"]):
        notes.append(f"{run.path} is unfinished, and counts with its values at generation {generation}")
    growth = growth_numbers(run.summary.get("growth") if run.summary else None)
    return np.array([(0, 0, generation, population, int(checksum or "0", 16), bool(checksum), *means.values(), ending,
                      *cycle, points, False, *_run_extras(run, generation), run.is_growing, UNKNOWN, growth)],
                    OUTCOME), notes


def _is_still(run: Run) -> bool:
    return bool(run.settled and run.settled.period == 1 and not run.universe.is_plane)


def _run_extras(run: Run, generation: int) -> tuple[float, int]:
    """The mean squared activity over the recorded generations of the last tenth, and the last damage."""
    squares, rows, damage = 0, 0, UNKNOWN
    for part in run.series_batches() if run.has_statistics else ():
        inside = (part.generation > generation - max(1, generation // 10)) & ~np.isnan(part.activity)
        changes = (part.births + part.deaths)[inside].tolist()
        squares, rows = squares + sum(count * count for count in changes), rows + len(changes)
        damage = UNKNOWN if part.damage is None else int(part.damage[-1])
    # Release 1.1.0 is told by a setting that it did not have.
    samples = max(1, rows) if "run.stall_limit" in run.settings else math.nan
    return squares / (samples * float(run.universe.cells) ** 2), damage


def _last_means(run: Run, generation: int, population: int, notes: list[str]) -> dict[str, float]:
    samples = run.count_period or max(1, generation // 10)
    totals, rows, last_row = dict.fromkeys(QUANTITIES, 0), dict.fromkeys(QUANTITIES, 0), UNKNOWN
    for part in run.series_batches():
        for name, quantity in QUANTITIES.items():
            inside = (generation - samples < part.generation) & (part.generation <= generation)
            inside[0] &= part.follows_a_step or not quantity.is_change
            totals[name] += int(part.total(quantity)[inside].sum())
            rows[name] += int(inside.sum())
        last_row = int(part.generation[-1])
    if last_row < generation:  # The last population is known even where it has no row.
        totals["density"] += population
        rows["density"] += 1
    means = {name: totals[name] / (float(rows[name] or math.nan) * run.universe.cells) for name in QUANTITIES}
    # With chance, a run stops in the first generation of its cycle, and so has no rows of it.
    if run.repeat and (min(rows.values()) < samples or generation - samples < run.repeat.generation):
        return _cycle_means(run, means, notes) if generation or run.repeat.period > 1 else means
    if rows["density"] < samples:
        notes.append(f"{run.path} has statistics for only {rows['density']} of its last {samples} generations, which "
                     f"end at generation {generation}; the means over those may miss phases of the oscillators")
    return means


def _cycle_means(run: Run, means: dict[str, float], notes: list[str]) -> dict[str, float]:
    """For statistics that lack some of the last period. `means` are over the rows that they have of it.

    Earlier rows may hold the other phases. Often they do not: with a row every 10 generations, a blinker is always
    seen in the same phase. The engine then steps the run's last state through one period.
    """
    series, repeat, period = run.series(), run.repeat, run.count_period
    assert repeat
    # The step that led to the first generation of the cycle is not part of it, and a file's first row has no step.
    rows = slice(max(1, int(np.searchsorted(series.generation, repeat.generation, side="right"))), None)
    _, phase, visits = np.unique(series.generation[rows] % period, return_inverse=True, return_counts=True)
    if len(visits):
        means = {name: float((np.bincount(phase, series[name][rows]) / visits).mean()) for name in QUANTITIES}
    if len(visits) == period or _is_still(run):
        return means
    try:
        state, cells = run.state(), run.universe.cells
        if state.generation < repeat.generation:
            raise AnalysisError("its newest state is from before the cycle")
        if cells > MOST_CELLS or cells * period > MOST_UPDATES or period > LONGEST_PERIOD:
            raise AnalysisError("that would take too long")
        cycle = Simulation.load(state.path).advance(period)
        return {name: int(cycle.total(quantity).sum()) / (float(period) * cells)
                for name, quantity in QUANTITIES.items()}
    except AnalysisError as reason:
        if (seen := max(1, len(visits))) < period:
            notes.append(f"the final density of {run.path} is that of only {seen} of its cycle's {period} "
                         f"phases, since the statistics miss the others and they cannot be computed: {reason}")
        return means
