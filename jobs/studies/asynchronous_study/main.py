"""Finds the critical point of asynchronous Life in three ways: from steady states, from decay, and from survival."""

from itertools import groupby

from common.driver import Command, run_steps, write_results

from life_analysis import AnalysisError

from .figure import draw
from .plan import PROBABILITY, open_parts, parts_of
from .results import results_of, results_text

DESCRIPTION = ("Finds the update probability at which asynchronous Life stops dying down. It writes results.txt, "
               "asynchronous.png and asynchronous.pdf to DIRECTORY. Settings change the runs that decay at the "
               "transition; the others take their size, length and number of soups in proportion.")
SOUPS = 12


def check(command: Command) -> None:
    if PROBABILITY in command.settings:
        raise AnalysisError(f"the study varies {PROBABILITY}; give its list as study.{PROBABILITY}")
    if command.soups < 2:
        raise AnalysisError("the errors come from the scatter of the soups; give at least --soups 2")
    for part in reversed(parts_of(command)):
        path = command.directory / part.name
        command.simulate(path, part.command.with_seeds(path, part.settings), f"--check={command.ranks}")


def simulate(command: Command) -> None:
    for part in parts_of(command):
        part.command.run_study(command.directory / part.name, part.settings)


def report(command: Command) -> None:
    kinds = groupby(parts_of(command), lambda part: part.name.partition("-")[0])
    results = results_of({kind: open_parts([*parts]) for kind, parts in kinds}, command.soups)
    text = results_text(results)
    print(text.partition("\n\n")[0])
    write_results(command.name, command.directory, text, draw(results))


def main() -> None:
    run_steps("asynchronous", DESCRIPTION, SOUPS, [check, simulate, report])
