"""A whole state in memory, as the engine exports and imports it, and as a state file holds it."""

import ctypes
import zlib
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path

import h5py
import numpy as np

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

    `cells` is indexed by [plane, row, byte].
    """

    attributes: dict[str, int | bytes]
    cells: Cells

    @classmethod
    def from_engine(cls, state: liblife.State) -> "PackedState":
        cells = np.empty((state.planes, state.rows, ceiling_division(state.columns, 8)), np.uint8)
        ctypes.memmove(cells.ctypes.data, state.cells, cells.nbytes)
        return cls({name: getattr(state, name) for name in f"{state.NUMBERS} {state.TEXTS}".split()}, cells)

    def for_engine(self) -> liblife.State:
        """It points into this object, which must outlive it."""
        rows, columns = int(self.attributes["rows"]), int(self.attributes["columns"])
        if self.cells.shape[1:] != (rows, ceiling_division(columns, 8)) or not self.cells.flags.c_contiguous:
            raise ValueError("the cells of a pickled simulation do not have its size")
        return liblife.State(**self.attributes, cells=self.cells.ctypes.data, planes=len(self.cells))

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
        """Whether the cells match the checksum and the population."""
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


def _string_type(text: bytes) -> h5py.Datatype:
    """Of fixed length, in UTF-8, and with a final zero."""
    kind = h5py.h5t.C_S1.copy()
    kind.set_size(len(text) + 1)
    kind.set_cset(h5py.h5t.CSET_UTF8)
    return h5py.Datatype(kind)
