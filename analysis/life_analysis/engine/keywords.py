"""Turns Python's values into what the engine takes: settings as text, whole numbers, and arrays of bytes."""

import numbers
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import AnalysisError, BadIndex
from ..exports.rle import state_marks
from ..geometry import NO_CHANCE, Region, Universe
from ..settings import CHANCE_SEED
from .liblife import MOST_GENERATIONS

# The section of each keyword that is not in [universe]. Any other keyword is passed on as a key of [universe], so that
# the engine is the one that refuses a wrong name.
SECTIONS = {**dict.fromkeys(("density", "symmetry", "seed", "pattern", "row", "column", "flip", "chance_seed",
                             "damage"), "start"),
            **dict.fromkeys(("kernel", "skip_settled", "halo_depth", "grid", "balance"), "run")}
# The settings that Simulation.set can change. Each has the default that the value None stands for in that call.
CHANGEABLE = {"universe.rule": "B3/S23", "universe.neighbours": "moore", **NO_CHANCE, CHANCE_SEED: "seed"}
CHANGEABLE_KEYS = tuple(name.partition(".")[2] for name in CHANGEABLE)
SETTING_KEYS = *SECTIONS, "size", "rows", "columns", "boundary", *CHANGEABLE_KEYS


def spell_settings(keywords: Mapping[str, object], states: int = 2,
                   defaults: Mapping[str, str] | None = None) -> dict[str, str]:
    """Turns keywords such as seed=7 into settings as life-mpi reads them, such as {"start.seed": "7"}.

    The value None asks for the default. Such a keyword is left out, unless `defaults` gives its text. `states` is the
    rule's number of states, which is needed to convert an array that is given as start.pattern.
    """
    spelt: dict[str, str] = {}
    for key, value in keywords.items():
        name = key if "." in key else f"{SECTIONS.get(key, 'universe')}.{key}"
        if value is None and defaults:
            value = defaults.get(name, "")
        if value is not None:
            if name in spelt:
                raise AnalysisError(f"{name} is given twice")
            spelt[name] = _spell(name, value, states)
    return spelt


