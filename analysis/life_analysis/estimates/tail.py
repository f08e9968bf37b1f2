"""Fits the exponential tail of a curve: limit + amplitude * exp(-(x - start) / decay).

For a given decay, the other two parameters follow from a linear fit, so only the decay is varied. Each point is
weighted by the stretch of x that it stands for, which gives the same result for even and for logarithmic spacing. The
fit takes no logarithm, because the far tail is noise on both sides of the limit.
"""

import math
from dataclasses import dataclass

import numpy as np

from ..series import Reals
from .averages import Estimate, jackknife
from .relaxation import NoRelaxation

FEWEST_POINTS = 4
# The tail starts at this multiple of the mean time of the excess density. For Life that is about two decay times, by
# when the power law that comes before the tail hardly matters.
START_IN_MEAN_TIMES = 2.5
# Where the limit has to be fitted too, the series must go on for this many decay times.
LENGTH_IN_DECAY_TIMES = 2


@dataclass(frozen=True)
class Tail:
    """density = limit + amplitude * exp(-(generation - first_generation) / decay time)"""

    decay_time: Estimate
    amplitude: float
    limit: float
    first_generation: float
    last_generation: float

    def density(self, generation: Reals) -> Reals:
        decay: Reals = np.exp((self.first_generation - generation) / self.decay_time.value)
        return self.limit + self.amplitude * decay


def fit_exponential(x: Reals, y: Reals, limit: float | None) -> tuple[float, float, float]:
    """Gives the decay, the amplitude at x[0], and the limit. A `limit` of None is fitted too. Raises NoRelaxation if
    the points do not fall exponentially."""
    from scipy.optimize import minimize_scalar  # Importing it takes longer than most commands do.

    if len(x) < FEWEST_POINTS:
        raise NoRelaxation("the series ends too soon, or has too few points")
    widths = np.gradient(x)
    widths /= widths.sum()
    excess = y - (widths @ y if limit is None else limit)

    def solve(log_decay: float) -> tuple[float, float, float]:
        """The part of the sum of squares that this decay explains, and its amplitude and limit."""
        shape = np.exp((x[0] - x) / math.exp(log_decay))
        level = widths @ shape if limit is None else 0
        amplitude = max(0, widths @ (excess * (shape - level)) / (widths @ (shape - level) ** 2))
        return amplitude * (widths @ (excess * (shape - level))), amplitude, y[0] - excess[0] - amplitude * level

    candidates = np.linspace(math.log((x[1] - x[0]) / 2), math.log(10 * (x[-1] - x[0])), 30)
    best = int(np.argmax([solve(candidate)[0] for candidate in candidates]))
    if best in (0, len(candidates) - 1):
        raise NoRelaxation("the end of the series does not fall exponentially")
    found = minimize_scalar(lambda value: -solve(value)[0], bounds=candidates[[best - 1, best + 1]], method="bounded").x
    _, amplitude, fitted_limit = solve(found)
    return math.exp(found), float(amplitude), float(fitted_limit)


def tail_start(time: Reals, density: Reals, limit: float | None) -> float:
    """The generation from which the tail is fitted. It is START_IN_MEAN_TIMES times the mean time of the excess
    density, and at least one decay time.

    That mean time hardly depends on the tail's noise. Choosing the start by the fitted decay time alone would favour
    the starts at which the decay time happens to come out short.
    """
    excess = density - (density[-1] if limit is None else limit)
    # Once the excess has fallen to 0 the rest is noise, to which a long series would give a great weight.
    peak = int(np.argmax(excess * np.sqrt(time)))
    end = peak + int(np.argmax(np.append(excess[peak:], 0) <= 0))
    areas = np.maximum(excess[:end], 0) * np.gradient(time[:end]) if end > 1 else np.zeros(end)
    if not areas.any():
        raise NoRelaxation("the density does not fall")
    start = max(1.0, START_IN_MEAN_TIMES * float(areas @ time[:end] / areas.sum()))
    while start < fit_exponential(time[time >= start], density[time >= start], limit)[0]:
        start *= 1.25
    return start


def fit_tail(time: Reals, curves: Reals, limits: Reals | None, weights: Reals, start: float) -> Tail:
    """Fits the mean of `curves` from `start` on. The arguments are those of fit_relaxation."""
    time, curves = time[time >= start], curves[:, time >= start]

    def fitted(kept: Reals) -> tuple[float, float, float]:
        return fit_exponential(time, kept @ curves / kept.sum(),
                               None if limits is None else float(kept @ limits / kept.sum()))

    decay, amplitude, limit = fitted(weights)
    if limits is None and time[-1] - time[0] < LENGTH_IN_DECAY_TIMES * decay:
        raise NoRelaxation("the series ends before its tail has decayed; run for longer")
    error = float(jackknife(fitted, weights)[0]) if len(curves) > 1 else None
    if error is not None and error > decay / 2:
        raise NoRelaxation("the tail is lost in the scatter; run more seeds, or a larger universe")
    return Tail(Estimate(decay, error), amplitude, limit, float(time[0]), float(time[-1]))
