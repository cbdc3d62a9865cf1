"""Cuts a binary tree into sectors, and follows other trees' taxa through them.

The tree is in postorder and rooted beside the tip that it hangs from, which is node 0. A sector is
a connected set of interior nodes, and is numbered in the order of their *tops*. Tips and the root
are in none.
"""

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.mlsupertree._types import (
    ConstDoubles,
    ConstInts,
    ConstLongs,
    Doubles,
    Ints,
    IntTable,
    Word,
    scramble,
)
from numpy.typing import NDArray

NONE = cython.declare(cython.int, -1)


def left_children(parent: ConstInts) -> NDArray[np.int32]:
    """Each node's first child, or -1. Its second is the node before it."""
    children = np.full(parent.shape[0], NONE, np.int32)
    left: Ints = children
    for node in range(parent.shape[0] - 2, -1, -1):
        left[parent[node]] = node
    return children


def cut(
    left: ConstInts, weight: ConstDoubles, fewest: cython.int, most: cython.int, seed: Word
) -> NDArray[np.int32]:
    """Each node's sector, or -1. All but the last have from `fewest` to `most` leaves below.

    Wherever a part grows too large, one of its branches is drawn by its weight, and cut.
    """
    assert 2 <= fewest <= most // 2
    size: cython.int = left.shape[0]
    sectors = np.full(size, NONE, np.int32)
    sector: Ints = sectors
    leaves: Ints = np.ones(size, np.int32)  # of the part that is still uncut
    total: Doubles = np.zeros(size)  # the weights of the branches in that part that may be cut
    path: Ints = np.empty(size, np.int32)
    is_top: Ints = np.zeros(size, np.int32)
    count: cython.int = 1
    depth: cython.int
    here: cython.int
    with cython.nogil:
        for node in range(size - 1):
            path[0], depth = node, left[node] != NONE
            while depth:
                while depth:
                    depth -= 1
                    here = path[depth]
                    leaves[here] = leaves[left[here]] + leaves[here - 1]
                    total[here] = total[left[here]] + total[here - 1]
                    total[here] += weight[here] * (leaves[here] >= fewest)
                if leaves[here] <= most:
                    break
                while total[left[here]] + total[here - 1] > 0:
                    seed += 1
                    share = (scramble(seed) >> 11) * 2.0**-53
                    below = total[left[here]] + total[here - 1]
                    share *= total[here] if depth else below
                    if depth and share >= below:
                        break
                    path[depth], depth = here, depth + 1
                    here = left[here] if share < total[left[here]] else here - 1
                is_top[here], leaves[here], total[here], count = 1, 1, 0, count + 1
        is_top[size - 2] = 1
        for node in range(size - 2, 0, -1):
            if is_top[node]:
                sector[node] = count = count - 1
            if left[node] != NONE:
                sector[left[node]] = sector[node - 1] = sector[node]
            else:
                sector[node] = NONE
    return sectors


def crossings(
    parent: ConstInts,
    sector: ConstInts,
    tops: ConstInts,
    start: ConstLongs,
    above: ConstInts,
    origin: ConstInts,
) -> NDArray[np.int32]:
    """Where the branches of induced subtrees leave the sectors that they lie in or pass through.

    The rows are the sector, the tree's node by which it is left (-1 for upwards), the subtree,
    and the *side* that lies beyond: twice the induced node below the branch, plus 1 for upwards.
    """
    found = np.empty((4, 0), np.int32)
    count: cython.Py_ssize_t = 0
    upwards: cython.int
    is_tip: cython.bint
    is_filling: cython.int
    for is_filling in range(2):
        found, count = np.empty((4, count), np.int32), 0
        rows: IntTable = found
        with cython.nogil:
            for tree in range(start.shape[0] - 1):
                for i in range(start[tree], start[tree + 1] - 1):
                    node, last = origin[i], sector[origin[start[tree] + above[i]]]
                    here = sector[node]
                    is_tip = here == NONE and node > 0
                    while here != last or is_tip:
                        is_tip = False
                        for upwards in range(here != NONE, -1, -1):
                            if upwards:
                                node = tops[here]
                            else:
                                here = sector[parent[node]]
                            if here == NONE:
                                break
                            if is_filling:
                                rows[0, count], rows[1, count] = here, NONE if upwards else node
                                rows[2, count], rows[3, count] = tree, 2 * i + upwards
                            count += 1
    return found


def postorder(parents: IntTable, orders: IntTable) -> None:
    """Renumbers binary trees whose nodes are in any order but for the first and the last.

    `orders` get the old number of each node.
    """
    size: cython.int = parents.shape[1]
    assert (orders.shape[0], orders.shape[1]) == (parents.shape[0], size)
    first: Ints = np.empty(size, np.int32)
    second: Ints = np.empty(size, np.int32)
    stack: Ints = np.empty(size, np.int32)
    new: Ints = np.empty(size, np.int32)
    depth: cython.int
    with cython.nogil:
        for row in range(parents.shape[0]):
            second[:] = NONE
            for node in range(size - 1):
                above = parents[row, node]
                first[above], second[above] = second[above], node
            stack[0], depth = size - 1, 1
            for place in range(size - 1, -1, -1):
                depth -= 1
                node = orders[row, place] = stack[depth]
                new[node] = place
                if second[node] != NONE:
                    stack[depth], stack[depth + 1] = first[node], second[node]
                    depth += 2
            for place in range(size - 1):
                stack[place] = new[parents[row, orders[row, place]]]
            for place in range(size - 1):
                parents[row, place] = stack[place]
