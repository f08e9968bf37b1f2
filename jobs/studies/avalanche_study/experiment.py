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
STROBE = 6  # a multiple of the periods of blinkers and pulsars
LIMIT = 100_000  # generations, some 50 times the cut-off
UNSETTLED = -1


@dataclass(frozen=True)
class Ensemble:
    """With `driven`, each flip is made in what the last has left, and otherwise in the soup's own ash."""

    boundary: str
    side: int
    flips: int
    seed: int
    driven: bool


class Avalanche(NamedTuple):
    """`seed` is the soup's. Duration and size are UNSETTLED if it did not end in ash."""

    seed: int
    row: int
    column: int
    duration: int
    size: int


def settle(simulation: Simulation) -> int:
    """The generations until it is ash. A glider that circles a torus is none, nor is an oscillator that the strobe
    would see move."""
    start = simulation.generation
    cycle = simulation.settle(STROBE, LIMIT)
    return cycle.generation - start if cycle and STROBE % cycle.period == 0 else UNSETTLED


def _bands_within_reach(has_changed: NDArray[np.bool_]) -> Iterator[tuple[int, int]]:
    """The rows within STROBE of the marked ones, also round the edge. Near bands are joined, as each costs a call."""
    rows = len(has_changed)
    for run in re.finditer(rb"\x01(?:\x00{0,64}\x01+)*", has_changed.tobytes()):
        top, bottom = run.start() - STROBE, run.end() + STROBE
        yield max(top, 0), min(bottom, rows)
        if top < 0:
            yield rows + top, rows
        if bottom > rows:
            yield 0, bottom - rows


def total_activity(simulation: Simulation, cells: Cells, row: int, duration: int) -> int:
    """Follows an avalanche that began in `row` to its end. `cells` are the simulation's, and are kept so.

    Reading all cells would take far longer than computing them. But a change travels one cell in a generation at
    most, so only the rows within STROBE of those that changed at the last look can change at the next.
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
    """Any cell within two of a live one. A cell that comes alive further away dies at once, and leaves no trace."""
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
    while True:
        seed = int(random.integers(2 ** 63))
        soup = Simulation(size=ensemble.side, boundary=ensemble.boundary, density=DENSITY, seed=seed)
        if settle(soup) != UNSETTLED:
            yield seed, soup


def avalanches(ensemble: Ensemble, batch: int, flips: int) -> list[Avalanche]:
    """One batch of an ensemble, which shares nothing with any other. It has one soup, unless that dies out."""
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
