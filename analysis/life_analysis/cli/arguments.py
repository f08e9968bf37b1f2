"""The command line of life-analysis: its commands, their options, and the text of --help."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path

from .. import __version__
from ..geometry import Region
from ..plot_options import PANELS
from ..series import QUANTITIES
from . import run_commands, state_commands, study_commands, table_command

# A command takes the parsed arguments and returns its exit status. None stands for the status 0.
Command = Callable[[Namespace], int | None]
AddCommand = Callable[[str, Command, str], ArgumentParser]
FIGURE = "a .png, .svg or .pdf file"


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="life-analysis", description="Analyses the output of life-mpi.",
        epilog="RUN is the output directory of a run or a study. STATE is a checkpoint or a snapshot; a directory "
               "stands for its newest state. A combination is the members of a study that differ only in their "
               "seeds. `life-analysis COMMAND --help` lists a command's options.")
    parser.add_argument("--version", action="version", version=f"life-analysis {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def add(name: str, command: Command, purpose: str) -> ArgumentParser:
        subparser = commands.add_parser(name, help=purpose, description=purpose)
        # Without this, argparse would take the value in --region -5,-5,10,10 for the name of an option.
        setattr(subparser, "_negative_number_matcher", re.compile(r"-[0-9]"))
        subparser.set_defaults(command=command)
        return subparser

    _add_run_commands(add)
    _add_state_commands(add)
    _add_study_commands(add)
    return parser


def _add_run_commands(add: AddCommand) -> None:
    summary = add("summary", run_commands.summary, "say what was run and how it ended")
    summary.add_argument("run", metavar="RUN", type=_path)
    _add_json(summary)

    csv = add("csv", run_commands.csv, "print a run's population, births and deaths as CSV")
    csv.add_argument("run", metavar="RUN", type=_path)

    movie = add("movie", run_commands.movie, "make a movie from a run's snapshots, or else from its population maps")
    movie.add_argument("run", metavar="RUN", type=_path)
    _add_output(movie, "a .gif or .mp4 file")
    _add_region(movie)
    _add_number(movie, "--size", 512, 4096, "the longest side of the picture has at most N pixels")
    _add_number(movie, "--fps", 10, 50, "frames per second")
    _add_number(movie, "--max-frames", 300, 100_000, "skip frames evenly, so that the movie has at most N")
    movie.add_argument("--map", action="store_true", help="use the population maps even if there are snapshots")

    timeline = add("timeline", run_commands.timeline, "draw where each rank's time went, and the ranks' blocks")
    timeline.add_argument("run", metavar="RUN", type=_path)
    _add_output(timeline, FIGURE)
    timeline.add_argument("--job", metavar="N", type=whole_number(2 ** 63, 0), action="append", default=[],
                          help="draw job N of the run, where the first job is 0; give the option again for more "
                               "jobs (default: the last six)")


def _add_state_commands(add: AddCommand) -> None:
    image = add("image", state_commands.image, "draw a picture of a state")
    image.add_argument("state", metavar="STATE", type=_path)
    _add_output(image, "a .png file; with --map, also .svg or .pdf")
    _add_region(image)
    image.add_argument("--size", metavar="N", type=whole_number(8192),
                       help="the longest side has at most N pixels (default: 1024), or with --map at most N tiles "
                            "(default: 64)")
    image.add_argument("--map", action="store_true",
                       help="draw the density of square tiles in colour, with axes and a colour bar")

    export = add("export", state_commands.export, "write cells for Golly or ParaView, or population maps for ParaView")
    export.add_argument("state", metavar="STATE", type=_path, help="a state or a run; with --seed, a study")
    _add_output(export, "an .rle or .mc file for Golly, or an .xdmf or .vtkhdf file for ParaView; for ParaView 5.11, "
                        "write .hdf in place of .vtkhdf")
    _add_region(export)
    export.add_argument("--map", action="store_true", help="export a run's population maps in place of its cells")
    export.add_argument("--seed", metavar="N", type=whole_number(2 ** 64 - 1, 0),
                        help="export the start of the study's member with this start.seed")
    _add_where(export)

    verify = add("verify", state_commands.verify, "check files against their checksums; exit with 1 if one is corrupt")
    verify.add_argument("paths", metavar="PATH", type=_path, nargs="+", help="a file, or a whole run or study")

    diff = add("diff", state_commands.diff, "count the cells in which two states differ; exit with 1 if any do")
    diff.add_argument("first", metavar="STATE", type=_path)
    diff.add_argument("second", metavar="STATE", type=_path)
    _add_region(diff)
    diff.add_argument("--series", action="store_true",
                      help="compare two runs, and print a row of CSV for each snapshot that both have")

    correlation = add("correlation", state_commands.correlation, "print the pair correlation by distance, as CSV")
    correlation.add_argument("state", metavar="STATE", type=_path, nargs="+",
                             help="one state; with --series, any number of runs or studies")
    _add_output(correlation, f"draw a plot in place of the CSV, to {FIGURE}", required=False)
    _add_region(correlation)
    correlation.add_argument("--max-radius", metavar="N", type=whole_number(1024),
                             help="the longest distance, in cells (default: 32)")
    correlation.add_argument("--series", action="store_true",
                             help="print the correlation length against time, from the snapshots or else from the "
                                  "population maps")
    correlation.add_argument("--map", action="store_true",
                             help="with --series, use the population maps even if there are snapshots")
    _add_where(correlation)


def _add_study_commands(add: AddCommand) -> None:
    table = add("table", table_command.table, "print CSV with a row for each member of a study, or for each run")
    plot = add("plot", study_commands.plot, "plot means over seeds, against time or against a setting")
    fit = add("fit", study_commands.fit, "fit the final density, the relaxation and the settling times, with errors")
    scaling = add("scaling", study_commands.scaling, "plot the speed and the parallel efficiency against the ranks")
    report = add("report", study_commands.report, "write one HTML page with the results and their figures")
    for parser in (table, plot, fit, report):
        parser.add_argument("runs", metavar="RUN", type=_path, nargs="+", help="a study, or an ordinary run")
        _add_where(parser)
    kinds = table.add_mutually_exclusive_group()
    kinds.add_argument("--mean", action="store_true",
                       help="print each combination's means over its seeds, with standard errors")
    kinds.add_argument("--series", action="store_true", help="print each combination's means against time")
    kinds.add_argument("--census", action="store_true", help="print each combination's objects and their shares")
    kinds.add_argument("--growth", action="store_true", help="print each kind of growth, with its 100 least seeds")
    kinds.add_argument("--longest", action="store_true",
                       help="print the 100 members of each combination that settled last")
    kinds.add_argument("--unsettled", action="store_true",
                       help="print how many members kept growing and how many reached run.generations, each with "
                            "their 100 least seeds")
    scaling.add_argument("runs", metavar="RUN", type=_path, nargs="+",
                         help="a run, or a file with the output of life-mpi --benchmark")
    _add_output(plot, FIGURE)
    plot.add_argument("--against", metavar="SETTING[,SETTING]",
                      help="plot the final means against this setting in place of time; two settings give a phase "
                           "diagram")
    plot.add_argument("--show", metavar="PANEL,...",
                      help=f"the panels to draw: any of {', '.join(PANELS)} (default: {','.join(QUANTITIES)})")
    plot.add_argument("--log", metavar="AXES",
                      help="which axes are logarithmic: x, y, x,y or none (default: chosen to suit the values)")
    plot.add_argument("--fit", action="store_true", help="draw the fitted relaxation and tail too")
    for axis in "xy":
        plot.add_argument(f"--scale-{axis}", metavar="NAME^EXPONENT", action="append",
                          default=[],
                          help=f"multiply {axis} by a power of a setting or of the generation, as in size^1.766")
    plot.add_argument("--critical", metavar="SETTING=VALUE", action="append", default=[],
                      help="subtract this critical value from the setting, on the axis and in --scale-x and --scale-y")
    _add_output(scaling, FIGURE)
    _add_output(report, "an .html file")
    _add_json(fit)
    fit.add_argument("--from", dest="first_generation", metavar="N", type=whole_number(2 ** 63),
                     help="the first generation of the relaxation fit (default: a tenth of the decay time)")


def _add_where(parser: ArgumentParser) -> None:
    parser.add_argument("--where", metavar="SETTING=VALUE", type=_condition, action="append", default=[],
                        help="use only the members whose setting has this value; separate several values with |")


def _add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON in place of text")


def _add_output(parser: ArgumentParser, kinds: str, required: bool = True) -> None:
    parser.add_argument("-o", "--output", metavar="FILE", type=_path, required=required, help=kinds)


def _add_region(parser: ArgumentParser) -> None:
    parser.add_argument("--region", metavar="ROW,COLUMN,ROWS,COLUMNS", type=_region,
                        help="use only the rectangle with this top-left cell and this size")


def _add_number(parser: ArgumentParser, option: str, default: int, most: int, meaning: str) -> None:
    parser.add_argument(option, metavar="N", type=whole_number(most), default=default,
                        help=f"{meaning} (default: {default})")


def whole_number(most: int, least: int = 1) -> Callable[[str], int]:
    """Makes a `type` for argparse that takes only the whole numbers from `least` to `most`."""
    def number(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= most:
            raise ArgumentTypeError(f"{text!r} is not a whole number from {least} to {most}")
        return int(text)

    return number


def _condition(text: str) -> tuple[str, list[str]]:
    """Parses the value of --where into a setting's name and the values that the setting may have."""
    name, equals, values = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{text!r} is not a setting and a value, such as universe.size=256")
    return name, [value.strip() for value in values.split("|")]


def _region(text: str) -> Region:
    try:
        return Region(*map(int, text.split(",")))
    except (TypeError, ValueError):
        raise ArgumentTypeError(f"{text!r} is not four whole numbers, such as 0,0,100,200") from None


def _path(text: str) -> Path:
    if not text:
        # This is usually an unset shell variable, and Path would take it for the working directory.
        raise ArgumentTypeError("the path is empty")
    return Path(text)
