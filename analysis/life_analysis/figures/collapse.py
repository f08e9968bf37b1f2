"""Rescales the axes of a plot by powers of the settings, so that curves which obey a scaling law fall on one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import AnalysisError
from ..estimates.study import Study
from ..series import Reals
from ..settings import number_of
from .style import axis_name

GENERATION = "generation"
# Names of settings, or "generation", each with a number.
Numbers = Sequence[tuple[str, float]]


@dataclass(frozen=True)
class Collapse:
    """How the axes of a plot are rescaled.

    `x` and `y` have the settings that multiply each axis, each with its exponent. `critical` has the critical value of
    some settings. Such a setting is measured from that value.
    """

    x: Numbers = ()
    y: Numbers = ()
    critical: Numbers = ()

    def __bool__(self) -> bool:
        return bool(self.x or self.y or self.critical)

    def with_full_names(self, study: Study) -> "Collapse":
        """The same rescaling, with each setting under its full name."""
        return replace(self, **{field: [(name if name == GENERATION else study.parameter(name), number)
                                        for name, number in numbers] for field, numbers in vars(self).items()})

    def distance(self, name: str, values: Reals) -> Reals:
        """The values of a setting, less its critical value if it has one."""
        return values - dict(self.critical).get(name, 0)

    def factor(self, powers: Numbers, values: Mapping[str, Reals]) -> Reals:
        """The product of these powers of the settings. It is NaN where it would be infinite, as at the critical point
        itself."""
        factor = np.ones(1)
        with np.errstate(divide="ignore", invalid="ignore"):
            for name, exponent in powers:
                factor = factor * np.abs(self.distance(name, values[name])) ** exponent
        return np.where(np.isfinite(factor), factor, np.nan)

    def values_of(self, study: Study) -> dict[str, Reals]:
        """For each setting that the rescaling names, its value in each member."""
        found = {}
        for name, _ in (*self.x, *self.y, *self.critical):
            if name != GENERATION:
                texts = study.members.parameters[name].values
                found[name] = np.array([*map(number_of, texts)], float)[study.index(name)]
                if not np.isfinite(found[name]).all():
                    raise AnalysisError(f"{name} is not a number in every member, so it cannot scale an axis")
        return found

    def label(self, name: str, powers: Numbers) -> str:
        """The label of a rescaled axis that shows `name`, which is a setting's full name or plain text."""
        return " · ".join([self._spelt(name, "()" if powers else ""),
                           *(f"{self._spelt(each, '||')}$^{{{exponent:.4g}}}$" for each, exponent in powers)])

    def _spelt(self, name: str, brackets: str) -> str:
        """A name for a label. With a critical value it becomes a difference, between the two `brackets`."""
        text, critical = axis_name(name) if "." in name else name, dict(self.critical).get(name)
        return text if critical is None else f"{brackets[:1]}{text} − {critical:.10g}{brackets[1:]}"
