"""Kills, corrupt files and full disks."""
import os
import random
import resource
import shutil
import subprocess
import time

import h5py
import naive
import numpy
import pytest
from harness import (ENVIRONMENT, TIMEOUT, command, contents, generations_of, last_cells, life, messages, read_cells,
                     read_statistics, refusal, running, size, state_path, summary, wait_until)

RUN = (*size(45, 90), "output.map_every=20", "output.map_size=8", "output.checkpoint_every=50",
       "output.checkpoint_keep=3")


def expected_statistics(generations):
    return naive.run(naive.soup(45, 90), generations, map_every=20, map_size=8)[1]


@pytest.fixture
def run(tmp_path):
    life(tmp_path, *RUN, "run.generations=150")
    return tmp_path / "output"


def flip_bit(path, position, bit=0):
    data = bytearray(path.read_bytes())
    data[position] ^= 1 << bit
    path.write_bytes(data)


def offset_of(path, dataset):
    with h5py.File(path, "r") as file:
        return file[dataset].id.get_offset()


@pytest.mark.parametrize("kills", [12, pytest.param(200, marks=pytest.mark.long)])
def test_kills_at_random_moments(tmp_path, kills):
    choose = random.Random(kills)
    settings = (*size(300, 500), "output.checkpoint_every=3", "output.snapshot_every=20", "output.map_every=2",
                "output.map_size=8", "--restart", "--quiet")
    run, during_writes = tmp_path / "output", 0
    for _ in range(kills):
        stale = {path: path.stat().st_mtime_ns for path in run.glob("*.partial")}
        target = choose.choice(["checkpoint-*", "checkpoint-*", "checkpoint-*", "snapshot-*", "statistics*"])
        with running(tmp_path, *settings, "run.generations=forever", ranks=choose.choice([None, 2, 3, 4, 6])) as job:
            def is_writing():
                assert job.poll() is None, (tmp_path / "job.log").read_text()
                return set(run.glob(f"{target}.partial")) - set(stale)
            if target == "statistics*":
                stale, target = {}, "*"
            wait_until(is_writing, pause=0.0005)
            time.sleep(choose.choice([0, 0, choose.uniform(0, 0.005), choose.uniform(0, 0.1)]))
        during_writes += any(run.glob("*.partial"))
        for generation in generations_of(run):
            with h5py.File(state_path(run, generation), "r") as state:
                assert state.attrs["checksum"].decode() == naive.checksum(read_cells(state.filename), generation)
            assert read_statistics(run)["generation"][:generation + 1] == list(range(generation + 1))
    assert during_writes > kills / 3 and "warning" not in (tmp_path / "job.log").read_text()

    last = f"run.generations={generations_of(run)[-1] + 7}"
    life(tmp_path, *settings, last, ranks=2)
    life(tmp_path, *settings, last, "output.directory=whole")
    assert sorted(os.listdir(run)) == sorted(os.listdir(tmp_path / "whole"))
    assert numpy.array_equal(last_cells(run), last_cells(tmp_path / "whole"))
    assert read_statistics(run) == read_statistics(tmp_path / "whole")


def set_attribute(name, value):
    def damage(path):
        with h5py.File(path, "r+") as state:
            state.attrs[name] = value
    return damage


