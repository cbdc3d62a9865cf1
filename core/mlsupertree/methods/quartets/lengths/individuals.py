"""Lengths of the tips in coalescent units, for species of which genes hold several individuals."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from mlsupertree.annotation.samples import draw_samples, fingerprints, num_draws, shuffled
from mlsupertree.arrays import Floats
from mlsupertree.methods.quartets.coalescent import BranchQuartets
from mlsupertree.trees.tree import NULL, Forest, Tree

_WORK = 1_000_000


def tip_lengths(tree: Tree, genes: Forest, weights: Floats) -> Floats:
    """Per node of a canonical tree; `nan` but at tips that some gene can measure.

    Two individuals, with a taxon from each of the two subtrees next to their species, are a quartet
    around its branch. The length follows from how often they pair, as for an interior branch.
    """
    genes = replace(genes, length=np.ones(len(genes.parent)))
    order = shuffled(fingerprints(genes), weights)
    entries = np.minimum(np.diff(genes.start), 2 * len(genes.taxa)).sum()
    samples = draw_samples(tree, genes, order, num_draws(entries, _WORK, 32), pairs=True)
    lower, other, _ = samples.nodes
    two = samples.values[1, : len(lower)] > 0
    asked = two & (tree.taxon[lower] != NULL) & (tree.parent[lower] == other)
    weight = np.repeat(weights[order] / weights.max(), np.diff(samples.start))[asked]
    middles = samples.middles[:, asked]
    counts = np.zeros((tree.num_nodes, 3))
    for column, votes in enumerate([middles > 0, middles < 0]):
        counts[:, column] = np.bincount(lower[asked], weight * votes.mean(axis=0), len(counts))
    return np.where(counts.any(axis=1), BranchQuartets(counts).lengths, np.nan)
