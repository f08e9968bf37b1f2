"""Formats numbers and users' text for people to read, and shows progress bars."""

import math
import os
import threading
from collections.abc import Iterable, Iterator
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")

# Another thread may hold tqdm's lock during a fork, and would never release it in the child.
os.register_at_fork(after_in_child=lambda: tqdm.set_lock(threading.RLock()))


def progress(items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    """Yields the items while it shows a progress bar. The bar appears only on a terminal, and only after half a
    second."""
    yield from tqdm(items, total=total, desc=printable(label), delay=0.5, leave=False, disable=None,
                    bar_format="{l_bar}{bar}| {elapsed}<{remaining}")


def printable(text: object) -> str:
    """Spells out control characters and undecodable bytes, which paths and settings may hold."""
    return "".join(c if c.isprintable() else _escape(c) for c in str(text))


def _escape(character: str) -> str:
    is_raw_byte = 0xDC80 <= ord(character) <= 0xDCFF
    return f"\\x{ord(character) - 0xDC00:02x}" if is_raw_byte else ascii(character)[1:-1]


def counted(count: int, noun: str) -> str:
    """A count with its noun, as in "1 run" or "3 runs"."""
    return f"{count} {noun}" + ("" if count == 1 else "s")


def with_error(value: float, error: float | None) -> str:
    """Writes "value ± error", with both numbers rounded to two significant digits of the error. A missing or negligible
    error is left out."""
    if not error or error < 1e-9 * abs(value):
        return f"{value:.5g}"
    decimals = 1 - math.floor(math.log10(error))
    return " ± ".join(f"{round(number, decimals):.{max(decimals, 0)}f}" for number in (value, error))


def aligned(facts: list[tuple[str, str]]) -> str:
    """A line for each name and its value, with the values in one column."""
    width = max(len(name) for name, _ in facts)
    return "\n".join(f"{name:<{width}}  {printable(value)}" for name, value in facts)
