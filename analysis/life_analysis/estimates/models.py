"""Completes the settings of a study of release 1.1.0 that lists rules or patterns.

A rule's suffix or a pattern's header may decide the size, the boundary and more, so such a study stored only the
settings that were typed. The engine is asked what they come to, as it was when the members ran.
"""

import warnings
from contextlib import suppress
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


def _resolve(typed: dict[str, str], pattern_checksum: str) -> dict[str, str]:
    """The settings of [universe] and start.density as used; none if they cannot be had."""
    with suppress(AnalysisError), warnings.catch_warnings():
        warnings.simplefilter("ignore", AnalysisWarning)  # The study has given them already.
        given = {name: value for name, value in typed.items() if value} | {"start.density": "0"}
        simulation = Simulation(None, comm=None, **given)
        has_pattern = simulation.settings[PATTERN] != "none"
        if not has_pattern or simulation._export().attributes["pattern_checksum"] == pattern_checksum.encode():
            return {name: value for name, value in simulation.settings.items() if name.startswith("universe.")} | {
                "start.density": typed.get("start.density") or ("0" if has_pattern else "0.5")}
    return {}
