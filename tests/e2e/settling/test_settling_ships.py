"""Runs that end with ships in flight. tests/unit/test_search.c has many more of them, against brute force."""
import math

import naive
import numpy
import pytest
from harness import life, messages, only_long, read_statistics, size, summary
from studies import read_members

SETTLE, STEADY = "run.stop_when_settled=yes", "run.stop_when_settled=population"
NO_MAPS, FEW_ROWS = "output.map_every=never", "output.statistics_every=1000"
GLIDER, BLOCK, BLINKER = ".o./..o/ooo", "oo/oo", "ooo"
LEFTWARD_SHIP, PENTADECATHLON = ".o..o/o..../o...o/oooo.", "..o....o../oo.oooo.oo/..o....o.."


def start_with(directory, rows, columns, *things):
    """The settings for a universe with these (picture, row, column), whose corner is that of the pattern."""
    cells = sum(naive.placed(rows, columns, *thing) for thing in things)
    (directory / "start.cells").write_bytes(b"".join(
        (row.tobytes().rstrip(b"\0") or b"\0").translate(bytes.maketrans(b"\0\1", b".O")) + b"\n" for row in cells))
    return *size(rows, columns), "start.pattern=start.cells", "start.row=0", "start.column=0", NO_MAPS


def ending(run):
    found = summary(run)
    cycle = found.get("steady") or found["settled"]
    return found["stopped_by"], cycle and (cycle["generation"], cycle["period"])


@pytest.mark.parametrize("rows, columns", [(256, 256), (200, 301), (4001, 5003)])
def test_a_lone_glider_settles_at_once(tmp_path, rows, columns):
    done = life(tmp_path, *size(rows, columns), "start.pattern=glider", SETTLE, NO_MAPS, FEW_ROWS)
    assert ending(tmp_path / "output") == ("settled", (0, 4 * math.lcm(rows, columns)))
    assert summary(tmp_path / "output")["generation"] <= 3000 and not done.stderr


@pytest.mark.parametrize("generations, expected", [(1023, ("generations", None)), (1024, ("settled", (0, 1024)))])
def test_a_lap_counts_only_within_the_run(tmp_path, generations, expected):
    life(tmp_path, *size(256, 256), "start.pattern=glider", SETTLE, f"run.generations={generations}")
    assert ending(tmp_path / "output") == expected and summary(tmp_path / "output")["generation"] == generations


@pytest.mark.parametrize("stop", [SETTLE, STEADY])
def test_a_late_collision_is_waited_for(tmp_path, stop):
    done = life(tmp_path, *size(200, 301), "start.density=0.03", "start.seed=18", stop)
    assert ending(tmp_path / "output")[1][0] == 14114 and summary(tmp_path / "output")["population"] == 26
    assert not done.stderr


def test_a_far_collision_is_foretold(tmp_path):
    """On a torus with sides that share no factor, a glider comes everywhere."""
    done = life(tmp_path, *start_with(tmp_path, 700, 701, (GLIDER, 0, 0), (BLOCK, 100, 400)), SETTLE, FEW_ROWS)
    (foretold,) = [int(line.split("generation ")[1].split(".")[0]) for line in done.stdout.splitlines()
                   if "will hit" in line]
    assert 100_000 < foretold <= ending(tmp_path / "output")[1][0] < foretold + 2000


def test_ships_that_take_each_others_places_halve_the_period(tmp_path):
    life(tmp_path, *start_with(tmp_path, 600, 600, (GLIDER, 0, 0), (GLIDER, 300, 300), (BLINKER, 0, 99)), SETTLE)
    assert ending(tmp_path / "output") == ("settled", (0, 1200))


