"""States whose rows are in too many pieces for a collective transfer."""
import os
import random

import naive
import numpy
import pytest
from building import make
from harness import BUILD, ROOT, last_cells, life, read_statistics, size, summary


def test_a_tall_universe_is_written_and_read_back(tmp_path):
    """A band has at most 2^19 rows, so the first grid takes two rounds."""
    life(tmp_path, *size(600_001, 75), "run.generations=0", "output.directory=alone")
    life(tmp_path, *size(600_001, 75), "run.generations=1", "run.grid=1x3", ranks=3)
    life(tmp_path, "--restart", "run.generations=2", "run.grid=2x2", ranks=4)
    assert summary(tmp_path / "output")["first_generation"] == 1
    assert numpy.array_equal(last_cells(tmp_path / "output"), naive.evolve(last_cells(tmp_path / "alone"), 2))


@pytest.fixture(scope="module")
def always_two_phase():
    """With bands of six words, so that a row of the grid has several groups. Maps go in strips, and all ranks share
    the copying of the statistics."""
    build = BUILD / "two-phase"
    limits = "-DSHARED_BAND_BYTES=48 -DMAP_BUFFER_COUNTS=6 -DLEAST_STRETCH_BYTES=16"
    make(f"BUILD={os.path.relpath(build, ROOT)}", f"CPPFLAGS={limits}",
         "CFLAGS=-O1 -fsanitize=address,undefined -fno-sanitize-recover=all")
    return {"program": build / "bin" / "life-mpi"}


@pytest.mark.long
@pytest.mark.parametrize("seed", range(16))
def test_random_grids_and_bands(tmp_path, always_two_phase, seed):
    choose = random.Random(seed)
    rows, columns = choose.randint(1, 40), choose.choice([choose.randint(9, 50), choose.randint(50, 1200)])
    map_size = choose.choice([1, 3, 9, 40])
    for generations in 3, 6:
        down, across = choose.randint(1, 3), choose.randint(2, 5)
        life(tmp_path, *size(rows, columns), "--restart", f"run.generations={generations}", "run.stop_when_settled=yes",
             f"run.grid={down}x{across}", "output.map_every=1", f"output.map_size={map_size}", ranks=down * across,
             **always_two_phase)
        assert summary(tmp_path / "output")["first_generation"] == generations - 3
        cells, statistics = naive.run(naive.soup(rows, columns), generations, map_every=1, map_size=map_size)
        assert numpy.array_equal(last_cells(tmp_path / "output"), cells)
        assert read_statistics(tmp_path / "output") == statistics
