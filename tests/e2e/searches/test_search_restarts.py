"""A search's totals outlive a new run.generations, and damage to study.h5."""
import random
import shutil

import h5py
import pytest
from harness import BUILD, ROOT, contents, life, messages, only_long, refusal, summary
from studies import read_members, read_totals

PLANE = ("universe.size=16", "universe.boundary=open", "run.stop_when_settled=yes", "study.census=yes")
TORUS = ("universe.size=12", "run.stop_when_settled=yes", "run.max_period=50")
TOTALS = "study.keep_members=no"


def assert_equals_fresh_search(directory, *settings):
    life(directory, *settings, TOTALS, "output.directory=fresh")
    assert read_totals(directory / "output") == read_totals(directory / "fresh")


@pytest.mark.parametrize("limit", ["2e6", "forever", "50000"])
def test_a_limit_that_no_member_meets_keeps_all(tmp_path, limit):
    life(tmp_path, *PLANE, TOTALS, "study.start.seed=1..500")
    before = read_totals(tmp_path / "output")
    life(tmp_path, "--restart", f"run.generations={limit}")
    assert summary(tmp_path / "output")["members_computed"] == 0 and read_totals(tmp_path / "output") == before
    assert f"generations = {limit.replace('2e6', '2000000')}\n" in (tmp_path / "output" / "used.ini").read_text()


@pytest.mark.parametrize("model, limit, ranks", [(TORUS, 250, 1), *only_long((PLANE, 2500, 1), (PLANE, 2500, 3))])
def test_a_higher_limit_computes_only_the_members_that_were_cut_off(tmp_path, model, limit, ranks):
    lists = "study.start.seed=1..200|301..400", "study.start.density=0.4|0.5"
    life(tmp_path, *model, TOTALS, f"run.generations={limit}", "study.start.seed=301..400", "study.start.density=0.5")
    life(tmp_path, "--restart", *lists)
    life(tmp_path, *model, *lists, f"run.generations={limit}", "output.directory=kept")
    cut_off = [member for member in read_members(tmp_path / "kept").values() if member["generation"] == limit]
    assert {member["ending"] for member in cut_off} == {0, 1}
    life(tmp_path, "--restart", "run.generations=20000", ranks=ranks)
    assert 0 < summary(tmp_path / "output")["members_computed"] <= len(cut_off) < 200
    assert_equals_fresh_search(tmp_path, *model, *lists, "run.generations=20000")


def test_a_job_may_stop_before_it_has_computed_them(tmp_path):
    life(tmp_path, *PLANE, TOTALS, "study.start.seed=1..30", "run.generations=1500")
    objects = read_totals(tmp_path / "output")["object"]
    (tmp_path / "output" / "stop").touch()
    life(tmp_path, "--restart", "run.generations=4000")
    with h5py.File(tmp_path / "output" / "study.h5") as file:
        assert b"\ncounted,," in file["tally"][:].tobytes() and file.attrs["format_version"] == 4
    assert read_totals(tmp_path / "output")["object"] == objects
    life(tmp_path, "--restart", "run.generations=20000", ranks=2)
    assert_equals_fresh_search(tmp_path, *PLANE, "study.start.seed=1..30", "run.generations=20000")


def test_a_stored_search_that_was_stopped_so_goes_on(tmp_path):
    shutil.copytree(ROOT / "tests" / "formats" / "version-4-higher-limit", tmp_path / "output")
    life(tmp_path, "--restart")
    life(tmp_path, *PLANE, TOTALS, "study.start.seed=1..8", "run.generations=20000", "output.directory=fresh")
    totals, fresh = read_totals(tmp_path / "output"), read_totals(tmp_path / "fresh")
    assert [line[:5] for line in totals["object"]] == [line[:5] for line in fresh["object"]]
    assert (totals["members"], totals["longest"]) == (fresh["members"], fresh["longest"])


@pytest.mark.parametrize("settings, before, after, cause", [
    (PLANE, 100, 5000, "does not know them all"), (TORUS, 20000, 250, "does not know them all"),
    ((*TORUS, "study.census=yes"), 250, 5000, "cannot be taken out of the census")])
