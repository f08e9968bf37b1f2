"""Reads study.h5, also while a job writes it.

A job writes a member's row of /members last, and that row has a check value over all of the member's data. So a reader
takes /members first, and trusts a member whose check value is right. The series and the censuses of a million members
take gigabytes, and are only ever read a batch of members at a time.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from pathlib import Path
from typing import Any
from zlib import crc32

import h5py
import numpy as np
from numpy.typing import NDArray

from ..errors import DamagedFile
from ..series import QUANTITIES, Counts, Reals
from ..settings import PATTERN, SEED, parse_settings
from ..text import counted, progress
from . import hdf5
from .checksum import extra_sums
from .growth import growth_numbers
from .run import SETTINGS, STUDY, STUDY_COPY, SUMMARY
from .summary import REQUIRED_OF_STUDY, read_summary
from .tally import Totals, read_tally

# The columns of /members that a file must have.
FIELDS = ("check", "rows", "columns", "generation", "population", "checksum", "ending", "settled_generation",
          "settled_period", "samples", *(f"{quantity.stored}_sum" for quantity in QUANTITIES.values()), "points",
          "census_start", "census_bytes")
# What is read of a member for its curves. The names with "last_" are the values at run.generations, which may lie
# between two points of the time grid.
SERIES_ROWS = ("cells", "population", "changes", "damage", "last_population", "last_changes", "last_damage")
MEMBERS_AT_ONCE = 4096
# The series of a few members are read together with those of their neighbours in the file, in blocks of about
# BLOCK_POINTS points. Up to KEPT_BLOCKS such blocks are cached.
BLOCK_POINTS, KEPT_BLOCKS = 1 << 16, 32
# Censuses that lie closer together than this many bytes are read in one call.
CENSUS_GAP = 1 << 12
# An example of a search that is no real member. Its generation is unknown, so no table lists it.
STAND_IN = {"generation": -1}

Records = NDArray[np.void]


@dataclass(frozen=True)
class StudyFile:
    """The description of a study.h5. The members' results are read only when a method asks for them.

    `path` is the study's directory. `settings` are those that all members share, and `lists` has the values of the
    other settings in the file's order. `members` is the number of members, including unfinished ones. `generation` is
    the time grid of the series. `pattern_checksums` identify the cells of each value of start.pattern.

    A pattern or a rule may decide other settings, such as the size. `models` has those settings as they were used, for
    each pattern and within that for each rule. It is empty in a file of release 1.1.0.

    `growth` has the lengths of the lists at first, and after each restart that made a list longer. src/study/roster.c
    explains how the members' numbers follow from that. `seeks_cycles` says that the members looked for cycles under
    chance, which release 1.2.0 did not.
    """

    path: Path
    settings: dict[str, str] = field(repr=False)
    lists: dict[str, list[str]] = field(repr=False)
    members: int
    generation: Counts = field(repr=False)
    summary: dict[str, Any] | None = field(repr=False)
    pattern_checksums: list[str] = field(repr=False)
    models: Sequence[dict[str, str]] = field(default=(), repr=False)
    growth: Sequence[Sequence[int]] = field(default=(), repr=False)
    seeks_cycles: bool = field(default=False, repr=False)

    @property
    def ties(self) -> list[list[str]]:
        """The names of each group of lists that vary together."""
        return [tie.split() for tie in self.settings.get("study.together", "").split("|") if len(tie.split()) > 1]

    def numbers_with(self, wanted: Mapping[str, NDArray[np.bool_]]) -> Counts:
        """The numbers of the members that have wanted values.

        For some lists, `wanted` marks each value that is wanted. The marks of a list that follows another under
        study.together are ignored.
        """
        masks = [wanted[name] if name in wanted and len(wanted[name]) == length else np.ones(length, bool)
                 for name, length in zip(self.lists, self.growth[-1])]
        found, before, first = [], [0] * len(masks), 0
        for lengths in self.growth:
            box = reduce(np.logical_and.outer, [mask[old * (old < length):length]
                                                for mask, old, length in zip(masks, before, lengths)])
            found.append(first + np.flatnonzero(box))
            before, first = list(lengths), first + box.size
        return np.concatenate(found)

    @property
    def has_census(self) -> bool:
        return self.settings.get("study.census") == "yes"

    @property
    def given_lists(self) -> dict[str, list[str]]:
        """The lists as the user gave them. They differ from `lists` only in a soup search."""
        return self.lists

    @property
    def keeps_runs(self) -> bool:
        return self.settings.get("study.keep_runs") == "yes"

    def files(self) -> list[Path]:
        return [self.path / name for name in (STUDY, STUDY_COPY, SETTINGS, SUMMARY)]

    def member_path(self, number: int) -> Path:
        return self.path / f"member-{number:06}"

    def kept_runs(self, numbers: Counts) -> Iterator[Path]:
        """The directories that study.keep_runs has left of these members."""
        if self.keeps_runs:
            yield from filter(Path.is_dir, map(self.member_path, numbers))

    def finished(self, is_strict: bool = False,
                 wanted: Counts | None = None) -> Iterator[tuple[Counts, Records, Counts]]:
        """Yields the finished members, a batch at a time: their numbers, and their rows of /members and /choices. For a
        complete study, `wanted` may give the numbers of the only members to read.

        A member that fails its check value raises DamagedFile after the last batch. If the study has no summary.json,
        however, a job is running or was killed, and may have written a member only in part. Such a member is then just
        left out, unless `is_strict`.
        """
        count = 0
        corrupt: list[int] = []
        with hdf5.reading(self.path / STUDY) as file:
            batches = _batches(np.arange(self.members) if wanted is None else wanted)
            for batch in progress(batches, len(batches), "members"):
                fields = _read_fields(file, batch)
                is_written = (fields["check"] != 0) | (wanted is not None)
                numbers, fields = batch[is_written], fields[is_written]
                if len(numbers):
                    choices = _read_rows(file, "choices", numbers, max(1, len(self.lists)))
                    is_sound = self._are_sound(file, numbers, fields, choices)
                    corrupt += numbers[~is_sound].tolist()
                    count += int(is_sound.sum())
                    yield numbers[is_sound], fields[is_sound], choices[is_sound]
        if corrupt and (self.summary or is_strict):
            which = f"member {corrupt[0]}" + (f" and {len(corrupt) - 1} more do" if len(corrupt) > 1 else " does")
            raise DamagedFile(f"{self.path / STUDY}: corrupt: {which} not match the check value; --restart computes "
                              "them again")
        if wanted is None:
            self._check_count(count)

    def _check_count(self, count: int) -> None:
        """Raises DamagedFile if summary.json counts more finished members than the `count` that the file has.

        A check value that has been overwritten with zeros makes a member look unfinished, and only summary.json can
        show that. A higher count is no fault, because a later job may have added members since the summary was read.
        """
        claimed = self.summary and self.summary.get("members" if self.summary["complete"] else "members_done")
        if isinstance(claimed, int) and count < claimed:
            raise DamagedFile(f"{self.path / STUDY}: corrupt: it has {counted(count, 'finished member')}, but "
                              f"{SUMMARY} counts {claimed}; --restart computes the others again")

    def generations(self, numbers: Counts, points: int, last: str) -> Counts:
        """The generations in the series of these members. They are the first `points` of the time grid. `last` is the
        members' run.generations as text, and is added if all of them have a value for that generation."""
        grid: Counts = self.generation[:points]
        if not last.isdecimal() or int(last) <= grid[-1]:
            return grid
        has_last = all((self._series_rows(part, ["last_population"])["last_population"] >= 0).all()
                       for part in _batches(numbers))
        return np.append(grid, int(last)) if has_last else grid

    def curves(self, numbers: Counts, generations: Counts) -> Iterator[dict[str, Reals]]:
        """Each quantity, and any damage, by [member, generation], for a batch of the ascending `numbers` at a time."""
        points = np.minimum(np.searchsorted(self.generation, generations), len(self.generation) - 1)

        def counts_of(rows: dict[str, Counts], name: str) -> Counts:
            counts: Counts = rows[name][:, points]
            if self.generation[points[-1]] != generations[-1]:
                counts[:, -1:] = rows[f"last_{name}"]
            return counts

        for part in _batches(numbers):
            rows, curves = self._series_rows(part, SERIES_ROWS), {}
            for name, quantity in QUANTITIES.items():
                curves[name] = counts_of(rows, quantity.stored) / rows["cells"]
                if quantity.is_change:
                    curves[name][:, 0] = np.nan
            if "damage" in rows:
                counts = counts_of(rows, "damage")
                curves["damage"] = np.where(counts < 0, np.nan, counts)
            yield curves

    def _series_rows(self, numbers: Counts, names: Sequence[str]) -> dict[str, Counts]:
        """Reads those of the named SERIES_ROWS that the file has, for these members.

        A table of many small combinations asks for a few members at a time, and opening the file takes longer than
        reading a block of members does. So blocks are cached.
        """
        size = max(1, BLOCK_POINTS // len(self.generation))
        first = int(numbers[0]) // size * size
        if numbers[-1] >= first + size:
            return _read_series_rows(self.path / STUDY, numbers, names)
        if first not in self._blocks:
            if len(self._blocks) >= KEPT_BLOCKS:
                self._blocks.clear()
            block = np.arange(first, min(first + size, self.members))
            self._blocks[first] = _read_series_rows(self.path / STUDY, block, SERIES_ROWS)
        places = numbers - first
        return {name: rows[places] for name, rows in self._blocks[first].items() if name in names}

    @cached_property
    def _blocks(self) -> dict[int, dict[str, Counts]]:
        return {}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_blocks"}

    def extras(self, numbers: Counts) -> tuple[Reals, Counts]:
        """For one batch of members, gives the sums of the squared changes and the last damage. A sum is NaN in a file
        of release 1.1.0, and the damage is -1 without a twin."""
        with hdf5.reading(self.path / STUDY) as file:
            squares, damage = (_read_extra(file, name, numbers) for name in ("changes_squares", "last_damage"))
        return np.where(squares[:, 0] < 0, np.nan, squares[:, 0] * 2.0 ** 62 + squares[:, -1]), damage[:, 0]

    def fates(self, numbers: Counts) -> tuple[Counts, Counts]:
        """For one batch of members, gives the lifespans, and the growth codes by [member, number of the code]. An
        unknown value is -1."""
        with hdf5.reading(self.path / STUDY) as file:
            return _read_extra(file, "lifespan", numbers)[:, 0], _read_extra(file, "growth", numbers)

    def member_settings(self, numbers: Counts) -> Iterator[tuple[dict[str, str], str]]:
        """Each member's settings as they were typed, and the checksum of its pattern."""
        for part in np.split(numbers, range(MEMBERS_AT_ONCE, len(numbers), MEMBERS_AT_ONCE)):
            for row in self._choices(part).tolist():
                chosen = dict(zip(self.lists, row))
                yield (self.settings | {name: self.lists[name][place] for name, place in chosen.items()},
                       self.pattern_checksums[chosen.get(PATTERN, 0)])

    def _choices(self, numbers: Counts) -> Counts:
        with hdf5.reading(self.path / STUDY) as file:
            ascending, order = np.unique(numbers, return_inverse=True)
            choices: Counts = _read_rows(file, "choices", ascending, None)[order]
        return choices

    def censuses(self, numbers: Counts) -> Iterator[list[bytes]]:
        """Each member's lines of "apgcode,name,period,count", for a batch of the ascending `numbers` at a time."""
        with hdf5.reading(self.path / STUDY) as file:
            for part in _batches(numbers):
                yield _read_censuses(file, _read_fields(file, part))

    def _are_sound(self, file: h5py.File, numbers: Counts, fields: Records, choices: Counts) -> NDArray[np.bool_]:
        """For each of these members, whether all its data matches its check values."""
        heads = np.hstack([fields.view("<i8").reshape(len(fields), -1)[:, 1:], choices])
        population, changes = (_read_rows(file, name, numbers, None) for name in ("population", "changes"))
        parts = zip(heads, population, changes, fields["points"].tolist(), _read_censuses(file, fields))
        checks = [crc32(census, crc32(changed[:points], crc32(alive[:points], crc32(head))))
                  for head, alive, changed, points, census in parts]
        is_sound: NDArray[np.bool_] = fields["check"] == np.array(checks) + (1 << 32)
        for column, values in zip(choices.T, self.lists.values()):
            is_sound &= (0 <= column) & (column < len(values))
        if "checks/extra" in file:
            sums = sum(extra_sums(f"extra/{name}", _read_extra(file, name, numbers)) for name in file["extra"])
            is_sound &= _rows_of(file["checks/extra"], numbers) == np.asarray(sums).astype(np.int64) - 1
        return is_sound


@dataclass(frozen=True)
class SearchFile(StudyFile):
    """The study.h5 of a soup search, which is a study with study.keep_members=no.

    The file has totals, and names a few members as examples. This class presents those examples as the study's members,
    numbered in the tally's order, so `lists` has only their seeds. `spans` has the first and the last seed of each
    range that the user gave. `waiting` counts the members that are in the totals, but that a restart with a higher
    run.generations has yet to compute again.
    """

    tally: dict[tuple[int, ...], Totals] = field(default_factory=dict, repr=False)
    spans: Sequence[Sequence[int]] = ()
    waiting: int = 0

    @property
    def done(self) -> int:
        return sum(totals.members for totals in self.tally.values()) - self.waiting

    @property
    def given_lists(self) -> dict[str, list[str]]:
        return self.lists | {SEED: [str(first) + f" .. {last}" * (last > first) for first, last in self.spans]}

    def totals(self, numbers: Counts) -> list[Totals]:
        """The totals of each combination that has one of the examples with these numbers."""
        return [self.tally[key] for key in dict.fromkeys(self._examples[number][0] for number in numbers)]

    def fates(self, numbers: Counts) -> tuple[Counts, Counts]:
        examples = [(self.tally[key], seed) for key, seed in map(self._examples.__getitem__, numbers)]
        return (np.array([totals.lifespans.get(seed, -1) for totals, seed in examples]),
                np.array([growth_numbers(totals.growth_codes.get(seed)) for totals, seed in examples]))

    @cached_property
    def _examples(self) -> list[tuple[tuple[int, ...], int]]:
        """Each example's combination and seed. An example's number is its index in this list."""
        return [(key, seed) for key, totals in self.tally.items() for seed in totals.examples]

    def _choices(self, numbers: Counts) -> Counts:
        places = {int(seed): place for place, seed in enumerate(self.lists[SEED])}
        return np.array([(*key, places[seed]) for key, seed in map(self._examples.__getitem__, numbers)],
                        np.int64).reshape(len(numbers), len(self.lists))

    def finished(self, is_strict: bool = False,
                 wanted: Counts | None = None) -> Iterator[tuple[Counts, Records, Counts]]:
        """Yields the examples as one batch, with rows like those of /members."""
        self._check_count(self.done + self.waiting)
        unknown = dict.fromkeys(FIELDS, 0) | {"rows": -1, "columns": -1, "samples": 1, "settled_generation": -1}
        # Only the examples that settled have a size, which is that of their whole combination.
        sizes = {key: {side: example[side] for example in totals.examples.values() for side in ("rows", "columns")
                       if side in example} for key, totals in self.tally.items()}
        fields = [[value % 2 ** 64 for value in (unknown | sizes[key] | self.tally[key].examples[seed]).values()]
                  for key, seed in self._examples]
        if len(numbers := np.arange(len(fields))):
            yield (numbers, np.array(fields, "<u8").view([(name, "<i8") for name in FIELDS])[:, 0],
                   self._choices(numbers))


def open_study_file(path: Path) -> StudyFile:
    """Opens a study's directory or its study.h5. If that file is corrupt and has a copy, the error says how to restore
    it."""
    directory = path if path.is_dir() else path.parent
    try:
        return read_study_file(directory, STUDY)
    except DamagedFile as error:
        if str(error).startswith(str(directory / STUDY)) and (directory / STUDY_COPY).exists():
            raise DamagedFile(f"{error}; life-mpi --restart writes it again from {STUDY_COPY}") from error
        raise


def read_study_file(directory: Path, file_name: str) -> StudyFile:
    # A job writes summary.json last. So if the summary is read first, it cannot count members that the file lacks.
    summary = read_summary(directory / SUMMARY, REQUIRED_OF_STUDY)
    with hdf5.reading(directory / file_name) as file:
        hdf5.check_format(file, hdf5.STUDY_FORMAT)
        is_search = "tally_checksum" in file.attrs or "tally" in file
        stored = {name: (hdf5.dataset(file, f"lists/{name}", np.uint64, (None, 2)) if is_search and name == SEED else
                         hdf5.dataset(file, f"lists/{name}", np.bytes_, (None,)))[:]
                  for name in hdf5.text_attribute(file, "lists").split()}
        patterns = hdf5.dataset(file, "pattern_checksums", np.uint64, (None,))[:]
        growth = hdf5.dataset(file, "growth", np.int64, (None, None))[:]
        arrays = growth, patterns, *stored.values()
        if crc32(b"".join(array.tobytes() for array in arrays)) != hdf5.integer_attribute(file, "lists_checksum"):
            raise hdf5.corrupt(file, "the lists do not match their checksum")
        lists = {name: [value.decode(errors="surrogateescape") for value in values.tolist()]
                 for name, values in stored.items() if values.ndim == 1}
        settings = {key: value for key, value in parse_settings(hdf5.text_attribute(file, "config"), directory).items()
                    if key.count(".") == 1}
        first = summary, [f"{checksum:016x}" for checksum in patterns.tolist()], _read_models(file)
        rest = (*first, growth.tolist(), "definitions" in file.attrs or is_search)
        if is_search:
            tally, waiting = read_tally(file)
            spans = stored[SEED].tolist() if SEED in stored else [[int(settings[SEED])] * 2]
            # A combination is found through its examples. If they all wait to be computed again, it gets a stand-in.
            for totals in tally.values():
                if totals.members and not totals.examples:
                    totals.examples[spans[0][0]] = STAND_IN
            lists[SEED] = [*map(str, sorted({seed for totals in tally.values() for seed in totals.examples}))]
            return SearchFile(directory, settings, lists, math.prod(growth[-1].tolist()), np.zeros(1, np.int64), *rest,
                              tally, spans, waiting)
        generation = hdf5.dataset(file, "generation", np.int64, (None,))[:]
        if not _is_grid(file, generation):
            raise hdf5.corrupt(file, "/generation is not the grid that the attributes describe")
        return StudyFile(directory, settings, lists, len(hdf5.dataset(file, "members", np.int64, (None, None))),
                         generation, *rest)


def _read_models(file: h5py.File) -> list[dict[str, str]]:
    if "models" not in file and "models_checksum" not in file.attrs:
        return []
    texts = hdf5.dataset(file, "models", np.bytes_, (None, None))[:]
    if crc32(texts.tobytes()) != hdf5.integer_attribute(file, "models_checksum"):
        raise hdf5.corrupt(file, "/models does not match its checksum")
    return [dict(line.split("=", 1) for line in text.decode().splitlines()) for text in texts.ravel().tolist()]


def _is_grid(file: h5py.File, generation: Counts) -> bool:
    """Whether the generations are the time grid that the file's attributes describe. That is 0, followed either by each
    multiple of `every` or by each round(10^(k / per_decade)), give or take rounding."""
    if not len(generation) or generation[0] or (np.diff(generation) <= 0).any():
        return False
    if "every" in file.attrs:
        return bool((np.diff(generation) == hdf5.integer_attribute(file, "every", 1)).all())
    per_decade = hdf5.integer_attribute(file, "per_decade", 1)
    steps = np.arange(round(per_decade * math.log10(max(1, generation[-1]))) + 1)
    wanted = np.unique(np.rint(10 ** (steps / per_decade)))
    return len(wanted) >= len(generation) - 1 and np.allclose(generation[1:], wanted[:len(generation) - 1], 1e-12, 0)


def _batches(numbers: Counts) -> list[Counts]:
    """Cuts ascending member numbers at the multiples of MEMBERS_AT_ONCE, so that no batch spans more rows than that."""
    if not len(numbers) or numbers[0] // MEMBERS_AT_ONCE == numbers[-1] // MEMBERS_AT_ONCE:
        return [numbers] if len(numbers) else []
    return np.split(numbers, np.flatnonzero(np.diff(numbers // MEMBERS_AT_ONCE)) + 1)


def _read_series_rows(path: Path, numbers: Counts, names: Sequence[str]) -> dict[str, Counts]:
    rows = {}
    with hdf5.reading(path) as file:
        for name in names:
            if name == "cells":
                fields = _read_fields(file, numbers)
                rows[name] = (fields["rows"] * fields["columns"])[:, None]
            elif name in ("population", "changes"):
                rows[name] = _read_rows(file, name, numbers, None)
            elif name != "damage" or "extra/damage" in file:
                rows[name] = _read_extra(file, name, numbers)
    return rows


def _read_rows(file: h5py.File, name: str, numbers: Counts, width: int | None) -> Counts:
    return _rows_of(hdf5.dataset(file, name, np.int64, (None, width)), numbers)


def _read_extra(file: h5py.File, name: str, numbers: Counts) -> Counts:
    """Reads a dataset of /extra by [member, value]. That group has the results that were added after release 1.1.0. If
    the file lacks the dataset, each member gets a single -1."""
    found = file.get(f"extra/{name}")
    return (np.full(len(numbers), -1) if found is None else _rows_of(found, numbers)).reshape(len(numbers), -1)


def _rows_of(dataset: h5py.Dataset, numbers: Counts) -> Counts:
    """Reads the rows with these ascending numbers. It reads the whole range that they span, because HDF5 is slow to
    pick single rows."""
    rows: Counts = dataset[numbers[0]:numbers[-1] + 1]
    if len(rows) <= numbers[-1] - numbers[0]:
        raise hdf5.corrupt(dataset.file, f"{dataset.name} has too few rows")
    if len(rows) > len(numbers):
        rows = rows[numbers - numbers[0]]
    return rows.astype("<i8", copy=False)


def _read_fields(file: h5py.File, numbers: Counts) -> Records:
    """Reads the members' rows of /members, as records with the names in the file's attribute `fields`."""
    names = hdf5.text_attribute(file, "fields").split()
    if names[:1] != ["check"] or not set(FIELDS) <= set(names):
        raise hdf5.corrupt(file, "the attribute 'fields' lacks some of the members' results")
    fields: Records = _read_rows(file, "members", numbers, len(names)).view([(name, "<i8") for name in names])[:, 0]
    return fields


def _read_censuses(file: h5py.File, fields: Records) -> list[bytes]:
    """Reads the census of each member in `fields`. A census that would lie outside the dataset is read as empty, and so
    fails its member's check value."""
    censuses = [b""] * len(fields)
    if not fields["census_bytes"].any():
        return censuses
    stored = hdf5.dataset(file, "census", np.uint8, (None,))
    starts, lengths = fields["census_start"], fields["census_bytes"]
    inside = np.flatnonzero((starts >= 0) & (lengths > 0) & (lengths <= len(stored) - starts))
    order, ends = inside[np.argsort(starts[inside])], starts + lengths
    for members in np.split(order, np.flatnonzero(starts[order[1:]] - ends[order[:-1]] > CENSUS_GAP) + 1):
        if len(members):
            first = starts[members[0]]
            text = stored[first:ends[members].max()].tobytes()
            for member, start, end in zip(members.tolist(), (starts[members] - first).tolist(),
                                          (ends[members] - first).tolist()):
                censuses[member] = text[start:end]
    return censuses
