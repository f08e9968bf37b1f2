"""Golly continues an exported state to the same cells as a NumPy stepper."""

import re
import subprocess
from itertools import product

import numpy as np
import pytest

CROSS = [(0, 1), (0, -1), (1, 0), (-1, 0)]
RULES = {
    "life": ("B3/S23", "moore", {}),
    "von-neumann": ("B2/S13", "von-neumann", dict(birth=(2,), survival=(1, 3), offsets=CROSS)),
    "hexagonal": ("B2/S34", "hexagonal",
                  dict(birth=(2,), survival=(3, 4), offsets=CROSS + [(1, 1), (-1, -1)])),
    "lopsided": ("B2/S12", "[[0,-1],[1,0],[1,1],[0,0]]",
                 dict(birth=(2,), survival=(1, 2), offsets=[(0, -1), (1, 0), (1, 1), (0, 0)])),
    "large": ("B9-12/S8-13", str([list(o) for o in product(range(-2, 3), repeat=2)]).replace(" ", ""),
              dict(birth=range(9, 13), survival=range(8, 14), offsets=list(product(range(-2, 3), repeat=2)))),
}


def cells_of_rle(text, shape):
    cells, row, column = np.zeros(shape, np.uint8), 0, 0
    body = "".join(line for line in text.splitlines() if line[0] not in "#x")
    for digits, letter in re.findall(r"(\d*)([bo$])", body):
        count = int(digits or 1)
        cells[row:row + 1, column:column + count] |= letter == "o"
        row, column = (row + count, 0) if letter == "$" else (row, column + count)
    return cells


def continue_in_golly(path, shape, steps, algorithm="QuickLife"):
    """The whole bounded universe afterwards, by Golly's own coordinates."""
    top, left = -(shape[0] // 2), -(shape[1] // 2)
    script = "step 1\n" * steps + f"copy {left} {top} {left + shape[1] - 1} {top + shape[0] - 1}\nshowcut\n"
    output = subprocess.run(["bgolly", "-a", algorithm, "--exec", "-", path], input=script, text=True,
                            capture_output=True, check=True, timeout=60).stdout
    cells = np.zeros(shape, np.uint8)
    for column, row in re.findall(r"(-?\d+) (-?\d+)$", output, re.MULTILINE):
        cells[int(row), int(column)] = 1
    return cells


@pytest.mark.parametrize("boundary, shape", [("torus", (21, 34)), ("dead", (20, 35))])
@pytest.mark.parametrize("name", RULES)
def test_golly_continues_the_state(tmp_path, make, analyse, name, boundary, shape):
    rule, neighbours, stepping = RULES[name]
    cells = make.soup(*shape)
    state = make.state(tmp_path / "s.h5", cells, 17, boundary=boundary, rule=rule, neighbours=neighbours)
    assert not analyse("export", state, "-o", tmp_path / "s.rle").err
    for _ in range(6):
        cells = make.step(cells, boundary, **stepping)
    algorithm = "Larger than Life" if name == "large" else "QuickLife"
    assert cells.any() and np.array_equal(continue_in_golly(tmp_path / "s.rle", shape, 6, algorithm), cells)


def test_region_keeps_its_place_and_generation(tmp_path, make, analyse):
    cells = make.soup(31, 40)
    path = tmp_path / "s.rle"
    analyse("export", make.state(tmp_path / "s.h5", cells, 1234), "-o", path, "--region", "20,3,9,13")
    alone = np.zeros_like(cells)
    alone[20:29, 3:16] = cells[20:29, 3:16]
    assert np.array_equal(continue_in_golly(path, cells.shape, 1), make.step(alone))
    printed = subprocess.check_output(["bgolly", "-m", "1235", path], text=True, timeout=60)
    assert re.findall(r"^([\d,]+): ", printed, re.MULTILINE) == ["1,234", "1,235"]


@pytest.mark.parametrize("density", [0, 0.004, 0.5, 1])
def test_text_holds_the_cells_in_short_lines(tmp_path, make, analyse, any_block_size, monkeypatch, density):
    monkeypatch.setattr("life_analysis.exports.rle.RUNS_AT_ONCE", 7)
    cells = make.soup(25, 130, density=density)
    analyse("export", make.state(tmp_path / "s.h5", cells), "-o", tmp_path / "s.rle")
    text = (tmp_path / "s.rle").read_text()
    assert np.array_equal(cells_of_rle(text, cells.shape), cells)
    assert text.endswith("!\n")
    assert all(len(line) <= 70 and line[-1] in "bo$!" for line in text.split("\n")[2:-1])


@pytest.mark.parametrize("settings, warning", [(dict(rule="B03/S23"), "B0"),
                                               (dict(rule="R10,C0,M1,S6..24,B0..5,NM"), "B0"),
                                               (dict(rule="R9,C2,S6-24,B0-3,7,NM"), "B0"),
                                               (dict(rule="B1/S", neighbours="[[2,1]]"), "without a rule")])
def test_rule_that_golly_treats_otherwise_gets_a_warning(tmp_path, make, analyse, settings, warning):
    state = make.state(tmp_path / "s.h5", make.soup(9, 9), **settings)
    assert warning in analyse("export", state, "-o", tmp_path / "s.rle").err


@pytest.mark.parametrize("algorithm", ["QuickLife", "HashLife", "Larger than Life", "RuleLoader"])
def test_golly_does_not_take_other_offsets_for_life(tmp_path, make, analyse, algorithm):
    state = make.state(tmp_path / "s.h5", make.soup(16, 19), rule="B1/S12", neighbours="[[2,-1],[-2,1],[1,2]]")
    analyse("export", state, "-o", tmp_path / "s.rle")
    assert (tmp_path / "s.rle").read_text().splitlines()[1:3] == [
        "#C B1/S12 with neighbours [[2,-1],[-2,1],[1,2]]", "x = 19, y = 16, rule = ListedNeighbours:T19,16"]
    golly = subprocess.run(["bgolly", "-a", algorithm, "-m", "1", tmp_path / "s.rle"], capture_output=True, text=True,
                           timeout=60)
    assert "Fatal error" in golly.stdout + golly.stderr
