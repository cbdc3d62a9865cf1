"""What the source trees' branch lengths say about the order of the supertree's nodes.

The logarithm of a source node's height is that of its supertree node's age, plus the tree's own
scale, plus an error with heavy tails. Scales and the sizes of errors are learned from the nodes
that several trees date. So chronograms in one unit say much, and trees far from a clock little.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mlsupertree.arrays import MIX, weighted_median
from mlsupertree.posterior._ages import Ages, mean_heights, midpoints, source_ancestors
from mlsupertree.posterior._clades import KeyTable
from mlsupertree.posterior.sectors import Sectors
from mlsupertree.posterior.sources import Sources, clade_hashes
from mlsupertree.trees import surgery
from mlsupertree.trees._traversal import Ancestry
from mlsupertree.trees.spans import first_nodes, owners, parents
from mlsupertree.trees.sums import clade_sizes, root_sums
from mlsupertree.trees.tree import NULL, Forest, Tree

MAX_OVERLAP = 30  # With so many trees for each taxon, their topologies leave nothing open.
STRAY = 0.02  # the share of heights that have nothing to do with their node's age
USUAL_ERROR = 0.1  # of a log height in a clock-like tree, until the data show another
LEAST_ERROR = 0.005
# A height that dates a second node is no new measurement. If it counted as one, trees would gain by
# conflicting with exact chronograms. A root repeats most where the supertree's root is wrong. These
# errors are in quantiles.
REPEAT_ERROR, ROOT_REPEAT_ERROR = 0.05, 0.3
MAX_UNEVENNESS = 0.3  # Past this, heights cost more work than they are worth.
# A fast lineage is too high in every tree, which their agreement cannot show. So a tree's error has
# a part of `SHARED` times its unevenness, and more on young nodes. These are set by simulation.
SHARED, YOUTH = 3.5, 0.2
INFLATE = 1.2  # The errors of neighbouring nodes go together.


def dated_trees(sources: Sources) -> tuple[Forest, NDArray[np.intp]] | None:
    """One tree of each study that has lengths, rooted as given or at its midpoint, without `ROOT`.

    The studies' numbers come second. There are none if too few have lengths near a clock, or if
    topology leaves nothing to say.
    """
    trees = sources.trees.take(sources.leaders())
    size = len(trees.taxa)
    if not len(trees) or trees.num_tips.min() == size or trees.num_tips.sum() > MAX_OVERLAP * size:
        return None
    if sources.rooted:
        trees = surgery.prune_root(trees)
    length = np.where(trees.parent == NULL, np.nan, trees.length)
    complete = trees.count(~np.isfinite(length)) == 1
    varied = np.fmax.reduceat(length, trees.start[:-1]) > np.fmax(
        np.fmin.reduceat(length, trees.start[:-1]), 0
    )
    chosen = np.flatnonzero(complete & varied & (trees.num_tips > 2))
    if len(chosen) < 2:
        return None
    trees = trees.take(chosen)
    np.fmax(trees.length, 0, out=trees.length)
    if not sources.rooted:
        trees = surgery.reroot_each(trees, midpoints(trees.start, trees.parent, trees.length))
    even = np.flatnonzero(Clocks(trees).unevenness < MAX_UNEVENNESS)
    enough = len(even) > 1 and 4 * trees.num_tips[even].sum() > size
    return (trees.take(even), chosen[even]) if enough else None


def likely_root(tree: Tree, dated: Forest) -> Tree:
    """A binary tree, rooted outside as many as possible of the rooted trees' clades."""
    tree = surgery.reroot(tree, 0)
    pruned, origin = surgery.induced(tree, dated)
    own, hashes = clade_hashes(dated), clade_hashes(pruned)
    clades = KeyTable(own + own[dated.start[1:] - 1][owners(dated)] * MIX)
    whole = hashes[pruned.start[1:] - 1][owners(pruned)]
    below = clades.positions(hashes + whole * MIX) != NULL
    above = clades.positions(whole - hashes + whole * MIX) != NULL
    # A clade above a path leaves the root anywhere from the path's highest branch down.
    last = origin[parents(pruned)] - 1
    first = first_nodes(tree.parent)[last]
    highest = np.where(origin >= first, last, first - 1)
    gains = root_sums(tree, np.bincount(highest[above], minlength=tree.num_nodes))
    losses = root_sums(tree, np.bincount(origin[below], minlength=tree.num_nodes))
    middle = abs(clade_sizes(tree) / len(tree.tips) - 0.5)
    return surgery.reroot(tree, int(np.argmax(gains[:-1] - losses[tree.parent[:-1]] - middle[:-1])))


