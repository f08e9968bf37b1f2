"""Every analysis command on random soup searches, with and without their members, against lone simulations."""

import csv
import json
import random
import shutil
from collections import Counter
from itertools import product

import h5py
import pytest
from harness import ROOT, life, only_long

from life_analysis import AnalysisError, Simulation, open_study

CHOICES = {"universe.size": ["6", "9"], "universe.rule": ["B3/S23", "B36/S23"], "start.symmetry": ["none", "C2", "D4"],
           "universe.boundary": ["open", "dead"], "start.density": ["0.35", "0.5"]}
LIMIT = 1400
pytestmark = pytest.mark.filterwarnings("ignore::life_analysis.AnalysisWarning")


def search(directory, lists, seeds, keeps, limit=LIMIT):
    directory.mkdir()
    life(directory, *(f"{'study.' * (len(values) > 1)}{name}={'|'.join(values)}" for name, values in lists.items()),
         f"study.start.seed={'|'.join(map(str, seeds))}", "study.census=yes", f"study.keep_members={keeps}",
         "run.stop_when_settled=yes", f"run.generations={limit}")
    return directory / "output"


def lone(settings, seed):
    simulation = Simulation(seed=seed, **settings)
    settled = simulation.settle(limit=LIMIT)
    is_counted = settled or settings["universe.boundary"] != "open"
    return dict(seed=seed, settled=settled, ending=simulation.stopped_by,
                census=simulation.census() if is_counted else None)


def rows_of(result):
    return list(csv.DictReader(result.out.splitlines()))


