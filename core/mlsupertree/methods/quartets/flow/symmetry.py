"""Tests whether the two rivals of a quartet of subtrees are equally frequent.

A *subtree* is `2 * node` for the clade below a node, or `2 * node + 1` for all the other taxa.
"""

from __future__ import annotations

import threading
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlsupertree.arrays import Floats, Indices, Mask
from mlsupertree.methods.quartets._counts import QuartetCounts
from mlsupertree.methods.quartets._frontiers import Frontiers
from mlsupertree.methods.quartets.objective import Quartets
from mlsupertree.methods.quartets.subtrees import Subtrees
from mlsupertree.methods.quartets.tagged import Tagged, tagged
from mlsupertree.methods.quartets.weighting import Weighting
from mlsupertree.trees.tree import Tree
from mlsupertree.uncertainty.normal import normal_tail

# Half a gene is added against each excess. Whole votes then get about the binomial's mid-p value.
DOUBTING = 0.5
HALVINGS = 10
# Below this, the normal approximation to the likelihood ratio serves.
PLAIN_Z = 1.5
BATCH_CELLS = 50_000  # tests times genes


class Tested(NamedTuple):
    """By row of subtrees A, B, C and D."""

    z: Floats  # a normal deviate, which is positive if AC|BD is commoner than AD|BC; or `nan`
    frequencies: Floats  # of AB|CD, AC|BD and AD|BC
    genes: Floats  # the studies that hold all four


class Symmetry:
    def __init__(self, objective: Quartets, tree: Tree) -> None:
        self.profile, self.tree, self.threads = objective.profile, tree, objective.threads
        # A root counts as one more taxon, and a vote must not depend on the lengths.
        trees, by_support = self.profile.trees, Weighting("support", objective.weighting.support)
        source = Tagged(trees, by_support)
        if objective.families is not None:
            source = tagged(trees, objective.families, False, by_support, strict=True)
        self.genes, self.subtrees = source.genes(np.arange(len(trees)), False), Subtrees(tree)
        self._local = threading.local()
        weights = self.profile.weights
        self.weights = weights / np.bincount(self.profile.studies, weights).max()

    def of(self, subtrees: Indices, without: int | None = None) -> Tested:
        """Tests rows of four subtrees, less the taxa of one more."""
        if without is not None:
            gone = self._tips(without)
            return _joined([self._test_tips(self._four(row) & ~gone) for row in subtrees])
        slots = np.column_stack([self.subtrees.below, self.subtrees.above]).ravel()[subtrees]
        step = 1 + BATCH_CELLS // self.profile.num_trees
        batches = [slots[low : low + step] for low in range(0, len(slots), step)]
        if self.threads == 1:
            return _joined(list(map(self._test, batches)))
        with ThreadPoolExecutor(self.threads) as pool:
            return _joined(list(pool.map(self._test, batches)))

    def with_the_rest(self, subtrees: Indices) -> Tested:
        """Five tests of four subtrees: with the other taxa in place of each, and as they are."""
        four = self._four(subtrees)
        rest = (self.tree.taxon >= 0) & ~four.any(axis=0)
        rows = np.where(np.eye(5, 4, dtype=bool)[:, :, None], rest, four)
        return _joined([self._test_tips(row) for row in rows])

    def _tips(self, subtree: int) -> Mask:
        """By node."""
        nodes = np.arange(self.tree.num_nodes)
        below = (self.subtrees.first[subtree >> 1] <= nodes) & (nodes <= subtree >> 1)
        return (below != bool(subtree & 1)) & (self.tree.taxon >= 0)

    def _four(self, subtrees: Indices) -> Mask:
        return np.array([self._tips(subtree) for subtree in subtrees])

    def _workspace(self) -> tuple[Frontiers, QuartetCounts]:
        """This thread's own."""
        if not hasattr(self._local, "workspace"):
            sets = self.subtrees.frontiers(self.genes, spare=True)
            self._local.workspace = sets, QuartetCounts(self.genes, sets)
        return self._local.workspace

    def _test_tips(self, four: Mask) -> Tested:
        if not four.any(axis=1).all():
            return self._digest(np.zeros(0, np.int32), np.zeros((1, 4, 0)))
        return self._test(self.subtrees.unite(self._workspace()[0], four)[None])

    def _test(self, slots: NDArray[np.int32]) -> Tested:
        row, gene, weights = self._workspace()[1].tally(slots, False)
        held, column = np.unique(gene, return_inverse=True)
        tallies = np.zeros((len(slots), 4, len(held)))
        tallies[row, :, column] = weights
        return self._digest(held, tallies)

    def _digest(self, held: NDArray[np.int32], tallies: Floats) -> Tested:
        """A gene's vote is divided by its number of quartets, which its shape does not change.

        A family may resolve a quartet of species several times, and still has one vote.
        """
        profile, mass = self.profile, np.maximum(tallies[:, 3], tallies[:, :3].sum(axis=1))
        votes = tallies[:, :3] * (self.weights[held] / np.where(mass > 0, mass, np.inf))[:, None]
        votes = profile.by_study(votes.T, held).T
        totals = votes.sum(axis=2)
        z = deviates(votes[:, 1] - votes[:, 2])
        # If the tree's own resolution is as rare as a rival, the tree is wrong, and no more.
        odd = np.flatnonzero(totals[:, 0] < totals[:, 1:].max(axis=1))
        rarer = votes[odd, 1 + (z[odd] > 0)]
        z[odd] = np.sign(z[odd]) * np.clip(deviates(votes[odd, 0] - rarer), 0, np.abs(z[odd]))
        whole = totals.sum(axis=1, keepdims=True)
        z[whole[:, 0] <= 0] = np.nan
        genes = (mass > 0) @ (profile.shares * (profile.weights > 0))[held]
        # Drops the rounding errors that the order of the genes leaves in the sums.
        results = z, totals / np.where(whole > 0, whole, np.nan), genes
        return Tested(*(np.round(each, 9) for each in results))


def _joined(parts: list[Tested]) -> Tested:
    return Tested(*map(np.concatenate, zip(*parts, strict=True)))


def deviates(votes: Floats) -> Floats:
    """For each row of independent votes between -1 and 1, the evidence that their mean is not 0.

    It is the signed root of the empirical likelihood ratio (Owen 1988), with those bounds. A t-test
    fails here: a large subtree casts many small votes, against a lone tip's few whole ones.
    """
    total, squares = votes.sum(axis=1), np.einsum("tg,tg->t", votes, votes)
    z: Floats = np.maximum(np.abs(total) - DOUBTING, 0) / np.sqrt(squares + DOUBTING)
    far = np.flatnonzero(z > PLAIN_Z)
    gains = votes[far] * np.sign(total[far, None])
    tilt = np.full(len(far), 0.5)
    for halving in range(2, HALVINGS + 2):
        slope = (gains / (1 + tilt[:, None] * gains)).sum(axis=1) - DOUBTING / (1 - tilt)
        tilt += np.sign(slope) / 2**halving
    ratio = np.log1p(tilt[:, None] * gains).sum(axis=1) + DOUBTING * np.log1p(-tilt)
    z[far] = np.sqrt(2 * np.maximum(ratio, 0))
    return z * np.sign(total)


def p_values(z: Floats) -> Floats:
    """Two-sided."""
    return 2 * normal_tail(np.abs(z))
