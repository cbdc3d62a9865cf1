"""Tabular results, before any file format."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from numpy.typing import NDArray

from mlsupertree.errors import counted

Column = Sequence[Any] | NDArray[Any]
ROWS_SHOWN, LETTERS_SHOWN = 10, 40  # in a notebook


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Named columns of one length. The first identifies the row; `None` or `nan` is no value.

    `table["name"]` is a column, and iterating gives each row as a dictionary.
    """

    columns: Mapping[str, Column]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __getitem__(self, name: str) -> Column:
        return self.columns[name]

    def rows(self) -> Iterator[dict[str, Any]]:
        for values in zip(*self.columns.values(), strict=True):
            yield dict(zip(self.columns, values, strict=True))

    __iter__ = rows

    def to_pandas(self) -> Any:
        """A `pandas.DataFrame` with a copy of the columns."""
        import pandas

        return pandas.DataFrame(dict(self.columns))

    def __repr__(self) -> str:
        return f"<Table of {counted(len(self), 'row')}: {', '.join(self.columns)}>"

    def _repr_html_(self) -> str:
        from html import escape

        def cell(value: object) -> str:
            text = f"{value:.4g}" if isinstance(value, float) else str(value)
            text = "" if value is None or value != value else text
            return f"<td>{escape(text[:LETTERS_SHOWN])}{'...' * (len(text) > LETTERS_SHOWN)}</td>"

        head = "".join(f"<th>{escape(name)}</th>" for name in self.columns)
        rows = ("".join(map(cell, row.values())) for row in islice(self, ROWS_SHOWN))
        body = "".join(f"<tr>{row}</tr>" for row in (head, *rows))
        return f"<table>{body}</table><p>{counted(len(self), 'row')}</p>"


def from_rows(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> Table:
    """The table has its columns even if there is no row."""
    return Table({name: [row[index] for row in rows] for index, name in enumerate(names)})
