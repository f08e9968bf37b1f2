"""life_analysis.Simulation against life-mpi and against the naive stepper."""
import copy
import csv
import io
import pickle
import shutil
from fractions import Fraction
from pathlib import Path

import h5py
import naive
import numpy as np
import pytest
from harness import BUILD, ROOT, last_cells, life, read_cells, read_statistics, refusal, state_path, summary
from PIL import Image

import life_analysis
from life_analysis import AnalysisError, AnalysisWarning, DamagedFile, Settled, Simulation, open_state
from life_analysis.cli.main import run_command

GLIDER = naive.placed(3, 3, ".o./..o/ooo", 0, 0)


def soup(rows=19, columns=70, seed=1):
    return (np.random.default_rng(seed).random((rows, columns)) < 0.4).astype(np.uint8)


def layout(path):
    """All that HDF5 knows of a state, but for the date."""
    with h5py.File(path) as file:
        types = {name: file.attrs.get_id(name).get_type().encode() for name in file.attrs}
        cells = file["cells"]
        assert cells.id.get_offset() + cells.size == path.stat().st_size
        return (types, {name: value for name, value in file.attrs.items() if name != "date"}, list(file),
                cells.dtype, cells.chunks, cells[:].tolist(), path.read_bytes()[:9])


@pytest.mark.parametrize("keywords, arguments", [
    (dict(size=np.int16(96), density=Fraction(3, 8), seed=np.uint64(2**64 - 1), flip=[(0, 1), (95, 2)], halo_depth=3),
     f"universe.size=96 start.density=0.375 start.seed={2**64 - 1} start.flip=0,1;95,2 run.halo_depth=3"),
    (dict(rows=33.0, columns=130, boundary="dead", rule="B2/S12", neighbours=np.array([[0, -1], [2, 0], [-1, 3]]),
          pattern="pulsar", row=4, column=np.array(9), density=np.float32(0.125), skip_settled=False, grid=(1, 1),
          kernel="portable", seed=None),
     "universe.rows=33 universe.columns=130 universe.boundary=dead universe.rule=B2/S12 start.pattern=pulsar "
     "universe.neighbours=[[0,-1],[2,0],[-1,3]] start.row=4 start.column=9 start.density=0.125 run.skip_settled=no "
     "run.grid=1x1 run.kernel=portable"),
], ids=["soup", "everything"])
def test_equals_the_program_down_to_the_file(tmp_path, keywords, arguments):
    life(tmp_path, *arguments.split(), "run.balance=no")
    simulation = Simulation(**keywords)
    series = simulation.advance(500)
    ending, statistics = summary(tmp_path / "output"), read_statistics(tmp_path / "output")
    assert [getattr(simulation, key) for key in ("generation", "population", "checksum")] == [
        500, ending["population"], ending["checksum"]]
    assert np.array_equal(simulation.cells, last_cells(tmp_path / "output"))
    for name in "generation", "population", "births", "deaths":
        assert series[name].tolist() == statistics[name][1:]
    simulation.save(tmp_path / "saved.h5")
    assert layout(tmp_path / "saved.h5") == layout(state_path(tmp_path / "output", 500))
    assert Simulation.load(tmp_path / "output").checksum == simulation.checksum
    assert simulation.universe == series.universe == open_state(tmp_path / "output").universe


def test_the_versions_agree(tmp_path):
    Simulation().save(tmp_path / "a.h5")
    assert open_state(tmp_path / "a.h5").header.software_version == life_analysis.__version__


@pytest.mark.parametrize("form", [
    lambda cells: cells.astype(bool), lambda cells: cells * 255, lambda cells: cells.astype(">i4") * -256,
    lambda cells: np.where(cells, 0.25, -0.0).astype(np.float16), lambda cells: cells * 1j,
    lambda cells: cells.astype(object), lambda cells: cells.tolist(), np.asfortranarray,
    lambda cells: np.repeat(cells[::-1], 3, axis=1)[::-1, ::3], lambda cells: (cells * 2).view(bool),
])
def test_arrays_of_any_type_and_stride(form):
    cells = soup()
    assert np.array_equal(Simulation(form(cells)).cells, cells)
    assert np.array_equal(Simulation(pattern=form(cells), rows=19, columns=70).cells, cells)
    simulation = Simulation(rows=19, columns=70, boundary="dead", rule="B36/S23")
    simulation.advance(2)
    simulation.cells = form(cells)
    simulation.read()[:] = 0
    simulation.advance(5)
    assert simulation.generation == 7 and simulation.cells.dtype == np.uint8
    assert np.array_equal(simulation.cells, naive.evolve(cells, 5, boundary="dead", birth=(3, 6)))


