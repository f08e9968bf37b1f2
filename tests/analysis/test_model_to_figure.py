"""Lists that vary together, spellings of values, and the figures of Study.plot."""

import csv
import json
import pickle

import h5py
import harness
import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from life_analysis import AnalysisError, AnalysisWarning, open_study

pytestmark = pytest.mark.filterwarnings("ignore:the mean settled_generation")
BIRTHS, SURVIVALS = [0, 0.1, 0.2, 0.4], [1, 0.99, 0.98, 0.96]
SMALL = "universe.size=16", "run.generations=100", "study.start.seed=1..4"
TIED = ("study.universe.birth_6=0|0.1|0.2|0.4", "study.universe.survival_3=1|0.99|0.98|0.96",
        "study.together=birth_6 survival_3")


def run_study(directory, *settings):
    harness.life(directory.parent, *settings, f"output.directory={directory.name}")
    return directory


def rows_of(result):
    return list(csv.DictReader(result.out.splitlines()))


@pytest.fixture(scope="module")
def tied(tmp_path_factory):
    return run_study(tmp_path_factory.mktemp("tied") / "study", *SMALL, *TIED, "study.start.density=0.1|0.2|0.4",
                     "run.stop_when_settled=yes")


def test_tied_lists_are_one_parameter_under_either_name(tied):
    study = open_study(tied)
    means = study.means()
    assert study.dimensions == ["universe.birth_6", "start.density"]
    for name, values in ("birth_6", BIRTHS), ("survival_3", SURVIVALS):
        axes, = study.plot(against=name, show="activity").axes
        assert len(axes.containers) == 3
        for curve, (line, _, _) in enumerate(axes.containers):
            assert line.get_xydata().tolist() == sorted(map(list, zip(values, means["activity"][curve::3])))
    data = study.to_xarray()
    assert data["density"].shape == (4, 3, 4) and data["universe.survival_3"].values.tolist() == SURVIVALS
    assert study.where(survival_3=0.98).choice == {"universe.birth_6": "0.2", "universe.survival_3": "0.98"}
    legend = study.plot(against="density").axes[0].get_legend()
    assert legend.texts[1].get_text() == "birth_6 = 0.1, 4 seeds"
    assert pickle.loads(pickle.dumps(study)).dimensions == study.dimensions


def test_every_command_takes_tied_lists(tied, tmp_path, analyse):
    for option in [], ["--mean"], ["--series"], ["--longest"], ["--unsettled"]:
        pairs = {(float(row["universe.birth_6"]), float(row["universe.survival_3"]))
                 for row in rows_of(analyse("table", *option, tied))}
        assert pairs and pairs <= set(zip(BIRTHS, SURVIVALS)) and (len(pairs) == 4 or option == ["--longest"])
    assert json.loads(analyse("summary", "--json", tied).out)["members"] == 48
    assert len(json.loads(analyse("fit", "--json", tied, "--where=survival_3=0.99").out)["groups"]) == 3
    assert "48 of 48" in analyse("verify", tied).out
    analyse("report", tied, "--where=density=0.4", "-o", tmp_path / "report.html")
    analyse("export", tied, "--where=survival_3=0.99", "--where=density=0.4", "--seed=2", "-o", tmp_path / "start.rle")
    assert "birth_6 = 0.1" in (tmp_path / "start.rle").read_text()
    refused = analyse("plot", tied, "--against=birth_6,survival_3", "-o", tmp_path / "p.png", status=2)
    assert "one parameter" in refused.err


def test_a_pool_with_a_free_grid_unties_them(tied, tmp_path):
    grid = run_study(tmp_path / "grid", *SMALL, "study.universe.birth_6=0.1|0.2", "universe.survival_3=0.5",
                     "start.density=0.4")
    pool = open_study([tied, grid]).where(density=0.4)
    assert "universe.survival_3" in pool.dimensions and len(pool.means()["members"]) == 6
    assert len(pool.plot(against="birth_6", show="density").axes[0].containers) == 5


def test_rules_may_be_tied_to_patterns_and_a_search_to_its_lists(tmp_path, analyse):
    study = ("universe.size=20", "start.density=0.1", "run.stop_when_settled=yes", "study.start.seed=1..3",
             "study.census=yes", "study.universe.rule=HighLife|Life|Life", "study.start.pattern=glider|glider|acorn",
             "study.together=rule pattern")
    kept, search = run_study(tmp_path / "kept", *study), run_study(tmp_path / "search", *study, "study.keep_members=no")
    tables = [[(row["universe.rule"], row["start.pattern"], row["apgcode"], row["count"])
               for row in rows_of(analyse("table", "--census", each))] for each in (kept, search)]
    assert tables[0] == tables[1] and {row[:2] for row in tables[0]} == {
        ("B36/S23", "glider"), ("B3/S23", "glider"), ("B3/S23", "acorn")}


