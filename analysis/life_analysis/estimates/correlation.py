"""The radial pair correlation: how much likelier than chance two cells at a distance are both alive."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy import fft

from ..errors import AnalysisError
from ..files.cells import Cells, Layer, tiles_touched
from ..files.state import State
from ..files.tree_layer import TreeLayer
from ..geometry import Region, RegionLike
from ..series import Counts
from ..text import progress
from .averages import Table

# The region is transformed in square tiles of this side. A sparse state gets smaller tiles, so that more of its empty
# space is skipped.
TILE, SPARSE_TILE = 1024, 128


def pair_correlation(state: State, region: RegionLike, max_radius: int) -> Table:
    """The table of `radius`, `correlation` and `live_pairs`, up to `max_radius`.

    `live_pairs` counts the ordered pairs of live cells whose distance rounds to `radius`. `correlation` is that count
    over the count that independent cells would give. Pairs cross the edges only if the region is a whole torus. On the
    plane, the default region is the bounds.
    """
    area = state.region(region)
    is_whole = area == state.box
    wraps = is_whole and state.universe.is_torus
    # Half way round a torus, a pair would be met from both sides.
    reach = min(max_radius, (min(area[2:]) - 1) // 2 if wraps else max(area[2:]) - 1)
    if reach < 1:
        raise AnalysisError(f"{area.rows} x {area.columns} cells are too few for a correlation")
    if is_whole:
        state.verify()
    with state.layer(area=area) as layer:
        live = _live_pairs(layer, area, reach, wraps)
    density = int(live[reach, reach]) / area.cells
    if not density:
        raise AnalysisError(f"{state.path}: no live cell in the region {area}, so there is no correlation")
    steps = np.arange(-reach, reach + 1)
    possible = np.outer(*(np.maximum(side - np.abs(steps) * (not wraps), 0.0) for side in area[2:]))
    ring = np.rint(np.hypot(steps[:, None], steps)).astype(np.int64).ravel()
    found, chances = (np.bincount(ring, pairs.ravel())[1:reach + 1] for pairs in (live, possible))
    return {"radius": np.arange(1, reach + 1), "correlation": found / (chances * density ** 2),
            "live_pairs": found.astype(np.int64)}


def _live_pairs(layer: Layer | TreeLayer, area: Region, reach: int, wraps: bool) -> Counts:
    """Counts pairs by [row step + reach, column step + reach], tile by tile to bound the memory."""
    side = 2 * reach + 1
    pairs = np.zeros((side, side), np.int64)
    pieces = tiles_touched(np.array([area]) if layer.chunks is None else layer.chunks, area,
                           TILE if layer.chunks is None else max(SPARSE_TILE, 2 * reach))
    for row, column, rows, columns in progress(pieces, len(pieces), "correlation"):
        widened = Region(row - area.row - reach, column - area.column - reach, rows + 2 * reach, columns + 2 * reach)
        around = _read_overhanging(layer, area, widened, wraps)
        tile = around[reach:-reach, reach:-reach]
        if tile.any():
            shape = [fft.next_fast_len(length, real=True) for length in around.shape]
            spectrum = fft.rfft2(around, shape) * fft.rfft2(tile, shape).conj()
            pairs += np.rint(fft.irfft2(spectrum, shape)[:side, :side]).astype(np.int64)
    return pairs


def _read_overhanging(layer: Layer | TreeLayer, area: Region, widened: Region, wraps: bool) -> Cells:
    """Reads the rectangle `widened`, whose place counts from the area's corner, and which may overhang the area. Beyond
    the area, cells are dead unless the area `wraps`."""
    cells = np.zeros((widened.rows, widened.columns), np.uint8)
    for (top, row, rows), (left, column, columns) in product(
            _pieces(widened.row, widened.rows, area.rows, wraps),
            _pieces(widened.column, widened.columns, area.columns, wraps)):
        piece = Region(area.row + row, area.column + column, rows, columns)
        cells[top:top + rows, left:left + columns] = layer.read(piece)
    return cells


def _pieces(start: int, length: int, side: int, wraps: bool) -> Iterator[tuple[int, int, int]]:
    """Cuts an interval where it crosses the area's edges. Each part that has cells is given as (place in the interval,
    place in the area, length)."""
    for shift in (-side, 0, side) if wraps else (0,):
        low, high = max(start, shift), min(start + length, shift + side)
        if low < high:
            yield low - start, low - shift, high - low
