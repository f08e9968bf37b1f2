"""start.damage: a twin with the same draws, in runs, restarts and studies."""
import shutil

import h5py
import numpy
import pytest
from harness import BUILD, ROOT, life, only_long, read_cells, refusal, size, state_path, summary
from life_analysis import Region, Simulation
from naive_chance import Model
from studies import read_last_points, read_members

CELLS = [(0, 0), (7, 9), (11, 15)]
DAMAGE = " ".join(f"{row},{column}" for row, column in CELLS)


def with_damage(cells):
    twin = cells.copy()
    for cell in CELLS:
        twin[cell] = twin[cell] != 1
    return twin


def distances(model, soup, generations):
    pairs = zip(model.run(soup, generations).states, model.run(with_damage(soup), generations).states)
    return [int((first != second).sum()) for first, second in pairs]


def recorded(run):
    with h5py.File(run / "statistics.h5") as file:
        return dict(zip(file["generation"][:].tolist(), file["damage"][:].tolist()))


@pytest.mark.parametrize("chances, every, later", [
    ({}, 1, ["run.grid=1x2", "run.halo_depth=4"]),
    ({"update_probability": 0.8, "noise": 0.01}, 7, ["run.grid=2x1", "run.halo_depth=3"]),
    *only_long(({"update_probability": 0.5}, 1, ["run.kernel=reference"]), ({}, 7, ["run.halo_depth=5"]))])
def test_the_damage_is_the_distance_between_two_naive_runs(tmp_path, chances, every, later):
    universe = *size(30, 100), *(f"universe.{key}={value}" for key, value in chances.items())
    life(tmp_path, *universe, f"start.damage={DAMAGE}", "run.generations=17", f"output.statistics_every={every}")
    life(tmp_path, "--restart", "run.generations=60", *later, ranks=2, program=BUILD / "restless")
    expected = distances(Model(1, **chances), Simulation(rows=30, columns=100).cells, 60)
    assert recorded(tmp_path / "output") == dict(list(enumerate(expected))[::every]) and expected[-1] > 3
    life(tmp_path, *universe, "run.generations=60", "output.directory=alone")
    assert summary(tmp_path / "output")["checksum"] == summary(tmp_path / "alone")["checksum"]


@pytest.mark.parametrize("side, start", [
    (64, {"rule": "345/2/4"}), (40000, {"pattern": "r-pentomino", "row": 6, "column": 7, "boundary": "dead"}),
    *only_long((64, {"rule": "R2,C0,M1,S6..11,B7..9,NM"}), (3000, {"pattern": "acorn", "row": 6, "column": 7}))])
def test_a_twin_under_any_rule_and_in_empty_space_is_a_run_with_flips(tmp_path, side, start):
    settings = [f"{'universe' if key in ('rule', 'boundary') else 'start'}.{key}={value}"
                for key, value in start.items()]
    life(tmp_path, f"universe.size={side}", *settings, f"start.damage={DAMAGE}", "run.generations=9")
    life(tmp_path, "--restart", "run.generations=20", ranks=2)
    pair = [Simulation(size=side, **start, flip=flip) for flip in ("none", DAMAGE)]
    region = Region(*[0 if "boundary" in start else -24] * 2, 64, 64)
    for generation, damage in recorded(tmp_path / "output").items():
        first, second = (simulation.read(region) for simulation in pair)
        assert damage == (first != second).sum(), generation
        for simulation in pair:
            simulation.advance(1)
    assert generation == 20


def test_a_damaged_twin_is_found(tmp_path):
    life(tmp_path, f"start.damage={DAMAGE}", "run.generations=0")
    path = state_path(tmp_path / "output", 0)
    with h5py.File(path, "r+") as state:
        assert state.attrs["format_version"] == 3
        twin = numpy.unpackbits(state["twin/cells"][:], axis=1)
        state["twin/cells"][3, 3] ^= 1
    assert numpy.array_equal(twin, with_damage(read_cells(path)))
    assert "/twin" in refusal(tmp_path, f"--restart={path}", "output.directory=other", status=1)


def test_a_twin_needs_cells_of_the_universe_and_no_stop(tmp_path):
    assert "outside the universe" in refusal(tmp_path, "start.damage=40,0")
    assert "leave out run.stop_when_settled" in refusal(tmp_path, "start.damage=1,1", "run.stop_when_settled=yes")


@pytest.mark.parametrize("kept", ["no", "yes"])
def test_members_record_their_damage_even_after_one_of_the_pair_has_frozen(tmp_path, kept):
    life(tmp_path, *size(12, 18), "universe.update_probability=0.95", f"study.start.damage=none|{DAMAGE}",
         "study.start.seed=1..4", "run.generations=30", f"study.keep_runs={kept}")
    life(tmp_path, "--restart", "run.generations=120")
    read_last_points(tmp_path / "output")
    assert any(member["settled_period"] for member in read_members(tmp_path / "output").values())
    with h5py.File(tmp_path / "output/study.h5") as file:
        points, series, last = (file[name][:].tolist() for name in ("generation", "extra/damage", "extra/last_damage"))
    assert last[:4] == [-1] * 4 and set(series[0]) == {-1}
    for seed in range(1, 5):
        expected = distances(Model(seed, 0.95), Simulation(rows=12, columns=18, seed=seed).cells, 120)
        assert (series[3 + seed], last[3 + seed]) == ([expected[point] for point in points], expected[-1])


def test_a_frozen_pair_costs_a_study_nothing(tmp_path):
    life(tmp_path, *size(12, 18), "universe.update_probability=0.95", f"start.damage={DAMAGE}", "study.start.seed=1..4",
         "run.generations=1e15", "run.walltime=10s")
    with h5py.File(tmp_path / "output/study.h5") as file:
        series, last = file["extra/damage"][:, -1].tolist(), file["extra/last_damage"][:].tolist()
    assert any(last) and series == last == [
        distances(Model(seed, 0.95), Simulation(rows=12, columns=18, seed=seed).cells, 400)[-1] for seed in range(1, 5)]


def test_a_stored_run_with_a_twin_and_a_chance_by_count_goes_on(tmp_path):
    shutil.copytree(ROOT / "tests/formats/version-3-twin", tmp_path / "output")
    life(tmp_path, "--restart", "run.generations=30")
    model, soup = Model(7, 0.9, by_count={"birth_6": 0.25}), Simulation(rows=12, columns=70).cells
    assert numpy.array_equal(read_cells(state_path(tmp_path / "output", 30)), model.run(soup, 30).cells)
    assert recorded(tmp_path / "output") == dict(enumerate(distances(model, soup, 30)))
