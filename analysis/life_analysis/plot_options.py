"""Checks and parses the options of `life-analysis plot` and of Study.plot. An option may be given as the command line's
text, or as a Python list or mapping."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from .errors import AnalysisError
from .series import MEAN_PANELS, QUANTITIES, SERIES_PANELS, SLOPE_PANELS

PANELS = tuple(dict.fromkeys([*SERIES_PANELS, *SLOPE_PANELS, *(f"excess-{name}" for name in QUANTITIES), "tail",
                              "survival", "population", *MEAN_PANELS]))
# Text with commas between the names, or several such texts.
Names = str | Iterable[str] | None
# Text such as "size^1.766", several such texts, or the numbers by their names.
NamedNumbers = str | Iterable[str] | Mapping[str, float] | None


@dataclass(frozen=True)
class PlotOptions:
    """`log` has the letters of the logarithmic axes, or is None to leave the choice to each panel."""

    against: Sequence[str]
    show: Sequence[str]
    fit: bool
    log: str | None
    scale_x: Sequence[tuple[str, float]]
    scale_y: Sequence[tuple[str, float]]
    critical: Sequence[tuple[str, float]]


def plot_options(against: Names, show: Names, fit: bool, log: Names, scale_x: NamedNumbers, scale_y: NamedNumbers,
                 critical: NamedNumbers) -> PlotOptions:
    """Parses the options. Raises AnalysisError for a bad one, and for options that do not go together."""
    options = PlotOptions(_names(against), _panels(show), fit, _logarithmic_axes(log), _named_numbers(scale_x, "^"),
                          _named_numbers(scale_y, "^"), _named_numbers(critical, "="))
    is_rescaled = options.scale_x or options.scale_y or options.critical
    if len(options.against) > 2:
        raise AnalysisError("--against takes one setting, or two for a phase diagram")
    if (options.against or is_rescaled) and fit:
        raise AnalysisError("--fit draws fits against time, and does not go with --against or with rescaled axes")
    if len(options.against) == 2 and is_rescaled:
        raise AnalysisError("the axes of a phase diagram cannot be rescaled")
    return options


def _texts(given: Names) -> list[str]:
    return [given] if isinstance(given, str) else [*map(str, given or ())]


def _names(given: Names) -> list[str]:
    return [name.strip() for text in _texts(given) for name in text.split(",")]


def _panels(given: Names) -> list[str]:
    names = [name.lower().replace("_", "-") for name in _names(given)]
    if not set(names) <= set(PANELS):
        raise AnalysisError(f"--show: {','.join(names)!r} is not a list of {', '.join(PANELS)}")
    return list(dict.fromkeys(names))


def _logarithmic_axes(given: Names) -> str | None:
    letters = "".join(sorted(name.lower() for name in _names(given)))
    if given is not None and letters not in ("x", "y", "xy", "none"):
        raise AnalysisError(f"--log: {given!r} is not x, y, x,y or none")
    return None if given is None else letters.removeprefix("none")


def _named_numbers(given: NamedNumbers, sign: str) -> list[tuple[str, float]]:
    texts = [f"{name}{sign}{number}" for name, number in given.items()] if isinstance(given, Mapping) else _texts(given)
    return [_named_number(text, sign) for text in texts]


def _named_number(text: str, sign: str) -> tuple[str, float]:
    """Parses a name, the `sign` and a number or a fraction, as in "size^1/0.733"."""
    name, _, number = text.partition(sign)
    dividend, _, divisor = number.partition("/")
    with suppress(ValueError, ZeroDivisionError):
        if math.isfinite(value := float(dividend) / float(divisor or 1)):
            return name.strip(), value
    raise AnalysisError(f"{text!r} is not a name and a number, such as size{sign}1.766 or size{sign}1/0.733")
