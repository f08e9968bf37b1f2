"""The universe, and rectangles in it. Row 0 is the top, column 0 the left."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from .errors import AnalysisError

# The keys of the chances by count, birth_0 to survival_8.
COUNT_KEYS = tuple(f"{kind}_{count}" for kind in ("birth", "survival") for count in range(9))
# Each setting that can bring chance into a universe, with the value that brings none.
NO_CHANCE = {"universe.update_probability": "1", "universe.noise": "0",
             **{f"universe.{key}": "rule" for key in COUNT_KEYS}}
# Matches the stored spellings of the rules that give a number of states, and captures that number. A MAP rule is
# written in 6, 22 or 86 digits of base 64. The slash is one of those digits, so only the length tells where the rule
# ends.
MANY_STATES = re.compile(r"R[0-9]+,C([0-9]{1,3}),.*|(?:MAP(?:.{6}|.{22}|.{86})|(?!MAP)[^/]*/[^/]*)/([0-9]{1,3})")


def ceiling_division(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)


class Region(NamedTuple):
    """A rectangle of cells: its top-left cell and its size."""

    row: int
    column: int
    rows: int
    columns: int

    @property
    def cells(self) -> int:
        return self.rows * self.columns

    def overlap(self, other: "Region") -> "Region":
        row, column = max(self.row, other.row), max(self.column, other.column)
        return Region(row, column, max(0, min(self.row + self.rows, other.row + other.rows) - row),
                      max(0, min(self.column + self.columns, other.column + other.columns) - column))

    def joined(self, other: "Region") -> "Region":
        """The least rectangle around both regions. An empty region adds nothing, wherever it lies."""
        if not self.cells or not other.cells:
            return self if self.cells else other
        row, column = min(self.row, other.row), min(self.column, other.column)
        return Region(row, column, max(self.row + self.rows, other.row + other.rows) - row,
                      max(self.column + self.columns, other.column + other.columns) - column)

    def __str__(self) -> str:
        return ",".join(map(str, self))


RegionLike = tuple[int, int, int, int] | None


@dataclass(frozen=True)
class Universe:
    """The size, boundary, rule and chances of a universe, without its cells.

    `seed` is the seed of the random draws, and is None if chance plays no part. Two universes that differ only in that
    seed compare as equal. `chances` has the chance for each count of neighbours that the rule does not decide, as in
    (("birth_3", 0.9),). `has_twin` says that start.damage has made a twin of the universe.
    """

    rows: int
    columns: int
    boundary: str
    rule: str
    neighbours: str
    update_probability: float = 1.0
    noise: float = 0.0
    seed: int | None = field(default=None, compare=False)
    chances: tuple[tuple[str, float], ...] = ()
    has_twin: bool = False

    @classmethod
    def from_settings(cls, settings: Mapping[str, str]) -> "Universe":
        rows, columns, boundary, rule, neighbours = (
            settings[f"universe.{key}"] for key in ("rows", "columns", "boundary", "rule", "neighbours"))
        probability, noise, *counts = (settings.get(key, default) for key, default in NO_CHANCE.items())
        chances = tuple((key, float(text)) for key, text in zip(COUNT_KEYS, counts) if text != "rule")
        seed = settings.get("start.chance_seed", "seed")
        has_chance = float(probability) < 1 or float(noise) > 0 or chances
        return cls(int(rows), int(columns), boundary, rule, neighbours, float(probability), float(noise),
                   int(settings["start.seed"] if seed == "seed" else seed) if has_chance else None, chances,
                   settings.get("start.damage", "none") != "none")

    @property
    def states(self) -> int:
        """How many states a cell can have. 0 is dead, 1 is alive, and the others are dying."""
        match = MANY_STATES.fullmatch(self.rule)
        return max(2, int(match[1] or match[2])) if match else 2

    @property
    def bitplanes(self) -> int:
        """The number of bits that a cell takes in a file. Each bit has a dataset of its own."""
        return 1 + (self.states - 2).bit_length()

    @property
    def has_chance(self) -> bool:
        return self.update_probability < 1 or self.noise > 0 or bool(self.chances)

    @property
    def all_chances(self) -> dict[str, float]:
        """The chances under the keys of their settings, such as "noise". It is empty if chance plays no part."""
        found = {"update_probability": self.update_probability, "noise": self.noise, **dict(self.chances)}
        return found if self.has_chance else {}

    @property
    def format_version(self) -> int:
        """The oldest version of the file format that can describe this universe. Its files have that version, except
        for a state that holds a tree."""
        if self.chances or self.has_twin or self.is_plane:
            return 3
        return 1 if re.fullmatch(r"B[0-9,-]*/S[0-9,-]*", self.rule) and not self.has_chance else 2

    @property
    def cells(self) -> int:
        return self.rows * self.columns

    @property
    def is_torus(self) -> bool:
        return self.boundary == "torus"

    @property
    def is_plane(self) -> bool:
        """Whether this is the unbounded plane. `rows` and `columns` are then only the box that densities refer to."""
        return self.boundary == "open"

    @property
    def origin(self) -> int:
        """The engine keeps the plane as a huge box, in which the user's row 0 and column 0 have this number. So the
        checksum adds it to each row and column, and no cell lies further than this from row or column 0. It is 0 in a
        bounded universe.
        """
        return (1 << 30) + (1 << 20) if self.is_plane else 0

    @property
    def size(self) -> str:
        return f"{self.rows} x {self.columns}"

    def region(self, wanted: RegionLike = None) -> Region:
        """Checks that (row, column, rows, columns) lies inside; None means the whole universe, or the plane's box."""
        if wanted is None:
            return Region(0, 0, self.rows, self.columns)
        region = Region(*map(int, wanted))
        if region.rows < 1 or region.columns < 1:
            raise AnalysisError(f"the region {region} is empty; give ROW,COLUMN,ROWS,COLUMNS")
        whole = Region(-self.origin, -self.origin, 2 * self.origin, 2 * self.origin) if self.is_plane else self.region()
        if region.overlap(whole) != region:
            raise AnalysisError(f"the region {region} (ROW,COLUMN,ROWS,COLUMNS) does not lie inside the " + (
                "plane, which reaches ±2^30" if self.is_plane else f"universe of {self.size} cells"))
        return region
