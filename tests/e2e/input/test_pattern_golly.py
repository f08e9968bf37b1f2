"""Every file of Golly's collection evolves as in bgolly, or is refused for its real reason."""

import gzip
import re
import subprocess
from pathlib import Path

import h5py
import numpy
import plane
import pytest
from harness import last_cells, life, only_long, refusal, state_path
from life_analysis import Simulation
from life_analysis.cli.main import run_command

COLLECTION = Path("/usr/share/golly/Patterns")
FILES = sorted(str(path.relative_to(COLLECTION)) for path in COLLECTION.rglob("*") if path.is_file())
GENERATIONS = 16  # even, since bgolly shows the odd generations of a B0 rule inverted
MOST_CELLS = 2**30

# The first that matches the lower-case rule holds. None is a rule that must run.
RULE_KINDS = [
    (r"(b\d*(/s\d*)?|s\d*/b\d*|\d*/\d*)[vh]?(:[tp][1-9]\d*,[1-9]\d*)?", None),
    (r"(b\d*/s\d*|lifehistory):[tp](0,\d+|\d+,0)", "infinite"),
    (r"lifehistory:k.*", "Klein bottle"),
    (r"lifehistory:c.*", "cross-surface"),
    (r"lifehistory:s.*", "sphere"),
    (r"lifehistory:t.*[-+].*", "shifted torus"),
    (r"(\d*/\d*/\d+|r\d+,c\d+,[^:]*|b\d[-\da-z]*[/_]s[-\da-z]*|lifehistory)(:[tp][1-9]\d*(,[1-9]\d*)?)?", None),
    (r"\d*/\d*/\d+:[tp](0,\d+|\d+,0)", "infinite"),
    (r"w\d+", "Wolfram"),
    (r".*", "rule table"),
]


def text_of(path):
    data = path.read_bytes()
    if data.startswith(b"\x1f\x8b"):  # not every .gz here is compressed
        data = gzip.decompress(data)
    return re.sub(r"\r\n?", "\n", data.decode("latin-1"))


def rule_of(text):
    found = re.search(r"^(?:x *=.*?rule *= *|#R |#RULE )(\S+)", text, re.MULTILINE)
    return found[1].lower() if found else "b3/s23"


def reason_to_refuse(path, text):
    if path.suffix == ".zip":
        return "zip archive"
    if path.suffix == ".lua":
        return "does not start a pattern"
    if path.suffix == ".mcl":
        game = re.search(r"^#GAME (.*\S)", text, re.MULTILINE)[1]
        return None if game in ("Generations", "Larger than Life") else game
    if rule_of(text) == "lifehistory" and re.search(r"^[^#\n]*F" if "[M2]" not in text else r"^1 .*\b6\b", text, re.M):
        return "boundary cells"
    return next(reason for form, reason in RULE_KINDS if re.fullmatch(form, rule_of(text)))


def macrocell_size(text):
    nodes = [numpy.empty((0, 2), numpy.int64)]  # of each node, two corners of the box around its live cells
    for line in re.findall(r"^[.*$\d].*", text, re.MULTILINE):
        if line.startswith("1 "):
            cells = numpy.argwhere(numpy.array(line.split()[1:], int).reshape(2, 2))
        elif line[0].isdigit():
            level, *quarters = map(int, line.split())
            cells = numpy.vstack([nodes[quarter] + numpy.array(divmod(place, 2)) * 2**(level - 1)
                                  for place, quarter in enumerate(quarters)])
        else:
            cells = numpy.array([(row, column) for row, marks in enumerate(line.split("$"))
                                 for column, mark in enumerate(marks) if mark == "*"])
        nodes.append(numpy.array([cells.min(axis=0), cells.max(axis=0)]))
    return tuple(nodes[-1][1] - nodes[-1][0] + 1)


def algorithm_for(path):
    rule = rule_of(text_of(path))
    for form, name in [(r"r\d", "Larger than Life"), (r"(?!map).*/.*/", "Generations"), ("lifehistory", "RuleLoader")]:
        if re.match(form, rule):
            return name
    return "HashLife" if ".mc" in path.suffixes else "QuickLife"


def bgolly(path, generations, folder):
    result = folder / "golly.rle"
    subprocess.run(["bgolly", "-q", "-q", "-a", algorithm_for(path), "-s", "/usr/share/golly/Rules/",
                    "-m", str(generations), "-o", result, path], check=True, capture_output=True)
    return result.read_text()


def size_of(path, text, folder):
    if text.startswith("[M2]"):
        return macrocell_size(text)
    headers = re.findall(r"^x *= *(\d+), *y *= *(\d+)", text + "\n" + bgolly(path, 0, folder), re.MULTILINE)
    return max(int(y) for _, y in headers), max(int(x) for x, _ in headers)


def rle_cells(text):
    """The row, the column and the state of each cell that is not dead."""
    cells, row, column = [], 0, 0
    for count, prefix, mark in re.findall(r"(\d*)([p-y]?)([bo.A-X$])", "".join(text.splitlines()[1:])):
        length = int(count or 1)
        if mark not in "b.$":
            state = 1 if mark == "o" else 24 * (ord(prefix or "o") - ord("o")) + ord(mark) - ord("@")
            cells += [(row, column + i, state) for i in range(length)]
        row, column = (row + length, 0) if mark == "$" else (row, column + length)
    return numpy.array(cells, int).reshape(-1, 3).T


