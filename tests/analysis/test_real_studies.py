"""table, open_study and the other commands on studies that life-mpi made, against a naive stepper."""

import csv
import json
import shutil
from collections import Counter

import h5py
import harness
import naive
import numpy as np
import pytest

from life_analysis import AnalysisError, AnalysisWarning, fit_runs, open_study

SIZES, DENSITIES, SEEDS, GENERATIONS = (9, 16), (0.25, 0.5), range(8, 13), 150
RESULTS = "generation,population,checksum,density,activity,settled_generation,settled_period"
SETTLING = "run.stop_when_settled=yes", "run.max_period=20", f"run.generations={GENERATIONS}"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Some members settle and some don't. The lists are out of order, as numbers and as text."""
    directory = tmp_path_factory.mktemp("study")
    harness.life(directory, "study.universe.size=16|9", "study.start.density=0.5|0.25", "study.start.seed=10..12|8|9",
                 "study.census=yes", "study.keep_runs=yes", *SETTLING, ranks=2)
    return directory / "output"


@pytest.fixture(scope="module")
def histories():
    return {(size, density, seed): np.array(list(naive.history(naive.soup(size, size, density, seed), GENERATIONS)))
            for size in SIZES for density in DENSITIES for seed in SEEDS}


@pytest.fixture
def copy(study, tmp_path):
    return shutil.copytree(study, tmp_path / "copy", ignore=shutil.ignore_patterns("member-*"))


@pytest.fixture(params=[3, 4096], ids=["batches", "one-batch"])
def any_batch_size(request, monkeypatch):
    monkeypatch.setattr("life_analysis.files.study_file.MEMBERS_AT_ONCE", request.param)
    monkeypatch.setattr("life_analysis.files.study_file.CENSUS_GAP", request.param)
    monkeypatch.setattr("life_analysis.cli.table_command.ROWS_AT_ONCE", request.param)
    monkeypatch.setattr("life_analysis.estimates.ensemble.MOST_BATCHES", min(32, request.param))


def rows_of(result):
    return list(csv.DictReader(result.out.splitlines()))


def error_of(samples):
    return np.std(samples, axis=0, ddof=1) / len(samples) ** 0.5


