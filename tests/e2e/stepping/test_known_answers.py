"""Results from the literature."""
import math

import naive
import numpy
import pytest
from harness import last_cells, life, read_cells, read_statistics, size, state_path, summary

GLIDER = "..o/o.o/.oo"


def populations(directory, *arguments, **options):
    life(directory, *arguments, **options)
    return read_statistics(directory / "output")["population"]


@pytest.mark.parametrize("rows, columns, ranks", [(8, 8, 2), (40, 80, 6), (13, 11, 4)])
def test_a_glider_comes_home(tmp_path, rows, columns, ranks):
    period = 4 * math.lcm(rows, columns)
    life(tmp_path, *size(rows, columns), "start.pattern=glider", "start.row=3", "start.column=3",
         f"run.generations={period}", f"output.snapshot_every={period // 2}", ranks=ranks)
    start = naive.placed(rows, columns, GLIDER, 3, 3)
    assert not numpy.array_equal(read_cells(state_path(tmp_path / "output", period // 2, "snapshot")), start)
    assert numpy.array_equal(last_cells(tmp_path / "output"), start)


@pytest.mark.parametrize("missing", range(4))
def test_three_corners_become_four(tmp_path, missing):
    corners = ["0,0", "0,31", "19,0", "19,31"]
    flips = " ".join(corner for corner in corners if corner != corners[missing])
    assert populations(tmp_path, *size(20, 32), "start.density=0", f"start.flip={flips}", "run.generations=4",
                       "run.grid=2x2", ranks=4) == [3, 4, 4, 4, 4]


def test_a_full_row_on_a_tiny_torus(tmp_path):
    assert populations(tmp_path, *size(3, 3), "start.pattern=3o!", "run.generations=2") == [3, 9, 0]


def test_b0_is_never_inverted(tmp_path):
    counts = populations(tmp_path, *size(8, 8), "universe.rule=B0/S", "start.density=0", "run.generations=2")
    assert counts == [0, 64, 0]


@pytest.mark.parametrize("pattern, side, generation, population", [
    ("r-pentomino", 512, 1103, 116), ("r-pentomino", 64, 1103, 113), ("acorn", 4096, 5206, 633)])
def test_methuselahs(tmp_path, pattern, side, generation, population):
    life(tmp_path, *size(side, side), f"start.pattern={pattern}", f"run.generations={generation}",
         "run.halo_depth=auto", ranks=2)
    assert summary(tmp_path / "output")["population"] == population


def test_diehard_dies(tmp_path):
    assert populations(tmp_path, *size(64, 64), "start.pattern=diehard", "run.generations=135").index(0) == 130


@pytest.mark.parametrize("density", [0.5, 0.375, 0.1])
def test_a_soup_after_one_step(tmp_path, density):
    counts = populations(tmp_path, *size(2048, 2048), f"start.density={density}", "run.generations=1")
    expected = [density, 28 * density**3 * (1 - density)**5 * (3 - density)]
    assert numpy.array(counts) / 2048**2 == pytest.approx(expected, abs=0.0015)


def test_a_soup_thins_out_and_settles(tmp_path):
    counts = populations(tmp_path, *size(1024, 1024), "start.density=0.375", "run.generations=20000")
    assert [counts[generation] / 1024**2 for generation in (100, 1000, 20000)] == pytest.approx(
        [0.096, 0.0435, 0.0287], rel=0.05)
