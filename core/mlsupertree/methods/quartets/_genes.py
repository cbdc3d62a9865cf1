"""Gene trees in the form that quartets are counted on.

A gene of `m` tips becomes `m - 1` binary *joins* in postorder. An *edge* is a join's side 0 or 1,
and stands for the subtree there. The last join holds the gene's first tip, its *top*, on side 0.
The top's edge is written with side `TOP`, so that it sorts after all the gene's others.

The quartet ab|cd weighs `(1 - doubt) * decay * mass(a) * mass(b) * mass(c) * mass(d)`. Its doubt is
the product of the branches' doubts along its interior path, and its decay is the product of their
decays along the paths from a to b and from c to d. Without weighting a branch has doubt 0 and decay
1. A polytomy is a run of joins whose branches have doubt 1, so it resolves nothing.

A gene family is rooted, and its last join adds a tip above the root: `ROOT`, or one without mass.
Each of its nodes has two tags. The first multiplies the weight of each quartet for which the node
is the common ancestor of three or four tips, and is under 1 at a duplication. The second is the
share that each tip below keeps of its mass, so that copies count once. It applies until the tip
has met two others of the quartet.
"""

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.mlsupertree._types import (
    ConstInts,
    ConstLongs,
    Doubles,
    DoubleTable,
    Ints,
    IntTable,
    Longs,
    Words,
    scramble,
)
from cython.cimports.mlsupertree.methods.quartets._branches import BranchWeights
from cython.cimports.mlsupertree.methods.quartets._counts_state import (
    DOUBT,
    EDGES,
    END,
    OUTSIDE,
    OUTSIDE_PAIRS,
    PAIRS,
    SHARE,
    SPECIATION,
    TAGS,
    TOP,
    VALUES,
)
from numpy.typing import NDArray

from mlsupertree.trees.tree import Forest

MAX_JOINS = END // EDGES
JOIN_BYTES = 8 * VALUES + 8  # in `values`, `above` and `tips`

# A finished subtree that waits for its parent node. `name` is its taxon, or the complement of its
# join. The rest are as seen from the top of its branch.
Subtree = cython.struct(
    name=cython.int,
    parent=cython.int,
    mass=cython.double,
    paired=cython.double,
    doubted=cython.double,
    triples=cython.double,
)


class Genes:
    """The joins of gene `g` run from `first[g]` up to `first[g + 1]`; under four tips it has none.

    | array | per join |
    |---|---|
    | `above` | its own edge; for a gene's last join, the complement of the gene's number |
    | `values` | each child's mass; the doubt of the branch above; the mass above |
    | `tags` | only in families: how far it is a speciation, and the share |
    | `pairs` | if asked for: the mass of the pairs of tips in each child and above, twice |

    The second time, each pair counts times its doubt on the way to the join.
    Masses are as seen from the join. In rooted analysis, only the top counts as above.
    `resolved` is each gene's total weight of quartets, or if `rooted` of those that hold its top.
    The copies of a taxon in a gene share a mass of 1. The edges of taxon `t` run in order from
    `tips[first_tip[t]]`, and end with `END`.
    """

    def __init__(
        self,
        trees: Forest,
        chosen: NDArray[np.intp],
        rooted: bool,
        branches: BranchWeights,
        tags: NDArray[np.float64] | None = None,
        with_pairs: bool = False,
    ) -> None:
        """Gene `g` is tree `chosen[g]`, or has no joins if that is -1.

        With `tags`, a row for each node, the trees are families: rooted, binary, no `ROOT`.
        """
        self.num_taxa, self.rooted, self.decays = len(trees.taxa), rooted, branches.decays
        self.tagged = tags is not None
        chosen = np.ascontiguousarray(chosen, np.int64)
        sizes, of_taxon = _count_tips(trees, chosen, self.tagged, rooted)
        self.largest = int(sizes.max(initial=0))
        self.first = np.concatenate([[0], np.cumsum(np.maximum(sizes - 1, 0))]).astype(np.int64)
        self.first_tip = np.concatenate([[0], np.cumsum(of_taxon + 1)]).astype(np.int64)
        self.num_joins = joins = int(self.first[len(chosen)])
        assert joins < MAX_JOINS
        self.above = np.empty(joins, np.int32)
        self.tips = np.empty(self.first_tip[self.num_taxa], np.int32)
        self.tips[self.first_tip[1:] - 1] = END
        memory = np.empty(VALUES * (joins + 1))  # No row may lie in two lines of the cache.
        skipped = -memory.ctypes.data // 8 % VALUES
        self.values = memory[skipped : skipped + VALUES * joins].reshape(joins, VALUES)
        self.pairs = np.zeros((joins * with_pairs, PAIRS))
        self.tags = np.ones((joins * self.tagged, TAGS))
        self.resolved = np.zeros(len(chosen))
        _binarise(self, trees, chosen, branches, self.tags if tags is None else tags)
        _look_outside(self)


