"""Means over seeds, with their standard errors.

A "stretch" in this file is a run of consecutive samples that are averaged together, such as the members of one
combination. A "batch" is a set of samples that a jackknife leaves out together.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..series import Reals
from .shared_seeds import SharedSeeds, SumsBySeed

# Named columns of equal length, as pandas.DataFrame takes them.
Table = dict[str, NDArray[Any]]
# A jackknife repeats its fit once for each batch. So where there are more samples than this, several share a batch.
MOST_BATCHES = 32


@dataclass(frozen=True)
class Estimate:
    """A value and its standard error. The error is None if it cannot be estimated, as with a single sample."""

    value: float
    error: float | None


def standard_error(samples: Reals) -> Reals:
    """The standard error of the mean along the first axis, which must have at least two samples."""
    error: Reals = samples.std(axis=0, ddof=1) / math.sqrt(len(samples))
    return error


def mean_of(samples: Reals, shared: SharedSeeds | None = None) -> Estimate:
    """The mean of the samples. They are independent, unless `shared` says which have seeds in common."""
    error = float(grouped_means(samples.astype(float), np.zeros(1, np.intp), shared)[1][0])
    return Estimate(float(samples.mean()), None if math.isnan(error) else error)


def jackknife(statistic: Callable[[Reals], ArrayLike], weights: Reals) -> Reals:
    """The standard errors of a statistic, from how it changes as each batch in turn is left out.

    `weights` has the weight of each batch. `statistic` computes its values from such weights, in which the batch that
    is left out has 0.
    """
    batches = np.arange(len(weights))
    results = np.array([statistic(weights * (batches != left_out)) for left_out in batches])
    errors: Reals = results.std(axis=0) * math.sqrt(len(weights) - 1)
    return errors


def grouped_means(samples: Reals, starts: NDArray[np.intp], shared: SharedSeeds | None = None) -> tuple[Reals, Reals]:
    """Gives the mean and its standard error for each stretch of the samples. `starts` has the index at which each
    stretch begins.

    Samples that are NaN do not count. The samples are independent, unless `shared` says which have seeds in common.
    """
    if not len(starts):
        return np.empty(0), np.empty(0)
    known = ~np.isnan(samples)
    counts, lengths = np.add.reduceat(known, starts, dtype=np.int64), np.diff(starts, append=len(samples))
    # Measuring from the least sample makes the mean of equal samples exact, and its error 0.
    least = np.fmin.reduceat(samples, starts)
    above = np.where(known, samples - np.repeat(least, lengths), 0)
    with np.errstate(invalid="ignore"):
        means = np.add.reduceat(above, starts) / counts
        residuals = np.where(known, above - np.repeat(means, lengths), 0)
        variances = np.add.reduceat(residuals ** 2, starts) / (counts * (counts - 1))
    if shared:
        stretch = np.repeat(np.arange(len(starts)), lengths)
        variances = shared[known].variances(residuals[known], stretch[known], variances)
    return least + means, np.sqrt(variances)


def grouped_moments(first: Reals, second: Reals, starts: NDArray[np.intp], shared: SharedSeeds | None,
                    statistic: Callable[[Reals, Reals], Reals]) -> tuple[Reals, Reals]:
    """Gives statistic(mean of `first`, mean of `second`) and its standard error for each stretch.

    `first` and `second` must be NaN in the same places. The error comes from a jackknife that leaves out each sample in
    turn.
    """
    if not len(starts):
        return np.empty(0), np.empty(0)
    counts, lengths = np.add.reduceat(~np.isnan(first), starts, dtype=np.int64), np.diff(starts, append=len(first))
    means = [grouped_means(samples, starts)[0] for samples in (first, second)]
    with np.errstate(invalid="ignore", divide="ignore"):
        without = (np.repeat(mean, lengths) + (np.repeat(mean, lengths) - samples) / np.repeat(counts - 1, lengths)
                   for mean, samples in zip(means, (first, second)))
        return statistic(*means), grouped_means(statistic(*without), starts, shared)[1] * (counts - 1)


class RunningMean:
    """The mean of arrays that are added a few at a time.

    The sums are of the differences from the first array, so that a small scatter is not lost in rounding.
    """

    def __init__(self, length: int, shared: SharedSeeds | None = None) -> None:
        self._by_seed = SumsBySeed(shared, length) if shared else None
        self._first: Reals | None = None
        self._count, self._sum, self._squares = np.zeros((3, length))

    def add(self, samples: Reals, counts: NDArray[np.bool_] | None = None) -> None:
        """Adds arrays, which are the rows of `samples`. If `counts` is given, only the values where it is true
        count."""
        if self._first is None:
            self._first = samples[0].copy()
        differences = samples - self._first if counts is None else np.where(counts, samples - self._first, 0)
        self._count += len(samples) if counts is None else counts.sum(axis=0)
        self._sum += differences.sum(axis=0)
        self._squares += np.einsum("ij,ij->j", differences, differences)
        if self._by_seed:
            self._by_seed.add(differences, counts)

    @property
    def mean(self) -> Reals:
        with np.errstate(invalid="ignore"):
            mean: Reals = self._sum / self._count + (0 if self._first is None else self._first)
        return mean

    @property
    def _variance_if_independent(self) -> Reals:
        count = np.where(self._count > 1, self._count, np.nan)
        variance: Reals = np.maximum(self._squares - self._sum ** 2 / count, 0) / (count * (count - 1))
        return variance

    @property
    def error(self) -> Reals:
        """The standard error of the mean. It is NaN with only one sample."""
        variance = self._variance_if_independent
        error: Reals = np.sqrt(self._by_seed.variance(variance) if self._by_seed else variance)
        return error

    def overlap(self, part: slice) -> float:
        """SumsBySeed.overlap for a part of the arrays. It is only for samples that share seeds."""
        assert self._by_seed
        return self._by_seed.overlap(self._variance_if_independent, part)

    def stand_ins(self, part: slice, overlap: float | None = None) -> Reals:
        """Makes curves that a jackknife can use as independent batches, for samples that share seeds.

        The curves cover a part of the arrays. They have the samples' mean, and their scatter gives about the true
        error. Two sets of curves that are made with the same `overlap` can be used together, batch by batch.
        """
        assert self._by_seed
        deviations = self._by_seed.deviations(MOST_BATCHES, self.overlap(part) if overlap is None else overlap)
        curves: Reals = (self.mean + deviations)[:, part]
        return curves
