"""How a run on the plane ends: by proof, with bgolly's lifespan and population, or as growing."""
import shutil
from pathlib import Path

import golly
import naive
import numpy
import plane
import pytest
from harness import BUILD, ROOT, life, only_long, read_statistics, state_path, summary
from plane import OPEN
from studies import read_members

SETTLE = OPEN, "run.stop_when_settled=yes"
GLIDER, BLOCK = "..o/o.o/.oo", "oo/oo"


def ending(directory, *arguments, **options):
    life(directory, *arguments, **options)
    return summary(directory / "output")


def lifespan(found):
    assert found["stopped_by"] == "settled" and "generation_is_upper_bound" not in found["settled"]
    return found["settled"]["generation"], found["settled"]["period"]


def picture(*parts):
    _, rows, columns = zip(*parts)
    return sum(naive.placed(max(rows) + 8, max(columns) + 8, *part) for part in parts)


def pattern(directory, cells):
    rows, columns = numpy.nonzero(cells)
    (directory / "start.lif").write_text("#Life 1.05\n" + "".join(f"#P {x} {y}\n*\n" for x, y in zip(columns, rows)))
    return "start.pattern=start.lif"


@pytest.mark.parametrize("name, expected, population, ranks", [
    ("r-pentomino", (1103, 1), 116, None), ("acorn", (5206, 1), 633, 2), ("diehard", (130, 1), 0, None),
    ("lwss", (0, 2), 9, None), ("pulsar", (0, 3), 48, None)])
def test_known_answers(tmp_path, name, expected, population, ranks):
    found = ending(tmp_path, *SETTLE, f"start.pattern={name}", ranks=ranks)
    assert (lifespan(found), found["population"], found["complete"]) == (expected, population, True)
    assert "generations = 1000000" in (tmp_path / "output" / "used.ini").read_text()


@pytest.mark.parametrize("seeds, ranks, symmetry", [(12, None, "none"), *only_long((300, 4, "none"), (60, 2, "D2"))])
def test_soups_end_as_in_bgolly(tmp_path, seeds, ranks, symmetry):
    life(tmp_path, *SETTLE, "universe.size=16", f"study.start.seed=1..{seeds}", f"start.symmetry={symmetry}",
         "study.census=yes", f"study.ranks_per_member={2 if ranks else 1}", ranks=ranks)
    members = read_members(tmp_path / "output")
    assert len(members) == seeds
    for number, member in members.items():
        soup = naive.soup(16, 16, seed=number + 1)
        if symmetry == "D2":
            soup[:, 8:] = soup[:, 7::-1]
        pattern(tmp_path, soup)
        populations = golly.populations(tmp_path / "start.lif", member["generation"] + 3000)
        assert (member["settled_generation"], member["settled_period"]) == plane.settling(populations)
        assert member["population"] == populations[member["generation"]]
        assert "unsettled" not in member["census"] and bool(member["census"]) == bool(member["population"])


@pytest.mark.parametrize("parts", [
    [(GLIDER, 0, 0), (BLOCK, 2000, 2000)],
    [(GLIDER, 0, 0), (".o..o/o/o...o/oooo", 1000, 3000)]], ids=["block", "ship"])
def test_a_distant_collision_is_waited_for(tmp_path, parts):
    cells = picture(*parts)
    found = ending(tmp_path, *SETTLE, pattern(tmp_path, cells))
    expected = plane.settling(golly.populations(tmp_path / "start.lif", found["generation"] + 3000))
    assert lifespan(found) == expected and expected[0] > 3000


@pytest.mark.parametrize("aside, settled", [(9, {"generation": 0, "period": 1}), (1, None)])
def test_a_block_a_billion_cells_away_is_missed_or_hit(tmp_path, aside, settled):
    block = "".join(f"{10**9 + x} {10**9 + aside + y}\n" for x in (0, 1) for y in (0, 1))
    (tmp_path / "start.lif").write_text("#Life 1.06\n2 0\n0 1\n2 1\n1 2\n2 2\n" + block)
    assert ending(tmp_path, *SETTLE, "start.pattern=start.lif", "run.generations=5000")["settled"] == settled


@pytest.mark.parametrize("stops, ranks", [((1103, 1104, 2127), None), *only_long(((500, 1500, 1700, 2126), 3))])
def test_the_end_does_not_depend_on_restarts(tmp_path, stops, ranks):
    whole = ending(tmp_path, *SETTLE, "start.pattern=r-pentomino")
    for stop in stops:
        found = ending(tmp_path, *SETTLE, "start.pattern=r-pentomino", f"run.generations={stop}", ranks=ranks,
                       *["--overwrite" if stop == stops[0] else "--restart"])
        assert found["settled"] == (whole["settled"] if stop > 1103 else None)
    found = ending(tmp_path, "--restart", "run.generations=forever")
    assert [found[key] for key in ("generation", "checksum", "settled")] == [
        whole[key] for key in ("generation", "checksum", "settled")]


