"""Survival, fluctuations and damage in tables and plots, against NumPy on each member's cells."""

import csv
import pickle
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from operator import methodcaller

import harness
import naive
import numpy as np
import pytest
import xarray
from matplotlib.backends.backend_agg import FigureCanvasAgg

from life_analysis import AnalysisError, open_study
from life_analysis.figures.collapse import Collapse
from life_analysis.figures.plots import against_figure, collapsed_figure, series_figure

pytestmark = pytest.mark.filterwarnings("ignore::life_analysis.AnalysisWarning")
P, GENERATIONS = "universe.update_probability", 100
NEW_COLUMNS = {"--series": ("surviving", "survivor_activity"), "--mean": ("susceptibility", "moment_ratio")}


def run_study(directory, *settings):
    directory.mkdir(exist_ok=True)
    harness.life(directory, f"run.generations={GENERATIONS}", *settings)
    return directory / "output"


@pytest.fixture(scope="module", params=["yes", "no"])
def study(request, tmp_path_factory):
    return run_study(tmp_path_factory.mktemp("survival"), "study.universe.size=10|14", f"study.{P}=0.7|0.85",
                     "study.start.seed=1..12", f"run.stop_when_settled={request.param}")


def history(simulation):
    return np.array([simulation.read() if not generation else (simulation.advance(), simulation.read())[1]
                     for generation in range(GENERATIONS + 1)])


def columns_of(result):
    rows = list(csv.DictReader(result.out.splitlines()))
    return {name: np.array([float(row[name] or "nan") for row in rows]) for name in rows[0] if name != "checksum"}


def mean_and_error(samples):
    return [samples.mean() if len(samples) else np.nan,
            samples.std(ddof=1) / len(samples) ** 0.5 if len(samples) > 1 else np.nan]


def test_survivors_are_the_members_that_the_rule_would_still_change(study, analyse):
    shares = []
    for part in open_study(study).combinations():
        cells = np.array([history(simulation) for simulation in part.simulations()])
        survives = np.array([[(naive.step(state) != state).any() for state in member] for member in cells])
        activity = np.insert((cells[:, 1:] != cells[:, :-1]).mean(axis=(2, 3)), 0, np.nan, axis=1)
        where = [f"--where={name}={value}" for name, value in part.choice.items()]
        series, means = (columns_of(analyse("table", option, study, *where)) for option in ("--series", "--mean"))
        for row, generation in enumerate(series["generation"].astype(int)):
            assert [series[name + end][row] for name in NEW_COLUMNS["--series"] for end in ("", "_error")] == (
                pytest.approx(mean_and_error(survives[:, generation])
                              + mean_and_error(activity[survives[:, generation], generation]), nan_ok=True, abs=1e-9))
        if len(tenth := activity[survives[:, -1], -10:]):
            assert means["susceptibility"] == pytest.approx([cells[0, 0].size * tenth.var()])
            assert means["moment_ratio"] == pytest.approx([(tenth ** 2).mean() / tenth.mean() ** 2])
            assert part.mean("moment_ratio").value == means["moment_ratio"]
        shares.append(series["surviving"][-1])
    assert sum(0.2 < share < 1 for share in shares) >= 2


def test_ordinary_runs_give_the_same_columns(tmp_path, analyse):
    study = run_study(tmp_path, "universe.size=12", f"{P}=0.8", "study.start.seed=1..8", "study.keep_runs=yes")
    runs = [run_study(tmp_path / str(seed), "universe.size=12", f"{P}=0.8", f"start.seed={seed}")
            for seed in range(1, 9)]
    assert analyse("table", "--mean", *runs).out == analyse("table", "--mean", study).out
    ours, theirs = open_study(runs).series(), open_study(study).series()
    _, our_rows, their_rows = np.intersect1d(ours["generation"], theirs["generation"], return_indices=True)
    for name in NEW_COLUMNS["--series"]:
        assert len(our_rows) > 20 and ours[name][our_rows][1:] == pytest.approx(theirs[name][their_rows][1:])


