"""The rules beyond B/S, and chance, through the whole product: files, restarts, the library, patterns and views."""
import base64
import pickle
import shutil
from itertools import product

import h5py
import naive
import numpy
import pytest
from harness import ROOT, last_cells, life, read_cells, read_statistics, refusal, size, state_path, summary
from life_analysis import AnalysisError, Simulation, compare, open_run, open_state, open_study
from life_analysis.cli.main import run_command
from PIL import Image

ROWS, COLUMNS = 45, 150
TABLE = numpy.random.default_rng(5).random(512) < 0.4
MAP = "MAP" + base64.b64encode(numpy.packbits(TABLE)).decode()[:86]
KNIGHTS = [(column, row) for row, column in product(range(-2, 3), repeat=2) if abs(row * column) == 2]
STAR_WARS = dict(birth=[2], survival=[3, 4, 5], states=4)
NOISY = dict(update_probability=0.7, noise=0.01, seed=2**64 - 3)


def square(reach):
    return list(product(range(-reach, reach + 1), repeat=2))


def just_friends(block):
    """B2-a/S12: a birth needs two neighbours that do not share a side."""
    places = numpy.argwhere(block)
    if block[1, 1]:
        return len(places) in (2, 3)
    return len(places) == 2 and abs(places[0] - places[1]).sum() != 1


FAMILIES = {
    "generations": (dict(rule="345/2/4"), STAR_WARS),
    "hensel": (dict(rule="B2-a/S12"), naive.any_map(just_friends)),
    "map": (dict(rule=MAP), naive.any_map(lambda block: TABLE[int("".join(map(str, block.ravel())), 2)])),
    "256 states": (dict(rule="23/3/256"), dict(states=256)),
    "hensel with states": (dict(rule="12/2-a/5"), dict(naive.any_map(just_friends), states=5)),
    "hexagons with states": (dict(rule="34/1/3H"), dict(birth=[1], survival=[3, 4], offsets=naive.HEXAGONAL, states=3)),
    "knights with states": (dict(rule="23/2/3", neighbours=str([list(step) for step in KNIGHTS])),
                            dict(birth=[2], offsets=KNIGHTS, states=3)),
    "larger": (dict(rule="R9,C0,M1,S90..200,B112..130,NM"),
               dict(birth=range(112, 131), survival=range(90, 201), offsets=square(9))),
    "larger with states": (dict(rule="R2,C7,M1,S5..9,B5..8,NM"),
                           dict(birth=range(5, 9), survival=range(5, 10), offsets=square(2), states=7)),
}


def settings_of(keywords):
    return [f"{'start' if key == 'seed' else 'universe'}.{key}={value}" for key, value in keywords.items()]


def analysis(*arguments):
    assert not run_command([str(argument) for argument in arguments])


def families(quick=()):
    return [pytest.param(name, marks=() if name in quick else pytest.mark.long) for name in FAMILIES]


@pytest.mark.parametrize("boundary", ["torus", pytest.param("dead", marks=pytest.mark.long)])
@pytest.mark.parametrize("name", families(quick=["generations"]))
def test_a_run_with_restarts_on_other_ranks(tmp_path, name, boundary):
    keywords, rule = FAMILIES[name]
    run = tmp_path / "output"
    life(tmp_path, *size(ROWS, COLUMNS), *settings_of(keywords), f"universe.boundary={boundary}", "start.density=0.3",
         "run.generations=7", "output.map_every=5", "run.halo_depth=3", "run.grid=2x2", ranks=4)
    life(tmp_path, "--restart", "run.generations=20", "run.halo_depth=2", "run.grid=1x3", ranks=3)
    start = naive.soup(ROWS, COLUMNS, 0.3)
    cells, statistics = naive.run(start, 20, map_every=5, boundary=boundary, **rule)
    assert cells.any() and numpy.array_equal(last_cells(run), cells)
    assert read_statistics(run) == statistics
    state = open_state(run)
    assert summary(run)["checksum"] == naive.checksum(cells, 20, boundary, state.universe.rule,
                                                      state.universe.neighbours)
    assert numpy.array_equal(state.read((3, 5, 30, 99)), cells[3:33, 5:104])
    with h5py.File(run / "statistics.h5") as file:
        assert (file.attrs["format_version"], "dying" in file) == (2, "states" in rule)
    if "states" in rule:
        assert open_run(run).series().dying.tolist() == [
            (cells > 1).sum() for cells in naive.history(start, 20, boundary=boundary, **rule)]
    analysis("verify", run)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", FAMILIES)
