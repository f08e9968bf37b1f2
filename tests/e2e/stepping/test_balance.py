"""Cuts that move, and the record of where the time went."""
import random

import h5py
import naive
import numpy
import pytest
from harness import (BUILD, generations_of, kernels, last_cells, life, messages, only_long, read_cells, read_statistics,
                     running, size, state_path, summary, wait_until)

RESTLESS = BUILD / "restless"  # life-mpi, with cuts that move to random places every few generations
KINDS = "setup", "compute", "search", "halo", "statistics", "checkpoint", "balance", "other"


def read_timings(run):
    with h5py.File(run / "timings.h5", "r") as file:
        assert file.attrs["format"] == b"life-mpi timings"
        return {name.removeprefix("seconds/"): file[name][:]
                for name in (*file.keys() - {"seconds"}, *(f"seconds/{kind}" for kind in KINDS))}


def blocks_of(run, interval=-1):
    """The blocks of the last job."""
    timings = read_timings(run)
    of_job = timings["job"] == timings["job"][-1]
    return timings["block"][of_job & (timings["interval"] == interval % (timings["interval"][-1] + 1))].tolist()


def corner(directory, side, universe):
    """The settings for a soup near the corner of an empty universe."""
    life(directory, f"universe.size={side}", "run.generations=0", "output.directory=soup")
    return f"universe.size={universe}", f"start.pattern={state_path('soup', 0)}", "start.row=40", "start.column=40"


def assert_same_run(run, other):
    for key in "generation", "checksum", "settled", "stopped_by":
        assert summary(run)[key] == summary(other)[key]
    assert read_statistics(run) == read_statistics(other)
    assert generations_of(run, "snapshot") == generations_of(other, "snapshot")
    for generation in generations_of(run, "snapshot"):
        assert numpy.array_equal(*(read_cells(state_path(each, generation, "snapshot")) for each in (run, other)))


RULES = [("universe.rule=B3/S23",), ("universe.rule=345/2/4",), ("universe.rule=B36/S23",), ("universe.rule=B2-a/S12",),
         ("universe.rule=R3,C0,M1,S13..22,B13..17,NM",), ("universe.update_probability=0.9",), ("universe.noise=0.01",),
         ("universe.neighbours=[[0,-1],[2,0],[-1,3],[1,1],[-2,-2],[0,1]]", "universe.rule=B2/S23")]


