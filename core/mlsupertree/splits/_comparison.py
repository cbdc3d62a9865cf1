"""Lays each source tree over a supertree, in time that depends on the source tree's size alone.

The supertree is pruned to the source's taxa and hung, as the source is, from its first tip.
Every split is then a cluster that lacks that tip, known by the sum of its taxa's 64-bit hashes.
"""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython.cimports.mlsupertree._types import (
    Bytes,
    ConstBytes,
    ConstDoubles,
    ConstInts,
    ConstLongs,
    DoubleTable,
    Ints,
    IntTable,
    Longs,
    LongTable,
    Word,
    Words,
    leading_zeros,
    lowest_bit,
    scramble,
)
from cython.cimports.mlsupertree.trees._traversal import Ancestry, sort_ints

NONE = cython.declare(cython.int, -1)
AGREES = cython.declare(cython.int, 0)  # as in `concordance.Verdict`, whose rivals are 1 and 2
CONFLICTS = cython.declare(cython.int, 3)
UNRESOLVED = cython.declare(cython.int, 4)


def _ints(count: int) -> Any:
    return np.zeros(count, np.int32)


@cython.final
@cython.cclass
class Local:
    """One of two trees on the same tips, in postorder. Tip 0 hangs from the last node."""

    count: cython.int
    binary: cython.bint
    parent: Ints
    first: Ints  # of the subtree's nodes; a tip is its own
    size: Ints
    key: Words
    twin: Ints  # the other tree's node with the same cluster
    image: Ints  # the other tree's lowest node that holds the cluster
    covered: Ints
    depth: Ints
    jump: Ints

    def __init__(self, capacity: int) -> None:
        self.parent, self.first, self.size, self.twin = np.zeros((4, capacity), np.int32)
        self.image, self.covered, self.depth, self.jump = np.zeros((4, capacity), np.int32)
        self.key = np.zeros(capacity, np.uint64)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def begin(self, node: cython.int, key: Word, is_tip: cython.bint) -> cython.int:
        self.first[node], self.twin[node] = node, NONE
        self.size[node], self.key[node] = is_tip, key if is_tip else 0
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def sum_clusters(self) -> cython.int:
        for node in range(1, self.count - 1):
            above = self.parent[node]
            self.first[above] = min(self.first[above], self.first[node])
            self.size[above] += self.size[node]
            self.key[above] += self.key[node]
        self.binary = self.count == 2 * self.size[self.count - 1]
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def map_into(self, other: Local) -> cython.int:
        """Fills `image`, climbing the other tree by skew-binary jump pointers."""
        top = other.count - 1
        other.depth[top], other.jump[top] = 0, top
        for node in range(top - 1, 0, -1):
            above = other.parent[node]
            far = other.jump[above]
            other.depth[node] = other.depth[above] + 1
            skew = other.depth[above] + other.depth[other.jump[far]] - 2 * other.depth[far]
            other.jump[node] = above if skew else other.jump[far]
        for node in range(1, self.count):
            self.image[node] = self.twin[node]
        for node in range(1, self.count - 1):
            above = self.parent[node]
            if self.image[above] == NONE:
                self.image[above] = self.image[node]
            elif self.twin[above] == NONE:
                low = min(self.image[above], self.image[node])
                high = max(self.image[above], self.image[node])
                while low < high:
                    low = other.jump[low] if other.jump[low] < high else other.parent[low]
                self.image[above] = low
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def cover(self, other: Local) -> cython.int:
        """Counts each cluster's tips that lie in children of its image that it holds whole."""
        for node in range(1, self.count):
            self.covered[node] = 0
        for node in range(1, other.count - 1):
            if other.parent[node] == self.image[other.image[node]]:
                self.covered[other.image[node]] += other.size[node]
        for node in range(1, self.count - 1):
            above = self.parent[node]
            if self.image[node] == self.image[above]:
                self.covered[above] += self.covered[node]
            elif self.twin[node] != NONE and other.parent[self.twin[node]] == self.image[above]:
                self.covered[above] += self.size[node]
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def conflicts(self, node: cython.int, other: Local) -> cython.int:
        """Whether no resolution of the other tree has the cluster. Needs `cover` unless binary."""
        return self.twin[node] == NONE and (other.binary or self.covered[node] != self.size[node])


