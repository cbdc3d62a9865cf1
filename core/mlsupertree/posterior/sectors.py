"""A tree cut into sectors, each a small tree of its own, whose leaves stand for whole subtrees.

A chain moves in one sector at a time. Its states then fit the processor's cache, and none is ever
held for the whole tree, which would take the square of the taxa.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mlsupertree.posterior import _sectors
from mlsupertree.trees import surgery
from mlsupertree.trees._traversal import Ancestry, induce_each
from mlsupertree.trees.sums import clade_sizes
from mlsupertree.trees.tree import NULL, Forest, Tree

Ints = NDArray[np.int32]
SMALLEST = 8  # A sector has at least this fraction of the most leaves.


class Sectors:
    """Of a binary tree that is rooted beside its first tip. Lower sectors come first.

    In a sector, node 0 is all that lies above it. The other leaves follow in the order of their
    taxa, and then the interior nodes in postorder.
    """

    def __init__(
        self, tree: Tree, most_leaves: int, seed: int = 0, weight: NDArray[np.float64] | None = None
    ) -> None:
        """`weight` says how readily the branch above each node is cut."""
        self.tree, size = tree, tree.num_nodes
        self.left = _sectors.left_children(tree.parent)
        weight = np.ones(size) if weight is None else weight
        fewest = max(2, most_leaves // SMALLEST)
        self.sector = _sectors.cut(self.left, weight, fewest, most_leaves, seed)
        interior = np.flatnonzero(self.sector != NULL)
        upper = self.sector[tree.parent]
        is_leaf = self.sector != upper
        self.is_top = is_leaf & (self.sector != NULL)
        self.tops = np.flatnonzero(self.is_top).astype(np.int32)
        leaves = np.flatnonzero(is_leaf[:-2])

        count = len(self.tops)
        nodes = np.concatenate([np.zeros(count, np.intp), leaves, interior])
        owner = np.concatenate([np.arange(count), upper[leaves], self.sector[interior]])
        rank = np.concatenate([np.full(count, -2), tree.taxon[leaves], size + interior])
        order = np.argsort(owner * (4 * size) + rank, kind="stable")
        self._nodes = nodes[order].astype(np.int32)
        self._start = np.searchsorted(owner[order], np.arange(count + 1))
        number = np.empty(len(nodes), np.int32)
        number[order] = np.arange(len(nodes)) - self._start[owner[order]]
        self._number = np.zeros(size + 1, np.int32)  # in the sector of a node's parent
        self._number[interior] = number[count + len(leaves) :]
        self._number[leaves] = number[count : count + len(leaves)]

        self.sizes = clade_sizes(tree)
        self._ancestry = Ancestry(tree.parent)
        self._tip_of = tree.tip_nodes

    def __len__(self) -> int:
        return len(self.tops)

    @property
    def num_leaves(self) -> NDArray[np.intp]:
        return np.diff(self._start) // 2 + 1

    def nodes(self, sector: int) -> Ints:
        """The tree's node for each of the sector's. The first is the tree's own first."""
        return self._nodes[self._start[sector] : self._start[sector + 1]]

    def joins(self, sector: int) -> Ints:
        nodes = self.nodes(sector)
        interior = nodes[len(nodes) // 2 + 1 :]
        return self._number[np.column_stack([self.left[interior], interior - 1])]

    def traces(self, trees: Forest, fewest: int, upwards: bool = True) -> Traces:
        """Of the trees that have taxa in so many leaves of a sector, with or without leaf 0."""
        start, parent, origin = induce_each(self._ancestry, self._tip_of, trees.start, trees.taxon)
        rows = _sectors.crossings(self.tree.parent, self.sector, self.tops, start, parent, origin)
        if not upwards:
            rows = rows[:, rows[1] != NULL]
        if len(self) > 1:  # NumPy sorts narrow integers by their digits.
            narrow = rows[0].astype(np.min_scalar_type(len(self)))
            rows = rows.take(np.argsort(narrow, kind="stable"), axis=1)
        sector, node, tree, side = rows
        is_first = np.ones(len(sector) + 1, bool)
        is_first[1:-1] = (sector[1:] != sector[:-1]) | (tree[1:] != tree[:-1])
        bounds = np.flatnonzero(is_first)
        sizes = bounds[1:] - bounds[:-1]
        kept = sizes >= fewest
        first, rows_kept = bounds[:-1][kept], np.repeat(kept, sizes)
        return Traces(
            Induced(start, parent, origin, self.tree.taxon[origin]),
            np.searchsorted(sector[first], np.arange(len(self) + 1)),
            sector[first],
            tree[first],
            np.append(0, np.cumsum(sizes[kept])),
            self._number[node[rows_kept]],
            side[rows_kept],
        )


@dataclass(frozen=True, eq=False)
class Induced:
    """The tree on the taxa of each tree of a forest. `origin` has the tree's own nodes."""

    start: NDArray[np.int64]
    parent: Ints
    origin: Ints
    taxon: Ints


@dataclass(frozen=True, eq=False)
class Traces:
    """A *trace* is the leaves of one sector that hold taxa of one tree of a forest.

    Sector `s` has the traces from `first[s]` to `first[s + 1]`. Trace `t` has the entries of `leaf`
    and `side` from `start[t]` to `start[t + 1]`. A side is twice a node of `induced`, for the taxa
    below it, or one more for the others.
    """

    induced: Induced
    first: NDArray[np.intp]
    sector: Ints
    tree: Ints
    start: NDArray[np.int64]
    leaf: Ints
    side: Ints

    def of(self, sector: int) -> tuple[Ints, NDArray[np.int64], slice]:
        """The trees of its traces, where each trace starts among its entries, and those entries."""
        low, high = self.first[sector : sector + 2]
        start = self.start[low : high + 1]
        return self.tree[low:high], start - start[0], slice(start[0], start[-1])


def hung_from(tree: Tree, taxon: int) -> Tree:
    """A binary tree with no lengths, rooted beside this taxon, whose tip comes first."""
    swap = np.arange(len(tree.taxa), dtype=np.int32)
    swap[[0, taxon]] = taxon, 0
    hung = surgery.reroot(surgery.relabel(tree, swap, tree.taxa), 0)
    return Tree.bare(tree.taxa, hung.parent, np.append(swap, np.int32(NULL))[hung.taxon])


def in_postorder(parents: Ints) -> Ints:
    """Renumbers each row's tree in place once its sectors have changed. Gives the old numbers."""
    orders = np.empty_like(parents)
    _sectors.postorder(parents, orders)
    return orders
