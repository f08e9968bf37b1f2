"""Statistics, maps and snapshots at N generations per decade."""
import h5py
import naive
import numpy
import pytest
from harness import (generations_of, life, messages, read_cells, read_statistics, refusal, running, size, state_path,
                     wait_until)

from life_analysis.files.verification import verify

SCHEDULES = ("output.statistics_every=10 per decade", "output.map_every=3/decade", "output.snapshot_every=2-per-decade")


def expected(generations, every="10 per decade", map_every="3 per decade"):
    return naive.run(naive.soup(40, 80), generations, every, map_every)[1]


@pytest.fixture
def run(tmp_path):
    life(tmp_path, *SCHEDULES, "run.generations=100")
    return tmp_path / "output"


def test_a_run_and_its_restart(run):
    assert read_statistics(run)["generation"] == [0, 1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 32, 40, 50, 63, 79, 100]
    assert "\nmap_every = 3 per decade\n" in (run / "used.ini").read_text()
    assert not life(run.parent, "--restart", "run.generations=420", "run.halo_depth=7", ranks=3).stderr
    assert read_statistics(run) == expected(420)
    assert generations_of(run, "snapshot") == [0, 1, 3, 10, 32, 100, 316]
    assert numpy.array_equal(read_cells(state_path(run, 316, "snapshot")), naive.evolve(naive.soup(40, 80), 316))
    assert [verdict.message for verdict in verify(run) if verdict.status] == []
    for path in run / "statistics.h5", state_path(run, 420):
        with h5py.File(path) as file:
            assert file.attrs["format_version"] == 1


def test_restarts_that_change_the_schedule(run):
    assert not life(run.parent, "--restart", "run.generations=130", "output.statistics_every=7").stderr
    assert not life(run.parent, "--restart", "run.generations=200", "output.statistics_every=50/decade").stderr
    whole, found = expected(200, 1), read_statistics(run)
    due = [generation for generation in range(201) if naive.is_due(
        generation, "10 per decade" if generation <= 100 else 7 if generation <= 130 else "50 per decade")]
    assert found["generation"] == due and found["births"] == [whole["births"][generation] for generation in due]


def test_a_lost_last_row_is_noticed(run):
    with h5py.File(run / "statistics.h5", "r+") as file:
        file["generation"][-1] = -1
    (warning,) = messages(life(run.parent, "--restart", "run.generations=130"), "warning")
    assert "the series from generation 80 to 100" in warning
    assert read_statistics(run)["generation"][-3:] == [63, 79, 126]


def test_an_endless_run_is_killed(tmp_path):
    """Its maps are large, so that the file has had to grow."""
    run, settings = tmp_path / "output", (*size(300, 300), "output.map_size=300", "--restart")
    schedules = "output.statistics_every=1000/decade", "output.map_every=10/decade", "output.checkpoint_every=600"
    with running(tmp_path, *settings, *schedules, "run.generations=forever"):
        wait_until(lambda: generations_of(run))
    last = f"run.generations={generations_of(run)[-1] + 100}"
    assert not life(tmp_path, *settings, last).stderr
    life(tmp_path, *settings, *schedules, last, "output.directory=whole")
    with h5py.File(run / "statistics.h5") as found, h5py.File(tmp_path / "whole/statistics.h5") as whole:
        for name in "generation", "births", "map/generation", "map/population":
            assert len(found[name]) > 20 and numpy.array_equal(found[name], whole[name])


def test_the_plan_counts_the_snapshots(tmp_path):
    plan = life(tmp_path, *SCHEDULES, "run.generations=1e18", "output.checkpoint_every=never", "--check")
    assert ": 38 states of" in plan.stdout and not plan.stderr


def test_a_value_that_the_shell_has_split(tmp_path):
    assert "in quotes" in refusal(tmp_path, "output.map_every=10", "per", "decade")
