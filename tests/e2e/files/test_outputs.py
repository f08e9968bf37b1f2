"""The files of a run, as other programs see them, and what a job prints."""
import os
import resource
import shutil
import subprocess
import sys

import h5py
import naive
import numpy
import pytest
import xarray
from harness import (PROGRAM, ROOT, contents, generations_of, last_cells, life, read_cells,
                     read_statistics, refusal, size, state_path, summary)

COMMON = {"format", "format_version", "rows", "columns", "boundary", "rule", "neighbours", "config",
          "software_version", "date"}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    directory = tmp_path_factory.mktemp("finished")
    done = life(directory, *size(50, 141), "run.generations=105", "output.statistics_every=2", "output.map_every=50",
                "output.map_size=16", "output.checkpoint_every=25", "output.snapshot_every=40", ranks=4)
    return directory / "output", done.stdout


def test_the_directory_holds_only_what_is_documented(finished):
    assert sorted(os.listdir(finished[0])) == [
        "checkpoint-000000000100.h5", "checkpoint-000000000105.h5", "snapshot-000000000000.h5",
        "snapshot-000000000040.h5", "snapshot-000000000080.h5", "statistics.h5", "summary.json", "timings.h5",
        "used.ini"]


def test_a_state(finished):
    cells = naive.evolve(naive.soup(50, 141), 105)
    with h5py.File(state_path(finished[0], 105)) as state:
        assert COMMON <= set(state.attrs)
        assert not any(state.attrs.get_id(name).get_type().dtype == object for name in state.attrs)
        assert (state.attrs["format"], state.attrs["format_version"]) == (b"life-mpi state", 1)
        assert (state.attrs["generation"], state.attrs["population"]) == (105, cells.sum())
        assert state.attrs["checksum"].decode() == naive.checksum(cells, 105) == summary(finished[0])["checksum"]
        assert state.attrs["config"] == (finished[0] / "used.ini").read_bytes()
        assert state["cells"].chunks is None and numpy.array_equal(state["cells"], numpy.packbits(cells, axis=1))


def test_xarray_finds_the_dimensions(finished):
    _, expected = naive.run(naive.soup(50, 141), 105, every=2, map_every=50, map_size=16)
    with xarray.open_dataset(finished[0] / "statistics.h5", engine="h5netcdf") as series:
        assert COMMON <= set(series.attrs)
        assert series.deaths.sel(generation=104) == expected["deaths"][-1]
    with xarray.open_dataset(finished[0] / "statistics.h5", engine="h5netcdf", group="map") as maps:
        assert maps.population.dims == ("generation", "row", "column") and maps.population.tile == 16
        assert maps.population.sel(generation=100).values.tolist() == expected["map/population"][2]
    with xarray.open_dataset(state_path(finished[0], 105), engine="h5netcdf", phony_dims="sort") as state:
        assert state.cells.shape == (50, 18)


def test_h5dump_reads_everything(finished):
    for path in finished[0].glob("*.h5"):
        dump = subprocess.run(["h5dump", "-B", path], capture_output=True, text=True, check=True)
        assert "SUPERBLOCK_VERSION 2" in dump.stdout and "H5T_VARIABLE" not in dump.stdout and not dump.stderr


def test_the_summary_and_the_log(finished):
    found = summary(finished[0])
    assert {"complete": True, "stopped_by": "generations", "generation": 105, "settled": None, "ranks": 4,
            "grid": [1, 4], "halo_depth": 1, "halo_exchanges": 105}.items() <= found.items()
    assert found["cell_updates_per_second"] == pytest.approx(50 * 141 * 105 / found["seconds"]["evolve"], rel=1e-3)
    assert set(found["seconds"]) == {"setup", "evolve", "compute", "halo", "statistics", "checkpoint", "total"}
    for text in "50 x 141", "B3/S23", "1x4", found["kernel"], "per rank", "cell updates per second", " mean ":
        assert finished[1].count(text) == 1


def test_used_ini_repeats_a_random_run(tmp_path):
    life(tmp_path, "start.seed=random", "run.generations=20")
    life(tmp_path, "output/used.ini", "output.directory=again", ranks=2)
    assert summary(tmp_path / "again")["checksum"] == summary(tmp_path / "output")["checksum"]


def test_the_statistics_grow_past_their_first_size(tmp_path):
    life(tmp_path, *size(8, 8), "start.pattern=glider", "run.generations=140000", "output.map_every=32")
    found = read_statistics(tmp_path / "output")
    assert found["generation"] == list(range(140001)) and set(found["population"]) == {5}
    assert found["map/population"] == [naive.placed(8, 8, "..o/o.o/.oo", 3, 3).tolist()] * 4376


