"""Finds and loads the engine's libraries, and declares <life.h> and <life_mpi.h> for ctypes.

ctypes releases the GIL for every call. The libraries are loaded when the first simulation is made, so the rest of
the package works without them.
"""

import ctypes
import os
from ctypes import CFUNCTYPE, POINTER, Structure, c_bool, c_char, c_char_p, c_int, c_int64, c_void_p
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import AnalysisError

# The statuses of a LifeError. These constants and the structures below must match include/life.h.
FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 3
# LIFE_WARNING, the kind of a log's message that becomes a Python warning.
WARNING = 1
# The max_period that stands for "auto".
AUTO_PERIOD = -1
# The generation of a LifeCycle when the pattern keeps growing.
GROWING = -1
MOST_GENERATIONS = 10 ** 18

Poll = CFUNCTYPE(c_bool, c_void_p)
Write = CFUNCTYPE(None, c_void_p, c_int, c_char_p)


def _fields(kind: type, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Error(Structure):
    _fields_ = [("status", c_int), ("message", c_char * 2048)]


class Log(Structure):
    _fields_ = [("write", Write), ("context", c_void_p)]


class Region(Structure):
    _fields_ = _fields(c_int64, "row column rows columns")


class Series(Structure):
    _fields_ = _fields(c_void_p, "rows") + _fields(c_int64, "count room every")


class Cycle(Structure):
    _fields_ = _fields(c_int64, "generation period")


class Species(Structure):
    _fields_ = _fields(c_char_p, "apgcode name") + _fields(c_int64, "period count")


class Census(Structure):
    _fields_ = [("count", c_int64), ("species", POINTER(Species))]


class Identity(Structure):
    _fields_ = _fields(c_char_p, "kind") + _fields(c_int64, "period rows_moved columns_moved lifespan generations") + [
        ("apgcode", c_char * 8192)]


class Tree(Structure):
    _fields_ = _fields(c_int64, "row column leaf_count node_count") + _fields(c_void_p, "leaves nodes")


class State(Structure):
    NUMBERS, TEXTS = "rows columns generation population", "boundary rule neighbours config pattern_checksum checksum"
    _fields_ = _fields(c_int64, NUMBERS) + _fields(c_char_p, TEXTS) + [
        ("cells", c_void_p), ("planes", c_int64), ("region", Region),
        ("pieces", c_void_p), ("piece_count", c_int64), ("piece_cells", c_void_p), ("twin", c_void_p),
        ("tree_checksum", c_char_p), ("tree", Tree)]


_ERROR = POINTER(Error)
# The last parameters of each function that makes or changes a simulation: the settings, a log and an error.
_MAKING = [POINTER(c_char_p), POINTER(Log), _ERROR]

# For each function, the type of its result and then the types of its parameters.
_CALLS: dict[str, list[Any]] = {
    "life_version": [c_char_p],
    "life_create": [c_void_p, *_MAKING],
    "life_create_with_pattern": [c_void_p, POINTER(State), *_MAKING],
    "life_import": [c_void_p, POINTER(State), *_MAKING],
    "life_copy": [c_void_p, c_void_p, _ERROR],
    "life_set": [c_bool, c_void_p, *_MAKING],
    "life_distance": [c_int64, c_void_p, c_void_p, _ERROR],
    "life_damage": [c_int64, c_void_p, _ERROR],
    "life_destroy": [None, c_void_p],
    "life_block": [Region, c_void_p],
    "life_bounds": [c_bool, c_void_p, POINTER(Region), _ERROR],
    "life_generation": [c_int64, c_void_p],
    "life_settings": [c_char_p, c_void_p, _ERROR],
    "life_population": [c_int64, c_void_p, _ERROR],
    "life_checksum": [c_bool, c_void_p, c_char_p, _ERROR],
    "life_read": [c_bool, c_void_p, Region, c_void_p, c_int64, _ERROR],
    "life_write": [c_bool, c_void_p, Region, c_void_p, c_int64, _ERROR],
    "life_flip": [c_bool, c_void_p, c_int64, c_int64, _ERROR],
    "life_advance_with_damage": [c_bool, c_void_p, c_int64, POINTER(Series), c_void_p, _ERROR],
    "life_set_poll": [None, c_void_p, Poll, c_void_p],
    "life_settle": [c_bool, c_void_p, c_int64, c_int64, POINTER(Cycle), _ERROR],
    "life_census_up_to": [POINTER(Census), c_void_p, c_int64, _ERROR],
    "life_identify": [c_bool, c_void_p, c_int64, POINTER(Identity), _ERROR],
    "life_census_free": [None, POINTER(Census)],
    "life_export": [POINTER(State), c_void_p, _ERROR],
    "life_export_compact": [POINTER(State), c_void_p, _ERROR],
    "life_state_free": [None, POINTER(State)],
}
_MPI_CALLS: dict[str, list[Any]] = {
    "life_mpi_create_f": [c_void_p, c_int, *_MAKING],
    "life_mpi_load_f": [c_void_p, c_int, c_char_p, *_MAKING],
    "life_mpi_save": [c_bool, c_void_p, c_char_p, _ERROR],
    "MPI_Initialized": [c_int, POINTER(c_int)],
    "MPI_Finalized": [c_int, POINTER(c_int)],
}


def _locate(name: str) -> str:
    """The path of a shared library of the engine.

    A wheel has the library inside the package. `make` and `make install` leave it two folders above the package, and a
    checkout has it in its build directory. If it is in none of these places, the result is the bare name, which the
    system's loader then looks for.
    """
    package = Path(__file__).resolve().parents[1]
    folders = [package]
    if package.parent.name == "life-mpi":
        folders.append(package.parent.parent)
    elif (package.parent / "analysis.mk").exists():
        folders.append(Path(os.environ.get("LIFE_BUILD", package.parent.parent / "build"), "lib"))
    return next((str(folder / name) for folder in folders if (folder / name).exists()), name)


def _load(name: str, calls: dict[str, list[Any]], advice: str) -> ctypes.CDLL:
    """Loads a library and declares the types of its `calls`. If that fails, the error's message is the `advice`."""
    try:
        library = ctypes.CDLL(_locate(name))
        for call, (result, *parameters) in calls.items():
            function = getattr(library, call)
            function.restype, function.argtypes = result, parameters
    except (OSError, AttributeError) as error:
        raise AnalysisError(f"{advice} ({error})") from error
    return library


@cache
def engine() -> ctypes.CDLL:
    """The library liblife, which needs no MPI."""
    return _load("liblife.so.1", _CALLS,
                 "Simulation needs the engine, which this copy of life_analysis lacks. Run 'make' in life-mpi's "
                 "sources, or install the wheel that 'make wheel' builds; see docs/reference/library.md")


@cache
def mpi_engine() -> ctypes.CDLL:
    """The library liblife-mpi, which has the calls of both life.h and life_mpi.h."""
    return _load("liblife-mpi.so.1", _CALLS | _MPI_CALLS,
                 "comm= needs liblife-mpi, which no wheel carries. Build life-mpi with the MPI that mpi4py uses, and "
                 "put its lib folder on LD_LIBRARY_PATH")


def mpi_is_running() -> bool:
    """Whether the MPI that the engine is linked with has been initialised and not yet finalized. At any other time,
    nearly every MPI call would abort the process."""
    has_started, has_ended = c_int(), c_int()
    mpi_engine().MPI_Initialized(has_started)
    mpi_engine().MPI_Finalized(has_ended)
    return bool(has_started.value and not has_ended.value)