def test_table_has_what_a_naive_stepper_finds(study, histories, analyse, any_batch_size):
    result = analyse("table", study)
    assert result.out.startswith(f"universe.size,start.density,start.seed,{RESULTS}\n") and not result.err
    rows = rows_of(result)
    assert [tuple(row.values())[:3] for row in rows] == [tuple(map(str, key)) for key in histories]
    assert {bool(row["settled_period"]) for row in rows} == {False, True}
    for row, history in zip(rows, histories.values()):
        end = int(row["generation"])
        samples = int(row["settled_period"] or end // 10)
        last, before = history[end - samples + 1:end + 1], history[end - samples:end]
        assert (int(row["population"]), row["checksum"]) == (last[-1].sum(), naive.checksum(last[-1], end))
        assert (float(row["density"]), float(row["activity"])) == (last.mean(), (last != before).mean())
        states = [cells.tobytes() for cells in history]
        recurring = [str(at) for at, state in enumerate(states) if state in states[at + 1:at + 21]]
        assert row["settled_generation"] == (recurring or [""])[0]


@pytest.mark.parametrize("options", [(), ("--mean",), ("--where", "size=9", "--where", "Start.Seed=9|12")])
def test_ordinary_runs_give_the_same_text(study, analyse, options):
    assert analyse("table", *options, *study.glob("member-*")).out == analyse("table", *options, study).out


def test_means_are_those_of_the_rows(study, analyse, any_batch_size):
    members, result = rows_of(analyse("table", study)), analyse("table", "--mean", study)
    assert result.out.startswith("universe.size,start.density,members,density,density_error,activity,activity_error,"
                                 "settled_generation,settled_generation_error,susceptibility,susceptibility_error,"
                                 "moment_ratio,moment_ratio_error,surviving,surviving_error\n")
    assert "that did not settle" in result.err and len(rows_of(result)) == 4
    for first, mean in zip(range(0, 20, 5), rows_of(result)):
        assert list(mean.values())[:3] == [*list(members[first].values())[:2], "5"]
        for name in ("density", "activity", "settled_generation"):
            values = [float(row[name]) for row in members[first:first + 5] if row[name]]
            assert float(mean[name]) == pytest.approx(np.mean(values))
            assert float(mean[f"{name}_error"] or "nan") == pytest.approx(
                error_of(values) if len(values) > 1 else np.nan, nan_ok=True)


def test_series_are_the_means_over_the_seeds(study, histories, analyse, any_batch_size):
    part = open_study(study).where({"start.density": 0.5}, rows=16)
    series, each = part.series(), part.member_series()
    cells, time = np.array([histories[16, 0.5, seed] for seed in SEEDS]), series["generation"]
    assert time.tolist() == [0, *sorted({round(10 ** (k / 20)) for k in range(44)}), GENERATIONS]
    activity = (cells[:, time] != cells[:, time - 1]).mean(axis=(2, 3))
    activity[:, 0] = np.nan
    for name, values in [("density", cells[:, time].mean(axis=(2, 3))), ("activity", activity)]:
        assert each[name] == pytest.approx(values, nan_ok=True)
        for column, samples in [(name, values), (f"excess_{name}", values - part[name][:, None])]:
            assert series[column] == pytest.approx(samples.mean(axis=0), nan_ok=True)
            assert series[f"{column}_error"] == pytest.approx(error_of(samples), nan_ok=True)
    ensemble = part.ensemble()
    assert np.average(ensemble.batches["density"], 0, ensemble.weights) == pytest.approx(series["density"])
    assert np.average(ensemble.limits, 0, ensemble.weights) == pytest.approx(part.mean("density").value)
    printed = rows_of(analyse("table", "--series", study))[-len(time):]
    assert [float(row["excess_density"]) for row in printed] == series["excess_density"].tolist()
    assert list(printed[0].values())[:3] == ["16", "0.5", "0"] and not printed[0]["activity"]


def test_census_is_the_sum_of_the_members(study, analyse, any_batch_size):
    part = open_study(study).where(size=16, density=0.5)
    counts = [Counter({row["apgcode"]: int(row["count"]) for row in csv.DictReader(harness.life(
        run.path, ".", program=harness.BUILD / "bin/life-census").stdout.splitlines())}) for run in part.kept_runs()]
    census = part.census()
    assert dict(zip(census["apgcode"], census["count"])) == sum(counts, Counter()) and len(counts) == 5
    assert census["apgcode"][-1] == "unsettled" and np.isnan(census["share"][-1])
    found = np.array([[count[code] for code in census["apgcode"][:-1]] for count in counts])
    share, objects = found.sum(axis=0) / found.sum(), found.sum(axis=1, keepdims=True)
    assert census["share"][:-1] == pytest.approx(share) and (np.diff(share) <= 0).all()
    assert census["share_error"][:-1] == pytest.approx(error_of(found - share * objects) / objects.mean())
    assert census["per_member_error"][:-1] == pytest.approx(error_of(found))
    assert rows_of(analyse("table", "--census", study))[-1]["count"] == str(census["count"][-1])


def test_notebook_columns(study):
    whole = open_study(study / "study.h5")
    assert list(whole.table()) == [*whole.parameters, *RESULTS.split(",")] and len(whole) == 20
    assert whole["start.seed"].tolist() == [*SEEDS] * 4 and whole["start.density"].tolist()[4:6] == [0.25, 0.5]
    assert [part.choice for part in whole.where(size=[9, 16], density="0.50").combinations()] == [
        {"universe.size": size, "start.density": "0.5"} for size in ("9", "16")]
    assert whole.where(size=9).settings["universe.columns"] == "9" and "universe.columns" not in whole.settings
    assert whole.where(rule="B3/S23")["generations"].tolist() == [GENERATIONS] * 20, "a fixed setting is a column too"
    for call, complaint in [(whole.series, "differ in universe.size, start.density"), (whole.census, "differ in"),
                            (lambda: whole.where(size=10), "values are 9, 16"), (lambda: whole["kernel"], "none of")]:
        with pytest.raises(AnalysisError, match=complaint):
            call()


def test_summary_fit_and_verify(study, analyse):
    summary = json.loads(analyse("summary", "--json", study).out)
    settled = ~np.isnan(open_study(study)["settled_period"])
    assert (summary["members_done"], summary["complete"], summary["endings"]["settled"]) == (20, True, settled.sum())
    assert summary["lists"]["start.seed"] == [*map(str, SEEDS)] and "of side 9 | 16" in analyse("summary", study).out
    fits = json.loads(analyse("fit", "--json", study).out)["groups"]
    for fit, mean in zip(fits, rows_of(analyse("table", "--mean", study)), strict=True):
        assert fit["settings"] == dict(list(mean.items())[:2]) and fit["runs"] == 5
        assert fit["final_density"] == pytest.approx({"value": float(mean["density"]),
                                                      "error": float(mean["density_error"])})
    verdicts = analyse("verify", study).out
    assert "20 of 20 members" in verdicts and verdicts.count("as study.h5 records it") == 20


@pytest.mark.parametrize("name, index", [("members", (7, 4)), ("members", (7, 12)), ("members", (7, 13)),
                                         ("choices", (7, 0)), ("population", (7, 30)), ("changes", (7, 1)),
                                         ("census", None), ("generation", -1), ("lists/start.seed", 0)])
def test_damage_is_reported(copy, analyse, name, index):
    with h5py.File(copy / "study.h5", "r+") as file:
        index = file["members"][:, 13][file["members"][:, 14].argmax()] if index is None else index
        file[name][index] = b"7" if "lists" in name else file[name][index] ^ (1 << 40 if name == "members" else 1)
    for command in ("verify", "table", "summary"):
        assert "study.h5: corrupt" in analyse(command, copy, status=1).err


def test_a_killed_study_gives_the_members_that_are_whole(study, copy, analyse):
    with h5py.File(copy / "study.h5", "r+") as file:
        file["members"][:6, 0] = 0
    assert "summary.json counts 20" in analyse("verify", copy, status=1).err
    (copy / "summary.json").unlink()
    assert "14 of 20" in analyse("verify", copy).out
    with h5py.File(copy / "study.h5", "r+") as file:
        file["population"][19] = 0
    result = analyse("table", copy)
    assert "only 13 of 20 members" in result.err and len(rows_of(result)) == 13
    assert set(result.out.splitlines()) < set(analyse("table", study).out.splitlines())
    with h5py.File(copy / "study.h5", "r+") as file:
        file["members"][:] = 0
    assert not rows_of(analyse("table", copy)) and not rows_of(analyse("table", "--mean", copy))
    assert "0 of 20 done" in analyse("summary", copy).out
    for words in (["fit"], ["report", "-o", copy / "r.html"], ["plot", "--against", "size", "-o", copy / "p.png"]):
        assert "no member is finished" in analyse(*words, copy, status=2).err


def test_a_kept_run_that_is_another_members_fails_verify(study, copy, analyse):
    shutil.copytree(study / "member-000003", copy / "member-000004")
    assert "member-000004: does not end in the state" in analyse("verify", copy, status=1).err


def test_studies_are_pooled_and_a_longer_list_is_sorted(tmp_path, analyse):
    def run(name, seeds, generations, *options):
        harness.life(tmp_path, "universe.size=8", f"study.start.seed={seeds}", f"study.run.generations={generations}",
                     f"output.directory={name}", *options)
        return tmp_path / name

    largest = 2 ** 64 - 1
    whole = run("whole", f"1..3|{largest}", "0|30|100")
    run("grown", f"{largest}|2", "30")
    grown, other = run("grown", f"{largest}|2|1", "30|100|0", "--restart"), run("other", "2..3", "0|30|100")
    assert open_study(whole)["seed"].tolist() == [1, 2, 3, largest] * 3
    pooled = analyse("table", "--mean", grown, other)
    assert pooled.out == analyse("table", "--mean", whole).out and "3 members with the same settings" in pooled.err
    assert [row["activity"] for row in rows_of(pooled)][0] == "", "nothing has changed by generation 0"
    with pytest.warns(AnalysisWarning, match="same settings"):
        series = open_study([other, grown]).where(generations=30).series()
    assert series["generation"][-2:].tolist() == [28, 30]
    assert series["density"] == pytest.approx(open_study(whole).where(generations=30).series()["density"])


def test_sparse_and_unfinished_runs_in_a_table(tmp_path, make, analyse):
    harness.life(tmp_path, "start.pattern=2o$2o$2b2o$2b2o!", "run.stop_when_settled=yes", "output.directory=beacon",
                 "output.statistics_every=2 per decade")
    assert float(rows_of(analyse("table", tmp_path / "beacon"))[0]["density"]) == 7 / 3200
    make.statistics(tmp_path / "killed", (10, 10), [0, 50, 95, 100], np.array([90, 50, 30, 20]), spare_rows=3)
    result = analyse("table", tmp_path / "killed")
    assert result.out.splitlines()[1] == "100,20,,0.25,0.15,," and "only 2 of its last 10" in result.err


def test_users_text_stays_text(tmp_path, make, analyse):
    names = ['<b>"a", $x$;\udcff.rle', "plain.rle"]
    for name, cells in zip(names, ("3o!", "2o$2o!")):
        (tmp_path / name).write_text(cells)
    harness.life(tmp_path, f"study.start.pattern={'|'.join(names)}", "universe.size=8", "run.generations=4")
    assert [row["start.pattern"] for row in rows_of(analyse("table", tmp_path / "output"))] == [
        str(tmp_path / name).replace("\udcff", r"\xff") for name in names]
    analyse("plot", tmp_path / "output", "--against", "pattern", "-o", tmp_path / "p.svg")
    analyse("report", tmp_path / "output", "-o", tmp_path / "r.html")
    assert "<b>" not in (tmp_path / "r.html").read_text() and "&lt;b&gt;" in (tmp_path / "r.html").read_text()
    for row, pattern in enumerate(["=1+1", "@a", "-b", "+c"], -4):
        make.statistics(tmp_path / f"run{row}", (8, 8), [0], np.array([1]), pattern=pattern, row=row)
    assert {(row["start.pattern"], row["start.row"]) for row in rows_of(analyse("table", *tmp_path.glob("run*")))} == {
        ("'=1+1", "-4"), ("'@a", "-3"), ("'-b", "-2"), ("'+c", "-1")}


@pytest.mark.long
def test_report_keeps_the_combinations_apart(study, tmp_path, analyse):
    analyse("report", study, "--where", "size=16", "-o", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert "<h1>life-mpi: square, of side 9 | 16, torus; B3/S23, moore; density 0.25 | 0.5, seed 8 | 9" in page
    assert page.count("<h2>Census") == page.count("<h3>") == 2 and "Census: size = 16, density = 0.5, 5 members" in page


@pytest.mark.parametrize("words, complaint", [
    ("csv", "where one run is needed"), ("image -o o.png", "a study"),
    ("plot -o o.png --against rule", "universe.size, start.density"),
    ("plot -o o.png --against seed", "other than the seed"), ("plot -o o.png --against size --show tail", "takes only"),
    ("plot -o o.png --show heat", "not a list of"), ("table --where size", "not a setting and a value"),
    ("table --where size=3", "no member has"), ("correlation --series", "keep_runs"), ("plot -o link.png", "inputs")])
def test_bad_requests(copy, analyse, monkeypatch, words, complaint):
    monkeypatch.chdir(copy)
    (copy / "link.png").symlink_to("study.h5")
    before = harness.contents(copy)
    assert complaint in analyse(*words.split(), ".", status=2).err and harness.contents(copy) == before


def test_a_study_is_not_averaged_with_ordinary_runs(study, tmp_path):
    harness.life(tmp_path, "universe.size=9", "start.density=0.5", *SETTLING)
    assert len(open_study([study, tmp_path / "output"]).where(size=9, density=0.5)) == 6
    with pytest.raises(AnalysisError, match="give one or the other"):
        fit_runs([study, tmp_path / "output"])


@pytest.mark.long
def test_a_study_is_read_while_it_runs(tmp_path, analyse):
    with harness.running(tmp_path, "universe.size=64", "study.start.seed=1..50000", "study.census=yes",
                         "run.generations=3000", "output.checkpoint_every=1s", ranks=2):
        harness.wait_until((tmp_path / "output/study.h5").exists)
        early = harness.wait_until(lambda: rows_of(analyse("table", tmp_path / "output")), 0.3)
        harness.wait_until(lambda: len(rows_of(analyse("table", tmp_path / "output"))) > len(early), 0.3)
    late = {row["start.seed"]: row for row in rows_of(analyse("table", tmp_path / "output"))}
    assert all(late[row["start.seed"]] == row for row in early)
    assert "killed" in analyse("summary", tmp_path / "output").out


@pytest.mark.parametrize("keeps", ["yes", "no"])
def test_a_pattern_on_a_torus_and_on_the_plane_has_both_sizes(tmp_path, keeps):
    harness.life(tmp_path, "start.pattern=diehard", "study.universe.boundary=torus|open", "run.stop_when_settled=yes",
                 f"study.keep_members={keeps}")
    study = open_study(tmp_path / "output").longest()
    found = zip(study["universe.boundary"], study["universe.rows"], study["universe.columns"])
    assert sorted(found) == [("open", 3, 8), ("torus", 40, 80)]


def test_a_search_on_a_torus_and_on_the_plane_has_one_size_with_members_that_did_not_settle(tmp_path):
    harness.life(tmp_path, "study.universe.boundary=torus|open", "run.stop_when_settled=yes", "study.keep_members=no",
                 "start.density=0.08", "run.generations=30", "study.start.seed=1..20")
    study = open_study(tmp_path / "output")
    assert study.dimensions == ["universe.boundary"] and study.settings["universe.columns"] == "80"
    assert all(0 < part.unsettled()["members"][1] < 20 for part in study.combinations())
