"""What the criteria on the source trees' splits share."""

from __future__ import annotations

from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from mlsupertree.search.build import compatible_supertree
from mlsupertree.search.objective import FEW_TAXA, LocalObjective
from mlsupertree.splits._criterion import Criterion
from mlsupertree.splits.characters import Ranking, Splits
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.tree import Forest, Tree

FULL_SUPPORT = 1000


class SplitObjective(LocalObjective):
    """Takes a profile with one tip per taxon in each tree."""

    max_spread = None
    layers: ClassVar[tuple[int, ...]]
    by_support: ClassVar[str]  # the description, where the splits have weights

    def __init__(self, profile: Profile, factors: NDArray[np.int64] | None = None) -> None:
        """`factors` weight each source split, per node and in thousandths."""
        super().__init__(profile)
        self.factors = factors
        if factors is not None:
            self.description = self.by_support

    def weighted_sums(self, values: NDArray[Any]) -> NDArray[np.float64]:
        """Of a value for each source node, by tree."""
        sums = np.add.reduceat(values * self.factors, self.profile.trees.start[:-1])
        return sums / FULL_SUPPORT

    @cached_property
    def splits(self) -> Splits:
        return Splits(self.profile.trees, self.weights, self.factors)

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking.of(self.layers, self.splits.bounds, self.splits.vote)

    @property
    def is_large(self) -> bool:
        """Whether the budget binds, so that more starts pay better than longer ones."""
        return len(self.taxa) > FEW_TAXA

    @property
    def budget(self) -> float:
        """It grows with the taxa, more slowly past about 500, and with the distinct splits."""
        size = len(self.taxa)
        return 0.2 + min(size / 400, 1.3 + size / 12_000) + len(self.splits.weights) / 50_000

    def criterion(self) -> Criterion:
        return self.splits.criterion(self.ranking)

    def layout(self) -> Forest:
        return self.splits.voters

    def compatible_tree(self) -> Tree | None:
        return compatible_supertree(self.profile)
