"""Reads the cells in an open state file. A sparse state lists its chunks, and only those need to be read."""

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
# An array in which each row has the four numbers of a Region.
Regions = NDArray[np.int64]

LONGEST_CHUNK_SIDE = 2048
BYTES_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class Block:
    """A rectangle of cells as State.blocks yields it, with eight cells to a byte. It is a part of the region that is
    being read, and has nothing to do with a rank's block.

    `row` and `column` count from the region's corner. `packed` is the bitplane of the live cells. Under a rule with
    more than two states, the bitplanes in `dying` have the binary digits of a dying cell's state less 1, with the
    lowest digit first.
    """

    row: int
    column: int
    columns: int
    packed: Cells
    dying: tuple[Cells, ...] = ()

    @classmethod
    def of(cls, row: int, column: int, cells: Cells, bitplanes: int) -> "Block":
        """Packs an array of cells' states into this many bitplanes."""
        ages = np.maximum(cells, 1) - np.uint8(1)
        return cls(row, column, cells.shape[1], np.packbits(cells == 1, axis=1),
                   tuple(np.packbits(ages >> digit & 1, axis=1) for digit in range(bitplanes - 1)))

    @property
    def bitplanes(self) -> tuple[Cells, ...]:
        return self.packed, *self.dying

    @property
    def place(self) -> tuple[slice, slice]:
        """The index of these cells in an array of the whole region."""
        return np.s_[self.row:self.row + len(self.packed), self.column:self.column + self.columns]

    def unpack(self) -> Cells:
        """Each cell's state."""
        cells: Cells = np.unpackbits(self.packed, axis=1, count=self.columns)
        if self.dying:
            ages = np.zeros_like(cells)
            for digit, bitplane in enumerate(self.dying):
                ages |= np.unpackbits(bitplane, axis=1, count=self.columns) << np.uint8(digit)
            cells += ages + (ages > 0)
        return cells

    def sum(self, row: int = 0, column: int = 0) -> int:
        """What these cells add to a state's checksum, if the checksum counts the region's corner as (row, column)."""
        return sum(block_sum(packed, row + self.row, (column + self.column) // 8, bitplane)
                   for bitplane, packed in enumerate(self.bitplanes) if packed.any())


@dataclass(frozen=True)
class Layer:
    """The datasets in a state file that hold one generation of the universe, or of its twin.

    The datasets cover `box`, and all cells outside it are dead. In a sparse state, so are all cells outside the
    `chunks`. Both are in the universe's coordinates.
    """

    bitplanes: list[h5py.Dataset]
    box: Region
    chunks: Regions | None

    def blocks(self, area: Region, pieces: Iterable[Region], count: int, row_step: int = 1) -> Iterator[Block]:
        """Reads every `row_step`-th row of each piece of the area as a Block. `count` is the number of pieces, for the
        progress bar."""
        for piece in progress(pieces, count, self.bitplanes[0].file.filename.rpartition("/")[2]):
            live, *dying = (self._packed(bitplane, piece, row_step) for bitplane in self.bitplanes)
            yield Block(piece.row - area.row, piece.column - area.column, piece.columns, live, tuple(dying))

    def read(self, area: Region) -> Cells:
        """Each cell's state in the area, which may reach beyond the box."""
        live, *dying = (self._packed(bitplane, area, 1) for bitplane in self.bitplanes)
        return Block(0, 0, area.columns, live, tuple(dying)).unpack()

    def _packed(self, cells: h5py.Dataset, piece: Region, row_step: int) -> Cells:
        """Reads every `row_step`-th row of a piece from one bitplane. The piece's first column becomes the first bit of
        each row."""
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


def bitplane_name(bitplane: int, name: str = "cells") -> str:
    """The name of the dataset that stores a bitplane of the cells `name`."""
    return f"{name}_plane_{bitplane}" if bitplane else name


def count_bits(packed: Cells) -> int:
    return int(np.count_nonzero(np.unpackbits(packed)))


def open_layer(file: h5py.File, universe: Universe, name: str = "cells") -> Layer:
    """Finds and checks the datasets of the cells `name`. Raises DamagedFile if they do not fit the universe."""
    box = universe.region()
    if universe.is_plane:
        rows, width = hdf5.dataset(file, "cells", np.uint8, (None, None)).shape
        row, column = (hdf5.integer_attribute(file, f"origin_{axis}", -universe.origin) for axis in ("row", "column"))
        box = Region(row, column, rows, 8 * width)
        if box.column % 8 or not box.cells or max(box) > 2 * universe.origin:
            raise hdf5.corrupt(file, "/cells has no possible place on the plane")
    shape = box.rows, ceiling_division(box.columns, 8)
    bitplanes = [hdf5.dataset(file, bitplane_name(bitplane, name), np.uint8, shape)
                 for bitplane in range(universe.bitplanes)]
    # A file with index_end is a sparse state, so it is corrupt if it has lost its list of chunks.
    if "chunks" in file or "index_end" in file.attrs:
        return Layer(bitplanes, box, _read_chunks(file, box))
    # Datasets that store nothing have only dead cells. Reading all of a huge box to find that out could take years.
    if not any(dataset.id.get_storage_size() for dataset in bitplanes):
        return Layer(bitplanes, box, np.empty((0, 4), np.int64))
    return Layer(bitplanes, box, None)


def _read_chunks(file: h5py.File, box: Region) -> Regions:
    """Reads and checks a sparse state's list of chunks, and gives it in the universe's coordinates.

    A corrupt index of chunks can crash HDF5. So the index's checksum is checked here, before any cell is read.
    """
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
    """The CRC-32 of the file's bytes from `begin` to `end`, which hold HDF5's index, followed by the list of chunks."""
    checksum = 0
    with open(path, "rb") as raw:
        raw.seek(begin)
        while part := raw.read(max(0, min(BYTES_AT_ONCE, end - raw.tell()))):
            checksum = zlib.crc32(part, checksum)
    return zlib.crc32(chunks.astype("<i8").tobytes(), checksum)


def parts_inside(regions: Regions, area: Region) -> list[Region]:
    """The part of each region that lies inside the area. Regions outside the area are left out."""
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
        marked = np.bitwise_or.reduce(block.bitplanes)
        if len(rows := np.flatnonzero(marked.any(axis=1)).tolist()):
            columns = np.flatnonzero(np.unpackbits(np.bitwise_or.reduce(marked, axis=0))).tolist()
            found = found.joined(Region(area.row + block.row + rows[0], area.column + block.column + columns[0],
                                        rows[-1] - rows[0] + 1, columns[-1] - columns[0] + 1))
    return found