def test_errors_match_the_scatter_of_repeated_studies(tmp_path):
    repeats, members = 100, 30
    whole = open_study(run_study(tmp_path, "universe.size=16", f"{P}=0.8", f"study.start.seed=1..{repeats * members}"))
    found = []
    for rows in np.split(whole.rows, repeats):
        part = replace(whole, rows=rows)
        table = {name: column[-1] for name, column in (part.means() | part.series()).items()}
        found.append({name: (table[name], table[f"{name}_error"]) for name in sum(NEW_COLUMNS.values(), ())})
    for name in found[0]:
        values, errors = np.array([repeat[name] for repeat in found]).T
        assert np.sqrt(np.mean(errors ** 2)) == pytest.approx(values.std(ddof=1), rel=0.2), name


@pytest.mark.parametrize("option", NEW_COLUMNS)
def test_what_was_not_looked_for_is_empty(tmp_path, analyse, option):
    deterministic = run_study(tmp_path, "universe.size=8", "study.start.seed=1..3")
    for study in deterministic, harness.ROOT / "tests/formats/version-2-study":
        rows = list(csv.DictReader(analyse("table", option, study).out.splitlines()))
        assert {row[name + end] for row in rows for name in NEW_COLUMNS[option] for end in ("", "_error")} == {""}


def test_members_come_as_simulations_that_an_executor_can_take(tmp_path):
    (tmp_path / "own.rle").write_text("x = 3, y = 3, rule = B36/S23:P20,30\n3o$obo$obo!")
    study = open_study(run_study(tmp_path, f"study.start.pattern=glider|{tmp_path}/own.rle", f"study.{P}=1|0.9",
                                 "study.start.density=0.3|0", "study.start.seed=3|1"))
    with ProcessPoolExecutor(1) as pool:
        ends = [series.population[-1] for series in pool.map(methodcaller("advance", GENERATIONS), study.simulations())]
    assert ends == study["population"].tolist() and len(set(ends)) > 8
    copy = pickle.loads(pickle.dumps(study.where(seed=3)))
    assert {simulation.settings["start.seed"] for simulation in copy.simulations()} == {"3"}
    (tmp_path / "own.rle").write_text("x = 3, y = 3, rule = B36/S23:P20,30\n3o$obo$3o!")
    with pytest.raises(AnalysisError, match="own.rle no longer has"):
        list(study.simulations())


def test_damage_is_the_distance_to_a_flipped_copy(tmp_path, analyse):
    settings = "universe.size=24", "universe.birth_3=0.95", "start.density=0.3"
    study = run_study(tmp_path, *settings, "study.start.damage=none|3,4;5,5", "study.start.chance_seed=1..5")
    distances = []
    for simulation in open_study(study).where(damage="none").simulations():
        twin = simulation.copy()
        twin.flip(3, 4), twin.flip(5, 5)
        distances.append((history(simulation) != history(twin)).sum(axis=(1, 2)))
    distances, part = np.array(distances), open_study(study).where(damage="3,4 5,5")
    assert part["damage"].tolist() == distances[:, -1].tolist() and distances[:, -1].std() > 0
    series, means = part.series(), open_study(study).means()
    assert np.column_stack([series["damage"], series["damage_error"]]) == pytest.approx(
        np.array([mean_and_error(distances[:, generation]) for generation in series["generation"]]))
    assert means["members"].tolist() == [5, 5] and [means["damage"][0], means["damage_error"][0]] == pytest.approx(
        mean_and_error(distances[:, -1]))
    rows = list(csv.DictReader(analyse("table", study).out.splitlines()))
    assert [row["damage"] for row in rows] == [*map(str, distances[:, -1]), *[""] * 5]
    lines = list(csv.reader(analyse("table", "--series", study).out.splitlines()))
    assert lines[0][-2:] == ["damage", "damage_error"] and lines[-1][-2:] == ["", ""]
    analyse("plot", study, "--show=damage", "-o", tmp_path / "p.svg")
    analyse("plot", study, "--against=start.damage", "-o", tmp_path / "p.svg")

    run = run_study(tmp_path / "run", *settings, "start.damage=3,4;5,5", "start.chance_seed=2")
    assert columns_of(analyse("csv", run))["damage"].tolist() == distances[1].tolist()
    assert all(words in analyse("summary", run).out for words in ("birth 3 0.95", "damage 3,4 5,5", "seed 2"))
    assert "birth_3" in analyse("export", run, "-o", tmp_path / "cells.rle").err
    assert "birth_3 = 0.95" in (tmp_path / "cells.rle").read_text()
    analyse("verify", run, study)
    analyse("diff", run, run)
    analyse("report", run, "-o", tmp_path / "r.html")


