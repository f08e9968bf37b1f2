"""The codes of growth on the plane, as text and as the three numbers that a study stores."""

import re
from collections.abc import Sequence

OBSERVED = "zz"
UNNAMED = (-1, -1, -1)
# Under B3/S23. A code belongs to everything that grows at the same pace, and these are by far the commonest.
LIFE_NAMES = {"yl144_1_16": "block-laying switch engine", "yl384_1_59": "glider-producing switch engine",
              "yl30_1_5": "period-30 glider gun"}


def growth_numbers(code: object) -> tuple[int, ...]:
    if linear := re.fullmatch(r"yl([0-9]{1,18})_([0-9]{1,18})_([0-9]{1,18})", str(code)):
        return tuple(map(int, linear.groups()))
    return (0, 0, 0) if code == OBSERVED else UNNAMED


def growth_code(numbers: Sequence[int]) -> str:
    """It is empty for a member that does not grow, or that an earlier release stored."""
    return "" if numbers[0] < 0 else "yl" + "_".join(map(str, numbers)) if numbers[0] else OBSERVED
