"""Seeded random rules of each family evolve as in bgolly."""
import base64
import random
import re
import subprocess

import numpy
import pytest
from harness import kernels, life, size, state_path
from life_analysis import Simulation, open_state

LETTERS = ["", "ce", "aceikn", "aceijknqry", "aceijknqrtwyz", "aceijknqry", "aceikn", "ce", ""]


def states_in(rle):
    """The pattern's bounding box."""
    header, body = re.split(r"rule = .*\n", rle)
    columns, rows = map(int, re.search(r"x = (\d+), y = (\d+)", header).groups())
    cells, row, column = numpy.zeros((rows, columns), numpy.uint8), 0, 0
    for count, prefix, symbol in re.findall(r"(\d*)([p-y]?)([A-Xbo.$])", body.replace("\n", "")):
        count = int(count or 1)
        if symbol == "$":
            row, column = row + count, 0
            continue
        state = {"b": 0, ".": 0, "o": 1}.get(symbol, ord(symbol) - 64 + 24 * (ord(prefix or "o") - ord("o")))
        cells[row, column:column + count] = state
        column += count
    return cells


def cropped(cells):
    rows, columns = numpy.nonzero(cells)
    return cells[rows.min():rows.max() + 1, columns.min():columns.max() + 1] if rows.size else cells[:0, :0]


def write_soup(path, cells, rule, boundary):
    rows, columns = cells.shape
    body = "$\n".join("".join("bo"[cell] for cell in row) for row in cells)
    grid = f"{'T' if boundary == 'torus' else 'P'}{columns},{rows}"
    path.write_text(f"#CXRLE Pos={-(columns // 2)},{-(rows // 2)}\nx = {columns}, y = {rows}, rule = {rule}:{grid}\n"
                    f"{body}!\n")


def in_bgolly(path, algorithm, generations):
    result = path.with_name("result.rle")
    subprocess.run(["bgolly", "-q", "-q", "-a", algorithm, "-m", str(generations), "-o", result, path], check=True,
                   capture_output=True)
    return states_in(result.read_text())


def half(choose, counts, with_letters=True):
    def letters(count):
        some = "".join(letter for letter in LETTERS[count] if choose.random() < 0.5)
        return choose.choice(["", "-"]) + some if some and with_letters else ""
    return "".join(f"{count}{letters(count)}" for count in counts if choose.random() < 0.7)


# Golly imitates B0 by other rules, so these leave it out.
def hensel_rule(choose):
    return "QuickLife", f"B{half(choose, range(1, 9))}/S{half(choose, range(9))}"


def map_rule(choose):
    table = bytearray(choose.randbytes(choose.choice([64, 16, 4])))
    table[0] &= 0x7F
    return "QuickLife", "MAP" + base64.b64encode(table).decode().rstrip("=")


def generations_rule(choose):
    states, form = choose.choice([3, 4, 5, 8, 30, 256]), choose.choice(["", "V", "H", "letters", "map"])
    if form == "map":
        return "Generations", f"{map_rule(choose)[1]}/{states}"
    most = {"V": 4, "H": 6}.get(form, 8)
    survival, birth = (half(choose, range(first, most + 1), form == "letters") for first in (0, 1))
    return "Generations", f"{survival}/{birth}/{states}{form.removeprefix('letters')}"


def larger_rule(choose):
    reach, shape = choose.choice([1, 2, 3, 5, 8, 9, 14, 20]), choose.choice("MNC")
    area = {"M": (2 * reach + 1) ** 2, "N": 2 * reach * (reach + 1) + 1, "C": int(3.1 * (reach + 0.5) ** 2)}[shape]
    survival, birth = ((int(area * choose.uniform(0.2, 0.45)), int(area * choose.uniform(0.5, 0.7))) for _ in "SB")
    if shape == "M" and choose.random() < 0.3:
        return "Larger than Life", f"{reach},{birth[0]},{birth[1]},{survival[0]},{survival[1]}"
    return "Larger than Life", (f"R{reach},C{choose.choice([0, 0, 3, 7])},M{choose.randint(0, 1)},"
                                f"S{survival[0]}..{survival[1]},B{birth[0]}..{birth[1]},N{shape}")


FAMILIES = [hensel_rule, map_rule, generations_rule, larger_rule]


def random_case(directory, family, seed, generations):
    choose = random.Random(seed)
    algorithm, rule = family(choose)
    boundary = choose.choice(["torus", "dead"])
    soup = numpy.random.default_rng(seed).integers(0, 2, (choose.randint(45, 70), choose.randint(50, 140)), numpy.uint8)
    write_soup(directory / "soup.rle", soup, rule, boundary)
    return soup, rule, boundary, in_bgolly(directory / "soup.rle", algorithm, generations)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("seeds", [range(12), pytest.param(range(12, 150), marks=pytest.mark.long)],
                         ids=["few", "many"])
def test_random_rules(tmp_path, family, seeds):
    lively = 0
    for seed in seeds:
        soup, rule, boundary, expected = random_case(tmp_path, family, seed, 7)
        simulation = Simulation(soup, rule=rule, boundary=boundary)
        simulation.advance(7)
        assert numpy.array_equal(cropped(simulation.cells), expected), (seed, rule, boundary)
        lively += expected.size > soup.size / 2
    assert lively > len(seeds) / 3, "too many of the soups died out to show much"


@pytest.mark.long
@pytest.mark.parametrize("family", FAMILIES)
def test_random_rules_over_grids_depths_and_kernels(tmp_path, family):
    for seed, kernel in enumerate([*kernels(), "reference"]):
        soup, _, _, expected = random_case(tmp_path, family, seed, 9)
        rows, columns = [(2, 2), (1, 2), (2, 1)][seed % 3]
        life(tmp_path, "start.pattern=soup.rle", "run.generations=9", f"run.grid={rows}x{columns}",
             f"run.halo_depth={[3, 1, 8][seed % 3]}", f"run.kernel={kernel}", *size(*soup.shape), "--overwrite",
             "output.directory=run", ranks=rows * columns)
        assert numpy.array_equal(cropped(open_state(state_path(tmp_path / "run", 9)).read()), expected), kernel


@pytest.mark.long
@pytest.mark.parametrize("shape, mean", [("M", 501000), ("N", 250500), ("C", 393480)])
def test_the_longest_range(tmp_path, shape, mean):
    rule = f"R500,C3,M1,S{mean - 200}..{mean + 300},B{mean - 400}..{mean + 100},N{shape}"
    soup = numpy.random.default_rng(1).integers(0, 2, (1010, 1100), numpy.uint8)
    write_soup(tmp_path / "soup.rle", soup, rule, "torus")
    simulation = Simulation(soup, rule=rule)
    simulation.advance(1)
    assert 0.01 < simulation.population / soup.size < 0.99
    assert numpy.array_equal(cropped(simulation.cells), in_bgolly(tmp_path / "soup.rle", "Larger than Life", 1))


def test_a_range_that_the_blocks_cannot_hold_is_refused_with_a_grid_that_would_do(tmp_path):
    rule = "universe.rule=R40,C0,M1,S1..2,B3..4,NM"
    assert "40 x 100 would do" in life(tmp_path, rule, *size(39, 100), status=2).stderr
    assert "run.grid = 1x2 would do" in life(tmp_path, rule, *size(79, 100), "run.grid=2x1", ranks=2, status=2).stderr
