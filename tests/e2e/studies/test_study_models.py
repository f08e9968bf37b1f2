"""A study never mixes models, and records each member with its settings as used and its last generation."""
import configparser
import shutil
import zlib

import h5py
import naive
import pytest
from harness import ROOT, TIMEOUT, contents, life, messages, only_long, refusal, running, summary, wait_until
from studies import assert_equals_run, read_last_points, read_members

GLIDER = "x = 3, y = 3, rule = {}\nbo$2bo$3o!\n"


def read_models(directory):
    with h5py.File(directory / "study.h5") as file:
        assert file.attrs["models_checksum"] == zlib.crc32(file["models"][:].tobytes())
        return [dict(line.split("=", 1) for line in text.decode().splitlines()) for text in file["models"][:].flat]


@pytest.mark.parametrize("lists", [("study.start.pattern=g.rle|acorn",),
                                   ("study.start.pattern=acorn|g.rle", "study.universe.rule=B3/S23|B36/S23"),
                                   *only_long((("start.pattern=g.rle", "study.universe.rule=B3/S23|B36/S23"),))])
def test_a_pattern_with_an_edited_header_is_refused(tmp_path, lists):
    (tmp_path / "g.rle").write_text(GLIDER.format("B3/S23:T30,20"))
    life(tmp_path, *lists, "start.density=0.2", "run.generations=5", "study.start.seed=1..2")
    before = contents(tmp_path / "output")
    edits = {"B3/S23:P30,20": "universe.boundary", "B3/S23:T31,20": "universe.columns"}
    for header, setting in (edits | ({} if len(lists) > 1 else {"B36/S23:T30,20": "universe.rule"})).items():
        (tmp_path / "g.rle").write_text(GLIDER.format(header))
        assert setting in refusal(tmp_path, "--restart", "study.start.seed=1..4")
        assert contents(tmp_path / "output") == before
    (tmp_path / "g.rle").write_text("#C Only the spelling differs.\n" + GLIDER.format("23/3:T30,20"))
    life(tmp_path, "--restart", "study.start.seed=1..4")


@pytest.mark.long
def test_a_header_that_is_edited_while_the_study_runs(tmp_path):
    (tmp_path / "g.rle").write_text(GLIDER.format("B3/S23"))
    with running(tmp_path, "study.start.pattern=glider|g.rle", "universe.size=400", "run.kernel=reference") as job:
        wait_until((tmp_path / "output" / "used.ini").exists)
        (tmp_path / "g.rle").write_text(GLIDER.format("B36/S23"))
        assert job.wait(TIMEOUT) == 2
    assert "universe.rule=B36/S23" in (tmp_path / "job.log").read_text()
    assert list(read_members(tmp_path / "output")) == [0]


@pytest.mark.parametrize("given, pattern", [
    ((), "[study]\nstart.pattern = a/p.rle | b/p.rle | glider"),
    (("s.ini",), "[study]\nstart.pattern = a/p.rle | b/p.rle"),
    *only_long(((), "[start]\npattern = a/p.rle"),
               (("output/used.ini",), "[study]\nstart.pattern = a/p.rle | b/p.rle"))])
def test_a_study_goes_on_after_its_project_was_renamed(tmp_path, given, pattern):
    old, new = tmp_path / "old", tmp_path / "new"
    for folder, cells in ("a", "3o!"), ("b", "4o!"):
        (old / folder).mkdir(parents=True)
        (old / folder / "p.rle").write_text(cells)
    (old / "s.ini").write_text(f"[start]\ndensity = 0.1\n[run]\ngenerations = 9\n{pattern}\n")
    life(old, "s.ini", "study.start.seed=1..2")
    old.rename(new)
    life(new, *given, "--restart", "study.start.seed=1..3")
    life(new, "s.ini", "study.start.seed=1..3", "output.directory=whole")
    grown, whole = ({member["settings"]: member for member in read_members(new / name).values()}
                    for name in ("output", "whole"))
    assert grown == whole and summary(new / "output")["members_computed"] == len(whole) // 3
    new.rename(old)
    (old / "a" / "p.rle").write_text("5o!")
    assert "other cells" in refusal(old, *given, "--restart", "study.start.seed=1..4")


@pytest.mark.parametrize("lists", [
    ("study.universe.rule=B3/S23 | B2/S34H:P20,10 | R2,C0,M1,S5..9,B6..8,NM",),
    ("study.start.pattern=none | g.rle", "study.universe.noise=0.25")])
def test_every_member_has_its_settings_as_used(tmp_path, lists):
    (tmp_path / "g.rle").write_text(GLIDER.format("B2/S1V:P30,20"))
    life(tmp_path, *lists, "run.generations=1")
    members, models = read_members(tmp_path / "output"), read_models(tmp_path / "output")
    assert len(models) == len(members)
    for member, model in zip(members.values(), models):
        life(tmp_path, *member["settings"], "run.generations=1", "output.directory=lone", "--overwrite")
        used = configparser.ConfigParser()
        used.read(tmp_path / "lone" / "used.ini")
        wanted = {f"universe.{key}": value for key, value in used["universe"].items()}
        known = dict(setting.split("=", 1) for setting in member["settings"]) | model
        assert (wanted | {"start.density": used["start"]["density"]}).items() <= known.items()


