"""Fits the results of one combination: its final density, its relaxation, the tail of that, and its settling times.

The errors come from the scatter of the seeds. They do not show how well a model suits the curve. So each fit is
repeated from a later generation, and a note warns if the result then moves by more than its error allows.
"""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ..errors import AnalysisError
from ..files.run import Run
from ..files.state import PathLike
from ..series import Reals
from ..text import counted, with_error
from .averages import Estimate, mean_of
from .ensemble import Ensemble
from .outcome import SETTLED, STEADY, UNSETTLED
from .patches import last_density_error
from .pool import open_study
from .relaxation import NoRelaxation, Relaxation, fit_relaxation
from .study import Study
from .tail import Tail, fit_tail, tail_start

# Before this generation, a soup still remembers the density that it started with.
FIRST_FITTED_GENERATION = 10
# With fewer seeds than this, a standard error is itself uncertain by more than a quarter.
ENOUGH_SEEDS = 9


@dataclass(frozen=True)
class Settling:
    """The distribution of the generations at which some runs began to repeat. `runs` is the number of those runs, and
    `periods` counts them by their period."""

    runs: int
    mean: Estimate
    standard_deviation: float | None
    minimum: int
    median: float
    maximum: int
    periods: dict[int, int]


@dataclass(frozen=True)
class Fit:
    """The results of one combination. `settings` are those that set it apart from the other combinations.

    `last_density` is the mean over each run's cycle, or over the last tenth of a run that did not settle.
    `final_density` is the same value, but is None if the density still falls or rises.

    `settling` describes the runs whose cells repeat. `steady` describes the runs of which only the population is known
    to repeat. `notes` say which results are missing and why, and which need care.
    """

    settings: dict[str, str]
    runs: int
    final_density: Estimate | None
    relaxation: Relaxation | None
    settling: Settling | None
    notes: list[str]
    steady: Settling | None = None
    tail: Tail | None = None
    last_density: Estimate | None = None

    def facts(self) -> list[tuple[str, str]]:
        """The results as pairs of a name and a text, for `life-analysis fit` and the report."""
        last = self.final_density or self.last_density
        estimates = [("final density" if self.final_density else "last density", last)] if last else []
        if self.relaxation:
            estimates.append(("relaxation exponent", self.relaxation.exponent))
        if self.relaxation and self.relaxation.decay_time:
            estimates.append(("decay time", self.relaxation.decay_time))
        if self.tail:
            estimates.append(("decay time of the tail", self.tail.decay_time))
        if self.settling:
            estimates.append(("mean settling time", self.settling.mean))
        facts = [(name, with_error(estimate.value, estimate.error)) for name, estimate in estimates]
        if self.settling:
            facts += _settling_facts(self.settling, "settling times", "periods")
        if self.steady:
            facts.append(("mean time until steady", with_error(self.steady.mean.value, self.steady.mean.error)))
            facts += _settling_facts(self.steady, "times until steady", "population's periods")
        if self.relaxation:
            facts.append(("relaxation fit", f"generations {self.relaxation.first_generation:.0f} to "
                          f"{self.relaxation.last_generation:.0f}, "
                          f"r.m.s. misfit {self.relaxation.relative_misfit:.2%}"))
        if self.tail:
            facts.append(("tail fit", f"generations {self.tail.first_generation:.0f} to "
                          f"{self.tail.last_generation:.0f}"))
        return facts + [("note", note) for note in self.notes]


def _settling_facts(settling: Settling, times_name: str, periods_name: str) -> list[tuple[str, str]]:
    periods = (periods_name, ", ".join(f"{period} ({count}x)" for period, count in settling.periods.items()))
    if settling.standard_deviation is None:
        return [periods]
    return [(times_name, f"{settling.minimum} to {settling.maximum}, median {settling.median:.0f}, "
             f"standard deviation {settling.standard_deviation:.0f}"), periods]


