"""A saved state as the pattern of a simulation with chance."""
import pytest

from life_analysis import AnalysisError, Simulation


def test_a_state_made_by_chance_needs_a_new_seed(tmp_path):
    first = Simulation(rule="B/S012345678", noise=0.01, density=0)
    first.advance(10)
    first.save(tmp_path / "a.h5")
    with pytest.raises(AnalysisError, match="seed"):
        Simulation(pattern=tmp_path / "a.h5")
    second = Simulation(pattern=tmp_path / "a.h5", seed=2)
    second.advance(10)
    assert second.population > first.population > 0
