"""Reads that fail, disks that fill up, and which rank reads and writes what."""
import os
import random
import re
import shutil
from collections import namedtuple
from pathlib import Path

import h5py
import naive
import numpy
import pytest
from building import tool
from harness import (BUILD, PROGRAM, ROOT, contents, generations_of, last_cells, life, messages, on_disk, only_long,
                     read_statistics, size, state_path, summary)

HERE = Path(__file__).parents[1]
RUN = (*size(45, 90), "output.map_every=20", "output.map_size=8", "output.checkpoint_every=50",
       "output.checkpoint_keep=3")
Call = namedtuple("Call", "kind name file offset bytes")


@pytest.fixture(scope="module")
def shim(tmp_path_factory):
    library = tmp_path_factory.mktemp("shim") / "file_calls.so"
    tool("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", HERE / "file_calls.c", "-ldl", "-o", library)
    return library


def shimmed(shim, directory, *arguments, program=PROGRAM, **options):
    """The library is loaded into the ranks, and not into their launcher."""
    return life(directory, f"LD_PRELOAD={shim}", program, *arguments, program="env", **options)


def calls_of(shim, directory, *arguments, ranks=None, **options):
    """For each rank, its calls on the output directory."""
    shimmed(shim, directory, *arguments, ranks=ranks, env={"CALLS_LOG": "calls"}, **options)
    rows = [[line.split("\t") for line in (directory / f"calls.{rank}").read_text().splitlines()]
            for rank in range(ranks or 1)]
    return [[Call(*row[:3], int(row[3]), int(row[4])) for row in own] for own in rows]


def statistics_bytes(calls, kind):
    return sum(call.bytes for call in calls if (call.kind, call.file) == (kind, "output/statistics.h5"))


def damage_cells(path):
    with h5py.File(path, "r+") as state:
        state["cells"][3, 3] ^= 1


def as_it_is(run):
    return "--restart", "run.generations=160"


def with_damage(run):
    damage_cells(state_path(run, 150))
    os.truncate(run / "statistics.h5", (run / "statistics.h5").stat().st_size - 100)
    return as_it_is(run)


def from_a_lone_state(run):
    """Only used.ini tells whose directory it is."""
    for path in run / "statistics.h5", state_path(run, 50), state_path(run, 100):
        path.unlink()
    return f"--restart=output/{state_path('', 150)}", "run.generations=160"


def is_lasting(call):
    """A job goes on without its timings, so they have a test of their own."""
    return not call.file.endswith((".partial", ".claim", ".room", "/stop", "output", "timings.h5"))


@pytest.mark.parametrize("prepare, ranks, rank, sample", [
    (as_it_is, None, 0, 8), (as_it_is, 2, 1, 1),
    *only_long((as_it_is, None, 0, None), (as_it_is, 2, 0, None), (as_it_is, 2, 1, None), (with_damage, None, 0, None),
               (from_a_lone_state, None, 0, None))])
def test_each_read_of_a_restart_may_fail(tmp_path, shim, prepare, ranks, rank, sample):
    run, trial = tmp_path / "output", tmp_path / "trial"
    life(tmp_path, *RUN, "run.generations=150")
    arguments, before = prepare(run), contents(run)
    shutil.copytree(run, trial / "output")
    calls = calls_of(shim, trial, *arguments, ranks=ranks)[rank]

    # The last read of the old run comes before the first change to it.
    last = max(i for i, call in enumerate(calls) if call.kind == "read" and is_lasting(call))
    assert not any(call.kind != "read" and is_lasting(call) for call in calls[:last])
    reads = list(enumerate(call for call in calls[:last + 1] if call.kind == "read"))
    # HDF5 looks for a file before it creates one, and Open MPI asks for its kind of file system. Both can do without.
    reads = [(number, call) for number, call in reads
             if not call.file.endswith(".partial") and not (call.name == "statvfs" and is_lasting(call))]
    # Open MPI 4.1 never returns from MPI_File_open if its own open fails on a rank other than 0. Ours is open64.
    reads = [(number, call) for number, call in reads if not (rank and call.name == "open")]
    if sample:
        reads = random.Random(sample).sample([read for read in reads if read[1].bytes and is_lasting(read[1])], sample)
    for number, call in reads:
        done = shimmed(shim, tmp_path, *arguments, ranks=ranks, status=None, env={"FAILING_READ": f"{rank}:{number}"})
        assert done.returncode == 1 and len(messages(done)) == 1, (number, call, done.stderr)
        assert "corrupt" not in (messages(done)[0] if prepare is with_damage else done.stderr), (number, call)
        assert contents(run) == before, (number, call)

    life(tmp_path, *arguments, ranks=ranks)
    assert sorted(os.listdir(run)) == sorted(os.listdir(trial / "output"))
    assert read_statistics(run) == read_statistics(trial / "output")
    assert numpy.array_equal(last_cells(run), naive.evolve(naive.soup(45, 90), 160))