def test_a_stored_run_goes_on(tmp_path):
    stored = shutil.copytree(ROOT / "tests" / "formats" / "version-3-plane", tmp_path / "output")
    cells = naive.evolve(numpy.pad(naive.placed(3, 3, ".oo/oo./.o.", 0, 0), 60), 120, boundary="dead")
    assert numpy.array_equal(plane.read_state(state_path(stored, 120)), plane.listed(cells, -60, -60))
    assert lifespan(ending(tmp_path, "--restart", "run.generations=forever")) == (1103, 1)


def test_a_search_that_begins_late_finds_the_exact_lifespan(tmp_path):
    life(tmp_path, OPEN, "start.pattern=r-pentomino", "run.generations=3000")
    found = ending(tmp_path, "--restart", "run.stop_when_settled=yes", "run.generations=forever", ranks=2)
    assert lifespan(found) == (1103, 1)


@pytest.mark.parametrize("ranks", [None, *only_long(4)])
@pytest.mark.parametrize("cells, expected, population", [
    ("2A$2B", 0, 2), ("2A$2B6$2B$2A", 0, 4), ("2B$2A3000$90.2A$90.2B", 0, 4), ("2B$2A3000$2A$2B", 1501, 0)],
    ids=["one", "parting", "passing", "meeting"])
def test_ships_without_a_census(tmp_path, cells, expected, population, ranks):
    """Those of Brian's Brain move a row in each generation. The last two touch at 1,500, and are then gone."""
    found = ending(tmp_path, *SETTLE, f"start.pattern=x = 0, y = 0, rule = /2/3\n{cells}!", ranks=ranks)
    assert (lifespan(found), found["population"]) == ((expected, 1), population)


def test_a_ship_of_a_long_period_leaves_its_ash(tmp_path):
    ship = Path("/usr/share/golly/Patterns/Life/Spaceships/Corder-lineship.rle")
    blinker = "start.flip=900,900 900,901 900,902"
    found = ending(tmp_path, *SETTLE, f"start.pattern={ship}", blinker)
    assert lifespan(found) == plane.settling(golly.populations(ship, 3000))


def test_what_cannot_be_proved_may_be_steady(tmp_path):
    """Two ships of Brian's Brain, far apart, that fly towards each other."""
    pair = "start.pattern=x = 0, y = 0, rule = /2/3\n2B$2A90000$2A$2B!", "run.generations=20000", "--overwrite"
    assert ending(tmp_path, *SETTLE, *pair)["stopped_by"] == "generations"
    assert ending(tmp_path, OPEN, "run.stop_when_settled=population", *pair)["steady"] == {"generation": 0, "period": 1}


def test_a_gun_is_growing_which_is_complete(tmp_path):
    life(tmp_path, *SETTLE, "start.pattern=gosper-gun", "run.generations=7777")
    found = ending(tmp_path, "--restart", "run.generations=forever")
    assert [found[key] for key in ("stopped_by", "complete", "settled", "growing", "generation")] == [
        "growing", True, None, {"period": 30}, 12000]
    assert "growth" in life(tmp_path, "output", program=BUILD / "bin" / "life-status").stdout
    assert ending(tmp_path, "--restart")["checksum"] == found["checksum"]


def test_members_that_do_not_settle_stay_out_of_the_census(tmp_path):
    life(tmp_path, *SETTLE, "study.start.pattern=gosper-gun|glider|acorn", "study.run.generations=2000|20000",
         "study.census=yes")
    found = {member["settings"]: (member["ending"], bool(member["census"]))
             for member in read_members(tmp_path / "output").values()}
    assert list(found.values()) == [(0, False), (3, False), (1, True), (1, True), (0, False), (1, True)]


def test_a_growing_member_has_only_what_was_measured(tmp_path):
    """On the torus beside it, the box is not the pattern's."""
    life(tmp_path, "start.pattern=gosper-gun", "study.universe.boundary=torus|open", "run.stop_when_settled=yes",
         "run.generations=20000")
    torus, gun = read_members(tmp_path / "output").values()
    life(tmp_path, OPEN, "start.pattern=gosper-gun", "run.generations=12000", "output.directory=lone")
    populations = read_statistics(tmp_path / "lone")["population"]
    assert (torus["rows"], gun["rows"], gun["samples"]) == (40, 9, 1000)
    assert gun["population_sum"] == sum(populations[-1000:])
    assert [sample[0] for sample in gun["series"].values()] == [populations[generation] for generation in gun["series"]]