DAMAGE = {
    "empty": lambda path: path.write_bytes(b""),
    "cut short": lambda path: os.truncate(path, path.stat().st_size - 1),
    "zeros": lambda path: path.write_bytes(bytes(path.stat().st_size)),
    "a cell": lambda path: flip_bit(path, offset_of(path, "cells") + 100),
    "a padding bit": lambda path: flip_bit(path, offset_of(path, "cells") + 11),
    "the config": lambda path: flip_bit(path, path.read_bytes().index(b"seed = 1") + 7, 1),
    "generation": set_attribute("generation", 149),
    "population": set_attribute("population", 1),
    "rule": set_attribute("rule", numpy.bytes_("B36/S23")),
    "rows": set_attribute("rows", 2**40),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_checkpoint_is_passed_over(run, kind):
    DAMAGE[kind](state_path(run, 150))
    assert "corrupt" in refusal(run.parent, f"--restart={state_path(run, 150)}", "output.directory=branch", status=1)
    (warning,) = messages(life(run.parent, "--restart", "run.generations=160", ranks=2), "warning")
    assert "checkpoint-000000000150.h5" in warning and summary(run)["first_generation"] == 100
    assert read_statistics(run) == expected_statistics(160)


@pytest.mark.parametrize("flips", [20, pytest.param(500, marks=pytest.mark.long)])
def test_a_flipped_bit_anywhere_is_harmless_or_found(run, flips):
    choose, clean = random.Random(flips), run.parent / "clean"
    shutil.move(run, clean)
    expected = expected_statistics(151)
    for _ in range(flips):
        shutil.copytree(clean, run)
        path = choose.choice([state_path(run, 150), run / "statistics.h5"])
        used = [position for position, byte in enumerate(path.read_bytes()) if byte]
        flip_bit(path, choose.choice(used), choose.randrange(8))
        done = life(run.parent, "--restart", "run.generations=151")
        found = read_statistics(run)
        assert summary(run)["population"] == expected["population"][-1]
        assert found["population"] == [expected["population"][generation] for generation in found["generation"]]
        assert found == expected or "statistics.h5" in messages(done, "warning")[0]
        shutil.rmtree(run)


def test_damaged_checkpoints_do_not_count_among_those_kept(run):
    DAMAGE["a cell"](state_path(run, 100))
    life(run.parent, "--restart", "run.generations=160")
    assert generations_of(run) == [50, 100, 150, 160]


@pytest.mark.parametrize("damage", [os.unlink, DAMAGE["empty"], DAMAGE["zeros"]])
def test_lost_statistics_start_again(run, damage):
    damage(run / "statistics.h5")
    (warning,) = messages(life(run.parent, "--restart", "run.generations=160"), "warning")
    assert "before generation 150" in warning and (run / "statistics.h5.damaged").exists() == (damage is not os.unlink)
    assert read_statistics(run)["population"] == expected_statistics(160)["population"][150:]


@pytest.mark.parametrize("dataset, row_bytes, damage, series_rows, map_rows", [
    ("births", 8, flip_bit, 3, 8), ("map/population", 8 * 3 * 6, flip_bit, 151, 3),
    ("map/population", 8 * 3 * 6, os.truncate, 151, 3)])
def test_the_valid_rows_of_damaged_statistics_are_kept(run, dataset, row_bytes, damage, series_rows, map_rows):
    path = run / "statistics.h5"
    damage(path, offset_of(path, dataset) + 3 * row_bytes)
    corrupt = path.read_bytes()
    (warning,) = messages(life(run.parent, "--restart", "run.generations=160"), "warning")
    assert ("series from generation 3 to 150" if series_rows == 3 else "map from generation 41 to 150") in warning
    assert (run / "statistics.h5.damaged").read_bytes() == corrupt
    whole, found = expected_statistics(160), read_statistics(run)
    assert found["births"] == whole["births"][:series_rows] + whole["births"][151:]
    assert found["map/population"] == whole["map/population"][:map_rows] + whole["map/population"][8:]
    assert not life(run.parent, "--restart", "run.generations=170").stderr


def on_small_disk(directory, mount_options, *arguments, ranks=None):
    """Runs with `output` on a private tmpfs, and copies what it left to `kept`."""
    unshare = ["unshare", "--mount"] + ([] if os.geteuid() == 0 else ["--map-root-user"])
    (directory / "output").mkdir()
    mount = f"mount -t tmpfs -o {mount_options} tmpfs output"
    if subprocess.run([*unshare, "sh", "-c", mount], cwd=directory, capture_output=True).returncode:
        pytest.skip("this user may not mount a tmpfs")
    script = f'{mount} && "$@"; status=$?; cp -r output kept; exit $status'
    return subprocess.run([*unshare, "sh", "-c", script, "sh", *command(*arguments, ranks=ranks)], cwd=directory,
                          env=ENVIRONMENT, capture_output=True, text=True, timeout=TIMEOUT, stdin=subprocess.DEVNULL)


@pytest.mark.parametrize("ranks, settings, culprit", [
    (4, ["output.checkpoint_keep=all", "output.map_every=never"], "checkpoint-"),
    (None, ["output.map_every=1", "output.map_size=600"], "statistics.h5")])
def test_a_full_disk(tmp_path, ranks, settings, culprit):
    settings = *size(600, 600), "output.checkpoint_every=2", "run.generations=100", *settings
    done = on_small_disk(tmp_path, "size=400k" if ranks else "size=24m", *settings, ranks=ranks)
    (message,) = messages(done)
    assert done.returncode == 1 and culprit in message and "No space left" in message
    assert not list((tmp_path / "kept").glob("*.partial"))
    last = generations_of(tmp_path / "kept")[-1] + 2
    assert not life(tmp_path, "--restart", "output.directory=kept", f"run.generations={last}").stderr
    cells, statistics = naive.run(naive.soup(600, 600), last)
    assert numpy.array_equal(last_cells(tmp_path / "kept"), cells)
    assert read_statistics(tmp_path / "kept")["deaths"] == statistics["deaths"]


def test_a_read_only_directory_is_found_at_once(tmp_path):
    done = on_small_disk(tmp_path, "ro", "run.generations=forever", ranks=2)
    (message,) = messages(done)
    assert done.returncode == 2 and "Read-only" in message


@pytest.mark.parametrize("grid, rows", [("4x1", 8192), ("2x2", 8192), ("1x4", 2**19)])
def test_a_write_that_fails_on_one_rank_alone(tmp_path, grid, rows):
    """The last rank may not write beyond 6 MB, and its rows lie past that. The tall universe takes two-phase I/O."""
    life(tmp_path, *size(rows, 2**26 // rows), "run.generations=1")
    before = contents(tmp_path / "output")
    arguments = "--restart", "run.generations=2", f"run.grid={grid}"
    limited = [":", "-n", "3" if grid == "2x2" else "1", "prlimit", "--fsize=6000000", *command(*arguments)]
    # With one aggregator for each rank, the limited ones write their own share.
    done = life(tmp_path, *arguments, *limited, ranks=1 if grid == "2x2" else 3, status=1,
                env={"OMPI_MCA_io_ompio_num_aggregators": "4"})
    (message,) = messages(done)
    assert "checkpoint-000000000002.h5" in message and "File too large" in message
    assert state_path(tmp_path / "output", 1).read_bytes() == before[state_path("", 1)]
    assert generations_of(tmp_path / "output") == [1]


def test_a_file_size_limit(tmp_path):
    message = refusal(tmp_path, *size(8192, 8192), "run.generations=1", status=1,
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (6 * 10**6, 6 * 10**6)))
    assert "checkpoint-000000000001.h5" in message and "File too large" in message
