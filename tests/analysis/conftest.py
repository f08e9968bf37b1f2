"""Files in life-mpi's format, made without the simulator and without the package under test."""

import json
import zlib
from types import SimpleNamespace

import h5py
import naive
import numpy as np
import pytest

from life_analysis.cli.main import run_command


def soup(rows, columns, seed=1, density=0.375):
    return (np.random.default_rng(seed).random((rows, columns)) < density).astype(np.uint8)


def write_header(file, kind, shape, boundary="torus", rule="B3/S23", neighbours="moore", **start):
    universe = dict(rows=shape[0], columns=shape[1], boundary=boundary, rule=rule, neighbours=neighbours)
    sections = {"universe": universe, "start": {"density": 0.375, "seed": 1, **start}}
    config = "".join(f"[{name}]\n" + "".join(f"{key} = {value}\n" for key, value in section.items())
                     for name, section in sections.items()).encode(errors="surrogateescape")
    attributes = dict(universe, format=f"life-mpi {kind}", format_version=1, software_version="0.1.0",
                      date="2026-01-01T00:00:00Z", config_checksum=f"{zlib.crc32(config):08x}")
    file.attrs.update({key: np.bytes_(v) if isinstance(v, str) else v for key, v in attributes.items()})
    file.attrs["config"] = np.bytes_(config)
    return boundary, rule, neighbours


def write_state(path, cells, generation=0, **settings):
    with h5py.File(path, "w", libver=("v108", "v108")) as file:
        universe = write_header(file, "state", cells.shape, **settings)
        file["cells"] = np.packbits(cells, axis=1)
        file.attrs.update(generation=generation, population=int(cells.sum()),
                          checksum=np.bytes_(naive.checksum(cells, generation, *universe)))
    return path


def write_statistics(directory, shape, generation, population, births=None, deaths=None, maps=None, tile=8,
                     spare_rows=0, **settings):
    """`maps` gives the cells by generation; `spare_rows` are the unwritten ones of a running job."""
    directory.mkdir(exist_ok=True)
    change = np.diff(population, prepend=population[:1])
    maps = maps or {}
    tiles = np.zeros((len(maps), -(-shape[0] // tile), -(-shape[1] // tile)), np.int64)
    for frame, cells in zip(tiles, maps.values()):
        np.add.at(frame, tuple(index // tile for index in np.nonzero(cells)), 1)
    columns = {"generation": generation, "population": population,
               "births": np.maximum(change, 0) if births is None else births,
               "deaths": np.maximum(-change, 0) if deaths is None else deaths,
               "map/generation": list(maps), "map/population": tiles}
    with h5py.File(directory / "statistics.h5", "w", libver=("v108", "v108")) as file:
        write_header(file, "statistics", shape, **settings)
        for name, values in columns.items():
            values = np.asarray(values, np.int64)
            file[name] = np.concatenate([values, np.full((spare_rows, *values.shape[1:]), -1)])
        file["map/population"].attrs["tile"] = tile
    return directory


def write_summary(directory, settled=None, **values):
    summary = {"complete": True, "stopped_by": "settled" if settled else "generations", "generation": 0,
               "population": 0, "checksum": "0" * 16, "ranks": 4, "grid": [2, 2], "kernel": "portable",
               "settled": settled and {"generation": settled[0], "period": settled[1]}, "halo_depth": 1,
               "halo_exchanges": 0, "cell_updates_per_second": 1e9,
               "seconds": {"setup": 0.1, "evolve": 0.5, "checkpoint": 0.1, "total": 0.7}}
    (directory / "summary.json").write_text(json.dumps(summary | values))


def write_run(directory, cells, generations=20, snapshot_every=None, map_every=5, killed=False, **settings):
    """Evolves the cells on a torus, and returns every generation."""
    history = list(naive.history(cells, generations))
    changes = np.diff(np.array(history, np.int8), axis=0, prepend=[cells.astype(np.int8)])
    write_statistics(directory, cells.shape, range(generations + 1), np.sum(history, (1, 2), dtype=int),
                     (changes > 0).sum((1, 2)), (changes < 0).sum((1, 2)), spare_rows=7 * killed,
                     maps=dict(list(enumerate(history))[::map_every]) if map_every else None, **settings)
    for generation in range(0, generations + 1, snapshot_every) if snapshot_every else ():
        write_state(directory / f"snapshot-{generation:012}.h5", history[generation], generation, **settings)
    if not killed:
        last = write_state(directory / f"checkpoint-{generations:012}.h5", history[-1], generations,
                           **settings)
        with h5py.File(last) as file:
            write_summary(directory, generation=generations, population=int(history[-1].sum()),
                          checksum=file.attrs["checksum"].decode())
    return history


@pytest.fixture
def make():
    return SimpleNamespace(soup=soup, step=naive.step, header=write_header, state=write_state,
                           statistics=write_statistics, summary=write_summary, run=write_run)


@pytest.fixture
def analyse(capsys):
    """Runs a command in this process, which spares each one the import of Matplotlib."""
    def run(*words, status=0):
        try:
            actual = run_command([str(word) for word in words])
        except SystemExit as leaving:
            actual = leaving.code
        output = capsys.readouterr()
        assert actual == status, output
        return output

    return run


@pytest.fixture(params=[32, 512, 1 << 23], ids=["part-rows", "few-rows", "one-block"])
def any_block_size(request, monkeypatch):
    """Makes small states stream as huge ones do."""
    monkeypatch.setattr("life_analysis.files.state.BLOCK_CELLS", request.param)
