"""Opens studies and ordinary runs, and pools them into one Study in which no universe counts twice."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import AnalysisError, warn
from ..files.run import Run, is_study, open_run
from ..files.state import PathLike
from ..files.study_file import SearchFile, open_study_file
from ..settings import CHANCE_SEED, SEED
from ..text import counted
from .members import Conditions, Source, gather_members
from .models import with_models
from .outcome import UNSETTLED
from .study import Study


def _open_source(given: Run | PathLike) -> Source:
    if isinstance(given, Run):
        return given
    return with_models(open_study_file(Path(given))) if is_study(Path(given)) else open_run(given)


def open_sources(given: Run | PathLike | Iterable[Run | PathLike]) -> list[Source]:
    """Opens studies and ordinary runs. A directory that is named twice counts once."""
    sources = map(_open_source, [given] if isinstance(given, (Run, str, os.PathLike)) else given)
    return list({source.path.resolve(): source for source in sources}.values())


def study_of(sources: Sequence[Source], conditions: Conditions = ()) -> Study:
    """Pools the sources into one Study of the members that meet the conditions.

    A universe that several sources have counts once. Warnings name that case, and other cases in which the means would
    mislead.
    """
    if not sources:
        raise AnalysisError("no study or run was given")
    members = gather_members(sources, conditions)
    # Members are sorted by their settings; np.lexsort sorts by its last key first. Of members with the same settings
    # and seed, only the first counts, so the best known one is put first. In order of importance, that is one that
    # settled, that got further, that looked for settling, that is a study's, or that has more points.
    outcomes = members.outcomes
    is_run = np.array([isinstance(source, Run) for source in sources])[outcomes["source"]]
    keys = [-outcomes["points"], is_run, ~outcomes["looked"], -outcomes["generation"], outcomes["ending"] == UNSETTLED,
            *(members.parameters[name].index for name in reversed(members.varying))]
    study = Study(members, np.lexsort(keys))
    for part in study.combinations() if study.is_search and len(sources) > 1 else ():
        _refuse_shared_seeds(part)
    is_new = study._differs_from_previous(study.parameters)
    if not is_new.all():
        example = sources[outcomes["source"][study.rows[~is_new][0]]].path
        warn(f"{counted(int((~is_new).sum()), 'member')} with the same settings and seed as another will not count, "
             f"since the same universe is no new sample; one is in {example}")
    study = replace(study, rows=study.rows[is_new])
    for name, values in conditions:
        study = study.where({name: values})
    if conditions and not len(study.rows) and (is_new.any() or members.has_left_out):
        raise AnalysisError("no finished member has all the values that --where asks for")
    _warn_if_seeds_change_nothing(study)
    _warn_of_unsought_cycles(study)
    return study


def _refuse_shared_seeds(part: Study) -> None:
    """Raises AnalysisError if a soup search has seeds that another source has too, in this combination. A seed cannot
    be taken out of a search's totals, so it would count twice."""
    sources = {number: part.members.sources[number] for number in np.unique(part.members.outcomes["source"][part.rows])}
    for number, search in sources.items():
        if isinstance(search, SearchFile):
            for other, source in sources.items():
                seeds = part._seeds()[part.members.outcomes["source"][part.rows] == other]
                spans = np.array(source.spans if isinstance(source, SearchFile) else np.c_[seeds, seeds], np.uint64).T
                if other != number and any(((spans[0] <= last) & (first <= spans[1])).any()
                                           for first, last in np.array(search.spans, np.uint64)):
                    raise AnalysisError(f"{search.path} and {source.path} have seeds in common, which would count "
                                        "twice, since study.keep_members=no keeps only totals; give one of them")


def _warn_if_seeds_change_nothing(study: Study) -> None:
    """Warns if members that differ in their seeds are the same universe, or all have the same draws."""
    def has(name: str, values: list[str]) -> NDArray[np.bool_]:
        parameter = study.members.parameters[name]
        places = [place for place, value in enumerate(parameter.values) if value in values]
        return np.isin(study.index(name), places)

    has_soup, has_chance = ~has("start.density", ["0", "1"]), study.members.has_chance[study.rows]
    if has_soup.all() and CHANCE_SEED not in study.members.seeds_that_vary:
        copies = 0
    else:
        universes = np.array([study.combination_numbers(), study.index(SEED) * has_soup,
                              study.members.draws[study.rows] * has_chance])
        copies = int((np.diff(universes[:, np.lexsort(universes)]) == 0).all(axis=0).sum())
    if copies:
        warn(f"the seed changes nothing without a soup or chance, so {counted(copies, 'member')} only "
             "repeat others, and an error of 0 says nothing")
    follows_other = ~study._differs_from_previous(study.dimensions)
    if CHANCE_SEED not in study.members.seeds_that_vary and (
            follows_other & has_soup & has_chance & ~has(CHANCE_SEED, ["seed"])).any():
        warn(f"the members of a combination all have the same {CHANCE_SEED}, so the errors leave out how the results "
             "depend on the draws")


def _warn_of_unsought_cycles(study: Study) -> None:
    """Warns of members with chances by count alone that did not look for cycles. Such a member counts as surviving even
    if only oscillators are left."""
    members = study.members
    if not members.has_chance.any():
        return
    is_unsettled = members.outcomes["ending"][study.rows] == UNSETTLED
    did_not_look = ~study._is_of_source(_seeks_cycles)
    could_cycle = is_unsettled & members.has_chance[study.rows] & did_not_look
    for name, plain in ("universe.update_probability", "1"), ("universe.noise", "0"):
        could_cycle &= np.equal(np.array(members.parameters[name].values, object), plain)[study.index(name)]
    if could_cycle.any():
        warn(f"{counted(int(could_cycle.sum()), 'member')} with chances by count did not look for cycles, so ash with "
             "oscillators counts as surviving. Restart a study, and give a run run.stop_when_settled")


def _seeks_cycles(source: Source) -> bool:
    return source.settings.get("run.stop_when_settled") != "no" if isinstance(source, Run) else source.seeks_cycles


def open_study(paths: Run | PathLike | Iterable[Run | PathLike]) -> Study:
    """Opens a study's directory, also while its job runs. Several studies, or ordinary runs, are taken as one study."""
    return study_of(open_sources(paths))
