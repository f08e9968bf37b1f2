"""Objects whose period is longer than the census traces, in every phase."""
import csv
import subprocess
from collections import Counter
from pathlib import Path

import naive
import numpy
import pytest
from harness import BUILD, life, only_long, refusal
from life_analysis import Simulation

COLLECTION = Path("/usr/share/golly/Patterns/Life")
PROGRAM = BUILD / "bin" / "life-census"
TLIFE = "B3/S2-i34q"
P138 = "xp138_w8gw259r84z79431y1go4iszx42rik8w12"
# A part of it comes back after 72 generations.
P144 = "xp144_33y18kk8yb33zy8equyloozy9757wggycee0b807zccyb1221y333zyh6664abw66y666625dw66zy3gs26"


def censuses(simulation, phases, stride=1):
    for _ in range(0, phases, stride):
        yield simulation.census()
        simulation.advance(stride)


@pytest.mark.parametrize("pattern, rule, code, stride", [
    ("xp160_3v", TLIFE, "xp160_3v", 1), (P138, "B3/S23", P138, 5), (P144, "B3/S23", P144, 12),
    ("6bo$2bo4bo$6bo$obobob4o$6bo$2bo4bo$6bo!", "B2-i3aekr4cijt5cy6in/S", "xq20_25", 1)])
def test_one_code_in_every_phase(pattern, rule, code, stride):
    period = int(code[2:].split("_")[0])
    assert all(found == {code: 1} for found in
               censuses(Simulation(pattern=pattern, rule=rule, boundary="open"), period, stride))


@pytest.mark.parametrize("side, corner, ranks", [(50, -9, None), (2100, 1400, 3), *only_long((2100, -9, 2))])
def test_astride_a_seam(tmp_path, side, corner, ranks):
    cells = numpy.zeros((side, side), numpy.uint8)
    shape = Simulation(pattern=P138, boundary="open").cells
    cells[:len(shape), :shape.shape[1]] = shape
    Simulation(numpy.roll(cells, (corner, corner), (0, 1))).save(tmp_path / "state.h5")
    assert life(tmp_path, "state.h5", program=PROGRAM, ranks=ranks).stdout.splitlines()[1:] == [f"{P138},,138,1"]


def test_gollys_two_constructions_each_make_one():
    """The third object is a ring of eight, whose sparks change each other."""
    simulation = Simulation(pattern=COLLECTION / "Oscillators/p138.rle", boundary="open")
    assert sorted(simulation.census().values()) == [1, 32]
    simulation.advance(300)
    found = simulation.census()
    assert found.pop(P138) == 2 and [code[:6] for code in found] == ["xp138_"]


def test_max_period(tmp_path):
    def counts(*arguments):
        rows = csv.DictReader(life(tmp_path, *arguments, program=PROGRAM).stdout.splitlines())
        return {row["apgcode"]: int(row["count"]) for row in rows}

    assert counts("xp160_3v", "--rule", TLIFE, "--max-period", "159") == {"unsettled": 1}
    assert counts("xp160_3v", "--rule", TLIFE, "--max-period=160") == {"xp160_3v": 1}
    assert set(Simulation(pattern="pulsar").census(max_period=2)) == {"unsettled"}
    assert Simulation(pattern="blinker").census(max_period=1) == {"unsettled": 1}
    for bad in "0", "1000001", "ten", "":
        assert "--max-period needs" in refusal(tmp_path, "block", f"--max-period={bad}", program=PROGRAM)


def test_a_search_names_them(tmp_path):
    life(tmp_path, "universe.size=16", "universe.boundary=open", "run.stop_when_settled=yes", "study.census=yes",
         "study.keep_members=no", f"universe.rule={TLIFE}", "study.start.seed=6")
    rows = csv.DictReader(life(tmp_path, "table", "output", "--census",
                               program=BUILD / "bin" / "life-analysis").stdout.splitlines())
    assert {row["apgcode"]: row["count"] for row in rows} == {"xq5_27": "2", "xp160_3v": "1"}


def test_a_stream_of_gliders_is_counted_once():
    simulation = Simulation(pattern="gosper-gun", boundary="open")
    simulation.advance(30010)
    assert simulation.census()["xq4_153"] == 1000


# ---- Golly's collection ----

def exhibits(cells, gap):
    """Cuts a collection up along empty bands."""
    for axis in 0, 1:
        used = numpy.flatnonzero(cells.any(1 - axis))
        if len(cuts := used[1:][numpy.diff(used) > gap]):
            return [exhibit for part in numpy.split(cells, cuts, axis) for exhibit in exhibits(part, gap)]
    rows, columns = numpy.flatnonzero(cells.any(1)), numpy.flatnonzero(cells.any(0))
    return [cells[rows[0]:rows[-1] + 1, columns[0]:columns[-1] + 1]]


def returns_in_bgolly(directory, cells, period):
    """Its RLE does not say where a pattern is, so a ship's is the same too."""
    texts = []
    (directory / "in.rle").write_text(f"x = 0, y = 0, rule = B3/S23\n{naive.rle(cells)}\n")
    for generations in period, 2 * period:
        subprocess.run(["bgolly", "-q", "-q", "-m", str(generations), "-o", "out.rle", "in.rle"], cwd=directory,
                       capture_output=True, check=True)
        texts.append(Simulation(pattern=directory / "out.rle", boundary="open").cells)
    return all(numpy.array_equal(text, cells) for text in texts)


@pytest.mark.long
@pytest.mark.parametrize("path", sorted([*COLLECTION.glob("Oscillators/*.rle"), *COLLECTION.glob("Spaceships/*.rle")]),
                         ids=lambda path: path.name)
def test_gollys_objects_are_named_in_every_phase(tmp_path, path):
    whole = Simulation(pattern=path, boundary="open")
    if whole.bounds.rows * whole.bounds.columns > 10**8:
        pytest.skip("too large to cut up")
    shapes = {(shape.shape, shape.tobytes()): shape for gap in (4, 7, 12, 30) for shape in exhibits(whole.cells, gap)}
    checked = Counter()
    for shape in shapes.values():
        simulation = Simulation(shape, boundary="open")
        probe, period = simulation.copy(), 0
        for generation in 1 + numpy.flatnonzero(simulation.copy().advance(1000).population[-1000:] == shape.sum()):
            probe.advance(generation - probe.generation)
            if probe.bounds[2:] == shape.shape and numpy.array_equal(probe.cells, shape):
                period = int(generation)
                break
        if period < 2:
            continue
        assert returns_in_bgolly(tmp_path, shape, period)
        # Each phase of a ship of thousands of cells takes about a second.
        found = list(censuses(simulation, period, 1 if shape.sum() < 2000 else 1 + period // 4))
        assert all("unsettled" not in each and each == found[0] for each in found), (shape.shape, period)
        checked.update(exhibits=1, phases=len(found))
    print(dict(checked))
