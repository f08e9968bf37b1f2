"""Opens the output directory of a run, whether its job has finished, is still running, or was killed."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import AnalysisError, DamagedFile, warn
from ..geometry import Universe
from ..series import Counts, Series
from ..settings import parse_settings
from . import statistics
from .state import PathLike, State, generation_in_name, open_state, state_paths
from .statistics import PopulationMap
from .summary import Settled, Steady, read_setup_stop, read_summary

STATISTICS = "statistics.h5"
SETTINGS = "used.ini"
SUMMARY = "summary.json"
CENSUS = "census.csv"
STUDY = "study.h5"
STUDY_COPY = "study-copy.h5"
TIMINGS = "timings.h5"


@dataclass(frozen=True)
class Run:
    """The output directory of one run, as open_run gives it.

    `settings` has keys such as "start.seed". `summary` is the content of summary.json, or None without that file.
    `pattern_checksum` identifies the cells of start.pattern, and is None if no HDF5 file records it.

    The methods read the files afresh in each call, so they follow a running job.
    """

    path: Path
    universe: Universe
    settings: dict[str, str] = field(repr=False)
    summary: dict[str, Any] | None = field(repr=False)
    pattern_checksum: str | None = field(default=None, repr=False)

    def setup_stop(self) -> dict[str, Any] | None:
        """What summary.json says if the last job was stopped during its set-up. `summary` is then None."""
        return None if self.summary else read_setup_stop(self.path / SUMMARY)

    @property
    def settled(self) -> Settled | None:
        """When and how the whole universe repeats, if the run found that it does."""
        found = self.summary["settled"] if self.summary else None
        if not found:
            return None
        return Settled(found["generation"], found["period"], bool(found.get("generation_is_upper_bound")))

    @property
    def steady(self) -> Steady | None:
        """When and how the population repeats, if run.stop_when_settled = population ended the run for that."""
        found = self.summary.get("steady") if self.summary else None
        return Steady(found["generation"], found["period"]) if found else None

    @property
    def is_growing(self) -> bool:
        """Whether the run ended because it was found to keep growing on the plane."""
        return bool(self.summary and self.summary["stopped_by"] == "growing")

    @property
    def repeat(self) -> Settled | Steady | None:
        """When and how the population repeats, whether or not the cells do too."""
        return self.settled or self.steady

    @property
    def count_period(self) -> int:
        """A period of the population, the births and the deaths, or 0 if the run has no repeat. If a ship circles the
        torus, this is far shorter than the period of the cells."""
        found = self.summary and (self.summary["settled"] or self.summary.get("steady"))
        return int(found.get("count_period", found["period"])) if found else 0

    def latest(self) -> tuple[int, int] | None:
        """The latest generation whose population any file of the run gives, and that population."""
        known = [(int(part.generation[-1]), int(part.population[-1]))
                 for part in (self.series_batches() if self.has_statistics else ())]
        if self.summary:
            known.append((self.summary["generation"], self.summary["population"]))
        else:
            if self.has_statistics and not self.universe.is_plane:
                tiles = self.map(slice(-1, None))
                known += [(int(generation), int(tiles.population.sum())) for generation in tiles.generation]
            if state_paths(self.path):
                newest = self.state()
                known.append((newest.generation, newest.population))
        return max(known, key=lambda pair: pair[0]) if known else None

    @property
    def has_statistics(self) -> bool:
        return (self.path / STATISTICS).exists()

    def series(self) -> Series:
        return statistics.read_series(self.path / STATISTICS)

    def series_batches(self) -> Iterator[Series]:
        """The series in consecutive parts of bounded size, for one that is too long to hold."""
        return statistics.read_series_batches(self.path / STATISTICS)

    def generations(self) -> Counts:
        return statistics.read_generations(self.path / STATISTICS)

    def map(self, frames: slice = slice(None)) -> PopulationMap:
        """The population maps, or a slice of them."""
        return statistics.read_map(self.path / STATISTICS, frames)

    def map_batches(self, frames: range) -> Iterator[tuple[int, PopulationMap]]:
        return statistics.read_map_batches(self.path / STATISTICS, frames)

    def warn_if_map_is_partial(self) -> None:
        if self.universe.is_plane:
            warn(f"the map covers only the box of {self.universe.size} cells; snapshots cover the whole pattern")

    def map_generations(self) -> Counts:
        return statistics.read_generations(self.path / STATISTICS, "map/")

    def snapshots(self) -> list[Path]:
        return state_paths(self.path, "snapshot")

    def checkpoints(self) -> list[Path]:
        return state_paths(self.path, "checkpoint")

    def state(self, generation: int | None = None) -> State:
        """The saved state of a generation, or the newest."""
        if generation is None:
            return open_state(self.path)
        for path in state_paths(self.path):
            if generation_in_name(path) == generation:
                return open_state(path)
        raise AnalysisError(f"{self.path}: holds no checkpoint or snapshot of generation {generation}")

    def files(self) -> list[Path]:
        """Every file that belongs to the run, whether or not it exists yet."""
        return state_paths(self.path) + [self.path / name for name in (STATISTICS, SETTINGS, SUMMARY, CENSUS, TIMINGS)]


def is_study(path: Path) -> bool:
    return (path / STUDY).exists() if path.is_dir() else path.name == STUDY


def open_run(path: PathLike) -> Run:
    """Opens an output directory; its statistics.h5 or timings.h5 may stand for it."""
    path = Path(path)
    if not path.exists():
        raise AnalysisError(f"{path}: no such file or directory")
    if is_study(path):
        raise AnalysisError(f"{path}: a study, where one run is needed. With study.keep_runs, each member is a run "
                            "in a directory such as member-000000")
    if path.name in (STATISTICS, TIMINGS) and path.is_file():
        path = path.parent
    if not path.is_dir():
        raise AnalysisError(f"{path}: a file, where a run's output directory is needed")
    if (path / STATISTICS).exists():
        header = statistics.read_header(path / STATISTICS)
    elif state_paths(path):
        header = open_state(path).header
    else:
        return _open_without_hdf5(path)
    return Run(path, header.universe, parse_settings(header.config, path), read_summary(path / SUMMARY),
               header.pattern_checksum)


def _open_without_hdf5(path: Path) -> Run:
    """Opens a run from its used.ini alone. A job that has only just started has no HDF5 files yet, and a run that was
    made only to be timed may have kept none."""
    if not (path / SETTINGS).is_file():
        raise AnalysisError(f"{path}: not a run of life-mpi: it has no {STATISTICS}, {SETTINGS} or state")
    settings = parse_settings((path / SETTINGS).read_bytes().decode(errors="surrogateescape"), path)
    try:
        universe = Universe.from_settings(settings)
        universe.region((0, 0, 1, 1))
    except (KeyError, ValueError, AnalysisError) as error:
        raise DamagedFile(f"{path / SETTINGS}: corrupt: [universe] does not describe a universe") from error
    return Run(path, universe, settings, read_summary(path / SUMMARY))
