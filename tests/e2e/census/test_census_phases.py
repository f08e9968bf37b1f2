"""An object gets the same code in every phase, however far apart its parts are."""
import re
from collections import Counter
from pathlib import Path

import naive
import numpy
import pytest
from harness import BUILD, life, size

COLLECTION = Path("/usr/share/golly/Patterns/Life")
STRIDE = 1408  # windows meet at its multiples, in a universe of more than 2048 x 2048 cells
ROOM = 34  # no spaceship leaves a margin of this width while it is traced
EATER = "oo/o.o/..o/..oo"
QUEEN_BEE_AND_BLOCK = ".........o/.......o.o/......o.o/oo...o..o/oo....o.o/.......o.o/.........o"
GUN = "........................o/......................o.o/............oo......oo............oo/" \
      "...........o...o....oo............oo/oo........o.....o...oo/oo........o...o.oo....o.o/" \
      "..........o.....o.......o/...........o...o/............oo"


def cropped(cells):
    rows, columns = numpy.flatnonzero(cells.any(1)), numpy.flatnonzero(cells.any(0))
    return cells[rows[0]:rows[-1] + 1, columns[0]:columns[-1] + 1] if len(rows) else cells[:0]


def phases_of(cells, margin=ROOM):
    """Empty unless the shape comes back within 64 generations."""
    phases = []
    for phase in map(cropped, naive.history(numpy.pad(cells, margin), 64, boundary="dead")):
        if phases and numpy.array_equal(phase, phases[0]):
            return phases
        phases.append(phase)
    return []


def side_by_side(shapes, width=1800):
    placed, top, left, bottom = [], 0, 0, 0
    for shape in (numpy.pad(shape, ROOM) for shape in shapes):
        if left + shape.shape[1] > width:
            top, left = bottom, 0
        placed.append((top, left, shape))
        left, bottom = left + shape.shape[1], max(bottom, top + len(shape))
    cells = numpy.zeros((bottom, width), numpy.uint8)
    for top, left, shape in placed:
        cells[top:top + len(shape), left:left + shape.shape[1]] = shape
    return cells


def census(directory, cells, **options):
    lines = numpy.pad(numpy.frombuffer(b".O", numpy.uint8)[cells], [(0, 0), (0, 1)], constant_values=ord("\n"))
    (directory / "saved.cells").write_bytes(lines.tobytes())
    life(directory, *size(*cells.shape), "start.pattern=saved.cells", "start.row=0", "start.column=0",
         "run.generations=0", "--overwrite")
    rows = life(directory, "output", program=BUILD / "bin" / "life-census", **options).stdout.splitlines()[1:]
    return Counter({row.split(",")[0]: int(row.split(",")[-1]) for row in rows})


def glider_loop():
    """A queen bee between a block and an eater turns a glider, which is at the next corner 165 generations on."""
    def at_next_corner(cells):
        return numpy.rot90(cells, -1)

    # The universe's middle is the point about which that glider's path turns.
    side, top, left = 131, 65 + 41, 65 - 18
    reflector = naive.placed(side, side, QUEEN_BEE_AND_BLOCK, top, left)
    reflector |= naive.placed(side, side, EATER, top + 5, left + 19)
    cells = numpy.zeros_like(reflector)
    for _ in range(4):
        cells |= reflector
        reflector = at_next_corner(naive.evolve(reflector, 15))
    for _ in range(4 * 165 // 30):
        cells = naive.evolve(cells | naive.placed(side, side, "..o/oo/.oo", top - 7, left + 24), 30)
    return cells


def gun_and_eater():
    return naive.evolve(naive.placed(70, 84, GUN, 3, 3) | naive.placed(70, 84, EATER, 63, 77), 300)


def guns_whose_gliders_annihilate():
    """Neither gun's gliders lead to the other gun."""
    gun = naive.placed(80, 147, GUN, 3, 3)
    return naive.evolve(gun | numpy.roll(gun[:, ::-1], 1, 0), 300)


@pytest.mark.parametrize("assemble", [glider_loop, gun_and_eater, guns_whose_gliders_annihilate])
def test_gliders_on_their_way_belong_to_the_oscillator(tmp_path, assemble):
    phases = phases_of(assemble(), margin=4)
    assert len(phases) == 30
    ((code, count),) = census(tmp_path, side_by_side(phases)).items()
    assert code.startswith("xp30_") and count == 30


def test_a_loop_astride_the_seams_of_windows_is_counted_once(tmp_path):
    phases = phases_of(glider_loop(), margin=4)
    cells = numpy.zeros((2100, 2100), numpy.uint8)
    places = [(STRIDE - 10 - 12 * i, 50 + 130 * i) for i in range(9)]
    places += [(column, row) for row, column in places] + [(STRIDE - 50, STRIDE - 50)]
    for (top, left), phase in zip(places, phases):
        cells[top:top + len(phase), left:left + phase.shape[1]] = phase
    cells[-len(phases[-1]):, :phases[-1].shape[1]] = phases[-1]
    ((code, count),) = census(tmp_path, cells, ranks=3).items()
    assert code.startswith("xp30_") and count == len(places) + 1


def test_a_gun_without_an_eater_is_no_oscillator(tmp_path):
    counts = census(tmp_path, naive.evolve(naive.placed(160, 160, GUN, 3, 3), 300))
    assert counts["unsettled"] > 0 and counts["xq4_153"] >= 9
    assert not any(code.startswith("xp") for code in counts)


def read_rle(path):
    body = "".join(line.strip() for line in path.read_text(errors="replace").splitlines()
                   if not line.startswith(("#", "x")))
    rows = re.sub(r"(\d+)(\D)", lambda run: int(run[1]) * run[2], body.split("!")[0]).split("$")
    width = max(map(len, rows))
    return numpy.array([numpy.frombuffer(row.ljust(width).encode(), numpy.uint8) == ord("o") for row in rows],
                       numpy.uint8)


def exhibits(cells, gap):
    """Cuts a collection up along empty bands."""
    for axis in 0, 1:
        used = numpy.flatnonzero(cells.any(1 - axis))
        if len(cuts := used[1:][numpy.diff(used) > gap]):
            return [exhibit for part in numpy.split(cells, cuts, axis) for exhibit in exhibits(part, gap)]
    return [cropped(cells)]


@pytest.mark.parametrize("name", [
    "Spaceships/orthogonal",
    *(pytest.param(name, marks=pytest.mark.long) for name in [
        "Oscillators/DRH-oscillators", "Oscillators/honey-farm-hasslers", "Oscillators/traffic-light-hasslers",
        "Oscillators/unique-high-period", "Spaceships/smallest-low-period", "Spaceships/spaceship-types",
        "Spaceships/short-thin", "Spaceships/c4-diagonal"])])
def test_gollys_objects_in_every_phase(tmp_path, name):
    """An exhibit may be several objects, so all its phases are compared with as many copies of the first."""
    collection = read_rle(COLLECTION / f"{name}.rle")
    shapes = {(shape.shape, shape.tobytes()): shape for gap in (4, 7, 12) for shape in exhibits(collection, gap)
              if max(shape.shape) < 140}
    cycles = [phases for phases in map(phases_of, shapes.values()) if len(phases) > 1]
    assert len(cycles) >= 10
    for batch in (cycles[i:i + 40] for i in range(0, len(cycles), 40)):
        counts = census(tmp_path, side_by_side(phase for phases in batch for phase in phases))
        assert "unsettled" not in counts and counts.total() >= sum(map(len, batch))
        assert counts == census(tmp_path, side_by_side(phases[0] for phases in batch for _ in phases))
