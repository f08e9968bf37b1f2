"""Fits the activity near the transition, at all probabilities p and generations t at once, to the scaling form

    activity = t^-delta F(x),    x = (p - p_c) t^(1/nu),    ln F a parabola in x.

At p_c the activity is then a pure power of t. The activity is the order parameter, and not the density, since still
lifes are left where all has died down. The exponent nu only says how fast the curves part, and is given the value of
directed percolation in two dimensions.

The points of one curve are strongly correlated, so the errors come from leaving out each seed in turn.
"""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar

from life_analysis import AnalysisError, AnalysisWarning, Study
from life_analysis.estimates.averages import jackknife
from life_analysis.series import Reals

PROBABILITY = "universe.update_probability"
NU = 1.295
# The fit starts at the first of these shares of the run. The others show how much that choice matters.
STARTS = 1 / 30, 1 / 100, 1 / 10
LEAST_POINTS = 5


@dataclass(frozen=True)
class Transition:
    """Each of the three arrays has p_c and then delta."""

    values: Reals
    errors: Reals
    shifts: Reals
    first: int
    misfit: float


def fit_curves(probabilities: Reals, generations: NDArray[np.int64], activity: Reals) -> Reals:
    """p_c, delta and the r.m.s. misfit of the logarithm, for the mean activity by [probability, generation]."""
    p, t = np.meshgrid(probabilities, generations / generations[-1], indexing="ij")
    is_active = activity > 0
    p, t, logarithm = p[is_active], t[is_active], np.log(activity[is_active])
    if len(np.unique(p)) < 3 or len(np.unique(t)) < LEAST_POINTS:
        raise AnalysisError("too little activity is left to fit; it takes three probabilities close to the transition, "
                            "and larger universes")
    # As active regions get fewer and larger, the relative scatter grows about as the root of the time.
    weights = t ** -0.5

    def solve(critical: float) -> tuple[Reals, Reals]:
        x = (p - critical) * t ** (1 / NU) / np.ptp(probabilities)
        terms = np.column_stack([-np.log(t), np.ones_like(t), x, x * x])
        factors = np.linalg.lstsq(terms * weights[:, None], logarithm * weights, rcond=None)[0]
        return factors, terms @ factors - logarithm

    def cost(critical: float) -> float:
        return float(np.sum((solve(critical)[1] * weights) ** 2))

    candidates = np.linspace(probabilities[0] - np.ptp(probabilities), probabilities[-1] + np.ptp(probabilities), 61)
    best, step = min(candidates, key=cost), candidates[1] - candidates[0]
    critical = minimize_scalar(cost, bounds=(best - step, best + step), method="bounded", options={"xatol": 1e-9}).x
    factors, residuals = solve(critical)
    return np.array([critical, factors[0], np.sqrt(np.mean(residuals ** 2))])


def fit_members(probabilities: Reals, generations: NDArray[np.int64], activity: Reals) -> Transition:
    """The activity is by [probability, seed, generation]."""
    def fit(weights: Reals, start: float) -> Reals:
        is_late = generations >= max(1, start * generations[-1])
        return fit_curves(probabilities, generations[is_late], np.average(activity[..., is_late], 1, weights))

    seeds = np.ones(activity.shape[1])
    main, *others = (fit(seeds, start) for start in STARTS)
    if not probabilities[0] <= main[0] <= probabilities[-1]:
        warnings.warn(f"the critical probability {main[0]:.4f} lies outside those that were run, so it is only a guess",
                      AnalysisWarning)
    return Transition(main[:2], jackknife(lambda weights: fit(weights, STARTS[0])[:2], seeds),
                      np.abs(np.array(others) - main).max(axis=0)[:2],
                      int(generations[generations >= max(1, STARTS[0] * generations[-1])][0]), float(main[2]))


def fit_transition(study: Study) -> Transition:
    if [name for name in study.parameters if name != "start.seed"] != [PROBABILITY]:
        raise AnalysisError(f"the fit needs a list of {PROBABILITY}, and no other")
    parts = list(study.combinations())
    series = [part.member_series() for part in parts]
    return fit_members(np.array([float(part.choice[PROBABILITY]) for part in parts]), series[0]["generation"],
                       np.array([each["activity"] for each in series]))
