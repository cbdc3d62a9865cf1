"""Relative ages from branch lengths that keep to no clock.

Each lineage keeps the mean rate of its descendants, as in the relative rate framework (Tamura et
al. 2018). So a node's age over its parent's is its own height over that height plus its branch.
"""

from __future__ import annotations

import numpy as np

from mlsupertree.arrays import Floats
from mlsupertree.dating import _ages as kernel
from mlsupertree.trees.sums import root_sums
from mlsupertree.trees.tree import NULL, Tree

_SHORTEST = 1e-3  # of the mean length, for a branch of length 0
_ERROR_PER_IMBALANCE = 2.0


class RelaxedClock:
    """The root has age 1."""

    def __init__(self, tree: Tree) -> None:
        self.tree, length = tree, np.nan_to_num(tree.length)
        self.length = np.where(length > 0, length, _SHORTEST * length[:-1].mean())
        self.height = kernel.mean_heights(tree.parent, self.length)
        # How far sisters differ in their paths to the tips shows how far rates vary.
        imbalance = np.log((self.height + self.length) / self.height[tree.parent])[:-1]
        self.error = np.sqrt(_ERROR_PER_IMBALANCE * np.mean(imbalance.clip(-1, 1) ** 2))

    def ages(self, rng: np.random.RandomState | None = None) -> Floats:
        """With `rng`, a draw in which each branch has had a rate of its own."""
        length, inner = self.length, self.tree.taxon == NULL
        if rng is not None:
            length = length * np.exp(self.error * rng.standard_normal(len(length)))
        steps = -np.log1p(length / np.where(inner, self.height, 1))
        return np.exp(root_sums(self.tree, steps)) * inner
