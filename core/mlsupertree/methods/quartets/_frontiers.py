"""Where a set of taxa lies in the genes.

The *frontier* of a set is the sorted list of the edges whose subtrees hold only its taxa, and are
the largest that do. A clade of the species tree has a few in each gene, however many its taxa.

In a gene whose top it holds, a set keeps only the top's edge: when sets cover the taxa, it is
whatever the others are not. A `complete` frontier keeps every edge, for sets that do not cover.

Each set has a numbered slot, and is a taxon, a copy, or the union of two other slots. The frontier
of a union is made when it is fetched, and may be forgotten when memory runs short.
"""

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.libc.stdlib import free, malloc
from cython.cimports.libc.string import memcpy
from cython.cimports.mlsupertree._types import ConstInts, ConstLongs, IntTable, Word, scramble
from cython.cimports.mlsupertree.methods.quartets._counts_state import EDGES, END, TOP
from cython.cimports.mlsupertree.trees._traversal import sort_ints

from mlsupertree.methods.quartets._genes import Genes

# Edges that are kept. Under lineage sorting, all the subtrees of a tree have about five for each
# join of the genes.
CAPACITY = 1 << 25
# Merging that costs more than so many steps for each tip gives way to sorting the tips.
MERGES_PER_TIP = cython.declare(cython.int, 16)


