"""The source trees as the model takes them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mlsupertree.arrays import MIX
from mlsupertree.notes import Notes
from mlsupertree.splits._characters import hash_clades
from mlsupertree.trees.profile import Profile, single_copy
from mlsupertree.trees.tree import NULL, ROOT, Forest


@dataclass(frozen=True, eq=False)
class Sources:
    """The trees that have weight, in an order that depends on their contents alone.

    Studies are numbered from 0 without gaps.
    """

    trees: Forest
    weights: NDArray[np.float64]
    study: NDArray[np.intp]

    @classmethod
    def of(cls, profile: Profile) -> Sources:
        """Labels that may not be support values are left out."""
        support = np.full(len(profile.trees.support), np.nan)
        if not profile.support_doubt:
            support = profile.support_weights(Notes())
        profile = single_copy(replace(profile, trees=replace(profile.trees, support=support)))
        trees = profile.trees
        chosen = np.flatnonzero((profile.weights > 0) & (trees.num_tips > 1))
        marks = clade_hashes(trees)
        for values in trees.length, trees.support:
            marks = marks * MIX + np.fmax(values, -1.0).view(np.uint64)
        contents = np.add.reduceat(marks * (marks >> np.uint64(32)), trees.start[:-1])
        chosen = chosen[np.lexsort((profile.weights[chosen], contents[chosen]))]
        _, first, study = np.unique(profile.studies[chosen], return_index=True, return_inverse=True)
        study = np.argsort(np.argsort(first))[study]
        return cls(trees.take(chosen), profile.weights[chosen], study)

    @property
    def rooted(self) -> bool:
        return self.trees.taxa[0] == ROOT

    @property
    def study_weights(self) -> NDArray[np.float64]:
        return np.bincount(self.study, self.weights).astype(np.float64)

    @property
    def shares(self) -> NDArray[np.float64]:
        """Each tree's part of its study."""
        return self.weights / self.study_weights[self.study]

    def leaders(self) -> NDArray[np.intp]:
        """One tree of each study."""
        return np.unique(self.study, return_index=True)[1]


def with_root(trees: Forest) -> Forest:
    """The same trees, over a list of taxa that starts with `ROOT`. None of them holds it."""
    return replace(trees, taxa=(ROOT, *trees.taxa), taxon=trees.taxon + (trees.taxon != NULL))


def clade_hashes(trees: Forest) -> NDArray[np.uint64]:
    """For each node, the sum of the hashes of the taxa below it."""
    return hash_clades(trees.start, trees.parent, trees.taxon)[0]


def split_keys(sides: NDArray[np.uint64], whole: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The same for both sides of a split, from their hashes and that of its tree's taxa."""
    return np.minimum(sides, whole - sides) + whole * MIX
