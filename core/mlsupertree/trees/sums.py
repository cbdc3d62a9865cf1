"""Sums along a tree, or along each tree of a forest, per node."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mlsupertree.trees import _traversal as kernel
from mlsupertree.trees.spans import under_one_root
from mlsupertree.trees.tree import NULL, Forest, Tree


def subtree_sums(tree: Tree, values: ArrayLike) -> NDArray[np.float64]:
    """Over each node and all that is below it."""
    sums = np.array(values, np.float64)
    kernel.sum_upwards(tree.parent, sums)
    return sums


def root_sums(tree: Tree | Forest, values: ArrayLike) -> NDArray[np.float64]:
    """Over the branches between each node and the root."""
    if isinstance(tree, Forest):
        sums = np.append(np.where(tree.parent == NULL, 0.0, values), 0)
        kernel.sum_downwards(under_one_root(tree.parent, tree.start), sums)
        return sums[:-1]
    sums = np.array(values, np.float64)
    sums[-1] = 0
    kernel.sum_downwards(tree.parent, sums)
    return sums


def clade_sizes(tree: Tree) -> NDArray[np.int64]:
    """The number of tips below each node."""
    return subtree_sums(tree, tree.taxon != NULL).astype(np.int64)


class Paths:
    """The lengths of the paths between nodes of one tree."""

    def __init__(self, tree: Tree) -> None:
        self.depth, self._ancestry = root_sums(tree, tree.length), kernel.Ancestry(tree.parent)

    def __call__(self, a: NDArray[np.integer], b: NDArray[np.integer]) -> NDArray[np.float64]:
        """For two arrays of one shape; `nan` where either has `NULL`."""
        ends = (np.maximum(end, 0).astype(np.int32).ravel() for end in (a, b))
        fork = np.reshape(self._ancestry.common_ancestors(*ends), a.shape)
        distance = np.maximum(self.depth[a] + self.depth[b] - 2 * self.depth[fork], 0)
        return np.where(np.minimum(a, b) == NULL, np.nan, distance)


def distances(
    tree: Tree, first: NDArray[np.integer], second: NDArray[np.integer]
) -> NDArray[np.float64]:
    """Between pairs of taxa; `nan` where the tree lacks one."""
    node = tree.tip_nodes
    return Paths(tree)(node[first], node[second])