@pytest.mark.parametrize("settling", ["no", "yes"])
def test_a_series_has_its_last_generation(tmp_path, settling):
    life(tmp_path, "universe.size=12", "study.run.generations=0|37|701", "study.start.seed=1..4",
         f"run.stop_when_settled={settling}", "run.max_period=50", ranks=2)
    members, last = read_members(tmp_path / "output"), read_last_points(tmp_path / "output")
    for number, member in members.items():
        generations, seed = (int(setting.split("=")[1]) for setting in member["settings"])
        counts = naive.run(naive.soup(12, 12, seed=seed), generations)[1]
        assert last[number] == (counts["population"][-1], counts["births"][-1] + counts["deaths"][-1])
    assert any(member["generation"] < 701 for member in list(members.values())[8:]) == (settling == "yes")


def test_a_damaged_last_point_is_computed_again(tmp_path):
    life(tmp_path, "study.start.seed=1..3")
    before = read_last_points(tmp_path / "output")
    with h5py.File(tmp_path / "output" / "study.h5", "r+") as file:
        file["extra/last_changes"][1] += 1
    assert "1 corrupt member" in messages(life(tmp_path, "--restart"), "warning")[0]
    assert read_last_points(tmp_path / "output") == before


def test_the_released_study_grows_and_gains_the_newer_columns(tmp_path):
    shutil.copytree(ROOT / "tests" / "formats" / "version-2-study", tmp_path / "output")
    before = read_members(tmp_path / "output")
    for sizes in "8|9|10|160|11", "8|9|10|160|11|12":
        assert not life(tmp_path, "--restart", f"study.universe.size={sizes}", ranks=2).stderr
    life(tmp_path, "output/used.ini", "output.directory=whole")
    assert before.items() < read_members(tmp_path / "output").items() == read_members(tmp_path / "whole").items()
    assert read_last_points(tmp_path / "output") == [(-1, -1)] * 3 + read_last_points(tmp_path / "whole")[3:]
    assert read_models(tmp_path / "output") == read_models(tmp_path / "whole")


def test_the_interval_of_the_statistics_is_obeyed(tmp_path):
    assert not life(tmp_path, "study.start.seed=1..2", "study.run.generations=45", "output.statistics_every=10").stderr
    assert not life(tmp_path, "--restart", "study.run.generations=45|70").stderr
    members = read_members(tmp_path / "output")
    assert [list(members[number]["series"]) for number in (1, 3)] == [list(range(0, 45, 10)), list(range(0, 71, 10))]
    life(tmp_path, *members[3]["settings"], "output.directory=lone")
    assert_equals_run(members[3], tmp_path / "lone")
    assert "every 10 generations" in refusal(tmp_path, "--restart", "output.statistics_every=5")


@pytest.mark.parametrize("settings", [("output.statistics_every=1",),
                                      ("output.statistics_every=10", "run.stop_when_settled=yes")])
def test_an_interval_that_is_not_obeyed_gets_a_warning(tmp_path, settings):
    (warning,) = messages(life(tmp_path, "study.start.pattern=block", *settings), "warning")
    assert "output.statistics_every" in warning and "20 points per decade" in warning
    assert not life(tmp_path, "output/used.ini", "output.directory=again").stderr


@pytest.mark.parametrize("settings, warns", [
    (("start.pattern=r-pentomino",), True), (("start.density=1",), True),
    (("study.start.pattern=none|glider",), True), (("start.pattern=glider", "study.universe.noise=0|0.1"), False),
    (("start.pattern=glider", "study.start.density=0|0.1"), False)])
def test_a_seed_that_changes_nothing_gets_a_warning(tmp_path, settings, warns):
    done = life(tmp_path, "--check", *settings, "study.start.seed=1..8")
    assert ("the seed changes nothing" in done.stderr) == warns


def test_a_ship_whose_way_round_is_longer_than_the_ring(tmp_path):
    life(tmp_path, "universe.size=300", "study.start.pattern=glider", "run.stop_when_settled=yes",
         "run.generations=9999")
    (member,) = read_members(tmp_path / "output").values()
    assert (member["settled_generation"], member["settled_period"]) == (0, 1200)
    assert (member["population_sum"], member["changes_sum"]) == (5 * member["samples"], 4 * member["samples"])
    assert set(list(member["series"].values())[1:]) == set(read_last_points(tmp_path / "output")) == {(5, 4)}


@pytest.mark.parametrize("ranks", [None, *only_long(2)])
def test_a_ship_that_brushes_an_oscillator_on_every_lap(tmp_path, ranks):
    """The counts repeat only with the whole universe, after 1200 generations."""
    shared = "universe.rows=48", "universe.columns=600", "run.stop_when_settled=yes"
    pattern = "start.pattern=300bbo2bo$300bo$300bo3bo$300b4o5$102bo4bo$100b2ob4ob2o$102bo4bo!"
    life(tmp_path, *shared, f"study.{pattern}", f"study.ranks_per_member={ranks or 1}", ranks=ranks)
    life(tmp_path, *shared, pattern, "output.directory=lone", "output.map_every=never")
    (member,) = read_members(tmp_path / "output").values()
    assert member["samples"] == 1200
    assert_equals_run(member, tmp_path / "lone")


def test_a_slow_member_heeds_the_wall_time(tmp_path):
    life(tmp_path, "universe.size=8192", "universe.rule=R100,C0,M1,S10000..20000,B10000..15000,NC",
         "study.start.seed=1..2", "run.generations=1e6", "run.walltime=1s", "output.checkpoint_every=never",
         "run.skip_settled=no")
    ending = summary(tmp_path / "output")
    assert ending["stopped_by"] == "walltime" and ending["members_done"] == 0
    assert ending["cell_updates_per_second"] * ending["seconds"]["evolve"] < 63 * 8192**2
