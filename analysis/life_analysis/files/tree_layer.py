"""Reads a state file that holds a tree. TreeLayer offers the calls of a Layer, so that most code need not tell trees
from other states."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import h5py
import numpy as np

from ..geometry import Region, Universe
from ..text import progress
from . import hdf5
from .cells import Block, Cells, Regions, parts_inside
from .checksum import finish_checksum
from .tree import LEAF_SHAPE, Numbers, Tree, tree_sum

BOX_ATTRIBUTES = "origin_row", "origin_column", "box_rows", "box_columns"
# A tree's cells are handed out in its squares of this level, which have 512 cells a side.
CHUNK_LEVEL = 9
# A root whose corner lies further than this from row 0 or column 0 is corrupt.
FARTHEST_CORNER = 1 << 35


@dataclass(frozen=True)
class PackedTree:
    """A tree as a file and a LifeTree hold it. docs/reference/file-format.md describes the arrays."""

    row: int
    column: int
    leaves: Cells
    nodes: Numbers

    @classmethod
    def read(cls, file: h5py.File, universe: Universe) -> "PackedTree":
        """Reads the tree of a file. Raises DamagedFile unless the tree matches its checksum."""
        row, column = (hdf5.integer_attribute(file, f"tree_{axis}", -FARTHEST_CORNER) for axis in ("row", "column"))
        packed = cls(row, column, hdf5.dataset(file, "tree/leaves", np.uint8, (None, *LEAF_SHAPE))[...],
                     hdf5.dataset(file, "tree/nodes", np.int64, (None, 5))[...].astype(np.int64))
        if packed.checksum(hdf5.integer_attribute(file, "generation"), universe) != hdf5.text_attribute(
                file, hdf5.TREE_CHECKSUM):
            raise hdf5.corrupt(file, "its tree does not match its checksum")
        return packed

    def checksum(self, generation: int, universe: Universe) -> str:
        return finish_checksum(tree_sum(self.row, self.column, self.leaves, self.nodes), generation, universe)

    def unpack(self) -> Tree:
        return Tree.of_arrays(self.row, self.column, self.leaves, self.nodes)


def read_box(file: h5py.File, universe: Universe) -> Region:
    """The rectangle that holds all cells of the file's tree, as its attributes give it."""
    box = Region(*(hdf5.integer_attribute(file, name, -universe.origin) for name in BOX_ATTRIBUTES))
    plane = Region(-universe.origin, -universe.origin, 2 * universe.origin, 2 * universe.origin)
    if not universe.is_plane or min(box[2:]) < 1 or box.overlap(plane) != box:
        raise hdf5.corrupt(file, "its tree has no possible place on the plane")
    return box


def read_tree(file: h5py.File, universe: Universe) -> Tree:
    """Raises DamagedFile unless the tree is sound, and is what the file's attributes say."""
    packed = PackedTree.read(file, universe)
    try:
        tree = packed.unpack()
    except ValueError as error:
        raise hdf5.corrupt(file, str(error)) from error
    if max(packed.row, packed.column) > FARTHEST_CORNER or tree.bounds.overlap(read_box(file, universe)) != tree.bounds:
        raise hdf5.corrupt(file, "its tree has cells outside its box")
    if tree.population != hdf5.integer_attribute(file, "population"):
        raise hdf5.corrupt(file, "its population does not match its tree")
    return tree


@dataclass(frozen=True)
class TreeLayer:
    """Reads rectangles of a tree. `chunks` and `occupied` cover only `area`, because the whole tree may have far too
    many occupied squares to list."""

    tree: Tree
    box: Region
    area: Region

    @cached_property
    def chunks(self) -> Regions:
        level = min(CHUNK_LEVEL, self.tree.level)
        _, corners = self.tree.squares(self.area, level)
        squares = np.hstack([corners, np.full_like(corners, 1 << level)])
        return np.array(parts_inside(squares, self.area), np.int64).reshape(-1, 4)

    def occupied(self) -> Iterator[Block]:
        for part, cells in progress(self.tree.parts(self.area, CHUNK_LEVEL), len(self.chunks), "tree"):
            yield Block(part.row - self.area.row, part.column - self.area.column, part.columns,
                        np.packbits(cells, axis=1))

    def blocks(self, area: Region, pieces: Iterable[Region], count: int, row_step: int = 1) -> Iterator[Block]:
        for piece in progress(pieces, count, "tree"):
            packed = np.packbits(self.read(piece)[::row_step], axis=1)
            yield Block(piece.row - area.row, piece.column - area.column, piece.columns, packed)

    def read(self, area: Region) -> Cells:
        found = np.zeros(area[2:], np.uint8)
        for part, cells in self.tree.parts(area, CHUNK_LEVEL):
            found[part.row - area.row:, part.column - area.column:][:part.rows, :part.columns] = cells
        return found
