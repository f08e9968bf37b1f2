"""Gathers the members of studies, and ordinary runs, into one table: what each was set to, and how it ended.

A setting that varies is kept as its sorted values and an index into them for each member. Sorting, grouping and
selecting a million members is then arithmetic on integers.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, compress, count, cycle
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import AnalysisError, warn
from ..files.run import Run
from ..files.study_file import Records, SearchFile, StudyFile
from ..geometry import NO_CHANCE
from ..series import Counts
from ..settings import (CHANCE_SEED, DAMAGE, GENERATIONS, PATTERN, RULE, SEED, SIDES, SIZE, full_name, number_of,
                        sorted_values)
from ..text import counted, progress
from .outcome import OUTCOME, UNKNOWN, member_outcomes, run_outcome
from .spellings import CHANCES_BY_COUNT, chance_by_rule

SYMMETRY = "start.symmetry"
# The settings that can set members apart, in the order of a table's columns.
PARAMETERS = (SIZE, *SIDES, "universe.boundary", "universe.rule", "universe.neighbours", *NO_CHANCE, "start.density",
              SYMMETRY, PATTERN, "start.row", "start.column", "start.flip", DAMAGE, GENERATIONS, CHANCE_SEED, SEED)
# The value that a setting has if a file leaves it out.
DEFAULTS = NO_CHANCE | {CHANCE_SEED: "seed", DAMAGE: "none", SYMMETRY: "none", "start.row": "centred",
                        "start.column": "centred"}

Source = StudyFile | Run
Indices = NDArray[np.intp]
# What --where asks for: settings, each with the values that a member may have.
Conditions = Sequence[tuple[str, list[str]]]


@dataclass(frozen=True)
class Parameter:
    """One setting across all members. `values` are its different values, and `index` says which of them each member
    has."""

    values: list[str]
    index: Indices

    @cached_property
    def array(self) -> NDArray[Any]:
        """The values as an array of numbers if they are all numbers, and otherwise as an array of texts."""
        # int is far quicker than number_of, which matters with many seeds.
        is_whole = all(map(str.isdecimal, self.values))
        numbers = [int(value) if is_whole else number_of(value) for value in self.values]
        if None in numbers:
            return np.array(self.values, object)
        # Left to itself, NumPy would round seeds from 2^63 on to floating point.
        is_huge = all(isinstance(number, int) for number in numbers) and (numbers[-1] or 0) >= 1 << 63
        return np.array(numbers, np.uint64 if is_huge else None)


@dataclass(frozen=True)
class Members:
    """The finished members of some studies and runs, which are the `sources`.

    `settings` are those that all sources share. `parameters` has every setting that decides the results, and `varying`
    names the parameters that differ between members. If every universe is square, universe.size stands in `varying` for
    both sides. `outcomes` has a record of the type OUTCOME for each member.

    `notes` has, for each source, any warnings that its final values rest on incomplete statistics. `leaders` is for
    settings that vary together, and maps each to the setting whose value decides its own. `has_left_out` says that some
    members were not read, because they could not meet the conditions of --where.
    """

    sources: Sequence[Source]
    settings: dict[str, str]
    parameters: dict[str, Parameter]
    varying: list[str]
    outcomes: Records
    notes: Sequence[Sequence[str]] = ()
    leaders: dict[str, str] = field(default_factory=dict)
    has_left_out: bool = False

    @cached_property
    def seeds(self) -> tuple[str, ...]:
        """The settings that means are taken over. start.chance_seed is not one of them in a soup search, which keeps
        separate totals for each of its values."""
        return (SEED,) if any(isinstance(source, SearchFile) for source in self.sources) else (SEED, CHANCE_SEED)

    @property
    def seeds_that_vary(self) -> list[str]:
        return [name for name in self.seeds if name in self.varying]

    @cached_property
    def draws(self) -> Indices:
        """A number for each member. Two members have the same number if their random draws have the same seed."""
        soups, given = self.parameters[SEED], self.parameters[CHANCE_SEED]
        if given.values == ["seed"]:
            return soups.index
        places = dict(zip(soups.values, count()))
        own = np.array([places.get(value, len(places) + place) for place, value in enumerate(given.values)])
        return np.where(np.isin(given.values, ["seed"])[given.index], soups.index, own[given.index])

    def leader(self, name: str) -> str:
        """The setting that stands for all those which vary together with this one."""
        return self.leaders.get(name, name)

    @cached_property
    def has_chance(self) -> NDArray[np.bool_]:
        """For each member, whether chance plays a part in its universe."""
        found = np.zeros(len(self.outcomes), bool)
        for name, plain in NO_CHANCE.items():
            parameter = self.parameters[name]
            is_chance = ~np.isin(parameter.values, ["0", "1", plain] if plain == "rule" else [plain])
            if is_chance.any():
                found |= is_chance[parameter.index]
        return found

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Loads a pickle. A pickle of release 1.1.0 lacks the newer settings and results, so they get their defaults or
        are marked as unknown."""
        self.__dict__.update({"leaders": {}} | state)
        if self.outcomes.dtype != OUTCOME:
            outcomes = np.zeros(len(self.outcomes), OUTCOME)
            outcomes[list(state["outcomes"].dtype.names)] = self.outcomes
            outcomes["activity_square"], outcomes["damage"] = np.nan, UNKNOWN
            first = np.broadcast_to(np.intp(0), len(outcomes))
            parameters = {name: Parameter([value], first) for name, value in DEFAULTS.items()} | self.parameters
            self.__dict__.update(outcomes=outcomes, parameters=parameters)
            self.note_who_looked()

    def note_who_looked(self) -> None:
        """Sets `looked` in each outcome, which says whether the member would have noticed that it had settled.

        That is so with run.stop_when_settled. Without that setting, only a universe with chance notices it, and not in
        release 1.1.0.
        """
        seeks = np.array([source.settings.get("run.stop_when_settled") != "no" for source in self.sources])
        is_search = np.array([isinstance(source, SearchFile) for source in self.sources])
        notices_freezing = is_search[self.outcomes["source"]] | ~np.isnan(self.outcomes["activity_square"])
        self.outcomes["looked"] = seeks[self.outcomes["source"]] | self.has_chance & notices_freezing


