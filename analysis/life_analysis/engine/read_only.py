"""The array that Simulation.cells gives.

The array is a copy of the engine's cells, so writing to it would not change the simulation. A write is therefore
refused, with a message that says what to do instead.
"""

from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from ..errors import ReadOnly


class ReadOnlyCells(np.ndarray[Any, np.dtype[np.uint8]]):
    """An ndarray that replaces NumPy's own error for a write with a helpful one. Its copies may be changed as usual."""

    def __setitem__(self, index: Any, value: Any) -> None:
        if not self.flags.writeable:
            _refuse()
        np.asarray(self)[index] = value

    def __array_ufunc__(self, ufunc: np.ufunc, method: Any, *inputs: Any, **options: Any) -> Any:
        """Refuses `cells ^= 1` too, and makes the results of arithmetic plain arrays and numbers."""
        if any(isinstance(out, ReadOnlyCells) and not out.flags.writeable
               for out in (inputs[:1] if method == "at" else options.get("out", ()))):
            _refuse()
        return getattr(ufunc, method)(*_plain(inputs), **{name: _plain(value) for name, value in options.items()})

    def __reduce_ex__(self, protocol: Any) -> Any:
        return np.array(self).__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def read_only(cells: NDArray[np.uint8]) -> ReadOnlyCells:
    cells.flags.writeable = False
    return cells.view(ReadOnlyCells)


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_plain, value))
    return np.asarray(value) if isinstance(value, ReadOnlyCells) else value


def _refuse() -> NoReturn:
    raise ReadOnly("Simulation.cells is read-only. Change the simulation with sim[rows, columns] = array, write(array, "
                   "row, column) or flip(row, column); read() gives a copy that may be changed")
