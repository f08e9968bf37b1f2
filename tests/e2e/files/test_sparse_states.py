"""States that are mostly empty, and so are stored in chunks."""
import random
import shutil
import subprocess
import time

import h5py
import naive
import numpy
import pytest
from harness import (BUILD, ROOT, generations_of, last_cells, life, messages, on_disk, only_long, read_cells,
                     read_statistics, refusal, running, size, state_path, summary, wait_until)

ROWS, COLUMNS, PATCH = 3001, 3203, 40


def scatter(directory, seed, patches=12):
    """Writes start.npy: soups at random places, of which one lies across the corners of the torus."""
    choose, cells = random.Random(seed), numpy.zeros((ROWS, COLUMNS), numpy.uint8)
    for number in range(patches):
        cells[:PATCH, :PATCH] |= naive.soup(PATCH, PATCH, seed=seed + number)
        shift = (choose.randrange(ROWS), choose.randrange(COLUMNS)) if number < patches - 1 else (-20, -20)
        cells = numpy.roll(cells, shift, axis=(0, 1))
    numpy.save(directory / "start.npy", cells)
    return cells, (*size(ROWS, COLUMNS), "start.pattern=start.npy", "start.row=0", "start.column=0")


def occupied_chunks(cells, side):
    return sorted({(row // side * side, column // side * side) for row, column in zip(*cells.nonzero())})


@pytest.mark.parametrize("seed, grids, settings, rule", [
    (1, ["2x2", "1x3", "1x1"], [], {}),
    *only_long((2, ["3x1", "1x1", "2x3"], ["universe.rule=23/3/5"], {"states": 5}),
               (3, ["1x1", "1x5", "2x1"], ["run.stop_when_settled=yes"], {}),
               (4, ["1x2", "3x2", "1x1"], ["run.skip_settled=no"], {}))])
def test_only_chunks_with_cells_are_stored_on_any_grid(tmp_path, seed, grids, settings, rule):
    cells, start = scatter(tmp_path, seed)
    for job, grid in enumerate(grids):
        life(tmp_path, *start, *settings, "--restart", f"run.generations={job + 1}", f"run.grid={grid}",
             ranks=int(grid[0]) * int(grid[2]))
        cells = naive.step(cells, **rule)
        assert summary(tmp_path / "output")["first_generation"] == job
        assert numpy.array_equal(last_cells(tmp_path / "output"), cells)
    with h5py.File(state_path(tmp_path / "output", 3)) as state:
        dataset = state["cells"]
        stored = [dataset.id.get_chunk_info(i).chunk_offset for i in range(dataset.id.get_num_chunks())]
        assert dataset.chunks == (128, 16)
        assert [[row, 8 * byte] for row, byte in stored] == state["chunks"][:, :2].tolist()
        assert "search" in state or [(row, 8 * byte) for row, byte in stored] == occupied_chunks(cells, 128)


def test_a_large_patch_gets_larger_chunks_and_a_soup_none(tmp_path):
    life(tmp_path, *size(4500, 4500), "run.generations=0", "output.directory=soup")
    patch = state_path(tmp_path / "soup", 0)
    life(tmp_path, *size(9000, 9000), f"start.pattern={patch}", "start.row=3", "start.column=5", "run.generations=0",
         ranks=2)
    with h5py.File(patch) as soup, h5py.File(state_path(tmp_path / "output", 0)) as state:
        assert soup["cells"].chunks is None and state["cells"].chunks == (256, 32)
    cells = last_cells(tmp_path / "output")
    assert numpy.array_equal(cells[3:4503, 5:4505], read_cells(patch)) and cells.sum() == read_cells(patch).sum()


def repacked(path, *options):
    if not shutil.which("h5repack"):
        pytest.skip("there is no h5repack")
    subprocess.run(["h5repack", *options, path, path.with_name("repacked.h5")], check=True)
    return path.with_name("repacked.h5")


def test_a_universe_that_has_died_takes_little_room_and_can_be_repacked(tmp_path):
    for last in 1, 2:
        life(tmp_path, *size(ROWS, COLUMNS), "start.density=0", "start.flip=5,5", f"run.generations={last}",
             "--restart")
    assert summary(tmp_path / "output")["first_generation"] == 1 and not last_cells(tmp_path / "output").any()
    path = state_path(tmp_path / "output", 2)
    assert path.stat().st_size < 40_000
    life(tmp_path, f"--restart={repacked(path, '-f', 'GZIP=6')}", "output.directory=branch", "run.generations=3")
    assert summary(tmp_path / "branch")["population"] == 0


@pytest.mark.parametrize("attributes", [(), ("chunks_offset", "index_end")], ids=["alone", "with attributes"])
def test_a_state_that_has_lost_its_list_of_chunks_is_refused(tmp_path, attributes):
    life(tmp_path, *size(10**7, 10**7), "start.pattern=glider", "run.generations=0", "output.map_every=never")
    path = state_path(tmp_path / "output", 0)
    with h5py.File(path, "r+") as state:
        del state["chunks"]
        for name in attributes:
            del state.attrs[name]
    assert "/chunks" in refusal(tmp_path, f"--restart={path}", "output.directory=branch", status=1)
    assert "/chunks" in refusal(tmp_path, f"start.pattern={path}", "output.directory=branch", status=1)
    assert "/chunks" in refusal(tmp_path, path, program=BUILD / "bin" / "life-census", status=1)
    for command in [] if attributes else [["verify"], ["image", "-o", "picture.png"], ["export", "-o", "cells.rle"]]:
        done = life(tmp_path, command[0], path, *command[1:], program=BUILD / "bin" / "life-analysis", status=1)
        assert "/chunks" in done.stdout + done.stderr


@pytest.mark.parametrize("count, rule", [(16000, "23/3/4"), *only_long((100000, "23/3/9"))])
def test_a_list_of_chunks_that_goes_in_batches(tmp_path, count, rule):
    """The blocks lie on a coarse lattice, and each of them straddles two chunks."""
    choose, side = random.Random(count), 1 << 20
    corners = sorted({(choose.randrange(side // 512) * 512 + 9, choose.randrange(side // 512) * 512 + 127)
                      for _ in range(count // 2)})
    cells = sorted((row + down, column + across) for row, column in corners for down in (0, 1) for across in (0, 1))
    (tmp_path / "blocks.lif").write_text("#Life 1.06\n" + "".join(f"{column} {row}\n" for row, column in cells))
    start = "start.pattern=blocks.lif", f"start.row={cells[0][0]}", f"start.column={min(cell[1] for cell in cells)}"
    for last, ranks in (1, 3), (2, 4):
        life(tmp_path, *size(side, side), f"universe.rule={rule}", *start, f"run.generations={last}", "--restart",
             "output.map_every=never", ranks=ranks)
    assert summary(tmp_path / "output")["first_generation"] == 1
    with h5py.File(state_path(tmp_path / "output", 2)) as state:
        listed, dataset = state["chunks"][:, :2].tolist(), state["cells"]
        assert listed == sorted(map(list, {(row // 128 * 128, column // 128 * 128) for row, column in cells}))
        assert state.attrs["population"] == len(cells) and dataset.id.get_num_chunks() == len(listed)
        for row, column in choose.sample(corners, 300):
            assert dataset[row:row + 2, column // 8:column // 8 + 2].tolist() == [[1, 128]] * 2


@pytest.mark.parametrize("flips", [12, *only_long(400)])
def test_a_flipped_bit_in_the_index_is_damage(tmp_path, flips):
    """There are enough chunks for an index of two levels."""
    life(tmp_path, *scatter(tmp_path, 5, patches=60)[1], "run.generations=0")
    path, choose = state_path(tmp_path / "output", 0), random.Random(flips)
    sound = path.read_bytes()
    with h5py.File(path) as state:
        begin, end, listed = (int(state.attrs[name]) for name in ("index_begin", "index_end", "chunks_offset"))
    assert sound.count(b"TREE") == sound[begin:end].count(b"TREE") >= 3
    used = [at for at in [*range(begin, end), *range(listed, len(sound))] if any(sound[at - 7:at + 1])]
    for _ in range(flips):
        corrupt = bytearray(sound)
        corrupt[choose.choice(used)] ^= 1 << choose.randrange(8)
        path.write_bytes(corrupt)
        assert "is corrupt" in refusal(tmp_path, f"--restart={path}", "output.directory=branch", status=1)


@pytest.mark.parametrize("options", [["-f", "GZIP=6"], *only_long(([],), (["-l", "CONTI"],))])
def test_a_repacked_or_annotated_state_restarts(tmp_path, options):
    cells, start = scatter(tmp_path, 6)
    life(tmp_path, *start, "run.generations=0")
    path = state_path(tmp_path / "output", 0)
    with h5py.File(path, "r+") as state:
        state.attrs["remark"] = "a few soups"
    for source in path, repacked(path, *options):
        life(tmp_path, f"--restart={source}", "output.directory=branch", "--overwrite", "run.generations=1")
        assert numpy.array_equal(last_cells(tmp_path / "branch"), naive.step(cells))


def test_the_disk_needs_room_only_for_the_cells(tmp_path):
    done = on_disk(tmp_path, 4, '"$LIFE" universe.size=16384 start.pattern=gosper-gun run.generations=3000 '
                                'output.checkpoint_every=1000 output.snapshot_every=500 output.map_every=never')
    assert done.returncode == 0 and not messages(done, "warning"), done.stderr
    assert generations_of(tmp_path / "kept") == [2000, 3000]


@pytest.mark.parametrize("ranks", [None, *only_long(3)])
def test_a_vast_state_restarts_starts_another_run_and_is_counted(tmp_path, ranks):
    """Anything that went by the area would take hours."""
    gun = "start.pattern=gosper-gun", "output.map_every=never"
    life(tmp_path, *size(256, 256), *gun, "run.generations=300", "output.directory=small")
    for last in 100, 200:
        life(tmp_path, *size(10**7, 10**7), *gun, f"run.generations={last}", "--restart", ranks=ranks)
    state = state_path(tmp_path / "output", 200)
    assert state.stat().st_size < 100_000
    life(tmp_path, f"start.pattern={state}", "run.generations=100", "output.directory=second", ranks=ranks)
    assert summary(tmp_path / "second")["population"] == summary(tmp_path / "small")["population"]
    census = BUILD / "bin" / "life-census"
    small, vast = (life(tmp_path, run, program=census, ranks=ranks) for run in ("small", "second"))
    assert "glider" in small.stdout and vast.stdout == small.stdout


def test_a_stored_chunked_state(tmp_path):
    shutil.copytree(ROOT / "tests" / "formats" / "version-1-chunked", tmp_path / "output")
    assert not life(tmp_path, "--restart", "run.generations=12").stderr
    assert summary(tmp_path / "output")["first_generation"] == 8
    assert numpy.array_equal(last_cells(tmp_path / "output"), naive.placed(ROWS, COLUMNS, "..o/o.o/.oo", 127, 127))


@pytest.mark.long
def test_kills_at_random_moments_while_the_cuts_move(tmp_path):
    choose, run, during_writes = random.Random(7), tmp_path / "output", 0
    settings = (*scatter(tmp_path, 7)[1], "output.checkpoint_every=3", "output.snapshot_every=15", "--restart",
                "output.map_size=8", "--quiet")
    life(tmp_path, *settings, "run.generations=1")
    for _ in range(30):
        stale = set(run.glob("*.partial"))
        with running(tmp_path, *settings, "run.generations=forever", ranks=choose.choice([None, 2, 3, 4]),
                     program=BUILD / "restless") as job:
            wait_until(lambda: job.poll() is not None or set(run.glob("*0*.partial")) - stale, pause=0.0005)
            time.sleep(choose.choice([0, choose.uniform(0, 0.01), choose.uniform(0, 0.1)]))
            assert job.poll() is None, (tmp_path / "job.log").read_text()
        during_writes += any(run.glob("*.partial"))
    assert during_writes > 10 and "warning" not in (tmp_path / "job.log").read_text()
    last = f"run.generations={generations_of(run)[-1] + 7}"
    life(tmp_path, *settings, last, ranks=2)
    life(tmp_path, *settings, last, "output.directory=whole")
    assert generations_of(run, "snapshot") == generations_of(tmp_path / "whole", "snapshot")
    for path in run.glob("*-0*.h5"):
        assert numpy.array_equal(read_cells(path), read_cells(tmp_path / "whole" / path.name))
    assert read_statistics(run) == read_statistics(tmp_path / "whole")


@pytest.mark.parametrize("settings", [
    "output.snapshot_every=10", *only_long("output.checkpoint_every=10 output.checkpoint_keep=all")])
def test_a_full_disk_ends_a_run_with_its_work_saved(tmp_path, settings):
    gun = "universe.size=16384", "start.pattern=gosper-gun", "output.map_every=never"
    done = on_disk(tmp_path, 3, f'"$LIFE" {" ".join(gun)} {settings} run.generations=5000')
    (message,), saved = messages(done), generations_of(tmp_path / "kept")[-1]
    assert done.returncode == 1 and "No space left" in message and f"saved at generation {saved};" in message
    assert not life(tmp_path, "--restart", "output.directory=kept", f"run.generations={saved + 5}").stderr
    life(tmp_path, *gun, f"run.generations={saved + 5}")
    assert summary(tmp_path / "kept")["checksum"] == summary(tmp_path / "output")["checksum"]


def test_a_late_explosion_is_saved_before_it_outgrows_the_disk(tmp_path):
    """Two ships meet in generation 100,000, and the debris spreads at the speed of light."""
    done = on_disk(tmp_path, 5, '"$LIFE" universe.size=1000000 universe.rule=B2/S run.generations=106000 '
                                "'start.pattern=o2bo$b2o200000$2b2o$bo2bo!' output.statistics_every=1000 "
                                "output.map_every=never")
    (message,), (saved,) = messages(done), generations_of(tmp_path / "kept")
    assert done.returncode == 1 and f"saved at generation {saved};" in message and saved > 100_000
