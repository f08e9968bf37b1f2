"""What all figures share: their panels, the colours of their curves, a key beside the data, and how they are saved.

The key stands outside the panels and takes no part in their layout. The saved figure grows to hold it, so a long label
neither covers data nor squeezes the panels.
"""

import math
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter

from ..errors import AnalysisError, warn
from ..estimates.ensemble import ROUNDING
from ..files.output import replacing, suffix_of
from ..series import Reals
from ..settings import SIDES, SIZE, number_of, settings_label, shortened, sorted_values
from ..text import counted, printable

FIGURE_SUFFIXES = (".png", ".svg", ".pdf")
LINE_STYLES = ("-", "--", "-.", ":", (0, (8, 2)), (0, (3, 1, 1, 1, 1, 1)))
MARKERS = "os^Dv<>PX*"
# With more curves than this, a colour bar takes the place of a legend entry for each curve.
MOST_NAMED_CURVES = 8
# A setting whose values are not numbers can get the colour scale if it has more values than this.
MOST_LISTED_NAMES = 30
LEGEND_ROWS = 30
# Only this share of the colour scale is used, because its palest end would be lost on white paper.
PALEST = 0.85
MOST_TICKS = 12

Style = dict[str, Any]


def save_figure(figure: Figure, target: Path | BinaryIO, suffix: str, dpi: int = 200) -> None:
    legends = [*figure.legends, *filter(None, (axes.get_legend() for axes in figure.axes))]
    # Journals refuse the Type 3 fonts that a PDF would otherwise get.
    with warnings.catch_warnings(), matplotlib.rc_context({"pdf.fonttype": 42}):
        # A label holds the user's text, which may be in a script that the font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(target, format=suffix[1:], dpi=dpi, bbox_inches="tight",
                       bbox_extra_artists=[*figure.get_default_bbox_extra_artists(), *legends])


def make_room_for_key(figure: Figure) -> None:
    """Makes the figure large enough to hold its key, so that a plain savefig does not cut that off."""
    legends, canvas = [axes.get_legend() for axes in figure.axes if axes.get_legend()], FigureCanvasAgg(figure)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        canvas.draw()
        keys = [*legends, *(bar for axes in figure.axes for bar in axes.child_axes)]
        boxes = [key.get_tightbbox(canvas.get_renderer()) for key in keys]
    (width, height), margin = figure.get_size_inches(), 0.1
    wide = max([width, *(box.x1 / figure.dpi + margin for box in boxes)])
    tall = max([height, *(height - box.y0 / figure.dpi + margin for box in boxes)])
    figure.set_size_inches(wide, tall)
    if hasattr(figure, "get_layout_engine"):
        figure.get_layout_engine().set(rect=(0, 1 - height / tall, width / wide, height / tall))
    else:  # Matplotlib 3.5 cannot keep its layout to a part of the figure, but it can make room for a legend.
        for legend in legends:
            legend.set_in_layout(True)


def write_figure(path: Path, inputs: Iterable[Path], draw: Callable[[], Figure]) -> None:
    """Saves the figure that `draw` makes, in the format that the name chooses. The file must not be one of the
    `inputs`.

    `draw` may take long. So a wrong name, or a folder that cannot be written, is refused before it is called.
    """
    suffix = suffix_of(path, FIGURE_SUFFIXES)
    with replacing(path, inputs) as draft:
        save_figure(draw(), draft, suffix)


def literal(text: str) -> str:
    """Escapes dollar signs, because Matplotlib would read the text between two of them as a formula."""
    return printable(text).replace("$", r"\$")


def axis_name(setting: str) -> str:
    """A setting's name for the label of an axis. A setting of [start] keeps its section, which tells start.density from
    the measured density."""
    return (setting if setting.startswith("start.") else setting.partition(".")[2]).replace(".", " ").replace("_", " ")


def plain_style(index: int) -> Style:
    return {"color": f"C{index % 10}", "linestyle": LINE_STYLES[index // 10 % len(LINE_STYLES)]}


def panels(count: int, most_stacked: int = 2, given: Sequence[Axes] = ()) -> tuple[Figure, list[Axes]]:
    """A new figure with `count` panels, or else the figure of the `given` axes. Up to `most_stacked` panels stand in
    one column, and more stand in two."""
    if given:
        if len(given) != count:
            raise AnalysisError(f"this plot has {counted(count, 'panel')}, so it needs as many axes, not {len(given)}")
        return given[0].figure, list(given)
    columns = 1 if count <= most_stacked else 2
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(0.8 + 4.2 * columns, 0.7 + (3 if rows < 3 else 2.6) * rows),
                    constrained_layout={"w_pad": 0.1})
    all_axes = [figure.add_subplot(rows, columns, number + 1) for number in range(count)]
    for letter, axes in zip("abcdefghijklmnopqrstuvwxyz", all_axes):
        axes.tick_params(which="both", direction="in", top=True, right=True)
        axes.grid(True, alpha=0.15)
        axes.locator_params("x", nbins=6)
        if count > 1:
            axes.set_title(f"({letter})", loc="right", fontsize="medium")
    return figure, all_axes


def label_logarithms(axis: Axis) -> None:
    """Adds labels between the powers of ten to a logarithmic axis with a short range, which would otherwise have only
    one or two."""
    low, high = axis.get_view_interval()
    if high < 200 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high > 5 * low else range(1, 10)))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(NullFormatter())


