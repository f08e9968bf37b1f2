"""universe.boundary=open, against a naive stepper in a box that nothing leaves; and symmetric soups."""
import re
import shutil

import h5py
import naive
import numpy
import plane
import pytest
from harness import (BUILD, generations_of, last_cells, life, only_long, read_statistics, refusal, size, state_path,
                     summary)
from plane import OPEN
from screens import status_of

GLIDER = naive.placed(3, 3, "..o/o.o/.oo", 0, 0)
SQUARE = [(column, row) for row in range(-2, 3) for column in range(-2, 3)]
KNIGHT = [(1, 2), (2, 1), (-1, 2), (-2, 1), (1, -2), (2, -1), (-1, -2), (-2, -1)]
RULES = {
    "life": ([], {}),
    "seeds": (["universe.rule=B2/S"], dict(birth=[2], survival=[])),
    "generations": (["universe.rule=345/2/4"], dict(birth=[2], survival=[3, 4, 5], states=4)),
    "hexagonal": (["universe.rule=B2/S34H"], dict(birth=[2], survival=[3, 4], offsets=naive.HEXAGONAL)),
    "larger": (["universe.rule=R2,C3,M1,S5..12,B4..8,NM"],
               dict(birth=range(4, 9), survival=range(5, 13), offsets=SQUARE, states=3)),
    "offsets": (["universe.rule=B2/S12", f"universe.neighbours={[list(step) for step in KNIGHT]}"],
                dict(birth=[2], survival=[1, 2], offsets=KNIGHT)),
}


def last_state(run):
    return plane.read_state(state_path(run, generations_of(run)[-1]))


@pytest.mark.parametrize("rule, ranks, program", [
    ("life", None, "bin/life-mpi"), ("generations", 4, "bin/life-mpi"), ("larger", None, "bin/life-mpi"),
    ("seeds", 3, "restless"),
    *only_long(*((rule, ranks, program) for rule in RULES for ranks in (2, 6)
                 for program in ("bin/life-mpi", "restless")))])
def test_every_family_spreads_freely_across_a_restart(tmp_path, rule, ranks, program):
    settings, model = RULES[rule]
    margin, options = 125, dict(ranks=ranks, program=BUILD / program)
    life(tmp_path, OPEN, *settings, *size(21, 70), "start.density=0.4", "start.flip=-3,-2 25,71", "run.generations=25",
         "output.map_every=20", "output.map_size=9", **options)
    life(tmp_path, "--restart", "run.generations=60", "run.halo_depth=3", **options)
    start = numpy.pad(naive.soup(21, 70, 0.4), margin)
    start[margin - 3, margin - 2] = start[margin + 25, margin + 71] = 1
    history = list(naive.history(start, 60, boundary="dead", **model))
    assert numpy.array_equal(last_state(tmp_path / "output"), plane.listed(history[-1], -margin, -margin))
    statistics = read_statistics(tmp_path / "output")
    assert statistics["population"] == [(cells == 1).sum() for cells in history]
    assert statistics["map/population"] == [naive.population_map(cells[margin:-margin, margin:-margin] == 1, 9).tolist()
                                            for cells in history[::20]]


