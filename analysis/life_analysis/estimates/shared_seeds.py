"""Errors of means over members that share soups and draws, as when start.seed and start.chance_seed are both listed.

Such members are not independent. Take the variance of the mean three times: as if only the members with one soup
belonged together, as if only those with the same draws did, and as if all were independent. The first two each
include the third, so the variance is the sum of the first two less the third. With few seeds that sum may come out
too small by chance, so it is never taken below either of the first two.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..series import Reals

Indices = NDArray[np.intp]
# SumsBySeed keeps a sum for each soup and for each sequence of draws. If there are more than this many, several share a
# sum. That is harmless, because members with the same seed still stay together.
MOST_SUMS = 1024


@dataclass(frozen=True)
class SharedSeeds:
    """For each member, a number for its soup and one for its draws. Members that share those have equal numbers."""

    soups: Indices
    draws: Indices

    def __getitem__(self, members: Indices | NDArray[np.bool_]) -> "SharedSeeds":
        return SharedSeeds(self.soups[members], self.draws[members])

    @property
    def fewest(self) -> int:
        """The number of different soups or of different draws, whichever is less. A seed that all members share is not
        considered."""
        return min((count for seeds in (self.soups, self.draws) if (count := len(np.unique(seeds))) > 1), default=1)

    def independent(self) -> Indices:
        """The indices of some members, of which no two share a soup or draws."""
        soups, draws, chosen = set(), set(), []
        for member, (soup, drawn) in enumerate(zip(self.soups.tolist(), self.draws.tolist())):
            if soup not in soups and drawn not in draws:
                soups.add(soup)
                draws.add(drawn)
                chosen.append(member)
        return np.array(chosen, np.intp)

    def variances(self, residuals: Reals, stretch: Indices, independent: Reals) -> Reals:
        """The variance of the mean of each stretch of members.

        A stretch is some consecutive members that are averaged together. `stretch` says which stretch each member
        belongs to, and `residuals` has its difference from that stretch's mean.
        `independent` has the variances that independent members would give.
        """
        found = []
        for seeds in self.soups, self.draws:
            width = int(seeds.max(initial=0)) + 1
            groups, group = np.unique(stretch * width + seeds, return_inverse=True)
            count, squares = (np.bincount(groups // width, terms, len(independent))
                              for terms in (None, np.bincount(group, residuals) ** 2))
            members = np.bincount(stretch, minlength=len(independent)).clip(1)
            found.append(_variance(squares / members ** 2, count))
        return _combined(found[0], found[1], independent)


def _variance(squares: Reals, groups: NDArray[np.int64]) -> Reals:
    """The variance of a mean over members in independent groups. `squares` is the sum over the groups of the square of
    what each group's residuals add to the mean. The result is NaN with only one group."""
    variance: Reals = squares * groups / np.where(groups > 1, groups - 1, np.nan)
    return variance


def _combined(by_soups: Reals, by_draws: Reals, independent: Reals) -> Reals:
    variance: Reals = np.fmax(np.fmax(by_soups, by_draws), by_soups + by_draws - independent)
    return variance


class SumsBySeed:
    """The sums of curves for each soup and for each sequence of draws, as the members come a few at a time.

    A curve is one member's series of `length` values, and a point is an index into it.
    """

    def __init__(self, seeds: SharedSeeds, length: int) -> None:
        self._groups = [np.unique(each, return_inverse=True)[1] % MOST_SUMS for each in (seeds.soups, seeds.draws)]
        self._sums, self._counts = ([np.zeros((group.max() + 1, length)) for group in self._groups] for _ in range(2))
        self._done = 0

    def add(self, values: Reals, is_known: NDArray[np.bool_] | None) -> None:
        """Adds the curves of the next members. If `is_known` is given, only the values where it is true count, and the
        others must be 0."""
        for group, sums, totals in zip(self._groups, self._sums, self._counts):
            own = group[self._done:self._done + len(values)]
            order = np.argsort(own, kind="stable")
            used, starts, lengths = np.unique(own[order], return_index=True, return_counts=True)
            sums[used] += np.add.reduceat(values[order], starts)
            totals[used] += (lengths[:, None] if is_known is None
                             else np.add.reduceat(is_known[order], starts, dtype=int))
        self._done += len(values)

    def _parts(self) -> list[Reals]:
        """Gives one array for the soups and one for the draws. Each says how far each seed's members move the mean, by
        [seed, point]."""
        with np.errstate(invalid="ignore", divide="ignore"):
            members = self._counts[0].sum(axis=0)
            mean = self._sums[0].sum(axis=0) / members
            return [(sums - counts * mean) / members for sums, counts in zip(self._sums, self._counts)]

    def _variances(self) -> list[Reals]:
        return [_variance((parts ** 2).sum(axis=0), np.count_nonzero(counts, axis=0))
                for parts, counts in zip(self._parts(), self._counts)]

    def variance(self, independent: Reals) -> Reals:
        by_soups, by_draws = self._variances()
        return _combined(by_soups, by_draws, independent)

    def overlap(self, independent: Reals, points: slice) -> float:
        """The factor that corrects for what the variances by soups and by draws both include. It is the combined
        variance divided by the sum of those two, on average over some points."""
        true, both = self.variance(independent)[points], np.nansum(self._variances(), axis=0)[points]
        return float(np.mean(true[both > 0] / both[both > 0])) if (both > 0).any() else 1

    def deviations(self, most: int, overlap: float) -> Reals:
        """Makes at most `most` deviations from the mean curve, which scatter as independent samples with the true error
        would. Some come from batches of soups, and the others from batches of draws."""
        found = []
        for parts in self._parts():
            count = min(len(parts), most // 2)
            if count > 1:
                found += [parts[batch::count].sum(axis=0) * (count / (count - 1)) ** 0.5 for batch in range(count)]
        if not found:
            return np.zeros((1, self._sums[0].shape[1]))
        deviations: Reals = np.array(found) * (overlap * len(found) * (len(found) - 1)) ** 0.5
        return deviations
