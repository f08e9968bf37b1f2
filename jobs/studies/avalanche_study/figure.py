"""The figure of the study. It has a row of panels for the avalanches' duration and a row for their size. Each row shows
the distribution, the exponent and the cut-off."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .fit import Estimate, histogram
from .results import BAK, BLOK, PUBLISHED_CUTOFFS, PUBLISHED_EXPONENTS, Result

SYMBOLS = {"duration": ("T", "b"), "size": ("s", r"\tau")}
BOUNDARY_STYLES = {"torus": {"color": "k", "marker": "o", "label": "torus"},
                   "dead": {"color": "C3", "marker": "s", "markerfacecolor": "w", "label": "dead boundary"}}
SOURCE_LINES = {BAK: ":", BLOK: "--"}


def _draw_distributions(axes: Axes, results: Sequence[Result], name: str) -> None:
    """Draws x P(x) for each side. The factor x takes out most of the slope, so that the curves can be told apart."""
    symbol = SYMBOLS[name][0]
    for result, colour in zip(results, colormaps["viridis"](np.linspace(0.85, 0, len(results)))):
        values, fit = result.values[name], result.fits[name]
        x, density, error = histogram(values)
        axes.errorbar(x, x * density, x * error, fmt="o", color=colour, markersize=3, elinewidth=0.7,
                      label=f"$L$ = {result.ensemble.side}")
        if np.isfinite(fit.exponent.value):
            x = np.geomspace(fit.least, values.max(), 100)
            axes.plot(x, x * fit.probability(x) * (values >= fit.least).mean(), color=colour, linewidth=0.9)
    axes.set(xscale="log", yscale="log", xlabel=f"{name} ${symbol}$", ylabel=rf"${symbol}\,P({symbol})$",
             ylim=(0.5 / results[0].ensemble.flips, 3))


def _draw_against_side(axes: Axes, results: Sequence[Result], estimates: Sequence[Estimate],
                       published: dict[str, float]) -> None:
    """Draws a fitted value against the side. The thin bar is the standard error. The pale bar also includes the shift
    with the start of the fit, which is much the same at all sides."""
    for offset, (boundary, style) in zip((0.97, 1.03), BOUNDARY_STYLES.items()):
        points = [(offset * result.ensemble.side, estimate.value, estimate.error, estimate.shift)
                  for result, estimate in zip(results, estimates)
                  if result.ensemble.boundary == boundary and np.isfinite(estimate.error + estimate.shift)]
        if points:
            x, value, error, shift = np.transpose(points)
            axes.errorbar(x, value, np.hypot(error, shift), fmt="none", color=style["color"], alpha=0.2, linewidth=4)
            axes.errorbar(x, value, error, markersize=4, linewidth=0.9, capsize=2, **style)
    for source, level in published.items():
        axes.axhline(level, color="0.4", linestyle=SOURCE_LINES[source], linewidth=1.2, label=source)
    axes.margins(y=0.15)
    sides = sorted({result.ensemble.side for result in results})
    axes.set(xscale="log", xlabel="side $L$", xlim=(sides[0] / 1.3, sides[-1] * 1.3))
    axes.set_xticks(sides, map(str, sides))
    axes.set_xticks([], minor=True)


def draw(results: Sequence[Result]) -> Figure:
    """Makes the figure. The distributions are drawn only for the first boundary, and the legends stand above the
    panels."""
    figure = Figure(figsize=(10, 6.4), layout="constrained")
    panels = figure.subplots(2, 3, gridspec_kw={"width_ratios": (1.5, 1, 1)})
    boundary = results[0].ensemble.boundary
    for (distributions, exponents, cutoffs), (name, (symbol, power)) in zip(panels, SYMBOLS.items()):
        _draw_distributions(distributions, [each for each in results if each.ensemble.boundary == boundary], name)
        fits = [result.fits[name] for result in results]
        _draw_against_side(exponents, results, [fit.exponent for fit in fits], PUBLISHED_EXPONENTS[name])
        _draw_against_side(cutoffs, results, [fit.cutoff for fit in fits], PUBLISHED_CUTOFFS[name])
        exponents.set_ylabel(f"exponent ${power}$")
        cutoffs.set(ylabel=f"cut-off ${symbol}_c$", ylim=(0, None))
        cutoffs.ticklabel_format(axis="y", scilimits=(0, 4), useMathText=True)
        distributions.text(0.03, 0.03, BOUNDARY_STYLES[boundary]["label"], transform=distributions.transAxes)
    for letter, axes in zip("abcdef", panels.flat):
        axes.text(0.03, 0.97, f"({letter})", transform=axes.transAxes, va="top")
        axes.tick_params(which="both", direction="in")
    handles = panels[0, 1].get_legend_handles_labels()[0]
    sources = len(PUBLISHED_EXPONENTS["duration"])
    above = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "frameon": False, "fontsize": "small"}
    panels[0, 0].legend(ncol=3, columnspacing=1, handletextpad=0, **above)
    if handles[sources:]:
        panels[0, 1].legend(handles=handles[sources:], **above)
    panels[0, 2].legend(handles=handles[:sources], **above)
    return figure
