"""Vast universes, which cost what their cells cost. None of these would fit into memory or time by its area."""
import copy
import os
import pickle
import resource
import subprocess
import sys

import naive
import numpy
import pytest
from gpus import gpu
from harness import generations_of, life, messages, read_statistics, refusal, size, state_path, summary
from life_analysis import Simulation, open_state

ROWS, COLUMNS = 3_000_017, 4_000_037
GUN = "universe.size=1000000", "start.pattern=gosper-gun"
KNIGHTS = [(column, row) for row in range(-2, 3) for column in range(-2, 3) if abs(row * column) == 2]
SQUARE = [(column, row) for row in range(-3, 4) for column in range(-3, 4)]
RULES = [
    (["universe.rule=B3/S23"], {}),
    (["universe.rule=345/2/4"], dict(birth=[2], survival=[3, 4, 5], states=4)),
    (["universe.rule=R3,C3,M1,S12..24,B12..17,NM"],
     dict(birth=range(12, 18), survival=range(12, 25), offsets=SQUARE, states=3)),
    (["universe.rule=B2/S34H"], dict(birth=[2], survival=[3, 4], offsets=naive.HEXAGONAL)),
    (["universe.rule=B3/S23", f"universe.neighbours={[list(step) for step in KNIGHTS]}"], dict(offsets=KNIGHTS)),
]


def limited_to(megabytes):
    return lambda: resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))


def read_around(state, row, column, side):
    """The square of cells from there on, wrapped round the universe."""
    rows, columns = state.universe.rows, state.universe.columns
    cells = numpy.zeros((side, side), numpy.uint8)
    for top in {row % rows, row % rows - rows}:
        for left in {column % columns, column % columns - columns}:
            down, across = max(-top, 0), max(-left, 0)
            height, width = min(side, rows - top) - down, min(side, columns - left) - across
            if height > 0 and width > 0:
                part = state.read((top + down, left + across, height, width))
                cells[down:down + height, across:across + width] = part
    return cells


