"""Walks over a tree: postorder, sums, common ancestors and induced subtrees."""

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.libc.math import NAN, fmax, isnan
from cython.cimports.mlsupertree._types import (
    ConstBytes,
    ConstDoubles,
    ConstInts,
    ConstLongs,
    Doubles,
    Ints,
    IntTable,
    Longs,
    leading_zeros,
)
from numpy.typing import NDArray


def postorder(parent: Ints) -> NDArray[np.int32]:
    """Each node's place in postorder, for a tree in which children precede their parents."""
    count: cython.int = parent.shape[0]
    places = np.full(count, count - 1, dtype=np.int32)
    place: Ints = places
    size: Ints = np.ones(count, dtype=np.int32)
    free: Ints = np.full(count, count - 2, dtype=np.int32)
    node: cython.int
    for node in range(count - 1):
        size[parent[node]] += size[node]
    for node in range(count - 2, -1, -1):
        place[node] = free[parent[node]]
        free[parent[node]] -= size[node]
        free[node] = place[node] - 1
    return places


def count_marked(start: ConstLongs, marks: ConstBytes) -> NDArray[np.int64]:
    """For each tree of a forest, the sum of its nodes' marks."""
    assert marks.shape[0] == start[start.shape[0] - 1]
    counts: Longs = np.empty(start.shape[0] - 1, np.int64)
    for tree in range(counts.shape[0]):
        count: cython.longlong = 0
        for node in range(start[tree], start[tree + 1]):
            count += marks[node]
        counts[tree] = count
    return np.asarray(counts)


def sum_upwards(parent: ConstInts, values: Doubles) -> None:
    """Adds to each node's value those of all the nodes below it."""
    assert values.shape[0] == parent.shape[0]
    for node in range(parent.shape[0] - 1):
        values[parent[node]] += values[node]


def sum_downwards(parent: ConstInts, values: Doubles) -> None:
    """Adds to each node's value those of all the nodes above it."""
    assert values.shape[0] == parent.shape[0]
    for node in range(parent.shape[0] - 2, -1, -1):
        values[node] += values[parent[node]]


@cython.final
@cython.cclass
class Ancestry:
    """Questions about one tree in postorder. Threads may share it.

    The common ancestor of nodes `a < b` is the highest-numbered parent of the nodes from `a` to
    `b - 1`, so a table of maxima over runs of each power of two finds it.
    """

    def __init__(self, parent: ConstInts) -> None:
        size = len(parent)
        table = np.zeros((max(size.bit_length(), 1), size), np.int32)
        table[0] = parent
        for level in range(1, len(table)):
            half = 1 << (level - 1)
            np.maximum(table[level - 1, :-half], table[level - 1, half:], out=table[level, :-half])
        self.highest = table

    def lca(self, a: cython.int, b: cython.int) -> cython.int:
        if a == b:
            return a
        if a > b:
            a, b = b, a
        level: cython.int = 63 - leading_zeros(b - a)
        return max(self.highest[level, a], self.highest[level, b - (1 << level)])

    def induce(
        self,
        tips: cython.p_int,
        count: cython.int,
        node: cython.p_int,
        parent: cython.p_int,
        scratch: cython.p_int,
    ) -> cython.int:
        """Writes the subtree that joins `tips`, which ascend, and returns its number of nodes.

        `node` gets its nodes in postorder, and `parent` their parents as positions in `node`.
        These and `scratch` need room for `2 * count`.
        """
        size: cython.int = 0
        depth: cython.int = 0
        fork: cython.int
        child: cython.int
        for i in range(count):
            node[size] = tips[i]
            size += 1
            fork = self.lca(tips[i], tips[i + 1]) if i + 1 < count else 0x7FFFFFFF
            # `scratch` stacks the open forks, each with the list of its children so far.
            while depth > 0 and scratch[depth - 2] < fork:
                depth -= 2
                parent[size - 1] = size
                child = scratch[depth + 1]
                while child >= 0:
                    elder = parent[child]
                    parent[child] = size
                    child = elder
                node[size] = scratch[depth]
                size += 1
            if depth == 0 or scratch[depth - 2] != fork:
                scratch[depth], scratch[depth + 1] = fork, -1
                depth += 2
            parent[size - 1] = scratch[depth - 1]
            scratch[depth - 1] = size - 1
        return size

    def common_ancestors(self, first: ConstInts, second: ConstInts) -> Ints:
        """The last common ancestor of each pair of nodes."""
        assert first.shape[0] == second.shape[0]
        found: Ints = np.empty(first.shape[0], np.int32)
        for i in range(first.shape[0]):
            found[i] = self.lca(first[i], second[i])
        return np.asarray(found)


