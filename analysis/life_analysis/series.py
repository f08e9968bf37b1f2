"""The quantities that are measured in each generation, and Series, which holds them for a run or a simulation."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from functools import reduce
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from .errors import ReadOnly
from .geometry import Universe

Counts = NDArray[np.int64]
Reals = NDArray[np.float64]


@dataclass(frozen=True)
class Quantity:
    """A measured quantity: the sum of some `counts` of a Series, divided by the number of cells.

    study.h5 has that sum under the name `stored`. `is_change` says that it belongs to the step which led to a
    generation, so that the first generation of a run has none. `excess_label` is for the axis of a figure.
    """

    name: str
    counts: tuple[str, ...]
    stored: str
    is_change: bool
    excess_label: str


# Each of these becomes a column of series and tables, a mean over seeds, a panel of `plot`, and a column of the report.
QUANTITIES = {quantity.name: quantity for quantity in (
    Quantity("density", ("population",), "population", False, "excess density"),
    Quantity("activity", ("births", "deaths"), "changes", True, "activity without the oscillators"),
)}
COUNTS = tuple(count for quantity in QUANTITIES.values() for count in quantity.counts)
# The panels of `plot` that show a column of `table --series`, each with the label of its axis.
SERIES_PANELS = {**{name: name for name in QUANTITIES}, "surviving": "share surviving",
                 "survivor-activity": "activity of the survivors", "damage": "damaged cells"}
# The panels that show the slope of such a column on logarithmic axes.
SLOPE_PANELS = {"activity-slope": "local exponent of the activity",
                "surviving-slope": "local exponent of the share surviving"}
# The panels of `plot --against`. Each has its column of `table --mean`, and its label. An empty label is chosen when
# the panel is drawn.
MEAN_PANELS = {**{name: (name, "") for name in QUANTITIES}, "settling": ("settled_generation", "settling time"),
               "susceptibility": ("susceptibility", "susceptibility"), "moment-ratio": ("moment_ratio", "moment ratio"),
               "surviving": ("surviving", "share surviving"), "damage": ("damage", "damaged cells")}


def counts_of(universe: Universe) -> tuple[str, ...]:
    """The counts that a run in this universe records for each generation."""
    return *COUNTS, *["dying"] * (universe.states > 2), *["damage"] * universe.has_twin


# pandas takes only a real dict for a table of columns, so a Series is one. The dict itself stays empty: Mapping
# comes first, and answers every question from the three methods below, which compute a column when it is needed.
@dataclass(frozen=True)
class Series(Mapping[str, NDArray[Any]], dict[str, NDArray[Any]]):  # type: ignore[misc]
    """An array for each column, with a row for each recorded generation.

    Births and deaths are those of the one step that led to a generation. `follows_a_step` says that the first row
    has such a step too, which is not so at the start of a run.

    A Series also maps the names of its columns to their arrays, so `pandas.DataFrame(series)` makes a table.

    `dying` counts the cells in states above 1, and is None under a rule with two states. `damage` counts the cells
    that differ from the twin's, and is None without start.damage. An array that is None is not a column.
    """

    universe: Universe
    generation: Counts
    population: Counts
    births: Counts
    deaths: Counts
    follows_a_step: bool = field(default=False, repr=False)
    dying: Counts | None = None
    damage: Counts | None = None

    @property
    def _columns(self) -> tuple[str, ...]:
        return "generation", *COUNTS, *QUANTITIES, *(
            name for name in ("dying", "damage") if getattr(self, name) is not None)

    def total(self, quantity: Quantity) -> Counts:
        """The number of cells that a quantity counts in each row, such as births + deaths for the activity."""
        total: Counts = reduce(np.add, (getattr(self, count) for count in quantity.counts))
        return total

    @property
    def density(self) -> Reals:
        return self["density"]

    @property
    def activity(self) -> Reals:
        """The share of cells that changed; NaN where the series starts with no step before it."""
        return self["activity"]

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._columns:
            raise KeyError(name)
        if name not in QUANTITIES:
            return np.asarray(getattr(self, name))
        column = self.total(QUANTITIES[name]) / float(self.universe.cells)
        if QUANTITIES[name].is_change and not self.follows_a_step and len(column) and column[0] == 0:
            column[0] = np.nan
        return column

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def copy(self) -> dict[str, NDArray[Any]]:
        return {name: self[name] for name in self._columns}

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise ReadOnly("a Series is read-only; dict(series) gives a table that may be changed")

    # These methods of dict would only change the empty dict, which nothing reads.
    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickled as a dict, a Series would store the computed columns too."""
        return type(self), tuple(getattr(self, part.name) for part in fields(self))
