"""Dying cells on a real terminal and a real X server, against the naive stepper."""
import re

import naive
import numpy
import pytest
from harness import running, size
from screens import characters, desktop, grouped, terminal

STAR_WARS = "universe.rule=345/2/4", "start.density=0.3", "run.generations=forever", *size(20, 70)
pytestmark = pytest.mark.long


def cells_at(generation):
    cells = naive.evolve(naive.soup(20, 70, 0.3), generation, birth=[2], survival=[3, 4, 5], states=4)
    assert set(cells.ravel()) == {0, 1, 2, 3}
    return cells


def test_the_window(tmp_path):
    colours = numpy.array([(0, 0, 0), (200, 200, 100), (155, 80, 95), (60, 50, 170)])
    with desktop() as screen, running(tmp_path, *STAR_WARS, "display.mode=window", "display.cell_pixels=3", ranks=2,
                                      env=screen.environment):
        generation = screen.pause()
        screen.press("n", "n")
        screen.wait_for_title(f"generation {generation + 2} ")
        screen.wait_for_pixels(colours[cells_at(generation + 2)].repeat(3, axis=0).repeat(3, axis=1))


@pytest.mark.parametrize("style", ["ascii", "blocks", "braille"])
def test_the_terminal(tmp_path, style):
    with terminal(tmp_path, *STAR_WARS, "display.mode=terminal", f"display.style={style}") as pane:
        generation = pane.pause() + 2
        pane.press("n", "n")
        cells = cells_at(generation)
        picture = characters((cells > 0).astype(numpy.uint8), style)
        if style == "ascii":
            picture = ["".join(" #o."[state] for state in row) for row in cells]
        elif style == "blocks":
            # The first index is the upper cell's state. Of two cells, a dying one is the background.
            halves = [" ▄▄▄", "▀█▀▀", "▀▄▀▀", "▀▄▀▀"]
            picture = ["".join(halves[upper][lower] for upper, lower in zip(*cells[row:row + 2]))
                       for row in range(0, len(cells), 2)]
        pane.wait_for_frame(picture, cells == 1, generation)
        shown = grouped(numpy.where(cells, cells, 4), 4, 2).min(axis=(2, 3)) if style == "braille" else cells
        colours = {colour for state, colour in [(2, "138"), (3, "61")] if state in shown}
        assert set(re.findall(r"[34]8;5;(\d+)m", pane.tmux("capture-pane", "-p", "-e"))) == colours
