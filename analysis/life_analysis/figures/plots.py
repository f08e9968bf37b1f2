"""Draws the line plots: means over seeds against time or against a setting, correlations, and scaling.

A function that takes `given` draws into those axes, one for each panel. Without any, it makes a new figure.
"""

import math
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator
from numpy.typing import NDArray

from ..errors import AnalysisError, warn
from ..estimates.averages import Table
from ..estimates.ensemble import ROUNDING, Ensemble
from ..estimates.fit import Fit
from ..estimates.members import Indices
from ..estimates.outcome import UNSETTLED
from ..estimates.scaling import ScalingSeries
from ..estimates.study import Study
from ..series import MEAN_PANELS, QUANTITIES, SERIES_PANELS, SLOPE_PANELS, Reals
from ..settings import shortened
from ..text import counted
from .collapse import GENERATION, Collapse
from .style import Key, Style, axis_name, label_logarithms, legend_beside, literal, panels, plain_style

MOST_CURVES = 256
# A survival curve is thinned out to this many evenly spaced steps, and as many logarithmically spaced ones.
MOST_STEPS = 400
# A curve against a numeric setting gets small markers if it has more points than this.
MOST_MARKERS = 100
# The axis of a slope panel ends at minus this value, or at the median slope if that is lower.
STEEPEST_SLOPE = 2
# Up to MOST_SLANTED_NAMES values that are not numbers stand slanted under a plot. With more, the plot is cut into at
# most MOST_STRIPS strips, each with up to NAMES_IN_STRIP upright names.
MOST_SLANTED_NAMES, NAMES_IN_STRIP, MOST_STRIPS = 25, 60, 8
EXCESS_PANELS = {f"excess-{name}": name for name in QUANTITIES} | {"tail": "density"}
SETTLING_PANELS = {"settling": "probability density of settling", "survival": "share not yet settled"}


def check_curves(count: int) -> None:
    if count > MOST_CURVES:
        raise AnalysisError(f"{count} curves are too many for one figure, which takes {MOST_CURVES}; choose some "
                            "with --where")


def series_figure(ensembles: Sequence[Ensemble], fits: Sequence[Fit] = (),
                  shown: Sequence[str] = tuple(QUANTITIES), given: Sequence[Axes] = ()) -> Figure:
    """A panel against time for each of `shown`, with the standard error over seeds as a band."""
    drawers = {"population": _draw_population, **dict.fromkeys(SERIES_PANELS, _draw_means),
               **dict.fromkeys(SLOPE_PANELS, _draw_slopes), **dict.fromkeys(EXCESS_PANELS, _draw_excess),
               **dict.fromkeys(SETTLING_PANELS, _draw_settling)}
    if wrong := [name for name in shown if name not in drawers]:
        raise AnalysisError(f"{wrong[0]} has one value for each combination; plot it with --against")
    figure, all_axes = panels(len(shown), given=given)
    _warn_of_missing_curves(ensembles, shown)
    if set(EXCESS_PANELS) & set(shown):
        for ensemble in ensembles:
            if ensemble.trend:
                warn(f"{ensemble.label}: the density still {ensemble.trend}, so there is no final value and no excess")
        if not fits and not all(ensemble.has_settled or ensemble.trend for ensemble in ensembles):
            warn("not everything is known to have settled, so an excess is over the mean of the last tenth")
    if set(SETTLING_PANELS) & set(shown) and (unknown := sum(ensemble.not_sought for ensemble in ensembles)):
        warn(f"it is unknown whether {counted(unknown, ensembles[0].noun)} settled, since run.stop_when_settled was "
             "off; the settling panels leave them out")
    key = _key_of(ensembles)
    for name, axes in zip(shown, all_axes):
        axes.set_xlabel("generation")
        drawers[name](axes, ensembles, key.styles, name)
        for fit in fits:
            _draw_fit(axes, fit, name)
    has_band = any(len(ensemble.outcomes) > 1 for ensemble in ensembles) and set(shown) - set(SETTLING_PANELS)
    key.draw(figure, all_axes, "mean ± standard error" if has_band else "", bool(given))
    return figure