def test_a_state_covers_the_cells_and_is_a_pattern_in_its_place(tmp_path):
    life(tmp_path, OPEN, "start.pattern=gosper-gun", "start.row=-70", "start.column=-13", "run.generations=1000")
    cells, ending = last_state(tmp_path / "output"), summary(tmp_path / "output")
    assert (ending["population"], ending["checksum"]) == (213, plane.checksum(cells, 1000, 9, 36))
    with h5py.File(state_path(tmp_path / "output", 1000)) as state:
        assert [state.attrs[name] for name in ("format_version", "rows", "columns", "origin_row", "origin_column")] == [
            3, 9, 36, -70, -16]
        assert state["cells"].shape == (cells[0].max() + 71, (cells[1].max() + 16) // 8 + 1)
    pattern = f"start.pattern={state_path(tmp_path / 'output', 1000)}", "run.generations=0"
    life(tmp_path, *pattern, "output.directory=again", ranks=2)
    assert numpy.array_equal(last_state(tmp_path / "again"), cells)
    life(tmp_path, *pattern, "output.directory=torus", "universe.boundary=torus", "universe.size=400", "start.row=0",
         "start.column=0")
    assert numpy.array_equal(plane.listed(last_cells(tmp_path / "torus"), -70, -16), cells)


@pytest.mark.parametrize("name, value", [("origin_row", -1), ("origin_column", 8), ("origin_column", 3),
                                         ("origin_row", 2**62)])
def test_a_moved_origin_is_damage(tmp_path, name, value):
    life(tmp_path, OPEN, "start.pattern=glider", "run.generations=0")
    shutil.copy(state_path(tmp_path / "output", 0), tmp_path / "moved.h5")
    with h5py.File(tmp_path / "moved.h5", "r+") as state:
        state.attrs.modify(name, value)
    assert "corrupt" in refusal(tmp_path, "start.pattern=moved.h5", "output.directory=none", status=1)


@pytest.mark.parametrize("ranks", [None, *only_long(4)])
def test_a_pattern_that_leaves_the_plane_is_saved_and_fails(tmp_path, ranks):
    first = 2**30 - 12
    message = refusal(tmp_path, OPEN, "start.pattern=glider", f"start.row={first}", "start.flip=0,0 0,1 1,0 1,1",
                      status=1, ranks=ranks)
    history = naive.history(numpy.pad(GLIDER, (0, 20)), 60, boundary="dead")
    generation, cells = next(pair for pair in enumerate(history) if pair[1][13].any())
    assert f"generation {generation}:" in message and "2^30" in message
    assert numpy.array_equal(plane.read_state(state_path(tmp_path / "output", generation))[:, 4:],
                             plane.listed(cells, first))
    assert refusal(tmp_path, "--restart", status=1).endswith(message.split("error: ")[1])


@pytest.mark.parametrize("arguments, words", [
    (["universe.rule=B03/S23"], "B0"), (["universe.noise=0.1"], "chance"), (["universe.birth_3=0.5"], "chance"),
    (["universe.update_probability=0.9"], "chance"), (["run.kernel=reference"], "run.kernel"),
    (["start.pattern=glider", f"start.column={2**30}"], "2^30"), ([f"start.flip=0,{-2**30 - 1}"], "outside"),
    (["universe.size=2e9"], "2^30"), (["universe.size=1e7"], "memory"), (["start.symmetry=C4"], "square"),
    (["start.symmetry=D2_x"], "square"), (["start.symmetry=C3"], "D8")])
def test_refusals(tmp_path, arguments, words):
    assert words in refusal(tmp_path, OPEN, *arguments)
    assert not (tmp_path / "output").exists()


@pytest.mark.parametrize("ranks", [None, *only_long(4)])
def test_the_view_follows_a_ship(tmp_path, ranks):
    done = life(tmp_path, OPEN, "start.pattern=lwss", "run.generations=400", "display.mode=terminal", "display.fps=1e6",
                "display.style=ascii", "output.directory=none", "--quiet", ranks=ranks)
    history = naive.history(naive.placed(12, 220, ".o..o/o/o...o/oooo", 4, 210), 400, boundary="dead")
    frames = re.findall(r"(.*?)(generation [^\n]* from (-?\d+),(-?\d+))\n", done.stdout, re.DOTALL)
    assert len(frames) == 401
    for generation, (cells, (picture, status, row, column)) in enumerate(zip(history, frames)):
        shown = numpy.array([[mark == "#" for mark in line.ljust(40)] for line in picture.splitlines()])
        assert status_of(status) == (generation, cells.sum())
        assert numpy.array_equal(plane.listed(shown, int(row), int(column)), plane.listed(cells, -4, -210))


@pytest.mark.parametrize("boundary", ["torus", "dead"])
def test_the_log_says_when_a_lone_pattern_has_reached_the_edge(tmp_path, boundary):
    def notes(*arguments):
        done = life(tmp_path, f"universe.boundary={boundary}", "universe.size=20", "output.directory=none", *arguments)
        return re.findall(r"reached the edge by generation (\d+).*universe.boundary=open", done.stdout)

    history = naive.history(numpy.pad(GLIDER, (9, 8)), 60, boundary="dead")
    assert notes("start.pattern=glider") == [str(next(i for i, cells in enumerate(history) if cells[-1].any() or
                                                      cells[:, -1].any()))]
    assert notes("start.pattern=pulsar") == notes("start.pattern=glider", "start.density=0.1") == []


IMAGES = {
    "C2": lambda a: [a[::-1, ::-1]], "D2": lambda a: [a[:, ::-1]], "D4": lambda a: [a[::-1], a[:, ::-1], a[::-1, ::-1]],
    "C4": lambda a: [numpy.rot90(a, turns) for turns in (1, 2, 3)],
    "D2_x": lambda a: [a.T], "D4_x": lambda a: [a.T, a[::-1, ::-1], a[::-1, ::-1].T],
    "D8": lambda a: [numpy.rot90(b, turns) for b in (a, a.T) for turns in range(4)]}


@pytest.mark.parametrize("symmetry, rows, columns, ranks", [
    ("C2", 9, 300, None), ("D2", 4, 131, None), ("D4", 7, 10, None), ("C4", 71, 71, None), ("D8", 16, 16, None),
    ("D2_x", 70, 70, None), ("D4_x", 267, 267, None),
    *only_long(("C4", 271, 271, 4), ("D8", 301, 301, 3), ("D4_x", 600, 600, 4), ("C2", 513, 700, 2))])
def test_a_symmetric_soup_copies_the_first_cell_of_each_orbit(tmp_path, symmetry, rows, columns, ranks):
    places = numpy.arange(rows * columns).reshape(rows, columns)
    expected = naive.soup(rows, columns, 0.375, 7).flat[numpy.min([places, *IMAGES[symmetry](places)], axis=0)]
    settings = *size(rows, columns), f"start.symmetry={symmetry}", "start.density=0.375", "start.seed=7"
    settings += ("run.generations=0",)
    life(tmp_path, *settings, ranks=ranks)
    assert numpy.array_equal(last_cells(tmp_path / "output"), expected)
    life(tmp_path, *settings, OPEN, "--overwrite", ranks=ranks)
    assert numpy.array_equal(last_state(tmp_path / "output"), plane.listed(expected))
