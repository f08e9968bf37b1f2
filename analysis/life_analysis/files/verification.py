"""The checks of `life-analysis verify`: each file against its checksums, and a run's files against each other.

A function whose name starts with _check raises AnalysisError for a bad file, and returns a short description of a sound
one.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ..errors import AnalysisError, DamagedFile
from ..geometry import Universe
from ..series import Counts
from ..text import counted
from . import hdf5, statistics
from .run import STATISTICS, STUDY, STUDY_COPY, SUMMARY, TIMINGS, is_study
from .state import State, generation_in_name, open_state, state_paths
from .study_file import SearchFile, StudyFile, open_study_file, read_study_file
from .summary import read_setup_stop, read_summary
from .timings import read_timings

NOT_RECORDED = -1


@dataclass(frozen=True)
class Verdict:
    """The result for one file. `message` starts with the file's path. `status` is the exit status, which is 0 for a
    sound file."""

    message: str
    status: int


def verify(path: Path) -> Iterator[Verdict]:
    """A verdict for a file, or for each file of a run or a study."""
    if is_study(path):
        yield from _verify_study(path)
    elif path.is_dir():
        yield from _verify_run(path)
    else:
        yield _judge(path, partial(_check_file, path))


def _judge(path: Path, check: Callable[[], str]) -> Verdict:
    """Runs one check, and turns its description or its error into a verdict."""
    try:
        return Verdict(f"{path}: ok, {check()}", 0)
    except AnalysisError as error:
        return Verdict(str(error), error.exit_status)


def _check_file(path: Path) -> str:
    with hdf5.reading(path) as file:
        kind = hdf5.format_of(file)
    if kind == hdf5.STUDY_FORMAT:
        raise AnalysisError(f"{path}: a study's file is read only under the name {STUDY}")
    if kind == hdf5.TIMINGS_FORMAT:
        return counted(len(read_timings(path)), "job")
    return _check_state(open_state(path)) if kind == hdf5.STATE_FORMAT else _check_statistics(path)


def _check_state(state: State) -> str:
    state.verify()
    state.verify_finder()
    return f"generation {state.generation}, population {state.population}, " + (
        "as a tree" if state.tree else f"checksum {state.checksum}")


def _check_statistics(path: Path) -> str:
    rows = 0
    # This holds the generation and the population of the row before each batch.
    previous = np.empty((2, 0), np.int64)
    for series in statistics.read_series_batches(path):
        joined = np.hstack((previous, (series.generation, series.population)))
        steps, growth = np.diff(joined)
        wrong = (steps == 1) & (growth != (series.births - series.deaths)[len(series.generation) - len(steps):])
        if wrong.any():
            raise DamagedFile(f"{path}: corrupt: births and deaths do not explain the population of "
                              f"generation {joined[0, 1:][wrong][0]}")
        rows, previous = rows + len(series.generation), joined[:, -1:]
    generations = statistics.read_generations(path, "map/")
    populations = _populations(path, generations)
    for first, tiles in statistics.read_map_batches(path, range(len(generations))):
        expected = populations[first:first + len(tiles.generation)]
        mapped = tiles.population.sum(axis=(1, 2))
        # On the plane, cells may lie outside the map.
        wrong = (expected != NOT_RECORDED) & (expected < mapped if tiles.universe.is_plane else expected != mapped)
        if wrong.any():
            raise DamagedFile(f"{path}: corrupt: map and series differ at generation {tiles.generation[wrong][0]}")
    statistics.verify_rows(path)
    return f"{counted(rows, 'row')}, {counted(len(generations), 'map')}"


def _populations(path: Path, generations: Counts) -> Counts:
    """The population that the series gives for each of the generations, or NOT_RECORDED."""
    populations = np.full(len(generations), NOT_RECORDED)
    for series in statistics.read_series_batches(path):
        rows = np.minimum(np.searchsorted(series.generation, generations), len(series.generation) - 1)
        found = series.generation[rows] == generations
        populations[found] = series.population[rows[found]]
    return populations


def _verify_run(directory: Path) -> Iterator[Verdict]:
    paths, statistics_path = state_paths(directory), directory / STATISTICS
    if not paths and not statistics_path.exists():
        raise AnalysisError(f"{directory}: holds no checkpoint, snapshot or {STATISTICS}")
    universe, populations = None, np.full(len(paths), NOT_RECORDED)
    if statistics_path.exists():
        verdict = _judge(statistics_path, partial(_check_statistics, statistics_path))
        if not verdict.status:
            universe = statistics.read_header(statistics_path).universe
            populations = _populations(statistics_path, np.array([generation_in_name(path) for path in paths]))
        yield verdict
    for path, population in zip(paths, populations):
        verdict = _judge(path, partial(_check_state_in_run, path, universe, population))
        # A checkpoint that a running job has removed in the meantime gets no verdict.
        if not verdict.status or path.exists() or path.is_symlink():
            yield verdict
    if (directory / TIMINGS).exists():
        yield _judge(directory / TIMINGS, partial(_check_file, directory / TIMINGS))
    if (directory / SUMMARY).exists():
        yield _judge(directory / SUMMARY, partial(_check_summary, directory))


def _check_state_in_run(path: Path, universe: Universe | None, population: int) -> str:
    """Checks a state, and that it belongs to its run. `universe` and `population` are what the run's statistics say, or
    None and NOT_RECORDED if they say nothing."""
    state = open_state(path)
    description = _check_state(state)
    if state.generation != generation_in_name(path):
        raise DamagedFile(f"{path}: misnamed: it holds generation {state.generation}")
    if universe not in (None, state.universe) or population not in (NOT_RECORDED, state.population):
        raise DamagedFile(f"{path}: sound in itself, but not of the run that {STATISTICS} records")
    return description


def _check_summary(directory: Path) -> str:
    summary = read_summary(directory / SUMMARY)
    if summary is None and read_setup_stop(directory / SUMMARY):
        return "of a job that was stopped during its set-up"
    if summary is None:
        raise AnalysisError(f"{directory / SUMMARY}: removed while it was being checked")
    for path in state_paths(directory):
        if generation_in_name(path) == summary["generation"]:
            try:
                checksum = open_state(path).checksum
            except AnalysisError:
                continue  # The state has a verdict of its own.
            if checksum != summary["checksum"]:
                raise DamagedFile(f"{directory / SUMMARY}: its checksum is not that of {path.name}")
    return f"generation {summary['generation']}"


def _verify_study(path: Path) -> Iterator[Verdict]:
    """Checks study.h5 and summary.json. If `path` is the directory, it also checks the copy of study.h5, the members'
    checkpoints and the runs that were kept."""
    directory = path if path.is_dir() else path.parent
    kept: dict[Path, str] = {}
    verdict = _judge(directory / STUDY, lambda: _check_study(open_study_file(path), kept))
    yield verdict
    if (path.is_dir() or path.name == STUDY_COPY) and (directory / STUDY_COPY).exists():
        yield _judge(directory / STUDY_COPY, lambda: _check_study(read_study_file(directory, STUDY_COPY), kept))
    if path.is_dir() and not verdict.status and (directory / SUMMARY).exists():
        # The verdict on study.h5 has covered it.
        yield Verdict(f"{directory / SUMMARY}: ok, counts no member that {STUDY} lacks", 0)
    for member in sorted(directory.glob("member-*")) if path.is_dir() else ():
        if member.is_dir() and (state_paths(member) or (member / STATISTICS).exists()):
            yield from _verify_run(member)
            if member in kept:
                yield _judge(member, partial(_check_kept_run, member, kept[member]))
        elif member.suffix == ".h5":
            verdict = _judge(member, partial(_check_file, member))
            # The job removes a member's checkpoint once that member is finished.
            if not verdict.status or member.exists():
                yield verdict


def _check_study(study: StudyFile, kept: dict[Path, str]) -> str:
    """Checks every member. It also enters in `kept` the checksum that each kept run's directory must end with."""
    done = 0
    for numbers, fields, _ in study.finished(is_strict=True):
        done += len(numbers)
        if study.keeps_runs:
            kept |= {study.member_path(number): f"{checksum:016x}"
                     for number, checksum in zip(numbers, fields["checksum"].astype(np.uint64).tolist())}
    return f"{study.done if isinstance(study, SearchFile) else done} of {counted(study.members, 'member')} finished"


def _check_kept_run(directory: Path, checksum: str) -> str:
    summary = read_summary(directory / SUMMARY)
    if not summary or summary["checksum"] != checksum:
        raise DamagedFile(f"{directory}: does not end in the state that {STUDY} records for this member")
    return f"as {STUDY} records it"