def test_a_study_becomes_an_xarray_dataset_with_its_settings_as_dimensions(study):
    whole = open_study(study)
    data = whole.to_xarray()
    assert dict(data.sizes) == {"universe.size": 2, P: 2, "start.seed": 12} and data.attrs["universe.rule"] == "B3/S23"
    assert data.density.mean("start.seed").values.ravel() == pytest.approx(whole.means()["density"])
    assert data.checksum.sel({"universe.size": 14, P: 0.7, "start.seed": 5}) == whole.where(
        size=14, update_probability=0.7, seed=5)["checksum"][0]
    assert int(replace(whole, rows=whole.rows[1:]).to_xarray().population.isnull().sum()) == 1


def test_xarray_finds_the_dimensions_in_the_file(study):
    with xarray.open_dataset(study / "study.h5", engine="h5netcdf") as data:
        assert data.population.dims == ("member", "generation") and data.members.dims == ("member", "field")
        assert data.sizes["member"] == 48 and data.population.sel(generation=100).values.tolist() == (
            open_study(study)["population"].tolist())


def test_a_collapse_rescales_both_axes(study, analyse, tmp_path):
    whole = open_study(study)
    parts, means = list(whole.combinations()), whole.means()
    collapse = Collapse([(P, 1.3), ("universe.size", -2)], [("generation", 0.5)], [(P, 0.9)])
    axes, = collapsed_figure(parts, ["surviving"], collapse).axes
    series = {name: column[1:] for name, column in parts[2].series().items()}
    assert axes.lines[2].get_xydata() == pytest.approx(np.column_stack([
        series["generation"] * 0.2 ** 1.3 / 14 ** 2, series["surviving"] * series["generation"] ** 0.5]))
    collapse = Collapse([("universe.size", 1.5)], [("universe.size", -1)], [(P, 0.8)])
    axes, = against_figure(whole, P, ["susceptibility"], collapse).axes
    assert axes.containers[1][0].get_xydata() == pytest.approx(np.column_stack([
        np.array([-0.1, 0.05]) * 14 ** 1.5, means["susceptibility"][2:] / 14]), nan_ok=True)
    assert axes.get_xlabel() == "(update probability − 0.8) · size$^{1.5}$"
    plot = "plot", study, "-o", tmp_path / "p.svg"
    analyse(*plot, "--show=survivor-activity", "--scale-x=size^-1/0.57", "--critical=update_probability=0.85")
    for words, reason in [(["--scale-x=size"], "a name and a number"), (["--scale-y=rule^2"], "not a number"),
                          (["--scale-x=size^1", "--show=tail"], "only these"), (["--show=moment-ratio"], "--against"),
                          (["--against=size", "--scale-x=generation^1"], "run.generations")]:
        assert reason in analyse(*plot, *words, status=2).err


def test_each_of_300_rules_keeps_a_name_that_can_be_read(tmp_path):
    rules = ["B3/S" + "".join(str(digit) for digit in range(9) if number >> digit & 1) for number in range(300)]
    study = open_study(run_study(tmp_path, "universe.size=8",
                                 "study.universe.rule=" + "|".join(rules)))
    figure = against_figure(study, "rule", ["density"])
    figure.draw(renderer := FigureCanvasAgg(figure).get_renderer())
    drawn = {}
    for axes in figure.axes:
        boxes = [label.get_window_extent(renderer) for label in axes.get_xticklabels()]
        assert all(left.x1 <= right.x0 for left, right in zip(boxes, boxes[1:]))
        drawn |= {label.get_text(): axes.containers[0][0].get_ydata()[tick]
                  for label, tick in zip(axes.get_xticklabels(), axes.get_xticks())}
    assert drawn == dict(zip(study["rule"], study["density"])) and set(drawn) == set(rules)
    ensembles = [part.ensemble() for part in study.where(rule=rules[:40]).combinations()]
    axes, = series_figure(ensembles, (), ["density"]).axes
    assert axes.get_legend() is None and axes.child_axes[0].get_ylabel() == "rule"


def test_a_plot_warns_of_unsettled_members_only_if_it_shows_settling(study, analyse, tmp_path):
    for panel, warns in ("susceptibility", False), ("settling", True):
        result = analyse("plot", study, "--against", P, "--show", panel, "-o", tmp_path / "p.png")
        assert ("did not settle" in result.err) == warns
