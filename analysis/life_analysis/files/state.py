"""A checkpoint or snapshot, read block by block so that its size does not matter."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

from ..errors import AnalysisError, DamagedFile
from ..geometry import Region, RegionLike, Universe, ceiling_division
from ..text import progress
from . import hdf5
from .checksum import block_sum, finish_checksum, search_checksum

PathLike = str | os.PathLike[str]
Cells = NDArray[np.uint8]

# A multiple of 32, so that blocks start on the checksum's words.
BLOCK_CELLS = 1 << 23
TWIN = "twin/cells"
STATE_NAME = re.compile(r"(checkpoint|snapshot)-([0-9]{12,})\.h5")


@dataclass(frozen=True)
class Block:
    """Cells of a region, eight to a byte. `row` and `column` count from the region's corner.

    `packed` has the live cells. The planes of `dying` have the binary digits of a dying cell's state less 1.
    """

    row: int
    column: int
    columns: int
    packed: Cells
    dying: tuple[Cells, ...] = ()

    @classmethod
    def of(cls, row: int, column: int, cells: Cells, planes: int) -> "Block":
        ages = np.maximum(cells, 1) - np.uint8(1)
        return cls(row, column, cells.shape[1], np.packbits(cells == 1, axis=1),
                   tuple(np.packbits(ages >> digit & 1, axis=1) for digit in range(planes - 1)))

    @property
    def planes(self) -> tuple[Cells, ...]:
        return self.packed, *self.dying

    def unpack(self) -> Cells:
        """Each cell's state."""
        cells: Cells = np.unpackbits(self.packed, axis=1, count=self.columns)
        if self.dying:
            ages = np.zeros_like(cells)
            for digit, plane in enumerate(self.dying):
                ages |= np.unpackbits(plane, axis=1, count=self.columns) << np.uint8(digit)
            cells += ages + (ages > 0)
        return cells

    def sum(self) -> int:
        """What it adds to the checksum of a whole state."""
        return sum(block_sum(packed, self.row, self.column // 8, plane)
                   for plane, packed in enumerate(self.planes) if packed.any())


@dataclass(frozen=True)
class State:
    """The description of a state. The file is open only while cells are read."""

    path: Path
    header: hdf5.Header
    generation: int
    population: int
    checksum: str

    @property
    def universe(self) -> Universe:
        return self.header.universe

    def read(self, region: RegionLike = None) -> Cells:
        """The cells of (row, column, rows, columns), or all of them, as an array of states: 0 is dead, 1 alive."""
        area = self.universe.region(region)
        cells = np.empty((area.rows, area.columns), np.uint8)
        for block in self.blocks(area):
            rows = slice(block.row, block.row + len(block.packed))
            cells[rows, block.column:block.column + block.columns] = block.unpack()
        return cells

    def blocks(self, region: RegionLike = None, row_step: int = 1) -> Iterator[Block]:
        """Yields every `row_step`-th row of a region in reading order, in blocks of bounded size.

        Where that is every cell of the state, damage raises DamagedFile after the last block.
        """
        area = self.universe.region(region)
        blocks = self._read_blocks(area, row_step)
        return self._verified(blocks) if area == self.universe.region() and row_step == 1 else blocks

    def verify(self) -> None:
        """Raises DamagedFile unless the checksum, the population and the padding bits are right."""
        for _ in chain(self.blocks(), self.twin_blocks()):
            pass

    def twin_blocks(self) -> Iterator[Block]:
        """All cells of the twin, if start.damage has made one. Damage raises DamagedFile after the last block."""
        if self.universe.has_twin:
            total = 0
            for block in self._read_blocks(self.universe.region(), 1, TWIN):
                total += block.sum()
                yield block
            with hdf5.reading(self.path) as file:
                if finish_checksum(total, self.generation, self.universe) != hdf5.text_attribute(file, "twin_checksum"):
                    raise hdf5.damaged(file, "the twin does not match its checksum")

    def verify_search(self) -> None:
        """Raises DamagedFile unless /search, which a run that looks for a repeat adds, matches its checksum."""
        with hdf5.reading(self.path) as file:
            if "search_copies" not in file.attrs:
                return
            copies, stored = (hdf5.integer_attribute(file, name) for name in ("search_copies", "search_checksum"))
            numbers = hdf5.dataset(file, "search/numbers", np.int64, (None,))[:].tolist()
        totals = [sum(block.sum() for block in self._read_blocks(self.universe.region(), 1, f"search/cells_{copy}"))
                  for copy in range(copies)]
        if search_checksum(totals, numbers) != stored:
            raise DamagedFile(f"{self.path}: damaged: /search does not match its checksum")

    def _read_blocks(self, area: Region, row_step: int, name: str = "cells") -> Iterator[Block]:
        width = min(area.columns, BLOCK_CELLS)
        height = max(1, BLOCK_CELLS // max(width, 64)) * row_step
        tops, lefts = range(0, area.rows, height), range(0, area.columns, width)
        # itertools.product would store all the tops, of which a huge state has millions.
        corners = ((top, left) for top in tops for left in lefts)
        with hdf5.reading(self.path) as file:
            planes = _plane_datasets(file, self.universe, name)
            for top, left in progress(corners, len(tops) * len(lefts), self.path.name):
                rows = slice(area.row + top, area.row + min(top + height, area.rows), row_step)
                columns = min(width, area.columns - left)
                live, *dying = (self._read_packed(plane, rows, area.column + left, columns) for plane in planes)
                yield Block(top, left, columns, live, tuple(dying))

    def _read_packed(self, cells: h5py.Dataset, rows: slice, column: int, columns: int) -> Cells:
        end = column + columns
        packed: Cells = cells[rows, column // 8:ceiling_division(end, 8)]
        if end == self.universe.columns and end % 8 and (packed[:, -1] & (0xFF >> end % 8)).any():
            raise DamagedFile(f"{self.path}: damaged: padding bits after the last column are set")
        if column % 8:
            return np.packbits(np.unpackbits(packed, axis=1)[:, column % 8:column % 8 + columns], axis=1)
        packed[:, -1] &= (0xFF << -columns % 8) & 0xFF
        return packed

    def _verified(self, blocks: Iterator[Block]) -> Iterator[Block]:
        total = population = 0
        for block in blocks:
            total += block.sum()
            if block.packed.any():
                population += count_bits(block.packed)
            yield block
        checksum = finish_checksum(total, self.generation, self.universe)
        if checksum != self.checksum:
            raise DamagedFile(f"{self.path}: damaged: the checksum is {checksum}, "
                              f"but the file says {self.checksum}")
        if population != self.population:
            raise DamagedFile(f"{self.path}: damaged: the population is {population}, "
                              f"but the file says {self.population}")


def count_bits(packed: Cells) -> int:
    return int(np.count_nonzero(np.unpackbits(packed)))


def plane_name(plane: int, name: str = "cells") -> str:
    return f"{name}_plane_{plane}" if plane else name


def _plane_datasets(file: h5py.File, universe: Universe, name: str = "cells") -> list[h5py.Dataset]:
    shape = universe.rows, ceiling_division(universe.columns, 8)
    return [hdf5.dataset(file, plane_name(plane, name), np.uint8, shape) for plane in range(universe.planes)]


def generation_in_name(path: Path) -> int | None:
    match = STATE_NAME.fullmatch(path.name)
    return int(match[2]) if match else None


def state_paths(directory: Path, kind: str = "") -> list[Path]:
    """A directory's states, oldest first; `kind` may be "checkpoint" or "snapshot"."""
    paths = [p for p in directory.iterdir() if p.name.startswith(kind) and STATE_NAME.fullmatch(p.name)]
    return sorted(paths, key=lambda path: (generation_in_name(path), path.name))


def open_state(path: PathLike) -> State:
    """Opens a state file, or the newest state in a run's directory."""
    path = Path(path)
    if path.is_dir():
        paths = state_paths(path)
        if not paths:
            hint = "; in a study, study.keep_runs leaves a run for each member" if (path / "study.h5").exists() else ""
            raise AnalysisError(f"{path}: holds no checkpoint or snapshot{hint}")
        path = paths[-1]
    with hdf5.reading(path) as file:
        header = hdf5.read_header(file, hdf5.STATE_FORMAT)
        _plane_datasets(file, header.universe)
        return State(path, header, hdf5.integer_attribute(file, "generation"),
                     hdf5.integer_attribute(file, "population"), hdf5.text_attribute(file, "checksum"))
