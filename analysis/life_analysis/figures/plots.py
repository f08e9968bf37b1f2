"""The plots: means over seeds against time or a setting, correlations, and scaling."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator
from numpy.typing import NDArray

from ..errors import AnalysisError, warn
from ..estimates.averages import Table
from ..estimates.ensemble import Ensemble
from ..estimates.fit import Fit
from ..estimates.outcome import UNSETTLED
from ..estimates.scaling import ScalingSeries
from ..estimates.study import Study
from ..series import QUANTITIES, Reals
from ..settings import SEED, shortened
from ..text import counted
from .style import Key, Style, axis_name, label_logarithms, legend_beside, literal, panels, plain_style

MOST_CURVES = 256
MOST_STEPS = 400
MOST_MARKERS = 100
EXCESS_PANELS = {f"excess-{name}": name for name in QUANTITIES} | {"tail": "density"}
SETTLING_PANELS = {"settling": "probability density of settling", "survival": "share not yet settled"}
# An excess below this is what rounding leaves of 0.
ROUNDING = 1e-13


def check_curves(count: int) -> None:
    if count > MOST_CURVES:
        raise AnalysisError(f"{count} curves are too many for one figure, which takes {MOST_CURVES}; choose some "
                            "with --where")


def series_figure(ensembles: Sequence[Ensemble], fits: Sequence[Fit] = (),
                  shown: Sequence[str] = tuple(QUANTITIES)) -> Figure:
    """A panel against time for each of `shown`, with the standard error over seeds as a band."""
    figure, all_axes = panels(len(shown))
    if set(EXCESS_PANELS) & set(shown):
        for ensemble in ensembles:
            if ensemble.trend:
                warn(f"{ensemble.label}: the density still {ensemble.trend}, so there is no final value and no excess")
        if not fits and not all(ensemble.has_settled or ensemble.trend for ensemble in ensembles):
            warn("not everything is known to have settled, so an excess is over the mean of the last tenth")
    if set(SETTLING_PANELS) & set(shown) and (unknown := sum(ensemble.not_sought for ensemble in ensembles)):
        warn(f"it is unknown whether {counted(unknown, ensembles[0].noun)} settled, since run.stop_when_settled was "
             "off; the settling panels leave them out")
    key = Key([ensemble.settings for ensemble in ensembles],
              [counted(len(ensemble.outcomes), ensemble.noun) for ensemble in ensembles])
    for name, axes in zip(shown, all_axes):
        axes.set_xlabel("generation")
        draw = _draw_settling if name in SETTLING_PANELS else _draw_excess if name in EXCESS_PANELS else _draw_means
        draw(axes, ensembles, key.styles, name)
        for fit in fits:
            _draw_fit(axes, fit, name)
    has_band = any(len(ensemble.outcomes) > 1 for ensemble in ensembles) and set(shown) - set(SETTLING_PANELS)
    key.draw(figure, all_axes, "mean ± standard error" if has_band else "")
    return figure


def _draw_band(axes: Axes, x: Reals, mean: Reals, error: Reals, style: Style, label: str) -> None:
    axes.plot(x, mean, label=literal(label), linewidth=1.2, marker="." if len(mean) < 20 else "", **style)
    if np.isfinite(error).any():
        axes.fill_between(x, mean - error, mean + error, color=style["color"], alpha=0.3, linewidth=0)


def _draw_means(axes: Axes, ensembles: Sequence[Ensemble], styles: list[Style], name: str) -> None:
    axes.set_ylabel(name)
    for ensemble, style in zip(ensembles, styles):
        _draw_band(axes, ensemble.generation, ensemble.series[name], ensemble.series[f"{name}_error"], style,
                   ensemble.label)
    means = np.concatenate([ensemble.series[name] for ensemble in ensembles])
    means = means[np.isfinite(means)]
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


def _scale_logarithmically(axes: Axes, values: Reals) -> None:
    axes.set_yscale("log")
    axes.set_ylim(values.min() / 1.3, values.max() * 1.3)
    label_logarithms(axes.yaxis)


def _draw_excess(axes: Axes, ensembles: Sequence[Ensemble], styles: list[Style], name: str) -> None:
    """Each curve ends where it sinks into its own error for good, since a logarithm would blow up the noise beyond."""
    axes.set_ylabel(QUANTITIES[EXCESS_PANELS[name]].excess_label)
    column, drawn = f"excess_{EXCESS_PANELS[name]}", []
    for ensemble, style in zip(ensembles, styles):
        mean, error = ensemble.series[column], ensemble.series[f"{column}_error"]
        is_clear = (mean > np.fmax(1.5 * error, max(ROUNDING, 1e-5 * np.nanmax(mean, initial=0)))) & (
            ensemble.generation > 0)
        if is_clear.any():
            # Late points that stand clear by chance come in ones and twos.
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
    model = fit.tail if name == "tail" else fit.relaxation if name in ("density", "excess-density") else None
    level = 0 if name == "density" else fit.final_density.value if fit.final_density else None
    if model and level is not None:
        time = np.geomspace(model.first_generation, model.last_generation, 200)
        axes.plot(time, model.density(time) - level, "k:", linewidth=1, gid="fit")


def _draw_settling(axes: Axes, ensembles: Sequence[Ensemble], styles: list[Style], name: str) -> None:
    """Members that looked but never settled count in the total, so that the rest are not made to look like all."""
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


def against_figure(study: Study, setting: str, shown: Sequence[str] = ()) -> Figure:
    """The means over seeds against one setting, with a curve for each combination of the others."""
    parameter = study.parameter(setting)
    if not len(study):
        raise AnalysisError("no member is finished")
    if parameter == SEED or parameter not in study.parameters:
        varying = ", ".join(name for name in study.parameters if name != SEED) or "none does"
        raise AnalysisError(f"--against needs a setting that varies, other than the seed: {varying}")
    means, first = study.means(), study.representatives()
    columns = {name: name for name in QUANTITIES} | {"settling": "settled_generation"}
    if not set(shown) <= set(columns):
        raise AnalysisError(f"against a setting, --show takes only {', '.join(columns)}")
    shown = shown or [name for name, column in columns.items() if np.isfinite(means[column]).any()] or ["density"]
    others = [name for name in study.parameters if name not in (parameter, SEED, *study.choice)]
    _, starts, curve = np.unique(np.column_stack([np.zeros(len(first), int), *map(first.index, others)]), axis=0,
                                 return_index=True, return_inverse=True)
    check_curves(len(starts))
    choices = [{name: replace(first, rows=first.rows[[start]]).choice[name] for name in others} for start in starts]
    all_rows = [np.flatnonzero(curve.ravel() == number) for number in range(len(starts))]
    key = Key(choices, [_seeds(means["members"][rows]) for rows in all_rows], has_markers=True)
    figure, all_axes = panels(len(shown), most_stacked=3)
    for name, axes in zip(shown, all_axes):
        x, is_number = _place_setting(axes, first, parameter)
        for rows, style in zip(all_rows, key.styles):
            mean, error = means[columns[name]][rows], means[f"{columns[name]}_error"][rows]
            axes.errorbar(x[rows], mean, error if np.isfinite(error).any() else None, linewidth=1,
                          markersize=4 if len(rows) <= MOST_MARKERS else 1, capsize=2 * (len(rows) <= MOST_MARKERS),
                          **(style if is_number else style | {"linestyle": ""}))
        axes.set_ylabel("settling time" if name == "settling" else last_label(study, name))
    key.draw(figure, all_axes, "mean ± standard error" if (means["members"] > 1).any() else "")
    return figure


def last_label(study: Study, quantity: str) -> str:
    """Without reading the series, a value is known to be final only where all members have settled."""
    return f"{'last' if np.isnan(study['settled_period']).any() else 'final'} {quantity}"


def _seeds(members: NDArray[Any]) -> str:
    return counted(int(members.min()), "seed") + (" or more" if members.max() > members.min() else "")


def _place_setting(axes: Axes, first: Study, parameter: str) -> tuple[Reals, bool]:
    """Sets up the x axis. Returns each combination's place on it, and whether the setting is a number."""
    found = first.members.parameters[parameter]
    used, place = np.unique(first.index(parameter), return_inverse=True)
    axes.set_xlabel(axis_name(parameter))
    if found.array.dtype == object or not np.isfinite(found.array[used]).all():
        ticks = np.arange(0, len(used), len(used) // 25 + 1)
        axes.set_xticks(ticks, [literal(shortened(found.values[index]) or "none") for index in used[ticks]],
                        rotation=30, horizontalalignment="right")
        axes.set_xlim(-0.5, len(used) - 0.5)
        return place.astype(float), False
    values = found.array[used].astype(float)
    if _is_geometric(values):
        axes.set_xscale("log")
        if len(used) <= 10:
            axes.set_xticks(values, [found.values[index] for index in used])
            axes.xaxis.set_minor_locator(NullLocator())
    return values[place], True


def _is_geometric(values: Reals) -> bool:
    """Whether distinct, sorted values lie more evenly on a logarithmic axis, as sizes that double do."""
    if len(values) < 3 or values[0] <= 0 or values[-1] < 4 * values[0]:
        return False
    linear, logarithmic = (steps.std() / steps.mean() for steps in (np.diff(values), np.diff(np.log(values))))
    return bool(logarithmic < linear)


def length_figure(parts: Sequence[Study], tables: Sequence[Table], runs: Sequence[int]) -> Figure:
    figure, (axes,) = panels(1)
    key = Key([part.choice for part in parts], [counted(count, "run") for count in runs], has_markers=True)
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
