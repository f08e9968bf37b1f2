"""One HTML page about runs or studies, with everything it shows inside it."""

import base64
import io
import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

import jinja2
import numpy as np
from matplotlib.figure import Figure

from .. import __version__
from ..errors import AnalysisWarning, warn
from ..estimates.averages import Table
from ..estimates.census import UNSETTLED, decode_apgcode, run_census, sum_censuses
from ..estimates.ensemble import Ensemble, load_ensemble
from ..estimates.fit import Fit, fit_ensemble
from ..estimates.groups import Group, differing_keys, sorted_groups
from ..estimates.members import SEED, Source
from ..estimates.outcome import UNSETTLED as NOT_SETTLED
from ..estimates.overview import ending, model_facts, overview, setting_values, spelt_values, study_ending
from ..estimates.study import Conditions, Study, study_of
from ..exports.picture import render, shade
from ..files.run import CENSUS, Run
from ..files.state import state_paths
from ..files.study_file import StudyFile
from ..text import counted, printable, with_error
from .maps import MAP_TILES, run_map_figure, state_map_figure
from .plots import MOST_CURVES, against_figure, series_figure
from .style import save_figure

PICTURE_SIZE = 1024
MOST_SPECIES = 200
MOST_COMBINATIONS = 50
MOST_ROWS_OF_MEANS = 1000


@dataclass(frozen=True)
class Picture:
    png: str
    caption: str


@dataclass(frozen=True)
class Drawing:
    """An object as an SVG path, in a box with a margin of one cell."""

    path: str
    width: int
    height: int


@dataclass(frozen=True)
class CensusTable:
    """Each row has an apgcode, a name, a period, a count and a share."""

    label: str
    counted: str
    objects: int
    kinds: int
    unsettled: int
    has_scatter: bool
    rows: list[tuple[str, str, int, int, str]]


@dataclass
class Findings:
    """What the page shows for the groups of runs, or the combinations of a study."""

    ensembles: list[Ensemble] = field(default_factory=list)
    pictures: list[Picture | None] = field(default_factory=list)
    censuses: list[CensusTable] = field(default_factory=list)