@dataclass(frozen=True)
class _Batches:
    """The density curves of the batches by [batch, point], whose scatter gives a fit its errors. `limits` has each
    batch's final density, and is None unless all members have settled."""

    time: Reals
    curves: Reals
    limits: Reals | None
    weights: Reals

    def merged(self) -> "_Batches":
        """The mean of all batches, as a single batch. Fitting it is quick, since it needs no jackknife."""
        shares = self.weights[None] / self.weights.sum()
        return _Batches(self.time, shares @ self.curves, None if self.limits is None else shares @ self.limits,
                        np.ones(1))

    def relaxation(self, start: float) -> Relaxation:
        fitted = self.time >= start
        found = fit_relaxation(self.time[fitted], self.curves[:, fitted], self.limits, self.weights)
        if len(self.curves) > 1:
            return found
        return replace(found, exponent=Estimate(found.exponent.value, None),
                       decay_time=found.decay_time and Estimate(found.decay_time.value, None))

    def tail(self, start: float) -> Tail:
        return fit_tail(self.time, self.curves, self.limits, self.weights, start)


def fit_runs(runs: Study | Run | PathLike | Iterable[Run | PathLike], first_generation: int | None = None) -> list[Fit]:
    """What `life-analysis fit` computes: a Fit for each group of runs or members that differ only in their seeds.

    `runs` are studies, runs or their directories, or a single one. The relaxation is fitted from `first_generation`
    on, or by default from about a tenth of its decay time.
    """
    if first_generation is not None and first_generation < 1:
        raise AnalysisError(f"the first generation of the fit is {first_generation}; it must be 1 or more")
    study = runs if isinstance(runs, Study) else open_study(runs)
    return [fit_ensemble(part.ensemble(), first_generation) for part in in_given_order(study)]


def in_given_order(study: Study) -> Iterable[Study]:
    """The combinations of a study. If all members are ordinary runs, the combinations come in the order in which the
    runs were given, so that a caller knows which result is which."""
    if len(study.runs) < len(study):
        return study.combinations()
    return sorted(study.combinations(), key=lambda part: int(study.members.outcomes["source"][part.rows].min()))


def fit_ensemble(ensemble: Ensemble, first_generation: int | None = None) -> Fit:
    """Makes all fits for one combination. A fit that fails leaves None and a note, and raises no error."""
    outcomes, notes = ensemble.outcomes, _ending_notes(ensemble)
    last, (curves, limits, weights) = mean_of(outcomes["density"], ensemble.shared), ensemble.samples
    batches = _Batches(ensemble.generation, curves, limits if ensemble.has_settled else None, weights)
    if len(ensemble.runs) == 1:
        last = Estimate(last.value, last_density_error(ensemble.runs[0], is_level=not ensemble.trend))
    seeds = ensemble.shared.fewest if ensemble.shared else len(outcomes)
    if seeds == 1:
        notes.append("with one run the errors come from patches of its maps, and a decay time may be several errors "
                     "off; run several seeds" if len(batches.curves) > 1 else
                     f"with one {ensemble.noun} the fits have no errors, and may be far off; run several seeds")
    elif seeds < ENOUGH_SEEDS:
        notes.append(f"with {seeds} seeds the errors are themselves uncertain by "
                     f"{1 / math.sqrt(2 * seeds - 2):.0%}")
    tail, relaxation = None, None
    try:
        tail = _tail(batches, notes)
    except NoRelaxation as reason:
        notes.append(f"no decay time of the tail: {reason}")
    try:
        relaxation = _relaxation(batches, first_generation, notes)
    except NoRelaxation as reason:
        notes.append(f"no relaxation fit: {reason}")
    return Fit(ensemble.settings, len(outcomes), None if ensemble.trend else last, relaxation,
               _settling(ensemble, SETTLED), notes, _settling(ensemble, STEADY), tail, last)


