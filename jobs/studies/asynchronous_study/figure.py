"""The steady activity, what a power law makes of it, the decay near the transition, and the lifetimes there."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from life_analysis.estimates.averages import standard_error
from life_analysis.figures.style import PALEST, panels

from .plan import DELTA, Z
from .results import PUBLISHED, PUBLISHED_ERROR, Results
from .scaling import Curves

PROBABILITY_LABEL = "update probability $p$"


def _colours(count: int) -> list[object]:
    return list(colormaps["viridis"](np.linspace(0, PALEST, count)))


def _draw_steady(axes: Axes, results: Results) -> None:
    all_steady = [*results.activity, results.close]
    for steady, colour in zip(all_steady, _colours(len(all_steady))):
        axes.plot(steady.probabilities, steady.means(), "s" if steady is results.close else "o", markersize=3,
                  color=colour, label=f"{steady.size}²")
    for law, style in zip(results.ranges[2:3] + results.ranges[-1:], ("k--", "C3-")):
        p = np.linspace(law.first, law.values[0], 400)
        axes.plot(p, law.values[2] * (law.values[0] - p) ** law.values[1], style, linewidth=0.8,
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


def _draw_decay(axes: Axes, curves: Curves) -> None:
    is_shown = curves.scales >= min(curves.fits)
    t, scaled = curves.scales[is_shown], (curves.batches * curves.scales ** DELTA)[..., is_shown]
    for p, mean, error, colour in zip(curves.probabilities, scaled.mean(axis=0), standard_error(scaled),
                                      _colours(len(curves.probabilities))):
        axes.plot(t, mean, color=colour, linewidth=1, label=f"$p$ = {p:g}")
        axes.fill_between(t, mean - error, mean + error, color=colour, alpha=0.25, linewidth=0)
    axes.set(xscale="log", xlabel="generation $t$", ylabel=rf"activity $\cdot\ t^{{{DELTA:.4f}}}$")


def _draw_survival(axes: Axes, curves: Curves, critical: float) -> None:
    scaled = curves.batches / curves.scales ** Z
    for size, mean, error, colour in zip(curves.scales, scaled.mean(axis=0).T, standard_error(scaled).T,
                                         _colours(len(curves.scales))):
        axes.errorbar(curves.probabilities, mean, error, color=colour, marker="o", markersize=3, linewidth=1, capsize=2,
                      label=f"$L$ = {size:g}")
    axes.axvline(critical, color="C3", linewidth=1)
    axes.set(xlabel=PROBABILITY_LABEL, ylabel=f"mean lifetime / $L^{{{Z}}}$")


def draw(results: Results) -> Figure:
    figure, all_axes = panels(4)
    _draw_steady(all_axes[0], results)
    _draw_ranges(all_axes[1], results)
    _draw_decay(all_axes[2], results.decay)
    _draw_survival(all_axes[3], results.survival, results.by_survival.values[0])
    for axes in all_axes:
        axes.legend(frameon=False, fontsize="x-small")
    return figure
