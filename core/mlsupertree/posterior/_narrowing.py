"""Gives each sector of a tree the source trees' splits that can tell its arrangements apart.

Those have two leaves of each Fitch set. The states come from each source tree's own restriction of
the tree, for 64 of its splits at a time, so none of them need be kept.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import cython
import numpy as np
from cython.cimports.mlsupertree._types import (
    ConstDoubles,
    ConstInts,
    ConstLongs,
    Ints,
    Longs,
    Word,
    Words,
    lowest_bit,
    popcount,
)
from cython.cimports.mlsupertree.posterior._votes import Votes
from cython.cimports.mlsupertree.splits._blocks import unite

if TYPE_CHECKING:
    from mlsupertree.posterior.sectors import Traces
    from mlsupertree.trees.tree import Forest

# A page has 64 splits of one sector: where its earlier page is, their numbers, and a block for each
# leaf.
NUMBERS = cython.declare(cython.int, 1)
LEAVES = cython.declare(cython.int, 65)


@cython.final
@cython.cclass
class SectorSplits:
    num_leaves: ConstLongs
    num_splits: Longs
    last_page: Longs
    pages: Words
    used: cython.Py_ssize_t

    # Of the forest that is being added.
    sector: ConstInts
    start: ConstLongs
    leaf: ConstInts
    side: ConstInts

    def __init__(self, num_leaves: ConstLongs) -> None:
        self.num_leaves = num_leaves
        self.num_splits, self.last_page = np.zeros((2, num_leaves.shape[0]), np.int64)
        self.pages = np.zeros(1024, np.uint64)

    def add(self, trees: Forest, split: ConstInts, traces: Traces) -> None:
        """Takes the number of the split above each node of a forest, or -1 to leave it out.

        The numbers in one tree must ascend by one.
        """
        self.sector, self.start = traces.sector, traces.start
        self.leaf, self.side = traces.leaf, traces.side
        start: ConstLongs = trees.start
        parent: ConstInts = trees.parent
        taxon: ConstInts = trees.taxon
        own_start: ConstLongs = traces.induced.start
        own_parent: ConstInts = traces.induced.parent
        own_taxon: ConstInts = traces.induced.taxon
        order: ConstLongs = np.argsort(traces.tree, kind="stable")
        ends: ConstLongs = np.cumsum(np.bincount(traces.tree, minlength=start.shape[0] - 1))
        largest = 2 * int(np.diff(trees.start).max(initial=1))
        inside: Words = np.empty(largest, np.uint64)
        of_taxon: Words = np.empty(len(trees.taxa), np.uint64)
        state_memory: Words = np.empty(8 * largest, np.uint64)
        left: Ints = np.empty(largest, np.int32)
        states = cython.address(state_memory[0])
        begin: cython.Py_ssize_t = 0
        low: cython.int
        high: cython.int
        with cython.nogil:
            for tree in range(start.shape[0] - 1):
                first, size = start[tree], start[tree + 1] - start[tree]
                own, own_size = own_start[tree], own_start[tree + 1] - own_start[tree]
                low, high = 0, 0
                for node in range(size):
                    if split[first + node] >= 0:
                        low, high = low if high else split[first + node], split[first + node] + 1
                for node in range(own_size - 2, -1, -1):
                    left[own_parent[own + node]] = node
                while low < high and begin < ends[tree]:
                    used: Word = 0
                    inside[size - 1] = 0
                    for node in range(size - 2, -1, -1):
                        word = inside[parent[first + node]]
                        if low <= split[first + node] < low + 64:
                            word |= cython.cast(Word, 1) << (split[first + node] - low)
                        inside[node], used = word, used | word
                        if taxon[first + node] >= 0:
                            of_taxon[taxon[first + node]] = word
                    for node in range(own_size):
                        state = states + 8 * node
                        if own_taxon[own + node] >= 0:
                            state[1] = state[3] = of_taxon[own_taxon[own + node]]
                            state[0] = state[2] = used & ~state[1]
                        else:
                            unite(state, states + 8 * left[node], states + 8 * (node - 1))
                    for word in range(4):
                        states[8 * own_size - 4 + word] = 0
                    for node in range(own_size - 1, -1, -1):
                        if own_taxon[own + node] < 0:
                            one, other = states + 8 * left[node], states + 8 * (node - 1)
                            unite(one + 4, states + 8 * node + 4, other)
                            unite(other + 4, states + 8 * node + 4, one)
                    for i in range(begin, ends[tree]):
                        self.take(order[i], states + -8 * own, low)
                    low += 64
                begin = ends[tree]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def take(
        self, trace: cython.Py_ssize_t, states: cython.p_ulonglong, number: cython.int
    ) -> cython.int:
        """Gives a trace's sector those that it needs of the 64 splits from `number` on."""
        zero: Word = 0
        one: Word = 0
        two_zeros: Word = 0
        two_ones: Word = 0
        for i in range(self.start[trace], self.start[trace + 1]):
            state = states + 4 * cython.cast(cython.Py_ssize_t, self.side[i])
            two_zeros, two_ones = two_zeros | zero & state[2], two_ones | one & state[3]
            zero, one = zero | state[2], one | state[3]
        wanted: Word = two_zeros & two_ones
        sector = self.sector[trace]
        while wanted:
            to: cython.int = self.num_splits[sector] & 63
            if not to:
                self.turn_page(sector)
            page = cython.address(self.pages[self.last_page[sector]])
            low = lowest_bit(wanted)
            run: Word = (wanted & ~(wanted + (wanted & -wanted))) >> low  # the lowest run of ones
            run &= ~cython.cast(Word, 0) >> to
            wanted ^= run << low
            for bit in range(popcount(run)):
                page[NUMBERS + to + bit] = number + low + bit
            self.num_splits[sector] += popcount(run)
            for i in range(self.start[trace], self.start[trace + 1]):
                state = states + 4 * cython.cast(cython.Py_ssize_t, self.side[i])
                for word in range(4):
                    page[LEAVES + 4 * self.leaf[i] + word] |= (state[word] >> low & run) << to
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def turn_page(self, sector: cython.int) -> cython.int:
        end = self.used + LEAVES + 4 * self.num_leaves[sector]
        if end > self.pages.shape[0]:
            with cython.gil:
                pages = np.zeros(2 * end, np.uint64)
                pages[: self.used] = self.pages[: self.used]
                self.pages = pages
        self.pages[self.used] = self.last_page[sector]
        self.last_page[sector], self.used = self.used, end
        return 0

    def votes(
        self, sector: cython.int, num_slots: int, displayed: ConstDoubles, saved: ConstDoubles
    ) -> Votes:
        """With what a tree gains by displaying each split, and by each Fitch step that it saves."""
        count = self.num_splits[sector]
        votes: Votes = Votes(num_slots, count)
        page = cython.address(self.pages[self.last_page[sector]])
        for block in range(((count + 63) >> 6) - 1, -1, -1):
            for bit in range(min(64, count - 64 * block)):
                votes.displayed[64 * block + bit] = displayed[page[NUMBERS + bit]]
                votes.saved[64 * block + bit] = saved[page[NUMBERS + bit]]
            for leaf in range(self.num_leaves[sector]):
                votes.set_leaf(leaf, block, page + LEAVES + 4 * leaf)
            page = cython.address(self.pages[page[0]])
        return votes
