"""Steering a Simulation: set, copy, distance and the twin, against the naive stepper and against life-mpi."""
import pickle
import threading

import h5py
import naive
import numpy as np
import pytest
from harness import last_cells, life, state_path, summary

from life_analysis import AnalysisError, DamagedFile, Settled, Simulation, open_state
from life_analysis.cli.main import run_command

CHANCES = dict(update_probability=0.9, birth_3=0.95, survival_4=0.125, chance_seed=5)
ARGUMENTS = ["universe.size=40", "universe.update_probability=0.9", "universe.birth_3=0.95",
             "universe.survival_4=0.125", "start.chance_seed=5", "start.damage=3,4;39,0"]


def damage_of(run):
    with h5py.File(run / "statistics.h5") as file:
        return file["damage"][:].tolist()


def test_set_changes_the_rule_from_now_on():
    simulation = Simulation(size=40, noise=0.01)
    simulation.advance(7)
    cells = simulation.read()
    simulation.set(rule="B36/S23", noise=None)
    assert (simulation.generation, simulation.universe.rule, simulation.universe.has_chance) == (7, "B36/S23", False)
    assert simulation.advance(9).universe == simulation.universe and simulation.settings["universe.noise"] == "0"
    assert np.array_equal(simulation.cells, naive.evolve(cells, 9, birth=(3, 6)))


def test_what_is_set_at_the_start_is_as_if_it_had_been_given(tmp_path):
    life(tmp_path, *ARGUMENTS, "run.generations=30")
    simulation = Simulation(size=40, damage=[(3, 4), (39, 0)]).copy(**CHANCES)
    series = simulation.advance(30)
    assert simulation.checksum == summary(tmp_path / "output")["checksum"]
    assert series.damage.tolist() == damage_of(tmp_path / "output")[1:]
    assert simulation.damage == series["damage"][-1] > 0
    assert Simulation.load(tmp_path / "output").damage == simulation.damage

    simulation.save(tmp_path / "saved.h5")
    with h5py.File(tmp_path / "saved.h5") as ours, h5py.File(state_path(tmp_path / "output", 30)) as theirs:
        assert set(theirs.attrs) - set(ours.attrs) == {"unsettled_before"}
        assert np.array_equal(ours["twin/cells"], theirs["twin/cells"])
        assert {name for name in ours.attrs if ours.attrs[name] != theirs.attrs[name]} <= {
            "date", "config", "config_checksum", "pattern_checksum"}
    life(tmp_path, "--restart=saved.h5", "run.generations=50", "output.directory=later")
    assert simulation.advance(20).damage[-1] == damage_of(tmp_path / "later")[-1]
    assert np.array_equal(simulation.cells, last_cells(tmp_path / "later"))


@pytest.mark.parametrize("settings", [{"size": 8}, {"seed": 2}, {"noise": 2}, {"rule": "345/2/4"}, {"nois": 0.1},
                                      {"boundary": None}, {"rule": "B36/S23", "birth_9": 0.5}])
def test_a_refused_setting_changes_nothing(settings):
    simulation = Simulation(size=20, **CHANCES)
    before = simulation.settings, simulation.universe, simulation.checksum
    for call in simulation.set, simulation.copy:
        with pytest.raises(AnalysisError):
            call(**settings)
    assert (simulation.settings, simulation.universe, simulation.checksum) == before


def test_a_copy_makes_the_same_draws_unless_it_gets_a_seed():
    simulation = Simulation(size=50, update_probability=0.5)
    same, other = simulation.copy(), simulation.copy(chance_seed=2)
    assert simulation.distance(other) == simulation.distance(simulation) == 0 and simulation.universe.seed == 1
    for each in simulation, same, other:
        each.advance(5)
    assert simulation.distance(same) == 0 < other.distance(simulation) == (other.cells != simulation.cells).sum()
    for wrong in Simulation(size=49), simulation.cells:
        with pytest.raises(AnalysisError):
            simulation.distance(wrong)


