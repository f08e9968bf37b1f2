"""jobs/studies/asynchronous: its fit on curves whose answer is known, and the command on small universes."""
import re
import sys
from importlib import import_module

import numpy
import pytest
from harness import BUILD, ROOT, life, refusal
from studies import read_members

STUDY = {"program": ROOT / "jobs" / "studies" / "asynchronous", "env": {"LIFE_BUILD": str(BUILD)}}


@pytest.fixture
def modules(monkeypatch):
    monkeypatch.setattr(sys, "path", [str(STUDY["program"].parent), *sys.path])
    return import_module("asynchronous_study.scaling"), import_module("asynchronous_study.steady")


@pytest.mark.parametrize("exponent, is_free", [(0.4505, False), (0.42, True)])
def test_the_fit_finds_a_known_transition_within_its_errors(modules, exponent, is_free):
    """The scaling function is no parabola, and each curve has noise that wanders, as a real one's does."""
    p, t = numpy.linspace(0.907, 0.912, 6), numpy.geomspace(100, 30000, 60)
    x = (p[:, None] - 0.9093) * t ** (1 / 1.295) / 10
    chance, misses = numpy.random.default_rng(5), []
    for _ in range(12):
        noise = numpy.cumsum(chance.normal(size=(8, 6, 60)), axis=2) * 0.02 * (t / t[-1]) ** 0.5
        curves = modules[0].decay_curves(p, t, (t + 20) ** -exponent * 2 / (1 + numpy.exp(2 * x)) * (1 + noise))
        found = curves.transition(is_free)
        misses.append((found.values - (0.9093, exponent))[:1 + is_free] / found.errors[:1 + is_free])
        assert (found.errors < (0.001, 0.03)).all()
    scatter = numpy.sqrt(numpy.mean(numpy.square(misses), axis=0))
    assert ((0.5 < scatter) & (scatter < 2)).all()


def test_the_goodness_tells_a_true_law_from_a_false_one(modules, monkeypatch):
    monkeypatch.setattr(modules[0], "MADE_UP_STUDIES", 40)
    p, t = numpy.linspace(0.907, 0.912, 6), numpy.geomspace(100, 30000, 20)
    x = (p[:, None] - 0.9093) * t ** (1 / 1.295) / 10
    noise = numpy.cumsum(numpy.random.default_rng(2).normal(size=(12, 6, 20)), axis=2) * 0.01 * (t / t[-1]) ** 0.5
    true, false = (modules[0].decay_curves(p, t, t ** -exponent * numpy.exp(-x) * (1 + noise)).goodness(False)
                   for exponent in (0.4505, 0.25))
    assert 0.4 < true.ratio < 2 and true.chance > 0.05 and false.ratio > 5 and false.chance == 0


def test_the_power_law_is_found_again(modules):
    p = numpy.linspace(0.8, 0.9, 11)
    values = 0.4 * (0.907 - p) ** 0.62 * numpy.random.default_rng(1).normal(1, 0.01, (20, 11))
    law = modules[1].Steady(64, p, numpy.stack([3 * values, numpy.full_like(values, 3)], axis=2)).power_law(0.82)
    assert (abs(law.values - (0.907, 0.62, 0.4)) < 3 * law.errors).all() and law.errors[0] < 0.0005


@pytest.mark.long
def test_a_small_study_finds_the_transition(tmp_path):
    life(tmp_path, "out", "--soups", 6, "universe.size=512", "run.generations=5000",
         "study.universe.update_probability=0.9..0.92 by 0.005", **STUDY)
    text = (tmp_path / "out" / "results.txt").read_text()
    by_decay, _, by_survival, _ = map(float, re.findall(r"^critical probability +(\S+)", text, re.MULTILINE))
    assert [by_decay, by_survival] == pytest.approx([0.911, 0.911], abs=0.004)
    assert float(re.search(r"decay exponent +(\S+)", text)[1]) == pytest.approx(0.43, abs=0.1)
    exponent, error = map(float, re.search(r"survival exponent +(\S+) ± (\S+)", text).groups())
    assert abs(exponent - 1.766) < 3 * error < 0.5
    assert len(read_members(tmp_path / "out" / "decay")) == 30
    assert (tmp_path / "out" / "asynchronous.pdf").stat().st_size


def test_a_bad_setting_writes_nothing(tmp_path):
    assert "value 2" in refusal(tmp_path, "out", "study.universe.update_probability=0.9|2", **STUDY)
    assert not list(tmp_path.iterdir())