@cython.final
@cython.cclass
class SplitComparison:
    """A supertree that holds all the taxa of a forest of canonical, single-copy source trees."""

    parent: ConstInts
    depth: Ints
    first: Ints
    tip_of: Ints
    ancestry: Ancestry
    start: ConstLongs
    input_parent: ConstInts
    input_taxon: ConstInts
    source: Local
    pruned: Local
    origin: Ints  # of each pruned node, in the supertree
    source_tip: Ints  # of each supertree tip
    order: Ints
    # Per open node of `prune`: its origin, its distance from the anchor, its first waiting child.
    forks: Ints
    distances: Ints
    first_waiting: Ints
    finished: Ints  # nodes that wait for a parent
    table: Ints  # the source tree's clusters by key, with linear probing; scratch before `pair`
    mask: cython.int

    def __init__(
        self,
        parent: ConstInts,
        tip_of: Ints,
        start: ConstLongs,
        input_parent: ConstInts,
        input_taxon: ConstInts,
    ) -> None:
        count: cython.int = len(parent)
        node: cython.int
        self.parent, self.tip_of, self.start = parent, tip_of, start
        self.input_parent, self.input_taxon = input_parent, input_taxon
        self.depth, self.first = _ints(count), np.arange(count, dtype=np.int32)
        for node in range(count - 1):
            self.first[parent[node]] = min(self.first[parent[node]], self.first[node])
        for node in range(count - 2, -1, -1):
            self.depth[node] = self.depth[parent[node]] + 1
        self.ancestry = Ancestry(parent)
        capacity = 2 * int(np.diff(start).max(initial=1))
        self.source, self.pruned = Local(capacity), Local(capacity)
        self.origin, self.order, self.finished = np.zeros((3, capacity), np.int32)
        self.forks, self.distances, self.first_waiting = np.zeros((3, capacity), np.int32)
        self.table, self.source_tip = _ints(4 * capacity + 256), _ints(count)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def load(self, index: cython.int) -> cython.int:
        """Makes `source` and `pruned`, and pairs their nodes. Returns the number of tips."""
        offset = self.start[index]
        tips: cython.int = 0
        self.source.count = self.start[index + 1] - offset
        for node in range(self.source.count):
            taxon = self.input_taxon[offset + node]
            self.source.parent[node] = self.input_parent[offset + node]
            self.source.begin(node, scramble(taxon), taxon != NONE)
            if taxon != NONE:
                tip = self.tip_of[taxon]
                self.source_tip[tip] = node
                self.order[tips] = tip
                tips += 1
        sort_ints(cython.address(self.order[0]), tips, cython.address(self.table[0]))
        if tips >= 3:
            self.source.sum_clusters()
            self.prune(tips, self.tip_of[self.input_taxon[offset]])
            self.pruned.sum_clusters()
            self.pair()
        return tips

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def prune(self, tips: cython.int, anchor: cython.int) -> cython.int:
        """Walks round the supertree from `anchor`, joining each tip to the next where they part."""
        position: cython.int = 0
        while self.order[position] != anchor:
            position += 1
        self.origin[0] = anchor
        self.pruned.begin(0, 0, True)
        self.pruned.twin[0] = self.source.twin[0] = 0
        node: cython.int = 1
        num_open: cython.int = 0
        waiting: cython.int = 0
        position = position + 1 if position + 1 < tips else 0
        while self.order[position] != anchor:
            tip = self.order[position]
            position = position + 1 if position + 1 < tips else 0
            following = self.order[position]
            twin = self.source_tip[tip]
            self.origin[node] = tip
            self.pruned.begin(node, self.source.key[twin], True)
            self.pruned.twin[node], self.source.twin[twin] = twin, node
            self.finished[waiting] = node
            waiting += 1
            node += 1
            # Two of the three common ancestors are equal, and the other is the median.
            left, right = self.ancestry.lca(tip, anchor), self.ancestry.lca(following, anchor)
            fork = left ^ right ^ self.ancestry.lca(tip, following)
            distance = self.depth[fork] - 2 * self.depth[min(left, right)]
            while num_open and self.distances[num_open - 1] > distance:
                num_open -= 1
                self.origin[node] = self.forks[num_open]
                self.pruned.begin(node, 0, False)
                while waiting > self.first_waiting[num_open]:
                    waiting -= 1
                    self.pruned.parent[self.finished[waiting]] = node
                self.finished[waiting] = node
                waiting += 1
                node += 1
            if not num_open or self.distances[num_open - 1] < distance:
                self.forks[num_open], self.distances[num_open] = fork, distance
                self.first_waiting[num_open] = waiting - 1
                num_open += 1
        self.pruned.count = node
        self.pruned.parent[0], self.pruned.parent[node - 1] = node - 1, NONE
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def pair(self) -> cython.int:
        self.mask = (2 << (63 - leading_zeros(2 * self.source.count - 1))) - 1  # over half empty
        for slot in range(self.mask + 1):
            self.table[slot] = 0
        for node in range(1, self.source.count):
            if self.source.size[node] > 1:
                self.table[self.slot_of(self.source.key[node])] = node
        for node in range(1, self.pruned.count):
            if self.pruned.size[node] > 1:
                twin = self.table[self.slot_of(self.pruned.key[node])]
                if twin:
                    self.pruned.twin[node], self.source.twin[twin] = twin, node
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def slot_of(self, key: Word) -> cython.int:
        slot: cython.int = key & self.mask
        while self.table[slot] and self.source.key[self.table[slot]] != key:
            slot = (slot + 1) & self.mask
        return slot

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def cover(self, local: Local, other: Local) -> cython.int:
        if not other.binary:
            local.map_into(other)
            other.map_into(local)
            local.cover(other)
        return 0

    def count_splits(self, counts: LongTable) -> None:
        """Per source: its splits, the pruned tree's, those shared, and its own that conflict."""
        index: cython.int
        assert counts.shape[0] == 4 and counts.shape[1] < self.start.shape[0]
        with cython.nogil:
            for index in range(counts.shape[1]):
                tips = self.load(index)
                if tips < 4:
                    continue
                self.cover(self.source, self.pruned)
                counts[0, index] = self.source.count - tips - 1
                counts[1, index] = self.pruned.count - tips - 1
                for node in range(1, self.source.count - 1):
                    counts[2, index] += self.source.size[node] > 1 and self.source.twin[node] > 0
                    counts[3, index] += self.source.conflicts(node, self.pruned)

    def judge(self, sibling: ConstInts, nodes: Ints, verdicts: Bytes, ends: Longs) -> None:
        """Lists, tree by tree, the branches whose two ends are both forks of the pruned tree."""
        assert nodes.shape[0] == verdicts.shape[0] and ends.shape[0] < self.start.shape[0]
        found: cython.longlong = 0
        index: cython.int
        with cython.nogil:
            for index in range(ends.shape[0]):
                if self.load(index) >= 4:
                    self.cover(self.pruned, self.source)
                    for node in range(1, self.pruned.count - 1):
                        a, b = self.origin[node], self.origin[self.pruned.parent[node]]
                        branch = min(a, b)
                        if self.pruned.size[node] > 1 and self.parent[branch] == max(a, b):
                            nodes[found] = branch
                            verdicts[found] = self.verdict(node, branch, sibling[branch])
                            found += 1
                ends[index] = found

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def verdict(self, node: cython.int, branch: cython.int, sibling: cython.int) -> cython.int:
        if self.pruned.twin[node] != NONE:
            return AGREES
        if not self.pruned.conflicts(node, self.source):
            return UNRESOLVED
        if sibling != NONE:
            above = self.pruned.parent[node]
            beside = self.pruned.first[node] - 1 if above == node + 1 else above - 1
            child = node - 1
            for _ in range(2):
                if self.table[self.slot_of(self.pruned.key[child] + self.pruned.key[beside])]:
                    # The source tree joins these two: A^C and B^D are 2, and A^D and B^C are 3.
                    a = self.quarter(child, branch, sibling)
                    return (a ^ self.quarter(beside, branch, sibling)) - 1
                child = self.pruned.first[child] - 1
        return CONFLICTS

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def quarter(self, node: cython.int, branch: cython.int, sibling: cython.int) -> cython.int:
        """Which of the branch's subtrees A, B, C and D (0 to 3) holds a pruned node's tips."""
        tip = self.origin[self.pruned.first[node]]
        if self.first[branch] <= tip <= branch:
            return tip >= self.first[branch - 1]
        return 2 if self.first[sibling] <= tip <= sibling else 3

    def refine(self, inputs: ConstLongs, ends: ConstLongs, table: IntTable) -> None:
        """Where a binary supertree resolves the chosen source trees, which have four tips or more.

        A source's columns, one for each pruned node, stop at its entry of `ends`. The rows are the
        node's parent; its image, or `NONE` if it conflicts; and the image of the source's node.
        Images mean nothing for a binary source tree.
        """
        with cython.nogil:
            for choice in range(inputs.shape[0]):
                self.load(inputs[choice])
                self.cover(self.pruned, self.source)
                offset = ends[choice] - self.pruned.count
                for node in range(1, self.pruned.count):
                    clash = self.pruned.conflicts(node, self.source)
                    table[0, offset + node] = self.pruned.parent[node]
                    table[1, offset + node] = NONE if clash else self.pruned.image[node]
                    table[2, offset + node] = self.source.image[node]

    def trace(self, paths: IntTable) -> None:
        """For each source branch that the supertree displays: the path's two ends, and its top."""
        index: cython.int
        with cython.nogil:
            for index in range(self.start.shape[0] - 1):
                offset = self.start[index]
                tips = self.load(index)
                if tips == 2:
                    self.record(paths, offset, self.order[0], self.order[1])
                elif tips > 2:
                    for node in range(self.pruned.count - 1):
                        if self.pruned.twin[node] != NONE:
                            a, b = self.origin[node], self.origin[self.pruned.parent[node]]
                            self.record(paths, offset + self.pruned.twin[node], a, b)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def record(
        self, paths: IntTable, column: cython.longlong, a: cython.int, b: cython.int
    ) -> cython.int:
        paths[0, column], paths[1, column] = min(a, b), max(a, b)
        paths[2, column] = self.ancestry.lca(a, b)
        return 0

    def count_changes(self, changes: Ints) -> None:
        """Per source node, the parsimony length of its split. A displayed split takes one."""
        assert changes.shape[0] == self.start[self.start.shape[0] - 1]
        capacity = self.origin.shape[0]
        ones: Words = np.zeros(capacity + 1, np.uint64)
        may_be_0: Words = np.zeros(capacity, np.uint64)
        may_be_1: Words = np.zeros(capacity, np.uint64)
        counts: Ints = np.zeros(64, np.int32)
        nodes: Ints = np.zeros(64, np.int32)
        one: Word = 1
        index: cython.int
        bit: cython.int
        with cython.nogil:
            for index in range(self.start.shape[0] - 1):
                if self.load(index) < 4:
                    continue
                offset, bit = self.start[index], 0
                for node in range(1, self.source.count):
                    if self.source.twin[node] == NONE:
                        # A cluster is a run of nodes: mark where its bit turns on and off.
                        ones[self.source.first[node]] ^= one << bit
                        ones[node] ^= one << bit
                        nodes[bit], counts[bit] = node, 0
                        bit += 1
                    elif self.source.size[node] > 1 and node < self.source.count - 1:
                        changes[offset + node] = 1
                    if bit == 64 or (bit and node == self.source.count - 1):
                        self.fitch(ones, may_be_0, may_be_1, cython.address(counts[0]))
                        for each in range(bit):
                            changes[offset + nodes[each]] = counts[each]
                        bit = 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def fitch(
        self, ones: Words, may_be_0: Words, may_be_1: Words, counts: cython.p_int
    ) -> cython.int:
        """Fitch's pass over 64 characters, with Hartigan's count at polytomies. Clears `ones`."""
        for node in range(1, self.source.count):
            ones[node] ^= ones[node - 1]
        for node in range(1, self.pruned.count):
            if self.pruned.size[node] == 1:
                may_be_1[node] = ones[self.pruned.twin[node]]
                may_be_0[node] = ~may_be_1[node]
                continue
            left = self.pruned.first[node - 1] - 1
            if self.pruned.first[left] == self.pruned.first[node]:
                both_0 = may_be_0[left] & may_be_0[node - 1]
                both_1 = may_be_1[left] & may_be_1[node - 1]
                clash = ~(both_0 | both_1)
                may_be_0[node], may_be_1[node] = both_0 | clash, both_1 | clash
                tally(clash, counts)
            else:
                self.hartigan(node, may_be_0, may_be_1, counts)
        for node in range(self.source.count):
            ones[node] = 0
        return tally(~may_be_0[self.pruned.count - 1], counts)  # Tip 0 has state 0.

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def hartigan(
        self, node: cython.int, may_be_0: Words, may_be_1: Words, counts: cython.p_int
    ) -> cython.int:
        one: Word = 1
        bit: cython.int
        may_be_0[node] = may_be_1[node] = 0
        for bit in range(64):
            against_0: cython.int = 0
            against_1: cython.int = 0
            child = node - 1
            while child >= self.pruned.first[node]:
                against_0 += not may_be_0[child] & (one << bit)
                against_1 += not may_be_1[child] & (one << bit)
                child = self.pruned.first[child] - 1
            counts[bit] += min(against_0, against_1)
            may_be_0[node] |= one << bit if against_0 <= against_1 else 0
            may_be_1[node] |= one << bit if against_1 <= against_0 else 0
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1, check=False)
def tally(bits: Word, counts: cython.p_int) -> cython.int:
    while bits:
        counts[lowest_bit(bits)] += 1
        bits &= bits - 1
    return 0


def add_verdicts(
    node: ConstInts, source: ConstInts, verdict: ConstBytes, weight: ConstDoubles, sums: DoubleTable
) -> None:
    """Adds up the sources' weights by node and verdict. NumPy would take 20 bytes for each."""
    with cython.nogil:
        for i in range(node.shape[0]):
            sums[node[i], verdict[i]] += weight[source[i]]
