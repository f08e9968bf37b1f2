"""Averages, fits and scaling, on series whose answers are planted."""

import csv
import json
from dataclasses import asdict

import numpy as np
import pytest

from life_analysis import AnalysisWarning, Estimate, fit_runs, open_run, open_study
from life_analysis.figures.plots import series_figure
from life_analysis.estimates.relaxation import NoRelaxation, fit_relaxation
from life_analysis.estimates.scaling import scaling_series

SHAPE, CELLS = (1000, 1000), 10 ** 6


def ensembles_in(directory):
    return [part.ensemble() for part in open_study(sorted(directory.iterdir())).combinations()]


def settled_run(make, directory, population, settled, first=0, every=1, **settings):
    generations = np.arange(first, first + len(population))
    make.statistics(directory, SHAPE, generations[::every], np.array(population)[::every], **settings)
    make.summary(directory, settled, generation=int(generations[-1]), population=int(population[-1]))


def test_settled_runs_stay_in_the_average(tmp_path, make):
    settled_run(make, tmp_path / "a", [900] * 10 + [100, 300] * 2 + [100], (10, 2), seed=1)
    settled_run(make, tmp_path / "b", [800] * 500 + [600] * 3, (500, 1), seed=2)
    ensemble, = ensembles_in(tmp_path)
    late = (ensemble.generation > 20) & (ensemble.generation < 480)
    assert ensemble.batches["density"].mean(axis=0)[late] * CELLS == pytest.approx((200 + 800) / 2)
    assert ensemble.batches["activity"].mean(axis=0)[late] * CELLS == pytest.approx(200 / 2)
    assert ensemble.outcomes["density"] * CELLS == pytest.approx([200, 600])


@pytest.mark.filterwarnings("ignore:.*fewer generations")
def test_sparse_statistics_that_missed_the_cycle(tmp_path, make):
    settled_run(make, tmp_path / "a", [900] * 150 + [70] * 5, (150, 1), every=100, seed=1)
    settled_run(make, tmp_path / "b", [800] * 500 + [600] * 3, (500, 1), seed=2)
    ensemble, = ensembles_in(tmp_path)
    assert (ensemble.batches["density"][0, -1] * CELLS, ensemble.batches["activity"][0, -1]) == pytest.approx((70, 0))


def test_average_keeps_to_the_generations_of_unsettled_and_branched_runs(tmp_path, make):
    make.statistics(tmp_path / "killed", SHAPE, range(40), np.full(40, 5), spare_rows=9, seed=1)
    settled_run(make, tmp_path / "branch", [800] * 500 + [600] * 3, (510, 1), first=10, seed=2)
    with pytest.warns(AnalysisWarning) as caught:
        ensemble, = ensembles_in(tmp_path)
    assert ensemble.generation[[0, -1]].tolist() == [10, 39] and len(caught) == 2


def test_plot_groups_by_settings_and_averages_over_seeds(tmp_path, make):
    for seed, density, population in [(1, 0.2, 100), (2, 0.2, 300), (1, 0.4, 700)]:
        make.statistics(tmp_path / f"{density}-{seed}", SHAPE, range(50), np.full(50, population),
                        seed=seed, density=density)
    density, activity = series_figure(ensembles_in(tmp_path)).axes
    assert {line.get_label(): round(line.get_ydata()[7] * CELLS) for line in density.lines} == {
        "density = 0.2, 2 runs": 200, "density = 0.4, 1 run": 700}
    band, = density.collections
    assert np.unique((band.get_paths()[0].vertices[:, 1] * CELLS).round()).tolist() == [100, 300]
    assert (activity.get_xlabel(), activity.get_xscale()) == ("generation", "symlog")


def test_repeated_seed_is_one_sample(tmp_path, make, analyse):
    for name in "ab":
        make.statistics(tmp_path / name, SHAPE, range(5), np.full(5, 9))
    result = analyse("fit", tmp_path / "a", tmp_path / "b", tmp_path / "a", "--json")
    assert json.loads(result.out)["groups"][0]["runs"] == 1 and result.err.count("same universe") == 1


