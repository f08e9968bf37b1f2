"""Errors for a single run: distant patches of one soup stand in for different seeds, as far as its maps show them."""

import numpy as np

from ..files.run import Run
from ..files.statistics import PopulationMap
from ..series import Reals
from .averages import standard_error

FEWEST_PATCHES = 4
# The most patches along a side, and their least side. They must be nearly independent. In ash, that takes a side well
# beyond the size of common objects. While the soup burns it takes more, as a fire wanders over a hundred cells or so.
IN_ASH = 8, 32
IN_FIRE = 4, 128
FEWEST_MAPS = 10
FEWEST_ROWS = 4
FORGOTTEN_SHARE = 0.3


def _has_late_map(run: Run) -> bool:
    generations = run.map_generations()
    is_soup = bool(run.settings.get("start.density", "").strip("0.")) and not run.universe.is_plane
    return is_soup and bool(len(generations)) and generations[-1] >= (run.latest() or (0, 0))[0] / 2


def _patches(tiles: PopulationMap, most: int, least_side: int) -> tuple[Reals, Reals]:
    """The density by [frame, patch], and the cells of each patch."""
    population, cells = tiles.population.astype(float), tiles.tile_cells[None]
    for axis, side in enumerate((tiles.universe.rows, tiles.universe.columns), 1):
        patches = max(1, min(most, side // least_side, population.shape[axis]))
        starts = np.arange(patches) * population.shape[axis] // patches
        population, cells = (np.add.reduceat(array, starts, axis) for array in (population, cells))
    return (population / cells).reshape(len(population), -1), cells.ravel()


def last_density_error(run: Run, is_level: bool) -> float | None:
    if not _has_late_map(run):
        return None
    (density,), _ = _patches(run.map(slice(-1, None)), *IN_ASH)
    if len(density) < FEWEST_PATCHES:
        return None
    of_one_map = float(standard_error(density))
    if run.repeat or not is_level:
        return of_one_map
    # Ash keeps its unevenness, so a mean over time scatters as much as one map. But an active universe forgets. That
    # shows as a density that wanders, within the last tenth, about as far as one map's error. The mean's error then
    # comes from the scatter of means over parts of the later series.
    series = run.series()
    late = series.generation > series.generation[-1] / 2
    time, wander = series.generation[late] / series.generation[-1], series.density[late]
    if (rows := int((time > 0.9).sum())) < FEWEST_ROWS:
        return of_one_map
    wander = wander - np.polyval(np.polyfit(time, wander, 1), time)
    parts = np.diff(np.cumsum(wander)[::rows // 2]) / (rows // 2)
    forgotten = wander.var() - parts.var()
    return float(parts.std(ddof=2) / np.sqrt(2)) if forgotten > FORGOTTEN_SHARE * of_one_map ** 2 else of_one_map


def patch_offsets(run: Run, time: Reals) -> tuple[Reals, Reals] | None:
    """How much denser than the whole each patch is, by [patch, point], interpolated between the maps; and its cells."""
    generations = run.map_generations()
    if len(generations) < FEWEST_MAPS or not _has_late_map(run):
        return None
    batches = [_patches(tiles, *IN_FIRE) for _, tiles in run.map_batches(range(len(generations)))]
    density, cells = np.concatenate([density for density, _ in batches]), batches[0][1]
    if len(cells) < FEWEST_PATCHES:
        return None
    offsets = density.T - density @ cells / cells.sum()
    return np.array([np.interp(time, generations, patch) for patch in offsets]), cells
