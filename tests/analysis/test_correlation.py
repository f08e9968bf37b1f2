import csv
from collections import Counter
from itertools import product

import harness
import numpy as np
import pytest
from PIL import Image


def count_pairs(cells, wraps, reach):
    """Visits every pair of cells."""
    live, possible = Counter(), Counter()
    for first, second in product(np.ndindex(cells.shape), repeat=2):
        steps = [abs(a - b) for a, b in zip(first, second)]
        if wraps:
            steps = [min(step, side - step) for step, side in zip(steps, cells.shape)]
        radius = round((steps[0] ** 2 + steps[1] ** 2) ** 0.5)
        possible[radius] += 1
        live[radius] += int(cells[first] & cells[second])
    return [[r, live[r] / possible[r] / cells.mean() ** 2, live[r]] for r in range(1, reach + 1)]


@pytest.mark.parametrize("boundary, region, reach", [("torus", None, 5), ("dead", None, 9),
                                                     ("torus", "2,3,4,8", 7)])
def test_equals_a_count_of_all_pairs(tmp_path, make, analyse, monkeypatch, boundary, region, reach):
    monkeypatch.setattr("life_analysis.estimates.correlation.TILE", 7)
    cells = make.soup(12, 15)
    state = make.state(tmp_path / "s.h5", cells, boundary=boundary)
    output = analyse("correlation", state, "--max-radius", 9, *(["--region", region] if region else [])).out
    expected = count_pairs(cells[2:6, 3:11] if region else cells, boundary == "torus" and not region, reach)
    assert np.allclose(np.array(list(csv.reader(output.splitlines()))[1:], float), expected)


def test_plot_and_empty_state(tmp_path, make, analyse):
    analyse("correlation", make.state(tmp_path / "s.h5", make.soup(30, 30)), "-o", tmp_path / "g.png")
    assert Image.open(tmp_path / "g.png").format == "PNG"
    empty = make.state(tmp_path / "s.h5", np.zeros((9, 9), np.uint8))
    assert "no live cell" in analyse("correlation", empty, status=2).err


def correlated_cells(random, side, length):
    """Cells whose chance of being alive is a Gaussian field with the covariance exp(-r / length)."""
    steps = np.minimum(np.arange(side), side - np.arange(side))
    spectrum = np.fft.rfft2(np.exp(-np.hypot(steps[:, None], steps) / length)).real.clip(0)
    field = np.fft.irfft2(np.sqrt(spectrum) * np.fft.rfft2(random.normal(size=(side, side))))
    return (random.random((side, side)) < 0.5 + 0.15 * field).astype(np.uint8)


@pytest.mark.parametrize("options, runs, side", [((), 1, 600), *harness.only_long(((), 8, 256), (("--map",), 8, 256))])
def test_planted_correlation_lengths(tmp_path, make, analyse, options, runs, side):
    random, lengths = np.random.default_rng(3), {1: 0.01, 30: 4, 1000: 9}
    for seed in range(runs):
        frames = {generation: correlated_cells(random, side, length) for generation, length in lengths.items()}
        make.statistics(tmp_path / str(seed), (side, side), [0], np.array([1]), maps=frames, tile=2, seed=seed)
        for generation, cells in frames.items():
            make.state(tmp_path / f"{seed}/snapshot-{generation:012}.h5", cells, generation, seed=seed)
    heading, independent, *rows = analyse("correlation", "--series", *options, *tmp_path.iterdir()).out.splitlines()
    assert (heading, independent) == ("generation,correlation_length,correlation_length_error", "1,,")
    assert len(rows) == 2
    for generation, found, error in np.array(list(csv.reader(rows)), float):
        assert abs(found - lengths[generation]) < 3 * error < 0.75 * lengths[generation]


@pytest.mark.long
def test_correlation_length_of_life_grows_as_published(tmp_path, analyse):
    """Cornu and Hilhorst (arXiv 1809.03266) find that it grows as t^(1/z), with z near 1.66."""
    harness.life(tmp_path, "universe.size=512", "start.density=0.3", "study.start.seed=1..16", "study.keep_runs=yes",
                 "run.generations=2000", "output.snapshot_every=5 per decade", ranks=2)
    rows = np.genfromtxt(analyse("correlation", "--series", tmp_path / "output").out.splitlines()[1:], delimiter=",")
    time, length, _ = rows[rows[:, 0] >= 100].T
    assert 1 / np.polyfit(np.log(time), np.log(length), 1)[0] == pytest.approx(1.66, abs=0.3)
    analyse("correlation", "--series", tmp_path / "output", "-o", tmp_path / "length.png")
    assert Image.open(tmp_path / "length.png").format == "PNG"
