"""The codes of growth on the plane, as text and as the three numbers that a study stores."""

import re
from collections.abc import Sequence

# The code of any growth that has no code of the form "yl..." with three numbers. It is stored as three zeros.
OBSERVED = "zz"
# The numbers of a member that has no growth code.
UNNAMED = (-1, -1, -1)
# The names of some codes under B3/S23. All patterns that grow at the same pace share a code, but the named patterns are
# by far the commonest of them.
LIFE_NAMES = {"yl144_1_16": "block-laying switch engine", "yl384_1_59": "glider-producing switch engine",
              "yl30_1_5": "period-30 glider gun"}


def growth_numbers(code: object) -> tuple[int, ...]:
    """The three numbers that stand for a growth code."""
    if linear := re.fullmatch(r"yl([0-9]{1,18})_([0-9]{1,18})_([0-9]{1,18})", str(code)):
        return tuple(map(int, linear.groups()))
    return (0, 0, 0) if code == OBSERVED else UNNAMED


def growth_code(numbers: Sequence[int]) -> str:
    """The code that three stored numbers stand for. It is empty for a member that does not grow, or that an earlier
    release stored."""
    if numbers[0] < 0:
        return ""
    return "yl" + "_".join(map(str, numbers)) if numbers[0] else OBSERVED
