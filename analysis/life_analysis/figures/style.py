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
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter

from ..files.output import replacing, suffix_of
from ..series import Reals
from ..settings import SIDES, SIZE, number_of, settings_label, shortened, sorted_values
from ..text import printable

FIGURE_SUFFIXES = (".png", ".svg", ".pdf")
LINE_STYLES = ("-", "--", "-.", ":", (0, (8, 2)), (0, (3, 1, 1, 1, 1, 1)))
MARKERS = "os^Dv<>PX*"
MOST_NAMED_CURVES = 8
MOST_LISTED_NAMES = 30
LEGEND_ROWS = 30
# The palest end of the scale would be lost on white paper.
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


def write_figure(path: Path, inputs: Iterable[Path], draw: Callable[[], Figure]) -> None:
    """A wrong name or a folder that cannot be written is refused before `draw` is called, which may take long."""
    suffix = suffix_of(path, FIGURE_SUFFIXES)
    with replacing(path, inputs) as temporary:
        save_figure(draw(), temporary, suffix)


def literal(text: str) -> str:
    """Escapes dollar signs, because Matplotlib would read the text between two of them as a formula."""
    return printable(text).replace("$", r"\$")


def axis_name(setting: str) -> str:
    """A setting of [start] keeps its section, which tells its density from the one that is measured."""
    return (setting if setting.startswith("start.") else setting.partition(".")[2]).replace(".", " ").replace("_", " ")


def plain_style(index: int) -> Style:
    return {"color": f"C{index % 10}", "linestyle": LINE_STYLES[index // 10 % len(LINE_STYLES)]}


def panels(count: int, most_stacked: int = 2) -> tuple[Figure, list[Axes]]:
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
    """Over a short range, the powers of ten alone would give only one or two labels."""
    low, high = axis.get_view_interval()
    if high < 200 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high > 5 * low else range(1, 10)))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(NullFormatter())


def legend_beside(axes: Axes, *entries: Any, left: float = 1.02, **options: Any) -> None:
    axes.legend(*entries, loc="upper left", bbox_to_anchor=(left, 1), borderaxespad=0, frameon=False, fontsize="small",
                title_fontsize="small", **options).set_in_layout(False)


class Key:
    """A style for each curve, from the settings that set the curves apart.

    The numeric setting with the most values gets the colour scale, and the others get line styles and markers. A few
    curves are named one by one, each with its remark. More get a colour bar, and a legend of the line styles.
    A setting that is no number counts as one if it has too many values for a legend.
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

    def draw(self, figure: Figure, all_axes: Sequence[Axes], title: str) -> None:
        """Puts the key to the right of the top row of panels."""
        axes = all_axes[all_axes[0].get_gridspec().ncols - 1]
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
        if entries:
            labels, handles = zip(*entries)
            legend_beside(axes, handles, labels, left=1.32 if self._bar else 1.03, title=title or None,
                          handlelength=2.8, ncol=math.ceil(len(entries) / LEGEND_ROWS))
