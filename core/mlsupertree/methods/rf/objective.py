"""The weighted Robinson-Foulds median."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mlsupertree.search.objective import SmallProblem, Tuning
from mlsupertree.search.split_objective import SplitObjective
from mlsupertree.splits.characters import BRANCHES, SPLITS, STEPS, TRUST
from mlsupertree.splits.distances import fitch_changes, rf_distances
from mlsupertree.trees.tree import Tree


class RobinsonFoulds(SplitObjective):
    """Ties go by MRP length, then by the support of the displayed splits, then by compactness."""

    name = "rf"
    description = "weighted sum of Robinson-Foulds distances to the source trees"
    by_support = "weighted sum of the support of the source splits that the tree lacks"
    layers = SPLITS, STEPS, TRUST, BRANCHES

    def input_scores(self, tree: Tree) -> NDArray[np.float64]:
        if self.factors is not None:
            return self.weighted_sums(fitch_changes(tree, self.profile.trees) > 1)
        return rf_distances(tree, self.profile.trees).astype(np.float64)

    @cached_property
    def tuning(self) -> Tuning:
        return Tuning(
            self.ranking.unit,
            slack_share=0.7,
            heat_share=(0, 0.15),
            guides=((0.1, 0.02), (0.4, 0.02), (0.02, 0.01)),
            addition_reach=3 if self.is_large else 12,
            patience=2 if self.is_large else 4,
            budget=self.budget,
        )

    def small_problem(self) -> SmallProblem:
        return SmallProblem(*self.splits.masks(), self.splits.weights)