def test_plain_life_lies_at_0_of_a_sweep(tmp_path, analyse):
    life = run_study(tmp_path / "life", *SMALL)
    sweep = run_study(tmp_path / "sweep", *SMALL[:2], "study.start.seed=5..6", "study.universe.birth_6=0|0.2|0.5")
    rows = rows_of(analyse("table", "--mean", life, sweep))
    assert [(row["universe.birth_6"], row["members"]) for row in rows] == [("0", "6"), ("0.2", "2"), ("0.5", "2")]
    assert open_study([life, sweep]).plot(against="birth_6").axes[0].lines[0].get_xdata().tolist() == [0, 0.2, 0.5]
    high = run_study(tmp_path / "high", *SMALL, "universe.rule=HighLife")
    assert open_study([high, sweep]).where(rule="HighLife").settings["universe.birth_6"] == "1"
    assert len(open_study([life, sweep]).where(birth_6="rule")) == 6
    assert len(open_study(life).where(birth_6=0, survival_2=1, birth_3="rule")) == 4


def test_any_spelling_of_a_value_matches(tmp_path, analyse):
    study = run_study(tmp_path / "study", "run.generations=0", "study.universe.size=16|1000",
                      "study.universe.rule=B3/S23|B2/S34H|B2/S34", "study.universe.boundary=torus|dead",
                      "study.start.density=0.25|0.5", "study.start.symmetry=none|D8",
                      "study.start.pattern=glider|acorn", "study.start.flip=none|1,2 3,4")
    members = open_study(study)
    for name, stored, typed in [
            ("rule", "B3/S23", ["Life", "b3/s23", "23/3", "S23/B3"]), ("size", "1000", ["1e3", "1_000"]),
            ("boundary", "dead", ["DEAD"]), ("density", "0.25", [".25", "25%", "1/4", "0.250"]),
            ("symmetry", "D8", ["d8"]), ("pattern", "glider", ["Glider", "2bo$obo$b2o!"]),
            ("flip", "1,2 3,4", ["1,2; 3,4"]),
            ("neighbours", "hexagonal", ["Hexagonal"]), ("row", "centred", ["Centred"])]:
        for spelling in typed:
            assert members.where({name: spelling}).rows.tolist() == members.where({name: stored}).rows.tolist()
    assert members.where(rule="b2/s34h").rows.tolist() == members.where(neighbours="hexagonal").rows.tolist()
    assert len(rows_of(analyse("table", study, "--where=rule=Life"))) == 64
    for wrong in "rule=HighLife", "rule=nonsense", "size=17", "density=half":
        assert "no member has" in analyse("table", study, "--where", wrong, status=2).err


def test_only_the_members_that_are_asked_for_are_read(tmp_path, analyse):
    study = run_study(tmp_path / "study", *SMALL, *TIED, "study.start.density=0.2|0.4")
    run_study(study, "--restart", "study.start.seed=0..5", "study.start.density=0.1|0.2|0.4")
    whole = rows_of(analyse("table", study))
    for wanted in {"start.seed": "0|3"}, {"start.density": "0.1|0.4", "start.seed": "5"}, {"universe.survival_3": "1"}:
        assert rows_of(analyse("table", study, *(f"--where={name}={values}" for name, values in wanted.items()))) == [
            row for row in whole if all(row[name] in values.split("|") for name, values in wanted.items())]
    with h5py.File(study / "study.h5", "r+") as file:
        file["members"][0, 0] = 0
    assert len(rows_of(analyse("table", study, "--where=seed=2"))) == 12
    assert "corrupt" in analyse("table", study, "--where=seed=1", status=1).err


def test_surviving_is_the_share_that_had_not_settled(tied, tmp_path):
    study = open_study(tied)
    shares = np.isnan(study["settled_generation"]).reshape(12, 4)
    assert study.means()["surviving"].tolist() == shares.mean(axis=1).tolist() and 0 < shares.mean() < 1
    assert study.means()["surviving_error"] == pytest.approx(shares.std(axis=1, ddof=1) / 2)
    assert study.plot(against="birth_6", show="surviving").axes[0].lines[0].get_ydata().tolist() == (
        shares.mean(axis=1)[::3].tolist())
    assert np.isnan(open_study(run_study(tmp_path / "blind", *SMALL)).means()["surviving"]).all()


