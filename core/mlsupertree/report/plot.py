"""The figure of a tree, with a pie of concordance and conflict on each branch.

Sizes are in points. A panel fits a journal's full page. A larger tree is cut into panels: the
pages of a PDF, or the tiles of a PNG or SVG.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mlsupertree.annotation.support import CONFIDENT
from mlsupertree.notes import Notes
from mlsupertree.report import time_axis
from mlsupertree.report.brackets import Brackets
from mlsupertree.report.canvas import DOUBT_INK, INK, MARGIN, MUTED, PAGE_WIDTH, Canvas, text_width
from mlsupertree.report.formats import encoded
from mlsupertree.report.layout import Ladderized, Layout
from mlsupertree.report.legend import Legend, draw_pies
from mlsupertree.report.scene import Scene
from mlsupertree.report.time_axis import TimeAxis
from mlsupertree.trees.tree import NULL
from mlsupertree.writing.wording import probability

if TYPE_CHECKING:
    from mlsupertree.commands.supertree import Supertree

TREE_HEIGHT = 640.0
MOST_ROWS = 125
HEADING_HEIGHT = 14.0
LONGEST_LABEL = 60
MOST_TILED = 10_000  # tips, past which one sheet is too large for viewers


@dataclass(frozen=True)
class _Sizes:
    """What all the panels of a figure share."""

    pitch: float  # from one row to the next

    @property
    def font(self) -> float:
        return round(min(self.pitch * 0.98, 9.0), 1)

    @property
    def small_font(self) -> float:
        return round(min(self.font * 0.8, 6.5), 1)

    @property
    def radius(self) -> float:
        return min(self.pitch * 0.62, 5.5)

    @property
    def line(self) -> float:
        return min(self.pitch * 0.09, 0.9)


class _Panel:
    def __init__(
        self, scene: Scene, layout: Layout, sizes: _Sizes, numbers: dict[int, int], lengths: bool
    ) -> None:
        self.scene, self.layout, self.sizes, self.numbers = scene, layout, sizes, numbers
        self.heading = HEADING_HEIGHT if len(numbers) > 1 else 0.0
        self.tips = np.flatnonzero(layout.is_tip)
        self.labels = [self._label(node) for node in layout.node[self.tips].tolist()]
        # A folded subtree's branch is marked where it is folded, and not again on its own panel.
        self.marked = np.flatnonzero(scene.branch[layout.node[1:]] != NULL) + 1
        self.branches = scene.branch[layout.node[self.marked]]
        label_width = max(text_width(label, sizes.font) for label in self.labels) + 3 * sizes.radius
        names = [scene.clade_names[node] for node in layout.node.tolist()]
        self.brackets = Brackets(layout, names, sizes.font, PAGE_WIDTH / 3)
        label_width += self.brackets.width
        room = max(PAGE_WIDTH - 2 * MARGIN - label_width - sizes.radius, PAGE_WIDTH / 3)

        self.values = [_values(scene, branch) for branch in self.branches.tolist()]
        self.value_width = np.array(
            [max(text_width(text, sizes.small_font) for text in pair) for pair in self.values]
        )
        self.scale = 0.0
        self.axis: TimeAxis | None = None
        if lengths and scene.time:
            columns = scene.tree.node_columns
            oldest = float(columns.get("upper", columns["age"])[layout.node].max())
            self.scale = room / oldest
            self.axis = TimeAxis(MARGIN + sizes.radius + room, self.scale, oldest, scene.time)
            x = room - columns["age"][layout.node] * self.scale
        elif lengths and layout.depth.max() > 0:
            self.scale = room / layout.depth.max()
            x = layout.depth * self.scale
        else:
            x = self._cladogram(room)
        self.x = x + MARGIN + sizes.radius
        self.y = self.heading + sizes.pitch * (layout.row + 1)
        self.width = (
            (self.axis.present if self.axis else float(self.x.max())) + label_width + MARGIN
        )
        self.bottom = float(self.y.max()) + sizes.pitch
        self.height = self.bottom + (time_axis.HEIGHT if self.axis else 14 if self.scale else 0)

    def _label(self, node: int) -> str:
        if node in self.numbers:
            return f"Panel {self.numbers[node]} ({self.scene.size[node]:,} taxa)"
        name = self.scene.label(self.scene.tree.taxa[self.scene.tree.taxon[node]])
        half = LONGEST_LABEL // 2
        return name if len(name) <= LONGEST_LABEL else f"{name[:half]}…{name[1 - half :]}"

    def _cladogram(self, room: float) -> NDArray[np.float64]:
        """Tips in line, and each branch long enough for its pie and, room allowing, its numbers."""
        layout, radius = self.layout, self.sizes.radius
        needed = np.full(len(layout.node), radius)
        needed[self.marked] = 2 * radius + 3.4 + self.value_width
        reach = np.zeros(len(layout.node))
        for place in range(len(reach) - 1, 0, -1):
            parent = layout.parent[place]
            reach[parent] = max(reach[parent], reach[place] + needed[place])
        return (reach[0] - reach) * min(room / max(reach[0], 1), 1.3 if self.heading else 2.2)

    def draw(self, canvas: Canvas) -> None:
        if self.heading:
            top = int(self.layout.node[0])
            title = f"Panel {self.numbers[top]} of {len(self.numbers)}"
            canvas.text(MARGIN, self.heading / 2, title, 8, bold=True)
        if self.axis:
            self._draw_time(canvas, self.axis)
        self._draw_branches(canvas)
        self._draw_tips(canvas)
        self._draw_marks(canvas)
        if self.scene.flows:
            from mlsupertree.report.flow_marks import draw_flows

            x = self.x[1:] - 0.7 * (self.x[1:] - self.x[self.layout.parent[1:]])
            points = zip(
                self.layout.node[1:].tolist(), np.column_stack([x, self.y[1:]]), strict=True
            )
            draw_flows(canvas, self.scene.flows, dict(points), self.sizes.small_font)
        left = self.width - MARGIN - self.brackets.width
        self.brackets.draw(canvas, left, self.y[self.tips], self.sizes.pitch)
        if self.scale and not self.axis:
            time_axis.draw_scale_bar(canvas, self.x[0], self.height - 7, self.scale)

    def _draw_time(self, canvas: Canvas, axis: TimeAxis) -> None:
        axis.draw(canvas, self.heading + self.sizes.pitch / 2, self.bottom)
        if "lower" in (columns := self.scene.tree.node_columns):
            forks = ~self.layout.is_tip
            ends = np.array([columns["lower"], columns["upper"]])[:, self.layout.node[forks]]
            axis.draw_bars(canvas, ends, self.y[forks], self.sizes.pitch * 0.42)

    def _draw_branches(self, canvas: Canvas) -> None:
        x, y, parent = self.x, self.y, self.layout.parent[1:]
        across = np.stack([x[parent], y[1:], x[1:], y[1:]], axis=1).reshape(-1, 2, 2)
        unsupported = np.zeros(len(x), bool)
        unsupported[self.marked] = self.scene.shares[self.branches, 0] == 0
        low, high = y.copy(), y.copy()
        np.minimum.at(low, parent, y[1:])
        np.maximum.at(high, parent, y[1:])
        down = np.stack([x, low, x, high], axis=1)[~self.layout.is_tip].reshape(-1, 2, 2)
        canvas.lines(across[unsupported[1:]], self.sizes.line, MUTED, dashed=True)
        canvas.lines(across[~unsupported[1:]], self.sizes.line)
        canvas.lines(down, self.sizes.line, square=True)
        if self.scene.rooted or self.layout.node[0] != self.scene.tree.num_nodes - 1:
            canvas.lines([[(MARGIN, y[0]), (x[0], y[0])]], self.sizes.line)

    def _draw_tips(self, canvas: Canvas) -> None:
        sizes = self.sizes
        for place, label in zip(self.tips.tolist(), self.labels, strict=True):
            x, y = self.x[place], self.y[place]
            if self.layout.node[place] in self.numbers:
                far, half = x + 2.4 * sizes.radius, sizes.pitch * 0.48
                canvas.polygons([[(x, y), (far, y - half), (far, y + half)]], INK)
                canvas.text(far + 2, y, label, sizes.font, bold=True)
            elif self.scene.is_group[self.layout.node[place]]:
                if self.scene.size[self.layout.node[place]] > 1:
                    crown, half = self.x[self.layout.parent[place]], sizes.pitch * 0.42
                    canvas.polygons([[(crown, y), (x, y - half), (x, y + half)]], MUTED)
                canvas.text(x + 2, y, label, sizes.font)
            else:
                canvas.text(x + 2, y, label, sizes.font, italic=self.scene.italic)

    def _draw_marks(self, canvas: Canvas) -> None:
        """Counts are left off a branch too short for them. Support is not, for none means 1."""
        x, y, sizes = self.x[self.marked], self.y[self.marked], self.sizes
        room = x - self.x[self.layout.parent[self.marked]]
        radius = sizes.radius
        if self.scale:
            radius *= 0.75
        elif len(room):
            radius = min(radius, max(room.min() * 0.45, radius / 2))
        # Where the branch has room, its pie leaves the fork in view.
        back = np.minimum(radius + 0.9, room / 2)
        x, room = x - back, room - back
        draw_pies(canvas, np.column_stack([x, y]), radius, self.scene.shares[self.branches])
        fits = self.value_width + radius + 1.2 < room
        offset = sizes.small_font * 0.36 + sizes.line + 0.6
        doubtful = self.scene.support.values[self.branches] < CONFIDENT
        for at, (above, below) in enumerate(self.values):
            right, font = x[at] - radius - 0.6, sizes.small_font
            if above:
                colour = DOUBT_INK if doubtful[at] else INK
                canvas.text(right, y[at] - offset, above, font, align=1, colour=colour)
            if below and fits[at]:
                canvas.text(right, y[at] + offset, below, font, align=1, colour=MUTED)


def _values(scene: Scene, branch: int) -> tuple[str, str]:
    """What is written above and below a branch."""
    supports = [scene.support.values[branch]]
    supports += [] if scene.bootstrap is None else [scene.bootstrap[branch]]
    above = "/".join(probability(value) or "-" for value in supports)
    agree, *conflicts, _ = scene.counts[branch].tolist()
    below = f"{round(agree, 1):g}:{round(sum(conflicts), 1):g}" * scene.shows_counts
    return above * any(value < 1 for value in supports), below * (below != "0:0")


def _sheet(legend: Legend, panels: Sequence[_Panel]) -> Canvas:
    """Panels in reading order, on a sheet that is about square."""
    area = sum(panel.width * panel.height for panel in panels)
    widest = max(1.15 * math.sqrt(area), 2 * PAGE_WIDTH)
    corners, x, y, bottom, width = [], 0.0, legend.height, 0.0, legend.width
    for panel in panels:
        if x and x + panel.width > widest:
            x, y = 0.0, bottom + MARGIN
        corners.append((x, y))
        x, bottom = x + panel.width, max(bottom, y + panel.height)
        width = max(width, x)
    canvas = Canvas(width, bottom + MARGIN / 2)
    legend.draw(canvas)
    for panel, corner in zip(panels, corners, strict=True):
        canvas.origin = corner
        panel.draw(canvas)
    return canvas


def picture(result: Supertree, kind: str, lengths: bool | None) -> bytes:
    """`lengths` is as in `write_plot`. The same result always gives the same bytes."""
    scene, notes = Scene.of(result, intervals=bool(lengths)), Notes()
    lengths = bool(scene.time) if lengths is None else lengths
    if lengths and not scene.has_lengths:
        notes.warn("The tree has no branch lengths, so it is drawn as a cladogram.")
    if kind != "pdf" and len(scene.tree.tips) > MOST_TILED:
        from mlsupertree.report.overview import overview

        notes.warn(
            f"With more than {MOST_TILED:,} tips, a {kind.upper()} plot is an overview that names "
            "only some. A PDF plot names all."
        )
        return encoded([overview(scene, lengths)], kind)
    pages = Ladderized(scene.tree).pages(MOST_ROWS)
    rows = min(max(page.num_rows for page in pages), MOST_ROWS)
    sizes = _Sizes(min(TREE_HEIGHT / rows, 15.0))
    numbers = {int(page.node[0]): number for number, page in enumerate(pages, 1)}
    legend = Legend(scene)
    panels = (_Panel(scene, page, sizes, numbers, lengths) for page in pages)
    sheets = ([panel] for panel in panels) if kind == "pdf" else [list(panels)]
    return encoded((_sheet(legend, each) for each in sheets), kind)
