"""The terminal view of the plane keeps to where most cells are."""
import re

import naive
import pytest
from harness import life, only_long, state_path, wait_until
from plane import OPEN, read_state
from screens import PAUSE, characters, terminal

GENERATION = 20000


@pytest.fixture(scope="module")
def acorn(tmp_path_factory):
    """Its ash lies in 215 x 168 cells, and its 13 gliders are thousands of cells away."""
    directory = tmp_path_factory.mktemp("acorn")
    life(directory, OPEN, "start.pattern=acorn", f"run.generations={GENERATION}")
    return state_path(directory / "output", GENERATION)


def corner_in(status):
    return [int(number) for number in re.search(r"from (-?\d+),(-?\d+)", status).groups()]


@pytest.mark.parametrize("ranks", [None, *only_long(4)])
def test_escaping_gliders_do_not_shrink_the_ash(tmp_path, acorn, ranks):
    done = life(tmp_path, f"start.pattern={acorn}", "run.generations=0", "display.mode=terminal", "display.style=ascii",
                "output.directory=none", "--quiet", ranks=ranks)
    *picture, status = done.stdout.splitlines()
    row, column = corner_in(status)
    shown = {(row + down, column + across) for down, line in enumerate(picture)
             for across, mark in enumerate(line) if mark == "#"}
    ash = {(row, column) for row, column, _ in read_state(acorn).T.tolist() if max(abs(row), abs(column)) < 1000}
    assert shown == ash and len(ash) == 633 - 13 * 5


def test_zooming_in_shows_the_ash_and_zooming_out_the_gliders(tmp_path, acorn):
    with terminal(tmp_path, f"start.pattern={acorn}", "run.generations=forever", "display.mode=terminal",
                  "display.style=ascii", "output.directory=none", size=(31, 80)) as pane:
        pane.pause()
        home = corner_in(pane.status())
        pane.press(*"z" * 7, "n")
        pane.press("s")
        generation, _ = pane.wait_for_status("not saved")
        life(tmp_path, f"start.pattern={acorn}", f"run.generations={generation}")
        cells = read_state(state_path(tmp_path / "output", generation))

        def shows_cells():
            row, column = corner_in(pane.status())
            window = naive.placed(30, 80, "", 0, 0)
            for down, across in cells[:2].T - (row, column):
                if 0 <= down < 30 and 0 <= across < 80:
                    window[down, across] = 1
            assert window.sum() > 30
            return pane.lines()[:30] == [line.rstrip() for line in characters(window, "ascii")]
        wait_until(shows_cells, PAUSE)
        pane.press(*"x" * 20)
        wait_until(lambda: max(corner_in(pane.status())) < -3000 < min(home), PAUSE)
