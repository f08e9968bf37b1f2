"""Reads the tally of a soup search: the totals of each combination, and a few members as examples.
docs/reference/file-format.md describes the tally's lines."""

from collections import defaultdict
from dataclasses import dataclass, field
from zlib import crc32

import h5py
import numpy as np

from . import hdf5

# The numbers on a line of the kind "longest", which follow the member's number and its seed.
LONGEST_FIELDS = ("rows", "columns", "generation", "population", "checksum", "ending", "settled_generation",
                  "settled_period", "samples", "population_sum", "changes_sum")
# The kinds of line that count members which did not settle, each with the `ending` that such members have.
UNSETTLED_KINDS = {"limit": 0, "growing": 3}


@dataclass
class Totals:
    """The totals of one combination.

    `objects` has the apgcode, name, period, count and least seed of each kind of object. `object_seeds` has more
    example seeds for each apgcode. `unsettled` counts the members that did not settle by their ending, and `growth`
    counts the growing members by their code.

    `examples` has fields of /members by seed. The longest lives have all of LONGEST_FIELDS, and the unsettled members
    with the least seeds have only their ending. `lifespans` and `growth_codes` add to the examples, by the same seeds.
    """

    members: int = 0
    objects: list[tuple[str, str, int, int, int]] = field(default_factory=list)
    unsettled: dict[int, int] = field(default_factory=dict)
    examples: dict[int, dict[str, int]] = field(default_factory=dict)
    object_seeds: dict[str, list[int]] = field(default_factory=dict)
    growth: dict[str, int] = field(default_factory=dict)
    lifespans: dict[int, int] = field(default_factory=dict)
    growth_codes: dict[int, str] = field(default_factory=dict)


def read_tally(file: h5py.File) -> tuple[dict[tuple[int, ...], Totals], int]:
    """Gives the totals of each combination, whose key is its index into each list other than start.seed.

    The second result is the number of members that wait to be computed again after run.generations was raised. The
    totals include those members and their objects, but not the generations at which they ended.
    """
    text = hdf5.dataset(file, "tally", np.uint8, (None,))[:].tobytes()
    if crc32(text) != hdf5.integer_attribute(file, "tally_checksum"):
        raise hdf5.corrupt(file, "/tally does not match its checksum")
    tally: dict[str, Totals] = defaultdict(Totals)
    waiting = 0
    for kind, combination, *values in (line.split(",") for line in text.decode().splitlines()):
        if kind == "members":
            tally[combination].members = int(values[0])
        elif kind == "counted":
            waiting += int(values[1]) - int(values[0])
        elif kind == "object":
            apgcode, name, period, count, seed = values
            tally[combination].objects.append((apgcode, name, int(period), int(count), int(seed)))
        elif kind == "longest":
            tally[combination].examples[int(values[1])] = dict(zip(LONGEST_FIELDS, map(int, values[2:])))
        elif kind == "object_seed":
            tally[combination].object_seeds.setdefault(values[0], []).append(int(values[1]))
        elif kind == "lifespan":
            tally[combination].lifespans[int(values[0])] = int(values[2])
        elif kind == "growth":
            tally[combination].growth[values[0]] = int(values[1])
        elif kind == "growth_seed":
            tally[combination].growth_codes[int(values[1])] = values[0]
            tally[combination].examples[int(values[1])] = {"ending": UNSETTLED_KINDS["growing"]}
        elif kind in UNSETTLED_KINDS:
            tally[combination].unsettled[UNSETTLED_KINDS[kind]] = int(values[0])
        elif (counted_kind := kind.removesuffix("_seed")) in UNSETTLED_KINDS:
            tally[combination].examples.setdefault(int(values[0]), {"ending": UNSETTLED_KINDS[counted_kind]})
    return {tuple(map(int, combination.split())): totals for combination, totals in tally.items()}, waiting
