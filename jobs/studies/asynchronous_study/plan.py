"""Plans the studies that jobs/studies/asynchronous runs.

`decay` follows large universes close to the transition. `steady` and `close` measure the steady activity far below the
transition and just below it. The studies named `survival` run smaller universes until they freeze. Settings on the
command line change `decay`, and the other studies take their sizes from it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from common.driver import Command

from life_analysis import AnalysisError, Simulation, Study, open_study
from life_analysis.settings import GENERATIONS, SIDES, SIZE

PROBABILITY = "universe.update_probability"
LIST, EVERY = f"study.{PROBABILITY}", "output.statistics_every"
DECAY = {LIST: "0.91 .. 0.912 by 0.0005", SIZE: "2048", GENERATIONS: "50000", EVERY: "50 per decade"}
STEADY_SIZES, STEADY_GENERATIONS = (32, 64, 128, 256, 512), 5000
# Each entry is one survival study. Its side is that of `decay` divided by the key, and its number of soups is that of
# `decay` times the value. The small universes are cheap, and fix the constant that the large ones are compared with.
SURVIVAL = {64: 200, 32: 200, 16: 60, 8: 20, 4: 1}
LEAST_SIZE = 16
# The exponents of directed percolation in two dimensions. DELTA and NU_SPACE follow from them.
BETA, NU_TIME, Z = 0.5834, 1.295, 1.766
DELTA, NU_SPACE = BETA / NU_TIME, NU_TIME / Z


@dataclass(frozen=True)
class Part:
    """One of the studies. `name` is its directory, and `command` is the user's command with this study's number of
    soups."""

    name: str
    command: Command
    settings: dict[str, str]


def open_parts(parts: Sequence[Part]) -> Study:
    """Opens several studies as one. An earlier command may have asked for more soups, so seeds beyond the present
    number are left out."""
    study = open_study(part.command.directory / part.name for part in parts)
    most = np.array([part.command.soups for part in parts])[study.members.outcomes["source"][study.rows]]
    return replace(study, rows=study.rows[study["seed"] <= most])


def parts_of(command: Command) -> list[Part]:
    has_own_sides = any(side in command.settings for side in SIDES)
    decay = {key: value for key, value in DECAY.items() if key != SIZE or not has_own_sides} | command.settings
    universe = Simulation(None, comm=None, density=0, **{key: decay.get(key) for key in (SIZE, *SIDES)}).universe
    size = min(universe.rows, universe.columns)
    if size < 16 * LEAST_SIZE:
        raise AnalysisError(f"finite-size scaling needs three smaller sizes; give {SIZE}={16 * LEAST_SIZE} or more")
    kind = {key: value for key, value in command.settings.items()
            if key.startswith(("universe.", "start.")) and key not in (SIZE, *SIDES)}

    def part(name: str, soups: int, settings: dict[str, str]) -> Part:
        return Part(name, replace(command, soups=soups), kind | {"run.stop_when_settled": "yes"} | settings)

    sizes = " | ".join(str(each) for each in STEADY_SIZES if each <= size // 2)
    return [
        part("steady", 3 * command.soups, {LIST: "0.8 .. 0.9 by 0.01", f"study.{SIZE}": sizes,
                                           GENERATIONS: str(STEADY_GENERATIONS), EVERY: "20"}),
        part("close", max(2, round(0.4 * command.soups)),
             {LIST: "0.89 | 0.895 | 0.9 .. 0.908 by 0.002", SIZE: str(size // 2), GENERATIONS: decay[GENERATIONS],
              EVERY: "200 per decade"}),
        # The limit is about 30 mean lifetimes. It scales as they do, so even a member that reaches it causes no bias.
        *(part(f"survival-{size // factor}", more * command.soups,
               {LIST: decay[LIST], SIZE: str(size // factor), GENERATIONS: str(round(64 * (size // factor) ** Z))})
          for factor, more in SURVIVAL.items() if size // factor >= LEAST_SIZE),
        Part("decay", command, decay)]
