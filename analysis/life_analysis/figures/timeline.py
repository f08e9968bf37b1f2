"""The figure of `life-analysis timeline`, which shows where the time went.

Each job of a run has a row of three panels. The first has a lane for each rank, coloured by what the rank was doing.
The other two show the ranks' blocks at the start and at the end of the job.
"""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter
from numpy.typing import NDArray

from ..errors import AnalysisError, warn
from ..files.run import TIMINGS, Run
from ..files.state import state_paths
from ..files.timings import KINDS, JobTimings, read_timings
from ..geometry import Region
from ..text import counted

# The label and the colour of each kind of seconds. The useful work is blue. The other colours can be told apart by
# people who confuse red with green.
LOOKS = {"setup": ("set-up", "#999999"), "compute": ("computing", "#0072b2"),
         "search": ("seeking a repeat", "#56b4e9"), "halo": ("halos, with waiting", "#f0c060"),
         "statistics": ("statistics", "#009e73"), "checkpoint": ("writing states", "#d55e00"),
         "balance": ("balancing", "#cc79a7"), "other": ("other", "#dddddd")}
# The kinds of seconds that are useful work: computing, and the finder's looks for a repeat, which are stored as
# "search".
WORK = [KINDS.index("compute"), KINDS.index("search")]
MOST_JOBS, MOST_NAMED_RANKS, LANE_PIXELS = 6, 32, 2400
SHARE_COLOURS = ScalarMappable(Normalize(0, 1), "Blues")


def timeline_figure(run: Run, chosen: Sequence[int] = ()) -> Figure:
    """Draws the jobs whose numbers are `chosen`, or by default the last MOST_JOBS."""
    recorded = {job.job: job for job in read_timings(run.path / TIMINGS)}
    if missing := set(chosen) - set(recorded):
        raise AnalysisError(f"{run.path}: has no job {min(missing)}; its jobs are {min(recorded)} to {max(recorded)}")
    jobs = [recorded[number] for number in dict.fromkeys(chosen)] or list(recorded.values())[-MOST_JOBS:]
    if not chosen and len(jobs) < len(recorded):
        warn(f"the timeline has the last {len(jobs)} of {len(recorded)} jobs; `timeline --job` chooses others")
    heights = [float(np.clip(1.8 + len(job.block) / 8, 2.8, 5)) for job in jobs]
    figure = Figure(figsize=(13, sum(heights) + 0.3), constrained_layout={"h_pad": 0.12})
    rows = figure.subplots(len(jobs), 3, squeeze=False, gridspec_kw={"width_ratios": (3, 1, 1),
                                                                     "height_ratios": heights})
    for job, (lanes, first, last) in zip(jobs, rows):
        _draw_lanes(lanes, job)
        view = _view(run, job)
        # An interval's blocks are those at its end, so the first cuts also did some of the work of interval 1.
        intervals = np.arange(job.block.shape[1])
        early, late = ((job.block == job.block[:, [end]]).all(axis=(0, 2)) for end in (0, -1))
        _draw_blocks(first, job, 0, np.logical_and.accumulate(early | (intervals < 2)), view)
        _draw_blocks(last, job, -1, np.logical_and.accumulate(late[::-1])[::-1], view)
        bar = figure.colorbar(SHARE_COLOURS, cax=last.inset_axes([1.06, 0, 0.06, 1]), format=PercentFormatter(1))
        bar.set_label("work, against the busiest rank's", fontsize="small")
        bar.ax.tick_params(labelsize="small")
    return figure


