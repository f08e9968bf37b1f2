"""Censuses as life-census writes them, their sum over seeds, and the cells that an apgcode stands for.

A share is a ratio of two sums over the seeds. Objects come in clusters, such as the four blinkers of a traffic light,
so counting statistics would make its error too small. The error comes from the scatter of the seeds instead: with
c objects of a kind among a seed's n, that of the share p is the standard error of c - p * n, over the mean of n.
"""

import csv
import io
import math
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from ..engine.simulation import Simulation
from ..errors import AnalysisError, DamagedFile, warn
from ..files.run import CENSUS, SETTINGS, Run
from ..files.state import state_paths
from ..files.study_file import StudyFile
from ..files.tally import Totals
from ..series import Counts, Reals
from .averages import Table
from .outcome import MOST_CELLS

HEADER = ["apgcode", "name", "period", "count"]
# A census has this in place of an apgcode for the groups of cells that are no objects.
UNSETTLED = "unsettled"
# The digits of an apgcode, which spells a shape in strips of STRIP_HEIGHT rows.
DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
STRIP_HEIGHT = 5
LAST_SEED = np.uint64(2 ** 64 - 1)
# For each kind of object, this many of the least seeds that made it are kept.
EXAMPLE_SEEDS = 10


@dataclass(frozen=True)
class Species:
    """A kind of object. `name` is empty if the kind has no common name."""

    apgcode: str
    name: str
    period: int


def _parse_row(row: list[str]) -> tuple[Species, int]:
    apgcode, name, period, number = row
    if not 0 <= int(number) < 1 << 62 or not 0 <= int(period) < 1 << 62:
        raise ValueError("an impossible count or period")
    return Species(apgcode, name, int(period)), int(number)


def has_census(source: Run | StudyFile) -> bool:
    """Whether a study or a run has a census. A run's census.csv counts only if it is of the run's last state. Otherwise
    it is left out with a warning."""
    if isinstance(source, StudyFile):
        return source.has_census
    if not (source.path / CENSUS).exists():
        return False
    if not (is_current := _is_current(source)):
        warn(f"{source.path / CENSUS} is left out: it is of another state, or older than the run's last job; run "
             "life-census again")
    return is_current


def _is_current(run: Run) -> bool:
    """Whether the run's census.csv counted the run's last state."""
    path, mark = run.path / CENSUS, run.path / f"{CENSUS}.state"
    newest = run.state() if state_paths(run.path) else None
    # In census.csv.state, life-census notes the checksum of the state that it counted. The note ends with the CRC-32 of
    # census.csv, which shows that the note belongs to this census. Without such a note, the files' times must do.
    noted = mark.read_text(errors="replace").split() if mark.is_file() else []
    if noted[2:] == [f"{zlib.crc32(path.read_bytes()):08x}"]:
        if newest and newest.tree_checksum:
            is_last = not run.summary or run.summary["generation"] == newest.generation
            return is_last and noted[1] == newest.tree_checksum
        return noted[1] == str(run.summary["checksum"] if run.summary else newest and newest.checksum)
    written = newest.path if newest else run.path / SETTINGS
    if not written.exists() or written.stat().st_mtime_ns <= path.stat().st_mtime_ns:
        return True
    # Copying a directory may reorder the files' times, so a census that seems too old is checked by counting again.
    with suppress(AnalysisError):
        if newest and run.universe.cells <= MOST_CELLS:
            table = sum_censuses([([run_census(run)], np.zeros(1, np.uint64))])
            return dict(zip(table["apgcode"], table["count"])) == Simulation.load(newest.path).census()
    return False