def test_regions_and_flips():
    cells = soup()
    simulation = Simulation(cells, rows=19)
    simulation.write(GLIDER, 16, 63)
    simulation.flip(np.int8(3), 69)
    cells[16:, 63:66] = GLIDER
    cells[3, 69] ^= 1
    assert np.array_equal(simulation.read((2, 5, 17, 65)), cells[2:, 5:])
    assert simulation.block == (0, 0, 19, 70) and simulation.read((0, 0, 0, 0)).size == 0


@pytest.mark.parametrize("every", [1, 4, "7 per decade"])
def test_a_series_in_parts(monkeypatch, every):
    monkeypatch.setattr("life_analysis.engine.simulation.SERIES_PART", 3)
    simulation = Simulation(soup())
    assert len(simulation.advance(0).generation) == 0
    assert simulation.advance().activity[0] == (naive.step(soup()) != soup()).mean()
    series, wanted = simulation.advance(5e1, every=every), naive.run(soup(), 51, every)[1]
    for name in "generation", "population", "births", "deaths":
        assert series[name].tolist() == wanted[name][1 if every == 4 else 2:]


def test_settling_looks_from_the_present_on():
    simulation = Simulation(pattern="diehard", size=64)
    assert simulation.settle(limit=100) is None and simulation.generation == 100
    assert simulation.settle() == Settled(130, 1) and (simulation.population, simulation.census()) == (0, {})
    simulation.write(GLIDER)
    assert simulation.settle(max_period=255, limit=2000) is None
    now = simulation.generation
    assert simulation.settle() == Settled(now, 256) and simulation.census() == {"xq4_153": 1}


def test_the_other_tools_take_a_saved_state(tmp_path):
    simulation = Simulation(soup(90, 100))
    simulation.settle(max_period=6)
    census = simulation.census()
    simulation.save(str(tmp_path / "ash.h5"))
    assert run_command(["verify", str(tmp_path / "ash.h5")]) == 0
    table = life(tmp_path, "ash.h5", program=BUILD / "bin" / "life-census").stdout
    assert list(census.items()) == [(row["apgcode"], int(row["count"])) for row in csv.DictReader(io.StringIO(table))]
    simulation.write(soup(30, 30))
    simulation.save(tmp_path / "ash.h5")
    simulation.advance(40)
    life(tmp_path, "--restart=ash.h5", f"run.generations={simulation.generation}", ranks=2)
    assert summary(tmp_path / "output")["checksum"] == simulation.checksum


def test_a_saved_state_as_the_pattern(tmp_path):
    Simulation(soup(), rule="B36/S23").save(tmp_path / "a.h5")
    with pytest.warns(AnalysisWarning, match="the settings win") as caught:
        simulation = Simulation(pattern=tmp_path / "a.h5", size=99, row=90, column=-5, density=0.1)
    assert caught[0].filename == __file__
    life(tmp_path, f"start.pattern={tmp_path / 'a.h5'}", "universe.size=99", "start.row=90", "start.column=-5",
         "start.density=0.1", "run.balance=no")
    simulation.advance(500)
    simulation.save(tmp_path / "b.h5")
    assert layout(tmp_path / "b.h5") == layout(state_path(tmp_path / "output", 500))


@pytest.mark.parametrize("path", sorted(path for path in ROOT.glob("tests/formats/*/*-0*.h5")
                                        if "plane" not in path.parent.name), ids=lambda path: path.name)
def test_loads_the_files_of_earlier_releases(path):
    simulation, state = Simulation.load(path, kernel="portable"), open_state(path)
    assert (simulation.generation, simulation.checksum) == (state.generation, state.checksum)
    assert np.array_equal(simulation.cells, read_cells(path))


@pytest.mark.parametrize("name", ["cells", "search/cells_0"])
def test_a_damaged_file_is_not_loaded(tmp_path, name):
    path = shutil.copy(next(ROOT.glob("tests/formats/version-1-searching/checkpoint-*")), tmp_path)
    with h5py.File(path, "r+") as file:
        file[name][1, 1] ^= 1
    for use in Simulation.load, lambda path: Simulation(pattern=path):
        with pytest.raises(DamagedFile, match="checksum"):
            use(path)


