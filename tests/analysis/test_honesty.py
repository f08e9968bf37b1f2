"""What is unknown, not yet final, stale or no new sample is never shown as a result."""

import csv
import json
import os
from pathlib import Path

import harness
import numpy as np
import pytest

from life_analysis import fit_runs, open_study
from life_analysis.figures.plots import series_figure

RELEASED = harness.ROOT / "tests" / "analysis" / "released"
CENSUS = harness.BUILD / "bin" / "life-census"


@pytest.fixture
def life(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda name, *words: harness.life(tmp_path, *words, f"output.directory={name}")


def column(result, name):
    return [row[name] for row in csv.DictReader(result.out.splitlines())]


def test_a_released_study_of_rules_or_patterns_has_all_its_settings(life, analyse):
    life("life", "study.start.seed=2..3", "run.generations=30")
    means = analyse("table", "--mean", RELEASED / "rules", "life")
    assert [row[:6] for row in csv.reader(means.out.splitlines())][1:] == [
        ["20", "30", "dead", "B36/S23", "moore", "2"], ["40", "80", "torus", "B2/S34", "hexagonal", "2"],
        ["40", "80", "torus", "B3/S23", "moore", "3"]]
    assert len(open_study(RELEASED / "rules").where(boundary="torus")) == 4
    assert len(open_study(RELEASED / "patterns").where(boundary="dead", rule="B3/S23", density=0, rows=40)) == 2
    assert "(20 | 40) x (30 | 80), dead | torus" in analyse("summary", RELEASED / "rules").out


def test_pooled_series_have_every_common_generation(life, analyse):
    life("a", "universe.size=16", "study.start.seed=1..3", "run.generations=1000")
    life("b", "universe.size=16", "study.start.seed=3..5", "run.generations=1000", "output.statistics_every=10/decade")
    assert column(analyse("table", "--series", "a", "b"), "generation") == [
        *map(str, sorted({0, *(round(10 ** (k / 10)) for k in range(31))}))]
    assert column(analyse("table", "a", "b"), "start.seed") == list("12345")


def test_members_that_did_not_look_for_settling_are_unknown(life, analyse):
    life("looks", "universe.size=8", "study.start.seed=1..4", "run.generations=900", "run.stop_when_settled=yes")
    life("blind", "universe.size=8", "study.start.seed=4..8", "run.generations=900")
    fit = analyse("fit", "blind", "looks").out
    assert "unknown whether 4 members settled" in fit and "did not settle" not in fit
    with pytest.warns(UserWarning) as caught:
        axes, = series_figure([open_study(["blind", "looks"]).ensemble()], shown=["survival"]).axes
    assert axes.lines[0].get_ydata().tolist() == [1, 0.75, 0.5, 0.25, 0] and "unknown" in str(caught[-1].message)


@pytest.mark.parametrize("settings", [("universe.size=1024",), ("universe.size=1024", "output.map_every=never"),
                                      ("universe.size=128", "study.start.seed=1..32")])
def test_a_density_that_still_falls_has_no_final_value(life, analyse, settings):
    life("soup", *settings, "run.generations=1500")
    fit, = json.loads(analyse("fit", "--json", "soup").out)["groups"]
    assert fit["final_density"] is None and 0.034 < fit["last_density"]["value"] < 0.042
    assert analyse("fit", "soup").out.splitlines()[1].startswith("last density")
    assert not any(column(analyse("table", "--series", "soup"), "excess_density"))


def test_ash_that_nobody_looked_at_has_a_final_value(life):
    life("ash", "universe.size=32", "study.start.seed=1..32", "run.generations=10000")
    assert fit_runs("ash")[0].final_density.value == pytest.approx(0.0307, abs=0.006)


@pytest.mark.long
@pytest.mark.parametrize("settings", ["run.generations=500", "run.generations=2000 output.statistics_every=10",
                                      "run.generations=500 universe.update_probability=1"])
def test_the_error_of_one_active_run_is_the_scatter_of_seeds(life, settings):
    life("active", "universe.size=256", "study.start.seed=1..40", "study.keep_runs=yes", *settings.split(),
         *["universe.update_probability=0.5"] * ("update" not in settings))
    values, errors = np.array([(fit.last_density.value, fit.last_density.error)
                               for run in open_study("active").kept_runs() for fit in fit_runs(run)]).T
    print(ratio := values.std(ddof=1) / np.sqrt(np.mean(errors ** 2)))
    assert ratio == pytest.approx(1, abs=0.35)


def test_a_branch_has_one_last_tenth(life, analyse):
    life("trunk", "run.generations=800", "output.snapshot_every=800")
    life("branch", "--restart=trunk/snapshot-000000000800.h5", "run.generations=1000")
    wanted = np.mean(harness.read_statistics(Path("branch"))["population"][-100:]) / 3200
    assert float(*column(analyse("table", "branch"), "density")) == pytest.approx(wanted)
    assert fit_runs("branch")[0].last_density.value == pytest.approx(wanted)


def test_a_limit_sets_runs_apart_only_where_it_ended_them(life, analyse):
    for seed, limit in (1, 5000), (2, 6000):
        life(f"settled{seed}", "universe.size=8", f"start.seed={seed}", f"run.generations={limit}",
             "run.stop_when_settled=yes")
        life(f"cut{seed}", f"start.seed={seed}", f"run.generations={10 * seed}")
    for name, members in ("settled", [2]), ("cut", [1, 1]):
        assert column(analyse("table", "--mean", f"{name}1", f"{name}2"), "members") == [*map(str, members)]
        assert [fit.runs for fit in fit_runs([f"{name}1", f"{name}2"])] == members


@pytest.mark.parametrize("setting, is_idle", [("start.density=0", True), ("start.density=0.1", False),
                                              ("universe.noise=0.1", False)])
def test_seeds_that_change_nothing_get_a_warning(life, analyse, setting, is_idle):
    life("study", "start.pattern=r-pentomino", "study.start.seed=1..3", "run.generations=5", setting)
    for command in ["table", "--mean"], ["fit"]:
        assert ("the seed changes nothing" in analyse(*command, "study").err) == is_idle


@pytest.mark.parametrize("has_mark", [True, False])
def test_a_census_counts_only_for_its_own_state(life, analyse, tmp_path, has_mark):
    life("out", "start.pattern=2o$2o!", "run.generations=4")
    harness.life(tmp_path, "out", "-o", "out/census.csv", program=CENSUS)
    if not has_mark:
        (tmp_path / "out/census.csv.state").unlink(missing_ok=True)
    census = (tmp_path / "out/census.csv").read_bytes()
    os.utime("out/census.csv", (0, 0))  # as a copy may have it
    assert column(analyse("table", "--census", "out"), "name") == ["block"]
    life("out", "--overwrite", "start.density=0", "run.generations=4")
    assert (tmp_path / "out/census.csv").read_bytes() == census
    assert "run life-census again" in analyse("table", "--census", "out", status=2).err


def test_a_ship_with_a_huge_period_gives_the_same_row_alone_and_as_a_member(life, analyse):
    glider = "universe.rows=1009", "universe.columns=1013", "start.pattern=glider", "run.stop_when_settled=yes"
    life("study", *glider, "study.start.seed=1")
    for every in 1, 100:
        life(f"every{every}", *glider, f"output.statistics_every={every}")
        assert analyse("table", f"every{every}") == analyse("table", "study")
    study = open_study("study")
    assert [study[name][0] for name in ("settled_period", "density", "activity")] == [
        4 * 1009 * 1013, 5 / (1009 * 1013), 4 / (1009 * 1013)]
