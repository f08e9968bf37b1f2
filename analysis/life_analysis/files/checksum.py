"""Computes the checksums and check values that life-mpi stores. docs/reference/file-format.md has the formulas.

A state's checksum starts from a weighted sum over the words of its cells, so its parts can be added in any order.
"""

import zlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ..geometry import Universe

MODULUS = 1 << 64
WORD_BYTES = 4


def _mix(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's output function. It takes arrays, because NumPy warns when a scalar wraps around."""
    z = values + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


def _fold(start: int, numbers: Iterable[int]) -> int:
    value = np.array([start % MODULUS], dtype=np.uint64)
    for number in numbers:
        value = _mix(value ^ np.uint64(number % MODULUS))
    return int(value[0])


def _weights(first: int, count: int, parity: int) -> NDArray[np.uint64]:
    """The odd weights of `count` rows (parity 1) or words of a row (parity 0), from the number `first` on."""
    return _mix(np.arange(2 * first + parity, 2 * (first + count), 2, dtype=np.uint64)) | np.uint64(1)


def block_sum(packed: NDArray[np.uint8], first_row: int, first_byte: int, bitplane: int = 0) -> int:
    """What a rectangle of one bitplane adds to the checksum."""
    padding = first_byte % WORD_BYTES, -(first_byte + packed.shape[1]) % WORD_BYTES
    words = np.ascontiguousarray(np.pad(packed, ((0, 0), padding)) if any(padding) else packed).view("<u4")
    row_sums = words.astype(np.uint64) @ _weights(first_byte // WORD_BYTES, words.shape[1], 0)
    return int(row_sums @ _weights(first_row + (bitplane << 32), words.shape[0], 1))


def finish_checksum(total: int, generation: int, universe: Universe) -> str:
    """Folds the generation and the universe's settings into the sum of all blocks."""
    text = (f"{generation} {universe.rows} {universe.columns} "
            f"{universe.boundary} {universe.rule} {universe.neighbours}")
    if universe.has_chance:
        update, noise = (min(int(chance * MODULUS), MODULUS - 1)
                         for chance in (universe.update_probability, universe.noise))
        text += f" {update} {noise} {universe.seed}"
        text += "".join(f" {key}={int(chance * MODULUS)}" for key, chance in universe.chances)
    return f"{_fold(total, text.encode(errors='surrogateescape')):016x}"


def finder_checksum(copy_totals: list[int], numbers: list[int]) -> int:
    """The checksum of the finder's data, which a checkpoint stores in the group /search. It covers the sum of the cells
    of each earlier state in that group, and /search/numbers."""
    return _fold(0, copy_totals + numbers) >> 1


def row_checks(generations: NDArray[np.int64], counts: NDArray[np.int64]) -> NDArray[np.int64]:
    """The check value of each row of statistics; `counts` is indexed by [row, value]."""
    sums = counts.astype(np.uint64) @ (_mix(np.arange(counts.shape[1], dtype=np.uint64)) | np.uint64(1))
    return (_mix(sums ^ _mix(generations.astype(np.uint64))) >> np.uint64(1)).astype(np.int64)


def extra_sums(name: str, values: NDArray[np.int64]) -> NDArray[np.uint64]:
    """What a dataset in a study's /extra adds to each member's check value; `values` is indexed by [member, value]."""
    places = np.arange(values.shape[1], dtype=np.uint64) + np.uint64(zlib.crc32(name.encode()) << 32)
    return (values + 1).astype(np.uint64) @ (_mix(places) | np.uint64(1))
