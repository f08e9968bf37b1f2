"""The notebook API, and the commands that only list what is in a run."""

import copy
import errno
import json
import os
import pickle
import tracemalloc
from contextlib import redirect_stdout

import h5py
import numpy as np
import pytest

from life_analysis import AnalysisError, Steady, open_run, open_state
from life_analysis.cli.printing import csv_lines


@pytest.mark.parametrize("shape", [(1, 1), (9, 8), (37, 101), (3, 64)])
def test_regions_equal_slices(tmp_path, make, any_block_size, shape):
    cells = make.soup(*shape, density=0.6)
    state = open_state(make.state(tmp_path / "s.h5", cells))
    assert np.array_equal(state.read(), cells)
    random = np.random.default_rng(1)
    for _ in range(12):
        (top, bottom), (left, right) = (np.sort(random.choice(side + 1, 2, replace=False)) for side in shape)
        region = top, left, bottom - top, right - left
        assert np.array_equal(state.read(region), cells[top:bottom, left:right])


@pytest.mark.parametrize("region", [(-1, 0, 2, 2), (0, 0, 0, 2), (0, 9, 2, 2), (9, 0, 2, 2)])
def test_region_outside_is_refused(tmp_path, make, region):
    with pytest.raises(AnalysisError, match="region"):
        open_state(make.state(tmp_path / "s.h5", make.soup(10, 10))).read(region)


def test_directory_means_its_newest_state(tmp_path, make):
    for kind, generation in [("snapshot", 10 ** 12 - 1), ("checkpoint", 10 ** 12)]:
        make.state(tmp_path / f"{kind}-{generation}.h5", make.soup(4, 4), generation)
    for name in ("checkpoint-2000000000000.h5.partial", "checkpoint-3000000000000.h5.damaged"):
        (tmp_path / name).write_text("half")
    assert open_state(tmp_path).generation == 10 ** 12


@pytest.mark.parametrize("killed", [False, True])
def test_series_and_map_hold_the_recorded_rows(tmp_path, make, analyse, killed):
    history = make.run(tmp_path, make.soup(21, 30), 12, killed=killed)
    rows = [line.split(",") for line in analyse("csv", tmp_path).out.splitlines()]
    assert rows[0] == ["generation", "population", "births", "deaths"]
    assert [[int(field) for field in row] for row in rows[1:]] == [
        [generation, cells.sum(), (cells > before).sum(), (cells < before).sum()]
        for generation, (before, cells) in enumerate(zip(history[:1] + history, history))]
    tiles = open_run(tmp_path).map()
    assert tiles.generation.tolist() == [0, 5, 10]
    assert tiles.density[2, 2, 3] == pytest.approx(history[10][16:, 24:].mean())
    assert open_run(tmp_path).map(slice(-1, None)).generation.tolist() == [10]


@pytest.mark.parametrize("frames", [slice(None, None, -1), slice(3, 0, -2), slice(-9, None, -1), slice(1, 3, -1),
                                    slice(1, 99, 2), slice(3, 1)])
def test_frames_of_the_map_are_sliced_as_a_list_is(tmp_path, make, frames):
    history = make.run(tmp_path, make.soup(21, 30), 4, map_every=1, killed=True)
    tiles = open_run(tmp_path).map(frames)
    assert tiles.generation.tolist() == list(range(5))[frames]
    assert tiles.population.sum(axis=(1, 2)).tolist() == [cells.sum() for cells in history[frames]]


def test_half_written_row_is_not_read(tmp_path, make):
    make.run(tmp_path, make.soup(8, 8), 3, killed=True)
    with h5py.File(tmp_path / "statistics.h5", "r+") as file:
        file["population"][4] = 5
        file["generation"][6] = 6
    assert len(open_run(tmp_path).series().population) == 4


def test_summary_of_finished_and_killed_runs(tmp_path, make, analyse):
    for name, killed in [("finished", False), ("killed", True)]:
        history = make.run(tmp_path / name, make.soup(16, 24), 9, killed=killed, seed=77)
        facts = json.loads(analyse("summary", tmp_path / name, "--json").out)
        assert (facts["complete"], facts["generation"]) == (not killed, 9)
        assert facts["population"] == history[-1].sum()
        assert facts["settings"]["start.seed"] == "77"
        assert ("killed" in analyse("summary", tmp_path / name).out.split("ending")[1]) == killed


@pytest.mark.parametrize("written, meant", [
    ("a=b%c;d#e", "a=b%c;d#e"), ('" a ;b "', " a ;b "), ("", ""),
    (r"$'\x27\xff\x0aé\x5cx41'", "'\udcff\né\\x41")])
def test_settings_are_unquoted(tmp_path, make, written, meant):
    make.state(tmp_path / "snapshot-000000000000.h5", make.soup(4, 4), pattern=written)
    assert open_run(tmp_path).settings["start.pattern"] == meant


def test_run_that_has_recorded_nothing(tmp_path, make, analyse):
    make.statistics(tmp_path, (8, 8), [], np.zeros(0, int), spare_rows=5)
    assert json.loads(analyse("summary", tmp_path, "--json").out)["generation"] is None
    assert analyse("csv", tmp_path).out.count("\n") == 1
    assert "0 rows" in analyse("verify", tmp_path).out
    assert "no statistics" in analyse("fit", tmp_path, status=2).err
    assert "no statistics" in analyse("report", tmp_path, "-o", tmp_path / "r.html").err


