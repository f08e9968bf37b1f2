"""Life with chance on a torus, straight from the formulas of docs/reference/rules.md."""
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy

UPDATE, NOISE, COUNT = 1, 2, 3
ROTATIONS = [(14, 16), (52, 57), (23, 40), (5, 37), (25, 33), (46, 12), (58, 22), (32, 32)]


def threefry(counter, key):
    """Threefry4x64-20, from Salmon and others (2011), on arrays of counters."""
    key = [*key, 0x1BD11BDAA9FC1A22 ^ key[0] ^ key[1] ^ key[2] ^ key[3]]
    x = [numpy.array(word, numpy.uint64, ndmin=1) for word in counter]
    for injection in range(6):
        x = [word + numpy.uint64((key[(injection + i) % 5] + injection * (i == 3)) % 2**64) for i, word in enumerate(x)]
        for turn in range(4 * injection, min(20, 4 * injection + 4)):
            for even, rotation in zip((0, 2), ROTATIONS[turn % 8]):
                rotated = x[even + 1] << numpy.uint64(rotation) | x[even + 1] >> numpy.uint64(64 - rotation)
                x[even] = x[even] + x[even + 1]
                x[even + 1] = x[even] ^ rotated
            x[1], x[3] = x[3], x[1]
    return x


def chosen(probability, seed, purpose, generation, shape):
    """With all 64 digits of every number. The probability may be an array."""
    probability = numpy.asarray(probability)
    if numpy.all(probability % 1 == 0):
        return numpy.broadcast_to(probability == 1, shape)
    row, word, group = numpy.indices((shape[0], -(-shape[1] // 64), 16), numpy.uint64)
    digits = numpy.stack(threefry((word, row, generation, group), (seed, purpose, 0, 0)), axis=-1)
    bits = numpy.unpackbits(digits.view(numpy.uint8).reshape(shape[0], -1, 64, 8), axis=-1, bitorder="little")
    numbers = numpy.packbits(bits.swapaxes(2, 3).copy(), axis=-1).copy().view(">u8").reshape(shape[0], -1)
    return (numbers[:, :shape[1]] < (probability % 1 * 2.0**64).astype(numpy.uint64)) | (probability == 1)


class History(NamedTuple):
    states: list
    absorbed: int | None  # the first generation in which no cell can change, if a step from it was taken

    @property
    def cells(self):
        return self.states[-1]

    def statistics(self):
        pairs = list(zip(self.states[:1] + self.states, self.states))
        return {"population": [int(after.sum()) for _, after in pairs],
                "births": [int((after > before).sum()) for before, after in pairs],
                "deaths": [int((after < before).sum()) for before, after in pairs]}


@dataclass
class Model:
    """`by_count` has the chances that differ from B3/S23, under names such as birth_3."""
    seed: int
    update_probability: float = 1
    noise: float = 0
    by_count: dict = field(default_factory=dict)

    def chances_of_life(self, cells):
        chances = {"birth_3": 1, "survival_2": 1, "survival_3": 1, **self.by_count}
        table = numpy.array([[chances.get(f"{event}_{count}", 0) for count in range(9)]
                             for event in ("birth", "survival")], float)
        block = sum(numpy.roll(cells, (row, column), (0, 1)) for row in (-1, 0, 1) for column in (-1, 0, 1))
        return table[cells, block - cells]

    def cycle(self, cells, limit):
        """The first generation and the period of a cycle in which no cell needs a draw, if that begins before the
        limit. The cycle may end after it."""
        seen, generation = {}, 0
        while generation < limit + 1000 and min(seen.values(), default=generation) < limit:
            if (key := cells.tobytes()) in seen:
                return (seen[key], generation - seen[key]) if seen[key] < limit else None
            chances = self.chances_of_life(cells)
            seen[key] = generation
            if (chances % 1).any():
                seen.clear()
            cells = chosen(chances, self.seed, COUNT, generation, cells.shape).astype(numpy.uint8)
            generation += 1
        return None

    def run(self, cells, generations, first=0):
        states, absorbed = [numpy.array(cells, numpy.uint8)], None
        for generation in range(first, first + generations):
            cells = states[-1]
            chances = self.chances_of_life(cells)
            if absorbed is None and not self.noise and (not self.update_probability or (chances == cells).all()):
                absorbed = generation
            by_rule, obeys, is_inverted = (
                chosen(probability, self.seed, purpose, generation, cells.shape)
                for probability, purpose in ((chances, COUNT), (self.update_probability, UPDATE), (self.noise, NOISE)))
            states.append(numpy.where(obeys, by_rule, cells).astype(numpy.uint8) ^ is_inverted)
        return History(states, absorbed)
