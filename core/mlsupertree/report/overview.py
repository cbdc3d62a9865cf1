"""A tree that is too large for its names, whole on one page."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from mlsupertree.annotation.support import CONFIDENT
from mlsupertree.report import time_axis
from mlsupertree.report.canvas import DOUBT_INK, MARGIN, MUTED, PAGE_WIDTH, Canvas, fitted
from mlsupertree.report.layout import Ladderized
from mlsupertree.report.scene import Scene

TOP, HEIGHT, NAMES_WIDTH = 38.0, 640.0, 130.0
FONT, LINE = 5.5, 0.2


def overview(scene: Scene, lengths: bool) -> Canvas:
    layout, room = Ladderized(scene.tree).layout(), PAGE_WIDTH - 2 * MARGIN - NAMES_WIDTH
    lengths = lengths and scene.has_lengths
    deepest = float(layout.depth.max())
    x = MARGIN + room * (layout.depth / deepest if lengths else 1 - layout.level / layout.level[0])
    y, parent = TOP + HEIGHT * layout.row / layout.num_rows, layout.parent[1:]
    canvas = Canvas(PAGE_WIDTH, TOP + HEIGHT + MARGIN + time_axis.HEIGHT)
    if lengths and scene.time:
        axis = time_axis.TimeAxis(MARGIN + room, room / deepest, deepest, scene.time)
        axis.draw(canvas, TOP, TOP + HEIGHT + 3)
    elif lengths:
        time_axis.draw_scale_bar(canvas, MARGIN, TOP + HEIGHT + 10, room / deepest)
    across = np.column_stack([x[parent], y[1:], x[1:], y[1:]])
    down = np.column_stack([x[parent], y[parent], x[parent], y[1:]])
    doubtful = np.append(scene.support.values, np.nan)[scene.branch[layout.node[1:]]] < CONFIDENT
    # Smaller clades lie on top of each other, where any doubt would colour them all.
    tips = np.flatnonzero(layout.is_tip)
    least = int(len(tips) / HEIGHT) + 2
    doubtful &= scene.size[layout.node[1:]] >= least
    canvas.lines(_distinct(np.concatenate([down, across[~doubtful]])), LINE)
    canvas.lines(_distinct(across[doubtful]), 2.5 * LINE, DOUBT_INK)

    step = int(np.ceil(len(tips) * 1.2 * FONT / HEIGHT))
    for tip in tips[::step].tolist():
        name = scene.label(scene.tree.taxa[scene.tree.taxon[layout.node[tip]]])
        name = fitted(name, FONT, NAMES_WIDTH)
        canvas.text(MARGIN + room + 3, y[tip], name, FONT, italic=scene.italic)
    title = f"Overview of {len(tips):,} tips, of which one in {step:,} is named"
    canvas.text(MARGIN, MARGIN + 2, title, 7, bold=True)
    orange = f"A clade of {least:,} or more taxa is orange if its {scene.support.name} is below"
    for line, text in enumerate((f"{orange} {CONFIDENT}.", scene.rooting)):
        canvas.text(MARGIN, MARGIN + 13 + 8.5 * line, text, 6.5, colour=MUTED)
    return canvas


def _distinct(lines: NDArray[np.float64]) -> NDArray[np.float64]:
    """Of the lines that the eye cannot tell apart, one."""
    steps = np.unique(np.round(lines / LINE), axis=0)
    return LINE * steps[(steps[:, :2] != steps[:, 2:]).any(axis=1)].reshape(-1, 2, 2)
