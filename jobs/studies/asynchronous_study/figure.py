"""The figure of the study. Its panels show the steady activity, the critical points that power laws give for it, the
local exponent of the decay near the transition, and the lifetimes there."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from life_analysis.figures.style import Key, panels
from life_analysis.settings import SIZE

from .plan import DELTA, PROBABILITY, Z
from .results import PUBLISHED, PUBLISHED_ERROR, Results

PROBABILITY_LABEL = "update probability $p$"


def _draw_steady(axes: Axes, results: Results) -> None:
    all_steady = [*results.activity, results.close]
    key = Key([{SIZE: str(steady.size)} for steady in all_steady], [""] * len(all_steady))
    for steady, style in zip(all_steady, key.styles):
        axes.plot(steady.probabilities, steady.means(), "s" if steady is results.close else "o", markersize=3,
                  color=style["color"], label=f"{steady.size}²")
    for law, line in zip(results.ranges[2:3] + results.ranges[-1:], ("k--", "C3-")):
        p = np.linspace(law.first, law.values[0], 400)
        axes.plot(p, law.values[2] * (law.values[0] - p) ** law.values[1], line, linewidth=0.8,
                  label=f"fit, {law.first:g} to {law.last:g}")
    axes.set(xlabel=PROBABILITY_LABEL, ylabel="steady activity", ylim=(0, None))


def _draw_ranges(axes: Axes, results: Results) -> None:
    rows = range(len(results.ranges))
    axes.errorbar([law.values[0] for law in results.ranges], rows, None, [law.errors[0] for law in results.ranges],
                  "ko", markersize=3, linewidth=1, capsize=2)
    axes.axvspan(PUBLISHED - PUBLISHED_ERROR, PUBLISHED + PUBLISHED_ERROR, color="0.8", label="published")
    axes.axvline(results.by_decay.values[0], color="C3", linewidth=1, label="by decay")
    axes.set_yticks(rows, [f"{law.first:g} to {law.last:g}" for law in results.ranges])
    axes.set(xlabel="$p_c$ by the power law", ylabel="fitted range of $p$", ylim=(len(rows) - 0.5, -0.5))


def draw(results: Results) -> Figure:
    figure, (steady, ranges, slopes, lifetimes) = panels(4)
    _draw_steady(steady, results)
    _draw_ranges(ranges, results)
    for axes in steady, ranges:
        axes.legend(frameon=False, fontsize="x-small")

    results.decaying.plot(show="activity-slope", axes=slopes)
    slopes.axhline(-DELTA, color="C3", linewidth=1)
    slopes.set(xlim=(min(results.decay.fits), results.decay.scales[-1]), ylim=(-2.5 * DELTA, 0))

    results.surviving.plot(against=PROBABILITY, show="settling", scale_y={SIZE: -Z}, axes=lifetimes)
    lifetimes.axvline(results.by_survival.values[0], color="C3", linewidth=1)
    lifetimes.set(xlabel=PROBABILITY_LABEL, ylabel=f"mean lifetime / $L^{{{Z}}}$")
    lifetimes.legend(lifetimes.containers, [f"$L$ = {size:g}" for size in results.survival.scales], frameon=False,
                     fontsize="x-small")
    return figure
