"""Where a pattern lands on the plane when no size is given."""
import numpy
import plane
import pytest
from harness import BUILD, life, state_path, summary
from life_analysis import Simulation
from plane import OPEN
from studies import read_members

BLOCK = "#CXRLE Pos=100,-200\nx = 2, y = 2\n2o$2o!\n"


def cells_of(run, generation=0):
    return plane.read_state(state_path(run, generation))


def corner_of(run, generation=0):
    return cells_of(run, generation)[:2].min(axis=1).tolist()


def test_a_position_is_kept_by_restarts_used_ini_and_the_library(tmp_path):
    (tmp_path / "block.rle").write_text(BLOCK)
    for generations in 0, 2:
        life(tmp_path, OPEN, "start.pattern=block.rle", "--restart", f"run.generations={generations}")
    life(tmp_path, "output/used.ini", "output.directory=again")
    assert corner_of(tmp_path / "output", 2) == corner_of(tmp_path / "again", 2) == [-200, 100]
    assert "row = -200\ncolumn = 100\n" in (tmp_path / "output/used.ini").read_text()
    assert tuple(Simulation(pattern=tmp_path / "block.rle", boundary="open").bounds) == (-200, 100, 2, 2)


@pytest.mark.parametrize("settings, corner", [
    (["start.row=7"], [7, 100]), (["universe.size=10"], [-195, 105]),
    # This is what release 1.2.0 recorded of such a run.
    (["universe.size=2", "start.row=centred", "start.column=centred"], [0, 0])])
def test_settings_come_before_the_position(tmp_path, settings, corner):
    (tmp_path / "block.rle").write_text(BLOCK)
    life(tmp_path, OPEN, "start.pattern=block.rle", *settings, "run.generations=0")
    assert corner_of(tmp_path / "output") == corner


def test_each_pattern_of_a_study_has_its_own_position(tmp_path):
    (tmp_path / "a.rle").write_text(BLOCK)
    (tmp_path / "b.rle").write_text(BLOCK.replace("100,-200", "-3,8"))
    for generations in 0, 2:
        life(tmp_path, OPEN, "study.start.pattern=a.rle|b.rle", "study.keep_runs=yes", "--restart",
             f"run.generations={generations}")
    runs = sorted(path.parent for path in (tmp_path / "output").rglob("checkpoint-*2.h5"))
    assert [corner_of(run, 2) for run in runs] == [[-200, 100], [8, -3]] and len(read_members(tmp_path / "output")) == 2


@pytest.mark.parametrize("position", ["#CXRLE Pos=-900000000,-800000000\n", ""])
def test_two_gliders_further_apart_than_the_largest_box_come_back_from_an_export(tmp_path, position):
    far = 1_800_000_000
    text = f"{position}x = {far + 3}, y = {far + 3}\n3o$o$bo{far - 2}${far + 1}bo${far + 2}bo${far}b3o!\n"
    (tmp_path / "far.rle").write_text(text)
    life(tmp_path, OPEN, "start.pattern=far.rle", "run.generations=8")
    life(tmp_path, "export", "output", "-o", "export.rle", program=BUILD / "bin/life-analysis")
    life(tmp_path, OPEN, "start.pattern=export.rle", "run.generations=0", "output.directory=again", ranks=2)
    assert numpy.array_equal(cells_of(tmp_path / "again"), cells_of(tmp_path / "output", 8))
    assert summary(tmp_path / "again")["population"] == 10
    assert corner_of(tmp_path / "again") == ([-800000002, -900000002] if position else [-900000003] * 2)
