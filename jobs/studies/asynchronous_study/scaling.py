"""Finds p_c by a scaling law. The mean activity at generation t, and the mean lifetime at size L, both obey

    y = s^a F(x),    x = (p - p_c) s^(1/nu),

with t or L as the scale s. At p_c, y is thus a pure power of s. Here ln F is a parabola in x. The exponent nu only says
how fast the curves part, and has the value of directed percolation. In the main fit, so has a, and a term in 1/s allows
for a shift in the origin of time or for the width of an object. A second fit has a free exponent in that term's place.

The points of one curve are strongly correlated, so the errors come from leaving out each batch of seeds in turn.
For the same reason, the sum of the squared residuals follows no known law. It is compared with the sums of made-up
studies, which have the fitted curves plus each batch's own departure from the mean, with a random sign.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar

from life_analysis import AnalysisError, Study
from life_analysis.errors import warn
from life_analysis.estimates.averages import MOST_BATCHES, jackknife
from life_analysis.series import Reals

from .plan import DELTA, NU_SPACE, NU_TIME, PROBABILITY, Z

# The main fit of the decay starts after the first of these shares of the run. Fits that start after the other shares
# show how much that choice matters.
STARTS = 1 / 30, 1 / 100, 1 / 10
MADE_UP_STUDIES = 200


@dataclass(frozen=True)
class Transition:
    """The result of a scaling fit. Each array has p_c and then the exponent. `errors` come from the scatter of the
    seeds. `shifts` is the most that each value moves when the fit starts at another scale."""

    values: Reals
    errors: Reals
    shifts: Reals

    @property
    def uncertainty(self) -> float:
        """The error and the shift of p_c, added in quadrature."""
        return float(np.hypot(self.errors[0], self.shifts[0]))


@dataclass(frozen=True)
class Goodness:
    """`ratio` is the sum of the squared residuals over what the scatter of the seeds alone would give. `chance` says
    how often that scatter gives a larger sum."""

    ratio: float
    chance: float


@dataclass(frozen=True)
class _Fit:
    """`values` has p_c and the exponent. `curves` are the fitted means, and `misfit` is the sum of squares."""

    values: Reals
    curves: Reals
    misfit: float


@dataclass(frozen=True)
class Curves:
    """The data for a scaling fit.

    `batches` has the means by [batch of seeds, probability, scale]. `scatter` is the relative scatter of those means at
    each scale, up to a common factor. `exponent` and `nu` are a and nu of the scaling law. `fits` has the least scale
    of each fit, with the main fit first.
    """

    probabilities: Reals
    scales: Reals
    batches: Reals
    scatter: Reals
    exponent: float
    nu: float
    fits: Sequence[float]

    def transition(self, is_exponent_free: bool) -> Transition:
        def fit(weights: Reals, least: float = self.fits[0]) -> Reals:
            return self._fit(np.average(self.batches, 0, weights), least, is_exponent_free).values

        everything = np.ones(len(self.batches))
        main, *others = (fit(everything, least) for least in self.fits)
        if not self.probabilities[0] <= main[0] <= self.probabilities[-1]:
            warn(f"the critical probability {main[0]:.4f} lies outside those that were run, so it is only a guess")
        return Transition(main, jackknife(fit, everything), np.abs(np.array([main, *others]) - main).max(axis=0))

    def goodness(self, is_exponent_free: bool) -> Goodness:
        means, count = self.batches.mean(axis=0), len(self.batches)
        found = self._fit(means, self.fits[0], is_exponent_free)
        departures = np.divide(self.batches - means, means, out=np.zeros_like(self.batches), where=means > 0)
        signs = np.random.default_rng(1).choice([-1, 1], (MADE_UP_STUDIES, count))
        made_up = found.curves * np.exp(np.tensordot(signs, departures, 1) / np.sqrt(count * (count - 1)))
        misfits = np.array([self._fit(curves, self.fits[0], is_exponent_free).misfit for curves in made_up])
        return Goodness(found.misfit / float(misfits.mean()), float(np.mean(misfits >= found.misfit)))

    def _fit(self, means: Reals, least: float, is_exponent_free: bool) -> _Fit:
        rows, columns = np.nonzero((means > 0) & (self.scales >= least))
        p, s, weights = self.probabilities[rows], self.scales[columns] / self.scales[-1], 1 / self.scatter[columns]
        if len(set(rows)) < 3 or len(set(columns)) < 3:
            raise AnalysisError("too little is left to fit; it takes three probabilities close to the transition, "
                                "and larger universes")
        logarithm, width = np.log(means[rows, columns] / s ** self.exponent), np.ptp(self.probabilities)
        free = np.log(s) if is_exponent_free else s.min() / s

        def solve(critical: float) -> tuple[Reals, float, Reals]:
            x = (p - critical) / width * s ** (1 / self.nu)
            terms = np.column_stack([free, np.ones_like(s), x, x * x]) * weights[:, None]
            factors = np.linalg.lstsq(terms, logarithm * weights, rcond=None)[0]
            residuals = logarithm * weights - terms @ factors
            return factors, float(residuals @ residuals), residuals / weights

        candidates, step = np.linspace(p.min() - width, p.max() + width, 31, retstep=True)
        best = min(candidates, key=lambda critical: solve(critical)[1])
        critical = minimize_scalar(lambda critical: solve(critical)[1], bounds=(best - step, best + step),
                                   method="bounded", options={"xatol": 1e-8}).x
        factors, misfit, residuals = solve(critical)
        curves = np.zeros_like(means)
        curves[rows, columns] = means[rows, columns] / np.exp(residuals)
        return _Fit(np.array([critical, abs(self.exponent + is_exponent_free * factors[0])]), curves, misfit)


def batch_means(values: Reals, seeds: int) -> Reals:
    """Deals the members, which lie along the first axis, into batches, and gives each batch's mean. There are as many
    batches as `seeds`, up to MOST_BATCHES."""
    count = min(seeds, MOST_BATCHES)
    return np.array([values[batch::count].mean(axis=0) for batch in range(count)])


def decay_curves(probabilities: Reals, generations: Reals, batches: Reals) -> Curves:
    """The curves for the decay of the activity.

    A universe's activity is a mean over independent patches that are as wide as the correlation length. That length
    grows as t^(1/z), and so does the relative scatter.
    """
    return Curves(probabilities, generations, batches, generations ** (1 / Z), -DELTA, NU_TIME,
                  [start * generations[-1] for start in STARTS])


def decay_of(study: Study, seeds: int) -> Curves:
    if study.dimensions != [PROBABILITY]:
        raise AnalysisError(f"the fit needs a list of {PROBABILITY}, and no other")
    series = [part.member_series() for part in study.combinations()]
    batches = np.stack([batch_means(each["activity"][:, 1:], seeds) for each in series], axis=1)
    return decay_curves(np.unique(study[PROBABILITY]), series[0]["generation"][1:].astype(float), batches)


def survival_of(studies: Sequence[Study], seeds: int) -> Curves:
    """The curves for the mean lifetime against the size. A member's lifetime is its last generation, because it ends
    when it freezes. With more than three sizes, a second fit leaves out the smallest."""
    batches = [[batch_means(part["generation"], seeds) for part in study.combinations()] for study in studies]
    sizes = np.array([study["rows"][0] for study in studies], float)
    return Curves(np.unique(studies[0][PROBABILITY]), sizes, np.transpose(batches),
                  np.array([len(study) ** -0.5 for study in studies]), Z, NU_SPACE,
                  sizes[:1 + (len(sizes) > 3)].tolist())
