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
from .members import Source, gather_members
from .models import with_models
from .outcome import UNSETTLED
from .study import Study

# Settings, each with the values that a member may have.
Conditions = Sequence[tuple[str, list[str]]]


def _open_source(given: Run | PathLike) -> Source:
    if isinstance(given, Run):
        return given
    return with_models(open_study_file(Path(given))) if is_study(Path(given)) else open_run(given)


def open_sources(given: Run | PathLike | Iterable[Run | PathLike]) -> list[Source]:
    """Opens studies and ordinary runs. A directory that is named twice counts once."""
    sources = map(_open_source, [given] if isinstance(given, (Run, str, os.PathLike)) else given)
    return list({source.path.resolve(): source for source in sources}.values())


def study_of(sources: Sequence[Source], conditions: Conditions = ()) -> Study:
    if not sources:
        raise AnalysisError("no study or run was given")
    members = gather_members(sources)
    # Of members with the same settings and seed, the one that says most comes first, and is the one that counts: one
    # that settled, got further, looked for settling, is a study's, or has more rows. The last key sorts first.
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
    if is_new.any() and not len(study.rows):
        raise AnalysisError("no finished member has all the values that --where asks for")
    _warn_if_seeds_change_nothing(study)
    return study


def _refuse_shared_seeds(part: Study) -> None:
    """A seed cannot be taken out of a tally, so one that another source has too would count twice."""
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
    def has(name: str, values: list[str]) -> NDArray[np.bool_]:
        found: NDArray[np.bool_] = np.isin(study.members.parameters[name].values, values)[study.index(name)]
        return found

    is_soup_seed = study.members.seed == SEED
    decides_soup = ~has("start.density", ["0", "1"]) & is_soup_seed
    decides_draws = study.members.has_chance[study.rows] & (has(CHANCE_SEED, ["seed"]) | (not is_soup_seed))
    is_copy = ~(study._differs_from_previous(study.dimensions) | decides_soup | decides_draws)
    if is_copy.any():
        warn(f"the seed changes nothing without a soup or chance, so {counted(int(is_copy.sum()), 'member')} only "
             "repeat others, and an error of 0 says nothing")


def open_study(paths: Run | PathLike | Iterable[Run | PathLike]) -> Study:
    """Opens a study's directory, also while its job runs. Several studies, or ordinary runs, are taken as one study."""
    return study_of(open_sources(paths))
