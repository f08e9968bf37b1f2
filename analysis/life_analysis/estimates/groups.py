"""Sorts runs into groups that differ only in their seeds."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import warn
from ..files.run import Run
from ..geometry import NO_CHANCE
from ..settings import value_order
from ..text import counted

LONGEST_VALUE_IN_LABEL = 40


@dataclass(frozen=True)
class Group:
    """`settings` are those in which this group differs from some other."""

    settings: dict[str, str]
    runs: list[Run]

    @property
    def label(self) -> str:
        return group_label(self.settings, len(self.runs))


def group_label(settings: dict[str, str], count: int, noun: str = "run") -> str:
    return ", ".join([*settings_label(settings), counted(count, noun)])


def settings_label(settings: dict[str, str]) -> list[str]:
    return [f"{key.partition('.')[2]} = {shortened(value) or 'none'}" for key, value in settings.items()]


def shortened(value: str) -> str:
    half = LONGEST_VALUE_IN_LABEL // 2
    return value if len(value) <= LONGEST_VALUE_IN_LABEL else f"{value[:half]}…{value[-half:]}"


def differing_keys(all_settings: Sequence[dict[str, str]]) -> list[str]:
    keys = dict.fromkeys(key for settings in all_settings for key in settings)
    return [key for key in keys if len({settings.get(key, "") for settings in all_settings}) > 1]


def pattern_names(runs: Sequence[Run]) -> list[str]:
    return names_by_content([(run.settings.get("start.pattern", ""), run.pattern_checksum) for run in runs])


def names_by_content(patterns: Sequence[tuple[str, str | None]]) -> list[str]:
    """For each start.pattern and its checksum, a name that is the same for equal cells and differs otherwise.

    The path won't do, since a file can be copied or edited. So equal patterns all take the name that comes first,
    and a name that stands for different patterns gets their checksums added.
    """
    written = [name for name, _ in patterns]
    checksum_of = {name: checksum for name, checksum in patterns if checksum}
    contents = [checksum or checksum_of.get(name) or name for name, checksum in patterns]
    names: dict[str, str] = {}
    for content, name in zip(contents, written):
        names.setdefault(content, name)
    uses = Counter(names.values())
    return [names[content] + (f" ({content})" if uses[names[content]] > 1 else "") for content in contents]


def _physics(run: Run) -> dict[str, str]:
    """The settings that decide the cells, which are those of [universe] and [start], without the seed."""
    settings = run.settings | {key: run.settings.get(key, default) for key, default in NO_CHANCE.items()}
    return {key: value for key, value in settings.items()
            if key.startswith(("universe.", "start.")) and key != "start.seed"}


def group_runs(runs: Sequence[Run]) -> list[Group]:
    all_settings = [_physics(run) | {"start.pattern": name} for run, name in zip(runs, pattern_names(runs))]
    keys = differing_keys(all_settings)
    members = defaultdict(list)
    for run, settings in zip(runs, all_settings):
        members[tuple(settings.get(key, "") for key in keys)].append(run)
    return [Group(dict(zip(keys, values)), _one_per_seed(group)) for values, group in members.items()]


def sorted_groups(runs: Sequence[Run]) -> list[Group]:
    """In the order of their settings, and not in that of a shell's *, which puts 1024 before 128."""
    return sorted(group_runs(runs), key=lambda group: [*map(value_order, group.settings.values())])


def _one_per_seed(runs: list[Run]) -> list[Run]:
    """Keeps one run for each seed. A repeat is no new sample, and would make the errors look too small."""
    by_seed = defaultdict(list)
    for run in runs:
        by_seed[run.settings.get("start.seed")].append(run)
    chosen = []
    for repeats in by_seed.values():
        best = max(repeats, key=_completeness) if len(repeats) > 1 else repeats[0]
        if len(repeats) > 1:
            others = ", ".join(str(run.path) for run in repeats if run is not best)
            warn(f"{best.path} stands for {others}, with the same universe, start and seed")
        chosen.append(best)
    return chosen


def _completeness(run: Run) -> tuple[bool, int]:
    return bool(run.settled or run.steady), len(run.generations()) if run.has_statistics else 0
