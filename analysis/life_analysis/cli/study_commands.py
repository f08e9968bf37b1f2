"""The commands that take any number of studies and runs."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict
from itertools import repeat
from pathlib import Path

from ..errors import AnalysisError
from ..estimates.fit import ensembles_of, fit_ensemble
from ..estimates.groups import Group, sorted_groups
from ..estimates.members import Source
from ..estimates.scaling import scaling_series
from ..estimates.study import Study, open_sources, study_of
from ..estimates.timings import read_benchmarks
from ..files.output import replacing, suffix_of
from ..files.run import STATISTICS, Run, open_runs
from ..text import aligned, printable
from .printing import cells_of, print_cells, print_csv, print_json, text_cell

MOST_CORRELATED_RUNS = 256


def _files(sources: Sequence[Source]) -> list[Path]:
    return [path for source in sources for path in source.files()]


def _chosen(sources: list[Source], arguments: Namespace) -> Study | list[Run]:
    """Ordinary runs are gathered into a study only where some must be chosen, as that reads each series once more."""
    runs = [source for source in sources if isinstance(source, Run)]
    return runs if len(runs) == len(sources) and not arguments.where else study_of(sources, arguments.where)


def plot(arguments: Namespace) -> None:
    from ..figures.style import FIGURE_SUFFIXES, save_figure
    from ..figures.plots import against_figure, check_curves, series_figure

    suffix = suffix_of(arguments.output, FIGURE_SUFFIXES)
    if arguments.against and arguments.fit:
        raise AnalysisError("--fit draws fits against time, and does not go with --against")
    sources = open_sources(arguments.runs)
    with replacing(arguments.output, _files(sources)) as temporary:
        if arguments.against:
            figure = against_figure(study_of(sources, arguments.where), arguments.against, arguments.show)
        else:
            chosen = _chosen(sources, arguments)
            if isinstance(chosen, Study):
                check_curves(len(chosen.representatives()))
            ensembles = list(ensembles_of(chosen, sorted_groups))
            fits = [fit_ensemble(ensemble) for ensemble in ensembles] if arguments.fit else []
            figure = series_figure(ensembles, fits, arguments.show or ("density", "activity"))
        save_figure(figure, temporary, suffix)


def fit(arguments: Namespace) -> None:
    ensembles = ensembles_of(_chosen(open_sources(arguments.runs), arguments))
    fits = ((ensemble.label, fit_ensemble(ensemble, arguments.first_generation)) for ensemble in ensembles)
    if arguments.json:
        print_json({"groups": [asdict(result) for _, result in fits]})
        return
    for number, (label, result) in enumerate(fits):
        print("\n" * bool(number) + f"{printable(label)}\n{aligned(result.facts())}", flush=True)


def correlation_series(arguments: Namespace) -> None:
    from ..estimates.correlation_length import correlation_lengths
    from ..figures.style import FIGURE_SUFFIXES, save_figure
    from ..figures.plots import length_figure

    suffix = suffix_of(arguments.output, FIGURE_SUFFIXES) if arguments.output else ""
    sources = open_sources(arguments.state)
    chosen = _chosen(sources, arguments)
    groups = ([Group(part.choice, part.kept_runs(MOST_CORRELATED_RUNS)) for part in chosen.combinations()]
              if isinstance(chosen, Study) else sorted_groups(chosen))
    if not all(group.runs for group in groups):
        raise AnalysisError("the correlation length needs the members' snapshots or maps; run the study with "
                            "study.keep_runs=yes and output.snapshot_every='10 per decade'")
    if arguments.output:
        with replacing(arguments.output, _files(sources)) as temporary:
            tables = [correlation_lengths(group.runs, arguments.map) for group in groups]
            save_figure(length_figure(groups, tables), temporary, suffix)
        return
    for group in groups:
        table = correlation_lengths(group.runs, arguments.map)
        if group is groups[0]:
            print(",".join([*group.settings, *table]))
        print_cells([*(repeat(text_cell(value)) for value in group.settings.values()), *map(cells_of, table.values())])


def scaling(arguments: Namespace) -> None:
    from ..figures.style import FIGURE_SUFFIXES, save_figure
    from ..figures.plots import scaling_figure

    suffix = suffix_of(arguments.output, FIGURE_SUFFIXES)
    files = {path.resolve(): path for path in arguments.runs if path.is_file() and path.name != STATISTICS}
    runs = open_runs(path for path in arguments.runs if path.resolve() not in files)
    all_series = scaling_series(runs, [result for path in files.values() for result in read_benchmarks(path)])
    with replacing(arguments.output, [*_files(runs), *files]) as temporary:
        save_figure(scaling_figure(all_series), temporary, suffix)
    print_csv("scaling,series,ranks,runs,cell_updates_per_second,efficiency",
              ((series.kind, printable(series.label), point.ranks, point.runs, f"{point.rate:.4g}",
                f"{point.efficiency:.3f}") for series in all_series for point in series.points))


def report(arguments: Namespace) -> None:
    from ..figures.report import report_html

    suffix_of(arguments.output, (".html", ".htm"))
    sources = open_sources(arguments.runs)
    with replacing(arguments.output, _files(sources)) as temporary:
        temporary.write_text(report_html(sources, arguments.where), encoding="utf-8")