def test_the_library_saves_copies_and_exports(tmp_path, name):
    keywords, rule = FAMILIES[name]
    states = rule.get("states", 2)
    random = numpy.random.default_rng(1)
    start = random.choice([0, 0, 0, 1, 1, states - 1], (ROWS, COLUMNS)).astype(numpy.uint8)
    start[0] = numpy.arange(COLUMNS) * 7 % states
    simulation = Simulation(start, **keywords)
    assert numpy.array_equal(simulation.cells, start) and simulation.universe.states == states
    assert numpy.array_equal(Simulation(pattern=start, rows=ROWS, columns=COLUMNS, **keywords).cells, start)
    series = simulation.advance(2)
    middle, end = naive.evolve(start, 2, **rule), naive.evolve(start, 4, **rule)
    assert series.dying is None if states == 2 else series["dying"][-1] == (middle > 1).sum()
    saved, exported = tmp_path / "state.h5", tmp_path / "state.rle"
    simulation.save(saved)
    assert numpy.array_equal(read_cells(saved), middle)
    analysis("export", saved, "-o", exported)
    for other in (simulation.copy(), pickle.loads(pickle.dumps(simulation)), Simulation.load(saved),
                  Simulation(pattern=saved), Simulation(pattern=exported)):
        other.advance(2)
        assert other.universe == simulation.universe and numpy.array_equal(other.cells, end)


def test_chance_survives_restarts_copies_and_edits(tmp_path):
    run = tmp_path / "output"
    life(tmp_path, *size(ROWS, COLUMNS), *settings_of(NOISY), "run.generations=9", "run.halo_depth=4", ranks=3)
    simulation = Simulation.load(run)
    simulation.flip(0, 0)
    simulation.flip(0, 0)
    simulation.save(tmp_path / "edited.h5")
    log = life(tmp_path, f"--restart={tmp_path / 'edited.h5'}", "output.directory=on", "run.generations=20").stdout
    assert f"update probability 0.7, noise 0.01, seed {2**64 - 3}" in log
    whole = Simulation(rows=ROWS, columns=COLUMNS, **NOISY)
    whole.advance(20)
    thresholds = f" {int(0.7 * 2**64)} {int(0.01 * 2**64)} {2**64 - 3}"
    assert summary(tmp_path / "on")["checksum"] == naive.checksum(whole.cells, 20, chance=thresholds)
    for other in (simulation.copy(), pickle.loads(pickle.dumps(simulation))):
        other.advance(11)
        assert other.checksum == whole.checksum
    analysis("verify", run)
    assert Simulation(pattern=tmp_path / "edited.h5", noise=0, seed=5).universe.update_probability == 0.7


def test_a_drawn_seed_feeds_the_noise():
    drawn = Simulation(size=64, density=0, noise=0.5, seed="random")
    again = Simulation(size=64, density=0, noise=0.5, seed=drawn.settings["start.seed"])
    other = Simulation(size=64, density=0, noise=0.5, seed="random")
    for simulation in drawn, again, other:
        simulation.advance()
    assert numpy.array_equal(drawn.cells, again.cells) and not numpy.array_equal(drawn.cells, other.cells)


@pytest.mark.parametrize("attempt, words", [
    (lambda: Simulation(rule="/2/3", noise=0.1), "universe.noise is for rules with two states"),
    (lambda: Simulation(update_probability=0.5, **{"run.stop_when_settled": "yes"}), "stop_when_settled"),
    (lambda: Simulation(update_probability=1.5), "update_probability"),
    (lambda: Simulation(noise=0.1).settle(), "cannot settle"),
    (lambda: Simulation(noise=0.1).census(), "universe.noise"),
    (lambda: Simulation(rule="/2/3").census(), "two states"),
    (lambda: Simulation(rule="R9,C0,M1,S9..13,B9..12,NM").census(), "3 x 3"),
    (lambda: Simulation(rule="B02a/S").census(), "B0"),
    (lambda: Simulation([[0, 3]], rule="/2/3"), "states 0 to 2"),
    (lambda: Simulation([[0, 257]], rule="/2/3"), "states 0 to 2"),
    (lambda: Simulation(pattern="AB!"), "third cell state"),
    (lambda: Simulation(pattern="AC!", rule="/2/3"), "at least 4 states"),
])
def test_refusals(attempt, words):
    with pytest.raises(AnalysisError, match=words):
        attempt()


