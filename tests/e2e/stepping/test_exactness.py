"""Whole runs against the naive stepper and bgolly."""
import random

import golly
import naive
import numpy
import pytest
from harness import (BUILD, generations_of, kernels, last_cells, life, only_long, read_cells, read_statistics, size,
                     state_path, summary)


def assert_run_is(run, cells, generations, **naive_options):
    expected, statistics = naive.run(cells, generations, **naive_options)
    assert numpy.array_equal(last_cells(run), expected)
    assert read_statistics(run) == statistics
    assert summary(run)["population"] == expected.sum()


@pytest.mark.parametrize("ranks, boundary", [
    (None, "torus"), (None, "dead"), (1, "torus"), (2, "torus"), (3, "dead"), (4, "torus"), (6, "dead"), (7, "torus"),
    *only_long((1, "dead"), (2, "dead"), (3, "torus"), (4, "dead"), (6, "torus"), (7, "dead"))])
def test_soup_on_any_rank_count(tmp_path, ranks, boundary):
    life(tmp_path, *size(97, 203), f"universe.boundary={boundary}", "start.density=0.375", "start.seed=7",
         "run.generations=150", "output.map_every=30", "output.map_size=20", ranks=ranks)
    cells = naive.soup(97, 203, 0.375, 7)
    assert_run_is(tmp_path / "output", cells, 150, map_every=30, map_size=20, boundary=boundary)
    assert summary(tmp_path / "output")["checksum"] == naive.checksum(last_cells(tmp_path / "output"), 150, boundary)


@pytest.mark.parametrize("side", [4, *only_long(8)])
def test_a_square_of_ranks_on_the_default_universe(tmp_path, side):
    life(tmp_path, "run.generations=100", ranks=side * side)
    assert_run_is(tmp_path / "output", naive.soup(40, 80), 100)
    assert summary(tmp_path / "output")["grid"] == [side, side]


@pytest.mark.parametrize("rows, columns, grid", [(1, 1, "auto"), (2, 2, "auto"), (1, 9, "auto"), (3, 7, "1x5")])
def test_surplus_ranks_idle_with_a_note(tmp_path, rows, columns, grid):
    done = life(tmp_path, *size(rows, columns), f"run.grid={grid}", "start.density=0.75", "run.generations=6", ranks=5)
    assert done.stdout.count("idle") == 1
    assert_run_is(tmp_path / "output", naive.soup(rows, columns, 0.75), 6)


@pytest.mark.parametrize("grid, ranks, last", [("2x2", 4, 19), *only_long(("2x2", 4, 99), ("2x3", 6, 99))])
def test_every_snapshot_is_right(tmp_path, grid, ranks, last):
    """With a Cartesian communicator, Open MPI 4.1 gets up to half of these wrong."""
    life(tmp_path, *size(61, 67), f"run.grid={grid}", f"run.generations={last}", "output.snapshot_every=1", ranks=ranks)
    assert generations_of(tmp_path / "output", "snapshot") == list(range(last + 1))
    for generation, cells in enumerate(naive.history(naive.soup(61, 67), last)):
        assert numpy.array_equal(read_cells(state_path(tmp_path / "output", generation, "snapshot")), cells)


@pytest.mark.parametrize("seed", [*range(5), *only_long(*range(5, 12))])
def test_random_layouts_with_a_restart_in_the_middle(tmp_path, seed):
    choose = random.Random(seed)
    rows, columns = choose.choice([choose.randint(1, 90), choose.randint(520, 640)]), choose.randint(1, 300)
    boundary, density = choose.choice(["torus", "dead"]), choose.choice([0.0625, 0.5])
    every, map_every, map_size = choose.choice([1, 2, 3, 17]), choose.choice([7, 64]), choose.choice([1, 5, 1000])
    life(tmp_path, *size(rows, columns), f"universe.boundary={boundary}", f"start.density={density}",
         f"start.seed={seed}", f"output.statistics_every={every}", f"output.map_every={map_every}",
         f"output.map_size={map_size}", "run.generations=0")
    for generations in choose.randint(1, 150), 200:
        down, across = choose.randint(1, 2), choose.randint(1, 3)
        life(tmp_path, "--restart", f"run.generations={generations}", f"run.grid={down}x{across}",
             f"run.halo_depth={choose.choice([1, 2, 5, 8, 64, 'auto'])}", f"run.kernel={choose.choice(kernels())}",
             f"run.skip_settled={choose.choice(['yes', 'yes', 'no'])}", ranks=down * across)
    assert_run_is(tmp_path / "output", naive.soup(rows, columns, density, seed), 200, every=every,
                  map_every=map_every, map_size=map_size, boundary=boundary)