@pytest.mark.parametrize("step", [9, *only_long(1)])
def test_a_failed_read_of_the_timings_loses_no_earlier_job(tmp_path, shim, step):
    life(tmp_path, *RUN, "run.generations=150", "output.directory=first")
    shutil.copytree(tmp_path / "first", tmp_path / "output")
    arguments = "--restart", "run.generations=160"
    reads = [call for call in calls_of(shim, tmp_path, *arguments)[0] if call.kind == "read"]
    numbers = [number for number, call in enumerate(reads) if call.file.endswith("timings.h5") and call.bytes]
    assert numbers
    for number in numbers[::step]:
        shutil.rmtree(tmp_path / "output")
        shutil.copytree(tmp_path / "first", tmp_path / "output")
        done = shimmed(shim, tmp_path, *arguments, env={"FAILING_READ": f"0:{number}"})
        assert "without timings" in messages(done, "warning")[0], number
        assert (tmp_path / "output/timings.h5").read_bytes() == (tmp_path / "first/timings.h5").read_bytes()
        assert sorted(os.listdir(tmp_path / "output"))[-3:] == ["summary.json", "timings.h5", "used.ini"]


@pytest.mark.long
def test_each_read_of_a_census_may_fail(tmp_path, shim):
    life(tmp_path, *RUN, "run.generations=150")
    census = {"program": BUILD / "bin" / "life-census"}
    (calls,) = calls_of(shim, tmp_path, "output", **census)
    for number, call in enumerate(calls):
        done = shimmed(shim, tmp_path, "output", status=None, env={"FAILING_READ": f"0:{number}"}, **census)
        assert done.returncode == 1 and "corrupt" not in done.stderr and not done.stdout, (number, call, done.stderr)