@pytest.mark.parametrize("text, rule, cells", [
    ("x = 4, y = 2, rule = /2/256\nA2BpA$.xAyO!", "/2/256", [[1, 2, 2, 25], [0, 217, 255, 0]]),
    ("x = 3, y = 1, rule = B36/S23\nxAy!", "B36/S23", [[1, 1, 1]]),
    ("x = 6, y = 1, rule = LifeHistory\nABCDE!", "B3/S23", [[1, 0, 1, 0, 1, 0]]),
    ("x = 4, y = 1, rule = LifeSuper:T4,1\nGHpA!", "B3/S23", [[1, 0, 1, 0]]),
    ("[M2]\n#R 345/2/4\n1 1 2 0 3\n2 1 1 0 0\n", "345/2/4", [[1, 2, 1, 2], [0, 3, 0, 3]]),
    ("[M2]\n#R LifeHistory\n1 3 2 4 5\n", "B3/S23", [[1, 0], [0, 1]]),
    ("#MCell 4\n#GAME Generations\n#RULE /2/99\n#L aA2\n#L B$.bC\n", "/2/99", [[25, 2, 2], [0, 51, 0]]),
])
def test_patterns_with_states(text, rule, cells):
    simulation = Simulation(pattern=text, rows=len(cells), columns=len(cells[0]))
    assert (simulation.universe.rule, simulation.cells.tolist()) == (rule, cells)


def test_a_pattern_replaces_the_soup_under_it_and_flips_come_last():
    simulation = Simulation(pattern="B.BA!", rule="/2/3", rows=1, columns=5, column=3, density=1, flip=[(0, 0), (0, 1)])
    assert simulation.cells.tolist() == [[1, 0, 1, 2, 1]]


@pytest.mark.long
def test_a_state_with_dying_cells_as_a_pattern_on_several_ranks(tmp_path):
    cells = numpy.random.default_rng(2).integers(0, 4, (30, 70))
    Simulation(cells, rule="345/2/4").save(tmp_path / "state.h5")
    life(tmp_path, "start.pattern=state.h5", *size(ROWS, COLUMNS), "start.row=20", "start.column=101",
         "universe.rule=345/2/9", "run.generations=0", "run.grid=2x2", ranks=4)
    expected = numpy.roll(numpy.pad(cells, ((0, ROWS - 30), (0, COLUMNS - 70))), (20, 101), (0, 1))
    assert numpy.array_equal(last_cells(tmp_path / "output"), expected)
    assert open_run(tmp_path / "output").series().dying.tolist() == [(cells > 1).sum()]
    assert "third cell state" in refusal(tmp_path, "start.pattern=state.h5", "universe.rule=Life", "--overwrite")


def first_repeat(cells, **rule):
    seen = {}
    for generation, cells in enumerate(naive.history(cells, 10_000, **rule)):
        if seen.setdefault(cells.tobytes(), generation) != generation:
            return {"generation": seen[cells.tobytes()], "period": generation - seen[cells.tobytes()]}


def test_settling_waits_for_the_dying_cells():
    found = Simulation(pattern="A!", rule="/3/200", size=9).settle(max_period=4)
    assert (found.generation, found.period) == (199, 1)


@pytest.mark.long
@pytest.mark.parametrize("name", ["generations", "hensel", "256 states", "larger with states"])
def test_settling_through_restarts(tmp_path, name):
    keywords, rule = FAMILIES[name]
    expected = first_repeat(naive.soup(10, 12, 0.3), **rule)
    life(tmp_path, *size(10, 12), *settings_of(keywords), "start.density=0.3", "run.stop_when_settled=yes",
         "run.generations=5", ranks=2)
    analysis("verify", tmp_path / "output")
    life(tmp_path, "--restart", "run.generations=20000")
    assert summary(tmp_path / "output")["settled"] == expected


