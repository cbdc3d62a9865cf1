"""The support and the decay of each branch, worked out for one gene tree at a time.

`nearby` favours the quartets of near relatives, whatever the units of the lengths. Around a branch,
a gene has as many quartets as the product of its tips in the four subtrees, yet it is one
observation. Letting a tip's weight fall with each node on its path evens out the genes' votes, and
gives most say to the tips whose place is surest.
"""

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.libc.math import exp, isfinite
from cython.cimports.mlsupertree._types import (
    ConstDoubles,
    ConstInts,
    ConstLongs,
    DoubleTable,
    LongTable,
)
from numpy.typing import NDArray

from mlsupertree.trees.tree import Forest

# The three were set on S100 and on simulated genes and families. Larger ones did a little better
# under lineage sorting, and worse under transfer and gene flow.
# A path loses exp(-NODE) at each node, and 1 / (1 + LENGTH) along a mean branch.
NODE = 0.2
LENGTH = cython.declare(cython.double, 0.05)
# A branch of this share of its tree's mean length keeps 1 - 1/e of its support.
SHORT = cython.declare(cython.double, 0.1)
LEAST_SUPPORT = cython.declare(cython.double, 0.01)  # A branch of no length still breaks a tie.


@cython.final
@cython.cclass
class BranchWeights:
    """Without `support`, each branch has 1. An unknown support or length counts as 0.

    A branch decays by `exp(-length)`, or if `nearby` as the constants above say. `by_length` is
    then, per gene, 1 if its short branches lose support, and 2 if their lengths alone give it.
    """

    def __init__(
        self,
        trees: Forest,
        support: NDArray[np.float64] | None = None,
        length: NDArray[np.float64] | None = None,
        nearby: bool = False,
        by_length: NDArray[np.uint8] | None = None,
    ) -> None:
        self.start, self.parent, self.taxon = trees.start, trees.parent, trees.taxon
        length = trees.length if nearby else length
        self.given = np.empty(0) if support is None else support
        self.length = np.empty(0) if length is None else length
        self.by_length = np.zeros(0, np.uint8) if by_length is None else by_length
        self.nearby, self.decays = nearby, length is not None
        largest = int(np.diff(trees.start).max(initial=0))
        self.support, self.decay = np.ones((2, largest))
        self.children = np.zeros(largest, np.int32)
        # By the node's degree less one. A polytomy costs as much as its most even resolution.
        self.half_decay = np.exp(-NODE / 2 * np.log2(np.maximum(np.arange(largest), 1)))

    def of_all_nodes(self) -> NDArray[np.float64]:
        """A row of supports and a row of decays."""
        rows = np.empty((2, self.parent.shape[0]))
        out: DoubleTable = rows
        gene: cython.Py_ssize_t
        node: cython.longlong
        for gene in range(self.start.shape[0] - 1):
            self.fill(gene)
            for node in range(self.start[gene + 1] - self.start[gene]):
                out[0, self.start[gene] + node] = self.support[node]
                out[1, self.start[gene] + node] = self.decay[node]
        return rows

    def fill(self, gene: cython.Py_ssize_t) -> cython.void:
        """Writes `support` and `decay` for the nodes of one gene."""
        first, size = self.start[gene], self.start[gene + 1] - self.start[gene]
        node: cython.longlong
        for node in range(size):
            value: cython.double = self.given[first + node] if self.given.shape[0] else 1
            self.support[node] = value if value > 0 else 0
        if self.nearby:
            self.fill_nearby(gene)
        elif self.decays:
            for node in range(size):
                value = self.length[first + node]
                self.decay[node] = exp(-value) if value > 0 else 1

    @cython.cdivision(True)
    def fill_nearby(self, gene: cython.Py_ssize_t) -> cython.void:
        """Few changes mark a short branch, and under the coalescent discordant ones are short."""
        first, size = self.start[gene], self.start[gene + 1] - self.start[gene]
        parent, length = cython.address(self.parent[first]), cython.address(self.length[first])
        children = cython.address(self.children[0])
        by_length: cython.int = self.by_length[gene] if self.by_length.shape[0] else 0
        total: cython.double = 0
        known: cython.int = 0
        node: cython.longlong
        for node in range(size):
            children[node] = 0
            if isfinite(length[node]):
                total += length[node]
                known += 1
        for node in range(size - 1):
            children[parent[node]] += 1
        children[size - 1] = max(children[size - 1] - 1, 0)  # The root has no branch above it.
        scale: cython.double = known / total if total > 1e-300 and isfinite(total) else 0
        for node in range(size - 1):
            relative: cython.double = 1
            if scale and isfinite(length[node]):
                relative = length[node] * scale
                if by_length and children[node]:
                    kept = max(1 - exp(-relative / SHORT), LEAST_SUPPORT)
                    self.support[node] = kept * (self.support[node] if by_length == 1 else 1)
            ends = self.half_decay[children[node]] * self.half_decay[children[parent[node]]]
            self.decay[node] = ends / (1 + LENGTH * relative)
        self.decay[size - 1] = 1


def census(trees: Forest) -> NDArray[np.int64]:
    """Rows of each tree's interior branches: all, those with a support, and with a length."""
    start: ConstLongs = trees.start
    taxon: ConstInts = trees.taxon
    support: ConstDoubles = trees.support
    length: ConstDoubles = trees.length
    counts = np.zeros((len(trees), 3), np.int64)
    out: LongTable = counts
    gene: cython.Py_ssize_t
    node: cython.longlong
    for gene in range(out.shape[0]):
        row = cython.address(out[gene, 0])
        for node in range(start[gene], start[gene + 1] - 1):
            interior: cython.int = taxon[node] < 0
            row[0] += interior
            row[1] += interior & (support[node] == support[node])
            row[2] += interior & (length[node] > 0)
    return counts.T