def relaxing(random, length, exponent, decay_time, limit):
    time = np.arange(length).clip(1)
    density = limit + 0.4 * time ** -exponent * np.exp(-time / decay_time)
    return np.rint(CELLS * density * random.normal(1, 0.002, length)).astype(int)


def test_fit_recovers_planted_values_and_their_scatter(tmp_path, make, analyse):
    random = np.random.default_rng(5)
    exponents, limits = random.normal(0.4, 0.01, 12), random.normal(0.03, 0.0003, 12)
    times = random.integers(6000, 12000, 12)
    for seed, (exponent, limit, time) in enumerate(zip(exponents, limits, times)):
        population = [*relaxing(random, time, exponent, 900, limit), *[round(limit * CELLS)] * 5]
        settled_run(make, tmp_path / str(seed), population, (int(time), 2), seed=seed)
    fit, = json.loads(analyse("fit", *tmp_path.iterdir(), "--json").out)["groups"]
    for found, planted, tolerance in [(fit["final_density"], limits, 0.01),
                                      (fit["settling"]["mean"], times, 0.01),
                                      (fit["relaxation"]["exponent"], exponents, 0.2)]:
        assert found["value"] == pytest.approx(planted.mean(), rel=tolerance / 20)
        assert found["error"] == pytest.approx(planted.std(ddof=1) / 12 ** 0.5, rel=tolerance)
    assert fit["relaxation"]["decay_time"]["value"] == pytest.approx(900, rel=0.01)
    assert (fit["settling"]["minimum"], fit["settling"]["periods"]) == (times.min(), {"2": 12})
    assert f"{times.min()} to {times.max()}" in analyse("fit", *tmp_path.iterdir()).out


@pytest.mark.parametrize("is_bound, when", [(False, "at"), (True, "at or before")])
def test_upper_bound_on_the_settling_time_is_called_one(tmp_path, make, analyse, is_bound, when):
    settled_run(make, tmp_path, [9] * 20, (12, 2))
    summary = json.loads((tmp_path / "summary.json").read_text())
    if is_bound:
        summary["settled"]["generation_is_upper_bound"] = True
    (tmp_path / "summary.json").write_text(json.dumps(summary))
    assert f"settled {when} generation 12 with period 2" in analyse("summary", tmp_path).out
    assert ("1 run is only an upper bound" in analyse("fit", tmp_path).out) == is_bound


def test_one_unsettled_run(tmp_path, make, analyse):
    cells = make.soup(*SHAPE, density=0.03)
    population = relaxing(np.random.default_rng(2), 3000, 0.4, 900, 0.03)
    make.statistics(tmp_path, SHAPE, range(3000), population, maps={2900: cells}, tile=16)
    fit, = json.loads(analyse("fit", tmp_path, "--json").out)["groups"]
    assert fit["final_density"]["error"] == pytest.approx((0.03 * 0.97 / CELLS) ** 0.5, rel=0.3)
    for name, planted in [("exponent", 0.4), ("decay_time", 900)]:
        found = fit["relaxation"][name]
        assert found == {"value": pytest.approx(planted, rel=0.05), "error": None}, "one map gives the fit no errors"
    assert fit["settling"] is None and "did not settle" in fit["notes"][0]


@pytest.mark.parametrize("last", [10 ** 4, 10 ** 7, 10 ** 12])
@pytest.mark.parametrize("exponent, decay_time", [(0.4, 2000), (0.1, 50), (0.8, 500)])
def test_fit_finds_the_decay_however_long_the_run_went_on(last, exponent, decay_time):
    time = np.geomspace(10, last, 500)
    density = 0.03 + 0.4 * time ** -exponent * np.exp(-time / decay_time)
    found = fit_relaxation(time, density * np.random.default_rng(1).normal(1, 1e-4, (1, 500)), None)
    assert (found.exponent.value, found.decay_time.value) == pytest.approx((exponent, decay_time), rel=0.01)


