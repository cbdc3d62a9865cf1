"""The pies of a plot, and the words that explain its marks."""

from __future__ import annotations

import textwrap

import numpy as np
from numpy.typing import NDArray

from mlsupertree.report.canvas import MARGIN, MUTED, Canvas, text_width
from mlsupertree.report.scene import COLOURS, SLICES, Scene


class Legend:
    """Only what is drawn is listed. An entry has its words and its pie."""

    def __init__(self, scene: Scene) -> None:
        self.title, self.caption = scene.pie_title, _caption(scene)
        pies = zip(SLICES, np.eye(len(SLICES)), np.sum(scene.shares, 0), strict=True)
        self.entries = [(words, pie) for words, pie, is_drawn in pies if is_drawn]
        if not scene.shares.any(axis=1).all():
            self.entries.append(("none can decide", np.zeros(len(SLICES))))
        keys = sum(text_width(words, 7) + 16 for words, _ in self.entries)
        keys += text_width(self.title, 7.9) + 6
        self.width = max(keys, *(text_width(line, 6.5) for line in self.caption)) + 2 * MARGIN
        self.height = MARGIN + 11 + 8.5 * len(self.caption)

    def draw(self, canvas: Canvas) -> None:
        x, y = MARGIN, MARGIN + 2
        canvas.text(x, y, self.title, 7, bold=True)
        x += text_width(self.title, 7.9) + 6
        for words, pie in self.entries:
            draw_pies(canvas, np.array([[x + 3.5, y]]), 3.5, pie[None])
            canvas.text(x + 9, y, words, 7)
            x += text_width(words, 7) + 16
        for number, line in enumerate(self.caption):
            canvas.text(MARGIN, y + 11 + 8.5 * number, line, 6.5, colour=MUTED)


def _caption(scene: Scene) -> list[str]:
    support = scene.support.name + " / bootstrap support" * (scene.bootstrap is not None)
    numbers = f"Above a branch: its {support}, if below 1."
    numbers += " Below it: how many agree : conflict." * scene.shows_counts
    dashes = "No source tree supports a dashed branch. " * bool((scene.shares[:, 0] == 0).any())
    bars = "Bars are the 95% intervals of the ages." * ("lower" in scene.tree.node_columns)
    flows = "Arrows and f-numbers mark signs of gene flow. " * bool(scene.flows)
    return [numbers, *textwrap.wrap(dashes + flows + scene.stars + scene.rooting + bars, 135)]


def draw_pies(
    canvas: Canvas, centres: NDArray[np.float64], radius: float, shares: NDArray[np.float64]
) -> None:
    ends = shares.cumsum(axis=1)
    canvas.circles(centres[ends[:, -1] == 0], radius * 0.55, MUTED, radius / 8)
    canvas.circles(centres[ends[:, -1] > 0], radius, "white", radius / 6)
    for colour, share, end in zip(COLOURS, shares.T, ends.T, strict=True):
        canvas.wedges(centres[share > 0], radius, (end - share)[share > 0], end[share > 0], colour)
