"""HashLife in the Python library, against the other kernels and against life-mpi."""
import pickle
import signal

import numpy as np
import pytest
from harness import BUILD, life, state_path, summary

from life_analysis import AnalysisError, DamagedFile, Simulation, open_state

BREEDER = "/usr/share/golly/Patterns/Life/Breeders/breeder.lif"
KNOWN_GENERATION, KNOWN_POPULATION = 2**29, 375_300_423_614_159


@pytest.fixture
def breeder():
    simulation = Simulation(pattern=BREEDER, boundary="open", kernel="hashlife")
    simulation.advance(10**8, every="1 per decade")
    return simulation


def finish(simulation):
    return simulation.advance(KNOWN_GENERATION - simulation.generation, every=KNOWN_GENERATION).population.tolist()


def test_steering_gives_what_it_gives_with_another_kernel():
    def story(kernel):
        simulation = Simulation(size=50, boundary="open", seed=3, kernel=kernel)
        rows = [simulation.advance(100, every=7)]
        simulation.write(np.eye(40), -20, -33)
        simulation.flip(10**9, -10**9)
        other = simulation.copy(rule="B36/S125")
        rows += [each.advance(333) for each in (simulation, other)]
        return ([(series.population.tolist(), series.births.tolist()) for series in rows], simulation.bounds,
                other.checksum, other.distance(simulation), simulation.census(), simulation[-9:9, 0:70].tolist())

    assert story("hashlife") == story("auto")


def test_a_huge_tree_is_copied_pickled_saved_and_drawn(breeder, tmp_path):
    breeder.save(tmp_path / "a.h5")
    breeder.export(tmp_path / "a.mc")
    for other in breeder.copy(), pickle.loads(pickle.dumps(breeder)), Simulation.load(tmp_path / "a.h5"):
        assert other.bounds == breeder.bounds and finish(other) == [KNOWN_POPULATION]
    for pattern in "a.h5", "a.mc":
        other = Simulation(pattern=tmp_path / pattern, boundary="open", kernel="hashlife")
        assert (other.population, other.bounds) == (breeder.population, breeder.bounds)
    life(tmp_path, "--restart=a.h5", f"run.generations={KNOWN_GENERATION}")
    assert summary(tmp_path / "output")["population"] == Simulation.load(tmp_path / "output").population
    assert summary(tmp_path / "output")["population"] == KNOWN_POPULATION
    assert breeder._repr_png_().startswith(b"\x89PNG")
    breeder.flip(-5000, -5000)
    breeder.save(tmp_path / "b.h5")
    assert open_state(tmp_path / "b.h5").read((-5000, -5000, 1, 1)).tolist() == [[1]]
    assert "a census needs every cell" in life(tmp_path, "a.h5", program=BUILD / "bin/life-census", status=2).stderr


def test_a_huge_rle_is_refused_with_the_format_that_fits(breeder, tmp_path):
    with pytest.raises(AnalysisError, match=r"\.mc.*--region"):
        breeder.export(tmp_path / "a.rle")


def test_a_wrong_keyword_is_not_blamed_on_a_command_line():
    for keywords, start in ({"kernal": "hashlife"}, "unknown setting"), ({"seed": "1..9"}, "start.seed = 1..9"):
        with pytest.raises(AnalysisError, match=f"^{start}"):
            Simulation(**keywords)


def test_what_needs_every_cell_or_generation_fails_by_name(breeder):
    for name, work in [("checksum", lambda: breeder.checksum), ("census", breeder.census), ("settle", breeder.settle),
                       ("distance", lambda: breeder.distance(breeder)), ("region", lambda: breeder.cells),
                       ("345/2/4", lambda: breeder.set(rule="345/2/4"))]:
        with pytest.raises(AnalysisError, match=name):
            work()
    assert finish(breeder) == [KNOWN_POPULATION]


def test_a_tree_whose_cells_fit_has_a_checksum_and_goes_to_any_kernel(tmp_path):
    settings = dict(size=1500, rule="B3/S012345678", boundary="open")
    leaping, stepping = Simulation(kernel="hashlife", **settings), Simulation(**settings)
    for simulation in leaping, stepping:
        simulation.advance(5, every=5)
    leaping.save(state_path(tmp_path, 5))
    assert open_state(tmp_path).checksum is None
    assert leaping.checksum == stepping.checksum == Simulation.load(tmp_path, kernel="portable").checksum


def test_a_damaged_pickle_is_refused(breeder):
    state = breeder.__getstate__()
    state["tree"]["leaves"][0, 0, 0] ^= 1
    with pytest.raises(DamagedFile):
        Simulation.__new__(Simulation).__setstate__(state)


def test_an_interrupted_leap_leaves_the_simulation_whole():
    settings = dict(size=300, rule="B2/S", boundary="open")
    simulation, expected = Simulation(kernel="hashlife", **settings), Simulation(**settings)
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            simulation.advance(10**9, every=10**9)
    finally:
        signal.signal(signal.SIGALRM, before)
    expected.advance(simulation.generation)
    assert simulation.checksum == expected.checksum
