"""The order of the steps, from gene trees to lengths."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from mlsupertree.annotation.clock import clock_roots
from mlsupertree.annotation.lengths import FittedLengths, finished
from mlsupertree.annotation.paths import Paths
from mlsupertree.annotation.samples import draw_samples, fingerprints, num_draws, shuffled
from mlsupertree.arrays import Floats
from mlsupertree.methods.quartets.lengths.rounds import Estimates, rough_lengths
from mlsupertree.methods.quartets.lengths.vertical import Draws, Tallied, mean_rate
from mlsupertree.trees import surgery
from mlsupertree.trees.tree import ROOT, Forest, Tree

# Entries per node in the sample. From 50 to 300, the errors on simulated genes are the same.
_SAMPLE = 50
_MORE = 20_000  # entries, at least, in the last round but one
_BATCH = 1_000_000  # entries, at least, that are held at one time. Each takes about 50 bytes.
# Many transfers pass for lineage sorting unless the first rounds expect too narrow a spread.
_NARROWING = (0.4, 0.5, 0.7, 1, 1, 1)


def species_lengths(
    tree: Tree,
    genes: Forest,
    weights: Floats,
    *,
    family: NDArray[np.integer] | None = None,
    threads: int = 1,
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
    rough = replace(tree, length=rough_lengths(usable.draw(tree, 0, few, 1)))
    rooted, origin = _rooted(rough)

    draws = usable.draw(rooted, 0, few, 1)
    estimates = Estimates(draws)
    for narrowing in _NARROWING:
        estimates.improve(estimates.observe(draws, narrowing))
    del draws

    # The last round takes the genes in batches, the first of which holds those of the round before.
    more, entries = max(_MORE, 2 * _SAMPLE * tree.num_nodes), int(usable.entries[-1])
    count = max(1, entries // max(more, _BATCH))
    ends = [*(usable.enough_for(entries * batch // count) for batch in range(count)), everything]
    ready = {0: usable.draw(rooted, 0, ends[1], num_draws(entries))}
    estimates.improve(estimates.observe(ready[0].first(usable.enough_for(more))))
    refitted, mass = np.empty((2, everything))

    def observe(begin: int, end: int) -> Tallied:
        draws = ready.pop(begin, None) or usable.draw(rooted, begin, end, 1)
        tallied = estimates.observe(draws)
        refitted[begin:end], mass[begin:end] = draws.rates, draws.mass
        return tallied

    with ThreadPoolExecutor(threads) as pool:
        tallied = reduce(
            Tallied.joined, (pool.map if threads > 1 else map)(observe, ends, ends[1:])
        )
    estimates.improve(tallied)

    length = np.bincount(origin[:-1], estimates.length[:-1], tree.num_nodes).astype(np.float64)
    measured = np.bincount(origin[:-1], estimates.measured[:-1], tree.num_nodes) > 0
    rates = np.full(len(weights), np.nan)
    rates[usable.order] = np.where(refitted > 0, refitted / mean_rate(refitted, mass), np.nan)
    return finished(tree, length * mean_rate(tallied.rates, mass), measured, rates)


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

    def draw(self, tree: Tree, begin: int, end: int, draws: int) -> Draws:
        """From the families at these places of the order."""
        first = self.first_part[begin : end + 1]
        parts = self.parts[first[0] : first[-1]]
        samples = draw_samples(tree, self.trees, parts, draws, first_place=int(first[0]))
        paths, path = Paths.of(tree, samples.nodes)
        start = samples.start[first - first[0]]
        return Draws(paths, path, samples, start, self.weights[begin:end], np.zeros(end - begin))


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