def test_totals_are_dropped_only_with_overwrite(tmp_path, settings, before, after, cause):
    search = *settings, "study.start.seed=1..250"
    life(tmp_path, *search, TOTALS, f"run.generations={before}")
    files = contents(tmp_path / "output")
    assert cause in refusal(tmp_path, "--restart", f"run.generations={after}")
    life(tmp_path, "--restart", f"run.generations={after}", "--overwrite", "--check")
    assert contents(tmp_path / "output") == files
    life(tmp_path, "--restart", f"run.generations={after}", "--overwrite")
    assert_equals_fresh_search(tmp_path, *search, f"run.generations={after}")


@pytest.mark.parametrize("settings, before, after", [(PLANE, 20000, 300), ((*TORUS, "study.census=yes"), 40, 5000)])
def test_a_search_that_knows_all_its_members_takes_any_limit(tmp_path, settings, before, after):
    life(tmp_path, *settings, TOTALS, "study.start.seed=1..30", f"run.generations={before}")
    life(tmp_path, "--restart", f"run.generations={after}")
    assert_equals_fresh_search(tmp_path, *settings, "study.start.seed=1..30", f"run.generations={after}")


@pytest.mark.parametrize("flips", [10, *only_long(1500)])
def test_a_flipped_bit_loses_nothing(tmp_path, flips):
    life(tmp_path, *PLANE, TOTALS, "study.start.seed=1..50", "output.directory=sound")
    life(tmp_path, *PLANE, TOTALS, "study.start.seed=1..60", "output.directory=fresh")
    sound = (tmp_path / "sound" / "study.h5").read_bytes()
    used = [place for place, byte in enumerate(sound) if byte]
    choose, warned = random.Random(1), 0
    for place in [0, 12, *choose.sample(used, flips)]:
        shutil.copytree(tmp_path / "sound", tmp_path / "output")
        flipped = bytearray(sound)
        flipped[place] ^= 1 << choose.randrange(8)
        (tmp_path / "output" / "study.h5").write_bytes(flipped)
        done = life(tmp_path, "--restart", "study.start.seed=1..60")
        warned += "goes on from" in done.stderr
        assert "HDF5:" not in done.stderr and summary(tmp_path / "output")["members_computed"] == 10, place
        assert read_totals(tmp_path / "output") == read_totals(tmp_path / "fresh"), place
        shutil.rmtree(tmp_path / "output")
    assert warned > flips / 2


@pytest.mark.parametrize("size", [None, 0, 5000])
def test_a_finished_search_gets_its_file_back(tmp_path, size):
    life(tmp_path, *PLANE, TOTALS, "study.start.seed=1..50")
    before, path = read_totals(tmp_path / "output"), tmp_path / "output" / "study.h5"
    start = path.read_bytes()[:size]
    path.unlink()
    if size is not None:
        path.write_bytes(start)
    assert "goes on from output/study-copy.h5" in messages(life(tmp_path, "--restart", ranks=2), "warning")[0]
    assert read_totals(tmp_path / "output") == before


def test_the_analysis_checks_both_files(tmp_path):
    life(tmp_path, *PLANE, TOTALS, "study.start.seed=1..5")
    for name, hint in ("study-copy.h5", "study-copy.h5: corrupt"), ("study.h5", "writes it again from study-copy.h5"):
        with h5py.File(tmp_path / "output" / name, "r+") as file:
            file["tally"][8] ^= 1
        done = life(tmp_path, "verify", "output", program=BUILD / "bin" / "life-analysis", status=1)
        assert hint in done.stdout + done.stderr


def test_damage_to_both_files_changes_nothing(tmp_path):
    life(tmp_path, *PLANE, TOTALS, "study.start.seed=1..50")
    for name in "study.h5", "study-copy.h5":
        with h5py.File(tmp_path / "output" / name, "r+") as file:
            file["tally"][8] ^= 1
    before = contents(tmp_path / "output")
    assert "corrupt" in messages(life(tmp_path, "--restart", "study.start.seed=1..60", status=1))[0]
    assert contents(tmp_path / "output") == before


def test_overwrite_removes_the_copy(tmp_path):
    life(tmp_path, *PLANE, TOTALS, "study.start.seed=1..5")
    life(tmp_path, "--overwrite", "run.generations=1")
    assert not list((tmp_path / "output").glob("study*"))
