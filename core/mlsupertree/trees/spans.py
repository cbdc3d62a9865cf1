"""Where nodes stand in postorder: the run that each subtree takes up, and the trees of a forest."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from mlsupertree.arrays import Indices, Mask
from mlsupertree.trees._traversal import sum_upwards
from mlsupertree.trees.tree import NULL, Forest, Tree


def under_one_root(
    parent: NDArray[np.int32], start: NDArray[np.int64] | None = None
) -> NDArray[np.int32]:
    """The parents of one tree that has a new root above all of a forest's, for one kernel call."""
    above = parent if start is None else parent + np.repeat(start[:-1], np.diff(start))
    return np.append(np.where(parent == NULL, len(parent), above), NULL).astype(np.int32)


def first_nodes(
    parent: NDArray[np.int32], start: NDArray[np.int64] | None = None
) -> NDArray[np.int64]:
    """Where each node's subtree begins, which is at its leftmost tip. A forest gives `start`."""
    counts = np.ones(len(parent) + 1)
    sum_upwards(under_one_root(parent, start), counts)
    return np.arange(1, len(counts)) - counts[:-1].astype(np.int64)


def last_tips(taxon: NDArray[np.int32]) -> Indices:
    """The node of each subtree's rightmost tip."""
    return np.maximum.accumulate(np.arange(len(taxon)) * (taxon != NULL))


def tip_spans(trees: Forest) -> NDArray[np.int64]:
    """With all tips numbered end to end: each node's first tip, and the tip after its last."""
    tips_before = np.concatenate([[0], np.cumsum(trees.taxon != NULL)])
    return np.array([tips_before[first_nodes(trees.parent, trees.start)], tips_before[1:]])


def clade_mask(tree: Tree, node: int) -> Mask:
    """Marks a node and all that is below it."""
    inside = np.zeros(tree.num_nodes, bool)
    inside[first_nodes(tree.parent)[node] : node + 1] = True
    return inside


def owners(trees: Forest) -> Indices:
    """Each node's tree."""
    return trees.per_node(np.arange(len(trees)))


def parents(trees: Forest) -> Indices:
    """Each node's parent as a position in the forest. A root is its own."""
    above = trees.parent + trees.per_node(trees.start[:-1])
    above[trees.start[1:] - 1] = trees.start[1:] - 1
    return above.astype(np.intp, copy=False)
