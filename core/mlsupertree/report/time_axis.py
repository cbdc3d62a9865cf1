"""The scale under a tree. That of a dated tree has the present at its right end."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlsupertree.report.canvas import Canvas

HEIGHT = 24.0
_LEAST_GAP = 28.0  # between ticks, in points
_GRID, _BAR = "#e6e6e6", "#b9d7ea"


class TimeAxis(NamedTuple):
    present: float  # its position
    scale: float  # points for one unit of time
    oldest: float
    title: str

    def at(self, age: NDArray[np.float64]) -> NDArray[np.float64]:
        return self.present - age * self.scale

    @property
    def ticks(self) -> NDArray[np.float64]:
        power = 10.0 ** math.floor(math.log10(_LEAST_GAP / self.scale))
        step = power * min(k for k in (1, 2, 5, 10) if k * power * self.scale >= _LEAST_GAP)
        return step * np.arange(math.floor(self.oldest / step + 1e-9) + 1, dtype=np.float64)

    def draw(self, canvas: Canvas, top: float, y: float) -> None:
        """The axis at `y`, with lines up to `top`. It goes behind the tree, so draw it first."""
        ticks = self.ticks
        places, left = self.at(ticks).tolist(), self.present - self.oldest * self.scale
        canvas.lines([[(x, top), (x, y)] for x in places], 0.4, _GRID)
        canvas.lines([[(left, y), (self.present, y)], *([(x, y), (x, y + 3)] for x in places)], 0.6)
        for x, age in zip(places, ticks.tolist(), strict=True):
            canvas.text(x, y + 8, f"{age:g}", 6.5, align=0.5)
        canvas.text((left + self.present) / 2, y + 18, self.title, 7, align=0.5)

    def draw_bars(
        self, canvas: Canvas, ends: NDArray[np.float64], y: NDArray[np.float64], width: float
    ) -> None:
        """`ends` is two rows of ages."""
        left, right = self.at(ends)
        canvas.lines(np.stack([left, y, right, y], axis=1).reshape(-1, 2, 2), width, _BAR)


def draw_scale_bar(canvas: Canvas, left: float, y: float, scale: float) -> None:
    """For lengths that are no times. `scale` is the points in one of their units."""
    step = 10.0 ** math.floor(math.log10(100 / scale))
    length = step * max(k for k in (1, 2, 5) if k == 1 or k * step * scale <= 100)
    canvas.lines([[(left, y), (left + length * scale, y)]], 0.8)
    canvas.text(left + length * scale + 3, y, f"{length:g}", 6.5)