def test_a_glider_in_a_loop_is_part_of_the_ash(tmp_path):
    """Its period of 180 is more than the census recognises, so that lists it beside the free glider."""
    shuttle = (PENTADECATHLON, 10, 10), (".oo/oo./..o", 11, 26), (PENTADECATHLON, 29, 50)
    cells = sum(naive.placed(70, 70, *thing) for thing in shuttle)
    assert [now for now, later in enumerate(naive.history(cells, 180)) if (later == cells).all()] == [0, 180]
    life(tmp_path, *start_with(tmp_path, 424, 424, *shuttle, (GLIDER, 0, 200)), SETTLE, FEW_ROWS, ranks=2)
    assert ending(tmp_path / "output") == ("settled", (0, math.lcm(180, 4 * 424)))


@pytest.mark.parametrize("stop", [SETTLE, STEADY])
def test_a_ship_that_brushes_an_oscillator_on_every_lap(tmp_path, stop):
    things = (LEFTWARD_SHIP, 20, 300), (PENTADECATHLON, 28, 100)
    life(tmp_path, *start_with(tmp_path, 48, 600, *things), stop)
    assert ending(tmp_path / "output") == ("settled", (0, 1200))
    alone = [[cells.sum() for cells in naive.history(naive.placed(48, 600, *thing), 600)] for thing in things]
    assert list(map(sum, zip(*alone))) != read_statistics(tmp_path / "output")["population"][:601]


@pytest.mark.parametrize("stop, expected", [(SETTLE, ("settled", (1, 8400))),
                                            *only_long((STEADY, ("steady", (1, 30))))])
def test_ranks_and_restarts_change_nothing(tmp_path, stop, expected):
    """The census cuts this torus into windows. The glider begins across its seams, and a lone cell dies."""
    start = *start_with(tmp_path, 2100, 2100, (GLIDER, 2099, 2099), (LEFTWARD_SHIP, 700, 1407), ("o", 5, 900),
                        (PENTADECATHLON, 1407, 10), (BLINKER, 1049, 1057)), stop
    life(tmp_path, *start, "output.directory=whole")
    assert ending(tmp_path / "whole") == expected
    for generations, ranks in (1500, 2), (4000, None), ("forever", 3):
        life(tmp_path, *start, "--restart", f"run.generations={generations}", ranks=ranks)
    assert all(summary(tmp_path / "output").get(key) == summary(tmp_path / "whole").get(key)
               for key in ("settled", "steady", "generation", "checksum"))


def test_a_slow_ship_in_a_box_is_waited_for(tmp_path):
    """The copperhead takes 10 generations for a cell, which is longer than a steady population has to last."""
    copperhead = "start.pattern=b2o2b2o$3b2o$3b2o$obo2bobo$o6bo2$o6bo$b2o2b2o$2b4o2$3b2o$3b2o!"
    life(tmp_path, *size(1000, 60), "universe.boundary=dead", copperhead, STEADY, NO_MAPS, FEW_ROWS)
    stopped_by, (generation, _) = ending(tmp_path / "output")
    assert stopped_by == "settled" and generation > 4900


def test_ships_are_followed_from_a_search_that_did_not(tmp_path):
    glider = *size(300, 300), "start.pattern=glider", SETTLE
    life(tmp_path, *glider, "run.max_period=1000", "run.generations=5000")
    life(tmp_path, "--restart", "run.max_period=auto", "run.generations=forever")
    assert ending(tmp_path / "output") == ("settled", (0, 1200))


def test_a_study_of_sparse_soups_ends(tmp_path):
    soups = "universe.size=256", "start.density=0.04", SETTLE
    assert not messages(life(tmp_path, *soups, "study.start.seed=1..200"), "warning")
    members = read_members(tmp_path / "output")
    assert len(members) == 200 and all(member["settled_period"] for member in members.values())
    fifth = members[4]
    first = naive.evolve(naive.soup(256, 256, 0.04, 5), fifth["settled_generation"] - 1)
    last = naive.evolve(first, 1024)
    assert fifth["settled_period"] == 1024 and not numpy.array_equal(first, last)
    assert numpy.array_equal(naive.step(first), naive.step(last))
    cycle = naive.history(naive.step(last), fifth["samples"] - 1)
    assert fifth["population_sum"] == sum(cells.sum() for cells in cycle)
