"""Sums along a tree, per node."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mlsupertree.kernels import lengths as kernel
from mlsupertree.tree import NULL, Tree


def subtree_sums(tree: Tree, values: ArrayLike) -> NDArray[np.float64]:
    """Over each node and all that is below it."""
    sums = np.array(values, np.float64)
    kernel.sum_upwards(tree.parent, sums)
    return sums


def root_sums(tree: Tree, values: ArrayLike) -> NDArray[np.float64]:
    """Over the branches between each node and the root."""
    sums = np.array(values, np.float64)
    sums[-1] = 0
    kernel.sum_downwards(tree.parent, sums)
    return sums


def clade_sizes(tree: Tree) -> NDArray[np.int64]:
    """The number of tips below each node."""
    return subtree_sums(tree, tree.taxon != NULL).astype(np.int64)


def first_nodes(tree: Tree) -> NDArray[np.int64]:
    """Where each node's subtree begins, which is at its leftmost tip."""
    counts = subtree_sums(tree, np.ones(tree.num_nodes)).astype(np.int64)
    return np.arange(1, tree.num_nodes + 1) - counts
