"""The overlap graph, laid out so that trees that share many taxa lie close."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import minimum_spanning_tree, shortest_path

from mlsupertree.diagnostics.audit import Audit
from mlsupertree.diagnostics.occupancy import OverlapGraph
from mlsupertree.errors import counted

MOST_NODES = 150
MOST_LABELS = 40
EDGES_PER_NODE = 3
WIDTH, HEIGHT, BORDER = 560, 400, 34
SWEEPS = 150


def overlap_network(audit: Audit) -> dict[str, Any] | None:
    """The nodes and edges of templates/check.html's figure."""
    sizes, group = audit.incidence.num_tips, audit.study_group
    order = np.argsort(-sizes, kind="stable")
    if not len(order := order[group[order] > 0]):  # A tree without a vote joins nothing.
        return None
    # Each group's largest tree comes first, so that no group is hidden.
    leads = np.zeros(len(order), bool)
    leads[np.unique(group[order], return_index=True)[1]] = True
    trees = np.sort(order[np.argsort(~leads, kind="stable")][:MOST_NODES])
    graph = OverlapGraph.of(audit.incidence.take(trees))
    shared = np.zeros((len(trees), len(trees)))
    shared[graph.first, graph.second] = shared[graph.second, graph.first] = graph.shared

    # The spanning forest keeps joined whatever is joined.
    drawn = minimum_spanning_tree(np.where(shared > 0, 1 / np.maximum(shared, 1), 0)).toarray() > 0
    np.put_along_axis(drawn, np.argsort(-shared, kind="stable")[:, :EDGES_PER_NODE], True, axis=1)
    drawn = np.triu((drawn | drawn.T) & (shared > 0))
    likeness = shared / np.sqrt(np.outer(sizes[trees], sizes[trees]).clip(1))
    x, y = _positions(np.where(shared > 0, 1.3 - likeness, 0)).round(1).T.tolist()

    names, fewest = [audit.studies.names[tree] for tree in trees], 2 - audit.profile.rooted
    edges = [
        {
            "ends": (f"{x[a]} {y[a]}", f"{x[b]} {y[b]}"),
            "width": round(0.6 + 3.4 * (shared[a, b] / shared.max()) ** 2, 2),
            "weak": shared[a, b] < fewest,
            "title": f"{names[a]} and {names[b]}: {counted(int(shared[a, b]), 'taxon', 'taxa')}",
        }
        for a, b in np.argwhere(drawn).tolist()
    ]
    largest = 13 if len(trees) <= MOST_LABELS else 7
    labels: dict[int, str] = {}
    for at in np.argsort(-sizes[trees], kind="stable").tolist()[:MOST_LABELS]:
        label = names[at] if len(names[at]) <= 20 else f"…{names[at][-19:]}"
        if all(
            abs(y[at] - y[other]) > 13 or abs(x[at] - x[other]) > 3.2 * len(label + text)
            for other, text in labels.items()
        ):
            labels[at] = label
    nodes = [
        {
            "x": x[at],
            "y": y[at],
            "radius": round(max(2.5, largest * (sizes[tree] / sizes.max()) ** 0.5), 1),
            "in_main_group": group[tree] == 1,
            "label": labels.get(at, ""),
            "title": f"{names[at]}: {counted(int(sizes[tree]), 'taxon', 'taxa')}",
        }
        for at, tree in enumerate(trees.tolist())
    ]
    which = audit.studies.plural()
    which = which if len(trees) == len(order) else f"{MOST_NODES} largest {which}"
    caption = (
        f"Each of the {which} with a vote is a disc, sized by its taxa and joined to those with "
        "which it shares most. Point at a disc or a line for its numbers."
        + " A dashed line is a single shared taxon." * any(edge["weak"] for edge in edges)
        + " Red discs share too few taxa with the blue ones to be joined." * bool(group.max() > 1)
    )
    return {"nodes": nodes, "edges": edges, "caption": caption, "size": (WIDTH, HEIGHT)}


def _positions(lengths: NDArray[np.float64]) -> NDArray[np.float64]:
    """Points whose distances fit the graph's path lengths, by stress majorisation."""
    distance = shortest_path(lengths, directed=False)
    joined = np.isfinite(distance)
    distance[~joined] = 1.3 * distance[joined].max() + 0.5
    distance += 0.6  # Keeps apart even trees of the same taxa.
    points = np.random.RandomState(0).normal(size=(len(distance), 2))
    for _ in range(SWEEPS):
        apart = points[:, None] - points
        pull = distance / np.linalg.norm(apart, axis=2).clip(1e-9)
        points = (pull[..., None] * apart).mean(axis=1)
    points = points @ np.linalg.eigh(points.T @ points)[1][:, ::-1]  # The long axis lies across.
    low, high = points.min(axis=0), points.max(axis=0)
    room = np.array([WIDTH - 4 * BORDER, HEIGHT - 2 * BORDER])
    scale = room / np.maximum(high - low, max((high - low).max() / 2, 1e-9))
    return (points - (low + high) / 2) * scale + (WIDTH / 2, HEIGHT / 2)
