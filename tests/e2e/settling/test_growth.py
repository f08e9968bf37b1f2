"""Growth on the plane gets a code once nothing lies in its way, and nothing else that grows holds up a search."""
import csv
from pathlib import Path

import golly
import numpy
import pytest
from harness import BUILD, life, only_long, summary
from life_analysis import Simulation, open_study
from plane import OPEN

SETTLE = OPEN, "run.stop_when_settled=yes"
SEARCH = *SETTLE, "universe.size=16", "study.census=yes", "study.keep_members=no"
COLLECTION = Path("/usr/share/golly/Patterns/Life")
BLOCK, EATER, GLIDER = "2o$2o!", "2o$obo$2bo$2b2o!", "bo$2bo$3o!"
PENTADECATHLON, FIGURE_EIGHT = "xp15_4r4z4r4", "xp8_gk2gb3z11"
SWITCH_ENGINE = "6bo$4bob2o$4bobo$4bo$2bo$obo!"


def cells_of(pattern):
    return Simulation(pattern=pattern, boundary="open").cells


def scene(*parts):
    """Each part is a pattern or its cells, and the row and column of its corner."""
    simulation = Simulation(size=1, density=0, boundary="open")
    for part, row, column in parts:
        simulation.write(cells_of(part) if isinstance(part, str) else part, row, column)
    return simulation


def code_of(populations):
    """By the definition in docs/reference/plane.md, from populations that are all late."""
    n = numpy.array(populations)
    p = next(p for p in range(1, 2001) if (n[2 * p:] - n[p:-p] == n[p:-p] - n[:-2 * p]).all())
    d = n[p:] - n[:-p]
    q = next(q for q in range(1, p + 1) if (d[q:] == d[:-q]).all())
    return f"yl{p}_{q}_{(n[q:] - n[:-q])[:p].sum()}"


@pytest.mark.parametrize("name", ["Guns/period-52-glider-gun", *only_long(
    "Guns/gun-p165mwss", "Puffers/pi-fuse-puffer", "Rakes/spider-rake", "Rakes/basic-rakes")])
def test_a_code_follows_from_bgollys_populations(tmp_path, name):
    life(tmp_path, *SETTLE, f"start.pattern={COLLECTION / name}.rle")
    found = summary(tmp_path / "output")
    assert found["growth"] == code_of(golly.populations(COLLECTION / f"{name}.rle", found["generation"])[-6000:])


@pytest.mark.parametrize("others, code", [
    ([(BLOCK, 10**6, 10**6 - 100)], "yl30_1_5"),
    ([(FIGURE_EIGHT, -100, 0)], "yl30_1_5"),
    ([("gosper-gun", 100, 0)], "yl30_1_10")])
def test_what_a_gun_never_touches_does_not_count(others, code):
    assert scene(("gosper-gun", 0, 0), *others).identify()["apgcode"] == code


def test_oscillators_that_hide_the_period_do_not_count():
    """With them, the population's period is 144 * 5 * 7."""
    found = scene((SWITCH_ENGINE, 0, 0), (PENTADECATHLON, 2000, -2000), ("xp14_j9d0d9j", -2000, 2000)).identify()
    assert (found["apgcode"], found["period"]) == ("yl144_1_16", 144)


def test_a_gun_whose_stream_will_be_eaten_settles(tmp_path):
    scene(("gosper-gun", 0, 0), (EATER, 4028, 4042)).export(tmp_path / "start.rle")
    life(tmp_path, *SETTLE, "start.pattern=start.rle", "run.generations=13000", ranks=2)
    assert summary(tmp_path / "output")["stopped_by"] == "generations"
    life(tmp_path, "--restart", "run.generations=30000")
    found = summary(tmp_path / "output")
    assert (found["stopped_by"], found["growth"], found["settled"]["period"]) == ("settled", None, 30)
    assert found["population"] == golly.populations(tmp_path / "start.rle", found["generation"])[-1]


def test_a_glider_that_will_cross_a_stream_is_waited_for():
    """It gets to the stream's lane at about generation 16,000, long after the first gliders have passed."""
    simulation = scene(("gosper-gun", 0, 0), (cells_of(GLIDER)[:, ::-1], -3500, 4500))
    simulation.settle(limit=15000)
    assert simulation.stopped_by == "generations"


def test_a_puffer_is_not_growing_until_it_has_passed_what_lies_ahead():
    engine = scene((SWITCH_ENGINE, 0, 0))
    engine.advance(20000)
    changing = engine.cells
    corner = engine.bounds
    engine.advance(2)
    row, column = numpy.median(numpy.argwhere(changing != engine.read(corner)), 0).astype(int) + corner[:2]
    simulation = scene((SWITCH_ENGINE, 0, 0), (BLOCK, row, column))
    simulation.settle(limit=18000)
    assert simulation.stopped_by == "generations"
    assert scene((SWITCH_ENGINE, 0, 0), (BLOCK, row, column + 500)).identify()["apgcode"] == "yl144_1_16"


@pytest.mark.parametrize("rule, seeds, growing", [
    ("HighLife", "147..149", "148"), ("B2/S", "1..2", "1 2"),
    *only_long(("B34/S34", "1..2", "1 2"), ("B1357/S1357", "1..2", "1 2"))])
def test_replicators_and_explosions_end_and_the_search_goes_on(tmp_path, rule, seeds, growing):
    life(tmp_path, *SEARCH, f"universe.rule={rule}", f"study.start.seed={seeds}")
    table = open_study(tmp_path / "output").growth()
    assert (table["apgcode"].tolist(), table["seeds"].tolist()) == (["zz"], [growing])


def test_what_boils_for_ever_in_one_place_is_not_growing():
    simulation = Simulation(size=16, boundary="open", rule="B45678/S2345", seed=1)
    assert simulation.settle(limit=10**6) is None and simulation.stopped_by == "generations"


@pytest.mark.parametrize("rule", ["B2/S", "R20,C0,M1,S1..1600,B1..1600,NM", *only_long("/2/3")])
def test_an_explosion_ends_alike_on_any_ranks_and_after_restarts(tmp_path, rule):
    soup = *SETTLE, "universe.size=16", f"universe.rule={rule}"
    life(tmp_path, *soup, "output.directory=whole")
    whole = summary(tmp_path / "whole")
    life(tmp_path, *soup, f"run.generations={whole['generation'] * 2 // 3}")
    life(tmp_path, "--restart", "run.generations=1e6", ranks=2)
    found = summary(tmp_path / "output")
    assert (whole["stopped_by"], whole["growth"]) == ("growing", "zz") and whole["population"] < 3_000_000
    assert [found[key] for key in ("generation", "checksum", "growth")] == [
        whole[key] for key in ("generation", "checksum", "growth")]


@pytest.mark.parametrize("keeps", ["no", *only_long("yes")])
def test_a_search_keeps_growth_by_kind_and_draws_it(tmp_path, keeps):
    def analysis(*arguments):
        return life(tmp_path, *arguments, program=BUILD / "bin" / "life-analysis").stdout

    life(tmp_path, *SEARCH[:-1], f"study.keep_members={keeps}", "study.start.seed=1|82877|97471")
    assert list(csv.DictReader(analysis("table", "output", "--growth").splitlines())) == [
        {"apgcode": "yl144_1_16", "name": "block-laying switch engine", "members": "2", "seeds": "82877 97471"}]
    analysis("report", "output", "-o", "report.html")
    assert 'aria-label="block-laying switch engine"' in (tmp_path / "report.html").read_text()