@pytest.mark.parametrize("counts_at_once", [1, 24, 1000])
def test_batches_of_the_map_hold_the_chosen_frames(tmp_path, make, monkeypatch, counts_at_once):
    monkeypatch.setattr("life_analysis.files.statistics.COUNTS_AT_ONCE", counts_at_once)
    history = make.run(tmp_path, make.soup(21, 30), 9, map_every=1)
    found = [(first + i, generation, population.sum())
             for first, tiles in open_run(tmp_path).map_batches(range(0, 9, 2))
             for i, (generation, population) in enumerate(zip(tiles.generation, tiles.population))]
    assert found == [(i, 2 * i, history[2 * i].sum()) for i in range(5)]


def test_series_goes_into_pandas(tmp_path, make):
    import pandas

    history = make.run(tmp_path, make.soup(10, 20), 5)
    series = open_run(tmp_path).series()
    for same in (series, pickle.loads(pickle.dumps(series)), copy.deepcopy(series)):
        table = pandas.DataFrame(same)
        assert list(table) == ["generation", "population", "births", "deaths", "density", "activity"]
        assert table.generation.tolist() == list(range(6)) and table.population.dtype == np.int64
        assert table.density.tolist() == [cells.mean() for cells in history]
        assert table.activity[1:].tolist() == [(a != b).mean() for a, b in zip(history, history[1:])]
    assert pandas.DataFrame(series, columns=["births"]).births.tolist() == series.births.tolist()


@pytest.mark.parametrize("counts_at_once", [1, 12, 20, 28])
@pytest.mark.parametrize("spare_rows", [0, 9])
def test_batches_make_up_the_series(tmp_path, make, analyse, monkeypatch, counts_at_once, spare_rows):
    monkeypatch.setattr("life_analysis.files.statistics.COUNTS_AT_ONCE", counts_at_once)
    make.statistics(tmp_path, (10 ** 6, 10 ** 6), range(15), np.full(15, 10 ** 11), tile=10 ** 6,
                    spare_rows=spare_rows)
    assert analyse("csv", tmp_path).out.splitlines()[1:] == [f"{row},100000000000,0,0" for row in range(15)]
    activity = np.concatenate([part.activity for part in open_run(tmp_path).series_batches()])
    assert np.isnan(activity[0]) and activity[1:].tolist() == [0] * 14
    assert "15 rows" in analyse("verify", tmp_path).out


@pytest.mark.parametrize("name, change, complaint", [("generation", -1, "does not ascend"),
                                                     ("births", 1, "population of generation 3")])
def test_damage_between_two_batches_is_found(tmp_path, make, analyse, monkeypatch, name, change, complaint):
    monkeypatch.setattr("life_analysis.files.statistics.COUNTS_AT_ONCE", 12)
    make.statistics(tmp_path, (8, 8), range(9), np.full(9, 5))
    with h5py.File(tmp_path / "statistics.h5", "r+") as file:
        file[name][3] += change
    assert complaint in analyse("verify", tmp_path, status=1).err


@pytest.mark.long
@pytest.mark.parametrize("command", ["summary", "csv", "verify"])
def test_memory_does_not_grow_with_the_series(tmp_path, make, analyse, monkeypatch, command):
    monkeypatch.setattr("life_analysis.files.statistics.COUNTS_AT_ONCE", 2000)
    rows = 80_000
    make.statistics(tmp_path, (8, 8), range(rows), np.ones(rows, int))
    with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere):
        tracemalloc.start()
        try:
            analyse(command, tmp_path)
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    assert peak < 8 * rows, "one whole column was in memory"


def test_csv_spells_numbers_of_every_length():
    edges = [255, 256, 2 ** 16, 2 ** 32, 2 ** 63 - 1, *(10 ** power - less for power in range(19) for less in (0, 1))]
    for most in edges:
        numbers = [number for number in edges if number <= most]
        assert csv_lines(np.array(numbers), np.array(numbers[::-1])) == "".join(
            f"{left},{right}\n" for left, right in zip(numbers, numbers[::-1]))


def test_failed_read_is_not_called_damage(tmp_path, make, analyse, monkeypatch):
    def fail(*_):
        raise OSError(errno.EIO, "Can't read data")

    state = make.state(tmp_path / "s.h5", make.soup(8, 8))
    monkeypatch.setattr(h5py.Dataset, "__getitem__", fail)
    assert analyse("verify", state, status=1).err.endswith("s.h5: cannot be read: Input/output error; try again\n")


@pytest.mark.parametrize("values, ending", [
    (dict(stopped_by="steady", steady={"generation": 7, "period": 4}),
     "the population is steady from generation 7 with period 4"),
    (dict(stopped_by="generations", settled=(7, 4)), "settled at generation 7 with period 4"),
    (dict(stopped_by="walltime", complete=False, settled=(7, 4)),
     "settled at generation 7 with period 4; stopped by its wall time; --restart continues it")])
def test_endings_with_a_repeat(tmp_path, make, analyse, values, ending):
    make.summary(make.statistics(tmp_path, (8, 8), range(20), np.full(20, 5)), **values)
    assert f"  {ending}\n" in analyse("summary", tmp_path).out
    assert json.loads(analyse("summary", tmp_path, "--json").out)["steady"] == values.get("steady")
    assert open_run(tmp_path).steady == (Steady(7, 4) if "steady" in values else None)
