"""Which quartets of taxa some source tree resolves, and does not merely hold in a polytomy."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from mlsupertree.trees._traversal import Ancestry
from mlsupertree.trees.tree import Forest, Tree

_AT_ONCE = 64  # trees, as the bits of a word


def is_binary(trees: Forest) -> NDArray[np.bool_]:
    """Of canonical trees, which resolve all that they hold."""
    return trees.count(trees.is_split) >= trees.num_tips - 3


def resolved_by_any(trees: Forest, quartets: NDArray[np.int32]) -> NDArray[np.bool_]:
    """`quartets` has four taxa in each row. The trees are canonical and single-copy."""
    resolved, binary = np.zeros(len(quartets), bool), is_binary(trees)
    order = np.argsort(-trees.count(trees.is_split), kind="stable")  # These settle most, soonest.
    for begin in range(0, len(trees), _AT_ONCE):
        batch, waiting = order[begin : begin + _AT_ONCE].tolist(), np.flatnonzero(~resolved)
        holders = np.zeros(len(trees.taxa), np.uint64)
        for bit, index in enumerate(batch):
            holders[trees[index].tips] |= np.uint64(1 << bit)
        held = np.bitwise_and.reduce(holders[quartets[waiting].T])
        waiting, held = waiting[held > 0], held[held > 0]
        for bit, index in enumerate(batch):
            asked = waiting[held & np.uint64(1 << bit) > 0]
            if len(asked := asked[~resolved[asked]]):
                resolved[asked] = binary[index] or _resolves(trees[index], quartets[asked])
    return resolved


def _resolves(tree: Tree, quartets: NDArray[np.int32]) -> NDArray[np.bool_]:
    """Of four tips in postorder, three neighbours that part at one node make a star."""
    tips, ancestry = np.sort(tree.tip_nodes[quartets]).T.copy(), Ancestry(tree.parent)
    left, middle, right = (ancestry.common_ancestors(*tips[k : k + 2]) for k in range(3))
    return np.asarray(middle != np.minimum(left, right))
