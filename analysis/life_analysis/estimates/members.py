"""Gathers the members of studies, and ordinary runs, into one table: what each was set to, and how it ended.

A setting that varies is kept as its sorted values and an index into them for each member. Sorting, grouping and
selecting a million members is then arithmetic on integers.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import warn
from ..files.run import Run
from ..files.study_file import Records, SearchFile, StudyFile
from ..geometry import NO_CHANCE
from ..settings import CHANCE_SEED, DAMAGE, GENERATIONS, PATTERN, RULE, SEED, SIDES, SIZE, number_of, sorted_values
from ..text import counted, progress
from .outcome import OUTCOME, UNKNOWN, member_outcomes, run_outcome

SYMMETRY = "start.symmetry"
# The settings that can set members apart, in the order of a table's columns.
PARAMETERS = (SIZE, *SIDES, "universe.boundary", "universe.rule", "universe.neighbours", *NO_CHANCE, "start.density",
              SYMMETRY, PATTERN, "start.row", "start.column", "start.flip", DAMAGE, GENERATIONS, CHANCE_SEED, SEED)
# What a file means where it leaves these out.
DEFAULTS = NO_CHANCE | {CHANCE_SEED: "seed", DAMAGE: "none", SYMMETRY: "none"}

Source = StudyFile | Run
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Parameter:
    """A setting's values, and which of them each member has."""

    values: list[str]
    index: Indices

    @cached_property
    def array(self) -> NDArray[Any]:
        """The values as numbers if they all are, and else as text."""
        numbers = [number_of(value) for value in self.values]
        if None in numbers:
            return np.array(self.values, object)
        # Left to itself, NumPy would round seeds from 2^63 on to floating point.
        is_huge = all(isinstance(number, int) for number in numbers) and (numbers[-1] or 0) >= 1 << 63
        return np.array(numbers, np.uint64 if is_huge else None)


