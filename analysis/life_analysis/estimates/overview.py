"""What was run and how it ended, for `life-analysis summary` and the report.

The functions whose names end in "overview" give the data for --json. Those that end in "facts" give pairs of a name and
a text for people.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ..files.run import Run
from ..files.state import generation_in_name
from ..files.study_file import SearchFile, StudyFile
from ..geometry import NO_CHANCE
from ..settings import SIDES, SIZE, shortened, sorted_values
from ..text import counted
from .members import PARAMETERS, Source, model_values, read_members
from .outcome import GROWING, SETTLED, STEADY, UNSETTLED

# The words for each value of `stopped_by` in summary.json.
ENDINGS = {"generations": "reached its last generation", "settled": "settled", "members": "all members are done",
           "viewer": "closed by the viewer", "signal": "stopped by a signal",
           "walltime": "stopped by its wall time", "stop_file": "stopped by the stop file",
           "growing": "keeps growing", "outgrown": "reached the end of the plane"}


def _universe_facts(run: Run) -> dict[str, Any]:
    """The universe's size, boundary, rule and neighbours, and its chances if it has any."""
    universe = run.universe
    return {name: getattr(universe, name) for name in ("rows", "columns", "boundary", "rule", "neighbours")} | (
        universe.all_chances)


def overview(run: Run) -> dict[str, Any]:
    """The keys of summary.json, together with the run's settings and a list of its files' contents. Without
    summary.json, the latest generation and its population come from the other files."""
    generation, population = run.latest() or (None, None)
    facts: dict[str, Any] = {
        "directory": str(run.path), **_universe_facts(run), "complete": False, "stopped_by": None,
        "generation": generation, "population": population, "settled": None, "steady": None,
        **(run.summary or run.setup_stop() or {}),
    }
    return facts | {
        "density": None if facts["population"] is None else facts["population"] / run.universe.cells,
        "statistics_rows": sum(len(part.generation) for part in run.series_batches()) if run.has_statistics else 0,
        "checkpoints": [generation_in_name(path) for path in run.checkpoints()],
        "snapshots": [generation_in_name(path) for path in run.snapshots()],
        "settings": run.settings,
    }


def ending(source: Source) -> str:
    """How the last job of a run or a study ended, in words."""
    setup_stop = source.setup_stop() if isinstance(source, Run) else None
    summary = source.summary or setup_stop
    if not summary:
        return "still running, or killed"
    text = ENDINGS.get(summary["stopped_by"], str(summary["stopped_by"]))
    signal = f" ({summary['signal']})" if summary.get("signal") else ""
    if setup_stop:
        return f"{text}{signal} during the set-up, so no generation was computed; --restart tries again"
    if isinstance(source, Run) and source.repeat:
        is_bound = source.settled and source.settled.generation_is_upper_bound
        how = f"settled at{' or before' if is_bound else ''}" if source.settled else "the population is steady from"
        repeat = f"{how} generation {source.repeat.generation} with period {source.repeat.period}"
        text = repeat if summary["complete"] else f"{repeat}; {text}"
    if isinstance(growth := summary.get("growing"), dict) and growth.get("period"):
        text += f", with period {growth['period']}"
    if summary.get("growth"):
        text += f", as {summary['growth']}"
    return text + signal + ("" if summary["complete"] else "; --restart continues it")


def overview_facts(run: Run) -> list[tuple[str, str]]:
    data = overview(run)
    facts = [("directory", str(run.path)), *model_facts([run]), ("ending", ending(run))]
    if data["generation"] is not None:
        facts += [("generation", str(data["generation"])),
                  ("population", f"{data['population']} (density {data['density']:.4g}"
                   + " in terms of the box" * run.universe.is_plane + ")")]
    if run.summary:
        facts += [("checksum", data["checksum"] or "none"),
                  ("ranks", f"{data['ranks']} ({'x'.join(map(str, data['grid']))}), kernel {data['kernel']}, "
                   f"halo depth {data['halo_depth']}"),
                  ("speed", f"{data['cell_updates_per_second']:.3g} cell updates per second"),
                  ("seconds", ", ".join(f"{part} {time:.3g}" for part, time in data["seconds"].items()))]
    return facts + [("statistics", counted(data["statistics_rows"], "row")),
                    ("checkpoints", _listed(data["checkpoints"])), ("snapshots", _listed(data["snapshots"]))]


