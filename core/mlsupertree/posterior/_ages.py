"""What the heights of the source trees' nodes say about the ages of the supertree's.

Where a source tree has taxa on both sides of a supertree node, it dates that node: by the height of
its own common ancestor of all its taxa below it. Ages are quantiles, so their prior is uniform. The
*ratio* of a source node at an age is its likelihood, over what it would be at an unknown age.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import cython
import numpy as np
from cython.cimports.libc.math import log, sqrt
from cython.cimports.mlsupertree._types import (
    ConstInts,
    ConstLongs,
    Doubles,
    DoubleTable,
    Ints,
    IntTable,
    Word,
    WordTable,
    lowest_bit,
)
from cython.cimports.mlsupertree.trees._traversal import Ancestry
from numpy.typing import NDArray

if TYPE_CHECKING:
    from mlsupertree.posterior.sectors import Induced
    from mlsupertree.trees.tree import Forest

T3_PEAK = cython.declare(cython.double, 2 / np.pi)  # of Student's t with 3 degrees, at variance 1
EXTREME = cython.declare(cython.double, 1e100)


def midpoints(start: ConstLongs, parent: ConstInts, length: Doubles) -> NDArray[np.int32]:
    """For each tree, the node below the branch that halves its longest path."""
    found = np.zeros(start.shape[0] - 1, np.int32)
    deepest: Doubles = np.zeros(parent.shape[0])
    second: Doubles = np.zeros(parent.shape[0])
    upwards: Doubles = np.zeros(parent.shape[0])  # from the upper end of the node's branch
    for tree in range(start.shape[0] - 1):
        first, root = start[tree], start[tree + 1] - 1
        for node in range(first, root):
            above, depth = first + parent[node], deepest[node] + length[node]
            second[above] = max(second[above], min(deepest[above], depth))
            deepest[above] = max(deepest[above], depth)
        least: cython.double = EXTREME
        best: cython.Py_ssize_t = 0
        for node in range(root - 1, first - 1, -1):
            above, depth = first + parent[node], deepest[node] + length[node]
            upwards[node] = second[above] if depth == deepest[above] else deepest[above]
            if above != root:
                upwards[node] = max(upwards[node], upwards[above] + length[above])
            height = max(deepest[node], upwards[node], (depth + upwards[node]) / 2)
            if height < least:
                least, best = height, node - first
        found[tree] = best
    return found


def mean_heights(above: ConstInts, length: Doubles) -> NDArray[np.float64]:
    """Each node's height: the mean of those that its children give it. Children come first."""
    heights = np.zeros(above.shape[0])
    height: Doubles = heights
    children: Ints = np.zeros(above.shape[0], np.int32)
    for node in range(above.shape[0]):
        height[node] /= max(children[node], 1)
        if above[node] >= 0:
            height[above[node]] += height[node] + length[node]
            children[above[node]] += 1
    return heights


def source_ancestors(trees: Forest, sources: Ancestry, induced: Induced) -> NDArray[np.int32]:
    """For each induced node, the common ancestor of its taxa in its own source tree."""
    start: ConstLongs = trees.start
    taxon: ConstInts = trees.taxon
    own_start: ConstLongs = induced.start
    own_parent: ConstInts = induced.parent
    own_taxon: ConstInts = induced.taxon
    tip_of: Ints = np.empty(len(trees.taxa), np.int32)
    ancestors = np.full(own_parent.shape[0], -1, np.int32)
    found: Ints = ancestors
    with cython.nogil:
        for tree in range(start.shape[0] - 1):
            for node in range(start[tree], start[tree + 1]):
                if taxon[node] >= 0:
                    tip_of[taxon[node]] = node
            for node in range(own_start[tree], own_start[tree + 1] - 1):
                if own_taxon[node] >= 0:
                    found[node] = tip_of[own_taxon[node]]
                above = own_start[tree] + own_parent[node]
                other = found[node] if found[above] < 0 else found[above]
                found[above] = sources.lca(found[node], other)
    return ancestors


@cython.cfunc
@cython.nogil
@cython.inline
@cython.cdivision(True)
@cython.exceptval(check=False)
def t2_below(z: cython.double) -> cython.double:
    """Twice the distribution function of Student's t with 2 degrees of freedom, less 1."""
    return z / sqrt(2 + z * z)


