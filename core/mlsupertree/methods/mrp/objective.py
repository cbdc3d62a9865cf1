"""Parsimony on the source trees' splits, and on any two-state characters."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mlsupertree.search.objective import Landscape, SmallProblem, Tuning
from mlsupertree.search.split_objective import SplitObjective
from mlsupertree.splits._characters import DenseCharacters
from mlsupertree.splits._criterion import Criterion
from mlsupertree.splits.characters import BRANCHES, STEPS, TRUST
from mlsupertree.splits.distances import fitch_changes, fitch_lengths
from mlsupertree.trees.tree import Tree


class Parsimony(SplitObjective):
    """Ties go by the support of the displayed splits, then by compactness."""

    name = "mrp"
    description = "weighted parsimony length of the Baum-Ragan matrix"
    by_support = "parsimony length of the Baum-Ragan matrix, weighted by support"
    layers = STEPS, TRUST, BRANCHES

    def input_scores(self, tree: Tree) -> NDArray[np.float64]:
        if self.factors is not None:
            return self.weighted_sums(fitch_changes(tree, self.profile.trees))
        return fitch_lengths(tree, self.profile.trees).astype(np.float64)

    @cached_property
    def tuning(self) -> Tuning:
        tuning = Tuning(
            self.ranking.unit,
            slack=2,
            slack_share=0.7,
            heat=(0.2, 0.6),
            heat_share=(0, 0.12),
            patience=4,
            budget=self.budget,
        )
        if not self.is_large:
            return tuning
        # The best mean of 20 settings on 2,228 taxa. On small, noisy profiles it gains nothing.
        return replace(
            tuning,
            slack=4,
            addition_reach=3,
            guides=((0.02,), (0.005,), None),
            sweeps=6,
            sector_size=160,
            patience=2,
            budget=1.2 * self.budget,
        )

    def small_problem(self) -> SmallProblem:
        return SmallProblem(*self.splits.masks(), self.splits.weights, parsimony=True)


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
        kernel = DenseCharacters(len(self.taxa), self._counts, 0, lambda _: (0, 4096, 0))
        padded = np.pad(self._matrix, ((0, 0), (0, -len(self._counts) % 64)), constant_values=2)
        sides = (np.packbits(padded == side, axis=1, bitorder="little") for side in (0, 1))
        kernel.load_matrix(*(np.ascontiguousarray(side).view("<u8") for side in sides))
        return kernel
