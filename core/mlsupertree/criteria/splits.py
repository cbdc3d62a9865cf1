"""The criteria on input splits: the RF median and MRP."""

from __future__ import annotations

from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from mlsupertree.criteria.characters import BRANCHES, SPLITS, STEPS, TRUST, Ranking, Splits
from mlsupertree.criteria.compatible import compatible_supertree
from mlsupertree.criteria.objective import Landscape, LocalObjective, SmallProblem, Tuning
from mlsupertree.kernels.characters import CharacterCriterion
from mlsupertree.kernels.criterion import Criterion
from mlsupertree.measures.distances import fitch_lengths, rf_distances
from mlsupertree.tree import Forest, Tree


class SplitObjective(LocalObjective):
    """Takes a profile with one tip per taxon in each tree."""

    layers: ClassVar[tuple[int, ...]]

    @cached_property
    def splits(self) -> Splits:
        return Splits(self.profile.trees, self.profile.weights)

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking.of(self.layers, self.splits.bounds, self.splits.vote)

    @property
    def budget(self) -> float:
        size = len(self.taxa)
        return 0.2 + min(size / 400, 4 + size / 1500) + len(self.splits.weights) / 50_000

    def criterion(self) -> Criterion:
        return self.splits.criterion(self.ranking)

    def layout(self) -> Forest:
        return self.splits.voters

    def best_draft(self) -> Tree | None:
        return compatible_supertree(self.profile)


class RobinsonFoulds(SplitObjective):
    """Ties go by MRP length, then by the support of the displayed splits, then by compactness."""

    name = "rf"
    description = "weighted sum of Robinson-Foulds distances to the input trees"
    layers = SPLITS, STEPS, TRUST, BRANCHES

    def input_scores(self, tree: Tree) -> NDArray[np.float64]:
        return rf_distances(tree, self.profile.trees).astype(np.float64)

    @cached_property
    def tuning(self) -> Tuning:
        return Tuning(
            self.ranking.unit,
            slack_share=0.7,
            heat_share=(0, 0.15),
            guides=((0.1, 0.02), (0.4, 0.02), (0.02, 0.01)),
            patience=4,
            budget=self.budget,
        )

    def small_problem(self) -> SmallProblem:
        return SmallProblem(*self.splits.masks(), self.splits.weights)


class Parsimony(SplitObjective):
    """Ties go by the support of the displayed splits, then by compactness."""

    name = "mrp"
    description = "weighted parsimony length of the Baum-Ragan matrix"
    layers = STEPS, TRUST, BRANCHES

    def input_scores(self, tree: Tree) -> NDArray[np.float64]:
        return fitch_lengths(tree, self.profile.trees).astype(np.float64)

    @cached_property
    def tuning(self) -> Tuning:
        return Tuning(
            self.ranking.unit,
            slack=2,
            slack_share=0.7,
            heat=(0.2, 0.6),
            heat_share=(0, 0.05),
            patience=4,
            budget=self.budget,
        )


class MatrixParsimony(Landscape):
    """Parsimony on two-state characters: a row per taxon, of 0, 1 or anything else for unknown."""

    def __init__(
        self, taxa: tuple[str, ...], matrix: NDArray[np.integer], counts: NDArray[np.int64]
    ) -> None:
        self._taxa = taxa
        informative = np.flatnonzero(np.minimum((matrix == 0).sum(0), (matrix == 1).sum(0)) > 1)
        columns = informative[np.argsort(counts[informative], kind="stable")]
        self._matrix, self._counts = matrix[:, columns], counts[columns]

    @property
    def taxa(self) -> tuple[str, ...]:
        return self._taxa

    @property
    def tuning(self) -> Tuning:
        return Tuning(4096, slack=3, slack_share=0.2, heat=(0.3, 1.0), heat_share=(0, 0.05))

    def criterion(self) -> Criterion:
        kernel = CharacterCriterion(len(self.taxa), self._counts, 0, lambda _: (0, 4096, 0))
        padded = np.pad(self._matrix, ((0, 0), (0, -len(self._counts) % 64)), constant_values=2)
        sides = (np.packbits(padded == side, axis=1, bitorder="little") for side in (0, 1))
        kernel.load_matrix(*(np.ascontiguousarray(side).view("<u8") for side in sides))
        return kernel
