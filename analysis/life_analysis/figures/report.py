"""The command `report`: one HTML page about runs or studies, with all its pictures inside it. This module gathers the
content, and report.html is the template."""

import base64
import io
import math
import warnings
from collections.abc import Sequence
from itertools import islice

import jinja2
import numpy as np
from matplotlib.figure import Figure

from .. import __version__
from ..errors import AnalysisWarning, DamagedFile, warn
from ..estimates.census import UNSETTLED, decode_apgcode
from ..estimates.ensemble import Ensemble
from ..estimates.fit import Fit, fit_ensemble
from ..estimates.members import Conditions, Source
from ..estimates.outcome import UNSETTLED as NOT_SETTLED
from ..estimates.overview import ending, model_facts, overview, setting_values, spelt_values
from ..estimates.pool import study_of
from ..estimates.study import AVERAGED, NoSeries, Study
from ..exports.picture import render, shade
from ..files.run import TIMINGS, Run
from ..files.state import state_paths
from ..files.study_file import StudyFile
from ..series import QUANTITIES
from ..settings import differing_keys
from ..text import counted, printable, with_error
from . import finds
from .maps import MAP_TILES, run_map_figure, state_map_figure
from .plots import EXCESS_PANELS, MOST_CURVES, against_figure, last_label, series_figure
from .style import save_figure
from .timeline import timeline_figure

PICTURE_SIZE = 1024
MOST_SPECIES = 200
MOST_COMBINATIONS = 50
MOST_ROWS_OF_MEANS = 1000
MOST_TIMELINES = 4


