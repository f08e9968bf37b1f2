"""The cells in an open state file. A mostly empty state lists its chunks, and only those need to be read."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import h5py
import numpy as np
from numpy.typing import NDArray

from ..geometry import Region, Universe, ceiling_division
from ..text import progress
from . import hdf5
from .checksum import block_sum

Cells = NDArray[np.uint8]
# Each row is a Region.
Regions = NDArray[np.int64]

LONGEST_CHUNK_SIDE = 2048
BYTES_AT_ONCE = 1 << 20
# A whole state may have been repacked, but gzip makes it at most about 1,000 times smaller.
MOST_COMPRESSION = 4096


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

    @property
    def place(self) -> tuple[slice, slice]:
        """Its index in an array of the region's cells."""
        return np.s_[self.row:self.row + len(self.packed), self.column:self.column + self.columns]

    def unpack(self) -> Cells:
        """Each cell's state."""
        cells: Cells = np.unpackbits(self.packed, axis=1, count=self.columns)
        if self.dying:
            ages = np.zeros_like(cells)
            for digit, plane in enumerate(self.dying):
                ages |= np.unpackbits(plane, axis=1, count=self.columns) << np.uint8(digit)
            cells += ages + (ages > 0)
        return cells

    def sum(self, row: int = 0, column: int = 0) -> int:
        """What it adds to the checksum, in which the region's corner counts as (row, column)."""
        return sum(block_sum(packed, row + self.row, (column + self.column) // 8, plane)
                   for plane, packed in enumerate(self.planes) if packed.any())


@dataclass(frozen=True)
class Layer:
    """One generation of the universe or of its twin. The datasets cover `box`. All cells outside it are dead, and so
    are those outside the `chunks`, if there is such a list. Both are in the universe's coordinates."""

    planes: list[h5py.Dataset]
    box: Region
    chunks: Regions | None

    def blocks(self, area: Region, pieces: Iterable[Region], count: int, row_step: int = 1) -> Iterator[Block]:
        """A block for each of `count` pieces of the area."""
        for piece in progress(pieces, count, self.planes[0].file.filename.rpartition("/")[2]):
            live, *dying = (self._packed(plane, piece, row_step) for plane in self.planes)
            yield Block(piece.row - area.row, piece.column - area.column, piece.columns, live, tuple(dying))

    def read(self, area: Region) -> Cells:
        live, *dying = (self._packed(plane, area, 1) for plane in self.planes)
        return Block(0, 0, area.columns, live, tuple(dying)).unpack()

    def _packed(self, cells: h5py.Dataset, piece: Region, row_step: int) -> Cells:
        inside = piece.overlap(self.box)
        if not inside.cells:
            return np.zeros((ceiling_division(piece.rows, row_step), ceiling_division(piece.columns, 8)), np.uint8)
        if inside != piece:
            whole = np.zeros(piece[2:], np.uint8)
            top, left = inside.row - piece.row, inside.column - piece.column
            whole[top:top + inside.rows, left:left + inside.columns] = np.unpackbits(
                self._packed(cells, inside, 1), axis=1, count=inside.columns)
            return np.packbits(whole[::row_step], axis=1)
        row, column = piece.row - self.box.row, piece.column - self.box.column
        end = column + piece.columns
        packed: Cells = cells[row:row + piece.rows:row_step, column // 8:ceiling_division(end, 8)]
        if end == self.box.columns and end % 8 and (packed[:, -1] & (0xFF >> end % 8)).any():
            raise hdf5.corrupt(cells.file, "padding bits after the last column are set")
        if column % 8:
            return np.packbits(np.unpackbits(packed, axis=1)[:, column % 8:column % 8 + piece.columns], axis=1)
        packed[:, -1] &= (0xFF << -piece.columns % 8) & 0xFF
        return packed


def plane_name(plane: int, name: str = "cells") -> str:
    return f"{name}_plane_{plane}" if plane else name


def count_bits(packed: Cells) -> int:
    return int(np.count_nonzero(np.unpackbits(packed)))


def open_layer(file: h5py.File, universe: Universe, name: str = "cells") -> Layer:
    box = universe.region()
    if universe.is_plane:
        rows, width = hdf5.dataset(file, "cells", np.uint8, (None, None)).shape
        row, column = (hdf5.integer_attribute(file, f"origin_{axis}", -universe.origin) for axis in ("row", "column"))
        box = Region(row, column, rows, 8 * width)
        if box.column % 8 or not box.cells or max(box) > 2 * universe.origin:
            raise hdf5.corrupt(file, "/cells has no possible place on the plane")
    shape = box.rows, ceiling_division(box.columns, 8)
    planes = [hdf5.dataset(file, plane_name(plane, name), np.uint8, shape) for plane in range(universe.planes)]
    return Layer(planes, box, _read_chunks(file, box) if "chunks" in file or _needs_chunks(file, box) else None)


def _needs_chunks(file: h5py.File, box: Region) -> bool:
    """Whether the state is mostly empty, and so must have a list. Reading all of its box could take years."""
    return "index_end" in file.attrs or box.cells // 8 > MOST_COMPRESSION * int(file.id.get_filesize())


def _read_chunks(file: h5py.File, box: Region) -> Regions:
    """A corrupt index can crash HDF5, so it is checked here, before any cell is read."""
    stored = hdf5.dataset(file, "chunks", np.int64, (None, 4))
    chunks: Regions = stored[:]
    # Repacking builds another index, and moves the list too.
    if len(chunks) and stored.id.get_offset() == hdf5.integer_attribute(file, "chunks_offset"):
        begin, end, checksum = (hdf5.integer_attribute(file, f"index_{name}") for name in ("begin", "end", "checksum"))
        if index_checksum(file.filename, begin, end, chunks) != checksum:
            raise hdf5.corrupt(file, "its index of chunks does not match its checksum")
    corners, sides = chunks[:, :2], chunks[:, 2:]
    steps = np.diff(corners, axis=0)
    if not ((corners >= 0).all() and (sides > 0).all() and (sides <= LONGEST_CHUNK_SIDE).all()
            and (corners <= np.array(box[2:]) - sides).all() and not (corners[:, 1] % 8).any()
            and np.where(steps[:, 0], steps[:, 0] >= sides[:-1, 0], steps[:, 1] >= sides[:-1, 1]).all()):
        raise hdf5.corrupt(file, "its /chunks is no list of chunks")
    return chunks + (box.row, box.column, 0, 0)


def index_checksum(path: str, begin: int, end: int, chunks: Regions) -> int:
    checksum = 0
    with open(path, "rb") as raw:
        raw.seek(begin)
        while part := raw.read(max(0, min(BYTES_AT_ONCE, end - raw.tell()))):
            checksum = zlib.crc32(part, checksum)
    return zlib.crc32(chunks.astype("<i8").tobytes(), checksum)


def parts_inside(regions: Regions, area: Region) -> list[Region]:
    corners = np.maximum(regions[:, :2], area[:2])
    sides = np.minimum(regions[:, :2] + regions[:, 2:], (area.row + area.rows, area.column + area.columns)) - corners
    return [Region(*part) for part in np.hstack((corners, sides))[(sides > 0).all(axis=1)].tolist()]


def tiles_touched(regions: Regions, area: Region, side: int) -> list[Region]:
    """Cuts the area into squares from its corner, and gives those that meet one of the regions, in reading order."""
    corners = {(top, left) for row, column, rows, columns in parts_inside(regions, area)
               for top in range(row - (row - area.row) % side, row + rows, side)
               for left in range(column - (column - area.column) % side, column + columns, side)}
    return [Region(top, left, side, side).overlap(area) for top, left in sorted(corners)]


def bounds_of(blocks: Iterable[Block], area: Region) -> Region:
    """The least rectangle around the cells of the area's blocks that are not dead. It is all 0 if there are none."""
    found = Region(0, 0, 0, 0)
    for block in blocks:
        marked = np.bitwise_or.reduce(block.planes)
        if len(rows := np.flatnonzero(marked.any(axis=1)).tolist()):
            columns = np.flatnonzero(np.unpackbits(np.bitwise_or.reduce(marked, axis=0))).tolist()
            found = found.joined(Region(area.row + block.row + rows[0], area.column + block.column + columns[0],
                                        rows[-1] - rows[0] + 1, columns[-1] - columns[0] + 1))
    return found
