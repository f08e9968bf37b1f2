"""life-mpi with run.kernel=cuda, on the emulated GPU of tests/cuda: the program is the one that users run."""
import sys

import h5py
import naive
import numpy
import pytest
from gpus import gpu, has_cuda
from harness import (BUILD, contents, generations_of, last_cells, life, messages, only_long, read_statistics, refusal,
                     size, state_path, summary)

CUDA = "run.kernel=cuda"


def assert_is_soup_after(run, rows, columns, generations):
    cells, statistics = naive.run(naive.soup(rows, columns), generations)
    assert numpy.array_equal(last_cells(run), cells) and read_statistics(run) == statistics


def devices_taken(log):
    taken = sorted(map(int, log.read_text().split()))
    log.unlink()
    return taken


def test_a_run_moves_between_gpus_mixed_ranks_and_cpus(tmp_path):
    log = tmp_path / "devices"
    done = life(tmp_path, *size(90, 700), CUDA, "run.generations=25", "run.halo_depth=5", "run.grid=2x2", ranks=4,
                env=gpu(devices=3, log=log))
    assert "kernel    cuda, halo depth 5, stepping every cell" in done.stdout
    assert "GPU 0 (emulated) for rank 0; a GPU for 4 of 4 ranks" in done.stdout
    assert summary(tmp_path / "output")["kernel"] == "cuda" and devices_taken(log) == [0, 0, 1, 2]
    life(tmp_path, "--restart", "run.generations=70")
    done = life(tmp_path, "--restart", "run.generations=110", "run.kernel=cuda+cpu", "run.halo_depth=auto", ranks=3,
                env=gpu(devices=2, log=log))
    assert "a GPU for 2 of 3 ranks" in done.stdout and devices_taken(log) == [0, 1]
    assert_is_soup_after(tmp_path / "output", 90, 700, 110)


@pytest.mark.parametrize("settings", [
    (*size(24, 30), "run.stop_when_settled=yes", "run.max_period=20", "universe.boundary=dead", "run.generations=5000"),
    (*size(40, 130), "universe.rule=B2-a/S12", "start.density=0.1", "start.pattern=glider", "start.flip=3,4",
     "run.generations=12", "output.statistics_every=5", "output.map_every=4", "output.map_size=9")])
def test_it_gives_what_the_reference_gives(tmp_path, settings):
    results = []
    for kernel in "cuda", "reference":
        done = life(tmp_path, *settings, f"run.kernel={kernel}", f"output.directory={kernel}", env=gpu())
        assert "stepping every cell" in done.stdout
        ending = summary(tmp_path / kernel)
        results.append([ending["checksum"], ending.get("settled"), read_statistics(tmp_path / kernel)])
    assert results[0] == results[1] and bool(results[0][1]) == ("run.stop_when_settled=yes" in settings)


def test_the_search_for_a_repeat_moves_between_gpus_and_cpus(tmp_path):
    search = *size(12, 48), "run.stop_when_settled=yes", "run.max_period=10", "universe.boundary=dead"
    life(tmp_path, *search, "run.generations=5000", "output.directory=expected")
    expected = summary(tmp_path / "expected")
    entry = expected["settled"]["generation"]
    life(tmp_path, *search, CUDA, f"run.generations={entry // 3}", env=gpu())
    life(tmp_path, "--restart", "run.kernel=auto", f"run.generations={entry // 2}")
    life(tmp_path, "--restart", "run.kernel=cuda+cpu", f"run.generations={entry - 1}", ranks=2, env=gpu())
    with h5py.File(state_path(tmp_path / "output", entry - 1)) as checkpoint:
        numbers, copy = checkpoint["search/numbers"][:], numpy.unpackbits(checkpoint["search/cells_0"][:], axis=1)
    anchor = [*numbers[4 + entry - numbers[1]:], numbers[1]][0]  # see docs/reference/file-format.md
    assert numpy.array_equal(copy, naive.run(naive.soup(12, 48), anchor, boundary="dead")[0])
    life(tmp_path, "--restart", CUDA, "run.generations=5000", env=gpu())
    found = summary(tmp_path / "output")
    assert (found["settled"], found["checksum"]) == (expected["settled"], expected["checksum"])


def test_the_device_must_have_room_for_the_searchs_copies(tmp_path):
    job, small = (*size(16384, 16384), CUDA, "--check"), gpu(bytes=100 << 20)
    life(tmp_path, *job, env=small)
    assert "copies for run.stop_when_settled" in refusal(tmp_path, *job, "run.stop_when_settled=yes", env=small)


@pytest.mark.parametrize("settings, status, words", [
    ({"devices": 0}, 2, "no GPU was found"), ({"bytes": 20_000}, 2, "not enough device memory"),
    ({"wrong_step": 3}, 1, "wrong results in its self-check")])
