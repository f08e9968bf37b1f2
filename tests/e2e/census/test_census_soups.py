"""The census of real soups, against one made here in another way, and against itself."""
import csv
import random
import re
from collections import Counter

import naive
import numpy
import pytest
from harness import BUILD, last_cells, life, size

DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
BLANKS = ["w", "x", *("y" + digit for digit in DIGITS)]
PROGRAM = BUILD / "bin" / "life-census"


def census(directory, state="output", program=PROGRAM, **options):
    rows = csv.DictReader(life(directory, state, program=program, **options).stdout.splitlines())
    return {row["apgcode"]: int(row["count"]) for row in rows}


def sanitized_census(directory):
    program = BUILD / "sanitized" / "bin" / "life-census"
    return census(directory, program=program)


def save(directory, cells, *settings):
    lines = numpy.pad(numpy.where(cells, ord("O"), ord(".")), [(0, 0), (0, 1)], constant_values=ord("\n"))
    (directory / "saved.cells").write_bytes(lines.astype(numpy.uint8).tobytes())
    life(directory, *size(*cells.shape), "start.pattern=saved.cells", "run.generations=0", "--overwrite",
         *settings)


class Plane:
    """Evolves sets of cells."""

    def __init__(self, side, boundary, birth, survival):
        self.side, self.wraps, self.birth, self.survival = side, boundary == "torus", birth, survival

    def around(self, cell):
        near = [(cell[0] + down, cell[1] + across) for across, down in naive.MOORE]
        return [(row % self.side, column % self.side) for row, column in near
                if self.wraps or (0 <= row < self.side and 0 <= column < self.side)]

    def step(self, cells):
        counts = Counter(near for cell in cells for near in self.around(cell))
        return {cell for cell in counts if counts[cell] in (self.survival if cell in cells else self.birth)}

    def cycle(self, cells):
        """None unless the cells soon come back to where they are."""
        phases = [cells]
        while (cells := self.step(cells)) != phases[0]:
            phases.append(cells)
            if len(phases) > 12:
                return None
        return phases


def find_objects(plane, phases):
    """The connected pieces of the envelope, merged wherever one alone would do what the universe does not."""
    envelope = set().union(*phases)
    piece_of = {cell: frozenset([cell]) for cell in envelope}

    def merge(cells):
        union = frozenset().union(*(piece_of[cell] for cell in cells))
        piece_of.update(dict.fromkeys(union, union))

    for cell in envelope:
        merge(envelope.intersection([cell, *plane.around(cell)]))
    while faults := [now.intersection(plane.around(cell)) for piece in set(piece_of.values())
                     for now, then in zip(phases, phases[1:] + phases[:1])
                     for cell in plane.step(now & piece) ^ (then & piece)]:
        for cells in faults:
            merge(cells)
    return [phases[0] & piece for piece in set(piece_of.values())]


def spellings(cells, side):
    places = numpy.array(list(cells))
    places = (places - places[0] + side // 2) % side
    places -= places.min(0)
    picture = numpy.zeros(places.max(0) + 1, int)
    picture[tuple(places.T)] = 1
    for turned in (numpy.rot90(face, turns) for face in (picture, picture.T) for turns in range(4)):
        strips = [2 ** numpy.arange(len(rows)) @ rows
                  for rows in numpy.split(turned, range(5, len(turned), 5))]
        text = "z".join("".join(DIGITS[digit] for digit in strip).rstrip("0") for strip in strips)
        yield re.sub("0{2,39}", lambda run: BLANKS[len(run[0]) - 2], text)


def apgcode(plane, cells):
    phases = plane.cycle(cells)
    _, best = min((len(text), text) for phase in phases for text in spellings(phase, plane.side))
    return f"xs{len(cells)}_{best}" if len(phases) == 1 else f"xp{len(phases)}_{best}"


@pytest.mark.parametrize("boundary", ["torus", "dead"])
@pytest.mark.parametrize("birth, survival", [("3", "23"), ("36", "23"), ("36", "125"), ("3", "13")])
def test_ash_against_a_census_by_envelopes(tmp_path, boundary, birth, survival):
    side = 200
    plane = Plane(side, boundary, set(map(int, birth)), set(map(int, survival)))
    for seed in range(1, 20):
        life(tmp_path, *size(side, side), f"universe.boundary={boundary}", f"start.seed={seed}",
             f"universe.rule=B{birth}/S{survival}", "run.generations=12000", "--overwrite")
        if phases := plane.cycle(set(map(tuple, numpy.argwhere(last_cells(tmp_path / "output")).tolist()))):
            break
    expected = Counter(apgcode(plane, cells) for cells in find_objects(plane, phases))
    assert sum(expected.values()) > 20
    assert census(tmp_path) == expected


def test_a_boiling_soup_is_mostly_unsettled(tmp_path):
    life(tmp_path, *size(200, 200), "start.density=0.375", "run.generations=10")
    counts = sanitized_census(tmp_path)
    assert counts["unsettled"] > max(400, 0.9 * sum(counts.values()))


@pytest.mark.long
def test_windows_count_as_one_view_of_the_whole_does(tmp_path):
    """Copies of a small torus make one that is cut into windows, with seams all over the copies."""
    life(tmp_path, *size(300, 250), "start.density=0.375", "run.generations=1000",
         "output.directory=small")
    small = census(tmp_path, "small")
    assert small["unsettled"] > 0 and small["xq4_153"] > 0
    tiled = numpy.tile(last_cells(tmp_path / "small"), (7, 9))
    save(tmp_path, tiled)
    assert census(tmp_path, ranks=3) == {code: 63 * count for code, count in small.items()}


@pytest.mark.long
@pytest.mark.parametrize("boundary", ["torus", "dead"])
@pytest.mark.parametrize("generations", [0, 300])
def test_boiling_counts_are_the_same_on_any_rank_count(tmp_path, boundary, generations):
    life(tmp_path, *size(2100, 2100), f"universe.boundary={boundary}", f"run.generations={generations}")
    alone = census(tmp_path)
    assert alone["unsettled"] > 1000
    assert census(tmp_path, ranks=3) == alone == census(tmp_path, ranks=16)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(60))
def test_turning_and_shifting_change_no_count(tmp_path, seed):
    choose = random.Random(seed)
    birth = choose.sample(range(2, 9), choose.randint(0, 2)) + [choose.choice([1, 2, 3, 3, 3, 3, 4])]
    survival = choose.sample(range(9), choose.randint(0, 5))
    boundary, shape = choose.choice(["torus", "dead"]), choose.choices([1, 2, 3, 5, 9, 30, 70, 130], k=2)
    cells = naive.soup(*shape, choose.choice([0.05, 0.25, 0.5]), seed)
    cells = naive.evolve(cells, choose.choice([0, 9, 200]), boundary=boundary, birth=birth, survival=survival)
    rule = "B{}/S{}".format(*("".join(map(str, sorted(set(half)))) for half in (birth, survival)))
    settings = f"universe.rule={rule}", f"universe.boundary={boundary}"
    save(tmp_path, cells, *settings)
    counts = sanitized_census(tmp_path)
    assert bool(counts) == cells.any()
    save(tmp_path, numpy.rot90(numpy.roll(cells, (7, 11) if boundary == "torus" else 0, (0, 1))), *settings)
    assert census(tmp_path) == counts
