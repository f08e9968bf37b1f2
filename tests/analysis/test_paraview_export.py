"""ParaView's own readers find the right value at the right place."""

import errno
import fcntl
import json
import os
import shutil
import subprocess

import h5py
import numpy as np
import pytest

from life_analysis import AnalysisError, open_run
from life_analysis.exports import paraview

OPEN_IN_PARAVIEW = """
import json
from paraview import simple
found = {}
for name in ("map.xdmf", "map.hdf"):
    reader = simple.OpenDataFile("./" + name)
    reader.UpdatePipeline(5)
    image = reader.GetClientSideObject().GetOutputDataObject(0)
    values = image.GetPointData().GetArray(0)
    found[name] = [(image.GetPoint(i), values.GetTuple1(i)) for i in range(image.GetNumberOfPoints())]
print(json.dumps(found))
"""


def read_with_vtk(path, time=None):
    """Gives the values by (x, y, z), and the time steps."""
    from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline as Pipeline
    from vtkmodules.vtkIOHDF import vtkHDFReader
    from vtkmodules.vtkIOXdmf2 import vtkXdmfReader

    reader = vtkXdmfReader() if path.suffix == ".xdmf" else vtkHDFReader()
    reader.SetFileName(str(path))
    reader.UpdateInformation()
    times = reader.GetOutputInformation(0).Get(Pipeline.TIME_STEPS())
    reader.Update() if time is None else reader.UpdateTimeStep(time)
    image = reader.GetOutputDataObject(0)
    values = image.GetPointData().GetArray(0)
    return {image.GetPoint(i): values.GetTuple1(i) for i in range(image.GetNumberOfPoints())}, times


def tile_densities(cells, z):
    return {(left + 4, -top - 4, z): cells[top:top + 8, left:left + 8].mean()
            for top in range(0, cells.shape[0], 8) for left in range(0, cells.shape[1], 8)}


@pytest.mark.long
@pytest.mark.parametrize("suffix, layers", [(".vtkhdf", (-0.5, 0.5)), (".xdmf", (0,))])
def test_region_of_cells(tmp_path, make, analyse, any_block_size, suffix, layers):
    cells, path = make.soup(20, 45), tmp_path / f"a & <b>{suffix}"
    analyse("export", make.state(tmp_path / "s.h5", cells), "-o", path, "--region", "2,3,11,38")
    assert read_with_vtk(path)[0] == {(column + 0.5, -row - 0.5, z): cells[row, column] for z in layers
                                      for row in range(2, 13) for column in range(3, 41)}


@pytest.mark.long
@pytest.mark.parametrize("suffix", [".vtkhdf", ".xdmf"])
@pytest.mark.parametrize("shape", [(1, 9), (9, 1), (1, 1)])
def test_single_row_or_column(tmp_path, make, analyse, suffix, shape):
    cells, path = make.soup(*shape, density=0.7), tmp_path / f"line{suffix}"
    analyse("export", make.state(tmp_path / "s.h5", cells), "-o", path)
    values = read_with_vtk(path)[0]
    assert len(values) >= cells.size
    for (x, y, _), value in values.items():
        assert value == cells[min(int(-y), shape[0] - 1), min(int(x), shape[1] - 1)]


@pytest.mark.long
def test_map_as_a_volume(tmp_path, make, analyse):
    history = make.run(tmp_path, make.soup(20, 45), 10, killed=True)
    analyse("export", tmp_path, "--map", "-o", tmp_path / "map.vtkhdf")
    expected = {place: value for frame in range(3)
                for place, value in tile_densities(history[5 * frame], 8 * frame).items()}
    assert read_with_vtk(tmp_path / "map.vtkhdf")[0] == pytest.approx(expected)


@pytest.mark.long
def test_map_as_time_steps(tmp_path, make, analyse):
    history = make.run(tmp_path, make.soup(20, 45), 10)
    analyse("export", tmp_path / "statistics.h5", "-o", tmp_path / "map.xdmf")
    for generation in (0, 5, 10):
        values, times = read_with_vtk(tmp_path / "map.xdmf", generation)
        assert times == (0, 5, 10) and values == pytest.approx(tile_densities(history[generation], 0))


