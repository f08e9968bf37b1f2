"""Objects drawn here, planted at known places, and found again by life-census."""
import csv
import re
from collections import Counter

import naive
import numpy
import pytest
from harness import BUILD, ROOT, life, only_long, size

STRIDE = 1408  # windows meet at its multiples, in a universe of more than 2048 x 2048 cells
PULSAR_HALF = ["..ooo...ooo..", "", "o....o.o....o", "o....o.o....o", "o....o.o....o", "..ooo...ooo.."]
PULSAR = "/".join(PULSAR_HALF + [""] + PULSAR_HALF[::-1])
STILL_LIFES = {
    "block": "oo/oo", "beehive": ".oo/o..o/.oo", "loaf": ".oo/o..o/.o.o/..o", "boat": "oo/o.o/.o",
    "ship": "oo/o.o/.oo", "tub": ".o/o.o/.o", "pond": ".oo/o..o/o..o/.oo", "long boat": "oo/o.o/.o.o/..o",
    "ship-tie": "oo/o.o/.oo/...oo/...o.o/....oo", "barge": ".o/o.o/.o.o/..o", "mango": ".oo/o..o/.o..o/..oo",
    "half-bakery": ".o/o.o/o..o/.oo.o/...o.o/...o..o/....oo",
    "eater 1": "oo/o.o/..o/..oo", "long barge": ".o/o.o/.o.o/..o.o/...o", "aircraft carrier": "oo/o..o/..oo",
    "paperclip": "..oo/.o..o/.o.oo/oo.o/o..o/.oo", "long ship": "oo/o.o/.o.o/..oo",
    "integral sign": "...oo/..o.o/..o/o.o/oo", "shillelagh": "oo/o..oo/.oo.o",
    "boat-tie": ".o/o.o/.oo/...oo/...o.o/....o", "snake": "oo.o/o.oo",
    "big S": "....oo/...o..o/...o.oo/oo.o/o..o/.oo", "bi-pond": ".oo/o..o/o..o/.oo.oo/...o..o/...o..o/....oo",
    "trans-boat with tail": "oo/o.o/.o.o/...o/...oo", "boat tie ship": "oo/o.o/.oo/...oo/...o.o/....o",
    "hat": "..o/.o.o/.o.o/oo.oo", "very long ship": "oo/o.o/.o.o/..o.o/...oo",
    "very long boat": "oo/o.o/.o.o/..o.o/...o", "tub with tail": ".o/o.o/.o.o/...o/...oo",
    "mirrored table": "o..o/oooo//oooo/o..o", "dead spark coil": "oo...oo/o.o.o.o/..o.o/o.o.o.o/oo...oo",
    "canoe": "...oo/....o/...o/o.o/oo", "moose antlers": "oo.....oo/o.......o/.ooo.ooo/...o.o/....o",
    "block on table": "oo/oo//oooo/o..o", "block on dock": ".oo/.oo//.oooo/o....o/oo..oo",
    "long snake": "oo/o.o.o/...oo",
}
OSCILLATORS_AND_SHIPS = {
    "blinker": (2, "ooo"), "toad": (2, ".ooo/ooo"), "beacon": (2, "oo/oo/..oo/..oo"),
    "clock": (2, "..o/o.o/.o.o/.o"), "pulsar": (3, PULSAR),
    "figure eight": (8, "ooo/ooo/ooo/...ooo/...ooo/...ooo"),
    "pentadecathlon": (15, "..o....o/oo.oooo.oo/..o....o"), "glider": (4, ".o/..o/ooo"),
    "lightweight spaceship": (4, ".o..o/o/o...o/oooo"),
    "middleweight spaceship": (4, "...o/.o...o/o/o....o/ooooo"),
    "heavyweight spaceship": (4, "...oo/.o....o/o/o.....o/oooooo"),
}
NAMED = {**{name: (1, picture) for name, picture in STILL_LIFES.items()}, **OSCILLATORS_AND_SHIPS}
QUEEN_BEE_SHUTTLE = ".........o/.......o.o/......o.o/oo...o..o...........oo/oo....o.o...........oo/" \
                    ".......o.o/.........o"
GLIDER = NAMED["glider"][1]


def cells_of(picture):
    return {(row, column) for row, line in enumerate(picture.split("/"))
            for column, mark in enumerate(line) if mark == "o"}