def _warn_of_missing_curves(ensembles: Sequence[Ensemble], shown: Sequence[str]) -> None:
    for name in shown:
        column = name.removesuffix("-slope").replace("-", "_")
        missing = [each for each in ensembles if column in each.series and np.isnan(each.series[column]).all()]
        # A panel without any curve says so itself.
        if 0 < len(missing) < len(ensembles) and (name in SERIES_PANELS or name in SLOPE_PANELS):
            others = f" and {counted(len(missing) - 1, 'other')}" * (len(missing) > 1)
            warn(f"{name} has no curve for {missing[0].label}{others}: {_why_unknown(missing[0], column)}")


def _why_unknown(ensemble: Ensemble, column: str) -> str:
    """The reason why a column of the ensemble's series has no value at all."""
    if column == "damage":
        return "there is no twin"
    if not column.startswith("surviv"):
        return "no generation was computed"
    if ensemble.not_sought:
        return "without chance, only run.stop_when_settled looks for settling, and a twin rules that out"
    is_recorded = np.isfinite(ensemble.series["surviving"]).any()
    return "no member survives" if is_recorded else "release 1.1.0 did not record it"


def _key_of(ensembles: Sequence[Ensemble]) -> Key:
    return Key([ensemble.named_settings for ensemble in ensembles],
               [counted(len(ensemble.outcomes), ensemble.noun) for ensemble in ensembles])


def collapsed_figure(parts: Sequence[Study], shown: Sequence[str], collapse: Collapse,
                     given: Sequence[Axes] = ()) -> Figure:
    """Series against time on logarithmic axes, which are rescaled for each combination."""
    if not set(shown) <= set(SERIES_PANELS):
        raise AnalysisError(f"against time, only these can be rescaled: {', '.join(SERIES_PANELS)}")
    ensembles = [part.ensemble() for part in parts]
    key, (figure, all_axes) = _key_of(ensembles), panels(len(shown), given=given)
    _warn_of_missing_curves(ensembles, shown)
    for name, axes in zip(shown, all_axes):
        drawn = [np.empty(0)]
        for part, ensemble, style in zip(parts, ensembles, key.styles):
            values = collapse.values_of(part.representatives()) | {GENERATION: ensemble.generation}
            x, factor = ensemble.generation * collapse.factor(collapse.x, values), collapse.factor(collapse.y, values)
            mean, error = (ensemble.series[name.replace("-", "_") + end] * factor for end in ("", "_error"))
            if (is_positive := (x > 0) & (mean > ROUNDING * factor)).any():
                _draw_band(axes, x[is_positive], mean[is_positive], error[is_positive], style, ensemble.label)
                drawn.append(mean[is_positive])
        axes.set(xlabel=collapse.label(GENERATION, collapse.x), ylabel=collapse.label(SERIES_PANELS[name], collapse.y))
        if axes.has_data():
            axes.set_xscale("log")
            _scale_logarithmically(axes, np.concatenate(drawn))
        else:
            _say_why_empty(axes, "no value above 0")
    key.draw(figure, all_axes, "mean ± standard error", bool(given))
    return figure


def _draw_band(axes: Axes, x: Reals, mean: Reals, error: Reals, style: Style, label: str) -> None:
    axes.plot(x, mean, label=literal(label), linewidth=1.2, marker="." if len(mean) < 20 else "", **style)
    if np.isfinite(error).any():
        axes.fill_between(x, mean - error, mean + error, color=style["color"], alpha=0.3, linewidth=0)


def _draw_means(axes: Axes, ensembles: Sequence[Ensemble], styles: list[Style], name: str) -> None:
    axes.set_ylabel(SERIES_PANELS[name])
    name = name.replace("-", "_")
    for ensemble, style in zip(ensembles, styles):
        _draw_band(axes, ensemble.generation, ensemble.series[name], ensemble.series[f"{name}_error"], style,
                   ensemble.label)
    means = np.concatenate([ensemble.series[name] for ensemble in ensembles])
    if not len(means := means[np.isfinite(means)]):
        _say_why_empty(axes, "not recorded")
        return
    # A curve that dies out doesn't keep the others off a logarithmic axis, as long as most values are above 0.
    positive = means[means > ROUNDING]
    if len(positive) > len(means) / 2 and 5 * positive.min() < positive.max():
        _scale_logarithmically(axes, positive)
    else:
        axes.set_ylim(0, 1.1 * means.max(initial=0) or 1)
    generations = np.concatenate([ensemble.generation for ensemble in ensembles])
    if generations.min() > 0:
        axes.set_xscale("log")
    else:
        # The axis is linear up to 1, so that generation 0 has a place on it.
        axes.set_xscale("symlog", linthresh=1, linscale=0.4, subs=range(2, 10))
        axes.set_xlim(0, max(generations.max(), 1) * 1.1)


