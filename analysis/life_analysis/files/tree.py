"""Holds cells on the plane as a quadtree in which equal squares are stored once, as HashLife saves them.

A square of level n has a side of 2^n cells. The leaves are the squares of level 5, and a node is a larger square, made
of four quarters. Most methods work level by level on arrays of the distinct squares, so their time does not grow with
the number of cells.
"""

import os
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ..errors import TooLarge
from ..geometry import Region, ceiling_division
from .cells import Block, Cells

Numbers = NDArray[np.int64]
Item = TypeVar("Item", bound=np.generic)

LEAF_LEVEL, HIGHEST_LEVEL = 5, 34
LEAF_SIDE = 1 << LEAF_LEVEL
LEAF_SHAPE = LEAF_SIDE, LEAF_SIDE // 8
# Where the four quarters lie, in halves of a side down and across.
QUARTERS = np.array([(0, 0), (0, 1), (1, 0), (1, 1)])
BITS_SET = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).sum(axis=1, dtype=np.uint8)


@dataclass(frozen=True)
class Tree:
    """A quadtree whose root has its top-left cell at (row, column).

    `leaves` is indexed by [number, row, byte]. `levels[k]` has a row for each node of level 6 + k, with the numbers of
    its four quarters in reading order. Those numbers index the level below, or `leaves`. On every level, the number 0
    is empty space, and no other square is empty. The root is the last node of the last level.
    """

    row: int
    column: int
    leaves: Cells
    levels: list[Numbers]

    @property
    def level(self) -> int:
        return LEAF_LEVEL + len(self.levels)

    @classmethod
    def of_squares(cls, row: int, column: int, leaves: Cells, levels: list[Numbers]) -> "Tree":
        """Makes a tree from squares that may be empty or equal under any number, by merging the equal ones. The last
        level must have only the root."""
        leaves, numbers = distinct(leaves)
        tidy = []
        for nodes in levels:
            nodes, numbers = distinct(numbers[nodes])
            tidy.append(nodes)
        return cls(row, column, leaves, tidy)

    @classmethod
    def of_arrays(cls, row: int, column: int, leaves: Cells, nodes: Numbers) -> "Tree":
        """Makes a tree from the arrays of a file or a LifeTree. Raises ValueError unless they form a tree."""
        node_levels, quarters = np.append(0, nodes[:, 0]), nodes[:, 1:]
        if not len(nodes) or ((nodes[:, 0] <= LEAF_LEVEL) | (nodes[:, 0] > HIGHEST_LEVEL)).any():
            raise ValueError("a node of its tree has no valid level")
        has_leaves = nodes[:, :1] == LEAF_LEVEL + 1
        if ((quarters < 0) | (quarters > np.where(has_leaves, len(leaves), np.arange(len(nodes))[:, None]))).any() or (
                (node_levels[quarters * ~has_leaves] != nodes[:, :1] - 1) & (quarters > 0) & ~has_leaves).any():
            raise ValueError("a node of its tree has a quarter that is no earlier, smaller square")
        levels: list[Numbers] = []
        places = np.zeros(len(nodes) + 1, np.int64)
        for level in range(LEAF_LEVEL + 1, nodes[-1, 0] + 1):
            members = np.flatnonzero(node_levels == level)
            places[members] = np.arange(1, len(members) + 1)
            below = quarters[members - 1]
            levels.append(np.vstack([np.zeros((1, 4), np.int64), places[below] if levels else below]))
        levels[-1] = levels[-1][-1:]
        return cls.of_squares(row, column, np.concatenate([np.zeros((1, *LEAF_SHAPE), np.uint8), leaves]), levels)

    @classmethod
    def of_blocks(cls, blocks: Iterable[Block], area: Region, root: Region) -> "Tree":
        """Makes a tree from the Blocks of an area. `root` is a square around the area, whose side is a power of two and
        at least 64."""
        leaves, places = [np.zeros((1, *LEAF_SHAPE), np.uint8)], [np.zeros((1, 2), np.int64)]
        for block in blocks:
            corner, lead = np.divmod((area.row + block.row - root.row, area.column + block.column - root.column),
                                     LEAF_SIDE)
            cells = block.unpack()
            padding = [(before, -(before + side) % LEAF_SIDE) for before, side in zip(lead, cells.shape)]
            packed = np.packbits(np.pad(cells, padding), axis=1)
            grid = packed.reshape(len(packed) // LEAF_SIDE, LEAF_SIDE, -1, LEAF_SHAPE[1]).swapaxes(1, 2)
            occupied = grid.any(axis=(2, 3))
            leaves.append(grid[occupied])
            places.append(np.argwhere(occupied) + corner)
        # A leaf that lies across blocks comes in several parts.
        at, which = np.unique(np.vstack(places) @ (1 << 32, 1), return_inverse=True)
        whole = np.zeros((len(at) + 1, LEAF_SIDE * LEAF_SIDE // 64), np.uint64)
        np.bitwise_or.at(whole, which + 1, np.concatenate(leaves).reshape(len(which), -1).view(np.uint64))
        levels = []
        for _ in range(LEAF_LEVEL, root.rows.bit_length() - 1):
            down, across = np.divmod(at, 1 << 32)
            at, which = np.unique(down // 2 << 32 | across // 2, return_inverse=True)
            levels.append(np.zeros((len(at) + 1, 4), np.int64))
            levels[-1][which + 1, down % 2 * 2 + across % 2] = np.arange(1, len(which) + 1)
        levels[-1] = levels[-1][1:]
        return cls.of_squares(root.row, root.column, whole.view(np.uint8).reshape(-1, *LEAF_SHAPE), levels)

    @cached_property
    def populations(self) -> list[Numbers]:
        """The population of each square, with an array for each level from that of the leaves up."""
        found = [BITS_SET[self.leaves].sum(axis=(1, 2), dtype=np.int64)]
        for nodes in self.levels:
            found.append(found[-1][nodes].sum(axis=1))
        return found

    @property
    def population(self) -> int:
        return int(self.populations[-1][-1])

    @cached_property
    def bounds(self) -> Region:
        """The least rectangle around the live cells; all 0 if there are none."""
        if len(self.levels[-1]) == 1:
            return Region(0, 0, 0, 0)
        lines = self.leaves.any(axis=2), np.unpackbits(np.bitwise_or.reduce(self.leaves, axis=1), axis=1)
        # Each square's empty lines at the top, the left, the bottom and the right.
        margins = np.column_stack([line[:, ::way].argmax(axis=1) for way in (1, -1) for line in lines])
        for level, nodes in enumerate(self.levels, LEAF_LEVEL):
            margins[0] = 2 << level
            margins = (margins[nodes] + (np.hstack([QUARTERS, 1 - QUARTERS]) << level)).min(axis=1)
        top, left, bottom, right = margins[-1].tolist()
        side = 1 << self.level
        return Region(self.row + top, self.column + left, side - top - bottom, side - left - right)

    def squares(self, area: Region, level: int) -> tuple[Numbers, Numbers]:
        """The numbers and the corners of the squares of a level that have cells and meet the area, in reading order.
        Raises TooLarge if their cells would not fit in memory."""
        most = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // (4 ** level // 8)
        numbers, corners = np.array([len(self.levels[-1]) - 1]), np.array([(self.row, self.column)])
        for below in range(self.level - 1, level - 1, -1):
            numbers = self.levels[below - LEAF_LEVEL][numbers].ravel()
            corners = (corners[:, None] + (QUARTERS << below)).reshape(-1, 2)
            meets = (corners + (1 << below) > area[:2]) & (corners < np.add(area[:2], area[2:]))
            kept = (numbers > 0) & meets.all(axis=1)
            numbers, corners = numbers[kept], corners[kept]
            if len(numbers) > most:
                raise TooLarge(f"this needs every cell in an area of {area.rows} x {area.columns}, and those cells do "
                               "not fit in memory; export the whole state to a macrocell file, which ends in .mc, or "
                               "choose a part with --region=ROW,COLUMN,ROWS,COLUMNS. "
                               f"The live cells lie in {self.bounds}")
        order = np.lexsort(corners.T[::-1])
        return numbers[order], corners[order]

    def grid(self, number: int, level: int, lower: int) -> Numbers:
        """Divides the square `number` of a level into squares of the level `lower`, and gives their numbers by [row,
        column]."""
        grid = np.array([[number]])
        for nodes in self.levels[lower - LEAF_LEVEL:level - LEAF_LEVEL][::-1]:
            grid = nodes[grid].reshape(*grid.shape, 2, 2).swapaxes(1, 2).reshape(2 * len(grid), -1)
        return grid

    def parts(self, area: Region, level: int) -> Iterator[tuple[Region, Cells]]:
        """For each result of `squares`, yields the part that lies in the area: its place, and a byte for each of its
        cells."""
        level = min(level, self.level)
        for number, (row, column) in zip(*(array.tolist() for array in self.squares(area, level))):
            part = Region(row, column, 1 << level, 1 << level).overlap(area)
            packed = self.leaves[self.grid(number, level, LEAF_LEVEL)].swapaxes(1, 2).reshape(1 << level, -1)
            if part.cells:
                cells = np.unpackbits(packed[part.row - row:][:part.rows], axis=1)
                yield part, cells[:, part.column - column:][:, :part.columns]

    def moved_to(self, root: Region, area: Region) -> "Tree":
        """A tree with only the cells of an area, under a new root, which is as for `of_blocks`.

        Each new square is cut out of 2 x 2 old squares of its level, at an offset that is the same for the whole level.
        A row of `cutouts` describes one new square. It has the numbers of those four old squares, and then the part of
        the new square that lies in the area: top, left, bottom and right.
        """
        wanted_level = root.rows.bit_length() - 1
        old = self.levels.copy()
        while len(old) < wanted_level - LEAF_LEVEL:
            old.append(np.array([(0, 0, 0, 0), (len(old[-1]) - 1, 0, 0, 0)]))
        side = LEAF_SIDE << len(old)
        first, offset = np.divmod((root.row - self.row, root.column - self.column), side)
        corner = np.subtract(area[:2], root[:2])
        cutouts = np.array([[*(len(old[-1]) - 1) * (first + QUARTERS == 0).all(axis=1), *corner, *corner + area[2:]]])
        new: list[Numbers] = []
        for nodes in old[::-1]:
            side //= 2
            (down, across), offset = np.divmod(offset, side)
            grid = nodes[cutouts[:, :4]].reshape(-1, 2, 2, 2, 2).swapaxes(2, 3).reshape(-1, 4, 4)
            quarters = np.stack([np.hstack([
                grid[:, down + row:down + row + 2, across + column:across + column + 2].reshape(-1, 4),
                np.clip(cutouts[:, 4:] - side * np.tile((row, column), 2), 0, side)]) for row, column in QUARTERS], 1)
            quarters[~quarters[..., :4].any(axis=2) | (quarters[..., 4:6] == quarters[..., 6:]).any(axis=2)] = 0
            cutouts, numbers = distinct(quarters.reshape(-1, 8))
            new.insert(0, numbers.reshape(-1, 4))
        # Above the wanted level, all cells are in the north-western quarter.
        top = 0
        while len(new) > wanted_level - LEAF_LEVEL:
            top = new.pop()[top, 0]
        new[-1] = new[-1][top:top + 1]
        return Tree.of_squares(root.row, root.column, self._leaves_in(cutouts, *offset.tolist()), new)

    def _leaves_in(self, cutouts: Numbers, down: int, across: int) -> Cells:
        """Makes the leaves that the `cutouts` of moved_to describe, at this offset into their 2 x 2 old leaves."""
        words = self.leaves.view(">u4")[cutouts[:, :4], :, 0].astype(np.uint64)
        rows = (words[:, ::2] << np.uint64(LEAF_SIDE) | words[:, 1::2]).reshape(-1, 2 * LEAF_SIDE)
        rows = rows[:, down:down + LEAF_SIDE] >> np.uint64(LEAF_SIDE - across)
        top, left, bottom, right = cutouts[:, 4:].T[..., None]
        columns = ((1 << LEAF_SIDE - left) - (1 << LEAF_SIDE - right)).astype(np.uint64)
        rows &= columns * ((top <= np.arange(LEAF_SIDE)) & (np.arange(LEAF_SIDE) < bottom))
        leaves: Cells = rows.astype(">u4").view(np.uint8).reshape(-1, *LEAF_SHAPE)
        return leaves

    def counts(self, area: Region, scale: int) -> Numbers:
        """The number of live cells in each square of `scale` cells a side, from the area's corner on. `scale` is a
        power of two, and at least the side of a leaf."""
        side = max(2 * LEAF_SIDE, scale, 1 << (max(area[2:]) - 1).bit_length())
        tree, level = self.moved_to(Region(area.row, area.column, side, side), area), scale.bit_length() - 1
        grid = tree.grid(len(tree.levels[-1]) - 1, tree.level, level)
        shown = grid[:ceiling_division(area.rows, scale), :ceiling_division(area.columns, scale)]
        counts: Numbers = tree.populations[level - LEAF_LEVEL][shown]
        return counts


def distinct(squares: NDArray[Item]) -> tuple[NDArray[Item], Numbers]:
    """Gives the different entries along the first axis, and each entry's index among them. The first of the different
    entries is always the one that is all 0."""
    squares = np.concatenate([np.zeros_like(squares, shape=(1, *squares.shape[1:])), squares])
    whole = squares.reshape(len(squares), -1).view(f"V{squares[0].nbytes}").ravel()
    _, firsts, numbers = np.unique(whole, return_index=True, return_inverse=True)
    return squares[firsts], numbers[1:]


def tree_sum(row: int, column: int, leaves: Cells, nodes: Numbers) -> int:
    """The number from which a tree's checksum starts, as an ordinary state's starts from the sum of its cells."""
    corner = zlib.crc32(np.array([row, column], "<i8").tobytes())
    return zlib.crc32(nodes.astype("<i8").tobytes(), corner) << 32 | zlib.crc32(leaves.tobytes())