def gather_members(sources: Sequence[Source], conditions: Conditions = ()) -> Members:
    """Reads the finished members of all sources into one table.

    The `conditions` only save time: members that fail them may be left out, but need not be. So the caller must still
    select the members that it wants.
    """
    has_left_out = False
    patterns = iter(pattern_names(sources))
    all_outcomes, all_parameters, notes = [], [], [list[str]() for _ in sources]
    for number, source in enumerate(progress(sources, len(sources), "runs")):
        settings = DEFAULTS | source.settings
        listed: dict[str, Parameter] = {}
        if isinstance(source, Run):
            outcomes, notes[number] = run_outcome(source)
        else:
            wanted = _wanted_numbers(source, conditions)
            outcomes, listed = read_members(source, wanted)
            if wanted is not None:
                has_left_out = True
            elif isinstance(source, SearchFile) and source.waiting:
                warn(f"{source.path}: only {source.done} of {counted(source.members, 'member')} are finished. The "
                     f"census also counts {source.waiting} that the higher run.generations has to compute again, but "
                     "the longest lives leave those out; --restart computes them")
            elif (done := source.done if isinstance(source, SearchFile) else len(outcomes)) < source.members:
                warn(f"{source.path}: only {done} of {counted(source.members, 'member')} are finished. Those "
                     "that take longest may be missing, which would bias the means")
        outcomes["source"] = number
        first = np.broadcast_to(np.intp(0), len(outcomes))
        listed[PATTERN] = Parameter([next(patterns) for _ in _patterns(source)],
                                    listed[PATTERN].index if PATTERN in listed else first)
        all_outcomes.append(outcomes)
        all_parameters.append({name: Parameter([settings.get(name, "")], first) for name in PARAMETERS} | listed)
    parameters = {name: _joined([found[name] for found in all_parameters]) for name in PARAMETERS if name != SIZE}
    for name in CHANCES_BY_COUNT:
        if len(parameters[name].values) > 1:
            parameters[name] = with_chances_of_rule(name, parameters[name], parameters[RULE])
    rows, columns = (parameters[name] for name in SIDES)
    if rows.values == columns.values and np.array_equal(rows.index, columns.index):
        parameters = {SIZE: rows} | parameters
    is_search = any(isinstance(source, SearchFile) for source in sources)
    varying = [name for name, found in parameters.items()
               if (len(found.values) > 1 or name == SEED and is_search) and not (name in SIDES and SIZE in parameters)
               and (name != GENERATIONS or _limit_matters(sources))]
    fixed = {name: found.values[0] for name, found in parameters.items() if len(found.values) == 1}
    shared = {name: value for name, value in sources[0].settings.items()
              if name not in parameters and all(source.settings.get(name) == value for source in sources)}
    outcomes = all_outcomes[0] if len(sources) == 1 else np.concatenate(all_outcomes)
    members = Members(sources, fixed | shared, parameters, varying, outcomes, notes,
                      _leaders(sources, {name: parameters[name] for name in varying}), has_left_out)
    members.note_who_looked()
    return members