def _ending_notes(ensemble: Ensemble) -> list[str]:
    """The notes on members that did not settle, or whose settling time is uncertain."""
    unsettled, settled, steady = (int((ensemble.outcomes["ending"] == ending).sum())
                                  for ending in (UNSETTLED, SETTLED, STEADY))
    noun, notes = ensemble.noun, []
    growing = int(ensemble.outcomes["grows"].sum())
    unsettled -= ensemble.not_sought + growing
    meaning = "the last density is then the mean over the last tenth of the generations"
    if unsettled:
        notes.append(f"{unsettled} of {counted(len(ensemble.outcomes) - ensemble.not_sought, noun)} did not settle: "
                     + meaning)
    if ensemble.not_sought:
        notes.append(f"it is unknown whether {counted(ensemble.not_sought, noun)} settled, since "
                     f"run.stop_when_settled was off: {meaning}")
    notes += ensemble.notes
    if growing:
        notes.append(f"{growing} of {counted(len(ensemble.outcomes), noun)} ended as growing, so there is no final "
                     "density, and no settling time for those")
    elif ensemble.trend:
        notes.append(f"the density still {ensemble.trend} at the end, so it has no final value yet; run for longer")
    if unsettled and (settled or steady):
        notes.append(f"the settling times leave out the unsettled {noun}s, and so are likely to be too short")
    if settled and steady:
        notes.append(f"the settling times leave out {counted(steady, noun)} of which only the population repeats")
    if bounded := sum(run.settled.generation_is_upper_bound for run in ensemble.runs if run.settled):
        notes.append(f"the settling time of {counted(bounded, noun)} is only an upper bound, and may be too long")
    return notes


def _default_start(batches: _Batches) -> float:
    """The generation from which the relaxation is fitted by default. It is a tenth of the decay time, but at most a
    twentieth of the series' length, and at least FIRST_FITTED_GENERATION.

    The early points are many and precise, but follow no simple power law. If they were fitted too, they would decide
    the decay time, and for Life make it a fifth too short or worse.
    """
    start = float(FIRST_FITTED_GENERATION)
    with suppress(NoRelaxation):
        for _ in range(2):
            decay_time = batches.merged().relaxation(start).decay_time
            later = max(start, min(decay_time.value / 10, batches.time[-1] / 20)) if decay_time else start
            if later == start or not batches.merged().relaxation(later).decay_time:
                break
            start = later
    return start


def _relaxation(batches: _Batches, first_generation: int | None, notes: list[str]) -> Relaxation:
    """Fits the relaxation, and adds to `notes` if the fit needs care. Raises NoRelaxation if there is no fit."""
    found = batches.relaxation(first_generation or _default_start(batches))
    if not found.decay_time:
        notes.append("no decay time: the series cannot be told from a pure power law")
    elif batches.limits is None and found.last_generation < 3 * found.decay_time.value:
        notes.append("the series ends before three decay times have passed, so the decay time may be far too short, "
                     "whatever its error; run for longer")
    with suppress(NoRelaxation):
        later = batches.relaxation(3 * found.first_generation)
        notes += _drift("relaxation exponent", found.exponent, later.exponent, later.first_generation)
        if found.decay_time and later.decay_time:
            notes += _drift("decay time", found.decay_time, later.decay_time, later.first_generation)
    return found


def _tail(batches: _Batches, notes: list[str]) -> Tail:
    """Fits the exponential tail, and adds to `notes` if the fit needs care. Raises NoRelaxation if there is no fit."""
    merged = batches.merged()
    found = batches.tail(tail_start(merged.time, merged.curves[0], None if merged.limits is None else merged.limits[0]))
    with suppress(NoRelaxation):
        later = batches.tail(1.5 * found.first_generation)
        notes += _drift("decay time of the tail", found.decay_time, later.decay_time, later.first_generation)
    return found


def _drift(name: str, found: Estimate, later: Estimate, start: float) -> list[str]:
    """Gives a note if `later`, which was fitted from generation `start` on, differs from `found` by more than three
    errors and by more than 1%."""
    if found.error is None or later.error is None or abs(later.value - found.value) <= max(
            3 * max(found.error, later.error), 0.01 * abs(found.value)):
        return []
    return [f"from generation {start:.0f} on, the {name} is {with_error(later.value, later.error)}: it depends on "
            "where the fit starts, by more than its error"]


def _settling(ensemble: Ensemble, ending: int) -> Settling | None:
    """The settling times of the members that have this `ending`, which is SETTLED or STEADY."""
    outcomes = ensemble.outcomes
    chosen = outcomes["ending"] == ending
    if not chosen.any():
        return None
    times = outcomes["settled_generation"][chosen]
    periods, counts = np.unique(outcomes["settled_period"][chosen], return_counts=True)
    mean = mean_of(times, ensemble.shared[chosen] if ensemble.shared else None)
    return Settling(len(times), mean, float(times.std(ddof=1)) if len(times) > 1 else None, int(times.min()),
                    float(np.median(times)), int(times.max()), dict(zip(periods.tolist(), counts.tolist())))
