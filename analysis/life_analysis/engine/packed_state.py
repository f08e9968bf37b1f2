"""A whole state in memory, as the engine exports and imports it, and as a state file holds it."""

import ctypes
import zlib
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

from ..files import hdf5
from ..files.checksum import block_sum, finish_checksum
from ..files.output import check_room, replacing
from ..files.state import Cells, State, count_bits, plane_name
from ..geometry import Universe, ceiling_division
from ..settings import parse_settings
from . import liblife

# More than HDF5 needs for the file's structure and its short attributes.
METADATA_BYTES = 1 << 14


@dataclass(frozen=True)
class PackedState:
    """`attributes` are the fields of a LifeState, which have the names of a file's attributes.

    `cells` is indexed by [plane, row, byte]. A vast state has `pieces` instead, with a region in each row, and then
    `cells` is flat and has one such array after the other.
    """

    attributes: dict[str, int | bytes]
    cells: Cells
    pieces: NDArray[np.int64] | None = None

    @classmethod
    def from_engine(cls, state: liblife.State) -> "PackedState":
        attributes = {name: getattr(state, name) for name in f"{state.NUMBERS} {state.TEXTS}".split()}
        if state.cells:
            cells = np.empty((state.planes, state.rows, ceiling_division(state.columns, 8)), np.uint8)
            ctypes.memmove(cells.ctypes.data, state.cells, cells.nbytes)
            return cls(attributes, cells)
        pieces = np.empty((state.piece_count, 4), np.int64)
        ctypes.memmove(pieces.ctypes.data, state.pieces, pieces.nbytes)
        cells = np.empty(state.planes * _bytes_of_plane(pieces), np.uint8)
        ctypes.memmove(cells.ctypes.data, state.piece_cells, cells.nbytes)
        return cls(attributes, cells, pieces)

    def for_engine(self) -> liblife.State:
        """It points into this object, which must outlive it."""
        rows, columns = int(self.attributes["rows"]), int(self.attributes["columns"])
        cells, pieces = self.cells, self.pieces
        if pieces is None and cells.shape[1:] == (rows, ceiling_division(columns, 8)) and cells.flags.c_contiguous:
            return liblife.State(**self.attributes, cells=cells.ctypes.data, planes=len(cells))
        if pieces is not None and pieces.shape[1:] == (4,) and (pieces[:, 2:] > 0).all():
            planes = Universe.from_settings(self._settings()).planes
            if cells.nbytes == planes * _bytes_of_plane(pieces):
                return liblife.State(**self.attributes, planes=planes, pieces=pieces.ctypes.data,
                                     piece_count=len(pieces), piece_cells=cells.ctypes.data)
        raise ValueError("the cells of a pickled simulation do not have its size")

    @classmethod
    def read(cls, state: State) -> "PackedState":
        """Raises DamagedFile unless all of the file matches its checksums."""
        universe = state.universe
        cells = np.empty((universe.planes, universe.rows, ceiling_division(universe.columns, 8)), np.uint8)
        for block in state.blocks():
            rows, width = block.packed.shape
            cells[:, block.row:block.row + rows, block.column // 8:block.column // 8 + width] = block.planes
        state.verify_search()
        texts = dict(boundary=universe.boundary, rule=universe.rule, neighbours=universe.neighbours,
                     config=state.header.config, pattern_checksum=state.header.pattern_checksum or "0",
                     checksum=state.checksum)
        return cls({"rows": universe.rows, "columns": universe.columns, "generation": state.generation,
                    "population": state.population,
                    **{name: text.encode(errors="surrogateescape") for name, text in texts.items()}}, cells)

    def is_sound(self) -> bool:
        """Whether the cells match the checksum and the population. Pieces are left to the engine to judge."""
        if self.pieces is not None:
            return True
        total = sum(block_sum(cells, 0, 0, plane) for plane, cells in enumerate(self.cells))
        checksum = finish_checksum(total, int(self.attributes["generation"]), Universe.from_settings(self._settings()))
        return (checksum.encode(), count_bits(self.cells[0])) == (self.attributes["checksum"],
                                                                  self.attributes["population"])

    def _settings(self) -> dict[str, str]:
        return parse_settings(self._config.decode(errors="surrogateescape"), Path("the state"))

    @property
    def _config(self) -> bytes:
        return bytes(self.attributes["config"])

    def write(self, path: Path, software_version: bytes) -> None:
        """The file is as life-mpi writes it, and appears whole or not at all."""
        config, settings = self._config, self._settings()
        universe = Universe.from_settings(settings)
        attributes: dict[str, int | bytes] = {
            "format": hdf5.STATE_FORMAT.encode(), "format_version": universe.format_version, **self.attributes,
            "config_checksum": b"%08x" % zlib.crc32(config), "software_version": software_version,
            "date": datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ").encode()}
        if universe.has_chance:
            attributes |= {key: settings[f"{section}.{key}"].encode()
                           for section, key in zip(("universe", "universe", "start"), hdf5.CHANCE_ATTRIBUTES)}
        with replacing(path, ()) as temporary:
            # HDF5 does not recover well from a failed write, so the room is made sure of first.
            check_room(temporary, METADATA_BYTES + len(config) + self.cells.nbytes)
            with h5py.File(temporary, "w", libver=("v108", "v108")) as file:
                # The cells get their place when they are written. They come last, so a cut spares the rest.
                datasets = [file.create_dataset(plane_name(plane), cells.shape, np.uint8, track_times=False)
                            for plane, cells in enumerate(self.cells)]
                for name, value in attributes.items():
                    file.attrs.create(name, value, dtype="<i8" if isinstance(value, int) else _string_type(value))
                file.flush()
                for dataset, cells in zip(datasets, self.cells):
                    dataset[...] = cells


def _bytes_of_plane(pieces: NDArray[np.int64]) -> int:
    return int(pieces[:, 2] @ -(-pieces[:, 3] // 8))


def _string_type(text: bytes) -> h5py.Datatype:
    """Of fixed length, in UTF-8, and with a final zero."""
    kind = h5py.h5t.C_S1.copy()
    kind.set_size(len(text) + 1)
    kind.set_cset(h5py.h5t.CSET_UTF8)
    return h5py.Datatype(kind)
