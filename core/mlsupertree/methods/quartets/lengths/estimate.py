"""The order of the steps, from gene trees to lengths."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mlsupertree.annotation.clock import clock_roots
from mlsupertree.annotation.lengths import FittedLengths, finished
from mlsupertree.annotation.paths import Paths
from mlsupertree.annotation.samples import draw_samples, fingerprints, num_draws, shuffled
from mlsupertree.arrays import Floats
from mlsupertree.methods.quartets.lengths.rounds import Estimates, rough_lengths
from mlsupertree.methods.quartets.lengths.vertical import Draws
from mlsupertree.trees import surgery
from mlsupertree.trees.tree import ROOT, Forest, Tree

# Entries per node in the sample. From 50 to 300, the errors on simulated genes are the same.
_SAMPLE = 50
_MORE = 20_000  # entries, at least, in the last round but one
# Many transfers pass for lineage sorting unless the first rounds expect too narrow a spread.
_NARROWING = (0.4, 0.5, 0.7, 1, 1, 1)


def species_lengths(
    tree: Tree,
    genes: Forest,
    weights: Floats,
    *,
    family: NDArray[np.integer] | None = None,
) -> FittedLengths | None:
    """For a canonical, binary tree, from the genes that have all their lengths.

    Returns `None` if those are none, or a minority of the genes with any length.

    Copies of a taxon are individuals. If the genes are the orthologous parts of families, `family`
    gives that of each, and `weights` and the rates are per family.
    """
    usable = _Families(genes, weights, np.arange(len(genes)) if family is None else family)
    if not (everything := len(usable.order)):
        return None
    few = usable.enough_for(_SAMPLE * tree.num_nodes)
    rough = replace(tree, length=rough_lengths(usable.draw(tree, few, 1)))
    rooted, origin = _rooted(rough)

    draws = usable.draw(rooted, few, 1)
    estimates = Estimates(draws)
    for narrowing in _NARROWING:
        estimates.improve(draws, narrowing)
    draws = usable.draw(rooted, everything, num_draws(usable.entries[-1]))
    estimates.improve(draws.first(usable.enough_for(max(_MORE, 2 * _SAMPLE * tree.num_nodes))), 1)
    unit = estimates.improve(draws, 1)

    length = np.bincount(origin[:-1], estimates.length[:-1], tree.num_nodes).astype(np.float64)
    measured = np.bincount(origin[:-1], estimates.measured[:-1], tree.num_nodes) > 0
    rates = np.full(len(weights), np.nan)
    rates[usable.order] = np.where(draws.rates > 0, draws.rates / draws.unit, np.nan)
    return finished(tree, length * unit, measured, rates)


class _Families:
    """The families that take part, in an `order` that their content sets. A gene is one part."""

    def __init__(self, parts: Forest, weights: Floats, family: NDArray[np.integer]) -> None:
        self.trees = parts
        keys = np.bincount(family, fingerprints(parts), len(weights)).astype(np.float64)
        self.order = shuffled(keys, weights)
        if len(self.order) < np.count_nonzero(lacking := np.isnan(keys) & (weights > 0)):
            lacking &= np.bincount(family, parts.count(parts.length > 0), len(weights)) > 0
            self.order = self.order[: 0 if len(self.order) < lacking.sum() else None]
        weights = weights[self.order] / weights[self.order].max(initial=1e-300)
        # Their sum is the effective number of genes.
        self.weights = weights * weights.sum() / max((weights**2).sum(), 1)
        place = np.full(len(keys), len(self.order))
        place[self.order] = np.arange(len(self.order))
        self.parts = np.argsort(place[family], kind="stable")
        self.first_part = np.searchsorted(place[family][self.parts], np.arange(len(self.order) + 1))
        sizes = np.minimum(np.diff(parts.start), 2 * len(parts.taxa))[self.parts]
        self.entries = np.append(0, np.cumsum(sizes))[self.first_part]  # roughly, before each

    def enough_for(self, entries: int) -> int:
        return min(int(np.searchsorted(self.entries, entries)), len(self.order))

    def draw(self, tree: Tree, families: int, draws: int) -> Draws:
        first = self.first_part[: families + 1]
        samples = draw_samples(tree, self.trees, self.parts[: first[-1]], draws)
        paths, path = Paths.of(tree, samples.nodes)
        start = samples.start[first]
        return Draws(paths, path, samples, start, self.weights[:families], np.zeros(families))


def _rooted(tree: Tree) -> tuple[Tree, NDArray[np.int32]]:
    """The tree with its root on top, and the node of `tree` that each of its branches is.

    The root matters only as far as population sizes differ, so the clock's will do: on simulated
    genes the true one is no better. The lengths then do not depend on how the user roots the tree.
    """
    origin = np.arange(tree.num_nodes, dtype=np.int32)
    if tree.taxa[0] == ROOT or len(tree.tips) < 3:
        return tree, origin
    tree = replace(tree, branch_columns={"origin": origin})
    probability, share = clock_roots(tree)
    node = int(np.argmax(probability))
    rooted = surgery.reroot(tree, node, float(np.clip(share[node], 0.1, 0.9)))
    return rooted, rooted.branch_columns["origin"]