@pytest.mark.parametrize("seed", [2, *(pytest.param(seed, marks=pytest.mark.long) for seed in [0, 1, *range(3, 15)])])
def test_a_patch_evolves_as_in_a_small_universe(tmp_path, seed):
    """It lies on the seams of a torus, in the corner of a box, or where four blocks meet."""
    random = numpy.random.default_rng(seed)
    settings, rule = RULES[seed % len(RULES)]
    patch, generations, margin = 70, 21, 63
    boundary, row, column = [("torus", -30, -41), ("dead", 0, 0), ("dead", ROWS // 2 - 33, COLUMNS // 2 - 20)][seed % 3]
    cells = (random.random((patch, patch)) < 0.35).astype(numpy.uint8)
    cells[0, 0] = cells[-1, -1] = 1
    numpy.save(tmp_path / "patch.npy", cells)
    start = [*size(ROWS, COLUMNS), *settings, f"universe.boundary={boundary}", "start.pattern=patch.npy",
             f"start.row={row % ROWS}", f"start.column={column % COLUMNS}"]
    grids = [(2, 2), *random.permutation([(1, 1), (1, 2), (3, 1)])[:1]]
    for job, last, (down, across) in zip([start, ["--restart"]], [10, generations], grids):
        life(tmp_path, *job, f"run.generations={last}", f"run.grid={down}x{across}", "run.balance=no",
             f"run.halo_depth={random.choice([1, 2, 7, 40])}", ranks=down * across)
    before = margin if row else 0
    expected, statistics = naive.run(numpy.pad(cells, (before, margin)), generations, boundary="dead", **rule)
    found = read_around(open_state(tmp_path / "output"), row - before, column - before, len(expected))
    assert expected.any() and numpy.array_equal(found, expected)
    recorded = read_statistics(tmp_path / "output")
    assert all(recorded[name] == statistics[name] for name in ("population", "births", "deaths"))


def test_a_gun_runs_and_restarts_in_little_memory(tmp_path):
    life(tmp_path, *GUN, "run.generations=3000", preexec_fn=limited_to(300))
    life(tmp_path, "--restart", "run.generations=6000", ranks=2, preexec_fn=limited_to(300))
    assert summary(tmp_path / "output")["population"] == 36 + 5 * 6000 // 30
    assert state_path(tmp_path / "output", 6000).stat().st_size < 1 << 20


@pytest.mark.long
def test_a_gpu_is_the_neighbour_of_a_sparse_block(tmp_path):
    gun = *size(17000, 16000), "start.pattern=gosper-gun", "run.generations=8", "run.halo_depth=4"
    life(tmp_path, *gun, "run.kernel=cuda+cpu", ranks=2, env=gpu(devices=1))
    life(tmp_path, *gun, "output.directory=plain", "run.skip_settled=no")
    assert summary(tmp_path / "output")["checksum"] == summary(tmp_path / "plain")["checksum"]


def test_a_soup_that_cannot_fit_is_refused(tmp_path):
    for density in 0.5, 1e-5:
        assert "not enough memory" in refusal(tmp_path, "universe.size=1000000", f"start.density={density}", "--check",
                                              preexec_fn=limited_to(1000))
    assert "not enough memory" in refusal(tmp_path, *GUN, "universe.rule=B03/S23", preexec_fn=limited_to(1000))
    assert "draws every cell" in refusal(tmp_path, "universe.size=10000000", "start.density=1e-13", "--check")
    assert "grows with the cells" in life(tmp_path, *GUN, "--check", preexec_fn=limited_to(300)).stdout


@pytest.mark.long
def test_a_state_that_fills_the_universe_is_planned_as_a_soup_is(tmp_path):
    life(tmp_path, "universe.size=16400", "run.generations=0", "output.checkpoint_every=1", "output.directory=soup")
    start = f"start.pattern={state_path(tmp_path / 'soup', 0)}", "--check"
    assert "grows with the cells" not in life(tmp_path, *start, "universe.size=16400").stdout
    assert "grows with the cells" in life(tmp_path, *start, "universe.size=1000000").stdout


def test_a_thin_soup_that_has_grown_into_a_few_patches_stays_vast(tmp_path):
    life(tmp_path, "universe.size=16400", "start.density=1e-7", "universe.rule=B1/S012345678", "run.generations=100")
    assert summary(tmp_path / "output")["population"] > 100_000
    assert "grows with the cells" in life(tmp_path, "--restart", "run.generations=101", "--check").stdout


@pytest.mark.parametrize("text", [
    "x = 32768, y = 32768\n" + "32768o8$" * 4096 + "!",
    "[M2]\n********$\n" + "".join(f"{level}{f' {level - 3}' * 4}\n" for level in range(4, 16))], ids=["rle", "mc"])
def test_a_text_that_fills_the_universe_is_planned_as_a_soup_is(tmp_path, text):
    """Its cells take 128 MiB, and over twice as much in tiles."""
    (tmp_path / "stripes").write_text(text)
    start = "start.pattern=./stripes", "universe.size=32768", "--check"
    assert "grows with the cells" not in life(tmp_path, *start, preexec_fn=limited_to(250)).stdout
    study = life(tmp_path, *start, "study.universe.rule=B3/S23|B36/S23", preexec_fn=limited_to(2000))
    assert float(study.stdout.split("memory    up to ")[1].split(" MiB")[0]) > 128


@pytest.mark.parametrize("ranks", [None, pytest.param(2, marks=pytest.mark.long)])
def test_a_pattern_that_outgrows_the_memory_is_saved(tmp_path, ranks):
    """Under this rule a pattern spreads at the speed of light, and nothing dies."""
    settings = *GUN, "universe.rule=B1/S012345678", "output.statistics_every=1000", "output.map_every=never"
    done = life(tmp_path, *settings, "run.generations=1000000", ranks=ranks, status=1, preexec_fn=limited_to(100))
    (message,), (generation,) = messages(done), generations_of(tmp_path / "output")
    assert f"outgrown the memory at generation {generation}" in message and "checkpoint" in message
    ending = summary(tmp_path / "output")
    assert (ending["stopped_by"], ending["complete"], ending["checkpointed"]) == ("outgrown", False, True)
    life(tmp_path, "--restart", f"run.generations={generation + 1}")


@pytest.mark.long
def test_a_state_that_fits_only_when_it_is_shared_restarts(tmp_path):
    """The cells take some 75 MB, and with even cuts they all lie in the first block."""
    row = "2o62b" * 350
    (tmp_path / "blocks.rle").write_text("x = 22400, y = 11200\n" + (row + "$" + row + "31$") * 350 + "!")
    life(tmp_path, "universe.size=1000000", "start.pattern=blocks.rle", "start.row=8", "start.column=8",
         "run.generations=1")
    life(tmp_path, "--restart", "run.generations=2", ranks=3, preexec_fn=limited_to(100))
    ending = summary(tmp_path / "output")
    assert (ending["population"], ending["rebalances"]) == (4 * 350 * 350, 1)


@pytest.mark.parametrize("ranks", [None, pytest.param(3, marks=pytest.mark.long)])
def test_a_pattern_settles_as_in_a_small_box(tmp_path, ranks):
    """The pi-heptomino makes no gliders, and so never meets a wall."""
    start = "start.pattern=3o$obo$obo!", "universe.boundary=dead", "run.stop_when_settled=yes", "run.generations=9999"
    life(tmp_path, *size(200, 200), *start, "output.directory=small")
    life(tmp_path, *size(ROWS, COLUMNS), *start, ranks=ranks)
    assert summary(tmp_path / "output")["settled"] == summary(tmp_path / "small")["settled"] == {
        "generation": 173, "period": 2}


def test_the_library_reads_writes_copies_pickles_and_counts():
    simulation = Simulation(rows=ROWS, columns=COLUMNS, density=0)
    glider, block = naive.placed(3, 3, ".o./..o/ooo", 0, 0), numpy.ones((2, 2), numpy.uint8)
    simulation.write(glider, ROWS - 10, COLUMNS - 10)
    for place in 1407, 1_000_000, 2_999_000:
        simulation.write(block, place, place)
    simulation.advance(36)
    for each in simulation, copy.copy(simulation), pickle.loads(pickle.dumps(simulation)):
        assert each.census() == {"xs4_33": 3, "xq4_153": 1}
        each.advance(364)
        assert numpy.array_equal(each.read((90, 90, 3, 3)), glider) and each.population == 17


def test_a_pickle_keeps_dying_cells_and_an_empty_universe():
    simulation = Simulation(rows=ROWS, columns=COLUMNS, density=0, rule="345/2/4")
    assert pickle.loads(pickle.dumps(simulation)).population == 0
    cells = numpy.random.default_rng(1).integers(0, 4, (50, 90), numpy.uint8)
    simulation.write(cells, ROWS - 50, COLUMNS - 90)
    pickled = pickle.dumps(simulation)
    assert len(pickled) < 20_000
    assert numpy.array_equal(pickle.loads(pickled).read((ROWS - 50, COLUMNS - 90, 50, 90)), cells)


def test_the_library_can_go_on_after_a_pattern_has_outgrown_the_memory():
    script = """
import resource, numpy, pytest
from life_analysis import AnalysisError, Simulation
used = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmData:"))
resource.setrlimit(resource.RLIMIT_DATA, (1024 * used + (70 << 20),) * 2)
simulation = Simulation(rows=10**6, columns=10**6, density=0, rule="B1/S012345678")
simulation.write(numpy.ones((1, 1), numpy.uint8), 500_000, 500_000)
ballast = bytearray(40 << 20)
generations = set()
for attempt in range(3):
    with pytest.raises(AnalysisError, match="outgrown the memory"):
        simulation.advance(10**5)
    generations.add(simulation.generation)
(generation,) = generations
assert simulation.read((500_000 - generation - 1, 500_000 - generation - 1, 2, 2)).tolist() == [[0, 0], [0, 1]]
"""
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", script], check=True, env=environment)