def report_html(sources: Sequence[Source], conditions: Conditions = ()) -> str:
    """Makes the page. Any warnings that arise are shown on the page, and are also passed on to the caller."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", AnalysisWarning)
        content = _content(sources, conditions)
    cautions = dict.fromkeys(str(warning.message) for warning in caught if warning.category is AnalysisWarning)
    for caution in cautions:
        warn(caution)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("life_analysis", "figures"), autoescape=True, undefined=jinja2.StrictUndefined,
        trim_blocks=True, lstrip_blocks=True, finalize=_shown)
    return environment.get_template("report.html").render(
        content, cautions=cautions, version=__version__, most_species=MOST_SPECIES, draw=_drawing,
        decode=decode_apgcode)


def _shown(value: object) -> object:
    """Makes a value printable before the template escapes it. The result of one of the template's macros is HTML
    already, and stays as it is."""
    return value if hasattr(value, "__html__") else printable(value)


def _content(sources: Sequence[Source], conditions: Conditions) -> dict[str, object]:
    """The variables that the template takes."""
    study = study_of(sources, conditions)
    if (combinations := len(study.representatives())) > MOST_COMBINATIONS:
        warn(f"the fits, series and censuses are those of the first {MOST_COMBINATIONS} of {combinations} "
             "combinations; choose others with --where")
    parts, ensembles = list(islice(study.combinations(), MOST_COMBINATIONS)), []
    for part in (part for part in parts if not part.is_search):
        try:
            ensembles.append(part.ensemble())
        except NoSeries as reason:
            warn(f"left out of the plots and fits: {reason}")
    runs, fits = study.runs, [fit_ensemble(ensemble) for ensemble in ensembles]
    facts, varying = model_facts(sources), differing_keys([run.settings for run in runs])
    members = [f"{counted(source.members, 'member')} in {source.path}: {ending(source)}"
               for source in sources if isinstance(source, StudyFile)]
    return {
        "title": "; ".join(value for _, value in facts),
        "facts": facts + [("study", text) for text in members] + [("runs", str(len(runs)))] * bool(runs)
        + [("only", f"{name} = {spelt_values(values)}") for name, values in conditions],
        "means": _means(study),
        "results": [(ensemble.label, fit.facts()) for ensemble, fit in zip(ensembles, fits)],
        "series_plot": _figure_png(_series_figure(ensembles, fits, study.has_plane)) if fits else None,
        "pictures": list(filter(None, (_picture(part.runs or part.kept_runs(1)) for part in parts))),
        "censuses": [_census_table(part) for part in parts if len(part.with_census())],
        "finds": [_finds(part) for part in parts if part.is_search or study.has_plane and not part.runs],
        "timelines": _timelines(runs),
        "runs": [(overview(run), ending(run)) for run in runs],
        "varying": [key for key in varying if key != "output.directory"],
        "settings": {name: values[0] for name, values in setting_values(sources).items() if len(values) == 1},
    }


def _series_figure(ensembles: list[Ensemble], fits: list[Fit], has_plane: bool) -> Figure:
    shown = list(QUANTITIES)
    if any(fit.final_density and (fit.relaxation or fit.tail) for fit in fits):
        shown += EXCESS_PANELS
    if any((ensemble.outcomes["ending"] != NOT_SETTLED).sum() > 1 for ensemble in ensembles):
        shown += ["survival", "settling"]
    if any(np.isfinite(ensemble.series["damage"]).any() for ensemble in ensembles):
        shown.append("damage")
    if has_plane:
        shown.insert(0, "population")
    return series_figure(ensembles, fits, shown)


def _means(study: Study) -> dict[str, object] | None:
    """A table of the means, and their figure against the numeric setting that has the most values."""
    first = study.representatives()
    if len(first) < 2 or study.is_search:
        return None
    means = study.means()
    names = [name for name in study.combination_parameters if name not in study.choice]
    shown = range(min(len(first), MOST_ROWS_OF_MEANS))
    settings = [[study.members.parameters[name].values[index] for index in first.index(name)[shown]] for name in names]
    results = [["" if math.isnan(value) else with_error(value, None if math.isnan(error) else error)
                for value, error in zip(means[name][shown], means[f"{name}_error"][shown])]
               for name in AVERAGED]
    counts = {name: len(np.unique(first.index(name))) for name in names if means[name].dtype != object}
    against = max(counts, key=counts.__getitem__, default=None)
    curves = math.prod(len(np.unique(first.index(name))) for name in names
                       if name in study.dimensions and name != study.members.leader(against or ""))
    return {"names": names, "rows": list(zip(zip(*settings), zip(means["members"], *results))), "all": len(first),
            "headings": ["seeds", *(last_label(study, name) for name in QUANTITIES), "settling time"],
            "plot": _figure_png(against_figure(study, against)) if against and curves <= MOST_CURVES else None}


def _finds(part: Study) -> dict[str, object]:
    lives, figure = finds.longest(part)
    return {"label": part.label, "unsettled": finds.unsettled(part), "growth": finds.growth(part), "lives": lives,
            "plot": figure and _figure_png(figure), "rarest": finds.rarest(part) if len(part.with_census()) else []}


def _timelines(runs: list[Run]) -> list[tuple[str, str]]:
    """A PNG and a caption for each of the first runs that have timings. Timings are not results, so a corrupt
    timings.h5 gives only a warning."""
    timed, drawn = [run for run in runs if (run.path / TIMINGS).exists()], []
    for run in timed[:MOST_TIMELINES]:
        try:
            drawn.append((_figure_png(timeline_figure(run)), str(run.path)))
        except DamagedFile as error:
            warn(f"a timeline is left out: {error}")
    return drawn


def _figure_png(figure: Figure) -> str:
    """A figure as a PNG in base 64."""
    buffer = io.BytesIO()
    save_figure(figure, buffer, ".png", dpi=120)
    return base64.b64encode(buffer.getvalue()).decode()


def _picture(runs: list[Run]) -> tuple[str, str] | None:
    """A PNG in base 64 and its caption, for the newest state of the first run that has one. A large state is drawn as a
    map of densities. If no run has a state, the picture is the first run's last population map."""
    run = next((run for run in runs if state_paths(run.path)), runs[0] if runs else None)
    if run and state_paths(run.path):
        state = run.state()
        caption = f"{run.path}, generation {state.generation}."
        if max(state.region()[2:]) > PICTURE_SIZE:
            return _figure_png(state_map_figure(state, None, 2 * MAP_TILES)), caption
        shading, buffer = shade(state, None, PICTURE_SIZE), io.BytesIO()
        render(shading.density, shading.peak, PICTURE_SIZE, shading.ages).save(buffer, "PNG")
        return base64.b64encode(buffer.getvalue()).decode(), f"{caption} {shading.describe()}"
    if run and run.has_statistics and len(run.map_generations()):
        return _figure_png(run_map_figure(run, 2 * MAP_TILES)), f"{run.path}, the last map."
    return None


def _census_table(part: Study) -> dict[str, object]:
    census, seeds = part.census(), part.census_size()
    is_object = census["apgcode"] != UNSETTLED
    objects = int(census["count"][is_object].sum())
    share = census["share"]
    # One seed has no scatter, nor has a tally. Counting statistics are left, which the page calls a lower bound.
    has_scatter = seeds > 1 and not part.is_search
    error = census["share_error"] if has_scatter else np.sqrt(share * (1 - share) / max(objects, 1))
    rows = [(census["apgcode"][row], census["name"][row], census["period"][row], census["count"][row],
             with_error(100 * share[row], 100 * error[row]) if objects else "", census["example_seed"][row])
            for row in np.flatnonzero(is_object)[:MOST_SPECIES]]
    return {"label": part.label, "counted": counted(seeds, "run" if part.runs else "member"), "objects": objects,
            "kinds": is_object.sum(), "unsettled": census["count"][~is_object].sum(), "has_scatter": has_scatter,
            "has_examples": not part.runs, "rows": rows}


def _drawing(cells: list[tuple[int, int]]) -> dict[str, object] | None:
    """Live cells as an SVG path, in a box with a margin of one cell."""
    if not cells:
        return None
    rows, columns = zip(*cells)
    return {"path": "".join(f"M{column + 1} {row + 1}h.9v.9h-.9z" for row, column in cells),
            "width": max(columns) + 3, "height": max(rows) + 3}
