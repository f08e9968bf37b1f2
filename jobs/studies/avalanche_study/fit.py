"""Fits a power law with a cut-off to the values from some least one on, by maximum likelihood. The share of the values
that are x or more is taken to be x^(1 - exponent) exp(-x / cutoff), so that P(x) ~ x^-exponent well below the cut-off.

Avalanches in the same ash are not independent, so the errors come from a jackknife that leaves out whole batches.
And the law is only an approximation, so the fit is repeated from a lower and a higher least value.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from life_analysis.estimates.averages import jackknife
from life_analysis.series import Counts, Reals

FEWEST_VALUES = 50
JACKKNIFE_PARTS = 25
BINS_PER_DECADE = 4
# The fit is repeated from a least value that is this many times lower, and from one that is this many times higher.
RANGE_FACTOR = 3


@dataclass(frozen=True)
class Estimate:
    """`error` is the standard error, and `shift` the most that the value moves with the start of the fit."""

    value: float
    error: float
    shift: float


@dataclass(frozen=True)
class Fit:
    least: int
    exponent: Estimate
    cutoff: Estimate

    def probability(self, x: Reals) -> Reals:
        """The fitted probability of each whole number x, among the values from `least` on."""
        return np.exp(_log_probability(x, self.least, self.exponent.value, self.cutoff.value))


def _log_probability(x: Reals, least: int, exponent: float, cutoff: float) -> Reals:
    """The logarithm of the probability of x. That is the probability of reaching x, times the probability of then not
    reaching x + 1."""
    reaching = (1 - exponent) * np.log(x / least) - (x - least) / cutoff
    logarithm: Reals = reaching + np.log(-np.expm1((1 - exponent) * np.log1p(1 / x) - 1 / cutoff))
    return logarithm


def _most_likely(values: Counts, least: int) -> Reals:
    """The exponent and the logarithm of the cut-off that make the values from `least` on most likely."""
    tail = values[values >= least].astype(float)
    if len(tail) < FEWEST_VALUES:
        return np.full(2, np.nan)
    best: Reals = minimize(lambda guess: -_log_probability(tail, least, guess[0], np.exp(guess[1])).mean(),
                           [1.3, np.log(tail.mean())], method="L-BFGS-B", bounds=[(1, 5), (0, 25)],
                           options={"ftol": 1e-14, "gtol": 1e-7}).x
    return best


def fit_power_law(values: Counts, batches: Counts, least: int) -> Fit:
    """Fits the values from `least` on. `batches` has each value's batch. The results are NaN if there are too few
    values."""
    best = _most_likely(values, least)
    parts, part = np.unique(batches % JACKKNIFE_PARTS, return_inverse=True)
    errors = (jackknife(lambda kept: _most_likely(values[kept[part] > 0], least), np.ones(len(parts)))
              if len(parts) > 1 else np.full(2, np.nan))
    others = np.array([_most_likely(values, start) for start in (least // RANGE_FACTOR, least * RANGE_FACTOR)])
    cutoff = np.exp(best[1])
    return Fit(least, Estimate(best[0], errors[0], np.abs(others[:, 0] - best[0]).max()),
               Estimate(cutoff, cutoff * errors[1], np.abs(np.exp(others[:, 1]) - cutoff).max()))


def histogram(values: Counts) -> tuple[Reals, Reals, Reals]:
    """The middles of the logarithmic bins that are not empty, the probability of each whole number in them, and its
    counting error."""
    edges = np.unique(np.round(10 ** np.arange(0, 10, 1 / BINS_PER_DECADE)))
    counts, _ = np.histogram(values, edges)
    used, scale = counts > 0, len(values) * np.diff(edges)
    return np.sqrt(edges[:-1] * (edges[1:] - 1))[used], counts[used] / scale[used], np.sqrt(counts[used]) / scale[used]


def straight_slope(values: Counts) -> float:
    """The exponent of a straight line through the whole histogram, which ignores the cut-off."""
    x, density, _ = histogram(values)
    return float(-np.polyfit(np.log(x), np.log(density), 1)[0]) if len(x) > 1 else np.nan
