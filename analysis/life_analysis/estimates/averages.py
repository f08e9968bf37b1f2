"""Means over seeds with their standard errors, from samples that may come a few at a time."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..series import Reals

# Named columns of equal length, as pandas.DataFrame takes them.
Table = dict[str, NDArray[Any]]
# A jackknife fits again once for each batch, so more samples than this share batches.
MOST_BATCHES = 32


@dataclass(frozen=True)
class Estimate:
    """A value and its standard error, where there is a way to tell one."""

    value: float
    error: float | None


def standard_error(samples: Reals) -> Reals:
    """The standard error of the mean along the first axis, which must have at least two samples."""
    error: Reals = samples.std(axis=0, ddof=1) / math.sqrt(len(samples))
    return error


def mean_of(samples: Reals) -> Estimate:
    return Estimate(float(samples.mean()), float(standard_error(samples)) if len(samples) > 1 else None)


def jackknife(statistic: Callable[[Reals], ArrayLike], weights: Reals) -> Reals:
    """The standard errors of a statistic of some batches, from how it changes as each in turn is given no weight."""
    batches = np.arange(len(weights))
    results = np.array([statistic(weights * (batches != left_out)) for left_out in batches])
    errors: Reals = results.std(axis=0) * math.sqrt(len(weights) - 1)
    return errors


def grouped_means(samples: Reals, starts: NDArray[np.intp]) -> tuple[Reals, Reals]:
    """The mean and its error for each stretch from one of `starts` to the next. Samples that are NaN don't count."""
    if not len(starts):
        return np.empty(0), np.empty(0)
    known = ~np.isnan(samples)
    counts, lengths = np.add.reduceat(known, starts, dtype=np.int64), np.diff(starts, append=len(samples))
    # Measuring from the least sample makes the mean of equal samples exact, and its error 0.
    least = np.fmin.reduceat(samples, starts)
    above = np.where(known, samples - np.repeat(least, lengths), 0)
    with np.errstate(invalid="ignore"):
        means = np.add.reduceat(above, starts) / counts
        squares = np.add.reduceat(np.where(known, above - np.repeat(means, lengths), 0) ** 2, starts)
        return least + means, np.sqrt(squares / (counts * (counts - 1)))


def grouped_moments(first: Reals, second: Reals, starts: NDArray[np.intp],
                    statistic: Callable[[Reals, Reals], Reals]) -> tuple[Reals, Reals]:
    """For each stretch, a statistic of the means of `first` and `second`, which are NaN in the same places. Its error
    is the jackknife's, which leaves out each sample in turn."""
    if not len(starts):
        return np.empty(0), np.empty(0)
    counts, lengths = np.add.reduceat(~np.isnan(first), starts, dtype=np.int64), np.diff(starts, append=len(first))
    means = [grouped_means(samples, starts)[0] for samples in (first, second)]
    with np.errstate(invalid="ignore", divide="ignore"):
        without = (np.repeat(mean, lengths) + (np.repeat(mean, lengths) - samples) / np.repeat(counts - 1, lengths)
                   for mean, samples in zip(means, (first, second)))
        return statistic(*means), grouped_means(statistic(*without), starts)[1] * (counts - 1)


class RunningMean:
    """The mean of arrays that are added a few at a time.

    The sums are of the differences from the first array, so that a small scatter is not lost in rounding.
    """

    def __init__(self, length: int) -> None:
        self._first: Reals | None = None
        self._count, self._sum, self._squares = np.zeros((3, length))

    def add(self, samples: Reals, counts: NDArray[np.bool_] | None = None) -> None:
        """`counts` says which of the values do, if not all."""
        if self._first is None:
            self._first = samples[0].copy()
        differences = samples - self._first if counts is None else np.where(counts, samples - self._first, 0)
        self._count += len(samples) if counts is None else counts.sum(axis=0)
        self._sum += differences.sum(axis=0)
        self._squares += np.einsum("ij,ij->j", differences, differences)

    @property
    def mean(self) -> Reals:
        with np.errstate(invalid="ignore"):
            mean: Reals = self._sum / self._count + (0 if self._first is None else self._first)
        return mean

    @property
    def error(self) -> Reals:
        """NaN with only one sample."""
        count = np.where(self._count > 1, self._count, np.nan)
        error: Reals = np.sqrt(np.maximum(self._squares - self._sum ** 2 / count, 0) / (count * (count - 1)))
        return error
