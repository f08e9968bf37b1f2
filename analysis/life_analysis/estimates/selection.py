"""Selects members for --where and Study.where. A value may be given in any spelling that life-mpi takes."""

from collections.abc import Iterable
from itertools import compress, count

import numpy as np
from numpy.typing import NDArray

from ..errors import AnalysisError
from ..settings import PATTERN, RULE, SEED, number_of
from .members import Members, Parameter, patterns_with_checksum, with_chances_of_rule
from .spellings import CHANCES_BY_COUNT, chance_by_rule, pattern_checksum, stored_spelling

MOST_NAMED_VALUES = 20


def matching(members: Members, name: str, wanted: Iterable[object]) -> NDArray[np.bool_]:
    """Whether each member has one of the values. A value that the setting never has is refused."""
    parameter, rules = members.parameters[name], members.parameters[RULE]
    if name in CHANCES_BY_COUNT:
        parameter = with_chances_of_rule(name, parameter, rules)
    texts = [*map(str, wanted)]
    # `places` gets only the wanted seeds, because a dict of a million seeds would take long to make.
    is_needed = set(texts).__contains__ if name == SEED else lambda _: True
    places = {parameter.values[place]: place for place in compress(count(), map(is_needed, parameter.values))}
    matches, is_wanted = np.zeros(len(members.outcomes), bool), np.zeros(len(parameter.values), bool)
    for text in texts:
        if name in CHANCES_BY_COUNT and text.lower() == "rule":
            of_rule = np.array([places.get(chance_by_rule(name, rule), -1) for rule in rules.values])
            found = parameter.index == of_rule[rules.index]
        elif (place := _place(parameter, places, text)) is not None:
            is_wanted[place] = True
            continue
        elif name == PATTERN:
            names = patterns_with_checksum(members.sources, pattern_checksum(text))
            found = np.isin(parameter.index, [places[each] for each in names])
        else:
            found = _has_all(members, name, parameter, places, stored_spelling(name, text))
        if not found.any():
            values = parameter.values
            named = values if len(values) <= MOST_NAMED_VALUES else [*values[:MOST_NAMED_VALUES - 1], "…", values[-1]]
            raise AnalysisError(f"no member has {name} = {text}; its values are {', '.join(named)}")
        matches |= found
    matches |= is_wanted[parameter.index]
    return matches


def _place(parameter: Parameter, places: dict[str, int], text: str) -> int | None:
    """The index of the parameter's value that is this text, or that is the same number. It is None if there is no such
    value."""
    number = number_of(text)
    if text in places or number is None:
        return places.get(text)
    return next((place for place, value in enumerate(parameter.values) if number_of(value) == number), None)


def _has_all(members: Members, name: str, parameter: Parameter, places: dict[str, int],
             spelt: dict[str, str]) -> NDArray[np.bool_]:
    """For each member, whether it has all the values in `spelt`, which is a result of stored_spelling. If `spelt` is
    empty, no member matches."""
    place = _place(parameter, places, spelt[name]) if spelt else None
    found: NDArray[np.bool_] = parameter.index == (-1 if place is None else place)
    for other in spelt.keys() - {name}:
        found &= np.isin(members.parameters[other].values, [spelt[other]])[members.parameters[other].index]
    return found