def sort_ints(values: cython.p_int, count: cython.int, scratch: cython.p_int) -> cython.int:
    """Sorts numbers that are not negative. `scratch` needs room for `count + 256`."""
    value: cython.int
    j: cython.int
    if count < 48:
        for i in range(1, count):
            value, j = values[i], i
            while j > 0 and values[j - 1] > value:
                values[j] = values[j - 1]
                j -= 1
            values[j] = value
        return 0
    bits: cython.int = 0
    shift: cython.int = 0
    for i in range(count):
        bits |= values[i]
    place = scratch + count
    while shift < 32 and bits >> shift:
        for j in range(256):
            place[j] = 0
        for i in range(count):
            scratch[i] = values[i]
            place[(values[i] >> shift) & 255] += 1
        value = 0
        for j in range(256):
            value += place[j]
            place[j] = value - place[j]
        for i in range(count):
            j = (scratch[i] >> shift) & 255
            values[place[j]] = scratch[i]
            place[j] += 1
        shift += 8
    return 0


def induce_each(
    ancestry: Ancestry, tip_of: ConstInts, start: ConstLongs, taxon: ConstInts
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.int32]]:
    """The `start`, `parent` and original nodes of the subtree on each forest tree's taxa.

    `tip_of` is each taxon's node, or -1. A subtree of no taxa is the root alone.
    """
    num_trees: cython.longlong = start.shape[0] - 1
    largest = int(np.diff(start).max(initial=0))
    room = 2 * int(np.count_nonzero(np.asarray(taxon) >= 0)) + num_trees + 1
    starts: Longs = np.zeros(num_trees + 1, np.int64)
    node: Ints = np.empty(room, np.int32)
    parent: Ints = np.empty(room, np.int32)
    tips: Ints = np.empty(largest + 1, np.int32)
    scratch: Ints = np.empty(2 * largest + 256, np.int32)
    seen: Longs = np.full(tip_of.shape[0], -1, np.int64)
    count: cython.int
    with cython.nogil:
        for tree in range(num_trees):
            count = 0
            for i in range(start[tree], start[tree + 1]):
                if taxon[i] >= 0 and tip_of[taxon[i]] >= 0 and seen[taxon[i]] != tree:
                    seen[taxon[i]] = tree
                    tips[count] = tip_of[taxon[i]]
                    count += 1
            if count == 0:
                tips[0], count = ancestry.highest.shape[1] - 1, 1
            sort_ints(cython.address(tips[0]), count, cython.address(scratch[0]))
            starts[tree + 1] = starts[tree] + ancestry.induce(
                cython.address(tips[0]),
                count,
                cython.address(node[starts[tree]]),
                cython.address(parent[starts[tree]]),
                cython.address(scratch[0]),
            )
    size = starts[num_trees]
    return np.asarray(starts), np.asarray(parent)[:size], np.asarray(node)[:size]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _joined(a: cython.double, b: cython.double, add: cython.bint) -> cython.double:
    return a + b if add and not isnan(a) and not isnan(b) else fmax(a, b)


def along_paths(
    above: ConstInts,
    values: ConstDoubles,
    add: cython.bint,
    start: ConstLongs,
    parent: ConstInts,
    node: ConstInts,
) -> Doubles:
    """The sum, or else the greatest, of the known values on the path behind each induced branch.

    Each node has one jump to an ancestor, of a length that makes any climb logarithmic.
    """
    size: cython.int = above.shape[0]
    jump: Ints = np.full(size, size - 1, np.int32)
    steps: Ints = np.zeros(size, np.int32)
    passed: Doubles = np.full(size, np.nan)
    found: Doubles = np.full(node.shape[0], np.nan)
    total: cython.double
    with cython.nogil:
        for v in range(size - 2, -1, -1):
            up = above[v]
            jump[v], steps[v], passed[v] = up, 1, values[v]
            if steps[up] and steps[up] == steps[jump[up]]:
                jump[v], steps[v] = jump[jump[up]], 2 * steps[up] + 1
                passed[v] = _joined(_joined(values[v], passed[up], add), passed[jump[up]], add)
        for tree in range(start.shape[0] - 1):
            for i in range(start[tree], start[tree + 1] - 1):
                here, top, total = node[i], node[start[tree] + parent[i]], NAN
                while here != top:
                    if jump[here] <= top:
                        total, here = _joined(total, passed[here], add), jump[here]
                    else:
                        total, here = _joined(total, values[here], add), above[here]
                found[i] = total
    return np.asarray(found)


def hang(neighbours: IntTable, top: cython.int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """The nodes of an unrooted tree in postorder from `top`, and each node's parent."""
    left: cython.int = neighbours.shape[0]
    order: Ints = np.empty(left, np.int32)
    above: Ints = np.full(left, -1, np.int32)
    stack: Ints = np.full(left, top, np.int32)
    depth: cython.int = 1
    while depth:
        depth -= 1
        left -= 1
        node = order[left] = stack[depth]
        for column in range(neighbours.shape[1]):
            other = neighbours[node, column]
            if other >= 0 and other != above[node]:
                above[other], stack[depth] = node, other
                depth += 1
    return np.asarray(order), np.asarray(above)
