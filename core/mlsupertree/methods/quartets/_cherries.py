"""Builds a tree by picking cherries, in time and memory that follow the size of the genes.

Two taxa are joined when no other pair is a cherry in a larger share of the genes that hold both.
They are then one taxon, and a gene that holds both loses one of the two tips. The tree errs near
short branches, but puts each taxon close to its place, from where the search takes it.
"""

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.libc.stdlib import free, malloc
from cython.cimports.mlsupertree._types import (
    ConstInts,
    ConstLongs,
    Doubles,
    DoubleTable,
    Ints,
    IntTable,
    Longs,
    Word,
    Words,
)
from cython.cimports.mlsupertree.methods.quartets._counts_state import DOUBT, END, Tip
from numpy.typing import NDArray

from mlsupertree.methods.quartets._genes import Genes, children

# A cherry counts from 1 to so many times, by the support of its branch. It must count at least
# once, or the tips of a polytomy that all genes share would never be joined.
SURE = cython.declare(cython.int, 64)


def pick_cherries(genes: Genes, weights: ConstLongs) -> NDArray[np.int32]:
    """The parent of each node of a binary tree: the taxa, then the joins in their order."""
    picker = Picker(genes, weights)
    size: cython.int = genes.num_taxa
    parents = np.full(2 * size - 1, -1, np.int32)
    parent: Ints = parents
    node: Ints = np.arange(size, dtype=np.int32)
    made: cython.int = size
    taxon: cython.int
    with cython.nogil:
        for taxon in range(size):
            picker.rate(taxon)
        while picker.share[picker.leader[1]] > 0:
            taxon = picker.leader[1]
            partner = picker.rate(taxon)  # The share may date from before other joins.
            if partner >= 0 and picker.leader[1] == taxon:
                picker.join(taxon, partner)
                parent[node[taxon]] = parent[node[partner]] = made
                node[taxon] = made
                made += 1
    # What no gene connects is joined evenly, first come first.
    queue = np.concatenate([np.flatnonzero(parents[:made] < 0), np.arange(made, 2 * size - 1)])
    parents[queue[: len(queue) - 1]] = made + np.arange(len(queue) - 1) // 2
    return parents


