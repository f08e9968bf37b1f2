"""The commands that take one output directory: summary, csv, timeline and movie."""

from argparse import Namespace
from itertools import chain, islice

from ..estimates.overview import overview, overview_facts, study_facts, study_overview
from ..estimates.pool import open_sources
from ..files.output import replacing, suffix_of
from ..files.run import Run, open_run
from ..series import counts_of
from ..text import aligned, counted, printable
from .printing import csv_lines, print_json


def summary(arguments: Namespace) -> None:
    source, = open_sources(arguments.run)
    if arguments.json:
        print_json(overview(source) if isinstance(source, Run) else study_overview(source))
    else:
        print(aligned(overview_facts(source) if isinstance(source, Run) else study_facts(source)))


def csv(arguments: Namespace) -> None:
    run = open_run(arguments.run)
    batches = run.series_batches()
    # Reading starts before the heading is printed, so that a missing or foreign file leaves no output.
    first = list(islice(batches, 1))
    names = "generation", *counts_of(run.universe)
    print(",".join(names))
    for series in chain(first, batches):
        print(csv_lines(*(series[name] for name in names)), end="")


def timeline(arguments: Namespace) -> None:
    from ..figures.style import write_figure
    from ..figures.timeline import timeline_figure

    run = open_run(arguments.run)
    write_figure(arguments.output, run.files(), lambda: timeline_figure(run, arguments.job))


def movie(arguments: Namespace) -> None:
    from ..exports.movie import collect_frames, find_ffmpeg, write_gif, write_mp4

    is_gif = suffix_of(arguments.output, (".gif", ".mp4")) == ".gif"
    run = open_run(arguments.run)
    if not is_gif:
        find_ffmpeg()
    with replacing(arguments.output, run.files()) as draft:
        frames = collect_frames(run, arguments.region, arguments.size, arguments.max_frames, arguments.map)
        (write_gif if is_gif else write_mp4)(frames, arguments.size, arguments.fps, draft)
    used = len(frames.generations)
    thinned = f"; raise --max-frames to have all {frames.available}" if used < frames.available else ""
    print(f"{printable(arguments.output)}: {counted(used, 'frame')} from {frames.source}{thinned}")