@pytest.mark.parametrize("population", [[5], [5] * 200, [0] * 200, [50] * 99 + [0] * 99, range(1, 200)])
def test_series_without_relaxation(tmp_path, make, analyse, population):
    make.statistics(tmp_path, SHAPE, range(len(population)), np.array(population))
    fit, = json.loads(analyse("fit", tmp_path, "--json").out)["groups"]
    assert fit["relaxation"] is None and fit["final_density"]["error"] is None
    assert not analyse("plot", tmp_path, "-o", tmp_path / "p.svg").err


def test_sampled_rows_that_hold_every_phase_count_each_phase_once(tmp_path, make):
    settled_run(make, tmp_path, [900] * 3 + [100, 200, 600] * 7, (3, 3), every=2)
    fit, = fit_runs(tmp_path)
    assert fit.final_density.value * CELLS == pytest.approx(300) and "phases" not in "".join(fit.notes)


@pytest.mark.parametrize("boundary, shape", [("torus", (9, 14)), ("dead", (9, 14)), ("torus", (3, 2))])
@pytest.mark.parametrize("neighbours, offsets", [
    ("moore", [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]),
    ("von-neumann", [(0, 1), (0, -1), (1, 0), (-1, 0)]),
    ("hexagonal", [(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, -1)]),
    ("[[5,-1],[0,0],[-2,1],[1,2]]", [(5, -1), (0, 0), (-2, 1), (1, 2)])])
def test_missed_phases_are_computed_from_the_last_state(tmp_path, make, boundary, shape, neighbours, offsets):
    """The summary only claims a period of 6, so that any soup can test the stepping."""
    model = dict(boundary=boundary, rule="B02/S13", neighbours=neighbours)
    history = [make.soup(*shape)]
    for _ in range(6):
        history.append(make.step(history[-1], boundary, birth=(0, 2), survival=(1, 3), offsets=offsets))
    make.statistics(tmp_path, shape, [0, 12, 24], np.full(3, 1), **model)
    make.summary(tmp_path, (5, 6), generation=24)
    make.state(tmp_path / "checkpoint-000000000024.h5", history[0], 24, **model)
    ensemble = open_study(tmp_path).ensemble()
    assert ensemble.outcomes["density"][0] == ensemble.batches["density"][0, -1] == pytest.approx(np.mean(history[1:]))
    assert ensemble.batches["activity"][0, -1] == pytest.approx(np.not_equal(history[1:], history[:-1]).mean())
    assert not ensemble.notes


def test_missed_phases_without_a_state_get_a_note(tmp_path, make):
    settled_run(make, tmp_path, [100, 300] * 20, (0, 2), every=10)
    assert "only 1 of its cycle's 2 phases" in fit_runs(tmp_path)[0].notes[0]
    (tmp_path / "summary.json").unlink()
    make.statistics(tmp_path, SHAPE, range(0, 400, 10), np.full(40, 100))
    assert "may miss phases" in fit_runs(tmp_path)[0].notes[1]


@pytest.mark.parametrize("source", ["summary", "map", "checkpoint"])
def test_sparse_statistics_give_the_density_at_the_end(tmp_path, make, source):
    start, end = make.soup(64, 64), make.soup(64, 64, density=0.05)
    make.statistics(tmp_path, (64, 64), [0], np.array([start.sum()], int),
                    maps={0: start, 500: end} if source == "map" else {0: start})
    if source == "summary":
        make.summary(tmp_path, generation=500, population=int(end.sum()))
    if source == "checkpoint":
        make.state(tmp_path / "checkpoint-000000000500.h5", end, 500)
    fit, = fit_runs(tmp_path)
    assert fit.final_density.value == end.mean() and "at generation 500" in fit.notes[1]
    assert (fit.final_density.error is None) == (source != "map"), "the first map says nothing about the end"


