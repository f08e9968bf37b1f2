"""Makes members again with the engine, and so completes a study of release 1.1.0 that lists rules or patterns.

A rule's suffix or a pattern's header may decide the size, the boundary and more, so such a study stored only the
settings that were typed. The engine is asked what they come to, as it was when the members ran.
"""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from itertools import product

from ..engine.simulation import Simulation
from ..errors import AnalysisError, AnalysisWarning, warn
from ..files.study_file import StudyFile
from ..settings import PATTERN, RULE, SIDES, SIZE


def with_models(study: StudyFile) -> StudyFile:
    if study.models or not {PATTERN, RULE} & set(study.lists):
        return study
    typed = {name: value for name, value in study.settings.items() if name.startswith(("universe.", "start."))}
    patterns = zip(study.lists.get(PATTERN, [typed.get(PATTERN, "")]), study.pattern_checksums)
    others = {name: values[-1] for name, values in study.lists.items() if name.startswith("universe.")}
    models = [_resolve(typed | others | {PATTERN: pattern, RULE: rule}, checksum)
              for (pattern, checksum), rule in product(patterns, study.lists.get(RULE, [typed.get(RULE, "")]))]
    if not all(models):
        warn(f"{study.path}: the settings that its rules and patterns decided are unknown, since the engine or a "
             "pattern file is missing, or that file has changed")
    listed = {*study.lists, *(SIDES if SIZE in study.lists else ())} - {RULE}
    return replace(study, models=[{name: value for name, value in model.items() if name not in listed}
                                  for model in models])


def simulation_at_start(settings: Mapping[str, str], pattern_checksum: str | None) -> Simulation:
    """That of a run or a member with these settings, if its pattern is still the same."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", AnalysisWarning)  # The job has given them already.
        simulation = Simulation(None, comm=None, **{name: value for name, value in settings.items()
                                                    if value and name.startswith(("universe.", "start."))})
    pattern = simulation.settings[PATTERN]
    if pattern != "none" and pattern_checksum and (
            simulation._export().attributes["pattern_checksum"] != pattern_checksum.encode()):
        raise AnalysisError(f"{pattern} no longer has the cells that the job started from")
    return simulation


def _resolve(typed: dict[str, str], pattern_checksum: str) -> dict[str, str]:
    """The settings of [universe] and start.density as used; none if they cannot be had."""
    try:
        used = simulation_at_start(typed | {"start.density": "0"}, pattern_checksum).settings
    except AnalysisError:
        return {}
    return {name: value for name, value in used.items() if name.startswith("universe.")} | {
        "start.density": typed.get("start.density") or ("0" if used[PATTERN] != "none" else "0.5")}
