"""The source trees' splits, as the kernel holds them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlsupertree.posterior._narrowing import SectorSplits
from mlsupertree.posterior.sectors import Sectors
from mlsupertree.posterior.sources import Sources, clade_hashes, split_keys
from mlsupertree.trees.spans import owners
from mlsupertree.trees.tree import NULL, Forest

# The share of its rate that a split costs again for each further Fitch step. Anything from 0.5 up
# does about as well on the simulated profiles; at 0, a split that is lost no longer holds its taxa.
STEP_SHARE = 0.75
BINDING = 1e9  # the rate of a constraint's split


class Prior(NamedTuple):
    """One tree that is no study, such as a taxonomy. For each of its splits, a supertree gains
    `shown` by displaying it, and `saved` by each Fitch step that it saves."""

    tree: Forest
    shown: NDArray[np.float64]
    saved: NDArray[np.float64]


class Reliability:
    """Equal splits of equal sets of taxa share a number."""

    def __init__(
        self, sources: Sources, constraint: Forest | None, prior: Prior | None = None
    ) -> None:
        trees = self.trees = sources.trees
        self.nodes = np.flatnonzero(trees.is_split)
        owner = owners(trees)[self.nodes]
        hashes = clade_hashes(trees)
        keys = split_keys(hashes[self.nodes], hashes[trees.start[1:] - 1][owner])
        _, first, copy_of = np.unique(keys, return_index=True, return_inverse=True)
        self.first = np.sort(first)
        self.number = np.argsort(np.argsort(first))[copy_of]

        # After the source trees' splits come those whose rates are fixed.
        parts = [(trees, self.nodes[self.first], 0.0, 0.0)]
        fixed: list[Any] = [constraint and (constraint, BINDING, 0.0), prior]
        for trees, shown, saved in filter(None, fixed):
            parts.append((trees, np.flatnonzero(trees.is_split), shown, saved))
        ends = np.cumsum([len(nodes) for _, nodes, _, _ in parts])
        self.numbered: list[tuple[Forest, NDArray[np.int32]]] = []
        self.fixed = np.zeros((2, ends[-1]))
        for (trees, nodes, shown, saved), end in zip(parts, ends, strict=True):
            split = np.full(len(trees.parent), NULL, np.int32)
            split[nodes] = numbers = np.arange(end - len(nodes), end)
            self.numbered.append((trees, split))
            self.fixed[0, numbers], self.fixed[1, numbers] = shown, saved

    def totals(self, rates: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each distinct split, the sum of its copies' rates."""
        return np.bincount(self.number, rates, self.fixed.shape[1]).astype(np.float64)

    def gains(
        self, rates: NDArray[np.float64], step_share: float = STEP_SHARE
    ) -> NDArray[np.float64]:
        """What a tree gains by displaying each distinct split, and by each step that it saves."""
        return self.fixed + np.outer([1 - step_share, step_share], self.totals(rates))

    def narrowed(self, sectors: Sectors) -> SectorSplits:
        splits = SectorSplits(sectors.num_leaves)
        for trees, split in self.numbered:
            splits.add(trees, split, sectors.traces(trees, 4))
        return splits