def set_scales(axes: Axes, logarithmic: str) -> None:
    """Makes the axes with these letters logarithmic and the others linear, with limits that fit the curves."""
    curves = [line.get_xydata() for line in axes.lines if line.get_gid() != "fit"]
    points = np.concatenate([np.empty((0, 2)), *curves, *(patch.get_path().vertices for patch in axes.patches)])
    points = points[np.isfinite(points).all(axis=1)]
    is_shown = (points[:, ["x" in logarithmic, "y" in logarithmic]] > ROUNDING).all(axis=1)
    if len(points) and not is_shown.any():
        warn(f"{axes.get_ylabel()} has no value that logarithmic axes can show, so its panel keeps its own")
    for letter, axis, values in zip("xy", (axes.xaxis, axes.yaxis), points[is_shown].T) if is_shown.any() else ():
        scale = "log" if letter in logarithmic else "linear"
        if axis.get_scale() == scale:
            continue
        low, high = values.min(), values.max()
        margin = (high / low) ** 0.05 * 1.01 if scale == "log" else 0.05 * (high - low or high or 1)
        # A logarithmic scale refuses limits below 0, so they are set while the scale is linear.
        axes.set(**{f"{letter}scale": "linear"})
        axes.set(**{f"{letter}lim": (low / margin, high * margin) if scale == "log" else (low - margin, high + margin)})
        axes.set(**{f"{letter}scale": scale})
        if scale == "log":
            label_logarithms(axis)


def legend_beside(axes: Axes, *entries: Any, left: float = 1.02, **options: Any) -> None:
    axes.legend(*entries, loc="upper left", bbox_to_anchor=(left, 1), borderaxespad=0, frameon=False, fontsize="small",
                title_fontsize="small", **options).set_in_layout(False)


class Key:
    """Chooses a style for each curve from the settings that set the curves apart, and draws the key to those styles.

    `choices` has each curve's settings, and `remarks` has a text for its label, such as its number of seeds. The
    numeric setting with the most values gets the colour scale, and the other settings get line styles and markers. A
    setting with too many values for a legend is treated as numeric.

    A few curves are named one by one. More get a colour bar, and a legend of the line styles.
    """

    def __init__(self, choices: Sequence[dict[str, str]], remarks: Sequence[str], has_markers: bool = False) -> None:
        if all(SIDES[0] in choice and choice[SIDES[0]] == choice.get(SIDES[1]) for choice in choices):
            choices = [{SIZE if name in SIDES else name: value for name, value in choice.items()} for choice in choices]
        labels = [", ".join([*settings_label(choice), remark]) for choice, remark in zip(choices, remarks)]
        numbers = {name: np.array([number_of(choice[name]) for choice in choices], float) for name in choices[0]}
        counts = {name: len(np.unique(values)) for name, values in numbers.items() if np.isfinite(values).all()}
        names = {name: sorted_values(list({choice[name] for choice in choices})) for name in numbers}
        for name, texts in names.items():
            if name not in counts and len(texts) > MOST_LISTED_NAMES:
                numbers[name], counts[name] = np.array([texts.index(choice[name]) for choice in choices]), len(texts)
        scaled = max((name for name in counts if counts[name] > 1), key=counts.__getitem__, default=None)
        self._bar: tuple[str, list[str], Reals] | None = None
        if not scaled:
            self.styles = [plain_style(index) | ({"marker": MARKERS[index % len(MARKERS)]} if has_markers else {})
                           for index in range(len(choices))]
            self._entries = list(zip(labels, self.styles))
            return
        values, place = np.unique(numbers[scaled], return_inverse=True)
        # Colours go by the order of the values, so that those which crowd around a transition can be told apart.
        colours = matplotlib.colormaps["viridis"](np.linspace(0, PALEST, len(values)))
        rests = [", ".join(settings_label({name: value for name, value in choice.items()
                                           if name != scaled and counts.get(name) != 1})) for choice in choices]
        lines = {rest: {"linestyle": LINE_STYLES[index % len(LINE_STYLES)]}
                 | ({"marker": MARKERS[index % len(MARKERS)]} if has_markers else {})
                 for index, rest in enumerate(dict.fromkeys(rests))}
        self.styles = [lines[rest] | {"color": tuple(colours[index])} for rest, index in zip(rests, place)]
        self._entries = list(zip(labels, self.styles))
        if len(choices) > MOST_NAMED_CURVES:
            self._bar = axis_name(scaled), [literal(shortened(text)) for text in names[scaled]], colours
            self._entries = [(rest, line | {"color": "0.3"}) for rest, line in lines.items() if rest]

    def draw(self, figure: Figure, all_axes: Sequence[Axes], title: str, is_inside: bool = False) -> None:
        """Puts the key to the right of the top row of panels. With `is_inside`, the legend goes inside the first panel
        instead. That is for a caller's own axes, which may have other things beside them."""
        axes = all_axes[0 if is_inside else all_axes[0].get_gridspec().ncols - 1]
        if self._bar:
            name, values, colours = self._bar
            bar = figure.colorbar(ScalarMappable(Normalize(-0.5, len(values) - 0.5), ListedColormap(colours)),
                                  cax=axes.inset_axes([1.04, 0, 0.04, 1]), label=name)
            ticks = np.arange(0, len(values), math.ceil(len(values) / MOST_TICKS))
            bar.set_ticks(ticks, labels=[values[tick] for tick in ticks])
        entries = [(literal(label), Line2D([], [], markersize=4, linewidth=1.2, **style))
                   for label, style in self._entries]
        if any(line.get_gid() == "fit" for panel in all_axes for line in panel.lines):
            entries.append(("fit", Line2D([], [], color="k", linestyle=":", linewidth=1)))
        labels, handles = [label for label, _ in entries], [handle for _, handle in entries]
        if entries and is_inside:
            axes.legend(handles, labels, frameon=False, fontsize="x-small")
        elif entries:
            legend_beside(axes, handles, labels, left=1.32 if self._bar else 1.03, title=title or None,
                          handlelength=2.8, ncol=math.ceil(len(entries) / LEGEND_ROWS))
