"""Reads the stored spellings of a rule and its neighbours, and writes them in Golly's notation."""

import base64
import json
import re
from itertools import product

import numpy as np

from ..errors import AnalysisError
from ..geometry import Universe

# The neighbourhoods that Golly names by a letter after the rule.
SUFFIXES = {"moore": "", "von-neumann": "V", "hexagonal": "H"}
# A range of counts in a rule is cut off here, so that a huge number in a file cannot make a huge set.
MOST_NEIGHBOURS = 17 * 17
Offsets = list[tuple[int, int]]
CROSS = [(0, -1), (-1, 0), (1, 0), (0, 1)]
NAMED_OFFSETS = {"von-neumann": CROSS, "hexagonal": [*CROSS, (-1, -1), (1, 1)],
                 "moore": [*CROSS, (-1, -1), (1, 1), (1, -1), (-1, 1)]}


def birth_and_survival(rule: str) -> tuple[set[int], set[int]]:
    """The counts of neighbours that give a birth, and those that let a cell survive. The stored spellings are "B3/S23",
    "B3,10/S2-3" for larger neighbourhoods, and "345/2/4"."""
    halves = (re.fullmatch(r"B(?P<birth>[0-9,-]*)/S(?P<survival>[0-9,-]*)", rule)
              or re.fullmatch(r"(?P<survival>[0-9,-]*)/(?P<birth>[0-9,-]*)/[0-9]+", rule))
    if not halves:
        raise AnalysisError(f"cannot read the rule '{rule}'")
    item = r"([0-9]+)(?:-([0-9]+))?" if re.search("[,-]", rule) else r"([0-9])()"
    birth, survival = ({count for low, high in re.findall(item, half)
                        for count in range(int(low), min(int(high or low), MOST_NEIGHBOURS) + 1)}
                       for half in halves.group("birth", "survival"))
    return birth, survival


def golly_rule(universe: Universe) -> str | None:
    """The rule with its neighbours, or None where Golly has no notation for them."""
    if universe.neighbours in SUFFIXES:
        return universe.rule + SUFFIXES[universe.neighbours]
    birth, survival = birth_and_survival(universe.rule)
    offsets = offsets_of(universe.neighbours)
    reach = max((abs(step) for offset in offsets for step in offset), default=0)
    if reach > 1:
        return _larger_than_life(offsets, reach, birth, survival, universe.states)
    return _table(offsets, birth, survival) + (f"/{universe.states}" if universe.states > 2 else "")


def golly_inverts(universe: Universe) -> bool:
    """Whether the rule has B0 and two states, so that Golly keeps the negative of some generations."""
    if universe.rule.startswith("MAP"):
        return universe.states == 2 and not re.match("MAP[A-Za-f]", universe.rule)
    return universe.states == 2 and bool(re.search("(^|,)B0", universe.rule))


def golly_grid(universe: Universe) -> str:
    """The suffix of a rule that gives the boundary and the size. Without one, Golly's universe is the plane."""
    return "" if universe.is_plane else f":{'T' if universe.is_torus else 'P'}{universe.columns},{universe.rows}"


def offsets_of(text: str) -> Offsets:
    """The (column step, row step) of each neighbour, from the name of a neighbourhood or from a list."""
    if text in NAMED_OFFSETS:
        return NAMED_OFFSETS[text]
    try:
        return [(int(column), int(row)) for column, row in json.loads(text)]
    except (ValueError, TypeError) as error:
        raise AnalysisError(f"cannot read the neighbours '{text}'") from error


def _table(offsets: Offsets, birth: set[int], survival: set[int]) -> str:
    """The rule in Golly's MAP notation, which has one bit for each of the 512 ways to fill 3 x 3 cells."""
    outcomes = [sum(cells[3 * row + column + 4] for column, row in offsets) in (birth, survival)[cells[4]]
                for cells in product((0, 1), repeat=9)]
    return "MAP" + base64.b64encode(np.packbits(outcomes).tobytes()).decode().rstrip("=")


def _larger_than_life(offsets: Offsets, reach: int, birth: set[int], survival: set[int], states: int) -> str | None:
    """The rule in the notation of Larger than Life, or None if that cannot express it. The neighbours must be a full
    square, diamond or disc, and the counts for birth and for survival must each be one range."""
    has_middle = (0, 0) in offsets
    square = [step for step in product(range(-reach, reach + 1), repeat=2) if has_middle or step != (0, 0)]
    shapes = {"M": square, "N": [(x, y) for x, y in square if abs(x) + abs(y) <= reach],
              "C": [(x, y) for x, y in square if x * x + y * y <= reach * reach + reach]}
    shape = next((letter for letter, steps in shapes.items() if steps == sorted(offsets)), None)
    if not shape or any(not c or len(c) != max(c) - min(c) + 1 for c in (birth, survival)):
        return None
    return (f"R{reach},C{states if states > 2 else 0},M{int(has_middle)},S{min(survival)}..{max(survival)},"
            f"B{min(birth)}..{max(birth)},N{shape}")