def _draw_slopes(axes: Axes, ensembles: Sequence[Ensemble], styles: list[Style], name: str) -> None:
    """Draws local exponents, so that a power law is a level line. The slope of a curve that dies out plunges, so the
    axis leaves out the steepest slopes."""
    axes.set_ylabel(SLOPE_PANELS[name])
    drawn = [np.empty(0)]
    for ensemble, style in zip(ensembles, styles):
        time, slope, error = ensemble.slope(name.removesuffix("-slope"))
        _draw_band(axes, time, slope, error, style, ensemble.label)
        drawn.append(slope[np.isfinite(slope)])
    if not len(slopes := np.concatenate(drawn)):
        _say_why_empty(axes, "no slope is known")
        return
    low, high = max(slopes.min(), min(-STEEPEST_SLOPE, float(np.median(slopes)))), max(slopes.max(), 0)
    axes.set(xscale="log", ylim=(low - 0.05 * (high - low or 1), high + 0.05 * (high - low or 1)))


def _draw_population(axes: Axes, ensembles: Sequence[Ensemble], styles: list[Style], name: str) -> None:
    """Draws the population on linear axes. A single run shows each of its rows of statistics, because the late bins of
    an ensemble's series are wide."""
    for ensemble, style in zip(ensembles, styles):
        mean, error = (ensemble.series[column] * ensemble.cells for column in ("density", "density_error"))
        time = ensemble.generation
        if len(ensemble.runs) == 1:
            series = ensemble.runs[0].series()
            time, mean, error = series.generation.astype(float), series.population.astype(float), np.array([np.nan])
        _draw_band(axes, time, mean, error, style, ensemble.label)
    axes.set(ylabel=name, xlim=(0, None), ylim=(0, None))


def _scale_logarithmically(axes: Axes, values: Reals) -> None:
    axes.set_yscale("log")
    axes.set_ylim(values.min() / 1.3, values.max() * 1.3)
    label_logarithms(axes.yaxis)


def _draw_excess(axes: Axes, ensembles: Sequence[Ensemble], styles: list[Style], name: str) -> None:
    """Draws the excess over the final value on a logarithmic axis. Each curve ends where it sinks into its own error
    for good, because the logarithm would magnify the noise beyond that point."""
    axes.set_ylabel(QUANTITIES[EXCESS_PANELS[name]].excess_label)
    column, drawn = f"excess_{EXCESS_PANELS[name]}", []
    for ensemble, style in zip(ensembles, styles):
        mean, error = ensemble.series[column], ensemble.series[f"{column}_error"]
        is_clear = (mean > np.fmax(1.5 * error, max(ROUNDING, 1e-5 * np.nanmax(mean, initial=0)))) & (
            ensemble.generation > 0)
        if is_clear.any():
            # Late points may stand clear by chance, but only in ones and twos. So a point that is not clear counts
            # against three that are, and the curve ends where that score is highest.
            first = int(np.argmax(is_clear))
            last = first + int(np.argmax(np.cumsum(np.where(is_clear, 1, -3)[first:])))
            points = np.flatnonzero(is_clear[:last + 1])
            _draw_band(axes, ensemble.generation[points], mean[points], error[points], style, ensemble.label)
            drawn.append(mean[points])
    if not drawn:
        _say_why_empty(axes, "no final value yet" if all(ensemble.trend for ensemble in ensembles)
                       else "no excess above the final value")
        return
    _scale_logarithmically(axes, np.concatenate(drawn))
    if name == "tail":
        axes.set_xlim(0, None)
    else:
        axes.set_xscale("log")
    axes.set_autoscale_on(False)


def _say_why_empty(axes: Axes, reason: str) -> None:
    axes.text(0.5, 0.5, reason, horizontalalignment="center", transform=axes.transAxes)
    axes.set(xticks=[], yticks=[])


def _draw_fit(axes: Axes, fit: Fit, name: str) -> None:
    """Draws the fitted relaxation or tail as a dotted line, if the panel `name` is one that shows it."""
    model = fit.tail if name == "tail" else fit.relaxation if name in ("density", "excess-density") else None
    level = 0 if name == "density" else fit.final_density.value if fit.final_density else None
    if model and level is not None:
        time = np.geomspace(model.first_generation, model.last_generation, 200)
        axes.plot(time, model.density(time) - level, "k:", linewidth=1, gid="fit")


