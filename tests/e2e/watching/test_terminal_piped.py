"""Frames in a pipe, where every one of them can be compared; and the display's settings."""
import subprocess

import numpy
import pytest

import naive
from harness import (BUILD, ENVIRONMENT, PROGRAM, TIMEOUT, command, last_cells, life, only_long, read_statistics,
                     refusal, size, summary)
from screens import EXAMPLES, characters, shades, status_of

FLAT_OUT = "display.mode=terminal", "display.fps=1e6", "--quiet"
SANITIZED = BUILD / "sanitized" / "bin" / "life-mpi"


def frames(done):
    assert "\033" not in done.stdout
    found, picture = [], []
    for line in done.stdout.splitlines():
        if status := status_of(line):
            found.append((*status, picture))
            picture = []
        else:
            picture.append(line)
    assert not picture
    return found


def expected_frames(start, generations, draw, **rule):
    return [(generation, cells.sum(), draw(cells))
            for generation, cells in enumerate(naive.history(start, generations, **rule))]


@pytest.mark.parametrize("name, start", [("glider", naive.placed(40, 80, "..o/o.o/.oo", 3, 3)),
                                         ("blinker", naive.placed(40, 80, ".o./.o./.o.", 3, 3)),
                                         ("soup", naive.soup(40, 80))])
def test_every_frame_of_the_examples(tmp_path, name, start):
    done = life(tmp_path, EXAMPLES / f"{name}.ini", "display.fps=1e6", "--quiet")
    assert frames(done) == expected_frames(start, 500, lambda cells: characters(cells, "ascii"))
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("style, rows, columns, ranks, program", [
    ("blocks", 37, 131, 4, PROGRAM), ("braille", 37, 131, 6, PROGRAM), ("ascii", 1, 9, 4, PROGRAM),
    ("braille", 37, 131, None, SANITIZED)])
def test_a_display_changes_no_output(tmp_path, style, rows, columns, ranks, program):
    done = life(tmp_path, *FLAT_OUT, *size(rows, columns), f"display.style={style}", "run.generations=30",
                "universe.boundary=dead", "output.checkpoint_every=7", "output.map_every=4", ranks=ranks,
                program=program)
    start = naive.soup(rows, columns)
    assert frames(done) == expected_frames(start, 30, lambda cells: characters(cells, style), boundary="dead")
    cells, statistics = naive.run(start, 30, map_every=4, boundary="dead")
    assert numpy.array_equal(last_cells(tmp_path / "output"), cells)
    assert read_statistics(tmp_path / "output") == statistics
    assert summary(tmp_path / "output")["stopped_by"] == "generations"


@pytest.mark.parametrize("density, down, across", [(0.3, 3, 2), (0.0005, 3, 2), *only_long((0.3, 3, 5))])
def test_shades_add_up_across_blocks(tmp_path, density, down, across):
    """The thin soup starts in the skipping layout."""
    done = life(tmp_path, *FLAT_OUT, *size(64, 4112), f"start.density={density}", "universe.rule=B2/S012",
                "run.generations=3", f"run.grid={down}x{across}", "output.directory=none", ranks=down * across)
    assert frames(done) == expected_frames(naive.soup(64, 4112, density), 3, lambda cells: shades(cells, 16),
                                           birth=(2,), survival=(0, 1, 2))


def test_a_run_that_settles_shows_its_last_generation(tmp_path):
    done = life(tmp_path, *FLAT_OUT, *size(12, 12), "run.stop_when_settled=yes", "run.max_period=10", ranks=2)
    ending = summary(tmp_path / "output")
    assert ending["stopped_by"] == "settled"
    assert frames(done) == expected_frames(naive.soup(12, 12), ending["generation"],
                                           lambda cells: characters(cells, "ascii"))


def test_a_checkpoint_never_supplies_the_display(tmp_path):
    life(tmp_path, *FLAT_OUT, "run.generations=2", "display.style=braille")
    assert life(tmp_path, "--restart", "run.generations=4", "--quiet").stdout == ""
    done = life(tmp_path, "--restart", "run.generations=6", *FLAT_OUT)
    whole_run = expected_frames(naive.soup(40, 80), 6, lambda cells: characters(cells, "ascii"))
    assert frames(done) == whole_run[4:]


def test_a_reader_that_leaves_ends_the_run(tmp_path):
    with subprocess.Popen(command(*FLAT_OUT, "run.generations=forever"), cwd=tmp_path, env=ENVIRONMENT,
                          stdout=subprocess.PIPE) as job:
        job.stdout.readline()
        job.stdout.close()
        assert job.wait(TIMEOUT) == 0
    assert summary(tmp_path / "output")["stopped_by"] == "viewer"


def test_frames_that_cannot_be_written_fail_the_run(tmp_path):
    with open("/dev/full", "w") as full:
        done = subprocess.run(command(*FLAT_OUT), cwd=tmp_path, env=ENVIRONMENT, stdout=full,
                              stderr=subprocess.PIPE, text=True, timeout=TIMEOUT)
    assert done.returncode == 1 and "cannot write a frame" in done.stderr


@pytest.mark.parametrize("setting", ["mode=tv", "fps=0", "fps=-1", "fps=1e99", "fps=20Hz", "style=emoji",
                                     "cell_pixels=0"])
def test_bad_display_settings_are_refused_by_name(tmp_path, setting):
    assert "display." + setting.split("=")[0] in refusal(tmp_path, f"display.{setting}")
