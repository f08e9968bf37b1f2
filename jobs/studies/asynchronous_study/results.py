"""Makes all fits of the asynchronous study, and writes the text of results.txt."""

from dataclasses import dataclass

import numpy as np

from life_analysis import Study
from life_analysis.text import with_error

from .plan import DELTA, Z
from .scaling import Curves, Transition, decay_of, survival_of
from .steady import PowerLaw, Steady, steady_of

# The critical probability that Blok and Bergersen published, and its error.
PUBLISHED, PUBLISHED_ERROR = 0.9060, 0.0004
# The power law is fitted again over these ranges of p, at the largest size.
RANGES = (0.8, 0.86), (0.8, 0.88), (0.8, 0.89), (0.8, 0.9), (0.83, 0.9), (0.86, 0.9)


@dataclass(frozen=True)
class Results:
    """Everything that the text and the figure show.

    `activity` and `density` have the steady values at each size, and `close` has the steady activity just below the
    transition. `ranges` has power laws that were fitted over ranges ever closer to the transition. `decay` and
    `survival` are the curves of the two scaling fits, whose results are `by_decay` and `by_survival`. `decaying` and
    `surviving` are the members behind those curves.
    """

    activity: list[Steady]
    density: list[Steady]
    close: Steady
    ranges: list[PowerLaw]
    decay: Curves
    survival: Curves
    by_decay: Transition
    by_survival: Transition
    decaying: Study
    surviving: Study


def results_of(studies: dict[str, Study], seeds: int) -> Results:
    survival = [studies["survival"].where(size=size) for size in np.unique(studies["survival"]["size"])]
    sizes = [studies["steady"].where(size=size) for size in np.unique(studies["steady"]["size"])]
    activity, close = [steady_of(study, "activity") for study in sizes], steady_of(studies["close"], "activity")
    still_lifes = float(survival[-1]["density"].mean())
    ranges = [*(activity[-1].power_law(*ends) for ends in RANGES), close.power_law(), close.power_law(0.9)]
    curves = decay_of(studies["decay"], seeds), survival_of(survival, seeds)
    return Results(activity, [steady_of(study, "density", still_lifes) for study in sizes], close,
                   [law for law in ranges if law], *curves, curves[0].transition(False), curves[1].transition(False),
                   studies["decay"], studies["survival"])


def _transition_lines(name: str, exponent: str, curves: Curves, given: Transition, free: Transition) -> list[str]:
    def number(transition: Transition, index: int, decimals: int) -> str:
        return " ± ".join(f"{array[index]:.{decimals}f}" for array in vars(transition).values())

    fits = curves.goodness(False), curves.goodness(True)
    return [f"critical probability {number(given, 0, 5)}    by {name}, with {exponent} = {given.values[1]:.4g}",
            f"critical probability {number(free, 0, 5)}    by {name}, with the fitted exponent",
            f"{name + ' exponent':<21}{number(free, 1, 3)}",
            f"{name + ' misfit':<21}" + " and ".join(f"{fit.ratio:.2f} (chance {fit.chance:.2f})" for fit in fits)]


def _law_lines(quantity: str, laws: list[PowerLaw | None]) -> list[str]:
    return [f"{quantity:<10}{law.size:<6}{law.first:.3f} to {law.last:.3f}  "
            f"{with_error(law.values[0], law.errors[0]):<22}{with_error(law.values[1], law.errors[1])}"
            for law in laws if law]


def results_text(results: Results) -> str:
    free = results.decay.transition(True), results.survival.transition(True)
    ends = [each.values[0] + sign * each.uncertainty for each in free for sign in (-1, 1)]
    return "\n".join([
        f"The transition is at {(min(ends) + max(ends)) / 2:.4f} ± {np.ptp(ends) / 2:.4f}, which covers both fits "
        "with a free exponent, and their errors.",
        *_transition_lines("decay", "delta", results.decay, results.by_decay, free[0]),
        *_transition_lines("survival", "z", results.survival, results.by_survival, free[1]),
        "The first error is the scatter of the soups, and the second the shift with the start of the fit.",
        "A misfit is the sum of squares over what that scatter alone would give, with the chance of a larger one.",
        f"Published: {PUBLISHED:.4f} ± {PUBLISHED_ERROR}. Directed percolation has delta = {DELTA:.4f} and z = {Z}.",
        "",
        f"{'steady':<10}{'size':<6}{'probabilities':<16}{'critical probability':<22}beta",
        *_law_lines("activity", [steady.power_law() for steady in results.activity]),
        *_law_lines("density", [steady.power_law() for steady in results.density]),
        "",
        *_law_lines("activity", [*results.ranges]),
        "",
        f"{'probability':<13}steady activity on {results.close.size} x {results.close.size}",
        *(f"{p:<13g}{mean:.4f}" for p, mean in zip(results.close.probabilities, results.close.means())), ""])
