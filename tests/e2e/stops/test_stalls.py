"""run.stall_limit ends a job in which a rank makes no progress, and no other job."""
import os
import signal
import time
from pathlib import Path

import pytest
from building import tool
from harness import (PROGRAM, TIMEOUT, generations_of, life, messages, only_long, rank_processes, running,
                     session_processes, size, summary, wait_until)
from screens import terminal

ENDLESS = (*size(200, 300), "run.generations=forever", "output.map_every=never", "output.statistics_every=1000")


def preloading(directory, source):
    """The words that start life-mpi under `env` with this library, which the launcher must not get."""
    tool("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", source, "-ldl", "-o", directory / "preloaded.so")
    return f"LD_PRELOAD={directory / 'preloaded.so'}", PROGRAM


@pytest.fixture(scope="module")
def slow_disk(tmp_path_factory):
    return preloading(tmp_path_factory.mktemp("shim"), Path(__file__).parents[1] / "file_calls.c")


def rank_of(pid):
    with open(f"/proc/{pid}/environ") as file:
        return int(dict(entry.partition("=")[::2] for entry in file.read().split("\0"))["OMPI_COMM_WORLD_RANK"])


def test_a_stopped_rank_is_named_and_the_run_goes_on_afterwards(tmp_path):
    """It is stopped just after a checkpoint, since ranks that wait for it inside MPI-IO can only name the file."""
    with running(tmp_path, *ENDLESS, "run.stall_limit=1s", "output.checkpoint_every=1s", ranks=3) as job:
        wait_until(lambda: generations_of(tmp_path / "output"))
        (stopped,) = [pid for pid in rank_processes(job) if rank_of(pid) == 1]
        os.kill(stopped, signal.SIGSTOP)
        assert job.wait(TIMEOUT) == 1
        wait_until(lambda: not rank_processes(job))
    (message,) = [line for line in (tmp_path / "job.log").read_text().splitlines() if ": error: " in line]
    assert "rank 1 on " in message and "has not answered" in message and "run.stall_limit" in message
    last = generations_of(tmp_path / "output")[-1] + 5
    assert "watching" not in life(tmp_path, "--restart", f"run.generations={last}").stdout
    assert "stall_limit = 15m" in (tmp_path / "output" / "used.ini").read_text()


def test_neither_a_slow_rank_nor_a_suspended_job_is_a_stall(tmp_path):
    """Rank 0 waits for its pattern for longer than the limit, and later all ranks stand still as long."""
    os.mkfifo(tmp_path / "slow.rle")
    with running(tmp_path, *ENDLESS, "run.stall_limit=1s", "start.pattern=slow.rle", ranks=2) as job:
        with open(tmp_path / "slow.rle", "w") as pipe:
            time.sleep(2)
            pipe.write("b2o$2o$bo!")
        wait_until(lambda: job.poll() is not None or (tmp_path / "output" / "statistics.h5").exists())
        for number, seconds in (signal.SIGSTOP, 2), (signal.SIGCONT, 0.5):
            for pid in session_processes(job):
                os.kill(pid, number)
            time.sleep(seconds)
        (tmp_path / "output" / "stop").touch()
        assert job.wait(TIMEOUT) == 0, (tmp_path / "job.log").read_text()
    assert summary(tmp_path / "output")["stopped_by"] == "stop_file"


@pytest.mark.parametrize("ranks, blocked, name, grid", [
    (None, 0, "statistics.h5", "1x1"), (2, 1, "checkpoint-000000000020.h5", "2x1"),
    *only_long((None, 0, "checkpoint-000000000020.h5", "1x1"), (4, 0, "checkpoint-000000000020.h5", "2x2"),
               (2, 0, "used.ini", "2x1"))])
