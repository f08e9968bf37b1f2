"""Writes cells as Golly's extended RLE.

Golly has no notation for a list of offsets as such. So a comment gives the rule and the list, which life-mpi reads
back, and the header gives Golly an equivalent rule where there is one:

    #CXRLE Pos=-9,-8 Gen=3
    #C B1/S12 with neighbours [[2,-1],[-2,1],[1,2]]
    x = 19, y = 16, rule = ListedNeighbours:T19,16
"""

import re
from collections.abc import Iterator
from itertools import groupby
from string import ascii_uppercase
from typing import TextIO

import numpy as np

from ..errors import warn
from ..files.cells import Block
from ..files.state import State
from ..geometry import Region, RegionLike
from ..series import Counts
from ..text import printable
from .golly_rule import SUFFIXES, golly_grid, golly_inverts, golly_rule

# A line has at most 70 characters, and never ends between a count and its letter.
FULL_LINE = re.compile(r".{0,69}[bo.A-X$!]")
# Golly would run a file that names no rule as Life. It refuses this name, which it does not know.
UNKNOWN_TO_GOLLY = "ListedNeighbours"
RUNS_AT_ONCE = 1 << 16


def state_marks(states: int) -> list[str]:
    """RLE's mark for each state. Two states are b and o. With more, state 0 is a full stop, states 1 to 24 are A to X,
    and each further 24 have a small letter in front of those capitals."""
    many = [".", *(prefix + letter for prefix in ["", *"pqrstuvwxy"] for letter in ascii_uppercase[:24])]
    return ["b", "o"] if states == 2 else many[:states]


def write_rle(state: State, region: RegionLike, file: TextIO) -> None:
    area = state.region(region)
    comments, rule, _ = golly_header(state, area)
    file.writelines(f"{line}\n" for line in (*comments, f"x = {area.columns}, y = {area.rows}, rule = {rule}"))
    unfinished = ""
    for text in _body(state, area):
        *lines, unfinished = FULL_LINE.findall(unfinished + text)
        file.writelines(line + "\n" for line in lines)
    file.write(unfinished + "\n")


def golly_header(state: State, area: Region) -> tuple[list[str], str, tuple[int, int]]:
    """The comment lines and the rule for a file of the area, and the cell that Golly calls (0, 0)."""
    universe = state.universe
    # Golly's origin is the middle of a bounded universe.
    row, column = (0, 0) if universe.is_plane else (universe.rows // 2, universe.columns // 2)
    lines = [f"#CXRLE Pos={area.column - column},{area.row - row} Gen={state.generation}"]
    if universe.neighbours not in SUFFIXES:
        lines.append(printable(f"#C {universe.rule} with neighbours {universe.neighbours}"))
    rule = golly_rule(universe)
    if not rule:
        warn("life-mpi can load the file, but Golly has no notation for these neighbours and refuses it; to look at "
             "the cells in Golly without a rule, delete the header from ', rule' on")
    elif golly_inverts(universe):
        warn("the file holds the true cells; Golly inverts some generations of a B0 rule, and may differ")
    if universe.has_chance:
        lines.append("#C " + ", ".join(f"{key} = {chance}" for key, chance in universe.all_chances.items()))
        warn(f"the format has no {' or '.join(universe.all_chances)}, so whoever loads the file runs the rule without "
             "them")
    return lines, f"{rule or UNKNOWN_TO_GOLLY}{golly_grid(universe)}", (row, column)


def _body(state: State, area: Region) -> Iterator[str]:
    """Yields the text of the cells in parts, without line breaks."""
    row = column = 0
    marks = [*state_marks(state.universe.states), "$"]
    for rows, starts, ends, states in _runs(state, area):
        new_rows = np.diff(rows, prepend=row)
        gaps = starts - np.where(new_rows > 0, 0, np.append(column, ends[:-1]))
        kinds = np.column_stack((np.full_like(rows, len(marks) - 1), np.zeros_like(rows), states))
        yield _spell(np.column_stack((new_rows, gaps, ends - starts)), kinds, marks)
        row, column = int(rows[-1]), int(ends[-1])
    yield "!"


def _runs(state: State, area: Region) -> Iterator[Counts]:
    """Yields the runs of cells that are not dead, in reading order and in batches. A batch has four arrays: each run's
    row, its first column, the column after it, and its state."""
    for _, blocks in groupby(state.occupied(area), lambda block: block.row):
        runs, *others = map(_runs_in, blocks)
        if others:
            runs = np.hstack([runs, *others])
            rows, starts, ends, states = runs = runs[:, np.argsort(runs[0], kind="stable")]
            # A run that goes on in the next block becomes one.
            goes_on = np.flatnonzero((np.diff(rows) == 0) & (np.diff(states) == 0) & (starts[1:] == ends[:-1]))
            runs = np.delete(runs, goes_on + 1, axis=1)
            runs[2] = np.delete(ends, goes_on)
        for first in range(0, runs.shape[1], RUNS_AT_ONCE):
            yield runs[:, first:first + RUNS_AT_ONCE]


def _runs_in(block: Block) -> Counts:
    """The runs of one Block, as the four arrays of a batch of _runs."""
    padded = np.pad(block.unpack(), ((0, 0), (1, 1))).ravel()
    edges = np.flatnonzero(padded[1:] != padded[:-1])
    kept = np.flatnonzero(padded[edges + 1])
    rows, starts = np.divmod(edges[kept], block.columns + 2)
    starts += block.column
    return np.array([rows + block.row, starts, starts + edges[kept + 1] - edges[kept], padded[edges[kept] + 1]])


def _spell(counts: Counts, kinds: Counts, marks: list[str]) -> str:
    """Writes each count followed by the mark of its kind, and leaves out the counts of 0. The same tokens come again
    and again, so each different one is formatted only once."""
    codes, which = np.unique((counts * len(marks) + kinds)[counts > 0], return_inverse=True)
    tokens = [f"{count if count > 1 else ''}{marks[kind]}" for count, kind in zip(*np.divmod(codes, len(marks)))]
    return "".join(np.array(tokens, dtype=object)[which].tolist())
