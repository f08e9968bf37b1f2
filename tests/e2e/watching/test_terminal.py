"""The terminal display in a real terminal: characters against the naive stepper, keys, and endings."""
import os
import shutil
import signal
from pathlib import Path

import numpy
import pytest

import naive
from harness import assert_ended_by_viewer, last_cells, read_cells, size, state_path, summary, wait_until
from screens import EXAMPLES, characters, shades, terminal

ENDLESS = "display.mode=terminal", "run.generations=forever"
ON_1_AND_4 = pytest.mark.parametrize("ranks", [None, 4])


@pytest.mark.parametrize("screen, style, ranks", [((41, 80), "ascii", None), ((24, 80), "blocks", 4),
                                                  ((20, 80), "braille", None), ((50, 100), "ascii", 1)])
def test_the_first_style_that_fits_is_drawn_in_place(tmp_path, screen, style, ranks):
    with terminal(tmp_path, EXAMPLES / "soup.ini", *ENDLESS, ranks=ranks, size=screen) as pane:
        generation = pane.pause()
        cells = naive.evolve(naive.soup(40, 80), generation)
        pane.wait_for_frame(characters(cells, style), cells, generation)
        pane.press("q")
        status, text = pane.wait_for_end()
    assert status == 0 and "Thanks for watching!" in text
    assert f"generation {generation}: population {cells.sum()}" in text
    assert "paused" not in text, "no frame stays behind, or has scrolled into the history"


@ON_1_AND_4
def test_keys_step_save_change_the_speed_and_quit(tmp_path, ranks):
    start = naive.soup(20, 70)
    with terminal(tmp_path, *ENDLESS, *size(20, 70), "run.halo_depth=3", ranks=ranks) as pane:
        first = pane.pause()
        pane.press("n", "n", "s", "F5", "n")
        cells = naive.evolve(start, first + 3)
        pane.wait_for_frame(characters(cells, "ascii"), cells, first + 3)
        saved = read_cells(state_path(tmp_path / "output", first + 2, "snapshot"))
        assert numpy.array_equal(saved, naive.evolve(start, first + 2))
        pane.press("-", "-")
        pane.wait_for_status("speed 1/4")
        pane.press(*"+" * 7, "Space")
        wait_until(lambda: pane.wait_for_status("speed x32")[0] > first + 100)
        pane.press("Space")
        last, _ = pane.wait_for_status("paused")
        pane.press("q")
        assert pane.wait_for_end()[0] == 0
    assert_ended_by_viewer(tmp_path / "output", start, last)


@ON_1_AND_4
def test_zooming_and_panning_from_shades_down_to_cells(tmp_path, ranks):
    with terminal(tmp_path, *ENDLESS, *size(256, 512), "output.directory=none", "start.density=0.2",
                  ranks=ranks, size=(17, 64)) as pane:
        generation = pane.pause()
        cells = naive.evolve(naive.soup(256, 512, 0.2), generation)
        for keys, picture in [
            (["x", "Left"], shades(cells, 8)),
            (["z"], shades(cells[64:192, 128:384], 4)),
            (["Right", "Up"], shades(cells[48:176, 160:416], 4)),
            (["z"], characters(cells[80:144, 224:352], "braille")),
            (["z"], characters(cells[96:128, 256:320], "blocks")),
            (["z", "z", "Down", "Left"], characters(cells[106:122, 248:312], "ascii")),
            (["Down", "Right"] * 80, characters(cells[-16:, -64:], "ascii")),
            (["x"] * 6, shades(cells, 8)),
        ]:
            pane.press(*keys)
            pane.wait_for_frame(picture, cells, generation)


def test_a_resized_terminal_takes_another_style(tmp_path):
    with terminal(tmp_path, EXAMPLES / "glider.ini", "run.generations=forever") as pane:
        generation = pane.pause()
        cells = naive.evolve(naive.placed(40, 80, "..o/o.o/.oo", 3, 3), generation)
        for rows, columns, style in (45, 90, "ascii"), (15, 50, "braille"):
            pane.tmux("resize-window", "-y", rows, "-x", columns)
            pane.wait_for_frame(characters(cells, style), cells, generation)
        pane.tmux("resize-window", "-y", 24, "-x", 80)
        pane.press("s")
        pane.wait_for_status("output.directory is none")


@pytest.mark.parametrize("ranks, cause, stopped_by", [
    (None, "C-c", "signal"), (4, "C-c", "signal"), (4, "USR1", "signal"), (None, "stop", "stop_file")])
def test_a_paused_run_stops_cleanly(tmp_path, ranks, cause, stopped_by):
    with terminal(tmp_path, *ENDLESS, ranks=ranks) as pane:
        generation = pane.pause()
        if cause == "stop":
            (tmp_path / "output" / "stop").touch()
        elif cause == "USR1":
            os.kill(pane.ranks()[-1], signal.SIGUSR1)
        else:
            pane.press(cause)
        status, text = pane.wait_for_end()
    ending = summary(tmp_path / "output")
    assert (status, ending["stopped_by"], ending["generation"]) == (0, stopped_by, generation)
    assert f"Stopped by {stopped_by}" in text and "Thanks" not in text
    assert numpy.array_equal(last_cells(tmp_path / "output"), naive.evolve(naive.soup(40, 80), generation))


def test_walltime_ends_a_frame_that_would_last_for_minutes(tmp_path):
    with terminal(tmp_path, *ENDLESS, "display.fps=0.01", "run.walltime=1s") as pane:
        assert pane.wait_for_end()[0] == 0
    ending = summary(tmp_path / "output")
    assert (ending["stopped_by"], ending["generation"]) == ("walltime", 0)


@ON_1_AND_4
def test_an_error_is_readable_on_a_restored_terminal(tmp_path, ranks):
    with terminal(tmp_path, *ENDLESS, ranks=ranks) as pane:
        pane.pause()
        shutil.rmtree(tmp_path / "output")
        pane.press("s")
        status, text = pane.wait_for_end()
    assert status == 1 and text.count("life-mpi: error: ") == 1


@pytest.mark.long
def test_the_death_of_another_rank_restores_the_terminal(tmp_path):
    grace = "export OMPI_MCA_odls_base_sigkill_timeout=3; "  # between mpirun's SIGTERM and its SIGKILL
    with terminal(tmp_path, *ENDLESS, ranks=2, prelude=grace) as pane:
        pane.pause()
        (second,) = (pid for pid in pane.ranks()
                     if b"OMPI_COMM_WORLD_RANK=1" in Path(f"/proc/{pid}/environ").read_bytes())
        os.kill(second, signal.SIGKILL)
        assert pane.wait_for_end()[0] != 0


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGABRT])
def test_a_fatal_signal_restores_the_terminal(tmp_path, number):
    with terminal(tmp_path, *ENDLESS) as pane:
        pane.pause()
        os.kill(pane.ranks()[0], number)
        assert pane.wait_for_end()[0] == 128 + number


@ON_1_AND_4
def test_frames_redirected_from_a_terminal_are_plain(tmp_path, ranks):
    with terminal(tmp_path, EXAMPLES / "blinker.ini", "run.generations=1", "--quiet", ranks=ranks,
                  redirection=">frames") as pane:
        assert pane.wait_for_end()[0] == 0
    expected = ""
    for generation, cells in enumerate(naive.history(naive.placed(40, 80, ".o./.o./.o.", 3, 3), 1)):
        expected += "\n".join(characters(cells, "ascii")) + f"\ngeneration {generation}  population 3\n"
    assert (tmp_path / "frames").read_bytes() == expected.encode()