@cython.final
@cython.cclass
class Ages:
    """For the subtree in each slot, the common ancestor of its taxa in each source tree."""

    if TYPE_CHECKING:  # Declared in the .pxd.
        num_words: int
        held: WordTable  # a bit for each source tree that has a taxon in the slot
        ancestor: IntTable
        sources: Ancestry
        evidence: DoubleTable
        stray: float
        drawn: float
        excess: float
        seen: Ints
        work: int

    def __init__(
        self,
        num_slots: int,
        start: ConstLongs,
        leaf: ConstInts,
        ancestor: ConstInts,
        sources: Ancestry,
    ) -> None:
        """Takes the leaves in which each source tree has taxa, from its `start` on, and the common
        ancestor of those taxa. `sources` is the rooted forest, under one more root."""
        count: cython.int = start.shape[0] - 1
        self.num_words, self.sources = (count + 63) >> 6, sources
        self.held = np.zeros((num_slots, self.num_words), np.uint64)
        self.ancestor = np.empty((num_slots, count), np.int32)
        self.seen = np.empty(count, np.int32)
        for tree in range(count):
            for i in range(start[tree], start[tree + 1]):
                self.held[leaf[i], tree >> 6] |= cython.cast(Word, 1) << (tree & 63)
                self.ancestor[leaf[i], tree] = ancestor[i]

    def set_evidence(self, evidence: DoubleTable, stray: float) -> None:
        """Each source node has two rows of an age and 1 over its standard error.

        The second holds where the node already dates a child, by a conflict or a polytomy. A share
        `stray` of the ages say nothing.
        """
        self.evidence, self.stray = evidence, stray

    def witness(self, a: cython.int, b: cython.int) -> cython.int:
        """The row of evidence for a node whose children have these ancestors in a source tree."""
        node = self.sources.lca(a, b)
        return 2 * node + (node == max(a, b))

    @cython.cdivision(True)
    def ratio(self, witness: cython.int, age: cython.double) -> cython.double:
        sharpness = self.evidence[witness, 1]
        error = (age - self.evidence[witness, 0]) * sharpness
        fall = 1 + error * error
        return self.stray + (1 - self.stray) * T3_PEAK * sharpness / (fall * fall)

    def merge(
        self, into: cython.int, a: cython.int, b: cython.int, within: cython.int
    ) -> cython.void:
        """Joins two subtrees: for the source trees of slot `within`, or for all if it is -1."""
        for word in range(self.num_words):
            in_a, in_b = self.held[a, word], self.held[b, word]
            trees: Word = in_a | in_b
            self.held[into, word] = trees
            if within >= 0:
                trees &= self.held[within, word]
            while trees:
                bit = lowest_bit(trees)
                trees &= trees - 1
                tree = 64 * word + bit
                one = self.ancestor[a if in_a >> bit & 1 else b, tree]
                other = self.ancestor[b if in_b >> bit & 1 else a, tree]
                self.ancestor[into, tree] = self.sources.lca(one, other)
                self.work += 6

    @cython.cdivision(True)
    def passing(
        self, s: cython.int, a: cython.int, b: cython.int, age: cython.double
    ) -> cython.double:
        """What the parent of `a` and `b` gains in log-likelihood if subtree `s` moves into `a`."""
        product: cython.double = 1
        total: cython.double = 0
        for word in range(self.num_words):
            trees: Word = self.held[s, word] & self.held[b, word]
            while trees:
                bit = lowest_bit(trees)
                trees &= trees - 1
                tree = 64 * word + bit
                moved, other = self.ancestor[s, tree], self.ancestor[b, tree]
                if self.held[a, word] >> bit & 1:
                    one = self.ancestor[a, tree]
                    before = self.witness(one, other)
                    after = self.witness(self.sources.lca(one, moved), other)
                    if after != before:
                        product *= self.ratio(after, age) / self.ratio(before, age)
                else:
                    product *= self.ratio(self.witness(moved, other), age)
                if not 1 < product * EXTREME < EXTREME * EXTREME:
                    total, product = total + log(product), 1
                self.work += 15
        return total if product == 1 else total + log(product)

    @cython.cdivision(True)
    def joining(
        self,
        s: cython.int,
        a: cython.int,
        low: cython.double,
        high: cython.double,
        age: cython.double,
        random: Word,
    ) -> cython.double:
        """The importance weight of an age between two bounds, for a parent of `s` and `a`.

        It must still be multiplied by `exp(excess)`.
        An age that is negative is drawn instead: mostly near that of one source tree, and
        otherwise anywhere. It is left in `drawn`.
        """
        count: cython.int = 0
        for word in range(self.num_words):
            trees: Word = self.held[s, word] & self.held[a, word]
            while trees:
                tree = 64 * word + lowest_bit(trees)
                trees &= trees - 1
                self.seen[count] = self.witness(self.ancestor[s, tree], self.ancestor[a, tree])
                count += 1
        self.work += 40 + 10 * count
        share: cython.double = ((random >> 32) + 0.5) / 4294967296.0
        self.drawn = age if age >= 0 else low + share * (high - low)
        self.excess = 0
        if not count:
            return high - low

        guide = self.seen[(random & 0xFFFFFF) * count >> 24]
        centre, sharpness = self.evidence[guide, 0], 1.5 * self.evidence[guide, 1]
        first, last = t2_below((low - centre) * sharpness), t2_below((high - centre) * sharpness)
        density: cython.double = 1 / (high - low)
        if last - first > 1e-6:  # Further out in the tail, rounding would spoil the draw.
            if age < 0 and random >> 24 & 3:
                level = first + share * (last - first)
                near = centre + level * sqrt(2 / (1 - level * level)) / sharpness
                self.drawn = min(max(near, low), high)
            z = (self.drawn - centre) * sharpness
            fall = 2 + z * z
            density = density / 4 + 1.5 * sharpness / (fall * sqrt(fall) * (last - first))
        product: cython.double = 1 / density
        for i in range(count):
            product *= self.ratio(self.seen[i], self.drawn)
            if not 1 < product * EXTREME < EXTREME * EXTREME:
                self.excess, product = self.excess + log(product), 1
        return product
