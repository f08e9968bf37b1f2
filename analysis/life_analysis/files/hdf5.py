"""What all HDF5 files of life-mpi have in common: how they are opened, and how their root attributes are read and
checked."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import h5py
import numpy as np

from ..errors import AnalysisError, DamagedFile
from ..geometry import COUNT_KEYS, Universe

STATE_FORMAT = "life-mpi state"
STATISTICS_FORMAT = "life-mpi statistics"
STUDY_FORMAT = "life-mpi study"
TIMINGS_FORMAT = "life-mpi timings"
# The newest version of the file format that this package reads.
FORMAT_VERSION = 4
# Only a state that holds a tree has the attribute TREE_CHECKSUM. Such a state has the format version TREE_VERSION.
TREE_CHECKSUM, TREE_VERSION = "tree_checksum", 4
CHANCE_ATTRIBUTES = ("update_probability", "noise", "seed")

# h5py has one lock for all calls. A child that is forked while another thread holds it would wait for it for ever, so
# a fork waits for the lock.
_LOCK = h5py._objects.phil
os.register_at_fork(before=_LOCK.acquire, after_in_parent=_LOCK.release, after_in_child=_LOCK.release)


@dataclass(frozen=True)
class Header:
    """What a file says about its run. `config` is the text of the run's used.ini."""

    universe: Universe
    config: str
    software_version: str
    date: str
    pattern_checksum: str | None = None


@contextmanager
def reading(path: Path) -> Iterator[h5py.File]:
    """Opens a file for reading. An exception that h5py raises while the file is open becomes DamagedFile, or
    AnalysisError if the file is missing."""
    if not path.exists():
        raise AnalysisError(f"{path}: no such file or directory")
    if not path.is_file():
        raise AnalysisError(f"{path}: not a regular file")
    if not os.access(path, os.R_OK):
        raise AnalysisError(f"{path}: no permission to read it")
    try:
        with _open_unlocked(path) as file:
            yield file
    except FileNotFoundError as error:
        raise AnalysisError(f"{path}: no such file or directory") from error
    except (OSError, KeyError, RuntimeError, ValueError, TypeError) as error:
        if isinstance(error, OSError) and error.errno:
            # The system failed, as network file systems do in passing. That says nothing about the content.
            raise DamagedFile(f"{path}: cannot be read: {os.strerror(error.errno)}; try again") from error
        raise DamagedFile(f"{path}: corrupt, or not an HDF5 file: {error}") from error


def _open_unlocked(path: Path) -> h5py.File:
    """Opens a file without a lock where that is possible, because a reader's lock could stop a running job from opening
    its own file."""
    try:
        return h5py.File(path, "r", locking=False)
    except (ValueError, OSError):
        # Old versions of HDF5 cannot turn locks off, and no version can for a file that this process
        # already has open with a lock.
        return h5py.File(path, "r")


def corrupt(file: h5py.File, reason: str) -> DamagedFile:
    """Makes the exception for a corrupt file, which the caller raises."""
    return DamagedFile(f"{file.filename}: corrupt: {reason}")


def bytes_attribute(file: h5py.File, name: str) -> bytes:
    value = file.attrs[name] if name in file.attrs else None
    if isinstance(value, str):
        return value.encode(errors="surrogateescape")
    if not isinstance(value, bytes):
        raise corrupt(file, f"the attribute '{name}' is missing or is not text")
    return bytes(value)


def text_attribute(file: h5py.File, name: str) -> str:
    return bytes_attribute(file, name).decode(errors="surrogateescape")


def integer_attribute(owner: h5py.HLObject, name: str, least: int = 0) -> int:
    value = owner.attrs[name] if name in owner.attrs else None
    if not isinstance(value, np.integer) or int(value) < least:
        raise corrupt(owner.file, f"the attribute '{name}' is missing or is not a whole number from {least}")
    return int(value)


def dataset(file: h5py.File, name: str, dtype: type, shape: tuple[int | None, ...]) -> h5py.Dataset:
    """Finds a dataset and checks its type and shape; None stands for any length."""
    found = file.get(name)
    if not isinstance(found, h5py.Dataset):
        raise corrupt(file, f"the dataset /{name} is missing")
    fits = found.ndim == len(shape) and all(want in (None, have) for want, have in zip(shape, found.shape))
    if not fits or found.dtype.type is not dtype:
        raise corrupt(file, f"/{name} has the wrong type or shape: {found.dtype} {found.shape}")
    return found


def format_of(file: h5py.File) -> str:
    """The kind of file, such as STATE_FORMAT. Raises AnalysisError for a file that life-mpi did not write."""
    name = text_attribute(file, "format") if "format" in file.attrs else None
    if name not in (STATE_FORMAT, STATISTICS_FORMAT, STUDY_FORMAT, TIMINGS_FORMAT):
        raise AnalysisError(f"{file.filename}: an HDF5 file, but not one that life-mpi wrote")
    return str(name)


def check_format(file: h5py.File, wanted_format: str) -> int:
    """Checks the file's kind, its format version and the checksum of its settings. Returns the format version."""
    if format_of(file) != wanted_format:
        raise AnalysisError(f"{file.filename}: a {format_of(file)} file, where a {wanted_format} file is "
                            "needed; try the run's directory")
    version = integer_attribute(file, "format_version", 1)
    if version > FORMAT_VERSION:
        raise AnalysisError(f"{file.filename}: format version {version} is newer than this program's "
                            f"({FORMAT_VERSION}); update life-analysis")
    if f"{zlib.crc32(bytes_attribute(file, 'config')):08x}" != text_attribute(file, "config_checksum"):
        raise corrupt(file, "the stored settings do not match their checksum")
    return version


def read_header(file: h5py.File, wanted_format: str) -> Header:
    version = check_format(file, wanted_format)
    boundary, rule, neighbours = (text_attribute(file, name) for name in ("boundary", "rule", "neighbours"))
    universe = Universe(integer_attribute(file, "rows", 1), integer_attribute(file, "columns", 1),
                        boundary, rule, neighbours, has_twin="has_twin" in file.attrs)
    if CHANCE_ATTRIBUTES[0] in file.attrs:
        probability, noise, seed = (text_attribute(file, name) for name in CHANCE_ATTRIBUTES)
        chances = tuple((key, float(text_attribute(file, key))) for key in COUNT_KEYS if key in file.attrs)
        universe = replace(universe, update_probability=float(probability), noise=float(noise), seed=int(seed),
                           chances=chances)
        if not all(0 <= chance <= 1 for chance in (float(probability), float(noise), *dict(chances).values())):
            raise corrupt(file, "one of its chances is no probability")
    if version > (TREE_VERSION if TREE_CHECKSUM in file.attrs else universe.format_version):
        raise AnalysisError(f"{file.filename}: format version {version}, with something newer than this program "
                            "knows; update life-analysis")
    config, software_version, date = (text_attribute(file, name) for name in ("config", "software_version", "date"))
    pattern_checksum = text_attribute(file, "pattern_checksum") if "pattern_checksum" in file.attrs else None
    return Header(universe, config, software_version, date, pattern_checksum)
