"""Exports a state's cells, or a run's map, to a file. The suffix of the file's name chooses the format."""

from collections.abc import Sequence
from pathlib import Path

from ..files.output import replacing, suffix_of
from ..files.state import State
from ..geometry import RegionLike
from . import paraview
from .macrocell import write_macrocell
from .rle import write_rle

VOLUME_SUFFIXES = (".vtkhdf", ".hdf", ".xdmf")
TEXT_WRITERS = {".rle": write_rle, ".mc": write_macrocell}
SUFFIXES = (*TEXT_WRITERS, *VOLUME_SUFFIXES)


def export_state(state: State, path: Path, region: RegionLike) -> None:
    if write := TEXT_WRITERS.get(suffix_of(path, SUFFIXES)):
        with replacing(path, [state.path]) as draft, draft.open("w") as file:
            write(state, region, file)
    else:
        export_volume(paraview.cells_volume(state, region), path, [state.path])


def export_volume(volume: paraview.Volume, path: Path, inputs: Sequence[Path]) -> None:
    """Writes a file for ParaView. An .xdmf file gets an HDF5 file with the values beside it. No file may replace one of
    the `inputs`."""
    with replacing(path, inputs) as draft:
        if suffix_of(path, VOLUME_SUFFIXES) != ".xdmf":
            paraview.write_vtkhdf(volume, draft)
            return
        data = paraview.xdmf_data_path(path)
        with replacing(data, inputs) as data_draft:
            paraview.write_xdmf(volume, draft, data_draft, data.name)
