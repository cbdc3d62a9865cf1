"""Draws quartets around the branches of a supertree, and measures them in each source tree."""

# mypy cannot see into C structs.
# mypy: disable-error-code="valid-type, attr-defined"

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.mlsupertree._types import (
    ConstDoubles,
    ConstInts,
    ConstLongs,
    Doubles,
    DoubleTable,
    Ints,
    IntTable,
    Longs,
    Word,
    leading_zeros,
    scramble,
)
from cython.cimports.mlsupertree.trees._traversal import Ancestry, sort_ints
from numpy.typing import NDArray

from mlsupertree.trees.tree import Forest, Tree

NONE = cython.declare(cython.int, -1)
# The tips drawn for a branch: the quartet ab|cd, the one of each pair that stands for its side of
# the branch, one from beyond the root, and the nearest below on each side, the nearer first.
Drawn = cython.struct(
    a=cython.int,
    b=cython.int,
    c=cython.int,
    d=cython.int,
    below=cython.int,
    above=cython.int,
    far=cython.int,
    nearest=cython.int,
    other=cython.int,
)


def fingerprints(trees: Forest, ignored: cython.int) -> NDArray[np.float64]:
    """As `samples.fingerprints`, without the branch of the taxon `ignored`."""
    start: ConstLongs = trees.start
    parent: ConstInts = trees.parent
    taxon: ConstInts = trees.taxon
    length: ConstDoubles = trees.length
    sums = np.zeros(len(trees))
    out: Doubles = sums
    tree: cython.Py_ssize_t
    node: cython.longlong
    with cython.nogil:
        for tree in range(out.shape[0]):
            total: cython.double = 0
            for node in range(start[tree], start[tree + 1] - 1):
                mark = scramble((cython.cast(Word, parent[node]) << 32) + taxon[node])
                if not length[node] < 0 and taxon[node] != ignored:
                    total += length[node] * (1 + cython.cast(cython.int, mark >> 34) * 2.0**-30)
            out[tree] = total
    return sums