def test_xdmf_data_never_takes_the_place_of_the_state(tmp_path, make, analyse, any_block_size):
    cells = make.soup(20, 45)
    state = make.state(tmp_path / "s.h5", cells)
    analyse("export", state, "-o", tmp_path / "s.xdmf")
    analyse("verify", state)
    with h5py.File(tmp_path / "s.xdmf.h5") as file:
        assert np.array_equal(file["alive"][0], cells[::-1])
    state.rename(tmp_path / "t.xdmf.h5")
    assert "inputs" in analyse("export", tmp_path / "t.xdmf.h5", "-o", tmp_path / "t.xdmf", status=2).err


@pytest.mark.long
def test_paraview_opens_the_files_with_the_reader_that_it_chooses(tmp_path, make, analyse):
    history = make.run(tmp_path, make.soup(20, 45), 10)
    for name in ("map.xdmf", "map.hdf"):
        analyse("export", tmp_path, "--map", "-o", tmp_path / name)
    output = subprocess.check_output(["pvpython", "-c", OPEN_IN_PARAVIEW], cwd=tmp_path, text=True, timeout=120)
    found = json.loads(output.splitlines()[-1])
    for name, z in [("map.xdmf", 0), ("map.hdf", 8)]:
        frame = {tuple(place): value for place, value in found[name] if place[2] == z}
        assert frame == pytest.approx(tile_densities(history[5], z))


@pytest.mark.parametrize("refusal", [errno.EOPNOTSUPP, errno.ENOSYS, errno.EINVAL])
def test_file_system_without_fallocate(tmp_path, make, analyse, monkeypatch, refusal):
    def refuse(*_):
        raise OSError(refusal, os.strerror(refusal))

    monkeypatch.setattr(os, "posix_fallocate", refuse)
    cells = make.soup(20, 45)
    state = make.state(tmp_path / "s.h5", cells)
    analyse("export", state, "-o", tmp_path / "s.vtkhdf")
    nearly_full = shutil.disk_usage(tmp_path)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: nearly_full)
    assert "No space left" in analyse("export", state, "-o", tmp_path / "s.vtkhdf", status=1).err
    with h5py.File(tmp_path / "s.vtkhdf") as file:
        assert np.array_equal(file["VTKHDF/PointData/alive"][0], cells[::-1])


def test_export_needs_no_lock_and_has_checksummed_metadata(tmp_path, make):
    make.run(tmp_path, make.soup(20, 45), 10)
    with open(tmp_path / "map.vtkhdf", "wb") as holder:
        fcntl.flock(holder, fcntl.LOCK_EX)
        paraview.write_vtkhdf(paraview.map_volume(open_run(tmp_path)), tmp_path / "map.vtkhdf")
    with h5py.File(tmp_path / "map.vtkhdf") as file:
        superblock_version = file.id.get_create_plist().get_version()[0]
    assert superblock_version >= 2


@pytest.mark.parametrize("generations, map_every, is_harmless", [(20, 5, True), (7, 5, False), (20, 2, False)])
def test_map_that_a_job_replaces_during_the_export(tmp_path, make, generations, map_every, is_harmless):
    history = make.run(tmp_path, make.soup(16, 16), 10, killed=True)
    volume = paraview.map_volume(open_run(tmp_path))
    make.run(tmp_path, history[0], generations, map_every=map_every, killed=True)
    if is_harmless:
        paraview.write_vtkhdf(volume, tmp_path / "map.vtkhdf")
        with h5py.File(tmp_path / "map.vtkhdf") as file:
            means = file["VTKHDF/PointData/density"][:].mean(axis=(1, 2))
        assert means.tolist() == [cells.mean() for cells in history[::5]]
    else:
        with pytest.raises(AnalysisError, match="rewrote the map"):
            paraview.write_vtkhdf(volume, tmp_path / "map.vtkhdf")