@cython.final
@cython.cclass
class Picker:
    weights: ConstLongs
    mean_weight: cython.double
    # Per node of the unrooted genes: three neighbours, each a node or the complement of a taxon,
    # and then a byte for how sure the branch to each is. Those bytes are 0 once the node is
    # removed, and its first cell then names the node that took over its tip.
    nodes: IntTable
    tips_left: Ints  # by gene; under three, the gene is spent
    tips: Words  # by taxon, a pointer to its tips by gene, which end with one of gene `END`
    length: Ints
    votes: Longs
    voted: Ints
    share: Doubles  # by taxon, of its best cherry
    leader: Ints  # a tournament: cell `i` has the better of the taxa in `2 * i` and `2 * i + 1`

    def __init__(self, genes: Genes, weights: ConstLongs) -> None:
        size = genes.num_taxa
        self.weights, self.mean_weight = weights, float(np.mean(weights))
        self.nodes = np.empty((genes.num_joins, 4), np.int32)
        self.tips_left = (np.diff(genes.first) + 1).astype(np.int32)
        self.tips, self.length = np.zeros(size, np.uint64), np.zeros(size, np.int32)
        self.votes, self.voted = np.zeros(size, np.int64), np.empty(size + 1, np.int32)
        self.share, self.leader = np.zeros(size), np.tile(np.arange(size, dtype=np.int32), 2)
        cell: cython.Py_ssize_t
        for cell in range(size - 1, 0, -1):
            self.leader[cell] = min(self.leader[2 * cell], self.leader[2 * cell + 1])
        self.read(genes)

    def __dealloc__(self) -> None:
        for taxon in range(self.tips.shape[0]):
            free(self.tips_of(taxon))

    @cython.cfunc
    def read(self, genes: Genes) -> cython.void:
        """A gene's last join is left out, and its two children become neighbours."""
        first: ConstLongs = genes.first
        above: ConstInts = genes.above
        values: DoubleTable = genes.values
        child: IntTable = children(genes)
        gene: cython.int
        join: cython.int
        taxon: cython.int
        side: cython.int
        count: cython.int
        for taxon, count in enumerate(np.diff(genes.first_tip).tolist()):
            self.allocate(taxon, count)
        for gene in range(first.shape[0] - 1):
            last: cython.int = first[gene + 1] - 1
            copies: cython.int = 0
            for join in range(first[gene], last):
                node = cython.address(self.nodes[join, 0])
                node[0], node[1], node[2] = ~child[join, 0], ~child[join, 1], above[join] >> 2
                if node[2] == last:
                    node[2] = ~child[last, (above[join] & 1) ^ 1]
                node[3] = cython.cast(cython.int, SURE - (SURE - 1) * values[join, DOUBT]) << 16
                for side in range(3):
                    taxon = ~node[side]
                    if taxon < 0:
                        node[3] |= (self.nodes[~taxon, 3] >> 16 << 8 * side) if side < 2 else 0
                        continue
                    tips, count = self.tips_of(taxon), self.length[taxon]
                    if count and tips[count - 1].gene == gene:  # A taxon keeps its first tip.
                        node[side] = ~END
                        copies += 1
                    else:
                        tips[count] = Tip(gene, join, 1)
                        self.length[taxon] += 1
            for join in range(first[gene], last if copies else 0):
                holder = join
                while self.tips_left[gene] > 2 and self.side_of(holder, ~END) < 3:
                    holder = self.remove(gene, holder, END)
        for taxon in range(self.tips.shape[0]):
            self.tips_of(taxon)[self.length[taxon]] = Tip(END, 0, 0)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def tips_of(self, taxon: cython.int) -> cython.pointer[Tip]:
        return cython.cast(cython.pointer[Tip], self.tips[taxon])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def side_of(self, node: cython.int, neighbour: cython.int) -> cython.int:
        """3 if the node has no such neighbour."""
        row = cython.address(self.nodes[node, 0])
        for side in range(3 if row[3] else 0):
            if row[side] == neighbour:
                return side
        return 3

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def holder(self, node: cython.int) -> cython.int:
        """The node that now holds the tip of one that may have been removed."""
        while not self.nodes[node, 3]:
            node = self.nodes[node, 0]
        return node

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def remove(self, gene: cython.int, node: cython.int, taxon: cython.int) -> cython.int:
        """Takes a tip and its node out of a gene. Returns the node that gets any other tip."""
        self.tips_left[gene] -= 1
        if self.tips_left[gene] < 3:
            return node
        row, gone = cython.address(self.nodes[node, 0]), self.side_of(node, ~taxon)
        i, j = (gone + 1) % 3, (gone + 2) % 3
        one, other = max(row[i], row[j]), min(row[i], row[j])
        sure = max(row[3] >> 8 * i & 255, row[3] >> 8 * j & 255, 1)
        row[0], row[3] = one, 0
        for _ in range(2):
            if one >= 0:
                side = self.side_of(one, node)
                self.nodes[one, side] = other
                self.nodes[one, 3] = self.nodes[one, 3] & ~(255 << 8 * side) | sure << 8 * side
            one, other = other, one
        return one

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rate(self, taxon: cython.int) -> cython.int:
        """Updates a taxon's share, and returns its commonest partner, or -1."""
        tips = self.tips_of(taxon)
        count: cython.int = 0
        for place in range(self.length[taxon]):
            if self.tips_left[tips[place].gene] < 3:
                continue
            node = tips[place].node = self.holder(tips[place].node)
            row, own = cython.address(self.nodes[node, 0]), self.side_of(node, ~taxon)
            for side in range(3):
                if row[side] < 0 and side != own:
                    self.voted[count] = other = ~row[side]
                    count += self.votes[other] == 0
                    sure = max(row[3] >> 8 * (3 - own - side) & 255, 1)
                    self.votes[other] += self.weights[tips[place].gene] * sure
        partner: cython.int = -1
        most: cython.longlong = 0
        for place in range(count):
            other = self.voted[place]
            if self.votes[other] > most or (self.votes[other] == most and other < partner):
                partner, most = other, self.votes[other]
            self.votes[other] = 0
        # One more gene stands against each pair, so that a single gene makes no sure cherry.
        self.rank(taxon, most / (self.shared(taxon, partner) + self.mean_weight) if most else 0)
        return partner

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def shared(self, taxon: cython.int, partner: cython.int) -> cython.longlong:
        """The weight of the genes that hold both."""
        one: cython.pointer[Tip] = self.tips_of(taxon)
        two: cython.pointer[Tip] = self.tips_of(partner)
        total: cython.longlong = 0
        while max(one[0].gene, two[0].gene) != END:
            a, b = one[0].gene, two[0].gene
            total += self.weights[a] * ((a == b) & (self.tips_left[a] > 2))
            one += a <= b
            two += b <= a
        return total

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rank(self, taxon: cython.int, share: cython.double) -> cython.void:
        self.share[taxon] = share
        cell: cython.Py_ssize_t = (self.share.shape[0] + taxon) >> 1
        while cell:
            a, b = self.leader[2 * cell], self.leader[2 * cell + 1]
            ahead: cython.bint = (
                a < b if self.share[a] == self.share[b] else self.share[a] > self.share[b]
            )
            self.leader[cell] = a if ahead else b
            cell >>= 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def join(self, taxon: cython.int, partner: cython.int) -> cython.int:
        """Makes the partner a part of the taxon. Of two tips apart, the better backed one stays."""
        one: cython.pointer[Tip] = self.tips_of(taxon)
        two: cython.pointer[Tip] = self.tips_of(partner)
        a: Tip
        b: Tip
        old: cython.pointer[Tip] = one
        room = min(self.length[taxon] + self.length[partner], self.weights.shape[0])
        self.allocate(taxon, room + 1)
        joined: cython.pointer[Tip] = self.tips_of(taxon)
        count: cython.int = 0
        while min(one[0].gene, two[0].gene) != END:
            a = one[0]
            b = two[0]
            gene: cython.int = min(a.gene, b.gene)
            one += a.gene == gene
            two += b.gene == gene
            if self.tips_left[gene] < 3:
                continue
            takes_over: cython.bint = b.gene < a.gene
            if a.gene == b.gene:
                a.node, b.node = self.holder(a.node), self.holder(b.node)
                if a.node == b.node:
                    a.backing += b.backing
                takes_over = b.backing > a.backing
                self.remove(
                    gene, a.node if takes_over else b.node, taxon if takes_over else partner
                )
            if takes_over and self.tips_left[gene] > 2:
                a = b
                node = self.holder(b.node)
                self.nodes[node, self.side_of(node, ~partner)] = ~taxon
            joined[count] = a
            count += 1
        joined[count] = Tip(END, 0, 0)
        free(old)
        free(self.tips_of(partner))
        self.tips[partner] = 0
        self.length[taxon], self.length[partner] = count, 0
        self.rank(partner, 0)
        self.rate(taxon)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def allocate(self, taxon: cython.int, count: cython.Py_ssize_t) -> cython.int:
        self.tips[taxon] = cython.cast(Word, malloc(count * cython.sizeof(Tip)))
        if not self.tips[taxon]:
            with cython.gil:
                raise MemoryError
        return 0