@dataclass(frozen=True)
class Members:
    """`settings` are those that all sources share. `parameters` has all that decide the results.

    `varying` names those of them that differ. If every universe is square, its size stands there for both sides.
    `notes` has, for each source, what its means over the last generations lack.
    """

    sources: Sequence[Source]
    settings: dict[str, str]
    parameters: dict[str, Parameter]
    varying: list[str]
    outcomes: Records
    notes: Sequence[Sequence[str]] = ()

    @property
    def seed(self) -> str:
        """The setting that means are taken over. Members that share a soup are no independent samples beside those
        that do not, so start.chance_seed is that only while start.seed stays the same."""
        return CHANCE_SEED if CHANCE_SEED in self.varying and SEED not in self.varying else SEED

    @cached_property
    def has_chance(self) -> NDArray[np.bool_]:
        found = np.zeros(len(self.outcomes), bool)
        for name, plain in NO_CHANCE.items():
            parameter = self.parameters[name]
            is_chance = ~np.isin(parameter.values, ["0", "1", plain] if plain == "rule" else [plain])
            if is_chance.any():
                found |= is_chance[parameter.index]
        return found

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle of release 1.1.0 lacks the newer settings and results."""
        self.__dict__.update(state)
        if self.outcomes.dtype != OUTCOME:
            outcomes = np.zeros(len(self.outcomes), OUTCOME)
            outcomes[list(state["outcomes"].dtype.names)] = self.outcomes
            outcomes["activity_square"], outcomes["damage"] = np.nan, UNKNOWN
            first = np.broadcast_to(np.intp(0), len(outcomes))
            parameters = {name: Parameter([value], first) for name, value in DEFAULTS.items()} | self.parameters
            self.__dict__.update(outcomes=outcomes, parameters=parameters)
            self.note_who_looked()

    def note_who_looked(self) -> None:
        """Without run.stop_when_settled, only a universe with chance notices that it has settled."""
        seeks = np.array([source.settings.get("run.stop_when_settled") != "no" for source in self.sources])
        is_search = np.array([isinstance(source, SearchFile) for source in self.sources])
        notices_freezing = is_search[self.outcomes["source"]] | ~np.isnan(self.outcomes["activity_square"])
        self.outcomes["looked"] = seeks[self.outcomes["source"]] | self.has_chance & notices_freezing


def gather_members(sources: Sequence[Source]) -> Members:
    patterns = iter(pattern_names(sources))
    all_outcomes, all_parameters, notes = [], [], [list[str]() for _ in sources]
    for number, source in enumerate(progress(sources, len(sources), "runs")):
        settings = DEFAULTS | source.settings
        listed: dict[str, Parameter] = {}
        if isinstance(source, Run):
            outcomes, notes[number] = run_outcome(source)
        else:
            outcomes, listed = read_members(source)
            if (done := source.done if isinstance(source, SearchFile) else len(outcomes)) < source.members:
                warn(f"{source.path}: only {done} of {counted(source.members, 'member')} are finished. Those "
                     "that take longest may be missing, which would bias the means")
        outcomes["source"] = number
        first = np.broadcast_to(np.intp(0), len(outcomes))
        listed[PATTERN] = Parameter([next(patterns) for _ in _patterns(source)],
                                    listed[PATTERN].index if PATTERN in listed else first)
        all_outcomes.append(outcomes)
        all_parameters.append({name: Parameter([settings.get(name, "")], first) for name in PARAMETERS} | listed)
    parameters = {name: _joined([found[name] for found in all_parameters]) for name in PARAMETERS if name != SIZE}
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
    members = Members(sources, fixed | shared, parameters, varying, outcomes, notes)
    members.note_who_looked()
    return members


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


def _patterns(source: Source) -> list[tuple[str, str | None]]:
    """Each value that start.pattern has, and the checksum of its cells."""
    if isinstance(source, Run):
        return [(source.settings.get(PATTERN, ""), source.pattern_checksum)]
    return list(zip(source.lists.get(PATTERN, [source.settings.get(PATTERN, "")]), source.pattern_checksums))


def read_members(study: StudyFile) -> tuple[Records, dict[str, Parameter]]:
    """The outcomes of the finished members, and their values of each listed setting."""
    most = sum(len(each.examples) for each in study.tally.values()) if isinstance(study, SearchFile) else study.members
    outcomes, choices = np.empty(most, OUTCOME), np.empty((len(study.lists), most), np.intp)
    # Beside a list of boundaries, a pattern's size depends on whether it is on the plane, so no model has it.
    sides = {name: np.empty(most, np.int64) for name in SIDES
             if "universe.boundary" in study.lists and name not in study.settings | study.lists}
    count = 0
    for numbers, fields, chosen in study.finished():
        place = slice(count, count + len(numbers))
        outcomes[place] = member_outcomes(fields, *study.extras(numbers))
        outcomes["number"][place] = numbers
        outcomes["lifespan"][place], outcomes["growth"][place] = study.fates(numbers)
        choices[:, place] = chosen.T[:len(choices)]
        for name, side in sides.items():
            side[place] = fields[name.removeprefix("universe.")]
        count = place.stop
    listed = {name: Parameter(values, index[:count]) for (name, values), index in zip(study.lists.items(), choices)}
    for name in sides if count else ():
        lengths, index = np.unique(sides[name][:count], return_inverse=True)
        listed[name] = Parameter([str(length) if length > 0 else "" for length in lengths], index)
    model = np.zeros(count, np.intp)
    for name in PATTERN, RULE:
        model = model * len(listed[name].values) + listed[name].index if name in listed else model
    return outcomes[:count], listed | ({name: listed[SIZE] for name in SIDES} if SIZE in listed else {}) | {
        name: Parameter(values, model) for name, values in model_values(study).items()}


def model_values(study: StudyFile) -> dict[str, list[str]]:
    """For each setting that a pattern or a rule may decide, its value in each model. What is unknown is empty."""
    rules = study.lists.get(RULE, [""])
    values = {name: [model.get(name, study.settings.get(name, "")) for model in study.models]
              for name in dict.fromkeys(name for model in study.models for name in model)}
    if RULE in values:
        values[RULE] = [used or typed for used, typed in zip(values[RULE], cycle(rules))]
    return values


def _limit_matters(sources: Sequence[Source]) -> bool:
    """Whether run.generations sets members apart. Ordinary runs stay together unless different limits ended them, so
    that the seeds which needed a higher limit to settle are averaged with the rest."""
    runs = [source for source in sources if isinstance(source, Run)]
    return len(runs) < len(sources) or len({run.settings.get(GENERATIONS) for run in runs if not run.repeat}) > 1


def _joined(parts: list[Parameter]) -> Parameter:
    values = sorted_values(list(dict.fromkeys(value for part in parts for value in part.values)))
    if len(values) == 1:
        return Parameter(values, np.broadcast_to(np.intp(0), sum(len(part.index) for part in parts)))
    if len(parts) == 1 and values == parts[0].values:
        return parts[0]
    place = {value: index for index, value in enumerate(values)}
    return Parameter(values, np.concatenate([np.array([place[value] for value in part.values], np.intp)[part.index]
                                             for part in parts]))
