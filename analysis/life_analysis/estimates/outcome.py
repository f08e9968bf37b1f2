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

# The ways in which a member can end, with the numbers that study.h5 stores for them.
UNSETTLED, SETTLED, STEADY, GROWING = range(4)
UNKNOWN = -1
# The record of one member. The fields that their names do not explain are these:
# `source` is the index of the member's study or run among those given, and `number` is its row in study.h5.
# `points` is the length of the member's series.
# `looked` says whether the member would have noticed that it had settled.
# `activity_square` is the mean of the squared activity. It is NaN in results of release 1.1.0. That release also did
# not notice when a universe with chance froze, so the NaN marks that too.
# `grows` says that the member ended as GROWING. Such a member has not settled, so its `ending` is UNSETTLED.
# `growth` has the three numbers of its growth code.
OUTCOME = np.dtype([("source", "i4"), ("number", "i8"), ("generation", "i8"), ("population", "i8"), ("checksum", "u8"),
                    ("has_checksum", "?"), *((name, "f8") for name in QUANTITIES), ("ending", "i1"),
                    ("settled_generation", "i8"), ("settled_period", "i8"), ("points", "i8"), ("looked", "?"),
                    ("activity_square", "f8"), ("damage", "i8"), ("grows", "?"), ("lifespan", "i8"),
                    ("growth", "i8", 3)])
# The engine steps a run through its cycle only within these limits, which keep that to a few hundred MB and some
# seconds.
MOST_CELLS, MOST_UPDATES, LONGEST_PERIOD = 1 << 26, 1 << 34, 1 << 20


def member_outcomes(fields: Records, squares: Reals, damage: Counts) -> Records:
    """Makes the records of a study's members from their rows of /members and the results of StudyFile.extras."""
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
    # The sums of such a member are not over its cycle. Nor are those of a member that stopped in the generation in
    # which it froze. Both have the last density and no activity. On the plane, a period of 1 is only the population's,
    # but a member there always runs on through its cycle, and so never counts as still here.
    is_still = (outcomes["ending"] == SETTLED) & (fields["settled_period"] == 1) & (
        (fields["ending"] == UNSETTLED) | (fields["generation"] == fields["settled_generation"]))
    outcomes["density"][is_still], outcomes["activity"][is_still] = (fields["population"] / cells)[is_still], 0
    return outcomes


def knows_survival(outcomes: Records) -> NDArray[np.bool_]:
    """For each member, whether it is known if the member survived, which means that it did not settle."""
    known: NDArray[np.bool_] = outcomes["looked"] & ~np.isnan(outcomes["activity_square"])
    return known


def run_outcome(run: Run) -> tuple[Records, list[str]]:
    """Makes the record of an ordinary run, and notes on any of its means that rest on incomplete statistics. The record
    of an unfinished run describes the latest generation that its files have."""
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
    """Whether no cell changes any more. On the plane, a period of 1 does not say so, because it is only the
    population's."""
    return bool(run.settled and run.settled.period == 1 and not run.universe.is_plane)


def _run_extras(run: Run, generation: int) -> tuple[float, int]:
    """The mean squared activity over the recorded generations of the last tenth, and the last damage."""
    squares, rows, damage = 0, 0, UNKNOWN
    for part in run.series_batches() if run.has_statistics else ():
        inside = (part.generation > generation - max(1, generation // 10)) & ~np.isnan(part.activity)
        changes = (part.births + part.deaths)[inside].tolist()
        squares, rows = squares + sum(count * count for count in changes), rows + len(changes)
        damage = UNKNOWN if part.damage is None else int(part.damage[-1])
    # A run of release 1.1.0 gets NaN, as its members do. That release had no setting run.stall_limit.
    samples = max(1, rows) if "run.stall_limit" in run.settings else math.nan
    return squares / (samples * float(run.universe.cells) ** 2), damage


def _last_means(run: Run, generation: int, population: int, notes: list[str]) -> dict[str, float]:
    """The mean of each quantity over the run's last period, or over its last tenth if it did not repeat. `generation`
    and `population` are the run's latest. Any shortcoming is added to `notes`."""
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
    """The means over the cycle of a run whose statistics lack some generations of the last period.

    Earlier rows may hold the missing phases. Often they do not: with a row every 10 generations, a blinker is always
    seen in the same phase. The engine then steps the run's last state through one period. If that fails too, the result
    is over the phases that were recorded, or else the given `means`, and `notes` gets a warning.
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
