"""Reads statistics.h5, which holds the time series and the population map, also while a job writes it.

A job makes its datasets longer than it needs, and fills them with -1. It writes a row's generation after the rest
of that row. So a reader takes the generations first, stops at the first -1, and then finds every row before it whole.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from ..geometry import Universe, ceiling_division
from ..series import COUNTS, Counts, Reals, Series, counts_of
from . import hdf5
from .checksum import row_checks

UNWRITTEN = -1
# A batch of rows or maps has about this many numbers, which bounds the memory that reading takes.
COUNTS_AT_ONCE = 1 << 18


@dataclass(frozen=True)
class PopulationMap:
    """Live cells in square tiles of side `tile`, indexed by [frame, tile row, tile column]."""

    universe: Universe
    tile: int
    generation: Counts
    population: Counts

    @property
    def tile_cells(self) -> Reals:
        """The cells in each tile; those at the bottom and right edges may be cut short."""
        heights, widths = (np.minimum(self.tile, length - np.arange(0, length, self.tile)).astype(float)
                           for length in (self.universe.rows, self.universe.columns))
        return np.outer(heights, widths)

    @property
    def density(self) -> Reals:
        return self.population / self.tile_cells

    def coarsened(self, most_tiles: int) -> "PopulationMap":
        """The same map with tiles merged, so that a side has at most `most_tiles`."""
        factor = ceiling_division(max(self.population.shape[1:]), most_tiles)
        population = self.population
        for axis in (2, 1):
            population = np.add.reduceat(population, np.arange(0, population.shape[axis], factor), axis)
        return PopulationMap(self.universe, self.tile * factor, self.generation, population)


def read_header(path: Path) -> hdf5.Header:
    with hdf5.reading(path) as file:
        return hdf5.read_header(file, hdf5.STATISTICS_FORMAT)


def read_generations(path: Path, group: str = "") -> Counts:
    """The generations of the series, or of the map where `group` is "map/"."""
    with hdf5.reading(path) as file:
        hdf5.read_header(file, hdf5.STATISTICS_FORMAT)
        return _valid_generations(file, group)


def read_series(path: Path) -> Series:
    with hdf5.reading(path) as file:
        universe = hdf5.read_header(file, hdf5.STATISTICS_FORMAT).universe
        return _read_rows(file, universe, 0, _valid_generations(file, ""))


def read_series_batches(path: Path) -> Iterator[Series]:
    """The series in consecutive parts of bounded size, none of them empty."""
    with hdf5.reading(path) as file:
        universe = hdf5.read_header(file, hdf5.STATISTICS_FORMAT).universe
        for first, generation in _generation_batches(file, "", COUNTS_AT_ONCE // (1 + len(COUNTS))):
            yield _read_rows(file, universe, first, generation)


def _read_rows(file: h5py.File, universe: Universe, first: int, generation: Counts) -> Series:
    rows, shape = slice(first, first + len(generation)), file["generation"].shape
    most = (2 * universe.origin) ** 2 if universe.is_plane else universe.cells
    counts = {name: _checked(file, hdf5.dataset(file, name, np.int64, shape)[rows], most)
              for name in counts_of(universe)}
    return Series(universe, generation, follows_a_step=first > 0, **counts)


def read_map(path: Path, frames: slice = slice(None)) -> PopulationMap:
    with hdf5.reading(path) as file:
        universe = hdf5.read_header(file, hdf5.STATISTICS_FORMAT).universe
        generation = _valid_generations(file, "map/")
        tile = _tile_side(file)
        shape = (len(file["map/generation"]),
                 ceiling_division(universe.rows, tile), ceiling_division(universe.columns, tile))
        population = hdf5.dataset(file, "map/population", np.int64, shape)
        wanted = range(len(generation))[frames]
        # h5py reads only forwards, so a falling slice is read the other way and then reversed.
        order = 1 if wanted.step > 0 else -1
        forwards = wanted[::order] or range(0)
        counts = population[forwards.start:forwards.stop:forwards.step][::order]
        return PopulationMap(universe, tile, generation[frames], _checked(file, counts, tile * tile))


def read_map_batches(path: Path, frames: range) -> Iterator[tuple[int, PopulationMap]]:
    """Reads `frames`, which must ascend, in batches of bounded size.

    Each batch comes with the index in `frames` of its first frame.
    """
    batch = max(1, COUNTS_AT_ONCE // max(1, read_map(path, slice(1)).population.size))
    for first in range(0, len(frames), batch):
        part = frames[first:first + batch]
        yield first, read_map(path, slice(part.start, part.stop, part.step))


def verify_rows(path: Path) -> None:
    """Raises DamagedFile unless each row of the series and the map matches its check value, if it has one."""
    with hdf5.reading(path) as file:
        if "checks" in file:
            _verify_track(file, "series", "", counts_of(hdf5.read_header(file, hdf5.STATISTICS_FORMAT).universe))
            _verify_track(file, "map", "map/", ("map/population",))


def _verify_track(file: h5py.File, track: str, group: str, names: tuple[str, ...]) -> None:
    """Checks the rows of the series or of the map, which `track` names. `group` is the folder of their generations in
    the file, and `names` are the datasets that a check value covers."""
    checks = hdf5.dataset(file, f"checks/{track}", np.int64, (None,))
    datasets = [file[name] for name in names]
    counts_in_row = len(names) * math.prod(datasets[0].shape[1:])
    for first, part in _generation_batches(file, group, COUNTS_AT_ONCE // counts_in_row):
        rows = slice(first, first + len(part))
        counts = np.hstack([values[rows].reshape(len(part), -1) for values in datasets])
        wrong = row_checks(part, counts) != checks[rows]
        if wrong.any():
            raise hdf5.corrupt(file, f"the {track} does not match its check value at generation {part[wrong][0]}")


def _tile_side(file: h5py.File) -> int:
    return hdf5.integer_attribute(hdf5.dataset(file, "map/population", np.int64, (None,) * 3), "tile", 1)


def _valid_generations(file: h5py.File, group: str) -> Counts:
    batches = [generation for _, generation in _generation_batches(file, group, COUNTS_AT_ONCE)]
    return np.concatenate([np.empty(0, np.int64), *batches])


def _generation_batches(file: h5py.File, group: str, rows: int) -> Iterator[tuple[int, Counts]]:
    """The generations of the written rows, `rows` at a time. Each batch comes with the index of its first row."""
    stored = hdf5.dataset(file, group + "generation", np.int64, (None,))
    rows, previous = max(1, rows), -1
    for first in range(0, len(stored), rows):
        generation: Counts = stored[first:first + rows]
        unwritten = generation == UNWRITTEN
        if unwritten.any():
            generation = generation[:unwritten.argmax()]
        if len(generation):
            if generation[0] <= previous or (generation[1:] <= generation[:-1]).any():
                raise hdf5.corrupt(file, f"/{group}generation does not ascend")
            previous = int(generation[-1])
            yield first, generation
        if len(generation) < rows:
            return


def _checked(file: h5py.File, counts: Counts, most: int) -> Counts:
    """Returns the counts, or raises DamagedFile if one lies outside 0 to `most`."""
    if counts.size and not 0 <= int(counts.min()) <= int(counts.max()) <= most:
        raise hdf5.corrupt(file, f"a count of cells lies outside 0 to {most}")
    return counts
