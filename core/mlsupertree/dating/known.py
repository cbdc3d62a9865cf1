"""The ages of the nodes that the evidence speaks of, once they must be in order."""

from __future__ import annotations

import numpy as np

from mlsupertree.arrays import Floats
from mlsupertree.dating import _ages as kernel
from mlsupertree.dating.order import in_order, ordered
from mlsupertree.trees.sums import subtree_sums
from mlsupertree.trees.tree import NULL, Tree

_BURN_IN = 40
_FAR_BELOW = 8.0  # No log age falls further than this below the least target.


class Known:
    """A Markov chain over the nodes that have a `precision`, of their `target`'s logarithm.

    `count` is the number of readings behind each target.

    Tips are at their targets. Its ages are in order, with the other nodes spaced as in a guide.
    """

    def __init__(
        self,
        tree: Tree,
        target: Floats,
        precision: Floats,
        count: Floats,
        rng: np.random.RandomState,
    ) -> None:
        self.tree, self.target, self.rng = tree, target, rng
        self.nodes = nodes = np.flatnonzero(precision > 0)
        # In postorder, the nearest of the known ancestors has the least number.
        place = np.where(precision > 0, np.cumsum(precision > 0) - 1.0, np.nan)
        above = kernel.youngest_above(tree.parent, place)[nodes]
        self.parent = np.where(np.isinf(above), NULL, above).astype(np.int32)
        self.aims, self.errors = np.log(target[nodes]), precision[nodes] ** -0.5
        self.count = np.maximum(count[nodes], 1)
        # The chain would not free many nodes that start squeezed under one outlier.
        wanted, guide = target.copy(), np.log1p(subtree_sums(tree, tree.taxon == NULL))
        say = np.sqrt(self.count) / self.errors
        wanted[nodes[kernel.outvoted(self.parent, self.aims, say) > 0]] = np.nan
        self.start = ordered(tree, wanted, guide / guide[-1] * (np.nanmax(target) or 1))
        self.logs = np.log(self.start[nodes])
        fossils = kernel.oldest_below(tree.parent, np.where(tree.taxon == NULL, 0, target))[nodes]
        least = np.exp(min(self.aims.min(initial=0), self.logs.min(initial=0)) - _FAR_BELOW)
        self.floor = np.log(np.maximum(fossils, least))
        self._walk(_BURN_IN)

    def _walk(self, sweeps: int) -> Floats:
        model = self.parent, self.aims, self.errors, self.count, self.floor
        return kernel.walk_known(*model, self.logs, sweeps, self.rng.randint(2**31))

    def _ages(self, logs: Floats, guide: Floats) -> Floats:
        age = self.target.copy()
        age[self.nodes] = np.exp(logs)
        return ordered(self.tree, age, guide)

    def draw(self, guide: Floats, sweeps: int) -> Floats:
        self._walk(sweeps)
        return self._ages(self.logs, guide)

    def estimate(self, sweeps: int) -> Floats:
        """A node keeps its target unless that is out of order with another's."""
        means = self._ages(self._walk(sweeps), self.start)
        kept = in_order(self.tree, self.target) | np.isnan(self.target)
        return ordered(self.tree, np.where(kept, self.target, means), means)
