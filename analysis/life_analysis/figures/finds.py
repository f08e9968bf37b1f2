"""For the report of a soup search: its rarest objects, its growth, its longest lives, and what did not settle."""

from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from ..engine.simulation import Simulation
from ..errors import AnalysisError, warn
from ..estimates.census import UNSETTLED
from ..estimates.study import Study
from ..settings import SEED
from .style import legend_beside, panels, plain_style

# The report shows the RAREST objects and the LONGEST lives, and plots CURVES of those lives with about CURVE_POINTS
# points each. A list of seeds is cut off after SEEDS_NAMED.
RAREST, LONGEST, CURVES, SEEDS_NAMED, CURVE_POINTS = 24, 10, 5, 10, 2000
# Soups with more cells than this are neither drawn nor run again.
MOST_CELLS = 64 * 64
# The report shows at most GROWTH_KINDS kinds of growth. Each is drawn as it is at the end of its run, in a square of
# GROWTH_SIDE cells a side. A pattern whose bounds have more than MOST_GROWN_CELLS cells is not drawn.
GROWTH_KINDS, GROWTH_SIDE, MOST_GROWN_CELLS = 24, 96, 1 << 28


def rarest(part: Study) -> list[dict[str, object]]:
    """The rows of the census with the rarest objects."""
    census = part.census()
    rows = np.flatnonzero(census["apgcode"] != UNSETTLED)
    # Of equally rare objects, those that oscillate or move are the better finds, and then the larger.
    order = sorted(rows, key=lambda row: (census["count"][row], -census["period"][row], -len(census["apgcode"][row])))
    return [{name: column[row] for name, column in census.items()} for row in order[:RAREST]]


def unsettled(part: Study) -> list[tuple[str, int, list[str]]]:
    """For each way in which members failed to settle: its name, the number of those members, and their first seeds."""
    return [(ending, count, seeds.split()[:SEEDS_NAMED]) for ending, count, seeds in zip(*part.unsettled().values())
            if count]


def growth(part: Study) -> list[dict[str, object]]:
    """The rarest kinds of growth. Each has the live cells around the growing part of the pattern from its first
    seed."""
    table, growing = part.growth(), part.growing()
    codes, kinds = growing.growth_codes(), []
    for row in reversed(range(len(table["apgcode"]))[-GROWTH_KINDS:]):
        kind = {name: column[row] for name, column in table.items()}
        kinds.append(kind | {"seeds": kind["seeds"].split()[:SEEDS_NAMED], "cells": []})
        try:
            simulation = next(replace(growing, rows=growing.rows[codes == kind["apgcode"]]).simulations())
            if simulation.universe.cells <= MOST_CELLS:
                simulation.settle()
                kinds[-1]["cells"] = _busiest_part(simulation)
        except AnalysisError as reason:
            warn(f"the growth {kind['apgcode']} is not drawn: {reason}")
    return kinds


def _busiest_part(simulation: Simulation) -> list[list[int]]:
    """The live cells around the place where most cells differ from two generations before. Still lifes and blinkers
    never differ so, which makes this the place where the pattern grows."""
    bounds, block = simulation.bounds, GROWTH_SIDE // 4
    if bounds.rows * bounds.columns > MOST_GROWN_CELLS:
        return []
    changes = simulation.read(bounds)
    simulation.advance(2)
    changes ^= simulation.read(bounds)
    blocks, counts = np.unique(np.argwhere(changes) // block, axis=0, return_counts=True)
    top, left = blocks[counts.argmax()] * block - (GROWTH_SIDE - block) // 2 if len(blocks) else (0, 0)
    cells = np.argwhere(simulation.read((bounds.row + top, bounds.column + left, GROWTH_SIDE, GROWTH_SIDE)) == 1)
    found: list[list[int]] = (cells - cells.min(0, initial=GROWTH_SIDE)).tolist()
    return found


def longest(part: Study) -> tuple[list[dict[str, object]], Figure | None]:
    """The members that settled last, each with the live cells that it starts from. The second result is a figure of the
    first few members' populations, or None if they were not run again."""
    members = part.longest(LONGEST)
    names = {"seed": SEED, "settled": "settled_generation", "period": "settled_period", "population": "population"}
    lives: list[dict[str, object]] = [dict(zip(names, map(int, values)), cells=[])
                                      for values in zip(*map(members.__getitem__, names.values()))]
    if not lives or members.cells > MOST_CELLS:
        return lives, None
    figure, (axes,) = panels(1)
    figure.set_size_inches(8, 3.5)
    try:
        for number, (life, simulation, end) in enumerate(zip(lives, members.simulations(), members["generation"])):
            life["cells"] = np.argwhere(simulation.read(simulation.universe.region()) == 1).tolist()
            if number < CURVES:
                series = simulation.advance(end, every=max(1, end // CURVE_POINTS))
                axes.plot(series.generation, series.population, linewidth=1, label=f"seed {life['seed']}",
                          **plain_style(number))
    except AnalysisError as reason:
        warn(f"the longest lives are not drawn: {reason}")
        return lives, None
    axes.set(xlabel="generation", ylabel="population", xlim=(0, None), ylim=(0, None))
    legend_beside(axes)
    return lives, figure