def run_census(run: Run) -> bytes:
    """Reads and checks a run's census.csv. The result has the form in which a study stores a member's census: a line
    for each kind of object, and no heading."""
    path = run.path / CENSUS
    counts: dict[Species, int] = defaultdict(int)
    with path.open(newline="", encoding="utf-8-sig", errors="surrogateescape") as file:
        rows = csv.reader(file)
        try:
            if next(rows, None) != HEADER:
                raise ValueError(f"the header is not {','.join(HEADER)}")
            for species, number in map(_parse_row, filter(None, rows)):
                counts[species] += number
        except (ValueError, csv.Error) as error:
            raise DamagedFile(f"{path}:{rows.line_num}: not a census ({error}); "
                              "run life-census again") from error
    lines = io.StringIO()
    csv.writer(lines, lineterminator="\n").writerows(
        (kind.apgcode, " ".join(kind.name.split()), kind.period, number) for kind, number in counts.items())
    return lines.getvalue().encode(errors="surrogateescape")


class _LeastSeeds:
    """The least seeds that made each kind of object, as pairs that are sorted by kind and then by seed."""

    def __init__(self) -> None:
        self.kinds, self.seeds = np.zeros(0, np.intp), np.zeros(0, np.uint64)

    def add(self, kinds: Counts, seeds: NDArray[np.uint64]) -> None:
        # Once a kind has all its examples, nearly every later seed is too large, and need not be sorted.
        limits = np.full(1 + max(kinds.max(initial=0), self.kinds.max(initial=0)), LAST_SEED)
        is_last = self._places() == EXAMPLE_SEEDS - 1
        limits[self.kinds[is_last]] = self.seeds[is_last]
        is_wanted = seeds <= limits[kinds]
        kinds, seeds = np.append(self.kinds, kinds[is_wanted]), np.append(self.seeds, seeds[is_wanted])
        order = np.lexsort((seeds, kinds))
        kinds, seeds = kinds[order], seeds[order]
        is_new = np.ones(len(kinds), bool)
        is_new[1:] = (kinds[1:] != kinds[:-1]) | (seeds[1:] != seeds[:-1])
        self.kinds, self.seeds = kinds[is_new], seeds[is_new]
        is_kept = self._places() < EXAMPLE_SEEDS
        self.kinds, self.seeds = self.kinds[is_kept], self.seeds[is_kept]

    def _places(self) -> Counts:
        """For each pair, its index among the pairs of its kind."""
        places: Counts = np.arange(len(self.kinds)) - np.searchsorted(self.kinds, self.kinds)
        return places

    def of(self, kinds: list[int]) -> list[list[int]]:
        """The least seeds of each of these kinds."""
        starts, ends = np.searchsorted(self.kinds, kinds, "left"), np.searchsorted(self.kinds, kinds, "right")
        return [self.seeds[start:end].tolist() for start, end in zip(starts, ends)]


