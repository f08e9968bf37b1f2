"""Tells whether a density still falls or rises at the end of its series, by comparing the middle with the end."""

import math

import numpy as np

from ..series import Reals

# The accepted chance that a level curve is taken for a falling one, and likewise for a rising one. It is the chance
# that a normal variable lies three standard deviations above its mean.
FALSE_ALARM = 0.00135
# A change of less than the share NEGLIGIBLE of the density does not matter. A change of more than the share LARGE
# counts even without a scatter of seeds to test it against.
NEGLIGIBLE, LARGE = 0.001, 0.125
# Cells come and go in clusters, so a population scatters about as much as a count of clusters of this size.
CLUSTER = 8


def trend_of(time: Reals, curves: Reals, weights: Reals, population: int) -> str:
    """Gives "falls", "rises", or "" for a level curve. `curves` has densities by [batch, point], `weights` has each
    batch's weight, and `population` is the sum of all members' last populations."""
    from scipy.special import stdtrit  # Importing it takes longer than most commands do.

    share = (time - time[0]) / (time[-1] - time[0] or 1)
    earlier = np.flatnonzero((share >= 0.1) & (share < 0.65))
    if not len(earlier) or not population:
        return ""
    middle = curves[:, (share >= min(0.45, share[earlier[-1]])) & (share < 0.65)].mean(axis=1)
    end, is_late = curves[:, share >= 0.9].mean(axis=1), (share >= 0.65) & (share < 0.9)
    shares = weights / weights.sum()

    def mean_and_error(samples: Reals) -> tuple[float, float]:
        mean = float(shares @ samples)
        return mean, math.sqrt(shares @ (samples - mean) ** 2 / max(1, len(weights) - 1))

    (last, last_error), (change, error) = mean_and_error(end), mean_and_error(end - middle)
    is_large = abs(change) > last * max(LARGE, 3 * math.sqrt(CLUSTER / population))
    is_significant = len(weights) > 1 and abs(change) > max(
        -stdtrit(len(weights) - 1, FALSE_ALARM) * error, last_error, NEGLIGIBLE * last)
    if is_late.any():  # A curve may have levelled off soon after the middle.
        lately, lately_error = mean_and_error(end - curves[:, is_late].mean(axis=1))
        if lately * np.sign(change) + lately_error < abs(change) / 10:
            return ""
    if not (is_large or is_significant):
        return ""
    return "falls" if change < 0 else "rises"
