"""The window on a real X server: pixels against the naive stepper, keys, the mouse, and refusals."""
import re
import signal
import subprocess

import numpy
import pytest

import naive
from harness import (PROGRAM, ROOT, TIMEOUT, assert_ended_by_viewer, last_cells, life, read_cells, refusal, running,
                     size, state_path, summary, wait_until)
from screens import EXAMPLES, desktop, pixels

ENDLESS = "display.mode=window", "run.generations=forever"
NO_DISPLAY = {"DISPLAY": "", "WAYLAND_DISPLAY": "", "SDL_VIDEODRIVER": ""}
ON_1_AND_4 = pytest.mark.parametrize("ranks", [None, 4])


@pytest.fixture
def screen():
    with desktop() as server:
        yield server


@ON_1_AND_4
def test_the_example_is_exactly_the_universe_until_it_is_closed(tmp_path, screen, ranks):
    with running(tmp_path, EXAMPLES / "window.ini", "universe.columns=30", "universe.rows=30", ranks=ranks,
                 env=screen.environment) as job:
        generation = screen.pause()
        seed = wait_until(lambda: re.search(r"seed (\d+)\n", (tmp_path / "job.log").read_text()))[1]
        cells = naive.evolve(naive.soup(30, 30, 0.25, int(seed)), generation, boundary="dead")
        screen.wait_for_pixels(pixels(cells, 5))
        status = f"generation {generation}  population {cells.sum()}  paused"
        assert screen.title() == f"The Game of Life - {status}"
        screen.close_window()
        assert job.wait(TIMEOUT) == 0
    assert (tmp_path / "job.log").read_text().endswith("Thanks for watching!\n")
    assert [path.name for path in tmp_path.iterdir()] == ["job.log"]


@ON_1_AND_4
def test_keys_and_the_checkpoint_on_closing(tmp_path, screen, ranks):
    start = naive.soup(37, 61)
    with running(tmp_path, *ENDLESS, *size(37, 61), "display.cell_pixels=7", ranks=ranks,
                 env=screen.environment) as job:
        first = screen.pause()
        screen.press("n", "s", "n")
        screen.wait_for_title(f"generation {first + 2} ")
        screen.wait_for_pixels(pixels(naive.evolve(start, first + 2), 7))
        saved = read_cells(state_path(tmp_path / "output", first + 1, "snapshot"))
        assert numpy.array_equal(saved, naive.evolve(start, first + 1))
        screen.press("minus")
        screen.wait_for_title("speed 1/2")
        screen.press("plus", "plus", "KP_Add", "equal", "space")
        wait_until(lambda: screen.wait_for_title("speed x8")[0] > first + 50)
        screen.press("space")
        last, _ = screen.wait_for_title("paused")
        screen.close_window() if ranks else screen.press("q")
        assert job.wait(TIMEOUT) == 0
    assert_ended_by_viewer(tmp_path / "output", start, last)


@ON_1_AND_4
def test_a_large_universe_opens_shaded_and_follows_the_mouse(tmp_path, ranks):
    with desktop(320, 200) as screen, running(tmp_path, *ENDLESS, *size(512, 1024), "display.fps=1",
                                              "output.directory=none", ranks=ranks, env=screen.environment):
        cells = naive.evolve(naive.soup(512, 1024), screen.pause())

        def point(x, y):
            return "mousemove", "--window", screen.window, x, y
        screen.wait_for_pixels(pixels(cells, tile=4), tolerance=1)
        for actions, expected in [
            ((*point(192, 32), "click", 4), pixels(cells[64:320, 384:896], tile=2)),
            (("mousedown", 1, *point(202, 12), "mouseup", 1), pixels(cells[104:360, 364:876], tile=2)),
            (("key", "z"), pixels(cells[168:296, 492:748])),
            (("key", "z", "Left", "Down"), pixels(cells[208:272, 540:668], 2)),
            (("key", "x", "x", "click", 5), pixels(cells, tile=4)),
            (("windowsize", screen.window, 128, 64), pixels(cells, tile=8)),
        ]:
            screen.xdotool(*actions)
            screen.wait_for_pixels(expected, tolerance=1)


def test_a_signal_stops_a_paused_window(tmp_path, screen):
    with running(tmp_path, *ENDLESS, env=screen.environment) as job:
        generation = screen.pause()
        job.send_signal(signal.SIGTERM)
        assert job.wait(TIMEOUT) == 0
    ending = summary(tmp_path / "output")
    assert (ending["stopped_by"], ending["generation"]) == ("signal", generation)


@pytest.mark.long
def test_a_huge_run_answers_keys_at_full_speed(tmp_path, screen):
    with running(tmp_path, *ENDLESS, *size(16384, 16384), ranks=4, env=screen.environment) as job:
        screen.find_window()
        screen.press(*["plus"] * 20)
        screen.wait_for_title("speed x1048576")
        generation = screen.pause()
        shown = numpy.asarray(screen.screenshot())
        screen.press("q")
        assert job.wait(TIMEOUT) == 0
    assert generation < 2**20, "the key was read long before the frame's last generation"
    cells = last_cells(tmp_path / "output")
    expected = numpy.concatenate([pixels(band, tile=32) for band in numpy.split(cells, 16)])
    assert abs(shown - expected).max() <= 1


@pytest.mark.parametrize("ranks, options", [(None, []), (4, []), (None, ["--check"])])
def test_no_display_is_refused_before_anything_is_written(tmp_path, ranks, options):
    message = refusal(tmp_path, *ENDLESS, *options, ranks=ranks, env=NO_DISPLAY)
    assert "no display" in message and "display.mode=terminal" in message
    assert not any(tmp_path.iterdir())


def test_a_display_that_does_not_answer_is_refused(tmp_path):
    message = refusal(tmp_path, *ENDLESS, env={**NO_DISPLAY, "DISPLAY": "nonsense"})
    assert "no display" in message and "display.mode=terminal" in message


def test_a_node_without_sdl_runs_all_but_the_window(tmp_path, screen):
    assert "SDL" not in subprocess.check_output(["ldd", PROGRAM], text=True)
    (tmp_path / "libSDL2-2.0.so.0").write_text("not a library")
    env = {**screen.environment, "LD_LIBRARY_PATH": str(tmp_path)}
    message = refusal(tmp_path, *ENDLESS, env=env)
    assert "SDL2 cannot be loaded" in message and "display.mode=terminal" in message
    assert not (tmp_path / "output").exists()
    assert "#" in life(tmp_path, "display.mode=terminal", "run.generations=1", env=env).stdout


@pytest.mark.long
def test_a_build_without_sdl_says_so(tmp_path):
    program = tmp_path / "build" / "bin" / "life-mpi"
    subprocess.run(["make", "-s", "-j2", "SDL2=no", "CFLAGS=-O1 -Werror", f"BUILD={tmp_path}/build", program],
                   cwd=ROOT, check=True)
    message = refusal(tmp_path, *ENDLESS, program=program)
    assert "built without SDL2" in message and "display.mode=terminal" in message
    assert not (tmp_path / "output").exists()