@dataclass(eq=False)
class Quantiles:
    """A smooth map from log ages to their quantiles among the supertree's nodes."""

    grid: NDArray[np.float64]
    below: NDArray[np.float64]

    @classmethod
    def of(cls, logs: NDArray[np.float64]) -> Quantiles:
        grid = np.linspace(logs.min() - 4, logs.max() + 4, 256)
        marks = np.sort(logs)[np.linspace(0, len(logs) - 1, 129).round().astype(int)]
        width = 0.1 + 0.5 / len(logs) ** 0.5
        return cls(grid, (1 + np.tanh((grid[:, None] - marks) / width / 2)).mean(axis=1) / 2)

    def __call__(self, logs: NDArray[np.float64]) -> NDArray[np.float64]:
        """`np.interp` would search for each value, though the grid is even."""
        step = self.grid[1] - self.grid[0]
        place = ((logs - self.grid[0]) / step).clip(0, len(self.grid) - 1)
        cell = place.astype(np.intp)
        return self.below[cell] + (place - cell) * np.append(np.diff(self.below), 0)[cell]


class Clocks:
    """The scale and the error of each tree's log heights."""

    def __init__(self, trees: Forest) -> None:
        self.trees, self.owner = trees, owners(trees)
        up, count = parents(trees), len(trees)
        length = np.nan_to_num(trees.length)
        above = np.where(trees.parent == NULL, NULL, up).astype(np.int32)
        height = mean_heights(above, length)
        roots = trees.start[1:] - 1
        interior = trees.taxon == NULL
        self.logs = np.log(np.maximum(height, 0.002 * height[roots][self.owner]))
        # How far a tree is from a clock: by what share its paths miss the heights of their nodes.
        lower = np.flatnonzero((trees.parent != NULL) & ~trees.below_root)
        miss = abs((height + length)[lower] / np.exp(self.logs[up[lower]]) - 1).clip(0, 1)
        tree = self.owner[lower]
        self.unevenness = np.bincount(tree, miss, count) / np.bincount(tree, None, count).clip(1)
        mean = np.bincount(self.owner, height * interior) / np.bincount(self.owner, interior)
        self.youth = mean[self.owner] / np.exp(self.logs)
        self.expected = USUAL_ERROR**2 + (2 * self.unevenness) ** 2
        self.variance = self.expected.copy()
        self.scale, self.doubt = np.zeros(count), np.ones(count)
        self.scatter = 1.0  # the variance of the scales
        self.quantiles: Quantiles | None = None
        self.evidence = np.empty((0, 2))

    def parameters(self) -> dict[str, float]:
        return {
            "trees_with_heights": len(self.trees),
            "height_error": float(weighted_median(self.variance, np.ones(len(self.trees))) ** 0.5),
            "scale_spread": float(self.scatter**0.5),
        }

    def learn(self, node_of: NDArray[np.int32], least_error: float) -> None:
        """Fits the trees to one another, given the supertree node that each source node dates."""
        used = np.flatnonzero(node_of != NULL)
        shared = used[np.bincount(node_of[used])[node_of[used]] > 1]
        shape = 1 + YOUTH * self.youth * (self.unevenness[self.owner] > 0.01)
        if len(shared):
            self._fit(shared, node_of[shared], shape[shared], 4 if self.quantiles else 40)
        logs = self.logs - self.scale[self.owner]
        if self.quantiles is None:
            node = np.unique(node_of[used], return_inverse=True)[1]
            self.quantiles = Quantiles.of(np.bincount(node, logs[used]) / np.bincount(node))
        variance = (self.variance + (SHARED * self.unevenness) ** 2)[
            self.owner
        ] * shape + self.doubt[self.owner]
        error = np.maximum(INFLATE * np.sqrt(variance), max(least_error, LEAST_ERROR))
        width = (self.quantiles(logs + error) - self.quantiles(logs - error)) / 2
        width = np.maximum(width, 0.02 * error)
        age = self.quantiles(logs)
        again = np.where(self.trees.parent == NULL, ROOT_REPEAT_ERROR, REPEAT_ERROR)
        rows = np.column_stack([age, 1 / width, age, 1 / np.maximum(width, again)])
        self.evidence = rows.reshape(-1, 2)

    def _fit(
        self,
        used: NDArray[np.intp],
        node: NDArray[np.int32],
        shape: NDArray[np.float64],
        turns: int,
    ) -> None:
        """Reweighted least squares, of each height against the other trees' at its node."""
        tree, count, logs = self.owner[used], len(self.trees), self.logs[used]
        linked = np.bincount(tree, minlength=count) > 0
        trust = np.ones(len(used))
        for turn in range(turns):
            variance = self.variance[tree] * shape
            weight, scaled = trust / variance, logs - self.scale[tree]
            others = np.bincount(node, weight)[node] - weight
            others = np.maximum(others, 1e-9 * weight)
            miss = scaled - (np.bincount(node, weight * scaled)[node] - weight * scaled) / others
            total = variance + 1 / others
            trust = 4 / (1 + miss**2 / total) / 3 if turn else trust  # Student's t, 3 degrees
            precision = np.bincount(tree, trust / total, count) + 1 / self.scatter
            pull = np.bincount(tree, trust * miss / total, count) - self.scale / self.scatter
            self.scale += 0.6 * pull / precision
            self.scale[linked] -= np.mean(self.scale[linked])
            self.doubt = 1 / precision
            self.scatter = (np.sum((self.scale**2 + self.doubt)[linked]) + 1e-4) / linked.sum()
            squares = np.bincount(tree, 3 * trust * miss**2 / total * self.variance[tree], count)
            seen = np.bincount(tree, minlength=count)
            level = (np.sum(squares / self.expected) + 0.5) / (seen.sum() + 0.5)
            self.variance = (squares + 4 * level * self.expected) / (seen + 4) + 1e-6


class SectorAges:
    """Rooted source trees, as the sectors of a tree see them."""

    def __init__(self, trees: Forest, ancestry: Ancestry, sectors: Sectors) -> None:
        """`ancestry` is that of the trees under one root."""
        self.trees, self.ancestry = trees, ancestry
        self.traces = sectors.traces(trees, 2, upwards=False)
        self.ancestors = source_ancestors(trees, ancestry, self.traces.induced)

    def dated_nodes(self) -> NDArray[np.int32]:
        """For each node of the source trees, the highest node that it dates, or `NULL`."""
        induced = self.traces.induced
        node_of, forks = np.full(len(self.trees.parent), NULL, np.int32), induced.taxon == NULL
        np.maximum.at(node_of, self.ancestors[forks], induced.origin[forks])
        return node_of

    def kernel(
        self, sector: int, num_slots: int, evidence: NDArray[np.float64], stray: float = STRAY
    ) -> Ages:
        _, start, entries = self.traces.of(sector)
        ancestors = self.ancestors[self.traces.side[entries] >> 1]
        ages = Ages(num_slots, start, self.traces.leaf[entries], ancestors, self.ancestry)
        ages.set_evidence(evidence, stray)
        return ages
