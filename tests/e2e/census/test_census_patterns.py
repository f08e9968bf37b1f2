"""life-census of a pattern, with and without --identify; and apgcodes as patterns."""
import csv
import json

import pytest
from harness import BUILD, life, only_long, refusal

PROGRAM = BUILD / "bin" / "life-census"


def answer(directory, *arguments, **options):
    return life(directory, *arguments, program=PROGRAM, **options).stdout


def counts(directory, *arguments, **options):
    rows = csv.DictReader(answer(directory, *arguments, **options).splitlines())
    return {row["apgcode"]: int(row["count"]) for row in rows}


@pytest.mark.parametrize("arguments, expected", [
    (["block"], ("still life", 1, None, "xs4_33", None)),
    (["2ob2o$2ob2o!"], ("still life", 1, None, "xs8_rr", None)),
    (["pulsar"], ("oscillator", 3, None, "xp3_co9nas0san9oczgoldlo0oldlogz1047210127401", None)),
    (["xp2_7y27"], ("oscillator", 2, None, "xp2_7zs", None)),
    (["glider"], ("spaceship", 4, [1, 1], "xq4_153", None)),
    (["lwss"], ("spaceship", 4, [0, -2], "xq4_6frc", None)),
    (["x = 2, y = 2, rule = /2/3\n2A$2B!"], ("spaceship", 1, [-1, 0], None, None)),
    (["gosper-gun"], ("growing", 30, None, "yl30_1_5", None)),
    (["r-pentomino"], ("settles", 1, None, None, 1103)),
    (["diehard"], ("dies", None, None, None, 130)),
    (["block", "--rule", "B3/S"], ("dies", None, None, None, 1)),
    (["3o2$bo$bo$bo!"], ("settles", 1, None, None, 243)),
    (["2o$o!", "--rule", "B2/S"], ("growing", None, None, "zz", None)),
    (["/usr/share/golly/Patterns/Larger-than-Life/SlowShip.rle", "--max-period", "2000"],
     ("spaceship", 1846, [2, 2], None, None)),
    (["6bo$4bob2o$4bobo$4bo$2bo$obo!"], ("growing", 144, None, "yl144_1_16", None)),
    *only_long((["r-pentomino", "--rule", "B3/S012345678"], ("growing", None, None, "zz", None)))])
def test_identify(tmp_path, arguments, expected):
    keys = "kind", "period", "displacement", "apgcode", "lifespan"
    assert json.loads(answer(tmp_path, "--identify", *arguments)) == dict(zip(keys, expected))


@pytest.mark.parametrize("code", ["xs7_2596", "xp30_w33z8kqrqk8zzzx33", *only_long("xq4_27dee6", "xp15_4r4z4r4")])
def test_an_apgcode_is_the_pattern_that_has_it(tmp_path, code):
    assert json.loads(answer(tmp_path, "--identify", code, ranks=2 if "xq" in code else None))["apgcode"] == code


@pytest.mark.parametrize("text, words", [("xs5_33", "spells 4"), ("xq4_15y", "follow each y"), ("xq4_153!", "'!'")])
def test_bad_apgcodes(tmp_path, text, words):
    assert words in refusal(tmp_path, text, program=PROGRAM)


def test_a_pattern_lies_on_the_plane_unless_it_has_a_size(tmp_path):
    """The ends of the row are one blinker only on the torus."""
    (tmp_path / "far.lif").write_text("#Life 1.06\n0 0\n1 0\n2 0\n" + "".join(f"{10**8} {y}\n" for y in (-1, 0, 1)))
    assert counts(tmp_path, "far.lif", ranks=3) == {"xp2_7": 2}
    assert counts(tmp_path, "x = 9, y = 1, rule = B3/S23:T9,9\n2o6bo!") == {"xp2_7": 1}
    assert counts(tmp_path, "2o6bo!") == {"unsettled": 2}
    assert "would replace" in refusal(tmp_path, "far.lif", "-o", "far.lif", program=PROGRAM)


def test_a_state_of_the_plane(tmp_path):
    life(tmp_path, "start.pattern=r-pentomino", "universe.boundary=open", "run.generations=100000")
    assert counts(tmp_path, "output", ranks=2) == {
        "xs4_33": 8, "xq4_153": 6, "xs6_696": 4, "xp2_7": 4, "xs5_253": 1, "xs7_2596": 1, "xs6_356": 1}