def _spell(name: str, value: object, states: int = 2) -> str:
    """The text of one value of the setting `name`."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if isinstance(value, (bool, np.bool_)):
        return "yes" if value else "no"
    if isinstance(value, (str, bytes)):
        return os.fsdecode(value)
    if isinstance(value, os.PathLike):
        # A path always names a file, even one that is called "glider".
        return os.path.join(".", os.path.expanduser(os.fsdecode(value)))
    if isinstance(value, (float, np.floating)):
        return str(int(value)) if float(value).is_integer() else repr(float(value))
    if not isinstance(value, Iterable) or isinstance(value, Mapping):
        return str(value)
    if name == "start.pattern":
        return _as_rle(as_states(value, states).clip(max=states - 1))  # type: ignore[arg-type]
    if name == "run.grid":
        return "x".join(_spell(name, part) for part in value)
    return "[" + ",".join(_spell("", part) for part in value) + "]"


def _as_rle(cells: NDArray[np.uint8]) -> str:
    """Writes an array as the text of an RLE pattern, whose box is the whole array.

    States above 1 are capital letters, which could be taken for another pattern format. Only then does the text get an
    RLE header.
    """
    header = f"x = {cells.shape[1]}, y = {cells.shape[0]}\n" if (cells > 1).any() else ""
    marks = np.array(["b", "o", *state_marks(256)[2:]], "S2")
    return header + "$".join(row.tobytes().replace(b"\0", b"").decode() for row in marks[cells]) + "!"


def whole(value: Any, name: str) -> int:
    """Converts a value to a whole number of 64 bits, or raises AnalysisError about `name`.

    ctypes would silently wrap a number that is too large. As in a config file, 1e6 counts as a whole number.
    """
    if type(value) is int and -2 ** 63 < value < 2 ** 63:
        return value
    if isinstance(value, (np.generic, np.ndarray)) and value.ndim == 0:
        value = value.item()
    if isinstance(value, numbers.Real) and abs(value) < 2 ** 63 and not value % 1:
        return int(value)
    raise AnalysisError(f"{name} = {value!r:.80}: give a whole number, below 2^63")


def indexed_region(index: object, universe: Universe) -> tuple[Region, tuple[Any, ...]]:
    """Interprets the index in sim[rows, columns].

    The first result is the region that the index names. The second is an index into that region's 2-D array, which
    drops each axis that was given as a single number.
    """
    parts = (*index, slice(None))[:max(2, len(index))] if isinstance(index, tuple) else (index, slice(None))
    if len(parts) != 2:
        raise BadIndex(f"the index {index!r:.80} is not a row and a column")
    (row, rows), (column, columns) = (_span(part, length, universe)
                                      for part, length in zip(parts, (universe.rows, universe.columns)))
    return Region(row, column, rows, columns), tuple(slice(None) if isinstance(part, slice) else 0 for part in parts)


def _span(part: object, length: int, universe: Universe) -> tuple[int, int]:
    """Interprets an index along one side of `length` cells, and gives the first cell and the number of cells.

    Negative numbers count from the end, as in NumPy. An index that goes over an edge, as -2:3 does, wraps round a
    torus, and is an error in a box. On the plane, a negative number is simply a negative row or column.
    """
    if universe.is_plane and isinstance(part, slice) and (part.start is None or part.stop is None):
        raise BadIndex("the plane has no edges, so give both ends of the rows and of the columns")
    if isinstance(part, slice) and part.step in (None, 1):
        start, stop = (default if end is None else whole(end, "index")
                       for end, default in ((part.start, 0), (part.stop, length)))
    elif isinstance(part, numbers.Integral) and not isinstance(part, bool):
        start, stop = int(part), int(part) + 1 or length * (not universe.is_plane)
    else:
        raise BadIndex(f"the index {part!r:.80} is neither a whole number nor a slice without a step; index the array "
                       "that read() gives")
    if universe.is_plane:
        return start, max(0, stop - start)
    if universe.is_torus and 0 <= stop - start <= length:
        return start % length, stop - start
    first, end = (place + length * (place < 0) for place in (start, stop))
    if 0 <= first <= end <= length:
        return first, end - first
    raise BadIndex(f"the index {start}:{stop} does not fit a side of {length} cells")


def schedule(every: object) -> int:
    """Converts the `every` of Simulation.advance to the field `every` of a LifeSeries, in which -N stands for N per
    decade."""
    if not isinstance(every, str):
        if 1 <= (number := whole(every, "every")) <= MOST_GENERATIONS:
            return number
    elif match := re.fullmatch(r"\s*(1000|[1-9][0-9]?[0-9]?)[\s_-]*(per|a|/)[\s_-]*decade\s*", every.lower()):
        return -int(match[1])
    raise AnalysisError(f"every = {every!r:.80}: give a whole number from 1 to 10^18, or 'N per decade' with N from "
                        "1 to 1000")


def as_array(cells: ArrayLike) -> NDArray[Any]:
    """Checks that the cells are a 2-D array of numbers, and returns that array. An ndarray is not copied."""
    try:
        array = np.asarray(cells)
    except ValueError as error:
        raise AnalysisError("the rows of the cells must all have one length") from error
    if array.ndim == 0:
        raise AnalysisError(f"the cells must be a 2-D array, not {cells!r:.80}. Give a size as size=, and a "
                            "pattern as pattern=")
    if array.ndim != 2:
        raise AnalysisError(f"the cells must be a 2-D array, not one of shape {array.shape}")
    if array.dtype.kind not in "biufc" and not (
            array.dtype.kind == "O" and all(isinstance(cell, (numbers.Number, np.bool_)) for cell in array.flat)):
        raise AnalysisError(f"the cells must be numbers or booleans, not {array.dtype}")
    return array


def as_states(cells: ArrayLike, states: int) -> NDArray[np.uint8]:
    """Converts cells to the contiguous bytes that life_write takes. An array that has that form is not copied.

    With two states, any value but 0 is alive. With more states, each value must be one of the rule's states.
    """
    array = as_array(cells)
    if states == 2:
        if array.dtype.kind in "fcO" and (array != array).any():
            row, column = np.argwhere(array != array)[0]
            raise AnalysisError(f"the cell at row {row}, column {column} is NaN, which is neither dead nor alive")
        return np.ascontiguousarray(array, None if array.itemsize == 1 else np.bool_).view(np.uint8)
    if array.dtype.kind in "biu" and array.min(initial=0) >= 0 and array.max(initial=0) < states:
        return np.ascontiguousarray(array, np.uint8)
    wrong = ~np.isin(array, np.arange(states))
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        raise AnalysisError(f"the cell at row {row}, column {column} is {array[row, column]}; the rule has the "
                            f"states 0 to {states - 1}")
    return np.real(array).astype(np.uint8, order="C")
