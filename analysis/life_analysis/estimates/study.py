"""A study in a notebook: its members as NumPy columns, and the means over the seeds of each combination of settings."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import AnalysisError, warn
from ..files.run import CENSUS, Run, is_study, open_run, open_runs
from ..files.state import PathLike
from ..files.study_file import StudyFile, open_study_file
from ..series import Counts, Reals
from ..settings import full_name, number_of
from ..text import counted
from .averages import Estimate, Table, grouped_means
from .census import run_census, sum_censuses
from .ensemble import Curves, Ensemble, average, load_ensemble
from .groups import Group, settings_label
from .members import SEED, SIDES, SIZE, Indices, Members, Source, gather_members
from .outcome import UNKNOWN, UNSETTLED

RESULTS = ("generation", "population", "checksum", "density", "activity", "settled_generation", "settled_period")
AVERAGED = ("density", "activity", "settled_generation")

# Settings, each with the values that a member may have.
Conditions = Sequence[tuple[str, list[str]]]


@dataclass(frozen=True, eq=False)
class Study:
    """The finished members of a study, or some of them, sorted by their settings and last by seed.

        study = open_study("output")
        study["density"], study["start.seed"]     # a value for each member
        study.means()                             # a row for each combination of the settings other than the seed
        part = study.where(size=256)
        part.mean("density"), part.series(), part.census()

    A table is a dict of arrays, which pandas.DataFrame takes. In it, what is unknown is NaN.
    """

    members: Members = field(repr=False)
    rows: Indices = field(repr=False)

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"<Study: {', '.join([*settings_label(self.choice), counted(len(self), 'member')])}>"

    @property
    def parameters(self) -> list[str]:
        """The full names of the settings that vary in the whole study."""
        return list(self.members.varying)

    @cached_property
    def choice(self) -> dict[str, str]:
        """Those of the parameters, other than the seed, that have one value in this part of the study."""
        indices = {name: self.index(name) for name in self.parameters if name != SEED and len(self)}
        return {name: self.members.parameters[name].values[index[0]] for name, index in indices.items()
                if (index == index[0]).all()}

    @property
    def settings(self) -> dict[str, str]:
        """Every setting that these members share, as text."""
        sides = dict.fromkeys(SIDES, self.choice[SIZE]) if SIZE in self.choice else {}
        return self.members.settings | sides | self.choice

    def parameter(self, name: str) -> str:
        """The full name of a setting, which may be given by its key alone. Either side stands for a square's size."""
        found = full_name(name, self.members.parameters)
        return SIZE if found in SIDES and SIZE in self.members.parameters else found

    def index(self, parameter: str) -> Indices:
        """For each member, the place of its value among the sorted values of a parameter."""
        return self.members.parameters[parameter].index[self.rows]

    def __getitem__(self, name: str) -> NDArray[Any]:
        """A column of `table`, or a setting that does not vary. "density" is the result, and not start.density."""
        outcomes = self.members.outcomes
        if name == "checksum":
            digits = outcomes[name][self.rows].astype(">u8").tobytes().hex().encode()
            return np.where(outcomes["has_checksum"][self.rows], np.frombuffer(digits, "S16"), b"").astype(str)
        if name in ("settled_generation", "settled_period"):
            return np.where(outcomes["ending"][self.rows] == UNSETTLED, np.nan, outcomes[name][self.rows])
        if name in RESULTS:
            column: NDArray[Any] = outcomes[name][self.rows]
            return np.where(column == UNKNOWN, np.nan, column) if (column == UNKNOWN).any() else column
        parameter = self.parameter(name)
        return self.members.parameters[parameter].array[self.index(parameter)]

    def table(self) -> Table:
        """A row for each member, as `life-analysis table` prints it. A setting is a number if all its values are."""
        return {name: self[name] for name in (*self.parameters, *RESULTS)}

    def where(self, settings: Mapping[str, object] | None = None, **keys: object) -> "Study":
        """The members with these settings, as in where(size=256) or where({"start.density": [0.3, 0.4]})."""
        chosen = np.ones(len(self), bool)
        for name, given in {**(settings or {}), **keys}.items():
            parameter = self.parameter(name)
            values = self.members.parameters[parameter].values
            places = {_comparable(value): place for place, value in enumerate(values)}
            wanted = [*given] if isinstance(given, Iterable) and not isinstance(given, str) else [given]
            for value in wanted:
                if _comparable(value) not in places:
                    raise AnalysisError(f"no member has {parameter} = {value}; its values are "
                                        + ", ".join(values if len(values) <= 20 else [*values[:19], "…", values[-1]]))
            chosen &= np.isin(self.index(parameter), [places[_comparable(value)] for value in wanted])
        return replace(self, rows=self.rows[chosen])

    def combinations(self) -> Iterator["Study"]:
        """A part for each combination of the settings other than the seed. Its `choice` says which."""
        if not len(self):
            raise AnalysisError("no member is finished")
        samples, starts = self._samples
        for start, end in zip(starts, np.append(starts[1:], len(samples))):
            yield replace(self, rows=samples.rows[start:end])

    def representatives(self) -> "Study":
        """The first member of each combination."""
        samples, starts = self._samples
        return replace(self, rows=samples.rows[starts])

    def means(self) -> Table:
        """A row for each combination, as `life-analysis table --mean` prints it.

        `settled_generation` is the mean over the members that settled, and a warning says if that is not all.
        """
        samples, starts = self._samples
        first = self.representatives()
        table = {name: first[name] for name in self.parameters if name != SEED}
        table["members"] = np.diff(starts, append=len(samples))
        for name in AVERAGED:
            table[name], table[f"{name}_error"] = grouped_means(samples[name], starts)
        is_averaged = np.repeat(~np.isnan(table["settled_generation"]), table["members"])
        if left_out := int((np.isnan(samples["settled_generation"]) & is_averaged).sum()):
            warn(f"the mean settled_generation leaves out {counted(left_out, 'member')} that did not settle, and so "
                 "is likely to be too low")
        return table

    def mean(self, name: str) -> Estimate:
        """The mean of a column over the seeds of one combination, as far as its values are known."""
        (value,), (error,) = grouped_means(self._one_combination()[name].astype(float), np.zeros(1, np.intp))
        return Estimate(float(value), None if np.isnan(error) else float(error))

    def series(self) -> Table:
        """The means over the seeds of one combination, against `generation`.

        The columns are `density`, `activity`, `excess_density` and `excess_activity`, each followed by its standard
        error, as in `density_error`. An excess is over each member's own final value, so that of the activity leaves
        out the oscillators.
        """
        return self.ensemble().series

    def member_series(self) -> Table:
        """`density` and `activity` by [member, point] for one combination, and the `generation` of each point.

        Unlike `series`, this takes memory for every member and point.
        """
        if self.runs or len(self._one_combination()) < len(self):
            raise AnalysisError("member_series needs a study with each seed once; an ordinary run has Run.series()")
        grid = self._grid()
        _, density, activity = map(np.concatenate, zip(*self._curves(grid)))
        order = np.argsort(self._in_file_order())
        return {"generation": grid, "density": density[order], "activity": activity[order]}

    def census(self) -> Table:
        """The objects of one combination, commonest first: `apgcode`, `name`, `period`, `count`, and then `share` and
        `per_member`, each followed by its standard error. A last row may count the unsettled groups, with no share.
        """
        samples = self._one_combination()
        known = samples.with_census()
        if not len(known):
            raise AnalysisError(f"there is no census; run a study with study.census=yes, or write a run's {CENSUS} "
                                "with life-census")
        if len(known) < len(samples):
            warn(f"the census is that of only {len(known)} of {counted(len(samples), 'member')}")
        return sum_censuses(slab for source, numbers in known._by_source()
                            for slab in ([[run_census(source)]] if isinstance(source, Run)
                                         else source.censuses(numbers)))

    def with_census(self) -> "Study":
        """The members that have a census."""
        sources = self.members.outcomes["source"][self.rows]
        return replace(self, rows=self.rows[np.isin(sources, [number for number in np.unique(sources)
                                                              if _has_census(self.members.sources[number])])])

    @property
    def runs(self) -> list[Run]:
        """Those of the members that were given as ordinary runs."""
        return [source for source, _ in self._by_source() if isinstance(source, Run)]

    def kept_runs(self, most: int | None = None) -> list[Run]:
        """The members that are ordinary runs too, as with study.keep_runs; or the first `most` of them."""
        kept = (path for source, numbers in self._by_source()
                for path in ([source.path] if isinstance(source, Run) else source.kept_runs(numbers)))
        return open_runs(islice(kept, most))

    def ensemble(self) -> Ensemble:
        """What the fits and the figures of one combination are made from."""
        samples = self._one_combination()
        if len(samples.runs) == len(samples):
            return load_ensemble(Group(self.choice, samples.runs))
        if samples.runs:
            raise AnalysisError(f"{samples.runs[0].path} is an ordinary run, and its series can't be averaged with "
                                "a study's; give one or the other")
        grid = samples._grid()
        return average(self.choice, grid, samples._curves(grid))

    @cached_property
    def _samples(self) -> tuple["Study", Indices]:
        """The members with each seed once, since a repeat is no new sample; and where each combination starts."""
        is_first = np.arange(len(self)) == 0
        for name in self.parameters:
            if name != SEED:
                is_first[1:] |= np.diff(self.index(name)) != 0
        is_new = is_first.copy()
        if SEED in self.parameters:
            is_new[1:] |= np.diff(self.index(SEED)) != 0
        if not is_new.all():
            warn(f"{counted(int((~is_new).sum()), 'member')} with the same settings and seed as another will not count")
        return replace(self, rows=self.rows[is_new]), np.flatnonzero(is_first[is_new])

    def _one_combination(self) -> "Study":
        samples, starts = self._samples
        if len(starts) != 1:
            differing = ", ".join(name for name in self.parameters if name not in (SEED, *self.choice))
            raise AnalysisError(f"these members differ in {differing}; choose with where(), or go through "
                                "combinations()" if len(starts) else "no member is finished")
        return samples

    def _in_file_order(self) -> Indices:
        outcomes = self.members.outcomes
        order: Indices = np.lexsort((outcomes["number"][self.rows], outcomes["source"][self.rows]))
        return order

    def _by_source(self) -> Iterator[tuple[Source, Counts]]:
        """Each source that has some of the members, and their ascending numbers in it."""
        rows = self.rows[self._in_file_order()]
        sources, starts = np.unique(self.members.outcomes["source"][rows], return_index=True)
        for source, numbers in zip(sources, np.split(self.members.outcomes["number"][rows], starts[1:])):
            yield self.members.sources[source], numbers

    def _grid(self) -> Counts:
        """The generations that every member has, up to the first at which all have ended."""
        outcomes = self.members.outcomes
        points = outcomes["points"][self.rows].min()
        grid: Counts = reduce(np.intersect1d, (source.generation[:points] for source, _ in self._by_source()
                                               if isinstance(source, StudyFile)))
        return grid[:np.searchsorted(grid, outcomes["generation"][self.rows].max()) + 1]

    def _curves(self, grid: Counts) -> Iterator[Curves]:
        rows, done = self.rows[self._in_file_order()], 0
        for source, numbers in self._by_source():
            assert isinstance(source, StudyFile)
            points = np.searchsorted(source.generation, grid)
            for cells, population, changes in source.series(numbers):
                activity: Reals = changes[:, points] / cells[:, None]
                activity[:, 0] = np.nan
                outcomes = self.members.outcomes[rows[done:done + len(cells)]]
                yield outcomes, population[:, points] / cells[:, None], activity
                done += len(cells)