def test_a_missing_curve_is_explained(tmp_path):
    study = open_study(run_study(tmp_path / "twins", *SMALL, "start.damage=3,3",
                                 "study.universe.update_probability=0.5|0.8|1"))
    with pytest.warns(AnalysisWarning, match="no curve for update_probability = 1.*a twin rules that out"):
        study.plot(show="surviving")
    with pytest.warns(AnalysisWarning, match="no point for 1 combination"):
        study.plot(show="surviving", against="update_probability")


def test_members_that_did_not_look_for_cycles_get_a_warning():
    with pytest.warns(AnalysisWarning, match="2 members with chances by count did not look for cycles"):
        open_study(harness.ROOT / "tests/formats/version-2-by-count-study")


def test_slopes_are_those_of_the_mean_series(tmp_path):
    study = open_study(run_study(tmp_path / "decay", "universe.size=16", "universe.update_probability=0.95",
                                 "run.generations=200", "study.start.seed=1..40"))
    series = study.series()
    at = {generation: place for place, generation in enumerate(series["generation"])}
    for name, axes in zip(("activity", "surviving"), study.plot(show="activity-slope,surviving-slope").axes):
        slopes = dict(axes.lines[0].get_xydata().tolist())
        assert min(slopes) == 4 and axes.get_xscale() == "log" and slopes[100] < 0
        for late, early in (40, 10), (100, 25), (89, 22):
            assert slopes[late] == pytest.approx(np.log(series[name][at[late]] / series[name][at[early]])
                                                 / np.log(late / early))


@pytest.mark.parametrize("log, scales", [("x", "log linear"), ("y", "linear log"), ("x,y", "log log"),
                                         (["y", "x"], "log log"), ("none", "linear linear")])
@pytest.mark.parametrize("options", [{"show": "density,settling,excess-density"}, {"against": "density"},
                                     {"scale_x": "density^2"}])
@pytest.mark.filterwarnings("ignore::life_analysis.AnalysisWarning")
def test_log_chooses_the_scales(tied, log, scales, options):
    for axes in open_study(tied).plot(where={"birth_6": 0}, log=log, **options).axes:
        assert f"{axes.get_xscale()} {axes.get_yscale()}" == scales
        points = np.concatenate([np.empty((0, 2)), *(line.get_xydata() for line in axes.lines)])
        for values, (low, high) in zip(points[(points > 1e-12).all(axis=1)].T, (axes.get_xlim(), axes.get_ylim())):
            assert ((low <= values) & (values <= high)).all()


def test_a_phase_diagram_has_the_means_in_their_places(tied):
    study = open_study(tied)
    axes, bar = study.plot(against=("survival_3", "density"), show="surviving").axes
    mesh, = axes.collections
    assert (np.reshape(mesh.get_array(), (3, 4)) == study.means()["surviving"].reshape(4, 3)[::-1].T).all()
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("survival 3", "start density")
    assert bar.get_ylabel() == "share surviving"
    assert axes.get_xlim() == pytest.approx((0.95, 1.005)) and axes.get_yscale() == "log"
    with pytest.raises(AnalysisError, match="cannot be logarithmic"):
        study.plot(against="birth_6,density", log="x")


def test_the_figure_can_be_finished_and_saved_in_the_plain_way(tied, tmp_path):
    figure = open_study(tied).plot(against="birth_6", show="density", scale_y={"density": -1}, critical="birth_6=0.1")
    figure.axes[0].set(xlabel="$p$")
    figure.savefig(tmp_path / "figure.png")
    pixels = np.array(Image.open(tmp_path / "figure.png").convert("L"))
    legend = figure.axes[0].get_legend().get_window_extent()
    assert figure.axes[0].bbox.x1 < legend.x0 < legend.x1 < pixels.shape[1] and pixels[:, -3:].min() == 255
    own = Figure()
    assert open_study(tied).plot(against="density", axes=own.subplots(3)) is own and own.axes[2].containers


@pytest.mark.parametrize("options, cause", [
    ({"log": "z"}, "not x, y"), ({"log": "x,none"}, "not x, y"), ({"show": "densty"}, "not a list of"),
    ({"against": "density,birth_6,size"}, "or two"), ({"against": "density", "fit": True}, "--fit"),
    ({"against": "density,birth_6", "scale_x": "size^1"}, "rescaled"), ({"scale_x": "size"}, "name and a number"),
    ({"against": "density", "show": "activity-slope"}, "takes only"), ({"axes": [Figure().subplots()]}, "2 panels")])
def test_bad_options_are_refused(tied, options, cause):
    with pytest.raises(AnalysisError, match=cause):
        open_study(tied).plot(**options)
