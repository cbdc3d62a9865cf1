"""Tests whether the two rivals of a quartet of subtrees are equally frequent.

A *subtree* is `2 * node` for the clade below a node, or `2 * node + 1` for all the other taxa.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlsupertree.arrays import Floats
from mlsupertree.methods.quartets._counts import QuartetCounts
from mlsupertree.methods.quartets._genes import Genes
from mlsupertree.methods.quartets.counts import Masks, in_sectors
from mlsupertree.methods.quartets.objective import Quartets
from mlsupertree.methods.quartets.tagged import tagged_genes
from mlsupertree.methods.quartets.weighting import Weighting
from mlsupertree.trees.tree import Tree
from mlsupertree.uncertainty.normal import normal_tail

# Half a gene is added against each excess. Whole votes then get about the binomial's mid-p value.
DOUBTING = 0.5
HALVINGS = 10
# Below this, the normal approximation to the likelihood ratio serves.
PLAIN_Z = 1.5


class Tested(NamedTuple):
    """By row of subtrees A, B, C and D."""

    z: Floats  # a normal deviate, which is positive if AC|BD is commoner than AD|BC; or `nan`
    frequencies: Floats  # of AB|CD, AC|BD and AD|BC
    genes: Floats  # the studies that hold all four


class Symmetry:
    def __init__(self, objective: Quartets, tree: Tree) -> None:
        self.profile, self.tree, self.threads = objective.profile, tree, objective.threads
        self.genes, weighting = objective.genes, objective.weighting
        # A root counts as one more taxon, and a vote must not depend on the lengths.
        if self.profile.rooted or weighting.length is not None:
            if objective.families is None:
                self.genes = Genes(self.profile.trees, False, weighting.support, None)
            else:
                by_support = Weighting("support", weighting.support)
                self.genes = tagged_genes(objective.families, False, by_support, True)
        weights = self.profile.weights
        self.weights = weights / np.bincount(self.profile.studies, weights).max()

    def of(self, subtrees: NDArray[np.intp], without: int | None = None) -> Tested:
        """Tests rows of four subtrees, less the taxa of one more."""
        if without is None:
            return self._test(subtrees, lambda masks: masks)
        wider = np.column_stack([subtrees, np.full(len(subtrees), without)])
        return self._test(wider, lambda masks: masks[:, :4] & ~masks[:, 4:])

    def with_the_rest(self, subtrees: NDArray[np.intp]) -> Tested:
        """Five tests of four subtrees: with the other taxa in place of each, and as they are."""

        def lanes(masks: Masks) -> Masks:
            return np.where(np.eye(5, 4, dtype=bool), ~np.bitwise_or.reduce(masks[0]), masks)

        return self._test(subtrees[None], lanes)

    def _test(self, subtrees: NDArray[np.intp], lanes: Callable[[Masks], Masks]) -> Tested:
        def ask(
            sector: QuartetCounts, held: NDArray[np.int32], rows: slice, masks: Masks
        ) -> Tested:
            tallies = sector.tally(lanes(np.where(subtrees[rows] & 1, ~masks, masks)))
            return self._digest(held, tallies)

        parts = in_sectors(
            self.genes, self.tree, subtrees >> 1, ask, self.threads, with_pairs=False
        )
        return Tested(*map(np.concatenate, zip(*parts, strict=True)))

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