def _draw_settling(axes: Axes, ensembles: Sequence[Ensemble], styles: list[Style], name: str) -> None:
    """Draws the distribution of the settling times, or the share of members that have not settled yet. Members that
    looked for a repeat and never settled count in the total. Otherwise it would seem that all had settled."""
    axes.set_ylabel(SETTLING_PANELS[name])
    least = 1.0
    for ensemble, style in zip(ensembles, styles):
        total = len(ensemble.outcomes) - ensemble.not_sought
        times = np.sort(ensemble.outcomes["settled_generation"][ensemble.outcomes["ending"] != UNSETTLED])
        if not len(times):
            continue
        least = min(least, max(1, total - len(times)) / total)
        if name == "survival":
            # The steps that are drawn thin out towards the early times, and the last ones are all there.
            later = np.unique(np.rint(np.append(np.geomspace(1, len(times), MOST_STEPS),
                                                np.linspace(1, len(times), MOST_STEPS))))
            done = len(times) + 1 - later[::-1].astype(int)
            axes.step([0, *times[done - 1]], [1, *(1 - done / total)], where="post", linewidth=1.2, **style)
        else:
            # Bins hold whole generations, or some would get more of them than others.
            span = np.quantile(times, 0.999) - times[0] + 1
            width = int(np.ceil(span / min(100, 2 * len(times) ** (1 / 3))))
            counts = np.bincount((times[times < times[0] + span] - times[0]) // width)
            axes.stairs(counts / (total * width), times[0] + width * np.arange(len(counts) + 1), linewidth=1.2, **style)
    if not axes.has_data():
        _say_why_empty(axes, "nothing has settled" if any(len(each.outcomes) > each.not_sought for each in ensembles)
                       else "unknown: settling was not looked for")
        return
    axes.set_xlim(0, None)
    if name == "survival":
        _scale_logarithmically(axes, np.array([least / 1.5, 1]))
    else:
        axes.set_ylim(0, None)
        axes.ticklabel_format(axis="y", scilimits=(-2, 3), useMathText=True)


def shown_means(study: Study, shown: Sequence[str], defaults: Sequence[str]) -> tuple[Table, Sequence[str]]:
    """The table of means, and the panels: those that were asked for, or else the `defaults` that have any value."""
    if not set(shown) <= set(MEAN_PANELS):
        raise AnalysisError(f"against a setting, --show takes only {', '.join(MEAN_PANELS)}")
    means = study.means(warns_of_unsettled="settling" in (shown or defaults))
    return means, shown or [name for name in defaults
                            if np.isfinite(means.get(MEAN_PANELS[name][0], np.nan)).any()] or ["density"]


def groups_of(first: Study, against: Sequence[str]) -> tuple[list[dict[str, str]], list[Indices]]:
    """Sorts the combinations into the curves or diagrams of a figure whose axes are the settings `against`.

    `first` has the first member of each combination. For each curve or diagram, the results have the settings that set
    it apart, and its rows of `first`. A setting that varies together with an axis sets nothing apart, unless that axis
    would then have two combinations in one place.
    """
    def distinct(names: Sequence[str]) -> tuple[Indices, Indices]:
        columns = np.column_stack([np.zeros(len(first), int), *map(first.index, names)])
        _, starts, group = np.unique(columns, axis=0, return_index=True, return_inverse=True)
        return starts, group.ravel()

    varying = [name for name in first.dimensions if name not in (*against, *first.choice)]
    others = [name for name in varying if name not in map(first.members.leader, against)]
    others = others if len(distinct([*others, *against])[0]) == len(first) else varying
    starts, group = distinct(others)
    check_curves(len(starts))
    return ([{name: first.members.parameters[name].values[first.index(name)[start]] for name in others}
             for start in starts], [np.flatnonzero(group == number) for number in range(len(starts))])


def against_figure(study: Study, setting: str, shown: Sequence[str] = (), collapse: Collapse = Collapse(),
                   given: Sequence[Axes] = ()) -> Figure:
    """The means over seeds against one setting, with a curve for each combination of the others."""
    parameter = study.varying_parameter(setting)
    if GENERATION in dict([*collapse.x, *collapse.y]):
        raise AnalysisError("against a setting, the generation cannot scale an axis; use run.generations")
    (means, shown), first = shown_means(study, shown, (*QUANTITIES, "settling", "damage")), study.representatives()
    columns = {name: means.get(column, np.full(len(first), np.nan)) for name, (column, _) in MEAN_PANELS.items()}
    choices, all_rows = groups_of(first, [parameter])
    all_rows = [rows[np.argsort(first.index(parameter)[rows])] for rows in all_rows]
    key = Key(choices, [_seeds(means["members"][rows]) for rows in all_rows], has_markers=True)
    found = first.members.parameters[parameter]
    used, place = np.unique(first.index(parameter), return_inverse=True)
    is_number = first.is_number(parameter)
    if collapse and not is_number:
        raise AnalysisError(f"{parameter} is not a number, so its axis cannot be rescaled")
    x_factor, y_factor = (collapse.factor(powers, collapse.values_of(first)) for powers in (collapse.x, collapse.y))
    if is_number:
        figure, all_axes = panels(len(shown), 3, given)
        x = collapse.distance(parameter, found.array[used][place].astype(float)) * x_factor
        for axes in all_axes:
            axes.set_xlabel(collapse.label(parameter, collapse.x))
            _scale_setting(axes, np.unique(x), [] if collapse else [found.values[index] for index in used])
    else:
        figure, all_axes = _named_panels(len(shown), parameter, [found.values[index] for index in used], given)
        x = place.astype(float)
    if "surviving" in shown and (unknown := int(np.isnan(columns["surviving"]).sum())):
        warn(f"surviving has no point for {counted(unknown, 'combination')} that did not look for settling")
    for name, axes in zip(cycle(shown), all_axes):
        column = MEAN_PANELS[name][0]
        mean, error = columns[name] * y_factor, means.get(f"{column}_error", columns[name]) * y_factor
        for rows, style in zip(all_rows, key.styles):
            is_few = len(rows) <= (MOST_MARKERS if is_number else NAMES_IN_STRIP * MOST_STRIPS)
            axes.errorbar(x[rows], mean[rows], error[rows] if np.isfinite(error[rows]).any() else None, linewidth=1,
                          markersize=4 if is_few else 1, capsize=2 * is_few,
                          **(style if is_number else style | {"linestyle": ""}))
        axes.set_ylabel(collapse.label(mean_label(study, name), collapse.y))
        if not np.isfinite(mean).any():
            axes.text(0.5, 0.5, "unknown", horizontalalignment="center", transform=axes.transAxes)
    key.draw(figure, all_axes, "mean ± standard error" if (means["members"] > 1).any() else "", bool(given))
    return figure


def mean_label(study: Study, panel: str) -> str:
    return MEAN_PANELS[panel][1] or last_label(study, panel)


def last_label(study: Study, quantity: str) -> str:
    """"final density", say, if all members have settled, and otherwise "last density". To tell whether the value of an
    unsettled member is final, its series would have to be read."""
    return f"{'last' if np.isnan(study['settled_period']).any() else 'final'} {quantity}"


def _seeds(members: NDArray[Any]) -> str:
    return counted(int(members.min()), "seed") + (" or more" if members.max() > members.min() else "")


def _scale_setting(axes: Axes, values: Reals, names: Sequence[str]) -> None:
    if is_geometric(values):
        axes.set_xscale("log")
        if 0 < len(names) <= 10:
            axes.set_xticks(values, names)
            axes.xaxis.set_minor_locator(NullLocator())


def _named_panels(count: int, parameter: str, values: Sequence[str],
                  given: Sequence[Axes]) -> tuple[Figure, list[Axes]]:
    """Makes `count` panels against a setting whose values are not numbers. Many values are cut into strips, one below
    the other, so that every value keeps its name. Each strip has all the panels."""
    names = [literal(shortened(value)) or "none" for value in values]
    if len(names) <= MOST_SLANTED_NAMES or given:
        figure, all_axes = panels(count, 3, given)
        for axes in all_axes:
            axes.set_xticks(range(len(names)), names, rotation=30, horizontalalignment="right")
            axes.set(xlabel=axis_name(parameter), xlim=(-0.5, len(names) - 0.5))
        return figure, all_axes
    strips = min(MOST_STRIPS, math.ceil(len(names) / NAMES_IN_STRIP))
    width = math.ceil(len(names) / strips)
    figure = Figure(figsize=(10, strips * (1.4 * count + 0.4 + 0.07 * max(map(len, names)))), layout="constrained")
    all_axes = list(figure.subplots(strips * count, squeeze=False)[:, 0])
    for number, axes in enumerate(all_axes):
        start = number // count * width
        ticks = range(start, min(start + width, len(names)), math.ceil(width / NAMES_IN_STRIP))
        axes.set_xticks(ticks, [names[tick] if number % count == count - 1 else "" for tick in ticks], rotation=90,
                        fontsize="small")
        axes.set_xlim(start - 0.5, start + width - 0.5)
        axes.grid(True, alpha=0.3)
    all_axes[-1].set_xlabel(axis_name(parameter))
    return figure, all_axes


def is_geometric(values: Reals) -> bool:
    """Whether distinct, sorted values lie more evenly on a logarithmic axis, as sizes that double do."""
    if len(values) < 3 or values[0] <= 0 or values[-1] < 4 * values[0]:
        return False
    linear, logarithmic = (steps.std() / steps.mean() for steps in (np.diff(values), np.diff(np.log(values))))
    return bool(logarithmic < linear)


def length_figure(parts: Sequence[Study], tables: Sequence[Table], runs: Sequence[int]) -> Figure:
    """The correlation length against time, with a curve for each combination. `runs` has the number of runs behind each
    curve."""
    figure, (axes,) = panels(1)
    key = Key([part.named_choice for part in parts], [counted(count, "run") for count in runs], has_markers=True)
    for table, style in zip(tables, key.styles):
        axes.errorbar(*table.values(), markersize=4, linewidth=1, capsize=2, **style)
    axes.set(xlabel="generation", ylabel="correlation length (cells)")
    lengths = np.concatenate([table["correlation_length"] for table in tables])
    if np.isfinite(lengths).any():
        axes.set_xscale("log")
        _scale_logarithmically(axes, lengths[np.isfinite(lengths)])
    else:
        warn("no correlation length could be measured")
        _say_why_empty(axes, "no correlation stands clear of the scatter")
    key.draw(figure, [axes], "")
    return figure


def correlation_figure(result: Table, title: str) -> Figure:
    figure, (axes,) = panels(1)
    axes.axhline(1, color="grey", linestyle=":", label="independent cells")
    axes.plot(result["radius"], result["correlation"], marker=".")
    axes.set(xlabel="distance r (cells)", ylabel="pair correlation g(r)", title=literal(title),
             xlim=(0, None), ylim=(0, 1.1 * max(1, result["correlation"].max())))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend_beside(axes)
    return figure


def scaling_figure(all_series: Sequence[ScalingSeries]) -> Figure:
    """A column for each kind of scaling: the rate above, the efficiency below."""
    kinds = sorted({series.kind for series in all_series})
    figure = Figure(figsize=(2 + 5 * len(kinds), 7), layout="constrained")
    columns = figure.subplots(2, len(kinds), sharex="col", squeeze=False).T
    for kind, (rate, efficiency) in zip(kinds, columns):
        members = [series for series in all_series if series.kind == kind]
        for index, series in enumerate(members):
            ranks, first = [point.ranks for point in series.points], series.points[0]
            rate.loglog(ranks, [point.rate for point in series.points], marker="o",
                        label=literal(series.label), **plain_style(index))
            rate.loglog(ranks, [first.rate * count / first.ranks for count in ranks], ":", color="grey",
                        label="ideal" if series is members[-1] else "")
            efficiency.plot(ranks, [point.efficiency for point in series.points], marker="o", **plain_style(index))
        efficiency.axhline(1, color="grey", linestyle=":")
        ticks = sorted({point.ranks for series in members for point in series.points})
        ticks = ticks[::len(ticks) // 12 + 1]
        efficiency.set_xticks(ticks, map(str, ticks))
        efficiency.xaxis.set_minor_locator(NullLocator())
        rate.set(title=f"{kind} scaling", ylabel="cell updates per second")
        best = max(point.efficiency for series in members for point in series.points)
        efficiency.set(xlabel="ranks", ylabel="parallel efficiency", ylim=(0, 1.1 * best))
        legend = efficiency.legend(*rate.get_legend_handles_labels(), loc="upper left", bbox_to_anchor=(0, -0.2),
                                   frameon=False, fontsize="small")
        legend.set_in_layout(False)
        for axes in (rate, efficiency):
            axes.grid(True, alpha=0.2)
    return figure
