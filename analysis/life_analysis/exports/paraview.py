"""Writes cells, or the population map over time, in the formats VTKHDF and XDMF that ParaView reads.

x is the column and y is minus the row, so that the picture is the right way up. The file's first row is therefore the
universe's last. The values lie on points at the centres of the cells or tiles.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import SubElement

import h5py
import numpy as np
from numpy.typing import NDArray

from ..errors import AnalysisError
from ..files.cells import parts_inside
from ..files.output import check_room
from ..files.run import Run
from ..files.state import State
from ..geometry import RegionLike

# These are upper bounds on what a file holds besides the values: once, and for each frame.
METADATA_BYTES = 1 << 16
FRAME_BYTES = 1 << 10
# A mostly empty volume is stored in chunks of this side, so that its empty space takes no room.
CHUNK_SIDE = 128
# A larger region of a sparse state or a tree is refused, because ParaView takes a byte of memory for each cell, dead or
# alive.
MOST_CELLS_SHOWN = 1 << 36
Piece = tuple[tuple[int, int, int], NDArray[Any]]


@dataclass(frozen=True)
class Volume:
    """A stack of frames to be written, which is indexed by [frame, y, x].

    `pieces` yields the values as boxes, each with the index of its first value. Values outside all pieces are 0. If the
    pieces leave out empty space, `most_stored` is an upper bound on the number of values in the chunks that they touch.
    """

    name: str
    dtype: type
    generations: list[int]
    rows: int
    columns: int
    origin: tuple[float, float]
    spacing: int
    pieces: Iterator[Piece]
    most_stored: int | None = None

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.generations), self.rows, self.columns


def cells_volume(state: State, region: RegionLike) -> Volume:
    area = state.region(region)
    if (state.tree or state.chunks is not None) and area.cells > MOST_CELLS_SHOWN:
        raise AnalysisError(f"ParaView would need {area.cells / 2 ** 30:.0f} GiB for {area.rows} x {area.columns} "
                            f"cells; choose some with --region. The live cells lie in {state.bounds}")
    pieces = (((0, area.rows - block.row - len(block.packed), block.column), block.unpack()[None, ::-1])
              for block in state.occupied(area))
    origin = area.column + 0.5, 0.5 - area.row - area.rows
    with state.layer(area=area) as layer:
        chunks = layer.chunks
    stored = None if chunks is None else sum((part.rows + 2 * CHUNK_SIDE) * (part.columns + 2 * CHUNK_SIDE)
                                             for part in parts_inside(chunks, area))
    return Volume("alive", np.uint8, [state.generation], area.rows, area.columns, origin, 1, pieces, stored)


def map_volume(run: Run) -> Volume:
    generations = run.map_generations().tolist()
    if not generations:
        raise AnalysisError(f"{run.path}: the map has no rows; run with output.map_every")
    run.warn_if_map_is_partial()
    first = run.map(slice(1))
    _, rows, columns = first.population.shape
    origin = first.tile / 2, first.tile * (0.5 - rows)
    return Volume("density", np.float32, generations, rows, columns, origin, first.tile,
                  _map_pieces(run, generations, first.tile))


def _map_pieces(run: Run, generations: list[int], tile: int) -> Iterator[Piece]:
    """Reads the maps in batches. A running job may replace statistics.h5 between two batches. That does no harm unless
    frames were dropped or changed, which raises AnalysisError."""
    done = 0
    for start, tiles in run.map_batches(range(len(generations))):
        end = start + len(tiles.generation)
        if start != done or tiles.tile != tile or tiles.generation.tolist() != generations[start:end]:
            break
        done = end
        yield (start, 0, 0), tiles.density[:, ::-1]
    if done < len(generations):
        raise AnalysisError(f"{run.path}: a job rewrote the map while it was being exported; try again")


@contextmanager
def _file_with_values(path: Path, volume: Volume, name: str, shape: tuple[int, ...]) -> Iterator[h5py.File]:
    """Writes the volume to a new file as the dataset `name`, and yields the open file.

    Along an axis where `shape` has 2 and the volume has 1, the values are written twice.
    """
    # After a write by HDF5 has failed, the process may crash at its exit. So the disk space is checked first.
    count, chunks = math.prod(shape), None
    if volume.most_stored is not None and 2 * volume.most_stored < count:
        count, chunks = shape[0] * volume.most_stored, (1, *(min(side, CHUNK_SIDE) for side in shape[1:]))
    check_room(path, count * np.dtype(volume.dtype).itemsize + FRAME_BYTES * shape[0] + METADATA_BYTES)
    repeats = [stored // length for stored, length in zip(shape, volume.shape)]
    # From the format of HDF5 1.8 on, metadata has checksums, so ParaView refuses a corrupt file and does not crash.
    # Given a Python file, HDF5 takes no lock, which some cluster file systems would refuse.
    with path.open("w+b") as raw, h5py.File(raw, "w", libver=("v108", "v110")) as file:
        file["generation"] = np.array(volume.generations, np.int64)
        values = file.create_dataset(name, shape, volume.dtype, chunks=chunks, fillvalue=0)
        for corner, piece in volume.pieces:
            piece = np.tile(piece, repeats)
            values[tuple(slice(start, start + length) for start, length in zip(corner, piece.shape))] = piece
        yield file


def write_vtkhdf(volume: Volume, path: Path) -> None:
    """Writes VTKHDF version 1.0. It has no time steps, so the frames are stacked along z.

    ParaView 5.11 crashes on an image that is flat along an axis, and can't read cell data. So a single
    layer is written as the two faces of a slab.
    """
    shape = tuple(max(2, length) for length in volume.shape)
    origin = np.array([*volume.origin, 0]) - (np.array(volume.shape[::-1]) == 1) * volume.spacing / 2
    with _file_with_values(path, volume, f"VTKHDF/PointData/{volume.name}", shape) as file:
        file["VTKHDF/PointData"].attrs["Scalars"] = np.bytes_(volume.name)
        file["VTKHDF"].attrs.update({
            "Version": [1, 0],
            "Type": np.bytes_("ImageData"),
            "WholeExtent": [end for length in shape[::-1] for end in (0, length - 1)],
            "Origin": origin,
            "Spacing": [float(volume.spacing)] * 3,
            "Direction": np.eye(3).ravel(),
        })


def xdmf_data_path(path: Path) -> Path:
    """The path of the HDF5 file that holds the values of an .xdmf file. Its name ends in .xdmf.h5, so it cannot be the
    name of one of a run's own files."""
    if ":" in path.name or not path.name.isprintable() or path.name[0].isspace():
        raise AnalysisError(f"{path}: XDMF cannot refer to a name with a colon, a control character or a "
                            "leading space; choose another")
    return path.with_name(path.name + ".h5")


