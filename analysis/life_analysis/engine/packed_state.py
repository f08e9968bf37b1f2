"""A whole state in memory, with eight cells to a byte.

liblife has no HDF5, so this module carries states between the engine and state files. Simulation uses it to load, to
save and to pickle.
"""

import ctypes
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timezone
from itertools import product
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

from ..files import hdf5
from ..files.cells import Block, Cells, Regions, bounds_of, count_bits, index_checksum, bitplane_name, tiles_touched
from ..files.checksum import finish_checksum
from ..files.output import check_room, replacing
from ..files.state import TWIN, State
from ..files.tree import LEAF_SHAPE, Item
from ..files.tree_layer import BOX_ATTRIBUTES, PackedTree
from ..geometry import Region, Universe, ceiling_division
from ..settings import parse_settings
from . import liblife

# An upper bound on the bytes that HDF5 needs for a file's structure and its short attributes.
METADATA_BYTES = 1 << 14
# Files are written in the format of HDF5 1.8, as life-mpi writes them.
LIBVER = ("v108", "v108")
# The side, in cells, of the chunks in which a sparse state is stored.
CHUNK_SIDE = 256
# An upper bound on the bytes that one chunk takes in HDF5's index and in /chunks.
INDEX_BYTES = 256
NO_CELLS: Cells = np.empty(0, np.uint8)


