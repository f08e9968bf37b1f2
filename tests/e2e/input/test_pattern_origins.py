"""Patterns that another program or an earlier run has saved mean here what they meant there."""

import base64
import os
import subprocess
import sys

import golly
import naive
import numpy
import pytest
from harness import ROOT, last_cells, life, messages, only_long, refusal, size, state_path, summary

PENTOMINO = ".oo/oo./.o."
KNIGHTS = "[[1,2],[-2,1],[2,-1]]"
SQUARE = str([[column, row] for row in range(-2, 3) for column in range(-2, 3) if row or column])


def checksum(directory):
    return summary(directory)["checksum"]


@pytest.mark.parametrize("row, column, rows, columns", [(10, 10, 40, 40), (-18, 5, 37, 61)])
def test_a_macrocell_keeps_its_place_on_a_bounded_grid(row, column, rows, columns, tmp_path):
    (tmp_path / "a.rle").write_text(
        f"#CXRLE Pos={column},{row}\nx = 3, y = 3, rule = B3/S23:P{columns},{rows}\nb2o$2o$bo!\n")
    subprocess.run(["bgolly", "-a", "HashLife", "-m", "0", "-o", "a.mc", "a.rle"], cwd=tmp_path, check=True,
                   capture_output=True)
    life(tmp_path, "start.pattern=a.mc", "run.generations=200")
    start = naive.placed(rows, columns, PENTOMINO, rows // 2 + row, columns // 2 + column)
    assert numpy.array_equal(last_cells(tmp_path / "output"), golly.evolve(tmp_path, start, 200, "dead"))


@pytest.mark.parametrize("text", ["#Life 1.05\n#R B3/S23:P40,30\n#P 10 -5\n.**\n**\n.*\n",
                                  "#Life 1.06\n#R B3/S23:P40,30\n11 -5\n12 -5\n10 -4\n11 -4\n11 -3\n"])
def test_coordinates_keep_their_place_on_a_bounded_grid(text, tmp_path):
    (tmp_path / "a.lif").write_text(text)
    life(tmp_path, "start.pattern=a.lif", "run.generations=0")
    assert numpy.array_equal(last_cells(tmp_path / "output"), naive.placed(30, 40, PENTOMINO, 10, 30))


@pytest.mark.parametrize("rule, reversed_rule", [("B0123478/S01234678", "B3/S23"), ("B01/S014V", "B12/S012V")])
def test_the_warning_names_the_rule_that_golly_runs(rule, reversed_rule, tmp_path):
    start = naive.soup(12, 14)
    expected = golly.evolve(tmp_path, start, 5, rule=rule)
    (warning,) = messages(life(tmp_path, "start.pattern=for-bgolly.rle", "--check"), "warning")
    assert "reversed" in warning and warning.endswith(f"universe.rule={reversed_rule}")
    done = life(tmp_path, "start.pattern=for-bgolly.rle", warning.split()[-1], "run.generations=5")
    assert expected.any() and numpy.array_equal(last_cells(tmp_path / "output"), expected)
    assert not messages(done, "warning")


def map_rule(outcomes):
    return "MAP" + base64.b64encode(numpy.packbits(outcomes)).decode().rstrip("=")


NORTH_WEST_IS_DEAD_OR_ALL_ARE_ALIVE = map_rule([block < 256 or block == 511 for block in range(512)])
NORTH_AND_EAST_AGREE = map_rule([block >> 7 & 1 == block >> 3 & 1 for block in range(512)])


@pytest.mark.parametrize("rule", ["R2,C2,S6-24,B0-3", "R9,C0,M1,S170..361,B0..175,NM", NORTH_AND_EAST_AGREE, *only_long(
    "R2,C0,M1,S7..13,B0..4,NN", "R9,C2,S0-130,140-292,B0-150,NC", NORTH_WEST_IS_DEAD_OR_ALL_ARE_ALIVE, "B02a/S3-i8")])
def test_the_reversed_rule_does_to_the_negative_what_the_rule_does(rule, tmp_path):
    cells = naive.soup(24, 30)
    for name, start in ("a", cells), ("negative", 1 - cells):
        (tmp_path / name).write_text(f"x = 30, y = 24, rule = {rule}:T30,24\n{naive.rle(start)}")
    (warning,) = messages(life(tmp_path, "start.pattern=a", "run.generations=1", "output.directory=true"), "warning")
    assert not messages(life(tmp_path, "start.pattern=negative", warning.split()[-1], "run.generations=1"), "warning")
    after = last_cells(tmp_path / "true")
    assert after.any() and not after.all() and numpy.array_equal(last_cells(tmp_path / "output"), 1 - after)


@pytest.mark.parametrize("rule, generation, count", [("B03/S23", 7, 1), ("B03/S23", 10, 0), ("R2,C2,S6-9,B0-3", 7, 1),
                                                     ("R9,C2,S6-9,B0", 7, 1), ("R2,C3,S6-9,B0-3", 7, 0)])
def test_golly_saves_odd_generations_of_other_b0_rules_inverted(rule, generation, count, tmp_path):
    (tmp_path / "a.rle").write_text(f"#CXRLE Gen={generation}\nx = 3, y = 1, rule = {rule}:T20,20\n3o!")
    assert len(messages(life(tmp_path, "start.pattern=a.rle", "--check"), "warning")) == count


@pytest.mark.parametrize("ending, step", [("History", 1), ("==Super", 1), *only_long(("/2", 1), ("", -1))])
def test_the_ending_of_a_hexagonal_map_rule_decides_the_order_of_its_rows(ending, step, tmp_path):
    """Each cell copies its first neighbour: north-west from the top down, and south from the bottom up."""
    rule = map_rule(numpy.arange(128) >= 64) + ending
    (tmp_path / "a.rle").write_text(f"x = 1, y = 1, rule = {rule}:T5,5\no!")
    life(tmp_path, "start.pattern=a.rle", "run.generations=1")
    assert numpy.argwhere(last_cells(tmp_path / "output")).tolist() == [[2 + step, 2 + max(step, 0)]]


def test_a_state_made_by_chance_needs_a_new_seed(tmp_path):
    flips_only = "universe.rule=B/S012345678", "universe.noise=0.01", "start.density=0"
    life(tmp_path, *flips_only, "run.generations=10", "output.directory=a")
    again = f"start.pattern={state_path('a', 10)}", "run.generations=10"
    for more in [], ["a/used.ini", "output.directory=output"], ["study.universe.noise=0.01|0.02"]:
        assert "start.seed" in refusal(tmp_path, *again, *more)
    assert not messages(life(tmp_path, *again, "start.seed=2"), "warning")
    assert last_cells(tmp_path / "output").sum() > last_cells(tmp_path / "a").sum()
    assert "repeats the draws" in life(tmp_path, *again, "start.seed=1", "--overwrite", "--check").stderr
    life(tmp_path, *again, "universe.noise=0", "--overwrite", "--check")


@pytest.mark.parametrize("neighbours, rule, boundary, header", [
    (KNIGHTS, "B1/S12", "dead", "ListedNeighbours"),
    pytest.param(KNIGHTS, "B1/S12", "torus", "ListedNeighbours", marks=pytest.mark.long),
    *[pytest.param(*case, boundary, header, marks=pytest.mark.long) for boundary in ("torus", "dead")
      for *case, header in [("[[1,1],[0,1],[-1,0]]", "B1/S12", "MAP"), (SQUARE, "B9-12/S8-13", "R2,")]]])
def test_a_list_of_offsets_comes_back_from_rle(neighbours, rule, boundary, header, tmp_path):
    model = *size(16, 19), f"universe.neighbours={neighbours}", f"universe.rule={rule}", f"universe.boundary={boundary}"
    life(tmp_path, *model, "run.generations=5", "output.snapshot_every=3", "output.directory=first")
    subprocess.run([sys.executable, "-m", "life_analysis", "export", state_path("first", 3, "snapshot"), "-o", "a.rle"],
                   cwd=tmp_path, env={**os.environ, "PYTHONPATH": str(ROOT / "analysis")}, check=True)
    assert f"rule = {header}" in (tmp_path / "a.rle").read_text()
    assert not messages(life(tmp_path, "start.pattern=a.rle", "run.generations=2"), "warning")
    assert numpy.array_equal(last_cells(tmp_path / "output"), last_cells(tmp_path / "first"))
    first, second = [(tmp_path / run / "used.ini").read_text().split("[start]")[0] for run in ("first", "output")]
    assert first == second


def test_the_export_of_release_1_0_0_gives_what_it_records(tmp_path):
    cells = naive.soup(16, 19)
    comment, body = f"#C B1/S12 with neighbours {KNIGHTS}\n", f"\n{naive.rle(cells)}\n"
    (tmp_path / "a.rle").write_text(f"#CXRLE Pos=-9,-8 Gen=3\n{comment}x = 19, y = 16{body}")
    (warning,) = messages(life(tmp_path, "start.pattern=a.rle", "run.generations=2"), "warning")
    assert "boundary; the run uses 16 x 19 (torus)" in warning
    expected = naive.evolve(cells, 2, birth=[1], survival=[1, 2], offsets=[(1, 2), (-2, 1), (2, -1)])
    assert numpy.array_equal(last_cells(tmp_path / "output"), expected)

    (tmp_path / "a.rle").write_text(f"#CXRLE Pos=0,0\n{comment}x = 19, y = 16{body}")
    assert "boundary or size" in life(tmp_path, "start.pattern=a.rle", "--check", "--overwrite").stderr
    (tmp_path / "a.rle").write_text(f"{comment}x = 19, y = 16, rule = B3/S23:T19,16{body}")
    life(tmp_path, "start.pattern=a.rle", "run.generations=2", "--overwrite")
    assert numpy.array_equal(last_cells(tmp_path / "output"), naive.evolve(cells, 2))
    (tmp_path / "a.rle").write_text(f"x = 19, y = 16, rule = ListedNeighbours:T19,16{body}")
    assert "line is missing" in refusal(tmp_path, "start.pattern=a.rle", "--overwrite")


def test_an_old_start_is_not_added_to_a_state_in_silence(tmp_path):
    life(tmp_path, "start.flip=1,2", "start.row=3", "run.generations=4", "output.directory=a")
    again = "a/used.ini", f"start.pattern={state_path('a', 4)}", "run.generations=0", "output.directory=b"
    advice = [warning.split()[-1] for warning in messages(life(tmp_path, *again, "--check"), "warning")]
    assert advice == ["start.density=0", "start.flip=none", "start.row=centred"]
    assert not messages(life(tmp_path, *again, *advice), "warning")
    assert numpy.array_equal(last_cells(tmp_path / "b"), last_cells(tmp_path / "a"))
    done = life(tmp_path, "a/used.ini", "start.pattern=glider", "output.directory=none", "--check")
    assert "start.density=0" in messages(done, "warning")[0]


@pytest.mark.parametrize("pattern, directory", [("p.rle", "output"), ("in/p.rle", "runs/a")])
def test_used_ini_repeats_the_run_after_its_project_has_moved(pattern, directory, tmp_path):
    old, new = tmp_path / "old", tmp_path / "elsewhere" / "new"
    (old / pattern).parent.mkdir(parents=True)
    (old / pattern).write_text("b2o$2o$bo!")
    life(old, f"start.pattern={pattern}", f"output.directory={directory}", "run.generations=9")
    assert f"\npattern = {old / pattern}\n" in (old / directory / "used.ini").read_text()  # as in release 1.0.0
    old.rename(new.parent.mkdir() or new)
    for decoy in tmp_path, new.parent, new / directory:
        (decoy / "p.rle").write_text("3o!")
    done = life(tmp_path, new / directory / "used.ini", "output.directory=again")
    assert checksum(tmp_path / "again") == checksum(new / directory)
    assert messages(done, "warning")[0].endswith(str(new / pattern))


def test_a_pattern_that_was_deleted_is_not_replaced_by_a_namesake(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "p.rle").write_text("3o!")
    life(tmp_path, "start.pattern=in/p.rle", "run.generations=1")
    (tmp_path / "in" / "p.rle").rename(tmp_path / "p.rle")
    assert "no such file" in refusal(tmp_path, "output/used.ini", "--overwrite")
