"""A job heeds signals, the stop file and the wall time during a set-up that would take minutes."""
import os
import signal

import pytest
from harness import (BUILD, TIMEOUT, life, messages, only_long, rank_processes, refusal, running, summary, wait_until)

# Each takes far longer than the tests would wait.
SOUP = "universe.size=2.6e5", "start.density=1e-9"
SOUPS = {"symmetric": (*SOUP, "start.symmetry=D8"), "plane": (*SOUP, "universe.boundary=open"), "plain": SOUP}


def assert_nothing_was_made(run, **expected):
    assert {"complete": False, "progressed": False, "checksum": None, **expected}.items() <= summary(run).items()
    assert sorted(path.name for path in run.iterdir()) == ["summary.json", "used.ini"]


def wait_for_plan(directory):
    wait_until(lambda: "output    output" in (directory / "job.log").read_text())


@pytest.mark.parametrize("soup", ["symmetric", *only_long("plane", "plain")])
def test_the_wall_time_ends_the_drawing_of_a_soup(tmp_path, soup):
    done = life(tmp_path, *SOUPS[soup], "run.walltime=0.5s")
    assert "Stopped by walltime during the set-up" in done.stdout
    assert_nothing_was_made(tmp_path / "output", stopped_by="walltime")
    assert "give the job more time" in life(tmp_path, "output", program=BUILD / "bin/life-status", status=6).stdout
    assert "260000 x 260000" in life(tmp_path, "summary", "output", program=BUILD / "bin/life-analysis").stdout
    assert "has another universe.rows" in refusal(tmp_path, "--restart")


def test_a_signal_to_one_rank_stops_all(tmp_path):
    with running(tmp_path, *SOUPS["plane"], ranks=2) as job:
        wait_for_plan(tmp_path)
        os.kill(rank_processes(job)[1], signal.SIGTERM)
        assert job.wait(TIMEOUT) == 0
    assert_nothing_was_made(tmp_path / "output", stopped_by="signal", signal="TERM")


def test_the_stop_file_is_heeded_and_removed(tmp_path):
    (tmp_path / "output").mkdir()
    (tmp_path / "output/stop").touch()
    life(tmp_path, *SOUPS["plane"])
    assert_nothing_was_made(tmp_path / "output", stopped_by="stop_file")


@pytest.mark.parametrize("kept, ranks", [("no", None), *only_long(("yes", 2), ("no", 3))])
def test_a_study_stops_while_its_members_are_set_up(tmp_path, kept, ranks):
    for restart in [], ["--restart"]:
        life(tmp_path, *SOUPS["plane"], "study.start.seed=1..2", f"study.keep_runs={kept}", "run.walltime=0.9s",
             *restart, ranks=ranks)
        ending = summary(tmp_path / "output")
        assert (ending["stopped_by"], ending["members_done"], ending["progressed"]) == ("walltime", 0, False)


@pytest.mark.parametrize("ranks", [None, *only_long(2)])
def test_the_wall_time_ends_the_wait_for_a_pattern_from_a_pipe(tmp_path, ranks):
    os.mkfifo(tmp_path / "pipe")
    with open(tmp_path / "pipe", "r+b", buffering=0):
        done = life(tmp_path, "start.pattern=./pipe", "run.walltime=0.5s", ranks=ranks, status=1)
    assert "stopped by walltime while reading start.pattern" in messages(done)[0]
    assert not (tmp_path / "output").exists()


@pytest.mark.parametrize("ranks", [None, *only_long(3)])
def test_the_wall_time_ends_the_placing_of_a_pattern(tmp_path, ranks):
    """A few lines describe 2^26 cells, one in each square of 8 x 8."""
    (tmp_path / "a.mc").write_text("[M2]\n*$\n" + "".join(f"{level}{f' {level - 3}' * 4}\n" for level in range(4, 17)))
    life(tmp_path, "start.pattern=a.mc", "universe.size=65536", "run.skip_settled=no", "run.walltime=0.5s", ranks=ranks)
    assert_nothing_was_made(tmp_path / "output", stopped_by="walltime")
