"""States that hold a tree, against the ordinary state of the same cells; and macrocell files of both."""
import shutil
import subprocess

import h5py
import numpy as np
import pytest
from harness import ROOT, life, state_path, summary
from plane import OPEN, read_state

from life_analysis import open_state
from life_analysis.errors import DamagedFile
from life_analysis.exports.picture import shade
from life_analysis.files.tree_layer import PackedTree

BREEDER = "/usr/share/golly/Patterns/Life/Breeders/breeder.lif"


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """Two states of over a million cells: HashLife's, whose tree is aligned to nothing, and an ordinary one."""
    folder = tmp_path_factory.mktemp("trees")
    stored = next(ROOT.glob("tests/formats/version-4-plane-tree/checkpoint-*"))
    for kernel in "hashlife", "auto":
        life(folder, f"start.pattern={stored}", "start.row=-1003", "start.column=77", "start.flip=-2000,5 -2000,6",
             f"run.kernel={kernel}", "run.generations=0", "output.map_every=never", f"output.directory={kernel}")
    return open_state(folder / "hashlife"), open_state(folder / "auto")


@pytest.fixture(scope="module")
def breeder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("breeder")
    life(folder, OPEN, "run.kernel=hashlife", f"start.pattern={BREEDER}", f"run.generations={2**29}",
         f"output.snapshot_every={2**28}")
    return folder / "output"


def test_a_tree_has_the_cells_of_the_ordinary_state(pair):
    tree, plain = pair
    assert (tree.checksum, tree.population, tree.bounds) == (None, plain.population, plain.bounds)
    for region in [(-2100, -9, 1500, 700), (-1003, 77, 1, 1), (5000, 5003, 33, 517), (-90000, 0, 5, 5)]:
        assert np.array_equal(tree.read(region), plain.read(region))


@pytest.mark.parametrize("size", [32, 16, 500])
def test_its_picture_has_the_same_densities(pair, size):
    found, expected = (shade(state, (-1111, 3, 1024, 1000), size) for state in pair)
    assert found.scale == expected.scale and np.allclose(found.density, expected.density)


def test_its_exports_and_correlation_are_the_same(pair, analyse, tmp_path):
    region = "--region=-1200,50,700,333"
    for suffix in "rle", "mc":
        for name, state in zip("ab", pair):
            analyse("export", state.path, region, "-o", tmp_path / f"{name}.{suffix}")
        assert (tmp_path / f"a.{suffix}").read_text() == (tmp_path / f"b.{suffix}").read_text()
    assert len({analyse("correlation", state.path, region).out for state in pair}) == 1


@pytest.mark.long
def test_diff_compares_a_tree_with_cells(pair, analyse):
    assert analyse("diff", pair[0].path, pair[1].path).out == "0 cells differ\n"


def test_diff_takes_a_region_of_huge_trees(breeder, pair, analyse):
    earlier, later = breeder / f"snapshot-{2**28:012}.h5", breeder / f"snapshot-{2**29:012}.h5"
    assert "--region" in analyse("diff", earlier, later, status=2).err
    for first, second in (earlier, later), (pair[1].path, later):
        changed = open_state(first).read((-301, -5, 700, 1203)) != open_state(second).read((-301, -5, 700, 1203))
        places = np.argwhere(changed) + (-301, -5)
        said = analyse("diff", first, second, "--region=-301,-5,700,1203", status=1).out
        assert said.startswith(f"{changed.sum()} of {700 * 1203} cells differ")
        assert "from row {}, column {}".format(*places.min(axis=0)) in said
    assert analyse("diff", "--series", breeder, breeder, "--region=0,0,99,99").out.endswith(f"{2**29},0,0.0,0,0\n")


def test_the_commands_take_a_tree_of_any_size(breeder, analyse, tmp_path):
    assert "as a tree" in analyse("verify", breeder).out
    assert "375300423614159" in analyse("summary", breeder).out
    for command, name in [("image", "a.png"), ("movie", "a.gif"), ("export", "a.mc")]:
        analyse(command, breeder, "-o", tmp_path / name)
    analyse("export", breeder, "--region=0,0,500,500", "-o", tmp_path / "a.vtkhdf")
    assert "--region" in analyse("export", breeder, "-o", tmp_path / "a.rle", status=2).err
    shown = subprocess.run(["bgolly", "-a", "HashLife", "-m", "0", tmp_path / "a.mc"], capture_output=True, text=True)
    assert shown.stdout.split()[-1] == "375,300,423,614,159"
    life(tmp_path, OPEN, "run.kernel=hashlife", "start.pattern=a.mc", "run.generations=0")
    assert open_state(tmp_path / "output").bounds == open_state(breeder).bounds


@pytest.mark.long
def test_a_report_draws_a_tree(breeder, analyse, tmp_path):
    analyse("report", breeder, "-o", tmp_path / "a.html")
    assert f"generation {2**29}." in (tmp_path / "a.html").read_text()


@pytest.mark.parametrize("boundary, rows, columns, density", [("torus", 37, 131, 0.4), ("dead", 64, 3, 0.5),
                                                              ("open", 70, 45, 0.3), ("torus", 9, 9, 0)])
def test_a_macrocell_file_loads_back_in_its_place(tmp_path, analyse, monkeypatch, boundary, rows, columns, density):
    monkeypatch.setattr("life_analysis.files.state.BLOCK_CELLS", 512)  # so that leaves lie across blocks
    life(tmp_path, f"universe.boundary={boundary}", f"universe.rows={rows}", f"universe.columns={columns}",
         f"start.density={density}", "universe.rule=B36/S23", "run.generations=30")
    analyse("export", tmp_path / "output", "-o", tmp_path / "a.mc")
    life(tmp_path, *[OPEN] * (boundary == "open"), "start.pattern=a.mc", "run.generations=0", "output.directory=back")
    first, back = open_state(tmp_path / "output"), open_state(tmp_path / "back")
    assert back.universe.rule == "B36/S23" and summary(tmp_path / "back")["population"] == first.population
    if boundary == "open":
        assert np.array_equal(read_state(first.path), read_state(back.path))
    else:
        assert back.universe == first.universe and np.array_equal(first.read(), back.read())


def test_a_macrocell_file_takes_only_two_states(tmp_path, analyse):
    life(tmp_path, "universe.rule=345/2/4", "run.generations=3")
    assert "two states" in analyse("export", tmp_path / "output", "-o", tmp_path / "a.mc", status=2).err


@pytest.mark.parametrize("index, value, is_sealed", [
    ((0, 1), 0, False), ((-1, 0), 35, True), ((-1, 1), 10**6, True), ((-1, 1), 1, True), ((0, 1), -1, True),
    ((0, 1), 10**6, True), ((-1, slice(1, 5)), 0, True)])
def test_damage_is_refused_even_under_a_matching_checksum(breeder, tmp_path, index, value, is_sealed):
    path = shutil.copy(state_path(breeder, 2**29), tmp_path)
    universe = open_state(path).universe
    with h5py.File(path, "r+") as file:
        file["tree/nodes"][index] = value if is_sealed else file["tree/nodes"][index] ^ 1
        packed = PackedTree(file.attrs["tree_row"], file.attrs["tree_column"], file["tree/leaves"][...],
                            file["tree/nodes"][...])
        if is_sealed:
            file.attrs["tree_checksum"] = np.bytes_(packed.checksum(2**29, universe))
    with pytest.raises(DamagedFile):
        open_state(path).verify()
    assert "is corrupt" in life(tmp_path, f"--restart={path}", "run.generations=1e9", status=1).stderr
