"""Takes the wait for coalescence out of the lengths that gene trees show.

All is in the genes' units. A branch has a length t and a population *size* s, which is the mean
wait of two lineages in an endless branch like it. They leave it *unsorted* with the chance
`k = exp(-t / s)`, so the mean wait above a node is `c = (1 - k) s + k c'`, where c' is that above
its parent. At a tip k and c are 0, and at the root k is. Three things are then seen in the genes:

| evidence | its expectation |
|---|---|
| the mean middle of the quartets around the branch | `t + c' - c` |
| the mean interior path of those with another topology, counting the others as 0 | `2/3 k c'` |
| the spread of the height at which lineages from the node's two sides join | about c |

None of them changes if a gene's short branch is resolved at random for lack of substitutions.
Sizes are log-normal among branches, around a usual size that is estimated too.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mlsupertree.arrays import Floats
from mlsupertree.methods.quartets.lengths import _waiting as kernel
from mlsupertree.trees.tree import NULL, Tree

# Of log sizes. Estimating it did no better on simulated genes, and let transfers pass for sorting.
SIZE_SPREAD = 0.5
LONG = 10.0  # the scale of the lengths' prior, which matters only where nothing is measured
SMALLEST = 1e-7  # of the mean length


class Evidence(NamedTuple):
    """Per node, with standard errors that are infinite where nothing was seen."""

    middle: Floats
    middle_error: Floats
    rival: Floats
    rival_error: Floats
    spread: Floats
    spread_error: Floats


def positive(value: Floats, error: Floats) -> Floats:
    """The posterior mode of a length that was measured with this standard error."""
    return (value + np.sqrt(value**2 + 2 * error**2)) / 2


class Waits:
    """The estimates for a rooted tree, per node. Lengths are about 1 on average."""

    def __init__(self, tree: Tree, middle: Floats, error: Floats, size: float) -> None:
        """Starts from one size for all branches."""
        self.tree, self.inner = tree, (tree.taxon == NULL).astype(np.float64)
        self.usual_size = size = max(size, SMALLEST)
        self.log_size = np.full(tree.num_nodes, np.log(size))
        self.length = positive(middle - size * (1 - self.inner), np.minimum(error, 1)) + SMALLEST
        # `information` is how far the evidence, and not the prior, sets a size: from 0 to 1.
        self.wait, self.unsorted, self.information = np.zeros((3, tree.num_nodes))
        state = self.log_size, self.length, self.wait, self.unsorted, self.information
        self._model = kernel.Model(tree.parent, self.inner, *state)

    @property
    def coalescent_length(self) -> Floats:
        return np.minimum(self.length / np.exp(self.log_size), 100)

    def improve(self, evidence: Evidence, steps: int = 3) -> None:
        """Steps towards the mode of the posterior."""
        table = np.array([*evidence, np.ones(self.tree.num_nodes)])
        # Smaller errors would lose the other terms to rounding.
        table[1:6:2] = np.maximum(table[1:6:2], 1e-5) ** -2
        basal = np.flatnonzero(self.tree.parent == self.tree.num_nodes - 1)
        for _ in range(steps):
            if len(basal) == 2:  # The root's two branches are one to a quartet.
                table[6, basal] = self.unsorted[basal[::-1]]
            centre = np.log(self.usual_size)
            self._model.step(table, centre, SIZE_SPREAD, LONG)
            shift = ((self.log_size - centre) * self.inner).sum() / max(
                self.information.sum(), 1e-9
            )
            self.usual_size = max(self.usual_size * np.exp(np.clip(shift, -0.5, 0.5)), SMALLEST)
