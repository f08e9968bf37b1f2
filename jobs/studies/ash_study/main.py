"""The steps of jobs/studies/ash. It runs soups of several sizes as one study. It also runs the first few soups of the
largest size as ordinary runs, so that their cells can be looked at."""

import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from common.driver import Command, Unfinished, ending_of, run_steps, write_results

from life_analysis import open_study
from life_analysis.estimates.pool import open_sources
from life_analysis.figures.report import report_html
from life_analysis.files.output import replacing

from .figure import draw
from .results import results_text

DESCRIPTION = ("Runs soups of 32 x 32 to 1024 x 1024 cells at density 0.375 until they settle, takes the census of "
               "each, and writes results.txt, ash.png, ash.pdf and report.html to DIRECTORY.")
# The default number of soups of each size, and how many of them are also kept as ordinary runs.
SOUPS, KEPT_SOUPS = 4000, 32
SIDES = 32, 64, 128, 256, 512, 1024
SIZE_KEYS = "universe.size", "universe.rows", "universe.columns"
# A glider may fly round the torus for ever, so a periodic population ends a soup too.
LIMITS = {"run.stop_when_settled": "population", "run.max_period": "1000", "run.generations": "500000"}


def _shared(command: Command) -> dict[str, str]:
    """The settings that the study and the kept runs have in common."""
    return {"start.density": "0.375", "run.halo_depth": "auto", "output.map_every": "1000"} | LIMITS | command.settings


def _size(command: Command) -> dict[str, str]:
    """The rows and columns of the largest universe, which the user may have set. The result is empty if the user has
    set universe.size, because _shared passes that on."""
    if "universe.size" in command.settings:
        return {}
    return {key: command.settings.get(key, str(SIDES[-1])) for key in SIZE_KEYS[1:]}


def _study_settings(command: Command) -> dict[str, str]:
    has_own_size = any(key in command.settings for key in SIZE_KEYS)
    sizes = _size(command) if has_own_size else {"study.universe.size": "|".join(map(str, SIDES))}
    return {"study.census": "yes", **sizes, **_shared(command)}


def _study_directory(command: Command) -> Path:
    """The directory of the study. If the user has set any of the LIMITS, those values get a directory of their own."""
    limits = " ".join(command.settings.get(key, "") for key in LIMITS)
    return command.directory / (f"study-{zlib.crc32(limits.encode()):08x}" if limits.strip() else "study")


def _kept_runs(command: Command) -> list[Path]:
    return [command.directory / f"seed-{seed}" for seed in range(1, min(command.soups, KEPT_SOUPS) + 1)]


def _simulate_kept(command: Command, run: Path, option: str) -> None:
    settings = {key: value for key, value in _shared(command).items() if not key.startswith("study.")}
    command.simulate(run, {**_size(command), **settings, "start.seed": run.name.removeprefix("seed-")}, option)


def check(command: Command) -> None:
    """Has life-mpi check the settings of the kept runs and of the study, without running anything."""
    study = _study_directory(command)
    _simulate_kept(command, _kept_runs(command)[0], "--check")
    command.simulate(study, command.with_seeds(study, _study_settings(command)), f"--check={command.ranks}")


def _has_settled(run: Path) -> bool:
    return ending_of(run).get("stopped_by") in ("settled", "steady")


def _keep_run(command: Command, run: Path) -> None:
    """Runs or continues one kept soup, and takes its census once it has settled."""
    _simulate_kept(command, run, "--quiet")
    if _has_settled(run) and not len(open_study(run).with_census()):
        command.call("life-census", run.absolute(), "--output", (run / "census.csv").absolute())


def _refuse_unfinished(seeds: list[int]) -> None:
    if seeds:
        named = " ".join(map(str, seeds[:50])) + " and more" * (len(seeds) > 50)
        raise Unfinished(f"these seeds are unfinished: {named}. Run the same command again; for a soup that reached "
                         "run.generations, raise that and run.max_period")


def simulate(command: Command) -> None:
    runs = _kept_runs(command)
    with ThreadPoolExecutor(command.ranks) as pool:
        list(pool.map(lambda run: _keep_run(command, run), runs))
    _refuse_unfinished([seed for seed, run in enumerate(runs, 1) if not _has_settled(run)])
    command.run_study(_study_directory(command), _study_settings(command))


def report(command: Command) -> None:
    path, page = _study_directory(command), command.directory / "report.html"
    study, seeds = open_study(path), range(1, command.soups + 1)
    chosen = [("start.seed", [*map(str, seeds)])] if study["start.seed"].max() > command.soups else []
    study = study.where(seed=seeds)
    _refuse_unfinished(sorted(set(study["start.seed"][np.isnan(study["settled_generation"])].tolist())))
    sizes = list(study.combinations())
    write_results(command.name, command.directory, results_text(sizes), draw(sizes))
    with replacing(page, []) as draft:
        draft.write_text(report_html(open_sources(path), chosen), encoding="utf-8")
    print(f"Wrote {page}.")


def main() -> None:
    run_steps("ash", DESCRIPTION, SOUPS, [check, simulate, report])
