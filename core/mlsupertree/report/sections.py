"""A finding of a run: a line at the top of its page, and a table further down."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

MOST_ROWS = 100
MOST_EXAMPLES = 4


@dataclass(frozen=True)
class Link:
    """Text that leads to a node of the drawn tree, or shows a source tree on it."""

    text: str
    node: int | None = None
    source: int | None = None


class Column(NamedTuple):
    """A cell is a value, a `Link`, or a list of links. `meaning` explains the heading."""

    heading: str
    cells: Sequence[Any] | NDArray[Any]
    meaning: str = ""


@dataclass(frozen=True, eq=False)
class Section:
    """Without rows, it is only its `headline`. The option `whole` writes all `total` rows."""

    id: str
    title: str
    headline: str
    text: str = ""
    columns: Sequence[Column] = ()
    total: int = 0
    whole: str = ""
    examples: Iterable[Any] = ()
    alarming: bool = True

    @property
    def rows(self) -> list[tuple[Any, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))

    @property
    def first_examples(self) -> list[Any]:
        return [*dict.fromkeys(self.examples)][:MOST_EXAMPLES]
