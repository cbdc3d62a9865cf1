"""Which trees of a forest are equal."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlsupertree.arrays import MIX
from mlsupertree.trees.tree import Forest


class Topologies(NamedTuple):
    """The kind of each tree; and of each kind, its first tree and its number of trees."""

    kind: NDArray[np.intp]
    first: NDArray[np.intp]
    counts: NDArray[np.intp]


def topologies(trees: Forest) -> Topologies:
    """Tells canonical trees apart, by a 64-bit hash."""
    sizes = np.diff(trees.start)
    position = np.arange(trees.start[-1]) - np.repeat(trees.start[:-1], sizes)
    mixed = np.ones(len(position), np.uint64)
    for column in position, trees.parent, trees.taxon:
        mixed = (mixed + column.astype(np.uint64)) * MIX
        mixed ^= mixed >> np.uint64(29)
        mixed *= np.uint64(0xBF58476D1CE4E5B9)
    keys = np.add.reduceat(mixed ^ (mixed >> np.uint64(32)), trees.start[:-1])
    _, first, kind, count = np.unique(keys, True, True, True)
    return Topologies(kind, first, count)
