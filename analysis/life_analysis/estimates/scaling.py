"""Finds the strong and the weak scaling series among timings, and their parallel efficiency.

Timings are compared only if they were made under the same conditions. Among those, a strong series is one universe
on several rank counts, and a weak series has the same number of cells per rank on several.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from ..errors import AnalysisError, warn
from ..files.run import Run
from ..settings import differing_keys, settings_label
from .timings import Timing, benchmark_timings, run_timings

# In a weak series, the cells per rank may differ by this factor, since a square universe cannot have exactly twice the
# cells of another.
WEAK_TOLERANCE = 1.05


@dataclass(frozen=True)
class Point:
    """One rank count of a series. `rate` is the median of the runs' cell updates per second."""

    ranks: int
    runs: int
    rate: float
    efficiency: float


@dataclass(frozen=True)
class ScalingSeries:
    kind: str
    label: str
    points: list[Point]


def scaling_series(runs: Sequence[Run], benchmarks: Iterable[Path] = ()) -> list[ScalingSeries]:
    """Finds every series among the runs and the files with a benchmark's output. A timing that belongs to no series
    gets a warning. Raises AnalysisError if there is no series at all."""
    of_runs = run_timings(runs)
    of_benchmarks = [timing for path in benchmarks for timing in benchmark_timings(path)]
    found = []
    used: set[int] = set()
    for kind, label, members in [
            *_comparable_sets(of_runs, "strong", "weak"),
            *_comparable_sets([timing for timing in of_benchmarks if timing.case == "strong"], "strong"),
            *_comparable_sets([timing for timing in of_benchmarks if timing.case == "weak"], "weak")]:
        if len({timing.ranks for timing in members}) > 1:
            found.append(ScalingSeries(kind, label, _points(members)))
            used.update(map(id, members))
            _warn_if_unlike(members)
    if not found:
        differing = [key for timings in (of_runs, of_benchmarks)
                     for key in differing_keys([timing.conditions for timing in timings])]
        raise AnalysisError("no scaling series: give runs on different rank counts with the same universe "
                            "(strong scaling) or the same cells per rank (weak scaling)"
                            + (f". These are kept apart by {', '.join(differing)}" if differing else ""))
    for timing in of_runs + of_benchmarks:
        if id(timing) not in used:
            warn(f"{timing.name} is left out: no run on another rank count is comparable with it")
    return found


def _comparable_sets(timings: list[Timing], *kinds: str) -> list[tuple[str, str, list[Timing]]]:
    """Each set of timings that could be a series of one of the kinds, with its kind and its label."""
    keys = differing_keys([timing.conditions for timing in timings])
    alike = defaultdict(list)
    for timing in timings:
        alike[tuple(timing.conditions.get(key, "") for key in keys)].append(timing)
    return [(kind, ", ".join(["benchmark"] * bool(members[0].case) + [name, *settings_label(dict(zip(keys, values)))]),
             members)
            for values, candidates in alike.items()
            for kind, name, members in _strong_sets(candidates) + _weak_sets(candidates) if kind in kinds]


def _warn_if_unlike(members: list[Timing]) -> None:
    """Warns if two timings on the same number of ranks count as repeats, although their layouts differ."""
    first_on: dict[int, Timing] = {}
    for timing in members:
        first = first_on.setdefault(timing.ranks, timing)
        if keys := differing_keys([first.layout, timing.layout]):
            warn(f"{first.name} and {timing.name} count as repeats, although they differ in {', '.join(keys)}")


def _strong_sets(timings: list[Timing]) -> list[tuple[str, str, list[Timing]]]:
    sizes = dict.fromkeys(timing.size for timing in timings)
    return [("strong", f"{size} cells", [t for t in timings if t.size == size]) for size in sizes]


def _weak_sets(timings: list[Timing]) -> list[tuple[str, str, list[Timing]]]:
    sets: list[list[Timing]] = []
    for timing in sorted(timings, key=lambda timing: timing.cells_per_rank):
        if not sets or timing.cells_per_rank > WEAK_TOLERANCE * sets[-1][0].cells_per_rank:
            sets.append([])
        sets[-1].append(timing)
    # One universe on 1,000 and 1,024 ranks is within the tolerance too, but is no weak series.
    return [("weak", f"{members[0].cells_per_rank:.3g} cells per rank", members)
            for members in sets if len({timing.size for timing in members}) > 1]


def _points(timings: list[Timing]) -> list[Point]:
    """A point for each rank count. Its efficiency is its rate per rank, relative to that on the fewest ranks."""
    rates = defaultdict(list)
    for timing in timings:
        rates[timing.ranks].append(timing.rate)
    base = median(rates[min(rates)]) / min(rates)
    return [Point(ranks, len(found), median(found), median(found) / ranks / base)
            for ranks, found in sorted(rates.items())]
