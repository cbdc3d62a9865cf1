"""The matrix representation of a profile: a binary character for each clade or split.

No cell is stored. With the tips of all trees numbered end to end, a column is two nested runs of
tips: those coded 1, within those coded at all. A row is made when it is asked for.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from mlsupertree.trees.profile import Profile
from mlsupertree.trees.spans import tip_spans
from mlsupertree.trees.tree import NULL

Coding = Literal["baum-ragan", "purvis"]


@dataclass(frozen=True, eq=False)
class Matrix:
    """Every array but `tips` has an entry per column, and columns are in the order of the trees."""

    profile: Profile
    tree: NDArray[np.int64]
    support: NDArray[np.float64]
    weights: NDArray[np.float64]
    ones: NDArray[np.int64]  # 2 x columns: the first tip coded 1, and the tip after the last
    coded: NDArray[np.int64]  # likewise, for the tips coded 0 or 1

    @classmethod
    def of(cls, profile: Profile, coding: Coding = "baum-ragan") -> Matrix:
        """In canonical form, each interior node but the top is one informative split."""
        trees = profile.trees
        nodes = np.flatnonzero(trees.is_split)
        tree = trees.tree_of(nodes)
        parent, top = trees.start[tree] + trees.parent[nodes], trees.start[tree + 1] - 1
        spans = tip_spans(trees)
        coded = spans[:, parent if coding == "purvis" else top]
        return cls(
            profile, tree, trees.support[nodes], profile.weights[tree], spans[:, nodes], coded
        )

    def reweighted(self, weights: NDArray[np.float64]) -> Matrix:
        """With these weights, and without the columns whose weight is zero."""
        return self._take(np.flatnonzero(weights > 0), weights[weights > 0])

    def repeated(self, counts: NDArray[np.int64]) -> Matrix:
        """With so many copies of each column, all of weight 1."""
        return self._take(np.repeat(np.arange(len(counts)), counts), np.ones(counts.sum()))

    def _take(self, columns: NDArray[np.intp], weights: NDArray[np.float64]) -> Matrix:
        ones, coded = self.ones[:, columns], self.coded[:, columns]
        return Matrix(self.profile, self.tree[columns], self.support[columns], weights, ones, coded)

    @property
    def num_columns(self) -> int:
        return len(self.tree)

    @property
    def weighted(self) -> bool:
        return bool((self.weights != 1).any())

    @cached_property
    def tips(self) -> NDArray[np.int32]:
        """The taxon of every tip of every tree."""
        return self.profile.trees.taxon.compress(self.profile.trees.taxon != NULL)

    @cached_property
    def row_taxa(self) -> NDArray[np.int32]:
        """The taxa that some column codes. Other programs refuse a row that is all missing."""
        opened, closed = (np.bincount(ends, minlength=len(self.tips) + 1) for ends in self.coded)
        has_row = np.zeros(len(self.profile.taxa), bool)
        has_row[self.tips[np.cumsum(opened - closed)[:-1] > 0]] = True
        has_row[0] |= self.profile.rooted
        return np.flatnonzero(has_row).astype(np.int32)

    def clade(self, column: int) -> NDArray[np.int32]:
        """The taxa coded 1."""
        return np.sort(self.tips[self.ones[0, column] : self.ones[1, column]])

    def rows(self) -> Iterator[NDArray[np.uint8]]:
        """The ASCII cells, "0", "1" or "?", of each of `row_taxa`."""
        num_trees = self.profile.num_trees
        tree_of_tip = np.repeat(np.arange(num_trees), self.profile.trees.num_tips)
        by_taxon = np.argsort(self.tips, kind="stable")
        first = np.searchsorted(self.tips[by_taxon], np.arange(len(self.profile.taxa) + 1))
        widths = np.bincount(self.tree, minlength=num_trees)
        # In unsigned arithmetic, one comparison tests both ends of a run.
        ones_from, coded_from = self.ones[0].astype(np.uint32), self.coded[0].astype(np.uint32)
        num_ones = (self.ones[1] - self.ones[0]).astype(np.uint32)
        num_coded = (self.coded[1] - self.coded[0]).astype(np.uint32)
        for taxon in self.row_taxa.tolist():
            if self.profile.rooted and taxon == 0:
                yield np.full(self.num_columns, ord("0"), np.uint8)
                continue
            own_tips = by_taxon[first[taxon] : first[taxon + 1]]
            tip_in_tree = np.full(num_trees, len(self.tips), np.uint32)
            tip_in_tree[tree_of_tip[own_tips]] = own_tips
            tip = np.repeat(tip_in_tree, widths)
            is_coded = (tip - coded_from < num_coded).view(np.uint8)
            is_one = (tip - ones_from < num_ones).view(np.uint8)
            yield np.uint8(ord("?")) - is_coded * np.uint8(ord("?") - ord("0")) + is_one