def test_a_rank_that_is_blocked_in_a_write_ends_the_job(tmp_path, slow_disk, ranks, blocked, name, grid):
    settings = *size(200, 300), "run.generations=30", "output.checkpoint_every=10", "--restart"
    done = life(tmp_path, *slow_disk, *settings, "run.stall_limit=1s", f"run.grid={grid}", program="env", ranks=ranks,
                env={"BLOCKED_WRITE": f"{blocked}:{name}"}, status=1)
    assert any(f"rank {blocked} on " in line and f"has waited for output/{name}" in line and "run.stall_limit" in line
               for line in messages(done))
    life(tmp_path, *settings)
    assert summary(tmp_path / "output")["first_generation"] == (10 if "checkpoint" in name else 0)


@pytest.mark.long
@pytest.mark.parametrize("ranks, slow", [(3, 2), (None, 0)])
def test_a_write_that_outlasts_the_limit_is_no_stall(tmp_path, slow_disk, ranks, slow):
    """One rank writes 64 bands of 0.1 s. The others wait for it for longer than the limit and every delay after it."""
    blocks = ranks or 1
    life(tmp_path, *slow_disk, *size(8192 * blocks, 65536), "run.generations=0",
         "run.stall_limit=1.5s", f"run.grid={blocks}x1", program="env", ranks=ranks,
         env={"SLOW_WRITE": f"{slow}:checkpoint"})
    assert summary(tmp_path / "output")["seconds"]["checkpoint"] > 6


@pytest.mark.long
@pytest.mark.parametrize("ranks, settings", [
    (5, ["universe.rows=2", "universe.columns=8", "run.generations=forever"]),
    (4, ["universe.size=2048", "run.generations=1e9", "study.start.seed=1..2", "study.ranks_per_member=1"])])
def test_idle_ranks_are_no_stall(tmp_path, ranks, settings):
    life(tmp_path, *settings, "output.statistics_every=10/decade", "output.map_every=never", "run.walltime=9s",
         "run.stall_limit=1s", ranks=ranks)
    assert summary(tmp_path / "output")["stopped_by"] == "walltime"


@pytest.mark.long
@pytest.mark.parametrize("ranks", [None, 3])
def test_a_paused_viewer_is_no_stall(tmp_path, ranks):
    with terminal(tmp_path, "display.mode=terminal", "run.generations=forever", "run.stall_limit=1s",
                  ranks=ranks) as pane:
        generation = pane.pause()
        time.sleep(6)
        pane.press("q")
        assert pane.wait_for_end()[0] == 0
    assert summary(tmp_path / "output")["generation"] == generation


RECORDER = """
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#define PARAMETERS long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l
#define RECORD(name) long name(PARAMETERS) { \\
    static _Thread_local long (*next)(PARAMETERS); \\
    if (!next) { \\
        next = dlsym(RTLD_NEXT, #name); \\
        FILE *log = fopen("mpi-calls", "a"); \\
        fprintf(log, "%s %d %d\\n", #name, gettid() == getpid(), (int)c); \\
        fclose(log); \\
    } \\
    return next(a, b, c, d, e, f, g, h, i, j, k, l); }
"""


def test_only_the_main_thread_calls_mpi_and_no_more_is_asked_for(tmp_path):
    """A library stands before every MPI function that the program uses, and logs each thread's first call of it."""
    names = [name for name in tool("nm", "-D", "-u", "-j", PROGRAM).stdout.split() if name.startswith("MPI_")]
    (tmp_path / "recorder.c").write_text(RECORDER + "".join(f"RECORD({name})\n" for name in names))
    life(tmp_path, *preloading(tmp_path, tmp_path / "recorder.c"), *ENDLESS, "run.stall_limit=5s", "run.walltime=1.5s",
         "output.checkpoint_every=0.1s", program="env", ranks=2)
    calls = [line.split() for line in (tmp_path / "mpi-calls").read_text().splitlines()]
    assert {"MPI_Iprobe", "MPI_Issend"} <= {name for name, _, _ in calls}
    assert [name for name, is_main, _ in calls if is_main != "1"] == []
    mpi_thread_funneled = "1"
    assert [level for name, _, level in calls if name == "MPI_Init_thread"] == [mpi_thread_funneled] * 2