def _wanted_numbers(study: StudyFile, conditions: Conditions) -> Counts | None:
    """The numbers of the members that could meet the conditions, or None if all members must be read.

    Reading and checking a million members takes seconds, which this saves. It works only for a complete study that
    keeps its members, and only with conditions on lists of numbers.
    """
    if isinstance(study, SearchFile) or not (study.summary and study.summary["complete"]):
        return None
    wanted = {}
    for name, values in conditions:
        with suppress(AnalysisError):
            name = full_name(name, study.lists)
            if name not in (*SIDES, *CHANCES_BY_COUNT) and all(number_of(value) is not None for value in values):
                is_wanted = np.fromiter(map(set(values).__contains__, study.lists[name]), bool)
                if len(set(compress(study.lists[name], is_wanted))) == len(set(values)):
                    wanted[name] = is_wanted
    return study.numbers_with(wanted) if wanted else None


def with_chances_of_rule(name: str, chance: Parameter, rules: Parameter) -> Parameter:
    """Takes the chance by count `name`, and replaces its value `rule` with the 0 or 1 that each member's rule gives."""
    if "rule" not in chance.values or not len(chance.index):
        return chance
    follows_rule = chance.index == chance.values.index("rule")
    given = [value for value in chance.values if value != "rule"]
    used, rule = np.unique(rules.index[follows_rule], return_inverse=True)
    index = np.array([given.index(value) if value != "rule" else 0 for value in chance.values])[chance.index]
    index[follows_rule] = len(given) + rule
    return _joined([Parameter(given + [chance_by_rule(name, rules.values[place]) for place in used], index)])


def _leaders(sources: Sequence[Source], varying: dict[str, Parameter]) -> dict[str, str]:
    """Makes Members.leaders for the lists that study.together has tied.

    Among tied lists, the leader is the first whose value decides the values of the others. There may be no leader, if
    values repeat or if the study is pooled with one that varies those settings freely.
    """
    leaders: dict[str, str] = {}
    for tie in (tie for source in sources if isinstance(source, StudyFile) for tie in source.ties):
        tied = {*tie, *(SIDES if SIZE in tie else ()), *([SIZE] if set(SIDES) & set(tie) else ())}
        names = [name for name in varying if name in tied and name not in (*leaders, *leaders.values())]
        settings = [name for name in names if name not in (SEED, CHANCE_SEED)] or names[::-1]
        for leader in settings:
            decided = [name for name in names if _decides(varying[leader], varying[name])]
            if set(settings) <= set(decided):
                leaders |= {name: leader for name in decided if name != leader}
                break
    return leaders


def _decides(leader: Parameter, other: Parameter) -> bool:
    """Whether all members with the same value of `leader` also have the same value of `other`."""
    of_value = np.zeros(len(leader.values), np.intp)
    of_value[leader.index] = other.index
    return bool(np.array_equal(of_value[leader.index], other.index))


def pattern_names(sources: Sequence[Source]) -> list[str]:
    """For each start.pattern of each source, a name that is the same for equal cells and differs otherwise.

    The path won't do, since a file can be copied or edited. So equal patterns all take the name that comes first,
    and a name that stands for different patterns gets their checksums added.
    """
    patterns = [pattern for source in sources for pattern in _patterns(source)]
    written = [name for name, _ in patterns]
    if len(sources) == 1:  # A study's own list stays as it was given, even if two patterns have the same cells.
        return written
    checksum_of = {name: checksum for name, checksum in patterns if checksum}
    contents = [checksum or checksum_of.get(name) or name for name, checksum in patterns]
    names: dict[str, str] = {}
    for content, name in zip(contents, written):
        names.setdefault(content, name)
    uses = Counter(names.values())
    return [names[content] + (f" ({content})" if uses[names[content]] > 1 else "") for content in contents]


def patterns_with_checksum(sources: Sequence[Source], checksum: str) -> list[str]:
    """The names, as pattern_names gives them, of the patterns that have these cells."""
    checksums = (own for source in sources for _, own in _patterns(source))
    return [name for name, own in zip(pattern_names(sources), checksums) if own == checksum]


