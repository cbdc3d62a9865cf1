"""A sheet to draw on, in points from its top left corner. It only records what is drawn."""

from __future__ import annotations

import unicodedata
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

PAGE_WIDTH = 510.0  # 180 mm
MARGIN = 8.0
INK, MUTED, DOUBT_INK = "#1a1a1a", "#666666", "#b04500"
FAMILIES = ("Arial", "Helvetica", "Liberation Sans", "DejaVu Sans")
DASHES = (2.5, 1.5)  # in widths of the line
_CAP_HEIGHT = 0.72
# Of the printable ASCII characters, in hundredths of an em, in the widest of the families. So a
# layout needs no font, fits each of them, and is the same on every machine.
_WIDTHS = (
    "32 40 46 84 64 95 78 27 39 39 50 84 32 36 32 34 64 64 64 64 64 64 64 64 64 64 34 34 84 84 "
    "84 53 100 68 69 70 77 63 58 77 75 29 29 66 56 86 75 79 60 79 69 63 61 73 68 99 69 61 69 39 "
    "34 39 84 50 50 61 63 55 63 62 35 63 63 28 28 58 28 97 63 61 63 63 41 52 39 63 59 82 59 59 "
    "52 64 34 64 84 "
)


Words = list[tuple[float, float, str]]  # each with the place of its baseline


class Shapes(NamedTuple):
    """`points` is shapes x points x 2. The first are `straight`, and the rest cubic curves."""

    points: NDArray[np.float64]
    straight: int
    fill: str | None
    edge: str | None = None
    width: float = 0.0
    dashed: bool = False
    square: bool = False  # whether the ends of a line reach half its width beyond their points


class Style(NamedTuple):
    colour: str
    size: float
    italic: bool
    bold: bool
    align: float  # 0 for left, 0.5 for centre and 1 for right


@cache
def _ems(character: str) -> float:
    plain = unicodedata.normalize("NFKD", character)[0]
    if " " <= plain <= "~" and character != "…":
        return int(_WIDTHS.split()[ord(plain) - ord(" ")]) / 100
    return 0.75 if character.isalpha() and unicodedata.east_asian_width(character) != "W" else 1.0


def text_width(text: str, size: float) -> float:
    return size * sum(map(_ems, text))


def fitted(whole: str, size: float, room: float) -> str:
    """Without as much of its end as does not fit."""
    text = whole
    while text and text_width(text + "…" * (text != whole), size) > room:
        text = text[: min(len(text) - 1, 200)]
    return text + "…" * (text != whole)


class Canvas:
    """`origin` is added to every position. All `words` lie above all `shapes`."""

    def __init__(self, width: float, height: float) -> None:
        self.width, self.height, self.origin = float(width), float(height), (0.0, 0.0)
        self.shapes: list[Shapes] = []
        self.words: dict[Style, Words] = {}

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: float,
        *,
        align: float = 0.0,
        colour: str = INK,
        italic: bool = False,
        bold: bool = False,
    ) -> None:
        """Text whose capitals are centred on `y`."""
        word = self.origin[0] + x, self.origin[1] + y + size * _CAP_HEIGHT / 2, text
        self.words.setdefault(Style(colour, size, italic, bold, align), []).append(word)

    def lines(
        self,
        points: ArrayLike,
        width: float,
        colour: str = INK,
        *,
        dashed: bool = False,
        square: bool = False,
    ) -> None:
        """`points` is lines x corners x 2."""
        if len(corners := self._placed(points)):
            self.shapes.append(
                Shapes(corners, corners.shape[1], None, colour, width, dashed, square)
            )

    def polygons(self, points: ArrayLike, colour: str) -> None:
        if len(corners := self._placed(points)):
            self.shapes.append(Shapes(corners, corners.shape[1], colour))

    def wedges(
        self, centres: ArrayLike, radius: float, begin: ArrayLike, end: ArrayLike, colour: str
    ) -> None:
        """Slices of pies, from `begin` to `end` in turns clockwise from noon."""
        if len(middles := self._placed(centres).reshape(-1, 1, 2)):
            outline = np.concatenate([middles, middles + radius * _arcs(begin, end)], axis=1)
            self.shapes.append(Shapes(outline, 2, colour))

    def circles(self, centres: ArrayLike, radius: float, edge: str, width: float) -> None:
        if len(middles := self._placed(centres).reshape(-1, 1, 2)):
            outline = middles + radius * _arcs([0.0], [1.0])
            self.shapes.append(Shapes(outline, 1, "white", edge, width))

    def _placed(self, points: ArrayLike) -> NDArray[np.float64]:
        corners = np.asarray(points, float)
        return corners + self.origin if corners.size else corners


def _arcs(begin: ArrayLike, end: ArrayLike) -> NDArray[np.float64]:
    """The 13 control points of four cubic curves along each arc of the unit circle."""
    angles = 2 * np.pi * np.linspace(begin, end, 5, axis=1)  # type: ignore[arg-type]
    on_circle = np.stack([np.sin(angles), -np.cos(angles)], axis=2)
    handle = 4 / 3 * np.tan((angles[:, 1] - angles[:, 0]) / 4)
    tangent = np.stack([np.cos(angles), np.sin(angles)], axis=2) * handle[:, None, None]
    points = np.stack([on_circle - tangent, on_circle, on_circle + tangent], axis=2)
    return points.reshape(len(angles), 15, 2)[:, 1:-1]
