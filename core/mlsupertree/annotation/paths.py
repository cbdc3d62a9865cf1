"""Paths in a tree, on which source trees measure sums of its branch lengths."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mlsupertree.annotation import _lengths as kernel
from mlsupertree.arrays import Floats
from mlsupertree.trees.sums import root_sums, subtree_sums
from mlsupertree.trees.tree import Tree

_MOST_STEPS = 60


@dataclass(frozen=True, eq=False)
class Paths:
    """Path `i` is the branch above node `i`, for all nodes but the last. Longer paths follow."""

    tree: Tree
    nodes: NDArray[np.int32]  # per path: its two ends, and its top

    @classmethod
    def of(cls, tree: Tree, nodes: NDArray[np.int32]) -> tuple[Paths, NDArray[np.int32]]:
        """The distinct paths among the columns of `nodes`, and the number of each column's."""
        parent = tree.parent[:-1]
        longer = np.flatnonzero(parent[nodes[0]] != nodes[1])
        keys = nodes[0, longer].astype(np.int64) * tree.num_nodes + nodes[1, longer]
        _, first, numbers = np.unique(keys, return_index=True, return_inverse=True)
        single = np.stack([np.arange(len(parent), dtype=np.int32), parent, parent])
        path = nodes[0].copy()
        path[longer] = len(parent) + numbers
        return cls(tree, np.hstack([single, nodes[:, longer[first]]]).T.copy()), path

    def __len__(self) -> int:
        return len(self.nodes)

    @cached_property
    def hops(self) -> Floats:
        """The number of branches on each path."""
        return self.along(np.ones(self.tree.num_nodes))

    def along(self, per_node: Floats) -> Floats:
        """Per path, the sum of its branches' values."""
        sums = np.empty(len(self))
        single = len(per_node) - 1
        sums[:single] = per_node[:-1]
        kernel.measure_paths(self.nodes[single:], root_sums(self.tree, per_node), sums[single:])
        return sums

    def through(self, per_path: Floats) -> Floats:
        """Per node, the sum of the values of the paths that take the branch above it."""
        marks = np.zeros(self.tree.num_nodes)
        single = len(marks) - 1
        kernel.mark_paths(self.nodes[single:], per_path[single:], marks)
        sums = subtree_sums(self.tree, marks)
        sums[:-1] += per_path[:single]
        sums[-1] = 0
        return sums

    def covered(self, chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Marks the nodes whose branches are on some chosen path."""
        return self.through(chosen.astype(np.float64)) > 0

    def least_squares(self, observed: Floats, weight: Floats, guess: Floats) -> Floats:
        """The branch lengths, of either sign, whose paths best fit `observed`.

        By conjugate gradients, which leave as guessed whatever the paths cannot tell apart.
        """
        stiffness = self.through(weight)
        scale = self.covered(weight > 0) / np.maximum(stiffness, 1e-12 * stiffness.max() + 1e-100)
        length = guess.copy()
        residual = self.through(weight * (observed - self.along(length)))
        direction, size = scale * residual, kernel.dot(scale * residual, residual)
        enough = max(1e-6 * size, 1e-24 * kernel.dot(stiffness * length, length))
        for _ in range(_MOST_STEPS):
            if size <= enough:
                break
            change = self.through(weight * self.along(direction))
            step = size / kernel.dot(direction, change)
            length += step * direction
            residual -= step * change
            size, last = kernel.dot(scale * residual, residual), size
            direction = scale * residual + size / last * direction
        return length
