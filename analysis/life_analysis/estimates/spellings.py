"""Converts the value of a setting between the spelling that a user may type and the spelling that files store."""

import re
import warnings
from contextlib import suppress

from ..engine.simulation import Simulation
from ..errors import AnalysisError, AnalysisWarning
from ..geometry import COUNT_KEYS
from ..settings import DAMAGE, GENERATIONS, PATTERN, RULE, SEED, SIDES, SIZE

NEIGHBOURS = "universe.neighbours"
CHANCES_BY_COUNT = tuple(f"universe.{key}" for key in COUNT_KEYS)
# To learn a value's stored spelling, a simulation is made with it. For some settings, that simulation needs these other
# settings, so that any value fits. An empty universe needs no memory, however large it is.
SETTINGS_BESIDE: dict[str, dict[str, str]] = {
    **dict.fromkeys((PATTERN, "start.flip", DAMAGE), {SIZE: str(2 ** 30), "start.density": "0"}),
    **dict.fromkeys(("start.row", "start.column"), {"universe.boundary": "open", PATTERN: "block"}),
    "start.symmetry": {SIZE: "16"}}
COUNTING_RULE = re.compile(r"B(?P<birth>[0-8]*)/S(?P<survival>[0-8]*)")


def chance_by_rule(name: str, rule: str) -> str:
    """What the value `rule` of a chance by count stands for: "0" or "1", unless the rule goes by more than counts."""
    event, count = name.removeprefix("universe.").split("_")
    match = COUNTING_RULE.fullmatch(rule)
    return str(int(count in match[event])) if match else "rule"


def stored_spelling(name: str, typed: str) -> dict[str, str]:
    """The value of the setting `name` as used.ini would have it. A rule that implies other neighbours also gives
    universe.neighbours.

    The engine does the conversion. So the result is empty if the engine is missing, or refuses the value.
    """
    # The engine is asked about a setting whose every value suits any universe. Sizes and generations are spelt as seeds
    # are, and a chance by count is spelt as noise is.
    asked = SEED if name in (SIZE, *SIDES, GENERATIONS) else name
    asked = "universe.noise" if name in CHANCES_BY_COUNT else asked
    if name == GENERATIONS and typed.lower() in ("forever", "unlimited"):
        return {name: "forever"}
    if not (simulation := _simulation_with(asked, typed)):
        return {}
    used = simulation.settings
    # The stored settings leave some defaults out.
    found = {name: used.get(asked, typed.lower())}
    return found | ({NEIGHBOURS: used[NEIGHBOURS]} if name == RULE and used[NEIGHBOURS] != "moore" else {})


def pattern_checksum(typed: str) -> str:
    """The checksum of a pattern's cells. It is empty if the engine is missing, or cannot read the pattern."""
    simulation = _simulation_with(PATTERN, typed)
    return bytes(simulation._export().attributes["pattern_checksum"]).decode() if simulation else ""


def _simulation_with(name: str, value: str) -> Simulation | None:
    with warnings.catch_warnings(), suppress(AnalysisError):
        warnings.simplefilter("ignore", AnalysisWarning)
        return Simulation(None, comm=None, **(SETTINGS_BESIDE.get(name, {}) | {name: value}))
    return None
