"""The draws of universe.update_probability and universe.noise: their formula, their statistics, and the physics."""
import numpy
import pytest
from harness import last_cells, life, size
from life_analysis import Simulation
from naive_chance import Model, threefry

STILL, BLINKING = "B/S012345678", "B012345678/S"


def test_this_threefry_gives_the_published_answer():
    assert [int(word[0]) for word in threefry((0, 0, 0, 0), (0, 0, 0, 0))] == [
        0x09218EBDE6C85537, 0x55941F5266D86105, 0x4BD25E16282434DC, 0xEE29EC846BD2E40B]


def test_the_draws_follow_the_documented_formula_on_any_grid_and_across_a_restart(tmp_path):
    seed = 2**63 + 12345
    simulation = Simulation(rows=21, columns=150, seed=seed, update_probability=0.7, noise=0.02)
    expected = Model(seed, update_probability=0.7, noise=0.02).run(simulation.cells, 9).cells
    simulation.advance(9)
    assert numpy.array_equal(simulation.cells, expected)
    life(tmp_path, *size(21, 150), f"start.seed={seed}", "universe.update_probability=0.7", "universe.noise=0.02",
         "run.generations=4", "output.directory=run")
    life(tmp_path, "--restart", "output.directory=run", "run.generations=9", "run.grid=1x2", "run.halo_depth=3",
         ranks=2)
    assert numpy.array_equal(last_cells(tmp_path / "run"), expected)


def events(generations=16, **settings):
    """The cells that change in each generation, under a rule that leaves that to chance alone; and the soup."""
    simulation = Simulation(size=512, density=0.5, **settings)
    history = [simulation.cells]
    for _ in range(generations):
        simulation.advance(1)
        history.append(simulation.cells)
    return numpy.diff(numpy.array(history, bool), axis=0), history[0]


def standardised(happened, probability):
    return (happened.astype(numpy.float32) - numpy.float32(probability)) / (probability * (1 - probability)) ** 0.5


def assert_mean_is_zero(values, axis=None):
    """For values with a variance of 1. Five standard errors are exceeded once in 1.7 million times."""
    means = values.mean(axis, numpy.float64)
    assert numpy.abs(means).max() < 5 / (values.size / means.size) ** 0.5


@pytest.mark.parametrize("rule, key, probability", [(STILL, "noise", 0.03), (BLINKING, "update_probability", 0.88)])
def test_the_draws_have_no_bias_and_no_correlation(rule, key, probability):
    happened, soup = events(rule=rule, seed=5, **{key: probability})
    draws = standardised(happened, probability)
    for axis in None, (0, 1), (0, 2), (1, 2):
        assert_mean_is_zero(draws, axis)
    for lag in (0, 0, 1), (0, 0, 2), (0, 0, 64), (0, 1, 0), (0, 1, 1), (0, 1, -64), (1, 0, 0), (2, 0, 0), (1, -1, 0):
        assert_mean_is_zero(draws * numpy.roll(draws, lag, (0, 1, 2)))
    assert_mean_is_zero(draws * standardised(soup, 0.5), (1, 2))
    assert_mean_is_zero(draws * standardised(events(rule=rule, seed=6, **{key: probability})[0], probability))


def test_updates_and_noise_are_independent():
    happened, _ = events(rule=BLINKING, seed=5, update_probability=0.25, noise=0.25)
    assert_mean_is_zero(standardised(happened, 2 * 0.25 * 0.75))


def test_a_tiny_noise_comes_at_its_rate():
    series = Simulation(size=2048, density=0, rule="B/S", noise=1e-6, seed=3).advance(100)
    expected = 100 * 2048**2 * 1e-6
    assert abs(series.population.sum() - expected) < 5 * expected**0.5


@pytest.mark.parametrize("probability, density", [(0.5, 0.385), (0.88, 0.105)])
def test_asynchronous_life_keeps_its_known_density(probability, density):
    """A stepper in NumPy, with NumPy's own random numbers, comes to about 0.105 as well."""
    series = Simulation(size=512, seed=1, update_probability=probability).advance(3000)
    assert series.population[1500:].mean() / 512**2 == pytest.approx(density, abs=0.005)
