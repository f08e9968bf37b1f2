"""States that are written while the job computes on. A preloaded library holds them up, or makes them fail."""
import os
import resource
import signal
import time
from pathlib import Path

import h5py
import naive
import numpy
import pytest
from building import tool
from harness import (PROGRAM, TIMEOUT, generations_of, last_cells, life, messages, on_disk, only_long, read_cells,
                     read_statistics, running, size, state_path, summary, wait_until)

SMALL = (*size(200, 300), "output.map_every=never", "output.checkpoint_keep=1")


@pytest.fixture(scope="module")
def shimmed(tmp_path_factory):
    """The words that start life-mpi under `env`."""
    library = tmp_path_factory.mktemp("shim") / "file_calls.so"
    tool("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", Path(__file__).parents[1] / "file_calls.c", "-ldl", "-o", library)
    return f"LD_PRELOAD={library}", PROGRAM


def last_recorded(run):
    with h5py.File(run / "statistics.h5", locking=False) as file:
        return file["generation"][:].max()


@pytest.mark.parametrize("ranks", [2, *only_long(None)])
def test_a_state_on_its_way_counts_only_once_it_is_published(tmp_path, shimmed, ranks):
    """The last rank cannot write a checkpoint's cells. The job computes on, and after a stop it waits for them."""
    run, endless = tmp_path / "output", ("run.generations=forever", "output.statistics_every=1000")
    life(tmp_path, *SMALL, "output.statistics_every=1000", "run.generations=0")
    with running(tmp_path, *shimmed, "--restart", *endless, "output.checkpoint_every=0.1s", program="env", ranks=ranks,
                 env={"BLOCKED_CELLS": f"{(ranks or 1) - 1}:checkpoint-"}) as job:
        (partial,) = wait_until(lambda: list(run.glob("checkpoint-*.partial")))
        generation = int(partial.name.split("-")[1].split(".")[0])
        wait_until(lambda: last_recorded(run) > generation, pause=0.05)
        assert generations_of(run) == [0] and "Checkpoint at" not in (tmp_path / "job.log").read_text()
        os.link(partial, tmp_path / "held.h5")
        job.send_signal(signal.SIGUSR1)
        (tmp_path / "unblock").touch()
        assert job.wait(TIMEOUT) == 0
    assert f"Checkpoint at generation {generation}," in (tmp_path / "job.log").read_text()
    assert summary(run)["checkpointed"] and generations_of(run) == [summary(run)["generation"]]
    life(tmp_path, *SMALL, "output.statistics_every=1000", f"run.generations={generation}", "output.directory=whole")
    assert numpy.array_equal(read_cells(tmp_path / "held.h5"), last_cells(tmp_path / "whole"))


@pytest.mark.parametrize("fault, ranks, every", [
    ("FAILING_WRITE", 2, 10), ("FAILING_READ_BACK", None, 20),
    *only_long(("FAILING_WRITE", None, 20), ("FAILING_READ_BACK", 3, 10))])
def test_a_state_that_fails_on_its_way_ends_the_job_and_harms_nothing(tmp_path, shimmed, fault, ranks, every):
    """The failure comes out when the next state is due, or at the end. The failed file has two names."""
    run = tmp_path / "output"
    life(tmp_path, *SMALL, "run.generations=10")
    done = life(tmp_path, *shimmed, "--restart", "run.generations=35", f"output.checkpoint_every={every}",
                "output.snapshot_every=20", program="env", ranks=ranks, status=1,
                env={fault: f"{(ranks or 1) - 1}:-000000000020.h5"})
    (message,) = messages(done)
    assert "snapshot-000000000020.h5: Input/output error" in message and "Checkpoint at" not in done.stdout
    assert sorted(os.listdir(run)) == [state_path("", 10).name, "statistics.h5", "timings.h5", "used.ini"]
    life(tmp_path, "--restart", "run.generations=35")
    assert read_statistics(run)["births"] == naive.run(naive.soup(200, 300), 35)[1]["births"]


