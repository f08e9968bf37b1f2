"""Mostly empty states, in a vast universe and on the plane, against a naive stepper, h5py and bgolly."""

import io
import json
import pickle
import random
import shutil
import subprocess

import h5py
import naive
import numpy as np
import plane
import pytest
from harness import life, only_long, size, state_path, summary
from PIL import Image, ImageSequence
from plane import OPEN

from life_analysis import AnalysisError, DamagedFile, Settled, Simulation, compare, open_run, open_state, open_study
from life_analysis.figures.plots import series_figure

SIDE, CORNER, MARGIN, GENERATIONS = 10 ** 6, 511_990, 70, 60
RULES = {"B3/S23": {}, "345/2/4": dict(birth=[2], survival=[3, 4, 5], states=4)}
SOUP = naive.soup(40, 150, 0.4)
PATTERN = "start.pattern=" + "$".join("".join("bo"[cell] for cell in row) for row in SOUP) + "!"


def evolved(rule="B3/S23", generations=GENERATIONS):
    return naive.evolve(np.pad(SOUP, MARGIN), generations, boundary="dead", **RULES[rule])


def cropped(cells, corner):
    """The bounds of an array whose soup began at (corner, corner), and the cells in them."""
    (top, left), (bottom, right) = np.argwhere(cells).min(axis=0), np.argwhere(cells).max(axis=0) + 1
    return (top + corner - MARGIN, left + corner - MARGIN, bottom - top, right - left), cells[top:bottom, left:right]


@pytest.fixture(scope="module", params=["vast B3/S23", "plane 345/2/4", *only_long("vast 345/2/4", "plane B3/S23")])
def run(request, tmp_path_factory):
    """The soup lies across the edges of chunks."""
    (kind, rule), directory = request.param.split(), tmp_path_factory.mktemp("sparse")
    place = [OPEN] if kind == "plane" else [*size(SIDE, SIDE), f"start.row={CORNER}", f"start.column={CORNER}"]
    life(directory, PATTERN, *place, f"universe.rule={rule}", f"run.generations={GENERATIONS}",
         "output.snapshot_every=30")
    return directory / "output", rule, CORNER * (kind == "vast")


def test_reading_and_comparing(run, analyse):
    directory, rule, corner = run
    state, (bounds, cells) = open_state(directory), cropped(evolved(rule), corner)
    assert state.bounds == bounds
    assert np.array_equal(state.read((corner - MARGIN, corner - MARGIN, *evolved().shape)), evolved(rule))
    assert np.array_equal(state.read(bounds if corner else None), cells)
    assert not state.read((900_000, 3, 5, 5)).any()
    changed = evolved(rule) != evolved(rule, 30)
    difference = compare(state, open_run(directory).state(30))
    assert (difference.cells, difference.box) == (changed.sum(), cropped(changed, corner)[0])
    assert analyse("verify", directory).out.count(": ok, ") == 7
    assert json.loads(analyse("summary", "--json", directory).out)["population"] == (cells == 1).sum()


