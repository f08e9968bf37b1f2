"""Measured rates, from runs and from the output of `life-mpi --benchmark`, with the conditions they depend on."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import AnalysisError, DamagedFile, warn
from ..files.run import SUMMARY, Run
from ..files.summary import NUMBER, check_keys
from ..settings import SIDES
from .members import pattern_names

# These settings change the speed, as do those of [universe]. Its size is no condition, since a weak series varies it.
SPEED_KEYS = ("start.density", "run.halo_depth", "run.skip_settled", "run.stop_when_settled",
              "output.statistics_every", "output.map_every", "output.map_size", "display.mode")
# A benchmark's halo depth, binding and number of nodes may follow from its rank count, so they are no conditions.
CASE_CONDITIONS = ("rule", "boundary", "generations", "statistics_every", "skip_settled")
MACHINE_CONDITIONS = ("cpu", "compiler", "mpi")
BENCHMARK_KEYS: dict[str, tuple[type, ...]] = {
    "verified": (bool,), "ranks": (int,), "kernel": (str,), "machine": (dict,), "cases": (list,)}
CASE_KEYS: dict[str, tuple[type, ...]] = {
    "name": (str,), "rows": (int,), "columns": (int,), "verified": (bool,), "cell_updates_per_second": NUMBER}
LARGEST_BENCHMARK_FILE = 1 << 24
OBJECT_START = re.compile(r'^\{\s*"', re.MULTILINE)


@dataclass(frozen=True)
class Timing:
    """One measured rate, in cell updates per second.

    `name` names the run or the benchmark in messages. `case` is "strong" or "weak" for a benchmark, and is empty for a
    run. All timings of a scaling series have the same `conditions`. `layout` has what may change with the number of
    ranks, such as the grid, but repeats on the same ranks should agree in it.
    """

    name: str
    conditions: dict[str, str]
    ranks: int
    layout: dict[str, str]
    size: str
    cells_per_rank: float
    rate: float
    case: str = ""


def run_timings(runs: Sequence[Run]) -> list[Timing]:
    timings = []
    for run, pattern in zip(runs, pattern_names(runs)):
        summary = run.summary
        if not summary or not summary["cell_updates_per_second"]:
            warn(f"{run.path} is left out: it has no {SUMMARY} with a rate")
            continue
        conditions = {key: value for key, value in run.settings.items()
                      if key in SPEED_KEYS or (key.startswith("universe.") and key not in SIDES)} | {
            "start.pattern": pattern, "run.kernel": summary["kernel"], "run.generations": _generations(run, summary),
            "program.version": str(summary.get("software_version", ""))}
        layout = {"grid": str(summary["grid"])}
        timings.append(Timing(str(run.path), conditions, summary["ranks"], layout, run.universe.size,
                              run.universe.cells / summary["ranks"], summary["cell_updates_per_second"]))
    return timings


def _generations(run: Run, summary: dict[str, Any]) -> str:
    """The generations that the rate was measured over, which are those of the run's last job.

    A run that has no last generation, or that ends by settling, is known by its setting instead: where such runs end
    depends on their ranks or their size.
    """
    wanted = run.settings.get("run.generations", "")
    is_open_ended = wanted == "forever" or summary["stopped_by"] in ("settled", "steady")
    first, last = summary.get("first_generation", 0), wanted if is_open_ended else summary["generation"]
    return f"{first} to {last}" if first else str(last)


def benchmark_timings(path: Path) -> list[Timing]:
    """Reads what `life-mpi --benchmark` printed. The file may be a job's log, with other lines and several results."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(LARGEST_BENCHMARK_FILE + 1)
    found, end = [], 0
    while len(text) <= LARGEST_BENCHMARK_FILE and (start := OBJECT_START.search(text, end)):
        try:
            result, end = json.JSONDecoder().raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            raise DamagedFile(f"{path}: corrupt: {error}") from error
        found.append(result)
    if not found:
        raise AnalysisError(f"{path}: neither a run's output directory nor the output of life-mpi --benchmark")
    return [timing for result in found for timing in _case_timings(path, result)]


def _case_timings(path: Path, result: dict[str, Any]) -> list[Timing]:
    if "cases" not in result:
        raise AnalysisError(f"{path}: JSON, but not that of life-mpi --benchmark; for a run, give its directory")
    check_keys(path, result, BENCHMARK_KEYS)
    for case in result["cases"]:
        if not isinstance(case, dict):
            raise DamagedFile(f"{path}: corrupt: an entry of 'cases' is not a JSON object")
        check_keys(path, case, CASE_KEYS)
    # A machine that got one case wrong is not to be quoted for the other.
    if not result["verified"] or not all(case["verified"] for case in result["cases"]):
        warn(f"{path} is left out: its result is not verified")
        return []
    shared = {f"machine.{key}": str(result["machine"].get(key, "")) for key in MACHINE_CONDITIONS} | {
        "run.kernel": result["kernel"], "program.version": str(result.get("software_version", ""))}
    timings = []
    for case in result["cases"]:
        name = f"the {case['name']} case of {path}"
        if not case["cell_updates_per_second"]:
            warn(f"{name} is left out: it has no rate")
            continue
        conditions = {f"case.{key}": str(case.get(key, "")) for key in CASE_CONDITIONS} | shared
        layout = {key: str((case | result["machine"]).get(key)) for key in ("grid", "halo_depth", "binding", "nodes")}
        timings.append(Timing(name, conditions, result["ranks"], layout,
                              f"{case['rows']} x {case['columns']}", case["rows"] * case["columns"] / result["ranks"],
                              case["cell_updates_per_second"], case["name"]))
    return timings