def test_two_threads_can_measure_each_way():
    pair = Simulation(size=64), Simulation(size=64, seed=2)
    threads = [threading.Thread(target=lambda one, other: [one.distance(other) for _ in range(3000)], args=order,
                                daemon=True) for order in (pair, pair[::-1])]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(30)
        assert not thread.is_alive()


@pytest.mark.parametrize("rule", ["B3/S23", "345/2/4"])
def test_the_twin_of_an_array_is_a_flipped_copy(rule):
    cells = np.random.default_rng(3).integers(2 if rule == "B3/S23" else 4, size=(19, 70))
    simulation, twin = Simulation(cells, rule=rule, damage=[(2, 3), (9, 9), (9, 10)]), Simulation(cells, rule=rule)
    for place in (2, 3), (9, 9), (9, 10):
        twin.flip(*place)
    assert np.array_equal(simulation.cells, cells) and simulation.damage == 3
    assert twin.damage is None and twin.advance(0).damage is None
    for _ in range(10):
        twin.advance()
        assert simulation.advance().damage == [(simulation.cells != twin.cells).sum()]


def test_a_pickle_keeps_the_chances_and_the_twin():
    simulation = Simulation(size=40, damage=[(3, 4), (20, 20), (9, 30)])
    simulation.advance(5)
    simulation.set(**CHANCES)
    simulation[38:43, 5] = 1
    other = pickle.loads(pickle.dumps(simulation))
    ours, theirs = simulation.advance(20), pickle.loads(pickle.dumps(other.advance(20)))
    assert ours.damage.tolist() == theirs.damage.tolist() and ours.damage[-1] > 0
    assert (other.checksum, other.universe, other.universe.seed) == (simulation.checksum, simulation.universe, 5)


def test_a_twin_in_empty_space_is_saved_and_pickled(tmp_path):
    simulation = Simulation(pattern="r-pentomino", row=0, column=0, damage=[(1, 1)], size=1 << 15)
    simulation.advance(1200)
    simulation.save(tmp_path / "saved.h5")
    life(tmp_path, "--restart=saved.h5", "run.generations=1210")
    others = Simulation.load(tmp_path / "saved.h5"), pickle.loads(pickle.dumps(simulation))
    assert run_command(["verify", str(tmp_path / "saved.h5"), str(tmp_path / "output")]) == 0
    for each in simulation, *others:
        assert each.advance(10).damage.tolist() == damage_of(tmp_path / "output")[1:] and each.damage > 100


def test_a_damaged_twin_is_found(tmp_path):
    Simulation(size=40, damage=[(3, 4)]).save(path := tmp_path / "state.h5")
    assert run_command(["verify", str(path)]) == 0 and open_state(path).universe.has_twin
    with h5py.File(path, "r+") as file:
        file["twin/cells"][7, 2] ^= 4
    assert run_command(["verify", str(path)]) == 1
    with pytest.raises(DamagedFile, match="twin"):
        Simulation.load(path)


def test_with_chance_settle_ends_where_no_cell_can_change():
    simulation = Simulation(size=16, update_probability=0.95)
    stepped = simulation.copy()
    while (naive.step(stepped.read()) != stepped.cells).any():
        stepped.advance()
    assert simulation.copy().settle(limit=stepped.generation - 1) is None
    assert simulation.settle() == Settled(stepped.generation, 1) and simulation.checksum == stepped.checksum
    for refused, limit in (simulation.copy(noise=0.1), 10), (simulation, float("inf")):
        with pytest.raises(AnalysisError):
            refused.settle(limit=limit)


def test_the_distance_between_a_full_and_a_nearly_empty_universe_that_both_began_empty():
    """Both begin in tiles, with narrow bands. The full one leaves its tiles, and then has wider bands."""
    side = 16448
    full, sparse = (Simulation(size=side, density=0, flip=flip) for flip in ("none", "5,5 9000,16447"))
    rows = np.random.default_rng(1).integers(0, 2, (side // 16, side), np.uint8)
    rows[5, 5], rows[9000 % len(rows), -1] = 1, 0
    for row in range(0, side, len(rows)):
        full.write(rows, row, 0)
    assert full.distance(sparse) == sparse.distance(full) == 16 * int(rows.sum())
