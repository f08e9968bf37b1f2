"""Fits the fall of the density: density(t) = limit + amplitude * t^-exponent * exp(-t / decay time).

A coarse scan gives a first guess, and least squares on the relative residuals refine it. The solver works with the
rate, which is 1 / decay time, so that a pure power law is the ordinary value 0. If the exponent or the limit ends at
one of its bounds, then the bound has chosen it and the data has not. Such a fit is refused.
"""

import math
from dataclasses import dataclass

import numpy as np

from ..errors import AnalysisError
from ..series import Reals
from .averages import Estimate, jackknife

FEWEST_POINTS = 12
LEAST_EXPONENT = -2
# The solver stops just short of a bound. A parameter that is this close, relative to its size, is at the bound.
AT_BOUND = 1e-3


class NoRelaxation(AnalysisError):
    """The curve is not one that the model describes."""


@dataclass(frozen=True)
class Relaxation:
    """The fitted parameters, and the generations that were fitted. `decay_time` is None if the curve cannot be told
    from a pure power law. `relative_misfit` is the r.m.s. of the relative residuals."""

    exponent: Estimate
    decay_time: Estimate | None
    amplitude: float
    limit: float
    rate: float
    first_generation: float
    last_generation: float
    relative_misfit: float

    def density(self, generation: Reals) -> Reals:
        return _model(np.array([self.amplitude, self.exponent.value, self.rate, self.limit]), generation)


def _model(parameters: Reals, time: Reals) -> Reals:
    amplitude, exponent, rate, limit = parameters
    density: Reals = limit + amplitude * time ** -exponent * np.exp(-rate * time)
    return density


def fit_relaxation(time: Reals, curves: Reals, limits: Reals | None, weights: Reals | None = None) -> Relaxation:
    """Fits the weighted mean of `curves`, which has a curve for each batch of runs. Raises NoRelaxation if the model
    does not describe that mean.

    `limits` has each batch's final density. Without it, the limit is fitted too.

    The errors for a single curve come from its residuals. They can show that a fit has failed. They are too small to
    report, however, because a curve strays from the true mean mostly in ways that the model can follow.
    """
    weights = np.ones(len(curves)) if weights is None else weights
    if len(time) < FEWEST_POINTS or time[-1] < 3 * time[0]:
        raise NoRelaxation("the series is too short")
    mean = weights @ curves / weights.sum()
    quarter = len(mean) // 4
    if mean.min() <= 0 or mean[:quarter].mean() < 1.05 * mean[-quarter:].mean():
        raise NoRelaxation("the density does not fall towards a limit above zero")
    guess = _first_guess(time, mean)

    def fitted(kept: Reals, start: Reals) -> tuple[Reals, Reals, float]:
        limit = None if limits is None else float(kept @ limits / kept.sum())
        return _fit_curve(time, kept @ curves / kept.sum(), guess, start, limit)

    parameters, errors, misfit = fitted(weights, guess)
    if len(curves) > 1:
        errors = jackknife(lambda kept: fitted(kept, parameters)[0], weights)
    amplitude, exponent, rate, limit = parameters.tolist()
    exponent_error, rate_error = errors[1:3].tolist()
    if not np.isfinite(errors).all():
        raise NoRelaxation("the series does not determine the model's parameters")
    if exponent - exponent_error <= LEAST_EXPONENT * (1 - AT_BOUND):
        raise NoRelaxation(f"the exponent runs into its bound of {LEAST_EXPONENT}, so the model does not describe "
                           "this curve; another --from may help")
    if limits is None and limit < AT_BOUND * mean.min():
        raise NoRelaxation("the fitted limit runs into its bound of 0, so the series does not show where the density "
                           "ends; run for longer")
    has_cutoff = rate > rate_error and rate * time[-1] > 0.01
    decay_time = Estimate(1 / rate, rate_error / rate ** 2) if has_cutoff else None
    return Relaxation(Estimate(exponent, exponent_error), decay_time, amplitude, limit, rate,
                      float(time[0]), float(time[-1]), misfit)


def _first_guess(time: Reals, density: Reals) -> Reals:
    """The best parameters of a coarse scan. The solver needs this start, because the decay time may lie anywhere among
    many decades."""
    limit = 0.99 * density.min()
    decay_times = np.geomspace(time[0], 3 * time[-1], 20)
    candidates = [np.array([(density[0] - limit) * time[0] ** exponent, exponent, 1 / decay_time, limit])
                  for exponent in (0.1, 0.3, 0.6, 1) for decay_time in decay_times]
    misfits = [np.square(_model(candidate, time) / density - 1).sum() for candidate in candidates]
    return candidates[int(np.argmin(misfits))]


def _fit_curve(time: Reals, density: Reals, guess: Reals, start: Reals,
               limit: float | None) -> tuple[Reals, Reals, float]:
    """Gives the parameters, their errors as the residuals tell them, and the r.m.s. relative residual."""
    from scipy.optimize import least_squares  # Importing it takes longer than most commands do.

    if density.min() <= 0:
        raise NoRelaxation("all that is alive at the end is in one batch of seeds, so the fit has no errors")
    free = 4 if limit is None else 3
    units = guess[:free]  # The solver works best when every unknown is about 1.

    def parameters(unknowns: Reals) -> Reals:
        scaled: Reals = unknowns * units
        return scaled if limit is None else np.append(scaled, limit)

    def jacobian(unknowns: Reals) -> Reals:
        amplitude, exponent, rate, _ = parameters(unknowns)
        shape = time ** -exponent * np.exp(-rate * time)
        slopes = np.array([shape, -amplitude * shape * np.log(time), -amplitude * shape * time, np.ones(len(time))])
        scaled: Reals = (slopes[:free] / density).T * units
        return scaled

    lowest = np.array([0, LEAST_EXPONENT, 0, 0])[:free] / units
    result = least_squares(lambda unknowns: _model(parameters(unknowns), time) / density - 1, start[:free] / units,
                           jacobian, bounds=(lowest, np.inf), max_nfev=500)
    if not result.success:
        raise NoRelaxation("the fit does not converge")
    variance = float(result.fun @ result.fun) / (len(time) - free)
    covariance = np.linalg.pinv(result.jac.T @ result.jac) * variance * _correlation_length(result.fun)
    return parameters(result.x), np.sqrt(np.abs(np.diag(covariance))) * units, math.sqrt(variance)


def _correlation_length(residuals: Reals) -> float:
    """How many neighbouring points count as one independent point, judged by the correlation of their residuals."""
    lag_one = float(residuals[1:] @ residuals[:-1]) / (float(residuals @ residuals) or 1)
    return min(max((1 + lag_one) / max(1 - lag_one, 1e-9), 1), len(residuals))
