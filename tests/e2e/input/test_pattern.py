"""Patterns through the whole program. The many ways to write one are in the unit tests."""

import gzip
import os
import resource
import subprocess
import threading

import naive
import numpy
import pytest
from harness import last_cells, life, messages, read_statistics, refusal, size, summary

CELLS = (numpy.random.default_rng(5).random((37, 150)) < 0.4).astype(numpy.uint8)
RLE = f"x = 150, y = 37, rule = B3/S23\n{naive.rle(CELLS)}\n"


def rows_of(marks, separator=""):
    return "".join(separator.join(marks[cell] for cell in row) + "\r\n" for row in CELLS)


def macrocell(folder):
    (folder / "in.rle").write_text(RLE)
    subprocess.run(["bgolly", "-a", "HashLife", "-m", "0", "-o", "out.mc", "in.rle"], cwd=folder, check=True,
                   capture_output=True)
    return (folder / "out.mc").read_text()


FORMATS = {
    "rle": lambda _: RLE,
    "plaintext": lambda _: "!Name: soup\n" + rows_of(".O"),
    "life 1.05": lambda _: "#Life 1.05\n#P -70 3\n" + rows_of(".*"),
    "life 1.06": lambda _: "#Life 1.06\n" + "".join(f"{x - 9} {y}\n" for x, y in numpy.argwhere(CELLS.T)),
    "macrocell": macrocell,
    "list": lambda _: str(CELLS.tolist()),
    "csv": lambda _: rows_of("01", ";"),
}


def limit_memory():
    resource.setrlimit(resource.RLIMIT_AS, (2**29, 2**29))


@pytest.mark.parametrize("name", FORMATS)
def test_a_gzipped_file_wraps_onto_the_torus(name, tmp_path):
    (tmp_path / "cells").write_bytes(gzip.compress(FORMATS[name](tmp_path).encode()))
    done = life(tmp_path, *size(50, 201), "start.pattern=cells", "start.row=40", "start.column=99",
                "run.generations=3", ranks=4)
    start = numpy.roll(numpy.pad(CELLS, [(0, 13), (0, 51)]), (40, 99), axis=(0, 1))
    assert numpy.array_equal(last_cells(tmp_path / "output"), naive.evolve(start, 3))
    assert not messages(done, "warning")


def test_a_file_brings_its_place_rule_and_grid(tmp_path):
    (tmp_path / "a.rle").write_text("#CXRLE Pos=-5,7 Gen=40\nx=3, y=3, rule=B2/S34H:P31,21\n2bo$obo$b2o")
    done = life(tmp_path, "start.pattern=a.rle", "run.generations=4", ranks=2)
    start = naive.placed(21, 31, "..o/o.o/.oo", 10 + 7, 15 - 5)
    expected = naive.evolve(start, 4, boundary="dead", birth=[2], survival=[3, 4], offsets=naive.HEXAGONAL)
    assert expected.any() and numpy.array_equal(last_cells(tmp_path / "output"), expected)
    (warning,) = messages(done, "warning")
    assert "cut short" in warning and done.stdout.count("generation 40") == 1


def test_the_settings_win_with_a_warning(tmp_path):
    (tmp_path / "a.rle").write_text("x = 3, y = 1, rule = B2/S:T9,9\n3o!")
    done = life(tmp_path, "start.pattern=a.rle", "universe.rule=Life", "universe.rows=7", "run.generations=1")
    assert numpy.array_equal(last_cells(tmp_path / "output"), naive.placed(7, 9, "o/o/o", 2, 4))
    rule, grid = messages(done, "warning")
    assert "B2/S" in rule and "9 x 9" in grid


def test_a_pipe_is_read(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_text, args=[RLE], daemon=True).start()
    life(tmp_path, *size(*CELLS.shape), "start.pattern=pipe", "run.generations=1")
    assert numpy.array_equal(last_cells(tmp_path / "output"), naive.step(CELLS))


@pytest.mark.parametrize("name, first, period, populations", [
    ("block", 0, 1, {4}), ("beehive", 0, 1, {6}), ("blinker", 0, 2, {3}), ("toad", 0, 2, {6}),
    ("beacon", 0, 2, {6, 8}), ("pulsar", 0, 3, {48, 56, 72}), ("glider", 0, 4, {5}), ("lwss", 0, 4, {9, 12}),
    ("diehard", 130, 1, {0}), ("r-pentomino", 1103, 2, {116}), ("acorn", 5206, 2, {633})])
def test_built_in_patterns_settle_as_published(name, first, period, populations, tmp_path):
    side = 40 + first // 2
    life(tmp_path, *size(side, side + 17), f"start.pattern={name}", f"run.generations={first + 2 * period}")
    found = read_statistics(tmp_path / "output")["population"]
    assert set(found[first:]) == populations and found[first:-period] == found[first + period:]
    assert first == 0 or found[first - 1] not in populations


def test_the_gun_adds_a_glider_every_30_generations(tmp_path):
    life(tmp_path, *size(100, 100), "start.pattern=gosper-gun", "run.generations=90")
    assert read_statistics(tmp_path / "output")["population"][::30] == [36, 41, 46, 51]


def solid_macrocell(levels):
    return "[M2]\n1 1 1 1 1\n" + "".join(f"{n + 1} {n} {n} {n} {n}\n" for n in range(1, levels))


@pytest.mark.parametrize("text, words", [
    (solid_macrocell(30), ["1073741824", "40", "80"]), (solid_macrocell(65), ["line 66", "64"]),
    ("2000000000o$" * 100_000 + "!", ["2000000000", "100000"]), ("99999999999999999999o!", ["line 1"])],
    ids=["macrocell", "levels", "long runs", "count"])
def test_huge_patterns_are_refused_in_little_memory(text, words, tmp_path):
    (tmp_path / "huge").write_text(text)
    message = refusal(tmp_path, "start.pattern=huge", preexec_fn=limit_memory)
    assert all(word in message for word in words), message
    assert not (tmp_path / "output").exists()


def test_a_file_beyond_the_limit_is_refused_unread(tmp_path):
    with open(tmp_path / "sparse", "wb") as file:
        file.truncate(8 * 2**30 + 1)
    assert "8.0 GiB" in refusal(tmp_path, "start.pattern=sparse", preexec_fn=limit_memory)


@pytest.mark.long
def test_gzip_beyond_the_limit_is_refused(tmp_path):
    (tmp_path / "gz").write_bytes(gzip.compress((b"0 " * 1023 + b"0\n") * 2**14) * 257)
    assert "8.0 GiB" in refusal(tmp_path, "start.pattern=gz", preexec_fn=limit_memory)


@pytest.mark.long
def test_text_larger_than_the_memory_loads(tmp_path):
    (tmp_path / "gz").write_bytes(gzip.compress(b"obb" * 10_000 + b"$") * 20_000 + gzip.compress(b"!"))
    life(tmp_path, *size(20_000, 30_000), "start.pattern=gz", "run.generations=0", preexec_fn=limit_memory)
    assert summary(tmp_path / "output")["population"] == 20_000 * 10_000
