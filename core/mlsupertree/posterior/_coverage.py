"""What a tree's shape, and the taxa that each study sampled, say about SU|AB, SA|UB and SB|UA.

The subtrees that a study *missed* are the largest ones without any of its taxa. An NNI changes them
only where the study has taxa in just two of the four subtrees: the other two are then missed as
one, or one by one.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import cython
import numpy as np
from cython.cimports.mlsupertree._types import (
    ConstInts,
    ConstLongs,
    Doubles,
    DoubleTable,
    Ints,
    Word,
    WordTable,
    lowest_bit,
)
from numpy.typing import NDArray


def passed_subtrees(
    parent: ConstInts, size: ConstLongs, low: ConstInts, high: ConstInts
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Climbs each path of a binary tree, from `low` to its ancestor `high`.

    For each subtree that hangs from a path, gives the path's number and the subtree's size.
    """
    count: cython.Py_ssize_t = 0
    for path in range(low.shape[0]):
        node = parent[low[path]]
        while node != high[path]:
            node = parent[node]
            count += 1
    paths, sizes = np.empty((2, count), np.int32)
    path_of: Ints = paths
    size_of: Ints = sizes
    count = 0
    for path in range(low.shape[0]):
        node = low[path]
        while parent[node] != high[path]:
            path_of[count], size_of[count] = path, size[parent[node]] - size[node]
            node = parent[node]
            count += 1
    return paths, sizes


@cython.final
@cython.cclass
class Coverage:
    """The size of the subtree in each slot, and a bit for each study that has a taxon in it."""

    if TYPE_CHECKING:  # Declared in the .pxd.
        num_words: int
        largest: int
        held: WordTable
        size: Ints
        missed: DoubleTable
        shape: Doubles
        work: int

    def __init__(self, num_slots: int, sizes: ConstInts, shape: Doubles) -> None:
        """`sizes` are those of the leaves. A branch with `m` on one side adds `shape[m]`."""
        self.size = np.zeros(num_slots, np.int32)
        total: cython.Py_ssize_t = 0
        for leaf in range(sizes.shape[0]):
            self.size[leaf] = sizes[leaf]
            total += sizes[leaf]
        assert shape.shape[0] > total
        self.shape = shape

    def set_studies(self, start: ConstLongs, leaf: ConstInts, missed: DoubleTable) -> None:
        """Takes the leaves in which each study has taxa, from its `start` on.

        `missed[study, m]` is the log-probability of missing a subtree of `m` taxa, and the last
        column holds for all larger ones.
        """
        assert start.shape[0] == missed.shape[0] + 1
        self.num_words = (missed.shape[0] + 63) >> 6
        self.missed, self.largest = missed, missed.shape[1] - 1
        self.held = np.zeros((self.size.shape[0], self.num_words), np.uint64)
        for study in range(missed.shape[0]):
            for i in range(start[study], start[study + 1]):
                self.held[leaf[i], study >> 6] |= cython.cast(Word, 1) << (study & 63)

    def merge(self, into: cython.int, a: cython.int, b: cython.int) -> cython.void:
        self.size[into] = self.size[a] + self.size[b]
        for word in range(self.num_words):
            self.held[into, word] = self.held[a, word] | self.held[b, word]
        self.work += 8 + self.num_words

    def step(
        self, s: cython.int, u: cython.int, a: cython.int, b: cython.int, logs: cython.p_double
    ) -> cython.void:
        """Adds to the log-probabilities of SU|AB, SA|UB and SB|UA."""
        logs[0] += self.shape[self.size[s] + self.size[u]]
        logs[1] += self.shape[self.size[s] + self.size[a]]
        logs[2] += self.shape[self.size[s] + self.size[b]]
        work: cython.int = 3 * self.num_words
        sizes = cython.declare(cython.int[4])  # type: ignore[misc, valid-type]
        sizes[0], sizes[1] = min(self.size[s], self.largest), min(self.size[u], self.largest)
        sizes[2], sizes[3] = min(self.size[a], self.largest), min(self.size[b], self.largest)
        for word in range(self.num_words):
            in_s, in_u = self.held[s, word], self.held[u, word]
            in_a, in_b = self.held[a, word], self.held[b, word]
            two: Word = ~(in_s ^ in_u ^ in_a ^ in_b) & ((in_s ^ in_u) | (in_s ^ in_a))
            # The two bits of the places in `sizes` of the first and the last subtree it missed.
            first_low, first_high = in_s & ~in_u, in_s & in_u
            last_low, last_high = ~in_b | in_a, ~(in_a & in_b)
            while two:  # One loop without a test: the processor cannot foresee which pair it is.
                bit = lowest_bit(two)
                two &= two - 1
                first: Word = (first_low >> bit & 1) + 2 * (first_high >> bit & 1)
                last: Word = (last_low >> bit & 1) + 2 * (last_high >> bit & 1)
                missed = cython.address(self.missed[64 * word + bit, 0])
                one, other = sizes[first], sizes[last]
                both = missed[min(one + other, self.largest)]
                logs[(first ^ last) - 1] += both - missed[one] - missed[other]
                work += 4
        self.work += work