def test_sparse_run_is_not_interpolated_to_match_a_dense_one(tmp_path, make):
    population = np.array([9000] + [100] * 300)
    settled_run(make, tmp_path / "dense", population, None, seed=1)
    settled_run(make, tmp_path / "sparse", population, None, every=100, seed=2)
    with pytest.warns(AnalysisWarning, match="fewer generations"):
        ensemble, = ensembles_in(tmp_path)
    assert ensemble.generation.tolist() == [0, 100, 200, 300]
    assert (ensemble.batches["density"] * CELLS).round().tolist() == [[9000, 100, 100, 100]] * 2


@pytest.mark.parametrize("excess, complaint", [
    (lambda time: 0.03 + 1e-5 * time ** 5 * np.exp(-time / 2), "exponent runs into its bound"),
    (lambda time: 0.3 - time / 20_000, "limit runs into its bound")])
def test_fit_at_a_bound_is_no_fit(excess, complaint):
    time = np.geomspace(10, 3000, 200)
    with pytest.raises(NoRelaxation, match=complaint):
        fit_relaxation(time, excess(time)[None], None)


def test_a_lone_survivor_gives_no_fit():
    time = np.geomspace(10, 3000, 200)
    alive = 0.03 + 0.4 * time ** -0.4 * np.exp(-time / 500)
    with pytest.raises(NoRelaxation, match="one batch"):
        fit_relaxation(time, np.array([alive, alive * (time < 2000)]), None)


def test_steady_runs_stay_in_the_average_but_have_no_settling_time(tmp_path, make, analyse):
    settled_run(make, tmp_path / "a", [900] * 10 + [100, 300] * 3, None, seed=1)
    make.summary(tmp_path / "a", stopped_by="steady", steady={"generation": 10, "period": 2}, generation=15)
    settled_run(make, tmp_path / "b", [800] * 500 + [600] * 3, (500, 1), seed=2)
    fit, = fit_runs(sorted(tmp_path.iterdir()))
    assert fit.final_density.value * CELLS == pytest.approx((200 + 600) / 2)
    assert (fit.settling.mean, fit.steady.mean, fit.steady.periods) == (Estimate(500, None), Estimate(10, None), {2: 1})
    assert "did not settle" not in "".join(fit.notes) and ensembles_in(tmp_path)[0].generation[-1] > 490
    printed, = json.loads(analyse("fit", *tmp_path.iterdir(), "--json").out)["groups"]
    assert printed == json.loads(json.dumps(asdict(fit)))


def test_scaling_finds_strong_and_weak_series(tmp_path, make, analyse):
    timings = [(400, 2, 2e9), (400, 4, 3e9), (400, 8, 4e9), (400, 8, 5e9), (400, 8, 99e9), (566, 4, 3.6e9),
               (800, 8, 6e9), (50, 3, 1e9)]
    for index, (side, ranks, rate) in enumerate(timings):
        make.summary(make.statistics(tmp_path / f"run{index}", (side, side), [0], np.array([1])),
                     ranks=ranks, cell_updates_per_second=rate)
    result = analyse("scaling", *sorted(tmp_path.iterdir()), "-o", tmp_path / "s.pdf")
    assert [(row["scaling"], int(row["ranks"]), float(row["efficiency"]))
            for row in csv.DictReader(result.out.splitlines())] == [
        ("strong", 2, 1), ("strong", 4, 0.75), ("strong", 8, 0.625), ("weak", 2, 1), ("weak", 4, 0.9),
        ("weak", 8, 0.75)]
    assert "run7 is left out" in result.err and (tmp_path / "s.pdf").read_bytes().startswith(b"%PDF")
    assert "no scaling" in analyse("scaling", tmp_path / "run0", "-o", tmp_path / "s.pdf", status=2).err


def efficiencies(result):
    return [(row["scaling"], row["series"], int(row["ranks"]), float(row["efficiency"]))
            for row in csv.DictReader(result.out.splitlines())]


@pytest.mark.parametrize("setting, values, label", [
    ("statistics_every = 10", {}, "statistics_every = 10"), ("map_every = 5", {}, "map_every = 5"),
    ("", {"generation": 9}, "generations = 9"), ("", {"first_generation": 3}, "generations = 3 to 5"),
    ("", {"kernel": "avx2"}, "kernel = avx2")])