def write_xdmf(volume: Volume, path: Path, data_path: Path, data_name: str) -> None:
    """Writes the frames to `data_path`, and describes them as time steps of the file `data_name`."""
    with _file_with_values(data_path, volume, volume.name, volume.shape) as file:
        # ParaView's Xdmf3 readers cannot take a part of a dataset. So each frame also gets a virtual dataset, which
        # is a view of the stack in the same file (".") and holds no values.
        stack = h5py.VirtualSource(".", volume.name, volume.shape, volume.dtype)
        for frame in range(len(volume.generations)):
            view = h5py.VirtualLayout((1, volume.rows, volume.columns), volume.dtype)
            view[:] = stack[frame:frame + 1]
            file.create_virtual_dataset(f"frames/{frame}", view)
    description = _time_steps(volume, data_name)
    ElementTree.indent(description)
    ElementTree.ElementTree(description).write(path, encoding="utf-8", xml_declaration=True)


def _time_steps(volume: Volume, data_name: str) -> ElementTree.Element:
    root = ElementTree.Element("Xdmf", Version="2.0")
    steps = SubElement(SubElement(root, "Domain"), "Grid", GridType="Collection", CollectionType="Temporal")
    frame_shape = f"1 {volume.rows} {volume.columns}"
    number = {"NumberType": "UChar" if volume.dtype is np.uint8 else "Float",
              "Precision": str(np.dtype(volume.dtype).itemsize)}
    for frame, generation in enumerate(volume.generations):
        grid = SubElement(steps, "Grid", Name=f"generation {generation}", GridType="Uniform")
        SubElement(grid, "Time", Value=str(generation))
        SubElement(grid, "Topology", TopologyType="3DCoRectMesh", Dimensions=frame_shape)
        geometry = SubElement(grid, "Geometry", GeometryType="ORIGIN_DXDYDZ")
        for z_y_x in ((0, *volume.origin[::-1]), (volume.spacing,) * 3):
            # XML is the default format, but ParaView's Xdmf3 readers abort unless it is named.
            item = SubElement(geometry, "DataItem", Dimensions="3", NumberType="Float", Precision="8", Format="XML")
            item.text = " ".join(map(str, z_y_x))
        attribute = SubElement(grid, "Attribute", Name=volume.name, Center="Node")
        data = SubElement(attribute, "DataItem", number, Format="HDF", Dimensions=frame_shape)
        data.text = f"{data_name}:/frames/{frame}"
    return root