@pytest.mark.parametrize("blocked, settings", [
    ("checkpoint-", ["output.checkpoint_every=5"]),
    ("member-", ["output.checkpoint_every=0.1s", "study.start.seed=1"]),
    ("statistics.h5.", ["output.map_every=1", "output.map_size=256", "output.checkpoint_every=never"])])
def test_a_job_that_has_lost_its_claim_touches_nothing(tmp_path, shimmed, blocked, settings):
    """While the job is held up in writing a draft, a successor takes the directory and begins the same file."""
    run, unblock = tmp_path / "output", tmp_path / "unblock"
    unblock.touch()
    with running(tmp_path, *shimmed, *size(200, 300), "run.generations=1e9", *settings, program="env",
                 env={"BLOCKED_CELLS": f"0:{blocked}"}) as job:
        wait_until(lambda: any(run.glob("st*.h5")) and (run / "used.ini").exists())
        unblock.unlink()

        def held_draft():
            drafts = set(run.glob(f"{blocked}*partial"))
            time.sleep(0.3)
            return drafts & set(run.glob("*.partial"))
        (draft,) = wait_until(held_draft)
        name = draft.name.split(".")[0] + ".h5"
        theirs = {".life-mpi.claim": b"node17 some-boot unlocked\n", name: b"theirs", f"{name}.partial": b"their draft"}
        for each, content in theirs.items():
            (run / each).unlink(missing_ok=True)
            (run / each).write_bytes(content)
        unblock.touch()
        assert job.wait(TIMEOUT) == 1
    assert {each: (run / each).read_bytes() for each in theirs} == theirs and not draft.exists()


@pytest.mark.long
def test_a_state_that_is_stuck_is_a_stall_though_the_job_could_compute_on(tmp_path, shimmed):
    done = life(tmp_path, *shimmed, *SMALL, "run.generations=forever", "output.statistics_every=1000",
                "output.checkpoint_every=0.1s", "run.stall_limit=1s", program="env", ranks=2, status=1,
                env={"BLOCKED_CELLS": "1:checkpoint-"})
    assert any("rank 1 on " in line and "has waited for output/checkpoint-" in line for line in messages(done))


def test_a_snapshot_and_a_checkpoint_of_one_generation_are_one_file(tmp_path):
    run = tmp_path / "output"
    life(tmp_path, *size(200, 300), "output.snapshot_every=10", "output.checkpoint_every=20", "run.generations=50")
    assert generations_of(run) == [40, 50]
    assert all(state_path(run, kept).samefile(state_path(run, kept, "snapshot")) for kept in (40, 50))
    assert numpy.array_equal(read_cells(state_path(run, 20, "snapshot")), naive.evolve(naive.soup(200, 300), 20))


def test_room_for_one_more_than_are_kept_is_enough(tmp_path):
    """A state takes a little over 1 MiB."""
    done = on_disk(tmp_path, 3, '"$LIFE" universe.rows=2048 universe.columns=4096 output.checkpoint_keep=1 '
                                'output.checkpoint_every=100 output.map_every=never run.generations=1000')
    assert done.returncode == 0 and generations_of(tmp_path / "kept") == [1000], done.stderr


@pytest.mark.parametrize("grid, limit", [("1x2", None), *only_long(("2x1", None), ("1x1", 330 << 20))])
def test_large_states_with_a_copy_or_with_room_for_only_a_part(tmp_path, grid, limit):
    """Rows of 1,001 bytes make transfers begin and end anywhere in a page."""
    universe = *size(150_001 if limit else 3001, 8003), "run.skip_settled=no", "output.checkpoint_every=1"
    life(tmp_path, *universe, "run.generations=1", "output.directory=waited")
    life(tmp_path, *universe, "run.generations=2", f"run.grid={grid}", ranks=None if limit else 2,
         preexec_fn=limit and (lambda: resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))))
    behind, waited = (state_path(tmp_path / name, 1) for name in ("output", "waited"))
    with h5py.File(behind) as behind, h5py.File(waited) as waited:
        assert numpy.array_equal(behind["cells"][:], waited["cells"][:])
