"""Figures of the density over the universe, with axes and a colour bar."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ..errors import AnalysisError
from ..exports.picture import density_colours, shade
from ..files.run import Run
from ..files.state import State
from ..geometry import Region, RegionLike
from .style import literal

MAP_TILES = 64


def state_map_figure(state: State, region: RegionLike, most_tiles: int) -> Figure:
    shading = shade(state, region, most_tiles)
    sample = f", one row in {shading.row_step}" if shading.row_step > 1 else ""
    return _map_figure(shading.density, shading.scale, state.region(region),
                       f"{state.universe.rule}, generation {state.generation}{sample}")


def run_map_figure(run: Run, most_tiles: int) -> Figure:
    """The last map in the run's statistics."""
    tiles = run.map(slice(-1, None))
    if not len(tiles.generation):
        raise AnalysisError(f"{run.path}: has no map; run with output.map_every")
    run.warn_if_map_is_partial()
    tiles = tiles.coarsened(most_tiles)
    return _map_figure(tiles.density[0], tiles.tile, run.universe.region(),
                       f"{run.universe.rule}, generation {tiles.generation[0]}")


def _map_figure(density: NDArray[Any], tile: int, area: Region, title: str) -> Figure:
    """The density in square tiles of side `tile`, which cover the area."""
    row, column, rows, columns = area
    figure = Figure(figsize=(6.4, min(max(5.2 * rows / columns, 1.5), 6) + 0.6), layout="constrained")
    axes = figure.subplots()
    peak = float(density.max()) or 1
    # Only an empty tile is white, so that a lone glider shows beside a soup.
    image = axes.imshow(np.where(density > 0, np.maximum(density, peak / 250), 0), density_colours(), vmin=0, vmax=peak,
                        interpolation="nearest",
                        aspect="equal" if 1 / 8 < rows / columns < 8 else "auto",
                        extent=(column, column + tile * density.shape[1], row + tile * density.shape[0], row))
    axes.set(xlim=(column, column + columns), ylim=(row + rows, row), xlabel="column", ylabel="row")
    axes.set_title(literal(title), fontsize="medium")
    bar = figure.colorbar(image, cax=axes.inset_axes([1.03, 0, 0.04, 1]))
    bar.set_label(f"density in tiles of {tile} x {tile} cells", labelpad=8)
    return figure
