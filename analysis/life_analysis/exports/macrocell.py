"""Writes cells in Golly's macrocell format. Each line is a square, and the lines are numbered from 1: either 8 x 8
cells drawn with '.', '*' and '$', or a level and the numbers of four earlier lines, where 0 is empty space."""

from typing import TextIO

import numpy as np

from ..errors import AnalysisError
from ..files.cells import Cells
from ..files.state import State
from ..files.tree import LEAF_SIDE, Numbers, Tree, distinct
from ..geometry import Region, RegionLike
from .rle import golly_header

# A square of level n has a side of 2^n cells. The squares of this level are drawn cell by cell.
DRAWN_LEVEL = 3
LINES_AT_ONCE = 1 << 16
# The text of a row of eight cells, for each value of its byte.
ROW_TEXTS = np.array([f"{byte:08b}".rstrip("0").translate(str.maketrans("01", ".*")) + "$" for byte in range(256)],
                     object)


def write_macrocell(state: State, region: RegionLike, file: TextIO) -> None:
    universe = state.universe
    if universe.states > 2:
        raise AnalysisError(f"a macrocell file takes two states to a cell, and the rule {universe.rule} has "
                            f"{universe.states}; export to .rle")
    area = state.region(region)
    comments, rule, middle = golly_header(state, area)
    root = _root_around(area, *middle)
    tree = state.tree.moved_to(root, area) if state.tree else Tree.of_blocks(state.occupied(area), area, root)
    file.writelines(f"{line}\n" for line in ("[M2] (life-mpi)", f"#R {rule}", f"#G {state.generation}", *comments))
    drawn, levels = _split_leaves(tree.leaves)
    for first in range(1, len(drawn), LINES_AT_ONCE):
        rows = ROW_TEXTS[drawn[first:first + LINES_AT_ONCE]].tolist()
        file.writelines("".join(square).rstrip("$") + "$\n" for square in rows)
    lines_below, lines = 0, len(drawn) - 1
    for level, nodes in enumerate(levels + tree.levels, DRAWN_LEVEL + 1):
        for first in range(1, len(nodes), LINES_AT_ONCE):
            quarters = nodes[first:first + LINES_AT_ONCE]
            numbers = (quarters + lines_below * (quarters > 0)).ravel().tolist()
            file.write(f"{level} %d %d %d %d\n" * len(quarters) % tuple(numbers))
        lines_below, lines = lines, lines + len(nodes) - 1


def _root_around(area: Region, row: int, column: int) -> Region:
    """The least square that can be the root of a file of the area. Golly's cell (0, 0), which is (row, column) here,
    must lie just above the root's centre and just to the right of it."""
    half = LEAF_SIDE
    while area.overlap(root := Region(row + 1 - half, column - half, 2 * half, 2 * half)) != area:
        half *= 2
    return root


def _split_leaves(leaves: Cells) -> tuple[Cells, list[Numbers]]:
    """Gives the distinct squares of 8 x 8 cells, and the two levels of nodes that make the leaves of those."""
    # The axes are the leaf, then the half down and across, then the same within that, and then the row.
    drawn, numbers = distinct(leaves.reshape(-1, 2, 2, 8, 2, 2).transpose(0, 1, 4, 2, 5, 3).reshape(-1, 8))
    quarters, numbers = distinct(numbers.reshape(-1, 4))
    return drawn, [quarters, numbers.reshape(-1, 4)]
