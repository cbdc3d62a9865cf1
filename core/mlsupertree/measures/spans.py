"""The run of nodes, or of tips, that each subtree takes up in postorder."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from mlsupertree.tree import NULL, Forest


def first_nodes(start: NDArray[np.int64], parent: NDArray[np.int32]) -> NDArray[np.int64]:
    """For each node of a forest, the position of its leftmost tip, found by pointer doubling."""
    above = parent + np.repeat(start[:-1], np.diff(start))
    first = np.arange(len(parent))
    np.minimum.at(first, above[parent != NULL], first[parent != NULL])
    while ((further := first[first]) != first).any():
        first = further
    return first


def tip_spans(trees: Forest) -> NDArray[np.int64]:
    """With all tips numbered end to end: each node's first tip, and the tip after its last."""
    tips_before = np.concatenate([[0], np.cumsum(trees.taxon != NULL)])
    return np.array([tips_before[first_nodes(trees.start, trees.parent)], tips_before[1:]])