def test_pictures_and_exports(run, analyse, tmp_path, make):
    directory, rule, corner = run
    bounds, cells = cropped(evolved(rule), corner)
    region = ["--region", ",".join(map(str, bounds))]
    analyse("image", directory, "-o", tmp_path / "s.png", "--size", 1000 if corner else max(cells.shape))
    ink = np.array(Image.open(tmp_path / "s.png").convert("L")) < 255
    assert np.array_equal(np.argwhere(ink), np.unique((np.argwhere(cells == 1) + bounds[:2]) // 1000, axis=0)
                          if corner else np.argwhere(cells))
    dense = make.state(tmp_path / "dense.h5", (cells == 1).astype(np.uint8))
    if rule == "B3/S23":
        assert analyse("correlation", directory, *region).out.splitlines()[1:] == analyse(
            "correlation", make.state(dense, cells, boundary="dead")).out.splitlines()[1:]
        for source, name, words in (dense, "dense.rle", []), (directory, "s.rle", region):
            analyse("export", source, "-o", tmp_path / name, *words)
        assert len({(tmp_path / name).read_text().split("\n", 2)[2] for name in ("dense.rle", "s.rle")}) == 1
    analyse("correlation", directory)
    analyse("export", directory, "-o", tmp_path / "all.rle")
    again = Simulation(pattern=tmp_path / "all.rle", boundary=None if corner else "open")
    assert again.population == (cells == 1).sum()
    wide = (bounds[0] - 20_000, bounds[1] - 30_000, 100_000, 100_000)
    analyse("export", directory, "-o", tmp_path / "s.xdmf", "--region", ",".join(map(str, wide)))
    assert (tmp_path / "s.xdmf.h5").stat().st_size < 1 << 20
    with h5py.File(tmp_path / "s.xdmf.h5") as file:
        assert np.array_equal(file["alive"][0, 80_000 - bounds[2]:80_000, 30_000:30_000 + bounds[3]], cells[::-1])
    if corner:
        assert "--region" in analyse("export", directory, "-o", tmp_path / "s.vtkhdf", status=2).err
        with pytest.raises(AnalysisError, match="memory"):
            open_state(directory).read()


def test_the_library_loads_pickles_and_saves_what_the_program_restarts(run, tmp_path):
    directory, rule, corner = run
    simulation = pickle.loads(pickle.dumps(Simulation.load(state_path(directory, 30, "snapshot"))))
    simulation.advance(10)
    simulation.save(tmp_path / "saved.h5")
    assert (tmp_path / "saved.h5").stat().st_size < 1 << 18
    assert open_state(tmp_path / "saved.h5").bounds == simulation.bounds == cropped(evolved(rule, 40), corner)[0]
    assert np.array(Image.open(io.BytesIO(simulation._repr_png_()))).min() < 255
    assert Simulation(pattern=tmp_path / "saved.h5").population == simulation.population
    life(tmp_path, "--restart=saved.h5", f"run.generations={GENERATIONS}", "output.directory=output")
    assert summary(tmp_path / "output")["checksum"] == summary(directory)["checksum"]


@pytest.mark.parametrize("flips", [20, *only_long(1000)])
def test_a_flipped_bit_in_the_index_or_the_list_is_damage(run, tmp_path, flips):
    Simulation.load(run[0]).save(tmp_path / "saved.h5")
    rng = random.Random(flips)
    for path in state_path(run[0], GENERATIONS), tmp_path / "saved.h5":
        with h5py.File(path) as file:
            begin, end, offset = (int(file.attrs[name]) for name in ("index_begin", "index_end", "chunks_offset"))
            listed = file["chunks"].nbytes
        sound = path.read_bytes()
        assert begin <= sound.index(b"TREE") <= sound.rindex(b"TREE") < end
        for _ in range(flips):
            corrupt = bytearray(sound)
            corrupt[rng.choice([sound.index(b"TREE") + rng.randrange(100), rng.randrange(begin, end),
                                offset + rng.randrange(listed)])] ^= 1 << rng.randrange(8)
            (tmp_path / "corrupt.h5").write_bytes(corrupt)
            with pytest.raises(DamagedFile, match="index of chunks"):
                open_state(tmp_path / "corrupt.h5").read((0, 0, 1, 1))


def test_a_state_that_lost_a_chunk_from_its_list_or_was_repacked(run, tmp_path, analyse):
    path = shutil.copy(state_path(run[0], GENERATIONS), tmp_path / "s.h5")
    with h5py.File(path, "r+") as file:
        file["moved"] = file["chunks"][1:]
        del file["chunks"]
        file.move("moved", "chunks")
    assert "checksum" in analyse("verify", path, status=1).err
    if not run[2]:
        subprocess.run(["h5repack", "-f", "GZIP=6", state_path(run[0], GENERATIONS), tmp_path / "r.h5"], check=True)
        analyse("diff", run[0], tmp_path / "r.h5")


def test_a_simulation_on_the_plane(tmp_path):
    simulation = Simulation(SOUP, boundary="open")
    simulation.advance(GENERATIONS)
    bounds, cells = cropped(evolved(), 0)
    assert simulation.bounds == bounds and np.array_equal(simulation.cells, cells)
    assert simulation.checksum == plane.checksum(plane.listed(cells, *bounds[:2]), GENERATIONS, *SOUP.shape)
    assert np.array_equal(simulation[-MARGIN:40 + MARGIN, -MARGIN:150 + MARGIN], evolved())
    simulation.cells = np.zeros_like(cells)
    simulation.save(tmp_path / "empty.h5")
    assert simulation.cells.shape == open_state(tmp_path / "empty.h5").read().shape == (0, 0)
    assert Simulation.load(tmp_path / "empty.h5").checksum == simulation.checksum
    far = 10 ** 9
    simulation.write([[1, 1], [1, 0]], -far, -far)
    simulation.flip(1 - far, 1 - far)
    simulation[-1, -3:0] = 1
    simulation.save(tmp_path / "far.h5")
    assert (simulation[-1, -1], simulation.bounds) == (1, (-far, -far, far, far))
    assert plane.read_state(tmp_path / "far.h5")[:2].T.tolist() == [
        [-far, -far], [-far, 1 - far], [1 - far, -far], [1 - far, 1 - far], [-1, -3], [-1, -2], [-1, -1]]
    assert Simulation.load(tmp_path / "far.h5").census() == {"xs4_33": 1, "xp2_7": 1}
    assert compare(tmp_path / "far.h5", tmp_path / "empty.h5").box == simulation.bounds
    with pytest.raises(AnalysisError, match="memory"):
        simulation.cells
    with pytest.raises(IndexError, match="no edges"):
        simulation[:5, 0]


def test_endings_and_symmetry_on_the_plane():
    pentomino, gun = (Simulation(pattern=name, boundary="open") for name in ("r-pentomino", "gosper-gun"))
    assert (pentomino.settle(), pentomino.stopped_by, pentomino.population) == (Settled(1103, 1), "settled", 116)
    assert (gun.settle(limit=50), gun.stopped_by) == (None, "generations")
    assert (gun.settle(), gun.stopped_by) == (None, "growing")
    soup = Simulation(size=16, symmetry="C4", boundary="open").read((0, 0, 16, 16))
    assert soup.any() and np.array_equal(soup, np.rot90(soup))


def test_a_growing_run_in_every_command(tmp_path, analyse):
    life(tmp_path, OPEN, "start.pattern=gosper-gun", "run.stop_when_settled=yes")
    run = tmp_path / "output"
    assert "keeps growing, with period 30" in analyse("summary", run).out
    assert analyse("table", run).out.split()[1].endswith(",,,1")
    assert "1 of 1 run ended as growing" in analyse("fit", run).out
    analyse("verify", run)


def test_a_movie_of_the_plane_covers_the_cells_of_all_its_frames(tmp_path, analyse):
    life(tmp_path, OPEN, "start.pattern=glider", "run.generations=40", "output.snapshot_every=20")
    run = tmp_path / "output"
    analyse("movie", run, "-o", tmp_path / "m.gif", "--size", 13)
    frames = [np.array(frame.convert("L"))[:13, :13] == 0
              for frame in ImageSequence.Iterator(Image.open(tmp_path / "m.gif"))]
    glider = open_run(run).state(0).read()
    assert np.array_equal(frames, [np.pad(glider, (step, 10 - step)) for step in (0, 5, 10)])
    assert "only the box" in analyse("movie", run, "--map", "-o", tmp_path / "m.gif").err


def test_the_population_is_plotted_against_plain_time(tmp_path):
    life(tmp_path, OPEN, PATTERN, f"run.generations={GENERATIONS}")
    axes, = series_figure([open_study(tmp_path / "output").ensemble()], shown=["population"]).axes
    history = naive.history(np.pad(SOUP, MARGIN), GENERATIONS, boundary="dead")
    assert axes.lines[0].get_xydata().tolist() == [[time, cells.sum()] for time, cells in enumerate(history)]
    assert (axes.get_xscale(), axes.get_yscale()) == ("linear", "linear")


def test_bgolly_runs_an_export_of_the_plane_to_the_same_cells(tmp_path, analyse):
    life(tmp_path, OPEN, PATTERN, "run.generations=30")
    analyse("export", tmp_path / "output", "-o", tmp_path / "s.rle")
    row, column, rows, columns = cropped(evolved(generations=30), 0)[0]
    assert (tmp_path / "s.rle").read_text().splitlines()[:2] == [
        f"#CXRLE Pos={column},{row} Gen=30", f"x = {columns}, y = {rows}, rule = B3/S23"]
    subprocess.run(["bgolly", "-q", "-q", "-m", str(GENERATIONS), "-o", "golly.rle", "s.rle"], cwd=tmp_path, check=True,
                   capture_output=True)
    assert np.array_equal(Simulation(pattern=tmp_path / "golly.rle", boundary="open").cells, cropped(evolved(), 0)[1])
