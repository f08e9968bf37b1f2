"""The commands that read checkpoints and snapshots: image, export, verify, diff and correlation."""

from argparse import Namespace
from functools import partial
from pathlib import Path

from ..errors import AnalysisError, DamagedFile
from ..estimates.difference import compare, compare_runs
from ..estimates.pool import open_sources, study_of
from ..estimates.starts import member_start
from ..exports import paraview
from ..exports.cells import SUFFIXES, VOLUME_SUFFIXES, export_state, export_volume
from ..files import verification
from ..files.output import check_is_no_input, replacing, suffix_of
from ..files.run import STATISTICS, open_run
from ..files.state import open_state, state_paths
from ..settings import PATTERN
from ..text import printable
from .printing import print_csv, say
from .study_commands import correlation_series


def image(arguments: Namespace) -> None:
    from ..exports.picture import render, shade

    if arguments.map:
        _map_image(arguments)
        return
    suffix_of(arguments.output, (".png",))
    state = open_state(arguments.state)
    with replacing(arguments.output, [state.path]) as draft:
        shading = shade(state, arguments.region, arguments.size or 1024)
        render(shading.density, shading.peak, arguments.size or 1024, shading.ages).save(draft, "PNG")
    place = f", region {state.region(arguments.region)}" if state.universe.is_plane else ""
    print(f"{printable(arguments.output)}: generation {state.generation}{place}. {shading.describe()}")


def _map_image(arguments: Namespace) -> None:
    """Draws `image --map`. The densities come from a state, or from the run's last population map if the user named
    statistics.h5 or the run has no state."""
    from ..figures.style import write_figure
    from ..figures.maps import MAP_TILES, run_map_figure, state_map_figure

    tiles = arguments.size or MAP_TILES
    if arguments.state.name == STATISTICS or (arguments.state.is_dir() and not state_paths(arguments.state)):
        if arguments.region:
            raise AnalysisError("--region needs a checkpoint or snapshot; the population map is always drawn whole")
        run = open_run(arguments.state)
        write_figure(arguments.output, run.files(), partial(run_map_figure, run, tiles))
    else:
        state = open_state(arguments.state)
        write_figure(arguments.output, [state.path], partial(state_map_figure, state, arguments.region, tiles))


def export(arguments: Namespace) -> None:
    suffix = suffix_of(arguments.output, SUFFIXES)
    if arguments.seed is not None:
        _export_start(arguments)
    elif arguments.where:
        raise AnalysisError("--where goes only with --seed")
    elif arguments.map or arguments.state.name == STATISTICS:
        if suffix not in VOLUME_SUFFIXES or arguments.region:
            raise AnalysisError("the map is exported whole, to a .vtkhdf, .hdf or .xdmf file")
        run = open_run(arguments.state)
        export_volume(paraview.map_volume(run), arguments.output, run.files())
    else:
        export_state(open_state(arguments.state), arguments.output, arguments.region)


def _export_start(arguments: Namespace) -> None:
    """Does `export --seed`, for which the engine makes the first generation of a study's member again."""
    if arguments.map:
        raise AnalysisError("--seed exports a member's first cells, and does not go with --map")
    start = member_start(study_of(open_sources([arguments.state]), arguments.where), arguments.seed)
    check_is_no_input(arguments.output, [Path(start.settings[PATTERN])])
    start.export(arguments.output, arguments.region)


def verify(arguments: Namespace) -> int:
    """Prints a verdict on each file. A corrupt file decides the exit status, even if another path had a different
    error."""
    statuses = []
    for path in arguments.paths:
        for verdict in verification.verify(path):
            if verdict.status:
                say("error", verdict.message)
            else:
                print(printable(verdict.message), flush=True)
            statuses.append(verdict.status)
    return DamagedFile.exit_status if DamagedFile.exit_status in statuses else max(statuses, default=0)


def diff(arguments: Namespace) -> int:
    try:
        return _diff_runs(arguments) if arguments.series else _diff_states(arguments)
    except DamagedFile as error:  # For diff, the status 1 means that the states differ, so this error gets 2.
        raise AnalysisError(str(error)) from error


def _diff_states(arguments: Namespace) -> int:
    first, second = open_state(arguments.first), open_state(arguments.second)
    difference = compare(first, second, arguments.region)
    if arguments.region or not (first.universe.is_plane or second.universe.is_plane):
        print(f"{difference.cells} of {(arguments.region or first.universe).cells} cells differ")
    else:
        print(f"{difference.cells} cells differ")
    if difference.cells:
        box = difference.box
        print(f"they lie in {box.rows} x {box.columns} cells from row {box.row}, column {box.column}")
    if first.generation != second.generation:
        print(f"the generations are {first.generation} and {second.generation}")
    return 1 if difference.cells else 0


def _diff_runs(arguments: Namespace) -> int:
    first, second = open_run(arguments.first), open_run(arguments.second)
    compared = (arguments.region or first.universe).cells
    rows = [(generation, found.cells, found.cells / compared, found.box.rows, found.box.columns)
            for generation, found in compare_runs(first, second, arguments.region)]
    print_csv("generation,differing,fraction,height,width", rows)
    return 0


def correlation(arguments: Namespace) -> None:
    from ..estimates.correlation import pair_correlation

    if arguments.series:
        if arguments.region or arguments.max_radius:
            raise AnalysisError("--series chooses its own regions and distances, and takes no --region or --max-radius")
        correlation_series(arguments)
        return
    if len(arguments.state) > 1 or arguments.map or arguments.where:
        raise AnalysisError("several runs, --map and --where go only with --series")
    state, radius = open_state(arguments.state[0]), arguments.max_radius or 32
    if not arguments.output:
        result = pair_correlation(state, arguments.region, radius)
        print_csv(",".join(result), zip(*(column.tolist() for column in result.values())))
        return
    from ..figures.style import write_figure
    from ..figures.plots import correlation_figure

    title = f"{state.universe.rule}, {state.universe.size}, generation {state.generation}"
    write_figure(arguments.output, [state.path],
                 lambda: correlation_figure(pair_correlation(state, arguments.region, radius), title))
