"""Bar charts of the conflict: quartets round single branches, and votes on named clades."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mlsupertree.annotation.clade_votes import VOTES
from mlsupertree.annotation.support import CONFIDENT
from mlsupertree.errors import OptionError, listed
from mlsupertree.report.canvas import INK, MARGIN, MUTED, PAGE_WIDTH, Canvas, fitted, text_width
from mlsupertree.report.formats import encoded, plot_kind
from mlsupertree.report.layout import printable
from mlsupertree.report.scene import COLOURS
from mlsupertree.splits.concordance import first_siblings
from mlsupertree.table import Table
from mlsupertree.trees.sums import clade_sizes
from mlsupertree.writing.files import Destination, atomic_binary
from mlsupertree.writing.wording import probability

if TYPE_CHECKING:
    from mlsupertree.commands.supertree import Supertree

COLUMNS, MOST_DOUBTFUL, FEWEST = 4, 24, 4
CHART_HEIGHT, BARS_HEIGHT = 150.0, 60.0
VOTE_COLOURS = (COLOURS[0], "#8ecbf0", "#8a8f96", "#f5c98f", COLOURS[2], "#e6e8ea")


def write_bars(draw: Callable[[], Canvas], path: Destination, kind: str | None) -> None:
    kind = plot_kind(path, kind)
    content = encoded([draw()], kind)
    with atomic_binary(path) as stream:
        stream.write(content)


def quartet_bars(result: Supertree) -> Canvas:
    """A small chart for each branch. Under any criterion, the source trees' quartets count."""
    branches, tree = dict(result.branches.columns), result.topology
    if "q1" not in branches:
        from mlsupertree.methods.quartets.coalescent import branch_quartets
        from mlsupertree.methods.quartets.objective import Quartets

        counted = branch_quartets(Quartets(result.profile), tree).columns
        branches |= {name: column[result.branch_nodes] for name, column in counted.items()}
    chosen, which = _chosen(result, Table(branches))
    clades = {row["branch"]: row["clade"] for row in result.clade_votes or ()}
    caption = [
        which,
        "A branch joins the subtrees A and B to C and D. Bars are the shares of the quartets "
        "for it and for its two rivals. Under lineage sorting alone,",
        "the rivals are equally frequent, and neither is above the dashed line at a third. "
        "pp is the local posterior probability.",
    ]
    width, top = (PAGE_WIDTH - 2 * MARGIN) / COLUMNS, MARGIN + 34
    canvas = Canvas(PAGE_WIDTH, top + CHART_HEIGHT * math.ceil(len(chosen) / COLUMNS))
    for number, line in enumerate(caption):
        canvas.text(MARGIN, MARGIN + 2 + 9 * number, line, 6.5, colour=MUTED if number else INK)
    sizes, sibling = clade_sizes(tree), first_siblings(tree)
    for place, row in enumerate(chosen):
        node = result.branch_nodes[row]
        b, c = sizes[node - 1], sizes[sibling[node]]
        around = sizes[node] - b, b, c, len(tree.tips) - sizes[node] - c
        canvas.origin = MARGIN + width * (place % COLUMNS), top + CHART_HEIGHT * (place // COLUMNS)
        values = {name: column[row] for name, column in branches.items()}
        _draw_chart(canvas, values, around, clades.get(values["branch"], ""), width - 10)
    return canvas


def _chosen(result: Supertree, branches: Table) -> tuple[list[int], str]:
    """Rows of the table, and a sentence that says which they are."""
    row_of = {name: row for row, name in enumerate(branches["branch"])}
    if asked := [
        part.strip() for each in result.options["bar_branches"] for part in each.split(",")
    ]:
        if unknown := [name for name in asked if name not in row_of]:
            raise OptionError(
                "not-computed",
                f"--bar-branches names what is no branch: {listed(map(repr, unknown))}. The tree "
                f"has {len(row_of):,}, which --branches lists as b1, b2 and so on.",
            )
        return [row_of[name] for name in dict.fromkeys(asked)], "The chosen branches."
    if named := [row_of[row["branch"]] for row in result.clade_votes or () if row["branch"]]:
        return [*dict.fromkeys(named)], "The branches of the named clades that are in the tree."
    q1, q2, q3, support = (np.asarray(branches[name]) for name in ("q1", "q2", "q3", "pp1"))
    doubtful, which = (
        (support < CONFIDENT) & np.isfinite(q1),
        f"The branches with pp below {CONFIDENT}",
    )
    if result.gene_flow_found is not None:
        doubtful |= np.isin(result.branch_nodes, result.gene_flow_found.crossed)
        which += ", or that gene flow crosses"
    if np.isnan(q1).all():
        return [], "No quartet resolves any branch of this tree."
    order = np.lexsort((q1 - np.maximum(q2, q3), ~doubtful))[: np.isfinite(q1).sum()]
    count = int(np.clip(doubtful.sum(), FEWEST, MOST_DOUBTFUL))
    if doubtful.sum() < min(FEWEST, len(order)):
        which = f"{which}, and then those" if doubtful.any() else "The branches"
        which += " with the narrowest lead over a rival"
    elif count < doubtful.sum():
        which += f": the {count} of {doubtful.sum():,} with the narrowest lead over a rival"
    return order[:count].tolist(), which + "."


def _draw_chart(
    canvas: Canvas, branch: Mapping[str, Any], sizes: Sequence[int], name: str, width: float
) -> None:
    canvas.text(0, 4, _fitted(f"{branch['branch']}  {name}", 8.3, width), 7.5, bold=True)
    if np.isnan(branch["q1"]):
        canvas.text(0, 14, "No quartet resolves it.", 6, colour=MUTED)
        return
    facts = f"pp {probability(branch['pp1'])}, {branch['effective_genes']:,.0f} genes"
    canvas.text(0, 14, facts, 6, colour=MUTED)
    if not np.isnan(p := branch.get("rivals_p", np.nan)):
        canvas.text(0, 22, f"p = {p:.1g} for equal rivals", 6, colour=MUTED)
    left, bottom, step = 14.0, 34 + BARS_HEIGHT, (width - 14) / 3
    for j, label in enumerate(("AB|CD", "AC|BD", "AD|BC")):
        middle, height = left + step * (j + 0.5), BARS_HEIGHT * branch[f"q{j + 1}"]
        _box(canvas, middle - 0.36 * step, bottom - height, 0.72 * step, height, COLOURS[j])
        # A number stays clear of the dashed line.
        y = BARS_HEIGHT / 3 if 0 < BARS_HEIGHT / 3 - height < 8 else height
        canvas.text(middle, bottom - y - 4, f"{branch[f'q{j + 1}']:.2f}", 6, align=0.5)
        canvas.text(middle, bottom + 6, label, 6, align=0.5, bold=not j)
    third = bottom - BARS_HEIGHT / 3
    canvas.lines([[(left, bottom - BARS_HEIGHT), (left, bottom), (width, bottom)]], 0.5)
    canvas.lines([[(left, third), (width, third)]], 0.5, dashed=True)
    for share, tick in (0, "0"), (1 / 3, "1/3"), (1, "1"):
        canvas.text(left - 2, bottom - share * BARS_HEIGHT, tick, 5.5, align=1, colour=MUTED)
    for line, (key, size) in enumerate(zip("abcd", sizes, strict=True)):
        y, more = bottom + 17 + 8 * line, f" + {size - 1:,}" * bool(size > 1)
        taxon = _fitted(branch[f"taxon_{key}"], 6, width - 8 - text_width(more, 6))
        canvas.text(0, y, key.upper(), 6, bold=True)
        canvas.text(8, y, taxon + more, 6)


def clade_bars(result: Supertree, votes: Table) -> Canvas:
    """A bar for each clade, divided among the source trees' votes."""
    names = [_fitted(name, 8, PAGE_WIDTH / 3) for name in votes["clade"]]
    left = MARGIN + max(text_width(name, 8) for name in names) + 6
    room, top, pitch = PAGE_WIDTH - left - 62, MARGIN + 28, 16.0
    canvas = Canvas(PAGE_WIDTH, top + pitch * len(names) + MARGIN)
    x, kinds = MARGIN, [*VOTES, "lack_taxa"]
    for words, colour in zip(
        (f"{result.SOURCE_NOUN.capitalize()}s:", *kinds), ("", *VOTE_COLOURS), strict=True
    ):
        if colour:
            _box(canvas, x, MARGIN - 1.5, 7, 7, colour)
        canvas.text(x + 10 * bool(colour), MARGIN + 2, words.replace("_", " "), 7, bold=not colour)
        x += text_width(words, 7) + 18
    strong = f"A strong branch has support of {result.options['strong_support']:g}% or more"
    note = f"{strong}, or no value. A tree is weakly against a clade if only weak branches are."
    canvas.text(MARGIN, MARGIN + 13, note, 6.5, colour=MUTED)
    if any(votes["for_by_absence"]):
        note = "A line runs under the trees that are for a clade, but lack the taxa that break it."
        canvas.text(MARGIN, MARGIN + 21.5, note, 6.5, colour=MUTED)
    states = {"yes": "in the tree", "no": "not in the tree", "open": "left open"}
    for place, (name, row) in enumerate(zip(names, votes, strict=True)):
        x, y, total = left, top + pitch * (place + 0.5), sum(row[kind] for kind in kinds)
        canvas.text(left - 4, y, name, 8, align=1)
        for kind, colour in zip(kinds, VOTE_COLOURS, strict=True):
            width, count = room * row[kind] / total, f"{row[kind]:,.0f}"
            _box(canvas, x, y - 5.5, width, 11, colour)
            if text_width(count, 6.5) + 2 < width:
                ink = INK if kind.startswith(("weakly", "lack")) else "white"
                canvas.text(x + width / 2, y, count, 6.5, align=0.5, colour=ink)
            x += width
        if absent := room * row["for_by_absence"] / total:
            canvas.lines([[(left, y + 7), (left + absent, y + 7)]], 1.2)
        canvas.text(x + 4, y, states.get(row["in_tree"], row["in_tree"]), 7, colour=MUTED)
    return canvas


def _box(canvas: Canvas, x: float, y: float, width: float, height: float, colour: str) -> None:
    canvas.polygons([[(x, y), (x + width, y), (x + width, y + height), (x, y + height)]], colour)


def _fitted(name: str, size: float, room: float) -> str:
    return fitted(printable(name.replace("_", " ")), size, room)
