"""What a search says of its finds: their lifespans as the community publishes them, and their example seeds."""
import re
import shutil
from collections import Counter
from pathlib import Path

import naive
import numpy
import pytest
from harness import ROOT, life, only_long
from life_analysis import Simulation, open_study

SOUPS = "universe.size=16", "universe.boundary=open", "run.stop_when_settled=yes", "study.census=yes"
METHUSELAHS = Path("/usr/share/golly/Patterns/Life/Methuselahs")


def step(cells):
    counts = Counter((row + down, column + across) for row, column in cells for across, down in naive.MOORE)
    return frozenset(cell for cell, count in counts.items() if count == 3 or count == 2 and cell in cells)


def moved(cells, down, across):
    return {(row + down, column + across) for row, column in cells}


def clusters(cells):
    left = set(cells)
    while left:
        found = [left.pop()]
        for row, column in found:
            near = left & {(row + down, column + across) for down in range(-3, 4) for across in range(-3, 4)}
            left -= near
            found += near
        yield frozenset(found)


def run_backwards(cells, generations):
    """An object, so many generations earlier in its own cycle."""
    phases = [cells, step(cells)]
    while moved(cells, *(shift := numpy.subtract(min(phases[-1]), min(cells)))) != phases[-1]:
        phases.append(step(phases[-1]))
    periods, phase = divmod(-generations, len(phases) - 1)
    return moved(phases[phase], *(periods * shift).tolist())


def lifespan(soup, last):
    history = [frozenset(map(tuple, numpy.argwhere(soup).tolist()))]
    while len(history) <= last:
        history.append(step(history[-1]))
    objects = list(clusters(history[-1]))
    while last and history[last - 1] == set().union(*(run_backwards(each, len(history) - last) for each in objects)):
        last -= 1
    return last


@pytest.mark.parametrize("seeds", [12, *only_long(150)])
def test_lifespans_are_those_of_running_the_objects_backwards(tmp_path, seeds):
    life(tmp_path, *SOUPS, f"study.start.seed=1..{seeds}", "study.keep_members=no")
    lives = open_study(tmp_path / "output").longest().table()
    checked = [(seed, settled, found) for seed, settled, found in
               zip(lives["start.seed"], lives["settled_generation"], lives["lifespan"]) if settled < 600]
    assert any(found > settled for _, settled, found in checked)
    for seed, settled, found in checked:
        assert found == lifespan(naive.soup(16, 16, seed=int(seed)), int(settled) + 60), seed


@pytest.mark.parametrize("pattern, published", [("3o2$bo$bo$bo!", 243), ("bobo$o$bo2bo$3b3o!", 3911), ("acorn", 5206)])
def test_published_lifespans(pattern, published):
    simulation = Simulation(pattern=pattern, boundary="open")
    assert simulation.identify()["lifespan"] == published and simulation.generation == 0
    simulation.advance(100)
    assert simulation.identify()["lifespan"] == published - 100


@pytest.mark.long
@pytest.mark.parametrize("name", ["blom", "iwona", "justyna", "lidka-predecessor", "rabbits", "rabbits-relation-17423"])
def test_gollys_methuselahs_state_their_lifespans(name):
    path = next(METHUSELAHS.glob(f"{name}.*"))
    found = Simulation(pattern=path, boundary="open").identify()["lifespan"]
    assert re.search(rf"\b{found}\b", path.read_text().replace(",", ""))


@pytest.mark.filterwarnings("error")
def test_a_pattern_is_identified_on_the_plane_wherever_it_lies():
    assert Simulation(pattern="glider", size=8).identify() == {
        "kind": "spaceship", "period": 4, "displacement": [1, 1], "apgcode": "xq4_153", "lifespan": None}


def test_there_is_no_lifespan_off_the_plane(tmp_path):
    life(tmp_path, "universe.size=16", "run.stop_when_settled=yes", "study.start.seed=1..3")
    assert numpy.isnan(open_study(tmp_path / "output").longest()["lifespan"]).all()


def test_example_seeds_are_the_ten_least(tmp_path):
    life(tmp_path, *SOUPS, "study.start.seed=1..60", "output.directory=kept")
    life(tmp_path, *SOUPS, "study.start.seed=1..60", "study.keep_members=no", ranks=2)
    makers = {}
    for seed in range(1, 61):
        simulation = Simulation(size=16, boundary="open", seed=seed)
        simulation.settle()
        for code in simulation.census():
            makers.setdefault(code, []).append(str(seed))
    for directory in "kept", "output":
        table = open_study(tmp_path / directory).census()
        assert dict(zip(table["apgcode"], table["example_seeds"])) == {
            code: " ".join(seeds[:10]) for code, seeds in makers.items()}


def test_a_stored_search_keeps_its_finds(tmp_path):
    shutil.copytree(ROOT / "tests/formats/version-4-finds", tmp_path / "output")
    life(tmp_path, "--restart", "study.start.seed=1..4|82877|97471")
    study = open_study(tmp_path / "output")
    assert study.growth()["seeds"].tolist() == ["82877 97471"]
    assert study.census()["example_seeds"][0] == "1 2 3 4"
    assert {714, 287, 153} <= set(study.longest()["lifespan"])
