"""The commands that take any number of studies and runs: plot, fit, correlation --series, scaling and report."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict
from itertools import repeat
from pathlib import Path

from ..errors import AnalysisError
from ..estimates.fit import fit_ensemble, in_given_order
from ..estimates.members import Source
from ..estimates.pool import open_sources, study_of
from ..estimates.scaling import scaling_series
from ..files.output import replacing, suffix_of
from ..files.run import STATISTICS, open_run
from ..plot_options import plot_options
from ..text import aligned, printable
from .printing import cells_of, print_cells, print_csv, print_json, text_cell

# `correlation --series` reads the kept runs of at most this many members of each combination of a study.
MOST_CORRELATED_RUNS = 256


def _files(sources: Sequence[Source]) -> list[Path]:
    """All files of the studies and runs. An output file must not replace one of them."""
    return [path for source in sources for path in source.files()]


def plot(arguments: Namespace) -> None:
    from ..figures.style import write_figure
    from ..figures.study_plot import study_figure

    options = plot_options(arguments.against, arguments.show, arguments.fit, arguments.log, arguments.scale_x,
                           arguments.scale_y, arguments.critical)
    sources = open_sources(arguments.runs)
    write_figure(arguments.output, _files(sources), lambda: study_figure(study_of(sources, arguments.where), options))


def fit(arguments: Namespace) -> None:
    ensembles = (part.ensemble() for part in in_given_order(study_of(open_sources(arguments.runs), arguments.where)))
    fits = ((ensemble.label, fit_ensemble(ensemble, arguments.first_generation)) for ensemble in ensembles)
    if arguments.json:
        print_json({"groups": [asdict(result) for _, result in fits]})
        return
    for number, (label, result) in enumerate(fits):
        print("\n" * bool(number) + f"{printable(label)}\n{aligned(result.facts())}", flush=True)


def correlation_series(arguments: Namespace) -> None:
    from ..estimates.correlation_length import correlation_lengths
    from ..figures.style import write_figure
    from ..figures.plots import length_figure

    sources = open_sources(arguments.state)
    study = study_of(sources, arguments.where)
    study.require_members()
    parts = list(study.combinations())
    all_runs = [part.independent().kept_runs(None if part.runs else MOST_CORRELATED_RUNS) for part in parts]
    if not all(all_runs):
        raise AnalysisError("the correlation length needs the members' snapshots or maps; run the study with "
                            "study.keep_runs=yes and output.snapshot_every='10 per decade'")
    tables = (correlation_lengths(runs, arguments.map) for runs in all_runs)
    if arguments.output:
        write_figure(arguments.output, _files(sources), lambda: length_figure(parts, [*tables], [*map(len, all_runs)]))
        return
    for part, table in zip(parts, tables):
        if part is parts[0]:
            print(",".join([*part.choice, *table]))
        print_cells([*(repeat(text_cell(value)) for value in part.choice.values()), *map(cells_of, table.values())])


def scaling(arguments: Namespace) -> None:
    from ..figures.style import write_figure
    from ..figures.plots import scaling_figure

    files = {path.resolve(): path for path in arguments.runs if path.is_file() and path.name != STATISTICS}
    opened = (open_run(path) for path in arguments.runs if path.resolve() not in files)
    runs = list({run.path.resolve(): run for run in opened}.values())
    all_series = scaling_series(runs, files.values())
    write_figure(arguments.output, [*_files(runs), *files], lambda: scaling_figure(all_series))
    print_csv("scaling,series,ranks,runs,cell_updates_per_second,efficiency",
              ((series.kind, printable(series.label), point.ranks, point.runs, f"{point.rate:.4g}",
                f"{point.efficiency:.3f}") for series in all_series for point in series.points))


def report(arguments: Namespace) -> None:
    from ..figures.report import report_html

    suffix_of(arguments.output, (".html", ".htm"))
    sources = open_sources(arguments.runs)
    with replacing(arguments.output, _files(sources)) as draft:
        draft.write_text(report_html(sources, arguments.where), encoding="utf-8")
