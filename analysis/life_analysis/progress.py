"""Progress bars, shown only on a terminal and only for work that takes a while."""

import os
import threading
from collections.abc import Iterable, Iterator
from typing import TypeVar

from tqdm import tqdm

from .text import printable

Item = TypeVar("Item")

# Another thread may hold tqdm's lock during a fork, and would never release it in the child.
os.register_at_fork(after_in_child=lambda: tqdm.set_lock(threading.RLock()))


def progress(items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    yield from tqdm(items, total=total, desc=printable(label), delay=0.5, leave=False, disable=None,
                    bar_format="{l_bar}{bar}| {elapsed}<{remaining}")
