"""Which trees hold which taxa, and how many taxa each pair of trees shares."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mlsupertree.errors import counted
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.spans import owners

MOST_PAIRS = 4 * 10**6


@dataclass(frozen=True, eq=False)
class Studies:
    """The independent sources, numbered in order. The trees of a sample or a group are one."""

    of_tree: NDArray[np.intp]
    first: NDArray[np.intp]  # each study's first tree, which lends it its name
    names: list[str]  # as pages and messages give them

    @classmethod
    def of(cls, profile: Profile) -> Studies:
        _, first, study = np.unique(profile.studies, return_index=True, return_inverse=True)
        first, study = np.unique(first[study], return_inverse=True)
        names = [
            profile.names[tree] + f" and {size - 1:,} more" * (size > 1)
            for tree, size in zip(first.tolist(), np.bincount(study).tolist(), strict=True)
        ]
        return cls(study, first, names)

    def __len__(self) -> int:
        return len(self.first)

    @property
    def are_trees(self) -> bool:
        """Whether each tree is a study of its own."""
        return len(self.first) == len(self.of_tree)

    def counted(self, number: int) -> str:
        return counted(number, "tree") if self.are_trees else counted(number, "study", "studies")

    @property
    def one(self) -> str:
        return "one tree" if self.are_trees else "one study"

    def plural(self, noun: str = "tree") -> str:
        return f"{noun}s" if self.are_trees else "studies"


@dataclass(frozen=True, eq=False)
class Incidence:
    """Tree `i` holds the taxa in `taxon[start[i]:start[i + 1]]`, each once and in order.

    `ROOT` is no taxon here, so in rooted analysis each number is one less than in the profile.
    """

    num_taxa: int
    start: NDArray[np.int64]
    taxon: NDArray[np.int32]

    @classmethod
    def of(cls, profile: Profile) -> Incidence:
        """Trees of weight zero hold nothing."""
        trees, num_taxa = profile.trees, len(profile.taxa) - profile.rooted
        tree = owners(trees)
        taxon = trees.taxon - int(profile.rooted)
        held = (taxon >= 0) & (profile.weights[tree] > 0)
        return cls._of_pairs(tree[held] * num_taxa + taxon[held], len(trees), num_taxa)

    @classmethod
    def _of_pairs(cls, pairs: NDArray[np.int64], num_trees: int, num_taxa: int) -> Incidence:
        pairs.sort()
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        start = np.searchsorted(pairs, np.arange(num_trees + 1) * num_taxa)
        return cls(num_taxa, start.astype(np.int64), (pairs % num_taxa).astype(np.int32))

    def by_study(self, studies: Studies) -> Incidence:
        """With one "tree" for each study, which holds the taxa of all of its trees."""
        if studies.are_trees:
            return self
        pairs = studies.of_tree[self.tree] * self.num_taxa + self.taxon
        return self._of_pairs(pairs, len(studies), self.num_taxa)

    def take(self, trees: NDArray[np.intp]) -> Incidence:
        """The chosen trees, which must be in order."""
        start = np.cumsum([0, *self.num_tips[trees]], dtype=np.int64)
        return Incidence(self.num_taxa, start, self.taxon[np.isin(self.tree, trees)])

    @property
    def num_trees(self) -> int:
        return len(self.start) - 1

    @cached_property
    def num_tips(self) -> NDArray[np.int64]:
        """Per tree, its number of taxa."""
        return np.diff(self.start)

    @cached_property
    def tree(self) -> NDArray[np.int64]:
        """The tree of each entry of `taxon`."""
        return np.repeat(np.arange(self.num_trees), self.num_tips)

    @cached_property
    def occupancy(self) -> NDArray[np.int64]:
        """Per taxon, the number of trees that hold it."""
        return np.bincount(self.taxon, minlength=self.num_taxa)

    @property
    def fill(self) -> float:
        """The filled share of the table of taxa by trees."""
        return len(self.taxon) / (self.num_taxa * int(np.count_nonzero(self.num_tips)))


@dataclass(frozen=True, eq=False)
class OverlapGraph:
    """An edge for each pair of trees that share a taxon, with `first < second`.

    Past `MOST_PAIRS` it has only the edges that touch one of the `num_hubs` largest trees.
    """

    first: NDArray[np.int64]
    second: NDArray[np.int64]
    shared: NDArray[np.int64]
    num_trees: int
    num_hubs: int

    @classmethod
    def of(cls, incidence: Incidence) -> OverlapGraph:
        from scipy.sparse import csr_matrix

        num_trees = incidence.num_trees
        hubs = np.argsort(-incidence.num_tips, kind="stable")[: max(1, MOST_PAIRS // num_trees)]
        holds = csr_matrix(
            (np.ones(len(incidence.taxon), np.float32), incidence.taxon, incidence.start),
            shape=(num_trees, incidence.num_taxa),
        )
        if incidence.fill > 0.1:  # A dense product is many times faster here.
            dense = holds.toarray()
            counts = dense[hubs] @ dense.T
        else:
            counts = (holds[hubs] @ holds.T).toarray()
        rank, other = np.nonzero(counts)
        hub = hubs[rank]
        once = (hub < other) | ~np.isin(other, hubs)
        first, second = np.minimum(hub, other)[once], np.maximum(hub, other)[once]
        order = np.argsort(first * num_trees + second)
        shared = counts[rank, other][once].astype(np.int64)
        return cls(first[order], second[order], shared[order], num_trees, len(hubs))

    @property
    def complete(self) -> bool:
        return self.num_hubs == self.num_trees

    def neighbours(self, fewest_shared: int) -> NDArray[np.int64]:
        """Per tree, how many others share at least so many taxa with it."""
        strong = self.shared >= fewest_shared
        ends = np.concatenate([self.first[strong], self.second[strong]])
        return np.bincount(ends, minlength=self.num_trees)

    def largest_overlap(self) -> NDArray[np.int64]:
        """Per tree, the most taxa that it shares with one other."""
        largest = np.zeros(self.num_trees, np.int64)
        np.maximum.at(largest, self.first, self.shared)
        np.maximum.at(largest, self.second, self.shared)
        return largest
