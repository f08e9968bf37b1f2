"""Prints tables and JSON on stdout, and errors and warnings on stderr. A "cell" in this file is one field of CSV."""

import csv
import json
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..series import Counts
from ..settings import number_of
from ..text import printable


def print_csv(header: str, rows: Iterable[Iterable[object]]) -> None:
    print(header)
    csv.writer(sys.stdout, lineterminator="\n").writerows(rows)


def text_cell(value: str) -> str:
    """Makes a cell of CSV from a user's text. Text that a spreadsheet would take for a formula gets an apostrophe in
    front."""
    text = printable(value)
    if text.lstrip()[:1] in ("=", "+", "-", "@") and number_of(text) is None:
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if any(character in text for character in ',";') else text


def cells_of(column: NDArray[Any], is_whole: bool = False) -> list[str]:
    """Makes a cell of CSV from each value of a column. Numbers keep all their digits, and NaN becomes an empty cell.
    With `is_whole`, floating-point values are printed as whole numbers."""
    if column.dtype == object:
        return [text_cell(value) for value in column]
    if column.dtype.kind != "f":
        return list(map(str, column.tolist()))
    unknown = np.isnan(column)
    if unknown.all():
        return [""] * len(column)
    cells = list(map(repr, (np.where(unknown, 0, column).astype(np.int64) if is_whole else column).tolist()))
    for row in np.flatnonzero(unknown).tolist():
        cells[row] = ""
    return cells


def print_cells(columns: Iterable[Iterable[str]]) -> None:
    """Prints columns of finished cells as rows of CSV. All rows go out in one write, because stdout may have no
    buffer."""
    sys.stdout.write("\n".join([*map(",".join, zip(*columns)), ""]))


def csv_lines(*columns: Counts) -> str:
    """Spells out columns of numbers that are 0 or more, many times as fast as the csv module does.

    It makes one array for each character of a line, with the numbers aligned to the right. The places before a
    number's first digit hold a zero byte, and are dropped at the end.
    """
    characters = []
    for column, separator in zip(columns, "," * (len(columns) - 1) + "\n"):
        digits = []
        rest = column.astype(np.min_scalar_type(column.max()))
        for place in range(len(str(column.max()))):
            higher = rest // 10
            digit = (rest - higher * 10).astype(np.uint8) + ord("0")
            digits.append(digit * (rest > 0) if place else digit)
            rest = higher
        characters += [*reversed(digits), np.full(len(column), ord(separator), np.uint8)]
    return np.array(characters).T.tobytes().replace(b"\0", b"").decode()


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def say(kind: str, message: object) -> None:
    """Prints a message on stderr. `kind` is "error" or "warning"."""
    print(f"life-analysis: {kind}: {printable(message)}", file=sys.stderr)
