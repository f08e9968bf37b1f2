"""Progress without a display: plain lines in a log, and a bar on a screen."""
import os
import re
import signal

import pytest

import naive
from harness import TIMEOUT, life, rank_processes, running, size, wait_until
from screens import PAUSE, terminal

# Every cell flips in each generation, so the population tells a right count from a stale one.
FLIPPING = *size(30, 50), "universe.rule=B012345678/S", "start.density=0.25", "output.map_every=never"
FAR = 10**12
TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ"


def population_at(generation):
    return naive.evolve(naive.soup(30, 50, 0.25), generation % 2, birth=range(9), survival=()).sum()


@pytest.mark.parametrize("ranks", [None, 4])
def test_a_log_gets_plain_lines_while_the_job_runs(tmp_path, ranks):
    log = tmp_path / "job.log"
    line = (rf"^{TIME} generation (\d+) of {FAR} \(0\.0%\), population (\d+), \S+ cell updates/s, \d\w+ left, "
            r"last checkpoint (\d+)\n")
    with running(tmp_path, *FLIPPING, f"run.generations={FAR}", "output.checkpoint_every=0.5s",
                 "output.statistics_every=1e6", ranks=ranks) as job:
        found = wait_until(lambda: re.search(line, log.read_text(), re.MULTILINE), PAUSE)
        os.kill(rank_processes(job)[0], signal.SIGUSR1)
        assert job.wait(TIMEOUT) == 0
    generation, population, checkpoint = map(int, found.groups())
    assert population == population_at(generation)
    assert re.findall(r"Checkpoint at generation (\d+)", found.string[:found.start()])[-1] == str(checkpoint)
    assert not re.search(rb"[\033\r]", log.read_bytes())


def test_mpirun_redirected_from_a_terminal_gets_lines(tmp_path):
    log = tmp_path / "log"
    with terminal(tmp_path, *FLIPPING, "run.generations=forever", "output.directory=none", ranks=2,
                  redirection=">log"):
        line = rf"^{TIME} generation (\d+), population (\d+), \S+ cell updates/s, no checkpoint\n"
        found = wait_until(lambda: log.exists() and re.search(line, log.read_text(), re.MULTILINE), PAUSE)
    assert int(found[2]) == population_at(int(found[1]))
    assert not re.search(rb"[\033\r]", log.read_bytes())


@pytest.mark.parametrize("ranks", [None, 4])
def test_a_screen_gets_a_bar_that_makes_way_for_notes(tmp_path, ranks):
    with terminal(tmp_path, *FLIPPING, f"run.generations={FAR}", "output.checkpoint_every=0.7s",
                  "output.statistics_every=1e6", ranks=ranks, size=(24, 100)) as pane:
        bar = r"^\[ +\] gen (\d+) \(0\.0%\), pop (\d+), \S+ cells/s, \w+ left, saved \d+$"
        found = wait_until(lambda: re.search(bar, "\n".join(pane.lines()), re.MULTILINE), PAUSE)
        os.kill(pane.ranks()[0], signal.SIGUSR1)
        status, text = pane.wait_for_end()
    assert int(found[2]) == population_at(int(found[1]))
    assert status == 0 and "cells/s" not in text
    assert re.search(r"^Checkpoint at generation \d+, population \d+\. *$", text, re.MULTILINE)


def test_a_background_job_gets_lines(tmp_path):
    with terminal(tmp_path, *FLIPPING, "run.generations=forever", "output.directory=none", prelude="set -m; ",
                  redirection="& wait", size=(24, 120)) as pane:
        found = wait_until(lambda: re.search(r"(gen\w*) (\d+), pop\w* (\d+)", "\n".join(pane.lines())), PAUSE)
    assert found[1] == "generation" and int(found[3]) == population_at(int(found[2]))


def test_quiet_has_no_progress(tmp_path):
    done = life(tmp_path, *FLIPPING, "run.generations=forever", "run.walltime=3s", "output.directory=none",
                "--quiet")
    assert (done.stdout, done.stderr) == ("", "")
