"""The same value of a setting in other words: as a user may type it, and as a rule implies it."""

import re
import warnings
from contextlib import suppress

from ..engine.simulation import Simulation
from ..errors import AnalysisError, AnalysisWarning
from ..geometry import COUNT_KEYS
from ..settings import DAMAGE, GENERATIONS, PATTERN, RULE, SEED, SIDES, SIZE

NEIGHBOURS = "universe.neighbours"
CHANCES_BY_COUNT = tuple(f"universe.{key}" for key in COUNT_KEYS)
# What a universe needs in order to take any value of a setting. An empty one needs no memory, however large it is.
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
    """A value as used.ini would have it, together with any neighbours that a rule brings. The engine is asked, so
    the result is empty if that is missing, or does not take the value."""
    # Sizes and generations are spelt as seeds are, and a chance as noise is. Those suit any universe.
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
    """That of a pattern's cells, or empty if the engine cannot tell."""
    simulation = _simulation_with(PATTERN, typed)
    return bytes(simulation._export().attributes["pattern_checksum"]).decode() if simulation else ""


def _simulation_with(name: str, value: str) -> Simulation | None:
    with warnings.catch_warnings(), suppress(AnalysisError):
        warnings.simplefilter("ignore", AnalysisWarning)
        return Simulation(None, comm=None, **(SETTINGS_BESIDE.get(name, {}) | {name: value}))
    return None