def test_a_map_as_fine_as_the_universe(tmp_path):
    life(tmp_path, *size(300, 700), "output.map_size=700", "run.generations=1", "output.map_every=1", ranks=4)
    assert read_statistics(tmp_path / "output")["map/population"][1] == last_cells(tmp_path / "output").tolist()


def test_what_never_and_none_leave_out(tmp_path):
    assert life(tmp_path, "output.directory=none", "--quiet", ranks=2).stdout == ""
    assert os.listdir(tmp_path) == []
    life(tmp_path, "output.checkpoint_every=never", "output.map_every=never")
    assert generations_of(tmp_path / "output") == [] and read_statistics(tmp_path / "output")["map/generation"] == []
    assert summary(tmp_path / "output")["checksum"] == naive.checksum(naive.evolve(naive.soup(40, 80), 500), 500)


def test_any_directory_name_will_do(tmp_path):
    directory = tmp_path / ("é %s #: " + "x" * 200) / ("y" * 200)
    life(tmp_path, f"output.directory={directory}", "run.generations=3", ranks=2)
    life(tmp_path, f"output.directory={directory}", "run.generations=5", "--restart", ranks=2)
    assert numpy.array_equal(last_cells(directory), naive.evolve(naive.soup(40, 80), 5))


def test_check_plans_and_writes_nothing(tmp_path):
    plan = life(tmp_path, ROOT / "jobs" / "config.ini", "--check=64").stdout
    assert all(text in plan for text in ["density = 0.375", "8x8", "512 x 512", "per rank", "disk"])
    assert "400x250" in life(tmp_path, *size(10**7, 10**7), "--check=100000").stdout
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("arguments, words", [
    (["run.grid=2x2"], "needs 4 ranks, but the job has 3"), (["universe.colums=3"], "columns"),
    (["missing.ini"], "missing.ini"), (["--restart=missing.h5"], "missing.h5"),
    (["universe.rows=2", "start.pattern=glider"], "3 rows x 3 columns"), (size(2**31 - 1, 2**31 - 1), "would fit"),
    (["output.directory=/dev/null/output"], "is a file")])
def test_bad_input_gives_one_message_and_writes_nothing(tmp_path, arguments, words):
    assert words in refusal(tmp_path, *arguments, ranks=3)
    assert os.listdir(tmp_path) == []


def test_ulimit_is_heeded(tmp_path):
    message = refusal(tmp_path, *size(200000, 200000),
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31)))
    assert "ulimit -v" in message and "per rank" in message


def peak_bytes(directory, *arguments):
    """Through a small process, since a child's peak starts at its parent's."""
    measure = ("import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
               "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)")
    return 1024 * int(life(directory, "-c", measure, PROGRAM, *arguments, "--quiet", program=sys.executable).stdout)


@pytest.mark.long
@pytest.mark.parametrize("skipping, factor", [("no", 1.2), ("yes", 2.2)])
def test_peak_memory(tmp_path, skipping, factor):
    """So thin a soup settles at once, and the block changes its layout. The restart may hold only its ash."""
    block = 32768**2 // 8
    peaks = [peak_bytes(tmp_path, *size(32768, 32768), "start.density=1/64", f"run.skip_settled={skipping}",
                        "run.halo_depth=auto", "run.generations=200"),
             peak_bytes(tmp_path, "--restart", "run.generations=300")]
    assert block < peaks[0] and max(peaks) < factor * block + 64 * 2**20


def test_files_of_format_version_1(tmp_path):
    """They also pin down the soup and the checksum."""
    released = ROOT / "tests" / "formats" / "version-1"
    shutil.copytree(released, tmp_path / "output")
    before = contents(tmp_path / "output")
    assert not life(tmp_path, "--restart").stderr and contents(tmp_path / "output") == before
    assert not life(tmp_path, "--restart", "run.generations=30", ranks=2).stderr
    life(tmp_path, released / "used.ini", "run.generations=30", "output.directory=again")
    assert read_statistics(tmp_path / "output") == read_statistics(tmp_path / "again")
    assert numpy.array_equal(read_cells(state_path(released, 0, "snapshot")), naive.soup(13, 21, 0.3, 42))
    assert summary(tmp_path / "output")["checksum"] == summary(tmp_path / "again")["checksum"]
