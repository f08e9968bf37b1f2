"""Writes the text of results.txt.

The text has three parts, with a blank line between them: the fit with the densities of the ash, the density against
time, and the census. The fit and the last two parts are for the largest size.
"""

import math
from collections.abc import Sequence

import numpy as np

from life_analysis import Estimate, Study, fit_runs
from life_analysis.text import aligned

# The density of the ash that Flammenkamp measured, as others quote it. SOUP has the settings that it applies to.
PUBLISHED_DENSITY = 0.0287115
SOUP = {"start.density": "0.375", "universe.rule": "B3/S23", "universe.boundary": "torus", "start.pattern": "none"}


def is_comparable(study: Study) -> bool:
    """Whether these are the soups that the published density is about."""
    return all(study.settings.get(name) == value for name, value in SOUP.items())


def side_of(study: Study) -> float:
    """The side of a square with as many cells as these universes have."""
    return math.sqrt(int(study.settings["universe.rows"]) * int(study.settings["universe.columns"]))


def _with_error(mean: Estimate, decimals: int) -> str:
    return f"{mean.value:.{decimals}f} ± {math.nan if mean.error is None else mean.error:.{decimals}f}"


def _density_lines(sizes: Sequence[Study]) -> list[str]:
    lines = [f"{f'ash at side {side_of(size):.0f}':<24}{_with_error(size.mean('density'), 7)}, "
             f"settled at {_with_error(size.mean('settled_generation'), 0)}" for size in sizes]
    largest = sizes[-1].mean("density")
    if is_comparable(sizes[-1]) and largest.error:
        lines.append(f"{'published':<24}{PUBLISHED_DENSITY}, from which the last differs by "
                     f"{(largest.value - PUBLISHED_DENSITY) / largest.error:+.1f} standard errors")
    return lines


def _time_lines(study: Study) -> list[str]:
    """The mean density at generation 0 and at each power of ten."""
    series = study.series()
    rows = zip(series["generation"], series["density"], np.nan_to_num(series["density_error"]))
    return [f"{'generation':<12} {'density':<10} error",
            *(f"{generation:<12} {density:<10.6f} {error:.6f}" for generation, density, error in rows
              if str(generation).rstrip("0") in ("", "1"))]


def _census_lines(study: Study) -> list[str]:
    census = study.census()
    rows = zip(census["count"], *(100 * np.nan_to_num(census[name]) for name in ("share", "share_error")),
               census["name"], census["apgcode"])
    return [f"{'count':<10} {'percent':<10} {'error':<10} object",
            *(f"{count:<10} {share:<10.4f} {error:<10.4f} {name or code}" for count, share, error, name, code in rows)]


def results_text(sizes: Sequence[Study]) -> str:
    fit = [sizes[-1].label, aligned(fit_runs(sizes[-1])[0].facts())]
    parts = fit + _density_lines(sizes), _time_lines(sizes[-1]), _census_lines(sizes[-1])
    return "\n\n".join("\n".join(part) for part in parts) + "\n"