def state_cells(path):
    with h5py.File(path) as state:
        planes = numpy.array([state[name][:] for name in sorted(state) if name.startswith("cells")])
    rows, places = numpy.nonzero(planes.any(axis=0))
    digits = numpy.unpackbits(planes[:, rows, places, None], axis=2)
    which, bits = numpy.nonzero(digits.any(axis=0))
    states = 1 + (2**numpy.arange(len(planes)) // 2) @ digits[:, which, bits]
    return numpy.array([rows[which], places[which] * 8 + bits, states])


def from_corner(cells):
    return cells - cells.min(axis=1, keepdims=True) * [[1], [1], [0]] if cells.size else cells


def test_the_collection_is_installed():
    assert len(FILES) > 300


@pytest.mark.long
@pytest.mark.parametrize("name", FILES)
def test_golly_pattern(name, tmp_path, record_property):
    path = COLLECTION / name
    text = text_of(path)
    settings = [f"start.pattern={path}", f"run.generations={GENERATIONS}"]
    reason = reason_to_refuse(path, text)
    if reason:
        record_property("outcome", reason)
        assert reason in refusal(tmp_path, *settings)
        return
    if ":" not in rule_of(text) and "#BOARD" not in text:
        reach = re.match(r"r(\d+)", rule_of(text))
        margin = (GENERATIONS + 1) * (int(reach[1]) if reach else 1)
        rows, columns = size_of(path, text, tmp_path)
        if rows * columns > MOST_CELLS:
            record_property("outcome", "size")
            message = refusal(tmp_path, *settings, "universe.rows=1000", "universe.columns=1000")
            assert {str(rows), str(columns), "1000"} <= set(re.findall(r"\d+", message.replace(",", "")))
            return
        settings += [f"universe.rows={rows + 2 * margin}", f"universe.columns={columns + 2 * margin}",
                     f"start.row={margin}", f"start.column={margin}"]
    record_property("outcome", "evolves")
    life(tmp_path, *settings)
    state = state_path(tmp_path / "output", GENERATIONS)
    cells = state_cells(state)
    state.unlink()  # together they would take gigabytes
    expected = rle_cells(bgolly(path, GENERATIONS, tmp_path))
    if rule_of(text).startswith("lifehistory"):
        expected[2] %= 2
        expected = expected[:, expected[2] > 0]
    assert numpy.array_equal(from_corner(cells), from_corner(expected))


def runs_on_the_plane(name):
    text = text_of(COLLECTION / name)
    return not reason_to_refuse(COLLECTION / name, text) and not re.search(r":|^b0", rule_of(text))


QUICK = ["Life/Breeders/breeder.lif", "Life/Guns/golly-ticker.rle"]


@pytest.mark.parametrize("name", [*QUICK, *only_long(*(
    name for name in FILES if name.startswith("Life/") and name not in QUICK and runs_on_the_plane(name)))])
def test_a_life_pattern_needs_no_size(name, tmp_path):
    life(tmp_path, f"start.pattern={COLLECTION / name}", plane.OPEN, "run.generations=500")
    expected = rle_cells(bgolly(COLLECTION / name, 500, tmp_path))
    if rule_of(text_of(COLLECTION / name)).startswith("lifehistory"):
        expected[2] %= 2
    assert numpy.array_equal(from_corner(plane.read_state(state_path(tmp_path / "output", 500))),
                             from_corner(expected[:, expected[2] > 0]))


@pytest.mark.long
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("boundary", ["torus", "dead"])
@pytest.mark.parametrize("rule", [
    "B2-a/S12", "MAPARYXfhZofugWaH7oaIDogBZofuhogOiAaIDogIAAgAAWaH7oaIDogGiA6ICAAIAAaIDogIAAgACAAIAAAAAAAQ",
    "MAPGyYTzA", "345/2/4", "12/2-a/5", "34/2/3H", "12/1/3V", "23/3/256", "R9,C0,M1,S90..200,B112..130,NM",
    "R2,C7,M1,S5..9,B5..8,NM", "R3,C0,M0,S6..9,B7..9,NN", "R3,C0,M1,S9..15,B10..14,NC"])
def test_an_export_continues_in_golly_and_comes_back(tmp_path, rule, boundary):
    simulation = Simulation(rows=40, columns=70, density=0.3, rule=rule, boundary=boundary)
    simulation.advance(2)
    simulation.save(tmp_path / "state.h5")
    assert not run_command(["export", str(tmp_path / "state.h5"), "-o", str(tmp_path / "state.rle")])
    simulation.advance(4)
    theirs = rle_cells(bgolly(tmp_path / "state.rle", 6, tmp_path))
    places = numpy.nonzero(simulation.cells)
    assert theirs.size and numpy.array_equal(from_corner(numpy.array([*places, simulation.cells[places]])),
                                             from_corner(theirs))
    life(tmp_path, "start.pattern=state.rle", "run.generations=4")
    assert numpy.array_equal(last_cells(tmp_path / "output"), simulation.cells)
