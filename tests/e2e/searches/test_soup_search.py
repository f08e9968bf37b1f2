"""Studies that keep no members, and the path that small soups on the plane take instead of a job."""
import shutil
import subprocess
import time

import naive
import pytest
from harness import (BUILD, ROOT, TIMEOUT, contents, kill, life, only_long, refusal, running, summary,
                     wait_until)
from life_analysis import open_study
from studies import read_last_points, read_members, read_totals, totals_of

SOUPS = ("universe.size=16", "universe.boundary=open", "run.stop_when_settled=yes",
         "study.census=yes")
SEARCH = (*SOUPS, "study.keep_members=no")
AS_JOBS = "run.skip_settled=no"


def members_done(directory):
    path = directory / "output"
    return int(read_totals(path).get("members", [(0, 0)])[0][1]) if (path / "study.h5").exists() else 0


@pytest.mark.parametrize("seeds, lists", [
    ("1..20", "study.start.symmetry=none|D8|D2_x"),
    ("1..6", "study.run.generations=0|300|1200 study.start.density=0|0.4"),
    # One lives beyond the first look for growth, one is left to a job, and one leaves a switch engine.
    ("31725|39847|97471", ""),
    ("6..8", "universe.rule=B3/S2-i34q"),
    *only_long(("1..1000", ""), ("1..100", "study.start.symmetry=C2|C4|D2|D4|D4_x"),
               ("1..40", "run.generations=20000 study.universe.rule=B36/S23|B368/S245|B3/S2-i34q"),
               ("1..30", "study.start.density=0.05|0.9|1 run.max_period=3"))])
def test_a_soup_has_the_results_of_its_job(tmp_path, seeds, lists):
    settings = f"study.start.seed={seeds}", *lists.split()
    life(tmp_path, *SOUPS, *settings, AS_JOBS, "output.directory=jobs")
    life(tmp_path, *SOUPS, *settings, "output.directory=soups")
    life(tmp_path, *SEARCH, *settings, ranks=3)
    members = read_members(tmp_path / "jobs")
    assert read_members(tmp_path / "soups") == members
    assert read_last_points(tmp_path / "soups") == read_last_points(tmp_path / "jobs")
    assert read_totals(tmp_path / "output") == totals_of(members)
    assert summary(tmp_path / "output")["objects_counted"] == summary(tmp_path / "jobs")["objects_counted"]


def test_so_has_a_soup_that_is_wider_than_a_word(tmp_path):
    settings = *SOUPS[1:], "universe.rows=70", "universe.columns=128", "study.start.seed=1..4"
    life(tmp_path, *settings, AS_JOBS, "output.directory=jobs")
    life(tmp_path, *settings)
    assert read_members(tmp_path / "output") == read_members(tmp_path / "jobs")


def test_the_longest_lives_are_picked_from_all(tmp_path):
    life(tmp_path, *SOUPS, "study.start.seed=1..3000", "output.directory=all")
    life(tmp_path, *SEARCH, "study.start.seed=1..3000", ranks=2)
    assert read_totals(tmp_path / "output") == totals_of(read_members(tmp_path / "all"))


def test_an_example_seed_makes_its_object_in_a_lone_run(tmp_path):
    life(tmp_path, *SEARCH, "study.start.seed=1..3000")
    rarest_first = sorted(read_totals(tmp_path / "output")["object"], key=lambda line: int(line[4]))
    for _, code, _, _, _, seed in rarest_first[:2]:
        life(tmp_path, *SOUPS[:-1], f"start.seed={seed}", "output.directory=lone", "--overwrite")
        assert f"\n{code}," in life(tmp_path, "lone", program=BUILD / "bin" / "life-census").stdout


@pytest.mark.parametrize("settings", [
    "universe.size=12 run.stop_when_settled=population run.generations=70 study.start.density=0.3|0.5 "
    "study.start.seed=1..200",
    "universe.size=50 universe.boundary=open run.stop_when_settled=yes run.generations=20000 start.density=0.001 "
    "study.start.pattern=gosper-gun|r-pentomino study.start.seed=1..2"])
def test_any_study_can_keep_only_its_totals(tmp_path, settings):
    study = "study.census=yes", *settings.split()
    life(tmp_path, *study, "output.directory=all")
    life(tmp_path, *study, "study.keep_members=no", "study.ranks_per_member=2", ranks=3)
    totals = read_totals(tmp_path / "output")
    assert totals == totals_of(read_members(tmp_path / "all")) and totals.keys() & {"limit", "growing"}


@pytest.mark.filterwarnings("error")
def test_a_member_that_froze_has_settled_even_if_it_ran_on(tmp_path):
    study = "universe.size=12", "universe.update_probability=0.95", "run.generations=60", "study.start.seed=1..20"
    life(tmp_path, *study, "output.directory=all")
    life(tmp_path, *study, "study.keep_members=no")
    kept, search = open_study(tmp_path / "all"), open_study(tmp_path / "output")
    assert 0 < len(kept.longest()) < 20
    for name, column in kept.longest().table().items():
        assert search.longest().table()[name].tolist() == column.tolist(), name
    assert search.unsettled()["seeds"].tolist() == kept.unsettled()["seeds"].tolist()


