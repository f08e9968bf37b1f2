"""Writes cells to a file in the format that its name chooses."""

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
        with replacing(path, [state.path]) as temporary, temporary.open("w") as file:
            write(state, region, file)
    else:
        export_volume(paraview.cells_volume(state, region), path, [state.path])


def export_volume(volume: paraview.Volume, path: Path, inputs: Sequence[Path]) -> None:
    with replacing(path, inputs) as temporary:
        if suffix_of(path, VOLUME_SUFFIXES) != ".xdmf":
            paraview.write_vtkhdf(volume, temporary)
            return
        data = paraview.xdmf_data_path(path)
        with replacing(data, inputs) as temporary_data:
            paraview.write_xdmf(volume, temporary, temporary_data, data.name)
