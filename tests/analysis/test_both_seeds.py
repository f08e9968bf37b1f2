"""Means and errors where start.seed and start.chance_seed are both listed."""

import csv
import json
from dataclasses import replace

import harness
import numpy as np
import pytest

from life_analysis import AnalysisWarning, Estimate, fit_runs, open_study
from life_analysis.estimates.averages import RunningMean, grouped_means
from life_analysis.estimates.shared_seeds import SharedSeeds

FORGETS_ITS_SOUP = ("universe.size=32 run.generations=500 universe.birth_0=0.1 universe.birth_3=0.5 "
                    "universe.survival_2=0.5 universe.survival_3=0.5").split()


def rows_of(result):
    return list(csv.DictReader(result.out.splitlines()))


def scatter_over_error(estimates):
    known = np.array([(found.value, found.error) for found in estimates if found and found.error])
    assert len(known) >= 0.8 * len(estimates)
    return known[:, 0].std(ddof=1) / np.sqrt(np.mean(known[:, 1] ** 2))


def test_members_that_forget_their_soup_count_by_their_draws(tmp_path, analyse):
    harness.life(tmp_path, *FORGETS_ITS_SOUP, "study.start.seed=1..5", "study.start.chance_seed=1..20")
    study = open_study(tmp_path / "output")
    by_draws = study["density"].reshape(20, 5)
    assert np.ptp(by_draws, axis=1).max() == 0
    error = by_draws[:, 0].std(ddof=1) / 20 ** 0.5
    row, = rows_of(analyse("table", "--mean", tmp_path / "output"))
    assert (row["members"], float(row["density_error"])) == ("100", pytest.approx(error))
    fit, = json.loads(analyse("fit", "--json", tmp_path / "output").out)["groups"]
    assert fit["last_density"]["error"] == pytest.approx(error) == study.mean("density").error
    last = study.member_series()["density"][::5, -1]
    assert study.series()["density_error"][-1] == pytest.approx(last.std(ddof=1) / 20 ** 0.5)
    assert study.to_xarray()["density"].shape == (20, 5)


def test_draws_that_all_share_get_a_warning(tmp_path):
    harness.life(tmp_path, *FORGETS_ITS_SOUP, "study.start.seed=1..3", "start.chance_seed=7")
    with pytest.warns(AnalysisWarning, match="all have the same start.chance_seed"):
        open_study(tmp_path / "output")


def test_without_chance_each_soup_counts_once(tmp_path):
    study = "universe.size=12", "run.stop_when_settled=yes", "study.census=yes", "study.start.seed=1..6"
    harness.life(tmp_path, *study, "study.start.chance_seed=1..3")
    harness.life(tmp_path, *study, "output.directory=once")
    with pytest.warns(AnalysisWarning, match="12 members only repeat others"):
        thrice, once = open_study(tmp_path / "output"), open_study(tmp_path / "once")
    assert thrice.mean("density").error == pytest.approx(once.mean("density").error)
    assert thrice.census()["share_error"].tolist() == once.census()["share_error"].tolist()


def test_a_search_keeps_each_chance_seed_apart(tmp_path, analyse):
    harness.life(tmp_path, "universe.size=8", "universe.birth_6=0.5", "study.keep_members=no", "study.start.seed=1..3",
                 "study.start.chance_seed=1..2")
    assert [row["start.chance_seed"] for row in rows_of(analyse("table", "--unsettled", tmp_path / "output"))] == [
        "1", "1", "2", "2"]


@pytest.mark.parametrize("soups, draws", [(10, 10), (30, 4), (6, 40)])
@pytest.mark.parametrize("scatters", [(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 0), (0.3, 0.3, 1)])
def test_errors_match_a_planted_scatter(soups, draws, scatters):
    """Each of 400 studies is a stretch of the samples, and a point of the curves. A tenth of the members is missing."""
    chance, repeats = np.random.default_rng(1), 400
    seeds = SharedSeeds(*np.indices((soups, draws)).reshape(2, -1))[chance.random(soups * draws) > 0.1]
    values = sum(scatter * chance.normal(size=(repeats, index.max() + 1))[:, index] for scatter, index in
                 zip(scatters, (seeds.soups, seeds.draws, np.arange(len(seeds.soups)))))
    means, errors = grouped_means(values.ravel(), np.arange(repeats) * values.shape[1],
                                  seeds[np.tile(np.arange(values.shape[1]), repeats)])
    assert 0.78 < scatter_over_error([*map(Estimate, means, errors)]) < 1.15
    running = RunningMean(repeats, seeds)
    for part in np.array_split(values.T, 3):
        running.add(part)
    assert running.error == pytest.approx(errors)
    stand_ins = running.stand_ins(slice(None))
    assert stand_ins.mean(axis=0) == pytest.approx(means)
    assert np.sqrt(stand_ins.var(axis=0, ddof=1).mean() / len(stand_ins)) == pytest.approx(means.std(), rel=0.3)


@pytest.mark.long
@pytest.mark.filterwarnings("ignore::life_analysis.AnalysisWarning")
@pytest.mark.parametrize("model, has_fits", [
    (("universe.size=16", "run.generations=100", *FORGETS_ITS_SOUP[2:]), False),
    (("universe.size=16", "run.generations=100", "universe.update_probability=0.8"), False),
    (("universe.size=96", "run.generations=400", "start.density=0.375", "universe.update_probability=0.99"), True)])
def test_errors_match_the_scatter_of_repeated_studies(tmp_path, model, has_fits):
    """Each study has 8 soups and 8 sequences of draws of its own. The scatter of 100 is uncertain by 7%. Where
    neither seed matters by itself, the errors of so few are too large by a sixth, which makes the ratio 0.86."""
    pairs = [(first + soup, first + draws) for first in range(0, 800, 8) for soup in range(8) for draws in range(8)]
    (tmp_path / "pairs.ini").write_text("[study]\ntogether = seed chance_seed\n" + "".join(
        f"start.{name} = {'|'.join(map(str, seeds))}\n" for name, seeds in zip(("seed", "chance_seed"), zip(*pairs))))
    harness.life(tmp_path, "pairs.ini", *model)
    whole = open_study(tmp_path / "output")
    parts = [replace(whole, rows=rows) for rows in np.split(whole.rows, 100)]
    series = [part.series() for part in parts]
    ratios = {name: scatter_over_error([part.mean(name) for part in parts]) for name in ("density", "activity")}
    for point in 0, 3, 20:
        ratios[f"density {point}"] = scatter_over_error([Estimate(each["density"][point], each["density_error"][point])
                                                         for each in series])
    slopes = [part.ensemble().slope("activity") for part in parts]
    ratios["slope"] = scatter_over_error([Estimate(values[10], errors[10]) for _, values, errors in slopes])
    if has_fits:
        # A few of these short series hardly determine the fit. Their errors say so, and would dominate a mean.
        exponents = [found.exponent for part in parts if (found := fit_runs(part, 10)[0].relaxation)]
        ratios["exponent"] = np.std([each.value for each in exponents]) / np.median([each.error for each in exponents])
    print(ratios)
    assert all(0.65 < ratio < 1.2 for ratio in ratios.values())