def _draw_lanes(axes: Axes, job: JobTimings) -> None:
    """Draws a lane for each rank. The lanes are one image, because a thousand ranks would need half a million
    rectangles."""
    # Each rank counts from the start of its own process, but they all end the set-up together.
    delays = job.end[:, 0].max() - job.end[:, 0]
    ranks, duration, seconds = len(job.block), float((job.end[:, -1] + delays).max()) or 1, np.maximum(job.seconds, 0)
    times = (np.arange(LANE_PIXELS) + 0.5) * duration / LANE_PIXELS
    colours = (255 * to_rgba_array([*(LOOKS[kind][1] for kind in KINDS), "white"])).astype(np.uint8)
    places = np.array([np.searchsorted(np.cumsum(lane), times - lag) for lane, lag in zip(seconds, delays)])
    is_few = ranks <= MOST_NAMED_RANKS
    # Among many ranks, a single busy one might fall between two pixels. Blending keeps a trace of it.
    axes.imshow(colours[np.where(places < seconds[0].size, places % len(KINDS), -1)], aspect="auto",
                extent=(0, duration, ranks - 0.5, -0.5), interpolation="nearest" if ranks <= 256 else "hanning")
    if is_few:
        axes.hlines(np.arange(ranks - 1) + 0.5, 0, duration, "white", linewidth=min(3, 12 / ranks))
    moves = job.end[0, 1:][(np.diff(job.block, axis=1) != 0).any(axis=(0, 2))] + delays[0]
    marks = axes.plot(moves, np.zeros(len(moves)), "k^", markersize=5, clip_on=False, label="the cuts have moved",
                      transform=axes.get_xaxis_transform()) if len(moves) else []
    axes.yaxis.set_major_locator(MaxNLocator(16 if is_few else 8, steps=(1, 2, 4, 8), integer=True, min_n_ticks=1))
    axes.set(ylabel="rank", xlabel="seconds since the job began; an interval's seconds are sorted by kind")
    work = seconds[..., WORK].sum(axis=(1, 2))[job.block[..., 2].any(axis=1)]
    imbalance = f"; the busiest works {work.max() / work.mean():.2f} times the mean" if ranks > 1 and work.any() else ""
    axes.set_title(f"job {job.job}: generations {job.first_generation[0, 0]} to {job.generation[0, -1]} on "
                   f"{counted(ranks, 'rank')}, {EngFormatter('B', 0)(job.halo_bytes.sum())} of halos{imbalance}",
                   loc="left", fontsize="medium", pad=30)
    shares = seconds.sum(axis=(0, 1)) / (seconds.sum() or 1)
    axes.legend(handles=[*(Patch(color=LOOKS[kind][1], label=f"{LOOKS[kind][0]} {share:.1%}")
                           for kind, share in zip(KINDS, shares) if share >= 0.0005), *marks],
                loc="lower left", bbox_to_anchor=(0, 1), ncol=5, frameon=False, fontsize="small", borderaxespad=0.1,
                borderpad=0.1, labelspacing=0.2, columnspacing=1, handlelength=1).set_in_layout(False)


def _view(run: Run, job: JobTimings) -> Region:
    """The rectangle that the pictures of the blocks show. That is the whole of a bounded universe. On the plane the
    outer blocks have no end, so the rectangle only covers the cuts and the pattern."""
    view = run.universe.region()
    if not run.universe.is_plane:
        return view
    corners = np.unique(job.block[job.block[..., 2] > 0][:, :2], axis=0)
    cuts = np.where(corners > -run.universe.origin // 2, corners, 0).tolist()
    view = reduce(Region.joined, (Region(row, column, 1, 1) for row, column in cuts), view)
    view = view.joined(run.state().box) if state_paths(run.path) else view
    margin = max(view[2:]) // 10 + 1
    return Region(view.row - margin, view.column - margin, view.rows + 2 * margin, view.columns + 2 * margin)


def _draw_blocks(axes: Axes, job: JobTimings, interval: int, held: NDArray[np.bool_], view: Region) -> None:
    """Draws the blocks as they were at the end of an interval. `held` marks the intervals that had those same blocks,
    and each block is shaded by its rank's work in them."""
    work = job.seconds[:, held][..., WORK].sum(axis=(1, 2))
    shares = work / (work.max() or 1)
    blocks = {rank: block for rank, stored in enumerate(job.block[:, interval].tolist())
              if (block := Region(*stored).overlap(view)).cells}
    axes.add_collection(PolyCollection(
        [[(left, top), (left + width, top), (left + width, top + height), (left, top + height)]
         for top, left, height, width in blocks.values()],
        facecolors=SHARE_COLOURS.to_rgba(shares[list(blocks)]), edgecolors="#f0c060",
        linewidths=min(1.5, 12 / len(shares) ** 0.5)))
    for rank, (top, left, height, width) in blocks.items() if len(blocks) <= 2 * MOST_NAMED_RANKS else ():
        if height > view.rows / 16 and width > view.columns / 12:
            axes.text(left + width / 2, top + height / 2, str(rank), ha="center", va="center", fontsize="small",
                      color="white" if shares[rank] > 0.55 else "black")
    axes.set(xlim=(view.column, view.column + view.columns), ylim=(view.row + view.rows, view.row), xlabel="column",
             ylabel="" if interval else "row", aspect="equal" if 1 / 2 <= view.rows / view.columns <= 2 else "auto")
    axes.set_title(f"blocks at generation {job.generation[0, interval]}", fontsize="medium")
    axes.locator_params(nbins=4, integer=True)
    axes.tick_params(labelsize="small", labelleft=not interval)