def test_the_census_turns_objects_only_as_the_rule_allows():
    """Under this rule, a cell dies only between a full row and a dead cell. So it may be mirrored, but not turned."""
    table = [cells[4] and not (all(cells[:3]) and not cells[7]) for cells in product((0, 1), repeat=9)]
    rule = "MAP" + base64.b64encode(numpy.packbits(table)).decode()
    codes = [Simulation(pattern=corner, rule=rule).census() for corner in ("2o$o!", "2o$bo!", "o$2o!", "bo$2o!")]
    assert codes == [{"xs3_13": 1}] * 2 + [{"xs3_23": 1}] * 2
    assert Simulation(pattern="bo$2bo$3o!", rule="B3/S2-i34q").census() == {"xq4_153": 1}


def test_a_damaged_plane_is_found(tmp_path):
    Simulation([[0, 1, 2, 3]], rule="345/2/4").save(tmp_path / "sound.h5")
    Simulation([[0, 1, 3, 3]], rule="345/2/4").save(tmp_path / "other.h5")
    assert compare(tmp_path / "sound.h5", tmp_path / "other.h5").cells == 1
    with h5py.File(tmp_path / "other.h5", "r+") as file:
        file["cells_plane_2"][0, 0] ^= 0x80
    assert "corrupt" in refusal(tmp_path, "--restart=other.h5", status=1)
    with pytest.raises(AnalysisError, match="corrupt"):
        open_state(tmp_path / "other.h5").verify()


def test_states_in_frames_and_pictures(tmp_path):
    frames = life(tmp_path, "start.pattern=ABC.A!", "universe.rule=/2/4", *size(1, 5), "run.generations=1",
                  "output.snapshot_every=1", "display.mode=terminal", "display.fps=1000").stdout
    assert "#o. #\n" in frames
    analysis("image", state_path(tmp_path / "output", 0, "snapshot"), "-o", tmp_path / "state.png", "--size", 5)
    colours = list(Image.open(tmp_path / "state.png").getdata())
    assert len(set(colours)) == 4 and (colours[0], colours[3]) == ((0, 0, 0), (255, 255, 255))
    analysis("movie", tmp_path / "output", "-o", tmp_path / "run.gif", "--size", 5)
    assert Image.open(tmp_path / "run.gif").convert("RGB").getpixel((1, 0)) == colours[1]


@pytest.mark.parametrize("name", ["generations", "chance"])
def test_files_of_format_version_2(tmp_path, name):
    released = ROOT / "tests" / "formats" / f"version-2-{name}"
    analysis("verify", released)
    shutil.copytree(released, tmp_path / "output")
    assert not life(tmp_path, "--restart", "run.generations=30").stderr
    keywords = NOISY if name == "chance" else dict(rule="345/2/4", seed=42)
    again = Simulation(rows=13, columns=21, density=0.3, **keywords)
    again.advance(12)
    assert numpy.array_equal(read_cells(state_path(released, 12)), again.cells)
    again.advance(18)
    assert summary(tmp_path / "output")["checksum"] == again.checksum


def test_runs_are_grouped_by_chance_and_older_ones_have_none(tmp_path):
    old = ROOT / "tests" / "formats" / "version-1"
    for seed, noise in enumerate([0, 0.1, 0.1]):
        life(tmp_path, old / "used.ini", f"start.seed={seed}", f"universe.noise={noise}", f"output.directory={seed}")
    groups = open_study([old, tmp_path / "0", tmp_path / "1", tmp_path / "2"]).combinations()
    assert [group.ensemble().label for group in groups] == ["noise = 0, 2 runs", "noise = 0.1, 2 runs"]


@pytest.mark.long
@pytest.mark.parametrize("name", ["non-totalistic", "generations", "larger-than-life", "asynchronous"])
def test_the_examples_stay_alive(tmp_path, name):
    life(tmp_path, ROOT / "jobs" / "examples" / f"{name}.ini", "display.mode=none", "output.directory=output",
         "run.generations=200")
    assert summary(tmp_path / "output")["population"] > 0
