"""Reads settings in the form of used.ini, of which every HDF5 file also has a copy. Sorts and labels their values."""

import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from .errors import AnalysisError, DamagedFile

SEED, PATTERN, RULE, GENERATIONS = "start.seed", "start.pattern", "universe.rule", "run.generations"
CHANCE_SEED, DAMAGE = "start.chance_seed", "start.damage"
SIZE, SIDES = "universe.size", ("universe.rows", "universe.columns")
LONGEST_VALUE_IN_LABEL = 40
NUMBER = re.compile(r"-?[0-9]+(\.[0-9]*)?(e[-+]?[0-9]+)?")


def parse_settings(text: str, source: Path) -> dict[str, str]:
    """Gives the values under names such as "start.seed", in the text's order. `source` names the text in an error.

    life-mpi has written the text, with one line for each setting. Every call of Simulation.set parses such a text, for
    which configparser would be too slow.
    """
    settings, section = {}, ""
    for line in filter(None, map(str.strip, text.split("\n"))):
        if line[0] == "[" and line[-1] == "]":
            section = line[1:-1]
        elif line[0] not in "#;":
            key, equals, value = line.partition("=")
            if not (section and equals):
                raise DamagedFile(f"{source}: the run's settings are corrupt: {line!r:.80} is not a setting")
            settings[f"{section}.{key.rstrip()}"] = _unquoted(value.lstrip()) if line[-1] in "'\"" else value.lstrip()
    return settings


def _unquoted(value: str) -> str:
    """Removes the quotes from a value. life-mpi writes a value bare, in double quotes, or as $'...' with \\xHH for
    awkward bytes."""
    if len(value) > 2 and value.startswith("$'") and value.endswith("'"):
        escaped = value[2:-1].encode(errors="surrogateescape")
        raw = re.sub(rb"\\x([0-9a-fA-F]{2})", lambda match: bytes([int(match[1], 16)]), escaped)
        return raw.decode(errors="surrogateescape")
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] == '"' else value


def number_of(value: str) -> float | None:
    """The number that a setting's value stands for, if it is one. A whole number stays exact."""
    if value == "forever":
        return math.inf
    match = NUMBER.fullmatch(value)
    if not match:
        return None
    return float(value) if match[1] or match[2] else int(value)


def value_order(value: str) -> tuple[float, list[str | int]]:
    """A key that sorts numbers as numbers and before any text, and "run9" before "run10"."""
    number = number_of(value)
    if number is not None:
        return number, []
    return math.inf, [int(part) if index % 2 else part for index, part in enumerate(re.split("([0-9]{1,20})", value))]


def sorted_values(values: Sequence[str]) -> list[str]:
    """Sorts a setting's values by value_order."""
    # Sorting by int is ten times as fast, which matters with a million seeds.
    is_whole = all(map(str.isdecimal, values)) and max(map(len, values), default=0) <= 20
    return sorted(values, key=int) if is_whole else sorted(values, key=value_order)


def full_name(name: str, known: Iterable[str]) -> str:
    """Finds a setting by its full name or by its key alone, spelt in any way that life-mpi takes."""
    wanted, names = name.strip().lower().replace("-", "_").replace("neighbors", "neighbours"), list(known)
    for candidate in names:
        if wanted in (candidate, candidate.partition(".")[2]):
            return candidate
    raise AnalysisError(f"{name} is none of the settings that can be used here: {', '.join(names)}")


def settings_label(settings: dict[str, str]) -> list[str]:
    return [f"{key.partition('.')[2]} = {shortened(value) or 'none'}" for key, value in settings.items()]


def shortened(value: str) -> str:
    """A value for a label. A long one loses its middle."""
    half = LONGEST_VALUE_IN_LABEL // 2
    return value if len(value) <= LONGEST_VALUE_IN_LABEL else f"{value[:half]}…{value[-half:]}"


def differing_keys(all_settings: Sequence[dict[str, str]]) -> list[str]:
    """The names of the settings that do not have the same value in all of these dicts."""
    keys = dict.fromkeys(key for settings in all_settings for key in settings)
    return [key for key in keys if len({settings.get(key, "") for settings in all_settings}) > 1]