def _comparable(value: object) -> object:
    number = number_of(str(value))
    return str(value) if number is None else number


def _has_census(source: Source) -> bool:
    return (source.path / CENSUS).exists() if isinstance(source, Run) else source.has_census


def _open_source(given: Run | PathLike) -> Source:
    if isinstance(given, Run):
        return given
    return open_study_file(Path(given)) if is_study(Path(given)) else open_run(given)


def open_sources(given: Run | PathLike | Iterable[Run | PathLike]) -> list[Source]:
    """Opens studies and ordinary runs. A directory that is named twice counts once."""
    sources = map(_open_source, [given] if isinstance(given, (Run, str, os.PathLike)) else given)
    return list({source.path.resolve(): source for source in sources}.values())


def study_of(sources: Sequence[Source], conditions: Conditions = ()) -> Study:
    if not sources:
        raise AnalysisError("no study or run was given")
    members = gather_members(sources)
    # Of two members with the same settings and seed, the one that got further comes first, and is the one that counts.
    keys = [-members.outcomes["generation"], *(members.parameters[name].index for name in reversed(members.varying))]
    study = Study(members, np.lexsort(keys))
    for name, values in conditions:
        study = study.where({name: values})
    return study


def open_study(paths: Run | PathLike | Iterable[Run | PathLike]) -> Study:
    """Opens a study's directory, also while its job runs. Several studies, or ordinary runs, are taken as one study."""
    return study_of(open_sources(paths))