def test_lists_may_grow_in_any_order(tmp_path):
    top = 2**64 - 1
    life(tmp_path, *SEARCH, f"study.start.seed=200..300|{top}|500..520 by 10", "study.start.density=0.5")
    longer = f"study.start.seed=0..400|500..520|{top - 3}..{top}", "study.start.density=0.3|0.5"
    life(tmp_path, "--restart", *longer, ranks=2)
    assert summary(tmp_path / "output")["members_computed"] == 2 * 426 - 105
    life(tmp_path, *SOUPS, *longer, "output.directory=all")
    assert read_totals(tmp_path / "output") == totals_of(read_members(tmp_path / "all"))
    before = contents(tmp_path / "output")
    assert "lacks the value 400" in refusal(tmp_path, "--restart", f"study.start.seed=0..399|500..520|{top - 3}..{top}")
    assert "keep_members" in refusal(tmp_path, "--restart", "study.keep_members=yes")
    assert "keep_members" in refusal(tmp_path, "--restart", "study.keep_members=no", "output.directory=all")
    assert contents(tmp_path / "output") == before


def test_a_stored_search_goes_on(tmp_path):
    shutil.copytree(ROOT / "tests" / "formats" / "version-3-search", tmp_path / "output")
    lists = "study.start.seed=1..12|97471", "study.start.density=0.4|0.5"
    life(tmp_path, "--restart", *lists)
    life(tmp_path, *SEARCH, *lists, "run.generations=20000", "output.directory=fresh")
    assert summary(tmp_path / "output")["members_computed"] == 4
    stored, fresh = read_totals(tmp_path / "output"), read_totals(tmp_path / "fresh")
    # The members that were stored have no lifespans and no kinds of growth, and left only one seed for an object.
    for kind in "object_seed", "lifespan", "growth", "growth_seed":
        stored.pop(kind, None), fresh.pop(kind)
    assert stored == fresh
    with pytest.warns(match="leave out 1 member"):
        assert not len(open_study(tmp_path / "output").where(density=0.5).growth()["apgcode"])


def test_a_trillion_seeds_take_no_room(tmp_path):
    life(tmp_path, *SEARCH, "study.start.seed=1..1e12", "run.walltime=1s")
    ending = summary(tmp_path / "output")
    assert not ending["complete"] and ending["members"] == 10**12 and ending["members_done"] == members_done(tmp_path)
    assert (tmp_path / "output" / "study.h5").stat().st_size < 200_000


@pytest.mark.long
def test_the_combinations_of_an_endless_search_take_turns(tmp_path):
    life(tmp_path, *SEARCH, "study.start.seed=1..1e12", "study.start.density=0.3|0.5", "run.walltime=20s")
    assert len(read_totals(tmp_path / "output")["members"]) == 2


@pytest.mark.parametrize("seeds, cause", [("1..10|10..20", "10 twice"), ("1..1e7 by 2", "gaps"), ("0..2e15", "members"),
                                          (f"0..{2**64 - 1}", "members")])
def test_bad_seeds_are_refused(tmp_path, seeds, cause):
    assert cause in refusal(tmp_path, *SEARCH, f"study.start.seed={seeds}")


@pytest.mark.long
def test_kills_and_stops_change_nothing(tmp_path):
    search = *SEARCH, "study.start.seed=1..200000"
    for ranks, is_killed in (2, True), (3, False), (1, True):
        done = members_done(tmp_path)
        with running(tmp_path, *search, "--restart", ranks=ranks) as job:
            wait_until(lambda: members_done(tmp_path) > done, pause=0.05)
            time.sleep(0.2)
            if is_killed:
                kill(job)
            else:
                (tmp_path / "output" / "stop").touch()
                assert job.wait(TIMEOUT) == 0
    assert members_done(tmp_path) < 200000
    life(tmp_path, "--restart", ranks=2)
    life(tmp_path, *search, "output.directory=whole", ranks=2)
    assert read_totals(tmp_path / "output") == read_totals(tmp_path / "whole")
    assert not list((tmp_path / "output").glob("member-*"))


def bgolly_populations(directory, seed, generations):
    path = directory / "soup.rle"
    path.write_text(f"x = 16, y = 16, rule = B3/S23\n{naive.rle(naive.soup(16, 16, 0.5, seed))}\n")
    lines = subprocess.run(["bgolly", "-m", str(generations), "-i", "1", path], text=True, capture_output=True,
                           check=True).stdout.replace(",", "").splitlines()
    return [int(line.split(": ")[1]) for line in lines if line.split(": ")[0].isdigit()]


@pytest.mark.parametrize("soups", [20, *only_long(2000)])
def test_lifespans_and_last_populations_are_bgollys(tmp_path, soups):
    life(tmp_path, *SOUPS, f"study.start.seed=1..{soups}")
    for number, member in read_members(tmp_path / "output").items():
        first, period, last = member["settled_generation"], member["settled_period"], member["generation"]
        populations = bgolly_populations(tmp_path, number + 1, last)
        assert populations[last] == member["population"] and populations[first:-period] == populations[first + period:]
        assert first == 0 or populations[first - 1] != populations[first - 1 + period]
        assert all(populations[first:-less] != populations[first + less:] for less in range(1, period))


@pytest.mark.long
def test_the_shares_are_catagolues(tmp_path):
    life(tmp_path, *SEARCH, "study.start.seed=1..300000", ranks=2)
    each = {line[1]: int(line[4]) / 300000 for line in read_totals(tmp_path / "output")["object"]}
    known = {"xs4_33": 6.75, "xp2_7": 6.27, "xs6_696": 3.58, "xq4_153": 1.92, "xs7_2596": 1.05, "xs5_253": 0.97}
    assert {code: each[code] for code in known} == pytest.approx(known, rel=0.012)
    assert sum(each.values()) == pytest.approx(21.8, rel=0.01)