def test_scaling_keeps_unlike_runs_apart(tmp_path, make, setting, values, label):
    for name, ranks, rate in [("a1", 1, 10), ("a2", 2, 20), ("b1", 1, 100), ("b2", 2, 100)]:
        (tmp_path / name).mkdir()
        (tmp_path / name / "used.ini").write_text(
            "[universe]\nrows = 8\ncolumns = 8\nboundary = torus\nrule = B3/S23\nneighbours = moore\n"
            f"[run]\nkernel = auto\n[output]\n{setting if 'b' in name else ''}\n")
        make.summary(tmp_path / name, ranks=ranks, cell_updates_per_second=rate,
                     **{"generation": 5} | (values if "b" in name else {}))
    plain, other = scaling_series([open_run(path) for path in sorted(tmp_path.iterdir())])
    assert (plain.points[1].efficiency, other.points[1].efficiency, other.label) == (1, 0.5, f"8 x 8 cells, {label}")


def write_benchmark(path, ranks, strong_rate, weak_rate, **changes):
    """On one rank the two cases have the same size, and must still not be taken for repeats."""
    cases = [{"name": name, "rows": rows, "columns": 100, "generations": 50, "rule": "B3/S23", "boundary": "torus",
              "grid": [ranks, 1], "halo_depth": ranks, "statistics_every": 1, "skip_settled": False, "verified": True,
              "checksum": "0" * 16, "cell_updates_per_second": rate, "share_of_logic_peak": None}
             for name, rows, rate in [("strong", 100, strong_rate), ("weak", 100 * ranks, weak_rate)]]
    path.write_text(json.dumps({"verified": True, "ranks": ranks, "kernel": "avx2", "cases": cases,
                                "machine": {"cpu": "A", "nodes": ranks}} | changes))
    return path


@pytest.mark.long
def test_scaling_reads_benchmarks(tmp_path, analyse):
    files = [write_benchmark(tmp_path / "1.json", 1, 10, 20), write_benchmark(tmp_path / "4.out", 4, 20, 60),
             write_benchmark(tmp_path / "wrong", 2, 99, 99, verified=False),
             write_benchmark(tmp_path / "other", 8, 99, 99, machine={"cpu": "B"})]
    result = analyse("scaling", *files, "-o", tmp_path / "s.svg")
    strong, weak = "benchmark, 100 x 100 cells, cpu = A", "benchmark, 1e+04 cells per rank, cpu = A"
    assert efficiencies(result) == [("strong", strong, 1, 1), ("strong", strong, 4, 0.5), ("weak", weak, 1, 1),
                                    ("weak", weak, 4, 0.75)]
    (tmp_path / "log").write_text("".join(f"Starting {{job}}\r\n{path.read_text()}\r\n" for path in files))
    assert analyse("scaling", tmp_path / "log", "-o", tmp_path / "s.svg").out == result.out
    assert "wrong is left out: its result is not verified" in result.err and "other is left out" in result.err
    assert "apart by machine.cpu" in analyse("scaling", files[0], files[3], "-o", tmp_path / "s.svg", status=2).err


@pytest.mark.parametrize("content, status, complaint", [
    ("Finished.", 2, "neither a run's"), ('{"ranks": ', 1, "corrupt"), ('{"ranks": 1}', 2, "not that of life-mpi"),
    ({"ranks": 0}, 1, "'ranks'"), ({"cases": [3]}, 1, "'cases'"), ({"cases": [{"name": "weak"}]}, 1, "'rows'")],
    ids=range(6))
def test_scaling_explains_a_file_that_is_no_benchmark(tmp_path, analyse, content, status, complaint):
    path = tmp_path / "b.json"
    sound = json.loads(write_benchmark(path, 1, 1, 1).read_text())
    path.write_text(content if isinstance(content, str) else json.dumps(sound | content))
    assert complaint in analyse("scaling", path, "-o", tmp_path / "s.svg", status=status).err