@cython.final
@cython.cclass
class Frontiers:
    """One thread's sets. The first `num_taxa` slots start as those taxa."""

    def __init__(self, genes: Genes, num_slots: int, num_taxa: cython.int) -> None:
        self.above, self.tips = genes.above, genes.tips
        self.first_edge = (EDGES * genes.first).astype(np.int32)
        self.capacity, self.held, self.complete = CAPACITY, 0, 0
        # Per slot: its memory, the hash of its taxa, and that of the taxa whose edges are there.
        self.lists, self.hashes, self.made_for = np.zeros((3, num_slots), np.uint64)
        self.latest = np.zeros(2 << num_slots.bit_length(), np.int32)  # the slot, by that hash
        self.left, self.right = np.full((2, num_slots), -1, np.int32)
        self.length, self.room, self.pins = np.zeros((3, num_slots), np.int32)
        self.num_tips, self.ready = np.zeros(num_slots, np.int64), np.zeros(num_slots, np.uint8)
        self.pending = np.empty(2 * num_slots + 2, np.int32)
        self.waiting = np.empty(genes.largest + 2, np.int32)
        self.merged = np.empty(1024, np.int32)
        tips: ConstInts = genes.tips
        first: ConstLongs = genes.first_tip
        for taxon in range(num_taxa):
            self.lists[taxon] = cython.cast(Word, cython.address(tips[first[taxon]]))
            self.num_tips[taxon] = self.length[taxon] = first[taxon + 1] - first[taxon] - 1
            self.hashes[taxon], self.ready[taxon] = scramble(taxon), True

    def __dealloc__(self) -> None:
        if self.held:
            for slot in range(self.room.shape[0]):
                self.drop(slot)

    def define_all(self, unions: IntTable) -> None:
        """Each row is a slot and the two that it joins, which must be defined by then."""
        assert unions.shape[1] == 3
        for row in range(unions.shape[0]):
            self.define(unions[row, 0], unions[row, 1], unions[row, 2])

    def define(self, slot: cython.int, a: cython.int, b: cython.int) -> cython.void:
        """A slot that gets the taxa that it had keeps its frontier."""
        both = self.hashes[a] + self.hashes[b]
        self.ready[slot] &= both == self.hashes[slot]
        self.left[slot], self.right[slot], self.hashes[slot] = a, b, both
        self.num_tips[slot] = self.num_tips[a] + self.num_tips[b]

    def adopt(self, slot: cython.int, whole: Frontiers, other: cython.int) -> cython.int:
        """Makes a slot the copy of another thread's."""
        edges = whole.fetch(other)
        self.hashes[slot], self.num_tips[slot] = whole.hashes[other], whole.num_tips[other]
        if whole.room[other]:
            self.store(slot, edges, whole.length[other])
        else:  # A taxon's edges stay where the genes have them.
            self.drop(slot)
            self.lists[slot], self.length[slot] = whole.lists[other], whole.length[other]
        whole.pins[other] -= 1
        self.left[slot], self.ready[slot] = -1, True
        return 0

    def set_complete(self, complete: cython.bint) -> cython.void:
        if complete != self.complete:
            self.complete = complete
            for slot in range(self.ready.shape[0]):
                self.ready[slot] &= self.left[slot] < 0
                self.made_for[slot] = 0

    def fetch(self, slot: cython.int) -> cython.p_int:
        """The frontier, which ends with `END`. It stays until the caller takes back its pin."""
        pending = cython.address(self.pending[0])
        allowance: cython.longlong = MERGES_PER_TIP * self.num_tips[slot]
        size: cython.int = 1
        self.pins[slot] += 1
        pending[0] = slot
        while size:
            part = pending[size - 1]
            if part < 0:  # A complement marks a slot whose two parts have had their turn.
                size, part = size - 1, ~part
                if allowance >= 0:
                    allowance -= self.merge(part)
                self.pins[self.left[part]] -= 1
                self.pins[self.right[part]] -= 1
            elif self.ready[part] or allowance < 0 or self.recall(part):
                size -= 1
            else:
                pending[size - 1] = ~part
                pending[size], pending[size + 1] = self.left[part], self.right[part]
                self.pins[self.left[part]] += 1
                self.pins[self.right[part]] += 1
                size += 2
        if not self.ready[slot]:
            self.gather(slot)
        return cython.cast(cython.p_int, self.lists[slot])

    def recall(self, slot: cython.int) -> cython.int:
        """Takes the frontier from a slot that has had the same taxa, and says if there was one."""
        wanted = self.hashes[slot]
        other = self.latest[wanted & (self.latest.shape[0] - 1)]
        if self.made_for[other] != wanted or not self.room[other]:
            return False
        if self.ready[other]:
            self.pins[other] += 1
            self.store(slot, cython.cast(cython.p_int, self.lists[other]), self.length[other])
            self.pins[other] -= 1
            return True
        self.lists[slot], self.lists[other] = self.lists[other], self.lists[slot]
        self.length[slot], self.length[other] = self.length[other], self.length[slot]
        self.room[slot], self.room[other] = self.room[other], self.room[slot]
        self.note(other, self.made_for[slot])
        self.note(slot, wanted)
        self.ready[slot] = True
        return True

    def note(self, slot: cython.int, made_for: Word) -> cython.void:
        self.made_for[slot] = made_for
        self.latest[made_for & (self.latest.shape[0] - 1)] = slot

    def merge(self, slot: cython.int) -> cython.int:
        """Makes a frontier from those of its two parts, and returns their length."""
        one = cython.cast(cython.p_int, self.lists[self.left[slot]])
        two = cython.cast(cython.p_int, self.lists[self.right[slot]])
        count = self.length[self.left[slot]] + self.length[self.right[slot]]
        self.reserve(count + 1)
        merged = cython.address(self.merged[0])
        i: cython.Py_ssize_t = 0
        for place in range(cython.cast(cython.Py_ssize_t, count)):
            a, b = one[i], two[place - i]
            merged[place] = min(a, b)
            i += a < b
        self.store(slot, merged, self.close(count))
        return count

    def gather(self, slot: cython.int) -> cython.int:
        """Makes a frontier from the nearest ones below it that are ready."""
        self.reserve(2 * self.num_tips[slot] + 257)
        pending, merged = cython.address(self.pending[0]), cython.address(self.merged[0])
        count: cython.int = 0
        size: cython.int = 1
        pending[0] = slot
        while size:
            size -= 1
            part = pending[size]
            if self.ready[part]:
                edges = cython.cast(cython.p_int, self.lists[part])
                memcpy(merged + count, edges, self.length[part] * cython.sizeof(cython.int))
                count += self.length[part]
            else:
                pending[size], pending[size + 1] = self.left[part], self.right[part]
                size += 2
        sort_ints(merged, count, merged + count)
        return self.store(slot, merged, self.close(count))

    def close(self, count: cython.int) -> cython.int:
        """Puts a join's own edge in the place of both its sides in `merged`. Returns the length.

        That edge sorts later, and so waits on a stack, where the lowest is always uppermost.
        """
        if not count:
            return 0
        merged, waiting = cython.address(self.merged[0]), cython.address(self.waiting[0])
        above = cython.address(self.above[0])
        kept: cython.Py_ssize_t = 0
        read: cython.Py_ssize_t = 0
        size: cython.Py_ssize_t = 0
        latest: cython.int = -1
        merged[count] = waiting[0] = END
        while True:
            a, b = merged[read], waiting[size]
            edge = min(a, b)
            if edge == END:
                return kept
            read += a < b
            size -= a > b
            if edge == latest | 1:
                kept -= 1
                edge = above[edge >> 2]
                while waiting[size] == edge ^ 1:
                    size -= 1
                    edge = above[edge >> 2]
                size += 1
                waiting[size] = edge
                continue
            if edge & TOP and not self.complete:
                first = self.first_edge[~above[edge >> 2]]
                while kept and merged[kept - 1] >= first:
                    kept -= 1
            merged[kept] = latest = edge
            kept += 1

    def store(self, slot: cython.int, edges: cython.p_const_int, count: cython.int) -> cython.int:
        if not count < self.room[slot] <= 2 * count + 16:
            self.drop(slot)
            if self.held > self.capacity:
                self.trim()
            room: cython.int = count + 1 + (count >> 3)
            self.lists[slot] = cython.cast(Word, malloc(room * cython.sizeof(cython.int)))
            if not self.lists[slot]:
                with cython.gil:
                    raise MemoryError
            self.room[slot] = room
            self.held += room
        own = cython.cast(cython.p_int, self.lists[slot])
        memcpy(own, edges, count * cython.sizeof(cython.int))
        own[count] = END
        self.length[slot], self.ready[slot] = count, True
        self.note(slot, self.hashes[slot])
        return 0

    def reserve(self, count: cython.longlong) -> cython.int:
        if count > self.merged.shape[0]:
            with cython.gil:
                self.merged = np.empty(count + count // 2, np.int32)
        return 0

    def drop(self, slot: cython.int) -> cython.void:
        if self.room[slot]:
            free(cython.cast(cython.p_int, self.lists[slot]))
            self.held -= self.room[slot]
            self.room[slot] = self.ready[slot] = 0

    def trim(self) -> cython.void:
        """Forgets half of the edges. A set's chance to stay goes with its number of tips.

        Large sets are the slowest to make again, and chance spreads those that stay along a ladder.
        """
        bar: cython.double = 1
        while 2 * self.held > self.capacity and bar < 1e15:
            bar *= 2
            for slot in range(self.room.shape[0]):
                luck = 65536.0 / (1 + (scramble(self.hashes[slot]) & 65535))
                if (
                    self.left[slot] >= 0
                    and not self.pins[slot]
                    and self.num_tips[slot] * luck < bar
                ):
                    self.drop(slot)
        self.capacity = max(self.capacity, 2 * self.held)  # Copies and pinned sets have to stay.
