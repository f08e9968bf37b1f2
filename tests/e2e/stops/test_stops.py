"""Clean stops, and two jobs or a reader on one directory."""
import os
import signal
import threading

import h5py
import pytest
import xarray
from harness import (TIMEOUT, generations_of, life, rank_processes, read_statistics, refusal, running, size, summary,
                     wait_until)

SOUP = (*size(700, 900), "output.map_every=1000", "run.skip_settled=no")
ENDLESS = (*SOUP, "run.generations=forever")
CLAIM = ".life-mpi.claim"


def wait_for_start(directory):
    wait_until((directory / "output" / "statistics.h5").exists)


def assert_continues_exactly(directory, **expected):
    stopped = summary(directory / "output")
    assert {"complete": False, **expected}.items() <= stopped.items()
    assert generations_of(directory / "output")[-1] == stopped["generation"]
    assert read_statistics(directory / "output")["generation"] == list(range(stopped["generation"] + 1))
    last = f"run.generations={stopped['generation'] + 10}"
    life(directory, "--restart", last)
    life(directory, *SOUP, last, "output.directory=whole")
    assert summary(directory / "output")["checksum"] == summary(directory / "whole")["checksum"]
    assert read_statistics(directory / "output") == read_statistics(directory / "whole")


@pytest.mark.parametrize("name, rank", [("USR1", 0), ("TERM", 1), ("INT", 2)])
def test_a_signal_to_any_one_rank(tmp_path, name, rank):
    with running(tmp_path, *ENDLESS, "run.halo_depth=5", ranks=3) as job:
        wait_for_start(tmp_path)
        os.kill(rank_processes(job)[rank], signal.Signals[f"SIG{name}"])
        assert job.wait(TIMEOUT) == 0
    assert_continues_exactly(tmp_path, stopped_by="signal", signal=name)


def test_a_second_interrupt_quits_at_once(tmp_path):
    """Rank 1 is frozen, so the clean stop can never be agreed."""
    with running(tmp_path, *ENDLESS, ranks=2) as job:
        wait_for_start(tmp_path)
        first, second = rank_processes(job)
        os.kill(second, signal.SIGSTOP)

        def is_gone_after_interrupt():
            try:
                os.kill(first, signal.SIGINT)
            except ProcessLookupError:
                return True
        wait_until(is_gone_after_interrupt, pause=0.05)
    assert not (tmp_path / "output" / "summary.json").exists()


def test_the_stop_file(tmp_path):
    with running(tmp_path, *ENDLESS, ranks=2) as job:
        wait_for_start(tmp_path)
        (tmp_path / "output" / "stop").touch()
        assert job.wait(TIMEOUT) == 0
    assert not (tmp_path / "output" / "stop").exists()
    assert_continues_exactly(tmp_path, stopped_by="stop_file")


def test_a_stop_file_from_before_the_start(tmp_path):
    (tmp_path / "output").mkdir()
    (tmp_path / "output" / "stop").touch()
    life(tmp_path, *ENDLESS)
    assert_continues_exactly(tmp_path, stopped_by="stop_file", generation=0)


def test_walltime(tmp_path):
    life(tmp_path, *ENDLESS, "run.walltime=2s", ranks=2)
    assert_continues_exactly(tmp_path, stopped_by="walltime")


def test_never_means_no_checkpoint_even_on_a_signal(tmp_path):
    with running(tmp_path, *ENDLESS, "output.checkpoint_every=never") as job:
        wait_for_start(tmp_path)
        job.send_signal(signal.SIGTERM)
        assert job.wait(TIMEOUT) == 0
    assert summary(tmp_path / "output")["stopped_by"] == "signal" and generations_of(tmp_path / "output") == []


def test_readers_see_a_running_job_and_hold_nothing_up(tmp_path):
    path = tmp_path / "output" / "statistics.h5"

    def recorded_rows():
        with xarray.open_dataset(path, engine="h5netcdf") as series:
            return int(series.generation.count())

    with running(tmp_path, *ENDLESS, "output.checkpoint_every=1s") as job:
        wait_for_start(tmp_path)
        with h5py.File(path, "r") as held_open:
            seen = wait_until(recorded_rows)
            wait_until(lambda: recorded_rows() > seen and generations_of(tmp_path / "output"), pause=0.1)
            assert held_open["generation"][0] == 0
            job.send_signal(signal.SIGUSR1)
            assert job.wait(TIMEOUT) == 0
    with h5py.File(path, "r"):
        life(tmp_path, "--restart", f"run.generations={summary(tmp_path / 'output')['generation'] + 1}")


def test_a_second_job_is_turned_away_until_the_first_is_dead(tmp_path):
    with running(tmp_path, *ENDLESS) as job:
        wait_for_start(tmp_path)
        for option in "--restart", "--overwrite":
            assert "in use" in refusal(tmp_path, *ENDLESS, option)
        assert job.poll() is None
    assert (tmp_path / "output" / CLAIM).exists()
    assert "watching" not in life(tmp_path, *SOUP, "--restart", "run.generations=5").stdout
    assert not (tmp_path / "output" / CLAIM).exists()


def foreign_claim(directory, beat):
    """What a job on another host leaves, where its lock cannot be seen."""
    (directory / "output").mkdir(exist_ok=True)
    with open(os.open(directory / "output" / CLAIM, os.O_WRONLY | os.O_CREAT), "w") as claim:
        claim.write(f"node17 some-boot unlocked\nprocess 1 since then\n{beat:020}\n")
    # The file's time says nothing, since the clock of a file server may be far off.
    os.utime(directory / "output" / CLAIM, (0, 0))


def test_a_live_job_on_another_host_keeps_its_claim(tmp_path):
    done = threading.Event()

    def beat():
        for count in range(100 * TIMEOUT):
            foreign_claim(tmp_path, count)
            if done.wait(0.1):
                return
    foreign_claim(tmp_path, 0)
    heart = threading.Thread(target=beat)
    heart.start()
    try:
        assert "node17" in refusal(tmp_path, "--restart")
    finally:
        done.set()
        heart.join()


@pytest.mark.long
def test_a_dead_job_on_another_host_loses_its_claim(tmp_path):
    foreign_claim(tmp_path, 7)
    assert "watching" in life(tmp_path, "--restart").stdout
    assert summary(tmp_path / "output")["complete"]


def test_a_job_that_was_taken_for_dead_writes_no_more(tmp_path):
    with running(tmp_path, *ENDLESS) as job:
        wait_for_start(tmp_path)
        (tmp_path / "output" / CLAIM).unlink()
        foreign_claim(tmp_path, 1)
        assert job.wait(TIMEOUT) == 1
    assert generations_of(tmp_path / "output") == [] and (tmp_path / "output" / CLAIM).exists()
