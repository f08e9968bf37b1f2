"""Phase diagrams: the means over seeds in colour, against two settings."""

from collections.abc import Sequence
from dataclasses import dataclass

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from ..errors import AnalysisError, warn
from ..estimates.members import Indices
from ..estimates.study import Study
from ..series import MEAN_PANELS, Reals
from ..settings import settings_label, shortened
from .plots import groups_of, is_geometric, mean_label, shown_means
from .style import MOST_TICKS, axis_name, literal, panels

MOST_PANELS = 12
UNKNOWN_COLOUR = "0.85"


@dataclass(frozen=True)
class _Side:
    """One axis of a phase diagram, which shows the setting `parameter`.

    `names` has the setting's values as text, and `centres` has their places on the axis. `place` gives each
    combination's index into both.
    """

    parameter: str
    names: list[str]
    place: Indices
    centres: Reals
    is_number: bool
    is_logarithmic: bool

    def edges(self) -> Reals:
        """The edges of the coloured cells. They lie halfway between the centres, as seen on the linear or logarithmic
        axis."""
        at = np.log(self.centres) if self.is_logarithmic else self.centres
        steps = np.diff(at) if len(at) > 1 else np.ones(1)
        edges = np.concatenate([at[:1] - steps[0] / 2, (at[1:] + at[:-1]) / 2, at[-1:] + steps[-1] / 2])
        return np.asarray(np.exp(edges) if self.is_logarithmic else edges)

    def mark(self, axis: Axis) -> None:
        """Labels the axis. It gets a tick for each value if the values are few, or are not numbers."""
        axis.set_label_text(axis_name(self.parameter))
        if not self.is_number or len(self.names) <= MOST_TICKS // 2:
            step = len(self.names) // (2 * MOST_TICKS) + 1
            slant = {"rotation": 30, "horizontalalignment": "right"} if axis.axis_name == "x" else {}
            axis.set_ticks(self.centres[::step], [literal(shortened(name)) or "none" for name in self.names[::step]],
                           **({} if self.is_number else slant))
            axis.set_minor_locator(NullLocator())


def _side(first: Study, parameter: str, is_logarithmic: bool | None) -> _Side:
    found = first.members.parameters[parameter]
    used, place = np.unique(first.index(parameter), return_inverse=True)
    is_number = first.is_number(parameter)
    centres = found.array[used].astype(float) if is_number else np.arange(len(used), dtype=float)
    if is_logarithmic and not (is_number and centres[0] > 0):
        raise AnalysisError(f"{parameter} is not a number above 0 in every member, so its axis cannot be logarithmic")
    return _Side(parameter, [found.values[index] for index in used], place, centres, is_number,
                 is_number and is_geometric(centres) if is_logarithmic is None else is_logarithmic)


def phase_figure(study: Study, settings: Sequence[str], shown: Sequence[str] = (), log: str | None = None,
                 given: Sequence[Axes] = ()) -> Figure:
    """A panel for each of `shown`, and for each combination of the other settings. The first setting goes across."""
    across, up = map(study.varying_parameter, settings)
    if study.members.leader(across) == study.members.leader(up):
        raise AnalysisError(f"{across} and {up} are one parameter; a phase diagram needs two")
    means, shown = shown_means(study, shown, ("density", "activity", "surviving"))
    first = study.representatives()
    x, y = (_side(first, parameter, None if log is None else letter in log)
            for parameter, letter in ((across, "x"), (up, "y")))
    choices, all_rows = groups_of(first, [across, up])
    if len(choices) * len(shown) > MOST_PANELS:
        raise AnalysisError(f"that would be {len(choices) * len(shown)} diagrams, and a figure takes {MOST_PANELS}; "
                            "choose some with --where and --show")
    figure, all_axes = panels(len(choices) * len(shown), given=given)
    colours = matplotlib.colormaps["viridis"].with_extremes(bad=UNKNOWN_COLOUR)
    for number, name in enumerate(shown):
        values = means.get(MEAN_PANELS[name][0], np.full(len(first), np.nan))
        known = values[np.isfinite(values)]
        if len(known) < len(values):
            warn(f"{name} is unknown in {len(values) - len(known)} of {len(values)} combinations, which are grey")
        scale = Normalize(0, 1) if name == "surviving" or not len(known) else Normalize(known.min(), known.max())
        for choice, rows, axes in zip(choices, all_rows, all_axes[number::len(shown)]):
            cells = np.full((len(y.names), len(x.names)), np.nan)
            cells[y.place[rows], x.place[rows]] = values[rows]
            axes.grid(False)
            mesh = axes.pcolormesh(x.edges(), y.edges(), cells, cmap=colours, norm=scale)
            figure.colorbar(mesh, ax=axes, label=mean_label(study, name))
            axes.set(xscale="log" if x.is_logarithmic else "linear", yscale="log" if y.is_logarithmic else "linear")
            axes.set_title(literal(", ".join(settings_label(choice))), loc="left", fontsize="medium")
            x.mark(axes.xaxis)
            y.mark(axes.yaxis)
    return figure