def test_a_failed_save_keeps_the_earlier_file(tmp_path, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    (tmp_path / "a.h5").write_text("earlier")
    for path in tmp_path, tmp_path / "absent" / "a.h5":
        with pytest.raises(AnalysisError):
            Simulation().save(path)
    monkeypatch.setattr(h5py.Group, "create_dataset", interrupt)
    with pytest.raises(KeyboardInterrupt):
        Simulation().save(tmp_path / "a.h5")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("name", ["glider", "none", "3o!", "'a'", " a=b #%s\n$(c) ", "é\udcff"])
def test_a_path_is_always_a_file(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    Path(name).write_text("x = 2, y = 1\n2o!")
    Simulation(pattern=Path(name)).save(name + ".h5")
    simulation = Simulation.load(name + ".h5")
    assert (simulation.population, simulation.settings["start.pattern"]) == (2, str(tmp_path / name))


def test_a_drawn_seed_is_in_the_settings():
    first = Simulation(seed="random")
    assert Simulation(**first.settings).checksum == first.checksum != Simulation(seed="random").checksum


def test_bad_settings_get_the_programs_message(tmp_path):
    with pytest.raises(AnalysisError) as caught:
        Simulation(rule="B9/S23")
    assert refusal(tmp_path, "universe.rule=B9/S23").endswith(f"error: command line: {caught.value}")


@pytest.mark.parametrize("keywords, words", [
    (dict(densty=0.1), "start.density"), (dict(density=float("nan")), "nan"), (dict(size=2.5), "universe.size"),
    (dict(size=True), "universe.size"), (dict(seed=2**64), "out of range"), (dict(size=2**25), "memory"),
    (dict(rule="B3/S23\0B2"), "NUL"), (dict(rule="\ud800"), "encoded"), (dict(rule="B3/S23\n[start]\nseed=2"), "rule"),
    (dict(flip=[(1, 2, 3)]), "start.flip"), (dict(neighbours=[(0, 9)]), "neighbours"), (dict(comm=3), "mpi4py"),
    (dict(pattern=Path("absent.rle")), "absent.rle"), (dict(pattern=[[]]), "no cells"),
    (dict(cells=512), "size="), (dict(cells="glider"), "pattern="),
    (dict(cells=[1, 0]), "2-D"), (dict(cells=np.ones((0, 3))), "rows"), (dict(cells=[[1], [1, 0]]), "one length"),
    (dict(cells=[["1"]]), "numbers"), (dict(cells=[[None]]), "numbers"), (dict(cells=[[0, np.nan]]), "column 1 is NaN"),
    (dict(cells=GLIDER, size=4), "3 x 3"), (dict(cells=GLIDER, density=0.5), "density="),
    (dict(cells=np.broadcast_to(1, (2**25, 2**25))), "memory"),
])
def test_bad_settings_are_refused(keywords, words):
    with pytest.raises(AnalysisError, match=words):
        Simulation(**keywords)


@pytest.mark.parametrize("rule, states", [("B3/S23", 2), ("345/2/4", 4)])
def test_regions_and_indices_wrap_round_a_torus(rule, states):
    rng = np.random.default_rng(2)
    cells = rng.integers(states, size=(19, 200), dtype=np.uint8)
    simulation = Simulation(cells, rule=rule)
    for _ in range(100):
        (row, column), shape = rng.integers(-400, 400, 2), rng.integers((20, 201))
        places = np.ix_(np.arange(row, row + shape[0]) % 19, np.arange(column, column + shape[1]) % 200)
        index = np.s_[row:row + shape[0], column:column + shape[1]]
        assert np.array_equal(simulation.read((row, column, *shape)), cells[places])
        assert np.array_equal(simulation[index], cells[places]) and simulation[row, column] == cells[
            row % 19, column % 200]
        cells[places] = new = rng.integers(states, size=shape)
        if row % 2:
            simulation[index] = new
        else:
            simulation.write(new, row, column)
    assert np.array_equal(simulation, cells)


@pytest.mark.parametrize("boundary", ["torus", "dead"])
def test_an_index_within_the_universe_means_what_it_does_in_numpy(boundary):
    cells = soup()
    simulation = Simulation(cells, boundary=boundary)
    for number, index in enumerate(np.s_[5, (5, 7), (-1, -1), :, (3,), 4:4, -3:, 2:-2] + (
            np.s_[:, -1], np.s_[10:15, 30:40], np.s_[np.int64(3), :-60], np.s_[-9:12, 1:69])):
        assert np.array_equal(simulation[index], cells[index])
        for value in 1 - cells[index], number % 2:
            simulation[index] = cells[index] = value
            assert np.array_equal(simulation.cells, cells)
    for index in np.s_[::2, (1, 2, 3), 0.5, :20, 5:3, None, True, [1, 2], cells > 0]:
        with pytest.raises(IndexError):
            simulation[index] = 1
    with pytest.raises(AnalysisError, match="read-only"):
        simulation[5][7] = 1
    with pytest.raises(AnalysisError, match="does not fit the 2 x 70"):
        simulation[:2] = [1, 0]
    assert np.array_equal(simulation.cells, cells)


@pytest.mark.parametrize("call", ["read((-1, 0, 2, 2))", "write([[1, 1]], 0, 69)", "__getitem__((19, 0))",
                                  "__setitem__(np.s_[-2:3], 1)"])
def test_nothing_wraps_in_a_box(call):
    with pytest.raises(AnalysisError):
        eval(f"Simulation(soup(), boundary='dead').{call}")


@pytest.mark.parametrize("call", [
    "flip(19, 0)", "flip(0, -1)", "flip(2**64, 0)", "flip(0.5, 0)", "flip('1', 0)", "advance(-1)", "advance(2**64 + 1)",
    "advance(10**18 + 1)", "advance(float('inf'))", "advance(None)", "advance(1, every=0)", "settle(max_period=0)",
    "settle(limit=-1)", "settle(limit=2**64)", "read((0, 0, 20, 1))", "read((0, 0, -1, 0))", "read((0, 0, 0, 99))",
    "read((1, 2))", "read(5)", "write([[1] * 71])", "__setattr__('cells', [[1]])", "save(None)", "save('a\\0b')",
    "load('absent.h5')", "advance(1, every=-1)", "advance(1, every='1001/decade')", "advance(-1, every='1/decade')",
])
def test_bad_calls_are_refused_and_change_nothing(call):
    simulation = Simulation(soup())
    with pytest.raises(AnalysisError):
        eval(f"simulation.{call}")
    assert simulation.checksum == naive.checksum(soup(), 0)


@pytest.mark.parametrize("duplicate", [Simulation.copy, copy.copy, copy.deepcopy,
                                       lambda simulation: pickle.loads(pickle.dumps(simulation))])
def test_copies_are_independent(duplicate):
    first = Simulation(soup(), boundary="dead", halo_depth=4)
    first.advance(3)
    first.label = ["mine"]
    second = duplicate(first)
    assert (second.settings, second.universe, second.label) == (first.settings, first.universe, ["mine"])
    first.flip(0, 0)
    del first
    second.advance(4)
    assert second.checksum == naive.checksum(naive.evolve(soup(), 7, boundary="dead"), 7, "dead")


def test_the_picture_for_a_notebook(monkeypatch):
    monkeypatch.setattr("life_analysis.files.state.BLOCK_CELLS", 300)
    picture = np.array(Image.open(io.BytesIO(Simulation(soup())._repr_png_())))
    assert np.array_equal(picture, np.kron(255 - 255 * soup(), np.ones((7, 7))))
    large = Simulation(pattern="block", size=2048, row=1024, column=8)
    assert np.argwhere(np.array(Image.open(io.BytesIO(large._repr_png_()))) < 255).tolist() == [[256, 2]]
    assert repr(large) == "<Simulation: 2048 x 2048, torus, B3/S23, generation 0>"


@pytest.mark.parametrize("change", ["sim.cells[3, 2:5] = 1", "sim.cells[3][2] = 1", "sim.cells.T[0] = 1",
                                    "cells = sim.cells; cells ^= 1", "np.add.at(sim.cells, (0, 0), 1)"])
def test_writing_to_cells_is_refused_and_names_write(change):
    simulation = Simulation(soup())
    with pytest.raises(AnalysisError, match=r"write\("):
        exec(change, {"sim": simulation, "np": np})
    for own in simulation.cells.copy(), simulation.cells + 0, pickle.loads(pickle.dumps(simulation.cells)):
        own[:] = 0
        own += 1
        assert own.all()
    assert np.array_equal(simulation.cells, soup()) and type(simulation.cells.sum()) is np.uint64


@pytest.mark.parametrize("name", ["noise", "rule", "seed", "size", "kernel", "update_probability", "nosie", "Rule",
                                  "neighbors", "cell", "generation", "generations", "universe", "advance"])
def test_assignments_that_would_do_nothing_are_refused(name):
    simulation = Simulation(size=8)
    with pytest.raises(AttributeError, match="would not change"):
        setattr(simulation, name, 1)
    assert name not in vars(simulation)


def test_nothing_else_is_ignored():
    series = Simulation(size=8).advance(2)
    with pytest.raises(AnalysisError, match="read-only"):
        series["mine"] = 1
    assert list(series.copy()) == list(series)
    with pytest.raises(AnalysisError, match="given twice"):
        Simulation(seed=1, **{"start.seed": 2})


def test_an_exceptions_class_goes_by_its_cause(tmp_path):
    simulation = Simulation(soup())
    (tmp_path / "corrupt").mkdir()
    for call in (lambda: Simulation(pattern=tmp_path / "corrupt/absent.rle"), lambda: Simulation(pattern="corrupt.rle"),
                 lambda: Simulation(pattern=tmp_path / "corrupt"), lambda: Simulation.load("corrupt.h5"),
                 lambda: Simulation(rule="corrupt"), lambda: simulation.save(tmp_path / "corrupt/absent/a.h5")):
        with pytest.raises(AnalysisError, match="corrupt") as caught:
            call()
        assert not isinstance(caught.value, DamagedFile)
    state = simulation.__getstate__()
    state["cells"][0, 0, 0] ^= 1
    with pytest.raises(DamagedFile):
        Simulation.__new__(Simulation).__setstate__(state)
