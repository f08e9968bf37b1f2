"""The search for a repeat at the end of a run, across stops, and when only the population repeats."""
import itertools
import signal

import h5py
import numpy
import pytest
from harness import (TIMEOUT, contents, generations_of, last_cells, life, messages, read_statistics, running, size,
                     state_path, summary, wait_until)

SETTLE, STEADY = "run.stop_when_settled=yes", "run.stop_when_settled=population"


@pytest.mark.parametrize("generations, settled", [(130, None), (131, {"generation": 130, "period": 1}),
                                                  (400, {"generation": 130, "period": 1})])
def test_a_repeat_before_the_last_generation_is_reported(tmp_path, generations, settled):
    life(tmp_path, "start.pattern=diehard", SETTLE, f"run.generations={generations}")
    found = summary(tmp_path / "output")
    assert (found["settled"], found["generation"], found["complete"]) == (settled, generations, True)
    assert found["stopped_by"] == ("settled" if settled else "generations")
    before = contents(tmp_path / "output")
    assert "already" in life(tmp_path, "--restart").stdout and contents(tmp_path / "output") == before


def search_stage(run):
    """0 unless the newest checkpoint was written in the middle of the search's own work."""
    with h5py.File(state_path(run, generations_of(run)[-1])) as state:
        if "search" not in state:
            return 0
        numbers = state["search/numbers"][:]
        tail = numbers[4 + state.attrs["generation"] - numbers[1] + 1:]
        return tail[1] if len(tail) else 0


@pytest.mark.long
@pytest.mark.parametrize("skip", ["no", "yes"])
def test_a_chain_of_short_jobs_gets_through_the_replay(tmp_path, skip):
    """The slowest kernel makes the replay outlast the jobs. Each leaves the present state in its checkpoint."""
    soup = *size(4096, 4096), "universe.boundary=dead", "output.map_every=never", "run.max_period=30"
    life(tmp_path, *soup, SETTLE, "output.directory=whole")
    expected = summary(tmp_path / "whole")
    late = expected["generation"] + 90
    life(tmp_path, *soup, f"run.generations={late}")
    life(tmp_path, *soup, f"run.generations={late + 45}", "output.directory=plain")
    stages = []
    for job in itertools.count():
        assert job < 200
        life(tmp_path, "--restart", SETTLE, "run.generations=forever", f"run.walltime={0.7 + job / 10:.1f}s",
             "run.kernel=portable", f"run.skip_settled={skip}",
             ranks=2 if job % 3 == 2 else None)
        found = summary(tmp_path / "output")
        if found["complete"]:
            break
        assert found["stopped_by"] == "walltime"
        stages.append(search_stage(tmp_path / "output"))
        assert stages[-1] != 2 or found["checksum"] == summary(tmp_path / "plain")["checksum"]
    assert 2 in stages and found["settled"] == expected["settled"]
    assert found["checksum"] == summary(tmp_path / "plain")["checksum"]
    assert read_statistics(tmp_path / "output") == read_statistics(tmp_path / "plain")


@pytest.mark.long
def test_checkpoints_in_the_middle_of_the_replay_change_nothing(tmp_path):
    """A checkpoint at each poll takes the block back to the present and away again."""
    soup = *size(70, 130), "start.seed=2", "run.max_period=40"
    life(tmp_path, *soup, SETTLE, "output.directory=whole")
    life(tmp_path, *soup, "run.generations=6000")
    life(tmp_path, "--restart", SETTLE, "run.generations=forever", "output.checkpoint_every=0.001s", ranks=3)
    assert summary(tmp_path / "output")["settled"] == summary(tmp_path / "whole")["settled"]
    assert numpy.array_equal(last_cells(tmp_path / "output"), last_cells(tmp_path / "whole"))


def test_a_signal_stops_the_replay_and_the_next_job_finishes_it(tmp_path):
    """The reference back end is slow enough for the signal to come in time."""
    soup = *size(600, 600), "universe.boundary=dead", "output.map_every=never", "run.max_period=30"
    life(tmp_path, *soup, SETTLE, "output.directory=whole")
    expected = summary(tmp_path / "whole")
    life(tmp_path, *soup, f"run.generations={expected['generation'] + 45}")
    with running(tmp_path, "--restart", SETTLE, "run.generations=forever", "run.kernel=reference") as job:
        wait_until(lambda: "computing again" in (tmp_path / "job.log").read_text())
        job.send_signal(signal.SIGUSR1)
        assert job.wait(TIMEOUT) == 0
    assert summary(tmp_path / "output")["stopped_by"] == "signal" and search_stage(tmp_path / "output") == 2
    assert "computing again" not in life(tmp_path, "--restart", ranks=2).stdout
    assert summary(tmp_path / "output")["settled"] == expected["settled"]


def test_a_lone_glider_is_steady(tmp_path):
    glider = *size(500, 501), "start.pattern=glider", "output.map_every=never"
    (warning,) = messages(life(tmp_path, *glider, SETTLE, "run.generations=9000", "output.directory=none"), "warning")
    assert STEADY in warning
    assert not life(tmp_path, *glider, STEADY).stderr
    found = summary(tmp_path / "output")
    assert {"complete": True, "stopped_by": "steady", "settled": None,
            "steady": {"generation": 0, "period": 1}}.items() <= found.items()
    before = contents(tmp_path / "output")
    assert "already" in life(tmp_path, "--restart").stdout and contents(tmp_path / "output") == before
    life(tmp_path, "--restart", SETTLE, f"run.generations={found['generation'] + 7}")
    assert summary(tmp_path / "output")["stopped_by"] == "generations"


def test_the_population_repeats_from_where_it_says(tmp_path):
    """A pulsar, a row of ten that becomes a pentadecathlon, and a glider that misses both, in jobs of any length."""
    start = (*size(200, 200), "start.pattern=bo$2bo$3o10$100b10o30$130b5o3$130b5o!", "run.max_period=50", STEADY,
             "output.map_every=never")
    life(tmp_path, *start, "output.directory=whole")
    found, population = summary(tmp_path / "whole"), read_statistics(tmp_path / "whole")["population"]
    first, period = found["steady"]["generation"], found["steady"]["period"]

    def repeats(start, length):
        return population[start:-length] == population[start + length:]
    assert first > 0 and period > 2 and repeats(first, period) and not repeats(first - 1, period)
    assert not any(repeats(first, shorter) for shorter in range(1, period))
    for generations, ranks in (first + 40, None), (700, 2), ("forever", None):
        life(tmp_path, *start, "--restart", f"run.generations={generations}", ranks=ranks)
    assert all(summary(tmp_path / "output")[key] == found[key] for key in ("steady", "generation", "checksum"))


def test_a_state_that_repeats_is_settled_not_steady(tmp_path):
    life(tmp_path, "start.pattern=glider", STEADY)
    found = summary(tmp_path / "output")
    assert found["settled"] == {"generation": 0, "period": 320} and "steady" not in found
