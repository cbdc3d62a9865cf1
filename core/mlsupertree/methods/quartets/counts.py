"""Counts the quartets of some genes against a given tree."""

from __future__ import annotations

from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlsupertree.methods.quartets._counts import QuartetCounts
from mlsupertree.methods.quartets._genes import Genes
from mlsupertree.methods.quartets._pairs import PairCounts
from mlsupertree.methods.quartets.subtrees import Subtrees
from mlsupertree.splits.concordance import first_siblings
from mlsupertree.trees.tree import NULL, Tree


class Tallies(NamedTuple):
    """A row for each branch and each gene that has a tip in all four subtrees around it."""

    branch: NDArray[np.int32]
    gene: NDArray[np.int32]
    votes: NDArray[np.float64]  # the weight of AB|CD, AC|BD and AD|BC
    mass: NDArray[np.float64]  # of all the quartets that have a tip in each subtree


class Branches:
    """Those whose ends are binary. splits/concordance.py names their four subtrees."""

    def __init__(self, tree: Tree) -> None:
        self.subtrees = subtrees = Subtrees(tree)
        sibling = first_siblings(tree)
        self.nodes = nodes = np.flatnonzero(sibling != NULL)
        beside, above = subtrees.beside[nodes], subtrees.above[tree.parent[nodes]]
        at_root = sibling[nodes] == 0
        self.slots = np.column_stack(
            [
                subtrees.beside[nodes - 1],
                subtrees.below[nodes - 1],
                np.where(at_root, above, beside),
                np.where(at_root, beside, above),
            ]
        )

    def tally(self, genes: Genes) -> Tallies:
        counts = QuartetCounts(genes, self.subtrees.frontiers(genes))
        branch, gene, weights = counts.tally(self.slots, True)
        return Tallies(branch, gene, weights[:, :3], weights[:, 3])


class Agreement:
    """Counts the quartets, or rooted triplets, that a canonical tree displays.

    A quartet xx'|yz is met at the node where y and z part, and again where x and x' do. A triplet
    is met only at its root. The copies of a taxon count as a polytomy at its tip.
    """

    def __init__(self, tree: Tree, rooted: bool, multi_copy: bool) -> None:
        self.subtrees = subtrees = Subtrees(tree)
        below, beside, above = subtrees.below, subtrees.beside, subtrees.above
        parent, is_tip = tree.parent, tree.taxon != NULL
        has_pairs = ~is_tip | multi_copy
        nodes = np.arange(1, tree.num_nodes - 1)
        degree = np.bincount(parent[nodes], minlength=tree.num_nodes)
        plain = rooted | (degree == 2)
        kids = nodes[has_pairs[nodes] & plain[parent[nodes]]]
        forks = np.flatnonzero((degree == 2) & (not rooted))
        threes = np.concatenate(
            [
                np.column_stack([below[kids], beside[kids], above[parent[kids]]]),
                np.column_stack([above[forks], beside[forks - 1], below[forks - 1]]),
            ]
        )
        # In the order of the tree, successive terms read the same parts of the genes.
        self.threes = threes[np.argsort(np.concatenate([parent[kids], forks]), kind="stable")]

        # At a polytomy, y and z are any two other tips, less those that lie in one subtree.
        sides = [np.flatnonzero(is_tip & multi_copy & (not rooted))]
        hubs = np.flatnonzero(~plain & (degree > 2))
        kids = nodes[has_pairs[nodes] & np.isin(parent[nodes], hubs)]
        kids = kids[np.argsort(parent[kids], kind="stable")]
        apart = [np.column_stack([below[kids], above[parent[kids]]])]
        for brood in np.split(below[kids], np.flatnonzero(np.diff(parent[kids])) + 1):
            apart.append(np.array(list(combinations(brood, 2)), np.int32).reshape(-1, 2))
        ends = np.concatenate([*sides, kids, hubs])
        self.twos, self.apart = np.column_stack([below[ends], above[ends]]), np.concatenate(apart)
        self.times = 1 if rooted else 2

    def of(self, genes: Genes) -> NDArray[np.float64]:
        """Each gene's weight. The genes must have their `pairs`."""
        counts = PairCounts(genes, self.subtrees.frontiers(genes))
        total = counts.tally(self.threes, True) + counts.tally(self.twos, True)
        return np.maximum(total - 2 * counts.tally(self.apart, False), 0) / self.times
