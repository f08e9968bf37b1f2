"""Makes the first generation of a study's member again, for `export --seed`.

A soup search names only a few of its members, so the member is made from the combination's settings and the seed.
"""

import numpy as np

from ..engine.simulation import Simulation
from ..errors import AnalysisError
from ..files.run import Run
from ..files.study_file import SearchFile
from ..settings import CHANCE_SEED, GENERATIONS, SEED
from .models import simulation_at_start
from .study import Study


def member_start(study: Study, seed: int) -> Simulation:
    """A simulation at the start of the member with this start.seed.

    `study` must come from one directory. Raises AnalysisError if it has no such member, or has several with different
    starts.
    """
    (source,) = study.members.sources
    part = study if study.is_search else study.where({SEED: seed})
    if not len(part.rows):
        raise AnalysisError(f"no finished member has these settings and {SEED} = {seed}")
    if differing := [name for name in part.parameters if name not in (SEED, CHANCE_SEED, GENERATIONS)
                     and np.ptp(part.index(name))]:
        raise AnalysisError(f"the members with {SEED} = {seed} differ in {', '.join(differing)}; choose one with "
                            f"--where {differing[0]}=VALUE")
    if isinstance(source, Run):
        return simulation_at_start(source.settings, source.pattern_checksum)
    if isinstance(source, SearchFile) and not any(first <= seed <= last for first, last in source.spans):
        raise AnalysisError(f"no member has {SEED} = {seed}; its values are {', '.join(source.given_lists[SEED][:20])}")
    settings, pattern_checksum = next(source.member_settings(part.members.outcomes["number"][part.rows[:1]]))
    return simulation_at_start(settings | {SEED: str(seed)}, pattern_checksum)