@pytest.mark.parametrize("seed", [1, *only_long(*range(2, 14))])
def test_every_command_agrees_with_lone_simulations(tmp_path, analyse, seed):
    rng = random.Random(seed)
    listed = rng.sample(sorted(CHOICES), 1 + seed % 3 // 2)
    lists = {name: rng.sample(values, 2) if name in listed else [rng.choice(values)]
             for name, values in CHOICES.items()} | ({} if "universe.boundary" in listed or seed % 4 == 0 else
                                                     {"universe.boundary": ["open"]})
    seeds = rng.sample(range(1, 400), 29) + [2 ** 64 - 1]
    kept, tallied = (search(tmp_path / keeps, lists, seeds, keeps) for keeps in ("yes", "no"))
    pool = [search(tmp_path / f"part{first}", lists, seeds[first::3], keeps)
            for first, keeps in enumerate(("no", "yes", "no"))]
    groups = {tuple(settings[name] for name in listed): [lone(settings, seed) for seed in sorted(seeds)]
              for values in product(*lists.values()) for settings in [dict(zip(lists, values))]}
    whole = analyse("table", kept).out.splitlines()

    for sources in [kept], [tallied], pool:
        tables = {option: analyse("table", option, *sources) for option in ("--census", "--longest", "--unsettled")}
        assert {line.rpartition(",")[0] for line in tables["--longest"].out.splitlines()} <= set(whole)
        assert len(open_study(sources)) == len(seeds) * len(groups)
        for values, members in groups.items():
            census, longest, unsettled = ([row for row in rows_of(table) if tuple(map(row.get, listed)) == values]
                                          for table in tables.values())
            counted = [member for member in members if member["census"] is not None]
            counts = sum((Counter(member["census"]) for member in counted), Counter())
            assert {row["apgcode"]: (int(row["count"]), float(row["per_member"]), int(row["example_seed"]))
                    for row in census} == {code: (count, count / len(counted), min(
                        member["seed"] for member in counted if code in member["census"]))
                        for code, count in counts.items()}
            assert [(-int(row["settled_generation"]), int(row["start.seed"])) for row in longest] == sorted(
                (-member["settled"].generation, member["seed"]) for member in members if member["settled"])
            assert [(row["ending"], int(row["members"]), row["seeds"].split()) for row in unsettled] == [
                (ending, len(found), found) for ending in ("growing", "generations")
                for found in [[str(member["seed"]) for member in members if member["ending"] == ending]]]
        analyse("verify", *sources)

    endings = Counter(member["ending"] for members in groups.values() for member in members)
    for study in kept, tallied:
        assert +Counter(json.loads(analyse("summary", "--json", study).out)["endings"]) == endings
    figure = ["-o", tmp_path / "p.png"]
    for words in (["table"], ["table", "--mean"], ["table", "--series"], ["fit"], ["plot", *figure],
                  ["plot", "--against", listed[0], *figure]):
        result = analyse(*words, *pool, status=2)
        assert "keep_members=no" in result.err and not result.out
        if words[0] != "plot":
            analyse(*words, kept)
    assert "in common" in analyse("table", "--census", tallied, pool[1], status=2).err
    assert "keep_members=no" in analyse("table", "--census", tallied, "--where", f"seed={seeds[0]}", status=2).err
    for source in [pool] if seed == 1 else [pool, [kept]] if "open" in lists["universe.boundary"] else [pool]:
        analyse("report", *source, "-o", tmp_path / "r.html")
        page = (tmp_path / "r.html").read_text()
        assert page.count("<h2>Finds") == len(groups)
        for members in groups.values():
            for member in sorted(filter(lambda member: member["settled"], members),
                                 key=lambda member: -member["settled"].generation)[:1]:
                assert f"Seed {member['seed']} settles at generation {member['settled'].generation}," in page


@pytest.mark.long
def test_more_members_than_the_examples(tmp_path, analyse):
    lists = {"universe.size": ["16"], "universe.boundary": ["open"]}
    kept, tallied = (search(tmp_path / keeps, lists, ["1..400"], keeps, 400) for keeps in ("yes", "no"))
    for option, rows in ("--longest", 100), ("--unsettled", 2):
        assert analyse("table", option, kept).out == analyse("table", option, tallied).out
        assert len(rows_of(analyse("table", option, tallied))) == rows
    limit = rows_of(analyse("table", "--unsettled", tallied))[1]
    assert int(limit["members"]) > len(limit["seeds"].split()) == 100
    with pytest.raises(AnalysisError, match="keep_members=no"):
        open_study(tallied)["density"]
    shutil.copytree(tallied, tmp_path / "corrupt")
    with h5py.File(tmp_path / "corrupt/study.h5", "r+") as file:
        file["tally"][20] ^= 1
    assert "/tally" in analyse("verify", tmp_path / "corrupt", status=1).err


def test_ash_on_the_plane_is_active_and_a_gun_grows(tmp_path, analyse):
    """The R-pentomino leaves 4 blinkers and 6 gliders, each with 4 changes in a generation, from a box of 3 x 3."""
    common = "universe.boundary=open", "run.stop_when_settled=yes"
    life(tmp_path, *common, "study.start.pattern=r-pentomino|gosper-gun", "study.census=yes")
    life(tmp_path, *common, "start.pattern=r-pentomino", "output.directory=lone")
    gun, ash = rows_of(analyse("table", tmp_path / "output"))[::-1]
    assert (gun["growing"], gun["settled_generation"], ash["growing"], ash["settled_generation"]) == (
        "1", "", "0", "1103")
    assert float(ash["activity"]) == float(rows_of(analyse("table", tmp_path / "lone"))[0]["activity"]) == 40 / 9
    assert [row["members"] for row in rows_of(analyse("table", "--unsettled", tmp_path / "output"))] == list("0010")
    assert {row["start.pattern"] for row in rows_of(analyse("table", "--census", tmp_path / "output"))} == {
        "r-pentomino"}
    assert "1 growing" in analyse("summary", tmp_path / "output").out


def test_totals_are_shown_while_their_examples_wait_to_be_computed_again(tmp_path, analyse):
    stored = ROOT / "tests" / "formats" / "version-4-higher-limit"
    census = analyse("table", stored, "--census")
    assert [(row["name"], row["count"]) for row in rows_of(census)[:2]] == [("blinker", "16"), ("beehive", "15")]
    assert float(rows_of(census)[0]["per_member"]) == 16 / 5
    assert "also counts 5 that the higher run.generations has to compute again" in census.err
    assert not rows_of(analyse("table", stored, "--longest")) and not rows_of(analyse("table", stored, "--growth"))
    assert {(row["members"], row["seeds"]) for row in rows_of(analyse("table", stored, "--unsettled"))} == {("0", "")}
    assert "0 of 8 done" in analyse("summary", stored).out
    analyse("report", stored, "-o", tmp_path / "report.html")
    assert "blinker" in (tmp_path / "report.html").read_text()
