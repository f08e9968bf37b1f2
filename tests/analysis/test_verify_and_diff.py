import csv

import h5py
import numpy as np
import pytest

from life_analysis import Simulation


def test_sound_run_verifies(tmp_path, make, analyse, any_block_size):
    make.run(tmp_path, make.soup(19, 75), 10, snapshot_every=5)
    assert analyse("verify", tmp_path).out.count(": ok") == 6


def change_value(path, name, index, change):
    with h5py.File(path, "r+") as file:
        file[name][index] = change(file[name][index])


@pytest.mark.parametrize("index, bit, complaint", [((0, 0), 0x80, "checksum"), ((18, 9), 0x20, "checksum"),
                                                   ((7, 9), 0x10, "padding")])
def test_flipped_bit_is_found(tmp_path, make, analyse, any_block_size, index, bit, complaint):
    sound, flipped = (make.state(tmp_path / name, make.soup(19, 75)) for name in ("a.h5", "b.h5"))
    change_value(flipped, "cells", index, lambda byte: byte ^ bit)
    assert complaint in analyse("verify", flipped, status=1).err
    assert complaint in analyse("diff", sound, flipped, status=2).err
    assert complaint in analyse("export", flipped, "-o", tmp_path / "b.rle", status=1).err
    assert sorted(tmp_path.iterdir()) == [sound, flipped]


@pytest.mark.parametrize("name, value", [
    ("generation", 1), ("population", 1), ("rule", np.bytes_("B36/S23")), ("boundary", np.bytes_("dead")),
    ("config", np.bytes_("[start]")), ("rows", 20), ("columns", 76), ("rows", np.bytes_("19")), ("rule", 3),
    ("generation", [0, 0])])
def test_changed_attribute_is_found(tmp_path, make, analyse, name, value):
    path = make.state(tmp_path / "s.h5", make.soup(19, 75))
    with h5py.File(path, "r+") as file:
        file.attrs[name] = value
    assert "corrupt" in analyse("verify", path, status=1).err


@pytest.mark.parametrize("name, index", [("population", 3), ("births", 7), ("generation", 2),
                                         ("map/population", (1, 0, 0))])
def test_changed_statistics_are_found(tmp_path, make, analyse, name, index):
    make.run(tmp_path, make.soup(16, 16), 10)
    change_value(tmp_path / "statistics.h5", name, index, lambda count: count + 1)
    result = analyse("verify", tmp_path, status=1)
    assert "statistics.h5: corrupt" in result.err and "checkpoint-000000000010.h5: ok" in result.out


def test_state_of_another_run_is_found(tmp_path, make, analyse):
    make.run(tmp_path, make.soup(16, 16), 10)
    make.state(tmp_path / "checkpoint-000000000010.h5", np.ones((16, 16), np.uint8), 10)
    make.state(tmp_path / "snapshot-000000000004.h5", make.soup(16, 16), 0)
    complaints = analyse("verify", tmp_path, status=1).err
    assert "not of the run" in complaints and "misnamed" in complaints and "summary.json" in complaints


def test_diff_counts_cells(tmp_path, make, analyse, any_block_size):
    first, second = make.soup(23, 77, 1), make.soup(23, 77, 2)
    paths = make.state(tmp_path / "a.h5", first), make.state(tmp_path / "b.h5", second)
    assert int(analyse("diff", *paths, status=1).out.split()[0]) == (first != second).sum()
    assert analyse("diff", paths[0], paths[0]).out.split()[0] == "0"
    assert "sizes differ" in analyse("diff", paths[0], make.state(paths[1], first.T), status=2).err


@pytest.mark.parametrize("boundary, box", [("torus", "4 x 6 cells from row 18, column 68"),
                                           ("dead", "18 x 66 cells from row 1, column 3")])
def test_diff_box_crosses_only_the_seams_of_a_torus(tmp_path, make, analyse, any_block_size, boundary, box):
    cells = np.zeros((20, 70), np.uint8)
    empty = make.state(tmp_path / "a.h5", cells, boundary=boundary)
    cells[1, 3] = cells[18, 68] = 1
    dotted = make.state(tmp_path / "b.h5", cells, boundary=boundary)
    assert box in analyse("diff", empty, dotted, status=1).out


def test_diff_series_follows_a_flipped_cell(tmp_path, make, analyse):
    cells = make.soup(64, 64)
    first = make.run(tmp_path / "a", cells.copy(), 12, snapshot_every=2)
    cells[30, 30] ^= 1
    second = make.run(tmp_path / "b", cells, 12, snapshot_every=3)
    rows = list(csv.DictReader(analyse("diff", "--series", tmp_path / "a", tmp_path / "b").out.splitlines()))
    assert [int(row["generation"]) for row in rows] == [0, 6, 12]
    for row in rows:
        where = np.argwhere(first[int(row["generation"])] != second[int(row["generation"])])
        spans = np.ptp(where, axis=0) + 1
        assert [int(row[key]) for key in ("differing", "height", "width")] == [len(where), *spans]


def test_diff_of_a_region_does_not_wrap_round_the_torus(tmp_path, make, analyse):
    cells = make.soup(20, 30)
    first = make.state(tmp_path / "a.h5", cells)
    cells[[0, 2, 17], [0, 3, 26]] ^= 1
    second = make.state(tmp_path / "b.h5", cells)
    assert analyse("diff", first, second, "--region=2,3,16,24", status=1).out == (
        "2 of 384 cells differ\nthey lie in 16 x 24 cells from row 2, column 3\n")
    assert "does not lie inside" in analyse("diff", first, second, "--region=2,3,19,24", status=2).err


@pytest.mark.parametrize("column", [-1000, -1003])
def test_diff_takes_a_region_around_a_whole_state_of_the_plane(tmp_path, analyse, column):
    glider = Simulation(pattern="glider", boundary="open")
    glider.save(tmp_path / "a.h5")
    glider.flip(-50, -50)
    glider.save(tmp_path / "b.h5")
    assert analyse("diff", tmp_path / "a.h5", tmp_path / "b.h5", f"--region=-99,{column},200,2000", status=1).out == (
        "1 of 400000 cells differ\nthey lie in 1 x 1 cells from row -50, column -50\n")
