"""Which source trees support or oppose each branch of a supertree.

A branch joins four subtrees, AB|CD: A and B are the first and second child of the node below it,
C is that node's first sibling, and D is the rest. A source is *decisive* if it has a taxon in all
four, as in IQ-TREE's gene concordance factors (Minh, Hahn & Lanfear 2020). Beside a polytomy of
the supertree, it needs taxa in two subtrees at each end, and the branch has no NNI rivals.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from mlsupertree.splits._comparison import add_verdicts
from mlsupertree.splits.distances import split_comparison
from mlsupertree.trees.families import Samples
from mlsupertree.trees.tree import NULL, Forest, Tree


class Verdict(IntEnum):
    AGREES = 0
    RIVAL_1 = 1  # AC|BD
    RIVAL_2 = 2  # AD|BC
    CONFLICTS = 3  # in any other way
    UNRESOLVED = 4  # a polytomy of the source tree leaves the branch open


@dataclass(frozen=True, eq=False)
class Verdicts:
    """One entry for each source and each branch for which it is decisive, ordered by source.

    Where a source divides its vote, `shares` has its parts by `Verdict`, and `verdict` the largest.
    """

    num_nodes: int
    node: NDArray[np.int32]  # below the branch
    input: NDArray[np.int32]
    verdict: NDArray[np.uint8]
    shares: NDArray[np.float64] | None = None

    def counts(self) -> NDArray[np.int64]:
        """The number of source trees, by node and `Verdict`."""
        return self._tally(np.ones(self.input[-1] + 1 if len(self.input) else 0)).astype(np.int64)

    def weights(self, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """The total weight of the source trees, by node and `Verdict`."""
        if self.shares is None:
            return self._tally(weights)
        parts = self.shares.T * weights[self.input]
        sums = np.column_stack([np.bincount(self.node, part, self.num_nodes) for part in parts])
        return sums.astype(np.float64)

    def _tally(self, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        sums = np.zeros((self.num_nodes, len(Verdict)))
        add_verdicts(self.node, self.input, self.verdict, np.array(weights, np.float64), sums)
        return sums


def verdicts(tree: Tree, inputs: Forest) -> Verdicts:
    """Judges every interior branch of a canonical tree by every canonical, single-copy source."""
    most = int(np.maximum(inputs.num_tips - 3, 0).sum())
    nodes, codes = np.empty(most, np.int32), np.empty(most, np.uint8)
    ends = np.zeros(len(inputs), np.int64)
    split_comparison(tree, inputs).judge(first_siblings(tree), nodes, codes, ends)
    judges = np.repeat(np.arange(len(inputs), dtype=np.int32), np.diff(ends, prepend=0))
    return Verdicts(tree.num_nodes, nodes[: ends[-1]], judges, codes[: ends[-1]])


def divided_verdicts(tree: Tree, batches: Iterable[Samples]) -> Verdicts:
    """Each source divides its vote on a branch evenly among those of its samples that decide it."""
    cells = []
    for trees, owner in batches:
        judged = verdicts(tree, trees)
        cells.append((owner[judged.input] * tree.num_nodes + judged.node) * 8 + judged.verdict)
    cell, count = np.unique(np.concatenate(cells), return_counts=True)
    entries, entry = np.unique(cell // 8, return_inverse=True)
    shares = np.zeros((len(entries), len(Verdict)))
    shares[entry, cell % 8] = count
    shares /= shares.sum(axis=1, keepdims=True)
    inputs, nodes = (each.astype(np.int32) for each in np.divmod(entries, tree.num_nodes))
    # A draw between verdicts must not count as agreement.
    largest = len(Verdict) - 1 - shares[:, ::-1].argmax(axis=1)
    return Verdicts(tree.num_nodes, nodes, inputs, largest.astype(np.uint8), shares)


def first_siblings(tree: Tree) -> NDArray[np.int32]:
    """Subtree C of each interior branch whose two ends are binary; `NULL` for other nodes."""
    parent = tree.parent[:-1]
    siblings = np.full(tree.num_nodes, NULL, np.int32)
    if len(parent) < 2:
        return siblings
    children = np.bincount(parent, minlength=tree.num_nodes)
    by_parent = np.argsort(parent, kind="stable")
    eldest = (np.cumsum(children) - children)[parent]
    first = by_parent[
        np.minimum(eldest + (by_parent[eldest] == np.arange(len(parent))), len(parent) - 1)
    ]
    children[-1] -= 1  # The top has no branch above it.
    binary = (children[:-1] == 2) & (children[parent] == 2)
    siblings[:-1][binary] = first[binary]
    return siblings
