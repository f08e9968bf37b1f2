"""The Study class, which gives a study's members as NumPy columns, and the means over the seeds of each combination.
The commands table, plot, fit and report are built on it too."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..engine.simulation import Simulation
from ..errors import AnalysisError, warn
from ..files.growth import LIFE_NAMES, growth_code
from ..files.run import CENSUS, Run, open_run
from ..files.study_file import Records, SearchFile, StudyFile
from ..files.tally import Totals
from ..plot_options import NamedNumbers, Names, plot_options
from ..series import QUANTITIES, Counts, Reals
from ..settings import DAMAGE, GENERATIONS, RULE, SEED, SIDES, SIZE, full_name, number_of, settings_label
from ..text import counted
from .averages import Estimate, Table, grouped_means, grouped_moments
from .census import has_census, run_census, sum_censuses
from .ensemble import Curves, Ensemble, average, run_curves
from .members import Indices, Members, Source
from .models import simulation_at_start
from .outcome import GROWING, UNKNOWN, UNSETTLED, knows_survival
from .selection import matching
from .shared_seeds import SharedSeeds

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

RESULTS = ("generation", "population", "checksum", *QUANTITIES, "settled_generation", "settled_period")
AVERAGED = (*QUANTITIES, "settled_generation")
# Tables name at most this many longest lives or seeds for each combination, which is as many as a soup search keeps.
EXAMPLES = 100
BOUNDARY = "universe.boundary"


class NoSeries(AnalysisError):
    """A combination has no series that could be averaged."""


@dataclass(frozen=True, eq=False)
class Study:
    """The finished members of a study, or some of them, sorted by their settings and last by seed.

    An ordinary run is a study of one member, and several studies or runs are pooled into one.

        study = open_study("output")
        study["density"], study["start.seed"]     # a value for each member
        study.means()                             # a row for each combination of the settings other than the seed
        part = study.where(size=256)
        part.mean("density"), part.series(), part.census()

    A table is a dict of arrays, which pandas.DataFrame takes. In it, what is unknown is NaN.

    A "parameter" is a setting that varies between members. A "source" is one of the studies or runs that were pooled.
    Where settings vary together, their "leader" is the one whose value decides the others' values.

    `rows` has the indices of these members in `members`. A soup search, which has study.keep_members=no, names only
    a few members as examples. Each row of a search then stands for the totals of its whole combination. With
    `are_chosen`, as in the result of longest(), each row stands only for itself.
    """

    members: Members = field(repr=False)
    rows: Indices = field(repr=False)
    are_chosen: bool = field(default=False, repr=False)

    def __len__(self) -> int:
        if not self.is_search:
            return len(self.rows)
        return len(self._with_own_results().rows) + sum(totals.members for totals in self._tallies())

    @cached_property
    def is_search(self) -> bool:
        """Whether some of these members come from a soup search, and so are known only by their totals."""
        return not self.are_chosen and any(isinstance(source, SearchFile) for source in self.members.sources) and bool(
            self._is_of_source(lambda source: isinstance(source, SearchFile)).any())

    def require_members(self) -> None:
        """Raises AnalysisError for a soup search, which has no results of single members."""
        if self.is_search:
            raise AnalysisError("a study with study.keep_members=no has no results or series of each member. It gives "
                                "summary, report, and table with --census, --growth, --longest or --unsettled")

    def _with_own_results(self) -> "Study":
        """The members that have results of their own. This leaves out the examples that stand for a search's totals."""
        return replace(self, rows=self.rows[self._is_of_source(
            lambda source: self.are_chosen or not isinstance(source, SearchFile))])

    def _tallies(self) -> list[Totals]:
        """The totals of each combination of a soup search among these members."""
        return [totals for source, numbers in (self._by_source() if self.is_search else ())
                if isinstance(source, SearchFile) for totals in source.totals(numbers)]

    def __repr__(self) -> str:
        return f"<Study: {self.label}>"

    @property
    def label(self) -> str:
        return ", ".join([*settings_label(self.named_choice), counted(len(self), "run" if self.runs else "member")])

    @property
    def parameters(self) -> list[str]:
        """The full names of the settings that vary in the whole study."""
        return list(self.members.varying)

    @property
    def combination_parameters(self) -> list[str]:
        """The parameters other than the seeds. They set the combinations apart."""
        return [name for name in self.parameters if name not in self.members.seeds]

    @property
    def dimensions(self) -> list[str]:
        """The combination_parameters, with only the leader of each group of settings that vary together."""
        return [name for name in self.combination_parameters if name not in self.members.leaders]

    @property
    def results(self) -> list[str]:
        """The columns of `table` that follow the parameters."""
        return [*RESULTS, *["damage"] * (self.members.parameters[DAMAGE].values != ["none"]),
                *["growing"] * self.has_plane, *["lifespan"] * (self.has_plane and self.are_chosen)]

    @property
    def has_plane(self) -> bool:
        return "open" in self.members.parameters[BOUNDARY].values

    @property
    def cells(self) -> float:
        """The number of cells that the densities of one combination refer to. It is NaN if the size is unknown."""
        return float(self._cells()[0])

    def _cells(self) -> Reals:
        """The number of cells in the universes of each combination."""
        cells: Reals = np.prod([np.array([*map(number_of, self.members.parameters[name].values)], float)[
            self.index(name)[self._starts]] for name in SIDES], axis=0)
        return cells

    @cached_property
    def choice(self) -> dict[str, str]:
        """Those of the parameters, other than the seed, that have one value in this part of the study."""
        indices = {name: self.index(name) for name in self.combination_parameters if len(self.rows)}
        return {name: self.members.parameters[name].values[index[0]] for name, index in indices.items()
                if (index == index[0]).all()}

    @property
    def named_choice(self) -> dict[str, str]:
        """The part of `choice` that a label needs. Of the settings that vary together, only the leader is named."""
        return {name: value for name, value in self.choice.items() if self.members.leaders.get(name) not in self.choice}

    @property
    def settings(self) -> dict[str, str]:
        """Every setting that these members share, as text."""
        sides = dict.fromkeys(SIDES, self.choice[SIZE]) if SIZE in self.choice else {}
        return self.members.settings | sides | self.choice

    def parameter(self, name: str) -> str:
        """The full name of a setting, which may be given by its key alone. If every universe is square, the
        rows and the columns both give universe.size."""
        found = full_name(name, self.members.parameters)
        return SIZE if found in SIDES and SIZE in self.members.parameters else found

    def varying_parameter(self, name: str) -> str:
        """The full name of a setting that the means are to be plotted against. Raises AnalysisError unless that setting
        varies."""
        self.require_members()
        parameter = self.parameter(name)
        if not len(self):
            raise AnalysisError("no member is finished")
        if parameter not in self.combination_parameters:
            raise AnalysisError("--against needs a setting that varies, other than the seed: "
                                + (", ".join(self.combination_parameters) or "none does"))
        return parameter

    def is_number(self, parameter: str) -> bool:
        """Whether the parameter's value is a finite number in all these members."""
        values = self.members.parameters[parameter].array
        return values.dtype != object and bool(np.isfinite(values[self.index(parameter)]).all())

    def index(self, parameter: str) -> Indices:
        """For each member, the index of its value among the sorted values of a parameter."""
        return self.members.parameters[parameter].index[self.rows]

    def __getitem__(self, name: str) -> NDArray[Any]:
        """A value for each member, of a column of `table` or of a setting that does not vary. "density" and "damage"
        name the results, and not start.density and start.damage."""
        outcomes = self.members.outcomes
        self.require_members()
        if name == "growing":
            return outcomes["grows"][self.rows].astype(np.int64)
        if name == "checksum":
            digits = outcomes[name][self.rows].astype(">u8").tobytes().hex().encode()
            return np.where(outcomes["has_checksum"][self.rows], np.frombuffer(digits, "S16"), b"").astype(str)
        if name in ("settled_generation", "settled_period"):
            return np.where(outcomes["ending"][self.rows] == UNSETTLED, np.nan, outcomes[name][self.rows])
        if name in (*RESULTS, "damage", "lifespan"):
            column: NDArray[Any] = outcomes[name][self.rows]
            return np.where(column == UNKNOWN, np.nan, column) if (column == UNKNOWN).any() else column
        parameter = self.parameter(name)
        return self.members.parameters[parameter].array[self.index(parameter)]

    def table(self) -> Table:
        """A row for each member, as `life-analysis table` prints it. A setting is a number if all its values are."""
        self.warn_of_notes()
        return {name: self[name] for name in (*self.parameters, *self.results)}

    def where(self, settings: Mapping[str, object] | None = None, **keys: object) -> "Study":
        """The members with these settings, as in where(size=256) or where({"start.density": [0.3, 0.4]})."""
        chosen = np.ones(len(self.rows), bool)
        for name, given in {**(settings or {}), **keys}.items():
            parameter = self.parameter(name)
            if parameter == SEED:
                self.require_members()
            wanted = [*given] if isinstance(given, Iterable) and not isinstance(given, str) else [given]
            chosen &= matching(self.members, parameter, wanted)[self.rows]
        return replace(self, rows=self.rows[chosen])

    def independent(self) -> "Study":
        """Some members of one combination, of which no two share a soup or draws. If only one of start.seed and
        start.chance_seed varies, these are all the members."""
        shared = self._shared
        return replace(self, rows=self.rows[shared.independent()]) if shared else self

    @cached_property
    def _shared(self) -> SharedSeeds | None:
        """Which members share a soup or draws. It is None unless both start.seed and start.chance_seed vary."""
        if len(self.members.seeds_that_vary) < 2:
            return None
        draws = self.members.draws[self.rows]
        # A member without chance shares its draws with none.
        own = draws.max(initial=0) + 1 + np.arange(len(draws))
        return SharedSeeds(self.index(SEED), np.where(self.members.has_chance[self.rows], draws, own))

    def combination_numbers(self) -> Indices:
        """For each member, the number of its combination, counted from 0."""
        return np.cumsum(self._differs_from_previous(self.dimensions)) - 1

    def combinations(self) -> Iterator["Study"]:
        """A part for each combination of the settings other than the seed. Its `choice` says which."""
        if not len(self.rows):
            raise AnalysisError("no member is finished")
        for rows in np.split(self.rows, self._starts[1:]):
            yield replace(self, rows=rows)

    def representatives(self) -> "Study":
        """The first member of each combination."""
        return replace(self, rows=self.rows[self._starts], are_chosen=True)

    def means(self, *, warns_of_unsettled: bool = True) -> Table:
        """A row for each combination, as `life-analysis table --mean` prints it.

        `settled_generation` is the mean over the members that settled, and a warning says if that is not all.
        `susceptibility` and `moment_ratio` are over the members that did not settle, and `surviving` is their share.
        """
        self.warn_of_notes()
        first = self.representatives()
        table = {name: first[name] for name in self.combination_parameters}
        table["members"] = np.diff(self._starts, append=len(self.rows))
        for name in AVERAGED:
            table[name], table[f"{name}_error"] = self._means_of(self[name])
        for name, (values, errors) in self._fluctuations().items():
            table[name], table[f"{name}_error"] = values, errors
        if "damage" in self.results:
            table["damage"], table["damage_error"] = self._means_of(self["damage"])
        if self.has_plane:
            table["growing"], table["growing_error"] = self._means_of(self["growing"])
        is_averaged = np.repeat(~np.isnan(table["settled_generation"]), table["members"]) & warns_of_unsettled
        sought = self.members.outcomes["looked"][self.rows]
        if unknown := int((is_averaged & ~sought).sum()):
            warn(f"the mean settled_generation leaves out {counted(unknown, 'member')} that did not look for settling")
        if left_out := int((np.isnan(self["settled_generation"]) & is_averaged & sought).sum()):
            warn(f"the mean settled_generation leaves out {counted(left_out, 'member')} that did not settle, and so "
                 "is likely to be too low")
        return table

    def _means_of(self, column: NDArray[Any]) -> tuple[Reals, Reals]:
        return grouped_means(column.astype(float), self._starts, self._shared)

    def _fluctuations(self) -> dict[str, tuple[Reals, Reals]]:
        """The susceptibility, the moment ratio and the surviving share of each combination, each with its error.

        The susceptibility is the number of cells times the variance of the activity. The moment ratio is the mean
        squared activity over the square of the mean activity. Both are over the members that did not settle. A member's
        generations are correlated, so the errors come from the scatter of whole members.
        """
        outcomes = self.members.outcomes[self.rows]
        is_used = knows_survival(outcomes) & (outcomes["ending"] == UNSETTLED) & ~np.isnan(outcomes["activity"])
        first, second = (np.where(is_used, outcomes[name], np.nan) for name in ("activity", "activity_square"))
        cells, combination = self._cells(), self.combination_numbers()
        is_known = ~np.isin(combination, combination[~knows_survival(outcomes)])
        variance, error = grouped_moments(first, second, self._starts, self._shared,
                                          lambda one, two: np.maximum(two - one ** 2, 0))
        return {"susceptibility": (cells * variance, cells * error),
                "moment_ratio": grouped_moments(first, second, self._starts, self._shared,
                                                lambda one, two: np.maximum(two / one ** 2, 1)),
                "surviving": self._means_of(np.where(is_known, outcomes["ending"] == UNSETTLED, np.nan))}

    def mean(self, name: str) -> Estimate:
        """The mean of a column over the seeds of one combination, as far as its values are known."""
        self._require_one_combination()
        self.require_members()
        self.warn_of_notes()
        (value,), (error,) = self._fluctuations().get(name) or self._means_of(self[name])
        return Estimate(float(value), None if np.isnan(error) else float(error))

    def series(self) -> Table:
        """The means over the seeds of one combination, against `generation`.

        The columns are `density`, `activity`, `excess_density` and `excess_activity`, each followed by its standard
        error, as in `density_error`. An excess is a value minus the member's own final value, so the excess activity
        leaves out the oscillators. An excess is NaN while the density still falls or rises, since there is no final
        value then.

        Then come `surviving`, the share of the members that have not settled; their `survivor_activity`; and `damage`,
        if the study has twins.
        """
        has_twins = "damage" in self.results
        return {name: column for name, column in self.ensemble().series.items()
                if has_twins or not name.startswith("damage")}

    def member_series(self) -> Table:
        """`density`, `activity` and any `damage` by [member, point] for one combination, and each point's `generation`.

        Unlike `series`, this takes memory for every member and point.
        """
        self._require_one_combination()
        if self.runs:
            raise AnalysisError("member_series needs a study; an ordinary run has Run.series()")
        grid, parts = self._member_curves()
        curves, order = list(parts), np.argsort(self._file_order)
        return {"generation": grid} | {name: np.concatenate([part[name] for part in curves])[order]
                                       for name in curves[0]}

    def census(self) -> Table:
        """The objects of one combination, commonest first: `apgcode`, `name`, `period`, `count`, and then `share` and
        `per_member`, each followed by its standard error, `example_seed`, and the ten least `example_seeds` as text.
        A last row may count the unsettled groups, with no share. On the plane, members that grew or reached the limit
        stay out.
        """
        self._require_one_combination()
        known = self.with_census()
        if not len(known.rows):
            raise AnalysisError(f"there is no census; run a study with study.census=yes, or write a run's {CENSUS} "
                                "with life-census")
        if len(known) < len(self):
            warn(f"the census is that of only {len(known)} of {counted(len(self), 'member')}")
        if self.are_chosen and any(isinstance(source, SearchFile) for source, _ in self._by_source()):
            raise AnalysisError("a study with study.keep_members=no has no census of single members")
        kept = known._counted()
        return sum_censuses(kept._censuses(), known._tallies(), self.census_size() - len(kept.rows))

    def census_size(self) -> int:
        """How many members the census of one combination counts."""
        known = self.with_census()
        return len(known._counted().rows) + sum(
            totals.members - self._is_on_plane() * sum(totals.unsettled.values()) for totals in known._tallies())

    def _is_on_plane(self) -> bool:
        return self.settings[BOUNDARY] == "open"

    def _counted(self) -> "Study":
        """Of these members, which all have a census, those whose own objects go into the sum.

        On the plane, a study's members that did not settle stay out. A census involves no chance, so members that share
        a soup are the same universe, and count once.
        """
        kept = self._with_own_results().independent()
        is_counted = (self.members.outcomes["ending"][kept.rows] != UNSETTLED) | kept._is_of_source(
            lambda source: isinstance(source, Run))
        return replace(kept, rows=kept.rows[is_counted]) if self._is_on_plane() else kept

    def _censuses(self) -> Iterator[tuple[list[bytes], NDArray[np.uint64]]]:
        """The members' censuses and their seeds, a batch at a time, as sum_censuses takes them."""
        seeds, done = self._seeds()[self._file_order], 0
        for source, numbers in self._by_source():
            for batch in [[run_census(source)]] if isinstance(source, Run) else source.censuses(numbers):
                yield batch, seeds[done:done + len(batch)]
                done += len(batch)

    def _seeds(self) -> NDArray[np.uint64]:
        seeds: NDArray[np.uint64] = self.members.parameters[SEED].array[self.index(SEED)].astype(np.uint64)
        return seeds

    def longest(self, count: int = EXAMPLES) -> "Study":
        """The members of each combination that settled last, the latest first. A search keeps 100 of them."""
        outcomes, parts = self.members.outcomes, []
        for part in self.combinations():
            rows = part.rows[outcomes["ending"][part.rows] != UNSETTLED]
            parts.append(rows[np.argsort(-outcomes["settled_generation"][rows], kind="stable")[:count]])
        if not outcomes["looked"][self.rows].all():
            warn("the longest lives leave out the members for which run.stop_when_settled was off")
        return replace(self, rows=np.concatenate(parts), are_chosen=True)

    def unsettled(self) -> Table:
        """For one combination, a row for the `ending` "growing" and one for "generations", which is the limit: how
        many `members` ended so, and the 100 least of their `seeds`, as text with spaces between them."""
        self._require_one_combination()
        outcomes = self.members.outcomes[["ending", "grows", "generation"]][self.rows]
        has_ended = self._is_of_source(lambda source: not isinstance(source, Run) or bool(
            source.summary and source.summary["complete"]))
        has_ended &= outcomes["generation"] != UNKNOWN
        is_kept, counts, seeds = np.isin(self.rows, self._with_own_results().rows), [], []
        for ending in GROWING, UNSETTLED:
            found = has_ended & (outcomes["ending"] == UNSETTLED) & (outcomes["grows"] == (ending == GROWING))
            counts.append((found & is_kept).sum() + sum(each.unsettled.get(ending, 0) for each in self._tallies()))
            seeds.append(" ".join(map(str, np.unique(self._seeds()[found])[:EXAMPLES])))
        return {"ending": np.array(["growing", "generations"], object), "members": np.array(counts),
                "seeds": np.array(seeds, object)}

    def growth(self) -> Table:
        """For one combination, a row for each kind of growth, commonest first: its `apgcode` and any `name`, how many
        `members` ended so, and the 100 least of their `seeds`, as text with spaces between them."""
        self._require_one_combination()
        growing = self.growing()
        codes = growing.growth_codes()
        counts = Counter(codes[np.isin(growing.rows, self._with_own_results().rows)])
        for totals in self._tallies():
            counts.update(totals.growth)
            counts[""] += totals.unsettled.get(GROWING, 0) - sum(totals.growth.values())
        if unnamed := counts.pop("", 0):
            warn(f"the kinds of growth leave out {counted(unnamed, 'member')} that an earlier release has counted")
        kinds = sorted(counts, key=lambda code: (-counts[code], code))
        names = LIFE_NAMES if self.settings.get(RULE, "").upper() in ("B3/S23", "LIFE") else {}
        return {"apgcode": np.array(kinds, object), "name": np.array([names.get(code, "") for code in kinds], object),
                "members": np.array([counts[code] for code in kinds], np.int64),
                "seeds": np.array([" ".join(map(str, np.unique(growing._seeds()[codes == code])[:EXAMPLES]))
                                   for code in kinds], object)}

    def growing(self) -> "Study":
        """The members that ended as growing. A search keeps 100 of each kind."""
        return replace(self, rows=self.rows[self.members.outcomes["grows"][self.rows]], are_chosen=True)

    def growth_codes(self) -> NDArray[np.object_]:
        """For each member, the code of its growth. It is empty for one that has none."""
        return np.array([*map(growth_code, self.members.outcomes["growth"][self.rows].tolist())], object)

    def with_census(self) -> "Study":
        """The members that have a census."""
        return replace(self, rows=self.rows[self._is_of_source(has_census)])

    @property
    def runs(self) -> list[Run]:
        """Those of the members that were given as ordinary runs."""
        return [source for source, _ in self._by_source() if isinstance(source, Run)]

    def kept_runs(self, most: int | None = None) -> list[Run]:
        """The members that have a run's directory, which are ordinary runs and members under study.keep_runs. With
        `most`, only the first so many are opened."""
        kept = (path for source, numbers in self._by_source()
                for path in ([source.path] if isinstance(source, Run) else source.kept_runs(numbers)))
        return [*map(open_run, islice(kept, most))]

    def simulations(self) -> Iterator[Simulation]:
        """Each member at its start, in the order of the rows. They pickle, so any executor can map over them."""
        self.require_members()
        outcomes = self.members.outcomes[["source", "number"]][self.rows]
        for members in np.split(outcomes, np.flatnonzero(np.diff(outcomes["source"])) + 1) if len(self.rows) else ():
            source = self.members.sources[members["source"][0]]
            for settings, checksum in ([(source.settings, source.pattern_checksum)] if isinstance(source, Run)
                                       else source.member_settings(members["number"])):
                yield simulation_at_start(settings, checksum)

    def to_xarray(self) -> Any:
        """`table` as an xarray.Dataset, with a dimension for each parameter, or for each group that varies together. A
        missing member is NaN."""
        import xarray  # The package does not depend on it otherwise.

        dimensions = [name for name in self.parameters if name not in self.members.leaders]
        used = {name: np.unique(self.index(name), return_index=True, return_inverse=True) for name in dimensions}
        shape, arrays = [len(values) for values, _, _ in used.values()], {}
        for name in self.results:
            column = self[name]
            array = np.empty(shape, column.dtype) if len(self.rows) == math.prod(shape) else (
                np.full(shape, "", column.dtype) if name == "checksum" else np.full(shape, np.nan))
            array[tuple(places for _, _, places in used.values())] = column if used else column[0]
            arrays[name] = dimensions, array
        coordinates = {name: (leader, self.members.parameters[name].array[self.index(name)[used[leader][1]]])
                       for name in self.parameters for leader in [self.members.leader(name)]}
        return xarray.Dataset(arrays, coordinates, self.settings)

    def plot(self, *, against: Names = None, show: Names = None, where: Mapping[str, object] | None = None,
             log: Names = None, fit: bool = False, scale_x: NamedNumbers = None, scale_y: NamedNumbers = None,
             critical: NamedNumbers = None, axes: "Axes | Iterable[Axes] | None" = None) -> "Figure":
        """What `life-analysis plot` draws, as a matplotlib Figure. The keywords are its options, as in
        plot(against="density", show=["activity", "surviving"], log="y", scale_y={"size": 0.5}).

        With `axes`, one for each panel, it draws into those.
        """
        # Figures are built on this module, and matplotlib takes long to import.
        from ..figures.study_plot import plot_study

        options = plot_options(against, show, fit, log, scale_x, scale_y, critical)
        return plot_study(self.where(where), options, [] if axes is None else [*np.ravel(np.array(axes, object))])

    def ensemble(self) -> Ensemble:
        """What the fits and the figures of one combination are made from."""
        self._require_one_combination()
        self.require_members()
        if not self.runs:
            shared = self._shared_in_file_order()
            return average(self.choice, self.cells, self._outcomes_in_file_order(), *self._member_curves(),
                           shared=shared, followers=self.members.leaders)
        if len(self.runs) < len(self.rows):
            raise NoSeries(f"{self.runs[0].path} is an ordinary run, and its series can't be averaged with a study's; "
                           "give one or the other")
        recorded = replace(self, rows=self.rows[self.members.outcomes["points"][self.rows] > 0])
        if not len(recorded):
            raise NoSeries(f"{self.runs[0].path}: no statistics have been recorded")
        if len(recorded) < len(self.rows):
            warn(f"plots and fits leave out {counted(len(self.rows) - len(recorded), 'run')} with no statistics")
        outcomes = recorded._outcomes_in_file_order()
        return average(self.choice, self.cells, outcomes, *run_curves(recorded.runs, outcomes), recorded.runs,
                       self._notes(), shared=recorded._shared_in_file_order(), followers=self.members.leaders)

    def warn_of_notes(self) -> None:
        """Warns of ordinary runs whose final values rest on incomplete statistics."""
        for note in self._notes():
            warn(note)

    def _notes(self) -> list[str]:
        sources = np.unique(self.members.outcomes["source"][self.rows]) if any(self.members.notes) else ()
        return [note for source in sources for note in self.members.notes[source]]

    def _differs_from_previous(self, parameters: Iterable[str]) -> NDArray[np.bool_]:
        """For each member, whether one of these parameters differs from that of the member before. It is true for the
        first member."""
        differs: NDArray[np.bool_] = np.arange(len(self.rows)) == 0
        for name in parameters:
            differs[1:] |= np.diff(self.index(name)) != 0
        return differs

    @cached_property
    def _starts(self) -> Indices:
        """The index in `rows` at which each combination starts."""
        return np.flatnonzero(self._differs_from_previous(self.dimensions))

    def _require_one_combination(self) -> None:
        if len(self._starts) != 1:
            differing = ", ".join(name for name in self.dimensions if name not in self.choice)
            raise AnalysisError(f"these members differ in {differing}; choose with where(), or go through "
                                "combinations()" if len(self.rows) else "no member is finished")

    def _is_of_source(self, is_wanted: Callable[[Source], bool]) -> NDArray[np.bool_]:
        """For each member, whether `is_wanted` is true of the study or the run that it comes from."""
        sources = self.members.outcomes["source"][self.rows]
        return np.isin(sources, [number for number in np.unique(sources) if is_wanted(self.members.sources[number])])

    @cached_property
    def _file_order(self) -> Indices:
        """The permutation of `rows` that puts the members in the order of their files, in which they are quickest to
        read."""
        outcomes = self.members.outcomes
        order: Indices = np.lexsort((outcomes["number"][self.rows], outcomes["source"][self.rows]))
        return order

    def _shared_in_file_order(self) -> SharedSeeds | None:
        return self._shared[self._file_order] if self._shared else None

    def _outcomes_in_file_order(self) -> Records:
        outcomes: Records = self.members.outcomes[self.rows[self._file_order]]
        return outcomes

    def _by_source(self) -> Iterator[tuple[Source, Counts]]:
        """Each source that has some of the members, and their ascending numbers in it."""
        rows = self.rows[self._file_order]
        sources, starts = np.unique(self.members.outcomes["source"][rows], return_index=True)
        for source, numbers in zip(sources, np.split(self.members.outcomes["number"][rows], starts[1:])):
            yield self.members.sources[source], numbers

    def _member_curves(self) -> tuple[Counts, Iterator[Curves]]:
        """Gives a time axis for a study's members, and their curves on it, a batch of members at a time.

        The axis has the generations that every member has, and stops at the first by which all members have ended.
        """
        replace(self, are_chosen=False).require_members()
        outcomes, grids = self._outcomes_in_file_order(), []
        studies = [(source, numbers) for source, numbers in self._by_source() if isinstance(source, StudyFile)]
        for (study, numbers), source in zip(studies, np.unique(outcomes["source"])):
            points = outcomes["points"][outcomes["source"] == source].min()
            grids.append(study.generations(numbers, points, self.settings[GENERATIONS]))
        grid: Counts = reduce(np.intersect1d, grids)
        grid = grid[:np.searchsorted(grid, outcomes["generation"].max()) + 1]
        return grid, (curves for study, numbers in studies for curves in study.curves(numbers, grid))
