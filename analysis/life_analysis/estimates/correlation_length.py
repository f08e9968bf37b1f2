"""The correlation length against time, from the snapshots or the maps of runs that differ only in their seeds.

At each generation, the covariance C(r) of the densities at distance r is averaged over square pieces of all the runs.
Within a few cells it shows the shapes of objects. Further out it falls as exp(-r / length), and that part is fitted.
A rough length comes from the farthest start that is within one length. The fit then starts at twice that, or nearer
where C would not stand clear of the pieces' scatter. That scatter gives the error too.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice, product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from ..errors import AnalysisError, warn
from ..files.run import Run
from ..files.state import State, generation_in_name, state_paths
from ..geometry import Region
from ..series import Reals
from ..text import progress
from .averages import MOST_BATCHES, Table, jackknife, standard_error
from .relaxation import NoRelaxation
from .tail import fit_exponential

FRAMES_PER_DECADE = 10
# The longest side of a piece. It is measured in cells for snapshots, and in tiles for maps.
LONGEST_PIECE = 1024
MOST_PIECES_OF_A_RUN = 16
FEWEST_PIECES = 8
# Objects that lie across the border of two tiles correlate them, so the fit leaves out the nearest neighbours.
NEAREST = 2
# The shortest correlation length that is reported, in tiles.
SHORTEST = 0.75
# The covariance is fitted only where it lies this many standard errors above 0.
CLEAR_OF_SCATTER = 5


@dataclass(frozen=True)
class _Frames:
    """The frames of one run, which are either its snapshots or its population maps.

    `tile` is the side of a map's tiles, and is 1 for snapshots. `places` gives the index of the frame of each
    generation.
    """

    run: Run
    is_map: bool
    tile: int
    places: dict[int, int]

    @cached_property
    def _ash(self) -> State | None:
        """A state on the run's final cycle, if the run has one. It stands in for the frames after the run has ended.
        Without it, the late averages would favour the runs that stay active longest."""
        repeat = self.run.repeat
        state = self.run.state() if repeat and state_paths(self.run.path) else None
        return state if repeat and state and state.generation >= repeat.generation else None

    def knows(self, generation: int) -> bool:
        """Whether the run has a frame of this generation, or ash that stands in for one."""
        repeat = self.run.repeat
        return generation in self.places or bool(repeat and repeat.generation <= generation and self._ash)

    def _state(self, generation: int) -> State:
        return self._ash if generation not in self.places and self._ash else self.run.state(generation)

    def density(self, generation: int) -> float:
        if self.is_map and generation in self.places:
            return int(self._map(generation).sum()) / self.run.universe.cells
        return self._state(generation).population / self.run.universe.cells

    def pieces(self, generation: int, regions: list[Region]) -> Iterator[Reals]:
        """The densities in some regions, which are measured in tiles."""
        if self.is_map and generation in self.places:
            density = self._map(generation) / self.tile ** 2
            yield from (density[row:row + rows, column:column + columns] for row, column, rows, columns in regions)
            return
        state = self._state(generation)
        for region in regions:
            counts = np.zeros((region.rows, region.columns))
            for block in state.occupied(Region(*(self.tile * part for part in region))):
                rows, columns = np.nonzero(np.unpackbits(block.packed, axis=1, count=block.columns))
                places = (block.row + rows) // self.tile * region.columns + (block.column + columns) // self.tile
                if len(places):
                    found = np.bincount(places - places.min())
                    counts.ravel()[places.min():][:len(found)] += found
            yield counts / self.tile ** 2

    def _map(self, generation: int) -> Reals:
        place = self.places[generation]
        population: Reals = self.run.map(slice(place, place + 1)).population[0]
        return population


def correlation_lengths(runs: Sequence[Run], prefer_map: bool = False) -> Table:
    """`generation`, `correlation_length` in cells and its error, for up to FRAMES_PER_DECADE generations a decade.

    The length is NaN where it is shorter than the tiles can show, or where the correlation is lost in the scatter.
    """
    if runs[0].universe.is_plane:
        raise AnalysisError(f"{runs[0].path}: a pattern on the plane has no even density, and so no correlation length")
    is_map = prefer_map or any(len(run.snapshots()) < 2 for run in runs)
    all_frames = [_frames_of(run, is_map) for run in runs]
    tile = all_frames[0].tile
    if any(frames.tile != tile for frames in all_frames):
        raise AnalysisError(f"{runs[0].path} and the rest of its group differ in output.map_size")
    regions = _regions(runs[0].universe.rows // tile, runs[0].universe.columns // tile, len(runs))
    if min(regions[0][2:]) < 8 * NEAREST:
        raise AnalysisError(f"{runs[0].path}: its {'map' if is_map else 'universe'} is too small for a correlation "
                            "length")
    by_step: dict[int, int] = {}
    for generation in sorted({generation for frames in all_frames for generation in frames.places} - {0}):
        step = round(FRAMES_PER_DECADE * math.log10(generation))
        if step not in by_step and all(frames.knows(generation) for frames in all_frames):
            by_step[step] = generation
    if not by_step:
        raise AnalysisError(f"{runs[0].path} and its group have no snapshot or map in common after generation 0; run "
                            "with output.snapshot_every='10 per decade'")
    lengths, errors = tile * np.array([_fit_length(*_covariances(all_frames, generation, regions))
                                       for generation in progress(by_step.values(), len(by_step), "generations")]).T
    if is_map and np.isnan(lengths[0]):
        warn(f"maps with tiles of {tile} cells show only lengths above {tile * SHORTEST:.0f}; snapshots or a larger "
             "output.map_size show shorter ones")
    return {"generation": np.array(list(by_step.values())), "correlation_length": lengths,
            "correlation_length_error": errors}


def _frames_of(run: Run, is_map: bool) -> _Frames:
    if is_map:
        generations, tile = run.map_generations().tolist(), run.map(slice(0)).tile
    else:
        generations, tile = [generation_in_name(path) for path in run.snapshots()], 1
    return _Frames(run, is_map, tile, {generation: place for place, generation in enumerate(generations)})


def _regions(rows: int, columns: int, runs: int) -> list[Region]:
    """Cuts a universe or a map into equal pieces. There are enough of them that this many `runs` have FEWEST_PIECES
    between them."""
    cuts = math.ceil(math.sqrt(FEWEST_PIECES / runs))
    height, width = (max(1, min(LONGEST_PIECE, side // cuts)) for side in (rows, columns))
    tops, lefts = (range(0, max(1, side - piece + 1), piece)[:MOST_PIECES_OF_A_RUN]
                   for side, piece in ((rows, height), (columns, width)))
    return [Region(top, left, height, width) for top, left in islice(product(tops, lefts), MOST_PIECES_OF_A_RUN)]


def _covariances(all_frames: list[_Frames], generation: int, regions: list[Region]) -> tuple[Reals, Reals, Reals]:
    """The distances in tiles, the covariance by [batch of pieces, distance], and the pieces in each batch.

    Densities are measured from the mean of all the runs. From a piece's own mean, its covariances would be forced to
    add up to 0, which would bend the tail down.
    """
    mean = np.mean([frames.density(generation) for frames in all_frames])
    sides = regions[0][2:]
    reach = min(sides) // 2
    shape = [fft.next_fast_len(side + reach, real=True) for side in sides]
    # The steps (down, across) and (-down, -across) are the same pairs, so only steps downwards are needed.
    down, across = np.arange(reach + 1)[:, None], np.arange(-reach, reach + 1)
    distance, pairs = np.hypot(down, across), (sides[0] - down) * (sides[1] - abs(across))

    def by_ring(values: NDArray[Any]) -> Reals:
        return np.bincount(np.rint(distance).astype(np.intp).ravel(), values.ravel())[:reach + 1].astype(float)

    sums, weights = np.zeros((MOST_BATCHES, reach + 1)), np.zeros(MOST_BATCHES)
    for number, piece in enumerate(piece for frames in all_frames for piece in frames.pieces(generation, regions)):
        products = fft.irfft2(np.abs(fft.rfft2((piece - mean).astype(np.float32), shape)) ** 2, shape)
        sums[number % MOST_BATCHES] += by_ring(products[down, across])
        weights[number % MOST_BATCHES] += 1
    used = weights > 0
    return by_ring(distance * pairs) / by_ring(pairs), sums[used] / weights[used, None] / by_ring(pairs), weights[used]


def _fit_length(distance: Reals, covariances: Reals, weights: Reals) -> tuple[float, float]:
    """The correlation length in tiles and its error, from the results of _covariances. Both are NaN if no fit is sure
    to within a quarter."""
    def is_clear(start: int) -> bool:
        signal = covariances[:, start:2 * start].mean(axis=1)
        return bool(signal.mean() > CLEAR_OF_SCATTER * standard_error(signal))

    def length(start: int, kept: Reals) -> float:
        fitted = slice(start, 4 * start + 1)
        try:
            return fit_exponential(distance[fitted], kept @ covariances[:, fitted] / kept.sum(), 0)[0]
        except NoRelaxation:
            return math.nan

    farthest = (len(distance) - 1) // 2
    starts = np.unique(np.rint(np.geomspace(NEAREST, farthest, 30)).astype(int)).tolist()
    for first in filter(is_clear, reversed(starts)):
        rough = length(first, weights)
        if (first if first > NEAREST else SHORTEST) <= rough <= 3 * first:
            for start in (min(max(first, round(factor * rough)), farthest) for factor in (2, 1.5, 0)):
                if is_clear(start):
                    found, error = length(start, weights), float(jackknife(partial(length, start), weights))
                    if error < found / 4:
                        return found, error
    return math.nan, math.nan
