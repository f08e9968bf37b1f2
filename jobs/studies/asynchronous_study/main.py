"""Two studies: a coarse scan of the update probability, and long runs of large universes close to the transition."""

import math

from common.driver import Command, run_steps, write_results

from life_analysis import AnalysisError, Study, open_study

from .figure import draw
from .scaling import PROBABILITY, Transition, fit_transition

DESCRIPTION = ("Finds the update probability at which asynchronous Life stops dying down, and the exponent of its "
               "decay there. It writes results.txt, asynchronous.png and asynchronous.pdf to DIRECTORY. Settings "
               "change the runs close to the transition.")
SOUPS = 8
SCAN = {f"study.{PROBABILITY}": "0.5 .. 1 by 0.02", "universe.size": "256", "run.generations": "2000"}
NEAR = {f"study.{PROBABILITY}": "0.907 .. 0.912 by 0.001", "universe.size": "1024", "run.generations": "30000",
        "output.statistics_every": "50 per decade"}


def _near(command: Command) -> dict[str, str]:
    has_own_sides = "universe.rows" in command.settings or "universe.columns" in command.settings
    return {key: value for key, value in NEAR.items() if key != "universe.size" or not has_own_sides} | command.settings


def _scan(command: Command) -> dict[str, str]:
    """The same kind of universe as near the transition, and no larger or longer."""
    kind = {key: value for key, value in command.settings.items() if key.startswith(("universe.", "start."))
            and key not in ("universe.size", "universe.rows", "universe.columns")}
    smaller = {key: given for key in ("universe.size", "run.generations")
               if (given := command.settings.get(key, "")).isdecimal() and int(given) < int(SCAN[key])}
    return SCAN | kind | smaller


def check(command: Command) -> None:
    if PROBABILITY in command.settings:
        raise AnalysisError(f"the study varies {PROBABILITY}; give its list as study.{PROBABILITY}")
    if command.soups < 2:
        raise AnalysisError("the errors come from the scatter of the soups; give at least --soups 2")
    for path, settings in (command.directory / "scan", _scan(command)), (command.directory / "near", _near(command)):
        command.simulate(path, command.with_seeds(path, settings), f"--check={command.ranks}")


def simulate(command: Command) -> None:
    command.run_study(command.directory / "scan", _scan(command))
    command.run_study(command.directory / "near", _near(command))


def _results_text(scan: Study, near: Study, transition: Transition) -> str:
    def line(name: str, index: int, decimals: int, published: str) -> str:
        value, error, shift = transition.values[index], transition.errors[index], transition.shifts[index]
        return f"{name:<22}{value:.{decimals}f} ± {error:.{decimals}f} ± {shift:.{decimals}f}    published: {published}"

    means = scan.means()
    rows = zip(means[PROBABILITY], *(means[name + end] for name in ("density", "activity") for end in ("", "_error")))
    return "\n".join([
        line("critical probability", 0, 5, "near 0.90"),
        line("decay exponent", 1, 3, "about 0.45 for directed percolation"),
        "The first error is the scatter of the soups, and the second the shift with the start of the fit.",
        f"The fit is to {len(near)} runs, from generation {transition.first} on; r.m.s. misfit "
        f"{math.expm1(transition.misfit):.1%}.",
        "",
        f"{'probability':<12} {'density':<10} {'error':<10} {'activity':<10} error",
        *(f"{row[0]:<12g} " + " ".join(f"{value:<10.5f}" for value in row[1:]).rstrip() for row in rows), ""])


def report(command: Command) -> None:
    scan, near = (open_study(command.directory / name).where(seed=range(1, command.soups + 1))
                  for name in ("scan", "near"))
    transition = fit_transition(near)
    text = _results_text(scan, near, transition)
    print(text.partition("\n\n")[0])
    write_results(command.name, command.directory, text, draw(scan, near, transition))


def main() -> None:
    run_steps("asynchronous", DESCRIPTION, SOUPS, [check, simulate, report])
