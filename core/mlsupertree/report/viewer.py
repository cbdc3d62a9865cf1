"""The tree of a page: the data of its scripts, and links to its nodes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlsupertree.annotation.support import CONFIDENT
from mlsupertree.report.layout import Ladderized
from mlsupertree.report.scene import WEAK, Scene
from mlsupertree.report.sections import Link
from mlsupertree.trees.spans import first_nodes
from mlsupertree.trees.tree import NULL

SCRIPTS = "model.js", "drawing.js", "sources.js", "details.js", "controls.js", "saving.js"


class Viewer:
    """Nodes are numbered as in `layout`. A taxon's `tags` follow its name, and `notes` say why."""

    def __init__(self, scene: Scene) -> None:
        self.scene, self.layout = scene, Ladderized(scene.tree).layout()
        self.place = np.argsort(self.layout.node)  # of each node of the scene's tree
        self.tips = np.flatnonzero(self.layout.is_tip)
        self.branch = scene.branch[self.layout.node]
        self.support = np.append(scene.support.values, np.nan)[self.branch]
        self.tags: dict[int, str] = {}
        self.notes: dict[int, list[str]] = defaultdict(list)

    @cached_property
    def taxon_rows(self) -> NDArray[np.intp]:
        """The row of the tip that shows each taxon."""
        tree, holder = self.scene.tree, self.scene.holder
        rows = np.zeros(len(tree.taxa), np.intp)
        rows[tree.taxon[self.layout.node[self.tips]]] = np.arange(len(self.tips))
        return rows if holder is None else rows[holder]

    @cached_property
    def _row_of(self) -> dict[str, int]:
        return dict(zip(self.scene.tree.taxa, self.taxon_rows.tolist(), strict=False))

    @cached_property
    def _labels(self) -> list[str]:
        tree = self.scene.tree
        taxa = tree.taxon[self.layout.node].tolist()
        return ["" if taxon == NULL else self.scene.label(tree.taxa[taxon]) for taxon in taxa]

    @cached_property
    def _last(self) -> NDArray[np.int64]:
        """The last node of each subtree, which is a tip."""
        spans = np.arange(len(self.place)) - first_nodes(self.scene.tree.parent)
        return np.arange(len(self.place)) + spans[self.layout.node]

    def taxon(self, name: str, tag: str = "", note: str = "") -> Link:
        """With a `tag`, the taxon is also marked on the tree."""
        if name not in self._row_of:
            return Link(name)
        tip = int(self.tips[self._row_of[name]])
        if tag:
            self.tags.setdefault(tip, tag)
            self.notes[tip].append(note)
        return Link(self.scene.label(name), tip)

    def node(self, node: int) -> Link:
        """A clade goes by its name, or else by its first and last tip."""
        if self.layout.level[node] == 0:
            return Link(self._labels[node], node)
        first, last = int(self.tips[np.searchsorted(self.tips, node)]), int(self._last[node])
        in_tree = self.layout.node[node]
        size, ends = self.scene.size[in_tree], (self._labels[first], self._labels[last])
        if first == last:
            return Link(ends[0], node)
        if size == 2:
            return Link(" + ".join(ends), node)
        name = self.scene.clade_names[in_tree] or " to ".join(ends)
        return Link(f"{name} ({size:,} taxa)", node)

    def ancestor(self, names: Iterable[str]) -> int:
        """The last common ancestor of the taxa, as the tree is drawn."""
        rows = [self._row_of[name] for name in names if name in self._row_of]
        first, last = self.tips[[min(rows, default=0), max(rows, default=-1)]]
        return int(np.flatnonzero(self._last[: first + 1] >= last)[-1])

    def data(self) -> dict[str, Any]:
        scene, layout = self.scene, self.layout
        place, names = [*self.place.tolist(), NULL], scene.clade_names
        ages = scene.tree.node_columns.get("age")
        # Rounding must make no branch look sure, and none unsupported.
        support = np.floor(self.support * 1000 + 1e-9) / 1000
        shares = np.where(scene.shares > 0, scene.shares.round(3).clip(0.001), 0)
        return {
            "rooted": scene.rooted,
            "time": scene.time,
            "italic": scene.italic,
            "confident": CONFIDENT,
            "weak": WEAK,
            "supportName": scene.support.name,
            "parent": layout.parent.tolist(),
            "depth": _short(layout.depth),
            "age": None if ages is None else _short(ages[layout.node]),
            "label": self._labels,
            "clades": {place[node]: name for node, name in enumerate(names) if name},
            "support": np.where(np.isnan(support), NULL, support).tolist(),
            "tags": self.tags,
            "notes": self.notes,
            "flows": [
                (flow.name, place[flow.donor], place[flow.recipient], flow.directed)
                for flow in scene.flows
            ],
            "groups": {
                node: int(scene.size[layout.node[node]])
                for node in np.flatnonzero(scene.is_group[layout.node]).tolist()
            },
            "branch": self.branch.tolist(),
            "shares": shares.tolist(),
        }


def _short(values: NDArray[np.float64]) -> list[float]:
    return [float(f"{value:.5g}") for value in values.tolist()]
