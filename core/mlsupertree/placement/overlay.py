"""Source trees laid over a reference tree."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from mlsupertree.arrays import Floats, Indices, Mask
from mlsupertree.placement._compass import Compass
from mlsupertree.trees import surgery
from mlsupertree.trees.families import node_hashes
from mlsupertree.trees.spans import owners
from mlsupertree.trees.tree import NULL, ROOT, Forest, Tree

# A branch counts for its tree's rate as at most so many typical ones, so no absurd one sets it.
LONGEST = 4

Part = TypeVar("Part")


class Wandering(NamedTuple):
    """Per node of the reference's subtrees. See `Compass.wander`."""

    distance: Floats
    votes: Floats


@dataclass(frozen=True, eq=False)
class Overlay:
    """`reference` is rooted and binary. `trees` are canonical and single-copy, over its taxa."""

    reference: Tree
    trees: Forest
    seed: int
    threads: int = 1

    @cached_property
    def induced(self) -> surgery.Induced:
        return surgery.induced(replace(self.reference, branch_columns={}), self.trees)

    @cached_property
    def twin(self) -> NDArray[np.int32]:
        """For each tip of the reference's subtrees, its node among those of all the trees."""
        subtrees = self.induced.trees
        twin = np.full(len(subtrees.taxon), NULL, np.int32)
        node = np.full(len(self.trees.taxa) + 1, NULL, np.int32)
        for index, (ours, theirs) in enumerate(zip(runs(subtrees), runs(self.trees), strict=True)):
            node[self.trees.taxon[theirs]] = np.arange(self.trees.start[index], theirs.stop)
            node[NULL] = NULL
            twin[ours] = node[subtrees.taxon[ours]]
        return twin

    @cached_property
    def usable(self) -> Mask:
        """Marks the trees that share three taxa with the reference."""
        return self.induced.trees.num_tips > 2

    @cached_property
    def _seeds(self) -> NDArray[np.uint64]:
        return node_hashes(self.trees)[self.trees.start[1:] - 1] ^ np.uint64(self.seed << 32)

    def compasses(self, chosen: Indices) -> Iterator[tuple[int, slice, Compass]]:
        """Each of some `usable` trees, the nodes of its subtree, and its compass."""
        trees, subtrees = self.trees, self.induced.trees
        for index in chosen.tolist():
            nodes, own = slice(*subtrees.start[index : index + 2]), trees.start[index : index + 2]
            twin = self.twin[nodes] - np.int32(own[0])
            source = trees.parent[slice(*own)]
            yield index, nodes, Compass(source, subtrees.parent[nodes], twin, self._seeds[index])

    def in_parallel(self, work: Callable[[Part], None], parts: Iterable[Part]) -> None:
        """For work with compasses, each part of which writes to a place of its own."""
        _ = self.twin, self._seeds  # before the threads ask for them
        with ThreadPoolExecutor(self.threads) as pool:
            list(pool.map(work, parts))

    def wandering(self) -> Wandering:
        length = np.nan_to_num(self.induced.trees.length)
        distance, votes = np.zeros(len(length)), np.zeros((len(length), 4))

        def wander(chosen: Indices) -> None:
            for _, nodes, compass in self.compasses(chosen):
                compass.wander(length[nodes], distance[nodes], votes[nodes])

        self.in_parallel(wander, np.array_split(np.flatnonzero(self.usable), 4 * self.threads))
        return Wandering(distance, votes)

    @cached_property
    def rates(self) -> Floats:
        """Each tree's lengths in units of the reference's, or `nan` if either lacks some."""
        held = np.zeros(len(self.trees.taxa), bool)
        held[self.reference.tips] = True
        ours = _size(surgery.canonical(self.induced.trees))
        return _size(self.trees if held.all() else surgery.restrict(self.trees, held)) / ours


def runs(trees: Forest) -> Iterator[slice]:
    """The nodes of each tree."""
    return map(slice, trees.start[:-1].tolist(), trees.start[1:].tolist())


def _size(trees: Forest) -> Floats:
    no_branch = (trees.parent == NULL) | ((trees.taxon == 0) & (trees.taxa[0] == ROOT))
    length, owner = np.where(no_branch, 0, trees.length), owners(trees)
    typical = (np.bincount(owner, np.sqrt(length)) / (np.diff(trees.start) - 1).clip(1)) ** 2
    size = np.bincount(owner, np.minimum(length, LONGEST * typical[owner]))
    return np.where(size > 0, size, np.nan)
