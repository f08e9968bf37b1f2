"""Uses the engine to make a member's start again, and to complete studies of release 1.1.0.

A rule's suffix or a pattern's header may decide other settings, such as the size and the boundary. A "model" is those
settings for one pattern and one rule. Release 1.1.0 stored only the settings that the user had typed, so the engine is
asked for the models, as it was when the members ran.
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
    """Adds the models to a study that lists rules or patterns and has none stored. Any other study is returned as it
    is."""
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
    """A simulation at the start of a run or a member with these settings. Raises AnalysisError if the pattern's cells
    no longer match `pattern_checksum`."""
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
    """The settings of [universe], and start.density, that the `typed` settings come to. The result is empty if the
    engine or the pattern is missing, or if the pattern has changed."""
    try:
        used = simulation_at_start(typed | {"start.density": "0"}, pattern_checksum).settings
    except AnalysisError:
        return {}
    return {name: value for name, value in used.items() if name.startswith("universe.")} | {
        "start.density": typed.get("start.density") or ("0" if used[PATTERN] != "none" else "0.5")}
