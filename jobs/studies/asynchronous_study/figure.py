"""The two phases, the decay near the transition, the same without the fitted power, and the curves' collapse."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from life_analysis import Study
from life_analysis.figures.style import Key, label_logarithms, panels

from .scaling import NU, PROBABILITY, Transition


def _draw_scan(axes: Axes, scan: Study, critical: float) -> None:
    means = scan.means()
    for name, style in ("density", "ko-"), ("activity", "C3s-"):
        axes.errorbar(means[PROBABILITY], means[name], means[f"{name}_error"], fmt=style, markersize=2.5, linewidth=0.8,
                      label=name)
    axes.axvline(critical, color="0.4", linestyle=":", linewidth=1)
    axes.set(xlabel="update probability $p$", ylabel=f"mean just before $t$ = {scan['generation'].max()}")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncol=2, frameon=False, fontsize="small", borderaxespad=0)


def draw(scan: Study, near: Study, transition: Transition) -> Figure:
    figure, all_axes = panels(4)
    phases, decay, flattened, collapse = all_axes
    critical, exponent = transition.values
    _draw_scan(phases, scan, critical)
    parts = list(near.combinations())
    key = Key([part.choice for part in parts], [f"{len(part)} soups" for part in parts])
    for part, style in zip(parts, key.styles):
        series = {name: column[1:] for name, column in part.series().items()}
        t, activity = series["generation"], np.where(series["activity"] > 0, series["activity"], np.nan)
        scaled, error = activity * t ** exponent, series["activity_error"] * t ** exponent
        is_shown, is_fitted = t >= transition.first / 10, t >= transition.first
        decay.plot(t, activity, linewidth=1, **style)
        flattened.plot(t[is_shown], scaled[is_shown], linewidth=1, **style)
        flattened.fill_between(t, scaled - error, scaled + error, is_shown, color=style["color"], alpha=0.2, lw=0)
        collapse.plot(((float(part.choice[PROBABILITY]) - critical) * t ** (1 / NU))[is_fitted], scaled[is_fitted], ".",
                      color=style["color"], markersize=3)
    without_power = rf"activity $\cdot\ t^{{{exponent:.2f}}}$"
    decay.set(xscale="log", yscale="log", xlabel="generation $t$", ylabel="activity")
    flattened.set(xscale="log", yscale="log", xlabel="generation $t$", ylabel=without_power)
    collapse.set(yscale="log", xlabel=rf"$(p - {critical:.4f})\ t^{{1/{NU}}}$", ylabel=without_power)
    for axes in flattened, collapse:
        label_logarithms(axes.yaxis)
    key.draw(figure, all_axes, "")
    return figure
