"""A member's start, or a simulation, as a file for Golly or ParaView."""
import naive
import numpy as np
import pytest
from harness import life

from life_analysis import AnalysisError, Simulation
from life_analysis.cli.main import run_command

SEARCH = "universe.size=16", "universe.boundary=open", "run.stop_when_settled=yes", "study.keep_members=no"


def export(*arguments):
    return run_command(["export", *map(str, arguments)])


def cells_in(path, rows, columns):
    return Simulation(pattern=path).read((0, 0, rows, columns))


def test_any_seed_of_a_search_is_exported_in_place(tmp_path, capsys):
    life(tmp_path, *SEARCH, "study.start.seed=1..300|18446744073709551615", "study.start.density=0.25|0.5")
    study, file = tmp_path / "output", tmp_path / "soup.rle"
    for seed in *range(1, 301, 60), 2**64 - 1:
        assert export(study, "--seed", seed, "--where", "density=0.25", "-o", file) == 0
        soup = Simulation(pattern=file, boundary="open")
        assert np.array_equal(soup.read((0, 0, 16, 16)), naive.soup(16, 16, 0.25, seed))
    for arguments, message in ((["--seed", 5], "differ in start.density; choose one with --where"),
                               (["--seed", 301, "--where", "density=0.5"], "its values are 1 .. 300, 1844"),
                               (["--seed", 5, "--map"], "does not go with --map"),
                               (["--where", "density=0.5"], "--seed"), ([], "export --seed N")):
        assert export(study, *arguments, "-o", tmp_path / "other.rle") == 2
        assert message in capsys.readouterr().err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["output", "soup.rle"]


def test_a_kept_member_and_a_lone_run_bring_their_rule_size_and_pattern(tmp_path, capsys):
    (tmp_path / "block.rle").write_text("2o$2o!")
    start = "universe.rows=9", "universe.columns=20", "start.pattern=block.rle", "start.row=0", "start.column=0"
    life(tmp_path, *start, "start.density=0.5", "study.start.seed=3..4", "study.universe.rule=B3/S23|B36/S23")
    life(tmp_path, *start, "start.density=0.5", "start.seed=4", "universe.rule=B36/S23", "output.directory=run")
    expected = naive.soup(9, 20, 0.5, 4)
    expected[:2, :2] = 1
    for source in ["output", "--where", "rule=B36/S23"], ["run"]:
        assert export(tmp_path / source[0], *source[1:], "--seed", 4, "-o", tmp_path / "a.rle") == 0
        assert "Gen=0\nx = 20, y = 9, rule = B36/S23:T20,9\n" in (tmp_path / "a.rle").read_text()
        assert np.array_equal(cells_in(tmp_path / "a.rle", 9, 20), expected)
    assert export(tmp_path / "run", "--seed", 5, "-o", tmp_path / "a.rle") == 2
    assert export(tmp_path / "run", "--seed", 4, "-o", tmp_path / "block.rle") == 2
    assert "is one of the inputs" in capsys.readouterr().err and (tmp_path / "block.rle").read_text() == "2o$2o!"


@pytest.mark.parametrize("settings", [dict(size=50, rule="345/2/4"), dict(pattern="acorn", boundary="open")])
def test_a_simulation_exports_what_the_command_does(tmp_path, settings):
    simulation = Simulation(**settings)
    simulation.advance(30)
    simulation.save(tmp_path / "state.h5")
    for region in None, (1, 2, 5, 6):
        simulation.export(tmp_path / "direct.rle", region)
        assert export(tmp_path / "state.h5", "-o", tmp_path / "command.rle", *["--region=1,2,5,6"] * bool(region)) == 0
        assert (tmp_path / "direct.rle").read_text() == (tmp_path / "command.rle").read_text()
    simulation.export(tmp_path / "a.xdmf")
    for name in "a.h5", "absent/a.rle":
        with pytest.raises(AnalysisError):
            simulation.export(tmp_path / name)
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "a.xdmf", "a.xdmf.h5", "command.rle", "direct.rle", "state.h5"]


@pytest.mark.parametrize("name", ["x.rle", "x.RLE", "x.mc", "x.xdmf", "x.vtkhdf", "x.hdf"])
def test_save_refuses_the_name_of_an_export(tmp_path, name):
    with pytest.raises(AnalysisError, match="call export"):
        Simulation().save(tmp_path / name)
    assert not any(tmp_path.iterdir())
