"""Tables as tab-separated text."""

from __future__ import annotations

import csv
import math
import re

import numpy as np

from mlsupertree.table import Column, Table
from mlsupertree.writing.files import Destination, atomic

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_ROWS_PER_BATCH = 1 << 16


def inert(text: str) -> str:
    """Text that a spreadsheet will not run: a leading apostrophe disarms a formula."""
    return "'" + text if _FORMULA.match(text) else text


def write_table(table: Table, path: Destination, *, delimiter: str = "\t") -> None:
    """Writes a header line and the rows. A missing value is an empty cell."""
    with atomic(path) as stream:
        writer = csv.writer(stream, delimiter=delimiter, lineterminator="\n")
        writer.writerow(map(inert, table.columns))
        for first in range(0, len(table), _ROWS_PER_BATCH):
            rows = slice(first, first + _ROWS_PER_BATCH)
            cells = [_cells(column[rows]) for column in table.columns.values()]
            writer.writerows(zip(*cells, strict=True))


def _cells(column: Column) -> list[object]:
    """Each distinct value is spelt once."""
    if isinstance(column, np.ndarray) and column.dtype.kind in "iu":
        return column.tolist()
    if isinstance(column, np.ndarray) and column.dtype.kind == "f":
        numbers, index = np.unique(column, return_inverse=True)
        return np.array([*map(_cell, numbers.tolist())], dtype=object)[index].tolist()
    values = column.tolist() if isinstance(column, np.ndarray) else column
    spelt = {value: _cell(value) for value in set(values)}
    return [*map(spelt.__getitem__, values)]


def _cell(value: object) -> object:
    if isinstance(value, str):
        return inert(value.replace("\r", " "))  # Older Pythons would leave it unquoted.
    if isinstance(value, float | np.floating):
        if math.isnan(value):
            return ""
        number = float(value)
        return int(number) if number.is_integer() and abs(number) < 2**53 else f"{number:.10g}"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    return value