@dataclass(frozen=True)
class PackedState:
    """The Python counterpart of a LifeState.

    `attributes` has the LifeState's numbers and texts, under names that are also those of a state file's attributes.
    `cells` is indexed by [bitplane, row, byte]. `twin` is the second universe that start.damage has made.

    A sparse state has `pieces`, in which each row is a region. `cells` is then flat, and holds an array of [bitplane,
    row, byte] for each piece in turn.

    A large state of HashLife has a `tree` and no cells. It has the attribute `tree_checksum` in place of `checksum`.
    """

    attributes: dict[str, int | bytes]
    cells: Cells
    pieces: Regions | None = None
    twin: "PackedState | None" = None
    tree: PackedTree | None = None

    @classmethod
    def from_engine(cls, state: liblife.State) -> "PackedState":
        """Copies a LifeState, which the caller may then free."""
        names = *f"{state.NUMBERS} {state.TEXTS}".split(), hdf5.TREE_CHECKSUM
        attributes = {name: value for name in names if (value := getattr(state, name)) is not None}
        if state.tree_checksum:
            tree = state.tree
            return cls(attributes, NO_CELLS, tree=PackedTree(
                tree.row, tree.column, _copied(tree.leaves, (tree.leaf_count, *LEAF_SHAPE), np.uint8),
                _copied(tree.nodes, (tree.node_count, 5), np.int64)))
        twin = cls.from_engine(liblife.State.from_address(state.twin)) if state.twin else None
        if state.cells:
            shape = state.planes, state.rows, ceiling_division(state.columns, 8)
            return cls(attributes, _copied(state.cells, shape, np.uint8), None, twin)
        pieces = _copied(state.pieces, (state.piece_count, 4), np.int64)
        cells = _copied(state.piece_cells, (state.planes * _bytes_of_bitplane(pieces),), np.uint8)
        return cls(attributes, cells, pieces, twin)

    def for_engine(self) -> liblife.State:
        """Makes a LifeState that points into this object's arrays. So this object must outlive the LifeState."""
        state = self._for_engine_without_twin()
        if self.twin:
            # The structure has only the twin's address, so an attribute keeps the twin alive.
            state.kept = self.twin.for_engine()
            state.twin = ctypes.addressof(state.kept)
        return state

    def _for_engine_without_twin(self) -> liblife.State:
        rows, columns = int(self.attributes["rows"]), int(self.attributes["columns"])
        cells, pieces, tree = self.cells, self.pieces, self.tree
        if tree and tree.leaves.shape[1:] == LEAF_SHAPE and tree.nodes.shape[1:] == (5,):
            return liblife.State(**self.attributes, planes=1, tree=liblife.Tree(
                tree.row, tree.column, len(tree.leaves), len(tree.nodes), tree.leaves.ctypes.data,
                tree.nodes.ctypes.data))
        if pieces is None and cells.shape[1:] == (rows, ceiling_division(columns, 8)) and cells.flags.c_contiguous:
            return liblife.State(**self.attributes, cells=cells.ctypes.data, planes=len(cells))
        if pieces is not None and pieces.shape[1:] == (4,) and (pieces[:, 2:] > 0).all():
            bitplanes = self._universe.bitplanes
            if cells.nbytes == bitplanes * _bytes_of_bitplane(pieces):
                return liblife.State(**self.attributes, planes=bitplanes, pieces=pieces.ctypes.data,
                                     piece_count=len(pieces), piece_cells=cells.ctypes.data)
        raise ValueError("the cells of a pickled simulation do not have its size")

    @classmethod
    def read(cls, state: State) -> "PackedState":
        """Reads a whole state file into memory. Raises DamagedFile unless all of the file matches its checksums."""
        universe, box, pieces = state.universe, state.box, None
        tree = None
        cells: Cells
        if state.tree:
            with hdf5.reading(state.path) as file:
                cells, tree = NO_CELLS, PackedTree.read(file, universe)
        elif state.chunks is None and not universe.is_plane:
            cells = np.empty((universe.bitplanes, universe.rows, ceiling_division(universe.columns, 8)), np.uint8)
            for block in state.blocks():
                rows, width = block.packed.shape
                cells[:, block.row:block.row + rows, block.column // 8:block.column // 8 + width] = block.bitplanes
        else:
            blocks = list(state.occupied(box))
            pieces = np.array([(box.row + block.row, box.column + block.column, len(block.packed), block.columns)
                               for block in blocks], np.int64).reshape(-1, 4)
            cells = np.concatenate([np.empty(0, np.uint8), *(np.ravel(block.bitplanes) for block in blocks)])
        state.verify_finder()
        texts = dict(boundary=universe.boundary, rule=universe.rule, neighbours=universe.neighbours,
                     config=state.header.config, pattern_checksum=state.header.pattern_checksum or "0",
                     checksum=state.checksum, tree_checksum=state.tree_checksum)
        twin = state.twin
        packed = cls({"rows": universe.rows, "columns": universe.columns, "generation": state.generation,
                      "population": state.population,
                      **{name: text.encode(errors="surrogateescape") for name, text in texts.items() if text}},
                     cells, pieces, cls.read(twin) if twin else None, tree)
        if state.dataset == TWIN:
            packed.attributes["population"] = packed._population()
        return packed

    def is_sound(self) -> bool:
        """Whether the cells match the checksum and the population."""
        universe = self._universe
        if self.tree:
            checksum = self.tree.checksum(int(self.attributes["generation"]), universe)
            return checksum.encode() == self.attributes[hdf5.TREE_CHECKSUM]
        total = sum(block.sum(universe.origin, universe.origin) for block in self._blocks())
        return (finish_checksum(total, int(self.attributes["generation"]), universe).encode(), self._population()) == (
            self.attributes["checksum"], self.attributes["population"]) and (not self.twin or self.twin.is_sound())

    def _population(self) -> int:
        return sum(count_bits(block.packed) for block in self._blocks())

    def _blocks(self) -> Iterator[Block]:
        """The cells, as one Block for each piece. The Blocks' places count from the universe's row 0 and column 0."""
        universe, cells, done = self._universe, self.cells.ravel(), 0
        bitplanes = universe.bitplanes
        for row, column, rows, columns in [universe.region()] if self.pieces is None else self.pieces.tolist():
            size = bitplanes * rows * ceiling_division(columns, 8)
            live, *dying = cells[done:done + size].reshape(bitplanes, rows, -1)
            done += size
            yield Block(row, column, columns, live, tuple(dying))

    @property
    def _universe(self) -> Universe:
        return Universe.from_settings(self._settings())

    def _settings(self) -> dict[str, str]:
        return parse_settings(self._config.decode(errors="surrogateescape"), Path("the state"))

    @property
    def _config(self) -> bytes:
        return bytes(self.attributes["config"])

    def write(self, path: Path, software_version: bytes) -> None:
        """Writes a state file in the form that life-mpi writes. The file appears whole or not at all."""
        config, settings = self._config, self._settings()
        universe = Universe.from_settings(settings)
        attributes: dict[str, int | bytes] = {
            "format": hdf5.STATE_FORMAT.encode(), "format_version": universe.format_version, **self.attributes,
            "config_checksum": b"%08x" % zlib.crc32(config), "software_version": software_version,
            "date": datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ").encode()}
        if self.tree:
            _write_tree(path, self.tree, attributes)
            return
        if universe.has_chance:
            attributes |= {key: settings[f"universe.{key}"].encode() for key in universe.all_chances}
            attributes["seed"] = b"%d" % (universe.seed or 0)
        layers = {"cells": self}
        if self.twin:
            layers[TWIN] = self.twin
            attributes |= {"has_twin": 1, "twin_checksum": self.twin.attributes["checksum"]}
        box, chunks = self._layout()
        if universe.is_plane:
            attributes |= {"origin_row": box.row, "origin_column": box.column}
        if chunks is not None and len(chunks):
            attributes |= dict.fromkeys(("index_begin", "index_end", "index_checksum", "chunks_offset"), 0)
        shape = box.rows, ceiling_division(box.columns, 8)
        chunk = None if chunks is None else (min(CHUNK_SIDE, shape[0]), min(CHUNK_SIDE // 8, shape[1]))
        bitplane_bytes = shape[0] * shape[1] if chunks is None else len(chunks) * (CHUNK_SIDE ** 2 // 8 + INDEX_BYTES)
        with replacing(path, ()) as draft:
            # HDF5 does not recover well from a failed write, so the disk space is checked first.
            check_room(draft, METADATA_BYTES + len(config) + len(layers) * universe.bitplanes * bitplane_bytes)
            # HDF5 allocates the cells when they are first written. Writing them afterwards puts them at the end of the
            # file, so a truncated file still has its structure and attributes.
            with h5py.File(draft, "w", libver=LIBVER) as file:
                for name, bitplane in product(layers, range(universe.bitplanes)):
                    file.create_dataset(bitplane_name(bitplane, name), shape, np.uint8, chunks=chunk, track_times=False)
                if chunks is not None:
                    file.create_dataset("chunks", chunks.shape, "<i8", track_times=False)
                _put_attributes(file, attributes)
            header_bytes = draft.stat().st_size
            for name, layer in layers.items():
                layer._write_cells(draft, box, name)
            if chunks is not None and len(chunks):
                _write_chunks(draft, header_bytes, chunks - (box.row, box.column, 0, 0))

    def _layout(self) -> tuple[Region, Regions | None]:
        """Gives the rectangle that the file's datasets cover, and the chunks to store. The chunks are None unless the
        state is stored as a sparse one."""
        universe = self._universe
        box = universe.region()
        if self.pieces is None or not universe.is_plane and 8 * self.cells.nbytes > universe.bitplanes * box.cells / 2:
            return box, None
        if universe.is_plane:
            box = _box_around(bounds_of(self._blocks(), box))
        pieces = np.vstack([layer.pieces for layer in (self, self.twin) if layer and layer.pieces is not None])
        return box, np.array(tiles_touched(pieces, box, CHUNK_SIDE), np.int64).reshape(-1, 4)

    def _write_cells(self, path: Path, box: Region, name: str) -> None:
        with h5py.File(path, "r+", libver=LIBVER) as file:
            datasets = [file[bitplane_name(bitplane, name)] for bitplane in range(self._universe.bitplanes)]
            for block in self._blocks():
                part = Region(block.row, block.column, len(block.packed), block.columns).overlap(box)
                for dataset, packed in zip(datasets, block.bitplanes) if part.cells else ():
                    dataset[_bytes_at(part, box.row, box.column)] = packed[_bytes_at(part, block.row, block.column)]


def _copied(address: int, shape: tuple[int, ...], dtype: type[Item]) -> NDArray[Item]:
    """Copies an array of this shape and type from the engine's memory."""
    array = np.empty(shape, dtype)
    ctypes.memmove(array.ctypes.data, address, array.nbytes)
    return array


def _box_around(bounds: Region) -> Region:
    """What a file of the plane covers: the bounds, widened to whole bytes, and never empty."""
    row, column, rows, columns = bounds
    return Region(row, column - column % 8, max(1, rows), 8 * max(1, ceiling_division(column % 8 + columns, 8)))


def _put_attributes(file: h5py.File, attributes: dict[str, int | bytes]) -> None:
    for name, value in attributes.items():
        file.attrs.create(name, value, dtype="<i8" if isinstance(value, int) else _string_type(value))


def _write_tree(path: Path, tree: PackedTree, attributes: dict[str, int | bytes]) -> None:
    place = {"tree_row": tree.row, "tree_column": tree.column,
             **dict(zip(BOX_ATTRIBUTES, _box_around(tree.unpack().bounds)))}
    with replacing(path, ()) as draft:
        tree_bytes = tree.leaves.nbytes + tree.nodes.nbytes
        check_room(draft, METADATA_BYTES + len(bytes(attributes["config"])) + tree_bytes)
        with h5py.File(draft, "w", libver=LIBVER) as file:
            _put_attributes(file, attributes | place | {"format_version": hdf5.TREE_VERSION})
            file.create_dataset("tree/nodes", data=tree.nodes, track_times=False)
            file.create_dataset("tree/leaves", data=tree.leaves, track_times=False)


def _bytes_at(part: Region, row: int, column: int) -> tuple[slice, slice]:
    """The index of some cells in a packed array that begins at (row, column)."""
    top, left = part.row - row, (part.column - column) // 8
    return np.s_[top:top + part.rows, left:left + ceiling_division(part.columns, 8)]


def _write_chunks(path: Path, begin: int, chunks: Regions) -> None:
    """Fills in /chunks and the attributes that protect the index of a sparse state.

    The bytes from `begin` to the end of the file get a checksum. That range holds the cells as well as HDF5's index,
    because HDF5 has put the index among the chunks.
    """
    end = path.stat().st_size
    checksum = index_checksum(str(path), begin, end, chunks)
    with h5py.File(path, "r+", libver=LIBVER) as file:
        file["chunks"][...] = chunks
        for name, value in {"index_begin": begin, "index_end": end, "index_checksum": checksum,
                            "chunks_offset": file["chunks"].id.get_offset()}.items():
            file.attrs.modify(name, value)


def _bytes_of_bitplane(pieces: Regions) -> int:
    """The bytes that one bitplane of all the pieces takes."""
    return int(pieces[:, 2] @ -(-pieces[:, 3] // 8))


def _string_type(text: bytes) -> h5py.Datatype:
    """The HDF5 type for an attribute with this text: UTF-8 of fixed length, with a final zero."""
    kind = h5py.h5t.C_S1.copy()
    kind.set_size(len(text) + 1)
    kind.set_cset(h5py.h5t.CSET_UTF8)
    return h5py.Datatype(kind)
