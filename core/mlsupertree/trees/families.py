"""Gene families: their trees rooted, and each node tagged as a speciation or a duplication.

A node is a duplication if its two children share a species, as in ASTRAL-Pro (Zhang et al. 2020).
That needs no species tree.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlsupertree.trees import _families as kernel
from mlsupertree.trees import surgery
from mlsupertree.trees._surgery import viewpoints
from mlsupertree.trees.spans import owners
from mlsupertree.trees.tree import NULL, ROOT, Forest, picked

# In simulated families with estimated trees, powers of 1 to 8 gave fewer false branches than
# counting no node with a shared species. Below 5, very biased loss after a doubling could win.
STRICTNESS = 5


class Samples(NamedTuple):
    """Canonical single-copy trees, and for each the gene tree that it is from, in rising order."""

    trees: Forest
    gene: NDArray[np.intp]


def node_hashes(trees: Forest) -> NDArray[np.uint64]:
    """Per node, a random word that depends on its tree but not on the order of the trees."""
    marks = trees.taxon.astype(np.uint64) ^ np.fmax(trees.length, -1.0).view(np.uint64)
    return np.asarray(viewpoints(trees.start, trees.parent, marks))


@dataclass(frozen=True, eq=False)
class Families:
    """Rooted binary trees, one for each gene tree and over the same `taxa`, but without `ROOT`.

    `origin` has, for each branch, the node below it in the gene trees as they were given. It is
    `NULL` at a root, and at a branch that only resolves a polytomy, whose length and support are 0.
    """

    trees: Forest
    origin: NDArray[np.int64]

    @classmethod
    def of(cls, trees: Forest, roots: NDArray[np.int32] | None = None) -> Families:
        """Roots canonical trees above `roots`, or where they imply the fewest duplications and
        losses. Trees with `ROOT` keep their roots."""
        columns = {"origin": np.arange(len(trees.parent))}
        trees = replace(trees, node_columns={}, branch_columns=columns)
        if roots is None and trees.taxa[0] == ROOT:
            trees = surgery.prune_root(trees)
        else:
            trees = surgery.reroot_each(trees, kernel.best_roots(trees) if roots is None else roots)
        start, parent, old = kernel.resolve(trees)
        resolved = Forest(
            trees.taxa,
            start,
            parent,
            np.append(trees.taxon, np.int32(NULL))[old],
            np.append(trees.length, 0)[old],
            np.append(trees.support, 0)[old],
            branch_columns=picked(trees.branch_columns, old),
        )
        resolved = surgery.canonical(resolved, keep_root=True)
        return cls(replace(resolved, branch_columns={}), resolved.branch_columns["origin"])

    @property
    def resolves_polytomy(self) -> NDArray[np.bool_]:
        return (self.origin == NULL) & (self.trees.parent != NULL)

    @cached_property
    def family(self) -> NDArray[np.intp]:
        """Per node, the position of its tree."""
        return owners(self.trees)

    @cached_property
    def above(self) -> NDArray[np.int64]:
        """Per node, its parent among the nodes of all trees, or `NULL`."""
        parent = self.trees.parent
        return np.where(parent == NULL, NULL, self.trees.start[self.family] + parent)

    @cached_property
    def species(self) -> NDArray[np.int32]:
        """Per node, the number of species below it."""
        return kernel.species_counts(self.trees)

    @cached_property
    def shared(self) -> NDArray[np.int64]:
        """Per node, the number of species below both of its children."""
        both = np.bincount(self.above + 1, self.species, len(self.species) + 1)[1:]
        return np.maximum(both.astype(np.int64) - self.species, 0)

    @property
    def is_duplication(self) -> NDArray[np.bool_]:
        return self.shared > 0

    @property
    def is_clear_duplication(self) -> NDArray[np.bool_]:
        """Marks the nodes with over a fifth of their species on both sides."""
        return 5 * self.shared > self.species

    @property
    def speciation(self) -> NDArray[np.float64]:
        """Per node, how far it counts as a speciation: 1 if its children share no species, and 0
        if they share all. One misplaced gene makes a few species shared, and spoils little else."""
        return np.asarray((1 - self.shared / np.maximum(self.species, 1)) ** STRICTNESS)

    @cached_property
    def hashes(self) -> NDArray[np.uint64]:
        return node_hashes(self.trees)

    @cached_property
    def orthologs(self) -> Samples:
        """The pieces of two or more tips that are left when each duplication loses its smaller
        child, as in DISCO (Willson et al. 2022). No branch is in two of them."""
        pieces, family = self._pieces
        return Samples(surgery.canonical(pieces), family)

    @property
    def orthologs_as_read(self) -> Samples:
        """The same, but with `ROOT` if the gene trees had it."""
        if self.trees.taxa[0] != ROOT:
            return self.orthologs
        pieces, family = self._pieces
        pieces = surgery.with_taxa(pieces, pieces.taxa[1:], keep_root=True)
        return Samples(surgery.add_root(pieces), family)

    @cached_property
    def _pieces(self) -> tuple[Forest, NDArray[np.intp]]:
        trees = self.trees
        top = kernel.cut(trees, self.is_duplication.view(np.uint8))
        nodes = np.flatnonzero(trees.taxon[top] == NULL)
        nodes = nodes[np.argsort(top[nodes], kind="stable")]
        is_top = top[nodes] == nodes
        start = np.append(0, np.flatnonzero(is_top) + 1)
        place = np.zeros(len(top), np.int32)
        place[nodes] = np.arange(len(nodes)) - np.repeat(start[:-1], np.diff(start))
        parent = np.where(is_top, NULL, place[self.above[nodes]])
        columns = trees.taxon[nodes], trees.length[nodes], trees.support[nodes]
        pieces = Forest(trees.taxa, start, parent, *columns, picked(trees.node_columns, nodes))
        pieces = surgery.collapse(pieces, self.resolves_polytomy[nodes], keep_root=True)
        kept = np.flatnonzero(pieces.num_tips > 1)
        return pieces.take(kept), self.family[nodes[is_top]][kept]