def _listed(generations: list[int]) -> str:
    if len(generations) > 4:
        return f"{len(generations)}, at generations {generations[0]} to {generations[-1]}"
    return f"at generation {', '.join(map(str, generations))}" if generations else "none"


def setting_values(sources: Sequence[Source]) -> dict[str, list[str]]:
    """The sorted values that each setting has among some studies and runs."""
    values: dict[str, dict[str, None]] = defaultdict(dict)
    for source in sources:
        lists = source.given_lists | model_values(source) if isinstance(source, StudyFile) else {}
        for name, found in ({name: [value] for name, value in source.settings.items()} | lists).items():
            for key in SIDES if name == SIZE else (name,):
                values[key].update(dict.fromkeys(found))
    return {name: sorted_values(list(found)) for name, found in values.items()}


def spelt_values(values: Sequence[str]) -> str:
    """A setting's values as one short text. Of a long list, only the ends are named."""
    if len(values) > 6:
        return f"{shortened(values[0])} to {shortened(values[-1])} ({len(values)} values)"
    return " | ".join(map(shortened, values))


def model_facts(sources: Sequence[Source]) -> list[tuple[str, str]]:
    """The size, the rule and the start, each with the values that it has."""
    values = defaultdict(list, setting_values(sources))
    rows, columns = (values[name] for name in SIDES)
    is_square = all(SIZE in source.lists if isinstance(source, StudyFile) else source.universe.rows
                    == source.universe.columns for source in sources)
    if is_square and len(rows) > 1:
        size = f"square, of side {spelt_values(rows)}"
    else:
        size = " x ".join(f"({spelt_values(side)})" if len(side) > 1 else "".join(side) or "?"
                          for side in (rows, columns))

    def named(names: Sequence[str], plain: Sequence[str]) -> list[str]:
        return [f"{name.partition('.')[2].replace('_', ' ')} {spelt_values(values[name])}" for name in names
                if values[name] and not (len(values[name]) == 1 and values[name][0] in plain)]

    rule = [spelt_values(values[name]) for name in ("universe.rule", "universe.neighbours") if values[name]]
    chance = [text for name, plain in NO_CHANCE.items() for text in named([name], [plain])]
    start = named([name for name in PARAMETERS if name.startswith("start.")], ("", "none", "centred", "seed"))
    return [("universe", ", ".join(filter(None, [size, spelt_values(values["universe.boundary"])]))),
            ("rule", ", ".join(rule + chance)), ("start", ", ".join(start))]


def study_overview(study: StudyFile) -> dict[str, Any]:
    """The keys of summary.json, and what study.h5 says."""
    outcomes = read_members(study)[0]
    settled, steady, growing = (int(found.sum()) for found in (
        outcomes["ending"] == SETTLED, outcomes["ending"] == STEADY, outcomes["grows"]))
    done, limited = len(outcomes), len(outcomes) - settled - steady - growing
    counts = {"settled": settled, "steady": steady, "generations": limited}
    if isinstance(study, SearchFile):
        done = study.done
        limited, growing = (sum(totals.unsettled.get(ending, 0) for totals in study.tally.values())
                            for ending in (UNSETTLED, GROWING))
        # The tally does not tell settled members from steady ones, so they all count as one of the two.
        either = "steady" if study.settings.get("run.stop_when_settled") == "population" and steady else "settled"
        counts = {"settled": 0, "steady": 0, "generations": limited, either: done - limited - growing}
    if "open" in setting_values([study]).get("universe.boundary", ()):
        counts["growing"] = growing
    return {"directory": str(study.path), "complete": False, "stopped_by": None, **(study.summary or {}),
            "members": study.members, "members_done": done, "endings": counts,
            "lists": {name: sorted_values(values) for name, values in study.given_lists.items()},
            "settings": study.settings}


def study_facts(study: StudyFile) -> list[tuple[str, str]]:
    data = study_overview(study)
    words = {"settled": "settled", "steady": "with a steady population", "generations": "at the last generation",
             "growing": "growing"}
    endings = ", ".join(f"{count} {words[name]}" for name, count in data["endings"].items() if count)
    facts = [("directory", str(study.path)), *model_facts([study]),
             ("generations", spelt_values(setting_values([study]).get("run.generations", []))),
             ("ending", ending(study)),
             ("members", f"{data['members_done']} of {study.members} done" + (f": {endings}" if endings else "")),
             ("census", "yes" if study.has_census else "no")]
    if study.summary:
        facts.append(("seconds", ", ".join(f"{part} {time:.3g}" for part, time in data["seconds"].items())))
    return facts
