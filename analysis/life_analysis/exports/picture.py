"""Pictures of cells: black on white, or shades of grey where a pixel stands for many cells. Maps are in colour.

Where single cells are seen, the dying ones fade from red to pale yellow.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..files.cells import Block, Regions
from ..files.tree import LEAF_SIDE, Tree
from ..geometry import Region, RegionLike, Universe, ceiling_division
from ..text import counted

if TYPE_CHECKING:
    from matplotlib.colors import Colormap

# A picture of a region with more cells reads only every n-th row, unless the state is sparse or a tree.
MOST_CELLS_READ = 1 << 32
# A pixel with any live cell is at least this dark, so that a lone glider shows among a million dead cells.
FAINTEST_INK = 0.15
# The colours, as red, green and blue, between which dying cells fade.
YOUNGEST, OLDEST = np.array([200, 30, 30]), np.array([250, 220, 130])


class CellSource(Protocol):
    """A State, or anything else that yields its cells as one does."""

    @property
    def universe(self) -> Universe: ...

    @property
    def chunks(self) -> Regions | None: ...

    @property
    def tree(self) -> Tree | None: ...

    def region(self, wanted: RegionLike = None) -> Region: ...

    def occupied(self, region: RegionLike = None, row_step: int = 1) -> Iterator[Block]: ...


@dataclass(frozen=True)
class Shading:
    """A region, reduced to pixels.

    `density` has the density in squares of `scale` cells a side, for which every `row_step`-th row was read. `ages`
    exists only if the pixels are single cells of a rule with more than two states. It is 0 for dead and live cells, and
    rises to 1 for a dying cell in its last state.
    """

    density: NDArray[np.float32]
    scale: int
    row_step: int
    ages: NDArray[np.float32] | None = None

    @property
    def peak(self) -> float:
        return float(self.density.max())

    def describe(self) -> str:
        if self.scale == 1:
            return "Live cells are black." + ("" if self.ages is None else " Dying ones fade from red to yellow.")
        sample = f" One row in {self.row_step} was read." if self.row_step > 1 else ""
        return (f"A pixel stands for {self.scale} x {counted(self.scale, 'cell')}; white is empty and "
                f"black is density {self.peak:.3g}.{sample}")


def shade(state: CellSource, region: RegionLike, size: int) -> Shading:
    """Reduces a region to at most `size` pixels a side."""
    area, tree = state.region(region), state.tree
    scale, row_step = _scale_and_row_step(area, size, not tree and state.chunks is None)
    if tree and scale > LEAF_SIDE // 2:
        # A tree knows the population of its own squares, so pixels are made to be such squares.
        scale = 1 << (scale - 1).bit_length()
        counts, ages = tree.counts(area, scale).astype(np.float32), None
    else:
        counts, ages = _count_cells(state, area, scale, row_step)
    counts /= np.ceil(np.minimum(scale, area.rows - np.arange(0, area.rows, scale)) / row_step)[:, None]
    counts /= np.minimum(scale, area.columns - np.arange(0, area.columns, scale))
    return Shading(counts, scale, row_step, ages)


def _count_cells(state: CellSource, area: Region, scale: int,
                 row_step: int) -> tuple[NDArray[np.float32], NDArray[np.float32] | None]:
    """The live cells that were read for each pixel, and the ages as in Shading."""
    counts = np.zeros([ceiling_division(side, scale) for side in area[2:]], np.float32)
    dying_states = state.universe.states - 2
    ages = np.zeros_like(counts) if scale == 1 and dying_states else None
    for block in state.occupied(area, row_step):
        if ages is not None:
            ages[block.place] = (np.maximum(block.unpack(), 1) - 1) / dying_states
        if not block.packed.any():
            continue
        cells = np.unpackbits(block.packed, axis=1, count=block.columns)
        top, row_starts = _pixel_starts(block.row // row_step, len(cells), scale // row_step)
        left, column_starts = _pixel_starts(block.column, block.columns, scale)
        for offset, band in enumerate(np.split(cells, row_starts[1:])):
            sums = np.add.reduceat(band.sum(axis=0, dtype=np.uint32), column_starts, dtype=np.int64)
            counts[top + offset, left:left + len(sums)] += sums
    return counts, ages


def _scale_and_row_step(area: Region, size: int, may_skip: bool) -> tuple[int, int]:
    """Gives the cells along a pixel's side, and the step between the rows that are read.

    The step divides the side, so that every row of pixels gets a sample.
    """
    scale = ceiling_division(max(area.rows, area.columns), size)
    row_step = min(scale, ceiling_division(area.cells, MOST_CELLS_READ)) if may_skip else 1
    return ceiling_division(scale, row_step) * row_step, row_step


def _pixel_starts(first: int, count: int, per_pixel: int) -> tuple[int, NDArray[np.int64]]:
    """For `count` cells from the cell `first` on, gives the index of the first pixel that they touch, and the index
    among those cells at which each pixel begins."""
    return first // per_pixel, np.maximum(np.arange(-(first % per_pixel), count, per_pixel), 0)


def render(density: NDArray[np.float32], peak: float, size: int,
           ages: NDArray[np.float32] | None = None) -> Image.Image:
    """Draws density `peak` black, magnified by the largest whole factor that fits `size`."""
    ink = np.where(density > 0, FAINTEST_INK + (1 - FAINTEST_INK) * density / (peak or 1), 0)
    light = 255 * (1 - ink)
    if ages is not None:
        light = np.where(ages[..., None] > 0, YOUNGEST + (OLDEST - YOUNGEST) * ages[..., None], light[..., None])
    return _magnified(Image.fromarray(np.rint(light).astype(np.uint8)), size)


def density_colours() -> "Colormap":
    """The colours of every map: white for empty, then from pale yellow to black, darker with each step."""
    from matplotlib import colormaps, colors

    return colors.ListedColormap([(1, 1, 1, 1), *colormaps["magma_r"](np.linspace(0.02, 1, 255))])


def render_map(share: NDArray[np.float32], size: int) -> Image.Image:
    """Draws values from 0 to 1 in the colours of a map. Only 0 itself is white."""
    image = Image.fromarray(density_colours()(np.ceil(255 * share).astype(int), bytes=True)[..., :3])
    return _magnified(image, size)


def _magnified(image: Image.Image, size: int) -> Image.Image:
    factor = max(1, size // max(image.size))
    return image.resize((image.width * factor, image.height * factor), Image.Resampling.NEAREST)