@pytest.mark.parametrize("seed", [*range(3), *only_long(*range(3, 48))])
def test_random_runs_with_moving_cuts_equal_those_on_one_rank(tmp_path, seed):
    choose = random.Random(seed)
    settles = seed % 3 == 2
    rows, columns = (choose.randint(40, 70), choose.randint(60, 90)) if settles else (
        choose.choice([choose.randint(40, 90), choose.randint(520, 700)]), choose.randint(100, 700))
    boundary = choose.choice(["torus", "dead", "open" if seed * 2 // 3 % len(RULES) < 4 and not settles else "torus"])
    model = (*size(rows, columns), *(() if settles else RULES[seed * 2 // 3 % len(RULES)]), f"start.seed={seed}",
             f"universe.boundary={boundary}", f"start.density={choose.choice([0.125, 0.5])}",
             f"run.stop_when_settled={'yes' if settles else 'no'}", f"run.max_period={choose.choice([4, 30, 'auto'])}",
             f"output.statistics_every={choose.choice([1, 2, 17])}", f"output.map_every={choose.choice([7, 64])}",
             f"output.map_size={choose.choice([1, 5, 1000])}", f"output.snapshot_every={4000 if settles else 70}")
    stops = (choose.randint(100, 200), 20000) if settles else (choose.randint(50, 150), 270)
    for generations in stops:
        life(tmp_path, *model, "--restart", f"run.generations={generations}", "output.directory=alone")
        down, across = choose.choice([(2, 1), (1, 2), (2, 2), (3, 1), (1, 4), (3, 2)])
        life(tmp_path, *model, "--restart", f"run.generations={generations}", f"run.grid={down}x{across}",
             f"run.halo_depth={choose.choice([1, 2, 5, 8, 'auto'])}", f"run.kernel={choose.choice(kernels())}",
             f"run.skip_settled={choose.choice(['yes', 'yes', 'no'])}", ranks=down * across, program=RESTLESS)
        assert_same_run(tmp_path / "output", tmp_path / "alone")
        assert summary(tmp_path / "output")["rebalances"] >= 2
        if summary(tmp_path / "output")["stopped_by"] != "generations":
            break


def test_a_soup_in_a_corner_is_shared_from_the_start_and_after_a_restart(tmp_path):
    settings = (*corner(tmp_path, 320, 2048), "run.stop_when_settled=yes", "output.map_every=10")
    for generations, grid, ranks in (30, "2x2", 4), (60, "3x1", 3):
        life(tmp_path, *settings, "--restart", f"run.generations={generations}", f"run.grid={grid}", ranks=ranks)
        assert summary(tmp_path / "output")["rebalances"] >= 1
        cells = read_cells(state_path(tmp_path / "output", generations))
        shares = [cells[row:row + rows, column:column + columns].sum() / cells.sum()
                  for row, column, rows, columns in blocks_of(tmp_path / "output", 0)]
        assert shares == pytest.approx([1 / ranks] * ranks, rel=0.25)
    start = numpy.zeros((450, 450), numpy.uint8)
    start[65:385, 65:385] = naive.soup(320, 320)
    expected = numpy.zeros((2048, 2048), numpy.uint8)
    expected[:450, :450] = naive.run(start, 60)[0]
    assert numpy.array_equal(last_cells(tmp_path / "output"), numpy.roll(expected, (-25, -25), (0, 1)))


def test_a_restart_on_the_plane_begins_with_cuts_through_the_pattern(tmp_path):
    """The glider is far from where it began."""
    settings = "universe.boundary=open", "start.pattern=glider", "run.stop_when_settled=no"
    life(tmp_path, *settings, "run.generations=4000")
    life(tmp_path, "--restart", "run.generations=4100", "run.grid=2x1", ranks=2)
    life(tmp_path, *settings, "run.generations=4100", "output.directory=alone")
    assert summary(tmp_path / "output")["checksum"] == summary(tmp_path / "alone")["checksum"]
    with h5py.File(state_path(tmp_path / "output", 4000)) as state:
        assert 0 <= blocks_of(tmp_path / "output", 0)[1][0] - state.attrs["origin_row"] < 16


def test_without_balancing_the_cuts_stay_and_the_log_names_the_imbalance(tmp_path):
    done = life(tmp_path, *corner(tmp_path, 1900, 4096), "run.balance=no", "run.generations=1200", "run.halo_depth=64",
                "run.kernel=portable", "output.checkpoint_every=never", "output.map_every=never", ranks=2)
    found = summary(tmp_path / "output")
    assert found["rebalances"] == 0 and 1.3 < found["imbalance"] <= 2
    assert blocks_of(tmp_path / "output") == [[0, 0, 2048, 4096], [2048, 0, 2048, 4096]]
    assert "imbalance" in done.stdout and "run.balance=yes" in done.stdout


@pytest.mark.long
def test_an_even_soup_on_crowded_cpus_keeps_its_cuts(tmp_path):
    life(tmp_path, "universe.size=2048", "run.generations=forever", "run.walltime=8s", "run.skip_settled=no", ranks=6)
    assert summary(tmp_path / "output")["rebalances"] == 0


@pytest.mark.long
def test_the_cuts_follow_a_pattern_that_grows(tmp_path):
    """The first cells are too few for a move at the start. The run must last some seconds on a fast CPU too, since
    cuts move only after several timed samples."""
    settings = ("universe.size=16384", "universe.rule=B2/S", "start.pattern=2obo$bo2bo$3o!", "start.row=4000",
                "start.column=4000", "run.kernel=portable", "run.generations=4000", "run.halo_depth=16")
    life(tmp_path, *settings, ranks=2)
    life(tmp_path, *settings, "output.directory=alone")
    assert summary(tmp_path / "output")["checksum"] == summary(tmp_path / "alone")["checksum"]
    assert 1 <= summary(tmp_path / "output")["rebalances"] <= 6
    assert blocks_of(tmp_path / "output", 0)[0][2] == 8192 and 3000 < blocks_of(tmp_path / "output")[0][2] < 5000


def assert_timings_are_whole(timings, ranks_by_job, cells):
    assert sorted(set(timings["job"])) == list(range(len(ranks_by_job)))
    assert sum(timings[kind] for kind in KINDS) == pytest.approx(timings["end"] - timings["begin"], abs=1e-6)
    for job, ranks in enumerate(ranks_by_job):
        table = {name: values[timings["job"] == job].reshape(ranks, -1, *values.shape[1:])
                 for name, values in timings.items()}
        intervals = table["rank"].shape[1]
        assert intervals <= 64
        assert (table["rank"].T == range(ranks)).all() and (table["interval"] == range(intervals)).all()
        assert (table["begin"][:, 1:] == table["end"][:, :-1]).all() and (table["begin"][:, 0] == 0).all()
        assert (table["first_generation"][:, 1:] == table["generation"][:, :-1]).all()
        assert (table["block"][..., 2:].prod(axis=2).sum(axis=0) == cells).all()
        has_sent = ranks > 1 and table["generation"][0, -1] > table["first_generation"][0, 0]
        assert (table["halo_bytes"].sum(axis=1) > 0).tolist() == [has_sent] * ranks


def test_timings_cover_every_job_and_rank(tmp_path):
    run = tmp_path / "output"
    life(tmp_path, *size(200, 640), "run.generations=100", "run.grid=2x1", ranks=2)
    first, found = read_timings(run), summary(run)
    for kind in "compute", "halo", "statistics":
        assert first[kind].sum() / 2 == pytest.approx(found["seconds"][kind], rel=1e-6)
    # Two rows of 80 bytes, and some corners, leave each rank in every generation.
    assert 160 <= first["halo_bytes"].sum() / 2 / 100 <= 2 * 160
    with running(tmp_path, "--restart", "run.generations=forever", "output.checkpoint_every=300", ranks=3):
        wait_until(lambda: generations_of(run)[-1] > 100)
    assert_timings_are_whole(read_timings(run), [2, 3], 200 * 640)
    last = generations_of(run)[-1]
    life(tmp_path, "--restart", f"run.generations={last + 10}")
    timings = read_timings(run)
    assert_timings_are_whole(timings, [2, 3, 1], 200 * 640)
    assert all(numpy.array_equal(values, timings[name][:len(values)]) for name, values in first.items())
    assert (timings["first_generation"][timings["job"] == 2][0], timings["generation"][-1]) == (last, last + 10)
    life(tmp_path, "--overwrite", "run.generations=5")
    assert_timings_are_whole(read_timings(run), [1], 40 * 80)


def test_a_long_job_has_a_bounded_number_of_intervals(tmp_path):
    """An interval can end only at a poll, and a sparse universe has many of those in a short time."""
    life(tmp_path, "run.generations=forever", "run.walltime=1.5s", "output.statistics_every=10 per decade",
         "output.map_every=never", "universe.size=20000", "start.pattern=glider")
    timings = read_timings(tmp_path / "output")
    assert_timings_are_whole(timings, [1], 20000**2)
    assert len(timings["job"]) >= 16 and timings["generation"][-1] == summary(tmp_path / "output")["generation"]


@pytest.mark.parametrize("content, aside", [(b"\x89HDF and then rubbish", False), (b"my own notes", True)])
def test_unusable_timings_do_not_stop_a_restart(tmp_path, content, aside):
    life(tmp_path, "run.generations=5")
    (tmp_path / "output" / "timings.h5").write_bytes(content)
    assert messages(life(tmp_path, "--restart", "run.generations=9"), "warning")
    assert read_timings(tmp_path / "output")["first_generation"][0] == 5
    assert [path.read_bytes() for path in (tmp_path / "output").glob("timings.h5.*")] == [content] * aside


def test_the_cells_of_a_twin_count_as_load(tmp_path):
    """The universe is empty, and its twin has a column of blocks in the upper half."""
    damage = " ".join(f"{row + down},{column}" for row in range(10, 1000, 4) for down in (0, 1) for column in (5, 6))
    life(tmp_path, *size(4000, 200), "start.density=0", f"start.damage={damage}", "run.generations=3", "run.grid=2x1",
         ranks=2)
    (_, _, upper_rows, _), _ = blocks_of(tmp_path / "output")
    assert 400 < upper_rows < 600