def test_who_reads_and_writes_what(tmp_path, shim):
    life(tmp_path, *size(2048, 2048), "run.generations=1")
    first = f"output/{state_path('', 1)}"
    with h5py.File(tmp_path / first) as state:
        cells_begin = state["cells"].id.get_offset()
    calls = calls_of(shim, tmp_path, "--restart", "run.generations=6", "output.checkpoint_every=2", "run.grid=2x1",
                     "output.map_every=1", ranks=2)
    reads = [[call for call in own if call.file == first and call.bytes] for own in calls]
    assert [sum(call.bytes for call in own if call.offset >= cells_begin) for own in reads] == [2048**2 // 16] * 2
    assert all(call.offset >= cells_begin for call in reads[1])
    assert [call.name for call in calls[0] + calls[1]].count("opendir") == 1
    assert generations_of(tmp_path / "output") == [4, 6]
    assert statistics_bytes(calls[1], "write") == 5 * 32 * 64 * 8


@pytest.mark.parametrize("rows, columns, map_size, grid", [
    (45, 90, 8, (2, 3)), (50, 70, 2, (3, 2)), (1101, 1100, 600, (2, 1)), *only_long((40, 200, 1, (4, 5)))])
def test_tiles_that_straddle_blocks(tmp_path, rows, columns, map_size, grid):
    """Tiles span two blocks or many, and the largest map goes in strips. The restart tests the check values."""
    for generations in 2, 3:
        done = life(tmp_path, *size(rows, columns), f"output.map_size={map_size}", "output.map_every=1", "--restart",
                    f"run.generations={generations}", *(["run.grid=%dx%d" % grid] if generations == 2 else []),
                    ranks=grid[0] * grid[1] if generations == 2 else None)
        assert not done.stderr
    expected = naive.run(naive.soup(rows, columns), 3, map_every=1, map_size=map_size)[1]
    assert read_statistics(tmp_path / "output") == expected


def test_the_ranks_share_the_copying_of_large_statistics(tmp_path, shim):
    glider = *size(64, 64), "start.pattern=glider", "output.map_every=1", "--restart"
    life(tmp_path, *glider, "run.generations=600")
    calls = calls_of(shim, tmp_path, *glider, "run.generations=601", ranks=2)
    read = [statistics_bytes(own, "read") for own in calls]
    assert 0.9 < read[0] / read[1] < 1.1
    with h5py.File(tmp_path / "output" / "statistics.h5") as file:
        maps = file["map/population"][:]
    assert numpy.array_equal(maps[256:], maps[:346]) and set(maps.sum(axis=(1, 2))) == {5}


@pytest.mark.parametrize("settings, culprit, reserves", [
    ("output.snapshot_every=2", "snapshot-", True), ("output.snapshot_every=2", "snapshot-", False),
    ("output.map_every=1 output.map_size=128", "statistics.h5", True),
    ("output.map_every=1 output.map_size=128", "statistics.h5", False),
    ("output.checkpoint_every=3 output.checkpoint_keep=all", "checkpoint-", True)])
def test_a_job_that_runs_out_of_room_saves_its_work(tmp_path, shim, settings, culprit, reserves):
    universe = *size(2048, 2048), *settings.split()
    done = on_disk(tmp_path, 4, f'LD_PRELOAD="$SHIM" "$LIFE" run.generations=90 {" ".join(universe)}', SHIM=str(shim),
                   **({} if reserves else {"NO_FALLOCATE": "1"}))
    (message,) = messages(done)
    assert done.returncode == 1 and culprit in message and "No space left" in message
    assert "may need" in messages(done, "warning")[0]
    saved = generations_of(tmp_path / "kept")[-1]
    assert saved > 0 and f"saved at generation {saved};" in message
    last = f"run.generations={saved + 1}"
    assert not life(tmp_path, "--restart", "output.directory=kept", last).stderr
    life(tmp_path, *universe, last)
    assert read_statistics(tmp_path / "kept") == read_statistics(tmp_path / "output")
    assert generations_of(tmp_path / "kept", "snapshot") == generations_of(tmp_path / "output", "snapshot")


def test_statistics_that_cannot_be_replaced_end_the_job_at_once(tmp_path, shim):
    done = shimmed(shim, tmp_path, *size(512, 512), "output.map_size=256", "output.map_every=1", "run.stall_limit=20s",
                   "run.generations=forever", ranks=2, status=1, env={"FULL_AT_RENAME": "2"})
    (message,) = messages(done)
    assert "statistics.h5: No space left on device" in message and not list((tmp_path / "output").glob("*.partial"))


def test_too_small_a_disk_is_found_before_computing(tmp_path):
    done = on_disk(tmp_path, 1, 'set -- universe.rows=4096 universe.columns=4096 run.generations=forever; '
                                '"$LIFE" "$@" --check && "$LIFE" "$@"')
    (warning,), (message,) = messages(done, "warning"), messages(done)
    assert done.returncode == 1 and "1.0 MiB free" in warning and "needs 2.1 MiB" in message
    assert os.listdir(tmp_path / "kept") == []


@pytest.mark.parametrize("start", ["", "--restart=output/snapshot-000000000002.h5"])
def test_overwrite_frees_a_full_disk(tmp_path, start):
    done = on_disk(tmp_path, 4, 'set -- universe.rows=2048 universe.columns=2048; '
                                '"$LIFE" "$@" output.snapshot_every=1 run.generations=4; cat /dev/zero >output/filler; '
                                f'"$LIFE" "$@" --overwrite {start} output.snapshot_every=never run.generations=3')
    assert done.returncode == 0, done.stderr
    assert read_statistics(tmp_path / "kept")["generation"] == [0, 1, 2, 3]


def test_a_bare_restart_keeps_the_goal_of_a_damaged_checkpoint(tmp_path):
    life(tmp_path, *RUN, "run.generations=50")
    life(tmp_path, "--restart", "run.generations=80")
    damage_cells(state_path(tmp_path / "output", 80))
    done = life(tmp_path, "--restart")
    assert len(messages(done, "warning")) == 1 and "nothing is left" not in done.stdout
    assert numpy.array_equal(last_cells(tmp_path / "output"), naive.evolve(naive.soup(45, 90), 80))


@pytest.mark.parametrize("generations", [50, 20])
def test_a_branch_with_nothing_to_compute_leaves_a_run(tmp_path, generations):
    life(tmp_path, *RUN, "run.generations=50")
    life(tmp_path, f"--restart={state_path('output', 50)}", "output.directory=branch", f"run.generations={generations}")
    branch = tmp_path / "branch"
    assert summary(branch)["complete"] and read_statistics(branch)["generation"] == [50]
    assert numpy.array_equal(last_cells(branch), last_cells(tmp_path / "output"))


def test_check_gives_the_plan_first_and_notes_large_statistics(tmp_path):
    text = life(tmp_path, *size(64, 64), "run.generations=1000000", "--check").stdout
    assert text.startswith("life-mpi") and text.index("binding") < text.index("disk") < text.index("[universe]")
    assert re.search(r"statistics.h5 will take 350\.\d MiB, of which 312\.\d MiB are maps", text)
    assert "will take" not in life(tmp_path, *size(65536, 65536), "run.generations=1000000", "--check=64").stdout


def test_the_table_of_times_adds_up(tmp_path):
    text = life(tmp_path, *size(256, 256), "run.stop_when_settled=yes", ranks=2).stdout
    means = {name: float(mean) for name, mean in re.findall(r"(\w+) +[\d.]+ +([\d.]+) +[\d.]+$", text, re.MULTILINE)}
    assert list(means) == ["setup", "compute", "search", "halo", "statistics", "checkpoint", "other", "total"]
    total = means.pop("total")
    assert sum(means.values()) == pytest.approx(total, abs=0.004)


def test_the_library_leaves_a_programs_hdf5_as_it_was(tmp_path):
    hdf5 = tool("pkg-config", "--cflags", "--libs", "hdf5-openmpi", check=False)
    if hdf5.returncode:
        pytest.skip("pkg-config does not know the parallel HDF5")
    tool("mpicc", HERE / "own_hdf5.c", f"-I{ROOT / 'include'}", f"-L{BUILD / 'lib'}", f"-Wl,-rpath,{BUILD / 'lib'}",
         "-llife-mpi", *hdf5.stdout.split(), "-o", tmp_path / "program")
    (tmp_path / "corrupt.h5").write_bytes(b"\x89HDF\r\n\x1a\n" + bytes(1000))
    done = life(tmp_path, program=tmp_path / "program", ranks=2)
    assert "corrupt.h5 is corrupt" in done.stdout and "HDF5" not in done.stderr


@pytest.mark.long
def test_each_read_of_a_chunked_state_may_fail(tmp_path, shim):
    life(tmp_path, *size(4096, 4096), "start.pattern=gosper-gun", "run.generations=600")
    branch = f"--restart={state_path('output', 600)}", "output.directory=branch", "--overwrite"
    reads = [call for call in calls_of(shim, tmp_path, *branch)[0] if call.kind == "read"]
    assert sum(call.bytes == 128 * 16 for call in reads) > 1
    for number in (number for number, call in enumerate(reads) if call.bytes):
        done = shimmed(shim, tmp_path, *branch, status=1, env={"FAILING_READ": f"0:{number}"})
        assert "Input/output error" in done.stderr and "corrupt" not in done.stderr, (reads[number], done.stderr)
