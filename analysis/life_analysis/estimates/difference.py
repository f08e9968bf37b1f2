"""Where two states differ, and how that grows over two runs."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray

from ..errors import AnalysisError
from ..files.run import Run, open_run
from ..files.state import PathLike, State, count_bits, open_state
from ..geometry import Region, ceiling_division


@dataclass(frozen=True)
class Difference:
    """`cells` counts the differing cells. `box` is the least rectangle around them; on a torus it may cross an edge."""

    cells: int
    box: Region


def compare(first: State | PathLike, second: State | PathLike) -> Difference:
    """What `life-analysis diff` computes. Each argument is a state, its file, or a directory for its newest state."""
    first = first if isinstance(first, State) else open_state(first)
    second = second if isinstance(second, State) else open_state(second)
    universe = first.universe
    if universe.size != second.universe.size:
        raise AnalysisError(f"the sizes differ: {first.path} has {universe.size} cells, "
                            f"and {second.path} has {second.universe.size}")
    cells = 0
    rows = np.zeros(universe.rows, np.bool_)
    columns = np.zeros(ceiling_division(universe.columns, 8), np.uint8)
    # zip would stop before the second state's checksum is checked.
    for ours, theirs in zip_longest(first.blocks(), second.blocks()):
        changed = ours.packed ^ theirs.packed
        for one, other in zip_longest(ours.dying, theirs.dying, fillvalue=np.uint8(0)):
            changed |= one ^ other
        if changed.any():
            cells += count_bits(changed)
            rows[ours.row:ours.row + len(changed)] |= changed.any(axis=1)
            columns[ours.column // 8:][:changed.shape[1]] |= np.bitwise_or.reduce(changed, axis=0)
    wraps = universe.is_torus and second.universe.is_torus
    top, height = _span(rows, wraps)
    left, width = _span(np.unpackbits(columns, count=universe.columns).view(np.bool_), wraps)
    return Difference(cells, Region(top, left, height, width))


def _span(marked: NDArray[np.bool_], wraps: bool) -> tuple[int, int]:
    """The start and length of the shortest interval that holds every mark. It leaves out the widest gap."""
    places = np.flatnonzero(marked)
    if not len(places):
        return 0, 0
    gaps = np.diff(places, prepend=places[-1] - len(marked))
    widest = int(gaps.argmax()) if wraps else 0
    return int(places[widest]), len(marked) - int(gaps[widest]) + 1


def compare_runs(first: Run | PathLike, second: Run | PathLike) -> Iterator[tuple[int, Difference]]:
    """What `life-analysis diff --series` computes: each generation of which both runs have a snapshot, with the
    difference there. Each argument is a run or its directory.
    """
    first = first if isinstance(first, Run) else open_run(first)
    second = second if isinstance(second, Run) else open_run(second)
    common = [path for path in first.snapshots() if (second.path / path.name).exists()]
    if not common:
        raise AnalysisError(f"{first.path} and {second.path} have no snapshot of the same generation; "
                            "run both with the same output.snapshot_every")
    for path in common:
        ours = open_state(path)
        yield ours.generation, compare(ours, open_state(second.path / path.name))
