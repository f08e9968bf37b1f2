"""Flips cells in the ash of a soup, and measures what follows.

The duration is the number of generations from the flip until the universe is on a cycle again.

The size is the total activity. Ash is full of oscillators, whose births and deaths are no part of an avalanche, so
the universe is looked at every STROBE generations, which makes them stand still. The size is the number of cells that
differ from one look to the next, summed over the avalanche.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from life_analysis import Simulation
from life_analysis.files.cells import Cells

DENSITY = 0.375
# The generations between two looks. It is a multiple of the periods of blinkers and pulsars.
STROBE = 6
# An avalanche is given up after this many generations, which is some 50 times the cut-off of the durations.
LIMIT = 100_000
UNSETTLED = -1


@dataclass(frozen=True)
class Ensemble:
    """The settings of one set of flips. With `driven`, each flip is made in the ash that the previous flip has left.
    Otherwise each is made in the soup's own ash."""

    boundary: str
    side: int
    flips: int
    seed: int
    driven: bool


class Avalanche(NamedTuple):
    """One flip and what followed. `seed` is the soup's. `duration` and `size` are UNSETTLED if the avalanche did not
    end in ash."""

    seed: int
    row: int
    column: int
    duration: int
    size: int


def settle(simulation: Simulation) -> int:
    """Runs until the universe is ash, and returns the number of generations that took, or UNSETTLED.

    Only a period that divides STROBE counts as ash. So a glider that circles a torus does not, and nor does an
    oscillator that would change between two looks.
    """
    start = simulation.generation
    cycle = simulation.settle(STROBE, LIMIT)
    return cycle.generation - start if cycle and STROBE % cycle.period == 0 else UNSETTLED


def _bands_within_reach(has_changed: NDArray[np.bool_]) -> Iterator[tuple[int, int]]:
    """Yields ranges of rows that cover all rows within STROBE of a marked one, also across the edge. Ranges that lie
    close together are joined, because reading each costs a call of the engine."""
    rows = len(has_changed)
    for run in re.finditer(rb"\x01(?:\x00{0,64}\x01+)*", has_changed.tobytes()):
        top, bottom = run.start() - STROBE, run.end() + STROBE
        yield max(top, 0), min(bottom, rows)
        if top < 0:
            yield rows + top, rows
        if bottom > rows:
            yield 0, bottom - rows


def total_activity(simulation: Simulation, cells: Cells, row: int, duration: int) -> int:
    """Follows an avalanche that began in `row` to its end, and returns its size. `cells` must be a copy of the
    simulation's cells, and is kept up to date.

    Reading all cells would take far longer than computing them. But a change travels at most one cell in a generation.
    So only the rows within STROBE of those that changed at the last look can change at the next.
    """
    rows, columns = cells.shape
    has_changed, total = np.arange(rows) == row, 0
    for _ in range(0, duration, STROBE):
        simulation.advance(STROBE, every=STROBE)
        had_changed, has_changed = has_changed, np.zeros(rows, bool)
        for top, bottom in _bands_within_reach(had_changed):
            band = simulation.read((top, 0, bottom - top, columns))
            changes = band != cells[top:bottom]
            total += np.count_nonzero(changes)
            has_changed[top:bottom] |= changes.any(axis=1)
            cells[top:bottom] = band
    return total


def _choose_cell(cells: Cells, is_torus: bool, random: np.random.Generator) -> tuple[int, int]:
    """Picks a random cell within two cells of a live one. A cell that comes alive further away dies at once, and leaves
    no trace."""
    side = len(cells)
    while True:
        row, column = random.integers(side, size=2).tolist()
        if is_torus and not 2 <= min(row, column) <= max(row, column) < side - 2:
            near = cells[np.ix_(*(np.arange(-2, 3) + [[row], [column]]) % side)]
        else:
            near = cells[max(row - 2, 0):row + 3, max(column - 2, 0):column + 3]
        if near.any():
            return row, column


def _ashes(ensemble: Ensemble, random: np.random.Generator) -> Iterator[tuple[int, Simulation]]:
    """Yields random soups that have settled, each with its seed."""
    while True:
        seed = int(random.integers(2 ** 63))
        soup = Simulation(size=ensemble.side, boundary=ensemble.boundary, density=DENSITY, seed=seed)
        if settle(soup) != UNSETTLED:
            yield seed, soup


def avalanches(ensemble: Ensemble, batch: int, flips: int) -> list[Avalanche]:
    """Makes the flips of one batch of an ensemble. Batches are independent of each other. A batch uses one soup, and
    goes on to another only if no live cell is left."""
    is_torus = ensemble.boundary == "torus"
    random = np.random.default_rng([ensemble.seed, ensemble.side, is_torus, batch])
    found: list[Avalanche] = []
    for seed, ash in _ashes(ensemble, random):
        cells = ash.cells
        while len(found) < flips and cells.any():
            row, column = _choose_cell(cells, is_torus, random)
            flipped = ash.copy()
            flipped.flip(row, column)
            duration = size = settle(flipped.copy())
            if duration != UNSETTLED:
                after = cells.copy()
                after[row, column] ^= 1
                size = total_activity(flipped, after, row, duration)
                if ensemble.driven:
                    ash, cells = flipped, after
            found.append(Avalanche(seed, row, column, duration, size))
        if len(found) == flips:
            break
    return found
