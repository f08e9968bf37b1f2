"""Estimates errors for a single run, which has no scatter of seeds. Distant patches of one soup are nearly independent,
so patches of the run's population maps take the place of different seeds."""

import numpy as np

from ..files.run import Run
from ..files.statistics import PopulationMap
from ..series import Reals
from .averages import standard_error

FEWEST_PATCHES = 4
# Each pair has the most patches along a side of the universe, and the least side of a patch in cells. Patches must be
# nearly independent. In ash, that takes a side well beyond the size of common objects. While the soup is still active
# it takes more, because an active spot wanders over a hundred cells or so.
IN_ASH = 8, 32
IN_FIRE = 4, 128
FEWEST_MAPS = 10
# With fewer rows of statistics than this in the last tenth of a run, the error comes from the last map alone.
FEWEST_ROWS = 4
# A universe counts as active if its density varies quickly in time by more than this share of one map's variance.
FORGOTTEN_SHARE = 0.3


def _has_late_map(run: Run) -> bool:
    """Whether the run is a soup in a bounded universe, and has a map from the second half of its generations."""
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
    """The standard error of a single run's last density, or None if its maps cannot give one. `is_level` says that the
    density no longer falls or rises."""
    if not _has_late_map(run):
        return None
    (density,), _ = _patches(run.map(slice(-1, None)), *IN_ASH)
    if len(density) < FEWEST_PATCHES:
        return None
    of_one_map = float(standard_error(density))
    if run.repeat or not is_level:
        return of_one_map
    # Ash stays as uneven as it is, so its mean over time is no more certain than one map. An active universe forgets
    # its unevenness, so its mean over time is more certain. The sign of that is a density that wanders, within the last
    # tenth, about as far as one map's error. The error then comes from the scatter of the means over parts of the
    # second half of the series.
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
    """Gives how much denser each patch is than the whole universe, by [patch, point of `time`], and the number of cells
    in each patch. Values between two maps are interpolated. The result is None with too few maps or patches."""
    generations = run.map_generations()
    if len(generations) < FEWEST_MAPS or not _has_late_map(run):
        return None
    batches = [_patches(tiles, *IN_FIRE) for _, tiles in run.map_batches(range(len(generations)))]
    density, cells = np.concatenate([density for density, _ in batches]), batches[0][1]
    if len(cells) < FEWEST_PATCHES:
        return None
    offsets = density.T - density @ cells / cells.sum()
    return np.array([np.interp(time, generations, patch) for patch in offsets]), cells