def report_html(sources: Sequence[Source], conditions: Conditions = ()) -> str:
    """The warnings that arise on the way go on the page as well as to the caller."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", AnalysisWarning)
        content = _content(sources, conditions)
    cautions = dict.fromkeys(str(warning.message) for warning in caught if warning.category is AnalysisWarning)
    for caution in cautions:
        warn(caution)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("life_analysis", "figures"), autoescape=True, undefined=jinja2.StrictUndefined,
        trim_blocks=True, lstrip_blocks=True, finalize=printable)
    return environment.get_template("report.html").render(
        content, cautions=cautions, version=__version__, most_species=MOST_SPECIES, draw=_drawing)


def _content(sources: Sequence[Source], conditions: Conditions) -> dict[str, object]:
    runs = [source for source in sources if isinstance(source, Run)]
    studies = [source for source in sources if isinstance(source, StudyFile)]
    study: Study | None
    if studies or conditions:
        study = study_of(sources, conditions)
        runs, findings = study.runs, _study_findings(study)
    else:
        findings = _run_findings(sorted_groups(runs))
        study = study_of(runs) if len(findings.ensembles) > 1 else None
    fits = [fit_ensemble(ensemble) for ensemble in findings.ensembles]
    facts, varying = model_facts(sources), differing_keys([run.settings for run in runs])
    members = [counted(source.members, "member") + f" in {source.path}: {study_ending(source)}" for source in studies]
    return {
        "title": "; ".join(value for _, value in facts),
        "facts": facts + [("study", text) for text in members] + [("runs", str(len(runs)))] * bool(runs)
        + [("only", f"{name} = {spelt_values(values)}") for name, values in conditions],
        "means": _means(study) if study else None,
        "results": [(ensemble.label, fit.facts()) for ensemble, fit in zip(findings.ensembles, fits)],
        "series_plot": _figure_png(_series_figure(findings.ensembles, fits)) if fits else None,
        "pictures": list(filter(None, findings.pictures)),
        "censuses": findings.censuses,
        "runs": [(overview(run), ending(run)) for run in runs],
        "varying": [key for key in varying if key != "output.directory"],
        "settings": {name: values[0] for name, values in setting_values(sources).items() if len(values) == 1},
    }


def _run_findings(groups: list[Group]) -> Findings:
    findings = Findings()
    for group in groups:
        recorded = []
        for run in group.runs:
            if run.has_statistics and len(run.generations()):
                recorded.append(run)
            else:
                warn(f"{run.path} has no statistics, and is left out of the plots and fits")
        if recorded:
            findings.ensembles.append(load_ensemble(Group(group.settings, recorded)))
        findings.pictures.append(_picture(group.runs))
        if censuses := [run_census(run) for run in group.runs if (run.path / CENSUS).exists()]:
            findings.censuses.append(_census_table(sum_censuses([censuses]), group.label, len(censuses), "run"))
    return findings


def _study_findings(study: Study) -> Findings:
    findings = Findings()
    if (combinations := len(study.representatives())) > MOST_COMBINATIONS:
        warn(f"the fits, series and censuses are those of the first {MOST_COMBINATIONS} of {combinations} "
             "combinations; choose others with --where")
    for part in islice(study.combinations(), MOST_COMBINATIONS):
        ensemble = part.ensemble()
        findings.ensembles.append(ensemble)
        findings.pictures.append(_picture(part.kept_runs(1)))
        if members := len(part.with_census()):
            findings.censuses.append(_census_table(part.census(), ensemble.label, members, ensemble.noun))
    return findings


def _series_figure(ensembles: list[Ensemble], fits: list[Fit]) -> Figure:
    shown = ["density", "activity"]
    if any(fit.relaxation or fit.tail for fit in fits):
        shown += ["excess-density", "excess-activity", "tail"]
    if any((ensemble.outcomes["ending"] != NOT_SETTLED).sum() > 1 for ensemble in ensembles):
        shown += ["survival", "settling"]
    return series_figure(ensembles, fits, shown)


def _means(study: Study) -> dict[str, object] | None:
    """A table of the means, and their figure against the numeric setting that has the most values."""
    first = study.representatives()
    if len(first) < 2:
        return None
    means = study.means()
    names = [name for name in study.parameters if name not in (SEED, *study.choice)]
    shown = range(min(len(first), MOST_ROWS_OF_MEANS))
    settings = [[study.members.parameters[name].values[index] for index in first.index(name)[shown]] for name in names]
    results = [["" if math.isnan(value) else with_error(value, None if math.isnan(error) else error)
                for value, error in zip(means[name][shown], means[f"{name}_error"][shown])]
               for name in ("density", "activity", "settled_generation")]
    counts = {name: len(np.unique(first.index(name))) for name in names if means[name].dtype != object}
    against = max(counts, key=counts.__getitem__, default=None)
    curves = math.prod(len(np.unique(first.index(name))) for name in names if name != against)
    return {"names": names, "rows": list(zip(zip(*settings), zip(means["members"], *results))), "all": len(first),
            "plot": _figure_png(against_figure(study, against)) if against and curves <= MOST_CURVES else None}


def _figure_png(figure: Figure) -> str:
    buffer = io.BytesIO()
    save_figure(figure, buffer, ".png", dpi=120)
    return base64.b64encode(buffer.getvalue()).decode()


def _picture(runs: list[Run]) -> Picture | None:
    """The newest state of the first run that has one, as a map if it is large; failing that, the last map."""
    run = next((run for run in runs if state_paths(run.path)), runs[0] if runs else None)
    if run and state_paths(run.path):
        state = run.state()
        caption = f"{run.path}, generation {state.generation}."
        if max(state.universe.rows, state.universe.columns) > PICTURE_SIZE:
            return Picture(_figure_png(state_map_figure(state, None, 2 * MAP_TILES)), caption)
        shading, buffer = shade(state, None, PICTURE_SIZE), io.BytesIO()
        render(shading.density, shading.peak, PICTURE_SIZE, shading.ages).save(buffer, "PNG")
        return Picture(base64.b64encode(buffer.getvalue()).decode(), f"{caption} {shading.describe()}")
    if run and run.has_statistics and len(run.map_generations()):
        return Picture(_figure_png(run_map_figure(run, 2 * MAP_TILES)), f"{run.path}, the last map.")
    return None


def _census_table(census: Table, label: str, seeds: int, noun: str) -> CensusTable:
    is_object = census["apgcode"] != UNSETTLED
    objects = int(census["count"][is_object].sum())
    share = census["share"]
    # One seed has no scatter. Counting statistics are all that is left, and the page says that they are a lower bound.
    error = census["share_error"] if seeds > 1 else np.sqrt(share * (1 - share) / max(objects, 1))
    rows = [(census["apgcode"][row], census["name"][row], census["period"][row], census["count"][row],
             with_error(100 * share[row], 100 * error[row]) if objects else "")
            for row in np.flatnonzero(is_object)[:MOST_SPECIES]]
    return CensusTable(label, counted(seeds, noun), objects, int(is_object.sum()),
                       int(census["count"][~is_object].sum()), seeds > 1, rows)


def _drawing(apgcode: str) -> Drawing | None:
    cells = decode_apgcode(apgcode)
    if not cells:
        return None
    path = "".join(f"M{column + 1} {row + 1}h.9v.9h-.9z" for row, column in cells)
    return Drawing(path, max(column for _, column in cells) + 3, max(row for row, _ in cells) + 3)
