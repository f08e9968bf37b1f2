"""The figure of the study. Its panels show the ash's density and the settling time against the size, the excess density
against time, and the commonest objects."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from life_analysis import Study
from life_analysis.figures.style import Key, literal, panels

from .results import PUBLISHED_DENSITY, is_comparable, side_of

COMMONEST = 12


def _draw_against_side(axes: Axes, sizes: Sequence[Study], column: str, label: str) -> None:
    sides, means = [side_of(size) for size in sizes], [size.mean(column) for size in sizes]
    axes.errorbar(sides, [mean.value for mean in means], [mean.error or 0 for mean in means], fmt="o-", color="k",
                  markersize=3, linewidth=0.8, capsize=2)
    axes.set(xscale="log", xlabel="side", ylabel=label)
    axes.set_xticks(sides, [f"{side:.0f}" for side in sides])
    axes.set_xticks([], minor=True)


def _draw_census(axes: Axes, study: Study) -> None:
    census = {name: column[:COMMONEST] for name, column in study.census().items()}
    places = np.arange(len(census["share"]))
    axes.barh(places, 100 * census["share"], xerr=100 * np.nan_to_num(census["share_error"]), color="0.65",
              log=bool(np.nansum(census["share"])))
    axes.set_yticks(places, [literal(name or code[:16]) for name, code in zip(census["name"], census["apgcode"])],
                    fontsize="small")
    axes.invert_yaxis()
    axes.set_xlabel(f"share of the objects at side {side_of(study):.0f}, %")


def draw(sizes: Sequence[Study]) -> Figure:
    figure, all_axes = panels(4)
    density, relaxation, settling, census = all_axes
    _draw_against_side(density, sizes, "density", "density of the ash")
    if is_comparable(sizes[-1]):
        density.axhline(PUBLISHED_DENSITY, color="C3", linestyle="--", linewidth=0.8)
        density.set_title(f"dashed: the published {PUBLISHED_DENSITY}", loc="left", fontsize="small", color="C3")
    key = Key([size.choice for size in sizes], [f"{len(size)} soups" for size in sizes])
    for size, style in zip(sizes, key.styles):
        series = {name: column[1:] for name, column in size.series().items()}
        excess, error = series["excess_density"], np.nan_to_num(series["excess_density_error"])
        relaxation.plot(series["generation"], np.where(excess > 3 * error, excess, np.nan), **style)
    relaxation.set(xscale="log", yscale="log", xlabel="generation", ylabel="excess density")
    _draw_against_side(settling, sizes, "settled_generation", "mean settling time")
    _draw_census(census, sizes[-1])
    key.draw(figure, all_axes, "")
    return figure