def moved(cells, down, across):
    return {(row + down, column + across) for row, column in cells}


def guises(picture, period):
    """Every phase in every orientation, around (0, 0)."""
    for phase in naive.history(naive.placed(48, 48, picture, 14, 14), period - 1):
        for turned in (numpy.rot90(side, turns) for side in (phase, phase.T) for turns in range(4)):
            places = numpy.argwhere(turned)
            yield set(map(tuple, (places - (places.min(0) + places.max(0) + 1) // 2).tolist()))


def in_rows(objects, per_row, spacing):
    return set().union(*(moved(cells, i // per_row * spacing, i % per_row * spacing)
                         for i, cells in enumerate(objects)))


def plant(directory, rows, columns, cells, *settings):
    lines = [[] for _ in range(rows)]
    for row, column in sorted({(row % rows, column % columns) for row, column in cells}):
        lines[row].append(column)
    text = "$\n".join("".join(f"{b - a - 1}bo" if b > a + 1 else "o" for a, b in zip([-1] + line, line))
                      for line in lines)
    (directory / "planted.rle").write_text(f"x = {columns}, y = {rows}\n{text}!")
    life(directory, *size(rows, columns), "start.pattern=planted.rle", "start.row=0", "start.column=0",
         "run.generations=0", "--overwrite", *settings)


def census(directory, key="name", **options):
    done = life(directory, "output", program=BUILD / "bin" / "life-census", **options)
    rows = list(csv.DictReader(done.stdout.splitlines()))
    assert rows == sorted(rows, key=lambda row: (-int(row["count"]), row["apgcode"]))
    return {(row[key] or row["apgcode"], int(row["period"])): int(row["count"]) for row in rows}


def test_every_name_has_a_picture_here():
    assert set(re.findall(r'\{"x\w+", "(.+?)"\}', (ROOT / "src/census/names.c").read_text())) == set(NAMED)


@pytest.mark.parametrize("boundary", ["torus", "dead"])
def test_named_objects_in_every_phase_and_orientation(tmp_path, boundary):
    """They stand so close that the spaceships will crash, but not within their period."""
    objects = [guise for period, picture in NAMED.values() for guise in guises(picture, period)]
    plant(tmp_path, 720, 720, moved(in_rows(objects, 30, 24), 12, 12), f"universe.boundary={boundary}")
    assert census(tmp_path) == {(name, period): 8 * period for name, (period, _) in NAMED.items()}


@pytest.mark.parametrize("ranks", [None, 3, *only_long(2, 7)])
def test_objects_astride_the_seams_of_windows_and_of_the_torus(tmp_path, ranks):
    side = 2 * STRIDE + 32
    along = [at for at in range(32, side - 31, 32) if at % STRIDE]
    seams = 0, STRIDE, 2 * STRIDE
    places = [(row, column) for row in seams for column in seams]
    places += [place for seam in seams for at in along for place in ((seam, at), (at, seam))]
    kinds = {**OSCILLATORS_AND_SHIPS, "aircraft carrier": NAMED["aircraft carrier"]}
    objects = [(name, period, guise) for name, (period, picture) in reversed(kinds.items())
               for guise in guises(picture, period)]
    assert len(places) >= len(objects)
    cells, expected = set(), Counter()
    for i, (row, column) in enumerate(places):
        name, period, guise = objects[i % len(objects)]
        cells |= moved(guise, row + i % 5 - 2, column + i % 7 - 3)
        expected[name, period] += 1
    plant(tmp_path, side, side, cells)
    assert census(tmp_path, ranks=ranks) == expected


@pytest.mark.parametrize("picture, period, expected", [
    ("oo.oo/oo.oo", 1, {("block", 1): 2}),
    ("..ooo//o.....o/o.....o/o.....o//..ooo", 2, {("blinker", 2): 4}),
    (QUEEN_BEE_SHUTTLE, 30, {("xp30_w33z8kqrqk8zzzw33", 30): 1}),
    (GLIDER + "/" * 7 + "........oo/........oo", 4, {("glider", 4): 1, ("block", 1): 1}),
    (".oo/oo/.o", 1, {("unsettled", 0): 1}),
    (".o/...o/oo..ooo", 1, {("unsettled", 0): 1}),
    ("oo/o", 1, {("unsettled", 0): 1}),
    ("oo...o/oo", 1, {("block", 1): 1, ("unsettled", 0): 1}),
], ids=["bi-block", "traffic light", "queen bee shuttle", "before a crash", "r-pentomino", "acorn",
        "pre-block", "stray cell"])
def test_what_belongs_together(tmp_path, picture, period, expected):
    plant(tmp_path, 1280, 1280, in_rows(guises(picture, period), 16, 80))
    assert census(tmp_path) == {kind: 8 * period * count for kind, count in expected.items()}


@pytest.mark.parametrize("rows, columns, picture, expected", [
    (8, 8, GLIDER, {("xq4_153", 4): 1}),
    (5, 5, GLIDER, {("xq4_153", 4): 1}),
    (3, 3, "oo/oo", {("xs4_33", 1): 1}),
    (2, 2, "oo/oo", {("unsettled", 0): 1}),
    (1, 1, "o", {("unsettled", 0): 1}),
    (1, 4, "o", {("unsettled", 0): 1}),
    (3, 3, "ooo", {("unsettled", 0): 1}),
    (4, 4, "", {}),
    (5, 5, "ooo", {("xp2_7", 2): 1}),
    (4, 6, "oooooo//oooooo", {("xs12_555555", 1): 1}),
    (2, 5, "ooooo", {("xs5_v", 1): 1}),
    (2, 5000, "o" * 5000, {("ov_s5000", 1): 1}),
], ids=lambda value: str(value)[:12])
def test_tiny_tori_and_objects_that_go_all_the_way_round(tmp_path, rows, columns, picture, expected):
    for shift in range(2):
        plant(tmp_path, rows, columns, moved(cells_of(picture), -shift, -shift))
        assert census(tmp_path, "apgcode") == expected


def test_an_object_wider_than_any_window_allows_is_not_lost(tmp_path):
    def barge(length):
        return {cell for i in range(length) for cell in ((i, i + 1), (i + 1, i))}

    plant(tmp_path, 2100, 2100, moved(barge(191), 1300, 1300) | moved(barge(192), 300, 300))
    (spelt, _), *others = sorted(census(tmp_path).items(), reverse=True)
    assert spelt[0].startswith("xs382_") and "yz" in spelt[0] and others == [(("unsettled", 0), 1)]
    plant(tmp_path, 500, 500, moved(barge(192), 400, 400))
    assert census(tmp_path) == {("ov_s384", 1): 1}


@pytest.mark.parametrize("side", [40, 2100])
def test_dead_edges(tmp_path, side):
    corners = [moved(cells_of("oo/oo"), row, column) for row in (0, side - 2) for column in (0, side - 2)]
    blinker_on_edge, halves_of_a_block = moved(cells_of("ooo"), 0, 10), moved(cells_of("oo/oo"), 20, -1)
    leaning = moved(cells_of(".oo/o..o/oooo"), side - 3, 20)
    assert numpy.array_equal(naive.step(still := naive.placed(6, 9, ".oo/o..o/oooo", 3, 2), "dead"), still)
    plant(tmp_path, side, side, set().union(*corners, blinker_on_edge, halves_of_a_block, leaning),
          "universe.boundary=dead")
    assert census(tmp_path) == {("block", 1): 4, ("unsettled", 0): 3, ("xs8_69f", 1): 1}


def test_a_push_from_a_dead_edge_makes_no_spaceship(tmp_path):
    plant(tmp_path, 200, 200, moved(cells_of("oo"), 0, 100), "universe.boundary=dead", "universe.rule=B2/S")
    assert census(tmp_path) == {("unsettled", 0): 1}


@pytest.mark.parametrize("rule, picture, expected", [
    ("B36/S23", "oo/oo" + "/" * 9 + GLIDER, {("xs4_33", 1): 1, ("xq4_153", 4): 1}),
    ("B2/S", "o/.o" + "/" * 9 + ".oo/o..o", {("xp2_12", 2): 1, ("xq1_69", 1): 1}),
    ("B3/S0", "o.o", {("xs1_1", 1): 2}),
    ("B34/S23", "oo.oo/oo.oo", {("unsettled", 0): 1}),
])
def test_other_rules_have_their_own_objects_and_no_names(tmp_path, rule, picture, expected):
    plant(tmp_path, 300, 300, cells_of(picture), f"universe.rule={rule}")
    assert census(tmp_path) == expected
