"""Reads and checks summary.json, which says how the last job of a run or a study ended."""

import json
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import DamagedFile

NUMBER = (int, float)
# The keys that a run's summary.json must have, each with the types that its value may have.
REQUIRED_KEYS: dict[str, tuple[type, ...]] = {
    "complete": (bool,), "stopped_by": (str,), "generation": (int,), "population": (int,),
    "checksum": (str, type(None)), "settled": (dict, type(None)), "ranks": (int,), "grid": (list,), "kernel": (str,),
    "halo_depth": (int,), "cell_updates_per_second": NUMBER, "seconds": (dict,),
}
KEYS_OF_CELLS = ("generation", "population", "checksum")
REQUIRED_OF_STUDY: dict[str, tuple[type, ...]] = {
    "complete": (bool,), "stopped_by": (str,), "members": (int,), "seconds": (dict,)}


@dataclass(frozen=True)
class Settled:
    """How a universe repeats. `generation` is the first whose state recurs, or an upper bound on that if
    `generation_is_upper_bound`. `period` is the least period."""

    generation: int
    period: int
    generation_is_upper_bound: bool = False


@dataclass(frozen=True)
class Steady:
    """The population repeats from `generation` on, with the least period `period`. The cells need not."""

    generation: int
    period: int


def read_summary(path: Path, required: dict[str, tuple[type, ...]] = REQUIRED_KEYS) -> dict[str, Any] | None:
    """The file's content, with its types checked. The result is None while a job runs, after a job was killed, and
    after a job was stopped during its set-up, for which there is read_setup_stop."""
    summary = _read_object(path)
    if summary is None or _is_of_setup_stop(summary):
        return None
    check_keys(path, summary, required)
    if summary.get("steady") is not None:
        check_keys(path, summary, {"steady": (dict,)})
    return summary


def read_setup_stop(path: Path) -> dict[str, Any] | None:
    """If the last job was stopped during its set-up, this gives the file's content without the keys that describe
    cells, because the job had none yet. Otherwise it gives None."""
    summary = _read_object(path)
    if summary is None or not _is_of_setup_stop(summary):
        return None
    check_keys(path, summary, {key: types for key, types in REQUIRED_KEYS.items() if key not in KEYS_OF_CELLS})
    return {key: value for key, value in summary.items() if key not in KEYS_OF_CELLS}


def _is_of_setup_stop(summary: dict[str, Any]) -> bool:
    return summary.get("population", 0) is None and summary.get("progressed") is False


def _read_object(path: Path) -> dict[str, Any] | None:
    try:
        summary = json.loads(path.read_bytes().decode(errors="surrogateescape"))
    except FileNotFoundError:
        return None
    except ValueError as error:
        raise DamagedFile(f"{path}: corrupt: {error}") from error
    if not isinstance(summary, dict):
        raise DamagedFile(f"{path}: corrupt: not a JSON object")
    return summary


def check_keys(path: Path, found: dict[str, Any], wanted: dict[str, tuple[type, ...]]) -> None:
    """Raises DamagedFile unless each wanted key of a JSON object has one of its types, and a possible value."""
    for key, types in wanted.items():
        if key not in found or not isinstance(found[key], types) or not _is_sound(key, found[key]):
            raise DamagedFile(f"{path}: corrupt: '{key}' is missing or has an impossible value")


def _is_sound(key: str, value: Any) -> bool:
    if key in ("settled", "steady"):
        return value is None or (_is_whole(value.get("generation"), 0) and _is_whole(value.get("period"), 1)
                                 and _is_whole(value.get("count_period", 1), 1))
    if key == "checksum":
        return value is None or bool(re.fullmatch("[0-9a-f]{16}", value))
    if key == "seconds":
        return all(isinstance(seconds, NUMBER) for seconds in value.values())
    if key in ("ranks", "rows", "columns"):
        return _is_whole(value, 1)
    return not isinstance(value, NUMBER) or 0 <= value < math.inf


def _is_whole(value: Any, least: int) -> bool:
    return isinstance(value, int) and value >= least
