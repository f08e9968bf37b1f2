"""Fits the avalanches of each ensemble, and writes the table that sets the fits beside the published values."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from life_analysis.series import Counts

from .experiment import UNSETTLED, Avalanche, Ensemble
from .fit import Estimate, Fit, fit_power_law, straight_slope

COLUMNS = ("batch", *Avalanche._fields)

# The least duration and size that are fitted. Below them, a few common reactions make peaks in the distributions. An
# avalanche of 30 generations has a size of about 300.
LEAST = {"duration": 30, "size": 300}

# The published values are quoted. docs/guides/worked-studies.md names the papers.
BAK, BLOK = "Bak, Chen and Creutz 1989", "Blok and Bergersen 1997"
PUBLISHED_EXPONENTS: dict[str, dict[str, float]] = {"duration": {BAK: 1.6, BLOK: 1.377}, "size": {BAK: 1.4}}
PUBLISHED_CUTOFFS: dict[str, dict[str, float]] = {"duration": {BLOK: 1905}, "size": {}}


@dataclass(frozen=True)
class Result:
    """The results of one ensemble. `values` and `fits` have the keys "duration" and "size". They leave out the flips
    that did not end in ash, which `unsettled` counts."""

    ensemble: Ensemble
    unsettled: int
    values: dict[str, Counts]
    fits: dict[str, Fit]


def analyse(ensemble: Ensemble, path: Path) -> Result:
    columns = dict(zip(COLUMNS, np.loadtxt(path, np.int64, delimiter=",", skiprows=1, ndmin=2).T))
    if len(columns) != len(COLUMNS) or len(columns["batch"]) != ensemble.flips:
        raise ValueError("it is incomplete")
    ended = columns["duration"] != UNSETTLED
    values = {name: columns[name][ended] for name in LEAST}
    return Result(ensemble, int((~ended).sum()), values,
                  {name: fit_power_law(values[name], columns["batch"][ended], LEAST[name]) for name in LEAST})


def _cell(estimate: Estimate, decimals: int) -> str:
    numbers = estimate.value, estimate.error, estimate.shift
    return " +- ".join(f"{number:.{decimals}f}" for number in numbers) if np.isfinite(numbers).all() else "too few"


def _table(results: Sequence[Result], name: str) -> list[str]:
    row = "{:<9} {:>5} {:>9} {:>8} {:>9} {:>9}  {:<23} {:<27} {}".format
    lines = [f"{name}: P(x or more) ~ x^(1 - exponent) exp(-x / cut-off), fitted from {LEAST[name]} on",
             row("boundary", "side", "unsettled", "fitted", "mean", "largest", "exponent", "cut-off", "straight slope")]
    for result in results:
        values, fit = result.values[name], result.fits[name]
        lines.append(row(result.ensemble.boundary, result.ensemble.side, result.unsettled, (values >= fit.least).sum(),
                         f"{values.sum() / max(1, len(values)):.1f}", values.max(initial=0), _cell(fit.exponent, 3),
                         _cell(fit.cutoff, 0), f"{straight_slope(values):.2f}"))
    lines += [f"{source}: exponent {value}" for source, value in PUBLISHED_EXPONENTS[name].items()]
    lines += [f"{source}: cut-off {value} on a large torus" for source, value in PUBLISHED_CUTOFFS[name].items()]
    return [*lines, ""]


def results_text(results: Sequence[Result]) -> str:
    ensemble = results[0].ensemble
    return "\n".join([f"{ensemble.flips} flips in {'driven' if ensemble.driven else 'fresh'} ash for each row, from "
                      f"seed {ensemble.seed}. The first error is the standard error;",
                      "the second is the shift when the fit begins three times lower or higher.", "",
                      *_table(results, "duration"), *_table(results, "size")])