def test_a_gpu_that_will_not_do_is_refused(tmp_path, settings, status, words):
    message = refusal(tmp_path, CUDA, status=status, env=gpu(**settings))
    assert "run.kernel = cuda" in message and words in message and not contents(tmp_path)


def test_without_a_driver_only_cuda_is_refused(tmp_path):
    (tmp_path / "libcuda.so.1").touch()
    hidden = {"LD_LIBRARY_PATH": str(tmp_path)}
    assert ("no CUDA driver" if has_cuda() else "without nvcc") in refusal(tmp_path, CUDA, env=hidden)
    done = life(tmp_path, *size(20, 20), "run.generations=3", "run.kernel=cuda+cpu", env=hidden)
    assert "the CPU for rank 0; a GPU for 0 of 1 ranks" in done.stdout
    assert "not yet run on a real GPU" in life(tmp_path, "--help").stdout


@pytest.mark.parametrize("more, words", [((), "GPU needs 1.0 GiB free"), (("study.start.seed=1..3",), "3 to compute"),
                                         (("run.stop_when_settled=yes",), "GPU needs 2.0 GiB free")])
def test_a_job_can_be_checked_on_a_node_without_a_gpu(tmp_path, more, words):
    job = CUDA, "--check", "output.checkpoint_every=never", *more
    assert words in life(tmp_path, *size(65536, 65536), *job, env=gpu(devices=0)).stdout
    assert "more than two states" in refusal(tmp_path, *job, "universe.rule=345/2/4", env=gpu(devices=0))


FAILING_RUN = *size(40, 300), "run.generations=12", "output.checkpoint_every=2"


def fail_and_continue(directory, env, ranks):
    done = life(directory, *FAILING_RUN, "run.kernel=cuda+cpu", ranks=ranks, status=1, env=env)
    (message,) = messages(done)
    assert "GPU 0 (emulated)" in message
    saved = generations_of(directory / "output")
    life(directory, *FAILING_RUN, "--restart")
    assert_is_soup_after(directory / "output", 40, 300, 12)
    return saved


def test_a_gpu_that_fails_ends_the_job_and_spoils_nothing(tmp_path):
    saved = fail_and_continue(tmp_path, gpu(failing_call=268), ranks=2)
    assert 0 < max(saved) < 12


RELEASES = range(167, 178)  # the calls that free the self-check's last blocks


@pytest.mark.long
@pytest.mark.parametrize("call", RELEASES)
def test_a_failure_to_free_the_self_check_spoils_nothing(tmp_path, call):
    life(tmp_path, *FAILING_RUN, CUDA, env=gpu(failing_call=call))
    assert_is_soup_after(tmp_path / "output", 40, 300, 12)


# The other calls up to 240 are those whose failure matters.
# Call 165 leaves a comparison queued in the self-check, whose copy is freed next.
@pytest.mark.parametrize("call", [165, *only_long(*(n for n in range(140, 241) if n not in (165, *RELEASES)))])
def test_it_may_fail_in_any_call(tmp_path, call):
    fail_and_continue(tmp_path, gpu(failing_call=call), ranks=None)


def test_under_the_library_all_ranks_learn_that_one_gpu_has_failed(tmp_path):
    done = life(tmp_path, "-m", "mpi4py", "-c", """if True:
        from mpi4py import MPI
        from life_analysis import AnalysisError, Simulation
        spread, lone = Simulation(size=40, kernel="cuda+cpu", comm=MPI.COMM_WORLD), Simulation(size=40)
        try:
            while spread.generation < 100:
                assert spread.advance(1).population.tolist() == lone.advance(1).population.tolist()
        except AnalysisError as error:
            assert spread.generation > 2 and "GPU 0 (emulated)" in str(error)
        for call in spread.advance, spread.copy, spread.census, lambda: spread.cells, lambda: spread.save("a.h5"):
            try:
                call()
            except AnalysisError as error:
                print("refused" if "GPU 0 (emulated)" in str(error) else error)
        """, program=sys.executable, ranks=2, env={**gpu(failing_call=268), "PYTHONPATH": str(BUILD / "lib/life-mpi")})
    assert done.stdout.count("refused") == 10 and not contents(tmp_path)


def test_a_study_takes_its_gpus_by_the_whole_job_and_goes_on_after_one_fails(tmp_path):
    study = *size(16, 20), "study.start.seed=1..12", "run.generations=6"
    life(tmp_path, *study, "output.directory=expected")
    done = life(tmp_path, *study, CUDA, ranks=2, status=1, env=gpu(devices=2, failing_call=228, log=tmp_path / "log"))
    assert "(emulated): cu" in messages(done)[0] and devices_taken(tmp_path / "log") == [0, 1]
    life(tmp_path, *study, CUDA, "--restart", env=gpu())
    with h5py.File(tmp_path / "expected/study.h5") as expected, h5py.File(tmp_path / "output/study.h5") as found:
        for name in "population", "changes":
            assert len(found[name]) == 12 and sorted(found[name][:].tolist()) == sorted(expected[name][:].tolist())