@cython.final
@cython.cclass
class Sampler:
    """Holds one source tree at a time. Its tips go by their rank from left to right."""

    start: ConstLongs
    parent: ConstInts
    taxon: ConstInts
    length: ConstDoubles
    depth: Doubles  # per node
    tip_depth: Doubles
    shallowest: DoubleTable  # the least depth on the way from each tip to the one `2**row` further
    next_copy: Ints  # per tip, in a ring
    # Per tip of the supertree.
    tip_of: Ints
    copies: Ints
    first_copy: Ints
    from_root: ConstDoubles
    # The supertree, pruned to the source tree's taxa.
    ancestry: Ancestry
    held: Ints
    origin: Ints
    above: Ints
    beside: Ints  # the next sibling, in a ring
    least: Doubles  # the least `from_root` below
    scratch: Ints
    room: IntTable
    drawn: cython.pointer[Drawn]

    def __init__(self, tree: Tree, from_root: ConstDoubles, sources: Forest) -> None:
        self.start, self.parent = sources.start, sources.parent
        self.taxon, self.length = sources.taxon, sources.length
        size = int(np.diff(sources.start).max(initial=1))
        self.depth, self.tip_depth = np.zeros((2, size))
        self.shallowest = np.zeros((size.bit_length(), size))
        tip_of = np.full(len(sources.taxa), NONE, np.int32)
        tip_of[tree.tips] = np.flatnonzero(tree.taxon != NONE)
        self.tip_of, self.ancestry = tip_of, Ancestry(tree.parent)
        self.from_root, self.least = from_root, np.zeros(2 * size)
        self.copies, self.first_copy = np.zeros((2, tree.num_nodes), np.int32)
        self.next_copy, self.held, self.origin, self.above, self.beside, self.scratch = np.zeros(
            (6, 2 * size + 256), np.int32
        )
        self.room = np.zeros((2 * size, cython.sizeof(Drawn) // 4), np.int32)
        self.drawn = cython.cast(cython.pointer[Drawn], cython.address(self.room[0, 0]))

    def measure(
        self,
        order: ConstLongs,
        first_place: cython.longlong,
        draws: cython.int,
        pairs: cython.bint,
        start: Longs,
        nodes: IntTable,
        values: DoubleTable,
    ) -> None:
        """Fills the arrays that `samples.Samples` describes. The supertree must hold all taxa."""
        place: cython.Py_ssize_t
        draw: cython.int
        node: cython.int
        with cython.nogil:
            for place in range(order.shape[0]):
                top = self.prune(self.load(order[place]))
                entry = start[place]
                start[place + 1] = entry + top
                for node in range(top):
                    own, fork = self.origin[node], self.origin[self.above[node]]
                    sibling = self.beside[node]
                    alone: cython.bint = self.above[node] == top and self.beside[sibling] == node
                    nodes[0, entry + node] = own
                    nodes[1, entry + node] = self.origin[sibling] if alone else fork
                    nodes[2, entry + node] = fork
                for draw in range(draws):
                    self.choose(top, scramble(scramble(first_place + place) + draw), pairs)
                    self.record(
                        top,
                        cython.address(values[3 * draw, entry]),
                        cython.address(values[3 * draw + 1, entry]),
                        cython.address(values[3 * draw + 2, entry]),
                    )
                for node in range(top + 1):
                    self.copies[self.origin[node]] = 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def load(self, tree: cython.longlong) -> cython.int:
        """Takes up a source tree, and returns the number of its taxa, which it lists in `held`."""
        first = self.start[tree]
        top: cython.int = self.start[tree + 1] - first - 1
        parent, taxon = cython.address(self.parent[first]), cython.address(self.taxon[first])
        length, depth = cython.address(self.length[first]), cython.address(self.depth[0])
        ranked = cython.address(self.scratch[0])
        tips: cython.int = 0
        taxa: cython.int = 0
        node: cython.int
        tip: cython.int
        depth[top] = 0
        for node in range(top - 1, -1, -1):
            depth[node] = depth[parent[node]] + (length[node] if length[node] > 0 else 0)
        for node in range(top + 1):
            ranked[tips] = node
            tips += taxon[node] != NONE
        for tip in range(tips):
            node = ranked[tip]
            self.tip_depth[tip] = depth[node]
            if tip:
                self.shallowest[0, tip - 1] = depth[parent[node - 1]]
            name = self.tip_of[taxon[node]]
            if name == NONE:
                with cython.gil:
                    raise ValueError("the tree lacks taxa of the source trees")
            if self.copies[name]:
                self.next_copy[tip] = self.next_copy[self.first_copy[name]]
            else:
                self.first_copy[name], self.held[taxa] = tip, name
                taxa += 1
            self.next_copy[self.first_copy[name]] = tip
            self.copies[name] += 1
        row: cython.int = 1
        while 1 << row < tips:
            halves = cython.address(self.shallowest[row - 1, 0])
            wholes = cython.address(self.shallowest[row, 0])
            half: cython.int = 1 << (row - 1)
            for tip in range(tips - 2 * half):
                wholes[tip] = min(halves[tip], halves[tip + half])
            row += 1
        return taxa

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def prune(self, taxa: cython.int) -> cython.int:
        """Prunes the supertree to `held`, and returns the position of its top."""
        held, scratch = cython.address(self.held[0]), cython.address(self.scratch[0])
        origin, above = cython.address(self.origin[0]), cython.address(self.above[0])
        sort_ints(held, taxa, scratch)
        top = self.ancestry.induce(held, taxa, origin, above, scratch) - 1
        node: cython.int
        for node in range(top - 1, -1, -1):
            last = above[node] - 1
            self.beside[node] = self.beside[last]
            self.beside[last] = node
        return top

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def choose(self, top: cython.int, seed: Word, pairs: cython.bint) -> cython.int:
        """Walks from each end of each branch to two tips, tossing a coin at every further fork."""
        drawn, beside = self.drawn, cython.address(self.beside[0])
        node: cython.int
        for node in range(top):
            name, chance = self.origin[node], scramble(seed + node)
            copies: Word = self.copies[name]
            if not copies:
                left, right = node - 1, beside[node - 1]
                a, b = drawn[left].below, drawn[right].below
                nearer = right if self.least[right] < self.least[left] else left
                drawn[node].nearest = drawn[nearer].nearest
                drawn[node].other = drawn[left + right - nearer].nearest
                self.least[node] = self.least[nearer]
            else:
                a = b = self.first_copy[name]
                if copies > 1:
                    for _ in range((chance >> 32) % copies):
                        a = b = self.next_copy[a]
                    if pairs:
                        for _ in range(1 + (chance >> 2 & 0xFFFFFF) % (copies - 1)):
                            b = self.next_copy[b]
                drawn[node].nearest, drawn[node].other = a, b
                self.least[node] = self.from_root[name]
            drawn[node].a, drawn[node].b = a, b
            drawn[node].below = a + (b - a) * cython.cast(cython.int, chance & 1)
            drawn[node].above = chance >> 1 & 1
        for node in range(top - 1, -1, -1):
            above, sibling = self.above[node], beside[node]
            if above != top:
                c, d = drawn[sibling].below, drawn[above].above
            elif beside[sibling] != node:
                c, d = drawn[sibling].below, drawn[beside[sibling]].below
            else:
                c, d = drawn[sibling].a, drawn[sibling].b
            drawn[node].c, drawn[node].d = c, d
            drawn[node].above = c + (d - c) * drawn[node].above
            drawn[node].far = c if above == top else drawn[above].far
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def record(
        self,
        top: cython.int,
        middle: cython.p_double,
        height: cython.p_double,
        lean: cython.p_double,
    ) -> cython.int:
        depth = cython.address(self.tip_depth[0])
        node: cython.int
        for node in range(top):
            a, b = self.drawn[node].a, self.drawn[node].b
            c, d = self.drawn[node].c, self.drawn[node].d
            ac, ad, cd = self.fork(a, c), self.fork(a, d), self.fork(c, d)
            if a == b:
                middle[node], height[node], lean[node] = (depth[a] - ac) + (cd - ad), 0, 0
                continue
            ab, bc, bd = self.fork(a, b), self.fork(b, c), self.fork(b, d)
            middle[node] = ((ab + cd) - (ac + bd) + ((ab + cd) - (ad + bc))) / 2
            a, b, far = self.drawn[node].nearest, self.drawn[node].other, self.drawn[node].far
            height[node] = (depth[a] + depth[b]) / 2 - self.fork(a, b)
            lean[node] = (depth[a] - depth[b]) / 2 - self.fork(a, far) + self.fork(b, far)
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def fork(self, a: cython.int, b: cython.int) -> cython.double:
        """The depth at which the paths to two tips part."""
        if a == b:
            return self.tip_depth[a]
        low, high = min(a, b), max(a, b)
        row: cython.int = 63 - leading_zeros(high - low)
        return min(self.shallowest[row, low], self.shallowest[row, high - (1 << row)])
