"""What a result keeps of its dating: enough for intervals, and to date other trees alike."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlsupertree.annotation.branches import interior_branches
from mlsupertree.annotation.lengths import fit_lengths
from mlsupertree.annotation.rooting import RootPlace
from mlsupertree.annotation.same_root import place_like
from mlsupertree.arrays import Floats, significant
from mlsupertree.dating.order import with_ages
from mlsupertree.dating.root import rooted_on
from mlsupertree.dating.timescale import Evidence, Timescale
from mlsupertree.jobs import job_seed
from mlsupertree.table import Table
from mlsupertree.trees import surgery
from mlsupertree.trees.spans import first_nodes, last_tips
from mlsupertree.trees.sums import clade_sizes
from mlsupertree.trees.tree import NULL, Forest, Tree

INTERVAL = 0.95
_DRAWS = 400
_MOST_LISTED = 20  # source trees in one cell


@dataclass(frozen=True, eq=False)
class Dating:
    """`tree` is rooted and not yet dated. Its column "origin" is each node in the `topology`."""

    tree: Tree
    topology: Tree
    root: RootPlace | None  # on `topology`, unless that has the `ROOT` tip
    evidence: Evidence  # with what was learned on `tree`
    source_names: tuple[str, ...]
    age: Floats
    seed: int
    relative: bool  # whether the root's age is just 1

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}  # and no caches

    @cached_property
    def _timescale(self) -> Timescale:
        return Timescale(self.tree, self.evidence, self.seed)

    @cached_property
    def intervals(self) -> NDArray[np.float64]:
        """The lower and upper ends for each node of `tree`. They always hold its age."""
        draws = np.array([age.astype(np.float32) for age in self._timescale.draws(_DRAWS)])
        ends = np.quantile(draws, [(1 - INTERVAL) / 2, (1 + INTERVAL) / 2], axis=0)
        ends = significant(ends.ravel(), 4).reshape(2, -1)
        return np.array([np.minimum(ends[0], self.age), np.maximum(ends[1], self.age)])

    def sample(self, topologies: Forest, seed: int) -> Forest:
        """Roots each canonical tree as the result is rooted, and draws its ages."""
        trees = []
        for index, topology in enumerate(topologies):
            tree = self._rooted(topology)
            age = next(Timescale(tree, self.evidence, job_seed(seed, index)).draws(1))
            trees.append(with_ages(tree, age))
        forest = Forest.of(trees)
        return surgery.with_taxa(forest, filter(None, forest.taxa), keep_root=True)

    def _rooted(self, topology: Tree) -> Tree:
        if self.evidence.dated is None:
            topology = self._with_lengths(topology)
        place = self.root and place_like(self.topology, self.root, topology)
        return rooted_on(topology, None if place is None else place.node)

    def _with_lengths(self, topology: Tree) -> Tree:
        """Those that suit the lengths from which the result was dated."""
        fitted = fit_lengths(topology, surgery.as_forest(self.topology), np.ones(1))
        return topology if fitted is None else replace(topology, length=fitted.length)

    @property
    def table(self) -> Table:
        """A row for each interior node and extinct tip, from the root down."""
        tree, timescale = self.tree, self._timescale
        nodes = np.flatnonzero(self.age > 0)[::-1]
        basis = np.full(tree.num_nodes, "prior", dtype=object)
        basis[timescale.is_lent] = "lengths"
        basis[timescale.is_read | (tree.taxon != NULL)] = "sources"
        basis[timescale.bounds.nodes] = "calibration"
        branch = np.full(self.topology.num_nodes + 1, None, dtype=object)
        rows = interior_branches(self.topology)
        branch[rows] = [f"b{row + 1}" for row in range(len(rows))]
        names = np.array(tree.taxa, dtype=object)
        last_tip = last_tips(tree.taxon)
        name = {key: tree.node_columns[key][nodes] for key in tree.node_columns.keys() & {"name"}}
        return Table(
            {
                "node": [f"n{row + 1}" for row in range(len(nodes))],
                **name,
                "age": self.age[nodes],
                "lower": self.intervals[0, nodes],
                "upper": self.intervals[1, nodes],
                "basis": basis[nodes],
                "taxon_a": names[tree.taxon[first_nodes(tree.parent)[nodes]]],
                "taxon_b": names[tree.taxon[last_tip[nodes]]],
                "clade_size": clade_sizes(tree)[nodes],
                "branch": branch[tree.branch_columns["origin"][nodes]],
                **{key: column[nodes] for key, column in self._source_columns().items()},
            }
        )

    def _source_columns(self) -> dict[str, NDArray[Any]]:
        """The sources' own ages. Only those in another unit are converted."""
        timescale, size, dated = self._timescale, self.tree.num_nodes, self.evidence.dated
        count, texts = np.zeros(size, np.int64), np.full(size, None, dtype=object)
        youngest, oldest = np.full((2, size), np.nan)
        if dated is not None and timescale.consensus is not None:
            readings = timescale.consensus.readings
            age = readings.age * timescale.factor[readings.source]
            count = np.bincount(readings.node, minlength=size)
            np.fmin.at(youngest, readings.node, age)
            np.fmax.at(oldest, readings.node, age)
            tree = dated.index[dated.leader[readings.source]]
            order = np.lexsort((tree, readings.node))
            for node, end in zip(np.flatnonzero(count), np.cumsum(count[count > 0]), strict=True):
                some = order[end - count[node] : end][:_MOST_LISTED]
                cells = [f"{self.source_names[tree[at]]}={age[at]:.4g}" for at in some]
                texts[node] = "; ".join(cells + ["..."] * int(count[node] > _MOST_LISTED))
        return {"sources": count, "youngest": youngest, "oldest": oldest, "source_ages": texts}