@pytest.mark.parametrize("grid, boundary, depth, is_lopsided", [
    ("2x1", "torus", 1, False),
    *only_long(("2x2", "torus", 1, False), ("2x2", "dead", 3, False), ("1x2", "torus", 1, True))])
def test_blocks_large_enough_to_step_their_rims_ahead(tmp_path, grid, boundary, depth, is_lopsided):
    """In the lopsided case one block skips its empty space, and so takes each generation by itself."""
    down, across = map(int, grid.split("x"))
    generations = 200 if is_lopsided else 45
    run = [*size(5800 * down, 5803 * across), f"universe.boundary={boundary}", f"run.generations={generations}"]
    if is_lopsided:
        numpy.save(tmp_path / "soup.npy", naive.soup(5800, 5803))
        run += ["start.pattern=soup.npy", "start.row=0", "start.column=0"]
    life(tmp_path, *run, "output.directory=one", "output.checkpoint_every=never")
    life(tmp_path, *run, "output.directory=several", "output.checkpoint_every=never", f"run.grid={grid}",
         f"run.halo_depth={depth}", ranks=down * across)
    one, several = summary(tmp_path / "one"), summary(tmp_path / "several")
    assert several["checksum"] == one["checksum"]
    assert read_statistics(tmp_path / "several") == read_statistics(tmp_path / "one")
    assert several["halo_exchanges"] * depth >= generations


def test_deep_halos_exchange_less(tmp_path):
    life(tmp_path, *size(128, 128), "run.halo_depth=10", "run.generations=200", ranks=4)
    assert (summary(tmp_path / "output")["halo_depth"], summary(tmp_path / "output")["halo_exchanges"]) == (10, 20)
    done = life(tmp_path, *size(12, 128), "run.grid=4x1", "run.halo_depth=10", "--overwrite", ranks=4)
    assert "lowered from 10 to 3" in done.stdout


@pytest.mark.parametrize("boundary, rows, columns", [("torus", 64, 64), ("torus", 37, 101), ("dead", 51, 70)])
def test_agrees_with_bgolly(tmp_path, boundary, rows, columns):
    life(tmp_path, *size(rows, columns), f"universe.boundary={boundary}", "run.generations=300", ranks=4)
    expected = golly.evolve(tmp_path, naive.soup(rows, columns), 300, boundary)
    assert expected.any() and numpy.array_equal(last_cells(tmp_path / "output"), expected)


@pytest.mark.parametrize("kernel", ["portable", *only_long("auto")])
def test_a_run_and_its_restart_under_the_sanitizers(tmp_path, kernel):
    """`make test` sanitizes no other kernel than the portable one."""
    options = {"program": BUILD / "sanitized" / "bin" / "life-mpi"}
    life(tmp_path, *size(530, 131), "start.density=0.0625", "start.pattern=acorn", "start.flip=0,0",
         "run.generations=90", "run.grid=2x2", "output.snapshot_every=50", f"run.kernel={kernel}", ranks=4, **options)
    life(tmp_path, "--restart", "run.generations=250", "run.halo_depth=7", f"run.kernel={kernel}", ranks=3, **options)
    start = read_cells(state_path(tmp_path / "output", 0, "snapshot"))
    assert_run_is(tmp_path / "output", start, 250)
