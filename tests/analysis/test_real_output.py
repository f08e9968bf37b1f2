"""The commands on what life-mpi really writes."""

import csv
import json

import h5py
import harness
import naive
import numpy as np
import pytest

from life_analysis import compare, compare_runs, fit_runs, open_run


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def csv_numbers(text):
    return np.array(list(csv.reader(text.splitlines()))[1:], float)


def try_every_command(analyse, run):
    for words in ("summary", "verify", "fit", "correlation", "image -o o.png", "export -o o.rle",
                  "export --map -o o.xdmf", "movie --max-frames 3 -o o.gif", "report -o o.html"):
        assert not analyse(*words.split(), run).err


def test_finished_run(tmp_path, analyse):
    harness.life(tmp_path, *harness.size(61, 131), "run.generations=40", "output.map_every=10",
                 "output.snapshot_every=20", ranks=4)
    cells, statistics = naive.run(naive.soup(61, 131), 40, map_every=10)
    run = open_run("output")
    assert np.array_equal(run.state().read(), cells)
    assert run.map().population.tolist() == statistics["map/population"]
    assert csv_numbers(analyse("csv", "output").out).T.tolist() == [
        statistics[name] for name in ("generation", "population", "births", "deaths")]
    try_every_command(analyse, "output")
    harness.life(tmp_path, "start.pattern=o.rle", "run.generations=5", "output.directory=again")
    assert np.array_equal(harness.last_cells(tmp_path / "again"), naive.evolve(cells, 5))


def test_running_and_killed_run(tmp_path, analyse):
    settings = *harness.size(256, 256), "run.generations=forever", "output.snapshot_every=5000"
    with harness.running(tmp_path, *settings, "output.checkpoint_every=500"):
        harness.wait_until(lambda: harness.generations_of(tmp_path / "output"))
        for _ in range(3):
            analyse("verify", "output")
            assert not json.loads(analyse("summary", "output", "--json").out)["complete"]
    try_every_command(analyse, "output")
    series, state = open_run("output").series(), open_run("output").state()
    assert np.array_equal(series.generation, np.arange(len(series.generation)))
    assert series.population[state.generation] == state.read().sum()


def test_branch_and_flipped_cell(tmp_path, analyse):
    harness.life(tmp_path, "run.generations=30", "output.snapshot_every=10", "output.directory=a")
    harness.life(tmp_path, "a/used.ini", "start.flip=20,40", "output.directory=b")
    harness.life(tmp_path, "--restart=a/snapshot-000000000020.h5", "output.directory=branch")
    flipped = naive.soup(40, 80)
    flipped[20, 40] ^= 1
    histories = naive.history(naive.soup(40, 80), 30), naive.history(flipped, 30)
    differing = [(a != b).sum() for a, b in zip(*histories)]
    assert csv_numbers(analyse("diff", "--series", "a", "b").out)[:, 1].tolist() == differing[::10]
    assert [(generation, found.cells) for generation, found in compare_runs("a", "b")] == [*enumerate(differing)][::10]
    assert compare("a", open_run("b").state()).cells == differing[-1]
    assert open_run("branch").series().generation[0] == 20
    analyse("diff", "a", "branch")
    analyse("verify", "branch")
    analyse("plot", "branch", "-o", "o.svg")


def test_awkward_path_in_the_settings(tmp_path):
    pattern = tmp_path / "it's \"a\" ;\udcff\\x41.rle"
    pattern.write_text("2bo$obo$b2o!")
    harness.life(tmp_path, f"start.pattern={pattern}", "run.generations=1")
    assert open_run("output").settings["start.pattern"] == str(pattern)


def test_runs_are_grouped_by_the_cells_of_their_patterns(tmp_path):
    runs = [("p.rle", "bo$2bo$3o!"), ("copy.cells", ".O.\n..O\nOOO\n"), ("p.rle", "3o!")]
    for seed, (name, text) in enumerate(runs):
        (tmp_path / name).write_text(text)
        harness.life(tmp_path, f"start.pattern={name}", "start.density=0.1", f"start.seed={seed}",
                     "run.generations=1", f"output.directory={seed}")
    assert [(fit.settings, fit.runs) for fit in fit_runs(["0", "1"])] == [({}, 2)]
    gliders, blinker = fit_runs(["0", "1", "2"])
    assert (gliders.runs, blinker.runs) == (2, 1) and gliders.settings != blinker.settings