def sum_censuses(batches: Iterable[tuple[list[bytes], NDArray[np.uint64]]], tallies: Sequence[Totals] = (),
                 tallied_members: int = 0) -> Table:
    """Adds up censuses into the table that Study.census describes.

    The table has a row for each kind of object, with the commonest first and ties in the order of the apgcodes. The
    unsettled groups come last.

    Each batch has the censuses of some members, and their seeds. `tallies` are the totals of soup searches, which
    together counted `tallied_members`. The errors are NaN with a single seed. They are also NaN with a tally, which
    does not keep the scatter.
    """
    kinds: dict[Species, int] = defaultdict(count().__next__)
    tallied = [(kinds[Species(apgcode, name, period)], number, [seed, *tally.object_seeds.get(apgcode, ())])
               for tally in tallies for apgcode, name, period, number, seed in tally.objects]
    kind, counted = np.array([line[:2] for line in tallied], np.int64).reshape(-1, 2).T
    # With c and n as in this file's first comment, `sums` has each kind's sums over the seeds of c, c * c and c * n.
    # `totals` has the sums of 1, n and n * n.
    sums, totals = np.zeros((3, len(kinds))), np.array([tallied_members, 0, 0], float)
    sums[0] = np.bincount(kind, counted, len(kinds))
    totals[1] = sum(sums[0, place] for species, place in kinds.items() if species.apgcode != UNSETTLED)
    least = _LeastSeeds()
    least.add(np.repeat(kind, [len(seeds) for _, _, seeds in tallied]),
              np.array([seed for _, _, seeds in tallied for seed in seeds], np.uint64))
    for censuses, batch_seeds in batches:
        kind, number, member, objects = _parse_batch(censuses, kinds)
        sums = np.pad(sums, ((0, 0), (0, len(kinds) - sums.shape[1])))
        sums += [np.bincount(kind, terms, len(kinds)) for terms in (number, number * number, number * objects[member])]
        totals += [(objects ** power).sum() for power in range(3)]
        least.add(kind, batch_seeds[member])
    species = sorted(kinds, key=lambda kind: (kind.apgcode == UNSETTLED, -sums[0, kinds[kind]], kind.apgcode))
    order = [kinds[kind] for kind in species]
    (number, squares, products), (seeds, total, total_squares) = sums[:, order], totals

    def error(sum_of_squares: Reals) -> Reals:
        pairs = seeds * (seeds - 1) if seeds > 1 and not tallies else math.nan
        found: Reals = np.sqrt(np.maximum(sum_of_squares, 0) / pairs)
        return found

    examples = least.of(order)
    share = np.where([kind.apgcode == UNSETTLED for kind in species], math.nan, number / (total or math.nan))
    return {"apgcode": np.array([kind.apgcode for kind in species], object),
            "name": np.array([kind.name for kind in species], object),
            "period": np.array([kind.period for kind in species], np.int64), "count": number.astype(np.int64),
            "share": share,
            "share_error": error(squares - 2 * share * products + share ** 2 * total_squares) * seeds / (total or 1),
            "per_member": number / seeds, "per_member_error": error(squares - number ** 2 / seeds),
            "example_seed": np.array([found[0] for found in examples], np.uint64),
            "example_seeds": np.array([" ".join(map(str, found)) for found in examples], object)}


def _parse_batch(censuses: list[bytes], kinds: dict[Species, int]) -> tuple[Counts, Reals, Counts, Reals]:
    """Parses the censuses of some members, and numbers each new kind of object in `kinds`.

    Three results have a value for each line: the number of its kind, its count, and the index of its member in the
    batch. The fourth has the total number of objects of each member.

    A line such as that for seven blocks comes again and again, so each different line is parsed only once.
    """
    places: dict[bytes, int] = defaultdict(count().__next__)
    lines = np.fromiter(map(places.__getitem__, b"".join(censuses).split(b"\n")[:-1]), np.intp)
    try:
        parsed = [_parse_row(next(csv.reader([line.decode(errors="surrogateescape")]))) for line in places]
    except (ValueError, csv.Error) as error:
        raise DamagedFile(f"corrupt: a member's census cannot be read ({error})") from error
    kind, number, is_object = np.array([(kinds[species], number, species.apgcode != UNSETTLED)
                                        for species, number in parsed], np.int64).reshape(-1, 3)[lines].T
    seed = np.repeat(np.arange(len(censuses)), [census.count(b"\n") for census in censuses])
    objects = np.bincount(seed, number * is_object, len(censuses)).astype(float)
    return kind, number.astype(float), seed, objects


def decode_apgcode(apgcode: str) -> list[tuple[int, int]]:
    """The live (row, column) cells; none for a code that names no shape.

    The shape is in strips of five rows, parted by "z". A digit up to "v" is a column, with the top cell
    in its lowest bit. "w" is two empty columns, "x" three, and "y" with a digit four and more.
    """
    match = re.fullmatch(r"x[spq][0-9]+_([0-9a-z]+)", apgcode)
    cells = []
    top = column = 0
    for token in re.findall("y.|.", match[1] if match else ""):
        if token == "z":
            top, column = top + STRIP_HEIGHT, 0
        elif token[0] in "wxy":
            column += 2 + "wxy".index(token[0]) + DIGITS.index(token[1:] or "0")
        else:
            cells += [(top + bit, column) for bit in range(STRIP_HEIGHT) if DIGITS.index(token) >> bit & 1]
            column += 1
    return cells
