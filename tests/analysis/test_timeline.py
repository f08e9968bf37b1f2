"""`timeline`, on the timings of real jobs and on made-up ones of 1,024 ranks."""

import shutil

import h5py
import numpy as np
import pytest
from harness import life
from matplotlib.colors import to_rgba

from life_analysis import open_run
from life_analysis.figures.timeline import LOOKS, timeline_figure


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    directory = tmp_path_factory.mktemp("timeline")
    life(directory, "universe.size=64", "run.generations=50", "run.grid=1x2", ranks=2)
    life(directory, "--restart", "run.generations=80", "run.grid=auto")
    return directory / "output"


def drawn_blocks(axes):
    return [(*path.vertices[0, ::-1], *np.ptp(path.vertices, axis=0)[::-1]) for path in axes.collections[0].get_paths()]


def test_each_job_has_its_own_lanes_and_blocks(run):
    axes = timeline_figure(open_run(run)).axes
    assert [lanes.get_title("left").split(",")[0] for lanes in axes[::3]] == [
        "job 0: generations 0 to 50 on 2 ranks", "job 1: generations 50 to 80 on 1 rank"]
    assert [len(lanes.images[0].get_array()) for lanes in axes[::3]] == [2, 1]
    assert (drawn_blocks(axes[1]), drawn_blocks(axes[5])) == ([(0, 0, 64, 32), (0, 32, 64, 32)], [(0, 0, 64, 64)])


@pytest.mark.long
def test_the_command_and_the_report(run, tmp_path, analyse, make):
    analyse("timeline", run, "--job", 1, "-o", tmp_path / "t.svg")
    assert "job 1:" in (tmp_path / "t.svg").read_text() and "job 0:" not in (tmp_path / "t.svg").read_text()
    assert "0 to 1" in analyse("timeline", run, "--job", 2, "-o", tmp_path / "t.png", status=2).err
    assert "timings.h5: ok, 2 jobs" in analyse("verify", run).out
    analyse("report", run, "-o", tmp_path / "r.html")
    assert "Where the time went" in (tmp_path / "r.html").read_text()
    make.run(tmp_path / "old", make.soup(8, 8), 2)
    assert "no timings.h5" in analyse("timeline", tmp_path / "old", "-o", tmp_path / "t.png", status=2).err


@pytest.mark.parametrize("name, value", [("rank", 5), ("seconds/halo", 100), ("end", np.nan)])
def test_damage_is_found(run, tmp_path, analyse, name, value):
    shutil.copytree(run, tmp_path / "run")
    with h5py.File(tmp_path / "run/timings.h5", "r+") as file:
        file[name][1] = value
    assert "timings.h5: corrupt" in analyse("verify", tmp_path / "run", status=1).err
    analyse("timeline", tmp_path / "run", "-o", tmp_path / "t.png", status=1)


def test_the_lanes_of_1024_ranks_show_their_seconds(tmp_path, make):
    """The ranks near one corner have most of the work, until the cuts move half way through."""
    make.statistics(tmp_path, (32000, 32000), [0], [0])
    rank, interval = np.divmod(np.arange(1024 * 64), 64)
    row, column = np.divmod(rank, 32)
    cuts = np.where(interval < 32, 1000 * np.arange(33)[:, None], np.rint(32000 * np.linspace(0, 1, 33)[:, None] ** 3))
    top, bottom, left, right = (cuts[place, np.arange(len(rank))] for place in (row, row + 1, column, column + 1))
    compute = np.where(interval < 32, np.exp(-(row ** 2 + column ** 2) / 50), 0.8) * (interval > 0)
    seconds = dict.fromkeys(LOOKS, 0.0 * rank) | {"setup": 1.0 * (interval == 0), "compute": compute,
                                                  "halo": (interval > 0) - compute}
    with h5py.File(tmp_path / "timings.h5", "w") as file:
        make.header(file, "timings", (32000, 32000))
        file.update({"job": 0 * rank, "rank": rank, "interval": interval, "first_generation": 10 * interval,
                     "generation": 10 * interval + 10, "halo_bytes": 0 * rank + 4000, "begin": 1.0 * interval,
                     "end": interval + 1.0, "block": np.c_[top, left, bottom - top, right - left].astype(np.int64),
                     **{f"seconds/{kind}": values for kind, values in seconds.items()}})
    lanes, first, last = timeline_figure(open_run(tmp_path)).axes
    pixels = np.asarray(lanes.images[0].get_array())
    for kind in "setup", "compute", "halo":
        shown = (np.abs(pixels - 255 * np.array(to_rgba(LOOKS[kind][1]))) < 1.5).all(axis=2).mean(axis=1)
        assert shown == pytest.approx(seconds[kind].reshape(1024, 64).mean(axis=1), abs=0.015)
    assert lanes.lines[0].get_xdata().tolist() == [33]
    assert (drawn_blocks(first)[-1], drawn_blocks(last)[0]) == ((31000, 31000, 1000, 1000), (0, 0, 1, 1))