def _count_tips(
    trees: Forest, chosen: ConstLongs, tagged: cython.bint, rooted: cython.bint
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """By gene and by taxon, in the genes that have four or more."""
    start: ConstLongs = trees.start
    taxon: ConstInts = trees.taxon
    by_gene, by_taxon = np.zeros(chosen.shape[0], np.int64), np.zeros(len(trees.taxa) + 1, np.int64)
    of_gene: Longs = by_gene
    of_taxon: Longs = by_taxon
    gene: cython.Py_ssize_t
    node: cython.longlong
    with cython.nogil:
        for gene in range(chosen.shape[0]):
            if chosen[gene] < 0:
                continue
            first, end = start[chosen[gene]], start[chosen[gene] + 1]
            count: cython.longlong = tagged
            for node in range(first, end):
                count += taxon[node] >= 0
            if count > 3:
                of_gene[gene] = count
                of_taxon[1 if rooted else 1 + taxon[first]] += tagged
                for node in range(first, end):
                    of_taxon[1 + taxon[node]] += 1
    return by_gene, by_taxon[1:]


@cython.cdivision(True)
def _binarise(
    genes: Genes, trees: Forest, chosen: ConstLongs, branches: BranchWeights, node_tags: DoubleTable
) -> None:
    start: ConstLongs = trees.start
    parent: ConstInts = trees.parent
    taxon: ConstInts = trees.taxon
    first: ConstLongs = genes.first
    above: Ints = genes.above
    tips: Ints = genes.tips
    free: Longs = genes.first_tip.copy()
    values: DoubleTable = genes.values
    pairs: DoubleTable = genes.pairs
    tags: DoubleTable = genes.tags
    resolved: Doubles = genes.resolved
    tagged: cython.bint = genes.tagged
    rooted: cython.bint = genes.rooted
    copies: Ints = np.zeros(genes.num_taxa + 1, np.int32)  # The first cell is for interior nodes.
    memory: Words = np.empty((genes.largest + 2) * cython.sizeof(Subtree) // 8, np.uint64)
    stack = cython.cast(cython.pointer[Subtree], cython.address(memory[0]))  # type: ignore[valid-type]
    gene: cython.Py_ssize_t
    node: cython.longlong
    join: cython.int
    side: cython.int
    y: cython.int

    with cython.nogil:
        for gene in range(chosen.shape[0]):
            join, last = first[gene], first[gene + 1] - 1
            if join > last:
                continue
            begin, end = start[chosen[gene]], start[chosen[gene] + 1]
            branches.fill(chosen[gene])
            for node in range(begin, end):
                copies[1 + taxon[node]] = 1 if tagged else copies[1 + taxon[node]] + 1
            total: cython.double = 0
            y = -1
            for node in range(begin, end):
                decay = branches.decay[node - begin]
                if taxon[node] >= 0:
                    y += 1
                    mass = decay / copies[1 + taxon[node]]
                    stack[y] = Subtree(taxon[node], parent[node], mass, 0, 0, 0)
                    continue
                speciation: cython.double = 1
                share: cython.double = 1
                if tagged:
                    speciation = tags[join, SPECIATION] = node_tags[node, SPECIATION]
                    share = tags[join, SHARE] = node_tags[node, SHARE]
                while y and stack[y - 1].parent == node - begin:
                    y -= 1
                    for side in range(2):
                        child = cython.address(stack[y + side])[0]
                        edge: cython.int = EDGES * join + side
                        if child.name < 0:
                            above[~child.name] = edge
                        else:
                            tips[free[child.name]] = edge + TOP * (edge == EDGES * last)
                            free[child.name] += 1
                        values[join, side] = child.mass
                        if pairs.shape[0]:
                            pairs[join, 2 * side] = child.paired
                            pairs[join, 2 * side + 1] = child.doubted
                    values[join, DOUBT] = values[join, OUTSIDE] = 1
                    one, two = stack[y], stack[y + 1]
                    quartets = one.triples * two.mass + two.triples * one.mass
                    quartets += one.paired * two.paired - one.doubted * two.doubted
                    total = quartets * speciation + (0 if rooted else total)
                    triples = (one.paired - one.doubted) * two.mass
                    triples += (two.paired - two.doubted) * one.mass
                    stack[y].triples += two.triples + triples * speciation
                    stack[y].paired += two.paired + one.mass * two.mass
                    stack[y].doubted += two.doubted + one.mass * two.mass
                    stack[y].mass += two.mass
                    stack[y].name = ~join
                    join += 1
                doubt: cython.double = 1 - branches.support[node - begin]
                stack[y].parent = parent[node]
                stack[y].mass *= decay * share
                stack[y].paired *= share * share
                stack[y].triples *= decay
                stack[y].doubted *= doubt * share * share
                values[join - 1, DOUBT], values[join - 1, OUTSIDE] = doubt, decay
            if tagged:
                # A tip without mass may be of any taxon that the family has.
                top: cython.int = 0 if rooted else taxon[begin]
                tips[free[top]], above[last - 1] = EDGES * last + TOP, EDGES * last + 1
                free[top] += 1
                values[last, 0], values[last, 1] = rooted, stack[0].mass
                values[last, DOUBT] = values[last, OUTSIDE] = 1
                total = stack[0].triples if rooted else total
            above[last], resolved[gene] = ~gene, total
            for node in range(begin, end):
                copies[1 + taxon[node]] = 0


def _look_outside(genes: Genes) -> None:
    """Fills in what lies above each join, where `_binarise` has left its branch's decay."""
    above: ConstInts = genes.above
    values: DoubleTable = genes.values
    pairs: DoubleTable = genes.pairs
    rooted: cython.bint = genes.rooted
    join: cython.int
    with cython.nogil:
        for join in range(above.shape[0] - 1, -1, -1):
            if above[join] < 0:
                values[join, OUTSIDE] = 0
                continue
            parent, other = above[join] >> 2, (above[join] & 1) ^ 1
            far = values[parent, OUTSIDE]
            near: cython.double = 0 if rooted and above[parent] >= 0 else values[parent, other]
            values[join, OUTSIDE] *= far + near
            if pairs.shape[0] and not rooted:
                row, own = cython.address(pairs[parent, 0]), cython.address(pairs[join, 0])
                own[OUTSIDE_PAIRS] = row[OUTSIDE_PAIRS] + (row[2 * other] + far * near)
                doubted = row[OUTSIDE_PAIRS + 1] + (row[2 * other + 1] + far * near)
                own[OUTSIDE_PAIRS + 1] = doubted * values[join, DOUBT]


def children(genes: Genes) -> NDArray[np.int32]:
    """Per join and side, a taxon or the complement of a join."""
    above: ConstInts = genes.above
    tips: ConstInts = genes.tips
    table = np.empty((above.shape[0], 2), np.int32)
    child: IntTable = table
    taxon: cython.int = 0
    i: cython.Py_ssize_t
    with cython.nogil:
        for i in range(above.shape[0]):
            if above[i] >= 0:
                child[above[i] >> 2, above[i] & 1] = ~i
        for i in range(tips.shape[0]):
            if tips[i] == END:
                taxon += 1
            else:
                child[tips[i] >> 2, tips[i] & 1] = taxon
    return table


def shape_hashes(trees: Forest) -> NDArray[np.uint64]:
    """A random word for each tree, which depends only on its taxa and shape."""
    start: ConstLongs = trees.start
    parent: ConstInts = trees.parent
    taxon: ConstInts = trees.taxon
    hashes = np.zeros(len(trees), np.uint64)
    out: Words = hashes
    gene: cython.Py_ssize_t
    node: cython.longlong
    with cython.nogil:
        for gene in range(out.shape[0]):
            for node in range(start[gene], start[gene + 1]):
                place: cython.ulonglong = node - start[gene]
                out[gene] += scramble(
                    (place << 42)
                    + (cython.cast(cython.ulonglong, parent[node]) << 21)
                    + taxon[node]
                )
    return hashes


def draws(hashes: Words, salt: cython.ulonglong) -> NDArray[np.float64]:
    """A number from 0 to 1 for each hash."""
    numbers = np.empty(hashes.shape[0])
    out: Doubles = numbers
    for i in range(hashes.shape[0]):
        out[i] = (scramble(hashes[i] + scramble(salt)) >> 11) / 9007199254740992.0
    return numbers