def _patterns(source: Source) -> list[tuple[str, str | None]]:
    """Each value that start.pattern has, and the checksum of its cells."""
    if isinstance(source, Run):
        return [(source.settings.get(PATTERN, ""), source.pattern_checksum)]
    return list(zip(source.lists.get(PATTERN, [source.settings.get(PATTERN, "")]), source.pattern_checksums))


def read_members(study: StudyFile, wanted: Counts | None = None) -> tuple[Records, dict[str, Parameter]]:
    """Reads the outcomes of a study's finished members, or only of the `wanted` ones. The second result has the
    members' values of each setting that is listed, or that a pattern or a rule decided."""
    most = sum(len(each.examples) for each in study.tally.values()) if isinstance(study, SearchFile) else study.members
    most = most if wanted is None else len(wanted)
    outcomes, choices = np.empty(most, OUTCOME), np.empty((len(study.lists), most), np.intp)
    # The size that a pattern gives depends on whether it is on the plane. So in a study that lists boundaries, no
    # model has the size, and it is taken from each member's own row.
    sides = {name: np.empty(most, np.int64) for name in SIDES
             if "universe.boundary" in study.lists and name not in study.settings | study.lists}
    done = 0
    for numbers, fields, chosen in study.finished(wanted=wanted):
        place = slice(done, done + len(numbers))
        outcomes[place] = member_outcomes(fields, *study.extras(numbers))
        outcomes["number"][place] = numbers
        outcomes["lifespan"][place], outcomes["growth"][place] = study.fates(numbers)
        choices[:, place] = chosen.T[:len(choices)]
        for name, side in sides.items():
            side[place] = fields[name.removeprefix("universe.")]
        done = place.stop
    listed = {name: Parameter(values, index[:done]) for (name, values), index in zip(study.lists.items(), choices)}
    for name in sides if done else ():
        lengths, index = np.unique(sides[name][:done], return_inverse=True)
        listed[name] = Parameter([str(length) if length > 0 else "" for length in lengths], index)
    model = np.zeros(done, np.intp)
    # Rules that vary together with the patterns have one model for each pattern.
    for name in [PATTERN] if len(study.models) == len(study.lists.get(PATTERN, ())) else [PATTERN, RULE]:
        model = model * len(listed[name].values) + listed[name].index if name in listed else model
    return outcomes[:done], listed | ({name: listed[SIZE] for name in SIDES} if SIZE in listed else {}) | {
        name: Parameter(values, model) for name, values in model_values(study).items()}


def model_values(study: StudyFile) -> dict[str, list[str]]:
    """For each setting that a pattern or a rule may decide, its value in each of StudyFile.models. An unknown value is
    empty."""
    rules = study.lists.get(RULE, [""])
    values = {name: [model.get(name, study.settings.get(name, "")) for model in study.models]
              for name in dict.fromkeys(name for model in study.models for name in model)}
    if RULE in values:
        values[RULE] = [used or typed for used, typed in zip(values[RULE], cycle(rules))]
    return values


def _limit_matters(sources: Sequence[Source]) -> bool:
    """Whether run.generations sets members apart into different combinations.

    It always does if a study is among the sources. For ordinary runs alone, it does only if different limits ended them
    before they settled. So the seeds that needed a higher limit to settle are averaged with the rest.
    """
    runs = [source for source in sources if isinstance(source, Run)]
    return len(runs) < len(sources) or len({run.settings.get(GENERATIONS) for run in runs if not run.repeat}) > 1


def _is_ascending(values: list[str]) -> bool:
    """Whether the values are whole numbers in ascending order, as seeds mostly are. Checking that is far quicker than
    sorting."""
    with suppress(ValueError, OverflowError):
        return bool((np.diff(np.fromiter(map(int, values), np.int64, len(values))) > 0).all())
    return False


def _joined(parts: list[Parameter]) -> Parameter:
    """Joins the members of several Parameters into one, whose values are sorted and distinct."""
    if len(parts) == 1 and len(parts[0].values) > 1 and _is_ascending(parts[0].values):
        return parts[0]
    values = sorted_values(list(dict.fromkeys(chain.from_iterable(part.values for part in parts))))
    if len(values) == 1:
        return Parameter(values, np.broadcast_to(np.intp(0), sum(len(part.index) for part in parts)))
    if len(parts) == 1 and values == parts[0].values:
        return parts[0]
    place = {value: index for index, value in enumerate(values)}
    return Parameter(values, np.concatenate([np.array([place[value] for value in part.values], np.intp)[part.index]
                                             for part in parts]))