def test_sampled_statistics_give_the_mean_over_the_cycle(tmp_path):
    harness.life(tmp_path, "start.pattern=2o$2o$2b2o$2b2o!", "run.stop_when_settled=yes", "output.statistics_every=10")
    assert fit_runs("output")[0].final_density.value == pytest.approx(0.0021875)


def test_rule_whose_density_drops_at_once_gets_no_relaxation_fit(tmp_path):
    harness.life(tmp_path, *harness.size(128, 128), "universe.rule=B358/S038", "run.generations=3000")
    fit, = fit_runs("output")
    assert fit.relaxation is None and "its bound" in fit.notes[-1]


def test_scaling_needs_only_the_small_files(tmp_path, analyse):
    for ranks in (1, 2):
        harness.life(tmp_path, f"output.directory={ranks}", ranks=ranks)
    for path in tmp_path.glob("*/*.h5"):
        path.unlink()
    one, two = (harness.summary(tmp_path / name)["cell_updates_per_second"] for name in "12")
    rows = list(csv.DictReader(analyse("scaling", "1", "2", "-o", "o.png").out.splitlines()))
    assert float(rows[1]["efficiency"]) == pytest.approx(two / one / 2, abs=0.001)


@pytest.mark.parametrize("changes, complaint", [
    ([("population", 3, 1)], "the series does not match its check value at generation 9"),
    ([("births", 5, 1), ("deaths", 5, 1)], "the series does not match its check value at generation 15"),
    ([("map/population", (2, 0, 0), 1), ("map/population", (2, 1, 1), -1)],
     "the map does not match its check value at generation 20")])
def test_damaged_statistics_that_still_add_up(tmp_path, analyse, monkeypatch, changes, complaint):
    monkeypatch.setattr("life_analysis.files.statistics.COUNTS_AT_ONCE", 4)
    harness.life(tmp_path, "run.generations=30", "output.statistics_every=3", "output.map_every=10",
                 "output.map_size=4")
    analyse("verify", "output")
    with h5py.File("output/statistics.h5", "r+") as file:
        for name, index, change in changes:
            file[name][index] += change
    assert complaint in analyse("verify", "output", status=1).err


@pytest.mark.parametrize("name, index", [("cells_0", (3, 2)), ("cells_1", (39, 9)), ("numbers", -1)])
def test_damaged_search_fails_verify_as_it_fails_a_restart(tmp_path, analyse, any_block_size, name, index):
    harness.life(tmp_path, *harness.size(41, 83), "start.pattern=glider", "run.stop_when_settled=yes",
                 "run.generations=1700")
    analyse("verify", "output")
    path = harness.state_path(tmp_path / "output", 1700)
    with h5py.File(path, "r+") as file:
        file["search"][name][index] ^= 1
    assert "/search does not match" in analyse("verify", path, status=1).err
    assert "/search" in harness.refusal(tmp_path, f"--restart={path}", "run.generations=1800", status=1)
    analyse("correlation", path)


def test_the_files_of_every_released_format_verify(analyse):
    released = harness.ROOT / "tests" / "formats"
    verdicts = analyse("verify", *released.iterdir()).out.splitlines()
    assert len(verdicts) == len([path for path in released.glob("*/*") if path.name != "used.ini"])


def test_a_job_that_was_stopped_during_its_set_up_is_not_said_to_be_running(tmp_path, analyse, make):
    harness.life(tmp_path, "universe.size=2.6e5", "start.density=1e-9", "start.symmetry=D8",
                 "run.walltime=0.2s")
    run = tmp_path / "output"
    assert "stopped by its wall time during the set-up" in analyse("summary", run).out
    facts = json.loads(analyse("summary", run, "--json").out)
    assert (facts["stopped_by"], facts["complete"], facts["generation"]) == ("walltime", False, None)
    # The same can happen to a later job of a run that has states already.
    make.run(tmp_path / "older", make.soup(8, 8), 2, snapshot_every=2)
    (run / "summary.json").replace(tmp_path / "older" / "summary.json")
    assert "stopped during its set-up" in analyse("verify", tmp_path / "older").out
