"""The method of Blok and Bergersen: a power law, A (p_c - p)^beta, fitted to steady values below the transition.

A steady value is the mean over the second half of the run, in the universes that have not frozen by then.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from life_analysis import Study
from life_analysis.estimates.averages import jackknife
from life_analysis.series import Reals
from life_analysis.settings import GENERATIONS

from .plan import BETA, PROBABILITY
from .scaling import batch_means

LEAST_POINTS = 5


@dataclass(frozen=True)
class PowerLaw:
    """A power law that was fitted at one size, from the probability `first` to `last`. `values` and `errors` each have
    p_c, beta and A."""

    size: int
    first: float
    last: float
    values: Reals
    errors: Reals


@dataclass(frozen=True)
class Steady:
    """The steady values of one quantity at one size. `batches` is indexed by [batch of seeds, probability], and has a
    pair there: the sum of the quantity, and the number of terms in that sum."""

    size: int
    probabilities: Reals
    batches: Reals

    def means(self, weights: Reals | None = None) -> Reals:
        sums = np.average(self.batches, 0, weights)
        return np.asarray(sums[:, 0] / sums[:, 1])

    def power_law(self, first: float = 0, last: float = 1) -> PowerLaw | None:
        """Fits the probabilities from `first` to `last` by least squares. The result is None if too few of them have
        survivors."""
        inside = (first <= self.probabilities) & (self.probabilities <= last)
        p, everything = self.probabilities[inside], np.ones(len(self.batches))
        if len(p) < LEAST_POINTS:
            return None

        def fit(weights: Reals) -> Reals:
            means = self.means(weights)[inside]
            return np.asarray(least_squares(lambda x: x[2] * np.maximum(x[0] - p, 1e-12) ** x[1] - means,
                                            [p[-1] + 0.01, BETA, 0.5], x_scale=[0.01, 1, 1], gtol=1e-14).x)

        return PowerLaw(self.size, p[0], p[-1], fit(everything), jackknife(fit, everything))


def steady_of(study: Study, quantity: str, background: float = 0) -> Steady:
    """The steady values of a study of one size. `background` is the value that the quantity keeps at the transition,
    and is subtracted."""
    found = {}
    for part in study.combinations():
        series = part.member_series()
        counts = (series["generation"] > int(part.settings[GENERATIONS]) / 2) & ~(
            series["generation"] >= part["settled_generation"][:, None])
        sums = batch_means(np.column_stack([np.sum(series[quantity] - background, axis=1, where=counts),
                                            counts.sum(axis=1)]), len(part))
        # The jackknife needs survivors in two batches.
        if np.count_nonzero(sums[:, 1]) > 1:
            found[float(part[PROBABILITY][0])] = sums
    batches = np.stack(list(found.values()), axis=1) if found else np.empty((1, 0, 2))
    return Steady(int(study["rows"][0]), np.array(list(found)), batches)
