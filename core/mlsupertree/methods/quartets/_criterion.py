"""The quartet criterion: a subtree's state is its set of taxa, kept as a frontier.

All threads share one memo of answers, keyed by the hashes of the four sets. It has no lock: an
entry carries a checksum, so one that is read while it is being written counts as missing.
"""

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.mlsupertree._types import (
    ConstLongs,
    Ints,
    Score,
    Word,
    Words,
    WordTable,
    scramble,
)
from cython.cimports.mlsupertree.methods.quartets._counts import QuartetCounts
from cython.cimports.mlsupertree.methods.quartets._counts_state import CHECKSUM, ENTRY, WORK
from cython.cimports.mlsupertree.methods.quartets._frontiers import Frontiers
from cython.cimports.mlsupertree.splits._criterion import Answer, Criterion

from mlsupertree.methods.quartets._genes import Genes

JOIN_WORK = cython.declare(cython.int, 8)  # for each unit of the work that `weigh` returns


@cython.final
@cython.cclass
class QuartetCriterion(Criterion):
    """A gene's answer counts `weight * scale` times for each whole `1 / grain` that it holds.

    `held` has a row of bits for each leaf, in which each of its genes sets one. They spare
    questions that no gene can answer. Where every gene has most taxa, give it no columns.
    """

    genes: Genes
    weights: ConstLongs
    num_genes: cython.int  # that have any joins
    grain: cython.double
    scale: Score
    # After the search's slots comes one for each depth of the walk, which holds all of U.
    sets: Frontiers
    counts: QuartetCounts
    all_taxa: Word  # their hash
    held: WordTable
    behind: Ints  # per depth, the slot of U
    lifted: cython.int

    memo: Words
    seen: Words  # the keys, plus `epoch`, of the questions charged for since the last `narrow`
    epoch: Word
    entry: Words
    slots: Ints

    def __init__(
        self,
        genes: Genes,
        weights: ConstLongs,
        grain: float,
        scale: Score,
        held: WordTable,
        whole: QuartetCriterion | None = None,
    ) -> None:
        assert weights.shape[0] == len(genes.resolved)
        self.genes, self.weights, self.grain, self.scale = genes, weights, grain, scale
        self.capacity, self.num_genes = held.shape[0], int(np.count_nonzero(np.diff(genes.first)))
        capacity = int(self.capacity)
        self.held = np.pad(held, ((0, 3 * capacity), (0, 0)))
        self.sets = Frontiers(genes, 4 * capacity, capacity if whole is None else 0)
        self.counts = QuartetCounts(genes, self.sets)
        self.behind, self.slots = np.zeros(capacity, np.int32), np.zeros(32, np.int32)
        self.entry = np.zeros(32, np.uint64)
        entries = memo_entries(capacity)
        self.seen = np.zeros(4 * entries, np.uint64)
        if whole is None:
            self.memo = np.zeros(ENTRY * entries, np.uint64)
            self.all_taxa = np.asarray(self.sets.hashes).sum()
        else:
            self.memo, self.all_taxa = whole.memo, whole.all_taxa

    def workspace(self, capacity: int) -> Criterion:
        shared = self.genes, self.weights, self.grain, self.scale
        held = np.zeros((capacity, self.held.shape[1]), np.uint64)
        return QuartetCriterion(*shared, held, self)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def merge(self, into: cython.int, a: cython.int, b: cython.int) -> cython.int:
        self.sets.define(into, a, b)
        for word in range(self.held.shape[1]):
            self.held[into, word] = self.held[a, word] | self.held[b, word]
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def lift(self, s: cython.int) -> cython.int:
        self.lifted = s
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def narrow(self, whole: Criterion, slots: cython.p_int, count: cython.int) -> cython.int:
        assert count <= self.capacity
        return self.take(cython.cast(QuartetCriterion, whole), slots, count)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def take(self, whole: QuartetCriterion, slots: cython.p_int, count: cython.int) -> cython.int:
        i: cython.int
        for i in range(count):
            self.sets.adopt(i, whole.sets, slots[i])
            for word in range(self.held.shape[1]):
                self.held[i, word] = whole.held[slots[i], word]
        self.epoch += 1
        self.work += 2 * count * self.num_genes
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def step(
        self,
        depth: cython.int,
        behind: cython.int,
        a: cython.int,
        b: cython.int,
        support: cython.pointer[Score],
    ) -> cython.int:
        if depth:
            self.merge(3 * self.capacity + depth, self.behind[depth - 1], behind)
            behind = 3 * self.capacity + depth
        self.behind[depth] = behind
        word: cython.int
        promising: cython.int = 3
        if self.held.shape[1]:
            in_a: Word = 0
            in_b: Word = 0
            in_all: Word = 0
            for word in range(self.held.shape[1]):
                in_u = self.held[behind, word]
                with_a = self.held[self.lifted, word] & self.held[a, word]
                with_b = self.held[self.lifted, word] & self.held[b, word]
                in_a, in_b, in_all = in_a | with_a, in_b | with_b, in_all | (with_a & with_b & in_u)
            promising = (in_a != 0) | (in_b != 0) << 1
            self.work += 10 + 2 * self.held.shape[1]
            if not in_all:  # No gene has a taxon in all four subtrees.
                support[0] = support[1] = support[2] = 0
                return promising

        # The lanes take the four sets in the order of their hashes, however they were asked for.
        s, u = self.sets.hashes[self.lifted], self.sets.hashes[behind]
        x, y = self.sets.hashes[a], self.sets.hashes[b]
        lane_s: cython.int = (s > u) + (s > x) + (s > y)
        lane_u: cython.int = (u >= s) + (u > x) + (u > y)
        lane_a: cython.int = (x >= s) + (x >= u) + (x > y)
        lane_b: cython.int = 6 - lane_s - lane_u - lane_a  # The four lanes add up to 6.
        key = scramble(s) + scramble(u) + scramble(x) + scramble(y)

        entry = cython.address(self.entry[0])
        stored = self.place_of(key)
        for word in range(ENTRY):
            entry[word] = stored[word]
        if entry[CHECKSUM] != _checksum(entry, key):
            self.slots[lane_s], self.slots[lane_u] = self.lifted, behind
            self.slots[lane_a], self.slots[lane_b] = a, b
            self.answer(entry, s + u + x + y == self.all_taxa)  # While taxa are added, some lack.
            entry[WORK] |= key >> 40 << 40
            entry[CHECKSUM] = _checksum(entry, key)
            for word in range(ENTRY):
                stored[word] = entry[word]

        # The work is that of a lone workspace, whatever the others have put in the memo.
        place = (key >> 32) & (self.seen.shape[0] - 1)
        if self.seen[place] != key + self.epoch:
            self.seen[place] = key + self.epoch
            self.work += JOIN_WORK * (entry[WORK] << 24 >> 24)
        self.work += 40
        support[0] = self.scale * _score(entry, (lane_s ^ lane_u) - 1)
        support[1] = self.scale * _score(entry, (lane_s ^ lane_a) - 1)
        support[2] = self.scale * _score(entry, (lane_s ^ lane_b) - 1)
        return promising

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def place_of(self, key: Word) -> cython.p_ulonglong:
        """Of a key's four entries: its own, else an empty one, else any.

        The highest bits of the key are kept above those of the work.
        """
        bucket = cython.address(self.memo[(key * 4 * ENTRY) & (self.memo.shape[0] - 1)])
        for way in range(4):
            work = bucket[ENTRY * way + WORK]
            if not work or work >> 40 == key >> 40:
                return bucket + ENTRY * way
        return bucket + ENTRY * (key >> 38 & 3)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def answer(self, entry: cython.p_ulonglong, covering: cython.bint) -> cython.int:
        """Writes the three pairings' scores in two words each, then the amount of work."""
        sums = cython.declare(Answer)
        result = cython.address(self.counts.result[0])
        index: cython.int
        j: cython.int
        sums[0] = sums[1] = sums[2] = 0
        entry[WORK] = self.num_genes  # Each is lined up, even if it cannot answer.
        self.counts.lanes.line_up(cython.address(self.slots[0]), 4, covering)
        for index in range(self.counts.lanes.count):
            entry[WORK] += self.counts.weigh(index, covering)
            weight: Score = self.weights[self.counts.gene]
            for j in range(3):
                sums[j] += weight * cython.cast(cython.longlong, result[j] * self.grain + 0.5)
        for j in range(3):
            entry[2 * j] = cython.cast(Word, sums[j])
            entry[2 * j + 1] = cython.cast(Word, sums[j] >> 64)
        return 0


def memo_entries(num_leaves: int) -> int:
    """A power of 2, to index by a mask."""
    return 1 << max(min(17, (128 * num_leaves).bit_length()), (8 * num_leaves).bit_length())


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _checksum(entry: cython.p_ulonglong, key: Word) -> Word:
    word: cython.int
    for word in range(CHECKSUM):
        key = (key ^ key >> 29) * 0x5851F42D + entry[word]
    return key


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _score(entry: cython.p_ulonglong, pairing: cython.int) -> Score:
    return cython.cast(Score, entry[2 * pairing + 1]) << 64 | cython.cast(Score, entry[2 * pairing])
