"""Where two states differ, and how that grows over two runs."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray

from ..errors import AnalysisError
from ..files.cells import count_bits, tiles_touched
from ..files.run import Run, open_run
from ..files.state import PathLike, State, bands, open_state
from ..geometry import Region, RegionLike
from ..series import Counts

# If either state is sparse, the two are compared in square tiles of this side, and only where one of them has cells.
TILE = 512


@dataclass(frozen=True)
class Difference:
    """`cells` counts the differing cells. `box` is the least rectangle around them; on a torus it may cross an edge."""

    cells: int
    box: Region


def compare(first: State | PathLike, second: State | PathLike, region: RegionLike = None) -> Difference:
    """What `life-analysis diff` computes. Each state may also be given as its file, or as a directory for its newest
    state. With a `region` of (row, column, rows, columns), only those cells are read and compared."""
    first = first if isinstance(first, State) else open_state(first)
    second = second if isinstance(second, State) else open_state(second)
    universe = first.universe
    if universe.size != second.universe.size and not (universe.is_plane or second.universe.is_plane):
        raise AnalysisError(f"the sizes differ: {first.path} has {universe.size} cells, "
                            f"and {second.path} has {second.universe.size}")
    wanted = None if region is None else (second if second.universe.is_plane else first).region(region)
    cells = 0
    # These mark the rows and the columns in which cells differ. Each key is the row or column at which a Block begins.
    rows: dict[int, NDArray[np.bool_]] = {}
    columns: dict[int, NDArray[np.bool_]] = {}
    with first.layer(area=wanted) as one, second.layer(area=wanted) as other:
        area = wanted or one.box.joined(other.box)
        tiles = None if one.chunks is None and other.chunks is None else tiles_touched(
            np.vstack([[layer.box] if layer.chunks is None else layer.chunks for layer in (one, other)]), area, TILE)
        streams = []
        for state, layer in (first, one), (second, other):
            blocks = layer.blocks(area, *(bands(area) if tiles is None else (tiles, len(tiles))))
            # A checksum covers all cells, so it can be checked only if they are all read, in the file's own bytes.
            is_checkable = layer.box.overlap(area) == layer.box and area.column % 8 == 0
            streams.append(state.verified(blocks, area) if is_checkable else blocks)
        # A checksum is checked when its stream ends. zip would stop at the end of the first stream, and miss the
        # second check.
        for ours, theirs in zip_longest(*streams):
            changed = np.bitwise_or.reduce([
                own ^ their for own, their in zip_longest(ours.bitplanes, theirs.bitplanes, fillvalue=np.uint8(0))])
            if changed.any():
                cells += count_bits(changed)
                rows[ours.row] = changed.any(axis=1) | rows.get(ours.row, False)
                columns[ours.column] = (np.unpackbits(np.bitwise_or.reduce(changed, axis=0)).view(np.bool_)
                                        | columns.get(ours.column, False))
    if not cells:
        return Difference(0, Region(0, 0, 0, 0))
    wraps = universe.is_torus and second.universe.is_torus and area == universe.region()
    (top, height), (left, width) = _span(rows, area.rows, wraps), _span(columns, area.columns, wraps)
    return Difference(cells, Region(area.row + top, area.column + left, height, width))


def _span(marks: dict[int, NDArray[np.bool_]], side: int, wraps: bool) -> tuple[int, int]:
    """The start and the length of the shortest interval that holds every marked row or column.

    `marks` has arrays of marks under the place where each begins. If the side `wraps`, the interval is all but the
    widest gap between marks, so it may cross the edge.
    """
    places: Counts = np.concatenate([first + np.flatnonzero(marks[first]) for first in sorted(marks)])
    gaps = np.diff(places, prepend=places[-1] - side)
    widest = int(gaps.argmax()) if wraps else 0
    return int(places[widest]), side - int(gaps[widest]) + 1


def compare_runs(first: Run | PathLike, second: Run | PathLike,
                 region: RegionLike = None) -> Iterator[tuple[int, Difference]]:
    """What `life-analysis diff --series` computes: each generation of which both runs have a snapshot, with the
    difference there. Each run may also be given as its directory, and `region` is as for `compare`.
    """
    first = first if isinstance(first, Run) else open_run(first)
    second = second if isinstance(second, Run) else open_run(second)
    common = [path for path in first.snapshots() if (second.path / path.name).exists()]
    if not common:
        raise AnalysisError(f"{first.path} and {second.path} have no snapshot of the same generation; "
                            "run both with the same output.snapshot_every")
    for path in common:
        ours = open_state(path)
        yield ours.generation, compare(ours, open_state(second.path / path.name), region)
